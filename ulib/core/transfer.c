/* The CPU's copies and fills. It shares all memory with the GPU, and starts at once. */
#include "ulib/core/transfer.h"

#include <string.h>

#include "ulib/core/gpu_transfer.h"
#include "ulib/core/memory.h"
#include "ulib/core/profile.h"
#include "ulib/core/scheduler.h"

/* A fill copies from its own start, in pieces that stay in the first-level cache. */
#define FILL_PIECE 16384

struct fill {
    struct transfer transfer;
    size_t pattern_size;
    char pattern[2 * TRANSFER_LARGEST_PATTERN]; /* twice, so that it can start at any byte */
};

struct extent merge_rows(struct extent extent, struct view a, struct view b)
{
    if (extent.rows > 1 && (a.row_pitch != extent.bytes || b.row_pitch != extent.bytes))
        return extent;
    size_t slice = extent.bytes * extent.rows;
    if (a.slice_pitch == slice && b.slice_pitch == slice)
        return (struct extent){slice * extent.slices, 1, 1};
    return (struct extent){slice, 1, extent.slices};
}

static inline bool is_stitched(cl_mem memory)
{
    return memory && memory->storage.block->part;
}

/* Where a byte of either view is. Cuts `size` to the bytes that follow it there. */
static inline char *locate(const struct transfer *transfer, char *at, size_t *size)
{
    for (int i = 0; i < 2; i++)
        if (is_stitched(transfer->held[i]))
            at = heap_locate(transfer->held[i]->storage.block, at, size);
    return at;
}

static inline void copy_rows(const struct transfer *transfer,
                             void *(*copy)(void *to, const void *from, size_t size))
{
    struct extent extent = merge_rows(transfer->extent, transfer->to, transfer->from);
    for (size_t slice = 0; slice < extent.slices; slice++)
        for (size_t row = 0; row < extent.rows; row++)
            for (size_t done = 0, size; (size = extent.bytes - done); done += size) {
                char *to = locate(transfer, view_at(transfer->to, done, row, slice).start, &size);
                char *from =
                    locate(transfer, view_at(transfer->from, done, row, slice).start, &size);
                if (to != from)
                    copy(to, from, size);
            }
}

void transfer_copy(const struct transfer *transfer)
{
    copy_rows(transfer, memmove);
}

static void *copy_unless_equal(void *to, const void *from, size_t size)
{
    return memcmp(to, from, size) ? memcpy(to, from, size) : to;
}

static void fill_row(char *row, size_t size, const char *pattern, size_t pattern_size)
{
    if (memcmp(pattern, pattern + 1, pattern_size - 1) == 0) {
        memset(row, pattern[0], size);
        return;
    }
    memcpy(row, pattern, pattern_size < size ? pattern_size : size);
    for (size_t done = pattern_size, piece; done < size; done += piece) {
        piece = done < FILL_PIECE ? done : FILL_PIECE;
        memcpy(row + done, row, piece < size - done ? piece : size - done);
    }
}

static void run_fill(void *command)
{
    const struct fill *fill = command;
    struct view to = fill->transfer.to;
    struct extent extent = merge_rows(fill->transfer.extent, to, to);
    for (size_t slice = 0; slice < extent.slices; slice++)
        for (size_t row = 0; row < extent.rows; row++)
            for (size_t done = 0, size; (size = extent.bytes - done); done += size) {
                char *start = locate(&fill->transfer, view_at(to, done, row, slice).start, &size);
                fill_row(start, size, fill->pattern + done % fill->pattern_size,
                         fill->pattern_size);
            }
}

static void run_copy(void *command)
{
    transfer_copy(command);
}

static void run_refresh(void *command)
{
    copy_rows(command, copy_unless_equal);
}

static void describe(const void *command, struct profile_details *details)
{
    details->bytes = extent_size(((const struct transfer *)command)->extent);
}

static void release_held(void *command)
{
    const struct transfer *transfer = command;
    for (int i = 0; i < 2; i++)
        if (transfer->held[i])
            memory_release(transfer->held[i]);
}

static cl_event create_transfer(const struct enqueue *enqueue, const struct command_class *class,
                                const struct transfer *transfer, size_t size)
{
    cl_event command = command_create(enqueue, class, size);
    if (!command)
        return NULL;
    memcpy(command->command, transfer, sizeof *transfer);
    for (int i = 0; i < 2; i++)
        if (transfer->held[i])
            object_retain(transfer->held[i]);
    return command;
}

cl_int enqueue_copy(const struct enqueue *enqueue, const struct transfer *transfer)
{
    static const struct command_class class = {
        .run = run_copy, .describe = describe, .release = release_held};
    if (!transfer->extent.bytes)
        return enqueue_marker(enqueue);
    cl_int error;
    if (gpu_transfer(enqueue, transfer, NULL, 0, &error))
        return error;
    return command_submit(create_transfer(enqueue, &class, transfer, sizeof *transfer), enqueue);
}

cl_int enqueue_refresh(const struct enqueue *enqueue, const struct transfer *transfer)
{
    static const struct command_class class = {
        .run = run_refresh, .describe = describe, .release = release_held};
    if (!transfer->extent.bytes)
        return enqueue_marker(enqueue);
    return command_submit(create_transfer(enqueue, &class, transfer, sizeof *transfer), enqueue);
}

cl_int enqueue_fill(const struct enqueue *enqueue, const struct transfer *transfer,
                    const void *pattern, size_t pattern_size)
{
    static const struct command_class class = {
        .run = run_fill, .describe = describe, .release = release_held};
    if (!transfer->extent.bytes)
        return enqueue_marker(enqueue);
    cl_int error;
    if (gpu_transfer(enqueue, transfer, pattern, pattern_size, &error))
        return error;
    cl_event command = create_transfer(enqueue, &class, transfer, sizeof(struct fill));
    if (command) {
        struct fill *fill = (struct fill *)command->command;
        fill->pattern_size = pattern_size;
        memcpy(mempcpy(fill->pattern, pattern, pattern_size), pattern, pattern_size);
    }
    return command_submit(command, enqueue);
}

cl_int enqueue_marker(const struct enqueue *enqueue)
{
    return command_submit(command_create(enqueue, NULL, 0), enqueue);
}
