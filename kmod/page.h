/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Memory that cannot be swapped out: its limit, and the module's own pages. */
#ifndef CRULLER_PAGE_H
#define CRULLER_PAGE_H

#include <linux/mm.h>

struct cruller_device;

unsigned long cruller_page_limit(void);
int cruller_page_charge(struct cruller_device *device, unsigned long pages);
void cruller_page_uncharge(struct cruller_device *device, unsigned long pages);

int cruller_page_map(struct cruller_device *device, struct page *page, dma_addr_t *dma);
void cruller_page_unmap(struct cruller_device *device, dma_addr_t dma);

struct page *cruller_page_create(struct cruller_device *device);
void cruller_page_destroy(struct cruller_device *device, struct page *page);

/* For pages from cruller_page_create(). */
static inline dma_addr_t cruller_page_dma(struct page *page)
{
	return page_private(page);
}

#endif
