/*
 * The interpreter's form of a block: vector operations whose operands are offsets into the thread.
 * Steps work on whole 32-byte chunks, so they may read past a value's lanes, and write past a
 * temporary's.
 */
#pragma once

#include "sim/eu/interpreter.h"

/* Steps beyond the operations themselves: the common shapes of reads and writes. */
enum {
    STEP_COPY = IR_CODE_COUNT, /* a read of whole, adjacent lanes */
    STEP_BROADCAST,
    STEP_READ_WORDS,
    STEP_WRITE_ADJACENT,
    STEP_WRITE_DWORD, /* one, whatever the masks */
    STEP_COUNT,
};

/* A step's kind joins its code with the widths of its result and of its first operand. */
#define STEP_KIND(code, wide, from_wide) ((code) << 2 | (wide) << 1 | (from_wide))

struct step {
    uint16_t kind;
    uint8_t lanes, chunks;
    uint32_t result, a, b, c; /* 0 for an operand that is absent */
    uint32_t instruction;
    union {
        uint64_t immediate;
        const char *text;
        struct ir_region region; /* with its offset from the start of the thread */
    };
};

/* The steps of a block, which the caller frees; NULL if memory runs out. */
struct step *steps_of_block(const struct interpreter *interpreter, const struct flow_block *block);
