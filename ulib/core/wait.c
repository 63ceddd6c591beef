/* The calls that wait for commands, flush them, or hear of their end. */
#include "ulib/core/progress.h"

#include <stdlib.h>

#include "ulib/core/debug.h"

/* A waiter that stands in for a watcher looks at its own event this often. */
#define STAND_IN_NS 10000000

/* Returns when something has happened that may have brought the event nearer its end. */
static void await_progress(cl_event event)
{
    cl_context context = event->context;
    struct lane *unwatched = unwatched_lane(context);
    if (event->batch)
        lane_await(event->queue->lane, event->batch, BACKEND_WAIT_FOREVER);
    else if (context->ready.first)
        context_advance(context);
    else if (unwatched)
        lane_await(unwatched, unwatched->encoded.first->batch, STAND_IN_NS);
    else
        pthread_cond_wait(&context->progress, &context->lock);
}

void event_await(cl_event event)
{
    while (!event_has_ended(event))
        await_progress(event);
}

/*
 * A callback may release the application's last handle, so each of the calls below that can run
 * callbacks keeps the context alive from here to `leave`.
 */
static void enter(cl_context context)
{
    object_retain(context);
    context_lock(context);
}

static void leave(cl_context context)
{
    context_advance(context);
    context_unlock(context);
    context_release(context);
}

cl_int event_wait(cl_event event)
{
    if (event_has_ended(event))
        return event->status;
    object_retain(event);
    enter(event->context);
    event_await(event);
    leave(event->context);
    cl_int status = event->status;
    event_release(event);
    return status;
}

cl_int event_poll(cl_event event)
{
    if (event_has_ended(event))
        return event->status;
    object_retain(event);
    enter(event->context);
    struct lane *unwatched = unwatched_lane(event->context);
    if (event->batch && !event_has_ended(event))
        lane_await(event->queue->lane, event->batch, 0);
    else if (unwatched && !unwatched->has_watcher)
        lane_await(unwatched, unwatched->encoded.first->batch, 0);
    leave(event->context);
    cl_int status = event->status;
    event_release(event);
    return status;
}

cl_int event_add_callback(cl_event event, cl_int status, event_notify notify, void *user_data)
{
    struct event_callback *callback = malloc(sizeof *callback);
    if (!callback)
        return OUT_OF_MEMORY();
    cl_context context = event->context;
    enter(context);
    cl_int current = event->status;
    if (current > status) {
        /* Earlier stages first. */
        struct event_callback **link = &event->callbacks;
        while (*link && (*link)->status >= status)
            link = &(*link)->next;
        *callback = (struct event_callback){*link, status, notify, user_data};
        *link = callback;
        if (event->batch)
            lane_watch(event->queue->lane);
    }
    leave(context);
    if (current <= status) {
        free(callback);
        notify(event, current < 0 ? current : status, user_data);
    }
    return CL_SUCCESS;
}

cl_int user_event_end(cl_event event, cl_int status)
{
    cl_context context = event->context;
    enter(context);
    bool repeated = event_has_ended(event);
    if (!repeated) {
        object_retain(event);
        event_end(event, status);
    }
    leave(context);
    return repeated ? FAIL(CL_INVALID_OPERATION, "event already has its status") : CL_SUCCESS;
}

cl_int queue_flush(cl_command_queue queue)
{
    cl_context context = queue->context;
    enter(context);
    lane_flush(queue->lane);
    cl_int error = context_status(context);
    leave(context);
    return error;
}

/* Waits for the queue's commands up to that serial number. The caller holds the queue. */
static void await_queue(cl_command_queue queue, uint64_t serial)
{
    while (queue->oldest && queue->oldest->serial <= serial) {
        /* One wait for the newest saves a wait for each batch before it. */
        bool at_once = queue->newest->serial <= serial && queue->newest->batch;
        await_progress(at_once ? queue->newest : queue->oldest);
    }
}

cl_int queue_finish(cl_command_queue queue)
{
    cl_context context = queue->context;
    object_retain(queue);
    context_lock(context);
    await_queue(queue, queue->enqueued);
    context_advance(context);
    cl_int error = context_status(context);
    context_unlock(context);
    queue_release(queue);
    return error;
}

void context_finish(cl_context context)
{
    enter(context);
    for (cl_command_queue queue = context->queues; queue; queue = queue->next)
        queue->finish_at = queue->enqueued;
    for (cl_command_queue queue = context->queues; queue;) {
        if (!queue->oldest || queue->oldest->serial > queue->finish_at) {
            queue = queue->next;
            continue;
        }
        object_retain(queue);
        await_queue(queue, queue->finish_at);
        context_unlock(context);
        queue_release(queue);
        context_lock(context);
        queue = context->queues;
    }
    leave(context);
}

void context_watch(cl_context context)
{
    enter(context);
    for (int priority = 0; priority < BACKEND_PRIORITY_COUNT; priority++)
        lane_watch(&context->lanes[priority]);
    leave(context);
}
