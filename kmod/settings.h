/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What is written to the GPU's registers and then left alone. The GPU must be awake. */
#ifndef CRULLER_SETTINGS_H
#define CRULLER_SETTINGS_H

#include <linux/types.h>

struct cruller_device;

int cruller_settings_read_fuses(struct cruller_device *device);
void cruller_settings_apply(struct cruller_device *device);
void cruller_settings_emit(struct cruller_device *device, u32 **next);
u32 cruller_settings_power_state(struct cruller_device *device);

#endif
