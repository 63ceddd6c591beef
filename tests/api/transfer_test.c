/* Copies, fills and maps of buffers and images, against plain loops on the host. */
#include "tests/api/handles.h"

static size_t offset_of(const size_t origin[3], size_t y, size_t z, size_t row, size_t slice)
{
    return (origin[2] + z) * slice + (origin[1] + y) * row + origin[0];
}

static void random_rectangles(void **state)
{
    enum {
        SIZE = 8192
    };
    static uint8_t source[SIZE], expected[SIZE], actual[SIZE];
    fill_random(source, SIZE);
    cl_mem from = make_buffer(SIZE, source), to = make_buffer(SIZE, expected);
    for (int round = 0; round < 200; round++) {
        size_t region[3], origin[2][3], row[2], slice[2];
        for (int axis = 0; axis < 3; axis++) {
            region[axis] = 1 + next_random() % 8;
            origin[0][axis] = next_random() % 4;
            origin[1][axis] = next_random() % 4;
        }
        for (int side = 0; side < 2; side++) {
            row[side] = region[0] + next_random() % 2 * 5;
            slice[side] = row[side] * (region[1] + next_random() % 2);
        }
        for (size_t z = 0; z < region[2]; z++)
            for (size_t y = 0; y < region[1]; y++)
                memcpy(&expected[offset_of(origin[1], y, z, row[1], slice[1])],
                       &source[offset_of(origin[0], y, z, row[0], slice[0])], region[0]);
        assert_cl(
            round % 2
                ? clEnqueueCopyBufferRect(opencl.queue, from, to, origin[0], origin[1], region,
                                          row[0], slice[0], row[1], slice[1], NO_EVENTS)
                : clEnqueueWriteBufferRect(opencl.queue, to, CL_FALSE, origin[1], origin[0], region,
                                           row[1], slice[1], row[0], slice[0], source, NO_EVENTS));
        read_buffer(to, SIZE, actual);
        assert_memory_equal(actual, expected, SIZE);
    }
    assert_cl(clReleaseMemObject(from) | clReleaseMemObject(to));
}

/* A launch that has not been waited for, after which a real GPU does transfers itself. */
static void keep_the_gpu_busy(void)
{
    cl_kernel kernel = build_kernel("kernel void idle() {}", NULL);
    assert_cl(clEnqueueTask(opencl.queue, kernel, NO_EVENTS) || clReleaseKernel(kernel));
}

/* In dwords and in bytes; between two buffers, the two halves of one, and neighbours in one. */
static void rectangles_between_kernels(void **state)
{
    enum {
        HALF = 1 << 18
    };
    static uint8_t expected[2][2 * HALF], actual[2 * HALF];
    fill_random(expected, sizeof expected);
    cl_mem buffers[] = {make_buffer(2 * HALF, expected[0]), make_buffer(2 * HALF, expected[1])};
    for (int round = 0; round < 120; round++) {
        size_t unit = round % 4 < 2 ? 4 : 1;
        size_t width = unit * (1 + next_random() % (round % 3 ? 40 : 700));
        size_t region[3] = {width, 1 + next_random() % 9, 1 + next_random() % 3};
        size_t origin[2][3], row[2], slice[2];
        int from = round % 2;
        for (int side = 0; side < 2; side++) {
            row[side] = width + next_random() % 2 * 3 * unit;
            slice[side] = row[side] * (region[1] + next_random() % 2);
            origin[side][0] = unit * (next_random() % 20) + side * HALF;
            origin[side][1] = next_random() % 3;
            origin[side][2] = next_random() % 3;
        }
        if (from == 1) {
            row[0] = row[1];
            slice[0] = slice[1];
        }
        if (from == 1 && round % 5 == 0) {
            row[0] = row[1] = 2 * width;
            slice[0] = slice[1] = 2 * width * region[1];
            memcpy(origin, (size_t[2][3]){{0}, {width}}, sizeof origin);
        }
        for (size_t z = 0; z < region[2]; z++)
            for (size_t y = 0; y < region[1]; y++)
                memcpy(&expected[1][offset_of(origin[1], y, z, row[1], slice[1])],
                       &expected[from][offset_of(origin[0], y, z, row[0], slice[0])], width);
        keep_the_gpu_busy();
        assert_cl(clEnqueueCopyBufferRect(opencl.queue, buffers[from], buffers[1], origin[0],
                                          origin[1], region, row[0], slice[0], row[1], slice[1],
                                          NO_EVENTS));
        read_buffer(buffers[1], sizeof actual, actual);
        assert_true(memcmp(actual, expected[1], sizeof actual) == 0);
    }
    assert_cl(clReleaseMemObject(buffers[0]) | clReleaseMemObject(buffers[1]));
}

static void images_and_shared_memory_between_kernels(void **state)
{
    enum {
        WIDTH = 21,
        HEIGHT = 5,
        DEPTH = 3
    };
    uint16_t texels[DEPTH][HEIGHT][WIDTH][2], actual[2][4][18][2];
    fill_random(texels, sizeof texels);
    cl_image_format format = {CL_RG, CL_UNSIGNED_INT16};
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE3D, .image_width = WIDTH, .image_height = HEIGHT,
                           .image_depth = DEPTH};
    cl_mem from =
        clCreateImage(opencl.context, CL_MEM_COPY_HOST_PTR, &format, &shape, texels, NULL);
    cl_mem to = clCreateImage(opencl.context, 0, &format, &shape, NULL, NULL);
    cl_mem buffer = make_buffer(4 + sizeof actual, NULL);
    char *shared = clSVMAlloc(opencl.context, 0, 4096, 0);
    const size_t *region = SIZES(18, 4, 2), *place = SIZES(1, 0, 0);
    keep_the_gpu_busy();
    assert_cl(
        clEnqueueFillImage(opencl.queue, from, (cl_uint[4]){7, 8}, SIZES(4, 2, 2), SIZES(6, 2, 1),
                           NO_EVENTS) ||
        clEnqueueCopyImage(opencl.queue, from, to, SIZES(3, 1, 1), place, region, NO_EVENTS) ||
        clEnqueueCopyImageToBuffer(opencl.queue, to, buffer, place, region, 4, NO_EVENTS) ||
        clEnqueueReadBuffer(opencl.queue, buffer, CL_FALSE, 4, sizeof actual, shared + 12,
                            NO_EVENTS) ||
        clEnqueueSVMMemFill(opencl.queue, shared + 16, "\1\2", 2, 4, NO_EVENTS) ||
        clEnqueueSVMMemcpy(opencl.queue, CL_FALSE, shared + 2052, shared + 12, sizeof actual,
                           NO_EVENTS) ||
        clEnqueueSVMMemcpy(opencl.queue, CL_TRUE, actual, shared + 2052, sizeof actual, NO_EVENTS));
    for (int y = 2; y < 4; y++)
        for (int x = 4; x < 10; x++)
            memcpy(texels[2][y][x], (uint16_t[]){7, 8}, 4);
    memcpy(texels[1][1][4], "\1\2\1\2", 4);
    for (int z = 0; z < 2; z++)
        for (int y = 0; y < 4; y++)
            assert_memory_equal(actual[z][y], texels[z + 1][y + 1][3], sizeof actual[z][y]);
    clSVMFree(opencl.context, shared);
    assert_cl(clReleaseMemObject(from) | clReleaseMemObject(to) | clReleaseMemObject(buffer));
}

static void byte_images_between_kernels(void **state)
{
    enum {
        WIDTH = 37,
        HEIGHT = 4
    };
    uint8_t expected[HEIGHT][WIDTH], actual[HEIGHT][WIDTH];
    fill_random(expected, sizeof expected);
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, .image_width = WIDTH, .image_height = HEIGHT};
    cl_mem image =
        clCreateImage(opencl.context, CL_MEM_COPY_HOST_PTR,
                      &(cl_image_format){CL_R, CL_UNSIGNED_INT8}, &shape, expected, NULL);
    cl_mem buffer = make_buffer(sizeof actual, NULL);
    keep_the_gpu_busy();
    assert_cl(clEnqueueFillImage(opencl.queue, image, (cl_uint[4]){7}, SIZES(3, 1, 0),
                                 SIZES(23, 2, 1), NO_EVENTS) ||
              clEnqueueCopyImageToBuffer(opencl.queue, image, buffer, SIZES(0, 0, 0),
                                         SIZES(WIDTH, HEIGHT, 1), 0, NO_EVENTS));
    read_buffer(buffer, sizeof actual, actual);
    for (int y = 1; y < 3; y++)
        memset(&expected[y][3], 7, 23);
    assert_memory_equal(actual, expected, sizeof actual);
    assert_cl(clReleaseMemObject(image) | clReleaseMemObject(buffer));
}

static void fills_of_every_pattern_size(void **state)
{
    enum {
        SIZE = 128 * 777
    };
    static uint8_t expected[SIZE], actual[SIZE];
    cl_mem buffer = make_buffer(SIZE, expected);
    for (size_t size = 1; size <= 128; size *= 2) {
        uint8_t pattern[128];
        fill_random(pattern, size);
        for (size_t at = size; at < SIZE - 2 * size; at++)
            expected[at] = pattern[at % size];
        assert_cl(clEnqueueFillBuffer(opencl.queue, buffer, pattern, size, size, SIZE - 3 * size,
                                      NO_EVENTS));
        read_buffer(buffer, SIZE, actual);
        assert_memory_equal(actual, expected, SIZE);
    }
    assert_cl(clReleaseMemObject(buffer));
}

static void copies_and_fills_between_kernels(void **state)
{
    enum {
        SIZE = 16384
    };
    static uint8_t expected[2][SIZE], actual[SIZE];
    fill_random(expected, sizeof expected);
    cl_mem buffers[] = {make_buffer(SIZE, expected[0]), make_buffer(SIZE, expected[1])};
    cl_kernel kernel = build_kernel(APPEND_SOURCE, NULL);
    for (int round = 0; round < 200; round++) {
        int to = next_random() % 2;
        size_t unit = 1u << next_random() % 8, size = unit * (1 + next_random() % 60);
        size_t target = unit * (next_random() % 8), source = unit * (next_random() % 8);
        uint32_t first;
        memcpy(&first, expected[!to], 4);
        memcpy(expected[!to], &(uint32_t){3 * first + 1}, 4);
        assert_cl(clReleaseEvent(append(opencl.queue, kernel, buffers[!to], 1, NULL)));
        uint8_t pattern[128];
        fill_random(pattern, unit);
        for (size_t i = 0; i < size; i++)
            expected[to][target + i] = round % 2 ? expected[!to][source + i] : pattern[i % unit];
        assert_cl(round % 2 ? clEnqueueCopyBuffer(opencl.queue, buffers[!to], buffers[to], source,
                                                  target, size, NO_EVENTS)
                            : clEnqueueFillBuffer(opencl.queue, buffers[to], pattern, unit, target,
                                                  size, NO_EVENTS));
        if (round % 4 == 3) {
            read_buffer(buffers[to], SIZE, actual);
            assert_memory_equal(actual, expected[to], SIZE);
        }
    }
    assert_cl(clReleaseMemObject(buffers[0]) | clReleaseMemObject(buffers[1]) |
              clReleaseKernel(kernel));
}

static void large_copies_and_fills(void **state)
{
    const size_t size = (5u << 20) + 4 * 333;
    uint32_t *source = malloc(size), *actual = malloc(size), pattern = 0x01020304;
    fill_random(source, size);
    cl_mem buffer = make_buffer(size, source);
    assert_cl(clEnqueueFillBuffer(opencl.queue, buffer, &pattern, 4, 4, size / 8 * 4, NO_EVENTS));
    for (size_t i = 1; i <= size / 8; i++)
        source[i] = pattern;
    cl_mem copy = make_buffer(size, NULL);
    assert_cl(clEnqueueCopyBuffer(opencl.queue, buffer, copy, 0, 0, size, NO_EVENTS));
    read_buffer(copy, size, actual);
    assert_true(memcmp(actual, source, size) == 0);
    assert_cl(clReleaseMemObject(buffer) | clReleaseMemObject(copy));
    free(source);
    free(actual);
}

static void images_of_every_type(void **state)
{
    static const struct {
        cl_mem_object_type type;
        size_t region[3];
    } shapes[] = {
        {CL_MEM_OBJECT_IMAGE1D, {13, 1, 1}}, {CL_MEM_OBJECT_IMAGE1D_ARRAY, {13, 5, 1}},
        {CL_MEM_OBJECT_IMAGE2D, {13, 5, 1}}, {CL_MEM_OBJECT_IMAGE2D_ARRAY, {13, 5, 3}},
        {CL_MEM_OBJECT_IMAGE3D, {13, 5, 3}},
    };
    for (size_t i = 0; i < COUNT(shapes); i++) {
        const size_t *region = shapes[i].region, count = region[0] * region[1] * region[2];
        uint32_t texels[13 * 5 * 3], actual[COUNT(texels)];
        fill_random(texels, sizeof texels);
        cl_image_format format = {CL_BGRA, CL_UNORM_INT8};
        cl_image_desc description = {shapes[i].type, region[0], region[1], region[2],
                                     .image_array_size = region[2] > 1 ? region[2] : region[1]};
        cl_mem source = clCreateImage(opencl.context, CL_MEM_COPY_HOST_PTR, &format, &description,
                                      texels, NULL);
        cl_mem target = clCreateImage(opencl.context, 0, &format, &description, NULL, NULL);
        const size_t *zero = SIZES(0, 0, 0),
                     *last = SIZES(region[0] - 1, region[1] - 1, region[2] - 1);
        assert_cl(clEnqueueFillImage(opencl.queue, source, (float[]){1, 0.5f, -3, 0.2f}, last,
                                     SIZES(1, 1, 1), NO_EVENTS));
        texels[count - 1] = 0x33ff8000;
        assert_cl(clEnqueueCopyImage(opencl.queue, source, target, zero, zero, region, NO_EVENTS));
        assert_cl(clEnqueueReadImage(opencl.queue, target, CL_TRUE, zero, region, 0, 0, actual,
                                     NO_EVENTS));
        assert_memory_equal(actual, texels, count * sizeof *texels);
        assert_cl(clReleaseMemObject(source) | clReleaseMemObject(target));
    }
}

static void layers_of_a_1d_array_are_64_texels_apart(void **state)
{
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE1D_ARRAY, 13, .image_array_size = 3};
    cl_mem image = clCreateImage(opencl.context, 0, &(cl_image_format){CL_RGBA, CL_FLOAT},
                                 &description, NULL, NULL);
    size_t row_pitch, slice_pitch = 0;
    void *mapped = clEnqueueMapImage(opencl.queue, image, CL_TRUE, CL_MAP_READ, SIZES(0, 0, 0),
                                     SIZES(13, 3, 1), &row_pitch, &slice_pitch, NO_EVENTS, NULL);
    assert_int_equal(slice_pitch, 64 * sizeof(cl_float4));
    assert_cl(clEnqueueUnmapMemObject(opencl.queue, image, mapped, NO_EVENTS));
    assert_cl(clReleaseMemObject(image));
}

static void new_buffers_show_nothing_of_another_context(void **state)
{
    static uint8_t bytes[1 << 20], zeros[1 << 20];
    for (size_t size = 256; size <= sizeof bytes; size *= 16) {
        memset(bytes, 0x5a, size);
        assert_cl(clReleaseMemObject(make_buffer(size, bytes)));
        cl_context other = clCreateContext(NULL, 1, &opencl.device, NULL, NULL, NULL);
        cl_command_queue queue = clCreateCommandQueue(other, opencl.device, 0, NULL);
        cl_mem buffer = clCreateBuffer(other, 0, size, NULL, NULL);
        assert_cl(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, bytes, NO_EVENTS));
        assert_memory_equal(bytes, zeros, size);
        assert_cl(clReleaseMemObject(buffer) | clReleaseCommandQueue(queue) |
                  clReleaseContext(other));
    }
}

static void live_buffers_never_share_bytes(void **state)
{
    static cl_mem buffers[300];
    static size_t sizes[COUNT(buffers)];
    static uint16_t contents[1 << 18];
    for (int round = 0; round < 3000; round++) {
        uint16_t i = next_random() % COUNT(buffers);
        if (buffers[i]) {
            read_buffer(buffers[i], sizes[i], contents);
            assert_true(contents[0] == i && memcmp(contents, contents + 1, sizes[i] - 2) == 0);
            assert_cl(clReleaseMemObject(buffers[i]));
        }
        sizes[i] = 2 + 2 * (next_random() % (1u << next_random() % 19));
        buffers[i] = make_buffer(sizes[i], NULL);
        assert_cl(clEnqueueFillBuffer(opencl.queue, buffers[i], &i, 2, 0, sizes[i], NO_EVENTS));
    }
    for (size_t i = 0; i < COUNT(buffers); i++)
        if (buffers[i])
            assert_cl(clReleaseMemObject(buffers[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_rectangles),
        cmocka_unit_test(rectangles_between_kernels),
        cmocka_unit_test(images_and_shared_memory_between_kernels),
        cmocka_unit_test(byte_images_between_kernels),
        cmocka_unit_test(fills_of_every_pattern_size),
        cmocka_unit_test(copies_and_fills_between_kernels),
        cmocka_unit_test(large_copies_and_fills),
        cmocka_unit_test(images_of_every_type),
        cmocka_unit_test(layers_of_a_1d_array_are_64_texels_apart),
        cmocka_unit_test(new_buffers_show_nothing_of_another_context),
        cmocka_unit_test(live_buffers_never_share_bytes),
    };
    return RUN_OPENCL_TESTS(tests);
}
