/* The order among commands: events, queues, callbacks, failures and profiling. */
#include "tests/api/handles.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static cl_kernel kernel;
static cl_mem value;

static int set_up(void **state)
{
    kernel = build_kernel(APPEND_SOURCE, NULL);
    value = make_buffer(sizeof(cl_uint), &(cl_uint){0});
    return 0;
}

static int tear_down(void **state)
{
    return clReleaseKernel(kernel) | (value ? clReleaseMemObject(value) : 0);
}

static void CL_CALLBACK note_event(cl_event event, cl_int status, void *flag)
{
    *(_Atomic int *)flag = status == CL_COMPLETE ? 1 : status;
}

static void CL_CALLBACK note_memory(cl_mem memory, void *flag)
{
    *(_Atomic int *)flag = 1;
}

/* Kernels and copies on five queues, held only by their events, and started from the far end. */
static void a_chain_across_queues_and_priorities(void **state)
{
    cl_command_queue queues[] = {
        make_queue(0, 0),
        make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0),
        make_queue(0, CL_QUEUE_PRIORITY_LOW_KHR),
        make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PRIORITY_HIGH_KHR),
        make_queue(CL_QUEUE_PROFILING_ENABLE, 0),
    };
    static cl_uint expected[400], seen[COUNT(expected)];
    cl_event gate = make_user_event(), last = gate;
    assert_cl(clRetainEvent(gate));
    cl_uint total = 0;
    for (size_t i = 0; i < COUNT(expected); i++) {
        cl_command_queue queue = queues[next_random() % COUNT(queues)];
        cl_event next;
        uint32_t choice = next_random() % 5;
        if (choice == 3) {
            expected[i] = total;
            assert_cl(clEnqueueReadBuffer(queue, value, CL_FALSE, 0, 4, &seen[i], 1, &last, &next));
        } else if (choice == 4) {
            assert_cl(clEnqueueMarkerWithWaitList(queue, 1, &last, &next));
        } else {
            total = 3 * total + choice;
            next = append(queue, kernel, value, choice, last);
        }
        assert_cl(clReleaseEvent(last));
        last = next;
        if (i == COUNT(expected) / 2) {
            assert_int_equal(status_of(last), CL_QUEUED);
            assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
        }
    }
    assert_cl(clWaitForEvents(1, &last));
    assert_memory_equal(seen, expected, sizeof seen);
    assert_int_equal(value_of(value), total);
    for (size_t i = 0; i < COUNT(queues); i++)
        assert_cl(clReleaseCommandQueue(queues[i]));
    assert_cl(clReleaseEvent(last) | clReleaseEvent(gate));
}

static void an_out_of_order_queue_overtakes_until_a_barrier(void **state)
{
    cl_command_queue queue = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0);
    cl_event gate = make_user_event(), held = append(queue, kernel, value, 2, gate);
    cl_event overtaker = append(queue, kernel, value, 1, NULL);
    assert_cl(clEnqueueBarrierWithWaitList(queue, NO_EVENTS));
    cl_event behind = append(queue, kernel, value, 0, NULL);
    assert_cl(clWaitForEvents(1, &overtaker));
    assert_int_equal(status_of(behind), CL_QUEUED);
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE) | clFinish(queue));
    assert_int_equal(value_of(value), (1 * 3 + 2) * 3);
    assert_cl(clReleaseEvent(gate) | clReleaseEvent(held) | clReleaseEvent(overtaker) |
              clReleaseEvent(behind) | clReleaseCommandQueue(queue));
}

static void a_failure_reaches_dependants_and_spares_the_queue(void **state)
{
    _Atomic int told = 0;
    cl_event gate = make_user_event(), first = append(opencl.queue, kernel, value, 1, gate);
    cl_event second = append(opencl.queue, kernel, value, 1, first);
    assert_cl(clSetEventCallback(second, CL_COMPLETE, note_event, &told));
    assert_cl(clSetUserEventStatus(gate, -1000));
    assert_fails(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
    assert_fails(clWaitForEvents(1, &second), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_true(becomes_set(&told) && told < 0);
    assert_fails(
        clEnqueueReadBuffer(opencl.queue, value, CL_TRUE, 0, 4, &(cl_uint){0}, 1, &first, NULL),
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_cl(clReleaseEvent(append(opencl.queue, kernel, value, 2, NULL)));
    assert_int_equal(value_of(value), 2);
    assert_cl(clReleaseEvent(gate) | clReleaseEvent(first) | clReleaseEvent(second));
}

static void callbacks_come_without_anyone_waiting(void **state)
{
    _Atomic int completed = 0, destroyed = 0;
    cl_event event = append(opencl.queue, kernel, value, 1, NULL);
    assert_cl(clSetEventCallback(event, CL_COMPLETE, note_event, &completed) |
              clReleaseEvent(event));
    assert_true(becomes_set(&completed));

    assert_cl(clReleaseEvent(append(opencl.queue, kernel, value, 1, NULL)));
    assert_cl(clSetMemObjectDestructorCallback(value, note_memory, &destroyed) |
              clReleaseMemObject(value));
    value = NULL;
    assert_true(becomes_set(&destroyed));
}

static void CL_CALLBACK launch_and_wait(cl_event event, cl_int status, void *result)
{
    cl_uint seen;
    cl_event read;
    cl_int error = clEnqueueTask(opencl.queue, kernel, NO_EVENTS);
    error |= clEnqueueReadBuffer(opencl.queue, value, CL_FALSE, 0, 4, &seen, 0, NULL, &read);
    error = error ? error : clWaitForEvents(1, &read);
    *(_Atomic int *)result = error ? error : clReleaseEvent(read) + (int)seen;
}

/* OpenCL leaves this undefined, but it is the driver's own thread that the callback holds up. */
static void a_callback_can_wait_for_other_commands(void **state)
{
    _Atomic int result = 0;
    cl_event gate = make_user_event(), event = append(opencl.queue, kernel, value, 1, gate);
    assert_cl(clSetEventCallback(event, CL_COMPLETE, launch_and_wait, &result));
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_true(becomes_set(&result));
    assert_int_equal(result, 4);
    assert_cl(clReleaseEvent(event) | clReleaseEvent(gate));
}

/* The later flushes find the GPU busy, and are left to the driver's thread. */
static void flushed_launches_run_without_anyone_waiting(void **state)
{
    static _Alignas(4096) _Atomic int page[1024];
    cl_kernel last =
        build_kernel(SOURCE(kernel void k(global int *done) { atomic_inc(done); }), NULL);
    cl_mem done = clCreateBuffer(opencl.context, CL_MEM_USE_HOST_PTR, sizeof page, page, NULL);
    for (int i = 0; i < 40; i++)
        assert_cl(clReleaseEvent(append(opencl.queue, kernel, value, 1, NULL)) ||
                  clFlush(opencl.queue));
    assert_cl(clSetKernelArg(last, 0, sizeof done, &done));
    assert_cl(clEnqueueTask(opencl.queue, last, NO_EVENTS) || clFlush(opencl.queue));
    assert_true(becomes_set(page));
    assert_cl(clFinish(opencl.queue) || clReleaseKernel(last) || clReleaseMemObject(done));
}

static void CL_CALLBACK set_next(cl_event event, cl_int status, void *next)
{
    clSetUserEventStatus(next, CL_COMPLETE);
    clReleaseEvent(event);
}

static void a_long_chain_of_callbacks_needs_no_deep_stack(void **state)
{
    cl_event last = make_user_event(), first = last;
    for (int i = 0; i < 100000; i++) {
        cl_event next = first;
        first = make_user_event();
        assert_cl(clSetEventCallback(first, CL_COMPLETE, set_next, next));
    }
    assert_cl(clSetUserEventStatus(first, CL_COMPLETE) || clWaitForEvents(1, &last));
    assert_cl(clReleaseEvent(last));
}

/* An edge from each barrier to all before it would take 6 GiB. */
static void thousands_of_barriers_behind_a_user_event(void **state)
{
    cl_command_queue queue = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0);
    cl_event gate = make_user_event(), first = append(queue, kernel, value, 1, gate);
    size_t before = mallinfo2().uordblks;
    for (int i = 0; i < 28000; i++) {
        assert_cl(clEnqueueBarrierWithWaitList(queue, NO_EVENTS));
        assert_true(i % 1000 || mallinfo2().uordblks < before + (64 << 20));
    }
    assert_cl(clReleaseEvent(append(queue, kernel, value, 2, NULL)));
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE) || clFinish(queue));
    assert_int_equal(value_of(value), 5);
    assert_cl(clReleaseEvent(gate) | clReleaseEvent(first) | clReleaseCommandQueue(queue));
}

static void polling_an_event_ends(void **state)
{
    cl_event event = append(opencl.queue, kernel, value, 1, NULL);
    while (status_of(event) > CL_COMPLETE)
        continue;
    assert_int_equal(value_of(value), 1);
    assert_cl(clReleaseEvent(event));
}

static void CL_CALLBACK note_context(cl_context context, void *flag)
{
    *(_Atomic int *)flag = 1;
}

static void a_context_outlives_its_handles_until_its_work_ends(void **state)
{
    struct opencl outer = opencl;
    _Atomic int destroyed = 0;
    opencl_open(NULL);
    cl_kernel inner = build_kernel(APPEND_SOURCE, NULL);
    cl_mem buffer = make_buffer(4, &(cl_uint){1});
    cl_event gate = make_user_event();
    cl_uint result = 0;
    assert_cl(clReleaseEvent(append(opencl.queue, inner, buffer, 2, gate)));
    assert_cl(clEnqueueReadBuffer(opencl.queue, buffer, CL_FALSE, 0, 4, &result, NO_EVENTS));
    assert_cl(clSetContextDestructorCallback(opencl.context, note_context, &destroyed));
    assert_cl(clReleaseKernel(inner) | clReleaseMemObject(buffer));
    opencl_close(NULL);
    opencl = outer;
    assert_false(destroyed);
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_cl(clReleaseEvent(gate));
    assert_true(becomes_set(&destroyed));
    assert_int_equal(result, 5);
}

static void profiling_times_are_ordered_and_on_the_hosts_clock(void **state)
{
    cl_command_queue queue = make_queue(CL_QUEUE_PROFILING_ENABLE, 0);
    cl_ulong before, after, time, previous_end = 0;
    cl_event events[4];
    assert_cl(clGetHostTimer(opencl.device, &before));
    events[0] = append(queue, kernel, value, 1, NULL);
    assert_cl(clEnqueueMarkerWithWaitList(queue, 0, NULL, &events[1]));
    events[2] = append(queue, kernel, value, 1, NULL);
    assert_cl(clEnqueueReadBuffer(queue, value, CL_TRUE, 0, 4, &(cl_uint){0}, 0, NULL, &events[3]));
    assert_cl(clGetHostTimer(opencl.device, &after));
    for (size_t i = 0; i < COUNT(events); i++) {
        cl_ulong times[5];
        for (cl_uint stage = 0; stage < COUNT(times); stage++) {
            assert_cl(clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_QUEUED + stage,
                                              sizeof time, &time, NULL));
            assert_in_range(time, stage ? times[stage - 1] : before, after);
            times[stage] = time;
        }
        assert_true(times[2] >= previous_end);
        assert_true(i != 0 || times[3] > times[2]);
        previous_end = times[3];
        assert_cl(clReleaseEvent(events[i]));
    }
    assert_cl(clReleaseCommandQueue(queue));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_chain_across_queues_and_priorities),
        TEST(an_out_of_order_queue_overtakes_until_a_barrier),
        TEST(a_failure_reaches_dependants_and_spares_the_queue),
        TEST(callbacks_come_without_anyone_waiting),
        TEST(a_callback_can_wait_for_other_commands),
        TEST(flushed_launches_run_without_anyone_waiting),
        TEST(a_long_chain_of_callbacks_needs_no_deep_stack),
        TEST(thousands_of_barriers_behind_a_user_event),
        TEST(polling_an_event_ends),
        TEST(a_context_outlives_its_handles_until_its_work_ends),
        TEST(profiling_times_are_ordered_and_on_the_hosts_clock),
    };
    return RUN_OPENCL_TESTS(tests);
}
