/* A forked child never hangs on what it has inherited, and never harms its parent's work. */
#include "tests/api/handles.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static cl_kernel kernel;
static cl_mem value;
static cl_event launch;

static int status_of_child(void (*scenario)(void))
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        alarm(100);
        scenario();
        _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

static void in_child(void (*scenario)(void))
{
    assert_int_equal(status_of_child(scenario), 0);
}

static void CL_CALLBACK note(cl_event event, cl_int status, void *flag)
{
    *(_Atomic int *)flag = 1;
}

/* The callback makes the driver start its threads. */
static int set_up(void **state)
{
    _Atomic int called = 0;
    opencl_open(NULL);
    kernel = build_kernel(APPEND_SOURCE, NULL);
    value = make_buffer(4, &(cl_uint){0});
    launch = append(opencl.queue, kernel, value, 1, NULL);
    assert_cl(clSetEventCallback(launch, CL_COMPLETE, note, &called));
    return !becomes_set(&called);
}

static int tear_down(void **state)
{
    return clReleaseEvent(launch) | clReleaseKernel(kernel) | clReleaseMemObject(value) |
           opencl_close(NULL);
}

static void release_everything(void)
{
    assert_cl(tear_down(NULL));
}

static void a_child_releases_what_it_has_inherited(void **state)
{
    in_child(release_everything);
    assert_cl(clReleaseEvent(append(opencl.queue, kernel, value, 2, NULL)));
    assert_int_equal(value_of(value), 5);
}

static void launch_again(void)
{
    _Atomic int called = 0;
    if (!is_simulated()) {
        assert_fails(clEnqueueTask(opencl.queue, kernel, NO_EVENTS), CL_OUT_OF_RESOURCES);
        assert_not_created(clCreateBuffer(opencl.context, 0, 4, NULL, &status),
                           CL_MEM_OBJECT_ALLOCATION_FAILURE);
        return;
    }
    cl_event event = append(opencl.queue, kernel, value, 2, NULL);
    assert_cl(clSetEventCallback(event, CL_COMPLETE, note, &called));
    assert_true(becomes_set(&called));
    assert_int_equal(value_of(value), 5);
}

static void a_child_gets_its_own_result_or_an_error(void **state)
{
    in_child(launch_again);
    assert_int_equal(value_of(value), 1);
}

static cl_uint expected;

static void finish_and_release(void)
{
    cl_int error = clFinish(opencl.queue);
    if (error)
        assert_fails(error, CL_OUT_OF_RESOURCES);
    else
        assert_int_equal(value_of(value), expected);
    release_everything();
}

static void a_fork_with_work_in_flight(void **state)
{
    expected = 1;
    for (int round = 0; round < 5; round++) {
        for (int i = 0; i < 600; i++, expected = 3 * expected + 2)
            assert_cl(clReleaseEvent(append(opencl.queue, kernel, value, 2, NULL)));
        in_child(finish_and_release);
    }
    assert_int_equal(value_of(value), expected);
}

/* A rival thread is inside the driver when the fork comes. `shared` is new in every round. */
static cl_program shared;
static _Atomic bool forked;

static void fork_beside(void *(*rival)(void *), unsigned delay_us, int children,
                        void (*scenario)(void))
{
    pthread_t thread;
    int status = 0;
    forked = false;
    assert_int_equal(pthread_create(&thread, NULL, rival, NULL), 0);
    usleep(delay_us);
    while (children-- && !status)
        status = status_of_child(scenario);
    forked = true;
    pthread_join(thread, NULL);
    assert_int_equal(status, 0);
}

static void launch_first(void)
{
    cl_kernel first = program_kernel(shared, "append");
    assert_cl(clSetKernelArg(first, 0, sizeof(cl_mem), &value));
    assert_cl(clSetKernelArg(first, 1, 4, &(cl_uint){2}));
    /* So large an offset needs a variant, which takes a while to compile. */
    cl_int error = clEnqueueNDRangeKernel(opencl.queue, first, 1, SIZES(1ull << 40), SIZES(1), NULL,
                                          NO_EVENTS);
    if (error || clFinish(opencl.queue))
        assert_fails(clFinish(opencl.queue), CL_OUT_OF_RESOURCES);
    else
        assert_int_equal(value_of(value) % 3, 2);
    assert_cl(clReleaseKernel(first));
}

static void *launch_and_query(void *unused)
{
    launch_first();
    while (!forked)
        free(binary_of(shared, &(size_t){0}));
    return NULL;
}

static void use_the_same_program(void)
{
    free(binary_of(shared, &(size_t){0}));
    launch_first();
}

static void a_fork_while_a_thread_uses_the_program(void **state)
{
    for (int round = 0; round < 12; round++) {
        char unique[64];
        snprintf(unique, sizeof unique, "-DROUND=%d_%d", getpid(), round);
        shared = build_program(APPEND_SOURCE, unique);
        assert_cl(
            clEnqueueWriteBuffer(opencl.queue, value, CL_TRUE, 0, 4, &(cl_uint){0}, NO_EVENTS));
        fork_beside(launch_and_query, 20u << round, 1, use_the_same_program);
        assert_cl(clReleaseProgram(shared));
    }
}

static void *keep_launching(void *unused)
{
    while (!forked) {
        for (int i = 0; i < 200; i++)
            assert_cl(clReleaseEvent(append(opencl.queue, kernel, value, 2, NULL)));
        assert_cl(clFinish(opencl.queue));
    }
    return NULL;
}

static void use_a_new_context(void)
{
    set_up(NULL);
    assert_int_equal(value_of(value), 1);
}

/* Only the simulator in this process has state that all contexts share. */
static void a_new_context_works_though_a_thread_was_launching(void **state)
{
    if (!is_simulated())
        skip();
    fork_beside(keep_launching, 0, 100, use_a_new_context);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_child_releases_what_it_has_inherited),
        TEST(a_child_gets_its_own_result_or_an_error),
        TEST(a_fork_with_work_in_flight),
        TEST(a_fork_while_a_thread_uses_the_program),
        TEST(a_new_context_works_though_a_thread_was_launching),
    };
#ifdef __SANITIZE_ADDRESS__
    /* The sanitizer's own allocator stays locked in a child if another thread was inside it. */
    cmocka_set_skip_filter("*_a_thread_*");
#endif
    return cmocka_run_group_tests(tests, NULL, NULL);
}
