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

/* Copies a value to one run of registers: its active lanes, or all of them. */
static void gather_lanes(struct selector *selector, struct machine_operand all,
                         struct ir_operand source, bool inactive_too)
{
    SELECT_FOR_HALVES (half, selector, false) {
        selector->no_mask = inactive_too;
        EMIT(selector, GEN_OP_MOV, machine_from_lane(all, selector->first_lane),
             select_source(selector, source, half));
    }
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
        gather_lanes(selector, all, data, true);
    }
    SELECT_FOR_HALVES (half, selector, shuffle->uniform) {
        struct machine_operand result = select_destination(selector, shuffle, half);
        if (!lane.is_value) {
            select_move(selector, result, all);
            continue;
        }
        struct machine_operand offsets =
            select_temporary(selector, shuffle->uniform ? 2 : GEN_REGISTER_BYTES, GEN_TYPE_UW);
        EMIT(selector, GEN_OP_SHL, offsets, select_source(selector, ir_view(lane, IR_U16, 0), half),
             machine_immediate(GEN_TYPE_UW, 2));
        all.stride = offsets.stride = !shuffle->uniform;
        EMIT(selector, MACHINE_GATHER, result, all, offsets);
    }
}

/* The lanes lie in a row, so a uniform distance is only a later start. The first value is repeated
 * at the end if the distance can reach that far. */
void select_shuffle_down(struct selector *selector, struct ir_instruction *shuffle)
{
    struct ir_operand distance = shuffle->sources[2];
    unsigned parts = distance.is_value || distance.bits > selector->width ? 3 : 2;
    struct machine_operand all =
        select_temporary(selector, 4 * parts * selector->width, GEN_TYPE_UD);
    for (unsigned i = 0; i < parts; i++)
        gather_lanes(selector, machine_from_lane(all, i * selector->width), shuffle->sources[i % 2],
                     true);
    struct machine_operand offset = MACHINE_NOTHING;
    if (distance.is_value) {
        offset = select_temporary(selector, 2, GEN_TYPE_UW);
        select_unmasked(selector, 1);
        EMIT(selector, GEN_OP_SHL, offset, select_source(selector, ir_view(distance, IR_U16, 0), 0),
             machine_immediate(GEN_TYPE_UW, 2));
        offset.stride = 0;
    }
    /* Sixteen lanes from an odd start would span three registers. */
    for (unsigned lane = 0; lane < selector->width; lane += 8) {
        select_half(selector, false, 0);
        selector->lanes = 8;
        selector->first_lane = lane;
        EMIT(selector, distance.is_value ? MACHINE_GATHER : GEN_OP_MOV,
             machine_from_lane(select_destination(selector, shuffle, lane / 16), lane % 16),
             machine_from_lane(all, lane + (distance.is_value ? 0 : distance.bits)), offset);
    }
}

static struct machine_operand elements(struct machine_operand all, unsigned first, unsigned stride)
{
    return machine_view(all, all.type, first * gen_type_size(all.type), stride);
}

static void combine(struct selector *selector, enum ir_opcode opcode, unsigned count,
                    struct machine_operand from, struct machine_operand to)
{
    select_unmasked(selector, count);
    select_operation(selector, opcode, (struct machine_operand[4]){to, from, to});
}

/* Pairs, then groups of four, then each group's total into the whole of the next. 64-bit elements
 * cannot be written four apart. */
static void scan(struct selector *selector, enum ir_opcode opcode, struct machine_operand all)
{
    bool is_wide = gen_type_size(all.type) == 8;
    unsigned lanes = is_wide ? 8 : selector->half_lanes;
    for (unsigned base = 0; base < selector->width; base += lanes) {
        combine(selector, opcode, lanes / 2, elements(all, base, 2), elements(all, base + 1, 2));
        for (unsigned i = 2; i < 4 && !is_wide; i++)
            combine(selector, opcode, lanes / 4, elements(all, base + 1, 4),
                    elements(all, base + i, 4));
    }
    for (unsigned group = is_wide ? 2 : 4; group < selector->width; group *= 2) {
        for (unsigned base = group; base < selector->width; base += 2 * group)
            combine(selector, opcode, group, elements(all, base - 1, 0), elements(all, base, 1));
    }
}

static void reduce(struct selector *selector, struct ir_instruction *reduction,
                   struct machine_operand all)
{
    for (unsigned count = selector->width / 2; count > 1; count /= 2)
        combine(selector, reduction->index, count, elements(all, count, 1), all);
    select_unmasked(selector, 1);
    select_operation(selector, reduction->index,
                     (struct machine_operand[4]){select_destination(selector, reduction, 0),
                                                 elements(all, 0, 0), elements(all, 1, 0)});
}

/* Inactive lanes take the identity, and then all lanes are combined without a mask. An exclusive
 * scan is an inclusive one, read from an extra identity on. */
void select_collective(struct selector *selector, struct ir_instruction *instruction)
{
    unsigned size = ir_size(instruction->type);
    unsigned lead = instruction->opcode == IR_EXCLUSIVE_SCAN ? GEN_REGISTER_BYTES / size : 0;
    struct machine_operand row =
        select_temporary(selector, size * (lead + selector->width), select_type(instruction->type));
    struct machine_operand all = elements(row, lead, 1);
    struct machine_operand identity = select_source(selector, instruction->sources[1], 0);
    select_unmasked(selector, selector->half_lanes);
    for (unsigned lane = 0; lane < selector->width; lane += selector->half_lanes)
        EMIT(selector, GEN_OP_MOV, machine_from_lane(all, lane), identity);
    gather_lanes(selector, all, instruction->sources[0], false);
    if (instruction->opcode == IR_REDUCE)
        return reduce(selector, instruction, all);
    scan(selector, instruction->index, all);
    if (lead) {
        all = elements(row, lead - 1, 1);
        select_unmasked(selector, 1);
        EMIT(selector, GEN_OP_MOV, all, identity);
    }
    SELECT_FOR_HALVES (half, selector, false)
        EMIT(selector, GEN_OP_MOV, select_destination(selector, instruction, half),
             machine_from_lane(all, selector->first_lane));
}
