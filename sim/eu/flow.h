/*
 * A kernel's machine code, decoded and cut into basic blocks. Nothing says how long a kernel is: it
 * ends at the first instruction that does not fall through and that no jump passes.
 */
#pragma once

#include "sim/isa/access.h"

enum {
    FLOW_NONE = -1,
    FLOW_MOST_CYCLES = 1 << 15 /* the limit of `least_cycles` */
};

struct flow_instruction {
    struct isa_instruction isa;
    const char *error; /* raised only if it is executed */
    uint64_t hazards;  /* the rules that it breaks by what comes before or after, a bit for each */
    uint32_t offset;
    uint32_t site;                   /* a send's number among the kernel's sends */
    uint32_t control_known, control; /* the bits of cr0.0 that are known before it, and theirs */
};

struct flow_block {
    uint32_t first, count; /* instructions */
    int32_t next, jump;    /* the blocks that may follow */
    int32_t park; /* the block at which the channels that its last instruction disables wait */
    int32_t join; /* if channels may wait at this block, their index in `waiting` */
    bool reachable, loop_head, return_site, after_wait;
    bool may_spin;         /* it jumps back in a loop that may be waiting for another thread */
    uint32_t least_cycles; /* that silicon takes from here to the next loop head */
    uint32_t pending;      /* on arrival, for hazards.c */
};

struct flow {
    uint8_t *code;
    uint32_t size;
    struct flow_instruction *instructions;
    struct flow_block *blocks;
    uint32_t instruction_count, block_count, site_count, join_count;
    bool changes_rounding, addresses_indirectly;
    bool may_pause;      /* at a barrier, or in a loop that may spin */
    bool may_lack_fence; /* a load can follow a store with a barrier between them, but no fence */
};

/* Copies 64 bytes of code from `offset`, a multiple of 64. False if they cannot be had. */
typedef bool flow_fetch(void *context, uint32_t offset, uint8_t *line);

/* Returns NULL, or why the kernel cannot be run. Call flow_release either way. */
const char *flow_build(struct flow *flow, flow_fetch *fetch, void *context);
/* The same for code in memory, which zeros are taken to follow. */
const char *flow_of_code(struct flow *flow, const void *code, size_t size);
void flow_release(struct flow *flow);

/* The last steps of flow_build, in hazards.c and loops.c. */
void flow_find_hazards(struct flow *flow);
void flow_study_loops(struct flow *flow);

/* The block that starts at `offset`, or FLOW_NONE. */
int32_t flow_block_at(const struct flow *flow, int64_t offset);

/* Whether a divergent branch is taken by the channels that stay active, to go round a loop. */
static inline bool flow_repeats(const struct isa_instruction *isa)
{
    return isa->opcode == GEN_OP_WHILE || (isa->opcode == GEN_OP_GOTO && isa->uip <= 0);
}

/* A scratch block message with r0 as its header, in a kernel that names all that it writes. */
static inline bool flow_is_spill(const struct flow *flow, const struct isa_instruction *isa)
{
    return access_of(isa).kind == ACCESS_SCRATCH && !isa->sources[0].number &&
           !flow->addresses_indirectly;
}

static inline const struct flow_instruction *flow_last(const struct flow *flow,
                                                       const struct flow_block *block)
{
    return &flow->instructions[block->first + block->count - 1];
}
