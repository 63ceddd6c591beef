// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Buffer objects. One counts against the memory limit for all of its life, as
 * binding or mapping it locks every page. None is shared with another driver, and
 * the module makes no fences, so no other driver can come to wait on a job.
 */
#include <linux/dma-mapping.h>

#include <drm/drm_file.h>

#include "binding.h"
#include "device.h"

#define MAP_ATTRIBUTES (DMA_ATTR_SKIP_CPU_SYNC | DMA_ATTR_NO_WARN)

static void free_buffer(struct drm_gem_object *buffer)
{
	cruller_page_uncharge(to_cruller(buffer->dev), buffer->size >> PAGE_SHIFT);
	drm_gem_shmem_object_free(buffer);
}

static struct dma_buf *refuse_export(struct drm_gem_object *buffer, int flags)
{
	return ERR_PTR(-EOPNOTSUPP);
}

struct drm_gem_object *cruller_buffer_import(struct drm_device *drm, struct dma_buf *dma_buf)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static const struct drm_gem_object_funcs buffer_functions = {
	.free = free_buffer,
	.export = refuse_export,
	.print_info = drm_gem_shmem_object_print_info,
	.mmap = drm_gem_shmem_object_mmap,
	.vm_ops = &drm_gem_shmem_vm_ops,
};

struct drm_gem_object *cruller_buffer_allocate(struct drm_device *drm, size_t size)
{
	struct drm_gem_shmem_object *shmem = kzalloc(sizeof(*shmem), GFP_KERNEL_ACCOUNT);

	if (!shmem)
		return ERR_PTR(-ENOMEM);
	shmem->base.funcs = &buffer_functions;
	/* Neither processor's writes dirty the pages, which may go to swap once let go. */
	shmem->pages_mark_dirty_on_put = true;
	return &shmem->base;
}

int cruller_buffer_create(struct drm_file *file, struct drm_cruller_buffer_create *create)
{
	struct cruller_device *device = to_cruller(file->minor->dev);
	struct drm_gem_shmem_object *shmem;
	int error = cruller_page_charge(device, create->size >> PAGE_SHIFT);

	if (error)
		return error;
	shmem = drm_gem_shmem_create(&device->drm, create->size);
	if (IS_ERR(shmem)) {
		cruller_page_uncharge(device, create->size >> PAGE_SHIFT);
		return PTR_ERR(shmem);
	}
	create->mmap_offset = drm_vma_node_offset_addr(&shmem->base.vma_node);
	error = drm_gem_handle_create(file, &shmem->base, &create->handle);
	drm_gem_object_put(&shmem->base);
	return error;
}

/*
 * Each binding has a DMA mapping of its own, so that none outlives the driver's
 * hold on the device, as a buffer may.
 */
struct sg_table *cruller_buffer_map(struct drm_gem_object *buffer)
{
	struct drm_gem_shmem_object *shmem = to_drm_gem_shmem_obj(buffer);
	struct sg_table *pages;
	int error = drm_gem_shmem_pin(shmem);

	if (error)
		return ERR_PTR(error);
	pages = drm_gem_shmem_get_sg_table(shmem);
	if (!IS_ERR(pages)) {
		if (!dma_map_sgtable(buffer->dev->dev, pages, DMA_BIDIRECTIONAL, MAP_ATTRIBUTES))
			return pages;
		sg_free_table(pages);
		kfree(pages);
	}
	drm_gem_shmem_unpin(shmem);
	return ERR_PTR(-ENOMEM);
}

void cruller_buffer_unmap(struct drm_gem_object *buffer, struct sg_table *pages)
{
	struct drm_gem_shmem_object *shmem = to_drm_gem_shmem_obj(buffer);

	dma_unmap_sgtable(buffer->dev->dev, pages, DMA_BIDIRECTIONAL, MAP_ATTRIBUTES);
	sg_free_table(pages);
	kfree(pages);
	drm_gem_shmem_unpin(shmem);
}
