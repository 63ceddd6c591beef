/* Arenas and batches. An arena is used again once the last batch in it has finished. */
#include "ulib/gpu/stream.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "gen9/commands.h"

/* Two PIPE_CONTROLs for the receipt, the end, and padding. */
#define BATCH_END_SIZE 56
#define RECEIPTS 512

/* The first arena is small, since a context that does little should not pin much. */
static const uint32_t small_arena[ARENA_PARTS + 1] = {64, 4u << 10, 12u << 10, 16u << 10};
static const uint32_t full_arena[ARENA_PARTS + 1] = {64, 64u << 10, 192u << 10, 252u << 10};

void stream_open(struct stream *stream, struct heap *heap, enum backend_priority priority)
{
    *stream = (struct stream){.heap = heap, .priority = priority, .batch = 1};
}

static int open_channel(struct stream *stream)
{
    struct heap *heap = stream->heap;
    int error = heap_open_space(heap);
    if (!error && (heap->gpu->found.capabilities & BACKEND_DROPS_BATCHES))
        error = heap_allocate(heap, HEAP_DRIVER, RECEIPTS * sizeof(uint64_t), &stream->receipts);
    if (stream->receipts.block)
        memset(stream->receipts.cpu, 0, RECEIPTS * sizeof(uint64_t));
    if (!error)
        error = heap->gpu->backend->open_channel(heap->space, stream->priority, &stream->channel);
    if (error)
        heap_free(heap, &stream->receipts);
    return error;
}

void stream_close(struct stream *stream)
{
    if (stream->channel && stream->heap->space)
        stream->heap->gpu->backend->close_channel(stream->channel);
    for (struct arena *arena = stream->arena, *next; arena; arena = next) {
        next = arena->next == stream->arena ? NULL : arena->next;
        heap_free(stream->heap, &arena->memory);
        if (arena != stream->arena)
            free(arena);
    }
    free(stream->arena);
    heap_free(stream->heap, &stream->scratch);
    heap_free(stream->heap, &stream->receipts);
    free(stream->memories);
}

static bool fits(const uint32_t *part_start, const uint32_t *used,
                 const uint32_t bytes[ARENA_PARTS])
{
    for (int part = 0; part < ARENA_PARTS; part++)
        if (used[part] + bytes[part] + BATCH_END_SIZE > part_start[part + 1])
            return false;
    return true;
}

static int add_arena(struct stream *stream, const uint32_t *part_start)
{
    struct arena *arena = calloc(1, sizeof *arena);
    if (!arena)
        return -ENOMEM;
    int error = heap_allocate_block(stream->heap, HEAP_READ_ONLY,
                                    part_start[ARENA_PARTS] + GEN9_BATCH_PADDING, &arena->memory);
    if (error) {
        free(arena);
        return error;
    }
    memset(arena->memory.cpu + ARENA_ZEROS, 0, part_start[0]);
    arena->part_start = part_start;
    arena->next = arena;
    if (stream->arena && stream->arena->part_start == small_arena) {
        heap_free_later(stream->heap, &stream->arena->memory);
        free(stream->arena);
    } else if (stream->arena) {
        arena->next = stream->arena->next;
        stream->arena->next = arena;
    }
    stream->arena = arena;
    return 0;
}

static int change_arena(struct stream *stream, const uint32_t bytes[ARENA_PARTS])
{
    struct arena *oldest = stream->arena ? stream->arena->next : NULL;
    int error = 0;
    if (oldest && oldest->part_start == full_arena &&
        oldest->memory.block->listed[stream->priority] <= stream->heap->finished[stream->priority])
        stream->arena = oldest;
    else
        error = add_arena(stream, !oldest && fits(small_arena, small_arena, bytes) ? small_arena
                                                                                   : full_arena);
    if (error)
        return error;
    memcpy(stream->used, stream->arena->part_start, sizeof stream->used);
    stream->batch_start = stream->used[ARENA_COMMANDS];

    struct pipeline *pipeline = &stream->pipeline;
    pipeline->surfaces = pipeline->samplers = pipeline->descriptor = pipeline->payload =
        (struct arena_span){0};
    return 0;
}

int stream_reserve(struct stream *stream, const uint32_t bytes[ARENA_PARTS], size_t blocks)
{
    int error = stream->error;
    if (!error && !stream->channel)
        error = open_channel(stream);
    if (!error && !(stream->arena && fits(stream->arena->part_start, stream->used, bytes))) {
        if (stream->arena && stream->used[ARENA_COMMANDS] > stream->batch_start)
            error = stream_flush(stream, 0);
        if (!error)
            error = change_arena(stream, bytes);
    }
    blocks = blocks * HEAP_MOST_PARTS + 1; /* one for the receipts */
    if (!error && stream->memory_count + blocks > stream->memory_capacity) {
        size_t capacity = 2 * (stream->memory_count + blocks);
        void *grown = reallocarray(stream->memories, capacity, sizeof *stream->memories);
        if (!grown)
            return -ENOMEM;
        stream->memories = grown;
        stream->memory_capacity = capacity;
    }
    return error;
}

static void write_receipt(struct stream *stream, uint32_t **next)
{
    stream_use(stream, stream->receipts.block);
    gen9_set(gen9_emit(next, GEN9_PIPE_CONTROL), GEN9_PC_FLAGS,
             GEN9_PC_CS_STALL | GEN9_PC_STALL_AT_SCOREBOARD);
    uint32_t *write = gen9_emit(next, GEN9_PIPE_CONTROL);
    gen9_set(write, GEN9_PC_FLAGS, GEN9_PC_CS_STALL | GEN9_PC_WRITE_IMMEDIATE);
    gen9_set(write, GEN9_PC_ADDRESS,
             stream->receipts.address + stream->batch % RECEIPTS * sizeof(uint64_t));
    gen9_set(write, GEN9_PC_DATA, stream->batch);
}

bool stream_lacks_receipt(const struct stream *stream, uint64_t batch)
{
    const _Atomic uint64_t *receipts = (const _Atomic uint64_t *)stream->receipts.cpu;
    return receipts && receipts[batch % RECEIPTS] < batch;
}

bool stream_has_run(const struct stream *stream, uint64_t batch)
{
    for (; batch > stream->heap->finished[stream->priority]; batch--)
        if (stream_lacks_receipt(stream, batch))
            return false;
    return true;
}

int stream_flush(struct stream *stream, uint32_t flags)
{
    if (!stream->error) {
        uint32_t *next = stream_cursor(stream, ARENA_COMMANDS);
        if (stream->receipts.block)
            write_receipt(stream, &next);
        gen9_emit(&next, GEN9_MI_BATCH_BUFFER_END);
        gen9_emit(&next, GEN9_MI_NOOP);
        uint32_t end = (uint32_t)((char *)next - stream->arena->memory.cpu) & ~7u;

        struct block *commands = stream->arena->memory.block;
        commands->listed[stream->priority] = stream->batch;
        struct backend_batch batch = {
            .commands = &commands->memory,
            .offset = stream->batch_start,
            .size = end - stream->batch_start,
            .memories = stream->memories,
            .memory_count = stream->memory_count,
            .flags = stream->batch_flags | flags,
        };
        stream->error = stream->heap->gpu->backend->submit(stream->channel, &batch);
        stream->batch_start = stream->used[ARENA_COMMANDS] = end;
    }
    /* The kernel driver stalls, flushes and invalidates between batches. */
    stream->pipeline.busy = stream->pipeline.written = false;
    stream->batch++;
    stream->batch_flags = 0;
    stream->memory_count = 0;
    return stream->error;
}
