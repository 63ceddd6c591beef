// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The scheduler's slow half: resets, TLB invalidations, and stopping and starting
 * the engine. These sleep, so they run under reset_lock, and take the scheduler's
 * lock only to change its state. Memory reclaim may wait for any of them.
 */
#include <linux/pci.h>

#include "client.h"
#include "device.h"

/* Keeps the GPU awake, if it can be used at all. */
static bool borrow(struct cruller_device *device)
{
	struct cruller_scheduler *scheduler = &device->scheduler;

	scoped_guard(spinlock_irq, &scheduler->lock)
		scheduler->borrowed = cruller_scheduler_wake(device);
	return scheduler->borrowed;
}

static void give_back(struct cruller_device *device)
{
	spin_lock_irq(&device->scheduler.lock);
	device->scheduler.borrowed = false;
	cruller_scheduler_advance(device);
	spin_unlock_irq(&device->scheduler.lock);
}

static int reset_hardware(struct cruller_device *device, bool frozen)
{
	if (frozen && !cruller_engine_reset(device, false))
		return 0;
	drm_notice(&device->drm, "resetting the whole GPU\n");
	cruller_engine_freeze(device);	/* a failed reset has thawed it */
	return cruller_engine_reset(device, true);
}

/* Starts an engine that has been reset. */
static void restart(struct cruller_device *device)
{
	struct cruller_scheduler *scheduler = &device->scheduler;

	cruller_engine_start(device);
	cruller_ring_rewind(device, &scheduler->idle.ring);

	spin_lock_irq(&scheduler->lock);
	scheduler->idle.submitted = 0;
	scheduler->awake = true;
	scheduler->off = false;
	cruller_scheduler_wake(device);
	spin_unlock_irq(&scheduler->lock);
}

static void report(struct cruller_device *device, struct cruller_context *culprit)
{
	static struct ratelimit_state limit =
		RATELIMIT_STATE_INIT_FLAGS(limit, 5 * HZ, 10, RATELIMIT_MSG_ON_RELEASE);

	if (!culprit || !culprit->client)
		drm_notice(&device->drm, "resetting a stalled engine\n");
	else if (culprit->error != -ECANCELED && __ratelimit(&limit))
		drm_notice(&device->drm, "resetting a context of process %d: %s\n",
			   pid_nr(culprit->share->process),
			   culprit->error == -EFAULT ? "invalid address" :
			   culprit->error ? "it failed" : "it does not yield");
}

/*
 * The culprit may yield at the last moment, and an innocent context start. So the
 * engine is frozen first, and unless @forced the reset is off if it has moved on.
 */
static void reset(struct cruller_device *device, bool forced)
{
	struct cruller_scheduler *scheduler = &device->scheduler;
	bool frozen = cruller_engine_freeze(device);
	struct cruller_context *culprit;
	bool needed, hopeless;

	spin_lock_irq(&scheduler->lock);
	cruller_scheduler_observe(device);
	culprit = scheduler->active ?: scheduler->pending;
	needed = forced || scheduler->wants_reset;
	hopeless = culprit == &scheduler->idle && scheduler->idle_hung;
	if (needed) {
		report(device, culprit);
		scheduler->idle_hung = culprit == &scheduler->idle;
		scheduler->off = true;
	}
	spin_unlock_irq(&scheduler->lock);
	if (!needed) {
		cruller_engine_thaw(device);
		return;
	}

	if (reset_hardware(device, frozen) || hopeless) {
		drm_err(&device->drm, "the GPU does not recover; unbind and bind it again\n");
		pci_clear_master(to_pci_dev(device->drm.dev));
		scoped_guard(spinlock_irq, &scheduler->lock)
			cruller_scheduler_lose(device, -EIO);
		return;
	}
	scoped_guard(spinlock_irq, &scheduler->lock)
		cruller_scheduler_abandon(device, forced ? -EIO : -ETIMEDOUT);
	restart(device);
}

void cruller_recovery_work(struct work_struct *work)
{
	struct cruller_device *device =
		container_of(work, struct cruller_device, scheduler.reset_work);

	guard(mutex)(&device->scheduler.reset_lock);
	if (READ_ONCE(device->scheduler.wants_reset) && borrow(device)) {
		reset(device, false);
		give_back(device);
	}
}

/* On return, the GPU no longer uses any entry that the client's tables have lost. */
void cruller_scheduler_invalidate_tlb(struct cruller_client *client)
{
	struct cruller_device *device = client->device;
	struct cruller_scheduler *scheduler = &device->scheduler;
	bool needed;

	guard(mutex)(&scheduler->reset_lock);
	spin_lock_irq(&scheduler->lock);
	needed = client->in_tlb;
	client->in_tlb = client->on_gpu;
	spin_unlock_irq(&scheduler->lock);

	if (needed && borrow(device)) {
		if (cruller_engine_invalidate_tlb(device))
			reset(device, true);
		give_back(device);
	}
}

int cruller_scheduler_timestamp(struct cruller_device *device, u64 *ticks)
{
	guard(mutex)(&device->scheduler.reset_lock);
	if (!borrow(device))
		return -EIO;
	*ticks = cruller_engine_timestamp(device);
	give_back(device);
	return 0;
}

/* Needs an awake GPU with a reset engine. */
void cruller_scheduler_start(struct cruller_device *device)
{
	struct cruller_scheduler *scheduler = &device->scheduler;

	guard(mutex)(&scheduler->reset_lock);
	if (!scheduler->error) {
		cruller_engine_set_interrupts(device, true);
		WRITE_ONCE(scheduler->paused, false);
		restart(device);
		give_back(device);
	}
}

/*
 * Leaves the engine reset and the GPU unused. With an @error every job fails at
 * once and for good. Without, jobs are preempted, and go on after a start.
 */
void cruller_scheduler_stop(struct cruller_device *device, int error)
{
	struct cruller_scheduler *scheduler = &device->scheduler;
	bool usable;

	if (!error) {
		scoped_guard(spinlock_irq, &scheduler->lock)
			scheduler->paused = true;
		/* The tick preempts, resets what will not yield, and ends in sleep. */
		while (READ_ONCE(scheduler->awake) && !READ_ONCE(scheduler->error))
			msleep(20);
	}

	guard(mutex)(&scheduler->reset_lock);
	usable = borrow(device);
	spin_lock_irq(&scheduler->lock);
	scheduler->off = true;
	scheduler->borrowed = false;
	spin_unlock_irq(&scheduler->lock);

	cruller_engine_set_interrupts(device, false);
	synchronize_irq(device->irq);
	if (usable && reset_hardware(device, cruller_engine_freeze(device)))
		pci_clear_master(to_pci_dev(device->drm.dev));

	spin_lock_irq(&scheduler->lock);
	if (error)
		cruller_scheduler_lose(device, error);
	else
		cruller_scheduler_abandon(device, -EIO);
	spin_unlock_irq(&scheduler->lock);
}
