// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Bindings. Adding one needs no TLB invalidation, since each job starts with one.
 * Removing one clears its entries and invalidates before any page is let go.
 */
#include "binding.h"
#include "client.h"
#include "device.h"

/* The first binding that overlaps a range. */
struct cruller_binding *cruller_binding_find(struct cruller_client *client, u64 address, u64 size)
{
	struct interval_tree_node *range =
		interval_tree_iter_first(&client->bindings, address, address + size - 1);

	return range ? container_of(range, struct cruller_binding, range) : NULL;
}

static u64 binding_size(struct cruller_binding *binding)
{
	return binding->range.last - binding->range.start + 1;
}

static struct cruller_binding *create_binding(struct cruller_client *client, u64 address, u64 size,
					      bool writable)
{
	struct cruller_binding *binding;
	int error;

	if (cruller_binding_find(client, address, size))
		return ERR_PTR(-EEXIST);
	/* Spares making tables for a range whose bookkeeping alone would pass the limit. */
	if (size / SZ_512K > cruller_page_limit())
		return ERR_PTR(-ENOMEM);
	error = cruller_ppgtt_reserve(&client->ppgtt, address, size);
	if (error)
		return ERR_PTR(error);
	binding = kzalloc(sizeof(*binding), GFP_KERNEL_ACCOUNT);
	if (!binding)
		return ERR_PTR(-ENOMEM);
	binding->range.start = address;
	binding->range.last = address + size - 1;
	binding->writable = writable;
	INIT_LIST_HEAD(&binding->paging_link);
	return binding;
}

struct cruller_binding *cruller_bind_buffer(struct cruller_client *client, u64 address, u64 size,
					    bool writable, struct drm_gem_object *buffer,
					    u64 offset)
{
	struct cruller_binding *binding = create_binding(client, address, size, writable);
	struct sg_dma_page_iter page;
	struct sg_table *pages;
	u64 done = 0;

	if (IS_ERR(binding))
		return binding;
	pages = cruller_buffer_map(buffer);
	if (IS_ERR(pages)) {
		kfree(binding);
		return ERR_CAST(pages);
	}
	for_each_sgtable_dma_page(pages, &page, offset >> PAGE_SHIFT) {
		cruller_ppgtt_set(&client->ppgtt, address + done,
				  cruller_pte(sg_page_iter_dma_address(&page), writable));
		done += PAGE_SIZE;
		if (done == size)
			break;
	}
	cruller_ppgtt_flush(&client->ppgtt, address, size);

	drm_gem_object_get(buffer);
	binding->buffer = buffer;
	binding->buffer_pages = pages;
	client->counters.buffer_bytes += size;
	interval_tree_insert(&binding->range, &client->bindings);
	return binding;
}

/* The caller keeps @mm in use. */
struct cruller_binding *cruller_bind_mirror(struct cruller_client *client, u64 address, u64 size,
					    bool writable, struct mm_struct *mm, u64 source)
{
	struct cruller_binding *binding = create_binding(client, address, size, writable);
	struct cruller_mirror *mirror;

	if (IS_ERR(binding))
		return binding;
	mirror = cruller_mirror_create(client, address, size, writable, mm, source);
	if (IS_ERR(mirror)) {
		kfree(binding);
		return ERR_CAST(mirror);
	}
	binding->mirror = mirror;
	client->counters.mirrored_bytes += size;
	interval_tree_insert(&binding->range, &client->bindings);
	return binding;
}

void cruller_binding_remove(struct cruller_client *client, struct cruller_binding *binding)
{
	if (binding->mirror) {
		cruller_mirror_destroy(binding->mirror);
		client->counters.mirrored_bytes -= binding_size(binding);
	}
	cruller_ppgtt_clear(&client->ppgtt, binding->range.start, binding_size(binding));
	if (binding->buffer) {
		cruller_scheduler_invalidate_tlb(client);
		cruller_buffer_unmap(binding->buffer, binding->buffer_pages);
		drm_gem_object_put(binding->buffer);
		client->counters.buffer_bytes -= binding_size(binding);
	}
	interval_tree_remove(&binding->range, &client->bindings);
	kfree(binding);
}

void cruller_binding_remove_all(struct cruller_client *client)
{
	struct cruller_binding *binding;

	while ((binding = cruller_binding_find(client, 0, DRM_CRULLER_ADDRESS_LIMIT)))
		cruller_binding_remove(client, binding);
}
