/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The calls of uapi/cruller_drm.h. */
#ifndef CRULLER_IOCTL_H
#define CRULLER_IOCTL_H

#include <drm/drm_ioctl.h>

#include "uapi/cruller_drm.h"

#define CRULLER_IOCTL_COUNT (DRM_CRULLER_WAIT + 1)

extern const struct drm_ioctl_desc cruller_ioctls[CRULLER_IOCTL_COUNT];

long cruller_ioctl(struct file *file, unsigned int command, unsigned long argument);

#endif
