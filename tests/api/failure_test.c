/*
 * Fails each allocation and each ioctl of a whole small application in turn. Every run must end in
 * the right result or in an error code, and leave no block, page, descriptor or thread.
 */
#include "tests/api/handles.h"

#include <errno.h>
#include <glob.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/api/interpose.h"

static _Atomic long countdown, live_blocks, live_pages;
static _Atomic int ioctl_error;
static _Atomic bool counting_pages, failing_memory, dropping_batches, dropped;

EARLY static bool is_in(const char *library, const void *caller)
{
    Dl_info place;
    return dladdr(caller, &place) && strstr(place.dli_fname, library);
}

static bool is_due(void)
{
    return countdown > 0 && atomic_fetch_sub(&countdown, 1) == 1;
}

/*
 * The C library allocates for the driver too, in strdup, tsearch, asprintf and the like; but on a
 * new thread also for a sanitizer, which cannot bear a failure.
 */
EARLY static bool is_for_the_driver(const void *caller)
{
    return is_in("libcruller.so", caller) || (is_in("libc.so", caller) && gettid() == getpid());
}

EARLY static bool memory_fails(const void *caller)
{
    if (!failing_memory || countdown <= 0 || !is_for_the_driver(caller) || !is_due())
        return false;
    errno = ENOMEM;
    return true;
}

/* Found at the first allocation, since looking it up may itself free something. */
static void (*next_free)(void *);

EARLY static void *counted(void *block)
{
    if (!next_free)
        next_free = NEXT(free);
    live_blocks += block != NULL;
    return block;
}

INTERPOSED void *malloc(size_t size)
{
    return memory_fails(__builtin_return_address(0)) ? NULL : counted(NEXT(malloc)(size));
}

INTERPOSED void *calloc(size_t nmemb, size_t size)
{
    return memory_fails(__builtin_return_address(0)) ? NULL : counted(NEXT(calloc)(nmemb, size));
}

INTERPOSED void *aligned_alloc(size_t alignment, size_t size)
{
    return memory_fails(__builtin_return_address(0))
               ? NULL
               : counted(NEXT(aligned_alloc)(alignment, size));
}

EARLY static void *resize(const void *caller, void *block, size_t size)
{
    void *resized = memory_fails(caller) ? NULL : NEXT(realloc)(block, size);
    return block ? resized : counted(resized);
}

INTERPOSED void *realloc(void *ptr, size_t size)
{
    return resize(__builtin_return_address(0), ptr, size);
}

INTERPOSED void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
    return resize(__builtin_return_address(0), ptr, nmemb * size);
}

INTERPOSED void free(void *ptr)
{
    live_blocks -= ptr != NULL;
    if (next_free)
        next_free(ptr);
}

INTERPOSED void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    const void *caller = __builtin_return_address(0);
    void *pages =
        memory_fails(caller) ? MAP_FAILED : NEXT(mmap)(addr, len, prot, flags, fd, offset);
    if (pages != MAP_FAILED && counting_pages && is_in("libcruller.so", caller))
        live_pages += (long)(len / 4096);
    return pages;
}

INTERPOSED int munmap(void *addr, size_t len)
{
    if (counting_pages && is_in("libcruller.so", __builtin_return_address(0)))
        live_pages -= (long)(len / 4096);
    return NEXT(munmap)(addr, len);
}

static int on_ioctl(int fd, unsigned long request, void *argument)
{
    if (dropping_batches && request == DRM_IOCTL_I915_GEM_EXECBUFFER2) {
        /* What runs of the batch is its end alone, and its fence signals as usual. */
        struct drm_i915_gem_execbuffer2 *batch = argument;
        batch->batch_start_offset += batch->batch_len - 8;
        batch->batch_len = 8;
        dropped = true;
    }
    if (!ioctl_error || !is_due())
        return NEXT(ioctl)(fd, request, argument);
    errno = ioctl_error;
    return -1;
}

struct application {
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_kernel kernel;
    cl_mem value, off_page, image;
    cl_event gate, done;
    void *shared;
};

static cl_int create_objects(struct application *a)
{
    static _Alignas(4096) cl_uint page[1024], pages[70000];
    const char *source = APPEND_SOURCE;
    cl_int error;
    page[0] = page[1] = 1;
    a->context =
        clCreateContext((cl_context_properties[]){0}, 1, &opencl.device, NULL, NULL, &error);
    if (!error)
        a->queue =
            clCreateCommandQueue(a->context, opencl.device, CL_QUEUE_PROFILING_ENABLE, &error);
    if (!error)
        a->program = clCreateProgramWithSource(a->context, 1, &source, NULL, &error);
    if (!error)
        error = clBuildProgram(a->program, 0, NULL, "-w", NULL, NULL);
    if (!error)
        a->kernel = clCreateKernel(a->program, "append", &error);
    if (!error)
        a->value = clCreateBuffer(a->context, CL_MEM_USE_HOST_PTR, sizeof page, page, &error);
    if (!error)
        a->off_page =
            clCreateBuffer(a->context, CL_MEM_USE_HOST_PTR, sizeof pages - 64, pages + 16, &error);
    if (!error)
        a->image = clCreateImage(
            a->context, 0, &(cl_image_format){CL_R, CL_FLOAT},
            &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, .image_width = 500, .image_height = 500}, NULL,
            &error);
    if (!error) {
        a->shared = clSVMAlloc(a->context, 0, 64, 0);
        error = a->shared ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
    }
    if (!error)
        a->gate = clCreateUserEvent(a->context, &error);
    return error;
}

static cl_int compute(struct application *a)
{
    cl_event gates[] = {a->gate, a->gate, a->gate};
    assert_cl(clSetKernelArg(a->kernel, 0, sizeof a->value, &a->value) |
              clSetKernelArg(a->kernel, 1, 4, &(cl_uint){2}));
    cl_int error = clEnqueueTask(a->queue, a->kernel, COUNT(gates), gates, &a->done);
    assert_cl(clSetUserEventStatus(a->gate, CL_COMPLETE));
    if (!error)
        error = clWaitForEvents(1, &a->done);
    /* After a launch, a real GPU does these itself. */
    if (!error)
        error = clEnqueueTask(a->queue, a->kernel, NO_EVENTS);
    if (!error)
        error = clEnqueueReadBuffer(a->queue, a->value, CL_FALSE, 0, 4, a->shared, NO_EVENTS);
    if (!error)
        error = clEnqueueWriteBuffer(a->queue, a->value, CL_FALSE, 4, 4, a->shared, NO_EVENTS);
    cl_uint *mapped = error ? NULL
                            : clEnqueueMapBuffer(a->queue, a->value, CL_TRUE, CL_MAP_READ, 4, 4,
                                                 NO_EVENTS, &error);
    if (!error) {
        assert_int_equal(*mapped, 17);
        error = clEnqueueUnmapMemObject(a->queue, a->value, mapped, NO_EVENTS);
    }
    return error;
}

static cl_int run_with(cl_int (*work)(struct application *))
{
    struct application a = {0};
    cl_int error = create_objects(&a);
    if (!error)
        error = work(&a);
    if (a.queue)
        clFinish(a.queue);
    if (a.shared)
        clSVMFree(a.context, a.shared);
    assert_cl(
        (a.done ? clReleaseEvent(a.done) : 0) | (a.gate ? clReleaseEvent(a.gate) : 0) |
        (a.image ? clReleaseMemObject(a.image) : 0) | (a.value ? clReleaseMemObject(a.value) : 0) |
        (a.off_page ? clReleaseMemObject(a.off_page) : 0) |
        (a.kernel ? clReleaseKernel(a.kernel) : 0) | (a.program ? clReleaseProgram(a.program) : 0) |
        (a.queue ? clReleaseCommandQueue(a.queue) : 0) |
        (a.context ? clReleaseContext(a.context) : 0));
    return error;
}

static cl_int run_application(void)
{
    return run_with(compute);
}

static size_t count_of(const char *pattern)
{
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

struct holdings {
    long blocks, pages, descriptors, threads;
};

static struct holdings holdings(void)
{
    return (struct holdings){live_blocks, live_pages, (long)count_of("/proc/self/fd/*"),
                             (long)count_of("/proc/self/task/*")};
}

/* The last of a context may be released on one of the driver's threads, a moment later. */
static bool settles_to(struct holdings limit, int milliseconds)
{
    for (int i = 0; i < milliseconds; i++) {
        struct holdings now = holdings();
        if (now.blocks <= limit.blocks && now.pages <= limit.pages &&
            now.descriptors <= limit.descriptors && now.threads <= limit.threads)
            return true;
        usleep(1000);
    }
    return false;
}

/*
 * Says whether the run made that many calls. Libraries keep things from a first use, such as a
 * thread or translated code, so growth is a leak if it comes again each time the run is repeated.
 */
static bool fail_call(cl_int (*run)(void), long call, cl_int *error)
{
    for (int patience_ms = 5;; patience_ms *= 4) {
        struct holdings before = holdings();
        countdown = call;
        *error = run();
        bool failed = atomic_exchange(&countdown, 0) == 0;
        if (settles_to(before, patience_ms))
            return failed;
        struct holdings now = holdings();
        if (patience_ms > 2000)
            fail_msg("failing call %ld leaks %ld blocks, %ld pages, %ld descriptors, %ld threads",
                     call, now.blocks - before.blocks, now.pages - before.pages,
                     now.descriptors - before.descriptors, now.threads - before.threads);
    }
}

/* Returns how many runs ended in an error. */
static long fail_each_call(cl_int (*run)(void))
{
    long errors = 0;
    cl_int error;
    counting_pages = true;
    assert_cl(run());
    for (long call = 1; fail_call(run, call, &error); call++)
        errors += error != CL_SUCCESS;
    assert_cl(error);
    return errors;
}

static void each_allocation(void **state)
{
    failing_memory = true;
    long errors = fail_each_call(run_application);
    failing_memory = false;
    assert_true(errors > 20);
}

static cl_int build_with_a_new_compiler(void)
{
    const char *source = "kernel void k() {}";
    cl_int error;
    cl_program program = clCreateProgramWithSource(opencl.context, 1, &source, NULL, &error);
    if (error)
        return error;
    error = clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    assert_cl(clReleaseProgram(program) | clUnloadPlatformCompiler(opencl.platform));
    return error;
}

static void each_allocation_on_the_way_to_the_compiler(void **state)
{
    /* No back end takes part, and in a VM each new compiler takes seconds. */
    if (!is_simulated())
        skip();
    setenv("CRULLER_CACHE", "0", 1);
    failing_memory = true;
    long errors = fail_each_call(build_with_a_new_compiler);
    failing_memory = false;
    unsetenv("CRULLER_CACHE");
    assert_true(errors > 8);
}

static void each_ioctl(void **state)
{
    ioctl_error = ENOMEM;
    assert_int_equal(fail_each_call(run_application) > 0, !is_simulated());
    ioctl_error = EINTR;
    assert_int_equal(fail_each_call(run_application), 0);
    ioctl_error = EAGAIN;
    assert_int_equal(fail_each_call(run_application), 0);
    ioctl_error = 0;
}

static void a_batch_that_i915_cancels_is_no_success(void **state)
{
    dropping_batches = true;
    cl_int error = run_application();
    dropping_batches = false;
    assert_int_equal(error, dropped ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS);
}

static cl_int drop_the_first_of_many_batches(struct application *a)
{
    volatile cl_uint *host;
    assert_cl(clGetMemObjectInfo(a->value, CL_MEM_HOST_PTR, sizeof host, &host, NULL));
    assert_cl(clSetKernelArg(a->kernel, 0, sizeof a->value, &a->value) |
              clSetKernelArg(a->kernel, 1, 4, &(cl_uint){2}));
    /* This one sets up the pipeline for those after the gap. */
    assert_cl(clEnqueueTask(a->queue, a->kernel, NO_EVENTS) | clFinish(a->queue));
    dropping_batches = true;
    assert_cl(clEnqueueTask(a->queue, a->kernel, 0, NULL, &a->done) | clFlush(a->queue));
    dropping_batches = false;
    for (int i = 0; i < 2; i++) {
        cl_int refusal =
            clEnqueueNDRangeKernel(a->queue, a->kernel, 1, NULL, SIZES(1 << 21), NULL, NO_EVENTS);
        /* The driver may have seen the loss already. */
        assert_true(!refusal || (dropped && refusal == CL_OUT_OF_RESOURCES));
    }
    cl_int error = clWaitForEvents(1, &a->done);
    assert_int_equal(clFinish(a->queue), error ? CL_OUT_OF_RESOURCES : CL_SUCCESS);
    cl_uint at_the_end = *host;
    usleep(50000);
    assert_int_equal(*host, at_the_end);
    return error;
}

static void commands_that_have_failed_write_nothing_more(void **state)
{
    dropped = false;
    cl_int error = run_with(drop_the_first_of_many_batches);
    assert_int_equal(error, dropped ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation),
        cmocka_unit_test(each_allocation_on_the_way_to_the_compiler),
        cmocka_unit_test(each_ioctl),
        cmocka_unit_test(a_batch_that_i915_cancels_is_no_success),
        cmocka_unit_test(commands_that_have_failed_write_nothing_more),
    };
    /* The in-process simulator runs out of memory too, which is meant. */
    unsetenv("CRULLER_SIM_STRICT");
    return RUN_OPENCL_TESTS(tests);
}
