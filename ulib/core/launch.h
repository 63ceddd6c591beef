/* The command that runs a kernel. */
#pragma once

#include "ulib/core/range.h"

/* All arguments are set and the range is valid. */
cl_int enqueue_launch(const struct enqueue *enqueue, cl_kernel kernel, const struct range *range);
