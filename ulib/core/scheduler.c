/*
 * The order among commands.
 *
 * A command counts its unmet dependencies. One is met when the awaited event ends or, if both go
 * through the same lane, as soon as that event is in the stream, where a barrier keeps the order.
 * A failure passes along the edges. From submission until it has ended and called back, the
 * scheduler holds a reference to the command.
 */
#include "ulib/core/progress.h"

#include <stdlib.h>

#include "host/thread.h"
#include "ulib/core/debug.h"
#include "ulib/core/profile.h"

/* Callbacks that end events run one within another, on stacks that may be small. */
#define MOST_CONCLUDING 16

static void set_status(cl_event event, cl_int status)
{
    atomic_store_explicit(&event->status, status, memory_order_release);
}

static void stamp(cl_event event, enum event_time first, enum event_time last)
{
    if (!event->profiled)
        return;
    cl_ulong now = (cl_ulong)monotonic_ns();
    for (enum event_time time = first; time <= last; time++)
        event->times[time] = now;
}

static bool follows_in_stream(cl_event waiter, cl_event awaited)
{
    return awaited->batch && !waiter->class->run && waiter->queue->lane == awaited->queue->lane;
}

static void meet(struct edge *edge)
{
    if (--edge->waiter->blockers == 0)
        event_list_add(&edge->waiter->context->ready, edge->waiter);
}

void event_end(cl_event event, cl_int status)
{
    cl_command_queue queue = event->queue;
    if (profile_path && status == CL_COMPLETE)
        profile_command(event);
    if (queue) {
        *(event->older ? &event->older->newer : &queue->oldest) = event->newer;
        *(event->newer ? &event->newer->older : &queue->newest) = event->older;
        if (queue->barrier == event)
            queue->barrier = NULL;
    }
    for (struct edge *edge = event->waiters; edge; edge = edge->next) {
        edge->waiter->doomed |= status < 0;
        meet(edge);
    }
    event->waiters = NULL;
    set_status(event, status);
    event_list_add(&event->context->ended, event);
    pthread_cond_broadcast(&event->context->progress);
}

static void run_on_host(cl_event command)
{
    set_status(command, CL_RUNNING);
    context_unlock(command->context);
    stamp(command, TIME_SUBMITTED, TIME_STARTED);
    command->class->run(command->command);
    stamp(command, TIME_ENDED, TIME_ENDED);
    context_lock(command->context);
    event_end(command, CL_COMPLETE);
}

static void send_to_gpu(cl_event command)
{
    if (lane_hold(command->queue->lane, command))
        return;
    stamp(command, TIME_SUBMITTED, TIME_SUBMITTED);
    cl_int error = system_status(lane_encode(command->queue->lane, command), "encode a command");
    if (error) {
        event_end(command, error);
        return;
    }
    set_status(command, CL_SUBMITTED);
    struct edge **link = &command->waiters;
    for (struct edge *edge; (edge = *link);) {
        if (follows_in_stream(edge->waiter, command)) {
            *link = edge->next;
            edge->waiter->ordered = true;
            meet(edge);
        } else {
            link = &edge->next;
        }
    }
    command->waiters_end = link;
}

static void start(cl_event command)
{
    if (command->context->loss[0]) {
        event_end(command, CL_OUT_OF_RESOURCES);
    } else if (command->doomed) {
        event_end(command, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    } else if (command->class->run) {
        run_on_host(command);
    } else if (command->class->encode || command->ordered) {
        send_to_gpu(command);
    } else {
        stamp(command, TIME_SUBMITTED, TIME_ENDED);
        event_end(command, CL_COMPLETE);
    }
}

/* Without the lock. Nobody else touches the callbacks of an event that has ended. */
static void conclude(cl_event event)
{
    if (event->class->release)
        event->class->release(event->command);
    cl_int status = event->status;
    for (struct event_callback *callback = event->callbacks; callback; callback = callback->next)
        callback->notify(event, status < 0 ? status : callback->status, callback->user_data);
    event_release(event);
}

static void conclude_ended(cl_context context)
{
    struct event_list ended = context->ended;
    context->ended.first = NULL;
    bool report = context->loss[0] && !context->loss_reported;
    context->loss_reported |= report;
    context->concluding++;
    context_unlock(context);
    if (report && context->notify)
        context->notify(context->loss, NULL, 0, context->notify_data);
    for (cl_event event; (event = event_list_take(&ended));)
        conclude(event);
    context_lock(context);
    context->concluding--;
}

/* The application may have flushed long ago, so what starts late is submitted and watched. */
static void watch_late_starters(cl_context context, unsigned *lanes)
{
    for (int priority = 0; *lanes; priority++, *lanes >>= 1)
        if (*lanes & 1)
            lane_watch(&context->lanes[priority]);
}

void context_advance(cl_context context)
{
    unsigned late = 0;
    /* What this call leaves is concluded by another, when its callbacks return. */
    bool concludes = context->concluding < MOST_CONCLUDING;
    while (context->ready.first || (concludes && context->ended.first) || late) {
        cl_event command = context->ready.first;
        if (command && !(late && command->class->run)) {
            event_list_take(&context->ready);
            if (!command->class->run)
                late |= 1u << command->queue->lane->stream.priority;
            start(command);
        } else if (late) {
            watch_late_starters(context, &late);
            pthread_cond_broadcast(&context->progress);
        } else {
            conclude_ended(context);
        }
    }
}

static void depend(cl_event command, cl_event awaited)
{
    if (!awaited)
        return;
    if (event_has_ended(awaited)) {
        command->doomed |= awaited->status < 0;
    } else if (follows_in_stream(command, awaited)) {
        command->ordered = true;
    } else {
        struct edge *edge = &command->edges[command->blockers++];
        *edge = (struct edge){.waiter = command};
        *awaited->waiters_end = edge;
        awaited->waiters_end = &edge->next;
        if (awaited->batch)
            lane_watch(awaited->queue->lane);
    }
}

static bool is_in_order(cl_command_queue queue)
{
    return !(queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

/* A barrier with a wait list covers only that list, but one without covers all before it. */
static cl_event uncovered_before(cl_event command)
{
    return command->follows_all ? NULL : command->older;
}

static cl_int link_command(cl_event command, const struct enqueue *enqueue)
{
    cl_command_queue queue = enqueue->queue;
    bool is_barrier = command->type == CL_COMMAND_BARRIER;
    bool follows_all = !is_in_order(queue) && !enqueue->wait_count &&
                       (is_barrier || command->type == CL_COMMAND_MARKER);
    size_t count = (size_t)enqueue->wait_count + 1;
    for (cl_event earlier = queue->newest; follows_all && earlier;
         earlier = uncovered_before(earlier))
        count++;
    if (count > sizeof command->first_edges / sizeof *command->first_edges) {
        struct edge *edges = reallocarray(NULL, count, sizeof *edges);
        if (!edges)
            return OUT_OF_MEMORY();
        command->edges = edges;
    }

    command->follows_all = follows_all;
    command->serial = ++queue->enqueued;
    for (cl_uint i = 0; i < enqueue->wait_count; i++)
        depend(command, enqueue->wait_list[i]);
    for (cl_event earlier = queue->newest; follows_all && earlier;
         earlier = uncovered_before(earlier))
        depend(command, earlier);
    if (!follows_all)
        depend(command, is_in_order(queue) ? queue->newest : queue->barrier);

    command->older = queue->newest;
    *(queue->newest ? &queue->newest->newer : &queue->oldest) = command;
    queue->newest = command;
    if (is_barrier)
        queue->barrier = command;
    return CL_SUCCESS;
}

/* The wait list's entries, and then what the queue's own order adds. Null if it has ended. */
static cl_event predecessor(const struct enqueue *enqueue, cl_uint index)
{
    cl_command_queue queue = enqueue->queue;
    cl_event event = index < enqueue->wait_count ? enqueue->wait_list[index]
                     : is_in_order(queue)        ? queue->newest
                                                 : queue->barrier;
    return event && !event_has_ended(event) ? event : NULL;
}

/* A blocking call waits for the GPU itself, which is sooner than being woken by a watcher. */
static void await_predecessors(const struct enqueue *enqueue)
{
    for (uint64_t i = 0; i <= enqueue->wait_count; i++) {
        cl_event event = predecessor(enqueue, (cl_uint)i);
        if (event && event->batch)
            lane_await(event->queue->lane, event->batch, BACKEND_WAIT_FOREVER);
    }
}

bool follows_gpu_work(const struct enqueue *enqueue)
{
    bool found = false;
    context_lock(enqueue->queue->context);
    for (uint64_t i = 0; i <= enqueue->wait_count && !found; i++) {
        cl_event event = predecessor(enqueue, (cl_uint)i);
        found = event && (event->batch || event->class->encode);
    }
    context_unlock(enqueue->queue->context);
    return found;
}

cl_int context_status(cl_context context)
{
    return context->loss[0] ? FAIL(CL_OUT_OF_RESOURCES, "%s", context->loss) : CL_SUCCESS;
}

/* What the enqueuing call returns for a command that has ended this way. */
static cl_int outcome(cl_int status, bool blocking)
{
    if (status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        return status < 0 ? status : CL_SUCCESS;
    return blocking ? FAIL(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                           "an event in event_wait_list has failed")
                    : CL_SUCCESS;
}

cl_int command_submit(cl_event command, const struct enqueue *enqueue)
{
    if (!command)
        return OUT_OF_MEMORY();
    cl_context context = command->context;
    context_lock(context);
    if (enqueue->blocking && command->class->run)
        await_predecessors(enqueue);
    cl_int error = context_status(context);
    if (!error)
        error = link_command(command, enqueue);
    if (error) {
        context_unlock(context);
        conclude(command);
        return error;
    }

    object_retain(command);
    if (!command->blockers)
        start(command);
    if (enqueue->blocking) {
        event_await(command);
    } else if (!event_has_ended(command)) {
        lane_flush_if_full(command->queue->lane);
        lane_throttle(command->queue);
    }
    context_advance(context);
    error = context_status(context);
    context_unlock(context);

    if (!error)
        error = outcome(command->status, enqueue->blocking);
    if (!error && enqueue->event)
        *enqueue->event = command;
    else
        event_release(command);
    return error;
}
