/* A send that is being built. Its data comes in rows, each with a slot for every lane. */
#pragma once

#include "sim/eu/translator/emitter.h"
#include "sim/isa/access.h"

enum {
    MAX_SEND_LANES = 16,
    MAX_ROWS = 8,
    MAX_PATHS = 9,
    MAX_STRETCH = 256 /* bytes */
};

struct send {
    struct emitter *emitter;
    const struct isa_instruction *isa;
    struct access access;
    uint32_t descriptor;
    unsigned lanes, row_count;
    LLVMValueRef channels, enabled;
    LLVMValueRef addresses;         /* for a block, its header */
    LLVMValueRef rows[MAX_ROWS];    /* to write */
    LLVMValueRef start, size, host; /* the window */

    LLVMBasicBlockRef done, paths[MAX_PATHS];
    LLVMValueRef results[MAX_ROWS][MAX_PATHS];
    unsigned path_count;
};

static inline bool is_block(const struct send *send)
{
    return send->access.kind >= ACCESS_BLOCK;
}

/* The bytes from a lane's address to the end of its last element. */
static inline unsigned lane_span(const struct send *send)
{
    const struct access *access = &send->access;
    return access->element_offsets[access->element_count - 1] + access->element_size;
}

/* Whether a lane's elements have no gaps between them. */
static inline bool is_dense(const struct send *send)
{
    return lane_span(send) == send->access.element_size * send->access.element_count;
}

/* sends.c: ends a path, with the rows that it has read. */
void finish_path(struct send *send, LLVMValueRef *rows);

/* short_cuts.c: builds the paths that need no call; where none applies they go to `outside`. */
void emit_short_cuts(struct send *send, LLVMBasicBlockRef outside);

/* windows.c. Each way to locate goes on if the addresses are in the window, and else to `outside`.
 */
void load_window(struct send *send);
LLVMValueRef window_offsets(struct send *send, LLVMValueRef addresses);
LLVMValueRef all_enabled_lanes(struct send *send, LLVMValueRef truths);
/* The host address of one message address and the `bytes` from there. */
LLVMValueRef locate(struct send *send, LLVMValueRef address, unsigned bytes,
                    LLVMBasicBlockRef outside);
/* The offsets of 32-bit addresses into the window, which must hold a dword. */
LLVMValueRef locate_each(struct send *send, LLVMValueRef addresses, LLVMBasicBlockRef outside);
/* The host addresses of 64-bit ones, which may be in different buffers, each in any of the views.
 */
LLVMValueRef locate_in_views(struct send *send, LLVMValueRef addresses, LLVMBasicBlockRef outside);

/* nearby.c: adds a path for a read whose lanes lie close together, and goes on where they do not.
 */
void try_nearby(struct send *send, LLVMValueRef addresses);

/* streams.c: adds a path for a write of adjacent lanes to a large output, and goes on otherwise. */
void try_streaming(struct send *send, LLVMValueRef data, LLVMValueRef host);

/* broken_rows.c: likewise, for checked offsets that follow the rows of an oddly shaped group. */
void try_broken_rows(struct send *send, LLVMValueRef offsets);

/* prefetch.c: for lanes that lie apart or are wide, between these two host addresses. */
void prefetch_beyond(struct send *send, LLVMValueRef first, LLVMValueRef last);

/* moves.c: each ends a path by moving the data at host addresses that have been checked. */

/* The lanes share these out evenly. Each has `bytes`, and all have at most MAX_STRETCH. */
struct stretches {
    LLVMValueRef *hosts;
    unsigned count, bytes;
};

/* Each lane has an offset into its stretch. Written elements do not overlap. */
void move_stretches(struct send *send, const struct stretches *stretches, const uint64_t *offsets);
/* A place for each `run` lanes, whose elements are adjacent. Runs of one ignore the mask. */
void move_runs(struct send *send, LLVMValueRef *places, unsigned run);
/* A place for each `run` lanes, which all read it. */
void move_repeated(struct send *send, LLVMValueRef *places, unsigned run);
/* A place for each enabled lane. */
void move_at_pointers(struct send *send, LLVMValueRef pointers);
/* Each enabled lane has a 32-bit offset into the window. */
void move_scattered(struct send *send, LLVMValueRef offsets);
/* The same for atomic additions to local memory. */
void add_scattered(struct send *send, LLVMValueRef offsets);
void move_block(struct send *send, LLVMValueRef host);
