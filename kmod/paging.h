/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Page faults that kernels raise by themselves; see uapi/cruller_paging.h. */
#ifndef CRULLER_KMOD_PAGING_H
#define CRULLER_KMOD_PAGING_H

#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "uapi/cruller_paging.h"

struct cruller_client;
struct cruller_context;

struct cruller_miss {
	u64 address;
	u32 access;
};

/* Guarded by client.lock. */
struct cruller_paging {
	struct cruller_context *context;	/* of the paging job, if there is one */
	u64 job;
	struct mm_struct *mm;
	struct work_struct work;
	struct page *mailbox;
	struct xarray map;			/* the map's pages that are not all zeros */
	struct list_head bindings;		/* those that the map speaks of */
	struct cruller_miss *misses;		/* one for each slot */
};

void cruller_paging_init(struct cruller_client *client);
void cruller_paging_fini(struct cruller_client *client);
int cruller_paging_prepare(struct cruller_client *client);
void cruller_paging_start(struct cruller_context *context, u64 job);

#endif
