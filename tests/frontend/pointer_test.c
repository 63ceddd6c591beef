/* Pointers of every origin, and the loads and stores that are merged or split behind them. */
#include "tests/support/opencl.h"

#include <string.h>

#define ITEMS 24

static void generic_pointers_reach_each_memory(void **state)
{
    (void)state;
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(global int *out) {
                                        local int shared[24];
                                        int id = get_global_id(0), own = 100;
                                        shared[id] = 200;
                                        out[2 * id] = 300;
                                        int *choices[] = {&own, &shared[id], &out[2 * id]};
                                        int *chosen = choices[id % 3];
                                        *chosen += id;
                                        out[2 * id + 1] = own + shared[id] +
                                                          1000 * (to_private(chosen) != 0) +
                                                          2000 * (to_local(chosen) != 0) +
                                                          3000 * (to_global(chosen) != 0);
                                    }),
                                    "-cl-std=CL3.0");
    cl_int out[ITEMS][2];
    RUN(kernel, RANGE(ITEMS, ITEMS), OUT(out));
    for (int id = 0; id < ITEMS; id++) {
        assert_int_equal(out[id][0], 300 + (id % 3 == 2 ? id : 0));
        assert_int_equal(out[id][1], 300 + (id % 3 == 2 ? 0 : id) + 1000 * (id % 3 + 1));
    }
    clReleaseKernel(kernel);
}

static void the_first_variable_is_not_null(void **state)
{
    (void)state;
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(global int *out, int zero) {
                                        local int shared[4];
                                        int own[4] = {1, 2, 3, 4};
                                        local int *volatile a = zero ? 0 : shared;
                                      private
                                        int *volatile b = zero ? 0 : own;
                                        local int *volatile none = zero ? shared : 0;
                                        out[0] = (a != 0) + 2 * (b != 0) + 4 * (none == 0);
                                        out[1] = b[zero] + (int)(b + 3 - own);
                                    }),
                                    NULL);
    cl_int out[2];
    RUN(kernel, RANGE(1, 1), OUT(out), VALUE(cl_int, 0));
    assert_int_equal(out[0], 7);
    assert_int_equal(out[1], 4);
    clReleaseKernel(kernel);
}

static void pointers_may_change_buffer_and_run_backwards(void **state)
{
    (void)state;
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(global int *a, global int *b, int n) {
                                        for (global int *p = a + n - 1; p >= a; p--)
                                            *p = p - a;
                                        for (int i = 0; i < n; i++) {
                                            *(global int *)((ulong)b + 4 * i) += a[i];
                                            global int *other = a;
                                            a = b;
                                            b = other;
                                        }
                                    }),
                                    NULL);
    cl_int a[4] = {0}, b[4] = {10, 20, 30, 40};
    RUN(kernel, RANGE(1, 1), INOUT(a), INOUT(b), VALUE(cl_int, 4));
    assert_memory_equal(a, ((cl_int[]){0, 21, 2, 43}), sizeof a);
    assert_memory_equal(b, ((cl_int[]){10, 20, 32, 40}), sizeof b);
    clReleaseKernel(kernel);
}

static void each_lane_chooses_its_buffer(void **state)
{
    (void)state;
    cl_kernel kernel =
        build_kernel(SOURCE(kernel void k(global int *a, global int *b, global int *out) {
                         int i = get_global_id(0);
                         global int *middle = i % 3 ? a + 1 : b + 2;
                         out[i] = middle[i - 1] + 10 * middle[i] + 100 * middle[i + 1];
                     }),
                     NULL);
    cl_int a[] = {1, 2, 3, 4, 5, 6, 7}, b[] = {9, 8, 7, 6, 5, 4, 3}, out[4];
    RUN(kernel, RANGE(4, 4), IN(a), IN(b), OUT(out));
    assert_memory_equal(out, ((cl_int[]){678, 432, 543, 345}), sizeof out);
    clReleaseKernel(kernel);
}

static void one_buffer_may_be_two_arguments(void **state)
{
    (void)state;
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(global int *to, global const int *from) {
                                        for (int i = 0; i < 3; i++)
                                            to[i + 1] = from[i] + 1;
                                    }),
                                    NULL);
    cl_int numbers[4] = {5, 0, 0, 0};
    cl_mem buffer = make_buffer(sizeof numbers, numbers);
    RUN(kernel, RANGE(1, 1), VALUE(cl_mem, buffer), VALUE(cl_mem, buffer));
    read_buffer(buffer, sizeof numbers, numbers);
    assert_memory_equal(numbers, ((cl_int[]){5, 6, 7, 8}), sizeof numbers);
    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
}

static void restrict_does_not_hide_a_barrier(void **state)
{
    (void)state;
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(global int *restrict a) {
                                        int before = a[0];
                                        barrier(CLK_GLOBAL_MEM_FENCE);
                                        if (get_global_id(0) == 63)
                                            *a = 9;
                                        barrier(CLK_GLOBAL_MEM_FENCE);
                                        a[1 + get_global_id(0)] = a[0] - before;
                                    }),
                                    NULL);
    cl_int a[65] = {2};
    RUN(kernel, RANGE(64, 64), INOUT(a));
    for (size_t i = 1; i < COUNT(a); i++)
        assert_int_equal(a[i], 7);
    clReleaseKernel(kernel);
}

static void packed_structures_move_whole(void **state)
{
    (void)state;
    cl_kernel kernel =
        build_kernel(SOURCE(
                         typedef struct __attribute__((packed)) {
                             char tag;
                             long number;
                             short pair[2];
                             char rest[200];
                         } record;
                         kernel void k(global record * to, global const record *from) {
                             record copy = from[get_global_id(0)];
                             copy.number += copy.tag;
                             copy.rest[get_global_id(0)] = 0;
                             to[get_global_id(0)] = copy;
                         }),
                     NULL);
    struct __attribute__((packed)) {
        int8_t tag;
        uint64_t number;
        int16_t pair[2];
        char rest[200];
    } from[ITEMS], to[ITEMS];
    fill_random(from, sizeof from);
    RUN(kernel, RANGE(ITEMS, 0), OUT(to), IN(from));
    for (int id = 0; id < ITEMS; id++) {
        from[id].number += from[id].tag;
        from[id].rest[id] = 0;
    }
    assert_memory_equal(to, from, sizeof to);
    clReleaseKernel(kernel);
}

static void merged_accesses_keep_their_order(void **state)
{
    (void)state;
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(global uchar * all, int one) {
                                        global uchar *p = all + 12 * get_global_id(0);
                                        p[0] = p[1] + 1;
                                        p[one] = 50;
                                        p[2] = p[1] + 1;
                                        *(global ushort *)(p + 4) = 0x0201;
                                        p[5] += p[4];
                                        vstore3(vload3(0, p), 0, p + 7);
                                    }),
                                    NULL);
    cl_uchar all[ITEMS][12];
    memset(all, 7, sizeof all);
    RUN(kernel, RANGE(ITEMS, 0), INOUT(all), VALUE(cl_int, 1));
    for (int id = 0; id < ITEMS; id++)
        assert_memory_equal(all[id], ((cl_uchar[]){8, 50, 51, 7, 1, 3, 7, 8, 50, 51, 7, 7}), 12);
    clReleaseKernel(kernel);
}

static void a_load_never_rises_above_a_store_that_sinks(void **state)
{
    (void)state;
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(global int *p) {
                                        ((global short *)p)[0] = 0x1234;
                                        ((global short *)p)[1] = 0;
                                        p[1] += 1;
                                        p[4] = p[0];
                                    }),
                                    NULL);
    cl_int p[5] = {0, 5};
    RUN(kernel, RANGE(1, 1), INOUT(p));
    assert_memory_equal(p, ((cl_int[]){0x1234, 6, 0, 0, 0x1234}), sizeof p);
    clReleaseKernel(kernel);
}

static void a_vector_may_hold_addresses(void **state)
{
    (void)state;
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(global ulong2 * out) {
                                        local int pair[2];
                                        *out = (ulong2)((ulong)&pair[0], (ulong)&pair[1]);
                                    }),
                                    NULL);
    cl_ulong out[2];
    RUN(kernel, RANGE(1, 1), OUT(out));
    assert_int_equal(out[1] - out[0], sizeof(cl_int));
    clReleaseKernel(kernel);
}

static void variables_may_point_to_each_other(void **state)
{
    (void)state;
    cl_kernel kernel = build_kernel(
        SOURCE(global int counts[4]; constant char *constant words[] = {"ab", "cd"};
               global int *global third = &counts[2]; kernel void k(global int *out, int i) {
                   *third += words[i][1];
                   *out = counts[2];
               }),
        "-cl-std=CL3.0");
    cl_int out[1];
    RUN(kernel, RANGE(1, 1), OUT(out), VALUE(cl_int, 0));
    RUN(kernel, RANGE(1, 1), OUT(out), VALUE(cl_int, 1));
    assert_int_equal(out[0], 'b' + 'd');
    clReleaseKernel(kernel);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(generic_pointers_reach_each_memory),
        cmocka_unit_test(the_first_variable_is_not_null),
        cmocka_unit_test(pointers_may_change_buffer_and_run_backwards),
        cmocka_unit_test(each_lane_chooses_its_buffer),
        cmocka_unit_test(one_buffer_may_be_two_arguments),
        cmocka_unit_test(restrict_does_not_hide_a_barrier),
        cmocka_unit_test(packed_structures_move_whole),
        cmocka_unit_test(merged_accesses_keep_their_order),
        cmocka_unit_test(a_load_never_rises_above_a_store_that_sinks),
        cmocka_unit_test(a_vector_may_hold_addresses),
        cmocka_unit_test(variables_may_point_to_each_other),
    };
    return RUN_OPENCL_TESTS(tests);
}
