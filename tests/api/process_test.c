/*
 * The application notices nothing of the compiler's process, whatever it does with its own. Each
 * case runs in a child that has not used OpenCL before, and whose helpers are told by a mark in
 * their environment.
 */
#include "tests/api/handles.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static char mark[64];

static bool file_holds(const char *process, const char *name, const char *text)
{
    static char bytes[1 << 16];
    char path[64];
    snprintf(path, sizeof path, "%s/%s", process, name);
    int file = open(path, O_RDONLY);
    ssize_t size = file < 0 ? 0 : read(file, bytes, sizeof bytes);
    if (file >= 0)
        close(file);
    return size > 0 && memmem(bytes, (size_t)size, text, strlen(text) + 1);
}

/* The id of a living compiler that this test started, or 0. */
static pid_t find_helper(void)
{
    glob_t processes;
    pid_t found = 0;
    assert_int_equal(glob("/proc/[0-9]*", 0, NULL, &processes), 0);
    for (size_t i = 0; i < processes.gl_pathc && !found; i++)
        if (file_holds(processes.gl_pathv[i], "cmdline", "/cruller-compiler") &&
            file_holds(processes.gl_pathv[i], "environ", mark))
            found = (pid_t)strtol(processes.gl_pathv[i] + strlen("/proc/"), NULL, 10);
    globfree(&processes);
    return found;
}

static void await_no_helper(void)
{
    for (int i = 0; i < 2000 && find_helper(); i++)
        usleep(10000);
    assert_int_equal(find_helper(), 0);
}

static void *build(void *unused)
{
    assert_cl(clReleaseKernel(build_kernel(APPEND_SOURCE, NULL)));
    return unused;
}

static int status_of_child(void (*scenario)(void))
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        scenario();
        exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static void run_scenario(void **state)
{
    assert_int_equal(status_of_child((void (*)(void))*state), 0);
    await_no_helper();
}

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
    signals++;
}

static void there_is_no_child_and_no_signal(void)
{
    signal(SIGCHLD, count_signal);
    opencl_open(NULL);
    build(NULL);
    assert_int_not_equal(find_helper(), 0);
    assert_true(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
    assert_cl(clUnloadPlatformCompiler(opencl.platform));
    await_no_helper();
    assert_int_equal(signals, 0);
    signal(SIGCHLD, SIG_IGN);
    build(NULL);
}

static void descriptors_are_closed_and_reused(void)
{
    opencl_open(NULL);
    int first = dup(0), ends[2];
    close(first);
    build(NULL);
    for (int descriptor = first; descriptor < first + 32; descriptor++)
        close(descriptor);
    assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
    for (int i = 0; i < 8; i++)
        assert_true(dup(ends[1]) >= 0);
    assert_int_equal(chdir("/"), 0);
    build(NULL);
    assert_true(read(ends[0], &(char){0}, 1) == -1 && errno == EAGAIN);
}

static void build_in_a_new_context(void)
{
    opencl_open(NULL);
    build(NULL);
}

static void build_in_the_inherited_context(void)
{
    build(NULL);
}

static void parent_and_child_both_build(void)
{
    build_in_a_new_context();
    pid_t helper = find_helper();
    assert_int_equal(status_of_child(build_in_the_inherited_context), 0);
    build(NULL);
    assert_int_equal(kill(helper, 0), 0);
}

static void *build_and_print(void *unused)
{
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(global float *x) {
                                        if (get_global_id(0) == 0)
                                            printf("%.1f", sin(*x));
                                    }),
                                    NULL);
    capture_output();
    RUN(kernel, RANGE(1 << 16, 0), IN(((float[]){0.5f})));
    char *output = captured_output();
    assert_string_equal(output, "0.5");
    free(output);
    assert_cl(clReleaseKernel(kernel));
    return unused;
}

/* Releasing a queue has the driver's own thread look for the launch's end, and want to print. */
static void the_application_holds_stdout(void)
{
    opencl_open(NULL);
    cl_kernel kernel = build_kernel(SOURCE(kernel void k(void) { printf("said"); }), NULL);
    capture_output();
    flockfile(stdout);
    assert_cl(clEnqueueTask(opencl.queue, kernel, NO_EVENTS));
    assert_cl(clReleaseCommandQueue(make_queue(0, CL_QUEUE_PRIORITY_MED_KHR)));
    usleep(100000);
    assert_cl(clFinish(opencl.queue));
    funlockfile(stdout);
    char *output = captured_output();
    assert_string_equal(output, "said");
    free(output);
    assert_cl(clReleaseKernel(kernel));
}

static void a_thread_with_a_small_stack_builds(void)
{
    opencl_open(NULL);
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    assert_int_equal(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN + 16384), 0);
    assert_int_equal(pthread_create(&thread, &attributes, build_and_print, NULL), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    build(NULL);
}

static void *kill_helper(void *unused)
{
    pid_t helper;
    while (!(helper = find_helper()))
        usleep(1000);
    kill(helper, SIGKILL);
    return unused;
}

static void a_killed_compiler_fails_one_build(void)
{
    opencl_open(NULL);
    /* Each macro doubles the one before, which keeps the preprocessor busy for a long time. */
    char source[4096] = "#define M0 +1\n", *end = source + strlen(source);
    for (int i = 1; i <= 26; i++)
        end += sprintf(end, "#define M%d M%d M%d\n", i, i - 1, i - 1);
    sprintf(end, "#if M26\n#endif\n");
    cl_program program = make_program(source);
    pthread_t killer;
    assert_int_equal(pthread_create(&killer, NULL, kill_helper, NULL), 0);
    assert_fails(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    assert_non_null(strstr(build_log(program), "killed"));
    assert_cl(clReleaseProgram(program) | pthread_join(killer, NULL));
    build(NULL);
}

static void build_and_die(void)
{
    build_in_a_new_context();
    /* This child keeps the socket open, so the helper has to watch the process itself. */
    if (fork() == 0) {
        await_no_helper();
        _exit(0);
    }
    raise(SIGKILL);
}

static void the_helper_dies_with_a_killed_parent(void)
{
    assert_int_equal(WTERMSIG(status_of_child(build_and_die)), SIGKILL);
}

static void exit_with_work_in_flight(void)
{
    opencl_open(NULL);
    static cl_kernel kernel;
    static cl_mem value;
    kernel = build_kernel(APPEND_SOURCE, NULL);
    value = make_buffer(4, NULL);
    for (int i = 0; i < 2000; i++)
        assert_cl(clReleaseEvent(append(opencl.queue, kernel, value, 1, NULL)));
    assert_cl(clEnqueueFillBuffer(opencl.queue, value, "a", 1, 0, 4, NO_EVENTS));
}

/* The second `dlclose` gives up the loader's reference. */
static void dlclose_with_work_in_flight(void)
{
    exit_with_work_in_flight();
    Dl_info driver;
    assert_true(dladdr(opencl.device, &driver));
    void *library = dlopen(driver.dli_fname, RTLD_NOW | RTLD_NOLOAD);
    assert_non_null(library);
    dlclose(library);
    dlclose(library);
    assert_cl(clFinish(opencl.queue));
}

#define SCENARIO(name) {#name, run_scenario, NULL, NULL, (void *)name}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENARIO(there_is_no_child_and_no_signal),   SCENARIO(descriptors_are_closed_and_reused),
        SCENARIO(parent_and_child_both_build),       SCENARIO(a_thread_with_a_small_stack_builds),
        SCENARIO(a_killed_compiler_fails_one_build), SCENARIO(the_helper_dies_with_a_killed_parent),
        SCENARIO(exit_with_work_in_flight),          SCENARIO(dlclose_with_work_in_flight),
        SCENARIO(the_application_holds_stdout),
    };
    snprintf(mark, sizeof mark, "PROCESS_TEST=%d", getpid());
    if (putenv(mark) || setenv("CRULLER_CACHE", "0", 1))
        return 1;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
