/* Builds, links, binaries and the disk cache. */
#include "tests/api/handles.h"

#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "program_binary.h"

static char folder[] = "/tmp/cruller-test-XXXXXX";

/* What the program's kernel `append` makes of 1 and the digit 2. Releases the program. */
static cl_uint result_of(cl_program program)
{
    cl_kernel kernel = program_kernel(program, "append");
    cl_uint value = 1;
    RUN(kernel, RANGE(1, 1), INOUT_BYTES(&value, sizeof value), VALUE(cl_uint, 2));
    assert_cl(clReleaseKernel(kernel) | clReleaseProgram(program));
    return value;
}

static cl_program load(const unsigned char *binary, size_t size, cl_int *status)
{
    return clCreateProgramWithBinary(opencl.context, 1, &opencl.device, &size, &binary, NULL,
                                     status);
}

static cl_program through_binary(cl_program program)
{
    size_t size;
    unsigned char *binary = binary_of(program, &size);
    cl_program loaded = load(binary, size, NULL);
    free(binary);
    assert_cl(clReleaseProgram(program));
    return loaded;
}

static void a_syntax_error_names_its_place_and_the_next_build_works(void **state)
{
    cl_program program =
        make_program("kernel void append(global uint *value, uint digit)\n{ *value = NAME; }");
    assert_fails(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    assert_non_null(strstr(build_log(program), ":2:12: error"));
    assert_not_created(clCreateKernel(program, "append", &status), CL_INVALID_PROGRAM_EXECUTABLE);
    assert_fails(clBuildProgram(program, 0, NULL, "-no-such-option", NULL, NULL),
                 CL_INVALID_BUILD_OPTIONS);
    assert_cl(clBuildProgram(program, 0, NULL, "-DNAME=9", NULL, NULL));
    assert_int_equal(result_of(program), 9);
}

static void sources_past_the_limits_fail_and_the_next_build_works(void **state)
{
    static const struct {
        size_t size;
        const char *cause;
    } cases[] = {{100000, "nested too deeply"}, {(64 << 20) + 1, "the limit is"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        char *source = memset(calloc(cases[i].size + 1, 1), '~', cases[i].size);
        source[sprintf(source, "constant int c =")] = ' ';
        cl_program program = make_program(source);
        assert_fails(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
        assert_non_null(strstr(build_log(program), cases[i].cause));
        assert_cl(clReleaseProgram(program) | clReleaseKernel(build_kernel(APPEND_SOURCE, NULL)));
        free(source);
    }
}

static void a_rebuild_leaves_queued_launches_their_code(void **state)
{
    cl_program program = build_program(
        SOURCE(kernel void append(global uint * value, uint digit) { *value = NAME; }), "-DNAME=7");
    cl_kernel kernel = program_kernel(program, "append");
    cl_mem value = make_buffer(4, NULL);
    cl_event gate = make_user_event();
    assert_cl(clReleaseEvent(append(opencl.queue, kernel, value, 0, gate)));
    assert_fails(clBuildProgram(program, 0, NULL, "-DNAME=8", NULL, NULL), CL_INVALID_OPERATION);
    assert_cl(clReleaseKernel(kernel));
    assert_cl(clBuildProgram(program, 0, NULL, "-DNAME=8", NULL, NULL));
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_int_equal(value_of(value), 7);
    assert_int_equal(result_of(program), 8);
    assert_cl(clReleaseEvent(gate) | clReleaseMemObject(value));
}

static void objects_and_libraries_link_through_binaries(void **state)
{
    cl_program header = make_program("uint triple(uint);");
    cl_program helper = make_program("uint triple(uint x) { return 3 * x; }");
    cl_program user = make_program("#include <triple.h>\n" SOURCE(
        kernel void append(global uint * value, uint digit) { *value = triple(*value) + digit; }));
    assert_cl(clCompileProgram(helper, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    assert_cl(clCompileProgram(user, 0, NULL, NULL, 1, &header, (const char *[]){"triple.h"}, NULL,
                               NULL));
    cl_int error;
    cl_program alone = clLinkProgram(opencl.context, 0, NULL, NULL, 1, &user, NULL, NULL, &error);
    assert_fails(error, CL_LINK_PROGRAM_FAILURE);
    assert_non_null(strstr(build_log(alone), "triple"));

    cl_program inputs[] = {
        through_binary(clLinkProgram(opencl.context, 0, NULL, "-create-library", 1, &helper, NULL,
                                     NULL, NULL)),
        through_binary(user),
    };
    cl_program linked =
        through_binary(clLinkProgram(opencl.context, 0, NULL, NULL, 2, inputs, NULL, NULL, NULL));
    assert_cl(clBuildProgram(linked, 0, NULL, NULL, NULL, NULL));
    assert_int_equal(result_of(linked), 5);
    assert_cl(clReleaseProgram(header) | clReleaseProgram(helper) | clReleaseProgram(alone) |
              clReleaseProgram(inputs[0]) | clReleaseProgram(inputs[1]));
}

static void damaged_binaries_are_refused(void **state)
{
    cl_program program = build_program(APPEND_SOURCE, NULL);
    size_t size;
    unsigned char *binary = binary_of(program, &size);
    for (size_t at = 1; at < size; at += 1 + at / 16) {
        assert_not_created(load(binary, at, &status), CL_INVALID_BINARY);
        binary[at] ^= 0x10;
        assert_not_created(load(binary, size, &status), CL_INVALID_BINARY);
        binary[at] ^= 0x10;
    }
    assert_not_created(clCreateProgramWithIL(opencl.context, binary, size, &status),
                       CL_INVALID_VALUE);
    free(binary);
    assert_cl(clReleaseProgram(program));
}

/* Users keep binaries, so every format that was ever released must load, and yield variants. */
static void stored_binaries_still_run(void **state)
{
    static unsigned char bytes[1 << 16];
    glob_t stored;
    assert_int_equal(glob(STORED_BINARIES "/version-*.bin", 0, NULL, &stored), 0);
    assert_int_equal(stored.gl_pathc, PROGRAM_VERSION);
    for (size_t i = 0; i < stored.gl_pathc; i++) {
        FILE *file = fopen(stored.gl_pathv[i], "r");
        cl_int error;
        cl_program program = load(bytes, fread(bytes, 1, sizeof bytes, file), &error);
        assert_cl(error | fclose(file));
        assert_cl(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
        cl_kernel kernel = program_kernel(program, "append");
        cl_uint value = 1;
        RUN(kernel, ((struct range){.global = {1}, .offset = {1ull << 40}}), INOUT_BYTES(&value, 4),
            VALUE(cl_uint, 1));
        assert_int_equal(value, 3 + 3);
        assert_cl(clReleaseKernel(kernel));
        assert_int_equal(result_of(program), 3 + 9);
    }
    globfree(&stored);
}

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static cl_uint included_number(void)
{
    return result_of(build_program("#include \"number.h\"\n" SOURCE(kernel void append(
                                       global uint * value, uint digit) { *value = NUMBER; }),
                                   "-I near -I far"));
}

static void the_cache_follows_included_files_and_the_directory(void **state)
{
    assert_int_equal(mkdir("near", 0700) | mkdir("far", 0700), 0);
    write_file("far/number.h", "#define NUMBER 1");
    assert_int_equal(included_number(), 1);
    write_file("far/number.h", "#define NUMBER 2");
    assert_int_equal(included_number(), 2);
    write_file("near/number.h", "#define NUMBER 3");
    assert_int_equal(included_number(), 3);
    assert_int_equal(chdir("far"), 0);
    assert_int_equal(included_number(), 2);
    assert_int_equal(chdir(".."), 0);
}

static void a_cached_build_is_reused_and_a_damaged_one_redone(void **state)
{
    char own[64], pattern[96];
    snprintf(own, sizeof own, "%s/own", folder);
    snprintf(pattern, sizeof pattern, "%s/cruller/*/*", own);
    setenv("XDG_CACHE_HOME", own, 1);
    assert_cl(clReleaseProgram(build_program(APPEND_SOURCE, NULL)));
    glob_t entries;
    assert_int_equal(glob(pattern, 0, NULL, &entries), 0);
    assert_int_equal(entries.gl_pathc, 1);
    const char *entry = entries.gl_pathv[0];
    struct stat first, again;
    assert_int_equal(stat(entry, &first), 0);

    assert_int_equal(result_of(build_program(APPEND_SOURCE, NULL)), 5);
    assert_true(stat(entry, &again) == 0 && again.st_ino == first.st_ino);
    assert_int_equal(truncate(entry, first.st_size / 2), 0);
    assert_int_equal(result_of(build_program(APPEND_SOURCE, NULL)), 5);
    assert_true(stat(entry, &again) == 0 && again.st_size == first.st_size);
    globfree(&entries);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    return remove(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_syntax_error_names_its_place_and_the_next_build_works),
        cmocka_unit_test(sources_past_the_limits_fail_and_the_next_build_works),
        cmocka_unit_test(a_rebuild_leaves_queued_launches_their_code),
        cmocka_unit_test(objects_and_libraries_link_through_binaries),
        cmocka_unit_test(damaged_binaries_are_refused),
        cmocka_unit_test(stored_binaries_still_run),
        cmocka_unit_test(the_cache_follows_included_files_and_the_directory),
        cmocka_unit_test(a_cached_build_is_reused_and_a_damaged_one_redone),
    };
    if (!mkdtemp(folder) || chdir(folder) || setenv("XDG_CACHE_HOME", folder, 1) ||
        unsetenv("CRULLER_CACHE"))
        return 1;
    return RUN_OPENCL_TESTS(tests) | nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
