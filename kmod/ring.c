// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Context images and rings. Job n, counted from 1, takes a fixed slot of the
 * ring and ends by writing n to the first page of the image.
 *
 * The CPU writes an image only while the hardware does not hold the context, so
 * it cannot race with a context save. Without a shared last-level cache the
 * hardware may read and write images past the CPU's caches, so those are
 * flushed before and after.
 */
#include <drm/drm_cache.h>

#include "gen9/commands.h"

#include "device.h"

#define IMAGE_SIZE (GEN9_RENDER_IMAGE_PAGES * PAGE_SIZE)
#define SLOT_SIZE 256
#define RING_SIZE (CRULLER_RING_SLOTS * SLOT_SIZE)

/* Offsets in the image's first page, past what the hardware keeps there. */
#define DISCARD_OFFSET 0xd0
#define FINISHED_OFFSET 0x100

static u32 *image_state(struct cruller_ring *ring)
{
	return ring->memory.cpu + GEN9_IMAGE_STATE_OFFSET;
}

static u32 slot_offset(u64 job)
{
	return (job - 1) % CRULLER_RING_SLOTS * SLOT_SIZE;
}

void cruller_emit_load(u32 **next, u32 reg, u32 value)
{
	u32 *load = gen9_emit(next, GEN9_MI_LOAD_REGISTER_IMM);

	gen9_set(load, GEN9_REGISTER_OFFSET, reg);
	gen9_set(load, GEN9_REGISTER_DATA, value);
}

/* A post-sync write, which some flushes need, goes to a place that nobody reads. */
void cruller_emit_pipe_control(u32 **next, u32 flags)
{
	u32 *command = gen9_emit(next, GEN9_PIPE_CONTROL);

	if (flags & GEN9_PC_WRITE_IMMEDIATE) {
		flags |= GEN9_PC_STORE_INDEX;
		gen9_set(command, GEN9_PC_ADDRESS, DISCARD_OFFSET);
	}
	gen9_set(command, GEN9_PC_FLAGS, flags);
}

static void emit_invalidate(struct cruller_device *device, u32 **next)
{
	/* WaForGAMHang */
	bool bracket = device->model->family == GEN9_KABY_LAKE && device->revision < 2;

	/* Invalidating the vertex cache needs an empty PIPE_CONTROL first. */
	cruller_emit_pipe_control(next, 0);
	if (bracket)
		cruller_emit_pipe_control(next, GEN9_PC_DATA_CACHE_FLUSH);
	cruller_emit_pipe_control(next, GEN9_PC_CS_STALL | GEN9_PC_WRITE_IMMEDIATE |
				  GEN9_PC_TLB_INVALIDATE | GEN9_PC_INSTRUCTION_CACHE_INVALIDATE |
				  GEN9_PC_TEXTURE_CACHE_INVALIDATE | GEN9_PC_VF_CACHE_INVALIDATE |
				  GEN9_PC_CONSTANT_CACHE_INVALIDATE |
				  GEN9_PC_STATE_CACHE_INVALIDATE);
	if (bracket)
		cruller_emit_pipe_control(next, GEN9_PC_CS_STALL);
}

/* Kaby Lake wants the flush and the write in separate commands. */
static void emit_finish(struct cruller_ring *ring, u32 **next, u64 job)
{
	u32 *write;

	cruller_emit_pipe_control(next, GEN9_PC_RENDER_TARGET_FLUSH | GEN9_PC_DEPTH_CACHE_FLUSH |
				  GEN9_PC_DATA_CACHE_FLUSH);
	write = gen9_emit(next, GEN9_PIPE_CONTROL);
	gen9_set(write, GEN9_PC_FLAGS, GEN9_PC_CS_STALL | GEN9_PC_FLUSH_ENABLE |
		 GEN9_PC_WRITE_IMMEDIATE | GEN9_PC_USE_GGTT);
	gen9_set(write, GEN9_PC_ADDRESS, ring->memory.node.start + FINISHED_OFFSET);
	gen9_set(write, GEN9_PC_DATA, job);
	gen9_emit(next, GEN9_MI_USER_INTERRUPT);
}

void cruller_ring_emit(struct cruller_device *device, struct cruller_ring *ring, u64 job,
		       enum cruller_batch kind, u64 address)
{
	u32 *slot = ring->memory.cpu + IMAGE_SIZE + slot_offset(job);
	u32 *next = slot, *start;

	memset32(slot, GEN9_MI_NOOP, SLOT_SIZE / sizeof(u32));
	if (kind != CRULLER_BATCH_NONE) {
		emit_invalidate(device, &next);
		gen9_set(gen9_emit(&next, GEN9_MI_ARB_ON_OFF), GEN9_ARB_ENABLE, 1);
		start = gen9_emit(&next, GEN9_MI_BATCH_BUFFER_START);
		gen9_set(start, GEN9_BATCH_PPGTT, kind == CRULLER_BATCH_USER);
		gen9_set(start, GEN9_BATCH_ADDRESS, address);

		/* No preemption comes between the batch and the record of its end. */
		gen9_emit(&next, GEN9_MI_ARB_ON_OFF);
		emit_finish(ring, &next, job);
		gen9_set(gen9_emit(&next, GEN9_MI_ARB_ON_OFF), GEN9_ARB_ENABLE, 1);
		gen9_emit(&next, GEN9_MI_ARB_CHECK);
	}
	if (device->model->low_power)
		drm_clflush_virt_range(slot, SLOT_SIZE);
}

/* Lets the context run to the end of @last_job, and returns its descriptor. */
u64 cruller_ring_prepare(struct cruller_ring *ring, u64 last_job)
{
	u32 *tail = &image_state(ring)[GEN9_IMAGE_RING_TAIL];
	u64 image = ring->memory.node.start;

	drm_clflush_virt_range(tail, sizeof(*tail));
	WRITE_ONCE(*tail, slot_offset(last_job + 1));
	drm_clflush_virt_range(tail, sizeof(*tail));

	/* The image's page number makes a unique id of the 21 bits allowed. */
	return image >> PAGE_SHIFT << GEN9_DESCRIPTOR_ID_SHIFT | image | GEN9_DESCRIPTOR_VALID |
	       GEN9_DESCRIPTOR_FORCE_RESTORE | GEN9_DESCRIPTOR_48_BIT | GEN9_DESCRIPTOR_PPGTT;
}

u64 cruller_ring_finished(struct cruller_ring *ring)
{
	return READ_ONCE(*(u64 *)(ring->memory.cpu + FINISHED_OFFSET));
}

static void lay_out_load(u32 *header, const u16 *registers, unsigned int count, bool posted)
{
	unsigned int i;

	*header = (GEN9_MI_LOAD_REGISTER_IMM + 2 * (count - 1)) |
		  gen9_bits(GEN9_REGISTER_FORCE_POSTED, posted);
	for (i = 0; i < count; i++)
		header[1 + 2 * i] = GEN9_RENDER_BASE + registers[i];
}

/* The part of an image that the hardware loads even when told to restore nothing. */
static void lay_out_blank(u32 *state)
{
	static const u16 ring[] = {
		GEN9_ENGINE_CONTEXT_CONTROL, GEN9_ENGINE_RING_HEAD, GEN9_ENGINE_RING_TAIL,
		GEN9_ENGINE_RING_START, GEN9_ENGINE_RING_CONTROL, GEN9_ENGINE_BATCH_ADDRESS_HIGH,
		GEN9_ENGINE_BATCH_ADDRESS, GEN9_ENGINE_BATCH_STATE,
		GEN9_ENGINE_SECOND_BATCH_ADDRESS_HIGH, GEN9_ENGINE_SECOND_BATCH_ADDRESS,
		GEN9_ENGINE_SECOND_BATCH_STATE, GEN9_ENGINE_PER_CONTEXT_BATCH,
		GEN9_ENGINE_INDIRECT_CONTEXT, GEN9_ENGINE_INDIRECT_CONTEXT_OFFSET,
	};
	static const u16 power[] = { GEN9_ENGINE_POWER_STATE };
	u16 tables[9] = { GEN9_ENGINE_CONTEXT_TIMESTAMP };
	unsigned int i;

	for (i = 1; i < ARRAY_SIZE(tables); i++)
		tables[i] = GEN9_ENGINE_PAGE_DIRECTORY(4) - 4 * i;
	lay_out_load(&state[GEN9_IMAGE_RING_HEADER], ring, ARRAY_SIZE(ring), true);
	lay_out_load(&state[GEN9_IMAGE_PPGTT_HEADER], tables, ARRAY_SIZE(tables), true);
	lay_out_load(&state[GEN9_IMAGE_POWER_HEADER], power, ARRAY_SIZE(power), false);
	state[GEN9_IMAGE_ENGINE_HEADER] = GEN9_MI_BATCH_BUFFER_END;
}

/*
 * Makes the context new, with job 1 next. Until the golden image has been
 * recorded, a new context inherits whatever state the hardware is in.
 */
void cruller_ring_rewind(struct cruller_device *device, struct cruller_ring *ring)
{
	u32 control = GEN9_CONTEXT_NO_SYNCHRONOUS_SWITCH;
	u32 *state = image_state(ring);

	drm_clflush_virt_range(ring->memory.cpu, IMAGE_SIZE);
	memset(ring->memory.cpu, 0, GEN9_IMAGE_STATE_OFFSET);
	if (device->golden_image) {
		memcpy(state, device->golden_image, IMAGE_SIZE - GEN9_IMAGE_STATE_OFFSET);
		state[GEN9_IMAGE_MI_MODE] &= ~GEN9_MI_MODE_STOP;
		state[GEN9_IMAGE_MI_MODE] |= GEN9_MASKED_CLEAR(GEN9_MI_MODE_STOP);
	} else {
		lay_out_blank(state);
		control |= GEN9_CONTEXT_RESTORE_INHIBIT;
	}

	state[GEN9_IMAGE_CONTEXT_CONTROL] =
		GEN9_MASKED(GEN9_CONTEXT_NO_SYNCHRONOUS_SWITCH | GEN9_CONTEXT_RESTORE_INHIBIT |
			    GEN9_CONTEXT_SAVE_INHIBIT | GEN9_CONTEXT_RESOURCE_STREAMER, control);
	state[GEN9_IMAGE_RING_HEAD] = 0;
	state[GEN9_IMAGE_RING_TAIL] = 0;
	state[GEN9_IMAGE_RING_START] = ring->memory.node.start + IMAGE_SIZE;
	state[GEN9_IMAGE_RING_CONTROL] = (RING_SIZE - PAGE_SIZE) | GEN9_RING_ENABLE;
	state[GEN9_IMAGE_INDIRECT_CONTEXT] = device->restore_batch.node.start |
					     device->restore_batch_lines;
	state[GEN9_IMAGE_INDIRECT_CONTEXT_OFFSET] = GEN9_INDIRECT_CONTEXT_OFFSET_DEFAULT;
	state[GEN9_IMAGE_TIMESTAMP] = 0;
	state[GEN9_IMAGE_PAGE_DIRECTORY_HIGH(0)] = upper_32_bits(ring->page_tables);
	state[GEN9_IMAGE_PAGE_DIRECTORY(0)] = lower_32_bits(ring->page_tables);
	state[GEN9_IMAGE_POWER_STATE] = cruller_settings_power_state(device);
	drm_clflush_virt_range(ring->memory.cpu, IMAGE_SIZE);
}

int cruller_ring_init(struct cruller_device *device, struct cruller_ring *ring,
		      dma_addr_t page_tables)
{
	int error = cruller_global_init(device, &ring->memory, (IMAGE_SIZE + RING_SIZE) / PAGE_SIZE);

	if (error)
		return error;
	ring->page_tables = page_tables;
	cruller_ring_rewind(device, ring);
	return 0;
}
