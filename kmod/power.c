// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The GPU is either awake, with every forcewake domain held and the fastest
 * clock requested, or asleep in RC6. Compute work wants the fastest clock, and
 * the power controller still throttles for heat and current, so there is no
 * governor. RC6 is entered by hand rather than by the hardware's timer, as Gen9
 * can corrupt its saved state otherwise (CVE-2019-0154).
 */
#include <linux/moduleparam.h>

#include "device.h"

#define FORCEWAKE_TIMEOUT_US 50000
#define PCODE_TIMEOUT_US 20000
#define PCODE_SET_RING_CLOCK 8

/* Honour CLOCK_REQUEST, for media as for rendering. */
#define CLOCK_CONTROL_BY_SOFTWARE 0xd92
#define RC_STATE_RC6 (4 << 16)
#define RC6_CONTEXT_INFO 0x8504		/* zero once the saved state is corrupt */
#define GUC_MAX_IDLE 0xc3e4
#define STOLEN_RESERVED 0x1082c0
#define TIMESTAMP_SOURCE 0xa26c
#define TIMESTAMP_DIVIDER 0x44074

static bool rc6 = true;
module_param(rc6, bool, 0444);
MODULE_PARM_DESC(rc6, "Power the GPU down when it is idle (default on)");

static const struct domain {
	u32 request, ack;
} domains[] = {
	{ GEN9_FORCEWAKE_GT, GEN9_FORCEWAKE_GT_ACK },
	{ GEN9_FORCEWAKE_RENDER, GEN9_FORCEWAKE_RENDER_ACK },
	{ GEN9_FORCEWAKE_MEDIA, GEN9_FORCEWAKE_MEDIA_ACK },
};

static int spin_for_ack(struct cruller_device *device, const struct domain *domain, u32 bit,
			u32 value)
{
	u32 ack;

	return readl_poll_timeout_atomic(device->registers + domain->ack, ack,
					 (ack & bit) == value, 1, FORCEWAKE_TIMEOUT_US);
}

/*
 * A request that collides with one of the hardware's own may go unanswered
 * until another bit of the same register changes.
 */
static int await_ack(struct cruller_device *device, const struct domain *domain, u32 value)
{
	const u32 nudge = GEN9_FORCEWAKE_FALLBACK;
	int attempt;

	for (attempt = 0; attempt < 3; attempt++) {
		if (!spin_for_ack(device, domain, GEN9_FORCEWAKE_KERNEL, value))
			return 0;
		cruller_write(device, domain->request, GEN9_MASKED_SET(nudge));
		spin_for_ack(device, domain, nudge, nudge);
		cruller_write(device, domain->request, GEN9_MASKED_CLEAR(nudge));
	}
	drm_err(&device->drm, "forcewake request %#x goes unanswered\n", domain->request);
	return -EIO;
}

static int hold_forcewake(struct cruller_device *device)
{
	const struct domain *domain;

	for (domain = domains; domain < domains + ARRAY_SIZE(domains); domain++) {
		if (await_ack(device, domain, 0))
			return -EIO;
		cruller_write(device, domain->request, GEN9_MASKED_SET(GEN9_FORCEWAKE_KERNEL));
	}
	for (domain = domains; domain < domains + ARRAY_SIZE(domains); domain++)
		if (await_ack(device, domain, GEN9_FORCEWAKE_KERNEL))
			return -EIO;
	return 0;
}

static void release_forcewake(struct cruller_device *device, u32 bits)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(domains); i++)
		cruller_write(device, domains[i].request, GEN9_MASKED_CLEAR(bits));
}

static void run_at(struct cruller_device *device, u32 ratio)
{
	cruller_write(device, GEN9_RC_CONTROL, 0);
	cruller_write(device, GEN9_CLOCK_REQUEST, ratio << GEN9_CLOCK_RATIO_SHIFT);
}

int cruller_power_wake(struct cruller_device *device)
{
	int error = hold_forcewake(device);

	if (!error)
		run_at(device, device->power.fastest);
	return error;
}

void cruller_power_sleep(struct cruller_device *device)
{
	run_at(device, device->power.slowest);
	if (device->power.rc6 && !cruller_read(device, RC6_CONTEXT_INFO)) {
		drm_notice(&device->drm, "the saved RC6 state is corrupt; staying out of RC6\n");
		device->power.rc6 = false;
	}
	if (device->power.rc6) {
		cruller_write(device, GEN9_RC_CONTROL, GEN9_RC_CONTROL_RC6);
		cruller_write(device, GEN9_RC_STATE, RC_STATE_RC6);
	}
	release_forcewake(device, GEN9_FORCEWAKE_KERNEL);
}

static void read_clocks(struct cruller_device *device)
{
	struct cruller_power *power = &device->power;
	u32 source = cruller_read(device, TIMESTAMP_SOURCE);
	bool low_power = device->model->low_power;
	u32 limits = cruller_read(device, low_power ? GEN9_CLOCK_LIMITS_LP : GEN9_CLOCK_LIMITS);

	power->fastest = low_power ? limits >> 16 & 0xff : (limits & 0xff) * 3;
	power->slowest = low_power ? limits & 0xff : (limits >> 16 & 0xff) * 3;

	if (source & 1) {
		u32 divider = cruller_read(device, TIMESTAMP_DIVIDER);

		power->timestamp_hz = ((divider & 0x3ff) + 1) * 1000000 +
				      1000000 / ((divider >> 12 & 0xf) + 1);
	} else {
		power->timestamp_hz = (low_power ? 19200000 : 24000000) >> (3 - (source >> 1 & 3));
	}
}

/* Makes the ring bus, and so the last-level cache, run at twice the GPU's clock. */
static void tie_ring_clock(struct cruller_device *device)
{
	u32 step;	/* the GPU's clock in 50 MHz, and the ring's in 100 MHz */

	for (step = device->power.slowest / 3; step <= device->power.fastest / 3; step++) {
		if (cruller_await(device, GEN9_PCODE_MAILBOX, GEN9_PCODE_BUSY, 0, PCODE_TIMEOUT_US))
			return;
		cruller_write(device, GEN9_PCODE_DATA, step << 16 | step);
		cruller_write(device, GEN9_PCODE_DATA_HIGH, 0);
		cruller_write(device, GEN9_PCODE_MAILBOX, GEN9_PCODE_BUSY | PCODE_SET_RING_CLOCK);
	}
}

/* On Gen9LP the firmware must have prepared RC6, with room in reserved stolen memory. */
static bool firmware_allows_rc6(struct cruller_device *device)
{
	/* The push bus, the graphics pause and the power manager. */
	static const u32 prepared[] = { 0xa248, 0xa250, 0xa25c, 0xa000, 0xa180 };
	u32 reserved, offset;
	unsigned int i;

	if (!device->model->low_power)
		return true;
	for (i = 0; i < ARRAY_SIZE(prepared); i++)
		if (!cruller_read(device, prepared[i]))
			return false;
	reserved = cruller_read(device, STOLEN_RESERVED);
	offset = (cruller_read(device, GEN9_RC6_CONTEXT_BASE) & ~0xfu) - (reserved & 0xfff00000);
	return (cruller_read(device, GEN9_RC6_LOCATION) & 1) && (reserved & 1) &&
	       offset < (SZ_1M << (reserved >> 7 & 3)) - PAGE_SIZE;
}

static void prepare_rc6(struct cruller_device *device)
{
	static const u32 engines[] = { GEN9_RENDER_BASE, GEN9_VIDEO_BASE, GEN9_BLITTER_BASE,
				       GEN9_ENHANCE_BASE, GEN9_VIDEO2_BASE };
	/* Only parts with several slices have the second video engine. */
	unsigned int count = ARRAY_SIZE(engines) - (device->model->slices == 1);

	cruller_write(device, GEN9_POWER_GATING, 0);
	cruller_write(device, GEN9_RC_STATE, 0);
	device->power.rc6 = rc6 && firmware_allows_rc6(device) &&
			    cruller_read(device, RC6_CONTEXT_INFO);
	if (!device->power.rc6)
		return;

	/* Times count 1.28 us. Skylake wakes twice for each request. */
	cruller_write(device, GEN9_RC6_WAKE_RATE_LIMIT,
		      (device->model->family == GEN9_SKYLAKE ? 108 : 54) << 16);
	cruller_write(device, GEN9_RC_EVALUATION_INTERVAL, 125000);
	cruller_write(device, GEN9_RC_IDLE_HYSTERESIS, 25);
	cruller_write(device, GEN9_RC_SLEEP, 0);
	cruller_write(device, GEN9_RC6_THRESHOLD, 37500);
	cruller_write(device, GUC_MAX_IDLE, 10);
	while (count--)
		cruller_write(device, engines[count] + GEN9_ENGINE_MAX_IDLE, 10);
}

/* Takes over from the firmware or another driver, and leaves the GPU awake. */
int cruller_power_init(struct cruller_device *device)
{
	release_forcewake(device, 0xffff);
	if (hold_forcewake(device))
		return -EIO;
	read_clocks(device);
	run_at(device, device->power.fastest);
	cruller_write(device, GEN9_CLOCK_CONTROL, CLOCK_CONTROL_BY_SOFTWARE);
	if (!device->model->low_power)
		tie_ring_clock(device);
	prepare_rc6(device);
	return 0;
}

/* Leaves an awake GPU slow and out of RC6, for a system sleep or the next driver. */
void cruller_power_fini(struct cruller_device *device)
{
	run_at(device, device->power.slowest);
	cruller_write(device, GEN9_RC_STATE, 0);
	release_forcewake(device, GEN9_FORCEWAKE_KERNEL);
}
