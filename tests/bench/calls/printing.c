/* Kernels that print. The time includes running them, on one simulator for both drivers. */
#include "tests/bench/calls/calls.h"

static cl_kernel kernel;

static void prepare(void)
{
    kernel = build_kernel(SOURCE(kernel void k(void) {
                              int id = get_global_id(0);
                              printf("item %d of %s is %.2f\n", id, "many", id * 0.3f);
                          }),
                          NULL);
}

static void enqueue(size_t lines)
{
    assert_cl(clEnqueueNDRangeKernel(opencl.queue, kernel, 1, NULL, &lines, NULL, NO_EVENTS));
}

static void enqueue_and_finish(size_t lines)
{
    enqueue(lines);
    assert_cl(clFinish(opencl.queue));
}

static const struct call calls[] = {
    {"printf 1 line", enqueue, 1},
    {"printf 1 line and finish", enqueue_and_finish, 1},
    {"printf 16384 lines and finish", enqueue_and_finish, 16384},
    {0},
};
const struct subject printing = {"printing", prepare, calls};
