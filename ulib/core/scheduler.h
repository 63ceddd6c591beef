/*
 * Carries commands from their queue to their end.
 *
 * There is no scheduler thread: whoever makes a command ready starts it, and whoever waits for the
 * GPU retires what it has finished. A lane's watcher steps in only when something hangs on a batch
 * that nobody may be waiting for. Callbacks run on whichever of these threads ends their event.
 */
#pragma once

#include "ulib/core/event.h"

/* Takes over the command, whatever the outcome. Null stands for one that could not be created. */
cl_int command_submit(cl_event command, const struct enqueue *enqueue);

/* Whether the command would come right after one that the GPU has yet to finish. */
bool follows_gpu_work(const struct enqueue *enqueue);

/* Returns its final status. */
cl_int event_wait(cl_event event);
/* Returns its status, having made sure that it will change. */
cl_int event_poll(cl_event event);
cl_int event_add_callback(cl_event event, cl_int status, event_notify notify, void *user_data);
cl_int user_event_end(cl_event event, cl_int status);

cl_int queue_flush(cl_command_queue queue);
cl_int queue_finish(cl_command_queue queue);
/* Waits for what has been enqueued so far on any queue. */
void context_finish(cl_context context);
/* Sees to it that commands end and let go of their objects even if nobody waits for them. */
void context_watch(cl_context context);

void lanes_open(cl_context context);
void lanes_close(cl_context context);
