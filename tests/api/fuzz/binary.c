/*
 * libFuzzer: a program binary, given a right size and checksum so that it gets past those. One that
 * is accepted is loaded, queried and launched on a simulator that executes nothing.
 */
#include <CL/cl.h>
#include <stdlib.h>

#include "program_binary.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#define MOST_KERNELS 4

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_mem buffer;

static void open_device(void)
{
    clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    buffer = clCreateBuffer(context, 0, 64, NULL, NULL);
    if (!queue || !buffer)
        abort();
}

static void launch(cl_kernel kernel)
{
    static char text[4096];
    cl_uint count = 0;
    clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    clGetKernelInfo(kernel, CL_KERNEL_ATTRIBUTES, sizeof text, text, NULL);
    for (cl_uint i = 0; i < count; i++) {
        clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_TYPE_NAME, sizeof text, text, NULL);
        if (clSetKernelArg(kernel, i, sizeof buffer, NULL) && clSetKernelArg(kernel, i, 4, text))
            clSetKernelArg(kernel, i, sizeof buffer, &buffer);
    }
    clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){48, 6}, NULL, 0, NULL, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size < sizeof(struct program_header))
        return -1;
    if (!context)
        open_device();
    struct program_header *binary = memcpy(malloc(size), bytes, size);
    binary->size = (uint32_t)size;
    binary->data_size %= 1 << 20; /* more is only slower */
    binary->checksum = program_checksum(binary);
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &size,
                                                   (const unsigned char **)&binary, NULL, NULL);
    cl_kernel kernels[MOST_KERNELS];
    cl_uint count = 0;
    if (program && binary->kind == PROGRAM_EXECUTABLE &&
        clBuildProgram(program, 0, NULL, NULL, NULL, NULL) == CL_SUCCESS)
        clCreateKernelsInProgram(program, MOST_KERNELS, kernels, &count);
    for (cl_uint i = 0; i < count; i++) {
        launch(kernels[i]);
        clReleaseKernel(kernels[i]);
    }
    if (clFinish(queue) != CL_SUCCESS)
        abort();
    if (program)
        clReleaseProgram(program);
    free(binary);
    return 0;
}
