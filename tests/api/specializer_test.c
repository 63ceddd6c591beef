/* Hot kernels get new code only where it gives the same results. The profile shows which code ran.
 */
#include "tests/api/handles.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define ITEMS (1 << 20)
#define HOT_LAUNCHES 16

static FILE *profile;

/* The address of the code that the latest launch ran. */
static uint64_t latest_code(void)
{
    static char line[1 << 14];
    uint64_t address = 0;
    for (clearerr(profile); fgets(line, sizeof line, profile);)
        if (strstr(line, "\"simd\""))
            address = strtoull(strchr(strstr(line, "\"address\""), ':') + 1, NULL, 10);
    return address;
}

static cl_kernel kernel_for(const char *definition)
{
    return build_kernel(SOURCE(kernel void k(global float *x, int n) {
                            if (get_global_id(0) == get_global_size(0) - 1)
                                *x = RESULT;
                        }),
                        definition);
}

static float launch(cl_kernel kernel, cl_int n)
{
    float x = -2.3f;
    RUN(kernel, RANGE(ITEMS, 0), INOUT_BYTES(&x, sizeof x), VALUE(cl_int, n));
    return x;
}

/* Launches until the code changes, or `more` times past becoming hot, and says whether it did. */
static bool gets_new_code(cl_kernel kernel, int more)
{
    float first = launch(kernel, 23);
    uint64_t general = latest_code();
    for (int launches = 1; launches < HOT_LAUNCHES + more; launches++) {
        assert_true(launch(kernel, 23) == first);
        if (latest_code() != general)
            return true;
        if (launches >= HOT_LAUNCHES)
            usleep(50000);
    }
    return false;
}

/* The product nearly cancels the addend, so rounding it on the way would show. */
static void an_exact_kernel_is_specialized_until_its_values_change(void **state)
{
    cl_kernel kernel = kernel_for("-DRESULT=n*0.1f+*x");
    assert_true(gets_new_code(kernel, 1000));
    uint64_t special = latest_code();
    assert_float_equal(launch(kernel, 1), -2.2f, 1e-6);
    assert_int_not_equal(latest_code(), special);
    assert_cl(clReleaseKernel(kernel));
}

static void a_kernel_that_divides_is_left_alone(void **state)
{
    cl_kernel kernel = kernel_for("-DRESULT=7.0f/n+*x");
    assert_false(gets_new_code(kernel, 6));
    assert_cl(clReleaseKernel(kernel));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_exact_kernel_is_specialized_until_its_values_change),
        cmocka_unit_test(a_kernel_that_divides_is_left_alone),
    };
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", memfd_create("profile", MFD_CLOEXEC));
    profile = fopen(path, "r");
    if (!profile || setenv("CRULLER_PROFILE", path, 1))
        return 1;
    return RUN_OPENCL_TESTS(tests);
}
