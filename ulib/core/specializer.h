/*
 * Compiles a kernel again for the values that its launches keep repeating: sizes, offsets and
 * integer arguments. This happens in the background once the kernel has done enough work to repay
 * it, and a launch uses the result only if all of those values are still the same.
 */
#pragma once

#include "ulib/core/executable.h"

/* A launch's value for a field of at most 8 bytes. False if it must not be relied on. */
typedef bool field_reader(const void *launch, const struct program_field *field, uint64_t *value);

struct launch_values {
    field_reader *read;
    const void *launch;
    uint64_t items;
};

/* The best routine there is for a launch that `general` could run. Thread-safe. */
const struct routine *specializer_choose(struct executable *executable, uint32_t kernel,
                                         const struct routine *general,
                                         const struct launch_values *values);
