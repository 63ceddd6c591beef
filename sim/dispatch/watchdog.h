/* Tells an endless kernel from a long one, for the fronts that have no kernel driver to do it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Between two looks at a thread, since the CPU clock takes a system call. */
#define WATCHDOG_CYCLES (1 << 22)

/* One host thread's, for one launch. Starts as zeros. */
struct watchdog {
    uint64_t progress, cycles, cpu_ns; /* when the wait for a finished group began */
};

/* The limit that CRULLER_SIM_HANG_SECONDS gives, in nanoseconds; 0 for none. */
uint64_t watchdog_limit(void);

/*
 * Takes the `cycles` of a thread that is still running, and a count that changes whenever another
 * host thread finishes groups.
 */
bool watchdog_expired(struct watchdog *watchdog, uint64_t limit_ns, uint64_t cycles,
                      uint64_t progress);
