/* fmod, remainder and remquo, by long division with 16-bit digits. Half goes by float. */
#include "real.h"

#if REAL_BITS > 16

#define DIGIT_BITS 16

/* A little high, so that a digit is right or one too large. */
INTERNAL float reciprocal_of(real y)
{
    return __gen_inv((float)y) * (1 + 0x1p-20f);
}

/* Exact, because what is left is no larger than y and has no lower bit set than its operands. */
INTERNAL real take_digit(real x, real y, float inverse, private uint *quotient)
{
    float digit = trunc((float)x * inverse);
    real rest = fma(-(real)digit, y, x);
    *quotient += (uint)digit - (rest < 0);
    return rest < 0 ? rest + y : rest;
}

/* x mod y and the low bits of x / y, for magnitudes. */
INTERNAL real long_division(real x, real y, private uint *quotient)
{
    *quotient = 0;
    if (!(isfinite(x) && y > 0))
        return NAN;
    if (x < y)
        return x;
    int x_exponent, y_exponent;
    x = split(x, &x_exponent);
    y = split(y, &y_exponent);
    int bits_left = x_exponent - y_exponent;
    do {
        int bits = min(bits_left, DIGIT_BITS);
        *quotient <<= bits;
        x = take_digit(x * power_of_two(bits), y, reciprocal_of(y), quotient);
        bits_left -= bits;
    } while (bits_left > 0);
    return x * power_of_two(y_exponent >> 1) * power_of_two(y_exponent - (y_exponent >> 1));
}

/* The same. One digit is nearly always enough. A y too small for its reciprocal fails the first
 * test, unless it lost precision as a float. */
INTERNAL real reduce(real x, real y, private uint *quotient)
{
    *quotient = 0;
    float inverse = reciprocal_of(y);
    real rest = take_digit(x, y, inverse, quotient);
    bool is_right = ((float)x * inverse < 1 << DIGIT_BITS) & ((float)y < 0x1p100f) &
                    (REAL_BITS == 32 || (float)y > 0x1p-100f);
    return is_right ? rest : long_division(x, y, quotient);
}

BUILTIN real fmod(real x, real y)
{
    uint quotient;
    return copysign(reduce(fabs(x), fabs(y), &quotient), x);
}

BUILTIN real remquo(real x, real y, private int *low_bits)
{
    uint quotient;
    real rest = reduce(fabs(x), fabs(y), &quotient);
    real gap = fabs(y) - rest;
    if (rest > gap || (rest == gap && quotient & 1)) {
        rest = -gap;
        quotient++;
    }
    quotient &= 0x7f;
    *low_bits = (bits_of(x) ^ bits_of(y)) & SIGN_BIT ? -quotient : quotient;
    return as_real(bits_of(rest) ^ (bits_of(x) & SIGN_BIT));
}

BUILTIN real remainder(real x, real y)
{
    int low_bits;
    return remquo(x, y, (private int *)&low_bits);
}

#endif
