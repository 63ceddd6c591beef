/*
 * What an OpenCL test needs to build a kernel, run it and get its results in a few lines:
 *
 *     cl_kernel kernel = build_kernel(SOURCE(kernel void k(global int *a, int n) { ... }), NULL);
 *     RUN(kernel, RANGE(64, 16), INOUT(numbers), VALUE(cl_int, 3));
 *
 * Every function here fails the current test on an OpenCL error.
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <CL/cl.h>
#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SOURCE(...) #__VA_ARGS__
#define assert_cl(call) assert_int_equal(call, CL_SUCCESS)

/* The first device of the first platform, open while a group of tests runs. */
extern struct opencl {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
} opencl;

int opencl_open(void **state);
int opencl_close(void **state);
#define RUN_OPENCL_TESTS(tests) cmocka_run_group_tests(tests, opencl_open, opencl_close)

cl_program build_program(const char *source, const char *options);
cl_kernel program_kernel(cl_program program, const char *name);
/* Builds a program that has one kernel. */
cl_kernel build_kernel(const char *source, const char *options);

/* A read-write buffer that starts as a copy of `data`, unless that is NULL. */
cl_mem make_buffer(size_t size, const void *data);
void read_buffer(cl_mem buffer, size_t size, void *data);

/* Unused dimensions are 0. A local size of 0 leaves the choice to the driver. */
struct range {
    size_t global[3], local[3], offset[3];
};
#define RANGE(global_size, local_size) \
    ((struct range){.global = {global_size}, .local = {local_size}})
#define RANGE_2D(width, height, local_width, local_height) \
    ((struct range){.global = {width, height}, .local = {local_width, local_height}})

struct argument {
    const void *data;
    size_t size;
    bool buffer;  /* passed in a buffer that lives for one launch */
    void *result; /* where that buffer is read back to */
};
#define IN_BYTES(pointer, bytes) ((struct argument){pointer, bytes, true, NULL})
#define INOUT_BYTES(pointer, bytes) ((struct argument){pointer, bytes, true, pointer})
#define OUT_BYTES(pointer, bytes) ((struct argument){NULL, bytes, true, pointer})
#define IN(array) IN_BYTES(array, sizeof(array))
#define INOUT(array) INOUT_BYTES(array, sizeof(array))
#define OUT(array) OUT_BYTES(array, sizeof(array))
#define VALUE(type, ...) ((struct argument){(type[]){__VA_ARGS__}, sizeof(type), false, NULL})
#define LOCAL(bytes) ((struct argument){NULL, bytes, false, NULL})

/* Launches a kernel and waits for it. Bytes of an OUT array that it leaves alone become 0xcd. */
void run_kernel(cl_kernel kernel, struct range range, const struct argument *arguments,
                size_t count);
#define RUN(kernel, range, ...)                                 \
    run_kernel(kernel, range, (struct argument[]){__VA_ARGS__}, \
               COUNT(((struct argument[]){__VA_ARGS__})))

/* Collects what the process prints in between; the caller frees the text. */
void capture_output(void);
char *captured_output(void);

/* A sequence that is the same in every run. */
uint32_t next_random(void);
void fill_random(void *data, size_t size);
