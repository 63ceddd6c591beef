/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The layer that knows registers and commands. It has no locks: callers take turns. */
#ifndef CRULLER_HARDWARE_H
#define CRULLER_HARDWARE_H

#include "memory.h"

/* power.c: wake and sleep may be called atomically. */
struct cruller_power {
	u32 slowest, fastest;	/* clock ratios, in 50/3 MHz */
	u32 timestamp_hz;
	bool rc6;
};

int cruller_power_init(struct cruller_device *device);
int cruller_power_wake(struct cruller_device *device);
void cruller_power_sleep(struct cruller_device *device);
void cruller_power_fini(struct cruller_device *device);

/* settings.c: needs an awake GPU. */
int cruller_settings_read_fuses(struct cruller_device *device);
void cruller_settings_apply(struct cruller_device *device);
void cruller_settings_emit(struct cruller_device *device, u32 **next);
u32 cruller_settings_power_state(struct cruller_device *device);

/* ring.c */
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
void cruller_emit_load(u32 **next, u32 reg, u32 value);
void cruller_emit_pipe_control(u32 **next, u32 flags);

/* golden.c */
int cruller_golden_init(struct cruller_device *device);
void cruller_golden_fini(struct cruller_device *device);

/* engine.c: needs an awake GPU. */
enum cruller_event {
	CRULLER_EVENT_NONE,
	CRULLER_EVENT_STARTED,		/* the submitted context runs, in place of any other */
	CRULLER_EVENT_COMPLETED,	/* the running context reached its ring's tail */
};

/* These sleep. */
void cruller_engine_start(struct cruller_device *device);
bool cruller_engine_freeze(struct cruller_device *device);
void cruller_engine_thaw(struct cruller_device *device);
int cruller_engine_reset(struct cruller_device *device, bool whole_gpu);
int cruller_engine_invalidate_tlb(struct cruller_device *device);

void cruller_engine_submit(struct cruller_device *device, u64 descriptor);
enum cruller_event cruller_engine_next_event(struct cruller_device *device);
bool cruller_engine_take_fault(struct cruller_device *device, u64 *address);
bool cruller_engine_take_error(struct cruller_device *device);
u64 cruller_engine_timestamp(struct cruller_device *device);

/* These also work on a sleeping GPU. */
void cruller_engine_set_interrupts(struct cruller_device *device, bool enabled);
u32 cruller_engine_take_interrupts(struct cruller_device *device);

#endif
