/* The legaliser for execution sizes, on assigned registers: halves an instruction until the
 * hardware can run it, expands what is left of the pseudo-instructions, and adds the instructions
 * that errata need. */
#include "compiler/backend/machine/machine.h"

static unsigned span(struct machine_operand operand, unsigned lanes)
{
    unsigned size = gen_type_size(operand.type);
    return operand.offset % GEN_REGISTER_BYTES + (lanes - 1) * operand.stride * size + size;
}

/* Integer division takes eight lanes, and so does anything that mixes half and single floats. */
static unsigned most_lanes(const struct machine_instruction *instruction)
{
    unsigned lanes = instruction->lanes;
    bool has_half = false, has_single = false;
    MACHINE_FOR_OPERANDS (operand, instruction) {
        if (operand->file == MACHINE_NONE)
            continue;
        has_half |= operand->type == GEN_TYPE_HF;
        has_single |= operand->type == GEN_TYPE_F;
        while (operand->file != MACHINE_IMMEDIATE && span(*operand, lanes) > 2 * GEN_REGISTER_BYTES)
            lanes /= 2;
    }
    bool divides =
        instruction->opcode == GEN_OP_MATH && instruction->function >= GEN_MATH_INT_DIV_BOTH;
    return divides || (has_half && has_single) ? MIN(lanes, 8) : lanes;
}

/* Gen8 and Gen9 corrupt a result of two registers that directly follows pow or fdiv. */
static void append(struct machine_function *function, const struct machine_instruction *instruction)
{
    const struct machine_instruction *last = &function->instructions[MAX(function->count, 1) - 1];
    bool is_small = instruction->destination.file == MACHINE_GRF && !machine_is_send(instruction) &&
                    span(instruction->destination, instruction->lanes) <= GEN_REGISTER_BYTES;
    if (function->count && !is_small && last->opcode == GEN_OP_MATH &&
        (last->function == GEN_MATH_POW || last->function == GEN_MATH_FDIV))
        machine_append(function, &(struct machine_instruction){.opcode = GEN_OP_NOP, .lanes = 1});
    machine_append(function, instruction);
}

static struct machine_operand from_lane(struct machine_operand operand, unsigned lane)
{
    if (operand.file != MACHINE_GRF)
        return operand;
    operand = machine_from_lane(operand, lane);
    operand.number += operand.offset / GEN_REGISTER_BYTES;
    operand.offset %= GEN_REGISTER_BYTES;
    return operand;
}

static struct machine_instruction part_of(const struct machine_instruction *instruction,
                                          unsigned lane, unsigned lanes)
{
    struct machine_instruction part = *instruction;
    part.lanes = lanes;
    part.first_lane += lane;
    MACHINE_FOR_OPERANDS (operand, &part)
        *operand = from_lane(*operand, lane);
    return part;
}

static void split(struct machine_function *function, const struct machine_instruction *instruction)
{
    unsigned lanes = most_lanes(instruction);
    for (unsigned lane = 0; lane < instruction->lanes; lane += lanes) {
        struct machine_instruction part = part_of(instruction, lane, lanes);
        append(function, &part);
    }
}

static struct machine_operand address_of(struct machine_operand base)
{
    return machine_immediate(GEN_TYPE_UW,
                             (uint16_t)(base.number * GEN_REGISTER_BYTES + base.offset));
}

/* Sets a0 to where an indexed move finds `base`, and returns the operand that lies there. */
static struct machine_operand point_at(struct machine_function *function,
                                       const struct machine_instruction *move,
                                       struct machine_operand base)
{
    bool per_lane = move->sources[1].stride;
    append(function, &(struct machine_instruction){
                         .opcode = GEN_OP_ADD,
                         .destination = machine_architectural(GEN_ARF_ADDRESS, GEN_TYPE_UW, 1),
                         .sources = {move->sources[1], address_of(base)},
                         .origin = move->origin,
                         .lanes = per_lane ? move->lanes : 1,
                         .first_lane = per_lane ? move->first_lane : 0,
                         .no_mask = move->no_mask || !per_lane,
                     });
    return (struct machine_operand){.file = per_lane ? MACHINE_SCATTERED : MACHINE_INDIRECT,
                                    .type = base.type,
                                    .stride = base.stride};
}

/* A destination has one address, so each lane gets a move of its own, which cannot be masked. The
 * inactive lanes write to the spare dword in source 2. */
static void expand_scatter(struct machine_function *function,
                           const struct machine_instruction *scatter)
{
    struct machine_instruction step = {
        .opcode = GEN_OP_MOV,
        .destination = machine_architectural(GEN_ARF_ADDRESS, GEN_TYPE_UW, 1),
        .sources = {address_of(scatter->sources[2])},
        .origin = scatter->origin,
        .lanes = scatter->lanes,
        .no_mask = true,
    };
    append(function, &step);
    step.destination = point_at(function, scatter, scatter->destination);
    step.destination.file = MACHINE_INDIRECT;
    step.destination.stride = step.lanes = 1;
    for (unsigned lane = 0; lane < scatter->lanes; lane++) {
        step.destination.number = lane;
        step.sources[0] = from_lane(scatter->sources[0], lane);
        step.sources[0].stride = 0;
        append(function, &step);
    }
}

static void expand_indexed(struct machine_function *function,
                           const struct machine_instruction *indexed)
{
    bool per_lane = indexed->sources[1].stride;
    if (indexed->opcode == MACHINE_SCATTER && per_lane)
        return expand_scatter(function, indexed);
    struct machine_instruction whole = *indexed;
    if (per_lane)
        whole.sources[0].stride = 0; /* only a base, the same for every part */
    unsigned lanes = most_lanes(&whole);
    for (unsigned lane = 0; lane < whole.lanes; lane += lanes) {
        struct machine_instruction move = part_of(&whole, lane, lanes);
        struct machine_operand *side =
            move.opcode == MACHINE_GATHER ? &move.sources[0] : &move.destination;
        *side = point_at(function, &move, *side);
        move.opcode = GEN_OP_MOV;
        move.sources[1] = MACHINE_NOTHING;
        append(function, &move);
    }
}

/* A bit for f0 or for f1, if the operand is in one. */
static unsigned flag_bit(struct machine_operand operand)
{
    bool is_flag = operand.file == MACHINE_ARF && (operand.number & ~1u) == GEN_ARF_FLAG;
    return is_flag ? 1u << operand.number % 2 : 0;
}

/* The flag registers that some stretch without jumps writes and then does not read. */
static unsigned unread_flags(const struct machine_function *function)
{
    unsigned unread = 0, pending = 0;
    MACHINE_FOR_INSTRUCTIONS (instruction, function) {
        unsigned own = 1u << instruction->flag / 2;
        pending &= ~(flag_bit(instruction->sources[0]) | (instruction->predicated ? own : 0));
        pending |= flag_bit(instruction->destination);
        if (machine_sets_flag(instruction))
            pending |= own;
        if (instruction->opcode == MACHINE_LABEL || machine_is_jump(instruction))
            unread |= pending;
    }
    return unread | pending;
}

/* A thread that ends while a write to a flag is outstanding can hang the GPU (Skylake PRM vol. 16,
 * WaClearArfDependenciesBeforeEot). Reading the flag waits for the write. */
static void read_flags(struct machine_function *function, unsigned flags)
{
    for (unsigned i = 0; i < 2; i++) {
        struct machine_instruction read = {
            .opcode = GEN_OP_MOV,
            .destination = machine_null(GEN_TYPE_UD),
            .sources = {machine_architectural(GEN_ARF_FLAG + i, GEN_TYPE_UD, 0)},
            .lanes = 1,
            .no_mask = true,
        };
        if (flags >> i & 1)
            append(function, &read);
    }
}

void machine_split(struct machine_function *function)
{
    struct machine_function old = machine_restart(function);
    MACHINE_FOR_INSTRUCTIONS (instruction, &old) {
        if (instruction->ends_thread)
            read_flags(function, unread_flags(&old));
        if (machine_is_indexed(instruction))
            expand_indexed(function, instruction);
        else if (instruction->opcode == MACHINE_LABEL || machine_is_jump(instruction) ||
                 machine_is_send(instruction))
            append(function, instruction);
        else if (instruction->opcode != MACHINE_UNDEFINED)
            split(function, instruction);
    }
}
