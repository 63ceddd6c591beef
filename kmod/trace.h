/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The cruller:* events of ftrace. A client's id is its drm-client-id in fdinfo. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM cruller

#if !defined(CRULLER_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define CRULLER_TRACE_H

#include <linux/pid.h>
#include <linux/tracepoint.h>

#include "client.h"
#include "context.h"

DECLARE_EVENT_CLASS(cruller_job,
	TP_PROTO(struct cruller_context *context, u64 job),
	TP_ARGS(context, job),
	TP_STRUCT__entry(
		__field(u64, client)
		__field(u64, job)
		__field(u32, context)
		__field(u32, priority)
		__field(pid_t, process)
	),
	TP_fast_assign(
		__entry->client = context->client->id;
		__entry->job = job;
		__entry->context = context->id;
		__entry->priority = context->priority;
		__entry->process = pid_nr(context->share->process);
	),
	TP_printk("client=%llu context=%u job=%llu priority=%u process=%d", __entry->client,
		  __entry->context, __entry->job, __entry->priority, __entry->process)
);

#define CRULLER_JOB_EVENT(name) \
	DEFINE_EVENT(cruller_job, name, TP_PROTO(struct cruller_context *context, u64 job), \
		     TP_ARGS(context, job))

CRULLER_JOB_EVENT(cruller_job_queued);
CRULLER_JOB_EVENT(cruller_job_running);
CRULLER_JOB_EVENT(cruller_job_preempted);
CRULLER_JOB_EVENT(cruller_job_done);

TRACE_EVENT(cruller_fault,
	TP_PROTO(struct cruller_context *context, u64 address),
	TP_ARGS(context, address),
	TP_STRUCT__entry(
		__field(u64, client)
		__field(u64, job)
		__field(u64, address)
		__field(u32, context)
	),
	TP_fast_assign(
		__entry->client = context->client->id;
		__entry->job = context->completed + 1;
		__entry->address = address;
		__entry->context = context->id;
	),
	TP_printk("client=%llu context=%u job=%llu address=%#llx", __entry->client,
		  __entry->context, __entry->job, __entry->address)
);

TRACE_EVENT(cruller_reset,
	TP_PROTO(struct cruller_context *context, int error),
	TP_ARGS(context, error),
	TP_STRUCT__entry(
		__field(u64, client)
		__field(u64, job)
		__field(u32, context)
		__field(int, error)
	),
	TP_fast_assign(
		__entry->client = context->client->id;
		__entry->job = context->completed + 1;
		__entry->context = context->id;
		__entry->error = -error;
	),
	TP_printk("client=%llu context=%u job=%llu error=%d", __entry->client, __entry->context,
		  __entry->job, __entry->error)
);

TRACE_EVENT(cruller_page_fault,
	TP_PROTO(struct cruller_client *client, u64 address, bool write),
	TP_ARGS(client, address, write),
	TP_STRUCT__entry(
		__field(u64, client)
		__field(u64, address)
		__field(bool, write)
	),
	TP_fast_assign(
		__entry->client = client->id;
		__entry->address = address;
		__entry->write = write;
	),
	TP_printk("client=%llu address=%#llx write=%d", __entry->client, __entry->address,
		  __entry->write)
);

TRACE_EVENT(cruller_invalidate,
	TP_PROTO(struct cruller_client *client, u64 address, u64 pages, bool evicted),
	TP_ARGS(client, address, pages, evicted),
	TP_STRUCT__entry(
		__field(u64, client)
		__field(u64, address)
		__field(u64, pages)
		__field(bool, evicted)
	),
	TP_fast_assign(
		__entry->client = client->id;
		__entry->address = address;
		__entry->pages = pages;
		__entry->evicted = evicted;
	),
	TP_printk("client=%llu address=%#llx pages=%llu evicted=%d", __entry->client,
		  __entry->address, __entry->pages, __entry->evicted)
);

TRACE_EVENT(cruller_restore,
	TP_PROTO(struct cruller_client *client, u64 pages),
	TP_ARGS(client, pages),
	TP_STRUCT__entry(
		__field(u64, client)
		__field(u64, pages)
	),
	TP_fast_assign(
		__entry->client = client->id;
		__entry->pages = pages;
	),
	TP_printk("client=%llu pages=%llu", __entry->client, __entry->pages)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
