/*
 * The back end for Linux's i915 (5.4 or later).
 *
 * A space is an open render node with one VM, and a channel is a GEM context in it. All memory is
 * process pages behind userptr objects, which i915 always snoops or keeps in the last-level cache,
 * so Gen9LP needs no CPU cache flushes. Objects are soft-pinned and exempt from implicit fencing.
 * Contexts are not recoverable: a reset bans one, instead of going on from default state.
 */
#include "ulib/backend/node.h"

#include <i915_drm.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "gen9/commands.h"
#include "host/thread.h"

/* Batch n signals fence n % FENCES. If a later batch has taken that over, it implies batch n. */
#define FENCES 128

struct space {
    struct node_space base;
    uint32_t vm;
    bool can_probe; /* USERPTR can check a range at once (Linux 5.15) */
    struct drm_i915_gem_exec_object2 *objects;
    size_t object_capacity;
};

struct channel {
    struct backend_channel base;
    uint32_t context;
    uint32_t fences[FENCES]; /* created on first use */
    _Atomic uint64_t sound;  /* this batch is known to have finished before any reset */
};

/* 0 if i915 does not know the parameter. */
static uint32_t parameter(int node, int name)
{
    int value = 0;
    struct drm_i915_getparam request = {.param = name, .value = &value};
    return node_call(node, DRM_IOCTL_I915_GETPARAM, &request) ? 0 : (uint32_t)value;
}

static int set_context_parameter(int node, uint32_t context, uint64_t name, int64_t value)
{
    struct drm_i915_gem_context_param request = {
        .ctx_id = context, .param = name, .value = (uint64_t)value};
    return node_call(node, DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM, &request);
}

static int describe(struct backend_gpu *gpu)
{
    int node = node_open(gpu);
    if (node < 0)
        return node;
    gpu->pci_id = (uint16_t)parameter(node, I915_PARAM_CHIPSET_ID);
    gpu->revision = (uint8_t)parameter(node, I915_PARAM_REVISION);
    gpu->slices = (uint32_t)__builtin_popcount(parameter(node, I915_PARAM_SLICE_MASK));
    gpu->subslices = parameter(node, I915_PARAM_SUBSLICE_TOTAL);
    gpu->eus = parameter(node, I915_PARAM_EU_TOTAL);
    gpu->timestamp_hz = parameter(node, I915_PARAM_CS_TIMESTAMP_FREQUENCY);
    /* It skips a batch that is 20 s old, or any on a wedged GPU, and counts no reset for that. */
    gpu->capabilities = BACKEND_DROPS_BATCHES;
    /* Raising a priority takes CAP_SYS_NICE; this descriptor's default context can try it out. */
    if (!set_context_parameter(node, 0, I915_CONTEXT_PARAM_PRIORITY, 1))
        gpu->capabilities |= BACKEND_HIGH_PRIORITY;
    bool able = parameter(node, I915_PARAM_HAS_EXEC_SOFTPIN) &&
                parameter(node, I915_PARAM_HAS_EXEC_FENCE_ARRAY);
    close(node);
    return able ? 0 : -ENOTSUP;
}

static int open_space(const struct backend_gpu *gpu, struct backend_space **result)
{
    struct space *space = calloc(1, sizeof *space);
    if (!space)
        return -ENOMEM;
    struct drm_i915_gem_vm_control vm = {0};
    int node = node_open(gpu);
    int error = node < 0 ? node : node_call(node, DRM_IOCTL_I915_GEM_VM_CREATE, &vm);
    if (error) {
        if (node >= 0)
            close(node);
        free(space);
        return error;
    }
    space->base.node = node;
    space->vm = vm.vm_id;
    space->can_probe = parameter(node, I915_PARAM_HAS_USERPTR_PROBE);
    *result = &space->base.base;
    return 0;
}

static void close_space(struct backend_space *base)
{
    struct space *space = (struct space *)base;
    close(space->base.node);
    free(space->objects);
    free(space);
}

static int map(struct backend_space *base, struct backend_memory *memory)
{
    struct space *space = (struct space *)base;
    int error = backend_pages_acquire(memory);
    if (error)
        return error;
    struct drm_i915_gem_userptr request = {.user_ptr = (uintptr_t)memory->cpu,
                                           .user_size = memory->size};
    if (memory->flags & BACKEND_MEMORY_READ_ONLY)
        request.flags |= I915_USERPTR_READ_ONLY;
    /* Untouched, they would be pinned as the zero page, and first writes would await the GPU. */
    for (uint64_t at = 0; memory->flags == BACKEND_MEMORY_READ_ONLY && at < memory->size;
         at += BACKEND_PAGE_SIZE)
        ((volatile char *)memory->cpu)[at] = 0;
    if ((memory->flags & BACKEND_MEMORY_HOST) && space->can_probe)
        request.flags |= I915_USERPTR_PROBE;
    error = node_call(space->base.node, DRM_IOCTL_I915_GEM_USERPTR, &request);
    if (error)
        backend_pages_release(memory);
    memory->handle = request.handle;
    return error;
}

static void unmap(struct backend_space *base, struct backend_memory *memory)
{
    struct drm_gem_close request = {.handle = memory->handle};
    node_call(node_of(base), DRM_IOCTL_GEM_CLOSE, &request);
    backend_pages_release(memory);
}

static int open_channel(struct backend_space *base, enum backend_priority priority,
                        struct backend_channel **result)
{
    struct space *space = (struct space *)base;
    struct channel *channel = calloc(1, sizeof *channel);
    if (!channel)
        return -ENOMEM;
    struct drm_i915_gem_context_create_ext_setparam unrecoverable = {
        .base = {.name = I915_CONTEXT_CREATE_EXT_SETPARAM},
        .param = {.param = I915_CONTEXT_PARAM_RECOVERABLE, .value = 0},
    };
    struct drm_i915_gem_context_create_ext_setparam vm = {
        .base = {.name = I915_CONTEXT_CREATE_EXT_SETPARAM,
                 .next_extension = (uintptr_t)&unrecoverable},
        .param = {.param = I915_CONTEXT_PARAM_VM, .value = space->vm},
    };
    struct drm_i915_gem_context_create_ext request = {
        .flags = I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS, .extensions = (uintptr_t)&vm};
    int error = node_call(space->base.node, DRM_IOCTL_I915_GEM_CONTEXT_CREATE_EXT, &request);
    if (error) {
        free(channel);
        return error;
    }
    /* Both are wishes: work should end with its process, and a priority is only a hint. */
    set_context_parameter(space->base.node, request.ctx_id, I915_CONTEXT_PARAM_PERSISTENCE, 0);
    if (priority != BACKEND_PRIORITY_NORMAL)
        set_context_parameter(space->base.node, request.ctx_id, I915_CONTEXT_PARAM_PRIORITY,
                              priority == BACKEND_PRIORITY_HIGH
                                  ? I915_CONTEXT_MAX_USER_PRIORITY / 2
                                  : I915_CONTEXT_MIN_USER_PRIORITY / 2);
    channel->base.space = base;
    channel->context = request.ctx_id;
    *result = &channel->base;
    return 0;
}

static void close_channel(struct backend_channel *base)
{
    struct channel *channel = (struct channel *)base;
    int node = node_of(base->space);
    struct drm_i915_gem_context_destroy request = {.ctx_id = channel->context};
    node_call(node, DRM_IOCTL_I915_GEM_CONTEXT_DESTROY, &request);
    for (size_t i = 0; i < FENCES; i++)
        if (channel->fences[i])
            drmSyncobjDestroy(node, channel->fences[i]);
    free(channel);
}

static struct drm_i915_gem_exec_object2 pinned(const struct backend_memory *memory)
{
    return (struct drm_i915_gem_exec_object2){
        .handle = memory->handle,
        .offset = memory->address,
        .flags = EXEC_OBJECT_PINNED | EXEC_OBJECT_SUPPORTS_48B_ADDRESS | EXEC_OBJECT_ASYNC |
                 (memory->flags & BACKEND_MEMORY_READ_ONLY ? 0 : EXEC_OBJECT_WRITE),
    };
}

static int submit(struct backend_channel *base, const struct backend_batch *batch)
{
    struct channel *channel = (struct channel *)base;
    struct space *space = (struct space *)base->space;
    size_t count = batch->memory_count + 1;
    if (count > space->object_capacity) {
        void *grown = reallocarray(space->objects, 2 * count, sizeof *space->objects);
        if (!grown)
            return -ENOMEM;
        space->objects = grown;
        space->object_capacity = 2 * count;
    }
    for (size_t i = 0; i < batch->memory_count; i++)
        space->objects[i] = pinned(batch->memories[i]);
    space->objects[count - 1] = pinned(batch->commands);

    uint32_t *fence = &channel->fences[(base->submitted + 1) % FENCES];
    if (!*fence && drmSyncobjCreate(space->base.node, 0, fence))
        return -errno;
    struct drm_i915_gem_exec_fence signal = {.handle = *fence, .flags = I915_EXEC_FENCE_SIGNAL};
    struct drm_i915_gem_execbuffer2 request = {
        .buffers_ptr = (uintptr_t)space->objects,
        .buffer_count = (uint32_t)count,
        .batch_start_offset = batch->offset,
        .batch_len = batch->size,
        .cliprects_ptr = (uintptr_t)&signal,
        .num_cliprects = 1,
        .flags = I915_EXEC_RENDER | I915_EXEC_NO_RELOC | I915_EXEC_FENCE_ARRAY,
        .rsvd1 = channel->context,
    };
    int error = node_call(space->base.node, DRM_IOCTL_I915_GEM_EXECBUFFER2, &request);
    if (!error)
        base->submitted++;
    return error;
}

static int wait_for_batch(struct backend_channel *base, uint64_t number, int64_t timeout_ns,
                          struct backend_fault *fault)
{
    struct channel *channel = (struct channel *)base;
    int node = node_of(base->space);
    if (number <= atomic_load_explicit(&channel->sound, memory_order_acquire))
        return 0;
    /* The timeout is absolute, so a restart after a signal does not prolong it. */
    struct drm_syncobj_wait wait = {
        .handles = (uintptr_t)&channel->fences[number % FENCES],
        .count_handles = 1,
        .timeout_nsec = timeout_ns == 0 || timeout_ns == BACKEND_WAIT_FOREVER
                            ? timeout_ns
                            : monotonic_ns() + timeout_ns,
    };
    int error = node_call(node, DRM_IOCTL_SYNCOBJ_WAIT, &wait);
    if (error == -ETIME)
        return error;
    /*
     * A reset signals the fence too. A batch that was running when another's hang reset the GPU is
     * counted as pending and run again from its start, which most kernels cannot bear.
     */
    struct drm_i915_reset_stats resets = {.ctx_id = channel->context};
    if (!error)
        error = node_call(node, DRM_IOCTL_I915_GET_RESET_STATS, &resets);
    if (error || resets.batch_active || resets.batch_pending) {
        *fault = (struct backend_fault){error ? "i915 refused to wait" : "i915 reset the GPU", 0};
        return -EIO;
    }
    atomic_store_explicit(&channel->sound, number, memory_order_release);
    return 0;
}

static int read_timestamp(struct backend_space *base, uint64_t *ticks)
{
    struct drm_i915_reg_read request = {.offset = GEN9_CS_TIMESTAMP | I915_REG_READ_8B_WA};
    int error = node_call(node_of(base), DRM_IOCTL_I915_REG_READ, &request);
    *ticks = request.val;
    return error;
}

const struct backend backend_i915 = {
    .name = "i915",
    .describe = describe,
    .open_space = open_space,
    .close_space = close_space,
    .inherit = node_inherit,
    .map = map,
    .unmap = unmap,
    .open_channel = open_channel,
    .close_channel = close_channel,
    .submit = submit,
    .wait = wait_for_batch,
    .read_timestamp = read_timestamp,
};
