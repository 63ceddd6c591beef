/* Gives the meaning of a Gen9 instruction as vector operations. */
#pragma once

#include "sim/eu/flow.h"
#include "sim/eu/lift/ir.h"

/* What a kernel's operations depend on besides its code. */
struct lift_mode {
    bool float_denormals; /* the interface descriptor lets cr0 keep them */
    bool strict;
    bool has_avx512; /* the operations are for host code that may use it */
};

/*
 * Lifts instruction number `index` of the flow, which is in `block`. The first of a block also does
 * what happens on arrival there; the last ends with a way out, or with a failure. `may_wait` has a
 * bit for each join at which channels can be waiting on arrival, or is NULL if that is not known.
 */
void lift_instruction(struct ir *ir, const struct flow *flow, const struct flow_block *block,
                      uint32_t index, struct lift_mode mode, const uint64_t *may_wait);
