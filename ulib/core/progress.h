/*
 * Between the scheduler's two halves: scheduler.c orders commands, and lane.c takes them through
 * the GPU. All of this is called under the context's lock, by a thread that holds a reference to
 * the context.
 */
#pragma once

#include "ulib/core/scheduler.h"

/* Gives an event its final status, and makes ready what waited only for it. */
void event_end(cl_event event, cl_int status);
/* Starts ready commands and calls back for ended ones until none is left. Drops the lock. */
void context_advance(cl_context context);

/* Puts a ready command into its lane's open batch. Returns 0 or a negative errno. */
int lane_encode(struct lane *lane, cl_event command);
/* Submits the open batch, if it holds enough to keep the GPU busy. */
void lane_flush_if_full(struct lane *lane);
void lane_flush(struct lane *lane);
/* Flushes, and has the watcher retire everything encoded so far. */
void lane_watch(struct lane *lane);
/* A lane that needs watching but could not start its thread, or null. */
struct lane *lane_without_watcher(cl_context context);
/* Ends the commands up to that batch if it finishes in time. Drops the lock meanwhile. */
void lane_await(struct lane *lane, uint64_t batch, int64_t timeout_ns);
/* Waits while the lane is too far ahead of the GPU. Drops the lock meanwhile. */
void lane_throttle(struct lane *lane);
