/* Launching: sizes, work-item functions, arguments, and the life of the objects involved. */
#include "tests/support/opencl.h"

#include <string.h>

static void vector_add(void **state)
{
    static const size_t sizes[][2] = {{1, 1},    {1, 0},    {7, 1},      {21, 7},
                                      {99, 33},  {255, 0},  {255, 255},  {256, 256},
                                      {1021, 0}, {4096, 0}, {4096, 256}, {4095, 13}};
    static float a[4097], b[4097], sum[4097];
    const char *source =
        SOURCE(kernel void add(global const float *a, global const float *b, global float *sum) {
            size_t i = get_global_id(0);
            sum[i] = a[i] + b[i];
        });
    cl_kernel kernel = build_kernel(source, NULL);

    for (size_t launch = 0; launch < COUNT(sizes); launch++) {
        for (size_t i = 0; i < COUNT(sum); i++) {
            a[i] = (float)(next_random() % 10000) / 7;
            b[i] = (float)(next_random() % 10000) / -3;
            sum[i] = -1;
        }
        RUN(kernel, RANGE(sizes[launch][0], sizes[launch][1]), IN(a), IN(b), INOUT(sum));
        for (size_t i = 0; i < COUNT(sum); i++)
            assert_true(sum[i] == (i < sizes[launch][0] ? a[i] + b[i] : -1));
    }

    assert_cl(clReleaseKernel(kernel));
    opencl_close(state);
    assert_cl(clUnloadPlatformCompiler(opencl.platform));
    opencl_open(state);
}

static void work_item_functions(void **state)
{
    struct range range = {.global = {10, 6, 4}, .local = {5, 3, 2}, .offset = {100, 20, 3}};
    static cl_uint answers[4][6][10][3][8];
    const char *source = SOURCE(kernel void ask(global uint8 * answers) {
        size_t item = 0;
        for (int d = 2; d >= 0; d--)
            item = item * get_global_size(d) + get_global_id(d) - get_global_offset(d);
        for (uint d = 0; d < get_work_dim(); d++)
            answers[item * 3 + d] =
                (uint8)(get_global_id(d), get_local_id(d), get_group_id(d), get_global_size(d),
                        get_local_size(d), get_num_groups(d), get_global_offset(d), d);
    });
    cl_kernel kernel = build_kernel(source, NULL);
    RUN(kernel, range, OUT(answers));

    for (cl_uint item = 0; item < 240; item++) {
        cl_uint at[3] = {item % 10, item / 10 % 6, item / 60};
        for (cl_uint d = 0; d < 3; d++) {
            cl_uint global = range.global[d], local = range.local[d], offset = range.offset[d];
            cl_uint expected[8] = {at[d] + offset, at[d] % local,  at[d] / local, global,
                                   local,          global / local, offset,        d};
            assert_memory_equal(answers[at[2]][at[1]][at[0]][d], expected, sizeof expected);
        }
    }
    assert_cl(clReleaseKernel(kernel));
}

static void arguments_by_value(void **state)
{
    struct record {
        cl_char tag;
        cl_long big;
        cl_short list[3];
    };
    cl_long seen[10];
    const char *source = SOURCE(
        struct record {
            char tag;
            long big;
            short list[3];
        };
        kernel void echo(char c, global long *seen, ushort s, long l, float f, int3 v, uchar u,
                         struct record r, int i) {
            seen[0] = c;
            seen[1] = s;
            seen[2] = l;
            seen[3] = f * 4;
            seen[4] = v.x;
            seen[5] = v.z;
            seen[6] = u;
            seen[7] = r.tag;
            seen[8] = r.big;
            seen[9] = r.list[i];
        });
    cl_kernel kernel = build_kernel(source, NULL);
    RUN(kernel, RANGE(1, 1), VALUE(cl_char, -5), OUT(seen), VALUE(cl_ushort, 65000),
        VALUE(cl_long, -0x123456789ab), VALUE(cl_float, 2.25f), VALUE(cl_int3, {{7, 8, -9}}),
        VALUE(cl_uchar, 200), VALUE(struct record, {-3, 1L << 40, {11, 12, -13}}),
        VALUE(cl_int, 2));
    cl_long expected[] = {-5, 65000, -0x123456789ab, 9, 7, -9, 200, -3, 1L << 40, -13};
    assert_memory_equal(seen, expected, sizeof expected);
    assert_cl(clReleaseKernel(kernel));
}

static void launches_see_earlier_results(void **state)
{
    cl_uint numbers[64], expected[64];
    fill_random(numbers, sizeof numbers);
    cl_mem buffers[2] = {make_buffer(sizeof numbers, numbers), make_buffer(sizeof numbers, NULL)};
    const char *source =
        SOURCE(kernel void turn(global const uint *from, global uint *to, uint round) {
            to[get_global_id(0)] = from[(get_global_id(0) + 17) % 64] * 3 + round;
        });
    cl_kernel kernel = build_kernel(source, NULL);
    for (cl_uint round = 0; round < 20; round++) {
        assert_cl(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[round % 2]));
        assert_cl(clSetKernelArg(kernel, 1, sizeof(cl_mem), &buffers[1 - round % 2]));
        assert_cl(clSetKernelArg(kernel, 2, sizeof round, &round));
        assert_cl(clEnqueueNDRangeKernel(opencl.queue, kernel, 1, NULL, (size_t[]){64},
                                         (size_t[]){8}, 0, NULL, NULL));
        for (int i = 0; i < 64; i++)
            expected[i] = numbers[(i + 17) % 64] * 3 + round;
        memcpy(numbers, expected, sizeof numbers);
    }
    read_buffer(buffers[0], sizeof numbers, numbers);
    assert_memory_equal(numbers, expected, sizeof expected);
    assert_cl(clReleaseMemObject(buffers[0]));
    assert_cl(clReleaseMemObject(buffers[1]));
    assert_cl(clReleaseKernel(kernel));
}

static void syntax_error_names_line_and_column(void **state)
{
    const char *source = "kernel void broken(global int *a)\n{\n    a[0] = 1 +;\n}\n";
    char log[4096];
    cl_program program = clCreateProgramWithSource(opencl.context, 1, &source, NULL, NULL);
    assert_int_equal(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    assert_cl(
        clGetProgramBuildInfo(program, opencl.device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    assert_non_null(strstr(log, ":3:15: error: expected expression"));
    assert_cl(clReleaseProgram(program));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vector_add),
        cmocka_unit_test(work_item_functions),
        cmocka_unit_test(arguments_by_value),
        cmocka_unit_test(launches_see_earlier_results),
        cmocka_unit_test(syntax_error_names_line_and_column),
    };
    return RUN_OPENCL_TESTS(tests);
}
