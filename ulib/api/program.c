/* Creating and building programs. Builds finish before their call returns. */
#include "ulib/core/program.h"

#include "ulib/api/check.h"
#include "ulib/core/spirv.h"

typedef void(CL_CALLBACK *build_notify)(cl_program, void *);

/* A new program with room for that much input, and a terminator. */
static cl_int create_with_input(cl_context context, enum program_origin origin, size_t size,
                                cl_program *result)
{
    if (size >= COMPILER_MAX_MESSAGE_SIZE)
        return FAIL(CL_OUT_OF_HOST_MEMORY, "%s more than the %u bytes that the compiler takes",
                    origin == PROGRAM_FROM_SOURCE ? "strings hold" : "length is",
                    COMPILER_MAX_MESSAGE_SIZE);
    char *input = malloc(size + 1);
    *result = input ? program_create(context, origin) : NULL;
    if (!*result) {
        free(input);
        return OUT_OF_MEMORY();
    }
    input[size] = '\0';
    (*result)->input = input;
    (*result)->input_size = size;
    return CL_SUCCESS;
}

/* Applications often count a string's terminator in its length. */
static size_t source_length(const char **strings, const size_t *lengths, cl_uint index)
{
    return lengths && lengths[index] ? strnlen(strings[index], lengths[index])
                                     : strlen(strings[index]);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret)
{
    API_CALL();
    cl_program program = NULL;
    size_t size = 0;
    cl_int error = check_handle(context, OBJECT_CONTEXT);
    if (!error && (!count || !strings))
        error = FAIL(CL_INVALID_VALUE, "count is 0, or strings is null");
    for (cl_uint i = 0; !error && i < count && size < COMPILER_MAX_MESSAGE_SIZE; i++) {
        error = check_pointer(strings[i], "one of strings");
        size += error ? 0 : source_length(strings, lengths, i);
    }
    if (!error)
        error = create_with_input(context, PROGRAM_FROM_SOURCE, size, &program);
    char *end = error ? NULL : program->input;
    for (cl_uint i = 0; !error && i < count; i++)
        end = mempcpy(end, strings[i], source_length(strings, lengths, i));
    set_status(errcode_ret, error);
    return program;
}

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t length,
                                 cl_int *errcode_ret)
{
    API_CALL();
    cl_program program = NULL;
    cl_int error = check_handle(context, OBJECT_CONTEXT);
    if (!error && (!il || !length))
        error = FAIL(CL_INVALID_VALUE, "il is null, or length is 0");
    if (!error)
        error = create_with_input(context, PROGRAM_FROM_SPIRV, length, &program);
    if (!error &&
        (length % sizeof(uint32_t) ||
         !spirv_is_well_formed(memcpy(program->input, il, length), length / sizeof(uint32_t)))) {
        program_release(program);
        program = NULL;
        error = FAIL(CL_INVALID_VALUE, "il and length are not a whole SPIR-V module");
    }
    set_status(errcode_ret, error);
    return program;
}

static cl_int load_binary(cl_device_id device, const unsigned char *bytes, size_t size,
                          struct program_header **result)
{
    if (!bytes || !size)
        return FAIL(CL_INVALID_VALUE, "one of binaries is null, or one of lengths is 0");
    struct program_header *binary;
    cl_int error = binary_copy(bytes, size, &binary);
    if (error)
        return error;
    /* Gen9LP runs only a subset of what the others do. */
    const struct gen9_device *target = gen9_find_device(binary->pci_id);
    if (!target || (device->gpu.model->low_power && !target->low_power)) {
        error =
            FAIL(CL_INVALID_BINARY, "one of binaries is for another GPU, %#06x", binary->pci_id);
        free(binary);
        return error;
    }
    free(*result);
    *result = binary;
    return CL_SUCCESS;
}

static cl_int check_binary_arguments(cl_context context, cl_uint count, const cl_device_id *devices)
{
    cl_int error = check_handle(context, OBJECT_CONTEXT);
    if (!error)
        error = check_pointer(devices, "device_list");
    return error ? error : check_devices(count, devices, "device_list");
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint num_devices,
                                     const cl_device_id *device_list, const size_t *lengths,
                                     const unsigned char **binaries, cl_int *binary_status,
                                     cl_int *errcode_ret)
{
    API_CALL();
    struct program_header *binary = NULL;
    cl_program program = NULL;
    cl_int error = check_binary_arguments(context, num_devices, device_list);
    if (!error && (!lengths || !binaries))
        error = FAIL(CL_INVALID_VALUE, "lengths or binaries is null");
    for (cl_uint i = 0, total = error ? 0 : num_devices; i < total; i++) {
        cl_int loaded = load_binary(device_list[i], binaries[i], lengths[i], &binary);
        if (binary_status)
            binary_status[i] = loaded;
        error = error ? error : loaded;
    }
    if (!error) {
        program = program_create(context, PROGRAM_FROM_BINARY);
        error = program ? CL_SUCCESS : OUT_OF_MEMORY();
    }
    if (error)
        free(binary);
    else
        program->binary = binary;
    /* Some applications create kernels from an executable without building it again. */
    if (!error && binary->kind == PROGRAM_EXECUTABLE)
        error = executable_create(context, binary, &program->executable);
    if (error && program) {
        program_release(program);
        program = NULL;
    }
    set_status(errcode_ret, error);
    return program;
}

cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint num_devices,
                                             const cl_device_id *device_list,
                                             const char *kernel_names, cl_int *errcode_ret)
{
    API_CALL();
    (void)kernel_names;
    cl_int error = check_binary_arguments(context, num_devices, device_list);
    set_status(errcode_ret,
               error ? error
                     : FAIL(CL_INVALID_VALUE,
                            "kernel_names is unknown: the device has no built-in kernels"));
    return NULL;
}

cl_int clRetainProgram(cl_program program)
{
    API_CALL();
    return retain_handle(program, OBJECT_PROGRAM);
}

cl_int clReleaseProgram(cl_program program)
{
    API_CALL();
    cl_int error = check_handle(program, OBJECT_PROGRAM);
    if (!error)
        program_release(program);
    return error;
}

static cl_int check_build(const void *handle, enum object_type type, cl_uint device_count,
                          const cl_device_id *devices, build_notify notify, const void *user_data)
{
    cl_int error = check_handle(handle, type);
    if (!error)
        error = check_devices(device_count, devices, "device_list");
    return error ? error : check_callback(notify, user_data);
}

static cl_int run_build(cl_program program, const struct build *build, build_notify notify,
                        void *user_data)
{
    cl_int error = program_build(program, build);
    if (notify && error != CL_INVALID_OPERATION)
        notify(program, user_data);
    return error;
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, build_notify pfn_notify, void *user_data)
{
    API_CALL();
    cl_int error =
        check_build(program, OBJECT_PROGRAM, num_devices, device_list, pfn_notify, user_data);
    if (!error && program->origin == PROGRAM_FROM_LINK)
        error = FAIL(CL_INVALID_OPERATION, "program was made by clLinkProgram");
    struct build build = {.action = COMPILER_BUILD, .options = options};
    return error ? error : run_build(program, &build, pfn_notify, user_data);
}

cl_int clCompileProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                        const char *options, cl_uint num_input_headers,
                        const cl_program *input_headers, const char **header_include_names,
                        build_notify pfn_notify, void *user_data)
{
    API_CALL();
    cl_int error =
        check_build(program, OBJECT_PROGRAM, num_devices, device_list, pfn_notify, user_data);
    if (!error &&
        (!num_input_headers != !input_headers || !num_input_headers != !header_include_names))
        error = FAIL(CL_INVALID_VALUE,
                     "num_input_headers, input_headers and header_include_names disagree");
    if (!error && program->origin >= PROGRAM_FROM_BINARY)
        error = FAIL(CL_INVALID_OPERATION, "program has neither source nor SPIR-V");
    for (cl_uint i = 0; !error && i < num_input_headers; i++) {
        error = check_named_handle(input_headers[i], OBJECT_PROGRAM, "one of input_headers");
        if (!error && input_headers[i]->origin != PROGRAM_FROM_SOURCE)
            error = FAIL(CL_INVALID_OPERATION, "input_headers[%u] has no source", i);
        if (!error)
            error = check_pointer(header_include_names[i], "one of header_include_names");
    }
    struct build build = {COMPILER_COMPILE, options, num_input_headers, input_headers,
                          header_include_names};
    return error ? error : run_build(program, &build, pfn_notify, user_data);
}

static cl_int check_link_input(cl_program input)
{
    cl_int error = check_named_handle(input, OBJECT_PROGRAM, "one of input_programs");
    if (error)
        return error;
    program_lock(input);
    bool linkable = input->status != CL_BUILD_IN_PROGRESS && input->binary &&
                    input->binary->kind != PROGRAM_EXECUTABLE;
    program_unlock(input);
    return linkable ? CL_SUCCESS
                    : FAIL(CL_INVALID_OPERATION,
                           "one of input_programs is neither an object nor a library");
}

cl_program clLinkProgram(cl_context context, cl_uint num_devices, const cl_device_id *device_list,
                         const char *options, cl_uint num_input_programs,
                         const cl_program *input_programs, build_notify pfn_notify, void *user_data,
                         cl_int *errcode_ret)
{
    API_CALL();
    cl_program program = NULL;
    cl_int error =
        check_build(context, OBJECT_CONTEXT, num_devices, device_list, pfn_notify, user_data);
    if (!error && (!num_input_programs || !input_programs))
        error = FAIL(CL_INVALID_VALUE, "num_input_programs is 0, or input_programs is null");
    for (cl_uint i = 0; !error && i < num_input_programs; i++)
        error = check_link_input(input_programs[i]);
    if (!error) {
        program = program_create(context, PROGRAM_FROM_LINK);
        error = program ? CL_SUCCESS : OUT_OF_MEMORY();
    }
    if (!error)
        error = program_build(program, &(struct build){COMPILER_LINK, options, num_input_programs,
                                                       input_programs, NULL});
    /* A link that began and failed still returns its program, for the log. */
    if (program && error && error != CL_LINK_PROGRAM_FAILURE) {
        program_release(program);
        program = NULL;
    }
    set_status(errcode_ret, error);
    if (program && pfn_notify)
        pfn_notify(program, user_data);
    return program;
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint spec_id, size_t spec_size,
                                          const void *spec_value)
{
    API_CALL();
    if (!object_is(program, OBJECT_PROGRAM) || program->origin != PROGRAM_FROM_SPIRV)
        return FAIL(CL_INVALID_PROGRAM, "program was not created from SPIR-V");
    return program_specialize(program, spec_id, spec_size, spec_value);
}
