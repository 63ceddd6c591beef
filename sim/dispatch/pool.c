/* The threads start at the first offer, sleep between jobs and last as long as the process. */
#include "sim/dispatch/pool.h"
#include "host/thread.h"
#include "sim/eu/eu.h"

#include <pthread.h>
#include <sched.h>
#include <xmmintrin.h>

#define SPIN_NS 20000 /* about what it takes to sleep and be woken */

static struct pool {
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t offered, left;
    struct pool_job *job;
    unsigned places, joined;
    atomic_uint working; /* may be read without it */
    bool started;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .offered = PTHREAD_COND_INITIALIZER,
          .left = PTHREAD_COND_INITIALIZER};

static pthread_once_t prepared = PTHREAD_ONCE_INIT;
static unsigned size;

static void *serve(void *unused)
{
    struct eu_worker *worker = eu_worker_create();
    pthread_mutex_lock(&pool.lock);
    while (worker) {
        while (pool.joined >= pool.places)
            pthread_cond_wait(&pool.offered, &pool.lock);
        struct pool_job *job = pool.job;
        unsigned number = ++pool.joined;
        pool.working++;
        pthread_mutex_unlock(&pool.lock);

        job->help(job, worker, number);

        pthread_mutex_lock(&pool.lock);
        pool.places = 0; /* a helper returns only when the work has run out */
        if (!--pool.working)
            pthread_cond_signal(&pool.left);
    }
    pthread_mutex_unlock(&pool.lock);
    return unused;
}

static void forget_threads(void)
{
    pool = (struct pool){.lock = PTHREAD_MUTEX_INITIALIZER,
                         .offered = PTHREAD_COND_INITIALIZER,
                         .left = PTHREAD_COND_INITIALIZER};
}

static void prepare(void)
{
    cpu_set_t cores;
    if (!sched_getaffinity(0, sizeof cores, &cores))
        size = CPU_COUNT(&cores) - 1;
    pthread_atfork(NULL, NULL, forget_threads);
}

unsigned pool_size(void)
{
    pthread_once(&prepared, prepare);
    return size;
}

static void start_threads(void)
{
    pthread_t thread;
    for (unsigned i = 0; i < pool_size() && !thread_start(&thread, "cruller-eu", serve, NULL); i++)
        pthread_detach(thread);
    pool.started = true;
}

void pool_offer(struct pool_job *job)
{
    pthread_mutex_lock(&pool.lock);
    if (!pool.started)
        start_threads();
    if (!pool.job) {
        pool.job = job;
        pool.places = job->most_helpers;
        pool.joined = 0;
    }
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_broadcast(&pool.offered);
}

void pool_withdraw(struct pool_job *job)
{
    /* The last runs are short, so the helpers are about to leave. */
    for (int64_t end = monotonic_ns() + SPIN_NS; pool.working && monotonic_ns() < end;)
        _mm_pause();
    pthread_mutex_lock(&pool.lock);
    if (pool.job == job) {
        pool.places = 0;
        while (pool.working)
            pthread_cond_wait(&pool.left, &pool.lock);
        pool.job = NULL;
    }
    pthread_mutex_unlock(&pool.lock);
}
