/*
 * The extended math unit. Its tables are not documented, so each function is built to err about as
 * much as the hardware's is known to, and to be exact only where that must be (powers of two,
 * perfect squares). Code that needs more has to refine the result, as it must on silicon.
 */
#include "sim/eu/lift/lifter.h"

#include <math.h>

static ir_value polynomial(struct ir *ir, ir_value x, const double *coefficients, unsigned count)
{
    ir_value sum = ir_float_like(ir, x, coefficients[--count]);
    while (count--)
        sum = ir_ternary(ir, IR_FUSED, sum, x, ir_float_like(ir, x, coefficients[count]));
    return sum;
}

static ir_value unless_nan(struct ir *ir, ir_value value, ir_value otherwise)
{
    return ir_select(ir, ir_binary(ir, IR_FLOAT_EQUAL, value, value), value, otherwise);
}

static ir_value one_over(struct ir *ir, ir_value x)
{
    return ir_binary(ir, IR_FLOAT_DIVIDE, ir_float_like(ir, x, 1), x);
}

/* Within one ulp: the true value is made 2^-26 smaller before it is rounded. */
static ir_value reciprocal(struct ir *ir, ir_value x)
{
    ir_value rounded = one_over(ir, x);
    ir_value residue =
        ir_ternary(ir, IR_FUSED, ir_float_negate(ir, x), rounded, ir_float_like(ir, x, 1));
    residue = ir_with_float(ir, IR_FLOAT_ADD, residue, -0x1p-26);
    return unless_nan(ir, ir_ternary(ir, IR_FUSED, rounded, residue, rounded), rounded);
}

/* Within about one ulp over the whole range, for which Intel's compiler relies on it. */
static ir_value quotient_of(struct ir *ir, ir_value a, ir_value b)
{
    ir_value rounded = ir_binary(ir, IR_FLOAT_DIVIDE, a, b);
    ir_value excess = ir_ternary(ir, IR_FUSED, rounded, b, ir_float_negate(ir, a));
    /* Half of the results that were rounded away from zero lose their last bit. */
    ir_value too_large =
        ir_binary(ir, IR_FLOAT_LESS, ir_like(ir, a, 0),
                  ir_binary(ir, IR_XOR, excess, ir_with_float(ir, IR_AND, a, -0.0)));
    return ir_select(ir, too_large, ir_with(ir, IR_AND, rounded, ~1u), rounded);
}

/* Within about one ulp, through being rounded twice. */
static ir_value square_root(struct ir *ir, ir_value x)
{
    ir_value root = ir_unary(ir, IR_SQUARE_ROOT, x);
    return unless_nan(ir, ir_binary(ir, IR_FLOAT_DIVIDE, x, root), root);
}

static ir_value power_of_two(struct ir *ir, ir_value exponent)
{
    return ir_with(ir, IR_SHIFT_LEFT, ir_with(ir, IR_ADD, exponent, 127), 23);
}

/* Within about one ulp. */
static ir_value exponential(struct ir *ir, ir_value x)
{
    double series[8] = {1};
    for (unsigned i = 1; i < 8; i++)
        series[i] = series[i - 1] * M_LN2 / i;

    ir_value high = ir_float_like(ir, x, 160), low = ir_float_like(ir, x, -160);
    x = ir_select(ir, ir_binary(ir, IR_FLOAT_LESS, high, x), high, x);
    x = ir_select(ir, ir_binary(ir, IR_FLOAT_LESS, x, low), low, x);
    ir_value whole = ir_unary(ir, IR_ROUND_EVEN, x);
    ir_value result =
        polynomial(ir, ir_binary(ir, IR_FLOAT_ADD, x, ir_float_negate(ir, whole)), series, 8);

    /* Scaled in two steps, so that neither factor leaves the range of floats. */
    ir_value exponent = ir_unary(ir, IR_SIGNED_FROM_FLOAT, whole);
    ir_value half = ir_with(ir, IR_SHIFT_RIGHT_SIGNED, exponent, 1);
    result = ir_binary(ir, IR_FLOAT_MULTIPLY, result, power_of_two(ir, half));
    return ir_binary(ir, IR_FLOAT_MULTIPLY, result,
                     power_of_two(ir, ir_binary(ir, IR_SUBTRACT, exponent, half)));
}

/* The error is absolute, about 2^-22, so results near zero have few good bits. */
static ir_value logarithm(struct ir *ir, ir_value x)
{
    static const double series[] = {2 / M_LN2, 2 / (3 * M_LN2), 2 / (5 * M_LN2), 2 / (7 * M_LN2)};
    const uint32_t root_of_half = 0x3f3504f3;

    ir_value tiny = ir_with_float(ir, IR_FLOAT_LESS, x, 0x1p-126);
    ir_value normal = ir_select(ir, tiny, ir_with_float(ir, IR_FLOAT_MULTIPLY, x, 0x1p24), x);
    ir_value exponent =
        ir_with(ir, IR_SHIFT_RIGHT_SIGNED, ir_with(ir, IR_SUBTRACT, normal, root_of_half), 23);
    ir_value mantissa =
        ir_binary(ir, IR_SUBTRACT, normal, ir_with(ir, IR_SHIFT_LEFT, exponent, 23));
    exponent = ir_select(ir, tiny, ir_with(ir, IR_SUBTRACT, exponent, 24), exponent);

    ir_value above = ir_with_float(ir, IR_FLOAT_ADD, mantissa, -1);
    ir_value ratio =
        ir_binary(ir, IR_FLOAT_DIVIDE, above, ir_with_float(ir, IR_FLOAT_ADD, mantissa, 1));
    ir_value sum = polynomial(ir, ir_binary(ir, IR_FLOAT_MULTIPLY, ratio, ratio), series, 4);
    ir_value fraction = ir_with_float(
        ir, IR_FLOAT_ADD, ir_ternary(ir, IR_FUSED, sum, ratio, ir_float_like(ir, x, 3)), -3);
    ir_value result =
        ir_binary(ir, IR_FLOAT_ADD, fraction, ir_unary(ir, IR_SIGNED_TO_FLOAT, exponent));

    ir_value zero = ir_like(ir, x, 0);
    ir_value special = ir_select(ir, ir_binary(ir, IR_FLOAT_EQUAL, x, zero),
                                 ir_float_like(ir, x, -INFINITY), ir_float_like(ir, x, NAN));
    result = ir_select(ir, ir_with_float(ir, IR_FLOAT_LESS, x, INFINITY), result, x);
    return ir_select(ir, ir_binary(ir, IR_FLOAT_LESS, zero, x), result, special);
}

/* The sine of `x` plus `phase` turns, as a multiple of 2^-13: off by up to 6e-5, more for large x.
 */
static ir_value sine(struct ir *ir, ir_value x, double phase)
{
    double series[5] = {2 * M_PI};
    for (unsigned i = 1; i < 5; i++)
        series[i] = series[i - 1] * -4 * M_PI * M_PI / (2 * i * (2 * i + 1));

    ir_value turns = ir_ternary(ir, IR_FUSED, x, ir_float_like(ir, x, 1 / (2 * M_PI)),
                                ir_float_like(ir, x, phase));
    turns =
        ir_binary(ir, IR_FLOAT_ADD, turns, ir_float_negate(ir, ir_unary(ir, IR_ROUND_EVEN, turns)));
    ir_value size = ir_float_absolute(ir, turns);
    ir_value mirrored = ir_with_float(ir, IR_FLOAT_ADD, ir_float_negate(ir, size), 0.5);
    size = ir_select(ir, ir_binary(ir, IR_FLOAT_LESS, mirrored, size), mirrored, size);

    ir_value sum = polynomial(ir, ir_binary(ir, IR_FLOAT_MULTIPLY, size, size), series, 5);
    ir_value coarse = ir_ternary(ir, IR_FUSED, sum, size, ir_float_like(ir, x, 1024));
    coarse = ir_with_float(ir, IR_FLOAT_ADD, coarse, -1024);
    return ir_binary(ir, IR_XOR, coarse, ir_with_float(ir, IR_AND, turns, -0.0));
}

static ir_value float_function(struct ir *ir, enum gen_math function, ir_value a, ir_value b)
{
    switch (function) {
    case GEN_MATH_INV:
        return reciprocal(ir, a);
    case GEN_MATH_LOG:
        return logarithm(ir, a);
    case GEN_MATH_EXP:
        return exponential(ir, a);
    case GEN_MATH_SQRT:
        return square_root(ir, a);
    case GEN_MATH_RSQ:
        return one_over(ir, ir_unary(ir, IR_SQUARE_ROOT, a));
    case GEN_MATH_SIN:
        return sine(ir, a, 0);
    case GEN_MATH_COS:
        return sine(ir, a, 0.25);
    case GEN_MATH_FDIV:
        return quotient_of(ir, a, b);
    default:
        return exponential(
            ir, ir_binary(ir, IR_FLOAT_MULTIPLY, logarithm(ir, ir_float_absolute(ir, a)), b));
    }
}

/* Doubles hold every quotient of dwords exactly enough. Dividing by zero gives the type's limit. */
static void lift_integer_division(struct lifter *lifter)
{
    struct ir *ir = lifter->ir;
    const struct isa_instruction *isa = lifter->isa;
    struct number a = integer_source(lifter, 0, false), b = integer_source(lifter, 1, false);
    bool is_signed = a.is_signed || b.is_signed;

    ir_value dividend = bits_of_number(lifter, a, GEN_TYPE_DF, false);
    ir_value ratio =
        ir_binary(ir, IR_FLOAT_DIVIDE, dividend, bits_of_number(lifter, b, GEN_TYPE_DF, false));
    ir_value quotient = bits_of_number(lifter, (struct number){ratio, true, true},
                                       is_signed ? GEN_TYPE_D : GEN_TYPE_UD, false);
    if (is_signed) /* INT_MIN / -1 wraps round */
        quotient =
            ir_select(ir, ir_with_float(ir, IR_FLOAT_EQUAL, ratio, 0x1p31), a.value, quotient);
    ir_value remainder =
        ir_binary(ir, IR_SUBTRACT, a.value, ir_binary(ir, IR_MULTIPLY, quotient, b.value));

    if (isa->math == GEN_MATH_INT_DIV_BOTH)
        lifter->error = "integer division with both results is not modelled";
    retire(lifter, (struct number){isa->math == GEN_MATH_INT_REMAINDER ? remainder : quotient,
                                   false, is_signed});
}

/* Whether a magnitude is so far from the ends of the range that the macros need no extra exponent
 * bits. */
static ir_value is_moderate(struct ir *ir, ir_value x)
{
    double limit = ir_is_wide(ir, x) ? 0x1p400 : 0x1p40;
    ir_value above = ir_binary(ir, IR_FLOAT_LESS, ir_float_like(ir, x, 1 / limit), x);
    return ir_binary(ir, IR_AND, above, ir_with_float(ir, IR_FLOAT_LESS, x, limit));
}

/*
 * invm and rsqrtm give a first estimate for madm to refine, or set the flag and give the final
 * result. The hardware does the latter for special values only, and carries other extreme ones in
 * the extra exponent bits of acc2-acc9; here those leave early too, with the same final result.
 */
static void lift_macro_estimate(struct lifter *lifter)
{
    struct ir *ir = lifter->ir;
    const struct isa_instruction *isa = lifter->isa;
    bool wide = isa->destination.type == GEN_TYPE_DF;
    ir_value a = float_source(lifter, &isa->sources[0], wide), final, estimate, refines;

    if (isa->math == GEN_MATH_INVM) {
        ir_value b = float_source(lifter, &isa->sources[1], wide);
        final = ir_binary(ir, IR_FLOAT_DIVIDE, a, b);
        estimate = one_over(ir, b);
        refines = is_moderate(ir, ir_float_absolute(ir, a));
        refines = ir_binary(ir, IR_AND, refines, is_moderate(ir, ir_float_absolute(ir, b)));
    } else {
        final = ir_unary(ir, IR_SQUARE_ROOT, a);
        estimate = one_over(ir, final);
        refines = is_moderate(ir, a);
    }
    if (wide) /* as good as a float's */
        estimate = ir_with(ir, IR_AND, ir_with(ir, IR_ADD, estimate, 1u << 28), UINT64_MAX << 29);

    ir_value predicate = predicate_mask(lifter);
    retire(lifter, (struct number){ir_select(ir, refines, estimate, final), true, true});
    write_flag(lifter, ir_not(ir, refines), predicate);
}

void lift_math(struct lifter *lifter)
{
    const struct isa_instruction *isa = lifter->isa;
    if (isa->math >= GEN_MATH_INVM) {
        lift_macro_estimate(lifter);
    } else if (isa->math >= GEN_MATH_INT_DIV_BOTH) {
        lift_integer_division(lifter);
    } else {
        ir_value a = float_source(lifter, &isa->sources[0], false);
        ir_value b = isa->source_count > 1 ? float_source(lifter, &isa->sources[1], false) : 0;
        retire(lifter, (struct number){float_function(lifter->ir, isa->math, a, b), true, true});
    }
}
