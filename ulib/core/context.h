/*
 * A context: one GPU address space, and one lane to the GPU for each priority in use.
 *
 * Gen9 has a single render engine, so queues of one priority lose nothing by sharing a lane, and a
 * dependency between them costs no more than one inside a queue.
 */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "ulib/core/device.h"
#include "ulib/core/pace.h"
#include "ulib/gpu/stream.h"

/* First in, first out, through each event's `next`. A zeroed list is empty. */
struct event_list {
    cl_event first, last;
};

struct lane {
    cl_context context;
    struct stream stream;
    struct event_list encoded; /* unfinished commands in the stream */
    struct event_list held;    /* ready commands that have to let some of those finish first */
    int64_t load_ns;           /* the encoded commands' shares of the pace's budget */
    int64_t opened_ns;         /* when the open batch got its first command */
    uint64_t encoded_items;    /* work-items in the open batch */
    uint32_t encoded_count;    /* commands in the open batch */
    cl_ulong last_time;        /* the latest profiling time given out */

    /* The watcher is a thread that retires batches when no caller would. */
    pthread_t watcher;
    pthread_cond_t wake_watcher;
    uint64_t watch_until; /* a batch number */
    unsigned sleepers;    /* threads that wait for a batch with no timeout */
    bool has_watcher;
    bool watching; /* it has work, and holds a reference to the context */
};

typedef void(CL_CALLBACK *context_notify)(const char *, const void *, size_t, void *);

struct _cl_context {
    struct object object;
    LIST_ENTRY(_cl_context) link; /* among the process's, for fork.c */
    cl_device_id device;
    struct property_list properties;
    context_notify notify;
    void *notify_data;
    destructor_stack destructors;
    struct executable *_Atomic transfer_kernels; /* loaded when first needed */
    pthread_mutex_t programs_lock; /* shared by its programs, and taken before the next */

    /*
     * Guards what follows, the state of the context's queues and events, and its memory objects'
     * mappings. Never held while waiting, copying, compiling or calling the application.
     */
    pthread_mutex_t lock;
    pthread_cond_t progress; /* some event was encoded or has finished */
    struct heap heap;
    struct lane lanes[BACKEND_PRIORITY_COUNT];
    struct event_list ready;             /* commands that nothing holds back */
    struct event_list ended;             /* events whose callbacks and releases are still to come */
    int concluding;                      /* calls that are running such callbacks, on any thread */
    LIST_HEAD(, executable) executables; /* for fork.c */
    cl_command_queue queues;             /* through their `next` */
    void *shared_allocations;            /* a tsearch tree of struct svm_allocation */
    _Atomic size_t fine_grained_count;   /* of those; may be read without the lock */
    char loss[160]; /* why the GPU runs nothing more for this context, or empty */
    bool loss_reported, closing;
    struct pace pace;
};

cl_int context_create(cl_device_id device, const cl_context_properties *properties,
                      context_notify notify, void *notify_data, cl_context *result);
/* Says whether that destroyed it. */
bool context_release(cl_context context);

static inline void context_lock(cl_context context)
{
    pthread_mutex_lock(&context->lock);
}

static inline void context_unlock(cl_context context)
{
    pthread_mutex_unlock(&context->lock);
}

/* The heap's functions, under the lock. */
cl_int context_allocate(cl_context context, enum heap_pool pool, uint64_t size,
                        struct allocation *allocation);
void context_free(cl_context context, struct allocation *allocation);
