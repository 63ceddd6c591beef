/* Objects that are created and released at once. */
#include "tests/bench/calls/calls.h"

#include <CL/cl_ext.h>

static cl_mem parent;
static cl_program program;
static cl_kernel add;
static unsigned char *binary;
static size_t binary_size;
static clDeviceMemAllocINTEL_fn allocate_unified;
static clMemFreeINTEL_fn free_unified;

cl_mem make_image(size_t side)
{
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, .image_width = side, .image_height = side};
    cl_mem image = clCreateImage(opencl.context, 0, &(cl_image_format){CL_RGBA, CL_UNORM_INT8},
                                 &shape, NULL, NULL);
    assert_non_null(image);
    return image;
}

static void prepare(void)
{
    parent = make_buffer(MIB, NULL);
    program = build_program(ADD_SOURCE, NULL);
    add = program_kernel(program, "add");
    binary = binary_of(program, &binary_size);
    allocate_unified =
        clGetExtensionFunctionAddressForPlatform(opencl.platform, "clDeviceMemAllocINTEL");
    free_unified = clGetExtensionFunctionAddressForPlatform(opencl.platform, "clMemFreeINTEL");
}

static void buffer(size_t size)
{
    assert_cl(clReleaseMemObject(make_buffer(size, NULL)));
}

static void copied_buffer(size_t size)
{
    assert_cl(clReleaseMemObject(make_buffer(size, host)));
}

static void host_buffer(size_t size)
{
    assert_cl(
        clReleaseMemObject(clCreateBuffer(opencl.context, CL_MEM_USE_HOST_PTR, size, host, NULL)));
}

static void host_buffer_off_a_page(size_t size)
{
    assert_cl(clReleaseMemObject(
        clCreateBuffer(opencl.context, CL_MEM_USE_HOST_PTR, size - 128, host + 64, NULL)));
}

static void sub_buffer(size_t size)
{
    assert_cl(clReleaseMemObject(clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                                   &(cl_buffer_region){size, size}, NULL)));
}

static void image(size_t side)
{
    assert_cl(clReleaseMemObject(make_image(side)));
}

static void shared(size_t size)
{
    void *pointer = clSVMAlloc(opencl.context, 0, size, 0);
    assert_non_null(pointer);
    clSVMFree(opencl.context, pointer);
}

static void unified(size_t size)
{
    void *pointer = allocate_unified(opencl.context, opencl.device, NULL, size, 0, NULL);
    assert_non_null(pointer);
    assert_cl(free_unified(opencl.context, pointer));
}

static void kernel(size_t unused)
{
    assert_cl(clReleaseKernel(program_kernel(program, "add")));
}

static void clone(size_t unused)
{
    assert_cl(clReleaseKernel(clCloneKernel(add, NULL)));
}

static void sampler(size_t unused)
{
    assert_cl(clReleaseSampler(clCreateSamplerWithProperties(opencl.context, NULL, NULL)));
}

static void queue(size_t unused)
{
    assert_cl(clReleaseCommandQueue(
        clCreateCommandQueueWithProperties(opencl.context, opencl.device, NULL, NULL)));
}

static void context(size_t unused)
{
    assert_cl(clReleaseContext(clCreateContext(NULL, 1, &opencl.device, NULL, NULL, NULL)));
}

static void context_and_queue(size_t unused)
{
    struct opencl before = opencl;
    opencl_open(NULL);
    opencl_close(NULL);
    opencl = before;
}

/* A driver may leave work until a context is used. */
static void used_context(size_t unused)
{
    struct opencl before = opencl;
    opencl_open(NULL);
    const unsigned char *bytes = binary;
    cl_program loaded = clCreateProgramWithBinary(opencl.context, 1, &opencl.device, &binary_size,
                                                  &bytes, NULL, NULL);
    assert_cl(clBuildProgram(loaded, 0, NULL, NULL, NULL, NULL));
    cl_kernel first = program_kernel(loaded, "add");
    RUN(first, RANGE(256, 0), INOUT_BYTES(host, KIB), VALUE(cl_float, 1));
    assert_cl(clReleaseKernel(first) | clReleaseProgram(loaded));
    opencl_close(NULL);
    opencl = before;
}

static const struct call calls[] = {
    {"create buffer 4 KiB", buffer, 4 * KIB},
    {"create buffer 16 MiB", buffer, 16 * MIB},
    {"create buffer with contents 4 KiB", copied_buffer, 4 * KIB},
    {"create buffer with contents 16 MiB", copied_buffer, 16 * MIB},
    {"create buffer on host memory 4 KiB", host_buffer, 4 * KIB},
    {"create buffer on host memory 16 MiB", host_buffer, 16 * MIB},
    {"create buffer on host memory off a page 1 MiB", host_buffer_off_a_page, MIB},
    {"create buffer on host memory off a page 16 MiB", host_buffer_off_a_page, 16 * MIB},
    {"create sub-buffer", sub_buffer, 4 * KIB},
    {"create image 1 KiB", image, 16},
    {"create image 4 MiB", image, 1024},
    {"create SVM 4 KiB", shared, 4 * KIB},
    {"create SVM 16 MiB", shared, 16 * MIB},
    {"create USM 4 KiB", unified, 4 * KIB},
    {"create USM 16 MiB", unified, 16 * MIB},
    {"create kernel", kernel, 0},
    {"clone kernel", clone, 0},
    {"create sampler", sampler, 0},
    {"create queue", queue, 0},
    {"create context", context, 0},
    {"create context and queue", context_and_queue, 0},
    {"create context, queue and buffer, and launch", used_context, 0},
    {0},
};
const struct subject objects = {"objects", prepare, calls};
