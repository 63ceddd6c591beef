/* A send that is being built. Its data comes in rows, each with a slot for every lane. */
#pragma once

#include "sim/eu/translator/emitter.h"
#include "sim/isa/access.h"

enum {
    MAX_ROWS = 8,
    MAX_PATHS = 4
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

/* Builds the paths that need no call; where none applies they go to `outside`. */
void emit_short_cuts(struct send *send, LLVMBasicBlockRef outside);
/* Ends a path, with the rows that it has read. */
void finish_path(struct send *send, LLVMValueRef *rows);
