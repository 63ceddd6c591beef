/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* An open file of the render node: one address space and its contexts. */
#ifndef CRULLER_CLIENT_H
#define CRULLER_CLIENT_H

#include <drm/drm_file.h>
#include <drm/drm_ioctl.h>

#include "context.h"

/* The page faults that kernels raise by themselves. */
struct cruller_paging {
	struct cruller_context *context;	/* of the paging job, if there is one */
	u64 job;
	struct mm_struct *mm;
	struct work_struct work;
	struct page *mailbox;
	struct xarray map;			/* the map's pages that are not all zeros */
	struct list_head bindings;		/* those that the map speaks of */
	struct cruller_miss {
		u64 address;
		u32 access;
	} misses[CRULLER_PAGING_SLOTS];
};

/* Shown in fdinfo. Each is written under the client's lock or its page_lock. */
struct cruller_counters {
	u64 buffer_bytes, mirrored_bytes, pinned_bytes;
	u64 page_faults, invalidations, restores, walked_pages;
};

struct cruller_client {
	struct kref references;		/* the file's, and one for each context */
	struct cruller_device *device;
	struct list_head link;		/* in device.clients, until closed */
	u64 id;
	fl_owner_t opener;		/* only ever compared */
	struct xarray contexts;
	struct drm_cruller_status *status;
	wait_queue_head_t progress;	/* of jobs, contexts and paging */
	struct cruller_counters counters;

	struct mutex lock;		/* guards these, and orders submissions */
	struct rb_root_cached bindings;
	struct cruller_ppgtt ppgtt;
	struct cruller_paging paging;
	bool closed;
	bool pinned;			/* some mirror has pinned pages */
	unsigned int failed_restores;	/* in a row */
	struct delayed_work tend_work;	/* restores mirrors and lets go of pins */

	struct mutex page_lock;		/* guards these, and the pages of mirrors */
	struct list_head stale_mirrors;	/* must be restored before a job runs */
	struct list_head holed_mirrors;	/* lack pages that the process lacks too */
	bool must_drain;		/* the queued jobs see pages that a new one must not */

	/* Written under scheduler.lock. */
	unsigned int busy;		/* contexts with unfinished jobs */
	unsigned int on_gpu;		/* contexts that the hardware holds */
	bool in_tlb;			/* it has run since the last invalidation */
	bool blocked;
	unsigned long blocked_since;	/* jiffies */
	u64 gpu_ns;
};

#define CRULLER_IOCTL_COUNT (DRM_CRULLER_WAIT + 1)
extern const struct drm_ioctl_desc cruller_ioctls[CRULLER_IOCTL_COUNT];
long cruller_ioctl(struct file *file, unsigned int command, unsigned long argument);

int cruller_client_open(struct drm_device *drm, struct drm_file *file);
int cruller_client_flush(struct file *file, fl_owner_t owner);
void cruller_client_postclose(struct drm_device *drm, struct drm_file *file);
void cruller_client_close_all(struct cruller_device *device);
void cruller_client_put(struct cruller_client *client);
int cruller_client_mmap(struct file *file, struct vm_area_struct *vma);
void cruller_client_show(struct seq_file *out, struct file *file);

/* paging.c; see uapi/cruller_paging.h. */
void cruller_paging_init(struct cruller_client *client);
void cruller_paging_fini(struct cruller_client *client);
int cruller_paging_prepare(struct cruller_client *client);
void cruller_paging_start(struct cruller_context *context, u64 job);

static inline struct cruller_client *cruller_client_get(struct cruller_client *client)
{
	kref_get(&client->references);
	return client;
}

/* Has the client's mirrors looked after soon. May be called atomically. */
static inline void cruller_client_tend(struct cruller_client *client)
{
	mod_delayed_work(system_unbound_wq, &client->tend_work, 0);
}

#endif
