// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Locked memory. Buffers, pinned pages, page tables and context images all
 * count against one limit, since the OOM killer sees none of them.
 */
#include <linux/dma-mapping.h>
#include <linux/moduleparam.h>

#include <drm/drm_cache.h>

#include "device.h"

static unsigned int memory_percent = 75;
module_param(memory_percent, uint, 0644);
MODULE_PARM_DESC(memory_percent, "Share of RAM that a GPU's clients may keep locked (default 75)");

unsigned long cruller_page_limit(void)
{
	return totalram_pages() * min(READ_ONCE(memory_percent), 100u) / 100;
}

int cruller_page_charge(struct cruller_device *device, unsigned long pages)
{
	long locked = atomic_long_read(&device->locked_pages);

	do {
		if (locked + pages > cruller_page_limit())
			return -ENOMEM;
	} while (!atomic_long_try_cmpxchg(&device->locked_pages, &locked, locked + pages));
	return 0;
}

void cruller_page_uncharge(struct cruller_device *device, unsigned long pages)
{
	atomic_long_sub(pages, &device->locked_pages);
}

static enum dma_data_direction direction(bool writable)
{
	return writable ? DMA_BIDIRECTIONAL : DMA_TO_DEVICE;
}

/* Does not sleep. */
int cruller_page_map(struct cruller_device *device, struct page *page, bool writable,
		     dma_addr_t *dma)
{
	*dma = dma_map_page_attrs(device->drm.dev, page, 0, PAGE_SIZE, direction(writable),
				  DMA_ATTR_SKIP_CPU_SYNC | DMA_ATTR_NO_WARN);
	return dma_mapping_error(device->drm.dev, *dma);
}

void cruller_page_unmap(struct cruller_device *device, dma_addr_t dma, bool writable)
{
	dma_unmap_page_attrs(device->drm.dev, dma, PAGE_SIZE, direction(writable),
			     DMA_ATTR_SKIP_CPU_SYNC);
}

/* A page that the GPU can reach, zeroed in memory and not just in the CPU's cache. */
struct page *cruller_page_create(struct cruller_device *device)
{
	struct page *page;
	dma_addr_t dma;

	if (cruller_page_charge(device, 1))
		return NULL;
	page = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	if (page && !cruller_page_map(device, page, true, &dma)) {
		set_page_private(page, dma);
		drm_clflush_virt_range(page_address(page), PAGE_SIZE);
		return page;
	}
	if (page)
		__free_page(page);
	cruller_page_uncharge(device, 1);
	return NULL;
}

void cruller_page_destroy(struct cruller_device *device, struct page *page)
{
	if (!page)
		return;
	cruller_page_unmap(device, cruller_page_dma(page), true);
	set_page_private(page, 0);
	__free_page(page);
	cruller_page_uncharge(device, 1);
}
