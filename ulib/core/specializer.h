/*
 * Compiles a kernel again for the values that its launches keep repeating: sizes, offsets and
 * integer arguments. This happens in the background once the kernel has done enough work to repay
 * it, and a launch uses the result only if all of those values are still the same.
 */
#pragma once

#include "ulib/core/range.h"

/* The best routine there is for a launch that `general` could run. Thread-safe. */
const struct routine *specializer_choose(cl_kernel kernel, const struct range *range,
                                         const struct routine *general);
