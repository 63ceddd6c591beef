/* Integers of each width, vectors, doubles and library math, against the host's arithmetic. */
#include "tests/support/opencl.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

enum {
    ITEMS = 200
};

/* The same text for host and device. T is the type under test and BITS its width. */
#define INTEGER_RESULTS(T, BITS, a, b)                                                     \
    (T)((ulong)a + b), (T)((ulong)a - b), (T)((ulong)a * b), (T)(a / ((b >> 1 & ~1) | 2)), \
        (T)(a % ((b >> 1 & ~1) | 2)), (T)((ulong)a << (b & (BITS - 1))),                   \
        (T)(a >> (b & (BITS - 1))), (T)(a < b ? a ^ b : ~a & b)
#define EXPANDED_SOURCE(...) SOURCE(__VA_ARGS__)

#define INTEGER_CASE(T, BITS)                                                                 \
    static void T##_arithmetic(void **state)                                                  \
    {                                                                                         \
        cl_##T in[ITEMS][2], out[ITEMS][8];                                                   \
        fill_random(in, sizeof in);                                                           \
        for (int i = 0; i < ITEMS / 2; i++)                                                   \
            in[i][1] >>= i % BITS;                                                            \
        cl_kernel kernel =                                                                    \
            build_kernel(EXPANDED_SOURCE(kernel void k(global T##2 * in, global T##8 * out) { \
                             T##2 pair = in[get_global_id(0)];                                \
                             out[get_global_id(0)] =                                          \
                                 (T##8)(INTEGER_RESULTS(T, BITS, pair.x, pair.y));            \
                         }),                                                                  \
                         NULL);                                                               \
        RUN(kernel, RANGE(ITEMS, 0), IN(in), OUT(out));                                       \
        for (int i = 0; i < ITEMS; i++) {                                                     \
            cl_##T expected[] = {INTEGER_RESULTS(cl_##T, BITS, in[i][0], in[i][1])};          \
            assert_memory_equal(out[i], expected, sizeof expected);                           \
        }                                                                                     \
        assert_cl(clReleaseKernel(kernel));                                                   \
    }

INTEGER_CASE(char, 8)
INTEGER_CASE(uchar, 8)
INTEGER_CASE(short, 16)
INTEGER_CASE(ushort, 16)
INTEGER_CASE(int, 32)
INTEGER_CASE(uint, 32)
INTEGER_CASE(long, 64)
INTEGER_CASE(ulong, 64)

static void vectors(void **state)
{
    cl_uchar bytes[ITEMS][16];
    cl_int out[ITEMS][3];
    fill_random(bytes, sizeof bytes);
    const char *source = SOURCE(kernel void k(global uchar16 * bytes, global int *out) {
        uchar16 v = bytes[get_global_id(0)];
        short8 difference = convert_short8(v.even) - convert_short8(v.odd);
        float3 scaled = convert_float3(difference.s741) * (float3)(2, 3, 4);
        vstore3(select(convert_int3(scaled), as_int4(v).wzy, scaled < 0), get_global_id(0), out);
    });
    cl_kernel kernel = build_kernel(source, NULL);
    RUN(kernel, RANGE(ITEMS, 0), IN(bytes), OUT(out));
    for (int i = 0; i < ITEMS; i++) {
        for (int c = 0; c < 3; c++) {
            int pair = 2 * (7 - 3 * c), scaled = (bytes[i][pair] - bytes[i][pair + 1]) * (c + 2);
            assert_memory_equal(&out[i][c], scaled < 0 ? (void *)&bytes[i][12 - 4 * c] : &scaled,
                                4);
        }
    }
    assert_cl(clReleaseKernel(kernel));
}

static double random_between(double low, double high)
{
    return low + (high - low) * (next_random() + next_random() * 0x1p-32) * 0x1p-32;
}

static void doubles_round_correctly(void **state)
{
    double in[ITEMS][2], out[ITEMS][8];
    for (int i = 0; i < ITEMS; i++) {
        in[i][0] = random_between(-1e12, 1e12);
        in[i][1] = random_between(1e-3, 50);
    }
    const char *source = SOURCE(kernel void k(global double2 * in, global double8 * out) {
        double a = in[get_global_id(0)].x, b = in[get_global_id(0)].y;
        out[get_global_id(0)] =
            (double8)(a + b, a * b, a / b, sqrt(b), fma(a, b, -a), (float)a, (long)a, floor(a));
    });
    cl_kernel kernel = build_kernel(source, NULL);
    RUN(kernel, RANGE(ITEMS, 0), IN(in), OUT(out));
    for (int i = 0; i < ITEMS; i++) {
        double a = in[i][0], b = in[i][1];
        double expected[] = {a + b,         a * b,    a / b,   sqrt(b),
                             fma(a, b, -a), (float)a, (long)a, floor(a)};
        for (size_t j = 0; j < COUNT(expected); j++)
            if (out[i][j] != expected[j])
                fail_msg("result %zu of %a and %a is %a, not %a", j, a, b, out[i][j], expected[j]);
    }
    assert_cl(clReleaseKernel(kernel));
}

/* The limits are those of the OpenCL C specification. */
static const struct {
    const char *name;
    long double (*reference)(long double);
    double low, high, ulps;
} functions[] = {
    {"sin", sinl, -1e4, 1e4, 4},   {"cos", cosl, -10, 10, 4},   {"exp", expl, -80, 80, 3},
    {"log", logl, 1e-3, 1e3, 3},   {"atan", atanl, -20, 20, 5}, {"tanh", tanhl, -5, 5, 5},
    {"cbrt", cbrtl, -1e6, 1e6, 2}, {"erf", erfl, -3, 3, 16},
};

/* Floats travel as floats, since a device may lack doubles. */
static void check_math(bool doubles)
{
    const char *type = doubles ? "double" : "float";
    int digits = doubles ? DBL_MANT_DIG : FLT_MANT_DIG;
    for (size_t f = 0; f < COUNT(functions); f++) {
        char options[64];
        float in[ITEMS];
        union {
            float floats[ITEMS];
            double doubles[ITEMS];
        } out[1];
        for (int i = 0; i < ITEMS; i++)
            in[i] = (float)random_between(functions[f].low, functions[f].high);
        sprintf(options, "-DT=%s -DF=%s", type, functions[f].name);
        const char *source = SOURCE(kernel void k(global float *in, global T *out) {
            out[get_global_id(0)] = F((T)in[get_global_id(0)]);
        });
        cl_kernel kernel = build_kernel(source, options);
        RUN(kernel, RANGE(ITEMS, 0), IN(in), OUT(out));
        for (int i = 0; i < ITEMS; i++) {
            long double exact = functions[f].reference(in[i]);
            double result = doubles ? out->doubles[i] : out->floats[i];
            long double ulps = ldexpl(fabsl(result - exact), digits - 1 - ilogbl(exact));
            if (!(ulps <= functions[f].ulps))
                fail_msg("%s %s(%a) is off by %Lg ulp", type, functions[f].name, in[i], ulps);
        }
        assert_cl(clReleaseKernel(kernel));
    }
}

static void float_math(void **state)
{
    check_math(false);
}

static void double_math(void **state)
{
    check_math(true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(char_arithmetic),  cmocka_unit_test(uchar_arithmetic),
        cmocka_unit_test(short_arithmetic), cmocka_unit_test(ushort_arithmetic),
        cmocka_unit_test(int_arithmetic),   cmocka_unit_test(uint_arithmetic),
        cmocka_unit_test(long_arithmetic),  cmocka_unit_test(ulong_arithmetic),
        cmocka_unit_test(vectors),          cmocka_unit_test(doubles_round_correctly),
        cmocka_unit_test(float_math),       cmocka_unit_test(double_math),
    };
    return RUN_OPENCL_TESTS(tests);
}
