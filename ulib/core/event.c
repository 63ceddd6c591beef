/* The life of an event. A command holds its queue, and a user event its context. */
#include "ulib/core/event.h"

#include <stdlib.h>

#include "host/thread.h"
#include "ulib/core/profile.h"

static const struct command_class no_work;

static cl_event event_create(cl_context context, cl_command_type type, size_t size)
{
    cl_event event = malloc(sizeof *event + size);
    if (!event)
        return NULL;
    *event = (struct _cl_event){.context = context, .type = type, .class = &no_work};
    object_init(&event->object, OBJECT_EVENT);
    event->waiters_end = &event->waiters;
    event->edges = event->first_edges;
    return event;
}

cl_event command_create(const struct enqueue *enqueue, const struct command_class *class,
                        size_t size)
{
    cl_command_queue queue = enqueue->queue;
    cl_event event = event_create(queue->context, enqueue->type, size);
    if (!event)
        return NULL;
    object_retain(queue);
    event->queue = queue;
    if (class)
        event->class = class;
    atomic_init(&event->status, CL_QUEUED);
    event->profiled =
        profile_path || (enqueue->event && (queue->flags & CL_QUEUE_PROFILING_ENABLE));
    if (event->profiled)
        event->times[TIME_QUEUED] = (cl_ulong)monotonic_ns();
    return event;
}

cl_event user_event_create(cl_context context)
{
    cl_event event = event_create(context, CL_COMMAND_USER, 0);
    if (event) {
        object_retain(context);
        atomic_init(&event->status, CL_SUBMITTED);
    }
    return event;
}

void event_release(cl_event event)
{
    if (!object_drop(event))
        return;
    for (struct event_callback *callback = event->callbacks, *next; callback; callback = next) {
        next = callback->next;
        free(callback);
    }
    if (event->edges != event->first_edges)
        free(event->edges);
    if (event->queue)
        queue_release(event->queue);
    else
        context_release(event->context);
    object_free(event);
}
