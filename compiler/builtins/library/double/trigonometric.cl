/* Double sine, cosine and tangent. The method is that of float/trigonometric.cl. */
#include "../library.h"

#define LARGE_ANGLE 0x1p30
#define ROUNDER 0x1.8p52
#define PI_MIDDLE 0x1.1a62633145c06p-53
#define PI_LOW 0x1.c1cd129024e09p-106

/* An angle less a whole number of steps, of which the low bits are known. */
struct reduced {
    double rest;
    uint steps;
};

/* The binary digits of 1 / pi, after a word of zeros. */
constant ulong __inverse_pi[] = {
    0,
    0x517cc1b727220a94,
    0xfe13abe8fa9a6ee0,
    0x6db14acc9e21c820,
    0xff28b1d5ef5de2b0,
    0xdb92371d2126e970,
    0x0324977504e8c90e,
    0x7f0ef58e5894d39f,
    0x74411afa975da242,
    0x74ce38135a2fbf20,
    0x9cc8eb1cc1a99cfa,
    0x4e422fc5defc941d,
    0x8ffc4bffef02cc07,
    0xf79788c5ad05368f,
    0xb69b3f6793e584db,
    0xa7a31fb34f2ff516,
    0xba93dd63f5f2f8bd,
    0x9e839cfbc5294975,
    0x35fdafd88fc6ae84,
    0x2b0198237e3db5d5,
};

INTERNAL ulong inverse_pi_word(uint first_bit)
{
    constant ulong *word = __inverse_pi + first_bit / 64;
    return word[0] << first_bit | word[1] >> 1 >> ~first_bit;
}

/* x / pi modulo 2, in units of 2^-127, low word first. */
INTERNAL ulong2 half_turns(double x)
{
    uint first_bit = (high_word(fabs(x)) >> 20) - 1012;
    ulong mantissa = (as_ulong(x) & 0xfffffffffffff) | 1ul << 52;
    ulong middle = inverse_pi_word(first_bit + 64);
    ulong low = mantissa * middle + mul_hi(mantissa, inverse_pi_word(first_bit + 128));
    ulong high = mantissa * inverse_pi_word(first_bit) + mul_hi(mantissa, middle) +
                 (low < mantissa * middle);
    return x < 0 ? ~(ulong2)(low, high) : (ulong2)(low, high);
}

/* Steps are pi / 2^halvings. With `is_cosine` the angle is first advanced by pi / 2. */
INTERNAL struct reduced reduce(double x, int halvings, bool is_cosine)
{
    double step = 1.0 / (1 << halvings), ratio = M_1_PI / step;
    double rounded = is_cosine ? fma(x, ratio, 0.5) + ROUNDER : fma(x, ratio, ROUNDER);
    double steps = is_cosine ? rounded - ROUNDER - 0.5 : rounded - ROUNDER;
    double rest = fma(-steps, PI_MIDDLE * step, fma(-steps, M_PI * step, x));
    struct reduced angle = {fma(-steps, PI_LOW * step, rest), as_ulong(rounded)};
    if (rarely(!has_magnitude(x, 0, LARGE_ANGLE))) {
        ulong2 turns = half_turns(x);
        turns.hi += is_cosine ? 1ul << 62 : 0;
        long whole = turns.hi << (halvings + 1) | turns.lo >> (63 - halvings);
        double high = min((double)whole, 0x1.fffffffffffffp62), lost = (int)(whole - (long)high);
        double low = fma((double)(turns.lo << (halvings + 1)), 0x1p-64, lost);
        rest = fma(high, M_PI, fma(high, PI_MIDDLE, low * M_PI));
        angle.rest = fma(rest, 0x1p-64 * step, x * 0);
        angle.steps = (turns.hi >> (63 - halvings)) + (whole < 0);
    }
    return angle;
}

INTERNAL double negate_if_odd(double x, uint count)
{
    return as_double(as_uint2(x) ^ (uint2)(0, count << 31));
}

INTERNAL double sine(struct reduced angle)
{
    double p =
        POLYNOMIAL9(angle.rest * angle.rest, 1.0, -0x1.5555555555555p-3, 0x1.1111111111107p-7,
                    -0x1.a01a01a018aa6p-13, 0x1.71de3a54562a8p-19, -0x1.ae6455a1a9e7ep-26,
                    0x1.6124014cbe2fcp-33, -0x1.ae513415aadccp-41, 0x1.89a3f16388edcp-49);
    return negate_if_odd(p * angle.rest, angle.steps);
}

BUILTIN double sin(double x)
{
    return sine(reduce(x, 0, false));
}

BUILTIN double cos(double x)
{
    return sine(reduce(x, 0, true));
}

BUILTIN double sincos(double x, private double *cosine)
{
    struct reduced angle = reduce(x, 1, false);
    double z = angle.rest * angle.rest;
    double s = angle.rest * POLYNOMIAL7(z, 1.0, -0x1.5555555555555p-3, 0x1.1111111110bb1p-7,
                                        -0x1.a01a019e8357dp-13, 0x1.71de37961e4c6p-19,
                                        -0x1.ae600a926c89ap-26, 0x1.5e0af186af739p-33);
    double c = POLYNOMIAL8(z, 1.0, -0x1p-1, 0x1.5555555555551p-5, -0x1.6c16c16c15d75p-10,
                           0x1.a01a019de0bd9p-16, -0x1.27e4f8e43de29p-22, 0x1.1eea7ed58e4c6p-29,
                           -0x1.8ff9a50ab914fp-37);
    *cosine = negate_if_odd(angle.steps & 1 ? s : c, (angle.steps + 1) >> 1);
    return negate_if_odd(angle.steps & 1 ? c : s, angle.steps >> 1);
}

BUILTIN double tan(double x)
{
    double cosine, sine_of_x = sincos(x, (private double *)&cosine);
    double inverse = reciprocal(cosine), ratio = sine_of_x * inverse;
    return copysign(fma(fma(-ratio, cosine, sine_of_x), inverse, ratio), ratio);
}
