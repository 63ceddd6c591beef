/* What a kernel says about itself, its arguments and its groups. */
#include "ulib/api/check.h"
#include "ulib/api/query.h"
#include "ulib/core/kernel.h"

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    API_CALL();
    cl_int error = check_handle(kernel, OBJECT_KERNEL);
    if (error)
        return error;
    struct query query = {param_value_size, param_value, param_value_size_ret};
    switch (param_name) {
    case CL_KERNEL_FUNCTION_NAME:
        return answer_text(query, kernel_string(kernel, kernel->compiled->name));
    case CL_KERNEL_NUM_ARGS:
        return ANSWER(query, cl_uint, kernel->argument_count);
    case CL_KERNEL_REFERENCE_COUNT:
        return ANSWER(query, cl_uint, kernel->object.references);
    case CL_KERNEL_CONTEXT:
        return ANSWER(query, cl_context, kernel->program->context);
    case CL_KERNEL_PROGRAM:
        return ANSWER(query, cl_program, kernel->program);
    case CL_KERNEL_ATTRIBUTES:
        return answer_text(query, kernel_string(kernel, kernel->compiled->attributes));
    default:
        return unknown_query(param_name);
    }
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint arg_indx, cl_kernel_arg_info param_name,
                          size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
    API_CALL();
    cl_int error = check_argument_index(kernel, arg_indx);
    if (error)
        return error;
    if (kernel->program->origin != PROGRAM_FROM_SOURCE &&
        !(kernel->compiled->flags & PROGRAM_KERNEL_ARGUMENT_INFO))
        return FAIL(CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
                    "kernel was not built with -cl-kernel-arg-info");
    struct query query = {param_value_size, param_value, param_value_size_ret};
    const struct program_argument *parameter = &kernel->parameters[arg_indx];
    switch (param_name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
        return ANSWER(query, cl_kernel_arg_address_qualifier, parameter->address_qualifier);
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
        return ANSWER(query, cl_kernel_arg_access_qualifier, parameter->access_qualifier);
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
        return ANSWER(query, cl_kernel_arg_type_qualifier, parameter->type_qualifier);
    case CL_KERNEL_ARG_TYPE_NAME:
        return answer_text(query, kernel_string(kernel, parameter->type_name));
    case CL_KERNEL_ARG_NAME:
        return answer_text(query, kernel_string(kernel, parameter->name));
    default:
        return unknown_query(param_name);
    }
}

/* With one device in the context, it may be left out. */
static cl_int check_kernel_and_device(cl_kernel kernel, cl_device_id device)
{
    cl_int error = check_handle(kernel, OBJECT_KERNEL);
    return error || !device ? error : check_handle(device, OBJECT_DEVICE);
}

static size_t largest_group(const struct program_kernel *compiled)
{
    const uint32_t *required = compiled->required_group_size;
    uint64_t items = (uint64_t)required[0] * required[1] * required[2];
    return items && items < PROGRAM_MAX_WORK_GROUP_SIZE ? items : PROGRAM_MAX_WORK_GROUP_SIZE;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info param_name, size_t param_value_size,
                                void *param_value, size_t *param_value_size_ret)
{
    API_CALL();
    cl_int error = check_kernel_and_device(kernel, device);
    if (error)
        return error;
    struct query query = {param_value_size, param_value, param_value_size_ret};
    const struct program_kernel *compiled = kernel->compiled;
    const uint32_t *required = compiled->required_group_size;
    switch (param_name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
        return ANSWER(query, size_t, largest_group(compiled));
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
        return ANSWER(query, size_t, required[0], required[1], required[2]);
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
        return ANSWER(query, size_t, compiled->simd_width);
    case CL_KERNEL_LOCAL_MEM_SIZE:
        return ANSWER(query, cl_ulong,
                      kernel_local_offset(kernel, compiled->local_size, kernel->argument_count));
    case CL_KERNEL_PRIVATE_MEM_SIZE:
        return ANSWER(query, cl_ulong, compiled->private_size);
    case CL_KERNEL_SPILL_MEM_SIZE_INTEL:
        return ANSWER(query, cl_ulong, compiled->spill_size);
    default:
        return unknown_query(param_name);
    }
}

static cl_int answer_for_local_size(struct query query, cl_kernel_sub_group_info name, size_t width,
                                    const size_t *local, size_t size)
{
    if (!local || !size || size % sizeof *local || size > 3 * sizeof *local)
        return FAIL(CL_INVALID_VALUE, "input_value and input_value_size are not a local size");
    size_t items = 1;
    for (size_t axis = 0; axis < size / sizeof *local; axis++)
        if (__builtin_mul_overflow(items, local[axis], &items))
            return FAIL(CL_INVALID_VALUE, "input_value has too many work-items to count");
    return ANSWER(query, size_t,
                  name == CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE ? divide_up(items, width) : width);
}

static cl_int answer_local_size(struct query query, const struct program_kernel *compiled,
                                const size_t *count, size_t size)
{
    size_t local[3] = {0}, answer_size = query.value ? query.capacity : sizeof local;
    if (!count || size != sizeof *count)
        return FAIL(CL_INVALID_VALUE, "input_value and input_value_size are not a size_t");
    if (!answer_size || answer_size % sizeof *local || answer_size > sizeof local)
        return FAIL(CL_INVALID_VALUE, "param_value_size is not that of a local size");
    const uint32_t *required = compiled->required_group_size;
    size_t most = divide_up(largest_group(compiled), compiled->simd_width);
    for (int axis = 0; axis < 3; axis++) {
        if (required[0])
            local[axis] = *count == most ? required[axis] : 0;
        else if (*count && *count <= most)
            local[axis] = axis ? 1 : *count * compiled->simd_width;
    }
    return answer(query, local, answer_size);
}

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device,
                               cl_kernel_sub_group_info param_name, size_t input_value_size,
                               const void *input_value, size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret)
{
    API_CALL();
    cl_int error = check_kernel_and_device(kernel, device);
    if (error)
        return error;
    struct query query = {param_value_size, param_value, param_value_size_ret};
    const struct program_kernel *compiled = kernel->compiled;
    switch (param_name) {
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
        return answer_for_local_size(query, param_name, compiled->simd_width, input_value,
                                     input_value_size);
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
        return answer_local_size(query, compiled, input_value, input_value_size);
    case CL_KERNEL_MAX_NUM_SUB_GROUPS:
        return ANSWER(query, size_t, divide_up(largest_group(compiled), compiled->simd_width));
    case CL_KERNEL_COMPILE_NUM_SUB_GROUPS:
        return ANSWER(query, size_t, 0);
    case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL:
        return ANSWER(query, size_t, compiled->required_sub_group_size);
    default:
        return unknown_query(param_name);
    }
}
