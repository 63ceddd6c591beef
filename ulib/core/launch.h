/* The command that runs a kernel. */
#pragma once

#include "ulib/core/kernel.h"

/* Dimensions past the last have sizes of 1 and an offset of 0. */
struct range {
    uint32_t dimensions;
    uint64_t offset[3], global[3];
    uint32_t local[3];
    size_t transfer_size; /* for the profile, if the launch stands for a copy or a fill */
};

/* Fills in `local` for an application that leaves it to the driver. */
void launch_choose_local_size(cl_kernel kernel, struct range *range);

/* All arguments are set and the range is valid. */
cl_int enqueue_launch(const struct enqueue *enqueue, cl_kernel kernel, const struct range *range);
