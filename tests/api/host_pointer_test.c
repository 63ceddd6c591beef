/* Buffers over the application's own memory, whether it is used in place or shadowed. */
#include "tests/api/handles.h"

#include <sys/mman.h>

static void host_pointers_at_any_alignment(void **state)
{
    cl_kernel kernel =
        build_kernel(SOURCE(kernel void k(global uchar * a) { a[get_global_id(0)] += 1; }), NULL);
    static const size_t places[][2] = {{0, 4096}, {1, 99},      {64, 65536}, {4, 65537},
                                       {4095, 2}, {64, 300001}, {0, 262145}, {4032, 262208}};
    uint8_t *pages = aligned_alloc(4096, 1 << 19);
    for (size_t i = 0; i < COUNT(places); i++) {
        uint8_t *host = pages + places[i][0];
        size_t size = places[i][1];
        memset(pages, 7, 1 << 19);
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

/* A real GPU gets the whole pages of these, so commands have two seams to cross in each. */
static void commands_across_the_ends_of_large_host_memory(void **state)
{
    enum {
        SIZE = 70 * 4096 + 384,
        SEAMS = 8192
    };
    static _Alignas(4096) uint8_t pages[2][80 * 4096];
    static uint8_t expected[2][SIZE], bytes[SIZE];
    cl_kernel kernel = build_kernel(APPEND_SOURCE, NULL);
    uint8_t *hosts[] = {pages[0] + 64, pages[1] + 3904};
    cl_mem buffers[2];
    fill_random(pages, sizeof pages);
    for (int i = 0; i < 2; i++) {
        memcpy(expected[i], hosts[i], SIZE);
        buffers[i] = clCreateBuffer(opencl.context, CL_MEM_USE_HOST_PTR, SIZE, hosts[i], NULL);
    }
    for (int round = 0; round < 96; round++) {
        int to = next_random() % 2;
        size_t unit = round % 4 ? 1 : 128, start = next_random() % SEAMS / unit * unit;
        size_t size = SIZE - start - next_random() % SEAMS / unit * unit;
        fill_random(bytes, size);
        /* After a launch, the GPU does the copy or the fill. */
        if (next_random() % 2) {
            assert_cl(clReleaseEvent(append(opencl.queue, kernel, buffers[to], 1, NULL)));
            uint32_t first;
            memcpy(&first, expected[to], 4);
            memcpy(expected[to], &(uint32_t){3 * first + 1}, 4);
        }
        if (round % 4 == 0) {
            assert_cl(clEnqueueFillBuffer(opencl.queue, buffers[to], bytes, unit, start, size,
                                          NO_EVENTS));
            for (size_t i = unit; i < size; i++)
                bytes[i] = bytes[i - unit];
        } else if (round % 4 == 1) {
            assert_cl(clEnqueueCopyBuffer(opencl.queue, buffers[!to], buffers[to], 0, start, size,
                                          NO_EVENTS));
            memcpy(bytes, expected[!to], size);
        } else if (round % 4 == 2) {
            assert_cl(clEnqueueWriteBuffer(opencl.queue, buffers[to], CL_TRUE, start, size, bytes,
                                           NO_EVENTS));
        } else {
            void *mapped = clEnqueueMapBuffer(opencl.queue, buffers[to], CL_TRUE, CL_MAP_WRITE,
                                              start, size, NO_EVENTS, NULL);
            assert_true(memcmp(mapped, expected[to] + start, size) == 0);
            assert_cl(clEnqueueUnmapMemObject(opencl.queue, buffers[to],
                                              memcpy(mapped, bytes, size), NO_EVENTS));
        }
        memcpy(expected[to] + start, bytes, size);
        read_buffer(buffers[to], SIZE, bytes);
        assert_true(memcmp(bytes, expected[to], SIZE) == 0);
    }
    assert_cl(clReleaseMemObject(buffers[0]) | clReleaseMemObject(buffers[1]) |
              clReleaseKernel(kernel));
}

static void an_image_over_large_host_memory(void **state)
{
    enum {
        SIDE = 272
    };
    static _Alignas(4096) cl_uint pages[16 + SIDE * SIDE];
    cl_uint *host = pages + 16, copied[SIDE];
    for (cl_uint i = 0; i < SIDE * SIDE; i++)
        host[i] = i;
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, .image_width = SIDE, .image_height = SIDE};
    cl_mem image = clCreateImage(opencl.context, CL_MEM_USE_HOST_PTR,
                                 &(cl_image_format){CL_R, CL_UNSIGNED_INT32}, &shape, host, NULL);
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(read_write image2d_t image) {
                                        int2 at = {get_global_id(0), get_global_id(1)};
                                        write_imageui(image, at, read_imageui(image, at) + 5);
                                    }),
                                    "-cl-std=CL3.0");
    assert_cl(clSetKernelArg(kernel, 0, sizeof image, &image));
    assert_cl(
        clEnqueueNDRangeKernel(opencl.queue, kernel, 2, NULL, SIZES(SIDE, SIDE), NULL, NO_EVENTS));
    assert_cl(clEnqueueReadImage(opencl.queue, image, CL_TRUE, SIZES(0, 3, 0), SIZES(SIDE, 1, 1), 0,
                                 0, copied, NO_EVENTS));
    assert_ptr_equal(clEnqueueMapImage(opencl.queue, image, CL_TRUE, CL_MAP_READ, SIZES(0, 0, 0),
                                       SIZES(SIDE, SIDE, 1), &(size_t){0}, NULL, NO_EVENTS, NULL),
                     host);
    for (cl_uint i = 0; i < SIDE * SIDE; i++)
        assert_int_equal(host[i], i + 5);
    assert_memory_equal(copied, &host[3 * SIDE], sizeof copied);
    assert_cl(clEnqueueUnmapMemObject(opencl.queue, image, host, NO_EVENTS));
    assert_cl(clFinish(opencl.queue) | clReleaseMemObject(image) | clReleaseKernel(kernel));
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
        cmocka_unit_test(commands_across_the_ends_of_large_host_memory),
        cmocka_unit_test(an_image_over_large_host_memory),
        cmocka_unit_test(commands_write_host_memory_that_kernels_may_only_read),
        cmocka_unit_test(host_memory_that_cannot_be_written),
    };
    return RUN_OPENCL_TESTS(tests);
}
