/* One walker's work-groups on their way to the execution units. */
#pragma once

#include "gen9/devices.h"
#include "sim/dispatch/pool.h"
#include "sim/dispatch/watchdog.h"
#include "sim/eu/eu.h"
#include "sim/surface/surface.h"

struct launch {
    struct pool_job job;

    /* Set by the command streamer. */
    const struct gen9_device *device;
    struct eu_dispatch dispatch;
    struct bindings bindings;
    uint32_t descriptor_index;
    uint64_t scratch_offset; /* in the general heap */
    unsigned scratch_code;
    const _Atomic int *pause; /* if not null: once non-zero, no further group starts */
    uint64_t group_count;
    uint64_t hang_ns;                         /* the watchdog's limit; 0 for none */
    _Alignas(64) _Atomic uint64_t next_group; /* all before it have finished when a run returns */
    _Atomic uint64_t finished_runs;

    _Alignas(64) atomic_uint abandoned; /* the dispatch's stop flag */
    atomic_bool faulted;                /* a page-table entry was missing */
    atomic_bool failed;                 /* that, or a reported error */
    struct eu_launch *code;
    struct eu_statistics statistics; /* guarded by the lock of the bindings */

    /* These last from launch to launch. */
    struct eu_worker *worker;
    uint64_t brief_kernel, brief_group_count; /* the last launch, if too brief to be worth help */
};

/* What one host thread gives the execution units as the context of their ports. */
struct port_context {
    struct launch *launch;
    struct span recent[8];
    uint32_t generation;
    unsigned stateless_writes; /* that strict mode has noted */
    struct watchdog watchdog;
};

extern const struct eu_ports launch_ports;

/* Fetches the kernel. False if that failed; otherwise launch_end must follow. */
bool launch_begin(struct launch *launch);
/* Runs the groups from next_group on, until all have run or it is paused, abandoned or failed. */
void launch_run(struct launch *launch);
void launch_end(struct launch *launch);
void launch_write_statistics(const struct launch *launch, const char *path);

/* The end of the numbers by which a device's threads find their scratch space. */
unsigned launch_scratch_slots(const struct gen9_device *device);
