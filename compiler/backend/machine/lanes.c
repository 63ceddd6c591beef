/* Selection of the operations that cross lanes. */
#include "compiler/backend/machine/select.h"

void select_lane_id(struct selector *selector, struct ir_instruction *instruction)
{
    struct machine_operand ids = select_destination(selector, instruction, 0);
    select_unmasked(selector, 8);
    EMIT(selector, GEN_OP_MOV, ids, machine_immediate(GEN_TYPE_V, 0x76543210));
    if (selector->width >= 16)
        EMIT(selector, GEN_OP_ADD, machine_from_lane(ids, 8), ids,
             machine_immediate(GEN_TYPE_UW, 8));
    select_unmasked(selector, 16);
    if (selector->width == 32)
        EMIT(selector, GEN_OP_ADD, select_destination(selector, instruction, 1), ids,
             machine_immediate(GEN_TYPE_UW, 16));
}

/* Copies the active lanes of a 32-bit value to one run of registers. */
static void gather_lanes(struct selector *selector, struct machine_operand all,
                         struct ir_operand source)
{
    SELECT_FOR_HALVES (half, selector, false)
        EMIT(selector, GEN_OP_MOV, machine_from_lane(all, selector->first_lane),
             select_source(selector, source, half));
}

void select_shuffle(struct selector *selector, struct ir_instruction *shuffle)
{
    struct ir_operand data = shuffle->sources[0], lane = shuffle->sources[1];
    struct machine_operand all = select_source(selector, data, 0);
    if (!lane.is_value) {
        all = machine_from_lane(select_source(selector, data, lane.bits / 16), lane.bits % 16);
        all.stride = 0;
    } else if (selector->halves > 1) {
        all = select_temporary(selector, 4 * selector->width, GEN_TYPE_UD);
        gather_lanes(selector, all, data);
    }
    SELECT_FOR_HALVES (half, selector, shuffle->uniform) {
        struct machine_operand result = select_destination(selector, shuffle, half);
        if (!lane.is_value) {
            EMIT(selector, GEN_OP_MOV, result, all);
            continue;
        }
        struct machine_operand offsets =
            select_temporary(selector, shuffle->uniform ? 2 : GEN_REGISTER_BYTES, GEN_TYPE_UW);
        EMIT(selector, GEN_OP_SHL, offsets, select_source(selector, ir_view(lane, IR_U16, 0), half),
             machine_immediate(GEN_TYPE_UW, 2));
        offsets.stride = !shuffle->uniform;
        EMIT(selector, MACHINE_GATHER, result, all, offsets);
    }
}

/* Combines `count` elements from `from` into those from `to`, at the given strides. */
static void combine(struct selector *selector, enum ir_opcode opcode, struct machine_operand all,
                    unsigned count, unsigned from, unsigned from_stride, unsigned to,
                    unsigned to_stride)
{
    struct machine_operand target = machine_view(all, all.type, 4 * to, to_stride);
    select_unmasked(selector, count);
    select_operation(selector, opcode,
                     (struct machine_operand[4]){
                         target, machine_view(all, all.type, 4 * from, from_stride), target});
}

/* Pairs, then groups of four, then each group's total into the whole of the next. */
static void scan(struct selector *selector, enum ir_opcode opcode, struct machine_operand all)
{
    unsigned lanes = selector->half_lanes;
    for (unsigned base = 0; base < selector->width; base += lanes) {
        combine(selector, opcode, all, lanes / 2, base, 2, base + 1, 2);
        combine(selector, opcode, all, lanes / 4, base + 1, 4, base + 2, 4);
        combine(selector, opcode, all, lanes / 4, base + 1, 4, base + 3, 4);
    }
    for (unsigned group = 4; group < selector->width; group *= 2) {
        for (unsigned base = group; base < selector->width; base += 2 * group)
            combine(selector, opcode, all, group, base - 1, 0, base, 1);
    }
}

/* Inactive lanes take the identity, and then all lanes are combined without a mask. */
void select_collective(struct selector *selector, struct ir_instruction *instruction)
{
    struct machine_operand all =
        select_temporary(selector, 4 * selector->width, select_type(instruction->type));
    select_unmasked(selector, selector->half_lanes);
    for (unsigned lane = 0; lane < selector->width; lane += selector->half_lanes)
        EMIT(selector, GEN_OP_MOV, machine_from_lane(all, lane),
             select_source(selector, instruction->sources[1], 0));
    gather_lanes(selector, all, instruction->sources[0]);
    if (instruction->opcode == IR_SCAN) {
        scan(selector, instruction->index, all);
        SELECT_FOR_HALVES (half, selector, false)
            EMIT(selector, GEN_OP_MOV, select_destination(selector, instruction, half),
                 machine_from_lane(all, selector->first_lane));
        return;
    }
    for (unsigned count = selector->width / 2; count > 1; count /= 2)
        combine(selector, instruction->index, all, count, count, 1, 0, 1);
    select_unmasked(selector, 1);
    select_operation(selector, instruction->index,
                     (struct machine_operand[4]){select_destination(selector, instruction, 0),
                                                 machine_view(all, all.type, 0, 0),
                                                 machine_view(all, all.type, 4, 0)});
}
