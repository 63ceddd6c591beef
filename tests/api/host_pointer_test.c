/* Buffers over the application's own memory, whether it is used in place or shadowed. */
#include "tests/api/handles.h"

#include <sys/mman.h>

static void host_pointers_at_any_alignment(void **state)
{
    cl_kernel kernel =
        build_kernel(SOURCE(kernel void k(global uchar * a) { a[get_global_id(0)] += 1; }), NULL);
    static const size_t places[][2] = {{0, 4096}, {1, 99}, {64, 65536}, {4, 65537}, {4095, 2}};
    uint8_t *pages = aligned_alloc(4096, 1 << 17);
    for (size_t i = 0; i < COUNT(places); i++) {
        uint8_t *host = pages + places[i][0];
        size_t size = places[i][1];
        memset(pages, 7, 1 << 17);
        cl_mem buffer = clCreateBuffer(opencl.context, CL_MEM_USE_HOST_PTR, size, host, NULL);
        assert_cl(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
        for (int round = 0; round < 2; round++) {
            assert_cl(
                clEnqueueNDRangeKernel(opencl.queue, kernel, 1, NULL, &size, NULL, NO_EVENTS));
            uint8_t *mapped =
                clEnqueueMapBuffer(opencl.queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 1,
                                   size - 1, NO_EVENTS, NULL);
            assert_ptr_equal(mapped, host + 1);
            assert_int_equal(host[size - 1], round ? 101 : 8);
            host[size - 1] = 100;
            assert_cl(clEnqueueUnmapMemObject(opencl.queue, buffer, mapped, NO_EVENTS));
        }
        assert_cl(clFinish(opencl.queue) | clReleaseMemObject(buffer));
        assert_int_equal(host[size], 7);
    }
    assert_cl(clReleaseKernel(kernel));
    free(pages);
}

static void commands_write_host_memory_that_kernels_may_only_read(void **state)
{
    const size_t size = (4 << 20) - 64;
    uint32_t *pages = aligned_alloc(4096, size + 64), last;
    memset(pages, 0, size);
    cl_mem buffer =
        clCreateBuffer(opencl.context, CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY, size, pages, NULL);
    assert_cl(clEnqueueFillBuffer(opencl.queue, buffer, &(uint32_t){77}, 4, 0, size, NO_EVENTS));
    assert_cl(clEnqueueReadBuffer(opencl.queue, buffer, CL_TRUE, size - 4, 4, &last, NO_EVENTS));
    assert_int_equal(last, 77);
    assert_cl(clReleaseMemObject(buffer));
    free(pages);
}

/* As a constant table or a file mapped for reading is, whatever flags the application gives. */
static void host_memory_that_cannot_be_written(void **state)
{
    cl_uint *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = 1;
    assert_int_equal(mprotect(page, 4096, PROT_READ), 0);
    cl_kernel kernel = build_kernel(APPEND_SOURCE, NULL);
    for (size_t size = 4; size <= 4096; size *= 1024) {
        cl_mem buffer = clCreateBuffer(opencl.context, CL_MEM_USE_HOST_PTR, size, page, NULL);
        assert_ptr_equal(clEnqueueMapBuffer(opencl.queue, buffer, CL_TRUE, CL_MAP_READ, 0, size,
                                            NO_EVENTS, NULL),
                         page);
        assert_cl(clEnqueueUnmapMemObject(opencl.queue, buffer, page, NO_EVENTS));
        assert_cl(clReleaseEvent(append(opencl.queue, kernel, buffer, 2, NULL)));
        assert_int_equal(value_of(buffer), 5);
        assert_cl(clReleaseMemObject(buffer));
    }
    assert_cl(clReleaseKernel(kernel) | munmap(page, 4096));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(host_pointers_at_any_alignment),
        cmocka_unit_test(commands_write_host_memory_that_kernels_may_only_read),
        cmocka_unit_test(host_memory_that_cannot_be_written),
    };
    return RUN_OPENCL_TESTS(tests);
}
