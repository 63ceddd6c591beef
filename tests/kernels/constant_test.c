/* Program-scope constant data of every shape, indexed by work-item, from kernels of one program. */
#include "tests/support/opencl.h"

static const char shapes[] =
    "constant int scalar = -7;\n"
    "constant float half_unit = 0.5f;\n"
    "constant short primes[6] = {2, 3, 5, 7, 11, -13};\n"
    "constant long grid[2][3] = {{1, 2, 3}, {4, 5, 1L << 40}};\n"
    "constant int4 quad = (int4)(10, 20, 30, 40);\n"
    "constant uchar3 triples[3] = {(uchar3)(1, 2, 3), (uchar3)(4, 5, 6), (uchar3)(7, 8, 250)};\n"
    "constant float3 points[2] = {(float3)(1, 2, 3), (float3)(4, 5, 6)};\n"
    "struct padded { char name[5]; int3 vector; char tag; long big; };\n"
    "constant struct padded one = {\"one\", (int3)(1, 2, 3), 'a', -1};\n"
    "constant struct padded many[3] = {{\"zero\", (int3)(4, 5, 6), 'b', 1L << 33},\n"
    "                                  {\"I\", (int3)(7, 8, 9), 'c', 12}};\n"
    "constant int zeros[16] = {0};\n"
    "constant struct padded blank = {0};\n"
    "#define KERNEL(name, value) kernel void name(global long *out, int bias) \\\n"
    "    { size_t i = get_global_id(0); out[i] = (long)(value) + bias; }\n"
    "KERNEL(scalars, i ? scalar : half_unit * 8)\n"
    "KERNEL(array, primes[i])\n"
    "KERNEL(nested_array, grid[i / 3][i % 3])\n"
    "KERNEL(vector, ((constant int *)&quad)[i] + quad.w)\n"
    "KERNEL(byte_triples, triples[i].x * 1000 + triples[i].z)\n"
    "KERNEL(float_triples, points[i].y * 10 + points[i].z)\n"
    "KERNEL(string, one.name[i])\n"
    "KERNEL(fields, i == 0 ? one.vector.z : i == 1 ? one.tag : one.big)\n"
    "KERNEL(struct_array, many[i].big + many[i].vector.y * 1000 + many[i].tag)\n"
    "KERNEL(struct_strings, many[i / 3].name[i % 3])\n"
    "KERNEL(zeroed, zeros[i * 3] + blank.name[i] + blank.vector.z + blank.big)\n";

static const struct {
    const char *kernel;
    size_t items;
    cl_long expected[6];
} cases[] = {
    {"scalars", 2, {4, -7}},
    {"array", 6, {2, 3, 5, 7, 11, -13}},
    {"nested_array", 6, {1, 2, 3, 4, 5, 1L << 40}},
    {"vector", 4, {50, 60, 70, 80}},
    {"byte_triples", 3, {1003, 4006, 7250}},
    {"float_triples", 2, {23, 56}},
    {"string", 5, {'o', 'n', 'e', 0, 0}},
    {"fields", 3, {3, 'a', -1}},
    {"struct_array", 3, {(1L << 33) + 5000 + 'b', 12 + 8000 + 'c', 0}},
    {"struct_strings", 6, {'z', 'e', 'r', 'I', 0, 0}},
    {"zeroed", 5, {0}},
};

static void program_scope_constants(void **state)
{
    cl_program program = build_program(shapes, NULL);
    for (size_t i = 0; i < COUNT(cases); i++) {
        cl_long out[6];
        cl_int bias = (cl_int)i * 100 - 300;
        cl_kernel kernel = program_kernel(program, cases[i].kernel);
        RUN(kernel, RANGE(cases[i].items, 0), OUT(out), VALUE(cl_int, bias));
        for (size_t item = 0; item < cases[i].items; item++)
            if (out[item] - bias != cases[i].expected[item])
                fail_msg("%s[%zu] is %ld", cases[i].kernel, item, out[item] - bias);
        assert_cl(clReleaseKernel(kernel));
    }
    assert_cl(clReleaseProgram(program));
}

static void constant_argument(void **state)
{
    cl_uint table[256], out[100];
    fill_random(table, sizeof table);
    const char *source =
        SOURCE(kernel void look_up(constant uint * table, global uint * out, int shared) {
            out[get_global_id(0)] = table[get_global_id(0) * 37 % 256] ^ table[shared];
        });
    cl_kernel kernel = build_kernel(source, NULL);
    RUN(kernel, RANGE(COUNT(out), 0), IN(table), OUT(out), VALUE(cl_int, 201));
    for (size_t i = 0; i < COUNT(out); i++)
        assert_int_equal(out[i], table[i * 37 % 256] ^ table[201]);
    assert_cl(clReleaseKernel(kernel));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(program_scope_constants),
        cmocka_unit_test(constant_argument),
    };
    return RUN_OPENCL_TESTS(tests);
}
