/* Gives the meaning of a Gen9 instruction as vector operations. */
#pragma once

#include "sim/eu/flow.h"
#include "sim/eu/lift/ir.h"
#include "sim/eu/registers.h"

/* What a kernel's operations depend on besides its code. */
struct lift_mode {
    bool float_denormals; /* the interface descriptor lets cr0 keep them */
    bool strict;
    bool has_avx512;  /* the operations are for host code that may use it */
    uint8_t channels; /* every thread is dispatched with so many; 0 if that is not known */
};

static inline uint32_t lift_possible_channels(struct lift_mode mode)
{
    return mode.channels ? eu_channel_mask(mode.channels) : UINT32_MAX;
}

/* Of an instruction's first `lanes`, enough to hold all those that can ever be enabled. */
static inline unsigned lift_lanes_needed(const struct isa_instruction *isa, unsigned lanes,
                                         struct lift_mode mode)
{
    while (lanes > 1 && mode.channels && !isa->no_mask &&
           isa->first_channel + lanes / 2 >= mode.channels)
        lanes /= 2;
    return lanes;
}

/*
 * Lifts instruction number `index` of the flow, which is in `block`. The first of a block also does
 * what happens on arrival there; the last ends with a way out, or with a failure. `may_wait` has a
 * bit for each join at which channels can be waiting on arrival, or is NULL if that is not known.
 */
void lift_instruction(struct ir *ir, const struct flow *flow, const struct flow_block *block,
                      uint32_t index, struct lift_mode mode, const uint64_t *may_wait);
