/* The integer built-ins and division, for every type, against 128-bit arithmetic. */
#include "tests/builtins/numbers.h"
#include "tests/support/opencl.h"

#include <stdio.h>

#define SAMPLES 1024

typedef __int128 wide;

struct integer_type {
    const char *name;
    int bits;
    bool is_signed;
};

static wide least(const struct integer_type *type)
{
    return type->is_signed ? -((wide)1 << (type->bits - 1)) : 0;
}

static wide saturate(const struct integer_type *type, wide value)
{
    wide most = least(type) + ((wide)1 << type->bits) - 1;
    return value < least(type) ? least(type) : value > most ? most : value;
}

static wide wrap(const struct integer_type *type, wide value)
{
    return ((value - least(type)) & (((wide)1 << type->bits) - 1)) + least(type);
}

static wide high_product(const struct integer_type *type, wide a, wide b)
{
    return (wide)((unsigned __int128)a * b >> type->bits);
}

static wide saturated_mad(const struct integer_type *type, wide a, wide b, wide c)
{
    wide product;
    return saturate(type, __builtin_mul_overflow(a, b, &product) ? (wide)1 << 64 : product + c);
}

/* X(expression, reference). `u` is a's bits, and the divisor `d` is b made safe. */
#define CASES(X)                                                                           \
    X(abs(a), a < 0 ? -a : a)                                                              \
    X(abs_diff(a, b), a > b ? a - b : b - a)                                               \
    X(add_sat(a, b), saturate(type, a + b))                                                \
    X(sub_sat(a, b), saturate(type, a - b))                                                \
    X(hadd(a, b), (a + b) >> 1)                                                            \
    X(rhadd(a, b), (a + b + 1) >> 1)                                                       \
    X(clamp(a, min(b, c), max(b, c)), (a < b) != (a < c) ? a : (a < b) == (b < c) ? b : c) \
    X(clz(a), u ? __builtin_clzll(u) - (64 - bits) : bits)                                 \
    X(ctz(a), u ? __builtin_ctzll(u) : bits)                                               \
    X(popcount(a), __builtin_popcountll(u))                                                \
    X(rotate(a, b), (wide)u << (b & (bits - 1)) | (wide)u >> (bits - (b & (bits - 1))))    \
    X(mul_hi(a, b), high_product(type, a, b))                                              \
    X(mad_hi(a, b, c), wrap(type, high_product(type, a, b)) + c)                           \
    X(mad_sat(a, b, c), saturated_mad(type, a, b, c))                                      \
    X(bitselect(a, b, c), (a & ~c) | (b & c))                                              \
    X(select(a, b, c), c ? b : a)                                                          \
    X(a / d, a / d)                                                                        \
    X(a % d, a % d)

#define TEXT(expression, reference) #expression,
#define STATEMENT(expression, reference) "*out++ = " #expression ";"
#define EXPECTED(expression, reference) reference,

static const char *const expressions[] = {CASES(TEXT)};

static void check_sample(const struct integer_type *type, const int64_t *in, const int64_t *out)
{
    int bits = type->bits;
    wide a = wrap(type, in[0]), b = wrap(type, in[1]), c = wrap(type, in[2]);
    wide d = b == 0 || wrap(type, -1) == b ? 7 : b;
    uint64_t u = a & (((wide)1 << bits) - 1);
    const wide expected[] = {CASES(EXPECTED)};
    for (size_t i = 0; i < COUNT(expected); i++)
        if (wrap(type, out[i]) != wrap(type, expected[i]))
            fail_msg("%s with %lx, %lx, %lx gives %lx, not %lx", expressions[i], (long)a, (long)b,
                     (long)c, out[i], (long)expected[i]);
}

static void functions_are_exact(void **state)
{
    const struct integer_type *type = *state;
    static int64_t in[SAMPLES][3], out[SAMPLES][COUNT(expressions)];
    for (int i = 0; i < SAMPLES; i++)
        for (int j = 0; j < 3; j++)
            in[i][j] = random_integer(type->bits);
    char options[64];
    sprintf(options, "-cl-std=CL3.0 -DT=%s -DCOUNT=%zu", type->name, COUNT(expressions));
    cl_kernel kernel = build_kernel("kernel void k(global long *in, global long *out) {"
                                    "    in += 3 * get_global_id(0);"
                                    "    out += COUNT * get_global_id(0);"
                                    "    T a = in[0], b = in[1], c = in[2];"
                                    "    T d = b == 0 || b == (T)-1 ? 7 : b;" CASES(STATEMENT) "}",
                                    options);
    RUN(kernel, RANGE(SAMPLES, 0), IN(in), OUT(out));
    clReleaseKernel(kernel);
    for (int i = 0; i < SAMPLES; i++)
        check_sample(type, in[i], out[i]);
}

#define FOR_TYPE(name, bits, is_signed)                               \
    {                                                                 \
        name, functions_are_exact, NULL, NULL, &(struct integer_type) \
        {                                                             \
            name, bits, is_signed                                     \
        }                                                             \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOR_TYPE("char", 8, true),     FOR_TYPE("uchar", 8, false),  FOR_TYPE("short", 16, true),
        FOR_TYPE("ushort", 16, false), FOR_TYPE("int", 32, true),    FOR_TYPE("uint", 32, false),
        FOR_TYPE("long", 64, true),    FOR_TYPE("ulong", 64, false),
    };
    return RUN_OPENCL_TESTS(tests);
}
