/* Runs one function, written once in the C that OpenCL shares, on the host and on the device at
 * each SIMD width. A work-item's result is function(its own input, another input, a uniform
 * number). */
#pragma once

#include "tests/support/opencl.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/types.h>

#define ITEMS 120
#define GROUP 40 /* leaves a partly filled thread at SIMD16 and SIMD32 */

typedef unsigned char uchar;

static inline void compare_with_host(ulong (*function)(ulong, ulong, uint), const char *body)
{
    ulong inputs[ITEMS + 1] = {0, UINT64_MAX, 1ul << 63, 1ul << 31, UINT32_MAX, 1, INT64_MAX};
    ulong results[ITEMS];
    fill_random(inputs + 7, sizeof inputs - 7 * sizeof *inputs);
    for (int width = 8; width <= 32; width *= 2) {
        char *source;
        assert_true(asprintf(&source,
                             "ulong f(ulong x, ulong y, uint n) %s\n"
                             "__attribute__((intel_reqd_sub_group_size(%d)))\n"
                             "kernel void k(global ulong *in, global ulong *out, uint n) {\n"
                             "    size_t i = get_global_id(0);\n"
                             "    out[i] = f(in[i], in[i + 1], n);\n"
                             "}\n",
                             body, width) > 0);
        cl_kernel kernel = build_kernel(source, "");
        for (uint n = 0; n < 12; n += 5) {
            RUN(kernel, RANGE(ITEMS, GROUP), IN(inputs), OUT(results), VALUE(cl_uint, n));
            for (int i = 0; i < ITEMS; i++)
                assert_int_equal(results[i], function(inputs[i], inputs[i + 1], n));
        }
        assert_cl(clReleaseKernel(kernel));
        free(source);
    }
}

#define EXPANDED_SOURCE(...) SOURCE(__VA_ARGS__)

/* Defines the test `name` from the body of a function of x, y and n. */
#define ON_HOST_AND_DEVICE(name, ...)                                    \
    static ulong name##_on_host(ulong x, ulong y, uint n)                \
    {                                                                    \
        (void)x, (void)y, (void)n;                                       \
        __VA_ARGS__                                                      \
    }                                                                    \
    static void name(void **state)                                       \
    {                                                                    \
        (void)state;                                                     \
        compare_with_host(name##_on_host, EXPANDED_SOURCE(__VA_ARGS__)); \
    }
