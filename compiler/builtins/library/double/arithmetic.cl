/* The IEEE operations on doubles that Gen9 has no instruction for, correctly rounded. */
#define REAL_BITS 64
#include "../real/real.h"

HELPER double __soft_rint64(double x)
{
    return fabs(x) < 0x1p52 ? copysign(fabs(x) + 0x1p52 - 0x1p52, x) : x;
}

HELPER double __soft_floor64(double x)
{
    double nearest = __soft_rint64(x);
    return nearest > x ? nearest - 1 : nearest;
}

HELPER double __soft_ceil64(double x)
{
    return -__soft_floor64(-x);
}

HELPER double __soft_trunc64(double x)
{
    return copysign(__soft_floor64(fabs(x)), x);
}

/*
 * Markstein's iteration, for a divisor in float's range. The last step needs a correctly rounded
 * reciprocal; the 2^-100 settles the near ties that divisors just under a power of two give.
 */
INTERNAL double divide_in_range(double x, double y)
{
    double seed = __gen_inv((float)y);
    double rough = fma(fma(-y, seed, 1.0), seed, seed);
    double inverse = fma(fma(-y, rough, 1.0) + 0x1p-100, rough, rough);
    double quotient = x * rough;
    quotient = fma(fma(-y, quotient, x), rough, quotient);
    return fma(fma(-y, quotient, x), inverse, quotient);
}

/* A subnormal result is rounded a second time, so what only looks like a tie is moved off it. */
INTERNAL double scale_quotient(double quotient, double x, double y, int exponent)
{
    double rest = fma(-y, quotient, x);
    int lost_bits = 1 - exponent - (int)(high_word(fabs(quotient)) >> (MANTISSA_BITS - 32));
    int zeros = __builtin_ctzl(as_ulong(quotient) | 1ul << MANTISSA_BITS);
    if (rest != 0 && zeros == lost_bits - 1)
        quotient = as_double(as_long(quotient) + ((rest < 0) == (x < 0) ? 1 : -1));
    exponent = clamp(exponent, -1100, 1100);
    return quotient * power_of_two(exponent >> 1) * power_of_two(exponent - (exponent >> 1));
}

/* Where an operand is zero, infinite or a NaN. */
INTERNAL double special_quotient(double x, double y)
{
    return x * (y == 0 ? copysign(HUGE_VAL, y) : isinf(y) ? copysign(0.0, y) : y);
}

INTERNAL double divide_out_of_range(double x, double y)
{
    if ((x == 0) | (y == 0) | !isfinite(x) | !isfinite(y))
        return special_quotient(x, y);
    int x_exponent, y_exponent;
    x = split(x, &x_exponent);
    y = split(y, &y_exponent);
    return scale_quotient(divide_in_range(x, y), x, y, x_exponent - y_exponent);
}

/*
 * Here and below, the usual path runs first and whole, so that it pays for only one branch. Zero is
 * by far the commonest of the other arguments, and pays for one more.
 */
HELPER double __soft_fdiv64(double x, double y)
{
    double quotient = divide_in_range(x, y);
    bool is_usual_divisor = has_magnitude(y, 0x1p-126, 0x1p126);
    if (rarely(!(is_usual_divisor & has_magnitude(x, 0x1p-800, 0x1p800)))) {
        quotient = x * y;
        if (rarely(!is_usual_divisor | (x != 0)))
            quotient = divide_out_of_range(x, y);
    }
    return quotient;
}

/* For relaxed math: within 2 ulp. */
HELPER double __soft_fdiv64_relaxed(double x, double y)
{
    double quotient = x * reciprocal(y);
    if (rarely(!has_magnitude(y, 0x1p-126, 0x1p126)))
        quotient = __soft_fdiv64(x, y);
    return quotient;
}

/*
 * Brings x into float's range and returns what then scales its root (`sign` 1) or the root's
 * inverse (-1). A special x becomes 1, and its scale is the answer.
 */
INTERNAL double prepare_root(private double *x, int sign)
{
    int exponent;
    double mantissa = split(*x, &exponent);
    bool is_special = !(*x > 0 && *x < INFINITY);
    float answer = sign > 0 ? (float)*x : __gen_inv((float)*x);
    double scale = is_special ? (*x < 0 ? NAN : answer) : power_of_two(sign * (exponent >> 1));
    *x = is_special ? 1 : exponent & 1 ? mantissa + mantissa : mantissa;
    return scale;
}

INTERNAL double root_in_range(double x)
{
    float seed = __gen_rsqrt((float)x);
    double root = x * seed, half_reciprocal = 0.5f * seed;
    double error = fma(-half_reciprocal, root, 0.5);
    root = fma(root, error, root);
    half_reciprocal = fma(half_reciprocal, error, half_reciprocal);
    root = fma(fma(-root, root, x), half_reciprocal, root);
    error = fma(-half_reciprocal, root, 0.5);
    half_reciprocal = fma(error + error, half_reciprocal, half_reciprocal);
    return fma(fma(-root, root, x), half_reciprocal, root);
}

INTERNAL double inverse_root_in_range(double x)
{
    double seed = __gen_rsqrt((float)x), error = fma(-x * seed, seed, 1.0);
    return fma(fma(error, 0.375, 0.5) * error, seed, seed);
}

INTERNAL double square_root(double x, int sign)
{
    double root = sign > 0 ? root_in_range(x) : inverse_root_in_range(x);
    if (rarely(!is_within(x, 0x1p-126, 0x1p126))) {
        root = x;
        if (sign < 0 || rarely(x != 0)) {
            double scale = prepare_root(&x, sign);
            root = (sign > 0 ? root_in_range(x) : inverse_root_in_range(x)) * scale;
        }
    }
    return root;
}

HELPER double __soft_sqrt64(double x)
{
    return square_root(x, 1);
}

BUILTIN double sqrt(double x)
{
    return __builtin_elementwise_sqrt(x);
}

/* For relaxed math: within 2 ulp. */
BUILTIN double native_sqrt(double x)
{
    double seed = __gen_rsqrt((float)x), root = x * seed, error = fma(-root, seed, 1.0);
    root = fma(fma(error, 0.375, 0.5) * error, root, root);
    if (rarely(!is_within(x, 0x1p-126, 0x1p126)))
        root = x == 0 ? x : __soft_sqrt64(x);
    return root;
}

BUILTIN double rsqrt(double x)
{
    return square_root(x, -1);
}

/* An inexact result gets its last bit set, after which it rounds to half as x itself would. */
HELPER float __round_to_odd(double x)
{
    float nearest = x;
    uint toward_zero = as_uint(nearest) - (fabs((double)nearest) > fabs(x));
    return as_float(toward_zero | (nearest != x));
}

HELPER half __soft_f64_to_f16(double x)
{
    return __round_to_odd(x);
}
