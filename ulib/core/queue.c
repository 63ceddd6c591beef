/* The life of a command queue. Its events hold it alive. */
#include "ulib/core/queue.h"

#include <stdlib.h>

#include "ulib/core/debug.h"

cl_int queue_create(cl_context context, cl_command_queue_properties flags,
                    enum backend_priority priority, const cl_queue_properties *properties,
                    cl_command_queue *result)
{
    static _Atomic unsigned created;
    cl_command_queue queue = calloc(1, sizeof *queue);
    if (!queue)
        return OUT_OF_MEMORY();
    object_init(&queue->object, OBJECT_QUEUE);
    queue->context = context;
    queue->number = created++;
    queue->flags = flags;
    queue->lane = &context->lanes[priority];
    cl_int error = property_list_copy(&queue->properties, properties);
    if (error) {
        free(queue);
        return error;
    }
    context_lock(context);
    queue->next = context->queues;
    context->queues = queue;
    context_unlock(context);
    object_retain(context);
    *result = queue;
    return CL_SUCCESS;
}

void queue_release(cl_command_queue queue)
{
    if (!object_drop(queue))
        return;
    cl_context context = queue->context;
    context_lock(context);
    cl_command_queue *link = &context->queues;
    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
    context_unlock(context);
    free(queue->properties.values);
    object_free(queue);
    context_release(context);
}
