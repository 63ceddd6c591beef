/*
 * What the runtime and the compiler helper say to each other.
 *
 * `cruller-compiler` answers each request that reaches it through host/helper_process.h. A message
 * is a run of items. An item is a struct compiler_item, its bytes, and 1 to 8 zeros that pad it to
 * a multiple of 8, so text is always terminated and structures are aligned. Both ends come from one
 * build.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define COMPILER_PROGRAM "cruller-compiler"
#define BUILTINS_FILE "builtins.bin" /* the library, which lies beside that program */
#define COMPILER_MAX_SOURCE_SIZE (64u << 20)
#define COMPILER_SOURCE_TOO_LARGE "error: the source has %zu bytes; the limit is %u\n"
#define COMPILER_MAX_MESSAGE_SIZE (2047u << 20)

enum compiler_tag {
    /* Requests. */
    COMPILER_REQUEST,     /* struct compiler_request; the first item */
    COMPILER_OPTIONS,     /* as the application gave them */
    COMPILER_DIRECTORY,   /* the application's working directory */
    COMPILER_SOURCE,      /* OpenCL C, its strings joined */
    COMPILER_SOURCE_NAME, /* optional: the path that the source came from */
    COMPILER_HEADER_NAME, /* of clCompileProgram; each is followed by a COMPILER_HEADER */
    COMPILER_HEADER,
    COMPILER_SPIRV,
    COMPILER_BINARY,      /* a program binary: one per input, and the result in a reply */
    COMPILER_KERNEL,      /* the name of the kernel that a variant is wanted of */
    COMPILER_KNOWN_FIELD, /* struct compiler_known_field, one item each */
    /* Replies. */
    COMPILER_REPLY,      /* struct compiler_reply; the first item */
    COMPILER_LOG,        /* always present */
    COMPILER_DEPENDENCY, /* struct compiler_dependency, one item each */
};

enum compiler_action {
    COMPILER_BUILD,   /* source, SPIR-V, or an object or library, to an executable */
    COMPILER_COMPILE, /* source and headers, or SPIR-V, to an object */
    COMPILER_LINK,    /* objects and libraries to an executable or (-create-library) a library */
    COMPILER_VARIANT, /* an executable and a kernel's name to an executable of that kernel alone */
};

/*
 * The code that a build returns holds for a launch if each buffer argument is null, or else
 *   - is aligned to 4 bytes and to its program_argument.alignment,
 *   - is the start of all that the kernel may reach through it (no interior SVM pointer),
 *   - spans at most COMPILER_MAX_SURFACE_SIZE bytes, and
 *   - overlaps no other buffer argument, if it is program_argument.exclusive,
 * and if global offset + global size is at most COMPILER_MAX_NARROW_RANGE in each dimension.
 * Any other launch needs a variant, which has its own payload and tables but the same visible
 * sub-group size, the same arguments and the same program data (so its binary holds neither data
 * nor IR).
 */
#define COMPILER_MAX_SURFACE_SIZE ((1ull << 31) - 4096)
#define COMPILER_MAX_NARROW_RANGE ((1ull << 31) - 1)

enum compiler_variant {
    COMPILER_VARIANT_WIDE = 1 << 0,        /* 64-bit addresses and ids: any size, any pointer */
    COMPILER_VARIANT_UNALIGNED = 1 << 1,   /* with WIDE: buffers may start at any byte */
    COMPILER_VARIANT_PAGED = 1 << 2,       /* checks residency; with WIDE, of arguments too */
    COMPILER_VARIANT_OVERLAPPING = 1 << 3, /* buffer arguments may overlap; WIDE implies it */
};

struct compiler_request {
    uint32_t action; /* enum compiler_action */
    uint32_t pci_id;
    uint32_t variant;  /* enum compiler_variant */
    uint32_t reserved; /* 0 */
};

/*
 * A promise that a variant may fold in: this payload field will always hold `value`. Such a variant
 * keeps the SIMD width, and its results too if the kernel is PROGRAM_KERNEL_EXACT.
 */
struct compiler_known_field {
    uint16_t kind, index, source, size; /* as in struct program_field; size is at most 8 */
    uint64_t value;
};

enum compiler_status {
    COMPILER_SUCCESS,
    COMPILER_FAILURE,
    COMPILER_INVALID_OPTIONS,
};

struct compiler_reply {
    uint32_t status;    /* enum compiler_status */
    uint32_t cacheable; /* 0 if the result depends on the clock */
};

/* A file that the compiler looked for. The result holds while each is as it was. */
struct compiler_dependency {
    uint64_t hash;   /* XXH3_64bits of its contents */
    uint64_t exists; /* 0: there was no such regular file */
    char path[];     /* absolute */
};

struct compiler_item {
    uint32_t tag; /* enum compiler_tag */
    uint32_t size;
};

/* Items being written. Start from {0}, and free `bytes`. */
struct compiler_message {
    char *bytes;
    size_t size, capacity;
    bool failed; /* out of memory, or past COMPILER_MAX_MESSAGE_SIZE */
};

static inline size_t compiler_item_span(size_t size)
{
    return sizeof(struct compiler_item) + (size & ~(size_t)7) + 8;
}

static inline const void *compiler_item_data(const struct compiler_item *item)
{
    return item + 1;
}

static inline void compiler_message_add(struct compiler_message *message, enum compiler_tag tag,
                                        const void *data, size_t size)
{
    size_t end = message->size + compiler_item_span(size);
    if (size > COMPILER_MAX_MESSAGE_SIZE || end > COMPILER_MAX_MESSAGE_SIZE)
        message->failed = true;
    if (!message->failed && end > message->capacity) {
        char *grown = (char *)realloc(message->bytes, end + end / 2);
        message->failed = !grown;
        if (grown) {
            message->bytes = grown;
            message->capacity = end + end / 2;
        }
    }
    if (message->failed)
        return;
    struct compiler_item item = {(uint32_t)tag, (uint32_t)size};
    memset(message->bytes + end - 8, 0, 8);
    memcpy(message->bytes + message->size, &item, sizeof(item));
    if (size)
        memcpy(message->bytes + message->size + sizeof(item), data, size);
    message->size = end;
}

/*
 * In 8-byte-aligned items, the first with this tag after `previous` (null: from the start).
 * Returns null at the end, and at an item that is malformed.
 */
static inline const struct compiler_item *
compiler_message_find(const void *items, size_t size, enum compiler_tag tag,
                      const struct compiler_item *previous)
{
    const char *bytes = (const char *)items;
    size_t at = 0;
    if (previous)
        at = (size_t)((const char *)previous - bytes) + compiler_item_span(previous->size);
    while (size - at >= sizeof(struct compiler_item)) {
        const struct compiler_item *item = (const struct compiler_item *)(bytes + at);
        if (compiler_item_span(item->size) > size - at || bytes[at + sizeof(*item) + item->size])
            return NULL;
        if (item->tag == (uint32_t)tag)
            return item;
        at += compiler_item_span(item->size);
    }
    return NULL;
}
