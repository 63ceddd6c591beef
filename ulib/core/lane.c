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
#include <stdio.h>

#include "host/thread.h"
#include "ulib/core/debug.h"
#include "ulib/gpu/dispatch.h"

/* Either is enough work to make the cost of a submission vanish. */
#define FULL_BATCH_COMMANDS 256
#define FULL_BATCH_ITEMS (1u << 18)
/* Bounds the memory that commands take when the application outruns the GPU. */
#define MOST_BATCHES_AHEAD 64
/* The time after which i915 cancels a batch includes its wait behind earlier ones. */
#define MOST_BATCHES_AHEAD_OF_A_DEADLINE 4
#define TIMESTAMP_MASK ((1ull << 36) - 1)

static const struct backend *backend_of(const struct lane *lane)
{
    return lane->context->device->gpu.backend;
}

static uint64_t finished_batch(const struct lane *lane)
{
    return lane->context->heap.finished[lane->stream.priority];
}

cl_int lane_open(cl_context context, enum backend_priority priority)
{
    struct lane *lane = &context->lanes[priority];
    if (lane->context)
        return CL_SUCCESS;
    int error = stream_open(&lane->stream, &context->heap, priority);
    if (!error) {
        lane->context = context;
        pthread_cond_init(&lane->wake_watcher, NULL);
    }
    return system_status(error, "create a hardware context");
}

void lanes_close(cl_context context)
{
    context_lock(context);
    context->closing = true;
    context_unlock(context);
    for (struct lane *lane = context->lanes; lane < context->lanes + BACKEND_PRIORITY_COUNT;
         lane++) {
        if (!lane->context)
            continue;
        pthread_cond_signal(&lane->wake_watcher);
        if (lane->has_watcher && pthread_equal(lane->watcher, pthread_self()))
            pthread_detach(lane->watcher);
        else if (lane->has_watcher)
            pthread_join(lane->watcher, NULL);
        pthread_cond_destroy(&lane->wake_watcher);
        stream_close(&lane->stream);
    }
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
    lane->encoded_count++;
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
    flush(lane, 0);
}

void lane_flush_if_full(struct lane *lane)
{
    if (lane->encoded_count >= FULL_BATCH_COMMANDS || lane->encoded_items >= FULL_BATCH_ITEMS)
        flush(lane, 0);
}

/* The two clocks, read at one moment. */
struct clocks {
    cl_ulong host_ns;
    uint64_t gpu_ticks;
};

/* Kernels can write the stored ticks, so the times are forced into the order that they must have.
 */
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

static void retire(struct lane *lane, uint64_t batch, cl_int status)
{
    struct heap *heap = &lane->context->heap;
    if (batch > finished_batch(lane))
        heap_note_finished(heap, lane->stream.priority, batch);
    struct clocks now = {0};
    while (lane->encoded.first && lane->encoded.first->batch <= batch) {
        cl_event command = event_list_take(&lane->encoded);
        if (status == CL_COMPLETE && command->profiled)
            convert_times(lane, command, &now);
        if (status == CL_COMPLETE && command->class->finish)
            command->class->finish(command->command);
        heap_free(heap, &command->gpu_times);
        event_end(command, status);
    }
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
    lane_flush(lane);

    /* Later batches may still run, and their memory is the application's once their events end. */
    struct backend_channel *channel = lane->stream.channel;
    uint64_t last = channel->submitted;
    if (last > finished_batch(lane)) {
        context_unlock(context);
        backend_of(lane)->wait(channel, last, BACKEND_WAIT_FOREVER, &(struct backend_fault){0});
        context_lock(context);
    }
    retire(lane, lane->stream.batch - 1, CL_OUT_OF_RESOURCES);
}

void lane_await(struct lane *lane, uint64_t batch, int64_t timeout_ns)
{
    cl_context context = lane->context;
    struct backend_channel *channel = lane->stream.channel;
    if (batch == lane->stream.batch)
        flush(lane, timeout_ns ? BACKEND_SUBMIT_AWAITED : 0);

    struct backend_fault fault = {"a batch could not be submitted", 0};
    uint64_t submitted = batch < channel->submitted ? batch : channel->submitted;
    int error = 0;
    if (submitted > finished_batch(lane) || (submitted && lane->stream.error == -EIO)) {
        context_unlock(context);
        error = backend_of(lane)->wait(channel, submitted, timeout_ns, &fault);
        context_lock(context);
    }
    if (!error && !stream_has_run(&lane->stream, submitted)) {
        fault.reason = "the kernel driver cancelled a batch, as i915 does after 20 s";
        error = -EIO;
    }
    if (!error)
        retire(lane, submitted, CL_COMPLETE);
    if (error != -ETIME && (error || submitted < batch))
        lose(lane, &fault, error ? error : lane->stream.error);
    context_advance(context);
}

void lane_throttle(struct lane *lane)
{
    bool has_deadline = lane->context->device->gpu.found.capabilities & BACKEND_DROPS_BATCHES;
    uint64_t most = has_deadline ? MOST_BATCHES_AHEAD_OF_A_DEADLINE : MOST_BATCHES_AHEAD;
    if (lane->stream.batch - finished_batch(lane) > most)
        lane_await(lane, lane->stream.batch - most / 2, BACKEND_WAIT_FOREVER);
}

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

void lane_watch(struct lane *lane)
{
    if (!lane->encoded.first)
        return;
    lane_flush(lane);
    lane->watch_until = lane->stream.batch - 1;
    if (!lane->has_watcher)
        lane->has_watcher = !thread_start(&lane->watcher, "cruller-watch", watch, lane);
    if (lane->has_watcher && !lane->watching) {
        lane->watching = true;
        object_retain(lane->context);
        pthread_cond_signal(&lane->wake_watcher);
    }
}

struct lane *lane_without_watcher(cl_context context)
{
    for (struct lane *lane = context->lanes; lane < context->lanes + BACKEND_PRIORITY_COUNT; lane++)
        if (!lane->has_watcher && needs_watching(lane))
            return lane;
    return NULL;
}
