/*
 * Events and commands. Every command is an event, whether or not the application asked for one,
 * followed in memory by what its class needs to carry it out.
 */
#pragma once

#include <stddef.h>

#include "ulib/core/queue.h"

struct profile_details;

/*
 * A command with `run` is done by the host, once everything before it has finished. Any other goes
 * into its lane's stream as soon as everything before it is there; with no `encode` it only keeps
 * its place in the order. Every member may be null.
 */
struct command_class {
    void (*run)(void *command);
    /* Under the context's lock. Returns 0 or a negative errno. */
    int (*encode)(void *command, struct lane *lane);
    /* Under stdout's lock and the context's, when the GPU has done it and before anyone knows. */
    void (*print)(void *command);
    void (*describe)(const void *command, struct profile_details *details);
    /* Whatever the outcome, once. */
    void (*release)(void *command);
};

typedef void(CL_CALLBACK *event_notify)(cl_event, cl_int, void *);

struct event_callback {
    struct event_callback *next;
    cl_int status;
    event_notify notify;
    void *user_data;
};

/* A dependency, owned by the waiting command and linked into the awaited event's list. */
struct edge {
    struct edge *next;
    cl_event waiter;
};

enum event_time {
    TIME_QUEUED,
    TIME_SUBMITTED,
    TIME_STARTED,
    TIME_ENDED,
    TIME_COUNT,
};

struct _cl_event {
    struct object object;
    cl_context context;
    cl_command_queue queue; /* null for a user event */
    cl_command_type type;
    const struct command_class *class;
    bool profiled;
    struct demand demand;

    /* Written under the context's lock. */
    _Atomic cl_int status;
    bool doomed;           /* something that it waits for has failed */
    bool ordered;          /* it follows work that the GPU may not have finished */
    bool follows_all;      /* it waits for all that is older in its out-of-order queue */
    uint32_t blockers;     /* dependencies not yet met */
    uint64_t batch;        /* the batch that it is in, or 0 */
    uint64_t serial;       /* its number in its queue */
    cl_event older, newer; /* in its queue */
    cl_event next;         /* in an event_list */
    struct edge *waiters, **waiters_end;
    struct edge *edges, first_edges[2];
    struct event_callback *callbacks;
    struct allocation gpu_times; /* two qwords, while a profiled command is on the GPU */
    cl_ulong times[TIME_COUNT];

    _Alignas(16) char command[];
};

/* The arguments that every clEnqueue function has, once checked. */
struct enqueue {
    cl_command_queue queue;
    cl_command_type type;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *event;
    bool blocking;
};

/* Null if memory runs out. The `size` bytes of its `command` are for the caller to fill. */
cl_event command_create(const struct enqueue *enqueue, const struct command_class *class,
                        size_t size);
cl_event user_event_create(cl_context context);
void event_release(cl_event event);

static inline bool event_has_ended(cl_event event)
{
    return atomic_load_explicit(&event->status, memory_order_acquire) <= CL_COMPLETE;
}

static inline void event_list_add(struct event_list *list, cl_event event)
{
    event->next = NULL;
    *(list->first ? &list->last->next : &list->first) = event;
    list->last = event;
}

static inline cl_event event_list_take(struct event_list *list)
{
    cl_event event = list->first;
    if (event)
        list->first = event->next;
    return event;
}
