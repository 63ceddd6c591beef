// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The life of a client. Closing takes away its contexts and bindings at once;
 * its page tables stay until the hardware has let go of the last context.
 */
#include <linux/seq_file.h>
#include <linux/vmalloc.h>

#include <drm/drm_gem.h>

#include "binding.h"
#include "client.h"
#include "device.h"
#include "version.h"

#define STATUS_SIZE (DRM_CRULLER_MAX_CONTEXTS * sizeof(struct drm_cruller_status))

static void release_client(struct kref *references)
{
	struct cruller_client *client = container_of(references, struct cruller_client, references);

	cancel_delayed_work_sync(&client->tend_work);
	cruller_ppgtt_fini(&client->ppgtt);
	vfree(client->status);
	kfree(client);
}

void cruller_client_put(struct cruller_client *client)
{
	kref_put(&client->references, release_client);
}

int cruller_client_open(struct drm_device *drm, struct drm_file *file)
{
	struct cruller_device *device = to_cruller(drm);
	static atomic64_t last_id;
	struct cruller_client *client;
	int error;

	/* Keeps display servers away from a device that has no display. */
	if (!drm_is_render_client(file))
		return -ENODEV;
	client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);
	if (!client)
		return -ENOMEM;
	kref_init(&client->references);
	client->device = device;
	client->opener = current->files;
	client->id = atomic64_inc_return(&last_id);
	xa_init_flags(&client->contexts, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	init_waitqueue_head(&client->progress);
	mutex_init(&client->lock);
	mutex_init(&client->page_lock);
	client->bindings = RB_ROOT_CACHED;
	INIT_LIST_HEAD(&client->stale_mirrors);
	INIT_LIST_HEAD(&client->holed_mirrors);
	INIT_DELAYED_WORK(&client->tend_work, cruller_mirrors_tend);
	cruller_paging_init(client);
	client->status = vmalloc_user(STATUS_SIZE);

	guard(rwsem_read)(&device->attached);
	error = device->detached ? -ENODEV : cruller_ppgtt_init(&client->ppgtt, device);
	if (error || !client->status) {
		cruller_client_put(client);
		return error ?: -ENOMEM;
	}
	file->driver_priv = client;
	guard(mutex)(&device->clients_lock);
	list_add(&client->link, &device->clients);
	return 0;
}

/* Jobs end with their process, even if a child of it keeps the file open. */
int cruller_client_flush(struct file *file, fl_owner_t owner)
{
	struct cruller_client *client = ((struct drm_file *)file->private_data)->driver_priv;

	if (owner == client->opener && (current->flags & PF_EXITING))
		cruller_scheduler_fail_client(client, -ECANCELED);
	return 0;
}

static void close_client(struct cruller_client *client)
{
	WRITE_ONCE(client->closed, true);
	cruller_context_destroy_all(client);
	cruller_paging_fini(client);

	mutex_lock(&client->lock);
	cruller_binding_remove_all(client);
	WRITE_ONCE(client->pinned, false);
	mutex_unlock(&client->lock);
	cancel_delayed_work_sync(&client->tend_work);

	guard(mutex)(&client->device->clients_lock);
	list_del(&client->link);
}

void cruller_client_postclose(struct drm_device *drm, struct drm_file *file)
{
	struct cruller_client *client = file->driver_priv;
	struct cruller_device *device = client->device;

	guard(rwsem_read)(&device->attached);
	if (!client->closed)
		close_client(client);
	cruller_client_put(client);
}

/* For a stopped GPU that is being unbound. Files stay open, with nothing behind them. */
void cruller_client_close_all(struct cruller_device *device)
{
	struct cruller_client *client, *next;

	guard(rwsem_write)(&device->attached);
	device->detached = true;
	list_for_each_entry_safe(client, next, &device->clients, link) {
		close_client(client);
		cruller_ppgtt_fini(&client->ppgtt);
	}
}

int cruller_client_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct cruller_client *client = ((struct drm_file *)file->private_data)->driver_priv;

	if (!(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	if (vma->vm_pgoff != DRM_CRULLER_STATUS_OFFSET)
		return drm_gem_mmap(file, vma);
	if (vma->vm_flags & VM_WRITE)
		return -EPERM;
	vm_flags_clear(vma, VM_MAYWRITE);
	return remap_vmalloc_range(vma, client->status, 0);
}

/* The drm- keys are those of Documentation/gpu/drm-usage-stats.rst. */
void cruller_client_show(struct seq_file *out, struct file *file)
{
	struct cruller_client *client = ((struct drm_file *)file->private_data)->driver_priv;
	struct cruller_counters now = client->counters;

	seq_printf(out, "drm-driver:\t%s\n", DRM_CRULLER_NAME);
	seq_printf(out, "drm-pdev:\t%s\n", dev_name(client->device->drm.dev));
	seq_printf(out, "drm-client-id:\t%llu\n", client->id);
	seq_printf(out, "drm-engine-render:\t%llu ns\n", READ_ONCE(client->gpu_ns));
	seq_printf(out, "drm-total-memory:\t%llu KiB\n", now.buffer_bytes / SZ_1K);
	seq_printf(out, "drm-resident-memory:\t%llu KiB\n", now.buffer_bytes / SZ_1K);
	seq_printf(out, "cruller-mirrored:\t%llu KiB\n", now.mirrored_bytes / SZ_1K);
	seq_printf(out, "cruller-pinned:\t%llu KiB\n", now.pinned_bytes / SZ_1K);
	seq_printf(out, "cruller-page-faults:\t%llu\n", now.page_faults);
	seq_printf(out, "cruller-invalidations:\t%llu\n", now.invalidations);
	seq_printf(out, "cruller-restores:\t%llu\n", now.restores);
	seq_printf(out, "cruller-walked-pages:\t%llu\n", now.walked_pages);
	seq_printf(out, "cruller-device-locked:\t%lu KiB\n",
		   atomic_long_read(&client->device->locked_pages) * PAGE_SIZE / SZ_1K);
}
