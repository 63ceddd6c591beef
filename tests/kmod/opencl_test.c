/* Scheduling, recovery and shared virtual memory as an OpenCL program meets them on the module. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <CL/cl_ext.h>

#include "tests/kmod/client.h"
#include "tests/kmod/driver.h"
#include "tests/kmod/swap.h"

#define GROUP 64
#define WORDS (1u << 16)

/* clang-format off */
static const char source[] = SOURCE(
    /* Each work-group is short. Once the host sets flags[1], the rest do no more than count. */
    kernel void many_groups(global uint *words, volatile global uint *flags, uint steps) {
        uint x = get_global_id(0);
        for (uint i = atomic_or(&flags[1], 0) ? steps : 0; i < steps; i++)
            x = x * x + 1;
        atomic_add(&words[get_global_id(0) % (1 << 16)], 1);
        atomic_or(&flags[0], x | 1);
    }

    /* One work-group, which counts rounds in flags[0] until the host sets flags[1]. */
    kernel void one_group(global uint *words, volatile global uint *flags, uint steps) {
        do {
            for (uint i = 0; i < steps; i += 1024)
                atomic_inc(&words[i]);
            atomic_inc(&flags[0]);
        } while (!atomic_or(&flags[1], 0));
    }

    kernel void poke(ulong address) {
        *(global int *)address = 1;
    }
);
/* clang-format on */

struct work {
    cl_context context;
    cl_program program;
    cl_command_queue queue;
    cl_event event;
    uint32_t *words;
    volatile uint32_t *flags;
};

static void *allocate(cl_context context, size_t size)
{
    void *memory = clSVMAlloc(context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, size, 0);
    assert_non_null(memory);
    return memset(memory, 0, size);
}

/* In a context of its own. */
static struct work prepare(cl_queue_priority_khr priority)
{
    const char *text = source;
    const cl_queue_properties properties[] = {CL_QUEUE_PRIORITY_KHR, priority, 0};
    struct work work = {.context = clCreateContext(NULL, 1, &opencl.device, NULL, NULL, NULL)};
    work.program = clCreateProgramWithSource(work.context, 1, &text, NULL, NULL);
    assert_cl(clBuildProgram(work.program, 0, NULL, NULL, NULL, NULL));
    work.queue = clCreateCommandQueueWithProperties(work.context, opencl.device, properties, NULL);
    assert_non_null(work.queue);
    work.words = allocate(work.context, WORDS * sizeof(uint32_t));
    work.flags = allocate(work.context, PAGE);
    return work;
}

static void enqueue(struct work *work, cl_kernel kernel, size_t size, size_t group)
{
    assert_cl(
        clEnqueueNDRangeKernel(work->queue, kernel, 1, NULL, &size, &group, 0, NULL, &work->event));
    assert_cl(clFlush(work->queue));
    assert_cl(clReleaseKernel(kernel));
}

static void start(struct work *work, const char *name, size_t size, size_t group, cl_uint steps)
{
    cl_kernel kernel = program_kernel(work->program, name);
    assert_cl(clSetKernelArgSVMPointer(kernel, 0, work->words));
    assert_cl(clSetKernelArgSVMPointer(kernel, 1, (void *)work->flags));
    assert_cl(clSetKernelArg(kernel, 2, sizeof steps, &steps));
    enqueue(work, kernel, size, group);
    AWAIT(work->flags[0]);
}

#define LONG_ROUNDS 16
static void start_long(struct work *work)
{
    start(work, "many_groups", (size_t)LONG_ROUNDS * WORDS, GROUP, 1 << 18);
}

static cl_int status_of(const struct work *work)
{
    cl_int status;
    assert_cl(clGetEventInfo(work->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                             NULL));
    return status;
}

static void release(struct work *work)
{
    clSVMFree(work->context, work->words);
    clSVMFree(work->context, (void *)work->flags);
    assert_cl(clReleaseEvent(work->event));
    assert_cl(clReleaseCommandQueue(work->queue));
    assert_cl(clReleaseProgram(work->program));
    assert_cl(clReleaseContext(work->context));
}

static void check(struct work *work, uint32_t rounds)
{
    work->flags[1] = 1;
    assert_cl(clWaitForEvents(1, &work->event));
    for (uint32_t i = 0; i < WORDS; i++)
        assert_int_equal(work->words[i], rounds);
    release(work);
}

static void expect_failure(struct work *work)
{
    assert_int_equal(clWaitForEvents(1, &work->event),
                     CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_true(status_of(work) < 0);
    release(work);
}

static void run_short(cl_queue_priority_khr priority)
{
    struct work work = prepare(priority);
    start(&work, "many_groups", WORDS, GROUP, 1);
    check(&work, 1);
}

static void short_kernels_pass_a_long_one_which_is_never_killed(void **state)
{
    struct work work = prepare(CL_QUEUE_PRIORITY_MED_KHR);
    start_long(&work);
    set_parameter("preempt_timeout_ms", "1500");
    for (double end = seconds() + 2; seconds() < end;) {
        run_short(CL_QUEUE_PRIORITY_HIGH_KHR);
        run_short(CL_QUEUE_PRIORITY_MED_KHR);
    }
    assert_true(status_of(&work) > CL_COMPLETE);
    check(&work, LONG_ROUNDS);
}

static void priority_hints_reach_the_module(void **state)
{
    static const cl_queue_priority_khr hints[] = {
        [DRM_CRULLER_PRIORITY_LOW] = CL_QUEUE_PRIORITY_LOW_KHR,
        [DRM_CRULLER_PRIORITY_NORMAL] = CL_QUEUE_PRIORITY_MED_KHR,
        [DRM_CRULLER_PRIORITY_HIGH] = CL_QUEUE_PRIORITY_HIGH_KHR,
    };
    for (unsigned priority = 0; priority < COUNT(hints); priority++) {
        char field[16];
        snprintf(field, sizeof field, "priority=%u", priority);
        start_tracing();
        run_short(hints[priority]);
        assert_int_equal(count_events(NULL, "job_queued", field), 1);
    }
}

/* Takes the place of the C library's, for the driver too. */
static _Atomic unsigned ioctl_count;
__attribute__((visibility("default"))) int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    ioctl_count++;
    return (int)syscall(SYS_ioctl, fd, request, argument);
}

static void a_launch_is_one_ioctl_and_a_late_wait_is_none(void **state)
{
    struct work work = prepare(CL_QUEUE_PRIORITY_MED_KHR);
    start(&work, "many_groups", WORDS, GROUP, 1);
    assert_cl(clFinish(work.queue));
    assert_cl(clReleaseEvent(work.event));

    start_tracing();
    ioctl_count = 0;
    start(&work, "many_groups", WORDS, GROUP, 1);
    AWAIT(count_events(NULL, "job_done", ""));
    assert_cl(clWaitForEvents(1, &work.event));
    assert_int_equal(ioctl_count, 1);
    check(&work, 2);
}

static void a_hang_and_a_fault_fail_their_own_events(void **state)
{
    struct work bystander = prepare(CL_QUEUE_PRIORITY_MED_KHR);
    struct work hung = prepare(CL_QUEUE_PRIORITY_MED_KHR),
                wild = prepare(CL_QUEUE_PRIORITY_MED_KHR);
    start_long(&bystander);
    set_parameter("preempt_timeout_ms", "1500");
    start(&hung, "one_group", 1, 1, 1);
    expect_failure(&hung);

    cl_kernel poke = program_kernel(wild.program, "poke");
    assert_cl(clSetKernelArg(poke, 0, sizeof(cl_ulong), &(cl_ulong){WILD_ADDRESS}));
    enqueue(&wild, poke, 1, 1);
    expect_failure(&wild);
    check(&bystander, LONG_ROUNDS);
}

static void disturb(const struct work *work)
{
    char *pages = (char *)work->words - (uintptr_t)work->words % PAGE;
    assert_int_equal(madvise(pages, WORDS * sizeof(uint32_t), MADV_PAGEOUT), 0);
    sleep_ms(200);
    pid_t child = start_child();
    if (!child)
        _exit(0);
    for (uint32_t i = 512; i < WORDS; i += 1024)
        __atomic_add_fetch(&work->words[i], 0, __ATOMIC_RELAXED);
    expect_success(child);
    assert_true(status_of(work) > CL_COMPLETE);
}

static void shared_memory_survives_swap_and_fork(void **state)
{
    enable_swap();
    struct work work = prepare(CL_QUEUE_PRIORITY_MED_KHR);
    start_long(&work);
    disturb(&work);
    check(&work, LONG_ROUNDS);

    work = prepare(CL_QUEUE_PRIORITY_MED_KHR);
    start(&work, "one_group", 1, 1, WORDS);
    disturb(&work);
    work.flags[1] = 1;
    assert_cl(clWaitForEvents(1, &work.event));
    for (uint32_t i = 0; i < WORDS; i += 1024)
        assert_int_equal(work.words[i], work.flags[0]);
    release(&work);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_kernels_pass_a_long_one_which_is_never_killed),
        cmocka_unit_test(priority_hints_reach_the_module),
        cmocka_unit_test(a_launch_is_one_ioctl_and_a_late_wait_is_none),
        cmocka_unit_test(a_hang_and_a_fault_fail_their_own_events),
        cmocka_unit_test(shared_memory_survives_swap_and_fork),
    };
    open_built_driver();
    return RUN_TESTS(tests, argv);
}
