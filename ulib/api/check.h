/*
 * Argument checks that several entry points share. Each returns CL_SUCCESS, or the code that the
 * specification gives for the fault, with its reason logged. A reason names the parameter at fault
 * as the specification does, so a check that serves several takes its `name`, or the `side` that
 * their names start with, such as "src_".
 */
#pragma once

#include "ulib/core/debug.h"
#include "ulib/core/memory.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* The loader finds these by name; everything else is reached through the dispatch table. */
#define EXPORTED __attribute__((visibility("default")))

/* A null `name` stands for the usual parameter of that type, such as "command_queue". */
__attribute__((cold)) cl_int invalid_handle(const void *handle, enum object_type type,
                                            const char *name);

static inline cl_int check_named_handle(const void *handle, enum object_type type, const char *name)
{
    return object_is(handle, type) ? CL_SUCCESS : invalid_handle(handle, type, name);
}

static inline cl_int check_handle(const void *handle, enum object_type type)
{
    return check_named_handle(handle, type, NULL);
}

static inline cl_int retain_handle(void *handle, enum object_type type)
{
    cl_int error = check_handle(handle, type);
    if (!error)
        object_retain(handle);
    return error;
}

static inline const char *given_or_null(const void *pointer)
{
    return pointer ? "given" : "null";
}

static inline void set_status(cl_int *errcode_ret, cl_int status)
{
    if (errcode_ret)
        *errcode_ret = status;
}

/* The queue and the wait list. */
cl_int check_enqueue(const struct enqueue *enqueue);
/* An `event_list`, all of this context, or of any one if that is null. */
cl_int check_events(cl_uint count, const cl_event *events, cl_context context);
/* A memory object of any kind, a buffer, and an image, in the queue's context. */
cl_int check_memory(cl_command_queue queue, cl_mem memory, const char *side, const char *name);
cl_int check_buffer(cl_command_queue queue, cl_mem buffer, const char *side);
cl_int check_image(cl_command_queue queue, cl_mem image, const char *side);
/* A buffer that holds `size` bytes from `offset`. */
cl_int check_buffer_bytes(cl_command_queue queue, cl_mem buffer, size_t offset, size_t size,
                          const char *side);

cl_int check_argument_index(cl_kernel kernel, cl_uint index);
/* Such as "argument 2 (count) of scale", for a reason. Good until this thread's next call. */
const char *argument_title(cl_kernel kernel, cl_uint index);

/* The device, if it is of this type. */
cl_int find_device(cl_device_type type, cl_device_id *device);
/* An optional list, every entry of which must be the one device. */
cl_int check_devices(cl_uint count, const cl_device_id *devices, const char *name);
cl_int check_callback(bool has_function, const void *user_data);

static inline bool range_fits(size_t offset, size_t size, size_t limit)
{
    return offset <= limit && size <= limit - offset;
}

cl_int check_pointer(const void *pointer, const char *name);
/* That the object's flags let the host do what these map flags say. */
cl_int check_host_access(cl_mem memory, cl_map_flags access);
cl_int check_map_flags(cl_map_flags flags, const char *name);
cl_int check_migration_flags(cl_mem_migration_flags flags);
cl_int check_pattern(const void *pattern, size_t pattern_size, size_t start, size_t size,
                     const char *start_name);
cl_int check_no_overlap(const struct transfer *transfer, const char *names);

/* The offset of a byte in a row of a slice. False if that overflows. */
static inline bool checked_offset(size_t byte, size_t row, size_t slice, size_t row_pitch,
                                  size_t slice_pitch, size_t *offset)
{
    return !__builtin_mul_overflow(row, row_pitch, &row) &&
           !__builtin_mul_overflow(slice, slice_pitch, &slice) &&
           !__builtin_add_overflow(row, slice, offset) &&
           !__builtin_add_overflow(*offset, byte, offset);
}

/* The flags and host pointer of a new memory object. With a parent, adds what it inherits. */
cl_int check_memory_flags(cl_mem_flags *flags, const void *host, cl_mem parent);
cl_int check_memory_properties(const cl_mem_properties *properties);

/* For a zero-terminated list of pairs: whether the name at `at` came earlier too. */
static inline bool property_repeats(const cl_properties *list, const cl_properties *at)
{
    while (list < at && *list != *at)
        list += 2;
    return list < at;
}
