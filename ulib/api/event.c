/* Events. */
#include "ulib/api/check.h"
#include "ulib/api/query.h"
#include "ulib/core/scheduler.h"

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    API_CALL();
    if (!count || !events)
        return FAIL(CL_INVALID_VALUE, "event_list is empty");
    for (cl_uint i = 0; i < count; i++) {
        cl_int error = check_handle(events[i], OBJECT_EVENT);
        if (error)
            return error;
        if (events[i]->context != events[0]->context)
            return FAIL(CL_INVALID_CONTEXT, "event_list[%u] is of another context", i);
    }
    /* Later events tend to end later, so waiting from the back wakes this thread least. */
    cl_int failure = CL_COMPLETE;
    for (cl_uint i = count; i-- > 0;) {
        cl_int status = event_wait(events[i]);
        failure = status < 0 ? status : failure;
    }
    return failure ? FAIL(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                          "an event has failed with status %d", failure)
                   : CL_SUCCESS;
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t capacity, void *value,
                      size_t *size)
{
    API_CALL();
    cl_int error = check_handle(event, OBJECT_EVENT);
    if (error)
        return error;
    struct query query = {capacity, value, size};
    switch (name) {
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
        return unknown_query(name);
    }
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t capacity, void *value,
                               size_t *size)
{
    API_CALL();
    cl_int error = check_handle(event, OBJECT_EVENT);
    if (error)
        return error;
    if (!event->queue || !(event->queue->flags & CL_QUEUE_PROFILING_ENABLE))
        return FAIL(CL_PROFILING_INFO_NOT_AVAILABLE, "the event is not of a profiling queue");
    if (event_poll(event) != CL_COMPLETE)
        return FAIL(CL_PROFILING_INFO_NOT_AVAILABLE, "the command has not completed");
    if (name < CL_PROFILING_COMMAND_QUEUED || name > CL_PROFILING_COMMAND_COMPLETE)
        return unknown_query(name);
    enum event_time time =
        name == CL_PROFILING_COMMAND_COMPLETE ? TIME_ENDED : name - CL_PROFILING_COMMAND_QUEUED;
    return ANSWER(((struct query){capacity, value, size}), cl_ulong, event->times[time]);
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

cl_event clCreateUserEvent(cl_context context, cl_int *status)
{
    API_CALL();
    cl_event event = NULL;
    cl_int error = check_handle(context, OBJECT_CONTEXT);
    if (!error && !(event = user_event_create(context)))
        error = OUT_OF_MEMORY();
    set_status(status, error);
    return event;
}

cl_int clSetUserEventStatus(cl_event event, cl_int status)
{
    API_CALL();
    if (!object_is(event, OBJECT_EVENT) || event->queue)
        return FAIL(CL_INVALID_EVENT, "the event is not a user event");
    if (status > CL_COMPLETE)
        return FAIL(CL_INVALID_VALUE, "execution_status is neither CL_COMPLETE nor negative");
    return user_event_end(event, status);
}

cl_int clSetEventCallback(cl_event event, cl_int status, event_notify notify, void *user_data)
{
    API_CALL();
    cl_int error = check_handle(event, OBJECT_EVENT);
    if (error)
        return error;
    if (!notify)
        return FAIL(CL_INVALID_VALUE, "pfn_notify is null");
    if (status < CL_COMPLETE || status > CL_SUBMITTED)
        return FAIL(CL_INVALID_VALUE, "there are no callbacks for status %d", status);
    return event_add_callback(event, status, notify, user_data);
}
