/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The state in which every context starts. */
#ifndef CRULLER_GOLDEN_H
#define CRULLER_GOLDEN_H

struct cruller_device;

int cruller_golden_init(struct cruller_device *device);
void cruller_golden_fini(struct cruller_device *device);

#endif
