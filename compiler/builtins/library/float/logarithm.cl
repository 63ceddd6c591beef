/*
 * Float logarithms and powers. The math unit's log2 is too coarse near 1, so it only supplies
 * special values and first guesses. Polynomials are minimax in relative error.
 */
#include "../library.h"

#define LEAST_MANTISSA 0x3f3504f3 /* the bits of sqrt(1/2) */

/* x = 2^exponent (1 + fraction), where 1 + fraction is between sqrt(1/2) and sqrt(2). */
struct reduced {
    float exponent, fraction;
};

/* The exponent, in its place in a float's bits. */
INTERNAL int exponent_bits(float x)
{
    return (as_uint(x) - LEAST_MANTISSA) & 0xff800000;
}

/* For zero, an infinity, a NaN or a negative number, the exponent is the logarithm itself. */
INTERNAL struct reduced reduce(float x)
{
    float bias = 0;
    if (rarely(!is_within(x, FLT_MIN, INFINITY))) {
        bool is_subnormal = x > 0 && x < 1;
        bias = is_subnormal ? -23 : __gen_log2(x);
        x *= 0x1p23f;
    }
    int exponent = exponent_bits(x);
    return (struct reduced){fma((float)exponent, 0x1p-23f, bias),
                            as_float(as_uint(x) - exponent) - 1};
}

INTERNAL float natural_log(struct reduced x)
{
    float f = x.fraction;
    float p = POLYNOMIAL8(f, -0x1.fffffap-2f, 0x1.5556fp-2f, -0x1.0004a6p-2f, 0x1.98d39ap-3f,
                          -0x1.535c98p-3f, 0x1.317d6cp-3f, -0x1.2502ccp-3f, 0x1.65e53ap-4f);
    return fma(x.exponent, M_LN2_F, fma(p * f, f, f));
}

BUILTIN float log(float x)
{
    return natural_log(reduce(x));
}

BUILTIN float log2(float x)
{
    struct reduced r = reduce(x);
    float p = POLYNOMIAL9(r.fraction, 0x1.715476p0f, -0x1.715472p-1f, 0x1.ec7366p-2f,
                          -0x1.715b7ep-2f, 0x1.26dd48p-2f, -0x1.e9809ep-3f, 0x1.b94dfap-3f,
                          -0x1.a78034p-3f, 0x1.01ba3cp-3f);
    return fma(p, r.fraction, r.exponent);
}

BUILTIN float log10(float x)
{
    struct reduced r = reduce(x);
    float p = POLYNOMIAL9(r.fraction, 0x1.bcb7bp-2f, -0x1.bcb7bp-3f, 0x1.287d7cp-3f,
                          -0x1.bcbe22p-4f, 0x1.62b282p-4f, -0x1.26ba1ep-4f, 0x1.0d4874p-4f,
                          -0x1.002718p-4f, 0x1.25493cp-5f);
    return fma(r.exponent, 0x1.344134p-2f, fma(p, r.fraction, r.exponent * 0x1.09f7ap-26f));
}

/* 1 + x only chooses the exponent e; the fraction is x / 2^e + (1 / 2^e - 1), with nothing lost. */
BUILTIN float log1p(float x)
{
    int exponent = exponent_bits(1 + x);
    float four_scales = as_float(as_uint(4.0f) - exponent);
    float fraction = as_float(as_uint(x) - exponent) + fma(0.25f, four_scales, -1.0f);
    float result = natural_log((struct reduced){exponent * 0x1p-23f, fraction});
    if (rarely(!is_within(1 + x, FLT_MIN, INFINITY)))
        result = __gen_log2(1 + x);
    return x == 0 ? x : result;
}

/* One step of Newton's method. Zero and infinity spoil it, but need none. */
BUILTIN float cbrt(float x)
{
    float guess = __gen_exp2(__gen_log2(fabs(x)) * (1.0f / 3));
    float root = fma(fma(fabs(x), __gen_inv(guess * guess), -guess), 1.0f / 3, guess);
    return copysign(isnan(root) ? guess : root, x);
}

/*
 * The core of real/power.cl. The logarithm is 2 atanh(s) / ln 2, with s = f / (2 +
 * f), kept as two floats to about 29 bits.
 */
BUILTIN float __finite_power(float x, float y, float y_low)
{
    const float scale = 0x1.715476p1f, scale_low = 0x1.4ae0cp-25f;
    struct reduced r = reduce(x);
    float f = r.fraction, inverse = __gen_inv(2 + f);
    float s = f * inverse, z = s * s;
    float s_low = fma(-s, f, fma(-2.0f, s, f)) * inverse;
    float high = fma(scale, s, r.exponent);
    float low = fma(fma(z, scale, scale), s_low, fma(scale, s, r.exponent - high));
    low = fma(POLYNOMIAL4(z, scale_low, 0x1.ec70d2p-1f, 0x1.274c9ep-1f, 0x1.b93f5ap-2f), s, low);

    /* Capping t leaves it to the last product to decide whether the result overflows. */
    float t = min(y * (high + low), 0x1.fffffep6f);
    float rest = fma(y, low, fma(y, high, -t));
    rest = y_low == 0 ? rest : fma(y_low, high + low, rest);
    float result = __gen_exp2(t);
    return result == 0 ? 0 : fma(result, rest * M_LN2_F, result);
}
