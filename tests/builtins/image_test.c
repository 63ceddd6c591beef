/* How coordinates, samplers and colours reach the hardware, for each shape of image. */
#include "tests/support/opencl.h"

#include <stdio.h>
#include <string.h>

#define SIDE 4

/* Each texel holds its own x, y and z (or array index), and 9. A depth image has each
 * of those floats as a texel. */
static cl_mem make_image(cl_mem_object_type type, cl_channel_order order)
{
    cl_float4 texels[SIDE * SIDE * SIDE];
    for (int i = 0; i < SIDE * SIDE * SIDE; i++) {
        int y = i / SIDE % SIDE, z = i / SIDE / SIDE;
        texels[i] = (cl_float4){{i % SIDE, y, z, 9}};
    }
    cl_image_desc description = {.image_type = type,
                                 .image_width = SIDE,
                                 .image_height = SIDE,
                                 .image_depth = SIDE,
                                 .image_array_size = SIDE};
    cl_int error;
    cl_mem image = clCreateImage(opencl.context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                 &(cl_image_format){order, CL_FLOAT}, &description, texels, &error);
    assert_cl(error);
    return image;
}

static const struct image_case {
    const char *name;
    cl_mem_object_type type;
    const char *options, *expression;
    float expected[4];
} cases[] = {
#define SAMPLER(address, filter) " -DSAMPLER=CLK_ADDRESS_" #address "|CLK_FILTER_" #filter
#define IMAGE(access, type) "-cl-std=CL3.0 -DACCESS=" #access " -DIMAGE=" #type
    {"just left of the image is border",
     CL_MEM_OBJECT_IMAGE2D,
     IMAGE(read_only, image2d_t) SAMPLER(CLAMP, NEAREST),
     "read_imagef(image, sampler, (float2)(-1e-6f, 1))",
     {0, 0, 0, 0}},
    {"integer coordinates clamp",
     CL_MEM_OBJECT_IMAGE3D,
     IMAGE(read_only, image3d_t) SAMPLER(CLAMP_TO_EDGE, NEAREST),
     "read_imagef(image, sampler, (int4)(-5, 2, 7, 0))",
     {0, 2, 3, 9}},
    {"a layer is rounded and not filtered",
     CL_MEM_OBJECT_IMAGE2D_ARRAY,
     IMAGE(read_only, image2d_array_t) SAMPLER(CLAMP, LINEAR),
     "read_imagef(image, sampler, (float4)(1, 2.5f, 2.5f, 0))",
     {0.5f, 2, 2, 9}},
    {"a layer is clamped and has no border",
     CL_MEM_OBJECT_IMAGE1D_ARRAY,
     IMAGE(read_only, image1d_array_t) SAMPLER(CLAMP, NEAREST),
     "read_imagef(image, sampler, (int2)(1, 17))",
     {1, 3, 0, 9}},
    {"depth is one filtered float",
     CL_MEM_OBJECT_IMAGE2D,
     IMAGE(read_only, image2d_depth_t) SAMPLER(CLAMP_TO_EDGE, LINEAR),
     "read_imagef(image, sampler, (float2)(3, 1.5f))",
     {4.5f, 4.5f, 4.5f, 4.5f}},
    {"half without a sampler",
     CL_MEM_OBJECT_IMAGE1D_ARRAY,
     IMAGE(read_only, image1d_array_t) SAMPLER(NONE, NEAREST),
     "convert_float4(read_imageh(image, (int2)(3, 2)))",
     {3, 2, 0, 9}},
    {"sizes",
     CL_MEM_OBJECT_IMAGE3D,
     IMAGE(write_only, image3d_t) SAMPLER(NONE, NEAREST),
     "convert_float4(get_image_dim(image))",
     {SIDE, SIDE, SIDE, 0}},
    {"a fence makes a write readable",
     CL_MEM_OBJECT_IMAGE2D,
     IMAGE(read_write, image2d_t) SAMPLER(NONE, NEAREST),
     "(write_imagef(image, (int2)(2, 1), 2 * read_imagef(image, (int2)(2, 1))),"
     " barrier(CLK_IMAGE_MEM_FENCE), read_imagef(image, (int2)(2, 1)))",
     {4, 2, 0, 18}},
};

static void gives_the_expected_colour(void **state)
{
    const struct image_case *test = *state;
    char source[512];
    snprintf(source, sizeof(source),
             "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
             "constant sampler_t sampler = SAMPLER;"
             "kernel void k(ACCESS IMAGE image, global float4 *out) { *out = %s; }",
             test->expression);
    cl_kernel kernel = build_kernel(source, test->options);
    cl_mem image = make_image(test->type, strstr(test->options, "depth") ? CL_DEPTH : CL_RGBA);
    float colour[4];
    RUN(kernel, RANGE(1, 1), VALUE(cl_mem, image), OUT(colour));
    clReleaseMemObject(image);
    clReleaseKernel(kernel);
    for (int i = 0; i < 4; i++)
        assert_float_equal(colour[i], test->expected[i], 0);
}

int main(void)
{
    struct CMUnitTest tests[COUNT(cases)];
    for (size_t i = 0; i < COUNT(cases); i++)
        tests[i] = (struct CMUnitTest){cases[i].name, gives_the_expected_colour, NULL, NULL,
                                       (void *)&cases[i]};
    return RUN_OPENCL_TESTS(tests);
}
