/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Where the supported kernels differ. The code is written for the newest. */
#ifndef CRULLER_VERSION_H
#define CRULLER_VERSION_H

#include <linux/mm.h>
#include <linux/version.h>

#if LINUX_VERSION_MAJOR == 6 && LINUX_VERSION_PATCHLEVEL < 3
#define vm_flags_clear(vma, bits) ((vma)->vm_flags &= ~(bits))
#endif

#if LINUX_VERSION_MAJOR == 6 && LINUX_VERSION_PATCHLEVEL < 5
#define pin_user_pages_remote(mm, start, count, flags, pages, locked) \
	pin_user_pages_remote(mm, start, count, flags, pages, NULL, locked)
#endif

#endif
