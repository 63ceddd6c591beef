/* Reading, writing, copying, filling and mapping buffers. */
#include "ulib/api/check.h"

static struct view buffer_view(cl_mem buffer, size_t offset)
{
    return (struct view){.start = buffer->device.start + offset};
}

static cl_int read_or_write(const struct enqueue *enqueue, cl_mem buffer, size_t offset,
                            size_t size, const void *host)
{
    bool reading = enqueue->type == CL_COMMAND_READ_BUFFER;
    cl_int error = check_enqueue(enqueue);
    if (!error)
        error = check_buffer_bytes(enqueue->queue, buffer, offset, size, "");
    if (!error)
        error = check_pointer(host, "ptr");
    if (!error)
        error = check_host_access(buffer, reading ? CL_MAP_READ : CL_MAP_WRITE);
    if (error)
        return error;
    return enqueue_host_copy(enqueue, buffer, buffer_view(buffer, offset),
                             (struct view){.start = (char *)host}, (struct extent){size, 1, 1},
                             reading);
}

cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                           size_t offset, size_t size, void *ptr, cl_uint num_events_in_wait_list,
                           const cl_event *event_wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_READ_BUFFER, num_events_in_wait_list, event_wait_list,
        event,         blocking_read};
    return read_or_write(&enqueue, buffer, offset, size, ptr);
}

cl_int clEnqueueWriteBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_write,
                            size_t offset, size_t size, const void *ptr,
                            cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                            cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_WRITE_BUFFER, num_events_in_wait_list, event_wait_list,
        event,         blocking_write};
    return read_or_write(&enqueue, buffer, offset, size, ptr);
}

cl_int clEnqueueCopyBuffer(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
                           size_t src_offset, size_t dst_offset, size_t size,
                           cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                           cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_COPY_BUFFER, num_events_in_wait_list, event_wait_list, event,
        false};
    cl_int error = check_enqueue(&enqueue);
    if (!error)
        error = check_buffer_bytes(command_queue, src_buffer, src_offset, size, "src_");
    if (!error)
        error = check_buffer_bytes(command_queue, dst_buffer, dst_offset, size, "dst_");
    if (error)
        return error;
    struct transfer transfer = {buffer_view(dst_buffer, dst_offset),
                                buffer_view(src_buffer, src_offset),
                                {size, 1, 1},
                                {src_buffer, dst_buffer}};
    error = check_no_overlap(&transfer, "src_offset and dst_offset");
    return error ? error : enqueue_copy(&enqueue, &transfer);
}

cl_int clEnqueueFillBuffer(cl_command_queue command_queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size,
                           cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                           cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_FILL_BUFFER, num_events_in_wait_list, event_wait_list, event,
        false};
    cl_int error = check_enqueue(&enqueue);
    if (!error)
        error = check_buffer_bytes(command_queue, buffer, offset, size, "");
    if (!error)
        error = check_pattern(pattern, pattern_size, offset, size, "offset");
    if (error)
        return error;
    struct transfer transfer = {
        .to = buffer_view(buffer, offset), .extent = {size, 1, 1}, .held = {buffer}};
    return enqueue_fill(&enqueue, &transfer, pattern, pattern_size);
}

void *clEnqueueMapBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_map,
                         cl_map_flags map_flags, size_t offset, size_t size,
                         cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                         cl_event *event, cl_int *errcode_ret)
{
    API_CALL();
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_MAP_BUFFER, num_events_in_wait_list, event_wait_list,
        event,         blocking_map};
    void *pointer = NULL;
    cl_int error = check_enqueue(&enqueue);
    if (!error)
        error = check_buffer_bytes(command_queue, buffer, offset, size, "");
    if (!error && !size)
        error = FAIL(CL_INVALID_VALUE, "size is 0");
    if (!error)
        error = check_map_flags(map_flags, "map_flags");
    if (!error)
        error = check_host_access(buffer, map_flags);
    if (!error)
        error = enqueue_map(&enqueue, buffer, map_flags, (struct extent){offset, 0, 0},
                            (struct extent){size, 1, 1}, &pointer);
    set_status(errcode_ret, error);
    return pointer;
}

/* One side of a rectangle command, as the application gives it. */
struct rectangle {
    const char *side;
    const size_t *origin;
    size_t row_pitch, slice_pitch;
};

static cl_int read_region(const size_t *region, struct extent *extent)
{
    if (!region || !region[0] || !region[1] || !region[2])
        return FAIL(CL_INVALID_VALUE, "region is null or empty");
    *extent = (struct extent){region[0], region[1], region[2]};
    return CL_SUCCESS;
}

/* The view of a rectangle in `size` bytes at `base`. */
static cl_int locate(struct rectangle rectangle, struct extent extent, const void *base,
                     size_t size, struct view *view)
{
    const char *side = rectangle.side;
    const size_t *origin = rectangle.origin;
    if (!origin)
        return FAIL(CL_INVALID_VALUE, "%sorigin is null", side);
    size_t row_pitch = rectangle.row_pitch ? rectangle.row_pitch : extent.bytes, slice;
    if (row_pitch < extent.bytes || __builtin_mul_overflow(row_pitch, extent.rows, &slice))
        return FAIL(CL_INVALID_VALUE, "%srow_pitch %zu does not suit region", side, row_pitch);
    size_t slice_pitch = rectangle.slice_pitch ? rectangle.slice_pitch : slice;
    if (slice_pitch < slice || slice_pitch % row_pitch)
        return FAIL(CL_INVALID_VALUE,
                    "%sslice_pitch %zu is too small for region, or not whole rows", side,
                    slice_pitch);

    size_t start, span;
    if (!checked_offset(origin[0], origin[1], origin[2], row_pitch, slice_pitch, &start) ||
        !checked_offset(extent.bytes, extent.rows - 1, extent.slices - 1, row_pitch, slice_pitch,
                        &span) ||
        !range_fits(start, span, size))
        return FAIL(CL_INVALID_VALUE, "region at %sorigin passes the end of %zu bytes", side, size);
    *view = (struct view){(char *)base + start, row_pitch, slice_pitch};
    return CL_SUCCESS;
}

static cl_int read_or_write_rectangle(const struct enqueue *enqueue, cl_mem buffer,
                                      struct rectangle in_buffer, struct rectangle in_host,
                                      const size_t *region, const void *host)
{
    bool reading = enqueue->type == CL_COMMAND_READ_BUFFER_RECT;
    struct extent extent;
    struct view stored, shown;
    cl_int error = check_enqueue(enqueue);
    if (!error)
        error = check_buffer(enqueue->queue, buffer, "");
    if (!error)
        error = check_pointer(host, "ptr");
    if (!error)
        error = read_region(region, &extent);
    if (!error)
        error = locate(in_buffer, extent, buffer->device.start, buffer->size, &stored);
    if (!error)
        error = locate(in_host, extent, host, PTRDIFF_MAX, &shown);
    if (!error)
        error = check_host_access(buffer, reading ? CL_MAP_READ : CL_MAP_WRITE);
    return error ? error : enqueue_host_copy(enqueue, buffer, stored, shown, extent, reading);
}

cl_int clEnqueueReadBufferRect(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                               const size_t *buffer_origin, const size_t *host_origin,
                               const size_t *region, size_t buffer_row_pitch,
                               size_t buffer_slice_pitch, size_t host_row_pitch,
                               size_t host_slice_pitch, void *ptr, cl_uint num_events_in_wait_list,
                               const cl_event *event_wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_READ_BUFFER_RECT, num_events_in_wait_list, event_wait_list, event,
        blocking_read};
    return read_or_write_rectangle(
        &enqueue, buffer,
        (struct rectangle){"buffer_", buffer_origin, buffer_row_pitch, buffer_slice_pitch},
        (struct rectangle){"host_", host_origin, host_row_pitch, host_slice_pitch}, region, ptr);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue command_queue, cl_mem buffer,
                                cl_bool blocking_write, const size_t *buffer_origin,
                                const size_t *host_origin, const size_t *region,
                                size_t buffer_row_pitch, size_t buffer_slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void *ptr,
                                cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {command_queue,
                              CL_COMMAND_WRITE_BUFFER_RECT,
                              num_events_in_wait_list,
                              event_wait_list,
                              event,
                              blocking_write};
    return read_or_write_rectangle(
        &enqueue, buffer,
        (struct rectangle){"buffer_", buffer_origin, buffer_row_pitch, buffer_slice_pitch},
        (struct rectangle){"host_", host_origin, host_row_pitch, host_slice_pitch}, region, ptr);
}

cl_int clEnqueueCopyBufferRect(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
                               const size_t *src_origin, const size_t *dst_origin,
                               const size_t *region, size_t src_row_pitch, size_t src_slice_pitch,
                               size_t dst_row_pitch, size_t dst_slice_pitch,
                               cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                               cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_COPY_BUFFER_RECT, num_events_in_wait_list, event_wait_list, event,
        false};
    struct transfer transfer = {.held = {src_buffer, dst_buffer}};
    cl_int error = check_enqueue(&enqueue);
    if (!error)
        error = check_buffer(command_queue, src_buffer, "src_");
    if (!error)
        error = check_buffer(command_queue, dst_buffer, "dst_");
    if (!error)
        error = read_region(region, &transfer.extent);
    if (!error)
        error = locate((struct rectangle){"src_", src_origin, src_row_pitch, src_slice_pitch},
                       transfer.extent, src_buffer->device.start, src_buffer->size, &transfer.from);
    if (!error)
        error = locate((struct rectangle){"dst_", dst_origin, dst_row_pitch, dst_slice_pitch},
                       transfer.extent, dst_buffer->device.start, dst_buffer->size, &transfer.to);
    if (!error && src_buffer == dst_buffer && transfer.from.row_pitch != transfer.to.row_pitch &&
        transfer.from.slice_pitch != transfer.to.slice_pitch)
        error = FAIL(CL_INVALID_VALUE, "src_buffer is dst_buffer, but both pitches differ");
    if (!error)
        error = check_no_overlap(&transfer, "src_origin and dst_origin");
    return error ? error : enqueue_copy(&enqueue, &transfer);
}
