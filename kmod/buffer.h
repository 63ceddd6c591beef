/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Buffer objects: shared memory that the GEM helper keeps. */
#ifndef CRULLER_BUFFER_H
#define CRULLER_BUFFER_H

#include <drm/drm_gem_shmem_helper.h>

struct drm_cruller_buffer_create;

struct drm_gem_object *cruller_buffer_allocate(struct drm_device *drm, size_t size);
struct drm_gem_object *cruller_buffer_import(struct drm_device *drm, struct dma_buf *dma_buf);
int cruller_buffer_create(struct drm_file *file, struct drm_cruller_buffer_create *create);

struct sg_table *cruller_buffer_map(struct drm_gem_object *buffer);
void cruller_buffer_unmap(struct drm_gem_object *buffer, struct sg_table *pages);

#endif
