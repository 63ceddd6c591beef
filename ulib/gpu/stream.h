/*
 * The commands on their way to one hardware context, cut into batches.
 *
 * Commands and the state that they point to go into an arena that the GPU can only read. Batches
 * follow each other in the same arena until it is full, and the hardware context keeps its state
 * between them, so nothing is emitted again that has not changed. The caller serialises all calls.
 * Functions that can fail return 0 or a negative errno.
 */
#pragma once

#include "ulib/gpu/heap.h"

/* An arena's parts. Binding tables must lie in the first 64 KiB of the surface heap. */
enum arena_part {
    ARENA_STATE,
    ARENA_PAYLOADS,
    ARENA_COMMANDS,
    ARENA_PARTS,
};

/* The offset of 64 zero bytes in every arena. */
#define ARENA_ZEROS 0

struct arena {
    struct arena *next;
    struct allocation memory;
    const uint32_t *part_start; /* and then the end of the last part */
};

/* Bytes at an offset in the current arena; a size of 0 stands for nothing. */
struct arena_span {
    uint32_t offset, size;
};

/* What the hardware context has been told, and what is known of its pipeline. */
struct pipeline {
    bool selected;
    bool busy;    /* a walker may be running */
    bool ordered; /* the next walker must wait for it */
    bool written; /* one has run since caches were last invalidated */
    bool bypasses_l3;
    uint64_t arena_base, code_base, scratch_base;
    uint32_t l3_partition;
    bool front_end_set;
    struct arena_span surfaces, samplers, descriptor, payload;
    uint32_t binding_table;
    uint64_t payload_shape; /* what decided the local ids in `payload` */
};

struct stream {
    struct heap *heap;
    enum backend_priority priority;
    struct backend_channel *channel; /* opened when first needed */
    uint64_t batch;                  /* the number of the batch being written */
    int error;                       /* why a submission failed; nothing is submitted after that */

    struct arena *arena;        /* the current one, in a ring whose next is the oldest */
    uint32_t used[ARENA_PARTS]; /* offsets of the first free bytes */
    uint32_t batch_start;
    uint32_t batch_flags;
    const struct backend_memory **memories;
    size_t memory_count, memory_capacity;

    struct allocation receipts; /* where batches sign off, if the back end may drop some */

    struct pipeline pipeline;
    struct allocation scratch;
    uint32_t scratch_per_thread;
};

void stream_open(struct stream *stream, struct heap *heap, enum backend_priority priority);
void stream_close(struct stream *stream);

/*
 * Makes room in each part of the arena and in the list of memory, submitting the open batch if
 * the arena is full. What is written within that room cannot fail and goes into one batch.
 */
int stream_reserve(struct stream *stream, const uint32_t bytes[ARENA_PARTS], size_t blocks);

/* Submits the open batch, with these backend_submit_flag bits. Its number is spent either way. */
int stream_flush(struct stream *stream, uint32_t flags);

/* Whether every batch after the last finished one, up to this, ran to its end. */
bool stream_has_run(const struct stream *stream, uint64_t batch);
/* Whether memory alone shows that a submitted batch has not ended. Needs no lock. */
bool stream_lacks_receipt(const struct stream *stream, uint64_t batch);

static inline void stream_use(struct stream *stream, struct block *block)
{
    for (; block && block->listed[stream->priority] != stream->batch; block = block->part) {
        block->listed[stream->priority] = stream->batch;
        stream->memories[stream->memory_count++] = &block->memory;
    }
}

static inline void *stream_at(const struct stream *stream, uint32_t offset)
{
    return stream->arena->memory.cpu + offset;
}

static inline void *stream_cursor(const struct stream *stream, enum arena_part part)
{
    return stream_at(stream, stream->used[part]);
}
