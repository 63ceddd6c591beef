// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Four-level page tables. Level 1 maps pages and level 4 is the root.
 *
 * The hardware reads ahead of what it is asked for, and follows stale state
 * pointers when it restores a context. So near anything that is or was bound,
 * unused entries lead to a read-only page of zeros, and tables live as long as
 * the address space. Elsewhere entries are absent, and a wild pointer faults.
 * The module's own part of the space reads as zeros throughout.
 *
 * The table walker does not snoop the CPU's caches: every write is flushed.
 */
#include <linux/moduleparam.h>

#include <drm/drm_cache.h>

#include "uapi/cruller_drm.h"

#include "device.h"

#define DATA_PAT_INDEX 4	/* write-back, and snooped on Gen9LP */

static bool wild_faults = true;
module_param(wild_faults, bool, 0644);
MODULE_PARM_DESC(wild_faults, "Fault on wild pointers; else they read zeros, as under i915 (default on)");

/* How much one entry of a table at @level maps, as a power of two. */
static unsigned int entry_shift(int level)
{
	return PAGE_SHIFT + (level - 1) * GEN9_PPGTT_LEVEL_BITS;
}

static unsigned long table_key(int level, u64 address)
{
	return address >> entry_shift(level + 1) << 2 | (level - 1);
}

static u64 *find_entry(struct cruller_ppgtt *ppgtt, int level, u64 address)
{
	u64 *entries = page_address(xa_load(&ppgtt->tables, table_key(level, address)));

	return &entries[(address >> entry_shift(level)) % GEN9_PPGTT_ENTRIES];
}

u64 cruller_pte(dma_addr_t dma, bool writable)
{
	return dma | GEN9_PTE_PRESENT | GEN9_PTE_PAT(DATA_PAT_INDEX) |
	       (writable ? GEN9_PTE_WRITABLE : 0);
}

static u64 directory_entry(struct page *table)
{
	return cruller_page_dma(table) | GEN9_PTE_PRESENT | GEN9_PTE_WRITABLE;
}

static u64 zeros_entry(struct cruller_device *device, int level)
{
	if (level == 1)
		return cruller_pte(cruller_page_dma(device->zeros[0]), false);
	return directory_entry(device->zeros[level - 1]);
}

static struct page *create_table(struct cruller_device *device, u64 entry)
{
	struct page *table = cruller_page_create(device);

	if (table && entry != CRULLER_PTE_ABSENT) {
		memset64(page_address(table), entry, GEN9_PPGTT_ENTRIES);
		drm_clflush_virt_range(page_address(table), PAGE_SIZE);
	}
	return table;
}

static void set_directory(struct cruller_ppgtt *ppgtt, int level, u64 address, u64 value)
{
	u64 *entry = find_entry(ppgtt, level, address);

	WRITE_ONCE(*entry, value);
	drm_clflush_virt_range(entry, sizeof(*entry));
}

static int need_table(struct cruller_ppgtt *ppgtt, int level, u64 address)
{
	bool zeros = level == 1 || address >= DRM_CRULLER_ADDRESS_LIMIT || !wild_faults;
	struct cruller_device *device = ppgtt->device;
	struct page *table;
	int error;

	if (xa_load(&ppgtt->tables, table_key(level, address)))
		return 0;
	table = create_table(device, zeros ? zeros_entry(device, level) : CRULLER_PTE_ABSENT);
	if (!table)
		return -ENOMEM;
	error = xa_insert(&ppgtt->tables, table_key(level, address), table, GFP_KERNEL);
	if (error)
		cruller_page_destroy(device, table);
	else if (level < GEN9_PPGTT_LEVELS)
		set_directory(ppgtt, level + 1, address, directory_entry(table));
	return error;
}

/* Makes the tables for a range and a page on either side. Callers take turns. */
int cruller_ppgtt_reserve(struct cruller_ppgtt *ppgtt, u64 address, u64 size)
{
	u64 end = address + size + PAGE_SIZE;
	int level, error;

	address = round_down(address ? address - PAGE_SIZE : 0, SZ_2M);
	for (; address < end; address += SZ_2M) {
		for (level = GEN9_PPGTT_LEVELS - 1; level; level--) {
			error = need_table(ppgtt, level, address);
			if (error)
				return error;
		}
		cond_resched();
	}
	return 0;
}

void cruller_ppgtt_set(struct cruller_ppgtt *ppgtt, u64 address, u64 pte)
{
	WRITE_ONCE(*find_entry(ppgtt, 1, address), pte);
}

/* How much of a range the table of its first page maps. */
static u64 first_table_share(u64 address, u64 size)
{
	return min_t(u64, size, SZ_2M - address % SZ_2M);
}

void cruller_ppgtt_flush(struct cruller_ppgtt *ppgtt, u64 address, u64 size)
{
	u64 step;

	for (; size; address += step, size -= step) {
		step = first_table_share(address, size);
		drm_clflush_virt_range(find_entry(ppgtt, 1, address),
				       step / PAGE_SIZE * sizeof(u64));
	}
}

/* Sets and flushes every entry of a range. */
void cruller_ppgtt_fill(struct cruller_ppgtt *ppgtt, u64 address, u64 size, u64 pte)
{
	u64 step;

	for (; size; address += step, size -= step) {
		step = first_table_share(address, size);
		memset64(find_entry(ppgtt, 1, address), pte, step / PAGE_SIZE);
		cruller_ppgtt_flush(ppgtt, address, step);
		cond_resched();
	}
}

/* The pages that were there stay in use until the TLBs have been invalidated. */
void cruller_ppgtt_clear(struct cruller_ppgtt *ppgtt, u64 address, u64 size)
{
	cruller_ppgtt_fill(ppgtt, address, size, zeros_entry(ppgtt->device, 1));
}

int cruller_ppgtt_init(struct cruller_ppgtt *ppgtt, struct cruller_device *device)
{
	const int top = GEN9_PPGTT_LEVELS;
	int error;

	ppgtt->device = device;
	xa_init_flags(&ppgtt->tables, XA_FLAGS_ACCOUNT);
	error = need_table(ppgtt, top, 0);
	if (error)
		return error;
	ppgtt->root = cruller_page_dma(xa_load(&ppgtt->tables, table_key(top, 0)));
	set_directory(ppgtt, top, DRM_CRULLER_ADDRESS_LIMIT, zeros_entry(device, top));
	return 0;
}

/* May be called twice. */
void cruller_ppgtt_fini(struct cruller_ppgtt *ppgtt)
{
	struct page *table;
	unsigned long key;

	xa_for_each(&ppgtt->tables, key, table) {
		cruller_page_destroy(ppgtt->device, table);
		cond_resched();
	}
	xa_destroy(&ppgtt->tables);
}

int cruller_zeros_init(struct cruller_device *device)
{
	int level;

	for (level = 0; level <= GEN9_PPGTT_LEVELS; level++) {
		device->zeros[level] = create_table(device, level ? zeros_entry(device, level) : 0);
		if (!device->zeros[level]) {
			cruller_zeros_fini(device);
			return -ENOMEM;
		}
	}
	return 0;
}

void cruller_zeros_fini(struct cruller_device *device)
{
	int level;

	for (level = 0; level <= GEN9_PPGTT_LEVELS; level++)
		cruller_page_destroy(device, device->zeros[level]);
}
