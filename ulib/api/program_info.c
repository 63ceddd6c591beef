/* What a program says about itself and its latest build. Answers are made under its lock. */
#include "ulib/api/check.h"
#include "ulib/api/query.h"
#include "ulib/core/program.h"

static cl_int answer_kernel_names(struct query query, const struct program_header *binary)
{
    const struct program_kernel *kernels = program_kernels(binary);
    size_t size = 1;
    for (uint32_t i = 0; i < program_kernel_count(binary); i++)
        size += kernels[i].name.size;
    char *names = calloc(1, size), *end = names;
    if (!names)
        return OUT_OF_MEMORY();
    for (uint32_t i = 0; i < program_kernel_count(binary); i++)
        end = stpcpy(stpcpy(end, i ? ";" : ""), program_at(binary, kernels[i].name));
    cl_int error = answer_text(query, names);
    free(names);
    return error;
}

/* The application passes an array of pointers to memory of its own, one for each device. */
static cl_int answer_binaries(struct query query, const struct program_header *binary)
{
    unsigned char *target = NULL;
    if (query.value && query.capacity >= sizeof target)
        memcpy(&target, query.value, sizeof target);
    if (target && binary)
        memcpy(target, binary, binary->size);
    return ANSWER(query, unsigned char *, target);
}

static cl_int describe(cl_program program, cl_program_info name, struct query query)
{
    const struct program_header *binary = program->binary;
    if ((name == CL_PROGRAM_NUM_KERNELS || name == CL_PROGRAM_KERNEL_NAMES) && !program->executable)
        return FAIL(CL_INVALID_PROGRAM_EXECUTABLE, "program has not been built");
    switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT:
        return ANSWER(query, cl_uint, program->object.references);
    case CL_PROGRAM_CONTEXT:
        return ANSWER(query, cl_context, program->context);
    case CL_PROGRAM_NUM_DEVICES:
        return ANSWER(query, cl_uint, 1);
    case CL_PROGRAM_DEVICES:
        return ANSWER(query, cl_device_id, program->context->device);
    case CL_PROGRAM_SOURCE:
        return answer_text(query, program->origin == PROGRAM_FROM_SOURCE ? program->input : NULL);
    case CL_PROGRAM_IL:
        return answer(query, program->input,
                      program->origin == PROGRAM_FROM_SPIRV ? program->input_size : 0);
    case CL_PROGRAM_BINARY_SIZES:
        return ANSWER(query, size_t, binary ? binary->size : 0);
    case CL_PROGRAM_BINARIES:
        return answer_binaries(query, binary);
    case CL_PROGRAM_NUM_KERNELS:
        return ANSWER(query, size_t, program_kernel_count(binary));
    case CL_PROGRAM_KERNEL_NAMES:
        return answer_kernel_names(query, binary);
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
        return ANSWER(query, cl_bool, CL_FALSE);
    default:
        return unknown_query(name);
    }
}

cl_int clGetProgramInfo(cl_program program, cl_program_info param_name, size_t param_value_size,
                        void *param_value, size_t *param_value_size_ret)
{
    API_CALL();
    cl_int error = check_handle(program, OBJECT_PROGRAM);
    if (error)
        return error;
    program_lock(program);
    error = describe(program, param_name,
                     (struct query){param_value_size, param_value, param_value_size_ret});
    program_unlock(program);
    return error;
}

static cl_int describe_build(cl_program program, cl_program_build_info name, struct query query)
{
    static const cl_program_binary_type types[] = {
        [PROGRAM_OBJECT] = CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
        [PROGRAM_LIBRARY] = CL_PROGRAM_BINARY_TYPE_LIBRARY,
        [PROGRAM_EXECUTABLE] = CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
    };
    const struct program_header *binary = program->binary;
    switch (name) {
    case CL_PROGRAM_BUILD_STATUS:
        return ANSWER(query, cl_build_status, program->status);
    case CL_PROGRAM_BUILD_OPTIONS:
        return answer_text(query, program->options);
    case CL_PROGRAM_BUILD_LOG:
        return answer_text(query, program->log);
    case CL_PROGRAM_BINARY_TYPE:
        return ANSWER(query, cl_program_binary_type,
                      binary ? types[binary->kind] : CL_PROGRAM_BINARY_TYPE_NONE);
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
        return ANSWER(query, size_t, binary ? binary->variable_size : 0);
    default:
        return unknown_query(name);
    }
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device,
                             cl_program_build_info param_name, size_t param_value_size,
                             void *param_value, size_t *param_value_size_ret)
{
    API_CALL();
    cl_int error = check_handle(program, OBJECT_PROGRAM);
    if (!error)
        error = check_handle(device, OBJECT_DEVICE);
    if (error)
        return error;
    program_lock(program);
    error = describe_build(program, param_name,
                           (struct query){param_value_size, param_value, param_value_size_ret});
    program_unlock(program);
    return error;
}
