/* The CPU time that the application and the driver's threads take while a long kernel runs. */
#include "tests/bench/calls/calls.h"

#include <glob.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LONG_US 3e5

static cl_kernel kernel;

static void read_line(const char *task, const char *name, char line[64])
{
    char path[64];
    snprintf(path, sizeof path, "%s/%s", task, name);
    FILE *file = fopen(path, "r");
    assert_true(file && fgets(line, 64, file) && fclose(file) == 0);
}

/* Of all threads but those that stand for the GPU. */
static double cpu_microseconds(void)
{
    glob_t tasks;
    double total = 0;
    assert_int_equal(glob("/proc/self/task/*", 0, NULL, &tasks), 0);
    for (size_t i = 0; i < tasks.gl_pathc; i++) {
        char name[64], times[64];
        read_line(tasks.gl_pathv[i], "comm", name);
        read_line(tasks.gl_pathv[i], "schedstat", times);
        if (strcmp(name, "cruller-i915\n") != 0 && strcmp(name, "cruller-eu\n") != 0)
            total += strtod(times, NULL) / 1e3;
    }
    globfree(&tasks);
    return total;
}

static void finish(cl_event event)
{
    assert_cl(clFinish(opencl.queue));
}

static void wait_for_event(cl_event event)
{
    assert_cl(clWaitForEvents(1, &event));
}

static void CL_CALLBACK post(cl_event event, cl_int status, void *semaphore)
{
    sem_post(semaphore);
}

static void wait_for_callback(cl_event event)
{
    static sem_t called;
    sem_init(&called, 0, 0);
    assert_cl(clSetEventCallback(event, CL_COMPLETE, post, &called) | clFlush(opencl.queue));
    sem_wait(&called);
}

static double wall_time_of(cl_uint steps, void (*wait)(cl_event))
{
    cl_event event;
    double start = microseconds();
    assert_cl(clSetKernelArg(kernel, 1, sizeof steps, &steps));
    assert_cl(clEnqueueNDRangeKernel(opencl.queue, kernel, 1, NULL, (size_t[]){1}, NULL, 0, NULL,
                                     &event));
    wait(event);
    assert_cl(clReleaseEvent(event));
    return microseconds() - start;
}

static void print_share(const char *name, cl_uint steps, void (*wait)(cl_event))
{
    double before = cpu_microseconds(), wall = wall_time_of(steps, wait);
    print_figure(name, 100 * (cpu_microseconds() - before) / wall);
}

void measure_waiting(void)
{
    kernel = build_kernel(SOURCE(kernel void k(global uint * x, uint steps) {
                              uint value = *x;
                              for (uint i = 0; i < steps; i++)
                                  value = (value ^ value >> 3) * 5 + i;
                              *x = value;
                          }),
                          NULL);
    cl_mem value = make_buffer(4, host);
    assert_cl(clSetKernelArg(kernel, 0, sizeof value, &value));
    cl_uint steps = 1 << 20;
    wall_time_of(steps, finish);
    while (wall_time_of(steps, finish) < LONG_US && steps < 1u << 31)
        steps *= 2;
    print_share("clFinish", steps, finish);
    print_share("clWaitForEvents", steps, wait_for_event);
    print_share("a callback", steps, wait_for_callback);
}
