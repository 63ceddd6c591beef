/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A client's page tables. */
#ifndef CRULLER_PPGTT_H
#define CRULLER_PPGTT_H

#include <linux/xarray.h>

struct cruller_device;

/* An entry that makes the GPU fault. */
#define CRULLER_PTE_ABSENT 0ull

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
