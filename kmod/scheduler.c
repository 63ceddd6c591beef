// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The scheduler.
 *
 * A higher priority always goes first. Within a priority, the process that has
 * used the least GPU time goes next, and its contexts take turns. Submitting
 * another context makes the hardware preempt the running one once its running
 * work-groups have ended; the idle context serves when no other wants the GPU.
 * Only a context that fails to yield is ever reset, however long it runs.
 *
 * Every entry point takes the lock, changes something and calls advance().
 */
#include <linux/moduleparam.h>

#include "client.h"
#include "device.h"
#include "trace.h"

#define TICK_MS 20		/* also polls for faults, should one raise no interrupt */
#define SLEEP_AFTER_MS 20
#define CANCEL_TIMEOUT_MS 200	/* for a failed context to yield */
#define HARDWARE_TIMEOUT_MS 10000

static unsigned int timeslice_ms = 10;
module_param(timeslice_ms, uint, 0644);
MODULE_PARM_DESC(timeslice_ms, "How long a context runs while others wait (default 10)");

static unsigned int preempt_timeout_ms = 5000;
module_param(preempt_timeout_ms, uint, 0644);
MODULE_PARM_DESC(preempt_timeout_ms,
		 "Reset a context that keeps other work waiting this long; 0 never (default 5000)");

static u64 timeslice_ns(void)
{
	return (u64)max(READ_ONCE(timeslice_ms), 1u) * NSEC_PER_MSEC;
}

static u64 *used_ns(struct cruller_context *context)
{
	return &context->share->used_ns[context->priority];
}

static bool is_user(struct cruller_context *context)
{
	return context && context->client;
}

static void leave_queue(struct cruller_context *context)
{
	struct cruller_client *client = context->client;

	if (list_empty(&context->link))
		return;
	list_del_init(&context->link);
	WRITE_ONCE(client->busy, client->busy - 1);
	if (!client->busy && (client->blocked || READ_ONCE(client->pinned)))
		cruller_client_tend(client);
}

/* Records that the jobs up to @last have finished well. */
static void retire(struct cruller_context *context, u64 last)
{
	if (context->error || last <= context->completed)
		return;
	while (context->completed < last) {
		WRITE_ONCE(context->completed, context->completed + 1);
		trace_cruller_job_done(context, context->completed);
		if (context->completed < context->sent)
			trace_cruller_job_running(context, context->completed + 1);
	}
	/* Pairs with user space's acquire, which goes on to read the results. */
	smp_store_release(&context->status->completed, last);
	if (last == context->submitted)
		leave_queue(context);
	wake_up_all(&context->client->progress);
}

static void retire_finished(struct cruller_context *context, u64 at_most)
{
	retire(context, min(cruller_ring_finished(&context->ring), at_most));
}

/* An error shows only once the context can no longer write to memory. */
static void bury(struct cruller_context *context)
{
	if (context->status) {
		context->status->fault_address = context->fault_address;
		/* Pairs with user space's acquire, which goes on to read the address. */
		smp_store_release(&context->status->error, -context->error);
	}
	WRITE_ONCE(context->dead, true);
	leave_queue(context);
	wake_up_all(&context->client->progress);
}

static void fail(struct cruller_context *context, int error, u64 address)
{
	struct cruller_scheduler *scheduler = &context->client->device->scheduler;

	if (context->error)
		return;
	WRITE_ONCE(context->error, error);
	context->fault_address = address;
	if (error == -EFAULT)
		trace_cruller_fault(context, address);
	if (context != scheduler->active && context != scheduler->pending)
		bury(context);
}

static void charge(struct cruller_scheduler *scheduler)
{
	struct cruller_context *active = scheduler->active;
	ktime_t now = ktime_get();

	if (is_user(active)) {
		*used_ns(active) += now - scheduler->charged;
		active->client->gpu_ns += now - scheduler->charged;
	}
	scheduler->charged = now;
}

static void let_go(struct cruller_context *context)
{
	struct cruller_client *client = context->client;

	if (!client)
		return;
	WRITE_ONCE(client->on_gpu, client->on_gpu - 1);
	if (context->error)
		bury(context);
	else if (client->blocked)
		wake_up_all(&client->progress);
}

static void switch_out(struct cruller_scheduler *scheduler)
{
	struct cruller_context *context = scheduler->active;

	charge(scheduler);
	if (!context)
		return;
	if (!list_empty(&context->link))
		list_move_tail(&context->link, &scheduler->queue);
	let_go(context);
	scheduler->active = NULL;
	cruller_context_put(scheduler->last);
	scheduler->last = context;
}

static void on_started(struct cruller_scheduler *scheduler)
{
	struct cruller_context *old = scheduler->active, *new = scheduler->pending;

	if (is_user(old)) {
		retire_finished(old, old->sent);
		if (old->completed < old->sent)
			trace_cruller_job_preempted(old, old->completed + 1);
	}
	switch_out(scheduler);
	scheduler->active = new;
	scheduler->pending = NULL;
	scheduler->started = scheduler->charged;
	if (is_user(new))
		trace_cruller_job_running(new, new->completed + 1);
}

static void request_reset(struct cruller_scheduler *scheduler)
{
	scheduler->wants_reset = true;
	queue_work(scheduler->resets, &scheduler->reset_work);
}

/* The jobs before the one at which the engine has stopped are good. */
static void on_stopped(struct cruller_scheduler *scheduler, int error, u64 address)
{
	struct cruller_context *active = scheduler->active;

	retire_finished(active, active->sent - 1);
	fail(active, error, address);
	request_reset(scheduler);
}

/*
 * Catches up with the hardware. A fault stops the context that made it, so the
 * fault is read first and blamed on whichever context the events end with.
 */
void cruller_scheduler_observe(struct cruller_device *device)
{
	struct cruller_scheduler *scheduler = &device->scheduler;
	enum cruller_event event;
	u64 address;
	bool fault;

	if (!scheduler->awake || scheduler->off || !(scheduler->active || scheduler->pending))
		return;
	fault = cruller_engine_take_fault(device, &address);
	while ((scheduler->active || scheduler->pending) &&
	       (event = cruller_engine_next_event(device))) {
		if (event == CRULLER_EVENT_STARTED) {
			on_started(scheduler);
		} else {
			if (is_user(scheduler->active) && fault && !scheduler->pending)
				fail(scheduler->active, -EFAULT, address);
			if (is_user(scheduler->active))
				retire(scheduler->active, scheduler->active->sent);
			switch_out(scheduler);
			scheduler->idle_hung = false;
		}
		scheduler->wants_reset = false;
		scheduler->stalled_since = jiffies;
	}
	if (!is_user(scheduler->active))
		return;
	if (fault)
		on_stopped(scheduler, -EFAULT, address);
	else
		retire_finished(scheduler->active, scheduler->active->sent);
}

static bool may_run(struct cruller_scheduler *scheduler, struct cruller_context *context)
{
	return !context->error && !context->client->blocked && !scheduler->paused;
}

/* The most deserving context that could use the GPU, other than @except. */
static struct cruller_context *choose(struct cruller_scheduler *scheduler,
				      struct cruller_context *except)
{
	struct cruller_context *context, *best = NULL;

	list_for_each_entry(context, &scheduler->queue, link) {
		if (context == except || !may_run(scheduler, context))
			continue;
		if (!best || context->priority > best->priority ||
		    (context->priority == best->priority && *used_ns(context) < *used_ns(best)))
			best = context;
	}
	return best;
}

static bool should_yield(struct cruller_scheduler *scheduler, struct cruller_context *rival)
{
	struct cruller_context *active = scheduler->active;

	/* With its ring used up, it is about to leave anyway. */
	if (!is_user(active) || active->completed == active->sent)
		return false;
	if (!may_run(scheduler, active))
		return true;
	if (!rival || rival->priority != active->priority)
		return rival && rival->priority > active->priority;
	if (scheduler->charged - scheduler->started >= timeslice_ns())
		return *used_ns(rival) <= *used_ns(active);
	return *used_ns(rival) + timeslice_ns() < *used_ns(active);
}

static void run(struct cruller_device *device, struct cruller_context *context)
{
	struct cruller_scheduler *scheduler = &device->scheduler;
	struct cruller_client *client = context->client;

	if (client) {
		WRITE_ONCE(client->on_gpu, client->on_gpu + 1);
		client->in_tlb = true;
		scheduler->used_at = jiffies;
	} else {
		context->submitted++;	/* its ring is all no-ops */
	}
	context->sent = context->submitted;
	scheduler->pending = cruller_context_get(context);
	scheduler->stalled_since = jiffies;
	cruller_engine_submit(device, cruller_ring_prepare(&context->ring, context->sent));
}

static void arm_tick(struct cruller_scheduler *scheduler)
{
	unsigned long delay = msecs_to_jiffies(TICK_MS);

	if (!list_empty(&scheduler->queue) && !list_is_singular(&scheduler->queue))
		delay = clamp(nsecs_to_jiffies(timeslice_ns() / 2), 1ul, delay);
	timer_reduce(&scheduler->tick, jiffies + delay);
}

/* Whether the registers may be used. The tick puts the GPU to sleep again. */
bool cruller_scheduler_wake(struct cruller_device *device)
{
	struct cruller_scheduler *scheduler = &device->scheduler;

	if (scheduler->off)
		return false;
	if (!scheduler->awake && cruller_power_wake(device)) {
		cruller_scheduler_lose(device, -EIO);
		return false;
	}
	scheduler->awake = true;
	scheduler->used_at = jiffies;
	arm_tick(scheduler);
	return true;
}

/* Gives the GPU to another context, if one should have it now. */
void cruller_scheduler_advance(struct cruller_device *device)
{
	struct cruller_scheduler *scheduler = &device->scheduler;
	struct cruller_context *next;

	if (scheduler->pending || scheduler->wants_reset || scheduler->off)
		return;
	charge(scheduler);
	next = choose(scheduler, scheduler->active);
	if (scheduler->active ? !should_yield(scheduler, next) : !next)
		return;
	if (cruller_scheduler_wake(device))
		run(device, next ?: &scheduler->idle);
}

/* After a reset: the running context is lost, and a pending one has not begun. */
void cruller_scheduler_abandon(struct cruller_device *device, int error)
{
	struct cruller_scheduler *scheduler = &device->scheduler;
	struct cruller_context *culprit = scheduler->active ?: scheduler->pending;

	if (is_user(culprit)) {
		retire_finished(culprit, culprit->sent);
		fail(culprit, scheduler->active ? error : -EIO, 0);
		trace_cruller_reset(culprit, -culprit->error);
	}
	switch_out(scheduler);
	if (scheduler->pending)
		let_go(scheduler->pending);
	cruller_context_put(scheduler->pending);
	cruller_context_put(scheduler->last);
	scheduler->pending = NULL;
	scheduler->last = NULL;
	scheduler->wants_reset = false;
}

/* The GPU has stopped for good. */
void cruller_scheduler_lose(struct cruller_device *device, int error)
{
	struct cruller_scheduler *scheduler = &device->scheduler;
	struct cruller_context *context, *next;

	scheduler->off = true;
	scheduler->error = error;
	list_for_each_entry_safe(context, next, &scheduler->queue, link)
		fail(context, error, 0);
	cruller_scheduler_abandon(device, error);
}

/* How long the hardware may stay as it is; zero for no limit. */
static unsigned int patience_ms(struct cruller_scheduler *scheduler)
{
	struct cruller_context *active = scheduler->active;

	if (!is_user(active))
		return active || scheduler->pending ? HARDWARE_TIMEOUT_MS : 0;
	if (active->error)
		return CANCEL_TIMEOUT_MS;
	/* Nothing preempts a context that has finished its jobs, so it must leave. */
	if (active->completed == active->sent)
		return HARDWARE_TIMEOUT_MS;
	if (scheduler->paused)
		return READ_ONCE(preempt_timeout_ms) ?: HARDWARE_TIMEOUT_MS;
	if (scheduler->pending && choose(scheduler, active))
		return READ_ONCE(preempt_timeout_ms);
	return 0;
}

static void watch(struct cruller_scheduler *scheduler)
{
	unsigned int patience = patience_ms(scheduler);

	if (!patience)
		scheduler->stalled_since = jiffies;
	else if (time_after(jiffies, scheduler->stalled_since + msecs_to_jiffies(patience)))
		request_reset(scheduler);
}

/* Before the GPU sleeps, the idle context makes it let go of the last client's. */
static void consider_sleep(struct cruller_device *device)
{
	struct cruller_scheduler *scheduler = &device->scheduler;

	if (scheduler->active || scheduler->pending || scheduler->borrowed ||
	    time_before(jiffies, scheduler->used_at + msecs_to_jiffies(SLEEP_AFTER_MS)))
		return;
	if (is_user(scheduler->last)) {
		run(device, &scheduler->idle);
	} else {
		cruller_power_sleep(device);
		scheduler->awake = false;
	}
}

static void tick(struct timer_list *timer)
{
	struct cruller_device *device = container_of(timer, struct cruller_device, scheduler.tick);
	struct cruller_scheduler *scheduler = &device->scheduler;

	scoped_guard(spinlock_irqsave, &scheduler->lock) {
		if (!scheduler->awake || scheduler->off)
			return;
		cruller_scheduler_observe(device);
		cruller_scheduler_advance(device);
		watch(scheduler);
		consider_sleep(device);
		if (scheduler->awake)
			arm_tick(scheduler);
	}
}

irqreturn_t cruller_scheduler_interrupt(int irq, void *data)
{
	struct cruller_device *device = data;
	struct cruller_scheduler *scheduler = &device->scheduler;
	u32 causes = cruller_engine_take_interrupts(device);

	scoped_guard(spinlock_irqsave, &scheduler->lock) {
		cruller_scheduler_observe(device);
		if ((causes & GEN9_INTERRUPT_ERROR) && is_user(scheduler->active) &&
		    !scheduler->off && cruller_engine_take_error(device))
			on_stopped(scheduler, -EIO, 0);
		cruller_scheduler_advance(device);
	}
	return causes ? IRQ_HANDLED : IRQ_NONE;
}

/*
 * A process earns no credit for time in which it wanted none, beyond enough to
 * preempt at once when it wakes.
 */
static void join_queue(struct cruller_scheduler *scheduler, struct cruller_context *context)
{
	u64 *floor = &scheduler->floor_ns[context->priority];
	u64 credit = 2 * timeslice_ns(), least = U64_MAX;
	struct cruller_context *other;

	charge(scheduler);
	list_for_each_entry(other, &scheduler->queue, link)
		if (other->priority == context->priority)
			least = min(least, *used_ns(other));
	*floor = max(*floor, least == U64_MAX ? *used_ns(context) : least);
	if (*used_ns(context) + credit < *floor)
		*used_ns(context) = *floor - credit;

	list_add_tail(&context->link, &scheduler->queue);
	WRITE_ONCE(context->client->busy, context->client->busy + 1);
}

/* Queues the job numbered submitted + 1. The caller holds client.lock and has seen room. */
int cruller_scheduler_queue(struct cruller_context *context, u64 batch)
{
	struct cruller_device *device = context->client->device;
	struct cruller_scheduler *scheduler = &device->scheduler;
	u64 job = context->submitted + 1;

	cruller_ring_emit(device, &context->ring, job, CRULLER_BATCH_USER, batch);

	scoped_guard(spinlock_irq, &scheduler->lock) {
		if (scheduler->error)
			fail(context, scheduler->error, 0);
		if (context->error)
			return -ECANCELED;
		WRITE_ONCE(context->submitted, job);
		trace_cruller_job_queued(context, job);
		if (list_empty(&context->link))
			join_queue(scheduler, context);
		if (context->client->blocked)
			cruller_client_tend(context->client);
		cruller_scheduler_advance(device);
	}
	return 0;
}

/* ECANCELED is for a context that is being destroyed, and takes its status away. */
void cruller_scheduler_fail(struct cruller_context *context, int error, u64 address)
{
	struct cruller_device *device = context->client->device;

	spin_lock_irq(&device->scheduler.lock);
	fail(context, error, address);
	if (error == -ECANCELED)
		context->status = NULL;
	cruller_scheduler_advance(device);
	spin_unlock_irq(&device->scheduler.lock);
}

/* Fails those of a client's contexts that have unfinished jobs. */
void cruller_scheduler_fail_client(struct cruller_client *client, int error)
{
	struct cruller_scheduler *scheduler = &client->device->scheduler;
	struct cruller_context *context, *next;

	spin_lock_irq(&scheduler->lock);
	list_for_each_entry_safe(context, next, &scheduler->queue, link)
		if (context->client == client)
			fail(context, error, 0);
	cruller_scheduler_advance(client->device);
	spin_unlock_irq(&scheduler->lock);
}

/* A blocked client's contexts are preempted, and none is started. */
void cruller_scheduler_set_blocked(struct cruller_client *client, bool blocked)
{
	struct cruller_scheduler *scheduler = &client->device->scheduler;

	spin_lock_irq(&scheduler->lock);
	if (blocked && !client->blocked)
		client->blocked_since = jiffies;
	WRITE_ONCE(client->blocked, blocked);
	if (blocked && (client->busy || client->on_gpu))
		cruller_client_tend(client);
	cruller_scheduler_advance(client->device);
	spin_unlock_irq(&scheduler->lock);
}

/* The scheduler begins off, until cruller_scheduler_start(). */
int cruller_scheduler_init(struct cruller_device *device)
{
	struct cruller_scheduler *scheduler = &device->scheduler;
	int error = -ENOMEM;

	spin_lock_init(&scheduler->lock);
	INIT_LIST_HEAD(&scheduler->queue);
	mutex_init(&scheduler->reset_lock);
	timer_setup(&scheduler->tick, tick, 0);
	INIT_WORK(&scheduler->reset_work, cruller_recovery_work);
	kref_init(&scheduler->idle.references);
	INIT_LIST_HEAD(&scheduler->idle.link);
	scheduler->off = true;

	scheduler->resets = alloc_workqueue("cruller-reset", WQ_HIGHPRI | WQ_MEM_RECLAIM, 0);
	scheduler->cleanups = alloc_workqueue("cruller-cleanup", WQ_UNBOUND, 0);
	/* A poller lasts as long as its job, so enough of them would fill a shared queue. */
	scheduler->pollers = alloc_workqueue("cruller-paging", WQ_UNBOUND, 0);
	if (scheduler->resets && scheduler->cleanups && scheduler->pollers)
		error = cruller_ring_init(device, &scheduler->idle.ring,
					  cruller_page_dma(device->zeros[GEN9_PPGTT_LEVELS]));
	if (error)
		cruller_scheduler_fini(device);
	return error;
}

/* Frees what is left of the contexts, too. */
void cruller_scheduler_fini(struct cruller_device *device)
{
	struct cruller_scheduler *scheduler = &device->scheduler;

	del_timer_sync(&scheduler->tick);
	if (scheduler->resets)
		destroy_workqueue(scheduler->resets);
	if (scheduler->pollers)
		destroy_workqueue(scheduler->pollers);
	if (scheduler->cleanups)
		destroy_workqueue(scheduler->cleanups);
	cruller_global_fini(device, &scheduler->idle.ring.memory);
}
