/* What the runtime decides about a launch: its groups, its variant and the state around it. */
#include "tests/api/handles.h"

static void set_buffer(cl_kernel kernel, cl_uint index, cl_mem buffer)
{
    assert_cl(clSetKernelArg(kernel, index, sizeof buffer, &buffer));
}

static void smaller_last_groups_on_every_axis(void **state)
{
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(global uint * out) {
                                        out[get_global_linear_id()] +=
                                            get_local_size(0) | get_local_size(1) << 4 |
                                            get_local_size(2) << 8 | get_group_id(0) << 12 |
                                            get_group_id(1) << 16 | get_group_id(2) << 20;
                                    }),
                                    "-cl-std=CL3.0");
    static cl_uint out[7][8][11];
    RUN(kernel, ((struct range){{11, 8, 7}, {4, 3, 2}, {5, 6, 7}}), INOUT(out));
    for (unsigned z = 0; z < 7; z++)
        for (unsigned y = 0; y < 8; y++)
            for (unsigned x = 0; x < 11; x++)
                assert_int_equal(out[z][y][x], (x < 8 ? 4 : 3) | (y < 6 ? 3 : 2) << 4 |
                                                   (z < 6 ? 2 : 1) << 8 | x / 4 << 12 |
                                                   y / 3 << 16 | z / 2 << 20);
    assert_cl(clReleaseKernel(kernel));
}

/* Enough to fill several arenas and to outrun the GPU, with state that changes all the time. */
static void thousands_of_launches_keep_their_own_arguments(void **state)
{
    cl_kernel kernel = build_kernel(APPEND_SOURCE, NULL);
    cl_mem values[7];
    cl_uint expected[COUNT(values)] = {0};
    for (size_t i = 0; i < COUNT(values); i++)
        values[i] = make_buffer(4, &expected[i]);
    for (int launch = 0; launch < 3000; launch++) {
        cl_uint which = next_random() % COUNT(values), digit = next_random() % 3;
        expected[which] = 3 * expected[which] + digit;
        assert_cl(clReleaseEvent(append(opencl.queue, kernel, values[which], digit, NULL)));
        if (launch > 2800)
            assert_cl(clFlush(opencl.queue));
    }
    for (size_t i = 0; i < COUNT(values); i++) {
        assert_int_equal(value_of(values[i]), expected[i]);
        assert_cl(clReleaseMemObject(values[i]));
    }
    assert_cl(clReleaseKernel(kernel));
}

static void one_buffer_as_two_arguments(void **state)
{
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(global int *a, global int *b) {
                                        int first = b[0];
                                        a[0] = first + 1;
                                        a[1] = b[0];
                                    }),
                                    NULL);
    cl_int numbers[2] = {5, 0};
    cl_mem buffer = make_buffer(sizeof numbers, numbers);
    set_buffer(kernel, 0, buffer);
    set_buffer(kernel, 1, buffer);
    assert_cl(clEnqueueTask(opencl.queue, kernel, NO_EVENTS));
    read_buffer(buffer, sizeof numbers, numbers);
    assert_int_equal(numbers[1], 6);
    assert_cl(clReleaseMemObject(buffer) | clReleaseKernel(kernel));
}

static void ids_past_32_bits_and_null_buffers(void **state)
{
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(global ulong * out, global int *absent) {
                                        out[get_global_id(0) - get_global_offset(0)] =
                                            absent ? *absent : get_global_id(0);
                                    }),
                                    NULL);
    cl_ulong ids[4];
    cl_mem out = make_buffer(sizeof ids, NULL);
    set_buffer(kernel, 0, out);
    set_buffer(kernel, 1, NULL);
    assert_cl(clEnqueueNDRangeKernel(opencl.queue, kernel, 1, SIZES(0xfffffffe), SIZES(4), NULL,
                                     NO_EVENTS));
    read_buffer(out, sizeof ids, ids);
    assert_int_equal(ids[3], 0x100000001);
    assert_cl(clReleaseMemObject(out) | clReleaseKernel(kernel));
}

/* Only the simulator leaves untouched pages unallocated; elsewhere this takes 5 GiB of memory. */
static void a_buffer_past_4_gib(void **state)
{
    const size_t size = 5ull << 30;
    cl_ulong largest;
    assert_cl(clGetDeviceInfo(opencl.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest,
                              NULL));
    if (largest < size || !is_simulated())
        skip();
    cl_kernel kernel = build_kernel(
        SOURCE(kernel void k(global uint * a, uint digit) { a[(5ul << 28) - 1] = digit; }), NULL);
    cl_mem buffer = make_buffer(size, NULL);
    cl_uint last;
    assert_cl(clReleaseEvent(append(opencl.queue, kernel, buffer, 9, NULL)));
    assert_cl(clEnqueueReadBuffer(opencl.queue, buffer, CL_TRUE, size - 4, 4, &last, NO_EVENTS));
    assert_int_equal(last, 9);
    assert_cl(clReleaseMemObject(buffer) | clReleaseKernel(kernel));
}

static void scratch_and_local_memory_grow_within_a_batch(void **state)
{
    const char *source = SOURCE(kernel void k(global uint * value, uint digit) {
        uint own[SIZE];
        local uint shared[SIZE];
        for (int i = 0; i < SIZE; i++)
            shared[i] = own[i] = *value + i;
        *value = own[(*value + digit) % SIZE] + shared[digit];
    });
    static const cl_uint sizes[] = {40, 300, 1500, 40};
    static const char *const options[] = {"-DSIZE=40", "-DSIZE=300", "-DSIZE=1500", "-DSIZE=40"};
    cl_uint expected = 1;
    cl_mem value = make_buffer(4, &expected);
    for (size_t i = 0; i < COUNT(sizes); i++) {
        cl_kernel kernel = build_kernel(source, options[i]);
        assert_cl(clReleaseEvent(append(opencl.queue, kernel, value, 33, NULL)) |
                  clReleaseKernel(kernel));
        expected = 2 * expected + (expected + 33) % sizes[i] + 33;
    }
    assert_int_equal(value_of(value), expected);
    assert_cl(clReleaseMemObject(value));
}

static void the_sampler_sees_what_the_last_kernel_wrote(void **state)
{
    cl_program program = build_program(
        SOURCE(
            kernel void store(global uint * texels, uint digit) {
                texels[5] = digit;
            } kernel void load(global uint * value, uint digit, read_only image2d_t image) {
                *value = 3 * *value + read_imageui(image, (int2)(1, 1)).x;
            }),
        NULL);
    cl_kernel store = program_kernel(program, "store"), load = program_kernel(program, "load");
    cl_mem texels = make_buffer(64, NULL), value = make_buffer(4, &(cl_uint){0});
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, 4, 4, .buffer = texels};
    cl_mem image = clCreateImage(opencl.context, 0, &(cl_image_format){CL_R, CL_UNSIGNED_INT32},
                                 &description, NULL, NULL);
    set_buffer(load, 2, image);
    for (cl_uint digit = 1; digit <= 2; digit++) {
        assert_cl(clReleaseEvent(append(opencl.queue, store, texels, digit, NULL)));
        assert_cl(clReleaseEvent(append(opencl.queue, load, value, 0, NULL)));
    }
    assert_int_equal(value_of(value), 5);
    assert_cl(clReleaseMemObject(image) | clReleaseMemObject(texels) | clReleaseMemObject(value) |
              clReleaseKernel(store) | clReleaseKernel(load) | clReleaseProgram(program));
}

static void a_clone_has_its_own_arguments(void **state)
{
    cl_kernel kernel = build_kernel(APPEND_SOURCE, NULL);
    cl_mem value = make_buffer(4, &(cl_uint){0});
    assert_cl(clReleaseEvent(append(opencl.queue, kernel, value, 1, NULL)));
    cl_kernel clone = clCloneKernel(kernel, NULL);
    assert_cl(clReleaseEvent(append(opencl.queue, kernel, value, 2, NULL)) |
              clReleaseKernel(kernel));
    assert_cl(clEnqueueTask(opencl.queue, clone, NO_EVENTS));
    assert_int_equal(value_of(value), (1 * 3 + 2) * 3 + 1);
    assert_cl(clReleaseKernel(clone) | clReleaseMemObject(value));
}

static void writes_out_of_bounds_leave_the_driver_whole(void **state)
{
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(global uint * a, uint digit) {
                                        a[(int)get_global_id(0) * 37 - 40000] = digit;
                                    }),
                                    NULL);
    cl_uint *host = calloc(4, sizeof *host);
    cl_mem buffer = clCreateBuffer(opencl.context, CL_MEM_USE_HOST_PTR, 8, host, NULL);
    set_buffer(kernel, 0, buffer);
    assert_cl(clSetKernelArg(kernel, 1, 4, &(cl_uint){~0u}));
    assert_cl(clEnqueueNDRangeKernel(opencl.queue, kernel, 1, NULL, SIZES(4096), NULL, NO_EVENTS));
    assert_cl(clFinish(opencl.queue) | clReleaseMemObject(buffer) | clReleaseKernel(kernel));
    assert_int_equal(host[2] | host[3], 0);
    free(host);
}

/* A pointer that the compiler cannot follow has no surface to confine it. */
static void writes_past_a_host_pointer_spare_the_rest_of_its_page(void **state)
{
    enum {
        WORDS = 65600,
        ROOM = 131072
    };
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(global uint * a) {
                                        global uint *volatile hidden = a;
                                        hidden[get_global_id(0)] = ~0u;
                                    }),
                                    NULL);
    static _Alignas(4096) cl_uint host[ROOM];
    cl_mem buffer = clCreateBuffer(opencl.context, CL_MEM_USE_HOST_PTR, WORDS * 4, host, NULL);
    set_buffer(kernel, 0, buffer);
    assert_cl(
        clEnqueueNDRangeKernel(opencl.queue, kernel, 1, NULL, SIZES(WORDS + 16), NULL, NO_EVENTS));
    assert_cl(clFinish(opencl.queue) | clReleaseMemObject(buffer) | clReleaseKernel(kernel));
    assert_int_equal(host[WORDS], 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(smaller_last_groups_on_every_axis),
        cmocka_unit_test(thousands_of_launches_keep_their_own_arguments),
        cmocka_unit_test(one_buffer_as_two_arguments),
        cmocka_unit_test(ids_past_32_bits_and_null_buffers),
        cmocka_unit_test(a_buffer_past_4_gib),
        cmocka_unit_test(scratch_and_local_memory_grow_within_a_batch),
        cmocka_unit_test(the_sampler_sees_what_the_last_kernel_wrote),
        cmocka_unit_test(a_clone_has_its_own_arguments),
        cmocka_unit_test(writes_out_of_bounds_leave_the_driver_whole),
        cmocka_unit_test(writes_past_a_host_pointer_spare_the_rest_of_its_page),
    };
    return RUN_OPENCL_TESTS(tests);
}
