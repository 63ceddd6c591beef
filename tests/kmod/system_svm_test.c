/* With CRULLER_SVM=system, kernels follow plain pointers into memory that nobody has announced. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/kmod/client.h"
#include "tests/kmod/driver.h"

#define SPARSE_SIZE (64ull << 30)
#define SPARSE_NODES 64
#define WORKING_SET (512 * MIB)

struct node {
    struct node *next;
    cl_long value;
};

/* clang-format off */
static const char source[] = SOURCE(
    struct node {
        global struct node *next;
        long value;
    };

    /* Leaves the running total in each node. */
    kernel void walk(global struct node *node) {
        for (long total = 0; node; node = node->next)
            node->value = total += node->value;
    }

    kernel void touch(global uint *global *pages) {
        (*pages)[get_global_id(0) * 1024] += get_global_id(0);
    }

    struct __attribute__((packed)) unaligned {
        long value;
    };
    kernel void straddle(global struct unaligned *global *place) {
        (*place)->value += 0x0101010101010101;
    }
);
/* clang-format on */

static cl_program program;
static char notice[512];

static void take_notice(const char *text, const void *data, size_t size, void *user)
{
    snprintf(notice, sizeof notice, "%s", text);
}

static void open_context(void)
{
    opencl.context = clCreateContext(NULL, 1, &opencl.device, take_notice, NULL, NULL);
    opencl.queue = clCreateCommandQueueWithProperties(opencl.context, opencl.device, NULL, NULL);
    program = build_program(source, "-cl-std=CL3.0");
}

static cl_event launch(const char *name, const void *pointer, size_t size)
{
    cl_kernel kernel = program_kernel(program, name);
    cl_event event;
    assert_cl(clSetKernelArgSVMPointer(kernel, 0, pointer));
    assert_cl(clEnqueueNDRangeKernel(opencl.queue, kernel, 1, NULL, &size, NULL, 0, NULL, &event));
    assert_cl(clFlush(opencl.queue));
    assert_cl(clReleaseKernel(kernel));
    return event;
}

static cl_int outcome(cl_event event)
{
    cl_int error = clWaitForEvents(1, &event);
    assert_cl(clReleaseEvent(event));
    return error;
}

static long resident_kib(void)
{
    long pages = 0;
    char text[128] = "";
    int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    assert_true(read(file, text, sizeof text - 1) > 0);
    close(file);
    pages = strtol(strchr(text, ' '), NULL, 10);
    return pages * (long)(PAGE / 1024);
}

static void walks_every_kind_of_memory(void **state)
{
    static struct node in_static_data;
    struct node on_stack, *on_heap = malloc(sizeof *on_heap);
    assert_cl(outcome(launch("walk", &(struct node){0}, 1)));

    char path[] = "/tmp/nodes-XXXXXX";
    int file = mkstemp(path);
    unlink(path);
    assert_int_equal(ftruncate(file, PAGE), 0);
    struct node *in_file = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    char *sparse = map_anonymous(SPARSE_SIZE);
    madvise(sparse, SPARSE_SIZE, MADV_NOHUGEPAGE);

    struct node *nodes[SPARSE_NODES + 4] = {on_heap, &on_stack, &in_static_data, in_file};
    for (size_t i = 0; i < SPARSE_NODES; i++)
        nodes[4 + i] = (struct node *)(sparse + i * (SPARSE_SIZE / SPARSE_NODES) + i * 48);
    /* The last node is never touched by the CPU, and is all zeros. */
    for (size_t i = 0; i + 1 < COUNT(nodes); i++)
        *nodes[i] = (struct node){nodes[i + 1], 1};

    long before = resident_kib();
    assert_cl(outcome(launch("walk", nodes[0], 1)));
    assert_in_range(resident_kib() - before, 0, COUNT(nodes) * 128);
    for (size_t i = 0; i < COUNT(nodes); i++)
        assert_int_equal(nodes[i]->value, i + (i + 1 < COUNT(nodes)));
    struct node stored;
    assert_int_equal(read(file, &stored, sizeof stored), sizeof stored);
    assert_int_equal(stored.value, 0);
    munmap(sparse, SPARSE_SIZE);
    munmap(in_file, PAGE);
    close(file);
    free(on_heap);
}

static void an_access_may_straddle_neighbourhoods(void **state)
{
    char *pages = map_anonymous(2 * MIB), *place = pages + MIB - (uintptr_t)pages % MIB - 3;
    assert_cl(outcome(launch("straddle", &place, 1)));
    assert_memory_equal(place, "\1\1\1\1\1\1\1\1", 8);
    munmap(pages, 2 * MIB);
}

static void a_large_working_set_survives_fork_and_munmap(void **state)
{
    volatile uint32_t *words = map_anonymous(WORKING_SET);
    const size_t pages = WORKING_SET / PAGE;
    cl_event event = launch("touch", &words, pages);
    AWAIT(words[PAGE_WORDS] || words[(pages - 1) * PAGE_WORDS]);
    write_file(TRACING "trace", "");
    write_file(TRACING "set_event", "cruller:cruller_job_done");
    pid_t child = start_child();
    if (!child)
        _exit(0);
    munmap(memset(map_anonymous(MIB), 1, MIB), MIB);
    /* Neither has waited for the kernel. */
    assert_int_equal(count_events(NULL, "job_done", ""), 0);
    expect_success(child);
    assert_cl(outcome(event));
    assert_int_not_equal(count_events(NULL, "job_done", ""), 0);
    for (size_t page = 0; page < pages; page++)
        assert_int_equal(words[page * PAGE_WORDS], page);
    munmap((void *)words, WORKING_SET);
}

static void expect_failure_at(struct node *invalid, size_t offset)
{
    char address[32];
    open_context();
    assert_int_equal(outcome(launch("walk", &(struct node){invalid, 1}, 1)),
                     CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    snprintf(address, sizeof address, "%zx", (uintptr_t)invalid + offset);
    AWAIT(strstr(notice, address));
}

static void an_invalid_pointer_fails_and_is_reported(void **state)
{
    struct node *read_only = map_anonymous(PAGE);
    mprotect(read_only, PAGE, PROT_READ);
    expect_failure_at(read_only, offsetof(struct node, value));
    assert_int_equal(read_only->value, 0);
    expect_failure_at((struct node *)WILD_ADDRESS, 0);
}

/* A busy host may keep the thread from looking until the module's patience ends, so it retries. */
static void a_waiting_thread_gives_up_without_a_reset(void **state)
{
    for (int attempt = 0; attempt < 5; attempt++) {
        start_tracing();
        expect_failure_at((struct node *)WILD_ADDRESS, 0);
        assert_int_equal(count_events(NULL, "fault", ""), 1);
        if (!count_events(NULL, "reset", ""))
            return;
    }
    fail_msg("only a reset ends the kernel");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(walks_every_kind_of_memory),
        cmocka_unit_test(an_access_may_straddle_neighbourhoods),
        cmocka_unit_test(a_large_working_set_survives_fork_and_munmap),
        cmocka_unit_test(an_invalid_pointer_fails_and_is_reported),
        cmocka_unit_test(a_waiting_thread_gives_up_without_a_reset),
    };
    setenv("CRULLER_SVM", "system", 1);
    open_built_driver();
    open_context();
    return RUN_TESTS(tests, argv);
}
