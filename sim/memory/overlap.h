/*
 * Strict mode's watch on walkers that silicon would overlap, since no CS stall parts them. It knows
 * whole surfaces, and a few of the addresses that stateless messages touch. Calls must not overlap
 * in time.
 */
#pragma once

#include <stdint.h>

struct overlap {
    unsigned count;   /* of `written`; ranges past its room are forgotten */
    unsigned earlier; /* how many of them earlier launches wrote */
    struct written_range {
        uint64_t address, size;
    } written[256];
};

static inline void overlap_drain(struct overlap *overlap)
{
    overlap->count = overlap->earlier = 0;
}

static inline void overlap_begin_launch(struct overlap *overlap)
{
    overlap->earlier = overlap->count;
}

void overlap_write(struct overlap *overlap, uint64_t address, uint64_t size);
void overlap_read(const struct overlap *overlap, uint64_t address, uint64_t size);
