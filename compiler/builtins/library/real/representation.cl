/* The exact functions that take a number apart or step through its neighbours. */
#include "real.h"

INTERNAL bool has_exponent(real x)
{
    return x != 0 && isfinite(x);
}

BUILTIN real frexp(real x, private int *exponent)
{
    int value;
    real mantissa = split(x, &value);
    *exponent = has_exponent(x) ? value : 0;
    return has_exponent(x) ? mantissa : x;
}

INTERNAL bool is_normal(real x)
{
    return field_of(x) - 1u < 2 * BIAS;
}

INTERNAL int split_exponent(real x)
{
    int exponent;
    split(x, &exponent);
    return exponent - 1;
}

BUILTIN int ilogb(real x)
{
    int exponent = field_of(x) - BIAS;
    if (rarely(!is_normal(x)))
        exponent = has_exponent(x) ? split_exponent(x)
                   : x == 0        ? FP_ILOGB0
                   : isnan(x)      ? FP_ILOGBNAN
                                   : INT_MAX;
    return exponent;
}

BUILTIN real logb(real x)
{
    real exponent = field_of(x) - BIAS;
    if (rarely(!is_normal(x)))
        exponent = has_exponent(x) ? (real)split_exponent(x) : x == 0 ? (real)-INFINITY : fabs(x);
    return exponent;
}

/* Half's range is too narrow for the first of the two products to be exact; it goes by float. */
#if REAL_BITS > 16
BUILTIN real ldexp(real x, int n)
{
    if (n > -BIAS && n <= BIAS)
        return x * power_of_two(n);
    int exponent;
    real mantissa = frexp(x, &exponent);
    exponent = clamp(n, -1 - BIAS - MANTISSA_BITS - exponent, BIAS + 2 - exponent) + exponent;
    return mantissa * power_of_two(exponent >> 1) * power_of_two(exponent - (exponent >> 1));
}
#endif

BUILTIN real round(real x)
{
    return trunc(x + copysign(as_real(bits_of((real)0.5) - 1), x));
}

BUILTIN real modf(real x, private real *whole)
{
    *whole = trunc(x);
    return copysign(isinf(x) ? (real)0 : x - trunc(x), x);
}

BUILTIN real fract(real x, private real *whole)
{
    *whole = floor(x);
    real part = x - floor(x);
    part = part == 1 ? as_real(bits_of((real)1) - 1) : part;
    return x == 0 || isinf(x) ? copysign((real)0, x) : part;
}

BUILTIN real nextafter(real x, real y)
{
    real next = as_real(bits_of(x) + ((x < y) == (x > 0) ? 1 : -1));
    next = x == 0 ? copysign(as_real(1), y) : next;
    return x == y ? y : isnan(x) || isnan(y) ? (real)NAN : next;
}

BUILTIN real nan(real_bits code)
{
    return as_real(code | bits_of((real)INFINITY) | (real_bits)1 << (MANTISSA_BITS - 1));
}
