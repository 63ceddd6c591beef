/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The interface of cruller.ko.
 *
 * Each open file of the render node is a client with one 48-bit GPU address
 * space. The client chooses every address, binds buffer objects and mirrors of
 * its own memory there, and submits batch buffers to its contexts. Whatever is
 * bound is visible to every job, so a submission names no buffers. All memory
 * is coherent with the CPU once a job has finished.
 *
 * Rules of evolution:
 * - Numbers, fields and flags keep their meaning. New ones are only added.
 * - A structure grows at its end, and zero in a new field means the old
 *   behaviour. Fields are naturally aligned and sizes are multiples of 8.
 * - Unknown flags and non-zero padding are refused with EINVAL.
 * - drm_cruller_query.features tells what a module offers.
 *
 * Any call fails with ENODEV once the driver has been unbound from the GPU.
 */
#ifndef CRULLER_DRM_H
#define CRULLER_DRM_H

#ifdef __KERNEL__
#include <drm/drm.h>
#else
#include <drm.h>
#endif

#include "cruller_paging.h"

/* The name that DRM_IOCTL_VERSION reports. */
#define DRM_CRULLER_NAME "cruller"

/* Addresses and sizes of bindings are multiples of this. */
#define DRM_CRULLER_PAGE_SIZE 4096

/*
 * Bindings lie below this address; the rest belongs to the module. Addresses
 * in this interface are plain 48-bit numbers, not sign-extended.
 */
#define DRM_CRULLER_ADDRESS_LIMIT 0xff8000000000ull

#define DRM_CRULLER_FEATURE_PAGING (1u << 0) /* DRM_CRULLER_SUBMIT_PAGING */

/**
 * struct drm_cruller_query - Describe the GPU.
 * @flags: in: zero.
 * @features: out: DRM_CRULLER_FEATURE_*.
 * @pci_id: out: PCI device id.
 * @revision: out: PCI revision.
 * @slice_mask: out: the slices that are not fused off.
 * @subslice_count: out: subslices, over all slices.
 * @eu_count: out: execution units, over all subslices.
 * @max_clock_mhz: out: the clock requested while there is work.
 * @timestamp_hz: out: the rate of the TIMESTAMP register.
 * @pad: in: zero.
 * @memory_limit: out: bytes that all clients together may keep locked.
 */
struct drm_cruller_query {
	__u32 flags;
	__u32 features;
	__u32 pci_id;
	__u32 revision;
	__u32 slice_mask;
	__u32 subslice_count;
	__u32 eu_count;
	__u32 max_clock_mhz;
	__u32 timestamp_hz;
	__u32 pad;
	__u64 memory_limit;
};

/**
 * struct drm_cruller_timestamp - Read the GPU's clock.
 * @flags: in: zero.
 * @pad: in: zero.
 * @ticks: out: the 36-bit TIMESTAMP register.
 */
struct drm_cruller_timestamp {
	__u32 flags;
	__u32 pad;
	__u64 ticks;
};

/**
 * struct drm_cruller_buffer_create - Make a zero-filled buffer object.
 * @size: in: bytes, a non-zero multiple of the page size.
 * @flags: in: zero.
 * @handle: out: for binding, and for DRM_IOCTL_GEM_CLOSE.
 * @mmap_offset: out: where mmap() of this file finds the buffer.
 *
 * The buffer lives while it has a handle, a binding or a CPU mapping. It
 * cannot be shared through PRIME. ENOMEM: it would pass the memory limit.
 */
struct drm_cruller_buffer_create {
	__u64 size;
	__u32 flags;
	__u32 handle;
	__u64 mmap_offset;
};

/* The GPU's writes to the range are dropped. */
#define DRM_CRULLER_BIND_READ_ONLY (1u << 0)
/*
 * Mirror the caller's memory at @offset instead of binding a buffer. The pages
 * are not pinned: they are faulted in for a submission, and follow the CPU's
 * page tables from then on. Pages that the process may not write are read-only
 * to the GPU. A job faults if it touches a page that the process has unmapped, or
 * has protected since the job was submitted.
 */
#define DRM_CRULLER_BIND_MIRROR (1u << 1)

/**
 * struct drm_cruller_bind - Make memory visible to later submissions.
 * @address: in: the GPU address.
 * @size: in: bytes.
 * @offset: in: the offset in the buffer, or the CPU address to mirror.
 * @handle: in: the buffer; zero for a mirror.
 * @flags: in: DRM_CRULLER_BIND_*.
 *
 * EEXIST: the range overlaps a binding. ENOENT: no such buffer. EFAULT: the
 * range to mirror is not all ordinary, readable memory.
 */
struct drm_cruller_bind {
	__u64 address;
	__u64 size;
	__u64 offset;
	__u32 handle;
	__u32 flags;
};

/**
 * struct drm_cruller_unbind - Remove a binding, at once.
 * @address: in: the address at which it starts; else ENOENT.
 * @flags: in: zero.
 * @pad: in: zero.
 */
struct drm_cruller_unbind {
	__u64 address;
	__u32 flags;
	__u32 pad;
};

/**
 * struct drm_cruller_pin - Pin the mirrors until the client has no jobs left.
 * @flags: in: zero.
 * @pad: in: zero.
 *
 * Call this before fork(), so that the parent keeps the pages on which jobs
 * are working. It does nothing if there is no unfinished job.
 */
struct drm_cruller_pin {
	__u32 flags;
	__u32 pad;
};

enum drm_cruller_priority {
	DRM_CRULLER_PRIORITY_LOW,
	DRM_CRULLER_PRIORITY_NORMAL,
	DRM_CRULLER_PRIORITY_HIGH, /* needs CAP_SYS_NICE; else EACCES */
};

#define DRM_CRULLER_MAX_CONTEXTS 1024

/**
 * struct drm_cruller_context_create - Make an in-order queue of jobs.
 * @flags: in: zero.
 * @priority: in: enum drm_cruller_priority.
 * @id: out: non-zero and below DRM_CRULLER_MAX_CONTEXTS; else ENOSPC.
 * @pad: in: zero.
 *
 * A context keeps its own GPU state from job to job. It starts with the
 * hardware's defaults, preemptible between work-groups. The MOCS indices are
 * those of i915: 0 uncached, 1 as the page tables say, 2 cached.
 */
struct drm_cruller_context_create {
	__u32 flags;
	__u32 priority;
	__u32 id;
	__u32 pad;
};

/**
 * struct drm_cruller_context_destroy - Drop a context and its unfinished jobs.
 * @id: in: the context.
 * @pad: in: zero.
 */
struct drm_cruller_context_destroy {
	__u32 id;
	__u32 pad;
};

/**
 * struct drm_cruller_status - A context's progress, readable with no ioctl.
 * @completed: the number of the last job that finished well.
 * @fault_address: with EFAULT, the address.
 * @error: zero, or why the context is dead. Jobs after @completed are lost.
 *	EFAULT: a job touched an invalid address. ETIMEDOUT: it did not yield
 *	to waiting work. ENOMEM: its memory does not fit. ESTALE: a page was
 *	replaced under a job that could not be stopped. EIO: the GPU refused a
 *	command, or failed. ENODEV: the driver was unbound. ECANCELED: the
 *	process that opened the file has ended.
 * @pad: zero.
 *
 * A read-only, shared mmap() at DRM_CRULLER_STATUS_OFFSET gives an array of
 * DRM_CRULLER_MAX_CONTEXTS of these, indexed by context id. Load @completed
 * and @error with acquire ordering.
 */
struct drm_cruller_status {
	__u64 completed;
	__u64 fault_address;
	__u32 error;
	__u32 pad[3];
};

#define DRM_CRULLER_STATUS_OFFSET 0

/*
 * The job's kernels follow cruller_paging.h, and may reach all memory of the
 * calling process. What they touch, and every mirror, is pinned until the job
 * ends. A client has one such job at a time; the next one's submission waits.
 */
#define DRM_CRULLER_SUBMIT_PAGING (1u << 0)

/**
 * struct drm_cruller_submit - Queue a batch buffer, to run unprivileged.
 * @context: in: the context.
 * @flags: in: DRM_CRULLER_SUBMIT_*.
 * @batch: in: the batch's GPU address, a multiple of 8.
 * @job: out: the job's number. A context counts from 1.
 *
 * GPU caches and TLBs are invalidated before the batch and flushed after it.
 * The call sleeps while the context has a full ring of unfinished jobs, and until
 * the client is idle if a mirror was made read-only, or lost a pinned page, under
 * its jobs.
 * ECANCELED: the context is dead.
 */
struct drm_cruller_submit {
	__u32 context;
	__u32 flags;
	__u64 batch;
	__u64 job;
};

/**
 * struct drm_cruller_wait - Sleep until a job has finished.
 * @context: in: the context.
 * @flags: in: zero.
 * @job: in: a number that a submission returned.
 * @deadline_ns: in: when to fail with ETIME, on CLOCK_MONOTONIC. Negative: never.
 *
 * ECANCELED: the context died first; its status tells why.
 */
struct drm_cruller_wait {
	__u32 context;
	__u32 flags;
	__u64 job;
	__s64 deadline_ns;
};

#define DRM_CRULLER_QUERY 0x00
#define DRM_CRULLER_TIMESTAMP 0x01
#define DRM_CRULLER_BUFFER_CREATE 0x02
#define DRM_CRULLER_BIND 0x03
#define DRM_CRULLER_UNBIND 0x04
#define DRM_CRULLER_PIN 0x05
#define DRM_CRULLER_CONTEXT_CREATE 0x06
#define DRM_CRULLER_CONTEXT_DESTROY 0x07
#define DRM_CRULLER_SUBMIT 0x08
#define DRM_CRULLER_WAIT 0x09

#define DRM_CRULLER_IOCTL(number, type) \
	DRM_IOWR(DRM_COMMAND_BASE + DRM_CRULLER_##number, struct drm_cruller_##type)

#define DRM_IOCTL_CRULLER_QUERY DRM_CRULLER_IOCTL(QUERY, query)
#define DRM_IOCTL_CRULLER_TIMESTAMP DRM_CRULLER_IOCTL(TIMESTAMP, timestamp)
#define DRM_IOCTL_CRULLER_BUFFER_CREATE DRM_CRULLER_IOCTL(BUFFER_CREATE, buffer_create)
#define DRM_IOCTL_CRULLER_BIND DRM_CRULLER_IOCTL(BIND, bind)
#define DRM_IOCTL_CRULLER_UNBIND DRM_CRULLER_IOCTL(UNBIND, unbind)
#define DRM_IOCTL_CRULLER_PIN DRM_CRULLER_IOCTL(PIN, pin)
#define DRM_IOCTL_CRULLER_CONTEXT_CREATE DRM_CRULLER_IOCTL(CONTEXT_CREATE, context_create)
#define DRM_IOCTL_CRULLER_CONTEXT_DESTROY DRM_CRULLER_IOCTL(CONTEXT_DESTROY, context_destroy)
#define DRM_IOCTL_CRULLER_SUBMIT DRM_CRULLER_IOCTL(SUBMIT, submit)
#define DRM_IOCTL_CRULLER_WAIT DRM_CRULLER_IOCTL(WAIT, wait)

#endif
