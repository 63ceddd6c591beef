/* The API tests' shared helpers. */
#include "tests/api/handles.h"

#include <unistd.h>

cl_command_queue make_queue(cl_command_queue_properties flags, cl_queue_priority_khr priority)
{
    cl_int error;
    cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, flags,
                                        priority ? CL_QUEUE_PRIORITY_KHR : 0, priority, 0};
    cl_command_queue queue =
        clCreateCommandQueueWithProperties(opencl.context, opencl.device, properties, &error);
    assert_cl(error);
    return queue;
}

cl_event make_user_event(void)
{
    cl_int error;
    cl_event event = clCreateUserEvent(opencl.context, &error);
    assert_cl(error);
    return event;
}

cl_program make_program(const char *source)
{
    cl_int error;
    cl_program program = clCreateProgramWithSource(opencl.context, 1, &source, NULL, &error);
    assert_cl(error);
    return program;
}

bool is_simulated(void)
{
    char name[128];
    assert_cl(clGetDeviceInfo(opencl.device, CL_DEVICE_NAME, sizeof name, name, NULL));
    return strstr(name, "(simulated)");
}

cl_int status_of(cl_event event)
{
    cl_int status;
    assert_cl(
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

const char *build_log(cl_program program)
{
    static char log[1 << 16];
    assert_cl(
        clGetProgramBuildInfo(program, opencl.device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    return log;
}

unsigned char *binary_of(cl_program program, size_t *size)
{
    assert_cl(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof *size, size, NULL));
    unsigned char *binary = malloc(*size);
    assert_cl(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    return binary;
}

cl_event append(cl_command_queue queue, cl_kernel kernel, cl_mem value, cl_uint digit,
                cl_event after)
{
    cl_event event;
    assert_cl(clSetKernelArg(kernel, 0, sizeof value, &value));
    assert_cl(clSetKernelArg(kernel, 1, sizeof digit, &digit));
    assert_cl(clEnqueueTask(queue, kernel, after != NULL, after ? &after : NULL, &event));
    return event;
}

cl_uint value_of(cl_mem value)
{
    cl_uint result;
    read_buffer(value, sizeof result, &result);
    return result;
}

bool becomes_set(_Atomic int *flag)
{
    for (int i = 0; i < 60000 && !*flag; i++)
        usleep(1000);
    return *flag;
}
