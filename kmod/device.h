/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * One GPU, and access to its registers.
 *
 * Locks, outermost first:
 *
 *	device.attached -> client.lock -> mmap_lock -> client.page_lock ->
 *	scheduler.reset_lock -> scheduler.lock
 *
 * Memory reclaim takes page_lock, so nothing allocates from there inwards.
 */
#ifndef CRULLER_DEVICE_H
#define CRULLER_DEVICE_H

#include <linux/io.h>
#include <linux/iopoll.h>
#include <linux/rwsem.h>
#include <linux/sizes.h>

#include <drm/drm_device.h>
#include <drm/drm_print.h>

#include "gen9/devices.h"
#include "gen9/registers.h"

#include "hardware.h"
#include "scheduler.h"

#define RENDER(name) (GEN9_RENDER_BASE + GEN9_ENGINE_##name)

/* What the fuses have left. Every slice has the same subslices. */
struct cruller_topology {
	u32 slice_mask;
	u32 subslice_mask;
	u32 subslices;
	u32 eus;
};

struct cruller_device {
	struct drm_device drm;
	const struct gen9_device *model;
	u8 revision;
	void __iomem *registers;
	int irq;	/* kept, since looking it up takes a lock that reclaim must not wait for */
	struct cruller_topology topology;
	struct cruller_power power;

	atomic_long_t locked_pages;
	struct cruller_ggtt ggtt;
	/* A page of zeros, and at each level a table that leads only to it. */
	struct page *zeros[GEN9_PPGTT_LEVELS + 1];

	struct cruller_global status_page;
	struct cruller_global restore_batch;
	unsigned int restore_batch_lines;
	void *golden_image;		/* what follows an image's first page */
	unsigned int last_status;	/* the status buffer entry read last */
	struct cruller_scheduler scheduler;

	/* Read-held by whatever a client does to the device; unbinding writes. */
	struct rw_semaphore attached;
	bool detached;
	struct mutex clients_lock;	/* guards clients and shares */
	struct list_head clients;
	struct list_head shares;
};

static inline struct cruller_device *to_cruller(struct drm_device *drm)
{
	return container_of(drm, struct cruller_device, drm);
}

static inline u32 cruller_read(struct cruller_device *device, u32 reg)
{
	return readl(device->registers + reg);
}

static inline void cruller_write(struct cruller_device *device, u32 reg, u32 value)
{
	writel(value, device->registers + reg);
}

/* Sleeps until the bits of @mask equal @value. */
static inline int cruller_await(struct cruller_device *device, u32 reg, u32 mask, u32 value,
				unsigned long timeout_us)
{
	u32 seen;

	return readl_poll_timeout(device->registers + reg, seen, (seen & mask) == value, 20,
				  timeout_us);
}

#endif
