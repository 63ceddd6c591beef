/* The life of a kernel object. While any exists, its program cannot be built again. */
#include "ulib/core/kernel.h"

#include "ulib/core/debug.h"

#define LOCAL_SIZE_CEILING (1ull << 48)

cl_int kernel_of_executable(struct executable *executable, uint32_t index, cl_kernel *result)
{
    const struct program_kernel *compiled = &program_kernels(executable->binary)[index];
    const struct program_argument *parameters = program_at(executable->binary, compiled->arguments);
    uint32_t count = PROGRAM_COUNT(compiled->arguments, *parameters);
    size_t values = sizeof(struct _cl_kernel) + count * sizeof(struct argument), size = values;
    for (uint32_t i = 0; i < count; i++)
        size += parameters[i].size;
    cl_kernel kernel = size <= UINT32_MAX ? calloc(1, size) : NULL;
    if (!kernel)
        return OUT_OF_MEMORY();
    object_init(&kernel->object, OBJECT_KERNEL);
    kernel->executable = executable;
    kernel->index = index;
    kernel->compiled = compiled;
    kernel->parameters = parameters;
    kernel->argument_count = count;
    kernel->size = size;
    for (uint32_t i = 0; i < count; values += parameters[i++].size)
        kernel->arguments[i].value_offset = (uint32_t)values;
    *result = kernel;
    return CL_SUCCESS;
}

cl_int kernel_create(cl_program program, uint32_t index, cl_kernel *result)
{
    cl_int error = kernel_of_executable(program->executable, index, result);
    if (!error) {
        (*result)->program = program;
        object_retain(program);
        program->kernel_count++;
    }
    return error;
}

cl_int kernel_clone(cl_kernel kernel, cl_kernel *result)
{
    program_lock(kernel->program);
    cl_int error = kernel_create(kernel->program, kernel->index, result);
    program_unlock(kernel->program);
    if (!error)
        memcpy(&(*result)->object + 1, &kernel->object + 1, kernel->size - sizeof kernel->object);
    return error;
}

void kernel_release(cl_kernel kernel)
{
    if (!object_drop(kernel))
        return;
    program_lock(kernel->program);
    kernel->program->kernel_count--;
    program_unlock(kernel->program);
    program_release(kernel->program);
    object_free(kernel);
}

uint64_t kernel_local_offset(cl_kernel kernel, uint32_t base, uint32_t argument)
{
    uint64_t offset = base;
    for (uint32_t i = 0; i < kernel->argument_count && offset < LOCAL_SIZE_CEILING; i++) {
        const struct program_argument *parameter = &kernel->parameters[i];
        uint64_t size = kernel->arguments[i].number;
        if (parameter->kind != PROGRAM_ARGUMENT_LOCAL || !size)
            continue;
        offset = align_up(offset, parameter->alignment < PROGRAM_ALIGNMENT ? PROGRAM_ALIGNMENT
                                                                           : parameter->alignment);
        if (i == argument)
            break;
        offset += size < LOCAL_SIZE_CEILING ? size : LOCAL_SIZE_CEILING;
    }
    return offset;
}
