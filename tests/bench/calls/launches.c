/* Kernel launches, their arguments and their events. */
#include "tests/bench/calls/calls.h"

#include <pthread.h>

#define THREADS 8
#define LAUNCHES_PER_THREAD 200

static const char source[] = ADD_SOURCE SOURCE(
    kernel void sample(read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(to, at, read_imagef(from, sampler, convert_float2(at) * 0.7f));
    });

static cl_kernel add, add_shared, sample;
static cl_mem buffer;
static cl_command_queue profiling, unordered;
static struct worker {
    cl_command_queue queue;
    cl_kernel kernel;
} workers[THREADS];

static cl_kernel make_add(cl_program program, cl_mem memory)
{
    cl_kernel kernel = program_kernel(program, "add");
    assert_cl(clSetKernelArg(kernel, 0, sizeof memory, &memory) |
              clSetKernelArg(kernel, 1, sizeof(float), &(float){1}));
    return kernel;
}

static void prepare(void)
{
    cl_program program = build_program(source, NULL);
    buffer = make_buffer(4 * MIB, host);
    add = make_add(program, buffer);
    add_shared = make_add(program, NULL);
    assert_cl(clSetKernelArgSVMPointer(add_shared, 0, clSVMAlloc(opencl.context, 0, 4 * MIB, 0)));

    sample = program_kernel(program, "sample");
    cl_mem images[] = {make_image(1024), make_image(1024)};
    cl_sampler sampler = clCreateSamplerWithProperties(
        opencl.context, (cl_sampler_properties[]){CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0},
        NULL);
    assert_cl(clSetKernelArg(sample, 0, sizeof *images, &images[0]) |
              clSetKernelArg(sample, 1, sizeof sampler, &sampler) |
              clSetKernelArg(sample, 2, sizeof *images, &images[1]));

    profiling = make_queue(CL_QUEUE_PROFILING_ENABLE, 0);
    unordered = make_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0);
    for (int i = 0; i < THREADS; i++)
        workers[i] = (struct worker){make_queue(0, 0), make_add(program, make_buffer(KIB, host))};
}

static void launch(cl_command_queue queue, cl_kernel kernel, size_t items, cl_event after,
                   cl_event *event)
{
    assert_cl(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, after != NULL,
                                     after ? &after : NULL, event));
}

static void enqueue(size_t items)
{
    launch(opencl.queue, add, items, NULL, NULL);
}

static void enqueue_with_event(size_t items)
{
    cl_event event;
    launch(opencl.queue, add, items, NULL, &event);
    assert_cl(clReleaseEvent(event));
}

static void enqueue_and_finish(size_t items)
{
    enqueue(items);
    assert_cl(clFinish(opencl.queue));
}

static void enqueue_and_flush(size_t items)
{
    enqueue(items);
    assert_cl(clFlush(opencl.queue));
}

static void enqueue_on_shared_memory(size_t items)
{
    launch(opencl.queue, add_shared, items, NULL, NULL);
}

static void enqueue_sampling(size_t side)
{
    assert_cl(clEnqueueNDRangeKernel(opencl.queue, sample, 2, NULL, (size_t[]){side, side}, NULL,
                                     NO_EVENTS));
}

static void enqueue_and_profile(size_t items)
{
    cl_event event;
    cl_ulong end;
    launch(profiling, add, items, NULL, &event);
    assert_cl(clWaitForEvents(1, &event));
    assert_cl(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    assert_cl(clReleaseEvent(event));
}

static void write_launch_read(size_t size)
{
    assert_cl(clEnqueueWriteBuffer(opencl.queue, buffer, CL_FALSE, 0, size, host, NO_EVENTS));
    enqueue(size / sizeof(float));
    read_buffer(buffer, size, host);
}

static void set_buffer(size_t unused)
{
    assert_cl(clSetKernelArg(add, 0, sizeof buffer, &buffer));
}

static void set_number(size_t unused)
{
    assert_cl(clSetKernelArg(add, 1, sizeof(float), &(float){2}));
}

/* The launches take turns on the two queues. */
static void chain(cl_command_queue even, cl_command_queue odd, size_t length)
{
    cl_event previous, next;
    launch(even, add, 256, NULL, &previous);
    for (size_t i = 1; i < length; i++, previous = next) {
        launch(i % 2 ? odd : even, add, 256, previous, &next);
        assert_cl(clReleaseEvent(previous));
    }
    assert_cl(clFlush(even) | clWaitForEvents(1, &previous));
    assert_cl(clReleaseEvent(previous));
}

static void chain_in_one_queue(size_t length)
{
    chain(opencl.queue, opencl.queue, length);
}

static void chain_across_queues(size_t length)
{
    chain(opencl.queue, unordered, length);
}

static void launches_behind_a_user_event(size_t count)
{
    cl_event gate = make_user_event();
    for (size_t i = 0; i < count; i++)
        launch(opencl.queue, add, 256, i ? NULL : gate, NULL);
    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_cl(clFinish(opencl.queue) | clReleaseEvent(gate));
}

static void *work(void *argument)
{
    const struct worker *worker = argument;
    for (int i = 1; i <= LAUNCHES_PER_THREAD; i++) {
        launch(worker->queue, worker->kernel, 256, NULL, NULL);
        if (i % 20 == 0)
            assert_cl(clFinish(worker->queue));
    }
    return NULL;
}

static void threads_on_their_own_queues(size_t count)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < count; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static const struct call calls[] = {
    {"enqueue", enqueue, 256},
    {"enqueue with event", enqueue_with_event, 256},
    {"enqueue and finish", enqueue_and_finish, 256},
    {"enqueue and flush", enqueue_and_flush, 256},
    {"enqueue 1 Mi work-items", enqueue, MIB},
    {"enqueue on SVM", enqueue_on_shared_memory, 256},
    {"enqueue sampling, 16 by 16", enqueue_sampling, 16},
    {"enqueue sampling, 1024 by 1024", enqueue_sampling, 1024},
    {"enqueue, wait and read the profile", enqueue_and_profile, 256},
    {"write, launch and read 1 KiB", write_launch_read, KIB},
    {"write, launch and read 4 MiB", write_launch_read, 4 * MIB},
    {"set a buffer argument", set_buffer, 0},
    {"set a scalar argument", set_number, 0},
    {"chain of 100 events", chain_in_one_queue, 100},
    {"chain of 1000 events across two queues", chain_across_queues, 1000},
    {"100 launches behind a user event", launches_behind_a_user_event, 100},
    {"8 threads and queues, 200 launches each", threads_on_their_own_queues, THREADS},
    {0},
};
const struct subject launches = {"launches", prepare, calls};
