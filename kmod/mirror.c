// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * How a mirror loses pages; restore.c brings them back.
 *
 * Gen9 cannot replay a faulted access, so a page may go only while the client is
 * off the GPU. An invalidation blocks the client, waits a bounded time for it to
 * be preempted, and then cuts the pages from its tables.
 *
 * A client that is in the middle of long work-groups stays on. Its pages are then
 * held: an extra reference makes migration, compaction, merging and reclaim leave
 * them where they are, and the process faults the same pages back in. They are
 * let go once the client has left the GPU. Pinned pages need no waiting at all.
 *
 * What the process itself takes away, with munmap() or mprotect(), is cut in any
 * case, and a job that goes on to touch it faults.
 */
#include <linux/moduleparam.h>

#include "binding.h"
#include "client.h"
#include "device.h"
#include "trace.h"

static unsigned int evict_wait_ms = 100;
module_param(evict_wait_ms, uint, 0644);
MODULE_PARM_DESC(evict_wait_ms,
		 "How long memory management waits for a context to yield (default 100)");

/* How many pages of a range have, of the flags in @mask, just @flags. */
unsigned long cruller_mirror_count(struct cruller_mirror *mirror, unsigned long first,
				   unsigned long end, u32 mask, u32 flags)
{
	unsigned long count = 0;

	for (; first < end; first++)
		count += (READ_ONCE(mirror->pages[first].flags) & mask) == flags;
	return count;
}

void cruller_mirror_mark_stale(struct cruller_mirror *mirror, unsigned long first,
			       unsigned long end)
{
	unsigned long chunk = first / CRULLER_CHUNK_PAGES;

	bitmap_set(mirror->stale, chunk, DIV_ROUND_UP(end, CRULLER_CHUNK_PAGES) - chunk);
	list_move_tail(&mirror->link, &mirror->client->stale_mirrors);
}

/* Takes the doomed pages of a range from the GPU. Needs page_lock. */
static void cut(struct cruller_mirror *mirror, unsigned long first, unsigned long end)
{
	struct cruller_client *client = mirror->client;
	unsigned long i, count = 0;

	for (i = first; i < end; i++) {
		if (!(mirror->pages[i].flags & MIRROR_DOOMED))
			continue;
		cruller_ppgtt_set(&client->ppgtt, mirror->address + i * PAGE_SIZE,
				  CRULLER_PTE_ABSENT);
		count++;
	}
	if (!count)
		return;
	cruller_ppgtt_flush(&client->ppgtt, mirror->address + first * PAGE_SIZE,
			    (end - first) * PAGE_SIZE);
	cruller_scheduler_invalidate_tlb(client);

	for (i = first; i < end; i++) {
		struct cruller_mirror_page *entry = &mirror->pages[i];

		if (!(entry->flags & MIRROR_DOOMED))
			continue;
		cruller_page_unmap(client->device, PFN_PHYS(entry->dma_frame),
				   entry->flags & MIRROR_WRITABLE);
		entry->flags &= ~(MIRROR_DOOMED | MIRROR_MAPPED);
	}
}

/* Whether the client is off the GPU. The wait is shared by all that one blocking brings. */
static bool evict(struct cruller_client *client)
{
	long left;

	cruller_scheduler_set_blocked(client, true);
	left = client->blocked_since + msecs_to_jiffies(READ_ONCE(evict_wait_ms)) - jiffies;
	return wait_event_timeout(client->progress, !READ_ONCE(client->on_gpu), max(left, 0L));
}

static bool hold(struct cruller_client *client, struct cruller_mirror_page *entry)
{
	if (entry->flags & MIRROR_HELD)
		return true;
	if (cruller_page_charge(client->device, 1))
		return false;
	get_page(entry->page);
	entry->flags |= MIRROR_HELD;
	client->counters.pinned_bytes += PAGE_SIZE;
	return true;
}

struct invalidation {
	enum mmu_notifier_event event;
	u32 allowed;	/* the access that the process keeps */
	bool evicted;
	bool diverged;	/* the process and the GPU now write to different pages */
};

static u32 access_left(const struct mmu_notifier_range *range, unsigned long address)
{
	if (range->event == MMU_NOTIFY_UNMAP || range->event == MMU_NOTIFY_RELEASE)
		return 0;
	/* This comes with mmap_lock held. hugetlb may start the range before the mapping. */
	if (range->event == MMU_NOTIFY_PROTECTION_VMA)
		return cruller_vma_access(vma_lookup(range->mm, address));
	return MIRROR_READABLE | MIRROR_WRITABLE;
}

/* Whether a mapped page can stay with the GPU. */
static bool keep(struct cruller_client *client, struct cruller_mirror_page *entry,
		 struct invalidation *change)
{
	bool replaces = change->event == MMU_NOTIFY_CLEAR || change->event == MMU_NOTIFY_MIGRATE;
	bool allowed = !(entry->flags & (MIRROR_READABLE | MIRROR_WRITABLE) & ~change->allowed);

	if (entry->flags & MIRROR_PINNED) {
		if (replaces || !allowed)
			WRITE_ONCE(client->must_drain, true);
		if (!allowed)
			entry->flags |= MIRROR_REVOKED;
		return allowed;
	}
	if (change->evicted || !allowed || !hold(client, entry))
		return false;

	/* A reference does not stop the copy on write that follows a fork. */
	if (replaces && (entry->flags & MIRROR_FORKED))
		change->diverged = true;
	if (change->event == MMU_NOTIFY_PROTECTION_PAGE && (entry->flags & MIRROR_WRITABLE) &&
	    PageAnon(entry->page))
		entry->flags |= MIRROR_FORKED;
	return true;
}

static void invalidate_pages(struct cruller_mirror *mirror, unsigned long first, unsigned long end,
			     const struct mmu_notifier_range *range)
{
	bool unmapped = range->event == MMU_NOTIFY_UNMAP || range->event == MMU_NOTIFY_RELEASE;
	unsigned long start = mirror->source + first * PAGE_SIZE, i;
	struct invalidation change = { range->event, access_left(range, start) };
	struct cruller_client *client = mirror->client;

	if (cruller_mirror_count(mirror, first, end, MIRROR_MAPPED | MIRROR_PINNED, MIRROR_MAPPED)) {
		cruller_mirror_mark_stale(mirror, first, end);
		change.evicted = evict(client);
		client->counters.invalidations++;
		trace_cruller_invalidate(client, start, end - first);
		if (!change.evicted && change.allowed)
			trace_cruller_hold(client, start, end - first);
	}
	for (i = first; i < end; i++) {
		struct cruller_mirror_page *entry = &mirror->pages[i];

		if ((entry->flags & MIRROR_MAPPED) && !keep(client, entry, &change))
			entry->flags |= MIRROR_DOOMED;
		/* The page may be revoked, though the process can still read it. */
		if (change.allowed == MIRROR_READABLE && (entry->flags & MIRROR_WRITABLE))
			WRITE_ONCE(client->must_drain, true);
		if (!unmapped || !(entry->flags & MIRROR_READABLE))
			continue;
		/* Whatever is mapped here next is no business of the jobs already queued. */
		entry->flags &= ~MIRROR_READABLE;
		if (READ_ONCE(client->busy))
			entry->flags |= MIRROR_REVOKED;
	}
	if (change.diverged)
		cruller_scheduler_fail_client(client, -ESTALE);
	cut(mirror, first, end);
}

static bool invalidate(struct mmu_interval_notifier *notifier,
		       const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct cruller_mirror *mirror = container_of(notifier, struct cruller_mirror, notifier);
	unsigned long start = max(range->start, mirror->source) - mirror->source;
	unsigned long end = min(range->end - mirror->source, mirror->count * PAGE_SIZE);

	if (!mmu_notifier_range_blockable(range))
		return false;
	guard(mutex)(&mirror->client->page_lock);
	mmu_interval_set_seq(notifier, sequence);
	invalidate_pages(mirror, PFN_DOWN(start), PFN_UP(end), range);
	return true;
}

static const struct mmu_interval_notifier_ops notifier_operations = {
	.invalidate = invalidate,
};

/*
 * Cuts the pages that have a flag of @kinds, and lets go of those among them that
 * are held or pinned. Reclaim locks a page and then calls the notifier, so a page
 * cannot be marked dirty under page_lock.
 */
void cruller_mirror_release(struct cruller_mirror *mirror, unsigned long first, unsigned long end,
			    u32 kinds)
{
	struct cruller_client *client = mirror->client;
	unsigned long i;

	mutex_lock(&client->page_lock);
	for (i = first; i < end; i++)
		if ((mirror->pages[i].flags & kinds) && (mirror->pages[i].flags & MIRROR_MAPPED))
			mirror->pages[i].flags |= MIRROR_DOOMED;
	cut(mirror, first, end);

	for (i = first; i < end; i++) {
		struct cruller_mirror_page *entry = &mirror->pages[i];
		u32 flags = entry->flags;

		if (!(flags & kinds & (MIRROR_HELD | MIRROR_PINNED)))
			continue;
		entry->flags &= ~(MIRROR_HELD | MIRROR_PINNED | MIRROR_FORKED);
		client->counters.pinned_bytes -= PAGE_SIZE;
		mutex_unlock(&client->page_lock);

		if (flags & MIRROR_WRITABLE)
			set_page_dirty_lock(entry->page);
		if (flags & MIRROR_PINNED)
			unpin_user_page(entry->page);
		else
			put_page(entry->page);
		cruller_page_uncharge(client->device, 1);
		cond_resched();
		mutex_lock(&client->page_lock);
	}
	mutex_unlock(&client->page_lock);
}

static unsigned long bookkeeping_pages(unsigned long count)
{
	return count * sizeof(struct cruller_mirror_page) / PAGE_SIZE;
}

static void free_mirror(struct cruller_mirror *mirror)
{
	cruller_page_uncharge(mirror->client->device, bookkeeping_pages(mirror->count));
	kvfree(mirror->pages);
	bitmap_free(mirror->stale);
	kfree(mirror);
}

/* A new mirror has no pages yet. */
struct cruller_mirror *cruller_mirror_create(struct cruller_client *client, u64 address, u64 size,
					     bool writable, struct mm_struct *mm,
					     unsigned long source)
{
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_NOWARN;
	struct cruller_mirror *mirror = kzalloc(sizeof(*mirror), gfp);
	unsigned long count = size / PAGE_SIZE;
	int error = -ENOMEM;

	if (!mirror || cruller_page_charge(client->device, bookkeeping_pages(count))) {
		kfree(mirror);
		return ERR_PTR(-ENOMEM);
	}
	mirror->client = client;
	mirror->address = address;
	mirror->source = source;
	mirror->count = count;
	mirror->writable = writable;
	INIT_LIST_HEAD(&mirror->link);
	mirror->stale = bitmap_zalloc(DIV_ROUND_UP(count, CRULLER_CHUNK_PAGES), gfp);
	mirror->pages = kvcalloc(count, sizeof(*mirror->pages), gfp);
	if (mirror->stale && mirror->pages)
		error = mmu_interval_notifier_insert(&mirror->notifier, mm, source, size,
						     &notifier_operations);
	if (error) {
		free_mirror(mirror);
		return ERR_PTR(error);
	}

	cruller_ppgtt_fill(&client->ppgtt, address, size, CRULLER_PTE_ABSENT);
	guard(mutex)(&client->page_lock);
	cruller_mirror_mark_stale(mirror, 0, count);
	return mirror;
}

void cruller_mirror_destroy(struct cruller_mirror *mirror)
{
	cruller_mirror_release(mirror, 0, mirror->count,
			       MIRROR_MAPPED | MIRROR_HELD | MIRROR_PINNED);
	mmu_interval_notifier_remove(&mirror->notifier);
	scoped_guard(mutex, &mirror->client->page_lock)
		list_del(&mirror->link);
	free_mirror(mirror);
}
