/*
 * How the GPU sees memory. Each front supplies an address space; the rest of the simulator reaches
 * host memory only through the spans that one hands out.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SPACE_PAGE_SIZE 4096u
#define SPACE_ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

/* Whole GPU pages that are contiguous in host memory. */
struct span {
    uint64_t start; /* GPU address */
    uint64_t size;
    uint8_t *host; /* of start; null if the page-table entry is missing, which hangs the context */
    bool writable; /* if not, writes are dropped */
};

struct address_space {
    /*
     * The span that holds `address`, which is below 2^48. The caller could use `wanted` bytes from
     * there on; the span may be shorter or longer. Called from many threads at once, and costs
     * about a lock and a search: keep the result. The space itself records a missing entry.
     */
    struct span (*resolve)(struct address_space *space, uint64_t address, uint64_t wanted);
    /* Optional. The command streamer says, between commands, that no span is in use any more. */
    void (*release)(struct address_space *space);
    /*
     * Zero if spans last until the release. Otherwise they stand for TLB entries, and this changes
     * with each invalidation, after which whoever keeps a span must soon resolve it again.
     */
    _Atomic uint32_t generation;
};

/* Bits 63:48 of an address are ignored, as on the hardware. */
static inline struct span space_resolve(struct address_space *space, uint64_t address,
                                        uint64_t wanted)
{
    return space->resolve(space, address & SPACE_ADDRESS_MASK, wanted);
}

/* Whether the span holds all of these bytes. A zeroed span holds none. */
static inline bool span_holds(const struct span *span, uint64_t address, uint64_t size)
{
    uint64_t offset = address - span->start;
    return offset < span->size && size <= span->size - offset;
}

/* The read-only page of zeros that stands in for the unmapped page around `address`. */
struct span span_of_scratch_page(uint64_t address);

/* An address space with the last span remembered. One thread's; starts as {.space = space}. */
struct cursor {
    struct address_space *space;
    struct span span;
    uint32_t generation;
};

/* Copies across any number of spans. False if an entry is missing. */
bool cursor_read(struct cursor *cursor, uint64_t address, void *bytes, size_t size);
bool cursor_write(struct cursor *cursor, uint64_t address, const void *bytes, size_t size);

static inline bool space_read(struct address_space *space, uint64_t address, void *bytes,
                              size_t size)
{
    return cursor_read(&(struct cursor){.space = space}, address, bytes, size);
}

static inline bool space_write(struct address_space *space, uint64_t address, const void *bytes,
                               size_t size)
{
    return cursor_write(&(struct cursor){.space = space}, address, bytes, size);
}
