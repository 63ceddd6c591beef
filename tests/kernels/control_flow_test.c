/* Functions whose text is both C and OpenCL C: the device must agree with the host on each input.
 */
#include "tests/support/opencl.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/types.h>

static void compare(const char *body, uint (*reference)(uint x, uint n))
{
    char *source;
    assert_true(asprintf(&source,
                         "uint function(uint x, uint n) %s\n"
                         "kernel void each(global uint *x, uint n)\n"
                         "{ x[get_global_id(0)] = function(x[get_global_id(0)], n); }",
                         body) > 0);
    cl_kernel kernel = build_kernel(source, NULL);
    for (uint n = 0; n < 20; n += 9) {
        uint inputs[300], results[300];
        for (uint i = 0; i < COUNT(inputs); i++)
            inputs[i] = results[i] = i < 100 ? i : next_random();
        RUN(kernel, RANGE(COUNT(inputs), 50), INOUT(results), VALUE(uint, n));
        for (size_t i = 0; i < COUNT(inputs); i++)
            assert_int_equal(results[i], reference(inputs[i], n));
    }
    assert_cl(clReleaseKernel(kernel));
    free(source);
}

/* `x` differs between work-items and `n` does not. */
#define CASE(name, ...)                                                                   \
    static uint name##_on_host(uint x, uint n) __VA_ARGS__ static void name(void **state) \
    {                                                                                     \
        compare(#__VA_ARGS__, name##_on_host);                                            \
    }

CASE(nested_branches, {
    if (x & 1) {
        if (n > 5)
            return x / 3;
        x = x & 2 ? x * 7 : x % 11;
    } else if (x & 4) {
        return n;
    }
    return x + 1;
})

CASE(divergent_loop, {
    uint steps = n;
    for (x = x % 1000 + 1; x != 1; steps++)
        x = x & 1 ? 3 * x + 1 : x / 2;
    return steps;
})

CASE(uniform_counter_leaves_divergent_loop, {
    uint i = 0;
    while (i < 40 && (x >> (i % 32) & 3) != 3)
        i += n + 1;
    return i;
})

CASE(break_continue_return, {
    uint sum = 0;
    for (uint i = 0; i < n + 3; i++) {
        if ((x >> i & 7) == 0)
            continue;
        for (uint j = 0; j < (x & 15); j++) {
            sum += i * j + 1;
            if (sum % 13 == 5)
                break;
            if (sum % 101 == 7)
                return ~sum;
        }
    }
    return sum;
})

CASE(switch_with_fall_through, {
    switch (x % 9) {
    case 0:
        x += 5;
        __attribute__((fallthrough));
    case 1:
        x *= n;
        break;
    case 4:
        return 77;
    case 7:
        while (x > 100)
            x /= 5;
        break;
    default:
        x = ~x;
    }
    return x;
})

CASE(jump_into_a_loop, {
    uint left = x % 7 + n;
    if (x & 8)
        goto inside;
    while (left) {
        left--;
        x = x * 5 + 1;
    inside:
        x ^= x >> 3;
    }
    return x;
})

CASE(values_swap_around_a_loop, {
    uint a = x, b = n, c = 1;
    for (uint i = 0; i < x % 6; i++) {
        uint first = a;
        a = b;
        b = c;
        c = first;
    }
    return a + 3 * b + 5 * c;
})

CASE(private_array_sort, {
    uint list[12];
    for (uint i = 0; i < 12; i++) {
        uint at = i;
        x = x * 1664525 + 1013904223;
        for (; at > 0 && list[at - 1] > x; at--)
            list[at] = list[at - 1];
        list[at] = x;
    }
    return list[n % 12] - list[x % 12];
})

CASE(large_private_array, {
    ushort counts[600] = {0};
    for (uint i = 0; i < 50; i++)
        counts[(x + i * i * n) % 600] += i;
    return counts[x % 600] + counts[(x + 4 * n) % 600] * 1000u;
})

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_branches),
        cmocka_unit_test(divergent_loop),
        cmocka_unit_test(uniform_counter_leaves_divergent_loop),
        cmocka_unit_test(break_continue_return),
        cmocka_unit_test(switch_with_fall_through),
        cmocka_unit_test(jump_into_a_loop),
        cmocka_unit_test(values_swap_around_a_loop),
        cmocka_unit_test(private_array_sort),
        cmocka_unit_test(large_private_array),
    };
    return RUN_OPENCL_TESTS(tests);
}
