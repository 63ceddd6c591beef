/* Checks a launch against what the kernel's code takes for granted. */
#pragma once

#include "ulib/core/range.h"

/* The GPU addresses that a kernel may reach through a buffer argument; empty for any other. */
struct reach {
    uint64_t start, size;
    bool shares_lines; /* as in svm_shares_lines */
};

struct reach reach_of(cl_kernel kernel, uint32_t index);

/* The COMPILER_VARIANT_* bits that the launch needs; 0 for the code that the build produced. */
uint32_t variant_choose(cl_kernel kernel, const struct range *range);
