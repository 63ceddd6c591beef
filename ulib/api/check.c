/* The shared argument checks. No sum here can overflow. */
#include "ulib/api/check.h"

#include "ulib/core/kernel.h"

cl_int invalid_handle(const void *handle, enum object_type type)
{
    const char *what = handle ? "not one of this driver's" : "null";
    switch (type) {
    case OBJECT_PLATFORM:
        return FAIL(CL_INVALID_PLATFORM, "the platform is %s", what);
    case OBJECT_DEVICE:
        return FAIL(CL_INVALID_DEVICE, "a device is %s", what);
    case OBJECT_CONTEXT:
        return FAIL(CL_INVALID_CONTEXT, "the context is %s", what);
    case OBJECT_QUEUE:
        return FAIL(CL_INVALID_COMMAND_QUEUE, "the command queue is %s", what);
    case OBJECT_EVENT:
        return FAIL(CL_INVALID_EVENT, "an event is %s", what);
    case OBJECT_MEMORY:
        return FAIL(CL_INVALID_MEM_OBJECT, "a memory object is %s", what);
    case OBJECT_SAMPLER:
        return FAIL(CL_INVALID_SAMPLER, "the sampler is %s", what);
    case OBJECT_PROGRAM:
        return FAIL(CL_INVALID_PROGRAM, "a program is %s", what);
    default:
        return FAIL(CL_INVALID_KERNEL, "the kernel is %s", what);
    }
}

cl_int check_enqueue(const struct enqueue *enqueue)
{
    cl_int error = check_handle(enqueue->queue, OBJECT_QUEUE);
    if (error)
        return error;
    if (!enqueue->wait_count != !enqueue->wait_list)
        return FAIL(CL_INVALID_EVENT_WAIT_LIST, "event_wait_list and its length disagree");
    for (cl_uint i = 0; i < enqueue->wait_count; i++) {
        if (!object_is(enqueue->wait_list[i], OBJECT_EVENT))
            return FAIL(CL_INVALID_EVENT_WAIT_LIST, "event_wait_list[%u] is not an event", i);
        if (enqueue->wait_list[i]->context != enqueue->queue->context)
            return FAIL(CL_INVALID_CONTEXT, "event_wait_list[%u] is of another context", i);
    }
    return CL_SUCCESS;
}

cl_int check_memory(cl_command_queue queue, cl_mem memory)
{
    cl_int error = check_handle(memory, OBJECT_MEMORY);
    if (!error && memory->context != queue->context)
        return FAIL(CL_INVALID_CONTEXT, "a memory object is of another context than the queue");
    return error;
}

cl_int check_buffer(cl_command_queue queue, cl_mem buffer)
{
    cl_int error = check_memory(queue, buffer);
    if (!error && memory_is_image(buffer))
        return FAIL(CL_INVALID_MEM_OBJECT, "an image was given for a buffer");
    return error;
}

cl_int check_image(cl_command_queue queue, cl_mem image)
{
    cl_int error = check_memory(queue, image);
    if (!error && !memory_is_image(image))
        return FAIL(CL_INVALID_MEM_OBJECT, "a buffer was given for an image");
    return error;
}

cl_int check_argument_index(cl_kernel kernel, cl_uint index)
{
    cl_int error = check_handle(kernel, OBJECT_KERNEL);
    if (!error && index >= kernel->argument_count)
        return FAIL(CL_INVALID_ARG_INDEX, "arg_index is %u, but the kernel has %u arguments", index,
                    kernel->argument_count);
    return error;
}

cl_int find_device(cl_device_type type, cl_device_id *device)
{
    const cl_device_type ours = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_GPU;
    const cl_device_type known =
        ours | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    if (type != CL_DEVICE_TYPE_ALL && (!type || (type & ~known)))
        return FAIL(CL_INVALID_DEVICE_TYPE, "device_type %#lx is unknown", type);
    *device = type & ours ? device_get() : NULL;
    return *device ? CL_SUCCESS : FAIL(CL_DEVICE_NOT_FOUND, "there is no device of that type");
}

cl_int check_devices(cl_uint count, const cl_device_id *devices)
{
    if (!count != !devices)
        return FAIL(CL_INVALID_VALUE, "the device list and its length disagree");
    cl_int error = CL_SUCCESS;
    for (cl_uint i = 0; i < count && !error; i++)
        error = check_handle(devices[i], OBJECT_DEVICE);
    return error;
}

cl_int check_callback(bool has_function, const void *user_data)
{
    return user_data && !has_function ? FAIL(CL_INVALID_VALUE, "user_data without pfn_notify")
                                      : CL_SUCCESS;
}

cl_int check_range(size_t offset, size_t size, size_t limit)
{
    if (offset > limit || size > limit - offset)
        return FAIL(CL_INVALID_VALUE, "offset %zu and size %zu reach past the end, %zu", offset,
                    size, limit);
    return CL_SUCCESS;
}

cl_int check_pointer(const void *pointer, const char *name)
{
    return pointer ? CL_SUCCESS : FAIL(CL_INVALID_VALUE, "%s is null", name);
}

cl_int check_host_access(cl_mem memory, cl_map_flags access)
{
    if ((access & CL_MAP_READ) &&
        (memory->flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)))
        return FAIL(CL_INVALID_OPERATION, "the memory object's flags forbid the host to read it");
    if ((access & ~(cl_map_flags)CL_MAP_READ) &&
        (memory->flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)))
        return FAIL(CL_INVALID_OPERATION, "the memory object's flags forbid the host to write it");
    return CL_SUCCESS;
}

cl_int check_map_flags(cl_map_flags flags)
{
    if (flags != CL_MAP_WRITE_INVALIDATE_REGION &&
        (flags & ~(cl_map_flags)(CL_MAP_READ | CL_MAP_WRITE)))
        return FAIL(CL_INVALID_VALUE, "map_flags %#lx are unknown or exclude each other", flags);
    return CL_SUCCESS;
}

cl_int check_migration_flags(cl_mem_migration_flags flags)
{
    if (flags & ~(cl_mem_migration_flags)(CL_MIGRATE_MEM_OBJECT_HOST |
                                          CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED))
        return FAIL(CL_INVALID_VALUE, "migration flags %#lx are unknown", flags);
    return CL_SUCCESS;
}

cl_int check_pattern(const void *pattern, size_t pattern_size, size_t start, size_t size)
{
    if (!pattern_size || pattern_size > TRANSFER_LARGEST_PATTERN ||
        (pattern_size & (pattern_size - 1)))
        return FAIL(CL_INVALID_VALUE, "pattern_size %zu is not a power of two up to %d",
                    pattern_size, TRANSFER_LARGEST_PATTERN);
    if ((start | size) % pattern_size)
        return FAIL(CL_INVALID_VALUE, "the start or the size is not a multiple of pattern_size");
    return check_pointer(pattern, "pattern");
}

/* Both sides' rows ascend, so they are compared as two sorted lists are merged. */
cl_int check_no_overlap(const struct transfer *transfer)
{
    struct extent extent = transfer->extent;
    uintptr_t to = (uintptr_t)transfer->to.start, from = (uintptr_t)transfer->from.start;
    if (to < from ? from - to >= view_span(transfer->to, extent)
                  : to - from >= view_span(transfer->from, extent))
        return CL_SUCCESS;
    size_t rows = extent.rows * extent.slices;
    for (size_t i = 0, j = 0; i < rows && j < rows; to < from ? i++ : j++) {
        to = (uintptr_t)view_at(transfer->to, 0, i % extent.rows, i / extent.rows).start;
        from = (uintptr_t)view_at(transfer->from, 0, j % extent.rows, j / extent.rows).start;
        if ((to < from ? from - to : to - from) < extent.bytes)
            return FAIL(CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
    }
    return CL_SUCCESS;
}

static bool several(cl_mem_flags flags)
{
    return flags & (flags - 1);
}

static cl_int inherit_flags(cl_mem_flags *flags, cl_mem_flags inherited)
{
    cl_mem_flags access = *flags & MEMORY_ACCESS_FLAGS, host = *flags & MEMORY_HOST_ACCESS_FLAGS;
    cl_mem_flags parent_access = inherited & MEMORY_ACCESS_FLAGS;
    cl_mem_flags parent_host = inherited & MEMORY_HOST_ACCESS_FLAGS;
    if (*flags & MEMORY_HOST_POINTER_FLAGS)
        return FAIL(CL_INVALID_VALUE, "host pointer flags come from the parent alone");
    if ((access && (parent_access & ~(cl_mem_flags)CL_MEM_READ_WRITE) && access != parent_access) ||
        (host && parent_host && host != parent_host && host != CL_MEM_HOST_NO_ACCESS))
        return FAIL(CL_INVALID_VALUE, "the flags allow more than the parent's do");
    *flags |= (access ? 0 : parent_access) | (host ? 0 : parent_host) |
              (inherited & MEMORY_HOST_POINTER_FLAGS);
    return CL_SUCCESS;
}

cl_int check_memory_flags(cl_mem_flags *flags, const void *host, cl_mem parent)
{
    if (*flags &
        ~(cl_mem_flags)(MEMORY_ACCESS_FLAGS | MEMORY_HOST_ACCESS_FLAGS | MEMORY_HOST_POINTER_FLAGS))
        return FAIL(CL_INVALID_VALUE, "flags %#lx are unknown", *flags);
    if (several(*flags & MEMORY_ACCESS_FLAGS) || several(*flags & MEMORY_HOST_ACCESS_FLAGS) ||
        ((*flags & CL_MEM_USE_HOST_PTR) && several(*flags & MEMORY_HOST_POINTER_FLAGS)))
        return FAIL(CL_INVALID_VALUE, "flags %#lx exclude each other", *flags);
    bool needs_host = *flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
    cl_int error = parent ? inherit_flags(flags, parent->flags) : CL_SUCCESS;
    if (!error && needs_host != (host != NULL))
        return FAIL(CL_INVALID_HOST_PTR, "host_ptr is %s, against the flags",
                    host ? "given" : "null");
    if (!*flags)
        *flags = CL_MEM_READ_WRITE;
    return error;
}

cl_int check_memory_properties(const cl_mem_properties *properties)
{
    if (properties && *properties)
        return FAIL(CL_INVALID_PROPERTY, "property %#lx is unknown", *properties);
    return CL_SUCCESS;
}
