/*
 * EXECBUFFER2, and the thread that runs batches in the order of their submission. A batch sees the
 * objects that it lists and no others, since i915 is free to have evicted the rest.
 */
#include "sim/i915/node.h"
#include "sim/report/report.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>

#define LINGER_NS 50000
#define MODELLED_FLAGS                                                                         \
    (I915_EXEC_RING_MASK | I915_EXEC_NO_RELOC | I915_EXEC_HANDLE_LUT | I915_EXEC_BATCH_FIRST | \
     I915_EXEC_FENCE_ARRAY | I915_EXEC_IS_PINNED)
#define ILLEGAL_FLAGS \
    (__I915_EXEC_UNKNOWN_FLAGS | I915_EXEC_CONSTANTS_MASK | I915_EXEC_RESOURCE_STREAMER)

static const struct strict_rule unsnooped_memory = {
    "snoop-on-low-power",
    "without a shared last-level cache, memory that the CPU caches must be snooped or flushed",
    "Linux, i915_gem_domain.c"};

struct job {
    struct job *next;
    struct gem_context *context;
    unsigned engine;
    uint64_t batch;
    size_t count;
    struct binding {
        struct object *object;
        uint64_t address;
        bool written;
    } bindings[];
};

static struct sim_space *space;
static struct job *queue, **queue_end = &queue;
static pthread_cond_t queued = PTHREAD_COND_INITIALIZER;

static enum sim_status execute(const struct job *job, struct sim_context *hardware)
{
    size_t bound = 0;
    for (const struct binding *binding = job->bindings; bound < job->count; bound++, binding++)
        if (sim_space_map(space, binding->address, binding->object->host, binding->object->size,
                          binding->object->read_only ? SIM_MAP_READ_ONLY : 0))
            break;
    enum sim_status status =
        hardware && bound == job->count ? sim_run(hardware, job->batch) : SIM_HUNG;
    while (bound)
        sim_space_unmap(space, job->bindings[--bound].address);
    return status;
}

/* After a hang, a context goes on from the default state unless it asked to be banned. */
static void run_job(struct job *job)
{
    struct gem_context *context = job->context;
    struct sim_context **hardware = &context->engines[job->engine];
    if (!*hardware)
        *hardware = sim_context_create(node.gpu, space);
    pthread_mutex_unlock(&node.lock);
    enum sim_status status = execute(job, *hardware);
    pthread_mutex_lock(&node.lock);
    if (status == SIM_HUNG) {
        context->hangs++;
        context->banned |= context->unrecoverable;
        sim_context_destroy(*hardware);
        *hardware = NULL;
    }
}

/* Waking this thread takes longer than a short batch, so it stays up a little for the next. */
static void linger(void)
{
    uint64_t finished = node.finished;
    pthread_mutex_unlock(&node.lock);
    for (int64_t end = monotonic_ns() + LINGER_NS;
         node.submitted == finished && monotonic_ns() < end;)
        sched_yield();
    pthread_mutex_lock(&node.lock);
}

static void *run_jobs(void *unused)
{
    pthread_mutex_lock(&node.lock);
    for (;;) {
        if (!queue)
            linger();
        while (!queue)
            pthread_cond_wait(&queued, &node.lock);
        struct job *job = queue;
        queue = job->next;
        if (!queue)
            queue_end = &queue;
        if (!job->context->banned)
            run_job(job);
        for (size_t i = 0; i < job->count; i++)
            object_release(job->bindings[i].object);
        context_release(job->context);
        free(job);
        node.finished++;
        pthread_cond_broadcast(&node.progressed);
    }
    return unused;
}

static int start_thread(void)
{
    if (node.has_thread)
        return 0;
    if (!space)
        space = sim_space_create();
    pthread_t thread;
    node.has_thread = space && !thread_start(&thread, "cruller-i915", run_jobs, NULL);
    return node.has_thread ? 0 : -ENOMEM;
}

static int check_request(const struct drm_i915_gem_execbuffer2 *request)
{
    if (request->flags & ILLEGAL_FLAGS || !request->buffer_count ||
        request->buffer_count > INT32_MAX || request->DR1 ||
        (request->DR4 && request->DR4 != UINT32_MAX) ||
        (request->batch_start_offset | request->batch_len) % 8)
        return -EINVAL;
    if (request->flags & ~(uint64_t)MODELLED_FLAGS)
        return node_lacks("secure batches, sync files or timelines");
    if (!(request->flags & I915_EXEC_FENCE_ARRAY) &&
        (request->num_cliprects || request->cliprects_ptr))
        return -EINVAL;
    size_t objects = request->buffer_count * sizeof(struct drm_i915_gem_exec_object2);
    size_t fences = request->num_cliprects * sizeof(struct drm_i915_gem_exec_fence);
    return node_reaches(USER_POINTER(request->buffers_ptr), objects, false) &&
                   node_reaches(USER_POINTER(request->cliprects_ptr), fences, false)
               ? 0
               : -EFAULT;
}

static int check_fences(struct file *file, const struct drm_i915_gem_exec_fence *fences,
                        size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct sync_object *object = handle_find(&file->sync_objects, fences[i].handle);
        if (fences[i].flags & __I915_EXEC_FENCE_UNKNOWN_FLAGS)
            return -EINVAL;
        if (!object)
            return -ENOENT;
        if (fences[i].flags & I915_EXEC_FENCE_WAIT && !object->has_fence)
            return -EINVAL;
    }
    return 0;
}

static int bind_entry(struct file *file, const struct drm_i915_gem_exec_object2 *entry,
                      uint64_t attempt, struct binding *binding)
{
    struct object *object = handle_find(&file->objects, entry->handle);
    if (!object)
        return -ENOENT;
    if (object->listed_in == attempt || entry->alignment & (entry->alignment - 1) ||
        entry->flags & (__EXEC_OBJECT_UNKNOWN_FLAGS | EXEC_OBJECT_NEEDS_GTT))
        return -EINVAL;
    if (!(entry->flags & EXEC_OBJECT_PINNED) || entry->relocation_count)
        return node_lacks("relocations, or objects that are not soft-pinned");

    uint64_t address = entry->offset % NODE_ADDRESS_SPACE;
    uint64_t canonical = (int64_t)(entry->offset << 16) >> 16;
    uint64_t limit = entry->flags & EXEC_OBJECT_SUPPORTS_48B_ADDRESS
                         ? NODE_ADDRESS_SPACE
                         : (UINT64_C(1) << 32) - NODE_PAGE_SIZE;
    if (entry->offset != canonical || address % NODE_PAGE_SIZE || address + object->size > limit ||
        (entry->alignment && address % entry->alignment))
        return -EINVAL;
    if (object->mapped_cached && object->caching != I915_CACHING_CACHED &&
        !object->flushed_by_kernel && node.gpu->low_power)
        strict_report(&unsnooped_memory, "object %u at %#" PRIx64, entry->handle, address);
    object->listed_in = attempt;
    *binding = (struct binding){object, address, entry->flags & EXEC_OBJECT_WRITE};
    return object_pin(object);
}

static int compare_bindings(const void *left, const void *right)
{
    const struct binding *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static int bind_all(struct file *file, const struct drm_i915_gem_execbuffer2 *request,
                    struct job *job)
{
    static uint64_t attempts;
    const struct drm_i915_gem_exec_object2 *entries = USER_POINTER(request->buffers_ptr);
    attempts++;
    for (size_t i = 0; i < job->count; i++) {
        int error = bind_entry(file, &entries[i], attempts, &job->bindings[i]);
        if (error)
            return error;
    }

    const struct binding *batch =
        &job->bindings[request->flags & I915_EXEC_BATCH_FIRST ? 0 : job->count - 1];
    if (batch->written || request->batch_start_offset >= batch->object->size ||
        request->batch_len > batch->object->size - request->batch_start_offset)
        return -EINVAL;
    job->batch = batch->address + request->batch_start_offset;

    qsort(job->bindings, job->count, sizeof *job->bindings, compare_bindings);
    for (const struct binding *binding = job->bindings; binding + 1 < job->bindings + job->count;
         binding++)
        if (binding->address + binding->object->size > binding[1].address)
            return -ENOSPC;
    return 0;
}

static void enqueue(struct file *file, struct job *job,
                    const struct drm_i915_gem_exec_fence *fences, size_t fence_count)
{
    uint64_t number = ++node.submitted;
    job->context->references++;
    for (size_t i = 0; i < job->count; i++) {
        struct object *object = job->bindings[i].object;
        object->references++;
        object->last_batch = number;
        if (job->bindings[i].written)
            object->last_writing_batch = number;
    }
    for (size_t i = 0; i < fence_count; i++)
        if (fences[i].flags & I915_EXEC_FENCE_SIGNAL)
            *(struct sync_object *)handle_find(&file->sync_objects, fences[i].handle) =
                (struct sync_object){true, number};
    *queue_end = job;
    queue_end = &job->next;
    pthread_cond_signal(&queued);
}

int ioctl_submit(struct file *file, struct drm_i915_gem_execbuffer2 *request)
{
    const struct drm_i915_gem_exec_fence *fences = USER_POINTER(request->cliprects_ptr);
    int error = check_request(request);
    if (!error)
        error = check_fences(file, fences, request->num_cliprects);
    if (!error)
        error = start_thread();
    if (error)
        return error;

    struct gem_context *context = context_find(file, (uint32_t)request->rsvd1);
    if (!context)
        return -ENOENT;
    context->used = true;
    unsigned ring = request->flags & I915_EXEC_RING_MASK;
    if (context->mapped_engines ? ring >= context->mapped_engines : ring > I915_EXEC_RENDER)
        return -EINVAL;
    if (context->banned)
        return -EIO;

    struct job *job = malloc(sizeof *job + request->buffer_count * sizeof *job->bindings);
    if (!job)
        return -ENOMEM;
    *job = (struct job){.context = context,
                        .engine = context->mapped_engines ? ring : 0,
                        .count = request->buffer_count};
    error = bind_all(file, request, job);
    if (error)
        free(job);
    else
        enqueue(file, job, fences, request->num_cliprects);
    return error;
}
