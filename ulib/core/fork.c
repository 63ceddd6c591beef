/* Every context is locked across a fork, so the child gets it whole, but without its threads. */
#include "ulib/core/fork.h"

#include <errno.h>
#include <stdio.h>

#include "ulib/core/executable.h"

static LIST_HEAD(, _cl_context) contexts = LIST_HEAD_INITIALIZER(contexts);
static pthread_mutex_t contexts_lock = PTHREAD_MUTEX_INITIALIZER;

static void before_fork(void)
{
    int saved_errno = errno;
    pthread_mutex_lock(&contexts_lock);
    for (cl_context context = LIST_FIRST(&contexts); context; context = LIST_NEXT(context, link)) {
        const struct backend *backend = context->heap.gpu->backend;
        pthread_mutex_lock(&context->programs_lock);
        context_lock(context);
        if (context->heap.space && backend->before_fork)
            backend->before_fork(context->heap.space);
    }
    errno = saved_errno;
}

static void after_fork(void)
{
    for (cl_context context = LIST_FIRST(&contexts); context; context = LIST_NEXT(context, link)) {
        context_unlock(context);
        pthread_mutex_unlock(&context->programs_lock);
    }
    pthread_mutex_unlock(&contexts_lock);
}

static void inherit(cl_context context)
{
    struct heap *heap = &context->heap;
    if (heap->space && !heap->gpu->backend->inherit(heap->space)) {
        heap_disown(heap);
        snprintf(context->loss, sizeof context->loss,
                 "the context is lost: it was in use when this process was forked");
        context->loss_reported = true;
    }
    context->concluding = 0;
    pthread_cond_init(&context->progress, NULL);
    struct executable *executable;
    LIST_FOREACH(executable, &context->executables, link)
    pthread_mutex_init(&executable->lock, NULL);
    for (int priority = 0; priority < BACKEND_PRIORITY_COUNT; priority++) {
        struct lane *lane = &context->lanes[priority];
        pthread_cond_init(&lane->wake_watcher, NULL);
        lane->has_watcher = false;
        lane->sleepers = 0;
        if (heap->error)
            lane->stream.error = heap->error;
    }
}

static void after_fork_in_child(void)
{
    for (cl_context context = LIST_FIRST(&contexts); context; context = LIST_NEXT(context, link))
        inherit(context);
    after_fork();
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

void fork_track(cl_context context)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&contexts_lock);
    LIST_INSERT_HEAD(&contexts, context, link);
    pthread_mutex_unlock(&contexts_lock);
}

void fork_forget(cl_context context)
{
    pthread_mutex_lock(&contexts_lock);
    LIST_REMOVE(context, link);
    pthread_mutex_unlock(&contexts_lock);
}
