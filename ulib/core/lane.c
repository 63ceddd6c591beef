/*
 * Commands on their way through the GPU: encoding, batching, waiting and retiring.
 *
 * Commands end only in `lane_await`, never while one is being encoded or submitted. A batch that
 * could not be submitted is found out there too, and like a hang it loses the whole context, since
 * results that later commands build on are missing.
 */
#include "ulib/core/progress.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>

#include "host/thread.h"
#include "ulib/core/debug.h"
#include "ulib/gpu/dispatch.h"

/* Either is enough work to make the cost of a submission vanish. */
#define FULL_BATCH_COMMANDS 256
#define FULL_BATCH_ITEMS (1u << 18)
/* These bound the memory that commands take when the application outruns the GPU. */
#define MOST_BATCHES_AHEAD 64
#define MOST_COMMANDS_AHEAD 16384
/* With this many, the GPU has its next batch at hand when it ends one. */
#define ENOUGH_BATCHES_AHEAD 2
#define LOOKING_NS 60000
#define TIMESTAMP_MASK ((1ull << 36) - 1)

static const struct backend *backend_of(const struct lane *lane)
{
    return lane->context->device->gpu.backend;
}

static uint64_t finished_batch(const struct lane *lane)
{
    return lane->context->heap.finished[lane->stream.priority];
}

void lanes_open(cl_context context)
{
    for (int priority = 0; priority < BACKEND_PRIORITY_COUNT; priority++) {
        struct lane *lane = &context->lanes[priority];
        lane->context = context;
        stream_open(&lane->stream, &context->heap, priority);
        pthread_cond_init(&lane->wake_watcher, NULL);
    }
}

void lanes_close(cl_context context)
{
    watchers_end(context);
    for (int priority = 0; priority < BACKEND_PRIORITY_COUNT; priority++) {
        pthread_cond_destroy(&context->lanes[priority].wake_watcher);
        stream_close(&context->lanes[priority].stream);
    }
}

bool lane_hold(struct lane *lane, cl_event command)
{
    int64_t share = command->demand.share_ns = pace_share(&lane->context->pace, &command->demand);
    if (!share || !lane->load_ns || (!lane->held.first && lane->load_ns + share <= PACE_BUDGET_NS))
        return false;
    event_list_add(&lane->held, command);
    lane_watch(lane);
    return true;
}

static int encode(struct lane *lane, cl_event command)
{
    static const uint32_t no_room[ARENA_PARTS];
    struct stream *stream = &lane->stream;
    struct allocation *times = &command->gpu_times;
    int error = stream_reserve(stream, no_room, 0);
    if (!error && command->profiled)
        error = heap_allocate(stream->heap, HEAP_DRIVER, 2 * sizeof(uint64_t), times);
    if (!error && command->profiled)
        error = dispatch_timestamp(stream, times, 0);
    if (command->ordered)
        dispatch_barrier(stream);
    if (!error && command->class->encode)
        error = command->class->encode(command->command, lane);
    if (!error && command->profiled)
        error = dispatch_timestamp(stream, times, sizeof(uint64_t));
    return error;
}

int lane_encode(struct lane *lane, cl_event command)
{
    struct stream *stream = &lane->stream;
    /* A command with nothing to write can end with the one before it, and saves a batch. */
    if (!command->class->encode && !command->profiled && lane->encoded.first) {
        dispatch_barrier(stream);
        command->batch = lane->encoded.last->batch;
        event_list_add(&lane->encoded, command);
        return 0;
    }
    uint64_t batch = stream->batch;
    uint32_t used = stream->used[ARENA_COMMANDS];
    int error = encode(lane, command);
    if (error && stream->batch == batch && stream->used[ARENA_COMMANDS] == used) {
        heap_free(stream->heap, &command->gpu_times);
        return error;
    }
    /* Half a command cannot be taken back, so it must never be submitted. */
    if (error)
        stream->error = error;
    if (stream->batch != batch)
        lane->encoded_count = 0;
    if (!lane->encoded_count++)
        lane->opened_ns = monotonic_ns();
    command->demand.since_ns = lane->opened_ns;
    lane->load_ns += command->demand.share_ns;
    command->batch = stream->batch;
    event_list_add(&lane->encoded, command);
    return 0;
}

static void flush(struct lane *lane, uint32_t flags)
{
    if (!lane->encoded_count)
        return;
    lane->encoded_count = 0;
    lane->encoded_items = 0;
    stream_flush(&lane->stream, flags);
}

void lane_flush(struct lane *lane)
{
    bool needed_now = lane->stream.batch - finished_batch(lane) <= ENOUGH_BATCHES_AHEAD;
    if (lane->encoded_count && (needed_now || !watcher_wake(lane)))
        flush(lane, 0);
}

void lane_flush_if_full(struct lane *lane)
{
    if (lane->encoded_count >= FULL_BATCH_COMMANDS)
        flush(lane, 0);
    else if (lane->encoded_items >= FULL_BATCH_ITEMS)
        lane_flush(lane);
}

void lane_watch(struct lane *lane)
{
    lane_flush(lane);
    if (lane->encoded.first)
        watcher_wake(lane);
}

/* The two clocks, read at one moment. */
struct clocks {
    cl_ulong host_ns;
    uint64_t gpu_ticks;
};

/* Kernels can write the stored ticks, so the times are forced into their proper order. */
static void convert_times(struct lane *lane, cl_event command, struct clocks *now)
{
    cl_context context = lane->context;
    if (!now->host_ns) {
        backend_of(lane)->read_timestamp(context->heap.space, &now->gpu_ticks);
        now->host_ns = (cl_ulong)monotonic_ns();
    }
    cl_ulong earliest = command->times[TIME_SUBMITTED];
    if (earliest < lane->last_time)
        earliest = lane->last_time;
    const uint64_t *ticks = (const uint64_t *)command->gpu_times.cpu;
    for (int i = 0; i < 2; i++) {
        cl_ulong ago = (cl_ulong)((double)((now->gpu_ticks - ticks[i]) & TIMESTAMP_MASK) *
                                  NS_PER_SECOND / context->device->gpu.found.timestamp_hz);
        if (ago < now->host_ns - earliest)
            earliest = now->host_ns - ago;
        command->times[TIME_STARTED + i] = earliest;
    }
    lane->last_time = earliest;
}

/* The application may hold stdout while it calls the driver, so that lock comes first. */
static void lock_stdout(cl_context context)
{
    if (ftrylockfile(stdout) == 0)
        return;
    context_unlock(context);
    flockfile(stdout);
    context_lock(context);
}

static void retire(struct lane *lane, uint64_t batch, cl_int status)
{
    struct heap *heap = &lane->context->heap;
    if (batch > finished_batch(lane))
        heap_note_finished(heap, lane->stream.priority, batch);
    struct clocks now = {0};
    int64_t ended_ns = monotonic_ns();
    bool has_stdout = false;
    while (lane->encoded.first && lane->encoded.first->batch <= batch) {
        bool prints = status == CL_COMPLETE && lane->encoded.first->class->print;
        if (prints && !has_stdout) {
            lock_stdout(lane->context);
            has_stdout = true;
            continue;
        }
        cl_event command = event_list_take(&lane->encoded);
        if (status == CL_COMPLETE && command->profiled)
            convert_times(lane, command, &now);
        if (prints)
            command->class->print(command->command);
        heap_free(heap, &command->gpu_times);
        pace_note(&lane->context->pace, &command->demand, ended_ns);
        lane->load_ns -= command->demand.share_ns;
        event_end(command, status);
    }
    if (has_stdout)
        funlockfile(stdout);
    for (cl_event command; (command = event_list_take(&lane->held));)
        event_list_add(&lane->context->ready, command);
}

/* A short batch ends sooner than a sleeping core wakes, so a wait begins by looking. */
static int look_briefly(struct lane *lane, uint64_t batch, struct backend_fault *fault)
{
    int error = -ETIME;
    if (lane->context->heap.gpu->found.capabilities & BACKEND_ON_HOST_CORES)
        return error;
    for (int64_t end = monotonic_ns() + LOOKING_NS; error == -ETIME && monotonic_ns() < end;) {
        sched_yield();
        if (!stream_lacks_receipt(&lane->stream, batch))
            error = backend_of(lane)->wait(lane->stream.channel, batch, 0, fault);
    }
    return error;
}

/* Drops the lock meanwhile. */
static int wait_for_gpu(struct lane *lane, uint64_t batch, int64_t timeout_ns,
                        struct backend_fault *fault)
{
    cl_context context = lane->context;
    if (context->heap.error)
        return context->heap.error;
    bool sleeps = timeout_ns == BACKEND_WAIT_FOREVER;
    lane->sleepers += sleeps;
    context_unlock(context);
    int error = sleeps ? look_briefly(lane, batch, fault) : -ETIME;
    if (error == -ETIME)
        error = backend_of(lane)->wait(lane->stream.channel, batch, timeout_ns, fault);
    context_lock(context);
    lane->sleepers -= sleeps;
    if (sleeps)
        pthread_cond_broadcast(&context->progress);
    return error;
}

static void lose(struct lane *lane, const struct backend_fault *fault, int error)
{
    cl_context context = lane->context;
    if (!context->loss[0]) {
        char detail[64] = "";
        if (fault->address)
            snprintf(detail, sizeof detail, " at address %#" PRIx64, fault->address);
        else if (error != -EIO)
            snprintf(detail, sizeof detail, ": %s", strerror(-error));
        snprintf(context->loss, sizeof context->loss, "the context is lost: %s%s", fault->reason,
                 detail);
        debug_log(DEBUG_API | DEBUG_DEVICE, "%s", context->loss);
    }
    lane->stream.error = error;
    flush(lane, 0);

    /* Later batches may still run, and their memory is the application's once their events end. */
    uint64_t last = lane->stream.channel->submitted;
    if (last > finished_batch(lane))
        wait_for_gpu(lane, last, BACKEND_WAIT_FOREVER, &(struct backend_fault){0});
    retire(lane, lane->stream.batch - 1, CL_OUT_OF_RESOURCES);
}

void lane_await(struct lane *lane, uint64_t batch, int64_t timeout_ns)
{
    cl_context context = lane->context;
    struct backend_channel *channel = lane->stream.channel;
    if (batch == lane->stream.batch)
        flush(lane, timeout_ns == BACKEND_WAIT_FOREVER ? BACKEND_SUBMIT_AWAITED : 0);

    struct backend_fault fault = {"a batch could not be submitted", 0};
    uint64_t submitted = batch < channel->submitted ? batch : channel->submitted;
    int error = 0;
    if (submitted > finished_batch(lane) || (submitted && lane->stream.error == -EIO))
        error = wait_for_gpu(lane, submitted, timeout_ns, &fault);
    if (!error && !stream_has_run(&lane->stream, submitted)) {
        fault.reason = "the kernel driver cancelled a batch, as i915 does after 20 s";
        error = -EIO;
    }
    if (!error)
        retire(lane, submitted, CL_COMPLETE);
    if (error != -ETIME && (error || submitted < batch))
        lose(lane, &fault, error ? error : lane->stream.error);
    if (lane->watch_until == lane->stream.batch)
        lane_flush(lane);
    context_advance(context);
}

void lane_throttle(cl_command_queue queue)
{
    struct lane *lane = queue->lane;
    if (lane->stream.batch - finished_batch(lane) > MOST_BATCHES_AHEAD)
        lane_await(lane, lane->stream.batch - MOST_BATCHES_AHEAD / 2, BACKEND_WAIT_FOREVER);
    while (queue->oldest && queue->enqueued - queue->oldest->serial > MOST_COMMANDS_AHEAD &&
           (queue->oldest->batch || lane->held.first))
        lane_await(lane, lane->encoded.first->batch, BACKEND_WAIT_FOREVER);
}
