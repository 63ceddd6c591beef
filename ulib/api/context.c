/* Contexts. */
#include "ulib/api/check.h"
#include "ulib/api/query.h"
#include "ulib/core/scheduler.h"

static cl_int check_properties(const cl_context_properties *properties)
{
    const cl_properties *list = (const cl_properties *)properties;
    for (const cl_properties *at = list; at && *at; at += 2) {
        if (property_repeats(list, at))
            return FAIL(CL_INVALID_PROPERTY, "properties has %#lx twice", *at);
        if (*at == CL_CONTEXT_PLATFORM) {
            if (at[1] != (uintptr_t)&the_platform)
                return FAIL(CL_INVALID_PLATFORM, "properties names another platform");
        } else if (*at != CL_CONTEXT_INTEROP_USER_SYNC || at[1] > CL_TRUE) {
            return FAIL(CL_INVALID_PROPERTY,
                        "properties has %#lx, which is unknown or has a wrong value", *at);
        }
    }
    return CL_SUCCESS;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint num_devices,
                           const cl_device_id *devices, context_notify pfn_notify, void *user_data,
                           cl_int *errcode_ret)
{
    API_CALL();
    cl_context context = NULL;
    cl_int error = check_properties(properties);
    if (!error)
        error = check_pointer(devices, "devices");
    if (!error)
        error = check_devices(num_devices, devices, "devices");
    if (!error)
        error = check_callback(pfn_notify, user_data);
    if (!error)
        error = context_create(devices[0], properties, pfn_notify, user_data, &context);
    set_status(errcode_ret, error);
    return context;
}

cl_context clCreateContextFromType(const cl_context_properties *properties,
                                   cl_device_type device_type, context_notify pfn_notify,
                                   void *user_data, cl_int *errcode_ret)
{
    API_CALL();
    cl_context context = NULL;
    cl_device_id device;
    cl_int error = check_properties(properties);
    if (!error)
        error = check_callback(pfn_notify, user_data);
    if (!error)
        error = find_device(device_type, &device);
    if (!error)
        error = context_create(device, properties, pfn_notify, user_data, &context);
    set_status(errcode_ret, error);
    return context;
}

cl_int clRetainContext(cl_context context)
{
    API_CALL();
    return retain_handle(context, OBJECT_CONTEXT);
}

cl_int clReleaseContext(cl_context context)
{
    API_CALL();
    cl_int error = check_handle(context, OBJECT_CONTEXT);
    if (!error)
        context_release(context);
    return error;
}

cl_int clGetContextInfo(cl_context context, cl_context_info param_name, size_t param_value_size,
                        void *param_value, size_t *param_value_size_ret)
{
    API_CALL();
    cl_int error = check_handle(context, OBJECT_CONTEXT);
    if (error)
        return error;
    struct query query = {param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    case CL_CONTEXT_REFERENCE_COUNT:
        return ANSWER(query, cl_uint, context->object.references);
    case CL_CONTEXT_NUM_DEVICES:
        return ANSWER(query, cl_uint, 1);
    case CL_CONTEXT_DEVICES:
        return ANSWER(query, cl_device_id, context->device);
    case CL_CONTEXT_PROPERTIES:
        return answer(query, context->properties.values, context->properties.size);
    default:
        return unknown_query(param_name);
    }
}

cl_int clSetContextDestructorCallback(cl_context context,
                                      void(CL_CALLBACK *pfn_notify)(cl_context, void *),
                                      void *user_data)
{
    API_CALL();
    cl_int error = check_handle(context, OBJECT_CONTEXT);
    return error ? error
                 : destructors_push(&context->destructors, (destructor_function)pfn_notify,
                                    user_data);
}
