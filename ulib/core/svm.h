/* Shared virtual memory: allocations that have the same address on the CPU and the GPU. */
#pragma once

#include "ulib/core/context.h"

struct svm_allocation {
    char *start;
    size_t size;
    struct allocation memory;
    cl_unified_shared_memory_type_intel type; /* unknown for clSVMAlloc's */
    cl_device_id device;
    cl_mem_alloc_flags_intel flags;
    bool fine_grained; /* the CPU may write any byte of it while a kernel writes the next */
};

/* `wanted` gives the size and the members after `memory`. The alignment is a power of two, or 0. */
cl_int svm_allocate(cl_context context, const struct svm_allocation *wanted, size_t alignment,
                    void **pointer);
/* False if no allocation starts there. */
bool svm_free(cl_context context, void *pointer);
void svm_free_all(cl_context context);

/* Copies out the allocation that holds this byte, if there is one. */
bool svm_find(cl_context context, const void *pointer, struct svm_allocation *found);
/* The same for one that holds all of these bytes. `found` may be null. */
bool svm_find_range(cl_context context, const void *pointer, size_t size,
                    struct svm_allocation *found);

/* Under the context's lock. The block of the allocation that holds this byte, or null. */
struct block *svm_block(cl_context context, const void *pointer);

/* Whether the CPU may be writing to a cache line while a kernel writes these bytes of it. */
bool svm_shares_lines(const struct svm_allocation *allocation, const char *start, const char *end);
