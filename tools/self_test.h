/* Builds and runs one kernel on the first device, by way of the ICD loader as a program would. */
#pragma once

#include <stdbool.h>

struct self_test {
    bool passed, lacks_loader;
    char device[128], driver_version[64];
    char failure[512]; /* a clause */
};

/* Runs in a process of its own, so that a crash or a hang is only a failure. */
struct self_test self_test_run(void);
