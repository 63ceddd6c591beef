/* Buffers, and what all memory objects share. */
#include "ulib/api/check.h"
#include "ulib/api/query.h"
#include "ulib/core/scheduler.h"
#include "ulib/core/svm.h"

/* Memory worth waking a thread for, so that it is freed as soon as its last command ends. */
#define WORTH_WATCHING (1u << 20)

static cl_mem create(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                     size_t size, void *host, cl_int *status)
{
    cl_mem buffer = NULL;
    cl_int error = check_handle(context, OBJECT_CONTEXT);
    if (!error)
        error = check_memory_properties(properties);
    if (!error)
        error = check_memory_flags(&flags, host, NULL);
    if (!error && (!size || size > context->device->largest_allocation))
        error = FAIL(CL_INVALID_BUFFER_SIZE, "size %zu is 0 or above the largest allocation", size);
    struct svm_allocation shared;
    if (!error && (flags & CL_MEM_USE_HOST_PTR) && svm_find(context, host, &shared) &&
        size > shared.size - (size_t)((char *)host - shared.start))
        error = FAIL(CL_INVALID_BUFFER_SIZE, "size %zu reaches past the shared allocation", size);
    if (!error)
        error = buffer_create(context, flags, size, host, &buffer);
    if (!error)
        buffer->has_properties = properties != NULL;
    set_status(status, error);
    return buffer;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *status)
{
    API_CALL();
    return create(context, NULL, flags, size, host, status);
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                    cl_mem_flags flags, size_t size, void *host, cl_int *status)
{
    API_CALL();
    return create(context, properties, flags, size, host, status);
}

static cl_int check_region(cl_mem parent, cl_buffer_create_type type,
                           const cl_buffer_region *region)
{
    if (type != CL_BUFFER_CREATE_TYPE_REGION || !region)
        return FAIL(CL_INVALID_VALUE, "buffer_create_type is unknown, or its region is null");
    if (!region->size)
        return FAIL(CL_INVALID_BUFFER_SIZE, "the region is empty");
    cl_int error = check_range(region->origin, region->size, parent->size);
    if (!error && region->origin % HEAP_ALIGNMENT)
        return FAIL(CL_MISALIGNED_SUB_BUFFER_OFFSET, "origin %zu is not a multiple of %d",
                    region->origin, HEAP_ALIGNMENT);
    return error;
}

cl_mem clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                         const void *information, cl_int *status)
{
    API_CALL();
    const cl_buffer_region *region = information;
    cl_mem buffer = NULL;
    cl_int error = check_handle(parent, OBJECT_MEMORY);
    if (!error && (memory_is_image(parent) || parent->parent))
        error = FAIL(CL_INVALID_MEM_OBJECT, "the parent is an image or a sub-buffer");
    if (!error)
        error = check_memory_flags(&flags, NULL, parent);
    if (!error)
        error = check_region(parent, type, region);
    if (!error)
        error = sub_buffer_create(parent, flags, region->origin, region->size, &buffer);
    set_status(status, error);
    return buffer;
}

cl_int clRetainMemObject(cl_mem memory)
{
    API_CALL();
    return retain_handle(memory, OBJECT_MEMORY);
}

cl_int clReleaseMemObject(cl_mem memory)
{
    API_CALL();
    cl_int error = check_handle(memory, OBJECT_MEMORY);
    if (error)
        return error;
    if (memory->object.references > 1 && (memory->destructors || memory->size >= WORTH_WATCHING))
        context_watch(memory->context);
    memory_release(memory);
    return CL_SUCCESS;
}

cl_int clSetMemObjectDestructorCallback(cl_mem memory, void(CL_CALLBACK *notify)(cl_mem, void *),
                                        void *user_data)
{
    API_CALL();
    cl_int error = check_handle(memory, OBJECT_MEMORY);
    return error ? error
                 : destructors_push(&memory->destructors, (destructor_function)notify, user_data);
}

cl_int clGetMemObjectInfo(cl_mem memory, cl_mem_info name, size_t capacity, void *value,
                          size_t *size)
{
    API_CALL();
    cl_int error = check_handle(memory, OBJECT_MEMORY);
    if (error)
        return error;
    struct query query = {capacity, value, size};
    switch (name) {
    case CL_MEM_TYPE:
        return ANSWER(query, cl_mem_object_type, memory->type);
    case CL_MEM_FLAGS:
        return ANSWER(query, cl_mem_flags, memory->flags);
    case CL_MEM_SIZE:
        return ANSWER(query, size_t, memory->size);
    case CL_MEM_HOST_PTR:
        return ANSWER(query, void *,
                      memory->flags &CL_MEM_USE_HOST_PTR ? memory->host.start : NULL);
    case CL_MEM_MAP_COUNT:
        return ANSWER(query, cl_uint, memory_map_count(memory));
    case CL_MEM_REFERENCE_COUNT:
        return ANSWER(query, cl_uint, memory->object.references);
    case CL_MEM_CONTEXT:
        return ANSWER(query, cl_context, memory->context);
    case CL_MEM_ASSOCIATED_MEMOBJECT:
        return ANSWER(query, cl_mem, memory->parent);
    case CL_MEM_OFFSET:
        return ANSWER(query, size_t, memory->offset);
    case CL_MEM_USES_SVM_POINTER:
        return ANSWER(query, cl_bool, memory->is_shared);
    case CL_MEM_PROPERTIES:
        return memory->has_properties ? ANSWER(query, cl_mem_properties, 0)
                                      : answer(query, NULL, 0);
    default:
        return unknown_query(name);
    }
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *pointer,
                               cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {queue, CL_COMMAND_UNMAP_MEM_OBJECT, wait_count, wait_list, event,
                              false};
    cl_int error = check_enqueue(&enqueue);
    if (!error)
        error = check_memory(queue, memory);
    return error ? error : enqueue_unmap(&enqueue, memory, pointer);
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem *memories,
                                  cl_mem_migration_flags flags, cl_uint wait_count,
                                  const cl_event *wait_list, cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, wait_count, wait_list, event,
                              false};
    cl_int error = check_enqueue(&enqueue);
    if (!error && (!count || !memories))
        error = FAIL(CL_INVALID_VALUE, "mem_objects is empty");
    for (cl_uint i = 0; !error && i < count; i++)
        error = check_memory(queue, memories[i]);
    if (!error)
        error = check_migration_flags(flags);
    return error ? error : enqueue_marker(&enqueue);
}
