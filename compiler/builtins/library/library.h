/*
 * What every file of the library starts from. The library may call the built-ins that it stores,
 * but not those that the link step generates: the few of those that it needs are macros here.
 */
#pragma once

#include "compiler/backend/intrinsics.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

/* A function of OpenCL C; one that the compiler calls by its plain name; one local to a file. */
#define BUILTIN __attribute__((overloadable, always_inline))
#define HELPER __attribute__((always_inline))
#define INTERNAL static inline __attribute__((overloadable, always_inline, unused))

#define ceil __builtin_elementwise_ceil
#define copysign __builtin_elementwise_copysign
#define fabs __builtin_elementwise_abs
#define floor __builtin_elementwise_floor
#define fma __builtin_elementwise_fma
#define max __builtin_elementwise_max
#define min __builtin_elementwise_min
#define rint __builtin_elementwise_rint
#define trunc __builtin_elementwise_trunc
#define clamp(x, low, high) min(max(x, low), high)
#define isnan(x) ((x) != (x))
#define isinf(x) (fabs(x) == INFINITY)
#define isfinite(x) (fabs(x) < INFINITY)
#define rarely(condition) __builtin_expect(condition, false)

/* Calls that differ in an argument that must stay constant are not to be merged. */
#define PURE __attribute__((overloadable, const, nomerge))
#define EFFECT __attribute__((overloadable, nomerge))

PURE float __gen_inv(float x);
PURE float __gen_rsqrt(float x);
PURE float __gen_log2(float x);
PURE float __gen_exp2(float x);
PURE float __gen_sin(float x);
PURE float __gen_cos(float x);
PURE uint __gen_lane_id(void);
PURE uint __gen_simd_width(void);
PURE uint __gen_ballot(int predicate);
EFFECT void __gen_fence(int flags);

uint __work_group_size(void);

/* a + b x + c x^2 + ..., by Horner's rule. */
#define POLYNOMIAL2(x, a, b) fma(x, b, a)
#define POLYNOMIAL3(x, a, ...) fma(x, POLYNOMIAL2(x, __VA_ARGS__), a)
#define POLYNOMIAL4(x, a, ...) fma(x, POLYNOMIAL3(x, __VA_ARGS__), a)
#define POLYNOMIAL5(x, a, ...) fma(x, POLYNOMIAL4(x, __VA_ARGS__), a)
#define POLYNOMIAL6(x, a, ...) fma(x, POLYNOMIAL5(x, __VA_ARGS__), a)
#define POLYNOMIAL7(x, a, ...) fma(x, POLYNOMIAL6(x, __VA_ARGS__), a)
#define POLYNOMIAL8(x, a, ...) fma(x, POLYNOMIAL7(x, __VA_ARGS__), a)
#define POLYNOMIAL9(x, a, ...) fma(x, POLYNOMIAL8(x, __VA_ARGS__), a)
#define POLYNOMIAL10(x, a, ...) fma(x, POLYNOMIAL9(x, __VA_ARGS__), a)

INTERNAL uint high_word(double x)
{
    return as_ulong(x) >> 32;
}

/* Whether low <= x < high, for positive bounds, in one comparison. False for a NaN. */
INTERNAL bool is_within(float x, float low, float high)
{
    return as_uint(x) - as_uint(low) < as_uint(high) - as_uint(low);
}

INTERNAL bool is_within(double x, double low, double high)
{
    return high_word(x) - high_word(low) < high_word(high) - high_word(low);
}

/* The same for |x|, which costs less as a mask on one word than as an operation on doubles. */
INTERNAL bool has_magnitude(double x, double low, double high)
{
    return (high_word(x) & INT_MAX) - high_word(low) < high_word(high) - high_word(low);
}

/* 1 / x to within an ulp, for x in the range of normal floats. */
INTERNAL float reciprocal(float x)
{
    return __gen_inv(x);
}

INTERNAL double reciprocal(double x)
{
    double seed = __gen_inv((float)x), error = fma(-x, seed, 1.0);
    return fma(fma(error, error, error), seed, seed);
}
