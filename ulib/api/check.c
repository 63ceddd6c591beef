/* The shared argument checks. No sum here can overflow. */
#include "ulib/api/check.h"

#include <stdio.h>

#include "ulib/core/kernel.h"

static const char *handle_fault(const struct object *object)
{
    return !object                               ? "is null"
           : object->dispatch != &dispatch_table ? "has been released, or is not this driver's"
           : object->type == OBJECT_DEAD         ? "has been released"
                                                 : "is another kind of object";
}

cl_int invalid_handle(const void *handle, enum object_type type, const char *name)
{
    const char *fault = handle_fault(handle);
    switch (type) {
    case OBJECT_PLATFORM:
        return FAIL(CL_INVALID_PLATFORM, "%s %s", name ? name : "platform", fault);
    case OBJECT_DEVICE:
        return FAIL(CL_INVALID_DEVICE, "%s %s", name ? name : "device", fault);
    case OBJECT_CONTEXT:
        return FAIL(CL_INVALID_CONTEXT, "%s %s", name ? name : "context", fault);
    case OBJECT_QUEUE:
        return FAIL(CL_INVALID_COMMAND_QUEUE, "%s %s", name ? name : "command_queue", fault);
    case OBJECT_EVENT:
        return FAIL(CL_INVALID_EVENT, "%s %s", name ? name : "event", fault);
    case OBJECT_MEMORY:
        return FAIL(CL_INVALID_MEM_OBJECT, "%s %s", name ? name : "memobj", fault);
    case OBJECT_SAMPLER:
        return FAIL(CL_INVALID_SAMPLER, "%s %s", name ? name : "sampler", fault);
    case OBJECT_PROGRAM:
        return FAIL(CL_INVALID_PROGRAM, "%s %s", name ? name : "program", fault);
    default:
        return FAIL(CL_INVALID_KERNEL, "%s %s", name ? name : "kernel", fault);
    }
}

cl_int check_enqueue(const struct enqueue *enqueue)
{
    cl_int error = check_handle(enqueue->queue, OBJECT_QUEUE);
    if (error)
        return error;
    if (!enqueue->wait_count != !enqueue->wait_list)
        return FAIL(CL_INVALID_EVENT_WAIT_LIST,
                    "num_events_in_wait_list is %u, but event_wait_list is %s", enqueue->wait_count,
                    given_or_null(enqueue->wait_list));
    for (cl_uint i = 0; i < enqueue->wait_count; i++) {
        cl_event event = enqueue->wait_list[i];
        if (!object_is(event, OBJECT_EVENT))
            return FAIL(CL_INVALID_EVENT_WAIT_LIST, "event_wait_list[%u] %s", i,
                        handle_fault((void *)event));
        if (event->context != enqueue->queue->context)
            return FAIL(CL_INVALID_CONTEXT, "event_wait_list[%u] is of another context", i);
    }
    return CL_SUCCESS;
}

cl_int check_events(cl_uint count, const cl_event *events, cl_context context)
{
    if (!count || !events)
        return FAIL(CL_INVALID_VALUE, "num_events is 0, or event_list is null");
    for (cl_uint i = 0; i < count; i++) {
        if (!object_is(events[i], OBJECT_EVENT))
            return FAIL(CL_INVALID_EVENT, "event_list[%u] %s", i, handle_fault((void *)events[i]));
        if (events[i]->context != (context ? context : events[0]->context))
            return FAIL(CL_INVALID_CONTEXT, "event_list[%u] is of another context", i);
    }
    return CL_SUCCESS;
}

cl_int check_memory(cl_command_queue queue, cl_mem memory, const char *side, const char *name)
{
    if (!object_is(memory, OBJECT_MEMORY))
        return FAIL(CL_INVALID_MEM_OBJECT, "%s%s %s", side, name, handle_fault((void *)memory));
    if (memory->context != queue->context)
        return FAIL(CL_INVALID_CONTEXT, "%s%s is of another context than command_queue", side,
                    name);
    return CL_SUCCESS;
}

cl_int check_buffer(cl_command_queue queue, cl_mem buffer, const char *side)
{
    cl_int error = check_memory(queue, buffer, side, "buffer");
    if (!error && memory_is_image(buffer))
        return FAIL(CL_INVALID_MEM_OBJECT, "%sbuffer is an image", side);
    return error;
}

cl_int check_image(cl_command_queue queue, cl_mem image, const char *side)
{
    cl_int error = check_memory(queue, image, side, "image");
    if (!error && !memory_is_image(image))
        return FAIL(CL_INVALID_MEM_OBJECT, "%simage is a buffer", side);
    return error;
}

cl_int check_buffer_bytes(cl_command_queue queue, cl_mem buffer, size_t offset, size_t size,
                          const char *side)
{
    cl_int error = check_buffer(queue, buffer, side);
    if (!error && !range_fits(offset, size, buffer->size))
        return FAIL(CL_INVALID_VALUE, "%soffset %zu and size %zu pass the %zu bytes of %sbuffer",
                    side, offset, size, buffer->size, side);
    return error;
}

const char *argument_title(cl_kernel kernel, cl_uint index)
{
    static _Thread_local char title[160];
    snprintf(title, sizeof title, "argument %u (%s) of %s", index,
             kernel_string(kernel, kernel->parameters[index].name),
             kernel_string(kernel, kernel->compiled->name));
    return title;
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
    return *device ? CL_SUCCESS
                   : FAIL(CL_DEVICE_NOT_FOUND, "there is no device of device_type %#lx", type);
}

cl_int check_devices(cl_uint count, const cl_device_id *devices, const char *name)
{
    if (!count != !devices)
        return FAIL(CL_INVALID_VALUE, "num_devices is %u, but %s is %s", count, name,
                    given_or_null(devices));
    for (cl_uint i = 0; i < count; i++)
        if (!object_is(devices[i], OBJECT_DEVICE))
            return FAIL(CL_INVALID_DEVICE, "%s[%u] %s", name, i, handle_fault((void *)devices[i]));
    return CL_SUCCESS;
}

cl_int check_callback(bool has_function, const void *user_data)
{
    return user_data && !has_function
               ? FAIL(CL_INVALID_VALUE, "user_data is given, but pfn_notify is null")
               : CL_SUCCESS;
}

cl_int check_pointer(const void *pointer, const char *name)
{
    return pointer ? CL_SUCCESS : FAIL(CL_INVALID_VALUE, "%s is null", name);
}

cl_int check_host_access(cl_mem memory, cl_map_flags access)
{
    const char *name = memory_is_image(memory) ? "image" : "buffer";
    if ((access & CL_MAP_READ) &&
        (memory->flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)))
        return FAIL(CL_INVALID_OPERATION, "the flags of %s forbid the host to read it", name);
    if ((access & ~(cl_map_flags)CL_MAP_READ) &&
        (memory->flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)))
        return FAIL(CL_INVALID_OPERATION, "the flags of %s forbid the host to write it", name);
    return CL_SUCCESS;
}

cl_int check_map_flags(cl_map_flags flags, const char *name)
{
    if (flags != CL_MAP_WRITE_INVALIDATE_REGION &&
        (flags & ~(cl_map_flags)(CL_MAP_READ | CL_MAP_WRITE)))
        return FAIL(CL_INVALID_VALUE, "%s %#lx are unknown or exclude each other", name, flags);
    return CL_SUCCESS;
}

cl_int check_migration_flags(cl_mem_migration_flags flags)
{
    if (flags & ~(cl_mem_migration_flags)(CL_MIGRATE_MEM_OBJECT_HOST |
                                          CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED))
        return FAIL(CL_INVALID_VALUE, "flags %#lx are unknown", flags);
    return CL_SUCCESS;
}

cl_int check_pattern(const void *pattern, size_t pattern_size, size_t start, size_t size,
                     const char *start_name)
{
    if (!pattern_size || pattern_size > TRANSFER_LARGEST_PATTERN ||
        (pattern_size & (pattern_size - 1)))
        return FAIL(CL_INVALID_VALUE, "pattern_size %zu is not a power of two up to %d",
                    pattern_size, TRANSFER_LARGEST_PATTERN);
    if ((start | size) % pattern_size)
        return FAIL(CL_INVALID_VALUE, "%s or size is not a multiple of pattern_size", start_name);
    return check_pointer(pattern, "pattern");
}

/* Both sides' rows ascend, so they are compared as two sorted lists are merged. */
cl_int check_no_overlap(const struct transfer *transfer, const char *names)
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
            return FAIL(CL_MEM_COPY_OVERLAP, "the bytes at %s overlap", names);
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
        return FAIL(CL_INVALID_VALUE, "flags has a host pointer flag, which is inherited");
    if ((access && (parent_access & ~(cl_mem_flags)CL_MEM_READ_WRITE) && access != parent_access) ||
        (host && parent_host && host != parent_host && host != CL_MEM_HOST_NO_ACCESS))
        return FAIL(CL_INVALID_VALUE, "flags %#lx allow more than the parent's do", *flags);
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
        return FAIL(CL_INVALID_HOST_PTR, "host_ptr is %s, but flags are %#lx", given_or_null(host),
                    *flags);
    if (!*flags)
        *flags = CL_MEM_READ_WRITE;
    return error;
}

cl_int check_memory_properties(const cl_mem_properties *properties)
{
    if (properties && *properties)
        return FAIL(CL_INVALID_PROPERTY, "properties has %#lx, which is unknown", *properties);
    return CL_SUCCESS;
}
