/*
 * Float functions that are little more than the math unit. Relaxed math uses the native_ ones in
 * place of their namesakes, so those that the specification lets it derive have one too.
 */
#include "../library.h"

#define UNARY(name, expression) \
    BUILTIN float name(float x) \
    {                           \
        return expression;      \
    }

#define NATIVE_AND_HALF(name, expression) \
    UNARY(native_##name, expression)      \
    UNARY(half_##name, expression)

/* Intel's compiler, too, relies on these three meeting the full limits, subnormals included. */
UNARY(sqrt, __builtin_elementwise_sqrt(x))
UNARY(rsqrt, __gen_rsqrt(x))
UNARY(exp2, __gen_exp2(x))

NATIVE_AND_HALF(sqrt, __builtin_elementwise_sqrt(x))
NATIVE_AND_HALF(rsqrt, __gen_rsqrt(x))
NATIVE_AND_HALF(recip, __gen_inv(x))
NATIVE_AND_HALF(exp2, __gen_exp2(x))
NATIVE_AND_HALF(exp, __gen_exp2((M_LOG2E_F)*x))
NATIVE_AND_HALF(exp10, __gen_exp2((float)(M_LN10 / M_LN2) * x))

UNARY(native_log2, __gen_log2(x))
UNARY(native_log, __gen_log2(x) * M_LN2_F)
UNARY(native_log10, __gen_log2(x) * (float)(M_LN2 / M_LN10))
UNARY(native_sin, __gen_sin(x))
UNARY(native_cos, __gen_cos(x))
UNARY(native_tan, __gen_sin(x) * __gen_inv(__gen_cos(x)))
UNARY(native_sinpi, __gen_sin(x *M_PI_F))
UNARY(native_cospi, __gen_cos(x *M_PI_F))
UNARY(native_tanpi, native_tan(x *M_PI_F))
UNARY(native_expm1, native_exp(x) - 1)
UNARY(native_log1p, native_log(x + 1))
UNARY(native_asinh, copysign(native_log(fabs(x) + native_sqrt(fma(x, x, 1.0f))), x))
UNARY(native_acosh, native_log(x + native_sqrt(fma(x, x, -1.0f))))
UNARY(native_atanh, fabs(x) < 0x1p-10f ? x : __gen_log2((1 + x) * __gen_inv(1 - x)) * (M_LN2_F / 2))

BUILTIN float native_sincos(float x, private float *cosine)
{
    *cosine = __gen_cos(x);
    return __gen_sin(x);
}

BUILTIN float native_divide(float x, float y)
{
    return x * __gen_inv(y);
}

BUILTIN float half_divide(float x, float y)
{
    return x / y;
}

/* Programs square negative numbers with this, since the math unit's own power ignores the sign. */
BUILTIN float native_powr(float x, float y)
{
    return __gen_exp2(y * __gen_log2(fabs(x)));
}

BUILTIN float native_pown(float x, int n)
{
    return as_float(as_uint(native_powr(x, (float)n)) | (as_uint(x) & (uint)n << 31));
}

BUILTIN float native_pow(float x, float y)
{
    uint odd_sign = fabs(y) < 0x1p24f ? (uint)(int)y << 31 : 0;
    return as_float(as_uint(native_powr(x, y)) | (as_uint(x) & odd_sign));
}

BUILTIN float native_rootn(float x, int n)
{
    return copysign(native_powr(x, __gen_inv((float)n)), x);
}

UNARY(native_cbrt, copysign(native_powr(x, 1.0f / 3), x))

/* The math unit's logarithm has a small absolute error, which is not enough next to 1. */
UNARY(half_log2,
      fabs(x - 1) < 0x1p-7f ? (x - 1) * fma(x - 1, -0.5f * M_LOG2E_F, M_LOG2E_F) : __gen_log2(x))
UNARY(half_log, half_log2(x) * M_LN2_F)
UNARY(half_log10, half_log2(x) * (float)(M_LN2 / M_LN10))

BUILTIN float half_powr(float x, float y)
{
    return powr(x, y);
}
