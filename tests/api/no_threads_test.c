/* A process that may start no more threads still sees its commands end, if it waits or polls. */
#include "tests/api/handles.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

static _Atomic bool refusing;

__attribute__((visibility("default"))) int pthread_create(pthread_t *newthread,
                                                          const pthread_attr_t *attr,
                                                          void *(*start_routine)(void *), void *arg)
{
    __typeof__(&pthread_create) next = dlsym(RTLD_NEXT, "pthread_create");
    return refusing ? EAGAIN : next(newthread, attr, start_routine, arg);
}

static void launches_and_a_read(void **state)
{
    cl_kernel kernel = build_kernel(APPEND_SOURCE, NULL);
    cl_uint expected = 1, seen;
    cl_mem value = make_buffer(4, &(cl_uint){0});
    /* A simulated GPU needs a thread of its own. */
    assert_cl(clReleaseEvent(append(opencl.queue, kernel, value, 1, NULL)));
    assert_cl(clFlush(opencl.queue) || clFinish(opencl.queue));
    refusing = true;
    for (int polls = 0; polls < 2; polls++) {
        cl_event read;
        for (int i = 0; i < 40; i++, expected = 3 * expected + 1)
            assert_cl(clEnqueueTask(opencl.queue, kernel, NO_EVENTS) || clFlush(opencl.queue));
        assert_cl(clEnqueueReadBuffer(opencl.queue, value, CL_FALSE, 0, 4, &seen, 0, NULL, &read));
        while (polls && status_of(read) > CL_COMPLETE)
            continue;
        assert_cl(clWaitForEvents(1, &read) || clReleaseEvent(read));
        assert_int_equal(seen, expected);
    }
    refusing = false;
    assert_cl(clReleaseKernel(kernel) | clReleaseMemObject(value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(launches_and_a_read)};
    return RUN_OPENCL_TESTS(tests);
}
