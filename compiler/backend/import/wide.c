/* 64-bit integer arithmetic on 32-bit halves. A native 64-bit operation costs as much as four
 * 32-bit ones, and an unused or known half disappears in later passes. The low half of a sum
 * comes right after its carry, where selection makes one instruction of the two. Only shifts by a
 * variable and the sums that make addresses are native, except on Gen9LP. */
#include "compiler/backend/import/import.h"

struct ir_operand import_pack(struct ir_builder *builder, enum ir_type type, struct imported halves)
{
    return IR_EMIT(builder, IR_PACK, type, halves.low, halves.high);
}

struct imported import_unpack(struct ir_operand whole)
{
    return import_halves(ir_view(whole, IR_U32, 0), ir_view(whole, IR_U32, 4));
}

/* a << count | b >> (32 - count), or the mirror image. A variable count shifts b in two steps,
 * since a shift by 32 would be one by 0. */
static struct ir_operand funnel(struct ir_builder *builder, enum ir_opcode toward,
                                enum ir_opcode away, struct ir_operand a, struct ir_operand b,
                                struct ir_operand count)
{
    if (!count.is_value) {
        unsigned bits = count.bits % 32;
        if (!bits)
            return a;
        b = ir_shift(builder, away, b, 32 - bits);
    } else if (ir_same(a, b)) {
        b = ir_binary(builder, away, b, ir_subtract(builder, ir_u32(0), count));
    } else {
        b = ir_shift(builder, away, b, 1);
        b = ir_binary(builder, away, b, ir_unary(builder, IR_NOT, count));
    }
    return ir_binary(builder, IR_OR, ir_binary(builder, toward, a, count), b);
}

struct ir_operand import_funnel_left(struct ir_builder *builder, struct ir_operand high,
                                     struct ir_operand low, struct ir_operand count)
{
    return funnel(builder, IR_SHIFT_LEFT, IR_SHIFT_RIGHT, high, low, count);
}

struct ir_operand import_funnel_right(struct ir_builder *builder, struct ir_operand high,
                                      struct ir_operand low, struct ir_operand count)
{
    return funnel(builder, IR_SHIFT_RIGHT, IR_SHIFT_LEFT, low, high, count);
}

static bool has_native(const struct ir_builder *builder)
{
    return !builder->function->context->options->low_power;
}

static struct imported shift(struct ir_builder *builder, LLVMOpcode opcode, struct imported a,
                             struct ir_operand count)
{
    if (count.is_value && has_native(builder)) {
        enum ir_type type = opcode == LLVMAShr ? IR_S64 : IR_U64;
        struct ir_operand whole = import_pack(builder, type, a);
        return import_unpack(IR_EMIT(builder, opcode == LLVMShl ? IR_SHIFT_LEFT : IR_SHIFT_RIGHT,
                                     type, whole, count));
    }
    struct ir_operand far =
        ir_compare(builder, IR_NOT_EQUAL, ir_binary(builder, IR_AND, count, ir_u32(32)), ir_u32(0));
    if (opcode == LLVMShl) {
        struct ir_operand low = ir_binary(builder, IR_SHIFT_LEFT, a.low, count);
        struct ir_operand high = import_funnel_left(builder, a.high, a.low, count);
        high = ir_select(builder, far, low, high);
        return import_halves(ir_select(builder, far, ir_u32(0), low), high);
    }
    struct ir_operand top = ir_with_sign(a.high, opcode == LLVMAShr);
    struct ir_operand fill =
        opcode == LLVMAShr ? ir_shift(builder, IR_SHIFT_RIGHT, top, 31) : ir_u32(0);
    struct ir_operand high = ir_binary(builder, IR_SHIFT_RIGHT, top, count);
    struct ir_operand low = import_funnel_right(builder, a.high, a.low, count);
    low = ir_select(builder, far, high, low);
    return import_halves(low, ir_select(builder, far, fill, high));
}

static bool is_sign_extended(struct imported a)
{
    if (!a.high.is_value)
        return !a.low.is_value && a.high.bits == (a.low.bits >> 31 ? UINT32_MAX : 0);
    const struct ir_instruction *high = a.high.value;
    return high->opcode == IR_SHIFT_RIGHT && ir_is_constant(high->sources[1], 31) &&
           ir_same(high->sources[0], ir_with_sign(a.low, true));
}

static struct imported multiply(struct ir_builder *builder, struct imported a, struct imported b)
{
    if (is_sign_extended(a) && is_sign_extended(b)) {
        struct ir_operand low = ir_binary(builder, IR_MULTIPLY, a.low, b.low);
        return import_halves(
            low, ir_binary(builder, IR_MULTIPLY_HIGH, ir_with_sign(a.low, true), b.low));
    }
    struct ir_operand high = ir_binary(builder, IR_MULTIPLY, a.low, b.high);
    high = ir_binary(builder, IR_ADD, high, ir_binary(builder, IR_MULTIPLY, a.high, b.low));
    struct ir_operand low = ir_binary(builder, IR_MULTIPLY, a.low, b.low);
    struct ir_operand carried = ir_binary(builder, IR_MULTIPLY_HIGH, a.low, b.low);
    return import_halves(low, ir_binary(builder, IR_ADD, carried, high));
}

struct imported import_wide_binary(struct ir_builder *builder, LLVMOpcode opcode, struct imported a,
                                   struct imported b)
{
    struct ir_operand low, high;
    switch (opcode) {
    case LLVMAdd:
        high = ir_binary(builder, IR_ADD, a.high, b.high);
        high = IR_EMIT(builder, IR_ADD_CARRY, IR_U32, a.low, b.low, high);
        return import_halves(ir_binary(builder, IR_ADD, a.low, b.low), high);
    case LLVMSub:
        high = ir_subtract(builder, a.high, b.high);
        high = IR_EMIT(builder, IR_SUBTRACT_BORROW, IR_U32, a.low, b.low, high);
        return import_halves(ir_subtract(builder, a.low, b.low), high);
    case LLVMMul:
        return multiply(builder, a, b);
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr:
        return shift(builder, opcode, a, b.low);
    default: {
        enum ir_opcode logic = opcode == LLVMAnd ? IR_AND : opcode == LLVMOr ? IR_OR : IR_XOR;
        low = ir_binary(builder, logic, a.low, b.low);
        return import_halves(low, ir_binary(builder, logic, a.high, b.high));
    }
    }
}

struct imported import_wide_offset(struct ir_builder *builder, struct imported base,
                                   struct ir_operand offset)
{
    offset = ir_with_sign(offset, true);
    if (has_native(builder))
        return import_unpack(
            IR_EMIT(builder, IR_ADD, IR_U64, import_pack(builder, IR_U64, base), offset));
    return import_wide_binary(builder, LLVMAdd, base,
                              import_halves(offset, ir_shift(builder, IR_SHIFT_RIGHT, offset, 31)));
}

struct ir_operand import_wide_comparison(struct ir_builder *builder, enum ir_condition condition,
                                         bool is_signed, struct imported a, struct imported b)
{
    struct ir_operand low = ir_compare(builder, condition, a.low, b.low);
    if (condition == IR_EQUAL || condition == IR_NOT_EQUAL)
        return ir_binary(builder, condition == IR_EQUAL ? IR_AND : IR_OR, low,
                         ir_compare(builder, condition, a.high, b.high));
    bool less = condition == IR_LESS || condition == IR_LESS_EQUAL;
    struct ir_operand tie =
        ir_binary(builder, IR_AND, low, ir_compare(builder, IR_EQUAL, a.high, b.high));
    struct ir_operand decided =
        ir_compare(builder, less ? IR_LESS : IR_GREATER, ir_with_sign(a.high, is_signed), b.high);
    return ir_binary(builder, IR_OR, tie, decided);
}
