/* Reading, writing, copying, filling and mapping images. */
#include <string.h>

#include "ulib/api/check.h"

/* A checked part of an image, in bytes, rows and slices. */
struct box {
    struct extent origin, extent;
    struct view view; /* of the storage, from the origin */
};

static cl_int locate(cl_command_queue queue, cl_mem memory, const char *side, const size_t *origin,
                     const size_t *region, struct box *box)
{
    cl_int error = check_image(queue, memory, side);
    if (error)
        return error;
    if (!origin || !region || !region[0] || !region[1] || !region[2])
        return FAIL(CL_INVALID_VALUE, "%sorigin is null, or region is null or empty", side);
    /* A 1D array's layers are its second coordinate. */
    int row = memory->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 2 : 1, slice = 3 - row;
    const struct image *image = &memory->image;
    if (!range_fits(origin[0], region[0], image->width) ||
        !range_fits(origin[row], region[row], image->rows) ||
        !range_fits(origin[slice], region[slice], image->slices))
        return FAIL(CL_INVALID_VALUE,
                    "region %zu, %zu, %zu at %sorigin %zu, %zu, %zu leaves %simage", region[0],
                    region[1], region[2], side, origin[0], origin[1], origin[2], side);
    box->origin = (struct extent){origin[0] * image->texel->bytes, origin[row], origin[slice]};
    box->extent = (struct extent){region[0] * image->texel->bytes, region[row], region[slice]};
    box->view = view_at(memory->device, box->origin.bytes, box->origin.rows, box->origin.slices);
    return CL_SUCCESS;
}

/* Fills in pitches of 0. */
static cl_int check_host_layout(cl_mem image, struct extent extent, struct view *host,
                                const char *side)
{
    size_t slice, span;
    if (!host->row_pitch)
        host->row_pitch = extent.bytes;
    if (host->row_pitch < extent.bytes ||
        __builtin_mul_overflow(host->row_pitch, extent.rows, &slice) || slice > PTRDIFF_MAX)
        return FAIL(CL_INVALID_VALUE, "%srow_pitch %zu does not suit region", side,
                    host->row_pitch);
    if (!host->slice_pitch || !image_has_slices(image->type))
        host->slice_pitch = slice;
    if (host->slice_pitch < slice ||
        !checked_offset(slice, 0, extent.slices - 1, 0, host->slice_pitch, &span) ||
        span > PTRDIFF_MAX)
        return FAIL(CL_INVALID_VALUE, "%sslice_pitch %zu does not suit region", side,
                    host->slice_pitch);
    return check_pointer(host->start, "ptr");
}

static cl_int read_or_write(const struct enqueue *enqueue, cl_mem image, const size_t *origin,
                            const size_t *region, struct view host)
{
    bool reading = enqueue->type == CL_COMMAND_READ_IMAGE;
    struct box box;
    cl_int error = check_enqueue(enqueue);
    if (!error)
        error = locate(enqueue->queue, image, "", origin, region, &box);
    if (!error)
        error = check_host_layout(image, box.extent, &host, reading ? "" : "input_");
    if (!error)
        error = check_host_access(image, reading ? CL_MAP_READ : CL_MAP_WRITE);
    return error ? error : enqueue_host_copy(enqueue, image, box.view, host, box.extent, reading);
}

cl_int clEnqueueReadImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_read,
                          const size_t *origin, const size_t *region, size_t row_pitch,
                          size_t slice_pitch, void *ptr, cl_uint num_events_in_wait_list,
                          const cl_event *event_wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_READ_IMAGE, num_events_in_wait_list, event_wait_list,
        event,         blocking_read};
    return read_or_write(&enqueue, image, origin, region,
                         (struct view){ptr, row_pitch, slice_pitch});
}

cl_int clEnqueueWriteImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_write,
                           const size_t *origin, const size_t *region, size_t input_row_pitch,
                           size_t input_slice_pitch, const void *ptr,
                           cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                           cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_WRITE_IMAGE, num_events_in_wait_list, event_wait_list,
        event,         blocking_write};
    return read_or_write(&enqueue, image, origin, region,
                         (struct view){(char *)ptr, input_row_pitch, input_slice_pitch});
}

/* The view that steps as the API's coordinates do, so that images of two types can be paired. */
static struct view by_coordinates(cl_mem image, struct view view)
{
    if (image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        view.row_pitch = view.slice_pitch;
    return view;
}

cl_int clEnqueueCopyImage(cl_command_queue command_queue, cl_mem src_image, cl_mem dst_image,
                          const size_t *src_origin, const size_t *dst_origin, const size_t *region,
                          cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                          cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_COPY_IMAGE, num_events_in_wait_list, event_wait_list, event,
        false};
    struct box from, to;
    cl_int error = check_enqueue(&enqueue);
    if (!error)
        error = locate(command_queue, src_image, "src_", src_origin, region, &from);
    if (!error)
        error = locate(command_queue, dst_image, "dst_", dst_origin, region, &to);
    if (error)
        return error;
    if (memcmp(&src_image->image.format, &dst_image->image.format, sizeof(cl_image_format)) != 0)
        return FAIL(CL_IMAGE_FORMAT_MISMATCH, "src_image and dst_image have different formats");
    struct transfer transfer = {by_coordinates(dst_image, to.view),
                                by_coordinates(src_image, from.view),
                                {from.extent.bytes, region[1], region[2]},
                                {src_image, dst_image}};
    error = check_no_overlap(&transfer, "src_origin and dst_origin");
    return error ? error : enqueue_copy(&enqueue, &transfer);
}

static cl_int copy_with_buffer(const struct enqueue *enqueue, cl_mem image, cl_mem buffer,
                               const size_t *origin, const size_t *region, size_t offset)
{
    bool to_image = enqueue->type == CL_COMMAND_COPY_BUFFER_TO_IMAGE;
    const char *image_side = to_image ? "dst_" : "src_", *buffer_side = to_image ? "src_" : "dst_";
    struct box box;
    cl_int error = check_enqueue(enqueue);
    if (!error)
        error = check_buffer(enqueue->queue, buffer, buffer_side);
    if (!error)
        error = locate(enqueue->queue, image, image_side, origin, region, &box);
    if (error)
        return error;
    if (image->type == CL_MEM_OBJECT_IMAGE1D_BUFFER && image->parent == buffer)
        return FAIL(CL_INVALID_MEM_OBJECT, "%simage was created from %sbuffer", image_side,
                    buffer_side);
    size_t slice = box.extent.bytes * box.extent.rows;
    error =
        check_buffer_bytes(enqueue->queue, buffer, offset, slice * box.extent.slices, buffer_side);
    if (error)
        return error;
    struct view packed = {buffer->device.start + offset, box.extent.bytes, slice};
    struct transfer transfer = {
        to_image ? box.view : packed, to_image ? packed : box.view, box.extent, {image, buffer}};
    return enqueue_copy(enqueue, &transfer);
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue command_queue, cl_mem src_image,
                                  cl_mem dst_buffer, const size_t *src_origin, const size_t *region,
                                  size_t dst_offset, cl_uint num_events_in_wait_list,
                                  const cl_event *event_wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {command_queue,
                              CL_COMMAND_COPY_IMAGE_TO_BUFFER,
                              num_events_in_wait_list,
                              event_wait_list,
                              event,
                              false};
    return copy_with_buffer(&enqueue, src_image, dst_buffer, src_origin, region, dst_offset);
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue command_queue, cl_mem src_buffer,
                                  cl_mem dst_image, size_t src_offset, const size_t *dst_origin,
                                  const size_t *region, cl_uint num_events_in_wait_list,
                                  const cl_event *event_wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {command_queue,
                              CL_COMMAND_COPY_BUFFER_TO_IMAGE,
                              num_events_in_wait_list,
                              event_wait_list,
                              event,
                              false};
    return copy_with_buffer(&enqueue, dst_image, src_buffer, dst_origin, region, src_offset);
}

cl_int clEnqueueFillImage(cl_command_queue command_queue, cl_mem image, const void *fill_color,
                          const size_t *origin, const size_t *region,
                          cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                          cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_FILL_IMAGE, num_events_in_wait_list, event_wait_list, event,
        false};
    struct box box;
    cl_int error = check_enqueue(&enqueue);
    if (!error)
        error = locate(command_queue, image, "", origin, region, &box);
    if (!error)
        error = check_pointer(fill_color, "fill_color");
    if (error)
        return error;
    uint8_t texel[FORMAT_LARGEST_TEXEL];
    format_pack(image->image.texel, fill_color, texel);
    struct transfer transfer = {.to = box.view, .extent = box.extent, .held = {image}};
    return enqueue_fill(&enqueue, &transfer, texel, image->image.texel->bytes);
}

void *clEnqueueMapImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_map,
                        cl_map_flags map_flags, const size_t *origin, const size_t *region,
                        size_t *image_row_pitch, size_t *image_slice_pitch,
                        cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                        cl_event *event, cl_int *errcode_ret)
{
    API_CALL();
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_MAP_IMAGE, num_events_in_wait_list, event_wait_list,
        event,         blocking_map};
    struct box box;
    void *pointer = NULL;
    cl_int error = check_enqueue(&enqueue);
    if (!error)
        error = locate(command_queue, image, "", origin, region, &box);
    if (!error && (!image_row_pitch || (!image_slice_pitch && image_has_slices(image->type))))
        error = FAIL(CL_INVALID_VALUE, "image_row_pitch or image_slice_pitch is null");
    if (!error)
        error = check_map_flags(map_flags, "map_flags");
    if (!error)
        error = check_host_access(image, map_flags);
    if (!error)
        error = enqueue_map(&enqueue, image, map_flags, box.origin, box.extent, &pointer);
    if (!error) {
        struct view mapped = memory_mapped_view(image);
        *image_row_pitch = mapped.row_pitch;
        if (image_slice_pitch)
            *image_slice_pitch = image_has_slices(image->type) ? mapped.slice_pitch : 0;
    }
    set_status(errcode_ret, error);
    return pointer;
}
