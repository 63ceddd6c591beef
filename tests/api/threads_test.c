/*
 * Sixteen threads that mix builds, launches, callbacks and releases in one context, and a long run
 * of launches. TEST_SECONDS and TEST_LAUNCHES make them longer.
 */
#include "tests/api/handles.h"

#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define THREADS 16

static _Atomic int callbacks_owed, faults;
static cl_command_queue common_queue;
static time_t deadline;

static long setting(const char *name, long otherwise)
{
    return getenv(name) ? strtol(getenv(name), NULL, 10) : otherwise;
}

struct usage {
    long resident_pages;
    size_t descriptors;
};

static struct usage usage(void)
{
    char text[128] = "", *rest;
    FILE *file = fopen("/proc/self/statm", "r");
    assert_true(file && fgets(text, sizeof text, file) && fclose(file) == 0);
    strtol(text, &rest, 10);
    glob_t found;
    assert_int_equal(glob("/proc/self/fd/*", 0, NULL, &found), 0);
    struct usage result = {strtol(rest, NULL, 10), found.gl_pathc};
    globfree(&found);
    return result;
}

/* A sanitizer keeps freed memory aside, so under one only descriptors can be compared. */
static void assert_no_growth(struct usage before, long spare_mib)
{
    struct usage after = usage();
    print_message("%ld to %ld resident pages, %zu to %zu descriptors\n", before.resident_pages,
                  after.resident_pages, before.descriptors, after.descriptors);
    assert_true(after.descriptors <=
                before.descriptors + 1); /* for a translator that starts late */
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    assert_in_range(after.resident_pages, 0, before.resident_pages + spare_mib * 256);
#endif
}

static void CL_CALLBACK release_in_callback(cl_event event, cl_int status, void *memory)
{
    faults += status != CL_COMPLETE || clReleaseMemObject(memory) || clReleaseEvent(event);
    callbacks_owed--;
}

static void one_round(cl_command_queue queue, cl_kernel kernel, unsigned *seed)
{
    cl_uint expected = 1, actual;
    cl_mem value = make_buffer(4u << rand_r(seed) % 18, NULL);
    cl_event gate = make_user_event(), last;
    assert_cl(clEnqueueWriteBuffer(queue, value, CL_FALSE, 0, 4, "\1\0\0", 1, &gate, &last));
    if (rand_r(seed) % 2)
        assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    for (int launches = rand_r(seed) % 20; launches > 0; launches--) {
        cl_uint digit = rand_r(seed) % 3;
        cl_event next = append(digit ? queue : common_queue, kernel, value, digit, last);
        expected = 3 * expected + digit;
        assert_cl(clReleaseEvent(last));
        last = next;
    }
    callbacks_owed++;
    assert_cl(clRetainMemObject(value) | clRetainEvent(last));
    assert_cl(clSetEventCallback(last, CL_COMPLETE, release_in_callback, value));
    if (status_of(gate) != CL_COMPLETE)
        assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    if (rand_r(seed) % 4) {
        assert_cl(clEnqueueReadBuffer(queue, value, CL_TRUE, 0, 4, &actual, 1, &last, NULL));
        faults += actual != expected;
    }
    assert_cl(clReleaseEvent(last) | clReleaseEvent(gate) | clReleaseMemObject(value));
}

static void *mix(void *argument)
{
    unsigned seed = (unsigned)(uintptr_t)argument;
    do {
        cl_command_queue queue = make_queue(seed % 2 ? CL_QUEUE_PROFILING_ENABLE : 0,
                                            seed % 3 ? 0 : CL_QUEUE_PRIORITY_LOW_KHR);
        cl_kernel kernel = build_kernel(APPEND_SOURCE, NULL);
        for (int round = 0; round < 10; round++)
            one_round(queue, kernel, &seed);
        assert_cl(clReleaseKernel(kernel) | clReleaseCommandQueue(queue));
    } while (time(NULL) < deadline);
    return NULL;
}

static void run_threads(long seconds)
{
    pthread_t threads[THREADS];
    deadline = time(NULL) + seconds;
    for (uintptr_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, mix, (void *)(i + next_random())), 0);
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    for (int i = 0; i < 60000 && callbacks_owed; i++)
        usleep(1000);
    assert_int_equal(callbacks_owed, 0);
    assert_int_equal(faults, 0);
    assert_cl(clUnloadPlatformCompiler(opencl.platform));
}

static void sixteen_threads(void **state)
{
    assert_cl(clReleaseKernel(build_kernel(APPEND_SOURCE, NULL)));
    common_queue = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0);
    run_threads(0);
    struct usage before = usage();
    run_threads(setting("TEST_SECONDS", 1));
    assert_no_growth(before, 48);
    assert_cl(clReleaseCommandQueue(common_queue));
}

static void launches_that_nobody_waits_for(void **state)
{
    cl_kernel kernel = build_kernel(APPEND_SOURCE, NULL);
    cl_uint expected = 0;
    cl_mem value = make_buffer(4, &expected);
    struct usage before = usage();
    for (long launch = setting("TEST_LAUNCHES", 20000); launch > 0; launch--) {
        expected = 3 * expected + launch % 3;
        assert_cl(clReleaseEvent(append(opencl.queue, kernel, value, launch % 3, NULL)));
    }
    assert_no_growth(before, 48);
    assert_int_equal(value_of(value), expected);
    assert_cl(clReleaseKernel(kernel) | clReleaseMemObject(value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sixteen_threads),
        cmocka_unit_test(launches_that_nobody_waits_for),
    };
    return RUN_OPENCL_TESTS(tests);
}
