/* Events. */
#include "ulib/api/check.h"
#include "ulib/api/query.h"
#include "ulib/core/scheduler.h"

cl_int clWaitForEvents(cl_uint num_events, const cl_event *event_list)
{
    API_CALL();
    cl_int error = check_events(num_events, event_list, NULL);
    if (error)
        return error;
    /* Later events tend to end later, so waiting from the back wakes this thread least. */
    cl_int failure = CL_COMPLETE;
    for (cl_uint i = num_events; i-- > 0;) {
        cl_int status = event_wait(event_list[i]);
        failure = status < 0 ? status : failure;
    }
    return failure ? FAIL(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                          "an event in event_list has failed with status %d", failure)
                   : CL_SUCCESS;
}

cl_int clGetEventInfo(cl_event event, cl_event_info param_name, size_t param_value_size,
                      void *param_value, size_t *param_value_size_ret)
{
    API_CALL();
    cl_int error = check_handle(event, OBJECT_EVENT);
    if (error)
        return error;
    struct query query = {param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    case CL_EVENT_COMMAND_QUEUE:
        return ANSWER(query, cl_command_queue, event->queue);
    case CL_EVENT_CONTEXT:
        return ANSWER(query, cl_context, event->context);
    case CL_EVENT_COMMAND_TYPE:
        return ANSWER(query, cl_command_type, event->type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        return ANSWER(query, cl_int, event_poll(event));
    case CL_EVENT_REFERENCE_COUNT:
        return ANSWER(query, cl_uint, event->object.references);
    default:
        return unknown_query(param_name);
    }
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info param_name,
                               size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret)
{
    API_CALL();
    cl_int error = check_handle(event, OBJECT_EVENT);
    if (error)
        return error;
    if (!event->queue || !(event->queue->flags & CL_QUEUE_PROFILING_ENABLE))
        return FAIL(CL_PROFILING_INFO_NOT_AVAILABLE,
                    "event is not from a queue with CL_QUEUE_PROFILING_ENABLE");
    if (event_poll(event) != CL_COMPLETE)
        return FAIL(CL_PROFILING_INFO_NOT_AVAILABLE, "event has not completed");
    if (param_name < CL_PROFILING_COMMAND_QUEUED || param_name > CL_PROFILING_COMMAND_COMPLETE)
        return unknown_query(param_name);
    enum event_time time = param_name == CL_PROFILING_COMMAND_COMPLETE
                               ? TIME_ENDED
                               : param_name - CL_PROFILING_COMMAND_QUEUED;
    return ANSWER(((struct query){param_value_size, param_value, param_value_size_ret}), cl_ulong,
                  event->times[time]);
}

cl_int clRetainEvent(cl_event event)
{
    API_CALL();
    return retain_handle(event, OBJECT_EVENT);
}

cl_int clReleaseEvent(cl_event event)
{
    API_CALL();
    cl_int error = check_handle(event, OBJECT_EVENT);
    if (!error)
        event_release(event);
    return error;
}

cl_event clCreateUserEvent(cl_context context, cl_int *errcode_ret)
{
    API_CALL();
    cl_event event = NULL;
    cl_int error = check_handle(context, OBJECT_CONTEXT);
    if (!error) {
        event = user_event_create(context);
        error = event ? CL_SUCCESS : OUT_OF_MEMORY();
    }
    set_status(errcode_ret, error);
    return event;
}

cl_int clSetUserEventStatus(cl_event event, cl_int execution_status)
{
    API_CALL();
    if (!object_is(event, OBJECT_EVENT) || event->queue)
        return FAIL(CL_INVALID_EVENT, "event is not a user event");
    if (execution_status > CL_COMPLETE)
        return FAIL(CL_INVALID_VALUE, "execution_status is neither CL_COMPLETE nor negative");
    return user_event_end(event, execution_status);
}

cl_int clSetEventCallback(cl_event event, cl_int command_exec_callback_type,
                          event_notify pfn_notify, void *user_data)
{
    API_CALL();
    cl_int error = check_handle(event, OBJECT_EVENT);
    if (error)
        return error;
    if (!pfn_notify)
        return FAIL(CL_INVALID_VALUE, "pfn_notify is null");
    if (command_exec_callback_type < CL_COMPLETE || command_exec_callback_type > CL_SUBMITTED)
        return FAIL(CL_INVALID_VALUE, "command_exec_callback_type %d has no callbacks",
                    command_exec_callback_type);
    return event_add_callback(event, command_exec_callback_type, pfn_notify, user_data);
}
