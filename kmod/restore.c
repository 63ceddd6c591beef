// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * How a mirror gets its pages: at a submission, and in a worker when a client
 * with unfinished jobs has lost some. Only stale chunks are walked, so a launch
 * on resident memory costs nothing here.
 *
 * A page that the process lacks stays absent, and harms only a job that touches
 * it. A page that it may only read is mapped read-only, unless a job may be writing
 * it: the GPU drops such writes without a sign, so that page stays absent too.
 */
#include <linux/hmm.h>
#include <linux/sched/mm.h>

#include "binding.h"
#include "client.h"
#include "device.h"
#include "trace.h"
#include "version.h"

/* How long preempted jobs wait for the process to undo an mprotect(). */
#define GRACE HZ
/* A client that keeps losing pages as fast as it gets them back is pinned. */
#define THRASHING_RESTORES 4
#define THRASHING_TIME (2 * HZ)
#define RETRY_DELAY msecs_to_jiffies(10)
#define COLLISION_RETRIES 8

struct walk {
	struct cruller_client *client;
	bool pin;
	bool idle;	/* no job can be relying on what was there before */
	bool patient;	/* rather fail with EBUSY than map less than before */
	union {
		unsigned long frames[CRULLER_CHUNK_PAGES];
		struct page *pages[CRULLER_CHUNK_PAGES];
	};
};

static bool is_thrashing(struct cruller_client *client)
{
	return client->failed_restores >= THRASHING_RESTORES &&
	       time_after(jiffies, client->blocked_since + THRASHING_TIME);
}

static struct walk *begin_walk(struct cruller_client *client, bool pin)
{
	struct walk *walk = kmalloc(sizeof(*walk), GFP_KERNEL);

	if (!walk)
		return NULL;
	walk->client = client;
	walk->pin = pin;
	walk->idle = !READ_ONCE(client->busy);
	walk->patient = !walk->idle && READ_ONCE(client->blocked) &&
			time_before(jiffies, client->blocked_since + GRACE);
	return walk;
}

static bool wanted(const struct walk *walk, const struct cruller_mirror_page *entry)
{
	u32 flags = READ_ONCE(entry->flags);

	if ((flags & (MIRROR_PINNED | MIRROR_FORKED)) || ((flags & MIRROR_REVOKED) && !walk->idle))
		return false;
	if (flags & MIRROR_HELD)
		return walk->pin && (flags & MIRROR_MAPPED);
	return walk->pin || !(flags & MIRROR_MAPPED);
}

static int fault_pages(struct walk *walk, struct cruller_mirror *mirror, unsigned long start,
		       unsigned long count, bool write, unsigned long sequence)
{
	struct hmm_range range = {
		.notifier = &mirror->notifier,
		.notifier_seq = sequence,
		.start = start,
		.end = start + count * PAGE_SIZE,
		.hmm_pfns = walk->frames,
		.default_flags = HMM_PFN_REQ_FAULT | (write ? HMM_PFN_REQ_WRITE : 0),
	};
	int error = hmm_range_fault(&range);

	if (error)
		return error == -EBUSY ? -EAGAIN : -EFAULT;
	while (count--)
		walk->pages[count] = hmm_pfn_to_page(walk->frames[count]);
	return 0;
}

static int pin_pages(struct walk *walk, struct vm_area_struct *vma, unsigned long start,
		     unsigned long count, bool write)
{
	/* Filesystems refuse long-term pins of the pages that they write back. */
	unsigned int flags = (write ? FOLL_WRITE : 0) |
			     (vma->vm_flags & VM_SHARED ? 0 : FOLL_LONGTERM);
	long pinned;

	if (cruller_page_charge(walk->client->device, count))
		return -ENOMEM;
	pinned = pin_user_pages_remote(vma->vm_mm, start, count, flags, walk->pages, NULL);
	if (pinned == count)
		return 0;
	if (pinned > 0)
		unpin_user_pages(walk->pages, pinned);
	cruller_page_uncharge(walk->client->device, count);
	return pinned == -ENOMEM || pinned == -EINTR ? pinned : -EFAULT;
}

/*
 * The GPU's writes set no dirty bit, and swap-backed memory can be mapped writable
 * while it is clean; a file's pages are dirtied by the write fault. Whatever cleans
 * the page calls the notifier first.
 */
static void mark_written(struct page *page)
{
	struct folio *folio = page_folio(page);

	if (folio_test_anon(folio) || folio_test_swapbacked(folio))
		folio_set_dirty(folio);
}

/* Gives the walk's pages to the GPU, and returns how many it took. Needs page_lock. */
static unsigned long map_pages(struct walk *walk, struct cruller_mirror *mirror,
			       unsigned long first, unsigned long count, u32 access)
{
	struct cruller_client *client = walk->client;
	u64 address = mirror->address + first * PAGE_SIZE;
	bool writable = access & MIRROR_WRITABLE;
	unsigned long i;
	dma_addr_t dma;

	for (i = 0; i < count; i++) {
		struct cruller_mirror_page *entry = &mirror->pages[first + i];

		if (!(entry->flags & MIRROR_MAPPED)) {
			if (cruller_page_map(client->device, walk->pages[i], writable, &dma))
				break;
			*entry = (struct cruller_mirror_page){ walk->pages[i], PHYS_PFN(dma),
							       MIRROR_MAPPED | access };
			if (writable)
				mark_written(entry->page);
			cruller_ppgtt_set(&client->ppgtt, address + i * PAGE_SIZE,
					  cruller_pte(dma, writable));
		}
		if (!walk->pin)
			continue;
		if (entry->page != walk->pages[i])
			break;
		/* A pin takes the place of a hold. */
		if (entry->flags & MIRROR_HELD) {
			put_page(entry->page);
			cruller_page_uncharge(client->device, 1);
		} else {
			client->counters.pinned_bytes += PAGE_SIZE;
		}
		entry->flags = (entry->flags & ~MIRROR_HELD) | MIRROR_PINNED;
		WRITE_ONCE(client->pinned, true);
	}
	cruller_ppgtt_flush(&client->ppgtt, address, i * PAGE_SIZE);
	client->counters.walked_pages += i;
	return i;
}

/*
 * Jobs may rely on what the GPU could do with these pages before they were
 * invalidated. If that is more than @access, the process has its grace to give it
 * back (EBUSY). Then the pages are revoked, and the run must be measured anew (EAGAIN).
 */
static int check_access(struct walk *walk, struct cruller_mirror *mirror, unsigned long first,
			unsigned long count, u32 access)
{
	u32 had = MIRROR_READABLE | (access ? MIRROR_WRITABLE : 0);

	if (walk->idle || (access & MIRROR_WRITABLE) ||
	    !cruller_mirror_count(mirror, first, first + count, had, had))
		return 0;
	if (walk->patient)
		return -EBUSY;

	guard(mutex)(&walk->client->page_lock);
	for (; count; first++, count--)
		if ((mirror->pages[first].flags & had) == had)
			mirror->pages[first].flags |= MIRROR_REVOKED;
	return -EAGAIN;
}

/*
 * Maps the pages, or with no @access gives up on them, unless they have changed meanwhile.
 * A thrashing client's pins stand even then, or it would starve: under mmap_lock
 * its pages can only have been replaced, as they may be once pinned.
 */
static int commit(struct walk *walk, struct cruller_mirror *mirror, unsigned long first,
		  unsigned long count, u32 access, unsigned long sequence)
{
	unsigned long i, taken = 0;
	bool forced = access && walk->pin && is_thrashing(walk->client);
	int error = 0;

	mutex_lock(&walk->client->page_lock);
	if (forced)
		WRITE_ONCE(walk->client->must_drain, true);
	if (!forced && mmu_interval_read_retry(&mirror->notifier, sequence)) {
		error = -EAGAIN;
	} else if (access) {
		/* An invalidation that ended before @sequence may have left some held. */
		for (i = 0; i < count && !error; i++)
			error = wanted(walk, &mirror->pages[first + i]) ? 0 : -EAGAIN;
		taken = error ? 0 : map_pages(walk, mirror, first, count, access);
		if (!error && taken < count)
			error = mirror->pages[first + taken].flags & MIRROR_MAPPED ? -ESTALE : -ENOMEM;
	} else {
		for (i = first; i < first + count; i++)
			if (!(mirror->pages[i].flags & MIRROR_MAPPED))
				mirror->pages[i].flags &= ~MIRROR_READABLE;
	}
	mutex_unlock(&walk->client->page_lock);
	if (walk->pin && access) {
		unpin_user_pages(walk->pages + taken, count - taken);
		cruller_page_uncharge(walk->client->device, count - taken);
	}
	return error;
}

/* Fills up to *@count pages that lie in one mapping or one gap, and says how many. */
static int fill_run(struct walk *walk, struct cruller_mirror *mirror, unsigned long first,
		    unsigned long *count)
{
	unsigned long sequence = mmu_interval_read_begin(&mirror->notifier);
	unsigned long start = mirror->source + first * PAGE_SIZE;
	struct mm_struct *mm = mirror->notifier.mm;
	struct vm_area_struct *vma;
	u32 access = 0;
	int error;

	mmap_read_lock(mm);
	vma = find_vma(mm, start);
	if (vma && vma->vm_start > start) {
		*count = min(*count, PFN_DOWN(vma->vm_start - start));
	} else if (vma) {
		*count = min(*count, PFN_DOWN(vma->vm_end - start));
		access = cruller_vma_access(vma) & ~(mirror->writable ? 0 : MIRROR_WRITABLE);
	}
	error = check_access(walk, mirror, first, *count, access);
	if (!error && access && walk->pin)
		error = pin_pages(walk, vma, start, *count, access & MIRROR_WRITABLE);
	else if (!error && access)
		error = fault_pages(walk, mirror, start, *count, access & MIRROR_WRITABLE, sequence);
	/* The fault is such as a page past the end of its file. */
	if (!error || (error == -EFAULT && *count == 1))
		error = commit(walk, mirror, first, *count, error ? 0 : access, sequence);
	mmap_read_unlock(mm);
	return error;
}

/* Fills at most a chunk. EAGAIN: invalidations keep getting in the way. */
static int fill(struct walk *walk, struct cruller_mirror *mirror, unsigned long first,
		unsigned long end)
{
	unsigned long count, longest = CRULLER_CHUNK_PAGES;
	int error = 0, collisions = 0;

	if (!mmget_not_zero(mirror->notifier.mm))
		return 0;
	while (first < end && !error) {
		count = 0;
		while (count < min(longest, end - first) &&
		       wanted(walk, &mirror->pages[first + count]))
			count++;
		error = count ? fill_run(walk, mirror, first, &count) : 0;
		if (!error) {
			first += count ?: 1;
		} else if (error == -EFAULT) {
			longest = 1;
			error = 0;
		} else if (error == -EAGAIN && ++collisions <= COLLISION_RETRIES) {
			error = 0;
		}
	}
	mmput(mirror->notifier.mm);
	return error;
}

static int restore_chunk(struct walk *walk, struct cruller_mirror *mirror, unsigned long chunk)
{
	unsigned long first = chunk * CRULLER_CHUNK_PAGES;
	unsigned long end = min(first + CRULLER_CHUNK_PAGES, mirror->count);
	struct cruller_client *client = walk->client;
	int error;

	/* A blocked client that is off the GPU stays off. */
	if (READ_ONCE(client->blocked) && !READ_ONCE(client->on_gpu))
		cruller_mirror_release(mirror, first, end, MIRROR_HELD);
	error = fill(walk, mirror, first, end);
	if (!error && cruller_mirror_count(mirror, first, end, MIRROR_HELD, MIRROR_HELD))
		return -EBUSY;
	cond_resched();

	guard(mutex)(&client->page_lock);
	if (!error && cruller_mirror_count(mirror, first, end, MIRROR_MAPPED | MIRROR_HELD,
					   MIRROR_MAPPED) == end - first)
		__clear_bit(chunk, mirror->stale);
	return error ?: fatal_signal_pending(current) ? -EINTR : 0;
}

/* The mirror is among the holed meanwhile; an invalidation moves it back to the stale. */
static int restore_mirror(struct walk *walk, struct cruller_mirror *mirror)
{
	unsigned long chunk, chunks = DIV_ROUND_UP(mirror->count, CRULLER_CHUNK_PAGES);
	struct cruller_client *client = walk->client;
	int error = 0;

	for_each_set_bit(chunk, mirror->stale, chunks) {
		error = restore_chunk(walk, mirror, chunk);
		if (error)
			break;
	}
	guard(mutex)(&client->page_lock);
	if (error)
		list_move_tail(&mirror->link, &client->stale_mirrors);
	else if (bitmap_empty(mirror->stale, chunks))
		list_del_init(&mirror->link);
	return error;
}

/* One pass over the stale mirrors. EAGAIN or EBUSY: some are stale still. */
static int restore(struct cruller_client *client, bool pin)
{
	u64 walked = client->counters.walked_pages;
	struct walk *walk __free(kfree) = begin_walk(client, pin);
	struct cruller_mirror *mirror;
	LIST_HEAD(mirrors);
	int error = 0;

	if (!walk)
		return -ENOMEM;
	mutex_lock(&client->page_lock);
	list_splice_init(&client->stale_mirrors, &mirrors);
	while (!error && !list_empty(&mirrors)) {
		mirror = list_first_entry(&mirrors, struct cruller_mirror, link);
		list_move_tail(&mirror->link, &client->holed_mirrors);
		mutex_unlock(&client->page_lock);
		error = restore_mirror(walk, mirror);
		mutex_lock(&client->page_lock);
	}
	list_splice(&mirrors, &client->stale_mirrors);

	if (!error && !list_empty(&client->stale_mirrors))
		error = -EAGAIN;
	if (!error && client->blocked) {
		/* A preempted job goes on without the invalidation that began it. */
		cruller_scheduler_invalidate_tlb(client);
		cruller_scheduler_set_blocked(client, false);
		client->counters.restores++;
		trace_cruller_restore(client, client->counters.walked_pages - walked,
				      jiffies_to_msecs(jiffies - client->blocked_since));
	}
	mutex_unlock(&client->page_lock);
	client->failed_restores = error == -EAGAIN ? client->failed_restores + 1 : 0;
	return error;
}

/* Has every mirror walked again, after letting go of the pages of @kinds. */
static void mark_all_stale(struct cruller_client *client, u32 kinds)
{
	struct cruller_binding *binding;
	u64 next = 0;

	while ((binding = cruller_binding_find(client, next, U64_MAX - next))) {
		struct cruller_mirror *mirror = binding->mirror;

		next = binding->range.last + 1;
		if (!mirror)
			continue;
		if (kinds)
			cruller_mirror_release(mirror, 0, mirror->count, kinds);
		scoped_guard(mutex, &client->page_lock)
			cruller_mirror_mark_stale(mirror, 0, mirror->count);
	}
}

static void unpin_if_idle(struct cruller_client *client)
{
	if (READ_ONCE(client->busy))
		return;
	if (client->pinned)
		mark_all_stale(client, MIRROR_PINNED);
	WRITE_ONCE(client->pinned, false);
	WRITE_ONCE(client->must_drain, false);
}

/*
 * Makes the mirrors ready for a new job. If that cannot be finished now, the
 * client is left blocked, and the worker finishes it.
 */
int cruller_mirrors_prepare(struct cruller_client *client, bool pin)
{
	int error;

	unpin_if_idle(client);
	if (pin)
		mark_all_stale(client, 0);

	scoped_guard(mutex, &client->page_lock) {
		list_splice_init(&client->holed_mirrors, &client->stale_mirrors);
		if (list_empty(&client->stale_mirrors) && !client->blocked)
			return 0;
	}

	error = restore(client, pin);
	if (error != -EAGAIN && error != -EBUSY)
		return error;
	cruller_scheduler_set_blocked(client, true);
	return 0;
}

/* Pins what the process has of at most a chunk, for a job that is running. */
int cruller_mirror_pin(struct cruller_mirror *mirror, u64 address, u64 size)
{
	unsigned long first = PFN_DOWN(address - mirror->address);
	struct walk *walk __free(kfree) = begin_walk(mirror->client, true);

	if (!walk)
		return -ENOMEM;
	walk->patient = false;
	return fill(walk, mirror, first, first + PFN_DOWN(size));
}

static int tend(struct cruller_client *client)
{
	unpin_if_idle(client);
	if (READ_ONCE(client->closed) || !READ_ONCE(client->blocked))
		return 0;
	if (READ_ONCE(client->busy)) {
		bool thrashing = is_thrashing(client);

		if (thrashing)
			mark_all_stale(client, 0);
		return restore(client, thrashing || client->paging.context);
	}

	/* With no job left, pages wait for the next submission; but none stays held. */
	if (READ_ONCE(client->on_gpu))
		return -EBUSY;
	if (READ_ONCE(client->counters.pinned_bytes))
		mark_all_stale(client, MIRROR_HELD);
	return 0;
}

void cruller_mirrors_tend(struct work_struct *work)
{
	struct cruller_client *client = container_of(work, struct cruller_client, tend_work.work);
	int error;

	scoped_guard(mutex, &client->lock)
		error = tend(client);

	if (error == -EAGAIN || error == -EBUSY)
		queue_delayed_work(system_unbound_wq, &client->tend_work,
				   error == -EBUSY ? RETRY_DELAY : 0);
	else if (error)
		cruller_scheduler_fail_client(client, error);
}
