/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Decides which context the GPU runs, and takes it back from those that misbehave. */
#ifndef CRULLER_SCHEDULER_H
#define CRULLER_SCHEDULER_H

#include <linux/interrupt.h>

#include "context.h"

struct cruller_scheduler {
	spinlock_t lock;		/* guards all below, and the engine's registers */
	struct list_head queue;		/* contexts with unfinished jobs, next turn first */
	u64 floor_ns[CRULLER_PRIORITIES];	/* the least time used by a share in the queue */

	/* Each of these three holds a reference. */
	struct cruller_context *pending;	/* submitted, and not yet started */
	struct cruller_context *active;		/* running */
	struct cruller_context *last;		/* left last; its save may not be over */
	struct cruller_context idle;		/* runs nothing, and so ends any other */
	ktime_t started, charged;		/* when active started, and was last charged */
	unsigned long stalled_since;		/* jiffies */
	unsigned long used_at;			/* jiffies */

	bool awake;
	bool paused;			/* no context may run */
	bool off;			/* the registers must not be touched */
	int error;			/* the GPU is lost, and this is why */
	bool wants_reset;		/* unless the hardware moves on first */
	bool idle_hung;			/* in the last reset, with no progress since */
	bool borrowed;			/* the holder of reset_lock needs the GPU awake */

	struct mutex reset_lock;	/* keeps resets and TLB invalidations apart */
	struct timer_list tick;
	struct work_struct reset_work;
	struct workqueue_struct *resets, *cleanups, *pollers;
};

int cruller_scheduler_init(struct cruller_device *device);
void cruller_scheduler_fini(struct cruller_device *device);
void cruller_scheduler_start(struct cruller_device *device);
void cruller_scheduler_stop(struct cruller_device *device, int error);
irqreturn_t cruller_scheduler_interrupt(int irq, void *data);
int cruller_scheduler_timestamp(struct cruller_device *device, u64 *ticks);

int cruller_scheduler_queue(struct cruller_context *context, u64 batch);
void cruller_scheduler_fail(struct cruller_context *context, int error, u64 address);
void cruller_scheduler_fail_client(struct cruller_client *client, int error);
void cruller_scheduler_set_blocked(struct cruller_client *client, bool blocked);
void cruller_scheduler_invalidate_tlb(struct cruller_client *client);

/* For recovery.c, with the lock held. */
void cruller_scheduler_observe(struct cruller_device *device);
void cruller_scheduler_advance(struct cruller_device *device);
void cruller_scheduler_abandon(struct cruller_device *device, int error);
void cruller_scheduler_lose(struct cruller_device *device, int error);
bool cruller_scheduler_wake(struct cruller_device *device);
void cruller_recovery_work(struct work_struct *work);

#endif
