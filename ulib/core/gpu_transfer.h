/*
 * Copies and fills by the GPU, where that pays. A host transfer has to wait until the GPU is idle,
 * and the kernels after it wait in turn, so one that follows GPU work stays on the GPU. So does a
 * large one, for which one core cannot use all of the memory's bandwidth.
 */
#pragma once

#include "ulib/core/transfer.h"

/*
 * A copy, or with a pattern a fill. False leaves it to the host, as for whatever is not in
 * memory objects or shared allocations.
 */
bool gpu_transfer(const struct enqueue *enqueue, const struct transfer *transfer,
                  const void *pattern, size_t pattern_size, cl_int *error);
