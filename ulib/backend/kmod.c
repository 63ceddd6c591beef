/*
 * The back end for cruller.ko.
 *
 * A space is an open render node and a channel is a context of it. Memory that only the runtime
 * knows is a buffer object; shared and host memory is mirrored, and stays ordinary process memory.
 * All of it is visible to every batch, so a submission passes no list. The module publishes each
 * context's progress in a mapped page, so only a wait that has to sleep makes a system call.
 */
#include "ulib/backend/node.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "host/thread.h"
#include "uapi/cruller_drm.h"

#define STATUS_SIZE (DRM_CRULLER_MAX_CONTEXTS * sizeof(struct drm_cruller_status))

struct space {
    struct node_space base;
    struct drm_cruller_status *status;
};

struct channel {
    struct backend_channel base;
    uint32_t context;
};

/*
 * A fork shares the pages on which kernels are working, and the parent's next write would move it
 * to a copy. Pinned pages are copied for the child instead.
 */
static void before_fork(struct backend_space *space)
{
    node_call(node_of(space), DRM_IOCTL_CRULLER_PIN, &(struct drm_cruller_pin){0});
}

static void *map_node(int node, size_t size, int protection, uint64_t offset)
{
    void *pages = mmap(NULL, size, protection, MAP_SHARED, node, (off_t)offset);
    return pages == MAP_FAILED ? NULL : pages;
}

static int describe(struct backend_gpu *gpu)
{
    int node = node_open(gpu);
    if (node < 0)
        return node;
    struct drm_cruller_query query = {0};
    int error = node_call(node, DRM_IOCTL_CRULLER_QUERY, &query);
    gpu->pci_id = (uint16_t)query.pci_id;
    gpu->revision = (uint8_t)query.revision;
    gpu->slices = (uint32_t)__builtin_popcount(query.slice_mask);
    gpu->subslices = query.subslice_count;
    gpu->eus = query.eu_count;
    gpu->timestamp_hz = query.timestamp_hz;
    gpu->clock_mhz = query.max_clock_mhz;
    gpu->capabilities = BACKEND_FINE_GRAINED;
    if (query.features & DRM_CRULLER_FEATURE_PAGING)
        gpu->capabilities |= BACKEND_PAGING;
    struct drm_cruller_context_create trial = {.priority = DRM_CRULLER_PRIORITY_HIGH};
    if (!node_call(node, DRM_IOCTL_CRULLER_CONTEXT_CREATE, &trial))
        gpu->capabilities |= BACKEND_HIGH_PRIORITY;
    close(node);
    return error;
}

static int open_space(const struct backend_gpu *gpu, struct backend_space **result)
{
    struct space *space = calloc(1, sizeof *space);
    if (!space)
        return -ENOMEM;
    int node = node_open(gpu);
    if (node >= 0)
        space->status = map_node(node, STATUS_SIZE, PROT_READ, DRM_CRULLER_STATUS_OFFSET);
    if (!space->status) {
        int error = node < 0 ? node : -errno;
        if (node >= 0)
            close(node);
        free(space);
        return error;
    }
    space->base.node = node;
    *result = &space->base.base;
    return 0;
}

static void close_space(struct backend_space *space)
{
    munmap(((struct space *)space)->status, STATUS_SIZE);
    close(node_of(space));
    free(space);
}

static bool is_mirrored(const struct backend_memory *memory)
{
    return memory->flags & (BACKEND_MEMORY_SHARED | BACKEND_MEMORY_HOST);
}

static int bind_memory(int node, const struct backend_memory *memory, struct drm_cruller_bind bind)
{
    bind.address = memory->address;
    bind.size = memory->size;
    if (memory->flags & BACKEND_MEMORY_READ_ONLY)
        bind.flags |= DRM_CRULLER_BIND_READ_ONLY;
    return node_call(node, DRM_IOCTL_CRULLER_BIND, &bind);
}

static int map_mirror(int node, struct backend_memory *memory)
{
    int error = backend_pages_acquire(memory);
    if (error)
        return error;
    error = bind_memory(node, memory,
                        (struct drm_cruller_bind){.offset = (uintptr_t)memory->cpu,
                                                  .flags = DRM_CRULLER_BIND_MIRROR});
    if (error)
        backend_pages_release(memory);
    return error;
}

/* The binding and the CPU's mapping keep the buffer alive, so it needs no handle. */
static int map_buffer(int node, struct backend_memory *memory)
{
    struct drm_cruller_buffer_create create = {.size = memory->size};
    int error = node_call(node, DRM_IOCTL_CRULLER_BUFFER_CREATE, &create);
    if (error)
        return error;
    memory->cpu = map_node(node, memory->size, PROT_READ | PROT_WRITE, create.mmap_offset);
    if (!memory->address)
        memory->address = (uintptr_t)memory->cpu;
    error = memory->cpu
                ? bind_memory(node, memory, (struct drm_cruller_bind){.handle = create.handle})
                : -ENOMEM;
    if (error && memory->cpu)
        munmap(memory->cpu, memory->size);
    node_call(node, DRM_IOCTL_GEM_CLOSE, &(struct drm_gem_close){.handle = create.handle});
    return error;
}

static int map(struct backend_space *space, struct backend_memory *memory)
{
    return (is_mirrored(memory) ? map_mirror : map_buffer)(node_of(space), memory);
}

static void unmap(struct backend_space *space, struct backend_memory *memory)
{
    node_call(node_of(space), DRM_IOCTL_CRULLER_UNBIND,
              &(struct drm_cruller_unbind){.address = memory->address});
    if (is_mirrored(memory))
        backend_pages_release(memory);
    else
        munmap(memory->cpu, memory->size);
}

static int open_channel(struct backend_space *space, enum backend_priority priority,
                        struct backend_channel **result)
{
    static const uint32_t priorities[BACKEND_PRIORITY_COUNT] = {
        [BACKEND_PRIORITY_LOW] = DRM_CRULLER_PRIORITY_LOW,
        [BACKEND_PRIORITY_NORMAL] = DRM_CRULLER_PRIORITY_NORMAL,
        [BACKEND_PRIORITY_HIGH] = DRM_CRULLER_PRIORITY_HIGH,
    };
    struct channel *channel = calloc(1, sizeof *channel);
    if (!channel)
        return -ENOMEM;
    struct drm_cruller_context_create create = {.priority = priorities[priority]};
    int error = node_call(node_of(space), DRM_IOCTL_CRULLER_CONTEXT_CREATE, &create);
    if (error) {
        free(channel);
        return error;
    }
    channel->base.space = space;
    channel->context = create.id;
    *result = &channel->base;
    return 0;
}

static void close_channel(struct backend_channel *base)
{
    node_call(node_of(base->space), DRM_IOCTL_CRULLER_CONTEXT_DESTROY,
              &(struct drm_cruller_context_destroy){.id = ((struct channel *)base)->context});
    free(base);
}

static int submit(struct backend_channel *base, const struct backend_batch *batch)
{
    struct drm_cruller_submit request = {
        .context = ((struct channel *)base)->context,
        .flags = batch->flags & BACKEND_SUBMIT_PAGED ? DRM_CRULLER_SUBMIT_PAGING : 0,
        .batch = batch->commands->address + batch->offset,
    };
    int error = node_call(node_of(base->space), DRM_IOCTL_CRULLER_SUBMIT, &request);
    if (!error)
        base->submitted = request.job;
    return error == -ECANCELED || error == -ENODEV ? -EIO : error;
}

static const char *reason_for(uint32_t error)
{
    switch (error) {
    case EFAULT:
        return "a kernel used an invalid address";
    case ETIMEDOUT:
        return "a work-group kept other work waiting past the module's preempt_timeout_ms";
    case ENOMEM:
        return "a kernel's memory passed the module's memory_percent";
    case ESTALE:
        return "the process forked and wrote to memory under a kernel that could not be stopped";
    case ENODEV:
        return "the driver was unbound from the GPU";
    default:
        return "the GPU failed";
    }
}

static int wait_for_batch(struct backend_channel *base, uint64_t number, int64_t timeout_ns,
                          struct backend_fault *fault)
{
    const struct space *space = (struct space *)base->space;
    uint32_t context = ((struct channel *)base)->context;
    const struct drm_cruller_status *status = &space->status[context];

    /* The error is read first: once it shows, `completed` is final. */
    uint32_t cause = __atomic_load_n(&status->error, __ATOMIC_ACQUIRE);
    if (__atomic_load_n(&status->completed, __ATOMIC_ACQUIRE) >= number)
        return 0;
    if (!cause) {
        if (!timeout_ns)
            return -ETIME;
        struct drm_cruller_wait wait = {
            .context = context,
            .job = number,
            .deadline_ns = timeout_ns == BACKEND_WAIT_FOREVER ? -1 : monotonic_ns() + timeout_ns,
        };
        int error = node_call(space->base.node, DRM_IOCTL_CRULLER_WAIT, &wait);
        if (!error || error == -ETIME)
            return error;
        cause = error == -ENODEV ? ENODEV : __atomic_load_n(&status->error, __ATOMIC_ACQUIRE);
    }
    *fault = (struct backend_fault){reason_for(cause), status->fault_address};
    return -EIO;
}

static int read_timestamp(struct backend_space *space, uint64_t *ticks)
{
    struct drm_cruller_timestamp request = {0};
    int error = node_call(node_of(space), DRM_IOCTL_CRULLER_TIMESTAMP, &request);
    *ticks = request.ticks;
    return error;
}

const struct backend backend_kmod = {
    .name = "kmod",
    .describe = describe,
    .open_space = open_space,
    .close_space = close_space,
    .before_fork = before_fork,
    .inherit = node_inherit,
    .map = map,
    .unmap = unmap,
    .open_channel = open_channel,
    .close_channel = close_channel,
    .submit = submit,
    .wait = wait_for_batch,
    .read_timestamp = read_timestamp,
};
