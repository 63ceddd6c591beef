/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Locked pages, the global address space, and the clients' page tables. */
#ifndef CRULLER_MEMORY_H
#define CRULLER_MEMORY_H

#include <linux/mm.h>
#include <linux/xarray.h>

#include <drm/drm_mm.h>

struct cruller_device;

/* page.c */
unsigned long cruller_page_limit(void);
int cruller_page_charge(struct cruller_device *device, unsigned long pages);
void cruller_page_uncharge(struct cruller_device *device, unsigned long pages);

int cruller_page_map(struct cruller_device *device, struct page *page, bool writable,
		     dma_addr_t *dma);
void cruller_page_unmap(struct cruller_device *device, dma_addr_t dma, bool writable);

struct page *cruller_page_create(struct cruller_device *device);
void cruller_page_destroy(struct cruller_device *device, struct page *page);

/* For pages from cruller_page_create(). */
static inline dma_addr_t cruller_page_dma(struct page *page)
{
	return page_private(page);
}

/* ggtt.c: only privileged commands can reach this space. */
struct cruller_ggtt {
	struct mutex lock;	/* guards ranges and the table itself */
	struct drm_mm ranges;
	struct page *scratch;	/* where entries point that are not in use */
};

/* Zeroed memory at the GGTT address node.start. */
struct cruller_global {
	struct drm_mm_node node;
	void *cpu;
	struct page **pages;
	unsigned int count;
};

int cruller_ggtt_init(struct cruller_device *device);
void cruller_ggtt_fini(struct cruller_device *device);
void cruller_ggtt_resume(struct cruller_device *device);

int cruller_global_init(struct cruller_device *device, struct cruller_global *global,
			unsigned int pages);
void cruller_global_fini(struct cruller_device *device, struct cruller_global *global);

/* ppgtt.c */
#define CRULLER_PTE_ABSENT 0ull	/* makes the GPU fault */

struct cruller_ppgtt {
	struct cruller_device *device;
	struct xarray tables;	/* pages, by level and first address */
	dma_addr_t root;
};

int cruller_zeros_init(struct cruller_device *device);
void cruller_zeros_fini(struct cruller_device *device);

int cruller_ppgtt_init(struct cruller_ppgtt *ppgtt, struct cruller_device *device);
void cruller_ppgtt_fini(struct cruller_ppgtt *ppgtt);
int cruller_ppgtt_reserve(struct cruller_ppgtt *ppgtt, u64 address, u64 size);

/* These need a reserved range and never allocate. The GPU sees a `set` after a `flush`. */
u64 cruller_pte(dma_addr_t dma, bool writable);
void cruller_ppgtt_set(struct cruller_ppgtt *ppgtt, u64 address, u64 pte);
void cruller_ppgtt_flush(struct cruller_ppgtt *ppgtt, u64 address, u64 size);
void cruller_ppgtt_fill(struct cruller_ppgtt *ppgtt, u64 address, u64 size, u64 pte);
void cruller_ppgtt_clear(struct cruller_ppgtt *ppgtt, u64 address, u64 size);

#endif
