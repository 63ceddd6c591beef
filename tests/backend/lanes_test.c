/* Control flow in which lanes part and meet, and the values that must survive it. */
#include "tests/backend/compare.h"

ON_HOST_AND_DEVICE(uniform_counter_leaves_a_divergent_loop, {
    uint i = 0, shared = n;
    for (; (x >> i & 3) && i < 40; i++)
        shared = shared * 5 + i;
    return (ulong)shared << 8 | i;
})

ON_HOST_AND_DEVICE(boolean_leaves_a_divergent_loop, {
    bool odd, late;
    uint i = 0;
    do {
        odd = x >> i & 1;
        late = i++ > n;
    } while (y >> i & 1 && i < 30);
    return odd ? (late ? x / 3 : x * y) : late ? y % 1000 : 7;
})

ON_HOST_AND_DEVICE(uniform_branch_passes_a_join, {
    uint a = n, b = x;
    if (x & 1) {
        b = b / ((uint)y | 1);
        if (n > 3)
            goto late;
        a += 100;
    }
    b = b % (a + 3) + b / 7;
    a *= 3;
late:
    return (ulong)a << 32 | b;
})

ON_HOST_AND_DEVICE(exits_from_nested_loops, {
    ulong sum = 0;
    for (uint i = 0; i < n + 2; i++) {
        for (uint j = 0; j < (y >> i & 7); j++) {
            if ((x >> (i + j) & 15) == 0)
                return sum + i;
            if ((x >> j & 7) == i)
                goto next;
            if (j == n)
                break;
            sum = sum * 31 + j;
        }
        sum ^= y;
    next:;
    }
    return sum;
})

/* The high half of `wide` is zero on one path and has no value yet on the other. */
ON_HOST_AND_DEVICE(jump_into_a_loop, {
    ulong wide = y;
    uint i = 0;
    if (x & 1)
        goto inside;
    for (; i < 3 + (x >> 8 & 3); i++) {
        wide = n / (i + 1);
    inside:
        x = x * 3 + wide % 1000;
    }
    return wide ^ x;
})

ON_HOST_AND_DEVICE(variables_trade_places, {
    uint a = x, b = y, c = n, d = 1, e = 2;
    for (uint i = 0; i < (x >> 40 & 7) + n; i++) {
        uint first = a, old = d;
        a = b;
        b = c;
        c = first + i;
        d = e;
        e = old;
    }
    return a + 3ul * b + 1000003ul * c + ((ulong)d << 60);
})

ON_HOST_AND_DEVICE(choices_within_choices, {
    uint a = x, b = y;
    if (a & 1) {
        if (b & 2)
            a = a / (b | 1) + 1;
        else
            b = b / (a | 1) * n;
    } else {
        while (b & 4) {
            if (a & 8)
                a = b % (a | 1);
            else
                a = a / (n + 1) + 8;
            b >>= 1;
        }
    }
    return (ulong)a << 32 | b;
})

/* With every lane gone, the thread passes two joins, of which the second was predicated away. */
static void no_lane_means_no_uniform_store(void **state)
{
    (void)state;
    cl_kernel kernel =
        build_kernel(SOURCE(kernel void k(global uint * numbers, global uint * seen) {
                         uint i = get_global_id(0), x = numbers[i];
                         if (x < 5) {
                             numbers[i] = 1000 / (x + 1);
                             if (x < 2)
                                 return;
                             numbers[i + 1] /= x;
                         }
                         if (x == 9)
                             numbers[i] = x;
                         *seen = 1;
                     }),
                     "");
    cl_uint numbers[ITEMS] = {0}, seen[1] = {0};
    RUN(kernel, RANGE(ITEMS, GROUP), INOUT(numbers), INOUT(seen));
    assert_int_equal(numbers[ITEMS - 1], 1000);
    assert_int_equal(seen[0], 0);
    assert_cl(clReleaseKernel(kernel));
}

/* Each lane adds to the same counters, and must still get a range of its own. */
static void lanes_share_an_atomic(void **state)
{
    (void)state;
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(global int *totals, global uchar *taken) {
                                        int i = get_global_id(0);
                                        if (i % 3 == 0)
                                            return;
                                        taken[atomic_inc(totals)]++;
                                        int first = -atomic_sub(totals + 1, i % 3);
                                        for (int j = 0; j < i % 3; j++)
                                            taken[first + j + 80] += 2;
                                        atomic_min(totals + 2, 50 - i);
                                        atomic_xor(totals + 3, i * i);
                                    }),
                                    "");
    cl_int totals[4] = {0}, expected[4] = {80, -120, 50 - (ITEMS - 1), 0};
    cl_uchar taken[200] = {0};
    RUN(kernel, RANGE(ITEMS, GROUP), INOUT(totals), INOUT(taken));
    for (int i = 0; i < ITEMS; i++)
        expected[3] ^= i % 3 ? i * i : 0;
    assert_memory_equal(totals, expected, sizeof totals);
    for (size_t i = 0; i < COUNT(taken); i++)
        assert_int_equal(taken[i], i < 80 ? 1 : 2);
    assert_cl(clReleaseKernel(kernel));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uniform_counter_leaves_a_divergent_loop),
        cmocka_unit_test(boolean_leaves_a_divergent_loop),
        cmocka_unit_test(uniform_branch_passes_a_join),
        cmocka_unit_test(exits_from_nested_loops),
        cmocka_unit_test(jump_into_a_loop),
        cmocka_unit_test(variables_trade_places),
        cmocka_unit_test(choices_within_choices),
        cmocka_unit_test(no_lane_means_no_uniform_store),
        cmocka_unit_test(lanes_share_an_atomic),
    };
    return RUN_OPENCL_TESTS(tests);
}
