/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * How a running kernel asks cruller.ko for a page. Plain constants, so that C
 * and OpenCL C can both include this file.
 *
 * Gen9 cannot replay a faulted access, so a kernel checks first:
 *
 *	page = (address >> 12) & CRULLER_PAGING_PAGE_MASK;
 *	while (!(map[page] & access)) {
 *		if (*give_up)
 *			end the work-item;
 *		slot = page % CRULLER_PAGING_SLOTS;
 *		offsets[slot] = address & 0xfff;
 *		requests[slot] = page / CRULLER_PAGING_SLOTS << 2 | access;
 *	}
 *
 * An access that may straddle pages checks its last byte too. Requests may
 * overwrite each other, which is why the loop posts again. Each is one 32-bit
 * store, so none is seen half written; the offset only serves error reports.
 * A kernel may read one byte past the map, which is harmless.
 * All of these accesses must bypass L3: a paging job sets its stateless MOCS
 * to the uncached entry.
 */
#ifndef CRULLER_PAGING_H
#define CRULLER_PAGING_H

/* Kinds of access, in the map and in requests. */
#define CRULLER_PAGING_READ 1
#define CRULLER_PAGING_WRITE 2

#define CRULLER_PAGING_PAGE_MASK 0xfffffffffUL
#define CRULLER_PAGING_SLOTS 256

/* GPU addresses, sign-extended from 48 bits as kernels use them. */
#define CRULLER_PAGING_MAP 0xffffffe000000000UL /* u8[PAGE_MASK + 1], read-only */
#define CRULLER_PAGING_REQUESTS 0xfffffff000000000UL /* u32[SLOTS] */
#define CRULLER_PAGING_OFFSETS 0xfffffff000000400UL /* u32[SLOTS] */
#define CRULLER_PAGING_GIVE_UP 0xfffffff000000800UL /* u32 */

#endif
