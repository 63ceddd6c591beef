/* Sub-buffers of a parent that is an eighth of the largest allocation. */
#include "tests/support/opencl.h"

#include <stdlib.h>
#include <string.h>

static cl_mem parent;
static uint8_t *contents;
static size_t parent_size, alignment;

static int make_parent(void **state)
{
    opencl_open(state);
    cl_ulong largest;
    cl_uint bits;
    assert_cl(clGetDeviceInfo(opencl.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest,
                              NULL));
    assert_cl(
        clGetDeviceInfo(opencl.device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof bits, &bits, NULL));
    alignment = bits / 8;
    parent_size = largest / 8 / alignment * alignment;
    contents = malloc(parent_size);
    assert_non_null(contents);
    for (size_t i = 0; i < parent_size / 8; i++)
        ((uint64_t *)contents)[i] = (i + 1) * 0x9e3779b97f4a7c15;
    parent = make_buffer(parent_size, contents);
    return 0;
}

static int release_parent(void **state)
{
    free(contents);
    assert_cl(clReleaseMemObject(parent));
    return opencl_close(state);
}

static cl_mem sub_buffer(size_t origin, size_t size, cl_int expected)
{
    cl_int error;
    cl_mem buffer = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                      &(cl_buffer_region){origin, size}, &error);
    assert_int_equal(error, expected);
    assert_true((buffer != NULL) == (expected == CL_SUCCESS));
    return buffer;
}

static void regions_past_the_end_are_refused(void **state)
{
    sub_buffer(0, parent_size + 1, CL_INVALID_VALUE);
    sub_buffer(alignment, parent_size, CL_INVALID_VALUE);
    sub_buffer(parent_size, 1, CL_INVALID_VALUE);
    sub_buffer(0, 0, CL_INVALID_BUFFER_SIZE);
}

static void misaligned_regions_are_refused(void **state)
{
    for (size_t origin = 1; origin < alignment; origin *= 2)
        sub_buffer(alignment + origin, 64, CL_MISALIGNED_SUB_BUFFER_OFFSET);
}

static void reads_see_the_parent(void **state)
{
    uint8_t bytes[1024];
    const char *source = SOURCE(kernel void copy(global uchar * from, global uchar * to) {
        to[get_global_id(0)] = from[get_global_id(0)];
    });
    cl_kernel kernel = build_kernel(source, NULL);
    size_t last = (parent_size - sizeof bytes) / alignment;
    size_t steps[] = {0, 1, 3, last / 3, last / 2, last};
    for (size_t i = 0; i < COUNT(steps); i++) {
        size_t origin = steps[i] * alignment;
        cl_mem buffer = sub_buffer(origin, sizeof bytes, CL_SUCCESS);
        read_buffer(buffer, sizeof bytes, bytes);
        assert_memory_equal(bytes, contents + origin, sizeof bytes);
        RUN(kernel, RANGE(sizeof bytes, 0), VALUE(cl_mem, buffer), OUT(bytes));
        assert_memory_equal(bytes, contents + origin, sizeof bytes);
        assert_cl(clReleaseMemObject(buffer));
    }
    assert_cl(clReleaseKernel(kernel));
}

static void write_to_the_parent_shows_in_a_mapping(void **state)
{
    size_t origin = parent_size / 2 / alignment * alignment;
    cl_mem buffer = sub_buffer(origin, 4096, CL_SUCCESS);
    uint8_t *written = contents + origin + 100;
    fill_random(written, 500);
    assert_cl(clEnqueueWriteBuffer(opencl.queue, parent, CL_TRUE, origin + 100, 500, written, 0,
                                   NULL, NULL));
    cl_int error;
    void *mapped = clEnqueueMapBuffer(opencl.queue, buffer, CL_TRUE, CL_MAP_READ, 0, 4096, 0, NULL,
                                      NULL, &error);
    assert_cl(error);
    assert_memory_equal(mapped, contents + origin, 4096);
    assert_cl(clEnqueueUnmapMemObject(opencl.queue, buffer, mapped, 0, NULL, NULL));
    assert_cl(clReleaseMemObject(buffer));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regions_past_the_end_are_refused),
        cmocka_unit_test(misaligned_regions_are_refused),
        cmocka_unit_test(reads_see_the_parent),
        cmocka_unit_test(write_to_the_parent_shows_in_a_mapping),
    };
    return cmocka_run_group_tests(tests, make_parent, release_parent);
}
