/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The global address space, which only privileged commands can reach. */
#ifndef CRULLER_GGTT_H
#define CRULLER_GGTT_H

#include <linux/mutex.h>

#include <drm/drm_mm.h>

struct cruller_device;

struct cruller_ggtt {
	struct mutex lock;	/* guards ranges and the table itself */
	struct drm_mm ranges;
	struct page *scratch;	/* where entries point that are not in use */
};

/* Zeroed memory at the GGTT address node.start. */
struct cruller_global {
	struct drm_mm_node node;
	void *cpu;
	struct page **pages;
	unsigned int count;
};

int cruller_ggtt_init(struct cruller_device *device);
void cruller_ggtt_fini(struct cruller_device *device);
void cruller_ggtt_resume(struct cruller_device *device);

int cruller_global_init(struct cruller_device *device, struct cruller_global *global,
			unsigned int pages);
void cruller_global_fini(struct cruller_device *device, struct cruller_global *global);

#endif
