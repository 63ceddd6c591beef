/* The GPU that this process uses, and the back end that reaches it. */
#pragma once

#include "gen9/devices.h"
#include "ulib/backend/backend.h"

struct gpu {
    const struct backend *backend;
    struct backend_gpu found; /* with every figure filled in */
    const struct gen9_device *model;
};

static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

static inline uint64_t divide_up(uint64_t value, uint64_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

static inline unsigned log2_up(uint64_t value)
{
    return value <= 1 ? 0 : 64 - (unsigned)__builtin_clzll(value - 1);
}
