/* Each misuse of the API gets the specified code, and no size or offset can overflow. */
#include "tests/api/handles.h"

static const cl_image_format rgba8 = {CL_RGBA, CL_UNORM_INT8};
static char host[4096];

static cl_mem make_image(cl_mem_flags flags, cl_image_desc description)
{
    cl_int error;
    cl_mem image = clCreateImage(opencl.context, flags, &rgba8, &description, NULL, &error);
    assert_cl(error);
    return image;
}

static void handles_of_the_wrong_kind(void **state)
{
    cl_mem buffer = make_buffer(16, NULL);
    /* Like another driver's handle, this starts with a dispatch table and goes on differently. */
    void *foreign[32] = {host};
    assert_fails(clRetainKernel((cl_kernel)buffer), CL_INVALID_KERNEL);
    assert_fails(clReleaseEvent((cl_event)buffer), CL_INVALID_EVENT);
    assert_fails(clFinish((cl_command_queue)opencl.context), CL_INVALID_COMMAND_QUEUE);
    assert_fails(clReleaseMemObject((cl_mem)opencl.queue), CL_INVALID_MEM_OBJECT);
    assert_fails(clEnqueueReadBuffer(opencl.queue, (cl_mem)foreign, CL_TRUE, 0, 1, host, NO_EVENTS),
                 CL_INVALID_MEM_OBJECT);
    assert_fails(clEnqueueReadBuffer(opencl.queue, NULL, CL_TRUE, 0, 1, host, NO_EVENTS),
                 CL_INVALID_MEM_OBJECT);
    assert_fails(clEnqueueMarkerWithWaitList(opencl.queue, 1, &(cl_event){(cl_event)foreign}, NULL),
                 CL_INVALID_EVENT_WAIT_LIST);
    assert_fails(clEnqueueMarkerWithWaitList(opencl.queue, 1, NULL, NULL),
                 CL_INVALID_EVENT_WAIT_LIST);
    assert_not_created(
        clCreateCommandQueueWithProperties(opencl.context, (cl_device_id)foreign, NULL, &status),
        CL_INVALID_DEVICE);
    assert_cl(clReleaseMemObject(buffer));
}

static void handles_of_another_context(void **state)
{
    cl_context other = clCreateContext(NULL, 1, &opencl.device, NULL, NULL, NULL);
    cl_mem buffer = clCreateBuffer(other, 0, 16, NULL, NULL);
    cl_event event = clCreateUserEvent(other, NULL);
    cl_kernel kernel = build_kernel(APPEND_SOURCE, NULL);
    assert_fails(clEnqueueReadBuffer(opencl.queue, buffer, CL_TRUE, 0, 1, host, NO_EVENTS),
                 CL_INVALID_CONTEXT);
    assert_fails(clEnqueueMarkerWithWaitList(opencl.queue, 1, &event, NULL), CL_INVALID_CONTEXT);
    assert_fails(clSetKernelArg(kernel, 0, sizeof buffer, &buffer), CL_INVALID_MEM_OBJECT);
    assert_cl(clReleaseKernel(kernel) | clReleaseEvent(event) | clReleaseMemObject(buffer) |
              clReleaseContext(other));
}

static void buffer_sizes_and_flags(void **state)
{
    cl_context context = opencl.context;
    assert_not_created(clCreateBuffer(context, 0, 0, NULL, &status), CL_INVALID_BUFFER_SIZE);
    assert_not_created(clCreateBuffer(context, 0, SIZE_MAX, NULL, &status), CL_INVALID_BUFFER_SIZE);
    assert_not_created(clCreateBuffer(context, 0, 1, host, &status), CL_INVALID_HOST_PTR);
    assert_not_created(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 1, NULL, &status),
                       CL_INVALID_HOST_PTR);
    assert_not_created(
        clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 1, NULL, &status),
        CL_INVALID_VALUE);
    assert_null(clSVMAlloc(context, 0, SIZE_MAX - 100, 4096));

    cl_mem parent =
        clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY, 1024, NULL, NULL);
    assert_not_created(clCreateSubBuffer(parent, CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION,
                                         &(cl_buffer_region){0, 1}, &status),
                       CL_INVALID_VALUE);
    assert_not_created(clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                         &(cl_buffer_region){128, SIZE_MAX - 100}, &status),
                       CL_INVALID_VALUE);
    assert_fails(clEnqueueReadBuffer(opencl.queue, parent, CL_TRUE, 0, 1, host, NO_EVENTS),
                 CL_INVALID_OPERATION);
    assert_cl(clReleaseMemObject(parent));
}

static void buffer_commands_that_would_overflow(void **state)
{
    cl_command_queue queue = opencl.queue;
    cl_mem buffer = make_buffer(1024, NULL);
    const size_t *zero = SIZES(0, 0, 0), half = (size_t)1 << 63;
    assert_fails(clEnqueueReadBuffer(queue, buffer, CL_TRUE, SIZE_MAX, 2, host, NO_EVENTS),
                 CL_INVALID_VALUE);
    assert_fails(clEnqueueCopyBuffer(queue, buffer, buffer, 2, 512, SIZE_MAX - 1, NO_EVENTS),
                 CL_INVALID_VALUE);
    assert_fails(clEnqueueFillBuffer(queue, buffer, host, 4, SIZE_MAX - 3, 8, NO_EVENTS),
                 CL_INVALID_VALUE);
    assert_fails(clEnqueueFillBuffer(queue, buffer, host, 3, 0, 6, NO_EVENTS), CL_INVALID_VALUE);
    assert_not_created(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 8, SIZE_MAX - 7,
                                          NO_EVENTS, &status),
                       CL_INVALID_VALUE);
    assert_fails(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, SIZES(0, 2, 0), zero,
                                         SIZES(1, 1, 1), half, 0, 0, 0, host, NO_EVENTS),
                 CL_INVALID_VALUE);
    assert_fails(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, zero, zero, SIZES(2, half, 1), 0,
                                         0, 0, 0, host, NO_EVENTS),
                 CL_INVALID_VALUE);
    assert_fails(clEnqueueWriteBufferRect(queue, buffer, CL_TRUE, zero, zero, SIZES(1, 1, 3), 0, 0,
                                          0, half, host, NO_EVENTS),
                 CL_INVALID_VALUE);
    assert_fails(clEnqueueUnmapMemObject(queue, buffer, host, NO_EVENTS), CL_INVALID_VALUE);
    assert_cl(clReleaseMemObject(buffer));
}

static void copies_that_overlap(void **state)
{
    cl_mem buffer = make_buffer(1024, NULL);
    cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){128, 128}, NULL);
    assert_fails(clEnqueueCopyBuffer(opencl.queue, buffer, part, 100, 0, 29, NO_EVENTS),
                 CL_MEM_COPY_OVERLAP);
    assert_cl(clEnqueueCopyBuffer(opencl.queue, buffer, part, 100, 0, 28, NO_EVENTS));
    /* Columns side by side interleave in memory without touching. */
    assert_cl(clEnqueueCopyBufferRect(opencl.queue, buffer, buffer, SIZES(0, 0, 0), SIZES(8, 1, 0),
                                      SIZES(8, 4, 1), 32, 0, 32, 0, NO_EVENTS));
    assert_fails(clEnqueueCopyBufferRect(opencl.queue, buffer, buffer, SIZES(0, 0, 0),
                                         SIZES(7, 3, 0), SIZES(8, 4, 1), 32, 0, 32, 0, NO_EVENTS),
                 CL_MEM_COPY_OVERLAP);
    assert_cl(clReleaseMemObject(part) | clReleaseMemObject(buffer));
}

static void images(void **state)
{
    cl_context context = opencl.context;
    cl_image_desc plain = {CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 8};
    cl_image_desc huge = plain, pitched = plain;
    huge.image_height = (size_t)1 << 62;
    pitched.image_row_pitch = (size_t)1 << 62;
    assert_not_created(clCreateImage(context, 0, &rgba8, &huge, NULL, &status),
                       CL_INVALID_IMAGE_SIZE);
    assert_not_created(clCreateImage(context, CL_MEM_USE_HOST_PTR, &rgba8, &pitched, host, &status),
                       CL_INVALID_IMAGE_DESCRIPTOR);
    assert_not_created(
        clCreateImage(context, 0, &(cl_image_format){CL_RGB, CL_FLOAT}, &plain, NULL, &status),
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    assert_not_created(
        clCreateImage(context, 0, &(cl_image_format){CL_RA, CL_FLOAT}, &plain, NULL, &status),
        CL_IMAGE_FORMAT_NOT_SUPPORTED);

    cl_mem image = make_image(0, plain);
    assert_fails(clEnqueueReadImage(opencl.queue, image, CL_TRUE, SIZES(SIZE_MAX, 0, 0),
                                    SIZES(2, 1, 1), 0, 0, host, NO_EVENTS),
                 CL_INVALID_VALUE);
    assert_fails(clEnqueueReadImage(opencl.queue, image, CL_TRUE, SIZES(0, 0, 0), SIZES(8, 8, 1),
                                    (size_t)1 << 62, 0, host, NO_EVENTS),
                 CL_INVALID_VALUE);
    assert_fails(clEnqueueReadBuffer(opencl.queue, image, CL_TRUE, 0, 1, host, NO_EVENTS),
                 CL_INVALID_MEM_OBJECT);
    assert_cl(clReleaseMemObject(image));
}

static void kernel_arguments_and_ranges(void **state)
{
    cl_command_queue queue = opencl.queue;
    cl_kernel kernel = build_kernel(
        SOURCE(kernel void k(global int *a, local int *b, int c) { a[0] = b[c]; }), NULL);
    cl_mem buffer = make_buffer(4, NULL);
    assert_fails(clSetKernelArg(kernel, 3, 4, host), CL_INVALID_ARG_INDEX);
    assert_fails(clSetKernelArg(kernel, 2, 8, host), CL_INVALID_ARG_SIZE);
    assert_fails(clSetKernelArg(kernel, 2, 4, NULL), CL_INVALID_ARG_VALUE);
    assert_fails(clSetKernelArg(kernel, 1, 4, host), CL_INVALID_ARG_VALUE);
    assert_cl(clSetKernelArg(kernel, 0, sizeof buffer, &buffer) |
              clSetKernelArg(kernel, 2, 4, host));
    assert_fails(clEnqueueTask(queue, kernel, NO_EVENTS), CL_INVALID_KERNEL_ARGS);
    assert_cl(clSetKernelArg(kernel, 1, SIZE_MAX, NULL));
    assert_fails(clEnqueueTask(queue, kernel, NO_EVENTS), CL_OUT_OF_RESOURCES);
    assert_cl(clSetKernelArg(kernel, 1, 4, NULL));

    assert_fails(clEnqueueNDRangeKernel(queue, kernel, 4, NULL, SIZES(1, 1, 1, 1), NULL, NO_EVENTS),
                 CL_INVALID_WORK_DIMENSION);
    assert_fails(
        clEnqueueNDRangeKernel(queue, kernel, 1, SIZES(SIZE_MAX), SIZES(2), NULL, NO_EVENTS),
        CL_INVALID_GLOBAL_OFFSET);
    assert_fails(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(10), SIZES(3), NO_EVENTS),
                 CL_INVALID_WORK_GROUP_SIZE);
    assert_fails(
        clEnqueueNDRangeKernel(queue, kernel, 2, NULL, SIZES(32, 32), SIZES(32, 32), NO_EVENTS),
        CL_INVALID_WORK_GROUP_SIZE);
    assert_fails(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(512), SIZES(512), NO_EVENTS),
                 CL_INVALID_WORK_ITEM_SIZE);
    assert_fails(
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(SIZE_MAX), SIZES(1), NO_EVENTS),
        CL_INVALID_GLOBAL_WORK_SIZE);
    assert_cl(clReleaseKernel(kernel) | clReleaseMemObject(buffer));
}

static void queries_and_absent_features(void **state)
{
    char name[4];
    assert_fails(clGetDeviceInfo(opencl.device, CL_DEVICE_NAME, sizeof name, name, NULL),
                 CL_INVALID_VALUE);
    assert_fails(clGetDeviceInfo(opencl.device, 0, 0, NULL, NULL), CL_INVALID_VALUE);
    assert_not_created(clCreatePipe(opencl.context, 0, 4, 4, NULL, &status), CL_INVALID_OPERATION);
    assert_not_created(clCreateContextFromType(NULL, CL_DEVICE_TYPE_CPU, NULL, NULL, &status),
                       CL_DEVICE_NOT_FOUND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(handles_of_the_wrong_kind),
        cmocka_unit_test(handles_of_another_context),
        cmocka_unit_test(buffer_sizes_and_flags),
        cmocka_unit_test(buffer_commands_that_would_overflow),
        cmocka_unit_test(copies_that_overlap),
        cmocka_unit_test(images),
        cmocka_unit_test(kernel_arguments_and_ranges),
        cmocka_unit_test(queries_and_absent_features),
    };
    return RUN_OPENCL_TESTS(tests);
}
