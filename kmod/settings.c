// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Fuses, cache policies and workarounds. The values are those that i915 gives
 * the render engine, so that a batch behaves alike under both drivers; names
 * that start with Wa are Intel's. Left out are settings for the display engine
 * and the tuning of depth tests.
 */
#include "gen9/commands.h"

#include "device.h"

#define SKL BIT(GEN9_SKYLAKE)
#define BXT BIT(GEN9_BROXTON)
#define KBL BIT(GEN9_KABY_LAKE)
#define GLK BIT(GEN9_GEMINI_LAKE)
#define CFL (BIT(GEN9_COFFEE_LAKE) | BIT(GEN9_COMET_LAKE))
#define CORE (SKL | KBL | CFL)
#define ATOM (BXT | GLK)
#define ALL (CORE | ATOM)

/* @below, unless zero, limits a setting to revisions before it. */
struct setting {
	u32 reg, clear, set;
	u8 families, below;
	bool masked;
};

#define FIELD(on, r, mask, value) { .families = on, .reg = r, .clear = mask, .set = value }
#define SET(on, r, bits) FIELD(on, r, 0, bits)
#define CLEAR(on, r, bits) FIELD(on, r, bits, 0)
#define EARLY(on, revision, r, bits) { .families = on, .below = revision, .reg = r, .set = bits }
#define MASKED(on, r, mask, value) \
	{ .families = on, .reg = r, .set = GEN9_MASKED(mask, value), .masked = true }
#define ENABLE(on, r, ...) MASKED(on, r, __VA_ARGS__, __VA_ARGS__)

/* Lost in a reset or a system sleep. */
static const struct setting device_settings[] = {
	/* Clock gating. */
	SET(CORE, 0x940c, BIT(14)),		/* WaDisableGafsUnitClkGating */
	CLEAR(SKL, 0x9424, BIT(0)),		/* WaDisableDopClockGating */
	SET(BXT, 0x9430, BIT(14) | BIT(28)),	/* the SDE unit and data port requests */
	EARLY(KBL, 2, 0x9430, BIT(14)),		/* WaDisableSDEUnitClockGating */
	EARLY(KBL, 2, 0x9400, BIT(22)),		/* WaDisableGamClockGating */

	/* Address translation. */
	SET(ALL & ~CFL, GEN9_ARBITER_CHICKEN, GEN9_ARBITER_NO_KILL_LOGIC),
	SET(ALL, GEN9_ARBITER_CHICKEN, GEN9_ARBITER_NO_DATA_PORT_INVALIDATION),
	FIELD(CORE, 0x4dd4, ~0u, 0x67f1427f),	/* WaIncreaseDefaultTLBEntries */
	FIELD(ATOM, 0x4dd4, ~0u, 0x5ff101ff),
	CLEAR(ALL, 0x4024, ~0u),		/* no GTT cache */
	EARLY(KBL, 2, 0x4ab8, BIT(28)),		/* WaDisableDynamicCreditSharing */
	SET(KBL | CFL, 0x4ab0, BIT(18)),	/* WaInPlaceDecompressionHang */
	EARLY(SKL, 7, 0x4ab0, BIT(18)),
	SET(CORE, 0x4ddc, BIT(31) | BIT(27)),	/* the hash for compressed surfaces */

	/* The command streamer. */
	ENABLE(ALL, GEN9_PREEMPTION_CONTROL, GEN9_PREEMPTION_PER_CONTEXT),
	ENABLE(ALL, GEN9_FRONT_END_CHICKEN, GEN9_FRONT_END_NO_SYNCHRONOUS_SWITCH),
	ENABLE(BXT, 0x20e4, BIT(10)),		/* WaDisablePooledEuLoadBalancingFix */

	/* L3. With its atomics enabled, a reset can freeze the machine. */
	SET(CORE, 0xb004, BIT(7)),		/* WaEnableGapsTsvCreditFix */
	FIELD(ATOM, 0xb100, GENMASK(23, 14), 31 << 19 | 1 << 14), /* 62 and 2 credits */
	CLEAR(ALL, GEN9_L3_NODE_SCRATCH, GEN9_L3_NODE_ATOMICS),
	FIELD(ALL, GEN9_L3_QUEUE_CONTROL, GEN9_L3_QUEUE_ATOMICS, GEN9_L3_FLUSH_COHERENT_LINES),
	FIELD(ALL, GEN9_L3_BANK_SCRATCH, GEN9_L3_EVICTION_FIX, GEN9_L3_RETRY_TIMER_DECREMENT),
};

/* Saved with each context. */
static const struct setting context_settings[] = {
	MASKED(ALL, GEN9_CS_PREEMPTION, GEN9_CS_PREEMPTION_LEVEL | BIT(0),
	       GEN9_CS_PREEMPT_WORK_GROUP),
	ENABLE(ALL, GEN9_DATA_PORT_CHICKEN, GEN9_DATA_PORT_NON_COHERENT |
	       GEN9_DATA_PORT_SAVE_NON_COHERENT | GEN9_DATA_PORT_NO_SAVE_OVERRIDE),
	ENABLE(ALL, GEN9_ROW_CHICKEN, GEN9_ROW_FLOW_CONTROL | GEN9_ROW_NO_PARTIAL_SHOOTDOWN),
	ENABLE(BXT, GEN9_ROW_CHICKEN, BIT(5)),	/* WaDisableThreadStallDopClockGating */

	ENABLE(ALL, GEN9_SAMPLER_CHICKEN2, GEN9_SAMPLER_NO_POWER_OPTIMIZATION),
	ENABLE(ALL, GEN9_SAMPLER_CHICKEN7, GEN9_SAMPLER_GPGPU_PREEMPTION),
	ENABLE(ALL, GEN9_SAMPLER_CHICKEN7, BIT(4)),	/* WaEnableYV12BugFix */
	ENABLE(CORE, GEN9_SAMPLER_CHICKEN7, BIT(8)),	/* the hash for compressed surfaces */
	ENABLE(CORE, 0x7014, BIT(13)),
	ENABLE(CORE, 0xe184, BIT(1)),		/* WaDisableSamplerPowerBypassForSOPingPong */
	MASKED(ALL, 0xe188, BIT(3), 0),		/* WaCcsTlbPrefetchDisable */

	ENABLE(ALL, 0x7004, BIT(6) | BIT(1)),	/* no 4x4 stencil trick, no partial resolve */
	ENABLE(ALL & ~SKL, 0x7014, BIT(8)),	/* WaToEnableHwFixForPushConstHWBug */
	ENABLE(KBL | CFL, 0xe100, BIT(4)),	/* WaDisableSbeCacheDispatchPortSharing */
	ENABLE(ATOM, 0x5588, BIT(9)),		/* WaClearHIZ_WM_CHICKEN3 */
};

/* What a batch may write besides the registers that are always open to it. */
static const struct setting open_registers[] = {
	{ .families = ALL, .reg = GEN9_CS_PREEMPTION },
	{ .families = GLK, .reg = GEN9_CS_BARRIER_MODE },
};

static bool applies(struct cruller_device *device, const struct setting *setting)
{
	return (setting->families & BIT(device->model->family)) &&
	       (!setting->below || device->revision < setting->below);
}

#define for_each_setting(setting, table) \
	for (setting = table; setting < (table) + ARRAY_SIZE(table); setting++)

/* Entry 0 serves the GGTT and page tables, and entry 4 the clients' pages. */
static void write_pat(struct cruller_device *device)
{
	u32 low = GEN9_PAT_WRITE_BACK | GEN9_PAT_LLC;
	u32 high = GEN9_PAT_WRITE_BACK | GEN9_PAT_LLC_AND_EDRAM;

	if (device->model->low_power) {
		low = GEN9_PAT_SNOOP;
		high = GEN9_PAT_SNOOP;
	}
	cruller_write(device, GEN9_PAT_LOW, low);
	cruller_write(device, GEN9_PAT_HIGH, high * 0x01010101);
}

/* A MOCS entry has one half for the caches outside the GPU and one for L3. */
#define OUTER(policy, target, age) ((policy) | (target) << 2 | (age) << 4)
enum { POLICY_FROM_PAT, POLICY_UNCACHED, POLICY_WRITE_BACK = 3 };
enum { TARGET_FROM_PAT, TARGET_LLC, TARGET_LLC_AND_EDRAM };

struct mocs {
	u16 outer, l3;
};

static struct mocs mocs_entry(unsigned int index, bool has_llc)
{
	if (index == 0)
		return (struct mocs){ OUTER(POLICY_UNCACHED, TARGET_LLC_AND_EDRAM, 0),
				      GEN9_L3_MOCS_UNCACHED };
	if (index == 2)
		return (struct mocs){ OUTER(has_llc ? POLICY_WRITE_BACK : POLICY_UNCACHED,
					    TARGET_LLC_AND_EDRAM, 3), GEN9_L3_MOCS_WRITE_BACK };
	/* L3 itself uses the last entry, for evictions. */
	if (index == GEN9_MOCS_ENTRIES - 1 && has_llc)
		return (struct mocs){ OUTER(POLICY_WRITE_BACK, TARGET_LLC, 3),
				      GEN9_L3_MOCS_UNCACHED };
	return (struct mocs){ OUTER(POLICY_FROM_PAT, TARGET_FROM_PAT, 3), GEN9_L3_MOCS_WRITE_BACK };
}

static void write_mocs(struct cruller_device *device)
{
	unsigned int i;

	for (i = 0; i < GEN9_MOCS_ENTRIES; i += 2) {
		struct mocs even = mocs_entry(i, !device->model->low_power);
		struct mocs odd = mocs_entry(i + 1, !device->model->low_power);

		cruller_write(device, GEN9_RENDER_MOCS(i), even.outer);
		cruller_write(device, GEN9_RENDER_MOCS(i + 1), odd.outer);
		cruller_write(device, GEN9_L3_MOCS(i / 2), odd.l3 << 16 | even.l3);
	}
}

void cruller_settings_apply(struct cruller_device *device)
{
	const struct setting *setting;
	unsigned int slot = 0;
	u32 value;

	/* Reads of replicated registers must be steered to a subslice that exists. */
	value = cruller_read(device, GEN9_MULTICAST_SELECT) & ~(u32)GENMASK(27, 24);
	value |= __ffs(device->topology.slice_mask) << 26;
	value |= __ffs(device->topology.subslice_mask) << 24;
	cruller_write(device, GEN9_MULTICAST_SELECT, value);

	for_each_setting(setting, device_settings) {
		if (!applies(device, setting))
			continue;
		value = setting->masked ? 0 : cruller_read(device, setting->reg);
		cruller_write(device, setting->reg, (value & ~setting->clear) | setting->set);
	}

	for_each_setting(setting, open_registers)
		if (applies(device, setting))
			cruller_write(device, RENDER(UNPRIVILEGED(slot++)), setting->reg);
	for (; slot < GEN9_UNPRIVILEGED_SLOTS; slot++)
		cruller_write(device, RENDER(UNPRIVILEGED(slot)), RENDER(NOP_ID));

	write_pat(device);
	write_mocs(device);
}

/* Privileged commands that give the running context its settings. */
void cruller_settings_emit(struct cruller_device *device, u32 **next)
{
	const struct setting *setting;

	for_each_setting(setting, context_settings)
		if (applies(device, setting))
			cruller_emit_load(next, setting->reg, setting->set);
}

/* Power gating may leave units off unless a context asks for them all. */
u32 cruller_settings_power_state(struct cruller_device *device)
{
	const struct cruller_topology *topology = &device->topology;
	u32 eus = DIV_ROUND_UP(topology->eus, topology->subslices);
	u32 slices = hweight32(topology->slice_mask);
	u32 state = GEN9_POWER_STATE_ENABLE | GEN9_POWER_STATE_EUS(eus);

	if (slices > 1)
		state |= GEN9_POWER_STATE_SLICES(slices);
	if (device->model->low_power && topology->subslices > 1)
		state |= GEN9_POWER_STATE_SUBSLICES(topology->subslices);
	return state;
}

int cruller_settings_read_fuses(struct cruller_device *device)
{
	struct cruller_topology *topology = &device->topology;
	bool low_power = device->model->low_power;
	u32 fuses = cruller_read(device, GEN9_FUSE2);
	unsigned int slice, subslice;

	topology->slice_mask = fuses >> GEN9_FUSE2_SLICES_SHIFT & (low_power ? 1 : 7);
	topology->subslice_mask = ~fuses >> GEN9_FUSE2_SUBSLICES_ABSENT_SHIFT & (low_power ? 7 : 15);
	topology->subslices = hweight32(topology->slice_mask) * hweight32(topology->subslice_mask);
	topology->eus = 0;
	for (slice = 0; slice < 3; slice++) {
		if (!(topology->slice_mask & BIT(slice)))
			continue;
		fuses = cruller_read(device, GEN9_EUS_ABSENT(slice));
		for (subslice = 0; subslice < 4; subslice++)
			if (topology->subslice_mask & BIT(subslice))
				topology->eus += hweight8(~fuses >> 8 * subslice & 0xff);
	}
	if (topology->eus)
		return 0;
	drm_err(&device->drm, "every execution unit is fused off\n");
	return -ENODEV;
}
