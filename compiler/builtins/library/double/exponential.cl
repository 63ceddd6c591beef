/* Double exponentials and logarithms by polynomials alone, which cost Gen9 less than tables do. */
#include "power_of_two.h"

#define LN2_LOW 0x1.abc9e3b39803fp-56

/* base^x, given log2(base), its inverse in two parts, and ln(base). */
INTERNAL struct power raise(double x, double octaves, double step, double step_low, double scale)
{
    double rounded = fma(x, octaves, ROUNDER), n = rounded - ROUNDER;
    double r = fma(-n, step_low, fma(-n, step, x)) * scale;
    double p = POLYNOMIAL10(r, 0x1.0000000000001p-1, 0x1.5555555555556p-3, 0x1.5555555553d56p-5,
                            0x1.11111111109afp-7, 0x1.6c16c17890eb4p-10, 0x1.a01a01a7c73cp-13,
                            0x1.a019b8f9792eep-16, 0x1.71de0da24602dp-19, 0x1.28919ccaf9211p-22,
                            0x1.af38c67fbb53ep-26);
    return (struct power){(int)as_ulong(rounded), fma(p * r, r, r)};
}

INTERNAL struct power raise_e(double x)
{
    return raise(x, M_LOG2E, M_LN2, LN2_LOW, 1);
}

/* `bits` is an exponent in its place in the high word. */
INTERNAL double less_exponent(double x, int bits)
{
    return as_double((uint2)((uint)as_ulong(x), high_word(x) - bits));
}

/* The power's value. Below `safe` in magnitude, x gives a normal number. */
INTERNAL double assemble(struct power power, double x, double safe)
{
    double mantissa = 1 + power.excess;
    double result = less_exponent(mantissa, -power.exponent << 20);
    if (rarely(!has_magnitude(x, 0, safe))) {
        int first = power.exponent >> 1;
        result = mantissa * power_of_two(first) * power_of_two(power.exponent - first);
        result = fabs(x) > 1.5 * safe ? max(x * INFINITY, 0.0) : result;
    }
    return result;
}

BUILTIN double exp(double x)
{
    return assemble(raise_e(x), x, 704);
}

BUILTIN double exp2(double x)
{
    return assemble(raise_two(x), x, 1020);
}

BUILTIN double exp10(double x)
{
    return assemble(raise(x, M_LN10 / M_LN2, 0x1.34413509f79ffp-2, -0x1.9dc1da994fd21p-59, M_LN10),
                    x, 304);
}

BUILTIN double expm1(double x)
{
    struct power power = raise_e(clamp(x, -40.0, 710.0));
    double half_scale = power_of_two(power.exponent - 1);
    double result =
        power.exponent ? 2 * fma(half_scale, power.excess, half_scale - 0.5) : power.excess;
    return fabs(x) > 0 ? result : x;
}

BUILTIN double tanh(double x)
{
    double a = fabs(x) > 20 ? 20 : fabs(x);
    struct power power = raise_e(a + a);
    double scale = power_of_two(power.exponent), excess = fma(scale, power.excess, scale - 1);
    double inverse = reciprocal(excess + 2), ratio = excess * inverse;
    return copysign(fma(fma(-ratio, excess, fma(ratio, -2.0, excess)), inverse, ratio), x);
}

/* e^a / 2 + sign e^-a / 2, from u = e^a - 1, so that nothing cancels near zero. */
INTERNAL double hyperbolic(double a, bool is_sine)
{
    struct power power = raise_e(a > 710.6 ? 710.6 : a);
    double quarter = power_of_two(power.exponent - 2);
    double half_u = 2 * fma(quarter, power.excess, quarter - 0.25);
    half_u = power.exponent ? half_u : 0.5 * power.excess;
    double falling = reciprocal(min(fma(half_u, 2.0, 1.0), 0x1p100));
    if (is_sine)
        return a < 0x1p-30 ? a : fma(half_u, falling, half_u);
    return fma(falling, 0.5, 0.5) + half_u;
}

BUILTIN double sinh(double x)
{
    return copysign(hyperbolic(fabs(x), true), x);
}

BUILTIN double cosh(double x)
{
    return hyperbolic(fabs(x), false);
}

/* The exponent that leaves a mantissa between sqrt(1/2) and sqrt(2), in its place in a high word.
 */
INTERNAL int exponent_bits(double x)
{
    return (high_word(x) - high_word(M_SQRT1_2)) & 0xfff00000;
}

/*
 * log(1 + f) - f + addend. The logarithm is 2 atanh(s) with s = f / (2 + f), which equals
 * f - s (f - tail); in that form the error of s hardly shows.
 */
INTERNAL double log1p_excess(double f, double addend)
{
    double s = f * reciprocal(2 + f), z = s * s;
    double p = POLYNOMIAL7(z, 0x1.5555555555558p-1, 0x1.99999999952bfp-2, 0x1.2492492df5266p-2,
                           0x1.c71c62e0922bcp-3, 0x1.7462b61242bb4p-3, 0x1.39fe31c77715cp-3,
                           0x1.2b5a8aca255fdp-3);
    return fma(s, fma(p, z, -f), addend);
}

INTERNAL double special_logarithm(double x)
{
    return x == 0 ? -INFINITY : x < 0 ? NAN : x;
}

/* 1 + x only chooses the exponent e; the fraction is x / 2^e + (1 / 2^e - 1), with nothing lost. */
BUILTIN double log1p(double x)
{
    int bits = exponent_bits(1 + x);
    double f = less_exponent(x, bits) + fma(0.25, less_exponent(4, bits), -1.0);
    double exponent = bits >> 20;
    double result = copysign(fma(exponent, M_LN2, f) + log1p_excess(f, exponent * LN2_LOW), x);
    return is_within(1 + x, DBL_MIN, HUGE_VAL) ? result : special_logarithm(1 + x);
}

/* x = 2^exponent (1 + result), for a finite, positive x. */
INTERNAL double reduce(double x, private int *exponent)
{
    *exponent = 0;
    if (rarely(high_word(x) < high_word(DBL_MIN))) {
        x *= 0x1p52;
        *exponent = -52;
    }
    int bits = exponent_bits(x);
    *exponent += bits >> 20;
    return less_exponent(x, bits) - 1;
}

/* In the base in which e is `scale` and 2 is `octave`. */
INTERNAL double logarithm(double x, double scale, double octave)
{
    int exponent;
    double f = reduce(x, &exponent), mantissa_log = log1p_excess(f, f);
    double result = scale == 1 ? fma((double)exponent, octave, mantissa_log)
                               : fma(mantissa_log, scale, exponent * octave);
    if (rarely(!is_within(x, DBL_MIN, HUGE_VAL)))
        result = x > 0 && x < 1 ? result : special_logarithm(x);
    return result;
}

BUILTIN double log(double x)
{
    return logarithm(x, 1, M_LN2);
}

BUILTIN double log2(double x)
{
    return logarithm(x, M_LOG2E, 1);
}

BUILTIN double log10(double x)
{
    return logarithm(x, M_LOG10E, 0x1.34413509f79ffp-2);
}

/* Two steps of Newton's method from a float's root, both with the slope at that. */
BUILTIN double cbrt(double x)
{
    int exponent;
    double mantissa = split(fabs(x), &exponent);
    int third = (uint)(exponent + 1200) * 21846 >> 16;
    mantissa = less_exponent(mantissa, (3 * third - 1200 - exponent) * (1 << 20));
    float seed = __gen_exp2(__gen_log2((float)mantissa) * (1.0f / 3));
    double root = seed, step = __gen_inv(3 * seed * seed);
    root = fma(fma(-root * root, root, mantissa), step, root);
    root = fma(fma(-root * root, root, mantissa), step, root);
    root = copysign(less_exponent(root, (400 - third) * (1 << 20)), x);
    return x != 0 && isfinite(x) ? root : x;
}

/* The core of real/power.cl. As for float, but the series' second term, too, is kept in two parts.
 */
BUILTIN double __finite_power(double x, double y, double y_low)
{
    const double first = 0x1.71547652b82fep1, first_low = 0x1.777d0ffda0d24p-55;
    const double second = 0x1.ec709dc3a03fdp-1, second_low = 0x1.d27f05548af0cp-55;
    int exponent;
    double f = reduce(x, &exponent), inverse = reciprocal(2 + f);
    double s = f * inverse, z = s * s, cube = s * z;
    double s_low = fma(-s, f, fma(-2.0, s, f)) * inverse;
    double cube_low = fma(fma(s, s, -z), s, fma(s, z, -cube));
    double high = fma(first, s, (double)exponent);
    double low = fma(fma(fma(z, z, z), first, first), s_low, fma(first, s, exponent - high));
    double p = POLYNOMIAL9(z, first_low, second_low, 0x1.2776c50ef9c02p-1, 0x1.a61762a7a834bp-2,
                           0x1.484b13e3e10bcp-2, 0x1.0c9a7af8d4dbap-2, 0x1.c696998cfe0bfp-3,
                           0x1.888d2fc60b529p-3, 0x1.7d8f0111ec233p-3);
    low = fma(second, cube, fma(p, s, fma(second, cube_low, low)));

    double t = y * (high + low), rest = fma(y, low, fma(y, high, -t));
    rest = y_low == 0 ? rest : fma(y_low, high + low, rest);
    struct power power = raise_two(t);
    power.excess = fma(fma(power.excess, M_LN2, M_LN2), rest, power.excess);
    return assemble(power, t, 1020);
}
