/* The special cases of pow and its kin, around each type's __finite_power. Half goes by float. */
#include "real.h"

#if REAL_BITS > 16

INTERNAL bool is_ordinary(real x, real y)
{
    return (x > 0) & (x < INFINITY) & isfinite(y);
}

/* Where x is zero or an argument is infinite. Every undecided form gives a NaN. */
INTERNAL real limit_of_power(real x, real y)
{
    real growth = (x - 1) * y * INFINITY;
    return growth < 0 ? 0 : growth;
}

INTERNAL real power_of_magnitude(real x, real y, real y_low)
{
    real result = __finite_power(fabs(x), y, y_low);
    if (rarely(!is_ordinary(fabs(x), y)))
        result = y == 0 || fabs(x) == 1 ? 1 : limit_of_power(fabs(x), y);
    return result;
}

BUILTIN real pow(real x, real y)
{
    real result = __finite_power(fabs(x), y, 0);
    if (rarely(!is_ordinary(x, y))) {
        if (!is_ordinary(fabs(x), y))
            result = y == 0 || x == 1 || (x == -1 && isinf(y)) ? 1 : limit_of_power(fabs(x), y);
        bool is_whole = y == rint(y), is_odd = is_whole && y / 2 != rint(y / 2);
        result = is_odd ? copysign(result, x) : !is_whole && x < 0 && !isinf(x) ? NAN : result;
    }
    return result;
}

BUILTIN real powr(real x, real y)
{
    real result = __finite_power(x, y, 0);
    if (rarely(!is_ordinary(x, y)))
        result = x < 0 ? NAN : limit_of_power(x, y);
    return result;
}

BUILTIN real pown(real x, int n)
{
    int low = REAL_BITS == 64 || fabs((float)n) < 0x1p24f ? 0 : n & 0xff;
    real result = power_of_magnitude(x, n - low, low);
    return n & 1 ? copysign(result, x) : result;
}

BUILTIN real rootn(real x, int n)
{
    real y = reciprocal((real)n);
    real result = power_of_magnitude(x, y, fma(-y, (real)n, (real)1) * y);
    return n & 1 ? copysign(result, x) : n == 0 || x < 0 ? NAN : result;
}

#endif
