/*
 * The back end for the simulator in this process.
 *
 * The simulator runs a batch on the thread that calls it, so a channel is a queue of batches that
 * someone has to run: a thread that waits without a timeout, which saves two thread switches, or
 * else the channel's own runner, started when first needed.
 */
#include "ulib/backend/backend.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "gen9/devices.h"
#include "host/thread.h"
#include "sim/sim.h"

struct space {
    struct backend_space base;
    const struct gen9_device *device;
    struct sim_space *simulated;
    struct channel *channels[BACKEND_PRIORITY_COUNT];
};

struct queued_batch {
    struct queued_batch *next;
    uint64_t address;
};

struct channel {
    struct backend_channel base;
    struct sim_context *context;

    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t work, progress;
    struct queued_batch *first, **end;
    uint64_t finished;
    bool running, lost, closing, has_runner;
    pthread_t runner;
};

static int describe(struct backend_gpu *gpu)
{
    const struct gen9_device *device = sim_chosen_device();
    if (!device)
        return -ENODEV;
    gpu->pci_id = device->pci_id;
    gpu->capabilities = BACKEND_FINE_GRAINED | BACKEND_HIGH_PRIORITY | BACKEND_ON_HOST_CORES;
    return 0;
}

static int open_space(const struct backend_gpu *gpu, struct backend_space **result)
{
    struct space *space = calloc(1, sizeof *space);
    if (space)
        space->simulated = sim_space_create();
    if (!space || !space->simulated) {
        free(space);
        return -ENOMEM;
    }
    space->device = gen9_find_device(gpu->pci_id);
    *result = &space->base;
    return 0;
}

static void close_space(struct backend_space *space)
{
    sim_space_destroy(((struct space *)space)->simulated);
    free(space);
}

static int map(struct backend_space *space, struct backend_memory *memory)
{
    int error = backend_pages_acquire(memory);
    if (error)
        return error;
    error = sim_space_map(((struct space *)space)->simulated, memory->address, memory->cpu,
                          memory->size,
                          memory->flags & BACKEND_MEMORY_READ_ONLY ? SIM_MAP_READ_ONLY : 0);
    if (error)
        backend_pages_release(memory);
    return error;
}

static void unmap(struct backend_space *space, struct backend_memory *memory)
{
    sim_space_unmap(((struct space *)space)->simulated, memory->address);
    backend_pages_release(memory);
}

static bool can_run(const struct channel *channel)
{
    return channel->first && !channel->running && !channel->lost;
}

/* Drops the lock meanwhile. */
static void run_first(struct channel *channel)
{
    struct queued_batch *batch = channel->first;
    channel->first = batch->next;
    if (!channel->first)
        channel->end = &channel->first;
    channel->running = true;
    pthread_mutex_unlock(&channel->lock);

    enum sim_status status = sim_run(channel->context, batch->address);
    free(batch);

    pthread_mutex_lock(&channel->lock);
    channel->running = false;
    if (status == SIM_DONE)
        channel->finished++;
    else
        channel->lost = true;
    pthread_cond_broadcast(&channel->progress);
}

static void *run_batches(void *argument)
{
    struct channel *channel = argument;
    pthread_mutex_lock(&channel->lock);
    while (!channel->closing) {
        if (can_run(channel))
            run_first(channel);
        else
            pthread_cond_wait(&channel->work, &channel->lock);
    }
    pthread_mutex_unlock(&channel->lock);
    return NULL;
}

static void prepare_threads(struct channel *channel)
{
    channel->has_runner = false;
    pthread_mutex_init(&channel->lock, NULL);
    pthread_cond_init(&channel->work, NULL);
    pthread_cond_init(&channel->progress, NULL);
}

/* An idle space is only memory, of which the child has its own copy. */
static bool inherit(struct backend_space *space)
{
    for (int priority = 0; priority < BACKEND_PRIORITY_COUNT; priority++) {
        struct channel *channel = ((struct space *)space)->channels[priority];
        if (channel && channel->finished != channel->base.submitted)
            return false;
        if (channel)
            prepare_threads(channel);
    }
    return true;
}

/* Simulated contexts run side by side, whatever their priorities. */
static int open_channel(struct backend_space *base, enum backend_priority priority,
                        struct backend_channel **result)
{
    struct space *space = (struct space *)base;
    struct channel *channel = calloc(1, sizeof *channel);
    if (channel)
        channel->context = sim_context_create(space->device, space->simulated);
    if (!channel || !channel->context) {
        free(channel);
        return -ENOMEM;
    }
    channel->base.space = base;
    channel->end = &channel->first;
    prepare_threads(channel);
    space->channels[priority] = channel;
    *result = &channel->base;
    return 0;
}

static void close_channel(struct backend_channel *base)
{
    struct channel *channel = (struct channel *)base;
    sim_context_cancel(channel->context);
    pthread_mutex_lock(&channel->lock);
    channel->closing = true;
    pthread_cond_signal(&channel->work);
    pthread_mutex_unlock(&channel->lock);
    if (channel->has_runner)
        pthread_join(channel->runner, NULL);

    for (struct queued_batch *batch = channel->first, *next; batch; batch = next) {
        next = batch->next;
        free(batch);
    }
    sim_context_destroy(channel->context);
    pthread_cond_destroy(&channel->work);
    pthread_cond_destroy(&channel->progress);
    pthread_mutex_destroy(&channel->lock);
    free(channel);
}

static int submit(struct backend_channel *base, const struct backend_batch *batch)
{
    struct channel *channel = (struct channel *)base;
    struct queued_batch *queued = malloc(sizeof *queued);
    if (!queued)
        return -ENOMEM;
    *queued = (struct queued_batch){.address = batch->commands->address + batch->offset};

    bool awaited = batch->flags & BACKEND_SUBMIT_AWAITED;
    pthread_mutex_lock(&channel->lock);
    int error = channel->lost ? -EIO : 0;
    if (!error && !awaited && !channel->has_runner) {
        error = thread_start(&channel->runner, "cruller-sim", run_batches, channel);
        channel->has_runner = !error;
    }
    if (!error) {
        *channel->end = queued;
        channel->end = &queued->next;
        base->submitted++;
    }
    pthread_mutex_unlock(&channel->lock);
    if (error)
        free(queued);
    else if (!awaited)
        pthread_cond_signal(&channel->work);
    return error;
}

static int wait_for_batch(struct backend_channel *base, uint64_t number, int64_t timeout_ns,
                          struct backend_fault *fault)
{
    struct channel *channel = (struct channel *)base;
    bool endless = timeout_ns == BACKEND_WAIT_FOREVER, expired = timeout_ns == 0;
    struct timespec deadline = {0};
    if (!endless && !expired) {
        int64_t end = monotonic_ns() + timeout_ns;
        deadline = (struct timespec){end / NS_PER_SECOND, end % NS_PER_SECOND};
    }

    pthread_mutex_lock(&channel->lock);
    while (channel->finished < number && !channel->lost && !expired) {
        if (!endless) {
            expired = pthread_cond_clockwait(&channel->progress, &channel->lock, CLOCK_MONOTONIC,
                                             &deadline) != 0;
        } else if (can_run(channel)) {
            run_first(channel);
            if (channel->finished >= number && channel->first)
                pthread_cond_signal(&channel->work);
        } else {
            pthread_cond_wait(&channel->progress, &channel->lock);
        }
    }
    int error = channel->finished >= number ? 0 : channel->lost ? -EIO : -ETIME;
    pthread_mutex_unlock(&channel->lock);
    if (error == -EIO)
        *fault = (struct backend_fault){"the simulated GPU hung", 0};
    return error;
}

static int read_timestamp(struct backend_space *space, uint64_t *ticks)
{
    *ticks = sim_timestamp(((struct space *)space)->device);
    return 0;
}

const struct backend backend_sim = {
    .name = "sim",
    .describe = describe,
    .open_space = open_space,
    .close_space = close_space,
    .inherit = inherit,
    .map = map,
    .unmap = unmap,
    .open_channel = open_channel,
    .close_channel = close_channel,
    .submit = submit,
    .wait = wait_for_batch,
    .read_timestamp = read_timestamp,
};
