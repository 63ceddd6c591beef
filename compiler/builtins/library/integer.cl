/* The integer built-ins that are more than one LLVM intrinsic, and 64-bit division. */
#include "library.h"

PURE uint __gen_umul_high(uint a, uint b);
PURE int __gen_smul_high(int a, int b);

BUILTIN uint mul_hi(uint a, uint b)
{
    return __gen_umul_high(a, b);
}

BUILTIN int mul_hi(int a, int b)
{
    return __gen_smul_high(a, b);
}

BUILTIN ulong mul_hi(ulong a, ulong b)
{
    ulong a_low = (uint)a, a_high = a >> 32, b_low = (uint)b, b_high = b >> 32;
    ulong first = a_high * b_low + (a_low * b_low >> 32);
    ulong second = a_low * b_high + (uint)first;
    return a_high * b_high + (first >> 32) + (second >> 32);
}

BUILTIN long mul_hi(long a, long b)
{
    return mul_hi((ulong)a, (ulong)b) - (a >> 63 & b) - (b >> 63 & a);
}

BUILTIN ulong mad_sat(ulong a, ulong b, ulong c)
{
    return mul_hi(a, b) ? ULONG_MAX : __builtin_elementwise_add_sat(a * b, c);
}

BUILTIN long mad_sat(long a, long b, long c)
{
    ulong low = (ulong)a * (ulong)b + (ulong)c;
    long high = mul_hi(a, b) + (c >> 63) + (low < (ulong)c);
    return high == (long)low >> 63 ? (long)low : high >> 63 ^ LONG_MAX;
}

#define SHORT_PRODUCT(type)                           \
    BUILTIN type mul_hi(type a, type b)               \
    {                                                 \
        return (uint)a * (uint)b >> 8 * sizeof(type); \
    }

SHORT_PRODUCT(char)
SHORT_PRODUCT(uchar)
SHORT_PRODUCT(short)
SHORT_PRODUCT(ushort)

/* For the types that have one of twice their size. */
#define WIDENING(type, unsigned_type, wide, least, most)               \
    BUILTIN type mad_sat(type a, type b, type c)                       \
    {                                                                  \
        wide sum = (wide)a * (wide)b + (wide)c;                        \
        return sum<(wide)least ? least : sum>(wide) most ? most : sum; \
    }                                                                  \
    BUILTIN wide upsample(type high, unsigned_type low)                \
    {                                                                  \
        return (wide)high << 8 * sizeof(type) | low;                   \
    }

WIDENING(char, uchar, short, CHAR_MIN, CHAR_MAX)
WIDENING(uchar, uchar, ushort, 0, UCHAR_MAX)
WIDENING(short, ushort, int, SHRT_MIN, SHRT_MAX)
WIDENING(ushort, ushort, uint, 0, USHRT_MAX)
WIDENING(int, uint, long, INT_MIN, INT_MAX)
WIDENING(uint, uint, ulong, 0, UINT_MAX)

#define ANY_SIZE(type, unsigned_type)                                          \
    BUILTIN unsigned_type abs_diff(type a, type b)                             \
    {                                                                          \
        return (unsigned_type)max(a, b) - (unsigned_type)min(a, b);            \
    }                                                                          \
    BUILTIN type hadd(type a, type b)                                          \
    {                                                                          \
        return sizeof(type) < 4 ? (a + b) >> 1 : (a & b) + ((a ^ b) >> 1);     \
    }                                                                          \
    BUILTIN type rhadd(type a, type b)                                         \
    {                                                                          \
        return sizeof(type) < 4 ? (a + b + 1) >> 1 : (a | b) - ((a ^ b) >> 1); \
    }                                                                          \
    BUILTIN type mad_hi(type a, type b, type c)                                \
    {                                                                          \
        return (unsigned_type)mul_hi(a, b) + (unsigned_type)c;                 \
    }

ANY_SIZE(char, uchar)
ANY_SIZE(uchar, uchar)
ANY_SIZE(short, ushort)
ANY_SIZE(ushort, ushort)
ANY_SIZE(int, uint)
ANY_SIZE(uint, uint)
ANY_SIZE(long, ulong)
ANY_SIZE(ulong, ulong)

/* Gen9 has no 24-bit multiplier, and larger operands may give any result. */
#define PRODUCT24(type)                        \
    BUILTIN type mul24(type a, type b)         \
    {                                          \
        return (uint)a * (uint)b;              \
    }                                          \
    BUILTIN type mad24(type a, type b, type c) \
    {                                          \
        return (uint)a * (uint)b + (uint)c;    \
    }

PRODUCT24(int)
PRODUCT24(uint)

/*
 * Two estimates from a reciprocal that is low by 2^-40 of itself: the first leaves a quotient under
 * 2^25, and the second is short by at most one. Returns the quotient and the remainder.
 */
INTERNAL ulong2 divide_wide(ulong dividend, ulong divisor)
{
    double real_divisor = divisor;
    double inverse = __gen_inv((float)real_divisor);
    inverse = fma(fma(-real_divisor, inverse, 1 - 0x1p-40), inverse, inverse);
    ulong quotient = (double)dividend * inverse;
    ulong rest = dividend - quotient * divisor;
    uint correction = (double)rest * inverse;
    rest -= correction * divisor;
    bool is_short = rest >= divisor;
    return (ulong2)(quotient + (correction + is_short), is_short ? rest - divisor : rest);
}

/* Most 64-bit divisions are of sizes and indices, which the math unit can take. */
INTERNAL ulong2 divide(ulong dividend, ulong divisor)
{
    if ((dividend | divisor) >> 32)
        return divide_wide(dividend, divisor);
    return (ulong2)((uint)dividend / (uint)divisor, (uint)dividend % (uint)divisor);
}

INTERNAL ulong magnitude(long x)
{
    return __builtin_elementwise_abs(x);
}

HELPER ulong __soft_udiv64(ulong a, ulong b)
{
    return divide(a, b).x;
}

HELPER ulong __soft_urem64(ulong a, ulong b)
{
    return divide(a, b).y;
}

HELPER long __soft_sdiv64(long a, long b)
{
    ulong quotient = divide(magnitude(a), magnitude(b)).x;
    return (a ^ b) < 0 ? -quotient : quotient;
}

HELPER long __soft_srem64(long a, long b)
{
    ulong rest = divide(magnitude(a), magnitude(b)).y;
    return a < 0 ? -rest : rest;
}
