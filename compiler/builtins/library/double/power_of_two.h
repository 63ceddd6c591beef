/* 2^x for doubles, in the parts from which the exponentials and erf are put together. */
#pragma once

#define REAL_BITS 64
#include "../real/real.h"

/* Adding this rounds to an integer and leaves that in the sum's low word. */
#define ROUNDER 0x1.8p52

/* A power as 2^exponent (1 + excess). */
struct power {
    int exponent;
    double excess;
};

INTERNAL struct power raise_two(double x)
{
    double rounded = x + ROUNDER, r = x - (rounded - ROUNDER);
    double p = POLYNOMIAL10(r, 0x1.ebfbdff82c598p-3, 0x1.c6b08d704a1aap-5, 0x1.3b2ab6fba1ee7p-7,
                            0x1.5d87fe7880e73p-10, 0x1.4309130938c61p-13, 0x1.ffcbfcfd8d79bp-17,
                            0x1.62bfd50251bd2p-20, 0x1.b523e5a6e3371p-24, 0x1.e605519c9941cp-28,
                            0x1.eb4b8fe89ba6dp-32);
    return (struct power){(int)as_ulong(rounded), fma(p, r, M_LN2) * r};
}
