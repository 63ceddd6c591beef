// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Instantiates the events of trace.h. Sparse cannot follow the kernel's macros for that. */
#ifndef __CHECKER__
#define CREATE_TRACE_POINTS
#include "trace.h"
#endif
