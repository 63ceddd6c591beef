/* Builds, compiles and links programs. */
#include "ulib/core/program.h"

#include <stdio.h>

#include "ulib/core/debug.h"
#include "ulib/core/profile.h"
#include "ulib/core/spirv.h"

cl_program program_create(cl_context context, enum program_origin origin)
{
    cl_program program = calloc(1, sizeof *program);
    if (!program)
        return NULL;
    object_init(&program->object, OBJECT_PROGRAM);
    object_retain(context);
    program->context = context;
    program->origin = origin;
    program->status = CL_BUILD_NONE;
    return program;
}

static void drop_binary(struct executable *executable, struct program_header *binary)
{
    if (executable)
        executable_release(executable);
    else
        free(binary);
}

void program_release(cl_program program)
{
    if (!object_drop(program))
        return;
    drop_binary(program->executable, program->binary);
    free(program->input);
    free(program->specialized);
    free(program->options);
    free(program->log);
    context_release(program->context);
    object_free(program);
}

static void add_own_input(struct compiler_message *request, cl_program program)
{
    if (program->origin == PROGRAM_FROM_SOURCE) {
        compiler_message_add(request, COMPILER_SOURCE, program->input, program->input_size);
    } else if (program->origin == PROGRAM_FROM_SPIRV) {
        compiler_message_add(request, COMPILER_SPIRV,
                             program->specialized ? (char *)program->specialized : program->input,
                             program->input_size);
    } else if (program->binary) {
        compiler_message_add(request, COMPILER_BINARY, program->binary, program->binary->size);
    }
}

static void add_others(struct compiler_message *request, const struct build *build)
{
    for (cl_uint i = 0; i < build->other_count; i++) {
        cl_program other = build->others[i];
        if (build->header_names) {
            const char *name = build->header_names[i];
            compiler_message_add(request, COMPILER_HEADER_NAME, name, strlen(name));
            compiler_message_add(request, COMPILER_HEADER, other->input, other->input_size);
            continue;
        }
        program_lock(other);
        if (other->binary)
            compiler_message_add(request, COMPILER_BINARY, other->binary, other->binary->size);
        program_unlock(other);
    }
}

/* While the status says so, nothing else changes the program. */
static cl_int begin_build(cl_program program)
{
    cl_int error = CL_SUCCESS;
    program_lock(program);
    if (program->status == CL_BUILD_IN_PROGRESS)
        error = FAIL(CL_INVALID_OPERATION, "program is already being built");
    else if (program->kernel_count)
        error = FAIL(CL_INVALID_OPERATION, "program still has kernel objects");
    else
        program->status = CL_BUILD_IN_PROGRESS;
    program_unlock(program);
    return error;
}

static cl_int compile(cl_program program, const struct build *build, struct compilation *result)
{
    /* An executable needs no compiler, which is what makes loading a binary quick. */
    const struct program_header *given = program->binary;
    if (program->origin >= PROGRAM_FROM_BINARY && given && given->kind == PROGRAM_EXECUTABLE) {
        result->status = COMPILER_SUCCESS;
        return binary_copy(given, given->size, &result->binary);
    }
    /* The compiler would say the same, after it had been hashed and copied twice. */
    if (program->origin == PROGRAM_FROM_SOURCE && program->input_size > COMPILER_MAX_SOURCE_SIZE) {
        char log[80];
        snprintf(log, sizeof log, COMPILER_SOURCE_TOO_LARGE, program->input_size,
                 COMPILER_MAX_SOURCE_SIZE);
        *result = (struct compilation){COMPILER_FAILURE, strdup(log), NULL};
        return result->log ? CL_SUCCESS : OUT_OF_MEMORY();
    }
    char *with_lines = NULL;
    if (profile_path && asprintf(&with_lines, "-g %s", build->options ? build->options : "") < 0)
        return OUT_OF_MEMORY();
    struct compiler_message request =
        compiler_request(build->action, program->context->device->gpu.found.pci_id, 0,
                         with_lines ? with_lines : build->options);
    free(with_lines);
    add_own_input(&request, program);
    add_others(&request, build);
    return compiler_run(&request, result);
}

static cl_int failure(enum compiler_action action, const struct compilation *result)
{
    bool options = result->status == COMPILER_INVALID_OPTIONS;
    if (action == COMPILER_COMPILE)
        return options
                   ? FAIL(CL_INVALID_COMPILER_OPTIONS, "options are refused: %s", result->log)
                   : FAIL(CL_COMPILE_PROGRAM_FAILURE, "program does not compile:\n%s", result->log);
    if (action == COMPILER_LINK)
        return options
                   ? FAIL(CL_INVALID_LINKER_OPTIONS, "options are refused: %s", result->log)
                   : FAIL(CL_LINK_PROGRAM_FAILURE, "input_programs do not link:\n%s", result->log);
    return options ? FAIL(CL_INVALID_BUILD_OPTIONS, "options are refused: %s", result->log)
                   : FAIL(CL_BUILD_PROGRAM_FAILURE, "program does not build:\n%s", result->log);
}

cl_int program_build(cl_program program, const struct build *build)
{
    cl_int error = begin_build(program);
    if (error)
        return error;
    struct compilation result = {0};
    struct executable *executable = NULL;
    char *options = strdup(build->options ? build->options : "");
    error = options ? compile(program, build, &result) : OUT_OF_MEMORY();
    if (!error && !result.binary)
        error = failure(build->action, &result);
    if (!error && result.binary->kind == PROGRAM_EXECUTABLE)
        error = executable_create(program->context, result.binary, &executable);
    if (executable && profile_path && program->origin == PROGRAM_FROM_SOURCE)
        executable->source = strdup(program->input);
    if (error) {
        free(result.binary);
        result.binary = NULL;
    }

    program_lock(program);
    free(program->options);
    free(program->log);
    program->options = options;
    program->log = result.log;
    program->status = error ? CL_BUILD_ERROR : CL_BUILD_SUCCESS;
    /* A binary that is all the program has survives a failed build. */
    if (!error || program->origin < PROGRAM_FROM_BINARY) {
        drop_binary(program->executable, program->binary);
        program->executable = executable;
        program->binary = result.binary;
    }
    program_unlock(program);
    return error;
}

static cl_int store_constant(cl_program program, cl_uint id, uint64_t value)
{
    if (!program->specialized) {
        program->specialized = malloc(program->input_size);
        if (!program->specialized)
            return OUT_OF_MEMORY();
        memcpy(program->specialized, program->input, program->input_size);
    }
    spirv_specialize(program->specialized, program->input_size / sizeof(uint32_t), id, value);
    return CL_SUCCESS;
}

cl_int program_specialize(cl_program program, cl_uint id, size_t size, const void *value)
{
    size_t expected = spirv_constant_size((const uint32_t *)program->input,
                                          program->input_size / sizeof(uint32_t), id);
    if (!expected)
        return FAIL(CL_INVALID_SPEC_ID, "spec_id %u is not a constant of program", id);
    if (size != expected || !value)
        return FAIL(CL_INVALID_VALUE, "spec_value is null, or spec_size is not %zu", expected);
    uint64_t bits = 0;
    memcpy(&bits, value, size);

    program_lock(program);
    cl_int error = program->status == CL_BUILD_IN_PROGRESS
                       ? FAIL(CL_INVALID_OPERATION, "program is being built")
                       : store_constant(program, id, bits);
    program_unlock(program);
    return error;
}
