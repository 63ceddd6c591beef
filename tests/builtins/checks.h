/*
 * Kernels that check themselves. The body gets `i`, the local id; `zero`, which the compiler cannot
 * know; `buffer` and `shared`, zeroed ints in global and in local memory; and CHECK(condition),
 * where a vector condition must hold in every lane.
 */
#pragma once

#include "tests/support/opencl.h"

#define CHECKS_MEMORY_INTS 1024

/* Runs the body in one work-group, and fails with the text of the first check that was false. */
void run_checks(const char *body, size_t work_items, const char *options);
#define CHECKS(work_items, options, ...) run_checks(#__VA_ARGS__, work_items, options)
