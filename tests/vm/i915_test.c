/*
 * Scheduling and recovery under Linux's own i915. These tests hang and reset the GPU, so they run
 * only in the VM. A second process is the competing client.
 */
#include "gen9/commands.h"
#include "tests/support/opencl.h"

#include <fcntl.h>
#include <i915_drm.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <xf86drm.h>

/* Longer than two of i915's heartbeats, and many times its limit for a context to yield. */
#define MANY_SECONDS 5.5
#define GROUP 16
#define MULTIPLIER 1664525u
#define INCREMENT 1013904223u

static const char stepper[] = SOURCE(kernel void step(global uint *out, uint steps) {
    uint value = get_local_id(0);
    for (uint i = 0; i < steps; i++)
        value = (value ^ value >> 9) * 1664525u + 1013904223u;
    atomic_add(out + get_local_id(0), value);
});

static struct {
    _Atomic bool wanted;
    _Atomic unsigned jobs;
} *competition;
static pid_t competitor;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

/* Each work-group adds its part, so one that a preemption loses or repeats shows. */
static void run_and_check(cl_kernel kernel, size_t groups, uint32_t steps)
{
    uint32_t sums[GROUP] = {0};
    RUN(kernel, RANGE(groups * GROUP, GROUP), INOUT(sums), VALUE(cl_uint, steps));
    for (uint32_t lane = 0; lane < GROUP; lane++) {
        uint32_t value = lane;
        for (uint32_t i = 0; i < steps; i++)
            value = (value ^ value >> 9) * MULTIPLIER + INCREMENT;
        assert_int_equal(sums[lane], (uint32_t)(value * groups));
    }
}

static _Noreturn void compete(void)
{
    opencl_open(NULL);
    cl_kernel kernel = build_kernel(stepper, NULL);
    for (;; usleep(20000)) {
        if (!competition->wanted)
            continue;
        run_and_check(kernel, 4, 10);
        competition->jobs++;
    }
}

static void await_competitor(void)
{
    competition->wanted = true;
    for (unsigned goal = competition->jobs + 2; competition->jobs < goal; usleep(10000))
        assert_int_equal(waitpid(competitor, NULL, WNOHANG), 0);
}

static void a_long_kernel_survives_a_competing_client(void **state)
{
    cl_kernel kernel = build_kernel(stepper, NULL);
    await_competitor();
    double seconds = 0;
    unsigned overtaken = 0;
    for (size_t groups = 64; seconds < MANY_SECONDS;) {
        unsigned before = competition->jobs;
        double start = now();
        run_and_check(kernel, groups, 2000);
        seconds = now() - start;
        overtaken = competition->jobs - before;
        groups *= seconds < MANY_SECONDS / 8 ? 4 : 1.3 * MANY_SECONDS / seconds;
    }
    assert_true(overtaken >= 10);
}

static void a_wild_pointer_reads_zero_and_harms_nobody(void **state)
{
    cl_kernel kernel = build_kernel(SOURCE(kernel void wild(global uint * out, ulong address) {
                                        volatile global uint *nowhere = (global uint *)address;
                                        nowhere[0] = 7;
                                        out[0] = nowhere[1024];
                                    }),
                                    NULL);
    for (unsigned round = 0; round < 2; round++) {
        uint32_t seen[1];
        RUN(kernel, RANGE(1, 1), OUT(seen), VALUE(cl_ulong, 0x123400000000 - 4096 * round));
        assert_int_equal(seen[0], 0);
    }
    await_competitor();
}

static void a_kernel_that_will_not_yield_is_reset_alone(void **state)
{
    cl_kernel kernel = build_kernel(SOURCE(kernel void spin(volatile global uint * flag) {
                                        while (!*flag)
                                            continue;
                                    }),
                                    NULL);
    cl_mem flag = make_buffer(sizeof(uint32_t), &(uint32_t){0});
    cl_event event;
    cl_int status;
    assert_cl(clSetKernelArg(kernel, 0, sizeof flag, &flag));
    await_competitor();
    assert_cl(
        clEnqueueNDRangeKernel(opencl.queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, &event));
    assert_int_equal(clWaitForEvents(1, &event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_cl(
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    assert_true(status < 0);
    await_competitor();
}

/* Returns how many resets i915 blames on a new client that submits this one command. */
static unsigned resets_after(uint32_t command)
{
    int node = open("/dev/dri/renderD128", O_RDWR);
    const uint32_t commands[] = {command, GEN9_MI_BATCH_BUFFER_END};
    struct drm_i915_gem_create create = {.size = 2 * GEN9_BATCH_PADDING};
    assert_int_equal(drmIoctl(node, DRM_IOCTL_I915_GEM_CREATE, &create), 0);
    struct drm_i915_gem_pwrite fill = {create.handle, .size = sizeof commands,
                                       .data_ptr = (uintptr_t)commands};
    assert_int_equal(drmIoctl(node, DRM_IOCTL_I915_GEM_PWRITE, &fill), 0);

    struct drm_i915_gem_exec_object2 batch = {.handle = create.handle};
    struct drm_i915_gem_execbuffer2 submit = {(uintptr_t)&batch, 1, .flags = I915_EXEC_RENDER};
    struct drm_i915_gem_wait wait = {create.handle, .timeout_ns = -1};
    struct drm_i915_reset_stats resets = {0};
    assert_int_equal(drmIoctl(node, DRM_IOCTL_I915_GEM_EXECBUFFER2, &submit), 0);
    assert_int_equal(drmIoctl(node, DRM_IOCTL_I915_GEM_WAIT, &wait), 0);
    assert_int_equal(drmIoctl(node, DRM_IOCTL_I915_GET_RESET_STATS, &resets), 0);
    close(node);
    return resets.batch_active;
}

static void a_bad_command_is_reset_alone(void **state)
{
    await_competitor();
    assert_int_equal(resets_after(GEN9_MI_NOOP), 0);
    assert_int_equal(resets_after(0xdeadbeef), 1);
    await_competitor();
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_kernel_survives_a_competing_client),
        cmocka_unit_test(a_wild_pointer_reads_zero_and_harms_nobody),
        cmocka_unit_test(a_bad_command_is_reset_alone),
        cmocka_unit_test(a_kernel_that_will_not_yield_is_reset_alone),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    competition =
        mmap(NULL, sizeof *competition, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    competitor = competition == MAP_FAILED ? -1 : fork();
    if (competitor < 0)
        return EXIT_FAILURE;
    if (!competitor)
        compete();
    int failures = RUN_OPENCL_TESTS(tests);
    kill(competitor, SIGKILL);
    return failures;
}
