/* A context's shared allocations, in a search tree by address. */
#include "ulib/core/svm.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>

#include "ulib/core/debug.h"
#include "ulib/gpu/surface.h"

/* Ranges that overlap are equal, so any byte of an allocation finds it. */
static int compare(const void *left, const void *right)
{
    const struct svm_allocation *a = left, *b = right;
    uintptr_t a_start = (uintptr_t)a->start, b_start = (uintptr_t)b->start;
    if (a_start < b_start)
        return b_start - a_start < a->size ? 0 : -1;
    return a_start - b_start < b->size ? 0 : 1;
}

static struct svm_allocation *find(cl_context context, const void *pointer)
{
    struct svm_allocation key = {.start = (char *)pointer, .size = 1};
    struct svm_allocation **node = tfind(&key, &context->shared_allocations, compare);
    return node ? *node : NULL;
}

cl_int svm_allocate(cl_context context, const struct svm_allocation *wanted, size_t alignment,
                    void **pointer)
{
    struct svm_allocation *allocation = malloc(sizeof *allocation);
    if (!allocation)
        return OUT_OF_MEMORY();
    *allocation = *wanted;
    size_t size = wanted->size < alignment ? alignment : wanted->size;
    if (alignment > BACKEND_PAGE_SIZE)
        size = wanted->size + alignment;

    context_lock(context);
    int error = heap_allocate(&context->heap, HEAP_SHARED, size, &allocation->memory);
    if (!error) {
        allocation->start =
            (char *)align_up((uintptr_t)allocation->memory.cpu, alignment ? alignment : 1);
        *pointer = allocation->start;
        if (!tsearch(allocation, &context->shared_allocations, compare)) {
            heap_free(&context->heap, &allocation->memory);
            error = -ENOMEM;
        }
    }
    context->fine_grained_count += !error && allocation->fine_grained;
    context_unlock(context);
    if (error) {
        *pointer = NULL;
        free(allocation);
    }
    return system_status(error, "allocate shared memory");
}

static void destroy(cl_context context, struct svm_allocation *allocation)
{
    context->fine_grained_count -= allocation->fine_grained;
    tdelete(allocation, &context->shared_allocations, compare);
    heap_free(&context->heap, &allocation->memory);
    free(allocation);
}

bool svm_free(cl_context context, void *pointer)
{
    context_lock(context);
    struct svm_allocation *allocation = find(context, pointer);
    bool found = allocation && allocation->start == pointer;
    if (found)
        destroy(context, allocation);
    context_unlock(context);
    return found;
}

void svm_free_all(cl_context context)
{
    while (context->shared_allocations)
        destroy(context, *(struct svm_allocation **)context->shared_allocations);
}

bool svm_find_range(cl_context context, const void *pointer, size_t size,
                    struct svm_allocation *found)
{
    context_lock(context);
    const struct svm_allocation *allocation = find(context, pointer);
    bool holds = allocation &&
                 size <= allocation->size - (size_t)((const char *)pointer - allocation->start);
    if (holds && found)
        *found = *allocation;
    context_unlock(context);
    return holds;
}

bool svm_find(cl_context context, const void *pointer, struct svm_allocation *found)
{
    return svm_find_range(context, pointer, 1, found);
}

struct block *svm_block(cl_context context, const void *pointer)
{
    const struct svm_allocation *allocation = find(context, pointer);
    return allocation ? allocation->memory.block : NULL;
}

bool svm_shares_lines(const struct svm_allocation *allocation, const char *start, const char *end)
{
    return allocation->fine_grained || (uintptr_t)start % SURFACE_L3_LINE ||
           (end != allocation->start + allocation->size && (uintptr_t)end % SURFACE_L3_LINE);
}
