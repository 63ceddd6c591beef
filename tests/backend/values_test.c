/* The arithmetic that the back end rewrites, and kernels with more values than registers. */
#include "tests/backend/compare.h"

#include <math.h>
#include <string.h>

#define DIVIDE(type, by) sum = sum * 33 + (ulong)((type)x / (by)) + 7 * (ulong)((type)y % (by))

ON_HOST_AND_DEVICE(division_by_constants, {
    ulong sum = 0;
    DIVIDE(uint, 3u), DIVIDE(uint, 7u), DIVIDE(uint, 641u), DIVIDE(uint, 0x7fffffffu);
    DIVIDE(int, 2), DIVIDE(int, 6), DIVIDE(int, 7), DIVIDE(int, -3), DIVIDE(int, -16);
    DIVIDE(ushort, 7), DIVIDE(short, -10), DIVIDE(uchar, 255), DIVIDE(int, 1000000007);
    return sum;
})

ON_HOST_AND_DEVICE(halves_of_wide_integers, {
    uint count = y & 63;
    ulong sum =
        (x << count) + (x >> count) * 3 + (ulong)((long)x >> count) * 5 - (x << 32 | y >> 32);
    sum ^= (x << 13 | x >> 51) + (y << 45 | y >> 19) + (ulong)((long)(int)x * (int)y) + x * y;
    return sum + (x < y) + 2 * ((long)x <= (long)y) + 4 * (x == y + n) - (y - x) * n;
})

ON_HOST_AND_DEVICE(parts_of_dwords, {
    uint a = x, b = y;
    uint packed =
        (a << 7 | b >> 25) + (a >> 5 & 0x7ff) + (uint)(signed char)(a >> 8) - (uchar)(b >> 16);
    packed ^= (ushort)a * b + (uint)((short)(b >> 16) * -300) + (~a & b);
    packed += (uchar)-a + (ushort)-b;
    return packed + ((ulong)(ushort)((ushort)a + (ushort)(b << 3)) << 32) + ((short)a < (uchar)b);
})

#define FOUR(X, i) X(i##0) X(i##1) X(i##2) X(i##3)
#define SIXTEEN(X, i) FOUR(X, i##0) FOUR(X, i##1) FOUR(X, i##2) FOUR(X, i##3)
#define MANY(X) SIXTEEN(X, 1) SIXTEEN(X, 2) SIXTEEN(X, 3) SIXTEEN(X, 4) SIXTEEN(X, 5)
#define DECLARE(i) ulong v##i = x += y ^ (i);
#define MIX(i) y += v##i ^= y >> 7;
#define TOTAL(i) y = y * 3 + v##i;

/* Eighty 64-bit values do not fit even at SIMD8, and are written while some lanes are off. */
ON_HOST_AND_DEVICE(spills_under_divergence, {
    MANY(DECLARE)
    for (uint i = 0; i < (x & 3) + n; i++) {
        if (y & 64) {
            MANY(MIX)
        }
        y += i;
    }
    MANY(TOTAL)
    return y;
})

ON_HOST_AND_DEVICE(addresses_that_advance, {
    uint table[96], sum = 0;
    for (uint i = 0; i < 96 - n; i++)
        table[i + n] = x + i * y;
    for (uint i = 0; i < n; i++)
        table[n - 1 - i] = i;
    for (uint row = 0; row < 3; row++) {
        for (uint i = x & 3; i < 5 + n / 2; i += 2)
            sum = sum * 3 + table[row * n + i * (n / 2 + 1)] - table[95 - i - (y & 7)];
    }
    return sum;
})

#define STIR(a) ((a) = ((a) ^ (a) >> 7) * 0x2545f491u + (uint)y)
#define STIR_OFTEN(a) (STIR(a), STIR(a), STIR(a), STIR(a), STIR(a), STIR(a), STIR(a), STIR(a))

/* The last choice needs the one before it, and so cannot share its branch. */
ON_HOST_AND_DEVICE(work_that_one_side_of_a_choice_needs, {
    uint a = x, b = y, c = x >> 32, d = y >> 32;
    STIR_OFTEN(a), STIR_OFTEN(a), STIR_OFTEN(a), STIR(b), STIR(c), STIR(d);
    uint first = x & 16 ? a : 3, second = n & 1 ? b : c, third = n & 1 ? 9 : d;
    uint e = second;
    STIR(e);
    return first + ((ulong)(n & 1 ? e : third) << 32);
})

ON_HOST_AND_DEVICE(a_loop_that_one_side_of_a_choice_needs, {
    uint a = x >> 8, b = 1, i = 0;
    _Pragma("GCC unroll 1") do
    {
        uint c = a;
        STIR(c);
        a = n & 1 ? c : a + i;
        b += a;
    }
    while (++i < 3 + (y & 3))
        ;
    return (x & 4 ? a + b : 5) + n;
})

ON_HOST_AND_DEVICE(variables_that_hand_on_their_values, {
    uint a = x, b = y, c = x >> 32, d = y >> 32, p = 1, q = 2, r = 3;
    _Pragma("GCC unroll 1") for (uint i = 0; i < n + (x & 1); i++)
    {
        uint first = a;
        r += 3 * p + q, p = q, q = b, a = b, b = c, c = d, d = first;
    }
    return a + 3 * b + 5 * c + 7 * d + ((ulong)(p + 9 * q + r) << 32);
})

/* Neighbouring accesses may be joined only where nothing between them can touch the same bytes. */
static void aliased_neighbours_keep_their_order(void **state)
{
    (void)state;
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(global uint * all, uint other) {
                                        global uint *mine = all + 8 * get_global_id(0);
                                        uint first = mine[0];
                                        mine[other] = 50;
                                        mine[4] = first + mine[1];
                                        mine[other + 3] = 60;
                                        mine[5] = mine[other + 4];
                                        mine[6] = mine[4];
                                    }),
                                    "");
    uint numbers[ITEMS][8];
    for (uint i = 0; i < ITEMS * 8; i++)
        numbers[i / 8][i % 8] = i;
    RUN(kernel, RANGE(ITEMS, GROUP), INOUT(numbers), VALUE(cl_uint, 1));
    for (uint i = 0; i < ITEMS; i++) {
        uint expected[8] = {8 * i, 50, 8 * i + 2, 8 * i + 3, 60, 8 * i + 5, 60, 8 * i + 7};
        assert_memory_equal(numbers[i], expected, sizeof expected);
    }
    assert_cl(clReleaseKernel(kernel));
}

/* A choice by a float's sign is one instruction, which must treat zeros and NaN as a comparison
 * does. */
static void choices_by_sign(void **state)
{
    (void)state;
    cl_kernel kernel =
        build_kernel(SOURCE(kernel void k(global float *in, global float4 *out) {
                         float x = in[get_global_id(0)], y = in[get_global_id(0) + 1];
                         out[get_global_id(0)] = (float4)(x > 0 ? y : 2, x >= 0 ? 3 : -y,
                                                          !(x < 0) ? y : 4, x != 0 ? y : 5);
                     }),
                     "");
    cl_float in[] = {1, 0.0f, -1, -0.0f, NAN, 0x1p-149f, -0x1p-149f, -INFINITY, 7}, out[8][4];
    RUN(kernel, RANGE(8, 8), IN(in), OUT(out));
    for (int i = 0; i < 8; i++) {
        float x = in[i], y = in[i + 1];
        float expected[] = {x > 0 ? y : 2, x >= 0 ? 3 : -y, !(x < 0) ? y : 4, x != 0 ? y : 5};
        for (int j = 0; j < 4; j++)
            assert_true(isnan(expected[j]) ? isnan(out[i][j]) : out[i][j] == expected[j]);
    }
    assert_cl(clReleaseKernel(kernel));
}

/* Components that are stored in the order they were loaded in need no copy; the others do. */
static void loaded_vectors_are_stored_again(void **state)
{
    (void)state;
    cl_kernel kernel = build_kernel(
        SOURCE(kernel void k(global uint4 * in, global uint4 * out, global uint2 * pairs) {
            uint i = get_global_id(0);
            uint4 words = in[i];
            out[2 * i] = words;
            if (i & 1)
                out[2 * i + 1] = words.xywz;
            pairs[i] = words.yz;
        }),
        "");
    cl_uint in[ITEMS][4], out[ITEMS][8] = {0}, pairs[ITEMS][2];
    fill_random(in, sizeof in);
    RUN(kernel, RANGE(ITEMS, GROUP), IN(in), INOUT(out), OUT(pairs));
    for (int i = 0; i < ITEMS; i++) {
        assert_memory_equal(out[i], in[i], sizeof in[i]);
        assert_memory_equal(pairs[i], in[i] + 1, sizeof pairs[i]);
        assert_int_equal(out[i][6], i & 1 ? in[i][3] : 0);
    }
    assert_cl(clReleaseKernel(kernel));
}

/* The two parts of a message may not overlap, which only the strict simulator notices. */
static void an_address_is_also_the_data(void **state)
{
    (void)state;
    cl_kernel kernel =
        build_kernel(SOURCE(kernel void k(global uint * a, global uint * b, global uint4 * c) {
                         uint i = get_global_id(0);
                         a[i + 1] = atomic_or(a, 0);
                         b[i] = 4 * i;
                         uint4 entry = c[i];
                         *(global uint4 *)((global char *)c + entry.y) = entry;
                     }),
                     "");
    cl_uint a[ITEMS + 1] = {77}, b[ITEMS], c[2 * ITEMS][4];
    for (uint i = 0; i < 4 * ITEMS; i++)
        c[i / 4][i % 4] = 16 * ITEMS + 4 * i - 4;
    RUN(kernel, RANGE(ITEMS, GROUP), INOUT(a), OUT(b), INOUT(c));
    for (int i = 0; i < ITEMS; i++) {
        assert_int_equal(a[i + 1], 77);
        assert_int_equal(b[i], 4 * i);
        assert_memory_equal(c[ITEMS + i], c[i], sizeof c[i]);
    }
    assert_cl(clReleaseKernel(kernel));
}

#define CLAMP(value, low, high) ((value) < (low) ? (low) : (value) > (high) ? (high) : (value))

ON_HOST_AND_DEVICE(clamps_to_narrow_types, {
    int small = (int)(x & 1023) - 400, large = (int)y >> 14;
    uint bytes = CLAMP(small, 0, 255) | (uint)(uchar)CLAMP(small + (int)n, -128, 127) << 8 |
                 (uint)CLAMP(large >> 8, 0, 255) << 16 | (uint)CLAMP(large >> 9, -128, 127) << 24;
    int words = CLAMP(large, -32768, 32767) * 3 + CLAMP(large + 1, 0, 65535);
    return (ulong)bytes << 32 | (uint)(words + CLAMP(large >> 7, -128, 255));
})

/* Exact quotients, zeros and infinities come out as they would from a true division. */
static void floats_are_divided_by_constants(void **state)
{
    (void)state;
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(global float *in, global float4 *out) {
                                        float x = in[get_global_id(0)];
                                        out[get_global_id(0)] =
                                            (float4)(x / 3, x / -255, -x / 10, x / 0.25f);
                                    }),
                                    "");
    cl_float in[] = {0.0f, -0.0f, INFINITY, -INFINITY, 2550, -7650, 0x1.de2p-90f, 0x1.de2p120f},
             out[8][4];
    RUN(kernel, RANGE(8, 0), IN(in), OUT(out));
    for (int i = 0; i < 8; i++) {
        float expected[] = {in[i] / 3, in[i] / -255, -in[i] / 10, in[i] * 4};
        assert_memory_equal(out[i], expected, sizeof expected);
    }
    assert_cl(clReleaseKernel(kernel));
}

/* The loop overwrites `value` while what was broadcast from it is still needed. */
static void broadcasts_outlive_their_lanes(void **state)
{
    (void)state;
    for (uint width = 8; width <= 32; width *= 2) {
        char options[32];
        snprintf(options, sizeof options, "-DWIDTH=%u", width);
        cl_kernel kernel =
            build_kernel(SOURCE(__attribute__((intel_reqd_sub_group_size(WIDTH))) kernel void k(
                             global uint * a, uint n) {
                             uint value = a[get_global_id(0)], older = 0;
                             for (uint i = 0; i < n; i++) {
                                 uint first = intel_sub_group_shuffle(value, 1);
                                 uint last = intel_sub_group_shuffle(value * 3, WIDTH - 1);
                                 value = (value ^ older) + 1;
                                 value += first * last;
                                 older = last;
                             }
                             a[get_global_id(0)] = value;
                         }),
                         options);
        uint values[32], expected[32];
        fill_random(values, sizeof values);
        memcpy(expected, values, sizeof values);
        for (uint i = 0, older = 0; i < 7; i++) {
            uint first = expected[1], last = expected[width - 1] * 3;
            for (uint lane = 0; lane < width; lane++)
                expected[lane] = (expected[lane] ^ older) + 1 + first * last;
            older = last;
        }
        RUN(kernel, RANGE(width, width), INOUT(values), VALUE(cl_uint, 7));
        assert_memory_equal(values, expected, sizeof values);
        assert_cl(clReleaseKernel(kernel));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(division_by_constants),
        cmocka_unit_test(halves_of_wide_integers),
        cmocka_unit_test(parts_of_dwords),
        cmocka_unit_test(spills_under_divergence),
        cmocka_unit_test(addresses_that_advance),
        cmocka_unit_test(work_that_one_side_of_a_choice_needs),
        cmocka_unit_test(a_loop_that_one_side_of_a_choice_needs),
        cmocka_unit_test(variables_that_hand_on_their_values),
        cmocka_unit_test(aliased_neighbours_keep_their_order),
        cmocka_unit_test(choices_by_sign),
        cmocka_unit_test(loaded_vectors_are_stored_again),
        cmocka_unit_test(an_address_is_also_the_data),
        cmocka_unit_test(clamps_to_narrow_types),
        cmocka_unit_test(floats_are_divided_by_constants),
        cmocka_unit_test(broadcasts_outlive_their_lanes),
    };
    return RUN_OPENCL_TESTS(tests);
}
