/*
 * GEM contexts and their parameters. A VM is a handle and no more, since each batch sees just the
 * objects that it lists.
 */
#include "sim/i915/node.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MOST_EXTENSIONS 512

struct gem_context *context_create(void)
{
    struct gem_context *context = calloc(1, sizeof *context);
    if (context)
        context->references = 1;
    return context;
}

struct gem_context *context_find(struct file *file, uint32_t id)
{
    return id ? handle_find(&file->contexts, id) : file->default_context;
}

void context_release(struct gem_context *context)
{
    if (--context->references)
        return;
    for (unsigned i = 0; i < MOST_ENGINES; i++)
        sim_context_destroy(context->engines[i]);
    free(context);
}

void context_close(struct gem_context *context)
{
    context->banned |= context->transient;
    for (unsigned i = 0; context->transient && i < MOST_ENGINES; i++)
        if (context->engines[i])
            sim_context_cancel(context->engines[i]);
    context_release(context);
}

int ioctl_create_space(struct file *file, struct drm_i915_gem_vm_control *request)
{
    return request->flags || request->extensions ? -EINVAL
                                                 : handle_add(&file->spaces, file, &request->vm_id);
}

int ioctl_destroy_space(struct file *file, struct drm_i915_gem_vm_control *request)
{
    if (request->flags || request->extensions)
        return -EINVAL;
    return handle_remove(&file->spaces, request->vm_id) ? 0 : -ENOENT;
}

static bool is_capable(unsigned capability)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    return !syscall(SYS_capget, &header, sets) && sets[0].effective >> capability & 1;
}

static int set_engines(struct gem_context *context,
                       const struct drm_i915_gem_context_param *request)
{
    const struct i915_context_param_engines *map = USER_POINTER(request->value);
    size_t count = (request->size - sizeof *map) / sizeof *map->engines;
    if (context->used || context->mapped_engines || request->size < sizeof *map ||
        (request->size - sizeof *map) % sizeof *map->engines || count > MOST_ENGINES)
        return -EINVAL;
    if (!node_reaches(map, request->size, false))
        return -EFAULT;
    if (map->extensions || !count)
        return node_lacks("empty engine maps or their extensions");
    for (size_t i = 0; i < count; i++)
        if (map->engines[i].engine_class != I915_ENGINE_CLASS_RENDER ||
            map->engines[i].engine_instance)
            return -ENOENT;
    context->mapped_engines = count;
    return 0;
}

static int set_parameter(struct file *file, struct gem_context *context,
                         const struct drm_i915_gem_context_param *request)
{
    int64_t value = request->value;
    if (request->param == I915_CONTEXT_PARAM_ENGINES)
        return set_engines(context, request);
    if (request->param == I915_CONTEXT_PARAM_SSEU ||
        request->param == I915_CONTEXT_PARAM_PROTECTED_CONTENT)
        return -ENODEV;
    if (request->size)
        return -EINVAL;

    switch (request->param) {
    case I915_CONTEXT_PARAM_VM:
        return context->used ? -EINVAL : handle_find(&file->spaces, value) ? 0 : -ENOENT;
    case I915_CONTEXT_PARAM_PRIORITY:
        if (value > I915_CONTEXT_MAX_USER_PRIORITY || value < I915_CONTEXT_MIN_USER_PRIORITY)
            return -EINVAL;
        if (value > 0 && !is_capable(CAP_SYS_NICE))
            return -EPERM;
        context->priority = value;
        return 0;
    case I915_CONTEXT_PARAM_BANNABLE:
        if (!value && !is_capable(CAP_SYS_ADMIN))
            return -EPERM;
        context->unbannable = !value;
        return 0;
    case I915_CONTEXT_PARAM_RECOVERABLE:
        context->unrecoverable = !value;
        return 0;
    case I915_CONTEXT_PARAM_PERSISTENCE:
        context->transient = !value;
        return 0;
    case I915_CONTEXT_PARAM_NO_ERROR_CAPTURE:
        context->uncaptured = value;
        return 0;
    default:
        return -EINVAL;
    }
}

int ioctl_set_context_parameter(struct file *file, struct drm_i915_gem_context_param *request)
{
    struct gem_context *context = context_find(file, request->ctx_id);
    return context ? set_parameter(file, context, request) : -ENOENT;
}

static int get_topology(struct drm_i915_gem_context_param *request)
{
    const struct gen9_device *gpu = node.gpu;
    struct drm_i915_gem_context_param_sseu *sseu = USER_POINTER(request->value);
    if (request->size && request->size < sizeof *sseu)
        return -EINVAL;
    if (request->size && !node_reaches(sseu, sizeof *sseu, true))
        return -EFAULT;
    if (request->size) {
        sseu->slice_mask = (1 << gpu->slices) - 1;
        sseu->subslice_mask = (1 << gpu->subslices_per_slice) - 1;
        sseu->min_eus_per_subslice = sseu->max_eus_per_subslice = gpu->eus_per_subslice;
    }
    request->size = sizeof *sseu;
    return 0;
}

int ioctl_get_context_parameter(struct file *file, struct drm_i915_gem_context_param *request)
{
    struct gem_context *context = context_find(file, request->ctx_id);
    if (!context)
        return -ENOENT;
    context->used = true;
    if (request->param == I915_CONTEXT_PARAM_SSEU)
        return get_topology(request);

    uint32_t space = 0;
    if (request->param == I915_CONTEXT_PARAM_VM && handle_add(&file->spaces, file, &space))
        return -ENOMEM;
    const struct {
        uint64_t name, value;
    } parameters[] = {
        {I915_CONTEXT_PARAM_VM, space},
        {I915_CONTEXT_PARAM_GTT_SIZE, NODE_ADDRESS_SPACE},
        {I915_CONTEXT_PARAM_PRIORITY, context->priority},
        {I915_CONTEXT_PARAM_BANNABLE, !context->unbannable},
        {I915_CONTEXT_PARAM_RECOVERABLE, !context->unrecoverable},
        {I915_CONTEXT_PARAM_PERSISTENCE, !context->transient},
        {I915_CONTEXT_PARAM_NO_ERROR_CAPTURE, context->uncaptured},
    };
    for (size_t i = 0; i < sizeof parameters / sizeof *parameters; i++) {
        if (parameters[i].name == request->param) {
            request->size = 0;
            request->value = parameters[i].value;
            return 0;
        }
    }
    return -EINVAL;
}

static int apply_extensions(struct file *file, struct gem_context *context, uint64_t next)
{
    for (unsigned count = 0; next; count++) {
        const struct drm_i915_gem_context_create_ext_setparam *extension = USER_POINTER(next);
        const struct i915_user_extension *base = &extension->base;
        if (count == MOST_EXTENSIONS)
            return -E2BIG;
        if (!node_reaches(extension, sizeof *extension, false))
            return -EFAULT;
        if (base->flags || base->rsvd[0] || base->rsvd[1] || base->rsvd[2] || base->rsvd[3] ||
            base->name != I915_CONTEXT_CREATE_EXT_SETPARAM || extension->param.ctx_id)
            return -EINVAL;
        int error = set_parameter(file, context, &extension->param);
        if (error)
            return error;
        next = base->next_extension;
    }
    return 0;
}

int ioctl_create_context(struct file *file, struct drm_i915_gem_context_create_ext *request)
{
    if (request->flags & I915_CONTEXT_CREATE_FLAGS_UNKNOWN)
        return -EINVAL;
    struct gem_context *context = context_create();
    if (!context)
        return -ENOMEM;
    bool extended = request->flags & I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS;
    int error = apply_extensions(file, context, extended ? request->extensions : 0);
    if (!error)
        error = handle_add(&file->contexts, context, &request->ctx_id);
    if (error)
        context_release(context);
    return error;
}

int ioctl_destroy_context(struct file *file, struct drm_i915_gem_context_destroy *request)
{
    if (request->pad)
        return -EINVAL;
    struct gem_context *context = handle_remove(&file->contexts, request->ctx_id);
    if (!context)
        return -ENOENT;
    context_close(context);
    return 0;
}

int ioctl_get_reset_statistics(struct file *file, struct drm_i915_reset_stats *request)
{
    struct gem_context *context = context_find(file, request->ctx_id);
    if (request->flags || request->pad)
        return -EINVAL;
    if (!context)
        return -ENOENT;
    request->batch_active = context->hangs;
    request->reset_count = request->batch_pending = 0;
    return 0;
}
