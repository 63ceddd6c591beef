// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Each handler checks its arguments, looks up its objects, and delegates. */
#include <drm/drm_utils.h>

#include "binding.h"
#include "client.h"
#include "device.h"

static int query_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct cruller_device *device = to_cruller(drm);
	struct drm_cruller_query *query = data;

	if (query->flags || query->pad)
		return -EINVAL;
	*query = (struct drm_cruller_query){
		.features = DRM_CRULLER_FEATURE_PAGING,
		.pci_id = device->model->pci_id,
		.revision = device->revision,
		.slice_mask = device->topology.slice_mask,
		.subslice_count = device->topology.subslices,
		.eu_count = device->topology.eus,
		.max_clock_mhz = device->power.fastest * 50 / 3,
		.timestamp_hz = device->power.timestamp_hz,
		.memory_limit = cruller_page_limit() * PAGE_SIZE,
	};
	return 0;
}

static int timestamp_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_cruller_timestamp *timestamp = data;

	if (timestamp->flags || timestamp->pad)
		return -EINVAL;
	return cruller_scheduler_timestamp(to_cruller(drm), &timestamp->ticks);
}

static int buffer_create_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_cruller_buffer_create *create = data;

	if (create->flags || !create->size || !PAGE_ALIGNED(create->size))
		return -EINVAL;
	return cruller_buffer_create(file, create);
}

static bool fits(u64 start, u64 size, u64 limit)
{
	return size <= limit && start <= limit - size;
}

/* Takes the client's lock at a time when no paging job relies on a range. */
static int lock_range(struct cruller_client *client, u64 address, u64 size)
{
	struct cruller_binding *binding;

	for (;;) {
		if (mutex_lock_interruptible(&client->lock))
			return -ERESTARTSYS;
		binding = cruller_binding_find(client, address, size);
		if (!binding || list_empty(&binding->paging_link))
			return 0;
		mutex_unlock(&client->lock);
		if (wait_event_interruptible(client->progress, !READ_ONCE(client->paging.context)))
			return -ERESTARTSYS;
	}
}

static bool is_ordinary_memory(unsigned long start, unsigned long end)
{
	struct vm_area_struct *vma;

	mmap_read_lock(current->mm);
	while (start < end && cruller_vma_access(vma = vma_lookup(current->mm, start)))
		start = vma->vm_end;
	mmap_read_unlock(current->mm);
	return start >= end;
}

static int bind_mirror(struct cruller_client *client, struct drm_cruller_bind *bind, bool writable)
{
	if (bind->handle)
		return -EINVAL;
	if (!fits(bind->offset, bind->size, TASK_SIZE_MAX) ||
	    !is_ordinary_memory(bind->offset, bind->offset + bind->size))
		return -EFAULT;
	return PTR_ERR_OR_ZERO(cruller_bind_mirror(client, bind->address, bind->size, writable,
						   current->mm, bind->offset));
}

static int bind_buffer(struct drm_file *file, struct drm_cruller_bind *bind, bool writable)
{
	struct drm_gem_object *buffer = drm_gem_object_lookup(file, bind->handle);
	int error = -EINVAL;

	if (!buffer)
		return -ENOENT;
	if (fits(bind->offset, bind->size, buffer->size))
		error = PTR_ERR_OR_ZERO(cruller_bind_buffer(file->driver_priv, bind->address,
							    bind->size, writable, buffer,
							    bind->offset));
	drm_gem_object_put(buffer);
	return error;
}

static int bind_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct cruller_client *client = file->driver_priv;
	struct drm_cruller_bind *bind = data;
	bool writable = !(bind->flags & DRM_CRULLER_BIND_READ_ONLY);
	int error;

	if ((bind->flags & ~(DRM_CRULLER_BIND_READ_ONLY | DRM_CRULLER_BIND_MIRROR)) ||
	    !bind->size || !PAGE_ALIGNED(bind->address | bind->size | bind->offset) ||
	    !fits(bind->address, bind->size, DRM_CRULLER_ADDRESS_LIMIT))
		return -EINVAL;
	error = lock_range(client, bind->address, bind->size);
	if (error)
		return error;
	if (bind->flags & DRM_CRULLER_BIND_MIRROR)
		error = bind_mirror(client, bind, writable);
	else
		error = bind_buffer(file, bind, writable);
	mutex_unlock(&client->lock);
	return error;
}

static int unbind_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct cruller_client *client = file->driver_priv;
	struct drm_cruller_unbind *unbind = data;
	struct cruller_binding *binding;
	int error;

	if (unbind->flags || unbind->pad)
		return -EINVAL;
	error = lock_range(client, unbind->address, 1);
	if (error)
		return error;
	binding = cruller_binding_find(client, unbind->address, 1);
	if (binding && binding->range.start == unbind->address)
		cruller_binding_remove(client, binding);
	else
		error = -ENOENT;
	mutex_unlock(&client->lock);
	return error;
}

static int pin_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct cruller_client *client = file->driver_priv;
	struct drm_cruller_pin *pin = data;
	int error = 0;

	if (pin->flags || pin->pad)
		return -EINVAL;
	if (mutex_lock_interruptible(&client->lock))
		return -ERESTARTSYS;
	if (READ_ONCE(client->busy))
		error = cruller_mirrors_prepare(client, true);
	mutex_unlock(&client->lock);
	/* The last job may have ended meanwhile. */
	cruller_client_tend(client);
	return error;
}

static int context_create_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_cruller_context_create *create = data;

	if (create->flags || create->pad || create->priority >= CRULLER_PRIORITIES)
		return -EINVAL;
	if (create->priority == DRM_CRULLER_PRIORITY_HIGH && !capable(CAP_SYS_NICE))
		return -EACCES;
	return cruller_context_create(file->driver_priv, create->priority, &create->id);
}

static int context_destroy_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_cruller_context_destroy *destroy = data;

	return destroy->pad ? -EINVAL : cruller_context_destroy(file->driver_priv, destroy->id);
}

/* A new job must not meet pinned pages that the process has replaced, or revoked ones. */
static bool may_submit(struct cruller_context *context, bool paging)
{
	struct cruller_client *client = context->client;

	return READ_ONCE(context->submitted) - READ_ONCE(context->completed) < CRULLER_RING_JOBS &&
	       !(paging && READ_ONCE(client->paging.context)) &&
	       !(READ_ONCE(client->must_drain) && READ_ONCE(client->busy));
}

/* Takes the client's lock at a time when the job can be queued. */
static int lock_for_job(struct cruller_context *context, bool paging)
{
	struct cruller_client *client = context->client;

	for (;;) {
		if (wait_event_interruptible(client->progress, READ_ONCE(context->dead) ||
					     may_submit(context, paging)))
			return -ERESTARTSYS;
		if (READ_ONCE(context->dead))
			return -ECANCELED;
		if (mutex_lock_interruptible(&client->lock))
			return -ERESTARTSYS;
		if (may_submit(context, paging))
			return 0;
		mutex_unlock(&client->lock);
	}
}

static int submit_job(struct cruller_context *context, struct drm_cruller_submit *submit)
{
	bool paging = submit->flags & DRM_CRULLER_SUBMIT_PAGING;
	struct cruller_client *client = context->client;
	int error = lock_for_job(context, paging);

	if (error)
		return error;
	error = (paging ? cruller_paging_prepare(client) : 0) ?:
		cruller_mirrors_prepare(client, paging || client->paging.context) ?:
		cruller_scheduler_queue(context, submit->batch);
	submit->job = context->submitted;
	if (error)
		cruller_client_tend(client);
	else if (paging)
		cruller_paging_start(context, submit->job);
	mutex_unlock(&client->lock);
	return error;
}

static int submit_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_cruller_submit *submit = data;
	struct cruller_client *client = file->driver_priv;
	struct cruller_context *context __free(context) =
		cruller_context_find(client, submit->context);
	int error;

	if ((submit->flags & ~DRM_CRULLER_SUBMIT_PAGING) || submit->batch % 8 ||
	    submit->batch >= DRM_CRULLER_ADDRESS_LIMIT)
		return -EINVAL;
	error = context ? submit_job(context, submit) : -ENOENT;
	/* A dead context's status says why before the caller hears of it. */
	if (error == -ECANCELED)
		return wait_event_interruptible(client->progress, READ_ONCE(context->dead)) ?: error;
	return error;
}

static int wait_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_cruller_wait *wait = data;
	struct cruller_context *context __free(context) =
		cruller_context_find(file->driver_priv, wait->context);
	long left = wait->deadline_ns < 0 ? MAX_SCHEDULE_TIMEOUT :
		    drm_timeout_abs_to_jiffies(wait->deadline_ns);

	if (wait->flags || (context && wait->job > READ_ONCE(context->submitted)))
		return -EINVAL;
	if (!context)
		return -ENOENT;
	left = wait_event_interruptible_timeout(context->client->progress,
						cruller_job_over(context, wait->job), left);
	if (left <= 0)
		return left ?: -ETIME;
	return READ_ONCE(context->completed) >= wait->job ? 0 : -ECANCELED;
}

const struct drm_ioctl_desc cruller_ioctls[CRULLER_IOCTL_COUNT] = {
	DRM_IOCTL_DEF_DRV(CRULLER_QUERY, query_ioctl, DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(CRULLER_TIMESTAMP, timestamp_ioctl, DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(CRULLER_BUFFER_CREATE, buffer_create_ioctl, DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(CRULLER_BIND, bind_ioctl, DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(CRULLER_UNBIND, unbind_ioctl, DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(CRULLER_PIN, pin_ioctl, DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(CRULLER_CONTEXT_CREATE, context_create_ioctl, DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(CRULLER_CONTEXT_DESTROY, context_destroy_ioctl, DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(CRULLER_SUBMIT, submit_ioctl, DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(CRULLER_WAIT, wait_ioctl, DRM_RENDER_ALLOW),
};

/*
 * drm_dev_enter() is no substitute for the device's own lock: a long wait inside
 * it would hold up the unplugging of every other DRM device.
 */
long cruller_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct drm_file *drm_file = file->private_data;
	struct cruller_device *device = to_cruller(drm_file->minor->dev);

	guard(rwsem_read)(&device->attached);
	return device->detached ? -ENODEV : drm_ioctl(file, command, argument);
}
