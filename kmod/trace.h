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

#define CRULLER_CONTEXT_EVENT(name, figure, format)					\
	TRACE_EVENT(name,								\
		TP_PROTO(struct cruller_context *context, u64 figure),			\
		TP_ARGS(context, figure),						\
		TP_STRUCT__entry(__field(u64, client) __field(u64, job)			\
				 __field(u64, figure) __field(u32, context)),		\
		TP_fast_assign(__entry->client = context->client->id;			\
			       __entry->job = context->completed + 1;			\
			       __entry->figure = figure;				\
			       __entry->context = context->id;),			\
		TP_printk("client=%llu context=%u job=%llu " format, __entry->client,	\
			  __entry->context, __entry->job, __entry->figure))

CRULLER_CONTEXT_EVENT(cruller_fault, address, "address=%#llx");
CRULLER_CONTEXT_EVENT(cruller_reset, error, "error=%llu");

#define CRULLER_MEMORY_EVENT(name, first, second, format)					\
	TRACE_EVENT(name,								\
		TP_PROTO(struct cruller_client *client, u64 first, u64 second),		\
		TP_ARGS(client, first, second),						\
		TP_STRUCT__entry(__field(u64, client) __field(u64, first)		\
				 __field(u64, second)),					\
		TP_fast_assign(__entry->client = client->id;				\
			       __entry->first = first;					\
			       __entry->second = second;),				\
		TP_printk("client=%llu " format, __entry->client, __entry->first,	\
			  __entry->second))

CRULLER_MEMORY_EVENT(cruller_page_fault, address, write, "address=%#llx write=%llu");
CRULLER_MEMORY_EVENT(cruller_invalidate, address, pages, "address=%#llx pages=%llu");
CRULLER_MEMORY_EVENT(cruller_hold, address, pages, "address=%#llx pages=%llu");
CRULLER_MEMORY_EVENT(cruller_restore, pages, blocked_ms, "pages=%llu blocked_ms=%llu");

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
