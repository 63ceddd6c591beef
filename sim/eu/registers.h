/*
 * Everything that an instruction can read or write, as one block of bytes. Lifted code addresses it
 * by offset; the interpreter keeps it in memory, translated code mostly in host registers.
 */
#pragma once

#include <stddef.h>

#include "gen9/isa.h"

enum {
    EU_GENERAL_BYTES = GEN_REGISTER_COUNT * GEN_REGISTER_BYTES,
    EU_MAX_OPERAND_BYTES = 256, /* from a region's first byte to its last */
    EU_MAX_JOINS = 16384,
    /* What registers, local memory and undefined bytes hold: a large float, a wild address. */
    EU_POISON = 0x7b,
};

struct eu_registers {
    uint8_t general[EU_GENERAL_BYTES];
    uint8_t overrun[EU_MAX_OPERAND_BYTES]; /* where an indirect operand past r127 lands */
    int64_t integer_accumulator[32];       /* a full-precision cell per channel */
    uint8_t float_accumulator[2 * GEN_REGISTER_BYTES];
    uint16_t address[16];
    uint32_t flags[4]; /* f0 and f1, and room for an access that runs past them */
    uint32_t control[4];
    uint32_t state[4]; /* sr0: the seat, nothing, then the dispatch mask twice */
    uint32_t notification[3];

    uint32_t barrier;   /* r0.2 as dispatched */
    uint32_t active;    /* the channels whose own instruction pointer is the thread's */
    uint32_t signalled; /* barrier messages not yet waited for */
    uint64_t cycles;    /* the least that silicon would have spent in loops so far */
    /* The other channels, by the place at which they wait. */
    uint32_t waiting[EU_MAX_JOINS];
};

#define EU_REGISTER(member) ((uint32_t)offsetof(struct eu_registers, member))
#define EU_DISPATCH_MASK EU_REGISTER(state[2])

static inline uint32_t eu_channel_mask(unsigned count)
{
    return (uint32_t)((UINT64_C(1) << count) - 1);
}
