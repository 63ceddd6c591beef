/* Double sine, cosine and tangent. The method is that of float/trigonometric.cl. */
#include "../library.h"

#define LARGE_ANGLE 0x1p30
#define ROUNDER 0x1.8p52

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

INTERNAL double sine(double x, bool is_cosine)
{
    double rounded = is_cosine ? fma(x, M_1_PI, 0.5) + ROUNDER : fma(x, M_1_PI, ROUNDER);
    double steps = is_cosine ? rounded - ROUNDER - 0.5 : rounded - ROUNDER;
    double r = fma(-steps, M_PI, x);
    r = fma(-steps, 0x1.1a62633145c06p-53, r);
    r = fma(-steps, 0x1.c1cd129024e09p-106, r);
    ulong sign = as_ulong(rounded) << 63;
    if (rarely(!has_magnitude(x, 0, LARGE_ANGLE))) {
        ulong2 turns = half_turns(x);
        turns.hi += is_cosine ? 1ul << 62 : 0;
        long high = turns.hi << 1 | turns.lo >> 63;
        double fraction = fma((double)(turns.lo << 1), 0x1p-64, (double)high);
        sign = (turns.hi ^ high) & 1ul << 63;
        r = fma(x, 0.0, fraction * (0x1p-64 * M_PI));
    }
    double p = POLYNOMIAL9(r * r, 1.0, -0x1.5555555555555p-3, 0x1.1111111111107p-7,
                           -0x1.a01a01a018aa6p-13, 0x1.71de3a54562a8p-19, -0x1.ae6455a1a9e7ep-26,
                           0x1.6124014cbe2fcp-33, -0x1.ae513415aadccp-41, 0x1.89a3f16388edcp-49);
    return as_double(as_ulong(p * r) ^ sign);
}

BUILTIN double sin(double x)
{
    return sine(x, false);
}

BUILTIN double cos(double x)
{
    return sine(x, true);
}

BUILTIN double sincos(double x, private double *cosine)
{
    *cosine = cos(x);
    return sin(x);
}

BUILTIN double tan(double x)
{
    double cosine, sine_of_x = sincos(x, (private double *)&cosine);
    double inverse = reciprocal(cosine), ratio = sine_of_x * inverse;
    return copysign(fma(fma(-ratio, cosine, sine_of_x), inverse, ratio), ratio);
}
