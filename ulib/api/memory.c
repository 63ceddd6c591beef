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
        error = FAIL(CL_INVALID_BUFFER_SIZE,
                     "size %zu passes the end of the shared allocation at host_ptr", size);
    if (!error)
        error = buffer_create(context, flags, size, host, &buffer);
    if (!error)
        buffer->has_properties = properties != NULL;
    set_status(status, error);
    return buffer;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret)
{
    API_CALL();
    return create(context, NULL, flags, size, host_ptr, errcode_ret);
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                    cl_mem_flags flags, size_t size, void *host_ptr,
                                    cl_int *errcode_ret)
{
    API_CALL();
    return create(context, properties, flags, size, host_ptr, errcode_ret);
}

static cl_int check_region(cl_mem parent, cl_buffer_create_type type,
                           const cl_buffer_region *region)
{
    if (type != CL_BUFFER_CREATE_TYPE_REGION || !region)
        return FAIL(CL_INVALID_VALUE,
                    "buffer_create_type is unknown, or buffer_create_info is null");
    if (!region->size)
        return FAIL(CL_INVALID_BUFFER_SIZE, "buffer_create_info has a size of 0");
    if (!range_fits(region->origin, region->size, parent->size))
        return FAIL(CL_INVALID_VALUE, "buffer_create_info passes the %zu bytes of buffer",
                    parent->size);
    if (region->origin % HEAP_ALIGNMENT)
        return FAIL(CL_MISALIGNED_SUB_BUFFER_OFFSET,
                    "buffer_create_info has origin %zu, which is not a multiple of %d",
                    region->origin, HEAP_ALIGNMENT);
    return CL_SUCCESS;
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags,
                         cl_buffer_create_type buffer_create_type, const void *buffer_create_info,
                         cl_int *errcode_ret)
{
    API_CALL();
    const cl_buffer_region *region = buffer_create_info;
    cl_mem part = NULL;
    cl_int error = check_named_handle(buffer, OBJECT_MEMORY, "buffer");
    if (!error && (memory_is_image(buffer) || buffer->parent))
        error = FAIL(CL_INVALID_MEM_OBJECT, "buffer is an image or a sub-buffer");
    if (!error)
        error = check_memory_flags(&flags, NULL, buffer);
    if (!error)
        error = check_region(buffer, buffer_create_type, region);
    if (!error)
        error = sub_buffer_create(buffer, flags, region->origin, region->size, &part);
    set_status(errcode_ret, error);
    return part;
}

cl_int clRetainMemObject(cl_mem memobj)
{
    API_CALL();
    return retain_handle(memobj, OBJECT_MEMORY);
}

cl_int clReleaseMemObject(cl_mem memobj)
{
    API_CALL();
    cl_int error = check_handle(memobj, OBJECT_MEMORY);
    if (error)
        return error;
    if (memobj->object.references > 1 && (memobj->destructors || memobj->size >= WORTH_WATCHING))
        context_watch(memobj->context);
    memory_release(memobj);
    return CL_SUCCESS;
}

cl_int clSetMemObjectDestructorCallback(cl_mem memobj,
                                        void(CL_CALLBACK *pfn_notify)(cl_mem, void *),
                                        void *user_data)
{
    API_CALL();
    cl_int error = check_handle(memobj, OBJECT_MEMORY);
    return error
               ? error
               : destructors_push(&memobj->destructors, (destructor_function)pfn_notify, user_data);
}

cl_int clGetMemObjectInfo(cl_mem memobj, cl_mem_info param_name, size_t param_value_size,
                          void *param_value, size_t *param_value_size_ret)
{
    API_CALL();
    cl_int error = check_handle(memobj, OBJECT_MEMORY);
    if (error)
        return error;
    struct query query = {param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    case CL_MEM_TYPE:
        return ANSWER(query, cl_mem_object_type, memobj->type);
    case CL_MEM_FLAGS:
        return ANSWER(query, cl_mem_flags, memobj->flags);
    case CL_MEM_SIZE:
        return ANSWER(query, size_t, memobj->size);
    case CL_MEM_HOST_PTR:
        return ANSWER(query, void *,
                      memobj->flags &CL_MEM_USE_HOST_PTR ? memobj->host.start : NULL);
    case CL_MEM_MAP_COUNT:
        return ANSWER(query, cl_uint, memory_map_count(memobj));
    case CL_MEM_REFERENCE_COUNT:
        return ANSWER(query, cl_uint, memobj->object.references);
    case CL_MEM_CONTEXT:
        return ANSWER(query, cl_context, memobj->context);
    case CL_MEM_ASSOCIATED_MEMOBJECT:
        return ANSWER(query, cl_mem, memobj->parent);
    case CL_MEM_OFFSET:
        return ANSWER(query, size_t, memobj->offset);
    case CL_MEM_USES_SVM_POINTER:
        return ANSWER(query, cl_bool, memobj->is_shared);
    case CL_MEM_PROPERTIES:
        return memobj->has_properties ? ANSWER(query, cl_mem_properties, 0)
                                      : answer(query, NULL, 0);
    default:
        return unknown_query(param_name);
    }
}

cl_int clEnqueueUnmapMemObject(cl_command_queue command_queue, cl_mem memobj, void *mapped_ptr,
                               cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                               cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {
        command_queue, CL_COMMAND_UNMAP_MEM_OBJECT, num_events_in_wait_list, event_wait_list, event,
        false};
    cl_int error = check_enqueue(&enqueue);
    if (!error)
        error = check_memory(command_queue, memobj, "", "memobj");
    return error ? error : enqueue_unmap(&enqueue, memobj, mapped_ptr);
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue command_queue, cl_uint num_mem_objects,
                                  const cl_mem *mem_objects, cl_mem_migration_flags flags,
                                  cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                  cl_event *event)
{
    API_CALL();
    struct enqueue enqueue = {command_queue,
                              CL_COMMAND_MIGRATE_MEM_OBJECTS,
                              num_events_in_wait_list,
                              event_wait_list,
                              event,
                              false};
    cl_int error = check_enqueue(&enqueue);
    if (!error && (!num_mem_objects || !mem_objects))
        error = FAIL(CL_INVALID_VALUE, "num_mem_objects is 0, or mem_objects is null");
    for (cl_uint i = 0; !error && i < num_mem_objects; i++)
        error = check_memory(command_queue, mem_objects[i], "one of ", "mem_objects");
    if (!error)
        error = check_migration_flags(flags);
    return error ? error : enqueue_marker(&enqueue);
}
