/* Three gigabytes of buffers alive at once. TEST_BUFFER_MIB scales them down for a small machine.
 */
#include "tests/support/opencl.h"

#include <stdlib.h>

static void flat_address_space(void **state)
{
    const char *mebibytes = getenv("TEST_BUFFER_MIB");
    size_t size = (mebibytes ? strtoul(mebibytes, NULL, 10) : 128) << 20;
    size_t items = size / sizeof(cl_uint);
    const char *source =
        SOURCE(kernel void number(global uint * out) { out[get_global_id(0)] = get_global_id(0); });
    cl_kernel kernel = build_kernel(source, NULL);

    cl_mem buffers[24];
    for (size_t i = 0; i < COUNT(buffers); i++)
        buffers[i] = make_buffer(size, NULL);

    for (size_t i = 0; i < COUNT(buffers); i++) {
        RUN(kernel, RANGE(items, 16), VALUE(cl_mem, buffers[i]));
        cl_int error;
        cl_uint *numbers = clEnqueueMapBuffer(opencl.queue, buffers[i], CL_TRUE, CL_MAP_READ, 0,
                                              size, 0, NULL, NULL, &error);
        assert_cl(error);
        size_t right = 0;
        while (right < items && numbers[right] == right)
            right++;
        assert_int_equal(right, items);
        assert_cl(clEnqueueUnmapMemObject(opencl.queue, buffers[i], numbers, 0, NULL, NULL));
    }

    for (size_t i = 0; i < COUNT(buffers); i++)
        assert_cl(clReleaseMemObject(buffers[i]));
    assert_cl(clReleaseKernel(kernel));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(flat_address_space)};
    return RUN_OPENCL_TESTS(tests);
}
