/*
 * Cruller and PoCL in one process, both in use at once. PoCL loads its own, older LLVM and Clang,
 * whose symbols are made global here, as an application linked to them would.
 */
#include "tests/support/opencl.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

static void open_platform(const char *wanted)
{
    cl_platform_id platforms[8];
    cl_uint count;
    assert_cl(clGetPlatformIDs(COUNT(platforms), platforms, &count));
    opencl = (struct opencl){0};
    for (cl_uint i = 0; i < count; i++) {
        char name[128];
        assert_cl(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL));
        if (!strcmp(name, wanted))
            opencl.platform = platforms[i];
    }
    assert_non_null(opencl.platform);
    assert_cl(clGetDeviceIDs(opencl.platform, CL_DEVICE_TYPE_ALL, 1, &opencl.device, NULL));
    opencl.context = clCreateContext(NULL, 1, &opencl.device, NULL, NULL, NULL);
    opencl.queue = clCreateCommandQueueWithProperties(opencl.context, opencl.device, NULL, NULL);
    assert_non_null(opencl.queue);
}

static void square_numbers(void)
{
    int squares[256];
    cl_kernel kernel = build_kernel(SOURCE(kernel void square(global int *out) {
                                        int i = get_global_id(0);
                                        out[i] = i * i;
                                    }),
                                    NULL);
    RUN(kernel, RANGE(COUNT(squares), 0), OUT(squares));
    for (size_t i = 0; i < COUNT(squares); i++)
        assert_int_equal(squares[i], i * i);
}

static int find_llvm(struct dl_phdr_info *library, size_t size, void *path)
{
    if (strstr(library->dlpi_name, "libLLVM"))
        *(const char **)path = library->dlpi_name;
    return 0;
}

static void both_work_in_turn(void **state)
{
    open_platform("Portable Computing Language");
    struct opencl other = opencl;
    square_numbers();
    const char *llvm = NULL;
    dl_iterate_phdr(find_llvm, &llvm);
    assert_non_null(llvm);
    assert_non_null(dlopen(llvm, RTLD_NOW | RTLD_GLOBAL));

    open_platform("Cruller");
    square_numbers();
    opencl = other;
    square_numbers();
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(both_work_in_turn)};
    setenv("CRULLER_DEVICE", "sim", true);
    setenv("CRULLER_CACHE", "0", true);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
