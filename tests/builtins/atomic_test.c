/* Atomics of both generations and sizes, in global, local and generic memory. */
#include "tests/builtins/checks.h"

static void old_atomics_know_their_signedness(void **state)
{
    (void)state;
    CHECKS(40, NULL, {
        atomic_min(buffer, 20 - i);
        atomic_max((local uint *)shared, 20 - i);
        atomic_dec(shared + 1);
        atomic_xor(buffer + 1, i + 1);
        atomic_add(buffer + 3, atomic_cmpxchg(buffer + 2, 0, i + 1) == 0);
        atomic_xchg((local float *)shared + 2, 1.5f);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        CHECK(buffer[0] == -19 && shared[0] == -1 && shared[1] == -40);
        CHECK(buffer[1] == 40 && buffer[3] == 1 && as_float(shared[2]) == 1.5f);
    });
}

static void long_atomics_work_in_local_memory_too(void **state)
{
    (void)state;
    CHECKS(70, "-cl-std=CL3.0", {
        local long *near = (local long *)shared;
        global long *far = (global long *)buffer;
        atom_add(far, atom_add(near, 0xffffffffL));
        atom_min(near + 1, -((long)i << 40));
        atomic_fetch_add((atomic_long *)(i % 2 ? (long *)near : (long *)far) + 2, 1L << 32);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        CHECK(near[0] == 70 * 0xffffffffL && far[0] == 69 * 35 * 0xffffffffL);
        CHECK(near[1] == -(69L << 40));
        CHECK(near[2] == 35L << 32 && far[2] == 35L << 32);
    });
}

static void a_failed_exchange_reports_the_value(void **state)
{
    (void)state;
    CHECKS(40, "-cl-std=CL3.0", {
        global atomic_float *sum = (global atomic_float *)buffer;
        float seen = 0;
        while (!atomic_compare_exchange_weak_explicit(sum, &seen, seen + i, memory_order_acq_rel,
                                                      memory_order_relaxed))
            ;
        local atomic_flag *flag = (local atomic_flag *)shared;
        atomic_add(buffer + 1, !atomic_flag_test_and_set(flag));
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        CHECK(atomic_load(sum) == 780 && buffer[1] == 1);
    });
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(old_atomics_know_their_signedness),
        cmocka_unit_test(long_atomics_work_in_local_memory_too),
        cmocka_unit_test(a_failed_exchange_reports_the_value),
    };
    return RUN_OPENCL_TESTS(tests);
}
