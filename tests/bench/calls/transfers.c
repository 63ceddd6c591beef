/* Reads, writes, copies, fills and maps. A rectangle or an image is a square of 4-byte texels. */
#include "tests/bench/calls/calls.h"

#include <CL/cl_ext.h>

#define SIDE ((size_t)1024)
#define PITCH (8 * SIDE)
#define SQUARE(side) ((size_t[]){side, side, 1})
#define SQUARE_BYTES(side) ((size_t[]){4 * (side), side, 1})

static cl_mem buffers[2], images[2], over_host;
static void *shared[2], *unified[2];
static clEnqueueMemcpyINTEL_fn copy_unified_memory;
static const size_t origin[3];
static const float pattern[4] = {0.1f, 0.2f, 0.3f, 0.4f};

static void prepare(void)
{
    clDeviceMemAllocINTEL_fn allocate =
        clGetExtensionFunctionAddressForPlatform(opencl.platform, "clDeviceMemAllocINTEL");
    copy_unified_memory =
        clGetExtensionFunctionAddressForPlatform(opencl.platform, "clEnqueueMemcpyINTEL");
    char *pages = memset(aligned_alloc(4096, LARGEST_TRANSFER), 0, LARGEST_TRANSFER);
    over_host = clCreateBuffer(opencl.context, CL_MEM_USE_HOST_PTR, LARGEST_TRANSFER - 128,
                               pages + 64, NULL);
    for (int i = 0; i < 2; i++) {
        buffers[i] = make_buffer(LARGEST_TRANSFER, host);
        images[i] = make_image(SIDE);
        shared[i] = clSVMAlloc(opencl.context, 0, LARGEST_TRANSFER, 0);
        unified[i] = allocate(opencl.context, opencl.device, NULL, LARGEST_TRANSFER, 0, NULL);
    }
}

static void read_bytes(size_t size)
{
    read_buffer(buffers[0], size, host);
}

static void write_bytes(size_t size)
{
    assert_cl(clEnqueueWriteBuffer(opencl.queue, buffers[0], CL_TRUE, 0, size, host, NO_EVENTS));
}

static void fill(size_t size)
{
    assert_cl(clEnqueueFillBuffer(opencl.queue, buffers[0], pattern, 4, 0, size, NO_EVENTS));
}

static void copy(size_t size)
{
    assert_cl(clEnqueueCopyBuffer(opencl.queue, buffers[0], buffers[1], 0, 0, size, NO_EVENTS));
}

static void fill_odd(size_t size)
{
    assert_cl(clEnqueueFillBuffer(opencl.queue, buffers[0], pattern, 1, 1, size - 2, NO_EVENTS));
}

static void fill_long_pattern(size_t size)
{
    assert_cl(clEnqueueFillBuffer(opencl.queue, buffers[0], &(cl_long16){{1, 2, 3}},
                                  sizeof(cl_long16), 0, size, NO_EVENTS));
}

static void copy_odd(size_t size)
{
    assert_cl(clEnqueueCopyBuffer(opencl.queue, buffers[0], buffers[1], 1, 2, size - 2, NO_EVENTS));
}

static void copy_column(size_t rows)
{
    assert_cl(clEnqueueCopyBufferRect(opencl.queue, buffers[0], buffers[1], origin, origin,
                                      SIZES(4, rows, 1), 256, 0, 256, 0, NO_EVENTS));
}

static void copy_beside(size_t side)
{
    assert_cl(clEnqueueCopyBufferRect(opencl.queue, buffers[0], buffers[0], origin,
                                      SIZES(PITCH / 2, 0, 0), SQUARE_BYTES(side), PITCH, 0, PITCH,
                                      0, NO_EVENTS));
}

static void read_column(size_t rows)
{
    assert_cl(clEnqueueReadBufferRect(opencl.queue, buffers[0], CL_TRUE, origin, origin,
                                      SIZES(4, rows, 1), 256, 0, 0, 0, host, NO_EVENTS));
}

static void write_without_waiting(size_t size)
{
    assert_cl(clEnqueueWriteBuffer(opencl.queue, buffers[0], CL_FALSE, 0, size, host, NO_EVENTS));
}

static void map_buffer(cl_mem buffer, size_t size)
{
    void *mapped =
        clEnqueueMapBuffer(opencl.queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, size, NO_EVENTS, NULL);
    assert_cl(clEnqueueUnmapMemObject(opencl.queue, buffer, mapped, NO_EVENTS));
}

static void map(size_t size)
{
    map_buffer(buffers[0], size);
}

static void map_over_host(size_t size)
{
    map_buffer(over_host, size - 128);
}

static void read_rectangle(size_t side)
{
    assert_cl(clEnqueueReadBufferRect(opencl.queue, buffers[0], CL_TRUE, origin, origin,
                                      SQUARE_BYTES(side), PITCH, 0, 0, 0, host, NO_EVENTS));
}

static void write_rectangle(size_t side)
{
    assert_cl(clEnqueueWriteBufferRect(opencl.queue, buffers[0], CL_TRUE, origin, origin,
                                       SQUARE_BYTES(side), PITCH, 0, 0, 0, host, NO_EVENTS));
}

static void copy_rectangle(size_t side)
{
    assert_cl(clEnqueueCopyBufferRect(opencl.queue, buffers[0], buffers[1], origin, origin,
                                      SQUARE_BYTES(side), PITCH, 0, 0, 0, NO_EVENTS));
}

static void read_image(size_t side)
{
    assert_cl(clEnqueueReadImage(opencl.queue, images[0], CL_TRUE, origin, SQUARE(side), 0, 0, host,
                                 NO_EVENTS));
}

static void write_image(size_t side)
{
    assert_cl(clEnqueueWriteImage(opencl.queue, images[0], CL_TRUE, origin, SQUARE(side), 0, 0,
                                  host, NO_EVENTS));
}

static void copy_image(size_t side)
{
    assert_cl(clEnqueueCopyImage(opencl.queue, images[0], images[1], origin, origin, SQUARE(side),
                                 NO_EVENTS));
}

static void copy_image_to_buffer(size_t side)
{
    assert_cl(clEnqueueCopyImageToBuffer(opencl.queue, images[0], buffers[0], origin, SQUARE(side),
                                         0, NO_EVENTS));
}

static void fill_image(size_t side)
{
    assert_cl(
        clEnqueueFillImage(opencl.queue, images[0], pattern, origin, SQUARE(side), NO_EVENTS));
}

static void map_image(size_t side)
{
    size_t pitch;
    void *mapped = clEnqueueMapImage(opencl.queue, images[0], CL_TRUE, CL_MAP_WRITE, origin,
                                     SQUARE(side), &pitch, NULL, NO_EVENTS, NULL);
    assert_cl(clEnqueueUnmapMemObject(opencl.queue, images[0], mapped, NO_EVENTS));
}

static void copy_shared(size_t size)
{
    assert_cl(clEnqueueSVMMemcpy(opencl.queue, CL_FALSE, shared[1], shared[0], size, NO_EVENTS));
}

static void fill_shared(size_t size)
{
    assert_cl(clEnqueueSVMMemFill(opencl.queue, shared[0], pattern, 4, size, NO_EVENTS));
}

static void map_shared(size_t size)
{
    assert_cl(clEnqueueSVMMap(opencl.queue, CL_TRUE, CL_MAP_WRITE, shared[0], size, NO_EVENTS));
    assert_cl(clEnqueueSVMUnmap(opencl.queue, shared[0], NO_EVENTS));
}

static void copy_unified(size_t size)
{
    assert_cl(copy_unified_memory(opencl.queue, CL_FALSE, unified[1], unified[0], size, NO_EVENTS));
}

static void read_unified(size_t size)
{
    assert_cl(copy_unified_memory(opencl.queue, CL_TRUE, host, unified[0], size, NO_EVENTS));
}

#define BYTES(name, make)              \
    {name " 1 KiB", make, KIB},        \
    {                                  \
        name " 16 MiB", make, 16 * MIB \
    }
#define SQUARES(name, make)       \
    {name " 1 KiB", make, 16},    \
    {                             \
        name " 4 MiB", make, SIDE \
    }

static const struct call calls[] = {
    {"read 64 B", read_bytes, 64},
    {"read 16 MiB", read_bytes, 16 * MIB},
    BYTES("write", write_bytes),
    BYTES("fill", fill),
    BYTES("copy", copy),
    {"fill 1 MiB", fill, MIB},
    {"copy 256 KiB", copy, 256 * KIB},
    {"copy 1 MiB", copy, MIB},
    {"copy a column of 64 Ki", copy_column, 64 * KIB},
    {"read a column of 64 Ki", read_column, 64 * KIB},
    BYTES("write without waiting", write_without_waiting),
    BYTES("fill at an odd offset", fill_odd),
    BYTES("fill with a 128 B pattern", fill_long_pattern),
    BYTES("copy at odd offsets", copy_odd),
    SQUARES("copy rectangle within a buffer", copy_beside),
    BYTES("map and unmap", map),
    BYTES("map and unmap host memory off a page", map_over_host),
    SQUARES("read rectangle", read_rectangle),
    SQUARES("write rectangle", write_rectangle),
    SQUARES("copy rectangle", copy_rectangle),
    SQUARES("read image", read_image),
    SQUARES("write image", write_image),
    SQUARES("copy image", copy_image),
    SQUARES("copy image to buffer", copy_image_to_buffer),
    SQUARES("fill image", fill_image),
    SQUARES("map and unmap image", map_image),
    BYTES("copy SVM", copy_shared),
    BYTES("fill SVM", fill_shared),
    BYTES("map and unmap SVM", map_shared),
    BYTES("copy USM", copy_unified),
    BYTES("read USM", read_unified),
    {0},
};
const struct subject transfers = {"transfers", prepare, calls};
