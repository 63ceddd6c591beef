/* Instruction selection: walks the blocks, and turns values into operands. */
#include "compiler/backend/machine/select.h"

#include <string.h>

bool select_half(struct selector *selector, bool uniform, unsigned half)
{
    selector->lanes = uniform ? 1 : selector->half_lanes;
    selector->first_lane = half * selector->half_lanes;
    selector->no_mask = uniform;
    return half < (uniform ? 1 : selector->halves);
}

void select_unmasked(struct selector *selector, unsigned lanes)
{
    selector->lanes = lanes;
    selector->first_lane = 0;
    selector->no_mask = true;
}

struct machine_instruction *select_emit(struct selector *selector, unsigned opcode,
                                        const struct machine_operand operands[4])
{
    struct machine_instruction instruction = {
        .opcode = opcode,
        .destination = operands[0],
        .sources = {operands[1], operands[2], operands[3]},
        .origin = selector->origin,
        .lanes = selector->lanes,
        .first_lane = selector->first_lane,
        .no_mask = selector->no_mask,
    };
    instruction.destination.stride = MAX(instruction.destination.stride, 1);
    return machine_append(selector->function, &instruction);
}

enum gen_type select_type(enum ir_type type)
{
    static const uint8_t types[] = {
        [IR_U8] = GEN_TYPE_UB,  [IR_S8] = GEN_TYPE_B,   [IR_U16] = GEN_TYPE_UW,
        [IR_S16] = GEN_TYPE_W,  [IR_U32] = GEN_TYPE_UD, [IR_S32] = GEN_TYPE_D,
        [IR_U64] = GEN_TYPE_UQ, [IR_S64] = GEN_TYPE_Q,  [IR_F16] = GEN_TYPE_HF,
        [IR_F32] = GEN_TYPE_F,  [IR_F64] = GEN_TYPE_DF, [IR_BOOL] = GEN_TYPE_UD,
    };
    return types[type];
}

enum gen_type select_bits_type(enum ir_type type)
{
    return select_type(type == IR_F64 ? type : ir_integer_type(ir_size(type), false));
}

struct machine_operand select_place(const struct selector *selector, unsigned node,
                                    struct ir_operand operand, unsigned half)
{
    const struct ir_instruction *value = operand.value;
    struct location location = selector->locations[node];
    if (value->uniform || value->type == IR_BOOL)
        half = 0;
    return machine_virtual(location.number + (location.half_bytes ? 0 : half),
                           location.offset + half * location.half_bytes +
                               operand.component * location.component_bytes + operand.offset,
                           select_type(operand.type), value->lane_bytes / ir_size(operand.type));
}

struct machine_operand select_destination(struct selector *selector, struct ir_instruction *value,
                                          unsigned half)
{
    return select_place(selector, value->number, ir_result(value), half);
}

struct machine_operand select_source(struct selector *selector, struct ir_operand operand,
                                     unsigned half)
{
    if (!operand.is_value && ir_size(operand.type) == 1)
        return machine_immediate(select_type(operand.type + 2), (uint16_t)ir_integer(operand));
    if (!operand.is_value)
        return machine_immediate(select_type(operand.type), operand.bits);
    struct machine_operand source = select_place(selector, operand.value->number, operand, half);
    if (operand.value->uniform || operand.type == IR_BOOL)
        source.stride = source.repeats = operand.value->opcode == IR_SPLAT;
    source.negate = operand.negate;
    source.absolute = operand.absolute;
    return source;
}

struct machine_operand select_temporary(struct selector *selector, unsigned bytes,
                                        enum gen_type type)
{
    return machine_virtual(machine_new_register(selector->function, bytes), 0, type, 1);
}

void select_move(struct selector *selector, struct machine_operand to, struct machine_operand from)
{
    bool same_layout = selector->lanes == 1 ||
                       to.stride * gen_type_size(to.type) == from.stride * gen_type_size(from.type);
    if (from.file != MACHINE_VIRTUAL || from.bits != to.bits || !same_layout)
        EMIT(selector, GEN_OP_MOV, to, from);
}

static void select_instruction(struct selector *selector, struct ir_instruction *instruction)
{
    selector->origin = instruction->origin;
    if (ir_has(instruction, IR_PRELOADED) || instruction->opcode == IR_BRANCH)
        return;
    switch (instruction->opcode) {
    case IR_PHI:
        return select_phi(selector, instruction);
    case IR_COMPARE ... IR_COMPARE_OR:
        return select_comparison(selector, instruction);
    case IR_BALLOT:
        return select_ballot(selector, instruction);
    case IR_LANE_ID:
        return select_lane_id(selector, instruction);
    case IR_SHUFFLE:
        return select_shuffle(selector, instruction);
    case IR_SHUFFLE_DOWN:
        return select_shuffle_down(selector, instruction);
    case IR_PRIVATE_READ:
    case IR_PRIVATE_WRITE:
        return select_private_move(selector, instruction);
    case IR_REDUCE ... IR_EXCLUSIVE_SCAN:
        return select_collective(selector, instruction);
    case IR_BLOCK_READ:
    case IR_BLOCK_WRITE:
        return select_block_message(selector, instruction);
    case IR_MEDIA_READ:
    case IR_MEDIA_WRITE:
        return select_media_message(selector, instruction);
    case IR_PRIVATE_BASE:
    case IR_BARRIER:
    case IR_FENCE:
        return select_thread_operation(selector, instruction);
    default:
        if (ir_has(instruction, IR_MESSAGE))
            return select_message(selector, instruction);
        if (instruction->type == IR_BOOL)
            return select_boolean(selector, instruction);
        return select_arithmetic(selector, instruction);
    }
}

static void select_block(struct selector *selector, struct ir_block *block)
{
    memset(selector->flags, 0, sizeof selector->flags);
    select_block_entry(selector, block);
    if (!block->index) {
        select_prologue(selector);
        select_private_memory(selector);
    }
    IR_FOR_INSTRUCTIONS (instruction, block)
        select_instruction(selector, instruction);
    if (block->successor_count)
        select_block_exit(selector, block);
    else
        select_end_of_thread(selector);
}

struct machine_function *machine_select(struct ir_function *source, bool frugal)
{
    struct machine_function *function = ALLOCATE(source->context, struct machine_function, 1);
    struct selector selector = {
        .source = source,
        .frugal = frugal,
        .function = function,
        .width = source->simd_width,
        .half_lanes = MIN(source->simd_width, 16),
        .halves = source->simd_width == 32 ? 2 : 1,
    };
    function->context = source->context;
    function->label_count = source->block_count;
    function->count = source->value_count * selector.halves;
    machine_restart(function);
    select_locations(&selector);
    selector.joins = select_find_joins(source);
    IR_FOR_BLOCKS (block, source)
        select_block(&selector, block);
    return function;
}
