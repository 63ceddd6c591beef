/*
 * The memory of one GPU address space. Small allocations are slots of shared blocks, so most cost
 * no system call; large ones have a block each, and a few freed blocks are kept for reuse. All
 * bookkeeping is in host memory that the GPU cannot reach. The caller serialises all calls.
 */
#pragma once

#include "ulib/gpu/gpu.h"

#define HEAP_ALIGNMENT 128
#define HEAP_SLOT_CLASSES 11 /* powers of two from HEAP_ALIGNMENT to 128 KiB */
#define HEAP_MOST_PARTS 3

enum heap_pool {
    HEAP_DATA,
    HEAP_READ_ONLY, /* to the GPU: code, commands and state */
    HEAP_DRIVER,    /* what the GPU writes for the driver, kept away from kernels' data */
    HEAP_SHARED,    /* shared virtual memory */
    HEAP_POOLS,
    HEAP_IMPORTED = HEAP_POOLS,
};

struct block {
    struct backend_memory memory;
    /* For each channel, the last batch that lists it. It stays mapped until that has finished. */
    uint64_t listed[BACKEND_PRIORITY_COUNT];
    struct block *next, **link; /* in one of the heap's lists, if `link` is set */
    struct block *part; /* the next of a stitched import, which lives and is listed with it */
    enum heap_pool pool;
    size_t shared_index;
    uint32_t slot_size, slot_count; /* 0 for a block of one allocation */
    uint32_t free_count;
    uint16_t free_slots[];
};

struct allocation {
    struct block *block; /* null: none */
    char *cpu;
    uint64_t address;
};

/* It starts as zeros but for `gpu`. */
struct heap {
    const struct gpu *gpu;
    struct backend_space *space;               /* opened when first needed */
    int error;                                 /* why it has no space and gives out nothing more */
    uint64_t finished[BACKEND_PRIORITY_COUNT]; /* each channel's last finished batch */
    struct slot_list {
        struct block *with_room;
        uint32_t latest_count; /* of slots in the block that was created last */
    } slots[HEAP_POOLS][HEAP_SLOT_CLASSES];
    struct block **shared; /* every block of HEAP_SHARED that has not been discarded */
    size_t shared_count, shared_capacity;
    struct block *spare;  /* freed large blocks, newest first */
    struct block *doomed; /* freed, but listed by an unfinished batch */
};

/* Functions that can fail return 0 or a negative errno. */
int heap_open_space(struct heap *heap);
/* The space and its memory are another process's. Allocations can still be freed. */
void heap_disown(struct heap *heap);
/* Every allocation has been freed and every channel closed. */
void heap_close(struct heap *heap);

/*
 * Aligned to its size rounded up to a power of two, or to a page if that is less. It holds zeros
 * or what this heap's earlier allocations left.
 */
int heap_allocate(struct heap *heap, enum heap_pool pool, uint64_t size,
                  struct allocation *allocation);
/* The same, in a block of its own however small it is. */
int heap_allocate_block(struct heap *heap, enum heap_pool pool, uint64_t size,
                        struct allocation *allocation);
/* Lets the GPU reach the pages that hold these bytes of the application's. */
int heap_import(struct heap *heap, void *host, uint64_t size, bool read_only,
                struct allocation *allocation);
/*
 * The same for the whole pages among them, with a page of the heap's own stitched to each end. The
 * allocation's `cpu` is its GPU address, which only heap_locate turns into memory.
 */
int heap_stitch(struct heap *heap, void *host, uint64_t size, struct allocation *allocation);
/* Where the CPU finds `at`, if that is in one of the block's parts; cuts `size` to that part. */
char *heap_locate(const struct block *block, char *at, size_t *size);
/* Does nothing for an allocation without a block. */
void heap_free(struct heap *heap, struct allocation *allocation);
/* Frees an allocation with a block of its own, which unfinished batches may still use. */
void heap_free_later(struct heap *heap, struct allocation *allocation);

void heap_note_finished(struct heap *heap, enum backend_priority channel, uint64_t batch);
