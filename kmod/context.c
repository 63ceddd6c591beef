// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The life of a context. Its id holds one reference and the scheduler holds one
 * while the hardware may touch the image, so destroying a context never has to
 * wait for another client's work.
 */
#include "client.h"
#include "device.h"

/* Longer than the scheduler lets a cancelled context run on. */
#define DESTROY_WAIT HZ

static struct cruller_share *get_share(struct cruller_device *device)
{
	struct cruller_share *share;

	guard(mutex)(&device->clients_lock);
	list_for_each_entry(share, &device->shares, link) {
		if (share->process == task_tgid(current)) {
			share->contexts++;
			return share;
		}
	}
	share = kzalloc(sizeof(*share), GFP_KERNEL_ACCOUNT);
	if (share) {
		share->process = get_pid(task_tgid(current));
		share->contexts = 1;
		list_add(&share->link, &device->shares);
	}
	return share;
}

static void put_share(struct cruller_device *device, struct cruller_share *share)
{
	guard(mutex)(&device->clients_lock);
	if (share && !--share->contexts) {
		list_del(&share->link);
		put_pid(share->process);
		kfree(share);
	}
}

static void free_context(struct work_struct *work)
{
	struct cruller_context *context = container_of(work, struct cruller_context, free_work);
	struct cruller_device *device = context->client->device;

	cruller_global_fini(device, &context->ring.memory);
	put_share(device, context->share);
	cruller_client_put(context->client);
	kfree(context);
}

static void release_context(struct kref *references)
{
	struct cruller_context *context =
		container_of(references, struct cruller_context, references);

	queue_work(context->client->device->scheduler.cleanups, &context->free_work);
}

/* May be called atomically. */
void cruller_context_put(struct cruller_context *context)
{
	if (context)
		kref_put(&context->references, release_context);
}

struct cruller_context *cruller_context_find(struct cruller_client *client, u32 id)
{
	struct cruller_context *context;

	xa_lock(&client->contexts);
	context = xa_load(&client->contexts, id);
	if (context)
		cruller_context_get(context);
	xa_unlock(&client->contexts);
	return context;
}

int cruller_context_create(struct cruller_client *client, u32 priority, u32 *id)
{
	struct cruller_context *context __free(context) =
		kzalloc(sizeof(*context), GFP_KERNEL_ACCOUNT);
	int error;

	if (!context)
		return -ENOMEM;
	kref_init(&context->references);
	INIT_WORK(&context->free_work, free_context);
	INIT_LIST_HEAD(&context->link);
	context->client = cruller_client_get(client);
	context->priority = priority;
	context->share = get_share(client->device);
	if (!context->share)
		return -ENOMEM;
	error = cruller_ring_init(client->device, &context->ring, client->ppgtt.root) ?:
		xa_alloc(&client->contexts, id, NULL, XA_LIMIT(1, DRM_CRULLER_MAX_CONTEXTS - 1),
			 GFP_KERNEL);
	if (error)
		return error == -EBUSY ? -ENOSPC : error;

	context->id = *id;
	context->status = memset(&client->status[*id], 0, sizeof(*context->status));
	xa_store(&client->contexts, *id, no_free_ptr(context), GFP_KERNEL);
	return 0;
}

int cruller_context_destroy(struct cruller_client *client, u32 id)
{
	struct cruller_context *context __free(context) = cruller_context_find(client, id);

	if (!context)
		return -ENOENT;
	/* The status goes back before the id does, since the next context takes both. */
	cruller_scheduler_fail(context, -ECANCELED, 0);
	if (xa_cmpxchg(&client->contexts, id, context, NULL, 0) != context)
		return -ENOENT;
	wait_event_timeout(client->progress, READ_ONCE(context->dead), DESTROY_WAIT);
	cruller_context_put(context);	/* the id's reference */
	return 0;
}

void cruller_context_destroy_all(struct cruller_client *client)
{
	struct cruller_context *context;
	unsigned long id;

	cruller_scheduler_fail_client(client, -ECANCELED);
	xa_for_each(&client->contexts, id, context)
		cruller_context_destroy(client, id);
	xa_destroy(&client->contexts);
}
