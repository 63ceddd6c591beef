/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The render engine's registers. The GPU must be awake, and callers take turns. */
#ifndef CRULLER_ENGINE_H
#define CRULLER_ENGINE_H

#include <linux/types.h>

struct cruller_device;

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
