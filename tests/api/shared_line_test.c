/* A buffer over shared memory may start within a cache line. Strict mode checks its caching. */
#include "tests/api/handles.h"

static void buffer_within_a_line(void **state)
{
    enum {
        ITEMS = 40
    };
    cl_int *shared = clSVMAlloc(opencl.context, CL_MEM_READ_WRITE, 4096, 0),
           values[ITEMS + 2] = {0};
    cl_kernel kernel =
        build_kernel(SOURCE(kernel void k(global int *out) { out[get_global_id(0)] = 7; }), NULL);
    assert_non_null(shared);
    assert_cl(clEnqueueSVMMemcpy(opencl.queue, CL_TRUE, shared, values, sizeof values, NO_EVENTS));
    cl_mem buffer = clCreateBuffer(opencl.context, CL_MEM_USE_HOST_PTR, ITEMS * sizeof *shared,
                                   shared + 1, NULL);
    assert_non_null(buffer);
    assert_cl(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    assert_cl(clEnqueueNDRangeKernel(opencl.queue, kernel, 1, NULL, SIZES(ITEMS), NULL, NO_EVENTS));
    assert_cl(clEnqueueSVMMemcpy(opencl.queue, CL_TRUE, values, shared, sizeof values, NO_EVENTS));
    for (int i = 0; i < ITEMS + 2; i++)
        assert_int_equal(values[i], i >= 1 && i <= ITEMS ? 7 : 0);
    assert_cl(clReleaseKernel(kernel));
    assert_cl(clReleaseMemObject(buffer));
    clSVMFree(opencl.context, shared);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(buffer_within_a_line)};
    return RUN_OPENCL_TESTS(tests);
}
