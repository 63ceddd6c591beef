/*
 * Images through another driver's eyes. The driver tiles with its own library or kernels and picks
 * its own messages, so agreement here shows that the simulator's surfaces are the hardware's.
 */
#include "tests/support/opencl.h"

#include <math.h>
#include <string.h>

#define WIDTH 37
#define HEIGHT 35
#define DEPTH 3
#define TEXELS (WIDTH * HEIGHT * DEPTH)

static const char source[] = "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n" SOURCE(
    constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    int4 place(int4 size) {
        int i = get_global_id(0);
        return (int4)(i % size.x, i / size.x % size.y, i / size.x / size.y, 0);
    } kernel void fill(write_only IMAGE image, int4 size) {
        write_imageui(image, place(size).AXES, (uint4)(get_global_id(0), 1, 2, 3));
    } kernel void fetch(read_only IMAGE image, int4 size, global uint *out) {
        int4 at = place(size);
        out[get_global_id(0)] = read_imageui(image, at.AXES).x +
                                read_imageui(image, edge, convert_float4(at).AXES + 0.25f).x;
    });

static cl_mem make_image(cl_mem_flags flags, cl_channel_order order, cl_channel_type type,
                         cl_image_desc shape, void *data)
{
    cl_int error;
    cl_mem image = clCreateImage(opencl.context, flags | CL_MEM_COPY_HOST_PTR,
                                 &(cl_image_format){order, type}, &shape, data, &error);
    assert_cl(error);
    return image;
}

static cl_mem make_plane(cl_mem_flags flags, cl_channel_order order, cl_channel_type type,
                         size_t width, size_t height, void *data)
{
    return make_image(flags, order, type,
                      (cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D,
                                      .image_width = width,
                                      .image_height = height},
                      data);
}

static void every_shape(void **state)
{
    static const struct {
        cl_mem_object_type type;
        const char *options;
        cl_int4 size;
    } shapes[] = {
        {CL_MEM_OBJECT_IMAGE1D, "-DIMAGE=image1d_t -DAXES=x", {{WIDTH, 1, 1}}},
        {CL_MEM_OBJECT_IMAGE1D_ARRAY, "-DIMAGE=image1d_array_t -DAXES=xy", {{WIDTH, DEPTH, 1}}},
        {CL_MEM_OBJECT_IMAGE2D, "-DIMAGE=image2d_t -DAXES=xy", {{WIDTH, HEIGHT, 1}}},
        {CL_MEM_OBJECT_IMAGE2D_ARRAY,
         "-DIMAGE=image2d_array_t -DAXES=xyzw",
         {{WIDTH, HEIGHT, DEPTH}}},
        {CL_MEM_OBJECT_IMAGE3D, "-DIMAGE=image3d_t -DAXES=xyzw", {{WIDTH, HEIGHT, DEPTH}}},
    };
    for (size_t i = 0; i < COUNT(shapes); i++) {
        static cl_ushort texels[TEXELS][2];
        static cl_uint out[TEXELS];
        const cl_int4 size = shapes[i].size;
        const size_t count = size.x * size.y * size.z, origin[3] = {0},
                     region[] = {size.x, size.y, size.z};
        for (size_t j = 0; j < count; j++)
            texels[j][0] = 7 * j;
        cl_mem image = make_image(0, CL_RG, CL_UNSIGNED_INT16,
                                  (cl_image_desc){.image_type = shapes[i].type,
                                                  .image_width = WIDTH,
                                                  .image_height = HEIGHT,
                                                  .image_depth = DEPTH,
                                                  .image_array_size = DEPTH},
                                  texels);
        cl_program program = build_program(source, shapes[i].options);

        RUN(program_kernel(program, "fetch"), RANGE(count, 0), VALUE(cl_mem, image),
            VALUE(cl_int4, size), OUT(out));
        for (size_t j = 0; j < count; j++)
            assert_int_equal(out[j], 14 * j);
        RUN(program_kernel(program, "fill"), RANGE(count, 0), VALUE(cl_mem, image),
            VALUE(cl_int4, size));
        assert_cl(clEnqueueReadImage(opencl.queue, image, true, origin, region, 0, 0, texels, 0,
                                     NULL, NULL));
        for (size_t j = 0; j < count; j++)
            assert_true(texels[j][0] == j && texels[j][1] == 1);
    }
}

static void formats_and_their_borders(void **state)
{
    static const struct {
        cl_channel_order order;
        cl_channel_type type;
        cl_uint stored;
        cl_float4 color;
        float border_alpha;
    } cases[] = {
        {CL_BGRA, CL_UNORM_INT8, 0x66ff3300, {{1, 0.2f, 0, 0.4f}}, 0},
        {CL_sRGBA, CL_UNORM_INT8, 0x33ff0080, {{0.2158605f, 0, 1, 0.2f}}, 0},
        {CL_RG, CL_SNORM_INT8, 0x7f80, {{-1, 1, 0, 1}}, 1},
        {CL_R, CL_HALF_FLOAT, 0xc100, {{-2.5f, 0, 0, 1}}, 1},
        {CL_A, CL_UNORM_INT8, 0x33, {{0, 0, 0, 0.2f}}, 0},
        {CL_LUMINANCE, CL_UNORM_INT16, 0x3333, {{0.2f, 0.2f, 0.2f, 1}}, 1},
        {CL_INTENSITY, CL_FLOAT, 0x40000000, {{2, 2, 2, 2}}, 0},
    };
    cl_kernel kernel =
        build_kernel(SOURCE(constant sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
                            kernel void k(read_only image2d_t image, global float4 * out) {
                                out[0] = read_imagef(image, border, (int2)(0, 0));
                                out[1] = read_imagef(image, border, (float2)(-0.001f, 0));
                            }),
                     NULL);
    for (size_t i = 0; i < COUNT(cases); i++) {
        cl_float4 out[2];
        cl_mem image = make_plane(CL_MEM_READ_ONLY, cases[i].order, cases[i].type, 1, 1,
                                  &(cl_uint){cases[i].stored});
        RUN(kernel, RANGE(1, 1), VALUE(cl_mem, image), OUT(out));
        for (size_t j = 0; j < 4; j++) {
            assert_float_equal(out[0].s[j], cases[i].color.s[j], 1e-6);
            assert_float_equal(out[1].s[j], j < 3 ? 0 : cases[i].border_alpha, 0);
        }
    }
}

static void linear_filter_repeats(void **state)
{
    float out[4];
    cl_mem image = make_plane(0, CL_R, CL_FLOAT, 2, 2, (float[]){0, 4, 16, 64});
    RUN(build_kernel(
            SOURCE(constant sampler_t linear =
                       CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
                   kernel void k(read_only image2d_t image, global float *out) {
                       int i = get_global_id(0);
                       out[i] = read_imagef(image, linear, (float2)(i * 0.375f - 0.125f, 1.5f)).x;
                   }),
            NULL),
        RANGE(4, 0), VALUE(cl_mem, image), OUT(out));
    assert_memory_equal(out, ((float[]){27.5f, 8, 27.5f, 21}), sizeof out);
}

static void normalized_formats_are_read_and_written_in_place(void **state)
{
    const cl_channel_type types[] = {CL_UNORM_INT8, CL_UNORM_INT16};
    cl_kernel kernel =
        build_kernel(SOURCE(kernel void k(read_write image2d_t image) {
                         write_imagef(image, (int2)(0, 0), 1 - read_imagef(image, (int2)(0, 0)));
                     }),
                     "-cl-std=CL3.0");
    for (size_t i = 0; i < COUNT(types); i++) {
        cl_ulong texel = 0x0123456789abcdef, inverse = ~texel;
        cl_mem image = make_plane(0, CL_RGBA, types[i], 1, 1, &texel);
        RUN(kernel, RANGE(1, 1), VALUE(cl_mem, image));
        assert_cl(clEnqueueReadImage(opencl.queue, image, true, (size_t[3]){0}, (size_t[]){1, 1, 1},
                                     0, 0, &texel, 0, NULL, NULL));
        assert_memory_equal(&texel, &inverse, 4 << i);
    }
}

static void sub_groups_move_media_blocks(void **state)
{
    cl_uchar from[4][64], to[4][64] = {0};
    fill_random(from, sizeof from);
    cl_mem input = make_plane(0, CL_R, CL_UNORM_INT8, 64, 4, from),
           output = make_plane(0, CL_R, CL_UNORM_INT8, 64, 4, to);
    RUN(build_kernel(SOURCE(__attribute__((intel_reqd_sub_group_size(8))) kernel void k(
                         read_only image2d_t from, write_only image2d_t to) {
                         intel_sub_group_block_write2(
                             to, (int2)(4, 2), intel_sub_group_block_read2(from, (int2)(32, 1)));
                     }),
                     NULL),
        RANGE(8, 8), VALUE(cl_mem, input), VALUE(cl_mem, output));
    assert_cl(clEnqueueReadImage(opencl.queue, output, true, (size_t[3]){0}, (size_t[]){64, 4, 1},
                                 0, 0, to, 0, NULL, NULL));
    for (size_t y = 0; y < 4; y++)
        for (size_t x = 0; x < 64; x++)
            assert_int_equal(to[y][x], y >= 2 && x >= 4 && x < 36 ? from[y - 1][x + 28] : 0);
}

/* The part groups at the right and lower edges take walkers that start at a non-zero id. */
static void uneven_groups_cover_the_range_once(void **state)
{
    cl_int counts[HEIGHT][WIDTH] = {0};
    RUN(build_kernel(SOURCE(kernel void k(global int *counts) {
                         atomic_inc(counts + get_global_linear_id());
                     }),
                     "-cl-std=CL3.0"),
        RANGE_2D(WIDTH, HEIGHT, 8, 4), INOUT(counts));
    for (size_t y = 0; y < HEIGHT; y++)
        for (size_t x = 0; x < WIDTH; x++)
            assert_int_equal(counts[y][x], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shape),
        cmocka_unit_test(formats_and_their_borders),
        cmocka_unit_test(linear_filter_repeats),
        cmocka_unit_test(normalized_formats_are_read_and_written_in_place),
        cmocka_unit_test(sub_groups_move_media_blocks),
        cmocka_unit_test(uneven_groups_cover_the_range_once),
    };
    return RUN_OPENCL_TESTS(tests);
}
