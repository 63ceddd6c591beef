/*
 * Float exponentials and what is built on them. The math unit's exp2 does the work; the error of
 * rounding its argument is put back to first order. Polynomials are minimax in relative error.
 */
#include "../library.h"

#define LN2_HIGH 0x1.62e43p-1f
#define LN2_LOW -0x1.05c61p-29f

/* power (1 + rest). An infinite argument or result makes that a NaN, and `power` is then right. */
INTERNAL float correct(float power, float rest)
{
    float result = fma(power, rest, power);
    return isnan(result) ? power : result;
}

INTERNAL float less_multiple_of_ln2(float x, float multiple)
{
    return fma(-multiple, LN2_LOW, fma(-multiple, LN2_HIGH, x));
}

BUILTIN float exp(float x)
{
    float t = x * M_LOG2E_F;
    return correct(__gen_exp2(t), less_multiple_of_ln2(x, t));
}

BUILTIN float exp10(float x)
{
    float t = x * 0x1.a934fp1f;
    float rest = fma(-t, -0x1.ec10cp-27f, fma(-t, 0x1.344136p-2f, x));
    return correct(__gen_exp2(t), rest * M_LN10_F);
}

BUILTIN float expm1(float x)
{
    float bounded = clamp(x, -20.0f, 89.0f);
    float n = rint(bounded * M_LOG2E_F), r = less_multiple_of_ln2(bounded, n);
    float small = POLYNOMIAL5(r, 0x1.000002p-1f, 0x1.555474p-3f, 0x1.554d7cp-5f, 0x1.12529cp-7f,
                              0x1.750ee4p-10f);
    small = fma(small * r, r, r);
    float half_power = as_float(((int)n + 126) << 23);
    float result = n == 0 ? small : 2 * fma(half_power, small, half_power - 0.5f);
    return fabs(x) > 0 ? result : x;
}

/* exp(x) / 2, which is finite a little further than exp(x). */
INTERNAL float half_of_exp(float x)
{
    /* Capping t leaves it to the last product to decide whether the result overflows. */
    float t = min(x * M_LOG2E_F - 1, 0x1.fffffcp6f), power = __gen_exp2(t);
    return fma(power, less_multiple_of_ln2(x, t + 1), power);
}

BUILTIN float cosh(float x)
{
    float rising = half_of_exp(fabs(x));
    return fma(0.25f, __gen_inv(rising), rising);
}

BUILTIN float sinh(float x)
{
    float a = fabs(x), z = x * x, rising = half_of_exp(a);
    float small = fma(POLYNOMIAL3(z, 0x1.555598p-3f, 0x1.10f76p-7f, 0x1.ab428ap-13f) * z, a, a);
    return copysign(a < 1 ? small : fma(-0.25f, __gen_inv(rising), rising), x);
}

BUILTIN float tanh(float x)
{
    float a = fabs(x), z = x * x;
    float small = POLYNOMIAL4(z, -0x1.555452p-2f, 0x1.10cefcp-3f, -0x1.af7d38p-5f, 0x1.0d5184p-6f);
    float large = fma(-2.0f, __gen_inv(1 + __gen_exp2(a * (2 * M_LOG2E_F))), 1.0f);
    return copysign(a < 0.55f ? fma(small * z, a, a) : large, x);
}

/* From 1 on, the polynomial gives log2(erfc(x)). */
BUILTIN float erf(float x)
{
    float a = min(fabs(x), 4.0f);
    float small = POLYNOMIAL6(x * x, 0x1.20dd74p0f, -0x1.81263ap-2f, 0x1.ce012ep-4f,
                              -0x1.b540ecp-6f, 0x1.40623ep-8f, -0x1.20c8p-11f);
    float tail = POLYNOMIAL6(a, -0x1.ef46d4p-9f, -0x1.9cc56p0f, -0x1.e342c6p-1f, -0x1.065f0ap-3f,
                             0x1.5e9506p-6f, -0x1.b5a74cp-10f);
    float large = copysign(1 - __gen_exp2(tail), x);
    small *= x;
    return fabs(x) >= 1 ? large : small;
}

/* erfc(a) exp(a^2) / t is smooth in t = 1 / (1 + a / 2). */
BUILTIN float erfc(float x)
{
    float a = fabs(x) > 10.2f ? 10.2f : fabs(x);
    float t = __gen_inv(fma(a, 0.5f, 1.0f)), square = a * a;
    float scaled = t * POLYNOMIAL9(t - 0.5f, 0x1.058672p-1f, 0x1.5fd38ep-1f, 0x1.1e2d6p-1f,
                                   0x1.2a7ba6p-3f, -0x1.600352p-3f, -0x1.a6070ep-4f, 0x1.86e448p-4f,
                                   0x1.8ce5acp-5f, -0x1.e6a3fcp-5f);
    float octaves = square * -M_LOG2E_F;
    float rest = fma(-octaves, LN2_LOW, fma(-octaves, LN2_HIGH, -square)) + fma(-a, a, square);
    float tail = fma(rest, scaled, scaled) * __gen_exp2(octaves);
    return x < 0 ? 2 - tail : tail;
}
