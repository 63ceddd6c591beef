/* Command queues, and the commands that only order others. */
#include "ulib/api/check.h"
#include "ulib/api/query.h"
#include "ulib/core/scheduler.h"

static cl_int check_flags(cl_command_queue_properties flags)
{
    const cl_command_queue_properties offered =
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
    const cl_command_queue_properties on_device =
        CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    if (!(flags & ~offered))
        return CL_SUCCESS;
    if ((flags & on_device) == on_device &&
        !(flags & ~(offered | on_device | CL_QUEUE_ON_DEVICE_DEFAULT)))
        return FAIL(CL_INVALID_QUEUE_PROPERTIES,
                    "properties asks for a queue on the device, which is not supported");
    return FAIL(CL_INVALID_VALUE, "properties has the flags %#lx, which are not valid", flags);
}

static cl_int read_properties(const cl_queue_properties *list, cl_command_queue_properties *flags,
                              cl_queue_properties *hint)
{
    bool sized = false;
    for (const cl_queue_properties *at = list; at && *at; at += 2) {
        if (property_repeats(list, at))
            return FAIL(CL_INVALID_VALUE, "properties has %#lx twice", *at);
        if (*at == CL_QUEUE_PROPERTIES)
            *flags = at[1];
        else if (*at == CL_QUEUE_SIZE)
            sized = true;
        else if (*at == CL_QUEUE_PRIORITY_KHR &&
                 (at[1] == CL_QUEUE_PRIORITY_HIGH_KHR || at[1] == CL_QUEUE_PRIORITY_MED_KHR ||
                  at[1] == CL_QUEUE_PRIORITY_LOW_KHR))
            *hint = at[1];
        else
            return FAIL(CL_INVALID_VALUE,
                        "properties has %#lx, which is unknown or has a wrong value", *at);
    }
    if (sized && !(*flags & CL_QUEUE_ON_DEVICE))
        return FAIL(CL_INVALID_VALUE, "properties has a size, which is for queues on the device");
    return CL_SUCCESS;
}

/* A process that may not raise its priority still gets its queue, since that is only a hint. */
static enum backend_priority priority_for(cl_device_id device, cl_queue_properties hint)
{
    if (hint == CL_QUEUE_PRIORITY_HIGH_KHR &&
        (device->gpu.found.capabilities & BACKEND_HIGH_PRIORITY))
        return BACKEND_PRIORITY_HIGH;
    return hint == CL_QUEUE_PRIORITY_LOW_KHR ? BACKEND_PRIORITY_LOW : BACKEND_PRIORITY_NORMAL;
}

static cl_command_queue create(cl_context context, cl_device_id device,
                               cl_command_queue_properties flags,
                               const cl_queue_properties *properties, cl_int *status)
{
    cl_command_queue queue = NULL;
    cl_queue_properties hint = CL_QUEUE_PRIORITY_MED_KHR;
    cl_int error = check_handle(context, OBJECT_CONTEXT);
    if (!error)
        error = check_handle(device, OBJECT_DEVICE);
    if (!error)
        error = read_properties(properties, &flags, &hint);
    if (!error)
        error = check_flags(flags);
    if (!error)
        error = queue_create(context, flags, priority_for(device, hint), properties, &queue);
    set_status(status, error);
    return queue;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *errcode_ret)
{
    API_CALL();
    return create(context, device, properties, NULL, errcode_ret);
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *properties,
                                                    cl_int *errcode_ret)
{
    API_CALL();
    return create(context, device, 0, properties, errcode_ret);
}

cl_int clRetainCommandQueue(cl_command_queue command_queue)
{
    API_CALL();
    return retain_handle(command_queue, OBJECT_QUEUE);
}

cl_int clReleaseCommandQueue(cl_command_queue command_queue)
{
    API_CALL();
    cl_int error = check_handle(command_queue, OBJECT_QUEUE);
    if (error)
        return error;
    context_watch(command_queue->context);
    queue_release(command_queue);
    return CL_SUCCESS;
}

cl_int clGetCommandQueueInfo(cl_command_queue command_queue, cl_command_queue_info param_name,
                             size_t param_value_size, void *param_value,
                             size_t *param_value_size_ret)
{
    API_CALL();
    cl_int error = check_handle(command_queue, OBJECT_QUEUE);
    if (error)
        return error;
    struct query query = {param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    case CL_QUEUE_CONTEXT:
        return ANSWER(query, cl_context, command_queue->context);
    case CL_QUEUE_DEVICE:
        return ANSWER(query, cl_device_id, command_queue->context->device);
    case CL_QUEUE_REFERENCE_COUNT:
        return ANSWER(query, cl_uint, command_queue->object.references);
    case CL_QUEUE_PROPERTIES:
        return ANSWER(query, cl_command_queue_properties, command_queue->flags);
    case CL_QUEUE_PROPERTIES_ARRAY:
        return answer(query, command_queue->properties.values, command_queue->properties.size);
    case CL_QUEUE_DEVICE_DEFAULT:
        return ANSWER(query, cl_command_queue, NULL);
    case CL_QUEUE_SIZE:
        return FAIL(CL_INVALID_COMMAND_QUEUE, "command_queue is on the host, so it has no size");
    default:
        return unknown_query(param_name);
    }
}

cl_int clFlush(cl_command_queue command_queue)
{
    API_CALL();
    cl_int error = check_handle(command_queue, OBJECT_QUEUE);
    return error ? error : queue_flush(command_queue);
}

cl_int clFinish(cl_command_queue command_queue)
{
    API_CALL();
    cl_int error = check_handle(command_queue, OBJECT_QUEUE);
    return error ? error : queue_finish(command_queue);
}

static cl_int mark(const struct enqueue *enqueue)
{
    cl_int error = check_enqueue(enqueue);
    return error ? error : enqueue_marker(enqueue);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue command_queue, cl_uint num_events_in_wait_list,
                                   const cl_event *event_wait_list, cl_event *event)
{
    API_CALL();
    return mark(&(struct enqueue){command_queue, CL_COMMAND_MARKER, num_events_in_wait_list,
                                  event_wait_list, event, false});
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue command_queue, cl_uint num_events_in_wait_list,
                                    const cl_event *event_wait_list, cl_event *event)
{
    API_CALL();
    return mark(&(struct enqueue){command_queue, CL_COMMAND_BARRIER, num_events_in_wait_list,
                                  event_wait_list, event, false});
}

cl_int clEnqueueMarker(cl_command_queue command_queue, cl_event *event)
{
    API_CALL();
    cl_int error = check_handle(command_queue, OBJECT_QUEUE);
    if (!error)
        error = check_pointer(event, "event");
    return error ? error
                 : mark(&(struct enqueue){command_queue, CL_COMMAND_MARKER, .event = event});
}

cl_int clEnqueueBarrier(cl_command_queue command_queue)
{
    API_CALL();
    return mark(&(struct enqueue){.queue = command_queue, .type = CL_COMMAND_BARRIER});
}

cl_int clEnqueueWaitForEvents(cl_command_queue command_queue, cl_uint num_events,
                              const cl_event *event_list)
{
    API_CALL();
    cl_int error = check_handle(command_queue, OBJECT_QUEUE);
    if (!error)
        error = check_events(num_events, event_list, command_queue->context);
    return error ? error
                 : enqueue_marker(&(struct enqueue){command_queue, CL_COMMAND_BARRIER, num_events,
                                                    event_list, NULL, false});
}
