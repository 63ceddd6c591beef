/* Commands that copy and fill, on whichever processor suits them. */
#pragma once

#include "ulib/core/event.h"

#define TRANSFER_LARGEST_PATTERN 128

/* Rows of bytes, from the first byte to be touched. */
struct view {
    char *start;
    size_t row_pitch, slice_pitch;
};

struct extent {
    size_t bytes, rows, slices;
};

struct transfer {
    struct view to, from;
    struct extent extent;
    cl_mem held[2]; /* kept alive until the command ends; may be null */
};

static inline struct view view_at(struct view view, size_t byte, size_t row, size_t slice)
{
    view.start += byte + row * view.row_pitch + slice * view.slice_pitch;
    return view;
}

/* From the first byte to just past the last. */
static inline size_t view_span(struct view view, struct extent extent)
{
    return (extent.slices - 1) * view.slice_pitch + (extent.rows - 1) * view.row_pitch +
           extent.bytes;
}

static inline size_t extent_size(struct extent extent)
{
    return extent.bytes * extent.rows * extent.slices;
}

/* Makes one row of those that follow each other without a gap in both views. */
struct extent merge_rows(struct extent extent, struct view a, struct view b);

/* At once, by the CPU. */
void transfer_copy(const struct transfer *transfer);

cl_int enqueue_copy(const struct enqueue *enqueue, const struct transfer *transfer);
/* A copy that writes only what has changed, since the application's memory may be constant. */
cl_int enqueue_refresh(const struct enqueue *enqueue, const struct transfer *transfer);
/* Between a memory object's storage and the application's memory, in either direction. */
static inline cl_int enqueue_host_copy(const struct enqueue *enqueue, cl_mem memory,
                                       struct view stored, struct view host, struct extent extent,
                                       bool to_host)
{
    struct transfer transfer = {to_host ? host : stored, to_host ? stored : host, extent, {memory}};
    return enqueue_copy(enqueue, &transfer);
}

/* Repeats the pattern over `to`. Its size is a power of two that divides the rows. */
cl_int enqueue_fill(const struct enqueue *enqueue, const struct transfer *transfer,
                    const void *pattern, size_t pattern_size);
/* A command that does nothing but take its place in the order. */
cl_int enqueue_marker(const struct enqueue *enqueue);
