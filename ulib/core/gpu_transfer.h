/*
 * Copies and fills of buffers, by the GPU where that pays. A host transfer has to wait until the
 * GPU is idle, and the kernels after it wait in turn, so one that follows GPU work stays on the
 * GPU. So does a large one, for which one core cannot use all of the memory's bandwidth. Any other
 * goes to the host, as does whatever the kernels cannot do.
 */
#pragma once

#include "ulib/core/memory.h"

/* The transfer is one row, from `held[0]` to `held[1]`. */
cl_int enqueue_buffer_copy(const struct enqueue *enqueue, const struct transfer *transfer);
/* The transfer is one row of `held[0]`. */
cl_int enqueue_buffer_fill(const struct enqueue *enqueue, const struct transfer *transfer,
                           const void *pattern, size_t pattern_size);
