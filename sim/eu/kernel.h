/* A kernel as it is kept between launches: its flow, its steps and its translations. */
#pragma once

#include <pthread.h>

#include "sim/eu/interpreter.h"
#include "sim/eu/translation.h"

struct eu_kernel {
    struct eu_kernel *next;
    uint64_t address;
    struct lift_mode mode;
    unsigned launches;    /* that exist; guarded by the lock of the eu_kernels, as is the next */
    unsigned checked_for; /* a bit for each kind of dispatch under which it broke no rule */
    struct flow flow;
    struct interpreter plain, counting;
    bool uses_scratch;
    uint32_t spills; /* sends that flow_is_spill */

    _Atomic uint64_t heat; /* instructions interpreted since it was last translated */
    struct eu_variant *_Atomic variants;
};

struct eu_kernels {
    pthread_mutex_t lock;
    struct eu_kernel *kernels; /* the most recently launched first */
    struct translations translations;
};

/* checks.c: reports the rules that a kernel breaks under a dispatch, and says if there were none.
 */
bool eu_check_kernel(const struct flow *flow, const struct eu_dispatch *dispatch, void *context);
