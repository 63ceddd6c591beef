/* Every math built-in on the device, in all three types, against long double. */
#include "tests/builtins/accuracy.h"
#include "tests/support/opencl.h"

#include <stdio.h>

static void evaluate(const struct math_case *math_case, const struct samples *samples)
{
    char source[512];
    snprintf(source, sizeof(source),
             "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
             "typedef %s real;"
             "kernel void k(global real *xs, global real *ys, global int *ns, global real *out) {"
             "    size_t i = get_global_id(0);"
             "    real x = xs[i], y = ys[i], t;"
             "    int n = ns[i], e;"
             "    out[i] = %s;"
             "}",
             samples->bits == 16   ? "half"
             : samples->bits == 32 ? "float"
                                   : "double",
             math_case->expression);
    cl_kernel kernel = build_kernel(source, NULL);
    size_t size = samples->count * samples->bits / 8;
    RUN(kernel, RANGE(samples->count, 0), IN_BYTES(samples->x, size), IN_BYTES(samples->y, size),
        IN_BYTES(samples->n, samples->count * sizeof(int)), OUT_BYTES(samples->result, size));
    clReleaseKernel(kernel);
}

static void is_within_its_limits(void **state)
{
    assert_int_equal(count_inaccurate(evaluate, *(int *)*state, 1472), 0);
}

/* The specification leaves this undefined, but programs written for Intel's runtime rely on it. */
static void native_powr_squares_a_negative_number(void **state)
{
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(global float *a, float two) {
                                        a[0] = native_powr(a[0], 2);
                                        a[1] = native_powr(a[1], two);
                                    }),
                                    NULL);
    float values[] = {-3, -4};
    RUN(kernel, RANGE(1, 0), INOUT(values), VALUE(float, 2));
    assert_true(values[0] == 9 && values[1] > 15.99f && values[1] < 16.01f);
    clReleaseKernel(kernel);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        {"half", is_within_its_limits, NULL, NULL, &(int){16}},
        {"float", is_within_its_limits, NULL, NULL, &(int){32}},
        {"double", is_within_its_limits, NULL, NULL, &(int){64}},
        cmocka_unit_test(native_powr_squares_a_negative_number),
    };
    return RUN_OPENCL_TESTS(tests);
}
