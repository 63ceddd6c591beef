/* Integer sources are extended as they are read, so most extensions need no instruction. Sources
 * may be narrower than their instruction afterwards. */
#include "compiler/backend/ssa/passes.h"

/* The multiplier takes 32 bits by 16 at twice the rate of 32 by 32. */
static void narrow_factor(struct ir_instruction *product)
{
    struct ir_operand *sources = product->sources;
    for (unsigned i = 2; i-- && ir_size(sources[0].type) == 4 && ir_size(sources[1].type) == 4;) {
        if (ir_possible_bits(sources[i]) <= UINT16_MAX)
            sources[i] = ir_view(sources[i], IR_U16, 0);
        else if (!sources[i].is_value && sources[i].bits >= (uint32_t)INT16_MIN)
            sources[i] = ir_view(sources[i], IR_S16, 0);
    }
}

bool ir_reads_narrow(const struct ir_instruction *user, unsigned index, struct ir_operand narrow)
{
    if (user->opcode == IR_MOVE)
        return user->type == IR_F32;
    if (user->source_count < 2 || index > 1 || user->saturate)
        return false;
    struct ir_operand other = user->sources[!index];
    bool keeps_value = !ir_is_signed(narrow.type) || ir_is_signed(other.type);
    bool other_is_wide = ir_size(other.type) == ir_size(user->sources[index].type);
    switch (user->opcode) {
    case IR_ADD:
    case IR_MULTIPLY:
        return true;
    case IR_AND:
    case IR_OR:
    case IR_XOR:
    case IR_SHIFT_LEFT:
    case IR_SELECT:
        return other_is_wide;
    case IR_SHIFT_RIGHT: /* the one mixed form that Intel's compiler is seen to emit */
        return other_is_wide && (index || narrow.type == IR_U16);
    case IR_MINIMUM:
    case IR_MAXIMUM:
    case IR_COMPARE:
    case IR_COMPARE_AND:
    case IR_COMPARE_OR:
        return other_is_wide && keeps_value;
    default:
        return false;
    }
}

/* A sum can also take an absolute value, or negate a byte, which still fits the narrowest
 * execution type. */
static void read_into_sum(const struct ir_instruction *sum, struct ir_operand *source)
{
    const struct ir_instruction *move = ir_match(sum, *source, IR_MOVE);
    if (!move || source->absolute)
        return;
    struct ir_operand inner = move->sources[0];
    if ((inner.type == IR_S32 && inner.absolute) ||
        (ir_size(inner.type) == 1 && !ir_is_modified(inner)))
        *source = source->negate ? ir_negate(inner) : inner;
}

static void read_through_extensions(struct ir_instruction *user)
{
    IR_FOR_SOURCES (source, user) {
        if (user->opcode == IR_ADD && user->type == IR_U32 && !user->saturate)
            read_into_sum(user, source);
        const struct ir_operand *narrow = ir_extended(user, *source);
        if (narrow && ir_reads_narrow(user, source - user->sources, *narrow) &&
            (user->opcode != IR_MOVE || ir_is_signed(source->type) || !ir_is_signed(narrow->type)))
            *source = *narrow;
    }
}

void ir_absorb_extensions(struct ir_function *function)
{
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (instruction, block) {
            if (!ir_is_wide_integer(instruction->type))
                read_through_extensions(instruction);
            if (instruction->opcode == IR_MULTIPLY && instruction->type == IR_U32)
                narrow_factor(instruction);
        }
    }
}
