/* Images through samplers, and printf. */
#include "tests/support/opencl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_mem make_image(cl_mem_flags flags, cl_channel_type type, size_t side, void *texels)
{
    cl_int error;
    cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = side, .image_height = side};
    cl_mem image = clCreateImage(opencl.context, flags, &(cl_image_format){CL_RGBA, type}, &shape,
                                 texels, &error);
    assert_cl(error);
    return image;
}

static void clamp_gives_zeros_outside(void **state)
{
    uint8_t texels[4][4][4];
    for (size_t i = 0; i < sizeof texels; i++)
        ((uint8_t *)texels)[i] = 3 * i + 1;
    cl_mem image = make_image(CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, CL_UNSIGNED_INT8, 4, texels);
    const char *source = SOURCE(constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE |
                                                             CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
                                kernel void report(read_only image2d_t image) {
                                    int2 at = (int2)(get_global_id(0), get_global_id(1)) - 2;
                                    uint4 texel = read_imageui(image, nearest, at);
                                    printf("(%d,%d) = %u %u %u %u\n", at.x, at.y, texel.x, texel.y,
                                           texel.z, texel.w);
                                });
    cl_kernel kernel = build_kernel(source, NULL);

    capture_output();
    RUN(kernel, RANGE_2D(8, 8, 0, 0), VALUE(cl_mem, image));
    char *report = captured_output();

    size_t length = 0;
    for (int y = -2; y < 6; y++) {
        for (int x = -2; x < 6; x++) {
            bool inside = x >= 0 && x < 4 && y >= 0 && y < 4;
            const uint8_t *texel = inside ? texels[y][x] : (uint8_t[4]){0};
            char line[64];
            length += sprintf(line, "(%d,%d) = %u %u %u %u\n", x, y, texel[0], texel[1], texel[2],
                              texel[3]);
            if (!strstr(report, line))
                fail_msg("no line %sin\n%s", line, report);
        }
    }
    assert_int_equal(strlen(report), length);
    free(report);
    assert_cl(clReleaseKernel(kernel));
    assert_cl(clReleaseMemObject(image));
}

static void linear_filter_into_another_image(void **state)
{
    enum {
        SIDE = 40
    };
    static float picture[SIDE][SIDE][4], result[SIDE][SIDE][4];
    for (size_t i = 0; i < sizeof picture / sizeof(float); i++)
        ((float *)picture)[i] = next_random() % 256;
    cl_mem from = make_image(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, CL_FLOAT, SIDE, picture);
    cl_mem to = make_image(CL_MEM_WRITE_ONLY, CL_FLOAT, SIDE, NULL);
    const char *source = SOURCE(
        constant sampler_t linear =
            CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
        kernel void blend(read_only image2d_t from, write_only image2d_t to) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(to, at, read_imagef(from, linear, convert_float2(at) + (float2)(1, 0.5f)));
        });
    cl_kernel kernel = build_kernel(source, NULL);
    RUN(kernel, RANGE_2D(SIDE, SIDE, 0, 0), VALUE(cl_mem, from), VALUE(cl_mem, to));
    assert_cl(clEnqueueReadImage(opencl.queue, to, CL_TRUE, (size_t[3]){0},
                                 (size_t[]){SIDE, SIDE, 1}, 0, 0, result, 0, NULL, NULL));

    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            for (int c = 0; c < 4; c++) {
                float expected = (picture[y][x][c] + picture[y][x + (x + 1 < SIDE)][c]) / 2;
                assert_float_equal(result[y][x][c], expected, 1e-3f);
            }
    assert_cl(clReleaseKernel(kernel));
    assert_cl(clReleaseMemObject(from));
    assert_cl(clReleaseMemObject(to));
}

/* Such a kernel's lanes are filled in tiles, where they divide the group. */
static void every_pixel_has_its_work_item(void **state)
{
    (void)state;
    enum {
        SIDE = 48
    };
    static const size_t groups[][2] = {{16, 8}, {12, 12}, {4, 4}, {8, 24}, {6, 8}, {8, 6}, {48, 1}};
    static float result[SIDE][SIDE][4];
    const char *source = SOURCE(kernel void mark(write_only image2d_t to, float launch) {
        write_imagef(to, (int2)(get_global_id(0), get_global_id(1)),
                     (float4)(get_local_id(0), get_local_id(1), launch, 0));
    });
    cl_kernel kernel = build_kernel(source, NULL);
    cl_mem to = make_image(CL_MEM_WRITE_ONLY, CL_FLOAT, SIDE, NULL);
    for (size_t i = 0; i < COUNT(groups); i++) {
        RUN(kernel, RANGE_2D(SIDE, SIDE, groups[i][0], groups[i][1]), VALUE(cl_mem, to),
            VALUE(float, i + 1));
        assert_cl(clEnqueueReadImage(opencl.queue, to, CL_TRUE, (size_t[3]){0},
                                     (size_t[]){SIDE, SIDE, 1}, 0, 0, result, 0, NULL, NULL));
        for (size_t y = 0; y < SIDE; y++)
            for (size_t x = 0; x < SIDE; x++) {
                float expected[4] = {x % groups[i][0], y % groups[i][1], i + 1, 0};
                assert_memory_equal(result[y][x], expected, sizeof expected);
            }
    }
    assert_cl(clReleaseKernel(kernel));
    assert_cl(clReleaseMemObject(to));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clamp_gives_zeros_outside),
        cmocka_unit_test(linear_filter_into_another_image),
        cmocka_unit_test(every_pixel_has_its_work_item),
    };
    return RUN_OPENCL_TESTS(tests);
}
