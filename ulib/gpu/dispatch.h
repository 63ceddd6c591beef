/*
 * Writes compute work into a stream. Each function returns 0 or a negative errno, and on failure
 * has written nothing.
 */
#pragma once

#include "program_binary.h"
#include "ulib/gpu/stream.h"
#include "ulib/gpu/surface.h"

/* A box of work-groups that all have one size. */
struct dispatch {
    const struct program_kernel *kernel;
    const struct allocation *code;
    uint32_t local_size[3];
    uint32_t first_group[3], end_group[3];
    uint32_t local_memory;
    const void *payload; /* cross-thread data, of the kernel's payload_size */
    const struct surface_state *surfaces;
    const uint32_t *samplers;    /* PROGRAM_SAMPLER_* bits */
    struct block *const *blocks; /* what else it may touch; null entries are skipped */
    size_t block_count;
    bool uses_shared; /* it may touch any shared virtual memory */
    bool uses_images;
    bool paged;
    bool bypasses_l3; /* its pointers do; L3 is written back whenever this changes */
};

int dispatch_groups(struct stream *stream, const struct dispatch *dispatch);

/* Makes the next dispatch wait for all earlier ones, and see what they wrote. */
static inline void dispatch_barrier(struct stream *stream)
{
    stream->pipeline.ordered = true;
}

/* Has the GPU write its clock to the qword at `offset`, once all earlier work has finished. */
int dispatch_timestamp(struct stream *stream, const struct allocation *memory, uint32_t offset);
