/*
 * Between the bits of a Gen type and numbers to compute with: source modifiers, denormals,
 * conversion and saturation. Narrow integers are computed in 32 bits, half floats as floats.
 */
#include "sim/eu/lift/lifter.h"

#include <math.h>

static const struct float_format {
    uint64_t sign, exponent;
    uint32_t keeps_denormals; /* the bit of cr0 */
} float_formats[] = {
    [2] = {0x8000, 0x7c00, GEN_CR0_HALF_DENORMALS},
    [4] = {0x80000000, 0x7f800000, GEN_CR0_FLOAT_DENORMALS},
    [8] = {0x8000000000000000, 0x7ff0000000000000, GEN_CR0_DOUBLE_DENORMALS},
};

static ir_value flush_denormals(struct lifter *lifter, ir_value bits, enum gen_type type)
{
    struct ir *ir = lifter->ir;
    unsigned size = gen_type_size(type);
    const struct float_format *format = &float_formats[size];
    bool kernel_decides = size != 4 || lifter->mode.float_denormals;

    /* Conversions to and from half floats keep their denormals in either mode. */
    if ((kernel_decides && lifter->instruction->control & format->keeps_denormals) ||
        (size == 2 && lifter->isa->opcode == GEN_OP_MOV))
        return bits;
    ir_value flushed = ir_with(ir, IR_EQUAL, ir_with(ir, IR_AND, bits, format->exponent), 0);
    if (kernel_decides && !(lifter->instruction->control_known & format->keeps_denormals)) {
        ir_value mode =
            ir_with(ir, IR_AND, ir_get(ir, EU_REGISTER(control)), format->keeps_denormals);
        flushed = ir_select(ir, ir_with(ir, IR_EQUAL, mode, 0), flushed, ir_like(ir, flushed, 0));
    }
    return ir_select(ir, flushed, ir_with(ir, IR_AND, bits, format->sign), bits);
}

ir_value widen(struct lifter *lifter, struct number number)
{
    if (ir_is_wide(lifter->ir, number.value))
        return number.value;
    enum ir_code code = number.is_float    ? IR_FLOAT_EXTEND
                        : number.is_signed ? IR_EXTEND_SIGNED
                                           : IR_EXTEND;
    return ir_convert(lifter->ir, code, number.value, true);
}

/* Any bits above the type's are ignored. */
struct number number_of_bits(struct lifter *lifter, ir_value bits, enum gen_type type)
{
    struct ir *ir = lifter->ir;
    unsigned size = gen_type_size(type);
    struct number number = {bits, gen_type_is_float(type), gen_type_is_signed(type)};
    if (type == GEN_TYPE_HF)
        number.value = ir_unary(ir, IR_FROM_HALF, bits);
    else if (size < 4)
        number.value = ir_with(ir, number.is_signed ? IR_SHIFT_RIGHT_SIGNED : IR_SHIFT_RIGHT,
                               ir_with(ir, IR_SHIFT_LEFT, bits, 32 - 8 * size), 32 - 8 * size);
    return number;
}

ir_value float_source(struct lifter *lifter, const struct isa_operand *source, bool wide)
{
    struct ir *ir = lifter->ir;
    ir_value bits = read_operand(lifter, source);
    if (!gen_type_is_float(source->type)) {
        lifter->error = "the instruction needs float sources, or mixes them with integers";
        return ir_constant(ir, lifter->lanes, wide, 0);
    }

    struct number number =
        number_of_bits(lifter, flush_denormals(lifter, bits, source->type), source->type);
    if (ir_is_wide(ir, number.value) && !wide)
        lifter->error = "the instruction does not take doubles";
    ir_value value = wide ? widen(lifter, number) : number.value;
    if (source->absolute)
        value = ir_float_absolute(ir, value);
    return source->negate ? ir_float_negate(ir, value) : value;
}

struct number integer_source(struct lifter *lifter, unsigned index, bool wide)
{
    struct ir *ir = lifter->ir;
    const struct isa_operand *source = &lifter->isa->sources[index];
    struct number number = {read_operand(lifter, source), false, gen_type_is_signed(source->type)};

    if (gen_type_is_float(source->type) || (ir_is_wide(ir, number.value) && !wide))
        lifter->error = "the instruction does not take sources of this type";
    if (wide)
        number.value = widen(lifter, number);
    if (lifter->isa->opcode >= GEN_OP_NOT && lifter->isa->opcode <= GEN_OP_XOR) {
        if (source->negate)
            number.value = ir_not(ir, number.value);
        return number;
    }
    if (source->absolute && number.is_signed) {
        ir_value negated = ir_binary(ir, IR_SUBTRACT, ir_like(ir, number.value, 0), number.value);
        number.value =
            ir_select(ir, ir_with(ir, IR_LESS_SIGNED, number.value, 0), negated, number.value);
        number.is_signed = false;
    }
    if (source->negate) {
        number.value = ir_binary(ir, IR_SUBTRACT, ir_like(ir, number.value, 0), number.value);
        number.is_signed = true;
    }
    return number;
}

static uint64_t largest(unsigned size, bool is_signed)
{
    return UINT64_MAX >> (64 - 8 * size + is_signed);
}

static ir_value resize(struct lifter *lifter, struct number integer, enum gen_type type)
{
    if (gen_type_size(type) == 8)
        return widen(lifter, integer);
    return ir_is_wide(lifter->ir, integer.value)
               ? ir_convert(lifter->ir, IR_NARROW, integer.value, false)
               : integer.value;
}

static ir_value clamp_integer(struct lifter *lifter, struct number integer, enum gen_type type)
{
    struct ir *ir = lifter->ir;
    ir_value value = integer.value;
    unsigned size = ir_is_wide(ir, value) ? 8 : 4;
    uint64_t highest = largest(gen_type_size(type), gen_type_is_signed(type));

    if (integer.is_signed && (!gen_type_is_signed(type) || gen_type_size(type) < size)) {
        ir_value low = ir_like(ir, value, gen_type_is_signed(type) ? ~highest : 0);
        value = ir_select(ir, ir_binary(ir, IR_LESS_SIGNED, value, low), low, value);
    }
    if (highest < largest(size, integer.is_signed)) {
        ir_value high = ir_like(ir, value, highest);
        value =
            ir_select(ir, ir_binary(ir, integer.is_signed ? IR_LESS_SIGNED : IR_LESS, high, value),
                      high, value);
    }
    return value;
}

/* Truncates in every rounding mode, and always saturates; a NaN gives zero. */
static ir_value integer_of_float(struct lifter *lifter, ir_value value, enum gen_type type)
{
    struct ir *ir = lifter->ir;
    unsigned size = gen_type_size(type);
    bool is_signed = gen_type_is_signed(type);
    double limit = ldexp(1, 8 * size - is_signed);
    uint64_t highest = largest(size, is_signed);

    ir_value result = ir_convert(ir, is_signed || size < 4 ? IR_SIGNED_FROM_FLOAT : IR_FROM_FLOAT,
                                 value, size == 8);
    ir_value above_low =
        ir_binary(ir, IR_FLOAT_LESS, ir_float_like(ir, value, is_signed ? -limit : 0), value);
    ir_value otherwise = ir_like(ir, result, 0);
    if (is_signed)
        otherwise = ir_select(ir, ir_binary(ir, IR_FLOAT_EQUAL, value, value),
                              ir_like(ir, result, ~highest), otherwise);
    result = ir_select(ir, above_low, result, otherwise);
    ir_value too_high = ir_binary(ir, IR_FLOAT_LESS_EQUAL, ir_float_like(ir, value, limit), value);
    return ir_select(ir, too_high, ir_like(ir, result, highest), result);
}

/* Keeps a float's worth of a double's fraction, with the last bit set if any were dropped. */
static ir_value round_to_odd(struct ir *ir, ir_value value)
{
    const uint64_t dropped = (UINT64_C(1) << 29) - 1;
    ir_value sticky = ir_with(ir, IR_ADD, ir_with(ir, IR_AND, value, dropped), dropped);
    return ir_with(ir, IR_AND, ir_binary(ir, IR_OR, value, sticky), ~dropped);
}

static ir_value bits_of_float(struct lifter *lifter, ir_value value, enum gen_type type,
                              bool saturate)
{
    struct ir *ir = lifter->ir;
    if (saturate) {
        ir_value zero = ir_like(ir, value, 0), one = ir_float_like(ir, value, 1);
        value = ir_select(ir, ir_binary(ir, IR_FLOAT_LESS, zero, value), value, zero);
        value = ir_select(ir, ir_binary(ir, IR_FLOAT_LESS, value, one), value, one);
    }
    if (type == GEN_TYPE_DF)
        value = widen(lifter, (struct number){value, true, true});
    else if (ir_is_wide(ir, value))
        value = ir_convert(ir, IR_FLOAT_NARROW,
                           type == GEN_TYPE_HF ? round_to_odd(ir, value) : value, false);
    if (type == GEN_TYPE_HF)
        value = ir_unary(ir, IR_TO_HALF, value);
    return flush_denormals(lifter, value, type);
}

/* The result is wide exactly if the type is; bits above a narrow integer type's mean nothing. */
ir_value bits_of_number(struct lifter *lifter, struct number number, enum gen_type type,
                        bool saturate)
{
    if (gen_type_is_float(type)) {
        if (!number.is_float)
            number.value =
                ir_convert(lifter->ir, number.is_signed ? IR_SIGNED_TO_FLOAT : IR_TO_FLOAT,
                           number.value, type == GEN_TYPE_DF);
        return bits_of_float(lifter, number.value, type, saturate);
    }
    if (number.is_float)
        return integer_of_float(lifter, number.value, type);
    if (saturate)
        number.value = clamp_integer(lifter, number, type);
    return resize(lifter, number, type);
}
