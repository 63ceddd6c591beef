/*
 * Between the scheduler's parts: scheduler.c orders commands, lane.c takes them through the GPU,
 * and wait.c and watcher.c wait for them. All of this is called under the context's lock, by a
 * thread that holds a reference to the context.
 */
#pragma once

#include "ulib/core/scheduler.h"

/* Gives an event its final status, and makes ready what waited only for it. */
void event_end(cl_event event, cl_int status);
/* Starts ready commands and calls back for ended ones until none is left. Drops the lock. */
void context_advance(cl_context context);
/* Returns once the event has ended. Drops the lock meanwhile. */
void event_await(cl_event event);
/* The error of a context that is lost. */
cl_int context_status(cl_context context);

/* Says whether a ready command has to wait for its lane, which will make it ready again. */
bool lane_hold(struct lane *lane, cl_event command);
/* Puts any other into the open batch. Returns 0 or a negative errno. */
int lane_encode(struct lane *lane, cl_event command);
/* Submits the open batch before the GPU runs out of work. Until then it may grow. */
void lane_flush(struct lane *lane);
/* Flushes, if the open batch holds enough to keep the GPU busy. */
void lane_flush_if_full(struct lane *lane);
/* Flushes, and has the watcher retire everything encoded so far. */
void lane_watch(struct lane *lane);
/* Ends the commands up to that batch if it finishes in time. Drops the lock meanwhile. */
void lane_await(struct lane *lane, uint64_t batch, int64_t timeout_ns);
/* Waits while the queue or its lane is too far ahead of the GPU. Drops the lock meanwhile. */
void lane_throttle(cl_command_queue queue);

/* The lane has encoded commands. False if its thread cannot be started. */
bool watcher_wake(struct lane *lane);
/* A lane whose watcher has work but is missing or busy, perhaps in a callback. Null if none. */
struct lane *unwatched_lane(cl_context context);
/* Without the lock, once the last reference is gone. */
void watchers_end(cl_context context);
