/*
 * The inverse trigonometric functions, in radians and in half turns, and the inverse hyperbolic
 * ones. Half goes by float.
 */
#include "real.h"

#if REAL_BITS > 16

/* Angles are in units of which a half turn has `half_turn`, and a radian `radian`. */
#define RADIANS (real) M_PI, 1
#define HALF_TURNS 1, (real)M_1_PI

/* asin(s), where z = s^2 is at most 1/4. */
INTERNAL real small_arc_sine(real s, real z)
{
#if REAL_BITS == 32
    real p = POLYNOMIAL5(z, 0x1.5555c8p-3f, 0x1.330204p-4f, 0x1.747bb8p-5f, 0x1.8c3e5p-6f,
                         0x1.595c6p-5f);
#else
    real p = POLYNOMIAL4(z, 0x1.65a9c4dfcf8b2p-8, 0x1.1d189408314eep-6, -0x1.e6aaa8a0a04ccp-7,
                         0x1.d72b2bc8155f8p-6);
    p = POLYNOMIAL10(z, 0x1.5555555555556p-3, 0x1.3333333332ecap-4, 0x1.6db6db6e31f13p-5,
                     0x1.f1c71c1db0623p-6, 0x1.6e8bb1c8209a2p-6, 0x1.1c4d35cf95421p-6,
                     0x1.c9cf07674736ap-7, 0x1.782651caa6547p-7, 0x1.52420b04b37bep-7, p);
#endif
    return fma(p * z, s, s);
}

/* asin |x| up to 1/2; beyond that, half of acos |x|. */
INTERNAL real folded_arc(real x)
{
    bool is_large = fabs(x) > (real)0.5;
    real z = is_large ? fma(fabs(x), (real)-0.5, (real)0.5) : x * x;
    return small_arc_sine(is_large ? sqrt(z) : fabs(x), z);
}

INTERNAL real arc_sine(real x, real half_turn, real radian)
{
    real arc = folded_arc(x);
    return copysign(fabs(x) > (real)0.5 ? fma(arc, -2 * radian, half_turn / 2) : arc * radian, x);
}

INTERNAL real arc_cosine(real x, real half_turn, real radian)
{
    real arc = copysign(folded_arc(x), x);
    return fabs(x) > (real)0.5 ? fma(arc, 2 * radian, x < 0 ? half_turn : 0)
                               : fma(arc, -radian, half_turn / 2);
}

/* For t from 0 to 1. */
INTERNAL real small_arc_tangent(real t)
{
    real z = t * t;
#if REAL_BITS == 32
    real p = POLYNOMIAL8(z, -0x1.5554dcp-2f, 0x1.9978eep-3f, -0x1.230ab2p-3f, 0x1.b4dffep-4f,
                         -0x1.355464p-4f, 0x1.61f8bcp-5f, -0x1.0c262ap-6f, 0x1.7ec704p-9f);
#else
    real p = POLYNOMIAL10(z, -0x1.5d02278205cc7p-5, 0x1.3328700bb8169p-5, -0x1.00390504e9f2fp-5,
                          0x1.843f4bca23369p-6, -0x1.fd0e4de8fed9p-7, 0x1.123baedb61abdp-7,
                          -0x1.ca3677db66678p-9, 0x1.1325b2f8964bep-10, -0x1.a359b96a4eee4p-13,
                          0x1.2f07811f9f6e9p-16);
    p = POLYNOMIAL10(z, 0x1.999999999962p-3, -0x1.24924924753ecp-3, 0x1.c71c71bb00a6cp-4,
                     -0x1.745d15ee35819p-4, 0x1.3b1399d1dcdc7p-4, -0x1.110fff599e4d2p-4,
                     0x1.e1d0239d392a6p-5, -0x1.aebbb1647a168p-5, 0x1.841dcf603a209p-5, p);
    p = fma(p, z, -0x1.5555555555555p-2);
#endif
    return fma(p * z, t, t);
}

INTERNAL real arc_tangent(real x, real half_turn, real radian)
{
    bool is_steep = fabs(x) > 1;
    real arc = small_arc_tangent(is_steep ? reciprocal(min(fabs(x), (real)0x1p100)) : fabs(x));
    /* What rounding took from a float's pi / 2 is a third of an ulp of the result. */
    real lost = radian == 1 ? M_PI_2 - half_turn / 2 : 0;
    arc = is_steep && lost != 0 ? arc - lost : arc;
    return copysign(is_steep ? fma(arc, -radian, half_turn / 2) : arc * radian, x);
}

INTERNAL real direction(real y, real x, real half_turn, real radian)
{
    bool is_steep = fabs(y) > fabs(x);
    real ratio = (is_steep ? fabs(x) : fabs(y)) / (is_steep ? fabs(y) : fabs(x));
    ratio = fabs(x) == fabs(y) ? (x == 0 ? 0 : 1) : ratio;
    real angle = small_arc_tangent(ratio) * radian;
    angle = is_steep ? half_turn / 2 - angle : angle;
    return copysign(bits_of(x) & SIGN_BIT ? half_turn - angle : angle, y);
}

#define IN_UNIT(suffix, unit)                  \
    BUILTIN real asin##suffix(real x)          \
    {                                          \
        return arc_sine(x, unit);              \
    }                                          \
    BUILTIN real acos##suffix(real x)          \
    {                                          \
        return arc_cosine(x, unit);            \
    }                                          \
    BUILTIN real atan##suffix(real x)          \
    {                                          \
        return arc_tangent(x, unit);           \
    }                                          \
    BUILTIN real atan2##suffix(real y, real x) \
    {                                          \
        return direction(y, x, unit);          \
    }

IN_UNIT(, RADIANS)
IN_UNIT(pi, HALF_TURNS)

/* Past this, asinh and acosh are both log(2x). */
#define LARGE ((real)0x1p60)

BUILTIN real asinh(real x)
{
    real a = fabs(x), excess = fma(a * a, reciprocal(1 + sqrt(fma(a, a, (real)1))), a);
    return copysign(log1p(a > LARGE ? a : excess) + (a > LARGE ? (real)M_LN2 : 0), x);
}

BUILTIN real acosh(real x)
{
    real t = x - 1, excess = t + sqrt(fma(t, t, t + t));
    return log1p(x > LARGE ? x : x < 1 ? NAN : excess) + (x > LARGE ? (real)M_LN2 : 0);
}

BUILTIN real atanh(real x)
{
    real a = fabs(x), twice = a + a;
    real excess = a == 1 ? INFINITY : a > 1 ? NAN : fma(twice * a, reciprocal(1 - a), twice);
    return copysign(log1p(excess) / 2, x);
}

#endif
