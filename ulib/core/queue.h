/* A command queue: the order among its commands. The scheduler does the rest. */
#pragma once

#include "ulib/core/context.h"

struct _cl_command_queue {
    struct object object;
    cl_context context;
    struct lane *lane;
    unsigned number; /* among the process's queues, for the profile */
    cl_command_queue_properties flags;
    struct property_list properties;

    /* Under the context's lock. */
    cl_command_queue next;
    cl_event oldest, newest; /* its unfinished commands */
    cl_event barrier;        /* the newest unfinished barrier */
    uint64_t enqueued;       /* how many commands it has ever had */
    uint64_t finish_at;      /* what `enqueued` was at the latest context_finish */
};

cl_int queue_create(cl_context context, cl_command_queue_properties flags,
                    enum backend_priority priority, const cl_queue_properties *properties,
                    cl_command_queue *result);
void queue_release(cl_command_queue queue);
