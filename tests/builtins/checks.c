#include "tests/builtins/checks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char prologue[] =
    "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    "#define HOLDS(c) (sizeof(c) == 4 && vec_step(c) == 1 ? all(-(c)) : all(c))\n"
    "#define CHECK(...) atomic_min(failed, HOLDS((__VA_ARGS__)) ? INT_MAX : __COUNTER__)\n"
    "kernel ATTRIBUTES void k(global int *failed, global int *buffer, int zero) {"
    "    local int shared[INTS] __attribute__((aligned(128)));"
    "    int i = get_local_id(0);"
    "    for (int j = i; j < INTS; j += get_local_size(0))"
    "        shared[j] = 0;"
    "    barrier(CLK_LOCAL_MEM_FENCE);";

void run_checks(const char *body, size_t work_items, const char *options)
{
    char *source;
    assert_true(asprintf(&source,
                         "#ifdef WIDTH\n"
                         "#define ATTRIBUTES __attribute__((intel_reqd_sub_group_size(WIDTH)))\n"
                         "#else\n#define ATTRIBUTES\n#endif\n#define INTS %d\n%s%s}",
                         CHECKS_MEMORY_INTS, prologue, body) > 0);
    cl_kernel kernel = build_kernel(source, options);
    free(source);
    int failed[] = {INT32_MAX}, buffer[CHECKS_MEMORY_INTS] = {0};
    RUN(kernel, RANGE(work_items, work_items), INOUT(failed), IN(buffer), VALUE(cl_int, 0));
    clReleaseKernel(kernel);
    if (failed[0] == INT32_MAX)
        return;
    const char *check = strstr(body, "CHECK(");
    while (failed[0]-- > 0)
        check = strstr(check + 1, "CHECK(");
    fail_msg("%.*s", (int)strcspn(check, ";"), check);
}
