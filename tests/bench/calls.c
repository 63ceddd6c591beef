/*
 * Times API calls on the first device and prints `NAME<tab>VALUE` lines.
 *
 *     calls           microseconds for each kind of call
 *     calls start     only gets a first result, and prints the peak resident kilobytes
 */
#include "tests/support/opencl.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define LARGE (16 << 20)
#define SIDE 1024

static const char source[] =
    SOURCE(kernel void add(global float *a, float b) { a[get_global_id(0)] += b; });
static cl_kernel kernel;
static cl_mem small, large[2], image;
static char host[LARGE];
static const size_t origin[3], image_region[] = {SIDE, SIDE, 1};

static void launch(cl_uint waits, const cl_event *after, cl_event *event)
{
    assert_cl(clEnqueueNDRangeKernel(opencl.queue, kernel, 1, NULL, (size_t[]){256}, NULL, waits,
                                     after, event));
}

static void enqueue(void)
{
    launch(0, NULL, NULL);
}

static void enqueue_with_event(void)
{
    cl_event event;
    launch(0, NULL, &event);
    assert_cl(clReleaseEvent(event));
}

static void enqueue_and_finish(void)
{
    enqueue();
    assert_cl(clFinish(opencl.queue));
}

static void create_and_release(void)
{
    assert_cl(clReleaseMemObject(make_buffer(4096, NULL)));
}

static void small_read(void)
{
    read_buffer(small, 64, host);
}

static void event_chain(void)
{
    cl_event previous, next;
    launch(0, NULL, &previous);
    for (int i = 1; i < 100; i++, previous = next) {
        launch(1, &previous, &next);
        assert_cl(clReleaseEvent(previous));
    }
    assert_cl(clWaitForEvents(1, &previous));
    assert_cl(clReleaseEvent(previous));
}

static void fill(cl_mem buffer, size_t size)
{
    assert_cl(clEnqueueFillBuffer(opencl.queue, buffer, host, 4, 0, size, 0, NULL, NULL));
}

static void small_fill(void)
{
    fill(small, 1024);
}

static void large_fill(void)
{
    fill(large[0], LARGE);
}

static void copy(size_t size)
{
    assert_cl(clEnqueueCopyBuffer(opencl.queue, large[0], large[1], 0, 0, size, 0, NULL, NULL));
}

static void small_copy(void)
{
    copy(1024);
}

static void large_copy(void)
{
    copy(LARGE);
}

static void rectangle_read(void)
{
    assert_cl(clEnqueueReadBufferRect(opencl.queue, large[0], CL_TRUE, origin, origin, image_region,
                                      4 * SIDE, 0, 0, 0, host, 0, NULL, NULL));
}

static void map_and_unmap(void)
{
    void *mapped = clEnqueueMapBuffer(opencl.queue, large[0], CL_TRUE, CL_MAP_WRITE, 0, LARGE, 0,
                                      NULL, NULL, NULL);
    assert_cl(clEnqueueUnmapMemObject(opencl.queue, large[0], mapped, 0, NULL, NULL));
}

static void sub_buffer(void)
{
    assert_cl(clReleaseMemObject(clCreateSubBuffer(large[0], 0, CL_BUFFER_CREATE_TYPE_REGION,
                                                   &(cl_buffer_region){4096, 4096}, NULL)));
}

static void image_write(void)
{
    assert_cl(clEnqueueWriteImage(opencl.queue, image, CL_TRUE, origin, image_region, 0, 0, host, 0,
                                  NULL, NULL));
}

static void image_read(void)
{
    assert_cl(clEnqueueReadImage(opencl.queue, image, CL_TRUE, origin, image_region, 0, 0, host, 0,
                                 NULL, NULL));
}

static const struct {
    const char *name;
    void (*call)(void);
    int repeats;
} calls[] = {
    {"enqueue", enqueue, 2000},
    {"enqueue with event", enqueue_with_event, 2000},
    {"enqueue and finish", enqueue_and_finish, 2000},
    {"buffer create and release", create_and_release, 2000},
    {"read 64 B", small_read, 2000},
    {"chain of 100 events", event_chain, 20},
    {"fill 1 KiB", small_fill, 500},
    {"fill 16 MiB", large_fill, 5},
    {"copy 1 KiB", small_copy, 500},
    {"copy 16 MiB", large_copy, 5},
    {"read 1 MiB rectangle", rectangle_read, 20},
    {"map and unmap", map_and_unmap, 500},
    {"sub-buffer create and release", sub_buffer, 2000},
    {"write 4 MiB image", image_write, 5},
    {"read 4 MiB image", image_read, 5},
};

static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

static void time_calls(void)
{
    large[0] = make_buffer(LARGE, host);
    large[1] = make_buffer(LARGE, host);
    cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = SIDE, .image_height = SIDE};
    image = clCreateImage(opencl.context, 0, &(cl_image_format){CL_RGBA, CL_UNORM_INT8}, &shape,
                          NULL, NULL);
    for (size_t i = 0; i < COUNT(calls); i++) {
        double best = INFINITY;
        for (int round = 0; round < 7; round++) {
            double start = microseconds();
            for (int repeat = 0; repeat < calls[i].repeats; repeat++)
                calls[i].call();
            assert_cl(clFinish(opencl.queue));
            best = fmin(best, (microseconds() - start) / calls[i].repeats);
        }
        printf("%s\t%g\n", calls[i].name, best);
    }
}

/* Not getrusage(), whose peak includes the process that started this one. */
static void print_peak_memory(void)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (sscanf(line, "VmHWM: %255s", host) == 1)
            printf("peak\t%s\n", host);
    fclose(status);
}

int main(int argc, char **argv)
{
    opencl_open(NULL);
    kernel = build_kernel(source, NULL);
    small = make_buffer(1024, host);
    RUN(kernel, RANGE(256, 0), VALUE(cl_mem, small), VALUE(cl_float, 1));
    small_read();
    if (argc > 1)
        print_peak_memory();
    else
        time_calls();
    return EXIT_SUCCESS;
}
