#include "tests/support/opencl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct opencl opencl;

int opencl_open(void **state)
{
    cl_int error;
    assert_cl(clGetPlatformIDs(1, &opencl.platform, NULL));
    assert_cl(clGetDeviceIDs(opencl.platform, CL_DEVICE_TYPE_ALL, 1, &opencl.device, NULL));
    opencl.context = clCreateContext(NULL, 1, &opencl.device, NULL, NULL, &error);
    assert_cl(error);
    opencl.queue = clCreateCommandQueueWithProperties(opencl.context, opencl.device, NULL, &error);
    assert_cl(error);
    return 0;
}

int opencl_close(void **state)
{
    assert_cl(clReleaseCommandQueue(opencl.queue));
    assert_cl(clReleaseContext(opencl.context));
    return 0;
}

cl_program build_program(const char *source, const char *options)
{
    cl_int error;
    cl_program program = clCreateProgramWithSource(opencl.context, 1, &source, NULL, &error);
    assert_cl(error);
    error = clBuildProgram(program, 1, &opencl.device, options, NULL, NULL);
    if (error != CL_SUCCESS) {
        static char log[1 << 16];
        clGetProgramBuildInfo(program, opencl.device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        fprintf(stderr, "%s\n", log);
    }
    assert_cl(error);
    return program;
}

cl_kernel program_kernel(cl_program program, const char *name)
{
    cl_int error;
    cl_kernel kernel = clCreateKernel(program, name, &error);
    assert_cl(error);
    return kernel;
}

cl_kernel build_kernel(const char *source, const char *options)
{
    cl_program program = build_program(source, options);
    cl_kernel kernel;
    assert_cl(clCreateKernelsInProgram(program, 1, &kernel, NULL));
    assert_cl(clReleaseProgram(program));
    return kernel;
}

cl_mem make_buffer(size_t size, const void *data)
{
    cl_int error;
    cl_mem_flags flags = CL_MEM_READ_WRITE | (data ? CL_MEM_COPY_HOST_PTR : 0);
    cl_mem buffer = clCreateBuffer(opencl.context, flags, size, (void *)data, &error);
    assert_cl(error);
    return buffer;
}

void read_buffer(cl_mem buffer, size_t size, void *data)
{
    assert_cl(clEnqueueReadBuffer(opencl.queue, buffer, CL_TRUE, 0, size, data, 0, NULL, NULL));
}

void run_kernel(cl_kernel kernel, struct range range, const struct argument *arguments,
                size_t count)
{
    cl_mem buffers[32] = {0};
    assert_in_range(count, 0, COUNT(buffers));
    for (cl_uint i = 0; i < count; i++) {
        struct argument argument = arguments[i];
        if (!argument.buffer) {
            assert_cl(clSetKernelArg(kernel, i, argument.size, argument.data));
            continue;
        }
        if (!argument.data)
            argument.data = memset(argument.result, 0xcd, argument.size);
        buffers[i] = make_buffer(argument.size, argument.data);
        assert_cl(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
    }

    cl_uint dimensions = range.global[2] ? 3 : range.global[1] ? 2 : 1;
    assert_cl(clEnqueueNDRangeKernel(opencl.queue, kernel, dimensions, range.offset, range.global,
                                     range.local[0] ? range.local : NULL, 0, NULL, NULL));
    assert_cl(clFinish(opencl.queue));

    for (size_t i = 0; i < count; i++) {
        if (arguments[i].result)
            read_buffer(buffers[i], arguments[i].size, arguments[i].result);
        if (buffers[i])
            assert_cl(clReleaseMemObject(buffers[i]));
    }
}

static int real_output;

void capture_output(void)
{
    fflush(stdout);
    real_output = dup(STDOUT_FILENO);
    int file = memfd_create("output", 0);
    assert_int_equal(dup2(file, STDOUT_FILENO), STDOUT_FILENO);
    close(file);
}

char *captured_output(void)
{
    fflush(stdout);
    off_t size = lseek(STDOUT_FILENO, 0, SEEK_END);
    char *text = calloc(size + 1, 1);
    ssize_t read = pread(STDOUT_FILENO, text, size, 0);
    dup2(real_output, STDOUT_FILENO);
    close(real_output);
    assert_int_equal(read, size);
    return text;
}

uint32_t next_random(void)
{
    static unsigned short state[3] = {1, 2, 3};
    return (uint32_t)jrand48(state);
}

void fill_random(void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)data)[i] = next_random() >> 24;
}
