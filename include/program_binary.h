/*
 * The program binary: what the compiler writes, the runtime loads and users store.
 *
 * A binary is one little-endian block that starts with struct program_header. Everything else is
 * reached through spans. program_binary_check() proves every span, index and string inside an
 * 8-byte-aligned block; after it the accessors need no checks. Users keep binaries, so a change to
 * any structure or numbering here needs a new version and a migration.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <xxhash.h>

#define PROGRAM_MAGIC "CRULLER"
#define PROGRAM_VERSION 1

#define PROGRAM_MAX_WORK_GROUP_SIZE 256
#define PROGRAM_MAX_LOCAL_SIZE (64u << 10)
#define PROGRAM_MAX_SCRATCH_SIZE (2u << 20)
#define PROGRAM_MAX_DATA_SIZE (1u << 30)
#define PROGRAM_MAX_PARAMETER_SIZE 1024 /* CL_DEVICE_MAX_PARAMETER_SIZE */
#define PROGRAM_MAX_PAYLOAD_SIZE 3072
#define PROGRAM_MAX_SURFACES 240
#define PROGRAM_MAX_SAMPLERS 16
/* The program's data, and each local-memory argument, start on a multiple of this or more. */
#define PROGRAM_ALIGNMENT 128

/* Bytes of the binary, 8-aligned. A string's span includes its terminator. */
struct program_span {
    uint32_t offset, size;
};

enum program_kind {
    PROGRAM_OBJECT,
    PROGRAM_LIBRARY,
    PROGRAM_EXECUTABLE,
};

struct program_header {
    char magic[8];
    uint64_t checksum; /* XXH3 of everything after this field */
    uint32_t version;
    uint32_t size;
    uint32_t kind;   /* enum program_kind */
    uint32_t pci_id; /* the GPU that it was compiled for */
    uint32_t flags;  /* the compiler's own: options that outlive the front end */
    /*
     * Program-scope constants and variables share one read-write allocation of data_size bytes per
     * program. It starts as `data`, then zeros; the allocation's GPU address is then added to the
     * 64-bit word at each offset in `relocations`. A program's variants share it.
     */
    uint32_t data_size;
    uint32_t variable_size; /* CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE */
    uint32_t reserved;
    struct program_span data;
    struct program_span relocations; /* uint32_t[] */
    struct program_span kernels;     /* struct program_kernel[]; executables only */
    struct program_span ir;          /* LLVM bitcode, for linking and for variants */
};

enum program_argument_kind {
    PROGRAM_ARGUMENT_VALUE,
    PROGRAM_ARGUMENT_BUFFER, /* a global or constant pointer */
    PROGRAM_ARGUMENT_LOCAL,
    PROGRAM_ARGUMENT_IMAGE,
    PROGRAM_ARGUMENT_SAMPLER,
    PROGRAM_ARGUMENT_KINDS,
};

struct program_argument {
    uint32_t kind;              /* enum program_argument_kind */
    uint32_t size;              /* what clSetKernelArg must pass; 0 for local memory */
    uint32_t alignment;         /* of the pointed-to type, for buffers and local memory */
    uint32_t image_type;        /* cl_mem_object_type */
    uint32_t address_qualifier; /* cl_kernel_arg_address_qualifier */
    uint32_t access_qualifier;  /* cl_kernel_arg_access_qualifier */
    uint32_t type_qualifier;    /* cl_kernel_arg_type_qualifier */
    uint32_t exclusive;         /* 1: the code takes it that no other buffer argument overlaps it */
    struct program_span name, type_name;
};

/* What a field of the cross-thread payload holds. Integers are cut to the field's size. */
enum program_field_kind {
    /* `index` is an argument. */
    PROGRAM_FIELD_VALUE,        /* `size` bytes of a by-value argument, from byte `source` */
    PROGRAM_FIELD_ADDRESS,      /* a buffer's GPU address, 0 for null */
    PROGRAM_FIELD_LOCAL_OFFSET, /* where the runtime put it: aligned, at or past local_size */
    PROGRAM_FIELD_SAMPLER,      /* PROGRAM_SAMPLER_* bits */
    PROGRAM_FIELD_IMAGE_WIDTH,
    PROGRAM_FIELD_IMAGE_HEIGHT,
    PROGRAM_FIELD_IMAGE_DEPTH,
    PROGRAM_FIELD_IMAGE_ARRAY_SIZE,
    PROGRAM_FIELD_IMAGE_CHANNEL_TYPE,  /* cl_channel_type */
    PROGRAM_FIELD_IMAGE_CHANNEL_ORDER, /* cl_channel_order */
    /* `index` is a dimension. Those past work_dim have sizes of 1 and offsets of 0. */
    PROGRAM_FIELD_GLOBAL_OFFSET,
    PROGRAM_FIELD_GLOBAL_SIZE,
    PROGRAM_FIELD_GROUP_COUNT,         /* of the whole launch */
    PROGRAM_FIELD_LOCAL_SIZE,          /* of this walker's groups, which may be the remainder */
    PROGRAM_FIELD_ENQUEUED_LOCAL_SIZE, /* of the full groups */
    /* `index` is 0. */
    PROGRAM_FIELD_WORK_DIMENSIONS,
    PROGRAM_FIELD_DATA_ADDRESS,
    PROGRAM_FIELD_PRINTF_ADDRESS,
    PROGRAM_FIELD_KINDS,
};

#define PROGRAM_FIELD_LAST_OF_ARGUMENT PROGRAM_FIELD_IMAGE_CHANNEL_ORDER

/* Only what the kernel reads is listed. Except for values, `size` is 4 or 8. */
struct program_field {
    uint16_t kind; /* enum program_field_kind */
    uint16_t index;
    uint16_t source;
    uint16_t offset; /* in the cross-thread payload */
    uint16_t size;
};

/* Entry i of a kernel's `surfaces` is entry i of its binding table. */
enum program_surface_kind {
    PROGRAM_SURFACE_BUFFER, /* RAW, based at the argument's address; null for null */
    PROGRAM_SURFACE_DATA,   /* RAW, over the program's data */
    PROGRAM_SURFACE_IMAGE,  /* read by the sampler, or read and written by typed messages */
    PROGRAM_SURFACE_KINDS,
};

struct program_surface {
    uint16_t kind; /* enum program_surface_kind */
    uint16_t argument;
};

/* OpenCL C's own encoding of a sampler. */
#define PROGRAM_SAMPLER_NORMALIZED 0x01
#define PROGRAM_SAMPLER_ADDRESS_MASK 0x0e
#define PROGRAM_SAMPLER_ADDRESS_NONE 0x00
#define PROGRAM_SAMPLER_ADDRESS_CLAMP_TO_EDGE 0x02
#define PROGRAM_SAMPLER_ADDRESS_CLAMP 0x04
#define PROGRAM_SAMPLER_ADDRESS_REPEAT 0x06
#define PROGRAM_SAMPLER_ADDRESS_MIRRORED_REPEAT 0x08
#define PROGRAM_SAMPLER_NEAREST 0x10
#define PROGRAM_SAMPLER_LINEAR 0x20

/* Entry i of a kernel's `samplers` is entry i of its sampler state table. */
struct program_sampler {
    uint16_t is_inline;
    uint16_t value; /* PROGRAM_SAMPLER_* bits if inline, else the argument */
};

/* With -g: the code from `offset` up to the next entry's came from this line. */
struct program_line {
    uint32_t offset, line;
    struct program_span file; /* "<source>" for the program's own text */
};

enum program_kernel_flag {
    PROGRAM_KERNEL_BARRIER = 1 << 0,
    PROGRAM_KERNEL_PRINTF = 1 << 1,
    PROGRAM_KERNEL_UNIFORM_GROUPS = 1 << 2, /* the local size must divide the global size */
    PROGRAM_KERNEL_ARGUMENT_INFO = 1 << 3,  /* built with -cl-kernel-arg-info */
    PROGRAM_KERNEL_INDIRECT = 1 << 4,       /* follows global pointers of unknown origin */
    PROGRAM_KERNEL_FLUSH_DENORMALS = 1 << 5,
    PROGRAM_KERNEL_EXACT = 1 << 6, /* known fields cannot change its results */
    PROGRAM_KERNEL_TILED = 1 << 7, /* a thread is best given a tile of its group */
};

/*
 * A thread's registers start as r0 (with the group ids), its per-thread payload, then the
 * cross-thread payload. The per-thread payload has one array of 16-bit local ids, a lane each, for
 * each of the first local_id_dimensions dimensions; an array takes one register, or two at SIMD32.
 * Work-items fill lanes and threads in order of their linear local id, or in any order under
 * PROGRAM_KERNEL_TILED.
 */
struct program_kernel {
    struct program_span name;
    struct program_span attributes; /* CL_KERNEL_ATTRIBUTES */
    struct program_span code;       /* without the padding that prefetch needs */
    struct program_span arguments;  /* struct program_argument[] */
    struct program_span fields;     /* struct program_field[] */
    struct program_span surfaces;   /* struct program_surface[] */
    struct program_span samplers;   /* struct program_sampler[] */
    struct program_span lines;      /* struct program_line[] */
    uint32_t flags;                 /* enum program_kernel_flag */
    uint32_t simd_width;
    uint32_t register_count;
    uint32_t spill_size;   /* bytes per thread */
    uint32_t scratch_size; /* bytes per thread, spills and private memory together; not rounded */
    uint32_t private_size; /* bytes per work-item */
    uint32_t local_size;   /* bytes of the kernel's own local variables, from offset 0 */
    uint32_t payload_size; /* cross-thread bytes, a multiple of 32 */
    uint32_t local_id_dimensions;
    uint32_t required_sub_group_size; /* or 0 */
    uint32_t required_group_size[3];  /* or zeros */
    uint32_t reserved;
};

/*
 * The printf buffer. The runtime sets `used` to 0 and `capacity` to the bytes that follow this
 * header. A call adds its record's size to `used` and writes the record if all of it fits. So the
 * records end at `used`, at `capacity`, or at a size of 0, which the first call that does not fit
 * leaves if there is room for that. All of it is untrusted.
 */
struct program_printf_buffer {
    uint32_t used, capacity;
};

/*
 * One call: this, then for each argument a struct program_printf_argument and its value, padded to
 * 4 bytes. Nothing is aligned beyond 4. The format, and a %s argument, are GPU addresses inside
 * the program's data, to be read from the binary's `data`.
 */
struct program_printf_record {
    uint32_t size; /* of the whole record */
    uint32_t format_low, format_high;
};

struct program_printf_argument {
    uint8_t is_float;
    uint8_t element_size; /* 1, 2, 4 or 8; a pointer is an 8-byte integer */
    uint16_t element_count;
};

#define PROGRAM_COUNT(span, type) ((span).size / (uint32_t)sizeof(type))

static inline const void *program_at(const struct program_header *binary, struct program_span span)
{
    return (const char *)binary + span.offset;
}

static inline uint32_t program_kernel_count(const struct program_header *binary)
{
    return PROGRAM_COUNT(binary->kernels, struct program_kernel);
}

static inline const struct program_kernel *program_kernels(const struct program_header *binary)
{
    return (const struct program_kernel *)program_at(binary, binary->kernels);
}

static inline uint64_t program_checksum(const struct program_header *binary)
{
    size_t start = offsetof(struct program_header, version);
    return XXH3_64bits((const char *)binary + start, binary->size - start);
}

static inline bool program_holds_array(const struct program_header *binary,
                                       struct program_span span, size_t element_size)
{
    return span.offset % 8 == 0 && span.offset <= binary->size &&
           span.size <= binary->size - span.offset && span.size % element_size == 0;
}

static inline bool program_holds_string(const struct program_header *binary,
                                        struct program_span span)
{
    return program_holds_array(binary, span, 1) && span.size > 0 &&
           ((const char *)program_at(binary, span))[span.size - 1] == '\0';
}

/* The argument at `index` if it exists and is of this kind, else null. */
static inline const struct program_argument *
program_argument_of_kind(const struct program_header *binary, const struct program_kernel *kernel,
                         uint32_t index, enum program_argument_kind kind)
{
    const struct program_argument *all =
        (const struct program_argument *)program_at(binary, kernel->arguments);
    return index < PROGRAM_COUNT(kernel->arguments, *all) && all[index].kind == kind ? &all[index]
                                                                                     : NULL;
}

static inline bool program_field_is_sound(const struct program_header *binary,
                                          const struct program_kernel *kernel,
                                          const struct program_field *field)
{
    if (field->kind >= PROGRAM_FIELD_KINDS ||
        (uint32_t)field->offset + field->size > kernel->payload_size)
        return false;
    if (field->kind == PROGRAM_FIELD_VALUE) {
        const struct program_argument *argument =
            program_argument_of_kind(binary, kernel, field->index, PROGRAM_ARGUMENT_VALUE);
        return argument && (uint32_t)field->source + field->size <= argument->size;
    }
    if (field->size != 4 && field->size != 8)
        return false;
    if (field->kind > PROGRAM_FIELD_LAST_OF_ARGUMENT)
        return field->index < 3;
    return program_argument_of_kind(
        binary, kernel, field->index,
        field->kind == PROGRAM_FIELD_ADDRESS        ? PROGRAM_ARGUMENT_BUFFER
        : field->kind == PROGRAM_FIELD_LOCAL_OFFSET ? PROGRAM_ARGUMENT_LOCAL
        : field->kind == PROGRAM_FIELD_SAMPLER      ? PROGRAM_ARGUMENT_SAMPLER
                                                    : PROGRAM_ARGUMENT_IMAGE);
}

static inline bool program_tables_are_sound(const struct program_header *binary,
                                            const struct program_kernel *kernel)
{
    const struct program_argument *arguments =
        (const struct program_argument *)program_at(binary, kernel->arguments);
    for (uint32_t i = 0; i < PROGRAM_COUNT(kernel->arguments, *arguments); i++) {
        const struct program_argument *argument = &arguments[i];
        if (argument->kind >= PROGRAM_ARGUMENT_KINDS || argument->size > PROGRAM_MAX_PAYLOAD_SIZE ||
            argument->alignment == 0 || (argument->alignment & (argument->alignment - 1)) ||
            !program_holds_string(binary, argument->name) ||
            !program_holds_string(binary, argument->type_name))
            return false;
    }
    const struct program_field *fields =
        (const struct program_field *)program_at(binary, kernel->fields);
    for (uint32_t i = 0; i < PROGRAM_COUNT(kernel->fields, *fields); i++)
        if (!program_field_is_sound(binary, kernel, &fields[i]))
            return false;
    const struct program_surface *surfaces =
        (const struct program_surface *)program_at(binary, kernel->surfaces);
    for (uint32_t i = 0; i < PROGRAM_COUNT(kernel->surfaces, *surfaces); i++) {
        enum program_argument_kind kind = surfaces[i].kind == PROGRAM_SURFACE_BUFFER
                                              ? PROGRAM_ARGUMENT_BUFFER
                                              : PROGRAM_ARGUMENT_IMAGE;
        if (surfaces[i].kind >= PROGRAM_SURFACE_KINDS ||
            (surfaces[i].kind != PROGRAM_SURFACE_DATA &&
             !program_argument_of_kind(binary, kernel, surfaces[i].argument, kind)))
            return false;
    }
    const struct program_sampler *samplers =
        (const struct program_sampler *)program_at(binary, kernel->samplers);
    for (uint32_t i = 0; i < PROGRAM_COUNT(kernel->samplers, *samplers); i++)
        if (!samplers[i].is_inline &&
            !program_argument_of_kind(binary, kernel, samplers[i].value, PROGRAM_ARGUMENT_SAMPLER))
            return false;
    const struct program_line *lines =
        (const struct program_line *)program_at(binary, kernel->lines);
    for (uint32_t i = 0; i < PROGRAM_COUNT(kernel->lines, *lines); i++)
        if (!program_holds_string(binary, lines[i].file))
            return false;
    return true;
}

static inline bool program_kernel_is_sound(const struct program_header *binary,
                                           const struct program_kernel *kernel)
{
    return program_holds_string(binary, kernel->name) &&
           program_holds_string(binary, kernel->attributes) &&
           program_holds_array(binary, kernel->code, 8) && kernel->code.size > 0 &&
           program_holds_array(binary, kernel->arguments, sizeof(struct program_argument)) &&
           program_holds_array(binary, kernel->fields, sizeof(struct program_field)) &&
           program_holds_array(binary, kernel->surfaces, sizeof(struct program_surface)) &&
           program_holds_array(binary, kernel->samplers, sizeof(struct program_sampler)) &&
           program_holds_array(binary, kernel->lines, sizeof(struct program_line)) &&
           PROGRAM_COUNT(kernel->surfaces, struct program_surface) <= PROGRAM_MAX_SURFACES &&
           PROGRAM_COUNT(kernel->samplers, struct program_sampler) <= PROGRAM_MAX_SAMPLERS &&
           (kernel->simd_width == 8 || kernel->simd_width == 16 || kernel->simd_width == 32) &&
           kernel->scratch_size <= PROGRAM_MAX_SCRATCH_SIZE &&
           kernel->local_size <= PROGRAM_MAX_LOCAL_SIZE && kernel->payload_size % 32 == 0 &&
           kernel->payload_size <= PROGRAM_MAX_PAYLOAD_SIZE && kernel->local_id_dimensions <= 3 &&
           program_tables_are_sound(binary, kernel);
}

/* Does it start as a program binary of any version does? */
static inline bool program_has_magic(const void *bytes, size_t size)
{
    return size >= sizeof(struct program_header) &&
           memcmp(bytes, PROGRAM_MAGIC, sizeof PROGRAM_MAGIC) == 0;
}

/* Returns null if the 8-byte-aligned block is a sound binary, else what is wrong with it. */
static inline const char *program_binary_check(const void *bytes, size_t size)
{
    const struct program_header *binary = (const struct program_header *)bytes;
    if (!program_has_magic(bytes, size))
        return "not a Cruller program binary";
    if (binary->version != PROGRAM_VERSION)
        return "the program binary has an unknown format version";
    if (binary->size != size)
        return "the program binary is truncated or has trailing bytes";
    if (binary->checksum != program_checksum(binary))
        return "the program binary is damaged (wrong checksum)";
    if (binary->kind > PROGRAM_EXECUTABLE || binary->data_size > PROGRAM_MAX_DATA_SIZE ||
        !program_holds_array(binary, binary->data, 1) || binary->data.size > binary->data_size ||
        !program_holds_array(binary, binary->relocations, sizeof(uint32_t)) ||
        !program_holds_array(binary, binary->kernels, sizeof(struct program_kernel)) ||
        !program_holds_array(binary, binary->ir, 1))
        return "the program binary has a malformed header";
    const uint32_t *relocations = (const uint32_t *)program_at(binary, binary->relocations);
    for (uint32_t i = 0; i < PROGRAM_COUNT(binary->relocations, uint32_t); i++)
        if ((uint64_t)relocations[i] + 8 > binary->data_size)
            return "the program binary has a relocation outside its data";
    for (uint32_t i = 0; i < program_kernel_count(binary); i++)
        if (!program_kernel_is_sound(binary, &program_kernels(binary)[i]))
            return "the program binary has a malformed kernel";
    return NULL;
}
