/* Creating kernels and setting their arguments. */
#include "ulib/core/kernel.h"

#include "ulib/api/check.h"

/* Takes the program's lock if it succeeds. */
static cl_int lock_built(cl_program program)
{
    cl_int error = check_handle(program, OBJECT_PROGRAM);
    if (error)
        return error;
    program_lock(program);
    if (program->executable && program->status != CL_BUILD_IN_PROGRESS)
        return CL_SUCCESS;
    program_unlock(program);
    return FAIL(CL_INVALID_PROGRAM_EXECUTABLE, "program has not been built");
}

static cl_int create_named(cl_program program, const char *name, cl_kernel *kernel)
{
    const struct program_header *binary = program->binary;
    if (!name)
        return FAIL(CL_INVALID_VALUE, "kernel_name is null");
    for (uint32_t i = 0; i < program_kernel_count(binary); i++)
        if (strcmp(name, program_at(binary, program_kernels(binary)[i].name)) == 0)
            return kernel_create(program, i, kernel);
    return FAIL(CL_INVALID_KERNEL_NAME, "kernel_name \"%s\" is not in program", name);
}

cl_kernel clCreateKernel(cl_program program, const char *kernel_name, cl_int *errcode_ret)
{
    API_CALL();
    cl_kernel kernel = NULL;
    cl_int error = lock_built(program);
    if (!error) {
        error = create_named(program, kernel_name, &kernel);
        program_unlock(program);
    }
    set_status(errcode_ret, error);
    return kernel;
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint num_kernels, cl_kernel *kernels,
                                cl_uint *num_kernels_ret)
{
    API_CALL();
    cl_int error = lock_built(program);
    if (error)
        return error;
    uint32_t total = program_kernel_count(program->binary), made = 0;
    if (kernels && num_kernels < total)
        error = FAIL(CL_INVALID_VALUE, "num_kernels is %u, but there are %u", num_kernels, total);
    while (kernels && !error && made < total) {
        error = kernel_create(program, made, &kernels[made]);
        made += !error;
    }
    program_unlock(program);
    while (error && made)
        kernel_release(kernels[--made]);
    if (!error && num_kernels_ret)
        *num_kernels_ret = total;
    return error;
}

cl_kernel clCloneKernel(cl_kernel source_kernel, cl_int *errcode_ret)
{
    API_CALL();
    cl_kernel clone = NULL;
    cl_int error = check_named_handle(source_kernel, OBJECT_KERNEL, "source_kernel");
    set_status(errcode_ret, error ? error : kernel_clone(source_kernel, &clone));
    return clone;
}

cl_int clRetainKernel(cl_kernel kernel)
{
    API_CALL();
    return retain_handle(kernel, OBJECT_KERNEL);
}

cl_int clReleaseKernel(cl_kernel kernel)
{
    API_CALL();
    cl_int error = check_handle(kernel, OBJECT_KERNEL);
    if (!error)
        kernel_release(kernel);
    return error;
}

static cl_int set_buffer(cl_kernel kernel, cl_uint index, cl_mem buffer)
{
    if (buffer && (!object_is(buffer, OBJECT_MEMORY) || memory_is_image(buffer) ||
                   buffer->context != kernel->program->context))
        return FAIL(CL_INVALID_MEM_OBJECT, "arg_value for %s is not a buffer of its context",
                    argument_title(kernel, index));
    kernel->arguments[index].memory = buffer;
    kernel->arguments[index].pointer = NULL;
    return CL_SUCCESS;
}

static cl_int set_image(cl_kernel kernel, cl_uint index, cl_mem image)
{
    const struct program_argument *parameter = &kernel->parameters[index];
    if (!object_is(image, OBJECT_MEMORY) || !memory_is_image(image) ||
        image->context != kernel->program->context)
        return FAIL(CL_INVALID_MEM_OBJECT, "arg_value for %s is not an image of its context",
                    argument_title(kernel, index));
    if (image->type != parameter->image_type)
        return FAIL(CL_INVALID_ARG_VALUE, "arg_value for %s is another type of image",
                    argument_title(kernel, index));
    cl_uint access = parameter->access_qualifier;
    if ((access != CL_KERNEL_ARG_ACCESS_WRITE_ONLY && (image->flags & CL_MEM_WRITE_ONLY)) ||
        (access != CL_KERNEL_ARG_ACCESS_READ_ONLY && (image->flags & CL_MEM_READ_ONLY)))
        return FAIL(CL_INVALID_ARG_VALUE, "arg_value for %s has flags that forbid its use",
                    argument_title(kernel, index));
    kernel->arguments[index].memory = image;
    return CL_SUCCESS;
}

static cl_int set_sampler(cl_kernel kernel, cl_uint index, cl_sampler sampler)
{
    if (!object_is(sampler, OBJECT_SAMPLER))
        return FAIL(CL_INVALID_SAMPLER, "arg_value for %s is not a sampler",
                    argument_title(kernel, index));
    /* The addressing modes come in the same order in the API and in OpenCL C. */
    kernel->arguments[index].number =
        (sampler->normalized ? PROGRAM_SAMPLER_NORMALIZED : 0) |
        (sampler->addressing - CL_ADDRESS_NONE) * PROGRAM_SAMPLER_ADDRESS_CLAMP_TO_EDGE |
        (sampler->filter == CL_FILTER_LINEAR ? PROGRAM_SAMPLER_LINEAR : PROGRAM_SAMPLER_NEAREST);
    return CL_SUCCESS;
}

static cl_int set_local(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (value)
        return FAIL(CL_INVALID_ARG_VALUE, "arg_value is given, but %s is local memory",
                    argument_title(kernel, index));
    if (!size)
        return FAIL(CL_INVALID_ARG_SIZE, "arg_size is 0, but %s is local memory",
                    argument_title(kernel, index));
    kernel->arguments[index].number = size;
    return CL_SUCCESS;
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    const struct program_argument *parameter = &kernel->parameters[index];
    if (parameter->kind == PROGRAM_ARGUMENT_LOCAL)
        return set_local(kernel, index, size, value);
    void *handle = NULL;
    size_t expected = parameter->kind == PROGRAM_ARGUMENT_VALUE ? parameter->size : sizeof handle;
    if (size != expected)
        return FAIL(CL_INVALID_ARG_SIZE, "arg_size is %zu, but %s takes %zu bytes", size,
                    argument_title(kernel, index), expected);
    if (!value && parameter->kind != PROGRAM_ARGUMENT_BUFFER &&
        parameter->kind != PROGRAM_ARGUMENT_SAMPLER)
        return FAIL(CL_INVALID_ARG_VALUE, "arg_value for %s is null",
                    argument_title(kernel, index));
    if (parameter->kind == PROGRAM_ARGUMENT_VALUE) {
        memcpy(kernel_value(kernel, index), value, size);
        return CL_SUCCESS;
    }
    if (value)
        memcpy(&handle, value, sizeof handle);
    return parameter->kind == PROGRAM_ARGUMENT_BUFFER  ? set_buffer(kernel, index, handle)
           : parameter->kind == PROGRAM_ARGUMENT_IMAGE ? set_image(kernel, index, handle)
                                                       : set_sampler(kernel, index, handle);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint arg_index, size_t arg_size, const void *arg_value)
{
    API_CALL();
    cl_int error = check_argument_index(kernel, arg_index);
    if (!error)
        error = set_argument(kernel, arg_index, arg_size, arg_value);
    if (!error)
        kernel->arguments[arg_index].is_set = true;
    return error;
}

static cl_int set_pointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
    cl_int error = check_argument_index(kernel, index);
    if (error)
        return error;
    if (kernel->parameters[index].kind != PROGRAM_ARGUMENT_BUFFER)
        return FAIL(CL_INVALID_ARG_VALUE, "arg_value is a pointer, but %s takes none",
                    argument_title(kernel, index));
    struct argument *argument = &kernel->arguments[index];
    argument->memory = NULL;
    argument->pointer = pointer;
    argument->is_set = true;
    return CL_SUCCESS;
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint arg_index, const void *arg_value)
{
    API_CALL();
    return set_pointer(kernel, arg_index, arg_value);
}

cl_int clSetKernelArgMemPointerINTEL(cl_kernel kernel, cl_uint arg_index, const void *arg_value)
{
    API_CALL();
    return set_pointer(kernel, arg_index, arg_value);
}

/* A kernel that follows pointers is given all shared memory, so the lists need not be kept. */
cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info param_name,
                           size_t param_value_size, const void *param_value)
{
    API_CALL();
    cl_int error = check_handle(kernel, OBJECT_KERNEL);
    if (error)
        return error;
    switch (param_name) {
    case CL_KERNEL_EXEC_INFO_SVM_PTRS:
    case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL:
        return param_value_size % sizeof(void *) || (param_value_size && !param_value)
                   ? FAIL(CL_INVALID_VALUE,
                          "param_value and param_value_size are not an array of pointers")
                   : CL_SUCCESS;
    case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
    case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
        break;
    default:
        return FAIL(CL_INVALID_VALUE, "param_name %#x is unknown", param_name);
    }
    if (!param_value || param_value_size != sizeof(cl_bool))
        return FAIL(CL_INVALID_VALUE, "param_value and param_value_size are not a cl_bool");
    if (param_name != CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM)
        return CL_SUCCESS;
    bool wanted = *(const cl_bool *)param_value;
    if (wanted && !(kernel->program->context->device->svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM))
        return FAIL(
            CL_INVALID_OPERATION,
            "param_value asks for system SVM, which needs cruller.ko and CRULLER_SVM=system");
    kernel->avoids_system_memory = !wanted;
    return CL_SUCCESS;
}
