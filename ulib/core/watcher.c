/*
 * A lane's watcher is a thread that waits for batches when no caller might, so that what hangs on
 * them goes on: callbacks, host commands, held launches and the batch that is still open. It starts
 * when first needed, and holds the context only while it has work.
 */
#include "ulib/core/progress.h"

#include "host/thread.h"

static bool needs_watching(const struct lane *lane)
{
    return lane->encoded.first && lane->encoded.first->batch <= lane->watch_until;
}

static void *watch(void *argument)
{
    struct lane *lane = argument;
    cl_context context = lane->context;
    context_lock(context);
    while (!context->closing) {
        if (!lane->watching) {
            pthread_cond_wait(&lane->wake_watcher, &context->lock);
        } else if (needs_watching(lane)) {
            lane_await(lane, lane->encoded.first->batch, BACKEND_WAIT_FOREVER);
        } else {
            lane->watching = false;
            context_unlock(context);
            if (context_release(context))
                return NULL;
            context_lock(context);
        }
    }
    context_unlock(context);
    return NULL;
}

bool watcher_wake(struct lane *lane)
{
    lane->watch_until = lane->encoded.last->batch;
    if (!lane->has_watcher)
        lane->has_watcher = !thread_start(&lane->watcher, "cruller-watch", watch, lane);
    if (lane->has_watcher && !lane->watching) {
        lane->watching = true;
        object_retain(lane->context);
        pthread_cond_signal(&lane->wake_watcher);
    }
    return lane->has_watcher;
}

struct lane *unwatched_lane(cl_context context)
{
    for (struct lane *lane = context->lanes; lane < context->lanes + BACKEND_PRIORITY_COUNT; lane++)
        if (!lane->sleepers && needs_watching(lane))
            return lane;
    return NULL;
}

void watchers_end(cl_context context)
{
    context_lock(context);
    context->closing = true;
    context_unlock(context);
    for (int priority = 0; priority < BACKEND_PRIORITY_COUNT; priority++) {
        struct lane *lane = &context->lanes[priority];
        if (!lane->has_watcher)
            continue;
        pthread_cond_signal(&lane->wake_watcher);
        if (pthread_equal(lane->watcher, pthread_self()))
            pthread_detach(lane->watcher);
        else
            pthread_join(lane->watcher, NULL);
    }
}
