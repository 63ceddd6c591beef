/* OpenCL on the driver in the build tree, which $BUILD names. */
#pragma once

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/opencl.h"

static inline void open_built_driver(void)
{
    char path[PATH_MAX];
    const char *build = getenv("BUILD");
    snprintf(path, sizeof path, "%s/cruller.icd", build ? build : "build");
    setenv("OCL_ICD_VENDORS", path, 1);
    setenv("CRULLER_DEVICE", "kmod", 1);
    opencl_open(NULL);
}
