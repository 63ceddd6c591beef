/* A context whose kernel hangs the GPU fails visibly, wakes its waiters, and harms no other. */
#include "tests/api/handles.h"

#include <pthread.h>

#include "program_binary.h"

static _Atomic int reported;

static void CL_CALLBACK note_loss(const char *text, const void *data, size_t size, void *user_data)
{
    reported = strstr(text, "lost") != NULL;
}

/* Opcode 0 is illegal, and with no exception handler a thread that meets it never ends. */
static cl_kernel illegal_kernel(void)
{
    cl_program sound = build_program(APPEND_SOURCE, NULL);
    size_t size;
    unsigned char *bytes = binary_of(sound, &size);
    struct program_header *binary = (struct program_header *)bytes;
    memset(bytes + program_kernels(binary)->code.offset, 0, program_kernels(binary)->code.size);
    binary->checksum = program_checksum(binary);
    cl_program program = clCreateProgramWithBinary(opencl.context, 1, &opencl.device, &size,
                                                   (const unsigned char **)&bytes, NULL, NULL);
    assert_cl(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = program_kernel(program, "append");
    assert_cl(clReleaseProgram(program) | clReleaseProgram(sound));
    free(bytes);
    return kernel;
}

static cl_kernel endless_kernel(void)
{
    return build_kernel("kernel void spin(volatile global uint *value, uint digit) { while (*value "
                        "!= digit + 1) *value = digit; }",
                        NULL);
}

static void *wait_for(void *event)
{
    return (void *)(intptr_t)clWaitForEvents(1, (cl_event *)&event);
}

/* Whether the simulator is in this process, with no kernel driver between. */
static bool has_simulated_watchdog(void)
{
    const char *preloaded = getenv("LD_PRELOAD");

    return is_simulated() || (preloaded && strstr(preloaded, "fake-i915"));
}

static void lose_context(cl_kernel (*hanging_kernel)(void))
{
    reported = false;
    struct opencl bystander = opencl;
    opencl.context = clCreateContext(NULL, 1, &opencl.device, note_loss, NULL, NULL);
    opencl.queue = make_queue(0, 0);
    cl_command_queue other = make_queue(0, CL_QUEUE_PRIORITY_LOW_KHR);
    cl_kernel kernel = hanging_kernel();
    cl_mem value = make_buffer(4, NULL);
    cl_event gate = make_user_event(), events[3];
    cl_uint result;
    events[0] = append(opencl.queue, kernel, value, 0, gate);
    assert_cl(
        clEnqueueReadBuffer(opencl.queue, value, CL_FALSE, 0, 4, &result, 0, NULL, &events[1]));
    assert_cl(clEnqueueMarkerWithWaitList(other, 1, &events[0], &events[2]));

    pthread_t waiters[COUNT(events)];
    for (size_t i = 0; i < COUNT(events); i++)
        assert_int_equal(pthread_create(&waiters[i], NULL, wait_for, events[i]), 0);
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    for (size_t i = 0; i < COUNT(events); i++) {
        void *outcome;
        assert_int_equal(pthread_join(waiters[i], &outcome), 0);
        assert_fails((intptr_t)outcome, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        assert_cl(clReleaseEvent(events[i]));
    }
    assert_true(becomes_set(&reported));
    assert_fails(clFinish(opencl.queue), CL_OUT_OF_RESOURCES);
    assert_fails(clEnqueueReadBuffer(opencl.queue, value, CL_TRUE, 0, 4, &result, NO_EVENTS),
                 CL_OUT_OF_RESOURCES);
    assert_cl(clReleaseEvent(gate) | clReleaseMemObject(value) | clReleaseKernel(kernel) |
              clReleaseCommandQueue(other));
    opencl_close(NULL);

    opencl = bystander;
    kernel = build_kernel(APPEND_SOURCE, NULL);
    result = 1;
    RUN(kernel, RANGE(1, 1), INOUT_BYTES(&result, 4), VALUE(cl_uint, 2));
    assert_int_equal(result, 5);
    assert_cl(clReleaseKernel(kernel));
}

/* A real GPU, which may be driving the desktop, is hung only on request. */
static void an_illegal_instruction_loses_its_own_context_alone(void **state)
{
    if (!getenv("TEST_HANGS") && !has_simulated_watchdog())
        skip();
    lose_context(illegal_kernel);
}

static void an_endless_kernel_does_the_same(void **state)
{
    if (!has_simulated_watchdog())
        skip();
    lose_context(endless_kernel);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_illegal_instruction_loses_its_own_context_alone),
        cmocka_unit_test(an_endless_kernel_does_the_same),
    };
    setenv("CRULLER_SIM_HANG_SECONDS", "0.1", true);
    /* The hangs are meant, so the simulator's reports of them are no failure. */
    unsetenv("CRULLER_SIM_STRICT");
    return RUN_OPENCL_TESTS(tests);
}
