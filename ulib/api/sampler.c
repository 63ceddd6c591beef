/* Samplers, which are only their settings: kernels get those by value. */
#include <stdlib.h>

#include "ulib/api/check.h"
#include "ulib/api/query.h"

struct settings {
    cl_ulong normalized, addressing, filter;
};

static cl_int read_properties(const cl_sampler_properties *list, struct settings *settings)
{
    for (const cl_sampler_properties *at = list; at && *at; at += 2) {
        if (property_repeats(list, at))
            return FAIL(CL_INVALID_VALUE, "sampler_properties has %#lx twice", *at);
        if (*at == CL_SAMPLER_NORMALIZED_COORDS)
            settings->normalized = at[1];
        else if (*at == CL_SAMPLER_ADDRESSING_MODE)
            settings->addressing = at[1];
        else if (*at == CL_SAMPLER_FILTER_MODE)
            settings->filter = at[1];
        else
            return FAIL(CL_INVALID_VALUE, "sampler_properties has %#lx, which is unknown", *at);
    }
    if (settings->normalized > CL_TRUE || settings->addressing < CL_ADDRESS_NONE ||
        settings->addressing > CL_ADDRESS_MIRRORED_REPEAT ||
        (settings->filter != CL_FILTER_NEAREST && settings->filter != CL_FILTER_LINEAR))
        return FAIL(CL_INVALID_VALUE,
                    list ? "sampler_properties has an unknown value"
                         : "normalized_coords, addressing_mode or filter_mode is unknown");
    return CL_SUCCESS;
}

static cl_sampler create(cl_context context, struct settings settings,
                         const cl_sampler_properties *properties, cl_int *status)
{
    cl_sampler sampler = NULL;
    cl_int error = check_handle(context, OBJECT_CONTEXT);
    if (!error)
        error = read_properties(properties, &settings);
    if (!error) {
        sampler = calloc(1, sizeof *sampler);
        error = sampler ? property_list_copy(&sampler->properties, properties) : OUT_OF_MEMORY();
    }
    set_status(status, error);
    if (error) {
        free(sampler);
        return NULL;
    }
    object_init(&sampler->object, OBJECT_SAMPLER);
    object_retain(context);
    sampler->context = context;
    sampler->normalized = (cl_bool)settings.normalized;
    sampler->addressing = (cl_addressing_mode)settings.addressing;
    sampler->filter = (cl_filter_mode)settings.filter;
    return sampler;
}

cl_sampler clCreateSampler(cl_context context, cl_bool normalized_coords,
                           cl_addressing_mode addressing_mode, cl_filter_mode filter_mode,
                           cl_int *errcode_ret)
{
    API_CALL();
    return create(context, (struct settings){normalized_coords, addressing_mode, filter_mode}, NULL,
                  errcode_ret);
}

cl_sampler clCreateSamplerWithProperties(cl_context context,
                                         const cl_sampler_properties *sampler_properties,
                                         cl_int *errcode_ret)
{
    API_CALL();
    struct settings defaults = {CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST};
    return create(context, defaults, sampler_properties, errcode_ret);
}

cl_int clRetainSampler(cl_sampler sampler)
{
    API_CALL();
    return retain_handle(sampler, OBJECT_SAMPLER);
}

cl_int clReleaseSampler(cl_sampler sampler)
{
    API_CALL();
    cl_int error = check_handle(sampler, OBJECT_SAMPLER);
    if (!error && object_drop(sampler)) {
        context_release(sampler->context);
        free(sampler->properties.values);
        object_free(sampler);
    }
    return error;
}

cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info param_name, size_t param_value_size,
                        void *param_value, size_t *param_value_size_ret)
{
    API_CALL();
    cl_int error = check_handle(sampler, OBJECT_SAMPLER);
    if (error)
        return error;
    struct query query = {param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    case CL_SAMPLER_REFERENCE_COUNT:
        return ANSWER(query, cl_uint, sampler->object.references);
    case CL_SAMPLER_CONTEXT:
        return ANSWER(query, cl_context, sampler->context);
    case CL_SAMPLER_NORMALIZED_COORDS:
        return ANSWER(query, cl_bool, sampler->normalized);
    case CL_SAMPLER_ADDRESSING_MODE:
        return ANSWER(query, cl_addressing_mode, sampler->addressing);
    case CL_SAMPLER_FILTER_MODE:
        return ANSWER(query, cl_filter_mode, sampler->filter);
    case CL_SAMPLER_PROPERTIES:
        return answer(query, sampler->properties.values, sampler->properties.size);
    default:
        return unknown_query(param_name);
    }
}
