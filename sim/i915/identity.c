/* What the node says of itself and of the GPU. The answers are those of Linux 6.1. */
#include "gen9/commands.h"
#include "sim/i915/node.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define GGTT_SIZE (UINT64_C(1) << 32)

static bool copy_text(char *into, __kernel_size_t *room, const char *text)
{
    size_t size = into ? strnlen(text, *room) : 0;
    *room = strlen(text);
    return !size || (node_reaches(into, size, true) && memcpy(into, text, size));
}

int ioctl_get_version(struct file *file, struct drm_version *request)
{
    request->version_major = 1;
    request->version_minor = 6;
    request->version_patchlevel = 0;
    bool copied = copy_text(request->name, &request->name_len, "i915") &&
                  copy_text(request->date, &request->date_len, "20201103") &&
                  copy_text(request->desc, &request->desc_len, "Intel Graphics");
    return copied ? 0 : -EFAULT;
}

int ioctl_get_capability(struct file *file, struct drm_get_cap *request)
{
    request->value = request->capability == DRM_CAP_SYNCOBJ;
    return 0;
}

static int mask_of(unsigned count)
{
    return (1 << count) - 1;
}

int ioctl_get_parameter(struct file *file, struct drm_i915_getparam *request)
{
    const struct gen9_device *gpu = node.gpu;
    const struct {
        int name, value;
    } parameters[] = {
        {I915_PARAM_CHIPSET_ID, gpu->pci_id},
        {I915_PARAM_REVISION, NODE_REVISION},
        {I915_PARAM_HAS_LLC, !gpu->low_power},
        {I915_PARAM_SLICE_MASK, mask_of(gpu->slices)},
        {I915_PARAM_SUBSLICE_MASK, mask_of(gpu->subslices_per_slice)},
        {I915_PARAM_SUBSLICE_TOTAL, gpu->slices * gpu->subslices_per_slice},
        {I915_PARAM_EU_TOTAL, gen9_eu_count(gpu)},
        {I915_PARAM_CS_TIMESTAMP_FREQUENCY, gpu->timestamp_frequency},
        {I915_PARAM_HAS_SCHEDULER,
         I915_SCHEDULER_CAP_ENABLED | I915_SCHEDULER_CAP_PRIORITY | I915_SCHEDULER_CAP_PREEMPTION},
        {I915_PARAM_HAS_CONTEXT_ISOLATION, 1 << I915_ENGINE_CLASS_RENDER},
        {I915_PARAM_HAS_ALIASING_PPGTT, I915_GEM_PPGTT_FULL},
        {I915_PARAM_MMAP_GTT_VERSION, 4},
        {I915_PARAM_HAS_GPU_RESET, 2},
        {I915_PARAM_HAS_POOLED_EU, 0},
        {I915_PARAM_MIN_EU_IN_POOL, 0},
        {I915_PARAM_HAS_GEM, 1},
        {I915_PARAM_HAS_EXECBUF2, 1},
        {I915_PARAM_HAS_WAIT_TIMEOUT, 1},
        {I915_PARAM_HAS_EXEC_SOFTPIN, 1},
        {I915_PARAM_HAS_EXEC_NO_RELOC, 1},
        {I915_PARAM_HAS_EXEC_HANDLE_LUT, 1},
        {I915_PARAM_HAS_EXEC_ASYNC, 1},
        {I915_PARAM_HAS_EXEC_CAPTURE, 1},
        {I915_PARAM_HAS_EXEC_BATCH_FIRST, 1},
        {I915_PARAM_HAS_EXEC_FENCE_ARRAY, 1},
        {I915_PARAM_HAS_USERPTR_PROBE, 1},
    };
    for (size_t i = 0; i < sizeof parameters / sizeof *parameters; i++) {
        if (parameters[i].name != request->param)
            continue;
        if (!node_reaches(request->value, sizeof *request->value, true))
            return -EFAULT;
        *request->value = parameters[i].value;
        return 0;
    }
    return -EINVAL;
}

/* Each of these fills a zeroed answer and returns its size. */
static size_t describe_topology(void *answer)
{
    const struct gen9_device *gpu = node.gpu;
    struct drm_i915_query_topology_info *info = answer;
    info->max_slices = gpu->low_power ? 1 : 3;
    info->max_subslices = gpu->low_power ? 3 : 4;
    info->max_eus_per_subslice = 8;
    info->subslice_offset = info->subslice_stride = info->eu_stride = 1;
    info->eu_offset = 1 + info->max_slices;
    info->data[0] = mask_of(gpu->slices);
    for (unsigned slice = 0; slice < gpu->slices; slice++) {
        info->data[info->subslice_offset + slice] = mask_of(gpu->subslices_per_slice);
        memset(&info->data[info->eu_offset + slice * info->max_subslices],
               mask_of(gpu->eus_per_subslice), gpu->subslices_per_slice);
    }
    return sizeof *info + info->eu_offset + info->max_slices * info->max_subslices;
}

/* The render engine is all zeros. */
static size_t describe_engines(void *answer)
{
    struct drm_i915_query_engine_info *info = answer;
    info->num_engines = 1;
    return sizeof *info + sizeof *info->engines;
}

static size_t describe_memory(void *answer)
{
    struct drm_i915_query_memory_regions *info = answer;
    info->num_regions = 1;
    info->regions[0].probed_size = info->regions[0].unallocated_size =
        sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return sizeof *info + sizeof *info->regions;
}

static int answer_item(const struct drm_i915_query_item *item)
{
    static size_t (*const describers[])(void *) = {
        [DRM_I915_QUERY_TOPOLOGY_INFO] = describe_topology,
        [DRM_I915_QUERY_ENGINE_INFO] = describe_engines,
        [DRM_I915_QUERY_MEMORY_REGIONS] = describe_memory,
    };
    if (item->query_id >= sizeof describers / sizeof *describers || !describers[item->query_id] ||
        item->flags)
        return -EINVAL;
    _Alignas(uint64_t) uint8_t answer[256] = {0};
    int size = describers[item->query_id](answer);
    if (!item->length)
        return size;
    if (item->length < size)
        return -EINVAL;
    if (!node_reaches(USER_POINTER(item->data_ptr), size, true))
        return -EFAULT;
    memcpy(USER_POINTER(item->data_ptr), answer, size);
    return size;
}

int ioctl_query(struct file *file, struct drm_i915_query *request)
{
    struct drm_i915_query_item *items = USER_POINTER(request->items_ptr);
    if (request->flags)
        return -EINVAL;
    for (uint32_t i = 0; i < request->num_items; i++) {
        if (!node_reaches(items + i, sizeof *items, true))
            return -EFAULT;
        if (!items[i].query_id)
            return -EINVAL;
        items[i].length = answer_item(&items[i]);
    }
    return 0;
}

int ioctl_read_register(struct file *file, struct drm_i915_reg_read *request)
{
    if ((request->offset & ~(uint64_t)I915_REG_READ_8B_WA) != GEN9_CS_TIMESTAMP)
        return -EINVAL;
    request->val = sim_timestamp(node.gpu);
    return 0;
}

int ioctl_get_aperture(struct file *file, struct drm_i915_gem_get_aperture *request)
{
    request->aper_size = request->aper_available_size = GGTT_SIZE;
    return 0;
}
