/*
 * Float sine, cosine and tangent. The math unit's sin and cos are off by 6e-5, so they
 * serve only native_ and relaxed math. Polynomials are minimax in relative error.
 */
#include "../library.h"

/* Up to here, three floats of pi reduce an angle well enough. */
#define LARGE_ANGLE 0x1p17f

/* Adding this rounds to an integer and leaves that in the sum's low bits. */
#define ROUNDER 0x1.8p23f

/* An angle less a whole number of steps, of which the low bits are known. */
struct reduced {
    float rest;
    uint steps;
};

/* The binary digits of 1 / pi, after seven zeros. */
constant uint __inverse_pi_words[] = {0x00a2f983, 0x6e4e4415, 0x29fc2757, 0xd1f534dd,
                                      0xc0db6295, 0x993c4390, 0x41fe5163};

typedef uint4 __attribute__((aligned(4))) word_window;

/* x / pi modulo 2, in units of 2^-63, from the 96 digits that matter (Payne and Hanek). */
INTERNAL uint2 half_turns(float x)
{
    uint first_bit = (as_uint(fabs(x)) >> 23) - (as_uint(LARGE_ANGLE) >> 23);
    uint4 words = *(constant word_window *)(__inverse_pi_words + first_bit / 32);
    uint3 digits = words.xyz << first_bit | words.yzw >> 1 >> ~first_bit;
    uint mantissa = (as_uint(x) & 0x7fffff) | 0x800000;
    uint low = mantissa * digits.y, sum = low + mul_hi(mantissa, digits.z);
    uint high = mantissa * digits.x + mul_hi(mantissa, digits.y) + (sum < low);
    return (uint2)(sum, high) ^ (uint)(as_int(x) >> 31);
}

/* Steps are pi / 2^halvings. With `is_cosine` the angle is first advanced by pi / 2. */
INTERNAL struct reduced reduce(float x, int halvings, bool is_cosine, bool may_be_large)
{
    float step = 1.0f / (1 << halvings), ratio = M_1_PI_F / step;
    float rounded = is_cosine ? fma(x, ratio, 0.5f) + ROUNDER : fma(x, ratio, ROUNDER);
    float steps = is_cosine ? rounded - ROUNDER - 0.5f : rounded - ROUNDER;
    /* Each product is subtracted, and has the sign of `steps`, so that -0 stays -0. */
    float rest = fma(-steps, 0x1.921fb4p1f * step, x);
    rest = fma(-steps, 0x1.4442dp-23f * step, rest);
    rest = fma(-steps, 0x1.84698ap-47f * step, rest);
    struct reduced angle = {rest, as_uint(rounded)};
    if (may_be_large && rarely(fabs(x) > LARGE_ANGLE)) {
        uint2 turns = half_turns(x);
        turns.hi += is_cosine ? 1u << 30 : 0;
        int high = turns.hi << (halvings + 1) | turns.lo >> (31 - halvings);
        double fraction = fma((double)(turns.lo << (halvings + 1)), 0x1p-32, (double)high);
        angle.steps = (turns.hi >> (31 - halvings)) + (high < 0);
        angle.rest = fma(x, 0.0f, (float)(fraction * (0x1p-32 * M_PI * step)));
    }
    return angle;
}

INTERNAL float negate_if_odd(float x, uint count)
{
    return as_float(as_uint(x) ^ count << 31);
}

INTERNAL float sine(struct reduced angle)
{
    float r = negate_if_odd(angle.rest, angle.steps), z = angle.rest * angle.rest;
    float p = POLYNOMIAL4(z, -0x1.55554cp-3f, 0x1.110ed6p-7f, -0x1.9f6fbap-13f, 0x1.5db2dep-19f);
    return fma(p, z, 1.0f) * r;
}

BUILTIN float sin(float x)
{
    return sine(reduce(x, 0, false, true));
}

BUILTIN float cos(float x)
{
    return sine(reduce(x, 0, true, true));
}

BUILTIN float sincos(float x, private float *cosine)
{
    struct reduced angle = reduce(x, 1, false, true);
    float z = angle.rest * angle.rest;
    float s = angle.rest * POLYNOMIAL4(z, 1.0f, -0x1.555544p-3f, 0x1.1106c6p-7f, -0x1.991bf4p-13f);
    float c = POLYNOMIAL4(z, 1.0f, -0x1.ffffaep-2f, 0x1.553d96p-5f, -0x1.64261p-10f);
    *cosine = negate_if_odd(angle.steps & 1 ? -s : c, angle.steps >> 1);
    return negate_if_odd(angle.steps & 1 ? c : s, angle.steps >> 1);
}

INTERNAL float tangent(struct reduced angle)
{
    float t =
        angle.rest * POLYNOMIAL7(angle.rest * angle.rest, 1.0f, 0x1.5554ccp-2f, 0x1.113196p-3f,
                                 0x1.b50a82p-5f, 0x1.93e48p-6f, 0x1.6a012p-9f, 0x1.3a8888p-7f);
    return angle.steps & 1 ? __gen_inv(-t) : t;
}

BUILTIN float tan(float x)
{
    return tangent(reduce(x, 1, false, true));
}

/* These three are defined only up to 2^16. Beyond that, a finite angle may give any true sine. */
INTERNAL float within_domain(float x)
{
    return fabs(x) > LARGE_ANGLE ? x * 0 : x;
}

BUILTIN float half_sin(float x)
{
    return sine(reduce(within_domain(x), 0, false, false));
}

BUILTIN float half_cos(float x)
{
    return sine(reduce(within_domain(x), 0, true, false));
}

BUILTIN float half_tan(float x)
{
    return tangent(reduce(x, 1, false, false));
}
