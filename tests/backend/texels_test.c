/* Image messages whose payloads are shared or computed in place, at each SIMD width. */
#include "tests/support/opencl.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#define SIDE 20

static float picture[SIDE][SIDE][4];

static float texel(int x, int y, int channel)
{
    return picture[MIN(MAX(y, 0), SIDE - 1)][MIN(MAX(x, 0), SIDE - 1)][channel];
}

static cl_mem make_image(void)
{
    cl_int error;
    cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = SIDE, .image_height = SIDE};
    cl_mem image = clCreateImage(opencl.context, CL_MEM_COPY_HOST_PTR,
                                 &(cl_image_format){CL_RGBA, CL_FLOAT}, &shape, picture, &error);
    assert_cl(error);
    return image;
}

/* The body sets `result` from x, y and the texels AT(x, y) and HALF_AT(x, y). */
static void check_filter(const char *body, float (*expected)(int x, int y, int channel))
{
    static float result[SIDE][SIDE][4];
    for (size_t i = 0; i < sizeof picture / sizeof(float); i++)
        ((float *)picture)[i] = next_random() % 32;
    for (int width = 8; width <= 32; width *= 2) {
        char *source;
        assert_true(
            asprintf(&source,
                     "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                     "#define AT(x, y) read_imagef(from, edge, (int2)(x, y))\n"
                     "#define HALF_AT(x, y) read_imageh(from, edge, (int2)(x, y))\n"
                     "constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;"
                     "__attribute__((intel_reqd_sub_group_size(%d)))"
                     "kernel void k(read_only image2d_t from, write_only image2d_t to) {"
                     "    int x = get_global_id(0), y = get_global_id(1);"
                     "    float4 result = 0;"
                     "    %s"
                     "    write_imagef(to, (int2)(x, y), result);"
                     "}",
                     width, body) > 0);
        cl_kernel kernel = build_kernel(source, NULL);
        cl_mem from = make_image(), to = make_image();
        RUN(kernel, RANGE_2D(SIDE, SIDE, 10, 5), VALUE(cl_mem, from), VALUE(cl_mem, to));
        assert_cl(clEnqueueReadImage(opencl.queue, to, CL_TRUE, (size_t[3]){0},
                                     (size_t[]){SIDE, SIDE, 1}, 0, 0, result, 0, NULL, NULL));
        for (int i = 0; i < SIDE * SIDE * 4; i++)
            assert_float_equal(((float *)result)[i], expected(i / 4 % SIDE, i / 4 / SIDE, i % 4),
                               0);
        assert_cl(clReleaseKernel(kernel));
        assert_cl(clReleaseMemObject(from));
        assert_cl(clReleaseMemObject(to));
        free(source);
    }
}

static float stencil(int x, int y, int channel)
{
    float sum = texel(x, y + 2, 0) + texel(x, x, channel);
    for (int i = 0; i < 9; i++)
        sum += (i + 1) * texel(x + i % 3 - 1, y + i / 3 - 1, channel);
    return sum > 700 ? sum : -sum;
}

static void a_stencil_shares_rows_and_columns(void **state)
{
    (void)state;
    check_filter(
        SOURCE(for (int i = 0; i < 9; i++) result += (i + 1) * AT(x + i % 3 - 1, y + i / 3 - 1);
               result += AT(x, y + 2).x + AT(x, x); result = result > 700 ? result : -result;),
        stencil);
}

static float product(int x, int y, int channel)
{
    return texel(x, y, channel) * texel(x + 1, y, 1) + (x % 3 ? texel(y, x, channel) : 0);
}

static void halves_come_straight_from_the_sampler(void **state)
{
    (void)state;
    check_filter(SOURCE(half4 sum = HALF_AT(x, y) * HALF_AT(x + 1, y).y;
                        if (x % 3) sum += HALF_AT(y, x); result = convert_float4(sum);),
                 product);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stencil_shares_rows_and_columns),
        cmocka_unit_test(halves_come_straight_from_the_sampler),
    };
    return RUN_OPENCL_TESTS(tests);
}
