/*
 * Execution units with a small memory of their own and no command streamer.
 *
 * A thread starts with its channels' local ids as words in r1 and r2, and `inputs` in r3 to r10.
 * Surface 0 is `buffer`, up to `buffer_size`; surface 1 is `outputs`. The pages of `buffer` lie at
 * RIG_BUFFER in the GPU's address space, but are handed out one by one; all else there is unmapped.
 */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "sim/eu/eu.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define FOR_EACH_TIER(name) for (const char *const *name = rig_tiers; *name; name++)

enum {
    RIG_BUFFER = 0x200000,
    RIG_BUFFER_BYTES = 0x4000,
    RIG_OUTPUT_REGISTERS = 16
};

struct rig {
    struct eu_dispatch dispatch;
    atomic_uint stop, generation;
    uint32_t buffer_size;
    uint32_t *large, large_size; /* surface 2, if a test supplies it; mapped in one piece */
    unsigned row_length;         /* unless 0, local ids start again after so many */
    bool bare;                   /* leave the program as it is */
    _Alignas(64) uint32_t inputs[8][8];
    _Alignas(64) uint32_t buffer[RIG_BUFFER_BYTES / 4];
    _Alignas(64) uint32_t outputs[RIG_OUTPUT_REGISTERS][8]; /* r20 on, of the last thread to end */
    struct eu_statistics statistics;
    char reports[1024]; /* names of rules, each followed by a space */
    char error[256];
};

/* Values of CRULLER_SIM_TIER, up to a NULL. Any other name lets the heat decide. */
extern const char *const rig_tiers[];

/* One strict SIMD16 thread, with a barrier, 1 KiB of local memory and 1 KiB of scratch. */
struct rig *rig_reset(void);

/* Unless the rig is bare, the program is followed by code that saves the outputs and ends it. */
enum eu_result rig_run(struct rig *rig, const char *tier, const char *program);
/* The same, and fails the test on any error or report. */
void rig_run_cleanly(struct rig *rig, const char *tier, const char *program);

#define END_THREAD "(W) mov (8) r127:ud r0:ud; (W) send (8) null r127 0x27 0x02000010 {EOT}; "
#define BARRIER                                                                                   \
    "(W) and (8) r126:ud r0.2<0;1,0>:ud 0x8f000000:ud; (W) send (1) null r126 3 0x02000004; (W) " \
    "wait n0.0:ud; "
