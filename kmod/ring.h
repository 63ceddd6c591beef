/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A hardware context: its image, and the ring of privileged commands that runs its jobs. */
#ifndef CRULLER_RING_H
#define CRULLER_RING_H

#include "ggtt.h"

#define CRULLER_RING_SLOTS 64
/* A preempted context may still stand in the slot of its last finished job. */
#define CRULLER_RING_JOBS (CRULLER_RING_SLOTS - 2)

struct cruller_ring {
	struct cruller_global memory;
	dma_addr_t page_tables;
};

enum cruller_batch {
	CRULLER_BATCH_NONE,
	CRULLER_BATCH_USER,		/* in the PPGTT */
	CRULLER_BATCH_PRIVILEGED,	/* in the GGTT */
};

int cruller_ring_init(struct cruller_device *device, struct cruller_ring *ring,
		      dma_addr_t page_tables);
void cruller_ring_rewind(struct cruller_device *device, struct cruller_ring *ring);
void cruller_ring_emit(struct cruller_device *device, struct cruller_ring *ring, u64 job,
		       enum cruller_batch kind, u64 address);
u64 cruller_ring_prepare(struct cruller_ring *ring, u64 last_job);
u64 cruller_ring_finished(struct cruller_ring *ring);

void cruller_emit_pipe_control(u32 **next, u32 flags);

#endif
