/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A client's in-order queue of jobs. */
#ifndef CRULLER_CONTEXT_H
#define CRULLER_CONTEXT_H

#include "uapi/cruller_drm.h"

#include "hardware.h"

#define CRULLER_PRIORITIES (DRM_CRULLER_PRIORITY_HIGH + 1)

struct cruller_client;

/* The GPU time of one process, over all its clients and contexts. */
struct cruller_share {
	struct list_head link;
	struct pid *process;
	unsigned int contexts;			/* guarded by device.clients_lock */
	u64 used_ns[CRULLER_PRIORITIES];	/* guarded by scheduler.lock */
};

struct cruller_context {
	struct kref references;
	struct work_struct free_work;
	struct cruller_client *client;	/* null for the scheduler's idle context */
	struct cruller_share *share;
	struct cruller_ring ring;
	u32 id;
	u32 priority;

	/* The rest is written under scheduler.lock. */
	struct list_head link;		/* in scheduler.queue */
	struct drm_cruller_status *status;
	/* Job numbers: completed <= sent <= submitted. */
	u64 completed, sent, submitted;
	int error;			/* set once; the context runs no further job */
	u64 fault_address;
	bool dead;			/* it has an error, and the hardware has let go */
};

int cruller_context_create(struct cruller_client *client, u32 priority, u32 *id);
int cruller_context_destroy(struct cruller_client *client, u32 id);
void cruller_context_destroy_all(struct cruller_client *client);

struct cruller_context *cruller_context_find(struct cruller_client *client, u32 id);
void cruller_context_put(struct cruller_context *context);
DEFINE_FREE(context, struct cruller_context *, cruller_context_put(_T))

static inline struct cruller_context *cruller_context_get(struct cruller_context *context)
{
	kref_get(&context->references);
	return context;
}

/* Whether a job has finished, or never will. */
static inline bool cruller_job_over(struct cruller_context *context, u64 job)
{
	return READ_ONCE(context->completed) >= job || READ_ONCE(context->dead);
}

#endif
