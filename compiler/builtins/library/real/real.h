/* The floating type `real` of REAL_BITS bits, for files that are written once for all three. */
#pragma once

#include "../library.h"

#if REAL_BITS == 16
typedef half real;
typedef ushort real_bits;
#define MANTISSA_BITS 10
#elif REAL_BITS == 32
typedef float real;
typedef uint real_bits;
#define MANTISSA_BITS 23
#else
typedef double real;
typedef ulong real_bits;
#define MANTISSA_BITS 52
#endif

#define BIAS ((1 << (REAL_BITS - MANTISSA_BITS - 2)) - 1)
#define SIGN_BIT ((real_bits)1 << (REAL_BITS - 1))

#define as_real(bits) __builtin_astype((real_bits)(bits), real)
#define bits_of(x) __builtin_astype(x, real_bits)

/* x^(y + y_low), for a finite, positive x and a finite y. */
BUILTIN real __finite_power(real x, real y, real y_low);

/* For the exponents of normal numbers. */
INTERNAL real power_of_two(int exponent)
{
    return as_real((real_bits)(exponent + BIAS) << MANTISSA_BITS);
}

/* The biased exponent. */
INTERNAL int field_of(real x)
{
    return bits_of(x) >> MANTISSA_BITS & (2 * BIAS + 1);
}

/* frexp for a finite number other than zero. */
INTERNAL real split(real x, private int *exponent)
{
    bool is_subnormal = fabs(x) < power_of_two(1 - BIAS);
    x *= is_subnormal ? power_of_two(MANTISSA_BITS) : (real)1;
    *exponent = field_of(x) - (is_subnormal ? BIAS - 1 + MANTISSA_BITS : BIAS - 1);
    return as_real((bits_of(x) & ~bits_of((real)INFINITY)) | bits_of((real)0.5));
}
