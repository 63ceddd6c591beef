/* The life of a context. Every command holds it alive, so none is left when it ends. */
#include "ulib/core/context.h"

#include <stdlib.h>
#include <string.h>

#include "ulib/core/debug.h"
#include "ulib/core/executable.h"
#include "ulib/core/fork.h"
#include "ulib/core/scheduler.h"
#include "ulib/core/svm.h"

cl_int context_create(cl_device_id device, const cl_context_properties *properties,
                      context_notify notify, void *notify_data, cl_context *result)
{
    cl_context context = calloc(1, sizeof *context);
    if (!context)
        return OUT_OF_MEMORY();
    cl_int error = property_list_copy(&context->properties, properties);
    if (error) {
        free(context);
        return error;
    }
    object_init(&context->object, OBJECT_CONTEXT);
    context->device = device;
    context->notify = notify;
    context->notify_data = notify_data;
    pthread_mutex_init(&context->programs_lock, NULL);
    pthread_mutex_init(&context->lock, NULL);
    pthread_cond_init(&context->progress, NULL);
    context->heap.gpu = &device->gpu;
    lanes_open(context);
    fork_track(context);
    *result = context;
    return CL_SUCCESS;
}

bool context_release(cl_context context)
{
    if (!object_drop(context))
        return false;
    destructors_run(&context->destructors, context);
    fork_forget(context);
    lanes_close(context);
    if (context->transfer_kernels)
        executable_release(context->transfer_kernels);
    svm_free_all(context);
    heap_close(&context->heap);
    pthread_cond_destroy(&context->progress);
    pthread_mutex_destroy(&context->lock);
    pthread_mutex_destroy(&context->programs_lock);
    free(context->properties.values);
    object_free(context);
    return true;
}

cl_int context_allocate(cl_context context, enum heap_pool pool, uint64_t size,
                        struct allocation *allocation)
{
    context_lock(context);
    int error = heap_allocate(&context->heap, pool, size, allocation);
    context_unlock(context);
    return error ? FAIL(CL_MEM_OBJECT_ALLOCATION_FAILURE, "cannot allocate %zu bytes: %s",
                        (size_t)size, strerror(-error))
                 : CL_SUCCESS;
}

void context_free(cl_context context, struct allocation *allocation)
{
    if (!allocation->block)
        return;
    context_lock(context);
    heap_free(&context->heap, allocation);
    context_unlock(context);
}
