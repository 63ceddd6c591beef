/* Private arrays with variable indices: small ones stay in registers, large ones go to scratch. */
#include "tests/backend/compare.h"

ON_HOST_AND_DEVICE(uniform_indices_under_a_divergent_branch, {
    uint words[12];
    for (uint i = 0; i < 12; i++)
        words[i] = x >> i;
    for (uint i = 1; i <= n; i++) {
        if (y >> i & 1)
            words[i - 1] += words[i + 1] * 3;
    }
    return words[n] + ((ulong)words[10 - n] << 32);
})

/* The lanes that skip the write hold indices too, and must not use them. */
ON_HOST_AND_DEVICE(only_active_lanes_write, {
    uint counts[9] = {0};
    for (uint i = 0; i < n + (x & 3); i++) {
        uint place = y >> 4 * i & 15;
        if (place < 9)
            counts[place] = counts[8 - place] + i + 1;
    }
    ulong sum = 0;
    for (uint i = 0; i < 9; i++)
        sum = sum * 101 + counts[i];
    return sum;
})

/* These go to scratch. */
ON_HOST_AND_DEVICE(tallies_of_bytes_and_words, {
    uchar bytes[13] = {0};
    short words[7] = {0};
    for (uint i = 0; i < 30 + n; i++) {
        bytes[(x >> i) % 13] += 37;
        words[(y >> i) % 7] -= 999;
    }
    return bytes[y % 13] + bytes[n] * 256 + words[x % 7] * 65536l;
})

/* With this many reads for each write, the arrays stay in the registers. */
ON_HOST_AND_DEVICE(elements_of_every_size, {
    uchar bytes[11];
    short words[6];
    ulong longs[5];
    for (uint i = 0; i < 11; i++) {
        bytes[i] = x >> 5 * i;
        words[i % 6] = y >> 5 * i;
        longs[i % 5] = x * i + y;
    }
    for (uint i = 0; i < n; i++) {
        bytes[(y >> i) % 11] = bytes[i] + bytes[(x >> i) % 11];
        words[(x >> i) % 6] = words[(y >> i) % 6] ^ bytes[i + 1];
        longs[bytes[i] % 5] = longs[(x >> i) % 5] + words[(x >> i) % 6] * bytes[x % 11];
    }
    return longs[x % 5] + bytes[y % 11] + words[n % 6] + longs[n % 5];
})

/* A value converted from a double is strided, so at sixteen lanes it spans four registers. */
ON_HOST_AND_DEVICE(strided_values_at_a_uniform_index, {
    uint words[12];
    for (uint i = 0; i < 12; i++)
        words[i] = i;
    for (uint i = 0; i <= n; i++)
        words[i * 5 % 12] = (uint)((double)(y >> (40 + i)) * 1.5);
    return words[x % 12];
})

/* The array is first mentioned inside the loop, and carries values around it. */
ON_HOST_AND_DEVICE(an_array_outlives_an_iteration, {
    uint stack[8];
    ulong sum = 0;
    for (uint i = 0, depth = 0; i < 20 + n; i++) {
        if (depth == 8 || (depth && x >> i & 1))
            sum = sum * 7 + stack[--depth];
        else
            stack[depth++] = y / (i + 1);
    }
    return sum;
})

ON_HOST_AND_DEVICE(too_large_for_the_registers, {
    uint words[300];
    for (uint i = 0; i < 300; i++)
        words[i] = x * i;
    words[y % 300] = n;
    return words[x % 300] + words[y % 300 ^ 1];
})

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uniform_indices_under_a_divergent_branch),
        cmocka_unit_test(only_active_lanes_write),
        cmocka_unit_test(tallies_of_bytes_and_words),
        cmocka_unit_test(elements_of_every_size),
        cmocka_unit_test(strided_values_at_a_uniform_index),
        cmocka_unit_test(an_array_outlives_an_iteration),
        cmocka_unit_test(too_large_for_the_registers),
    };
    return RUN_OPENCL_TESTS(tests);
}
