/*
 * However much is enqueued, a bounded amount is in flight. i915's deadline is tried in make-believe
 * time: the driver's clock jumps to when a GPU would have ended the batch that it has waited for.
 */
#include "tests/api/handles.h"

#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include "host/thread.h"
#include "tests/api/interpose.h"

#define DEADLINE_NS (20 * NS_PER_SECOND)
#define FENCES 1024

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int64_t launch_ns, gpu_free_at, longest_stay, ends[FENCES];
static unsigned batches;
static int64_t skipped_ns;

INTERPOSED int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int result = NEXT(clock_gettime)(clock_id, tp);
    if (clock_id == CLOCK_MONOTONIC)
        tp->tv_sec += __atomic_load_n(&skipped_ns, __ATOMIC_RELAXED) / NS_PER_SECOND;
    return result;
}

static void note_submission(const struct drm_i915_gem_execbuffer2 *request)
{
    const struct drm_i915_gem_exec_fence *fence = (void *)request->cliprects_ptr;
    gpu_free_at = gpu_free_at > skipped_ns ? gpu_free_at : skipped_ns;
    for (const uint32_t *at = NULL; (at = find_command(request, GEN9_GPGPU_WALKER, at));)
        gpu_free_at += launch_ns;
    ends[fence->handle % FENCES] = gpu_free_at;
    if (gpu_free_at - skipped_ns > longest_stay)
        longest_stay = gpu_free_at - skipped_ns;
    batches++;
}

static int on_ioctl(int fd, unsigned long request, void *argument)
{
    int result = NEXT(ioctl)(fd, request, argument);
    pthread_mutex_lock(&lock);
    if (result == 0 && request == DRM_IOCTL_I915_GEM_EXECBUFFER2)
        note_submission(argument);
    if (result == 0 && request == DRM_IOCTL_SYNCOBJ_WAIT) {
        int64_t end = ends[*(uint32_t *)((struct drm_syncobj_wait *)argument)->handles % FENCES];
        if (end > skipped_ns)
            __atomic_store_n(&skipped_ns, end, __ATOMIC_RELAXED);
    }
    pthread_mutex_unlock(&lock);
    return result;
}

static cl_kernel kernel;
static cl_mem count;
static cl_uint launched;

static int set_up(void **state)
{
    opencl_open(NULL);
    kernel = build_kernel(SOURCE(kernel void k(global uint * count, uint steps) {
                              if (!get_global_id(0) && steps)
                                  atomic_inc(count);
                          }),
                          NULL);
    launched = 0;
    longest_stay = 0;
    count = make_buffer(sizeof launched, &launched);
    return clSetKernelArg(kernel, 0, sizeof count, &count);
}

static int tear_down(void **state)
{
    return clReleaseKernel(kernel) | clReleaseMemObject(count) | opencl_close(NULL);
}

/* Returns how many batches they took on i915. */
static unsigned run(cl_command_queue queue, int launches, size_t groups, cl_uint steps,
                    double seconds_each)
{
    pthread_mutex_lock(&lock);
    launch_ns = (int64_t)(seconds_each * NS_PER_SECOND);
    batches = 0;
    pthread_mutex_unlock(&lock);
    assert_cl(clSetKernelArg(kernel, 1, sizeof steps, &steps));
    for (int i = 0; i < launches; i++, launched++)
        assert_cl(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &groups, SIZES(1), NO_EVENTS));
    assert_cl(clFinish(queue));
    assert_int_equal(value_of(count), launched);
    assert_in_range(longest_stay, 0, DEADLINE_NS - 1);
    return batches;
}

static void runs_of_long_launches_meet_the_deadline(void **state)
{
    cl_command_queue unordered = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0);
    run(opencl.queue, 100, 1, 1, 0.6);
    run(opencl.queue, 12, 100, 1, 5);
    run(unordered, 12, 200, 1, 5);
    run(opencl.queue, 3, 400, 1, 19);
    assert_cl(clReleaseCommandQueue(unordered));
}

static void a_quick_kernel_is_not_trusted_with_a_larger_argument(void **state)
{
    run(opencl.queue, 100, 100, 10, 0);
    run(opencl.queue, 12, 100, 1000000, 5);
}

static void one_quick_run_is_not_trusted_either(void **state)
{
    run(opencl.queue, 1, 100, 10, 0);
    run(opencl.queue, 12, 100, 10, 5);
}

static void quick_launches_still_share_batches(void **state)
{
    assert_in_range(run(opencl.queue, 1000, 100, 10, 0), 0, 200);
}

static long mapped_pages(void)
{
    char text[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    assert_true(file && fgets(text, sizeof text, file) && fclose(file) == 0);
    return strtol(text, NULL, 10);
}

/* Each has 4 MiB for its output. New threads take some address space too. */
static void launches_that_print_take_turns_with_a_few_buffers(void **state)
{
    enum {
        LAUNCHES = 1000
    };
    cl_kernel print = build_kernel(SOURCE(kernel void k(int n) { printf("%3d", n); }), NULL);
    cl_event gate = make_user_event();
    long before = mapped_pages();
    capture_output();
    for (int n = 0; n < LAUNCHES; n++)
        assert_cl(clSetKernelArg(print, 0, sizeof n, &n) |
                  clEnqueueTask(opencl.queue, print, 1, &gate, NULL));
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    long grown_mib = (mapped_pages() - before) / 256;
    assert_cl(clFinish(opencl.queue));
    char *output = captured_output();
    assert_true(grown_mib < 512);
    assert_int_equal(strlen(output), 3 * LAUNCHES);
    assert_string_equal(output + 3 * (LAUNCHES - 2), "998999");
    free(output);
    assert_cl(clReleaseEvent(gate) | clReleaseKernel(print));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(runs_of_long_launches_meet_the_deadline),
        TEST(a_quick_kernel_is_not_trusted_with_a_larger_argument),
        TEST(one_quick_run_is_not_trusted_either),
        TEST(quick_launches_still_share_batches),
        TEST(launches_that_print_take_turns_with_a_few_buffers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
