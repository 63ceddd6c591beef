/* The common functions, and the math functions that only compare. */
#include "real.h"

BUILTIN real degrees(real radians)
{
    return radians * (real)(180 / M_PI);
}

BUILTIN real radians(real degrees)
{
    return degrees * (real)(M_PI / 180);
}

BUILTIN real mix(real x, real y, real weight)
{
    return fma(y - x, weight, x);
}

BUILTIN real step(real edge, real x)
{
    return x < edge ? (real)0 : (real)1;
}

BUILTIN real smoothstep(real low, real high, real x)
{
    real t = clamp((x - low) / (high - low), (real)0, (real)1);
    return t * t * fma(t, (real)-2, (real)3);
}

BUILTIN real sign(real x)
{
    return x > 0 ? (real)1 : x < 0 ? (real)-1 : isnan(x) ? (real)0 : x;
}

BUILTIN real fdim(real x, real y)
{
    return x <= y ? (real)0 : x - y;
}

BUILTIN real maxmag(real x, real y)
{
    return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : max(x, y);
}

BUILTIN real minmag(real x, real y)
{
    return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : min(x, y);
}
