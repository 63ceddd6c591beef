// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Most of a context image is undocumented, so the hardware writes the first one:
 * a context that restores nothing runs once, straight after a reset, and its
 * saved image is copied into every later context. No client ever inherits state
 * from another.
 *
 * This file also writes the batch that runs during each context restore.
 */
#include <drm/drm_cache.h>

#include "gen9/commands.h"
#include "uapi/cruller_drm.h"

#include "device.h"

#define RECORD_TIMEOUT_US 5000000
#define SAVED_REGISTER_OFFSET 0x800	/* in the restore batch's page */

static void emit_transfer(u32 **next, u32 header, u32 reg, u64 address)
{
	u32 *command = gen9_emit(next, header);

	gen9_set(command, GEN9_MI_USE_GGTT, 1);
	gen9_set(command, GEN9_REGISTER_OFFSET, reg);
	gen9_set(command, GEN9_REGISTER_MEMORY, address);
}

static void write_restore_batch(struct cruller_device *device)
{
	u64 saved = device->restore_batch.node.start + SAVED_REGISTER_OFFSET;
	u32 *start = device->restore_batch.cpu, *next = start;

	gen9_emit(&next, GEN9_MI_ARB_ON_OFF);

	/* WaFlushCoherentL3CacheLinesAtContextSwitch */
	emit_transfer(&next, GEN9_MI_STORE_REGISTER_MEM, GEN9_L3_QUEUE_CONTROL, saved);
	cruller_emit_load(&next, GEN9_L3_QUEUE_CONTROL, 0x40400000 | GEN9_L3_FLUSH_COHERENT_LINES);
	cruller_emit_pipe_control(&next, GEN9_PC_CS_STALL | GEN9_PC_DATA_CACHE_FLUSH);
	emit_transfer(&next, GEN9_MI_LOAD_REGISTER_MEM, GEN9_L3_QUEUE_CONTROL, saved);

	/* Clears what the last context left in local memory and the EUs (CVE-2019-14615). */
	cruller_emit_pipe_control(&next, GEN9_PC_CS_STALL | GEN9_PC_FLUSH_L3 |
				  GEN9_PC_WRITE_IMMEDIATE);

	/* WaDisableGatherAtSetShaderCommonSlice */
	cruller_emit_load(&next, 0x7014, GEN9_MASKED_CLEAR(BIT(12)));

	/* A Gen9LP with three subslices pools its 18 EUs in two halves. */
	if (device->model->low_power && device->topology.subslices == 3) {
		u32 *pool = gen9_emit(&next, GEN9_MEDIA_POOL_STATE);

		pool[1] = BIT(31);
		pool[2] = 0x777000;
	}

	gen9_set(gen9_emit(&next, GEN9_MI_ARB_ON_OFF), GEN9_ARB_ENABLE, 1);
	device->restore_batch_lines = DIV_ROUND_UP((next - start) * sizeof(u32), 64);
	drm_clflush_virt_range(start, PAGE_SIZE);
}

/*
 * Compute work never uses the 3D pipeline, but its state is saved with each
 * context and on entry to RC6, and must be valid by then. Every stage is
 * switched off and every table cleared. A row stands for @count commands, whose
 * opcodes or second dwords go up by a step; all other fields are zero.
 */
static const struct idle_state {
	u16 opcode, dwords;
	u8 count, opcode_step;
	u32 second, second_step;
} idle_states[] = {
	{ 0x7810, 9, 1 }, { 0x781b, 9, 1 }, { 0x781c, 4, 1 },	/* vertex, hull, tessellation */
	{ 0x781d, 11, 1 }, { 0x7811, 10, 1 }, { 0x781e, 5, 1 },	/* domain, geometry, stream-out */
	{ 0x7812, 4, 2, 1 }, { 0x7850, 5, 1 },			/* clip, set-up, raster */
	{ 0x781f, 6, 1 }, { 0x7851, 11, 1 },			/* attribute set-up */
	{ 0x7814, 2, 1 }, { 0x7852, 5, 1 },			/* windower */
	{ 0x7820, 12, 1 }, { 0x784d, 2, 2, 2 },			/* pixel shader */
	{ 0x7830, 2, 1, 0, 4 << 25 | 1 << 16 | 64 },		/* URB: 64 vertex entries, */
	{ 0x7831, 2, 3, 1, 15 << 25 },				/* and none for later stages */
	{ 0x7919, 4, 3, 1 }, { 0x7912, 2, 5, 1 },		/* pools, push constant space */
	{ 0x7815, 11, 3, 1 }, { 0x7819, 11, 2, 1 },		/* push constants */
	{ 0x7826, 2, 10, 1 },					/* binding tables, samplers */
	{ 0x7918, 8, 4, 0, 0, 1 << 29 },			/* stream-out buffers */
	{ 0x7904, 4, 4, 0, 0, 1 << 30 },			/* chroma keys */
	{ 0x7902, 17, 2, 10 },					/* palettes */
	{ 0x7900, 4, 1 }, { 0x780d, 2, 3, 1 },			/* rectangle, samples, pointers */
	{ 0x7821, 2, 2, 2 }, { 0x7824, 2, 1 },			/* viewports, blending */
	{ 0x7805, 8, 1 }, { 0x7806, 5, 2, 1 }, { 0x7804, 3, 1 },/* depth and stencil */
	{ 0x7906, 2, 1 }, { 0x7907, 33, 1 },			/* polygon stipple */
	{ 0x7908, 3, 2, 2 }, { 0x7911, 2, 1 },			/* lines, filter size */
	{ 0x780c, 2, 1 }, { 0x780a, 5, 1 },			/* vertex fetch */
	{ 0x7849, 3, 1 }, { 0x784a, 2, 1 }, { 0x7855, 5, 1 },
	{ 0x784b, 2, 1, 0, 4 },					/* triangle lists */
};

static u32 *emit_3d(u32 **next, u32 opcode, unsigned int dwords)
{
	return gen9_emit(next, opcode << 16 | (dwords - 2));
}

/* The heaps lie where every address space reads zeros, as restores follow their pointers. */
static void emit_heaps(u32 **next)
{
	static const u8 heaps[] = { GEN9_HEAP_GENERAL, GEN9_HEAP_SURFACE, GEN9_HEAP_DYNAMIC,
				    GEN9_HEAP_INDIRECT, GEN9_HEAP_INSTRUCTION };
	u32 *bases = gen9_emit(next, GEN9_STATE_BASE_ADDRESS);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(heaps); i++) {
		gen9_set(bases, GEN9_BASE_MODIFY(heaps[i]), 1);
		gen9_set(bases, GEN9_BASE_ADDRESS(heaps[i]), DRM_CRULLER_ADDRESS_LIMIT);
		if (heaps[i] == GEN9_HEAP_SURFACE)
			continue;
		gen9_set(bases, GEN9_BASE_SIZE_MODIFY(heaps[i]), 1);
		gen9_set(bases, GEN9_BASE_SIZE(heaps[i]), PAGE_SIZE);
	}
}

static void emit_idle_pipeline(u32 **next)
{
	const struct idle_state *state;
	unsigned int i;
	u32 *command;

	command = gen9_emit(next, GEN9_PIPELINE_SELECT);
	gen9_set(command, GEN9_SELECT_MASK, 3);
	gen9_set(command, GEN9_SELECT_PIPELINE, GEN9_PIPELINE_3D);
	emit_heaps(next);
	gen9_emit(next, GEN9_STATE_SIP);

	for (state = idle_states; state < idle_states + ARRAY_SIZE(idle_states); state++) {
		for (i = 0; i < state->count; i++) {
			command = emit_3d(next, state->opcode + i * state->opcode_step,
					  state->dwords);
			command[1] = state->second + i * state->second_step;
		}
	}

	/* All 33 vertex buffers are empty, and the one valid element of 34 is constant zero. */
	command = emit_3d(next, 0x7808, 1 + 33 * 4);
	for (i = 0; i < 33; i++)
		command[1 + i * 4] = i << 26 | BIT(14);
	command = emit_3d(next, 0x7809, 1 + 34 * 2);
	command[1] = BIT(25);
	command[2] = 0x22220000;

	/* One instance of one vertex draws no triangle, and commits the state. */
	command = emit_3d(next, 0x7b00, 7);
	command[2] = 1;
	command[4] = 1;
}

static void write_first_batch(struct cruller_device *device, u32 *start)
{
	const u32 flush = GEN9_PC_CS_STALL | GEN9_PC_RENDER_TARGET_FLUSH |
			  GEN9_PC_DEPTH_CACHE_FLUSH | GEN9_PC_DATA_CACHE_FLUSH;
	u32 *next = start;

	cruller_emit_pipe_control(&next, flush);
	cruller_settings_emit(device, &next);
	cruller_emit_pipe_control(&next, flush);
	cruller_emit_pipe_control(&next, GEN9_PC_STATE_CACHE_INVALIDATE |
				  GEN9_PC_CONSTANT_CACHE_INVALIDATE |
				  GEN9_PC_TEXTURE_CACHE_INVALIDATE |
				  GEN9_PC_INSTRUCTION_CACHE_INVALIDATE);
	emit_idle_pipeline(&next);
	gen9_emit(&next, GEN9_MI_BATCH_BUFFER_END);
	drm_clflush_virt_range(start, PAGE_SIZE);
}

static int run_once(struct cruller_device *device, struct cruller_ring *ring,
		    enum cruller_batch kind, u64 address)
{
	enum cruller_event event;

	cruller_ring_emit(device, ring, 1, kind, address);
	cruller_engine_submit(device, cruller_ring_prepare(ring, 1));
	return read_poll_timeout(cruller_engine_next_event, event,
				 event == CRULLER_EVENT_COMPLETED, 200, RECORD_TIMEOUT_US, false,
				 device);
}

/* An image is only certain to be in memory once another context has run. */
static int record(struct cruller_device *device, struct cruller_ring *first,
		  struct cruller_ring *second, struct cruller_global *batch)
{
	const size_t size = GEN9_RENDER_IMAGE_PAGES * PAGE_SIZE - GEN9_IMAGE_STATE_OFFSET;
	void *state = first->memory.cpu + GEN9_IMAGE_STATE_OFFSET;

	cruller_engine_start(device);
	write_first_batch(device, batch->cpu);
	if (run_once(device, first, CRULLER_BATCH_PRIVILEGED, batch->node.start) ||
	    run_once(device, second, CRULLER_BATCH_NONE, 0) || cruller_ring_finished(first) != 1) {
		drm_err(&device->drm, "the render engine does not finish its first batch\n");
		return -EIO;
	}
	device->golden_image = kvmalloc(size, GFP_KERNEL);
	if (!device->golden_image)
		return -ENOMEM;
	drm_clflush_virt_range(state, size);
	memcpy(device->golden_image, state, size);
	return 0;
}

/* Needs an engine that has been reset, with interrupts off, and leaves it so. */
int cruller_golden_init(struct cruller_device *device)
{
	dma_addr_t zeros = cruller_page_dma(device->zeros[GEN9_PPGTT_LEVELS]);
	struct cruller_ring first = {}, second = {};
	struct cruller_global batch = {};
	int error;

	error = cruller_global_init(device, &device->status_page, 1) ?:
		cruller_global_init(device, &device->restore_batch, 1);
	if (!error)
		write_restore_batch(device);
	error = error ?: cruller_global_init(device, &batch, 1) ?:
		cruller_ring_init(device, &first, zeros) ?:
		cruller_ring_init(device, &second, zeros) ?:
		record(device, &first, &second, &batch);

	/* Makes the hardware let go of both contexts. */
	cruller_engine_freeze(device);
	cruller_engine_reset(device, false);
	cruller_global_fini(device, &second.memory);
	cruller_global_fini(device, &first.memory);
	cruller_global_fini(device, &batch);
	if (error)
		cruller_golden_fini(device);
	return error;
}

void cruller_golden_fini(struct cruller_device *device)
{
	kvfree(device->golden_image);
	cruller_global_fini(device, &device->restore_batch);
	cruller_global_fini(device, &device->status_page);
}
