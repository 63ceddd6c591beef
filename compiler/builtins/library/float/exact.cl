/*
 * Division and square root for -cl-fp32-correctly-rounded-divide-sqrt, by the iterations of
 * double/arithmetic.cl. Both are exact for every mantissa and any seed within 2 ulp. Unusual
 * arguments go by double, which has so many more digits that rounding twice does no harm.
 */
#include "../library.h"

double __soft_fdiv64(double x, double y);
double __soft_sqrt64(double x);

HELPER float __soft_fdiv32_exact(float x, float y)
{
    float seed = __gen_inv(y), inverse = fma(fma(-y, seed, 1.0f) + 0x1p-44f, seed, seed);
    float quotient = x * inverse;
    quotient = fma(fma(-y, quotient, x), inverse, quotient);
    quotient = fma(fma(-y, quotient, x), inverse, quotient);
    if (rarely((max(fabs(x), fabs(y)) > 0x1p60f) | (min(fabs(x), fabs(y)) < 0x1p-60f)))
        quotient = x == 0 && fabs(y) > 0 ? x * copysign(1.0f, y) : __soft_fdiv64(x, y);
    return quotient;
}

BUILTIN float __exact_sqrt(float x)
{
    float seed = __gen_rsqrt(x), root = x * seed, half_reciprocal = 0.5f * seed;
    float error = fma(-half_reciprocal, root, 0.5f);
    root = fma(root, error, root);
    root = fma(fma(-root, root, x), fma(half_reciprocal, error, half_reciprocal), root);
    if (rarely(!is_within(x, 0x1p-60f, 0x1p120f)))
        root = x == 0 ? x : __soft_sqrt64(x);
    return root;
}
