/*
 * Control flow, and the way into the lifter.
 *
 * Every channel has an instruction pointer of its own, and is enabled while that equals the
 * thread's. The places at which a channel can be left waiting are known from the code, so the
 * pointers are kept as one mask per such place, which joins the active mask when the thread
 * arrives.
 */
#include "sim/eu/lift/lifter.h"

#include "gen9/messages.h"
#include "sim/eu/eu.h"
#include "sim/isa/rules.h"

static uint32_t waiting_at(int32_t join)
{
    return EU_REGISTER(waiting[0]) + 4 * join;
}

static bool may_wait_at(const struct lifter *lifter, uint32_t join)
{
    return !lifter->may_wait || lifter->may_wait[join / 64] >> join % 64 & 1;
}

/* Whether, once those waiting here have joined, every channel of the thread is active. */
static bool converges(const struct lifter *lifter)
{
    if (!lifter->may_wait)
        return false;
    int32_t join = lifter->block->join;
    for (uint32_t word = 0; word <= lifter->flow->join_count / 64; word++) {
        uint64_t own =
            join != FLOW_NONE && (uint32_t)join / 64 == word ? UINT64_C(1) << join % 64 : 0;
        if (lifter->may_wait[word] & ~own)
            return false;
    }
    return true;
}

/* Polls when the count passes a multiple of the interval. A block that restarts does not again. */
static void lift_clock(struct lifter *lifter)
{
    struct ir *ir = lifter->ir;
    struct ir_region clock = ir_strided(EU_REGISTER(cycles), 8, 1, 1);
    uint32_t round = lifter->block->least_cycles;
    ir_value cycles = ir_with(ir, IR_ADD, ir_read(ir, clock, 1), round);
    ir_write(ir, clock, cycles, 0);
    ir_value past = ir_with(ir, IR_AND, cycles, EU_POLL_CYCLES - 1);
    ir_binary(ir, IR_POLL, ir_binary(ir, IR_LESS, ir_like(ir, past, round - 1), past), cycles);
}

static void lift_arrival(struct lifter *lifter)
{
    struct ir *ir = lifter->ir;
    const struct flow_block *block = lifter->block;
    bool joins = block->join != FLOW_NONE && may_wait_at(lifter, block->join);

    if (block->loop_head)
        lift_clock(lifter);
    if ((block->loop_head || block->after_wait) && lifter->flow->changes_rounding)
        ir_effect(ir, IR_SET_ROUNDING, ir_get(ir, EU_REGISTER(control)));

    if (converges(lifter)) {
        ir_put(ir, EU_REGISTER(active), ir_get(ir, EU_DISPATCH_MASK));
    } else if (joins) {
        ir_value waiting = ir_get(ir, waiting_at(block->join));
        ir_put(ir, EU_REGISTER(active),
               ir_binary(ir, IR_OR, ir_get(ir, EU_REGISTER(active)), waiting));
    }
    if (joins)
        ir_put(ir, waiting_at(block->join), ir_constant(ir, 1, false, 0));
}

/* The active channels that a branch governs. One of size 1 governs the whole thread. */
static ir_value governed_channels(struct lifter *lifter)
{
    ir_value active = ir_get(lifter->ir, EU_REGISTER(active));
    uint32_t possible = lift_possible_channels(lifter->mode);
    if (lifter->lanes > 1)
        possible &= eu_channel_mask(lifter->lanes) << lifter->isa->first_channel;
    return ir_with(lifter->ir, IR_AND, active, possible);
}

/* Those of `channels` whose predicate holds. */
static ir_value predicated(struct lifter *lifter, ir_value channels)
{
    struct ir *ir = lifter->ir;
    ir_value predicate = predicate_mask(lifter);
    if (!predicate)
        return channels;
    if (lifter->lanes == 1)
        return ir_select(ir, predicate, channels, ir_like(ir, channels, 0));
    return ir_binary(ir, IR_AND, channels,
                     ir_with(ir, IR_SHIFT_LEFT, predicate, lifter->isa->first_channel));
}

static void disable(struct lifter *lifter, ir_value channels)
{
    struct ir *ir = lifter->ir;
    ir_put(ir, EU_REGISTER(active),
           ir_binary(ir, IR_XOR, ir_get(ir, EU_REGISTER(active)), channels));
}

static void lift_divergence(struct lifter *lifter)
{
    struct ir *ir = lifter->ir;
    const struct isa_instruction *isa = lifter->isa;
    bool backward = flow_repeats(isa);
    ir_value channels = governed_channels(lifter), chosen = predicated(lifter, channels);
    ir_value others = ir_binary(ir, IR_XOR, channels, chosen);
    /* Like if, a forward goto is taken by the channels whose predicate fails. */
    bool chosen_stay = backward || isa->opcode == GEN_OP_IF || isa->opcode == GEN_OP_GOTO;
    ir_value staying = chosen_stay ? chosen : others, leaving = chosen_stay ? others : chosen;

    /* The thread skips ahead only if no channel is at the next instruction, as some are after else.
     */
    int32_t next = lifter->flow->blocks[lifter->block->next].join;
    if (!backward && next != FLOW_NONE && may_wait_at(lifter, next))
        staying = ir_binary(ir, IR_OR, staying, ir_get(ir, waiting_at(next)));
    ir_value jumps = backward ? staying : ir_with(ir, IR_EQUAL, staying, 0);

    int32_t join = lifter->flow->blocks[lifter->block->park].join;
    ir_value waiting = leaving;
    if (may_wait_at(lifter, join) && join != lifter->block->join)
        waiting = ir_binary(ir, IR_OR, ir_get(ir, waiting_at(join)), leaving);
    ir_put(ir, waiting_at(join), waiting);
    disable(lifter, leaving);
    ir_effect(ir, IR_BRANCH, jumps);
}

/* The two dwords in which call leaves the return address and the caller's channels. */
static uint32_t return_record(struct lifter *lifter, const struct isa_operand *operand)
{
    uint32_t offset = operand->number * GEN_REGISTER_BYTES + operand->subregister;
    if (operand->file != GEN_FILE_GRF || operand->indirect || offset % 4 ||
        offset + 8 > EU_GENERAL_BYTES)
        lifter->error = "a return address outside the general registers is not modelled";
    return offset;
}

static void lift_call(struct lifter *lifter)
{
    struct ir *ir = lifter->ir;
    uint32_t record = return_record(lifter, &lifter->isa->destination);
    ir_value active = ir_get(ir, EU_REGISTER(active));
    ir_value calling = predicated(lifter, governed_channels(lifter));

    ir_put(ir, record, ir_like(ir, active, lifter->instruction->offset + lifter->isa->size));
    ir_put(ir, record + 4, active);
    ir_put(ir, EU_REGISTER(active),
           ir_select(ir, ir_with(ir, IR_EQUAL, calling, 0), active, calling));
    ir_effect(ir, IR_BRANCH, calling);
}

static void lift_return(struct lifter *lifter)
{
    struct ir *ir = lifter->ir;
    uint32_t record = return_record(lifter, &lifter->isa->sources[0]);
    ir_value staying = ir_constant(ir, 1, false, 0);
    if (lifter->isa->predicate) {
        ir_value channels = governed_channels(lifter);
        staying = ir_binary(ir, IR_XOR, channels, predicated(lifter, channels));
    }
    ir_value returns = ir_with(ir, IR_EQUAL, staying, 0);
    ir_put(ir, EU_REGISTER(active), ir_select(ir, returns, ir_get(ir, record + 4), staying));
    ir_binary(ir, IR_RETURN, ir_get(ir, record), returns);
}

static void lift_barrier(struct lifter *lifter)
{
    struct ir *ir = lifter->ir;
    if (lifter->mode.strict) {
        ir_value given = ir_get(
            ir, lifter->isa->sources[0].number % GEN_REGISTER_COUNT * GEN_REGISTER_BYTES + 8);
        ir_value wrong = ir_binary(ir, IR_XOR, given, ir_get(ir, EU_REGISTER(barrier)));
        ir_append(ir, (struct ir_operation){.code = IR_REPORT,
                                            .a = ir_with(ir, IR_AND, wrong, GEN_BARRIER_ID_MASK),
                                            .immediate = ISA_RULE_BARRIER_ID});
    }
    ir_put(ir, EU_REGISTER(signalled), ir_with(ir, IR_ADD, ir_get(ir, EU_REGISTER(signalled)), 1));
}

static void lift_wait(struct lifter *lifter)
{
    struct ir *ir = lifter->ir;
    ir_fail(ir, ir_with(ir, IR_XOR, ir_get(ir, EU_REGISTER(signalled)), 1),
            "a wait that does not follow exactly one barrier message would hang");
    ir_put(ir, EU_REGISTER(signalled), ir_constant(ir, 1, false, 0));
    ir_effect(ir, IR_WAIT, 0);
}

static void lift_send(struct lifter *lifter)
{
    struct ir *ir = lifter->ir;
    const struct isa_instruction *isa = lifter->isa;
    unsigned sfid = gen_desc_get(isa->send.extended_descriptor, GEN_EXDESC_SFID);

    if (sfid == GEN_SFID_GATEWAY && !isa->predicate &&
        gen_desc_get(isa->send.descriptor, GEN_DESC_GATEWAY_FUNCTION) == GEN_GATEWAY_BARRIER) {
        lift_barrier(lifter);
    } else if (sfid != GEN_SFID_THREAD_SPAWNER || !isa->send.end_of_thread) {
        ir_value channels = enabled_channels(lifter), predicate = predicate_mask(lifter);
        ir_effect(ir, IR_SEND, predicate ? ir_binary(ir, IR_AND, channels, predicate) : channels);
    }
    if (isa->send.end_of_thread)
        ir_effect(ir, IR_END, 0);
}

/* Lanes that were never dispatched are left out, unless they make the instruction an error. */
static void lift_computation(struct lifter *lifter)
{
    void (*lift)(struct lifter *) =
        lifter->isa->opcode == GEN_OP_MATH ? lift_math : lift_arithmetic;
    unsigned start = lifter->ir->count,
             needed = lift_lanes_needed(lifter->isa, lifter->lanes, lifter->mode);
    lift(lifter);
    if (needed == lifter->lanes || lifter->error || lifter->ir->count == IR_MAX_OPERATIONS)
        return;
    lifter->ir->count = start;
    lifter->lanes = needed;
    lift(lifter);
}

static void lift_opcode(struct lifter *lifter)
{
    struct ir *ir = lifter->ir;
    switch (lifter->isa->opcode) {
    case GEN_OP_NOP:
        break;
    case GEN_OP_JMPI:
        ir_effect(ir, IR_BRANCH,
                  lifter->isa->predicate ? ir_with(ir, IR_AND, predicate_mask(lifter), 1)
                                         : ir_constant(ir, 1, false, 1));
        break;
    case GEN_OP_ENDIF:
    case GEN_OP_JOIN:
        if (lifter->isa->jip > lifter->isa->size)
            ir_effect(ir, IR_BRANCH, ir_with(ir, IR_EQUAL, ir_get(ir, EU_REGISTER(active)), 0));
        break;
    case GEN_OP_IF:
    case GEN_OP_ELSE:
    case GEN_OP_WHILE ... GEN_OP_HALT:
    case GEN_OP_GOTO:
        lift_divergence(lifter);
        break;
    case GEN_OP_CALL:
        lift_call(lifter);
        break;
    case GEN_OP_RET:
        lift_return(lifter);
        break;
    case GEN_OP_WAIT:
        lift_wait(lifter);
        break;
    case GEN_OP_SEND ... GEN_OP_SENDSC:
        lift_send(lifter);
        break;
    default:
        lift_computation(lifter);
    }
}

void lift_instruction(struct ir *ir, const struct flow *flow, const struct flow_block *block,
                      uint32_t index, struct lift_mode mode, const uint64_t *may_wait)
{
    const struct flow_instruction *instruction = &flow->instructions[index];
    struct lifter lifter = {ir,
                            flow,
                            block,
                            instruction,
                            &instruction->isa,
                            mode,
                            may_wait,
                            instruction->isa.execution_size,
                            instruction->error};

    ir->count = 1;
    ir->operations[0] = (struct ir_operation){.code = IR_CONSTANT};
    if (instruction->control & GEN_CR0_ALTERNATE_FLOAT)
        lifter.error = "the alternate float mode is not modelled";
    if (index == block->first)
        lift_arrival(&lifter);
    unsigned arrival = ir->count;

    if (!lifter.error)
        lift_opcode(&lifter);
    if (instruction == flow_last(flow, block) && ir->operations[ir->count - 1].code < IR_BRANCH)
        ir_effect(ir, IR_NEXT, 0);
    if (ir->count == IR_MAX_OPERATIONS)
        lifter.error = "the instruction is too intricate to model";
    if (lifter.error) {
        ir->count = arrival;
        ir_fail(ir, 0, lifter.error);
    }
}
