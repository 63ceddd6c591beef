/*
 * The ways to a kernel other than building source. The size of a program is its number of kernels;
 * bench.py leaves each as SIZE.cl and SIZE.spv in the working directory.
 */
#include "tests/bench/calls/calls.h"

#include <stdio.h>
#include <stdlib.h>

#define LARGE 20

static struct forms {
    char *source, *spirv;
    unsigned char *binary;
    size_t spirv_size, binary_size;
    cl_program object;
} forms[LARGE + 1];

static char *read_file(size_t kernels, const char *suffix, size_t *size)
{
    char name[32], *bytes = calloc(MIB, 1);
    snprintf(name, sizeof name, "%zu.%s", kernels, suffix);
    FILE *file = fopen(name, "rb");
    assert_non_null(file);
    *size = fread(bytes, 1, MIB, file);
    assert_true(*size < MIB && fclose(file) == 0);
    return bytes;
}

static cl_program compiled(size_t kernels)
{
    const char *source = forms[kernels].source;
    cl_program program = clCreateProgramWithSource(opencl.context, 1, &source, NULL, NULL);
    assert_cl(clCompileProgram(program, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    return program;
}

static void prepare_forms(size_t kernels)
{
    struct forms *form = &forms[kernels];
    form->source = read_file(kernels, "cl", &(size_t){0});
    form->spirv = read_file(kernels, "spv", &form->spirv_size);
    form->object = compiled(kernels);
    form->binary = binary_of(build_program(form->source, NULL), &form->binary_size);
}

static void prepare(void)
{
    prepare_forms(1);
    prepare_forms(LARGE);
}

/* A driver may leave work until a kernel is asked for. */
static void use_and_release(cl_program program)
{
    assert_cl(clReleaseKernel(program_kernel(program, "k0")) | clReleaseProgram(program));
}

static void build_and_release(cl_program program)
{
    assert_cl(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    use_and_release(program);
}

static void compile(size_t kernels)
{
    assert_cl(clReleaseProgram(compiled(kernels)));
}

static void link_object(size_t kernels)
{
    use_and_release(
        clLinkProgram(opencl.context, 0, NULL, NULL, 1, &forms[kernels].object, NULL, NULL, NULL));
}

static void load_binary(size_t kernels)
{
    const unsigned char *binary = forms[kernels].binary;
    build_and_release(clCreateProgramWithBinary(opencl.context, 1, &opencl.device,
                                                &forms[kernels].binary_size, &binary, NULL, NULL));
}

static void build_spirv(size_t kernels)
{
    const struct forms *form = &forms[kernels];
    build_and_release(clCreateProgramWithIL(opencl.context, form->spirv, form->spirv_size, NULL));
}

#define PROGRAMS(name, make)            \
    {name " 1 kernel", make, 1},        \
    {                                   \
        name " 20 kernels", make, LARGE \
    }

static const struct call calls[] = {
    PROGRAMS("compile", compile),
    PROGRAMS("link", link_object),
    PROGRAMS("load a binary of", load_binary),
    PROGRAMS("build SPIR-V of", build_spirv),
    {0},
};
const struct subject programs = {"programs", prepare, calls};
