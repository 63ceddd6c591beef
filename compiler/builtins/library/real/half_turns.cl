/* sinpi, cospi and tanpi, whose arguments reduce exactly. Half goes by float. */
#include "real.h"

#if REAL_BITS > 16

/* For r from -1/2 to 1/2. */
INTERNAL real small_sinpi(real r)
{
#if REAL_BITS == 32
    return r * POLYNOMIAL5(r * r, 0x1.921fb6p1f, -0x1.4abbfp2f, 0x1.466f3ep1f, -0x1.32e974p-1f,
                           0x1.4701ep-4f);
#else
    return r * POLYNOMIAL9(r * r, 0x1.921fb54442d18p1, -0x1.4abbce625be52p2, 0x1.466bc6775aa7dp1,
                           -0x1.32d2cce627c86p-1, 0x1.5078348551854p-4, -0x1.e3074dfaf87afp-8,
                           0x1.e8f3675ee37ddp-12, -0x1.6f7acdb8f658p-16, 0x1.9d462020fcc78p-21);
#endif
}

INTERNAL real within_one_turn(real x)
{
    return fma(rint(x * (real)0.5), (real)-2, x);
}

BUILTIN real sinpi(real x)
{
    real r = within_one_turn(x), nearest = min(fabs(r), 1 - fabs(r));
    return copysign(small_sinpi(nearest), nearest == 0 ? x : r);
}

BUILTIN real cospi(real x)
{
    return small_sinpi((real)0.5 - fabs(within_one_turn(x)));
}

BUILTIN real tanpi(real x)
{
#if REAL_BITS == 32
    return sinpi(x) * __gen_inv(cospi(x));
#else
    return sinpi(x) / cospi(x);
#endif
}

#endif
