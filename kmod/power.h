/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Forcewake, clock and sleep. Callers take turns; wake and sleep may be called atomically. */
#ifndef CRULLER_POWER_H
#define CRULLER_POWER_H

#include <linux/types.h>

struct cruller_device;

struct cruller_power {
	u32 slowest, fastest;	/* clock ratios, in 50/3 MHz */
	u32 timestamp_hz;
	bool rc6;
};

int cruller_power_init(struct cruller_device *device);
int cruller_power_wake(struct cruller_device *device);
void cruller_power_sleep(struct cruller_device *device);
void cruller_power_fini(struct cruller_device *device);

#endif
