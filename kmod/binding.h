/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What a client has in its address space: buffer objects, and mirrors of its process's memory. */
#ifndef CRULLER_BINDING_H
#define CRULLER_BINDING_H

#include <linux/interval_tree.h>
#include <linux/mmu_notifier.h>

#include <drm/drm_gem_shmem_helper.h>

#include "device.h"

struct cruller_binding {
	struct interval_tree_node range;	/* GPU addresses; no two overlap */
	bool writable;
	/* One of these two. */
	struct drm_gem_object *buffer;
	struct cruller_mirror *mirror;
	struct sg_table *buffer_pages;

	struct list_head paging_link;	/* the paging job relies on it, so it must stay */
	bool paged_in;			/* the paging job made it, and will remove it */
};

/* binding.c: needs client.lock. */
struct cruller_binding *cruller_binding_find(struct cruller_client *client, u64 address, u64 size);
struct cruller_binding *cruller_bind_buffer(struct cruller_client *client, u64 address, u64 size,
					    bool writable, struct drm_gem_object *buffer,
					    u64 offset);
struct cruller_binding *cruller_bind_mirror(struct cruller_client *client, u64 address, u64 size,
					    bool writable, struct mm_struct *mm, u64 source);
void cruller_binding_remove(struct cruller_client *client, struct cruller_binding *binding);
void cruller_binding_remove_all(struct cruller_client *client);

/* buffer.c */
struct drm_gem_object *cruller_buffer_allocate(struct drm_device *drm, size_t size);
struct drm_gem_object *cruller_buffer_import(struct drm_device *drm, struct dma_buf *dma_buf);
int cruller_buffer_create(struct drm_file *file, struct drm_cruller_buffer_create *create);
struct sg_table *cruller_buffer_map(struct drm_gem_object *buffer);
void cruller_buffer_unmap(struct drm_gem_object *buffer, struct sg_table *pages);

/* Pages are restored a chunk at a time. */
#define CRULLER_CHUNK_PAGES (SZ_2M / PAGE_SIZE)

enum cruller_mirror_flag {
	MIRROR_MAPPED = BIT(0),		/* in the GPU's tables, with a DMA mapping */
	MIRROR_READABLE = BIT(1),	/* these two: what the GPU may do, or last could */
	MIRROR_WRITABLE = BIT(2),
	MIRROR_PINNED = BIT(3),		/* until the client is idle */
	MIRROR_HELD = BIT(4),		/* referenced, until the client leaves the GPU */
	MIRROR_FORKED = BIT(5),		/* held, and now shared with a child */
	MIRROR_REVOKED = BIT(6),	/* taken from a job; absent until the client is idle */
	MIRROR_DOOMED = BIT(7),		/* about to be cut */
};

struct cruller_mirror_page {
	struct page *page;
	u32 dma_frame;
	u32 flags;
};

/* What changes is guarded by client.page_lock. */
struct cruller_mirror {
	struct mmu_interval_notifier notifier;
	struct cruller_client *client;
	u64 address;			/* the GPU's */
	unsigned long source;		/* the CPU's */
	unsigned long count;
	bool writable;
	struct list_head link;		/* in the client's stale or holed mirrors */
	unsigned long *stale;		/* a bit for each chunk that lacks a page */
	struct cruller_mirror_page *pages;
};

/* mirror.c. The last needs page_lock, and the others client.lock. */
struct cruller_mirror *cruller_mirror_create(struct cruller_client *client, u64 address, u64 size,
					     bool writable, struct mm_struct *mm,
					     unsigned long source);
void cruller_mirror_destroy(struct cruller_mirror *mirror);
void cruller_mirror_release(struct cruller_mirror *mirror, unsigned long first, unsigned long end,
			    u32 kinds);
unsigned long cruller_mirror_count(struct cruller_mirror *mirror, unsigned long first,
				   unsigned long end, u32 mask, u32 flags);
void cruller_mirror_mark_stale(struct cruller_mirror *mirror, unsigned long first,
			       unsigned long end);

/* The MIRROR_READABLE and MIRROR_WRITABLE that a mapping of the process allows. */
static inline u32 cruller_vma_access(struct vm_area_struct *vma)
{
	if (!vma || !(vma->vm_flags & VM_READ) || (vma->vm_flags & (VM_IO | VM_PFNMAP)))
		return 0;
	return MIRROR_READABLE | (vma->vm_flags & VM_WRITE ? MIRROR_WRITABLE : 0);
}

/* restore.c. All but the work function need client.lock. */
int cruller_mirrors_prepare(struct cruller_client *client, bool pin);
int cruller_mirror_pin(struct cruller_mirror *mirror, u64 address, u64 size);
void cruller_mirrors_tend(struct work_struct *work);

#endif
