/* 32-bit division by a constant as a multiplication by its reciprocal. For integers that is rounded
 * up (Granlund and Montgomery, "Division by Invariant Integers using Multiplication"). */
#include "compiler/backend/ssa/passes.h"

#include <math.h>

/* The least shift, from `first`, at which ceil(2^shift / divisor) is exact up to `largest`. */
static uint64_t find_reciprocal(uint32_t divisor, uint32_t largest, unsigned first, unsigned *shift)
{
    for (*shift = first;; ++*shift) {
        unsigned __int128 power = (unsigned __int128)1 << *shift;
        uint64_t reciprocal = (power + divisor - 1) / divisor;
        if (((unsigned __int128)reciprocal * divisor - power) * largest < power)
            return reciprocal;
    }
}

static struct ir_operand unsigned_quotient(struct ir_builder *builder, struct ir_operand a,
                                           uint32_t divisor)
{
    if (is_power_of_two(divisor))
        return ir_shift(builder, IR_SHIFT_RIGHT, a, log2_of(divisor));
    uint32_t largest = ir_possible_bits(a);
    if (largest < divisor)
        return ir_u32(0);
    unsigned shift;
    uint64_t reciprocal = find_reciprocal(divisor, largest, 0, &shift);
    if (shift < 32 && reciprocal * largest <= UINT32_MAX)
        return ir_shift(builder, IR_SHIFT_RIGHT,
                        ir_binary(builder, IR_MULTIPLY, a, ir_u32(reciprocal)), shift);
    reciprocal = find_reciprocal(divisor, largest, 32, &shift);
    struct ir_operand high = ir_binary(builder, IR_MULTIPLY_HIGH, a, ir_u32(reciprocal));
    if (reciprocal > UINT32_MAX) {
        struct ir_operand half =
            ir_shift(builder, IR_SHIFT_RIGHT, ir_subtract(builder, a, high), 1);
        high = ir_binary(builder, IR_ADD, half, high);
        shift--;
    }
    return ir_shift(builder, IR_SHIFT_RIGHT, high, shift - 32);
}

static struct ir_operand signed_quotient(struct ir_builder *builder, struct ir_operand a,
                                         uint32_t divisor)
{
    if (divisor == 1)
        return a;
    struct ir_operand sign = ir_shift(builder, IR_SHIFT_RIGHT, a, 31);
    if (is_power_of_two(divisor)) {
        struct ir_operand bias = divisor == 2
                                     ? ir_shift(builder, IR_SHIFT_RIGHT, ir_with_sign(a, false), 31)
                                     : ir_binary(builder, IR_AND, sign, ir_u32(divisor - 1));
        return ir_shift(builder, IR_SHIFT_RIGHT, ir_binary(builder, IR_ADD, a, bias),
                        log2_of(divisor));
    }
    unsigned shift;
    uint64_t reciprocal = find_reciprocal(divisor, INT32_MAX, 32, &shift);
    struct ir_operand high = ir_binary(builder, IR_MULTIPLY_HIGH, a, ir_u32(reciprocal));
    if (reciprocal > INT32_MAX)
        high = ir_binary(builder, IR_ADD, high, a);
    return ir_subtract(builder, ir_shift(builder, IR_SHIFT_RIGHT, high, shift - 32), sign);
}

bool ir_simplify_division(struct ir_function *function, struct ir_instruction *instruction)
{
    struct ir_operand a = instruction->sources[0], b = instruction->sources[1];
    if (b.is_value || !b.bits)
        return false;
    struct ir_builder builder = ir_ahead_of(function, instruction);
    uint32_t divisor = ir_integer(b) < 0 ? -b.bits : b.bits;
    bool is_signed = ir_is_signed(a.type) && ir_possible_bits(a) > INT32_MAX;
    a = ir_with_sign(a, is_signed);
    struct ir_operand result;
    if (instruction->opcode == IR_REMAINDER && !is_signed && is_power_of_two(divisor)) {
        result = ir_binary(&builder, IR_AND, a, ir_u32(divisor - 1));
    } else {
        result = (is_signed ? signed_quotient : unsigned_quotient)(&builder, a, divisor);
        if (instruction->opcode == IR_REMAINDER)
            result =
                ir_subtract(&builder, a, ir_binary(&builder, IR_MULTIPLY, result, ir_u32(divisor)));
        else if (ir_integer(b) < 0)
            result = ir_negate(result);
    }
    ir_become(function, instruction, result);
    return true;
}

union single {
    uint32_t bits;
    float value;
};

static struct ir_operand float_immediate(float value)
{
    return ir_immediate(IR_F32, (union single){.value = value}.bits);
}

/* With the reciprocal in two floats the quotient is all but correctly rounded, and exact where it
 * can be. The two have the same sign, so that infinities and zeros come through. */
bool ir_simplify_float_division(struct ir_function *function, struct ir_instruction *instruction)
{
    struct ir_operand a = instruction->sources[0], b = instruction->sources[1];
    float divisor = b.is_value ? 0 : (union single){.bits = b.bits}.value;
    if (!(fabsf(divisor) > 0x1p-60f && fabsf(divisor) < 0x1p60f))
        return false;
    double reciprocal = 1.0 / divisor;
    float high = reciprocal;
    high = fabsf(high) > fabs(reciprocal) ? nextafterf(high, 0) : high;
    struct ir_builder builder = ir_ahead_of(function, instruction);
    if (high == reciprocal) {
        ir_rewrite(function, instruction, IR_MULTIPLY, IR_SOURCES(a, float_immediate(high)));
        return true;
    }
    struct ir_operand rest =
        ir_binary(&builder, IR_MULTIPLY, a, float_immediate(reciprocal - high));
    ir_rewrite(function, instruction, IR_FMA, IR_SOURCES(a, float_immediate(high), rest));
    return true;
}
