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
};

/* `wanted` gives the size and the last three members. The alignment is a power of two, or 0. */
cl_int svm_allocate(cl_context context, const struct svm_allocation *wanted, size_t alignment,
                    void **pointer);
/* False if no allocation starts there. */
bool svm_free(cl_context context, void *pointer);
void svm_free_all(cl_context context);

/* Copies out the allocation that holds this byte, if there is one. */
bool svm_find(cl_context context, const void *pointer, struct svm_allocation *found);
