/* A program: what it was made from, and the outcome of its latest build. */
#pragma once

#include "ulib/core/executable.h"

enum program_origin {
    PROGRAM_FROM_SOURCE,
    PROGRAM_FROM_SPIRV,
    PROGRAM_FROM_BINARY,
    PROGRAM_FROM_LINK,
};

struct _cl_program {
    struct object object;
    cl_context context;
    enum program_origin origin;
    char *input; /* the source, terminated, or the SPIR-V */
    size_t input_size;

    /* program_lock guards what follows, and is not held during a build. */
    uint32_t *specialized; /* a copy of the SPIR-V, once a constant has been set */
    cl_build_status status;
    char *options, *log;
    struct program_header *binary; /* the executable's, if there is one */
    struct executable *executable;
    cl_uint kernel_count; /* of kernel objects */
};

static inline void program_lock(cl_program program)
{
    pthread_mutex_lock(&program->context->programs_lock);
}

static inline void program_unlock(cl_program program)
{
    pthread_mutex_unlock(&program->context->programs_lock);
}

/* Null if memory runs out. */
cl_program program_create(cl_context context, enum program_origin origin);
void program_release(cl_program program);

/* The other programs are headers to compile with, if they have names, or else inputs to link. */
struct build {
    enum compiler_action action;
    const char *options;
    cl_uint other_count;
    const cl_program *others;
    const char **header_names;
};

/* Fails with the codes of the API call that `build->action` stands for. */
cl_int program_build(cl_program program, const struct build *build);

/* Takes the id and size of a specialization constant of the program's SPIR-V. */
cl_int program_specialize(cl_program program, cl_uint id, size_t size, const void *value);
