/*
 * A kernel bypasses L3 where it may share a cache line with the CPU. Strict mode checks surfaces;
 * what pointers do is read from the batches that go to i915.
 */
#include "tests/api/handles.h"

#include "gen9/state.h"
#include "tests/api/interpose.h"

static _Atomic int stateless_mocs = -1;

static int on_ioctl(int fd, unsigned long request, void *argument)
{
    for (const uint32_t *at = NULL; request == DRM_IOCTL_I915_GEM_EXECBUFFER2 &&
                                    (at = find_command(argument, GEN9_STATE_BASE_ADDRESS, at));)
        stateless_mocs = (int)gen9_get(at, GEN9_BASE_STATELESS_MOCS);
    return NEXT(ioctl)(fd, request, argument);
}

static void pointers_within_a_line(void **state)
{
    cl_int *shared = clSVMAlloc(opencl.context, CL_MEM_READ_WRITE, 4096, 0), result;
    cl_kernel kernel =
        build_kernel(SOURCE(kernel void k(global int *out, int n) { *out = n; }), NULL);
    static const cl_int places[] = {16, 17, 32, 1, 0};
    for (const cl_int *place = places; place < places + COUNT(places); place++) {
        assert_cl(
            clSetKernelArgSVMPointer(kernel, 0, shared + *place) ||
            clSetKernelArg(kernel, 1, sizeof *place, place) ||
            clEnqueueTask(opencl.queue, kernel, NO_EVENTS) ||
            clEnqueueSVMMemcpy(opencl.queue, CL_TRUE, &result, shared + *place, 4, NO_EVENTS));
        assert_int_equal(result, *place);
        if (stateless_mocs >= 0)
            assert_int_equal(stateless_mocs, *place % 16 ? GEN9_MOCS_UNCACHED : GEN9_MOCS_CACHED);
    }
    assert_cl(clReleaseKernel(kernel));
    clSVMFree(opencl.context, shared);
}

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
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buffer_within_a_line),
        cmocka_unit_test(pointers_within_a_line),
    };
    return RUN_OPENCL_TESTS(tests);
}
