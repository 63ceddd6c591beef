/* The half of bench.py that runs in the VM. It prints `name<TAB>microseconds` lines. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "tests/kmod/client.h"
#include "tests/kmod/driver.h"

#define SAMPLES 201
#define MISSES 256
#define NEIGHBOURHOOD (64ul << 10)
#define CHAIN 4096

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The clients take turns, so that a busy host slows them alike. */
static void time_launches(void)
{
    static const char *const names[] = {"1 MiB mirrored", "1 GiB mirrored", "5,000 buffers bound"};
    static double times[3][SAMPLES];
    struct client clients[3] = {open_client(), open_client(), open_client()};
    mirror(&clients[0], map_anonymous(MIB), MIB, 0);
    mirror(&clients[1], map_anonymous(1024 * MIB), 1024 * MIB, 0);
    for (int i = 0; i < 5000; i++)
        create_buffer(&clients[2], PAGE, 0);

    for (int sample = 0; sample < SAMPLES; sample++) {
        for (int i = 0; i < 3; i++) {
            double start = seconds();
            assert_int_equal(run(&clients[i]), 0);
            times[i][sample] = seconds() - start;
        }
    }
    for (int i = 0; i < 3; i++) {
        qsort(times[i], SAMPLES, sizeof(double), compare);
        printf("Empty launch and wait, %s\t%.0f\n", names[i], times[i][SAMPLES / 2] * 1e6);
        close_client(&clients[i]);
    }
}

static void time_faults(void)
{
    struct client client = open_client();
    char *pages = map_anonymous(MISSES * NEIGHBOURHOOD);
    madvise(pages, MISSES * NEIGHBOURHOOD, MADV_POPULATE_WRITE);
    for (size_t i = 0; i < MISSES; i++)
        emit_miss(&client, pages + i * NEIGHBOURHOOD, CRULLER_PAGING_WRITE);
    double start = seconds();
    assert_int_equal(run_paging(&client), 0);
    printf("Page fault (64 KiB), one after another\t%.0f\n", (seconds() - start) / MISSES * 1e6);
    close_client(&client);
}

/* Each kernel runs without and then with leave to reach all of the process. */
static void launch_twice(cl_program program, const char *name, void *memory)
{
    for (cl_bool system = CL_FALSE; system <= CL_TRUE; system++) {
        cl_kernel kernel = program_kernel(program, name);
        assert_cl(clSetKernelArgSVMPointer(kernel, 0, memory));
        assert_cl(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM,
                                      sizeof system, &system));
        assert_cl(clEnqueueNDRangeKernel(opencl.queue, kernel, 1, NULL, &(size_t){16}, NULL, 0,
                                         NULL, NULL));
        assert_cl(clFinish(opencl.queue));
        assert_cl(clReleaseKernel(kernel));
    }
}

/* The chase is so long that waiting for its one page fault does not count. */
static void run_kernels(void)
{
    static const char source[] =
        "struct node { global struct node *next; ulong value; };\n"
        "kernel void chase(global struct node *nodes) {\n"
        "    global struct node *node = &nodes[get_global_id(0)];\n"
        "    ulong sum = 0;\n"
        "    for (int i = 0; i < 1 << 22; i++, node = node->next)\n"
        "        sum += node->value;\n"
        "    nodes[get_global_id(0)].value = sum;\n"
        "}\n"
        "kernel void plain(global ulong *words) { words[2 * get_global_id(0) + 1] *= 3; }\n";
    setenv("CRULLER_SVM", "system", 1);
    open_built_driver();
    cl_program program = build_program(source, NULL);
    void **nodes = clSVMAlloc(opencl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, CHAIN * 16ul, 0);
    for (size_t i = 0; i < CHAIN; i++)
        nodes[2 * i] = &nodes[2 * ((i * 5 + 1) % CHAIN)];
    launch_twice(program, "chase", (void *)nodes);
    launch_twice(program, "plain", (void *)nodes);
}

int main(void)
{
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    time_launches();
    time_faults();
    run_kernels();
    return 0;
}
