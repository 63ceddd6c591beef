/* Work-items that work together: local memory, barriers and atomics. */
#include "tests/support/opencl.h"

#include <string.h>

static void tiled_matrix_product(void **state)
{
    enum {
        ROWS = 48,
        INNER = 80,
        COLUMNS = 64
    };
    static float a[ROWS][INNER], b[INNER][COLUMNS], product[ROWS][COLUMNS];
    /* Small integers keep every sum exact, in any order. */
    for (int k = 0; k < INNER; k++) {
        for (int row = 0; row < ROWS; row++)
            a[row][k] = (int)(next_random() % 41) - 20;
        for (int column = 0; column < COLUMNS; column++)
            b[k][column] = (int)(next_random() % 41) - 20;
    }
    const char *source = SOURCE(kernel void multiply(global const float *a, global const float *b,
                                                     global float *product, int inner) {
        local float tile_a[16][16], tile_b[16][16];
        int x = get_local_id(0), y = get_local_id(1);
        int column = get_global_id(0), row = get_global_id(1), columns = get_global_size(0);
        float sum = 0;
        for (int start = 0; start < inner; start += 16) {
            tile_a[y][x] = a[row * inner + start + x];
            tile_b[y][x] = b[(start + y) * columns + column];
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int k = 0; k < 16; k++)
                sum += tile_a[y][k] * tile_b[k][x];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        product[row * columns + column] = sum;
    });
    cl_kernel kernel = build_kernel(source, NULL);
    RUN(kernel, RANGE_2D(COLUMNS, ROWS, 16, 16), IN(a), IN(b), OUT(product), VALUE(cl_int, INNER));

    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++) {
            float sum = 0;
            for (int k = 0; k < INNER; k++)
                sum += a[row][k] * b[k][column];
            assert_true(product[row][column] == sum);
        }
    }
    assert_cl(clReleaseKernel(kernel));
}

static void reduction(void **state)
{
    static cl_uint numbers[8192];
    fill_random(numbers, sizeof numbers);
    const char *source = SOURCE(
        kernel void sum(global const uint *numbers, global ulong *sums, local ulong *partial) {
            size_t id = get_local_id(0);
            partial[id] = numbers[get_global_id(0)];
            for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
                barrier(CLK_LOCAL_MEM_FENCE);
                if (id < step)
                    partial[id] += partial[id + step];
            }
            if (id == 0)
                sums[get_group_id(0)] = partial[0];
        });
    cl_kernel kernel = build_kernel(source, NULL);
    for (size_t group = 4; group <= 256; group *= 4) {
        static cl_ulong sums[COUNT(numbers)];
        RUN(kernel, RANGE(COUNT(numbers), group), IN(numbers), OUT(sums),
            LOCAL(group * sizeof(cl_ulong)));
        for (size_t i = 0; i < COUNT(numbers); i++)
            sums[i / group] -= numbers[i];
        for (size_t i = 0; i < COUNT(numbers) / group; i++)
            assert_int_equal(sums[i], 0);
    }
    assert_cl(clReleaseKernel(kernel));
}

static void barrier_orders_global_memory(void **state)
{
    cl_int scratch[600], out[600];
    const char *source = SOURCE(kernel void mirror(global int *scratch, global int *out) {
        int id = get_global_id(0), last = get_local_size(0) - 1;
        scratch[id] = id * id;
        barrier(CLK_GLOBAL_MEM_FENCE);
        out[id] = scratch[id + last - 2 * (int)get_local_id(0)];
    });
    cl_kernel kernel = build_kernel(source, NULL);
    RUN(kernel, RANGE(600, 150), OUT(scratch), OUT(out));
    for (int i = 0; i < 600; i++) {
        int other = i + 149 - 2 * (i % 150);
        assert_int_equal(out[i], other * other);
    }
    assert_cl(clReleaseKernel(kernel));
}

static void histogram_with_atomics(void **state)
{
    static cl_uchar bytes[1 << 16];
    cl_uint counts[256] = {0}, expected[256] = {0};
    fill_random(bytes, sizeof bytes);
    for (size_t i = 0; i < sizeof bytes; i++)
        expected[bytes[i]]++;
    const char *source = SOURCE(kernel void count(global const uchar *bytes, global uint *counts) {
        local uint bins[256];
        bins[get_local_id(0)] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&bins[bytes[get_global_id(0)]]);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(&counts[get_local_id(0)], bins[get_local_id(0)]);
    });
    cl_kernel kernel = build_kernel(source, NULL);
    RUN(kernel, RANGE(sizeof bytes, 256), IN(bytes), INOUT(counts));
    assert_memory_equal(counts, expected, sizeof expected);
    assert_cl(clReleaseKernel(kernel));
}

static void each_atomic_operation(void **state)
{
    enum {
        ITEMS = 1000
    };
    cl_int values[ITEMS], tickets[ITEMS];
    cl_int cells[] = {0, 0, INT32_MAX, INT32_MIN, -1, 0, 0, 0}, expected[COUNT(cells)];
    fill_random(values, sizeof values);
    memcpy(expected, cells, sizeof cells);
    for (int i = 0; i < ITEMS; i++) {
        expected[0]++;
        expected[1] -= values[i] >> 12;
        expected[2] = values[i] < expected[2] ? values[i] : expected[2];
        expected[3] = values[i] > expected[3] ? values[i] : expected[3];
        expected[4] &= values[i] | 0x5050;
        expected[5] |= values[i] & 0x0707;
        expected[6] ^= values[i];
        expected[7] += 3;
    }
    const char *source = SOURCE(
        kernel void k(global const int *values, volatile global int *cells, global int *tickets) {
            int value = values[get_global_id(0)], seen;
            tickets[atomic_inc(cells)] = 1;
            atomic_sub(cells + 1, value >> 12);
            atomic_min(cells + 2, value);
            atomic_max(cells + 3, value);
            atomic_and(cells + 4, value | 0x5050);
            atomic_or(cells + 5, value & 0x0707);
            atomic_xor(cells + 6, value);
            do
                seen = cells[7];
            while (atomic_cmpxchg(cells + 7, seen, seen + 3) != seen);
        });
    cl_kernel kernel = build_kernel(source, NULL);
    RUN(kernel, RANGE(ITEMS, 0), IN(values), INOUT(cells), OUT(tickets));
    assert_memory_equal(cells, expected, sizeof expected);
    for (int i = 0; i < ITEMS; i++)
        assert_int_equal(tickets[i], 1);
    assert_cl(clReleaseKernel(kernel));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiled_matrix_product),         cmocka_unit_test(reduction),
        cmocka_unit_test(barrier_orders_global_memory), cmocka_unit_test(histogram_with_atomics),
        cmocka_unit_test(each_atomic_operation),
    };
    return RUN_OPENCL_TESTS(tests);
}
