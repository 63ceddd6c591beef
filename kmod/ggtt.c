// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The global GTT holds context images, rings and the module's own batches.
 *
 * The firmware's framebuffer lies in the CPU-visible bottom of this space, and
 * some firmware uses its very top. Only the third quarter is ever written here,
 * so the console goes on working.
 */
#include <linux/io-64-nonatomic-lo-hi.h>
#include <linux/pci.h>
#include <linux/stop_machine.h>
#include <linux/vmalloc.h>

#include "device.h"

/* The command streamer prefetches past the end of a ring or a batch. */
#define GUARD_PAGES 1

struct update {
	struct cruller_device *device;
	const struct cruller_global *global;
	unsigned int present;	/* how many leading entries get the real pages */
};

static int write_entries(void *data)
{
	const struct update *update = data;
	const struct cruller_global *global = update->global;
	struct cruller_device *device = update->device;
	u64 __iomem *entries = device->registers + GEN9_GGTT_OFFSET;
	unsigned int i;

	entries += global->node.start >> PAGE_SHIFT;
	for (i = 0; i < global->count + GUARD_PAGES; i++) {
		struct page *page = i < update->present ? global->pages[i] : device->ggtt.scratch;

		writeq(cruller_page_dma(page) | GEN9_PTE_PRESENT, &entries[i]);
	}
	cruller_write(device, GEN9_GGTT_FLUSH, 1);
	cruller_read(device, GEN9_GGTT_FLUSH);
	return 0;
}

static void update_entries(struct cruller_device *device, const struct cruller_global *global,
			   unsigned int present)
{
	struct update update = { device, global, present };

	/*
	 * Broxton behind an IOMMU can lock up if the table is written while
	 * another CPU uses the aperture, as the console does.
	 */
	if (device->model->family == GEN9_BROXTON && device_iommu_mapped(device->drm.dev))
		stop_machine(write_entries, &update, NULL);
	else
		write_entries(&update);
}

/* Also takes a @global that is half made, or all zeros. */
void cruller_global_fini(struct cruller_device *device, struct cruller_global *global)
{
	if (drm_mm_node_allocated(&global->node)) {
		guard(mutex)(&device->ggtt.lock);
		update_entries(device, global, 0);
		drm_mm_remove_node(&global->node);
	}
	vunmap(global->cpu);
	while (global->count)
		cruller_page_destroy(device, global->pages[--global->count]);
	kfree(global->pages);
	memset(global, 0, sizeof(*global));
}

/* Needs cruller_global_fini() even if it fails. */
int cruller_global_init(struct cruller_device *device, struct cruller_global *global,
			unsigned int pages)
{
	int error;

	global->pages = kcalloc(pages, sizeof(*global->pages), GFP_KERNEL);
	if (!global->pages)
		return -ENOMEM;
	for (; global->count < pages; global->count++) {
		global->pages[global->count] = cruller_page_create(device);
		if (!global->pages[global->count])
			return -ENOMEM;
	}
	global->cpu = vmap(global->pages, pages, VM_MAP, PAGE_KERNEL);
	if (!global->cpu)
		return -ENOMEM;

	guard(mutex)(&device->ggtt.lock);
	error = drm_mm_insert_node(&device->ggtt.ranges, &global->node,
				   (pages + GUARD_PAGES) * PAGE_SIZE);
	if (!error)
		update_entries(device, global, pages);
	return error;
}

/* The table does not survive a system sleep. */
void cruller_ggtt_resume(struct cruller_device *device)
{
	struct drm_mm_node *node;

	guard(mutex)(&device->ggtt.lock);
	drm_mm_for_each_node(node, &device->ggtt.ranges) {
		struct cruller_global *global = container_of(node, struct cruller_global, node);

		update_entries(device, global, global->count);
	}
}

int cruller_ggtt_init(struct cruller_device *device)
{
	struct cruller_ggtt *ggtt = &device->ggtt;
	u16 control;
	u64 size;

	pci_read_config_word(to_pci_dev(device->drm.dev), GEN9_CONFIG_GRAPHICS_CONTROL, &control);
	if (!GEN9_GGTT_SIZE_CODE(control)) {
		drm_err(&device->drm, "the firmware has set no memory aside for the GGTT\n");
		return -ENXIO;
	}
	size = (SZ_1M << GEN9_GGTT_SIZE_CODE(control)) / sizeof(u64) * PAGE_SIZE;

	ggtt->scratch = cruller_page_create(device);
	if (!ggtt->scratch)
		return -ENOMEM;
	mutex_init(&ggtt->lock);
	drm_mm_init(&ggtt->ranges, size / 2, size / 4);
	return 0;
}

void cruller_ggtt_fini(struct cruller_device *device)
{
	drm_mm_takedown(&device->ggtt.ranges);
	cruller_page_destroy(device, device->ggtt.scratch);
}
