/*
 * The kernel uses local memory, a barrier, an atomic and a division: the parts of the hardware that
 * a driver must set up apart. The loader is opened by hand, since its absence is a diagnosis.
 */
#include "tools/self_test.h"

#include <CL/cl.h>
#include <dlfcn.h>
#include <errno.h>
#include <error.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIME_LIMIT_SECONDS 120
#define ITEMS 4096
#define GROUP 64

#define CALL(function, ...) ((__typeof__(function) *)find(#function))(__VA_ARGS__)
#define CHECKED(function, ...) check(CALL(function, __VA_ARGS__), #function)
/* For the functions that return an object, and their status through the last argument. */
#define CREATE(type, name, function, ...)             \
    type name = CALL(function, __VA_ARGS__, &status); \
    check(status, #function)
#define FAIL(...) (snprintf(test->failure, sizeof test->failure, __VA_ARGS__), _exit(EXIT_FAILURE))

static const char *source = "kernel void mirror(global uint *numbers) {\n"
                            "    local uint shared[64];\n"
                            "    shared[get_local_id(0)] = numbers[get_global_id(0)];\n"
                            "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                            "    uint opposite = shared[63 - get_local_id(0)];\n"
                            "    numbers[get_global_id(0)] = 1000000 / opposite;\n"
                            "    atomic_inc(numbers + get_global_size(0));\n"
                            "}\n";

static struct self_test *test;

static void *find(const char *function)
{
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    void *address = loader ? dlsym(loader, function) : NULL;
    test->lacks_loader = !address;
    if (!address)
        FAIL("there is no usable ICD loader (%s)", dlerror());
    return address;
}

static void check(cl_int status, const char *function)
{
    if (status != CL_SUCCESS)
        FAIL("%s gave error %d", function, status);
}

static cl_device_id find_device(void)
{
    cl_platform_id platform;
    cl_device_id device;
    CHECKED(clGetPlatformIDs, 1, &platform, NULL);
    CHECKED(clGetDeviceIDs, platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL);
    CHECKED(clGetDeviceInfo, device, CL_DEVICE_NAME, sizeof test->device, test->device, NULL);
    CHECKED(clGetDeviceInfo, device, CL_DRIVER_VERSION, sizeof test->driver_version,
            test->driver_version, NULL);
    return device;
}

static void mirror(cl_device_id device, cl_uint *numbers, size_t size)
{
    cl_int status;
    CREATE(cl_context, context, clCreateContext, NULL, 1, &device, NULL, NULL);
    CREATE(cl_command_queue, queue, clCreateCommandQueueWithProperties, context, device, NULL);
    CREATE(cl_program, program, clCreateProgramWithSource, context, 1, &source, NULL);
    CHECKED(clBuildProgram, program, 0, NULL, NULL, NULL, NULL);
    CREATE(cl_kernel, kernel, clCreateKernel, program, "mirror");
    CREATE(cl_mem, buffer, clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, size, numbers);
    CHECKED(clSetKernelArg, kernel, 0, sizeof buffer, &buffer);
    CHECKED(clEnqueueNDRangeKernel, queue, kernel, 1, NULL, &(size_t){ITEMS}, &(size_t){GROUP}, 0,
            NULL, NULL);
    CHECKED(clEnqueueReadBuffer, queue, buffer, CL_TRUE, 0, size, numbers, 0, NULL, NULL);
}

static _Noreturn void run_child(void)
{
    static cl_uint numbers[ITEMS + 1];
    alarm(TIME_LIMIT_SECONDS);
    setenv("CRULLER_CACHE", "0", true); /* so that the compiler is tested too */
    for (cl_uint i = 0; i < ITEMS; i++)
        numbers[i] = i + 1;
    mirror(find_device(), numbers, sizeof numbers);
    for (cl_uint i = 0; i <= ITEMS; i++) {
        cl_uint expected = i == ITEMS ? ITEMS : 1000000 / ((i ^ (GROUP - 1)) + 1);
        if (numbers[i] != expected)
            FAIL("result %u on %s is %u, not %u", i, test->device, numbers[i], expected);
    }
    test->passed = true;
    _exit(EXIT_SUCCESS);
}

struct self_test self_test_run(void)
{
    test = mmap(NULL, sizeof *test, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    fflush(stdout);
    pid_t child = test == MAP_FAILED ? -1 : fork();
    if (child == 0)
        run_child();
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        error(EXIT_FAILURE, errno, "cannot start the self-test");

    struct self_test result = *test;
    munmap(test, sizeof *test);
    if (!result.passed && !*result.failure)
        snprintf(result.failure, sizeof result.failure, "it %s",
                 !WIFSIGNALED(status)          ? "ended early"
                 : WTERMSIG(status) == SIGALRM ? "hung"
                                               : "crashed");
    return result;
}
