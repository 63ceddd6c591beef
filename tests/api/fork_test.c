/* A forked child never hangs on what it has inherited, and never harms its parent's work. */
#include "tests/api/handles.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static cl_kernel kernel;
static cl_mem value;
static cl_event launch;

static void in_child(void (*scenario)(void))
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        alarm(100);
        scenario();
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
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

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_child_releases_what_it_has_inherited),
        TEST(a_child_gets_its_own_result_or_an_error),
        TEST(a_fork_with_work_in_flight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
