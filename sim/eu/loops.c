/* Finds which loops may be waiting for another thread, and how fast silicon could go round each. */
#include "sim/eu/flow.h"

#include "sim/isa/access.h"

/* The least that cost.c gives. A round cannot be shorter than a reply that it awaits. */
enum {
    INSTRUCTION_CYCLES = 2,
    REPLY_CYCLES = 90,
    NO_LOOP_FOLLOWS = UINT32_MAX / 2
};

/* Whether the loop that `last` closes has no barrier, but a fence or an atomic that returns. */
static bool may_spin(const struct flow *flow, const struct flow_block *last)
{
    for (uint32_t i = flow->blocks[last->jump].first; i < last->first + last->count; i++) {
        struct access access = access_of(&flow->instructions[i].isa);
        if (flow->instructions[i].isa.opcode == GEN_OP_WAIT)
            return false;
        if ((access.kind == ACCESS_ATOMIC || access.kind == ACCESS_FENCE) &&
            access.response_registers)
            return true;
    }
    return false;
}

static uint32_t cycles_from(const struct flow *flow, int32_t index)
{
    if (index == FLOW_NONE)
        return NO_LOOP_FOLLOWS;
    return flow->blocks[index].loop_head ? 0 : flow->blocks[index].least_cycles;
}

/* The way out of the last loop is taken only once, so it does not count as the shortest. */
static uint32_t least_cycles(const struct flow *flow, const struct flow_block *block)
{
    uint32_t next = cycles_from(flow, block->next), jump = cycles_from(flow, block->jump);
    uint32_t cycles = flow_last(flow, block)->isa.opcode == GEN_OP_RET ? 0
                      : next < jump                                    ? next
                                                                       : jump;
    cycles += INSTRUCTION_CYCLES * block->count;

    for (uint32_t i = block->first; cycles < REPLY_CYCLES && i < block->first + block->count; i++) {
        const struct isa_instruction *isa = &flow->instructions[i].isa;
        if (isa->opcode == GEN_OP_WAIT ||
            (!isa->predicate && gen_desc_get(isa->send.descriptor, GEN_DESC_RESPONSE_LENGTH)))
            cycles = REPLY_CYCLES;
    }
    if (!block->loop_head)
        return cycles;
    if (cycles >= NO_LOOP_FOLLOWS)
        return INSTRUCTION_CYCLES;
    return cycles < FLOW_MOST_CYCLES ? cycles : FLOW_MOST_CYCLES;
}

void flow_study_loops(struct flow *flow)
{
    for (int32_t i = (int32_t)flow->block_count; i--;) {
        struct flow_block *block = &flow->blocks[i];
        unsigned opcode = flow_last(flow, block)->isa.opcode;
        block->least_cycles = least_cycles(flow, block);
        block->may_spin = block->jump != FLOW_NONE && block->jump <= i && opcode != GEN_OP_CALL &&
                          may_spin(flow, block);
        flow->may_pause |= block->may_spin || opcode == GEN_OP_WAIT;
    }
}
