/* The facts about a machine that a bug report needs, on the standard output. */
#pragma once

#include "ulib/backend/probe.h"

void bug_report_print_machine(const char *root, const struct probe_gpu *gpus, size_t count);
/* Only the lines about GPUs and the IOMMU. */
void bug_report_print_kernel_log(void);
