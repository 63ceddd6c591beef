/* A kernel object: a function of an executable, and the arguments set for its next launch. */
#pragma once

#include "ulib/core/memory.h"
#include "ulib/core/program.h"

struct argument {
    bool is_set;
    uint32_t value_offset; /* in the kernel's `values` */
    cl_mem memory;         /* a buffer or an image; not retained */
    const void *pointer;   /* shared virtual memory, in place of a buffer */
    uint64_t number;       /* the size of local memory, or PROGRAM_SAMPLER_* bits */
};

/* As OpenCL allows, a kernel's arguments may not be set from two threads at once. */
struct _cl_kernel {
    struct object object;
    cl_program program;
    struct executable *executable;
    uint32_t index;
    const struct program_kernel *compiled;
    const struct program_argument *parameters;
    uint32_t argument_count;
    bool avoids_system_memory;   /* CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM was turned off */
    size_t size;                 /* of this structure and all that follows it */
    struct argument arguments[]; /* and then the bytes of those passed by value */
};

/* For the library's own use: it has no program and holds nothing, and `free` ends it. */
cl_int kernel_of_executable(struct executable *executable, uint32_t index, cl_kernel *result);
/* The caller holds the program's lock. */
cl_int kernel_create(cl_program program, uint32_t index, cl_kernel *result);
cl_int kernel_clone(cl_kernel kernel, cl_kernel *result);
void kernel_release(cl_kernel kernel);

static inline char *kernel_value(cl_kernel kernel, uint32_t argument)
{
    return (char *)kernel + kernel->arguments[argument].value_offset;
}

/* On the GPU, of a buffer argument; 0 for null. */
static inline uint64_t kernel_address(cl_kernel kernel, uint32_t index)
{
    const struct argument *argument = &kernel->arguments[index];
    return argument->memory ? argument->memory->storage.address : (uintptr_t)argument->pointer;
}

static inline const char *kernel_string(cl_kernel kernel, struct program_span span)
{
    return program_at(kernel->executable->binary, span);
}

/*
 * Where an argument's local memory starts, after the kernel's own `base` bytes; for the argument
 * count, the total. Saturates far above any limit.
 */
uint64_t kernel_local_offset(cl_kernel kernel, uint32_t base, uint32_t argument);
