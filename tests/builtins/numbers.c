#include "tests/builtins/numbers.h"

#include <math.h>
#include <stdlib.h>

uint64_t random_bits(void)
{
    static unsigned short state[3] = {1, 2, 3};
    uint64_t high = (uint32_t)jrand48(state);
    return high << 32 | (uint32_t)jrand48(state);
}

static int mantissa_bits(int bits)
{
    return bits == 16 ? 10 : bits == 32 ? 23 : 52;
}

static int bias(int bits)
{
    return bits == 16 ? 15 : bits == 32 ? 127 : 1023;
}

static long double decode_half(uint16_t code)
{
    int exponent = code >> 10 & 31, mantissa = code & 1023;
    long double magnitude = exponent == 31  ? (mantissa ? NAN : INFINITY)
                            : exponent == 0 ? ldexpl(mantissa, -24)
                                            : ldexpl(mantissa + 1024, exponent - 25);
    return code >> 15 ? -magnitude : magnitude;
}

static uint16_t encode_half(long double value)
{
    long double magnitude = fabsl(round_real(value, 16, rintl)), ulp = ulp_at(magnitude, 16);
    int code = isnan(value)       ? 0x7e00
               : isinf(magnitude) ? 0x7c00
                                  : (ilogbl(ulp) + 24) * 1024 + (int)(magnitude / ulp);
    return signbit(value) ? code | 0x8000 : code;
}

long double load_real(const void *array, size_t index, int bits)
{
    return bits == 16   ? decode_half(((const uint16_t *)array)[index])
           : bits == 32 ? ((const float *)array)[index]
                        : ((const double *)array)[index];
}

void store_real(void *array, size_t index, int bits, long double value)
{
    if (bits == 16)
        ((uint16_t *)array)[index] = encode_half(value);
    else if (bits == 32)
        ((float *)array)[index] = value;
    else
        ((double *)array)[index] = value;
}

long double ulp_at(long double value, int bits)
{
    int exponent = fminl(fmaxl(logbl(value), 1 - bias(bits)), bias(bits));
    return ldexpl(1, exponent - mantissa_bits(bits));
}

long double round_real(long double value, int bits, long double (*to_integer)(long double))
{
    long double ulp = ulp_at(value, bits), end = ldexpl(1, bias(bits) + 1);
    long double rounded = to_integer(value / ulp) * ulp;
    if (!isfinite(value) || fabsl(rounded) < end)
        return rounded;
    int rounds_outward = fabsl(to_integer(copysignl(0.75, value))) == 1;
    return copysignl(rounds_outward ? INFINITY : end - ulp, value);
}

long double random_real(int bits)
{
    long double unit = ldexpl((int64_t)random_bits(), -63);
    int range = bias(bits) + 1, least = -bias(bits) - mantissa_bits(bits);
    int choice = random_bits() % 1024, steps = random_bits() % 17 - 8;
    const long double notable[] = {
        0,
        1,
        ldexpl(1, choice % 24 - 12),
        0.5 * (choice % 400),
        M_PI_2l * choice,
        range * M_LN2l,
        range * M_LN2l / M_LN10l,
        (range + 1) * M_LN2l,
        ldexpl(1, range),
    };
    long double near = notable[random_bits() % (sizeof(notable) / sizeof(*notable))];
    const long double values[] = {
        ldexpl(unit, least + (int)(random_bits() % (range - least + 2))),
        ldexpl(unit, choice % 40 - 20),
        unit,
        unit * 4,
        unit * 30,
        unit * -least,
        unit * range * 2,
        1 + ldexpl(unit, -choice % mantissa_bits(bits)),
        copysignl(near + steps * ulp_at(near, bits), unit),
    };
    return round_real(values[random_bits() % (sizeof(values) / sizeof(*values))], bits, rintl);
}

int64_t random_integer(int bits)
{
    int shift = random_bits() % bits;
    uint64_t value =
        random_bits() % 2 ? random_bits() >> (63 - shift) : (1ull << shift) + random_bits() % 5 - 2;
    return random_bits() % 2 ? value : -value;
}
