/* The work-items of a launch, and their division into work-groups. */
#pragma once

#include "ulib/core/kernel.h"

/* Dimensions past the last have sizes of 1 and an offset of 0. */
struct range {
    uint32_t dimensions;
    uint64_t offset[3], global[3];
    uint32_t local[3];
    size_t transfer_size; /* if the launch stands for a copy or a fill */
};

static inline uint64_t range_items(const struct range *range)
{
    return range->global[0] * range->global[1] * range->global[2];
}

/* Fills in `local` for an application that leaves it to the driver. */
void range_choose_local_size(cl_kernel kernel, struct range *range);
