// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Paging for plain pointers. An EU thread cannot raise an interrupt, so a worker
 * polls the mailbox for as long as a paging job lasts.
 *
 * A miss outside any binding makes a small mirror around the address. Its pages
 * are pinned, so no invalidation waits for a thread that is itself waiting, and no
 * page goes between a kernel's check and its access. The order of work matters:
 * page tables, then the TLBs, which may hold a neighbour's old entry, then the map.
 *
 * The mailbox is untrusted. All that a request can do is name an address in the
 * submitting process, whose own permissions decide the rest.
 */
#include <linux/sched/mm.h>

#include "binding.h"
#include "client.h"
#include "device.h"
#include "trace.h"

#define NEIGHBOURHOOD SZ_64K
#define SHORTEST_POLL_US 20
#define LONGEST_POLL_US 1000

/* The protocol's addresses are sign-extended; page tables take 48 bits. */
#define MAP_ADDRESS (CRULLER_PAGING_MAP & GENMASK_ULL(47, 0))
#define MAILBOX_ADDRESS (CRULLER_PAGING_REQUESTS & GENMASK_ULL(47, 0))

static u32 *mailbox(struct cruller_paging *paging, u64 part)
{
	return page_address(paging->mailbox) + (part - CRULLER_PAGING_REQUESTS);
}

static struct page *add_page(struct cruller_client *client, u64 address, bool writable)
{
	struct page *page;

	if (cruller_ppgtt_reserve(&client->ppgtt, address, PAGE_SIZE))
		return NULL;
	page = cruller_page_create(client->device);
	if (page)
		cruller_ppgtt_fill(&client->ppgtt, address, PAGE_SIZE,
				   cruller_pte(cruller_page_dma(page), writable));
	return page;
}

/* The map's byte for an address, or null for lack of memory. */
static u8 *map_entry(struct cruller_client *client, u64 address)
{
	unsigned long offset = PFN_DOWN(address), index = PFN_DOWN(offset);
	struct xarray *map = &client->paging.map;
	struct page *page = xa_load(map, index);

	if (!page) {
		if (xa_reserve(map, index, GFP_KERNEL))
			return NULL;
		page = add_page(client, MAP_ADDRESS + index * PAGE_SIZE, false);
		if (!page)
			return NULL;
		xa_store(map, index, page, GFP_KERNEL);
	}
	return page_address(page) + offset_in_page(offset);
}

/* Mirrors as much of the neighbourhood as is not bound already. */
static struct cruller_binding *bind_around(struct cruller_client *client, u64 address)
{
	u64 start = round_down(address, PAGE_SIZE), end = start + PAGE_SIZE;
	struct mm_struct *mm = client->paging.mm;
	struct cruller_binding *binding;

	if (address >= TASK_SIZE_MAX || address >= DRM_CRULLER_ADDRESS_LIMIT ||
	    !mmget_not_zero(mm))
		return ERR_PTR(-EFAULT);
	while (start % NEIGHBOURHOOD && !cruller_binding_find(client, start - 1, 1))
		start -= PAGE_SIZE;
	while (end % NEIGHBOURHOOD && !cruller_binding_find(client, end, 1))
		end += PAGE_SIZE;
	binding = cruller_bind_mirror(client, start, end - start, true, mm, start);
	mmput(mm);
	if (!IS_ERR(binding))
		binding->paged_in = true;
	return binding;
}

/* The part of a binding that one miss brings in. */
static u64 neighbourhood(struct cruller_binding *binding, u64 address, u64 *start)
{
	*start = max_t(u64, round_down(address, NEIGHBOURHOOD), binding->range.start);
	return min_t(u64, address | (NEIGHBOURHOOD - 1), binding->range.last) + 1 - *start;
}

static int bring_in(struct cruller_client *client, u64 address)
{
	struct cruller_binding *binding = cruller_binding_find(client, address, 1) ?:
					  bind_around(client, address);
	u64 start, size;

	if (IS_ERR(binding))
		return PTR_ERR(binding);
	list_move_tail(&binding->paging_link, &client->paging.bindings);
	size = neighbourhood(binding, address, &start);
	return binding->mirror ? cruller_mirror_pin(binding->mirror, start, size) : 0;
}

static u8 page_access(struct cruller_binding *binding, u64 address)
{
	u32 flags = MIRROR_MAPPED | (binding->writable ? MIRROR_WRITABLE : 0);

	if (binding->mirror)
		flags = READ_ONCE(binding->mirror->pages[PFN_DOWN(address -
								  binding->range.start)].flags);
	if (!(flags & MIRROR_MAPPED))
		return 0;
	return CRULLER_PAGING_READ | (flags & MIRROR_WRITABLE ? CRULLER_PAGING_WRITE : 0);
}

/* Tells the kernel what it may now do around a miss that has been brought in. */
static int announce(struct cruller_client *client, const struct cruller_miss *miss)
{
	struct cruller_binding *binding = cruller_binding_find(client, miss->address, 1);
	u64 address, size = neighbourhood(binding, miss->address, &address);

	for (; size; address += PAGE_SIZE, size -= PAGE_SIZE)
		WRITE_ONCE(*map_entry(client, address), page_access(binding, address));
	return miss->access & ~*map_entry(client, miss->address) ? -EFAULT : 0;
}

static unsigned int collect(struct cruller_paging *paging)
{
	u32 *requests = mailbox(paging, CRULLER_PAGING_REQUESTS);
	u32 *offsets = mailbox(paging, CRULLER_PAGING_OFFSETS);
	unsigned int slot, count = 0;

	for (slot = 0; slot < CRULLER_PAGING_SLOTS; slot++) {
		u32 request = READ_ONCE(requests[slot]) ? xchg(&requests[slot], 0) : 0;
		u64 page = ((u64)(request >> 2) * CRULLER_PAGING_SLOTS + slot) &
			   CRULLER_PAGING_PAGE_MASK;

		if (request & 3)
			paging->misses[count++] = (struct cruller_miss){
				.address = page * PAGE_SIZE + offset_in_page(READ_ONCE(offsets[slot])),
				.access = request & 3,
			};
	}
	return count;
}

/* Returns how many misses it has served. A request that it drops will be posted again. */
static unsigned int serve(struct cruller_client *client, unsigned int count)
{
	struct cruller_miss *misses = client->paging.misses, miss = {};
	unsigned int i, served = 0;
	int error = 0;

	guard(mutex)(&client->lock);
	for (i = 0; i < count && !error; i++) {
		u8 *known = map_entry(client, misses[i].address);

		miss = misses[i];
		if (known && !(miss.access & ~*known))
			continue;
		client->counters.page_faults++;
		trace_cruller_page_fault(client, miss.address, miss.access != CRULLER_PAGING_READ);
		error = known ? bring_in(client, miss.address) : -ENOMEM;
		if (error == -EAGAIN)
			error = 0;
		else if (!error)
			misses[served++] = miss;
	}
	if (served)
		cruller_scheduler_invalidate_tlb(client);
	for (i = 0; i < served && !error; i++) {
		miss = misses[i];
		error = announce(client, &miss);
	}
	if (error)
		cruller_scheduler_fail(client->paging.context, error, miss.address);
	return served;
}

/* Forgets all that the job brought in, so that the next one sees the process as it is then. */
static void finish(struct cruller_client *client)
{
	struct cruller_paging *paging = &client->paging;
	struct cruller_binding *binding, *next;
	unsigned long index;
	struct page *page;

	xa_for_each(&paging->map, index, page)
		cruller_ppgtt_clear(&client->ppgtt, MAP_ADDRESS + index * PAGE_SIZE, PAGE_SIZE);
	cruller_scheduler_invalidate_tlb(client);
	xa_for_each(&paging->map, index, page)
		cruller_page_destroy(client->device, page);
	xa_destroy(&paging->map);

	list_for_each_entry_safe(binding, next, &paging->bindings, paging_link) {
		list_del_init(&binding->paging_link);
		if (binding->paged_in)
			cruller_binding_remove(client, binding);
	}
	mmdrop(paging->mm);
	cruller_context_put(paging->context);
	WRITE_ONCE(paging->context, NULL);
}

static void poll_mailbox(struct work_struct *work)
{
	struct cruller_client *client = container_of(work, struct cruller_client, paging.work);
	struct cruller_paging *paging = &client->paging;
	struct cruller_context *context = paging->context;
	unsigned int count, pause_us = SHORTEST_POLL_US;

	while (!cruller_job_over(context, paging->job) && !READ_ONCE(client->closed)) {
		count = READ_ONCE(context->error) ? 0 : collect(paging);
		if (count)
			count = serve(client, count);
		if (READ_ONCE(context->error))
			WRITE_ONCE(*mailbox(paging, CRULLER_PAGING_GIVE_UP), 1);

		/* Misses come in bursts. */
		pause_us = count ? SHORTEST_POLL_US : min(pause_us * 5 / 4, LONGEST_POLL_US + 0u);
		wait_event_interruptible_hrtimeout(client->progress,
						   cruller_job_over(context, paging->job),
						   pause_us * NSEC_PER_USEC);
	}

	scoped_guard(mutex, &client->lock)
		finish(client);
	wake_up_all(&client->progress);
}

/* Everything that can fail, before the job is queued. Needs client.lock and no paging job. */
int cruller_paging_prepare(struct cruller_client *client)
{
	struct cruller_paging *paging = &client->paging;

	if (!paging->mailbox)
		paging->mailbox = add_page(client, MAILBOX_ADDRESS, true);
	if (!paging->mailbox)
		return -ENOMEM;
	clear_page(page_address(paging->mailbox));
	return 0;
}

void cruller_paging_start(struct cruller_context *context, u64 job)
{
	struct cruller_paging *paging = &context->client->paging;

	mmgrab(current->mm);
	paging->mm = current->mm;
	paging->job = job;
	WRITE_ONCE(paging->context, cruller_context_get(context));
	queue_work(context->client->device->scheduler.pollers, &paging->work);
}

void cruller_paging_init(struct cruller_client *client)
{
	INIT_WORK(&client->paging.work, poll_mailbox);
	xa_init_flags(&client->paging.map, XA_FLAGS_ACCOUNT);
	INIT_LIST_HEAD(&client->paging.bindings);
}

/* For a client that has been marked closed. */
void cruller_paging_fini(struct cruller_client *client)
{
	struct cruller_paging *paging = &client->paging;

	flush_work(&paging->work);
	if (paging->mailbox) {
		cruller_ppgtt_clear(&client->ppgtt, MAILBOX_ADDRESS, PAGE_SIZE);
		cruller_scheduler_invalidate_tlb(client);
		cruller_page_destroy(client->device, paging->mailbox);
	}
}
