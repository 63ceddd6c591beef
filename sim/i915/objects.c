/* Buffer objects. The node's own are shared anonymous memory, so that they can be mapped twice. */
#include "sim/i915/node.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#define LARGEST_OBJECT ((uint64_t)INT32_MAX * NODE_PAGE_SIZE)
#define LARGEST_FENCE_PITCH (256 * 1024)

void object_release(struct object *object)
{
    if (--object->references)
        return;
    if (!object->is_user_memory)
        munmap(object->host, object->size);
    free(object);
}

static int add_object(struct file *file, struct object model, uint32_t *handle)
{
    struct object *object = malloc(sizeof *object);
    if (!object || handle_add(&file->objects, object, handle)) {
        free(object);
        return -ENOMEM;
    }
    *object = model;
    object->references = 1;
    return 0;
}

int ioctl_create_object(struct file *file, struct drm_i915_gem_create *request)
{
    if (!request->size || request->size > LARGEST_OBJECT)
        return request->size ? -E2BIG : -EINVAL;
    request->size = (request->size + NODE_PAGE_SIZE - 1) / NODE_PAGE_SIZE * NODE_PAGE_SIZE;
    void *host = mmap(NULL, request->size, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (host == MAP_FAILED)
        return -ENOMEM;
    struct object model = {.host = host,
                           .size = request->size,
                           .caching =
                               node.gpu->low_power ? I915_CACHING_NONE : I915_CACHING_CACHED};
    int error = add_object(file, model, &request->handle);
    if (error)
        munmap(host, request->size);
    return error;
}

/* An integrated GPU has one place for an object: system memory. */
int ioctl_create_placed_object(struct file *file, struct drm_i915_gem_create_ext *request)
{
    const struct drm_i915_gem_create_ext_memory_regions *placement =
        USER_POINTER(request->extensions);
    if (request->flags)
        return -EINVAL;
    if (placement) {
        const struct drm_i915_gem_memory_class_instance *region = USER_POINTER(placement->regions);
        if (placement->base.name != I915_GEM_CREATE_EXT_MEMORY_REGIONS ||
            placement->base.next_extension || placement->pad || placement->num_regions != 1 ||
            !region || region->memory_class != I915_MEMORY_CLASS_SYSTEM || region->memory_instance)
            return -EINVAL;
    }
    struct drm_i915_gem_create plain = {.size = request->size};
    int error = ioctl_create_object(file, &plain);
    request->size = plain.size;
    request->handle = plain.handle;
    return error;
}

static bool is_mapped(void *host, size_t size)
{
    return !msync(host, size, MS_ASYNC);
}

int ioctl_wrap_user_memory(struct file *file, struct drm_i915_gem_userptr *request)
{
    if (request->flags &
        ~(I915_USERPTR_READ_ONLY | I915_USERPTR_UNSYNCHRONIZED | I915_USERPTR_PROBE))
        return -EINVAL;
    if (request->user_size > LARGEST_OBJECT)
        return -E2BIG;
    if (!request->user_size || (request->user_ptr | request->user_size) % NODE_PAGE_SIZE)
        return -EINVAL;
    if (request->flags & I915_USERPTR_UNSYNCHRONIZED)
        return -ENODEV;
    struct object model = {.host = USER_POINTER(request->user_ptr),
                           .size = request->user_size,
                           .caching = I915_CACHING_CACHED,
                           .is_user_memory = true,
                           .read_only = request->flags & I915_USERPTR_READ_ONLY};
    if (request->flags & I915_USERPTR_PROBE && !is_mapped(model.host, model.size))
        return -EFAULT;
    return add_object(file, model, &request->handle);
}

int object_pin(struct object *object)
{
    if (!object->is_user_memory)
        return 0;
    if (object->populated)
        return is_mapped(object->host, object->size) ? 0 : -EFAULT;
    if (madvise(object->host, object->size,
                object->read_only ? MADV_POPULATE_READ : MADV_POPULATE_WRITE))
        return -EFAULT;
    object->populated = true;
    return 0;
}

int ioctl_close_object(struct file *file, struct drm_gem_close *request)
{
    struct object *object = handle_remove(&file->objects, request->handle);
    if (!object)
        return -EINVAL;
    /* i915 would hold up the unmapping that may follow. This is the node's last chance to. */
    if (object->is_user_memory)
        node_wait_for_batch(object->last_batch, NO_DEADLINE);
    object_release(object);
    return 0;
}

/* The offset for mmap is the handle, in pages. */
int ioctl_get_map_offset(struct file *file, struct drm_i915_gem_mmap_offset *request)
{
    struct object *object = handle_find(&file->objects, request->handle);
    if (request->extensions || request->flags > I915_MMAP_OFFSET_FIXED)
        return -EINVAL;
    if (!object)
        return -ENOENT;
    if (object->is_user_memory || request->flags == I915_MMAP_OFFSET_FIXED)
        return -ENODEV;
    if (request->flags == I915_MMAP_OFFSET_GTT && object->tiling)
        return node_lacks("detiling through the aperture");
    object->mapped_cached |= request->flags == I915_MMAP_OFFSET_WB;
    request->offset = (uint64_t)request->handle * NODE_PAGE_SIZE;
    return 0;
}

void *object_map(struct file *file, void *fixed_address, size_t size, int protection,
                 uint64_t offset)
{
    struct object *object = handle_find(&file->objects, offset / NODE_PAGE_SIZE);
    if (!object || object->is_user_memory || offset % NODE_PAGE_SIZE || size > object->size) {
        errno = EINVAL;
        return MAP_FAILED;
    }
    void *address = mremap(object->host, 0, size,
                           MREMAP_MAYMOVE | (fixed_address ? MREMAP_FIXED : 0), fixed_address);
    if (address != MAP_FAILED)
        mprotect(address, size, protection);
    return address;
}

int ioctl_set_domain(struct file *file, struct drm_i915_gem_set_domain *request)
{
    const uint32_t cpu_domains = I915_GEM_DOMAIN_CPU | I915_GEM_DOMAIN_GTT | I915_GEM_DOMAIN_WC;
    struct object *object = handle_find(&file->objects, request->handle);
    if ((request->read_domains | request->write_domain) & ~cpu_domains ||
        (request->write_domain && request->write_domain != request->read_domains))
        return -EINVAL;
    if (!request->read_domains)
        return 0;
    if (!object)
        return -ENOENT;
    int error = object_pin(object);
    object->flushed_by_kernel = true;
    node_wait_for_batch(request->write_domain ? object->last_batch : object->last_writing_batch,
                        NO_DEADLINE);
    return error;
}

int ioctl_set_caching(struct file *file, struct drm_i915_gem_caching *request)
{
    struct object *object = handle_find(&file->objects, request->handle);
    if (request->caching > I915_CACHING_DISPLAY)
        return -EINVAL;
    if (!object)
        return -ENOENT;
    if (object->is_user_memory)
        return request->caching == I915_CACHING_CACHED ? 0 : -ENXIO;
    object->caching = request->caching;
    return 0;
}

int ioctl_set_tiling(struct file *file, struct drm_i915_gem_set_tiling *request)
{
    struct object *object = handle_find(&file->objects, request->handle);
    if (!object || object->is_user_memory)
        return object ? -ENXIO : -ENOENT;
    if (request->tiling_mode == I915_TILING_NONE)
        request->stride = 0;
    else if (request->tiling_mode > I915_TILING_LAST || !request->stride ||
             request->stride > LARGEST_FENCE_PITCH ||
             request->stride % (request->tiling_mode == I915_TILING_Y ? 128 : 512))
        return -EINVAL;
    object->tiling = request->tiling_mode;
    request->swizzle_mode = I915_BIT_6_SWIZZLE_NONE;
    return 0;
}

int ioctl_get_tiling(struct file *file, struct drm_i915_gem_get_tiling *request)
{
    struct object *object = handle_find(&file->objects, request->handle);
    if (!object)
        return -ENOENT;
    request->tiling_mode = object->tiling;
    request->swizzle_mode = request->phys_swizzle_mode = I915_BIT_6_SWIZZLE_NONE;
    return 0;
}

int ioctl_advise(struct file *file, struct drm_i915_gem_madvise *request)
{
    if (request->madv > I915_MADV_DONTNEED)
        return -EINVAL;
    request->retained = true;
    return handle_find(&file->objects, request->handle) ? 0 : -ENOENT;
}

int ioctl_get_busy(struct file *file, struct drm_i915_gem_busy *request)
{
    struct object *object = handle_find(&file->objects, request->handle);
    if (!object)
        return -ENOENT;
    request->busy =
        (object->last_batch > node.finished) << 16 | (object->last_writing_batch > node.finished);
    return 0;
}

int ioctl_wait_for_object(struct file *file, struct drm_i915_gem_wait *request)
{
    struct object *object = handle_find(&file->objects, request->bo_handle);
    if (request->flags || !object)
        return request->flags ? -EINVAL : -ENOENT;
    int64_t deadline;
    if (request->timeout_ns < 0 ||
        __builtin_add_overflow(monotonic_ns(), request->timeout_ns, &deadline))
        deadline = NO_DEADLINE;
    bool idle = node_wait_for_batch(object->last_batch, deadline);
    if (request->timeout_ns > 0) {
        int64_t left = deadline - monotonic_ns();
        request->timeout_ns = left > 0 ? left : 0;
    }
    return idle ? 0 : -ETIME;
}
