/* Creating and describing images. */
#include "ulib/api/check.h"
#include "ulib/api/query.h"

static bool is_image_type(cl_mem_object_type type)
{
    return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

static cl_int read_size(const cl_image_desc *description, struct image *image)
{
    cl_mem_object_type type = description->image_type;
    size_t limit = type == CL_MEM_OBJECT_IMAGE3D          ? DEVICE_IMAGE_DEPTH
                   : type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? DEVICE_IMAGE_BUFFER_SIZE
                                                          : DEVICE_IMAGE_SIZE;
    image->width = description->image_width;
    image->rows = image_has_rows(type) ? description->image_height : 1;
    image->slices = type == CL_MEM_OBJECT_IMAGE3D ? description->image_depth
                    : image_has_slices(type)      ? description->image_array_size
                                                  : 1;
    if (image->width - 1 >= limit || image->rows - 1 >= limit ||
        image->slices - 1 >= DEVICE_IMAGE_DEPTH)
        return FAIL(CL_INVALID_IMAGE_SIZE,
                    "image_width, image_height or image_depth is 0 or too large: %zu, %zu, %zu",
                    image->width, image->rows, image->slices);
    return CL_SUCCESS;
}

/* Returns what is wrong with them, or null. */
static const char *read_pitches(const cl_image_desc *description, const struct image *image,
                                size_t element, struct view *host)
{
    bool has_memory = host->start || description->mem_object;
    size_t slice_pitch =
        image_has_slices(description->image_type) ? description->image_slice_pitch : 0;
    if (!has_memory && (description->image_row_pitch || slice_pitch))
        return "image_row_pitch or image_slice_pitch is given, but host_ptr is null";
    size_t row = image->width * element, slice, size;
    host->row_pitch = description->image_row_pitch ? description->image_row_pitch : row;
    if (host->row_pitch < row || host->row_pitch % element ||
        __builtin_mul_overflow(host->row_pitch, image->rows, &slice))
        return "image_row_pitch does not suit image_width";
    host->slice_pitch = slice_pitch ? slice_pitch : slice;
    if (host->slice_pitch < slice || host->slice_pitch % host->row_pitch ||
        __builtin_mul_overflow(host->slice_pitch, image->slices, &size) || size > PTRDIFF_MAX)
        return "image_slice_pitch does not suit image_height";
    return NULL;
}

static cl_int check_parent_buffer(cl_mem buffer, cl_mem_object_type type, const struct image *image,
                                  struct view layout)
{
    size_t alignment = (size_t)DEVICE_IMAGE_ALIGNMENT * image->texel->bytes;
    if (type == CL_MEM_OBJECT_IMAGE2D &&
        (layout.row_pitch % alignment || layout.row_pitch > SURFACE_LARGEST_PITCH ||
         ((uintptr_t)buffer->host.start | buffer->storage.address) % alignment))
        return FAIL(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                    "image_desc has a row pitch or a buffer that is not aligned to %zu bytes",
                    alignment);
    if (layout.slice_pitch > buffer->size)
        return FAIL(CL_INVALID_IMAGE_SIZE, "image_desc is larger than its buffer");
    return CL_SUCCESS;
}

static cl_channel_order linear_order(cl_channel_order order)
{
    return order == CL_sRGBA   ? CL_RGBA
           : order == CL_sBGRA ? CL_BGRA
           : order == CL_DEPTH ? CL_R
                               : order;
}

static cl_int check_parent_image(cl_mem parent, const struct image *image)
{
    const struct image *other = &parent->image;
    if (image->width != other->width || image->rows != other->rows)
        return FAIL(CL_INVALID_IMAGE_DESCRIPTOR,
                    "image_desc has another size than its parent image");
    if (image->format.image_channel_data_type != other->format.image_channel_data_type ||
        linear_order(image->format.image_channel_order) !=
            linear_order(other->format.image_channel_order))
        return FAIL(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format does not match the parent's");
    return CL_SUCCESS;
}

static cl_int check_description(cl_context context, const cl_image_desc *description)
{
    if (!description || !is_image_type(description->image_type))
        return FAIL(CL_INVALID_IMAGE_DESCRIPTOR, "image_desc is null, or its type is unknown");
    if (description->num_mip_levels || description->num_samples)
        return FAIL(CL_INVALID_IMAGE_DESCRIPTOR,
                    "image_desc asks for mipmaps or samples, which are not supported");
    cl_mem parent = description->mem_object;
    cl_mem_object_type type = description->image_type;
    if (!parent && type != CL_MEM_OBJECT_IMAGE1D_BUFFER)
        return CL_SUCCESS;
    if (!object_is(parent, OBJECT_MEMORY) || parent->context != context ||
        (type != CL_MEM_OBJECT_IMAGE1D_BUFFER && type != CL_MEM_OBJECT_IMAGE2D) ||
        (memory_is_image(parent) && (parent->type != type || type != CL_MEM_OBJECT_IMAGE2D)))
        return FAIL(CL_INVALID_IMAGE_DESCRIPTOR,
                    "image_desc has a mem_object that does not suit its type");
    return CL_SUCCESS;
}

/* The calls of OpenCL 1.1 take no descriptor, and call a bad pitch a bad size. */
static cl_int create(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                     const cl_image_desc *description, void *host, bool has_descriptor,
                     cl_mem *result)
{
    cl_int error = check_handle(context, OBJECT_CONTEXT);
    if (error)
        return error;
    size_t element = format ? format_element_size(*format) : 0;
    if (!element)
        return FAIL(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is null or not a format");
    struct image image = {.format = *format};
    struct view layout = {.start = host};
    error = check_description(context, description);
    if (!error)
        error = check_memory_flags(&flags, host, description->mem_object);
    if (!error)
        error = read_size(description, &image);
    if (error)
        return error;
    const char *fault = read_pitches(description, &image, element, &layout);
    if (fault)
        return has_descriptor ? FAIL(CL_INVALID_IMAGE_DESCRIPTOR, "in image_desc, %s", fault)
                              : FAIL(CL_INVALID_IMAGE_SIZE, "%s", fault);

    cl_mem_object_type type = description->image_type;
    cl_mem parent = description->mem_object;
    image.texel = format_find(*format, type, flags);
    if (!image.texel)
        return FAIL(CL_IMAGE_FORMAT_NOT_SUPPORTED,
                    "image_format has order %#x and type %#x, which these flags cannot have",
                    format->image_channel_order, format->image_channel_data_type);
    if (parent)
        error = memory_is_image(parent) ? check_parent_image(parent, &image)
                                        : check_parent_buffer(parent, type, &image, layout);
    else if (image.width * image.rows * image.slices * element >
             context->device->largest_allocation)
        error = FAIL(CL_INVALID_IMAGE_SIZE,
                     "image_width, image_height and image_depth pass the largest allocation");
    return error ? error : image_create(context, flags, type, &image, layout, parent, result);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                     const cl_image_desc *image_desc, void *host_ptr, cl_int *errcode_ret)
{
    API_CALL();
    cl_mem image = NULL;
    set_status(errcode_ret,
               create(context, flags, image_format, image_desc, host_ptr, true, &image));
    return image;
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties,
                                   cl_mem_flags flags, const cl_image_format *image_format,
                                   const cl_image_desc *image_desc, void *host_ptr,
                                   cl_int *errcode_ret)
{
    API_CALL();
    cl_mem image = NULL;
    cl_int error = check_memory_properties(properties);
    if (!error)
        error = create(context, flags, image_format, image_desc, host_ptr, true, &image);
    if (!error)
        image->has_properties = properties != NULL;
    set_status(errcode_ret, error);
    return image;
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                       size_t image_width, size_t image_height, size_t image_row_pitch,
                       void *host_ptr, cl_int *errcode_ret)
{
    API_CALL();
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, image_width, image_height,
                                 .image_row_pitch = image_row_pitch};
    cl_mem image = NULL;
    set_status(errcode_ret,
               create(context, flags, image_format, &description, host_ptr, false, &image));
    return image;
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                       size_t image_width, size_t image_height, size_t image_depth,
                       size_t image_row_pitch, size_t image_slice_pitch, void *host_ptr,
                       cl_int *errcode_ret)
{
    API_CALL();
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE3D,
                                 image_width,
                                 image_height,
                                 image_depth,
                                 .image_row_pitch = image_row_pitch,
                                 .image_slice_pitch = image_slice_pitch};
    cl_mem image = NULL;
    set_status(errcode_ret,
               create(context, flags, image_format, &description, host_ptr, false, &image));
    return image;
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags,
                                  cl_mem_object_type image_type, cl_uint num_entries,
                                  cl_image_format *image_formats, cl_uint *num_image_formats)
{
    API_CALL();
    cl_mem_flags plain =
        flags & ~(cl_mem_flags)(CL_MEM_KERNEL_READ_AND_WRITE | MEMORY_HOST_POINTER_FLAGS);
    cl_int error = check_handle(context, OBJECT_CONTEXT);
    if (!error)
        error = check_memory_flags(&plain, NULL, NULL);
    if (!error && (!is_image_type(image_type) || (image_formats && !num_entries)))
        error = FAIL(CL_INVALID_VALUE, "image_type is unknown, or num_entries is 0");
    if (error)
        return error;
    cl_uint total = format_list(image_type, flags, image_formats ? num_entries : 0, image_formats);
    if (num_image_formats)
        *num_image_formats = total;
    return CL_SUCCESS;
}

cl_int clGetImageInfo(cl_mem image, cl_image_info param_name, size_t param_value_size,
                      void *param_value, size_t *param_value_size_ret)
{
    API_CALL();
    if (!object_is(image, OBJECT_MEMORY) || !memory_is_image(image))
        return FAIL(CL_INVALID_MEM_OBJECT, "image is not an image object");
    struct query query = {param_value_size, param_value, param_value_size_ret};
    const struct image *shape = &image->image;
    bool has_slices = image_has_slices(image->type), is_3d = image->type == CL_MEM_OBJECT_IMAGE3D;
    switch (param_name) {
    case CL_IMAGE_FORMAT:
        return ANSWER(query, cl_image_format, shape->format);
    case CL_IMAGE_ELEMENT_SIZE:
        return ANSWER(query, size_t, shape->texel->bytes);
    case CL_IMAGE_ROW_PITCH:
        return ANSWER(query, size_t, shape->row_pitch);
    case CL_IMAGE_SLICE_PITCH:
        return ANSWER(query, size_t, has_slices ? shape->slice_pitch : 0);
    case CL_IMAGE_WIDTH:
        return ANSWER(query, size_t, shape->width);
    case CL_IMAGE_HEIGHT:
        return ANSWER(query, size_t, image_has_rows(image->type) ? shape->rows : 0);
    case CL_IMAGE_DEPTH:
        return ANSWER(query, size_t, is_3d ? shape->slices : 0);
    case CL_IMAGE_ARRAY_SIZE:
        return ANSWER(query, size_t, has_slices && !is_3d ? shape->slices : 0);
    case CL_IMAGE_BUFFER:
        return ANSWER(query, cl_mem, image->parent);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES:
        return ANSWER(query, cl_uint, 0);
    default:
        return unknown_query(param_name);
    }
}
