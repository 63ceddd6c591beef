/*
 * The life of an engine. Its thread holds the lock except while it sleeps or runs commands, so a
 * context switch is atomic to the CPU. An engine that faults or meets a bad command keeps its
 * context, posts no status, and stays so until it is reset.
 */
#include "sim/pci/context.h"
#include "sim/pci/gpu.h"
#include "sim/pci/interrupts.h"
#include "sim/pci/registers.h"
#include "sim/pci/workarounds.h"
#include "sim/report/report.h"

#include <time.h>

#define SEMAPHORE_POLL_NS 100000
#define CACHE_LINE 64u
#define UNPRIVILEGED_OFFSET 0x3fffffcu
#define UNPRIVILEGED_READ_ONLY (1u << 28)

static const struct strict_rule blitter_exposed = {
    "blitter-exposed", "the blitter checks no privilege, so user batches must not reach it",
    "i915, i915_cmd_parser.c"};

/* The last exists from GT3 up. */
static const struct engine_kind kinds[MAX_ENGINES] = {
    {"render", GEN9_RENDER_BASE, GEN9_RESET_RENDER, GEN9_RENDER_TLB_INVALIDATE, 0, 0, 0},
    {"blitter", GEN9_BLITTER_BASE, GEN9_RESET_BLITTER, 0x426c, 0, 16, 4},
    {"video", GEN9_VIDEO_BASE, GEN9_RESET_VIDEO, 0x4264, 1, 0, 1},
    {"enhancement", GEN9_ENHANCE_BASE, GEN9_RESET_ENHANCE, 0x4270, 3, 0, 3},
    {"second video", GEN9_VIDEO2_BASE, GEN9_RESET_VIDEO2, 0x4268, 1, 16, 2},
};

struct engine *engine_at(struct gpu *gpu, uint32_t offset)
{
    for (unsigned i = 0; i < gpu->engine_count; i++) {
        if (offset - kinds[i].base < ENGINE_REGISTERS_SIZE)
            return &gpu->engines[i];
    }
    return NULL;
}

bool engine_is_render(const struct engine *engine)
{
    return engine->kind->base == GEN9_RENDER_BASE;
}

bool engine_is_busy(const struct engine *engine)
{
    return engine->lists.current.count || engine->lists.pending.count;
}

static bool is_stopped(const struct engine *engine)
{
    return ENGINE_STORED(engine, MI_MODE) & GEN9_MI_MODE_STOP;
}

/* Tells the thread, and the streamer under it, that there may be something else to do. */
static void notify(struct engine *engine)
{
    enum streamer_stop stop = STREAMER_CONTINUE;
    if (engine->halting)
        stop = STREAMER_ABORT;
    else if (engine->lists.pending.count || is_stopped(engine))
        stop = STREAMER_PREEMPT;
    streamer_request_stop(engine->streamer, stop);
    pthread_cond_broadcast(&engine->changed);
}

void engine_halt(struct engine *engine)
{
    engine->halting = true;
    notify(engine);
    while (engine->running)
        pthread_cond_wait(&engine->changed, &engine->gpu->lock);
    engine->lists = (struct execlists){0};
    engine->image = 0;
    engine->halting = engine->hung = engine->needs_restore = engine->at_semaphore = false;
}

static void flag_error(struct engine *engine, uint32_t error)
{
    uint32_t unmasked = error & ~ENGINE_STORED(engine, ERROR_MASK);
    ENGINE_STORED(engine, ERROR_STATUS) |= error & GEN9_ERROR_INSTRUCTION;
    ENGINE_STORED(engine, ERROR_IDENTITY) |= unmasked;
    if (unmasked)
        interrupts_raise(engine, GEN9_INTERRUPT_ERROR);
}

static void flag_fault(struct engine *engine)
{
    struct gpu *gpu = engine->gpu;
    uint64_t fault = engine->memory.fault;
    if (!(STORED(gpu, GEN9_FAULT) & GEN9_FAULT_VALID)) {
        STORED(gpu, GEN9_FAULT) = engine->kind->fault_id << GEN9_FAULT_ENGINE_SHIFT |
                                  (fault & FAULT_LEVEL) << GEN9_FAULT_TYPE_SHIFT | GEN9_FAULT_VALID;
        STORED(gpu, GEN9_FAULT_ADDRESS_LOW) = fault >> GEN9_PAGE_SHIFT;
        STORED(gpu, GEN9_FAULT_ADDRESS_HIGH) =
            fault >> (GEN9_PAGE_SHIFT + 32) | (fault & FAULT_IN_GGTT ? GEN9_FAULT_IN_GGTT : 0);
    }
    interrupts_raise(engine, GEN9_INTERRUPT_PAGE_FAULT);
}

void engine_before_read(struct engine *engine, uint32_t offset)
{
    uint32_t *stored = &STORED(engine->gpu, offset);
    /* An invalidation takes its time: all that is certain is that it is done once it says so. */
    if (offset == engine->kind->tlb_invalidate && *stored) {
        mmu_invalidate(&engine->memory);
        *stored = 0;
    }

    uint32_t within = offset - engine->kind->base;
    if (within == GEN9_ENGINE_MI_MODE) {
        bool idle = !engine_is_busy(engine) || (is_stopped(engine) && !engine->running);
        *stored = (*stored & ~GEN9_MI_MODE_IDLE) | (idle ? GEN9_MI_MODE_IDLE : 0);
    } else if (within == GEN9_ENGINE_RING_HEAD && engine->image) {
        *stored = __atomic_load_n(&engine->ring.head, __ATOMIC_RELAXED);
    } else if (within == GEN9_ENGINE_ACTIVE_HEAD) {
        *stored = streamer_active_address(engine->streamer);
    } else if (within == GEN9_ENGINE_ACTIVE_HEAD_HIGH) {
        *stored = streamer_active_address(engine->streamer) >> 32;
    } else if (within == GEN9_ENGINE_EXECLIST_STATUS) {
        *stored = execlist_status(engine);
    } else if (within == GEN9_ENGINE_CONTEXT_TIMESTAMP) {
        *stored = context_timestamp(engine);
        engine->since = streamer_timestamp(engine->gpu->device);
    } else if (within < ENGINE_REGISTERS_SIZE || engine_is_render(engine)) {
        streamer_read_register(engine->streamer, offset, stored);
    }
}

void engine_after_write(struct engine *engine, uint32_t within)
{
    uint32_t *stored = &STORED(engine->gpu, engine->kind->base + within);
    switch (within) {
    case GEN9_ENGINE_SUBMIT_PORT:
        execlist_write_port(engine, *stored);
        notify(engine);
        break;
    case GEN9_ENGINE_MI_MODE:
        notify(engine);
        break;
    case GEN9_ENGINE_RESET_CONTROL:
        *stored = *stored & GEN9_RESET_REQUEST ? GEN9_RESET_REQUEST | GEN9_RESET_READY : 0;
        break;
    case GEN9_ENGINE_RING_TAIL:
        if (*stored && !(ENGINE_STORED(engine, MODE) & GEN9_MODE_EXECLISTS))
            report_error("ring-buffer submission is not modelled; enable execlists");
        break;
    }
}

/* The streamer's hooks, which it calls without the lock. */

static uint32_t read_register(void *owner, uint32_t offset)
{
    struct gpu *gpu = ((struct engine *)owner)->gpu;
    pthread_mutex_lock(&gpu->lock);
    uint32_t value = offset < REGISTER_SPACE_SIZE ? registers_read(gpu, offset) : 0;
    pthread_mutex_unlock(&gpu->lock);
    return value;
}

static void write_register(void *owner, uint32_t offset, uint32_t value)
{
    struct gpu *gpu = ((struct engine *)owner)->gpu;
    if (offset >= REGISTER_SPACE_SIZE || offset == GEN9_RESET) {
        report_error("a command's write to register %#x is not modelled", offset);
        return;
    }
    pthread_mutex_lock(&gpu->lock);
    registers_write(gpu, offset, value);
    pthread_mutex_unlock(&gpu->lock);
}

static bool is_whitelisted(void *owner, uint32_t offset)
{
    struct engine *engine = owner;
    if (engine->kind->base == GEN9_BLITTER_BASE) {
        strict_report(&blitter_exposed, "write to register %#x", offset);
        return true;
    }
    bool listed = false;
    pthread_mutex_lock(&engine->gpu->lock);
    for (unsigned slot = 0; slot < GEN9_UNPRIVILEGED_SLOTS; slot++) {
        uint32_t entry = ENGINE_STORED(engine, UNPRIVILEGED(slot));
        listed |= entry && (entry & (UNPRIVILEGED_OFFSET | UNPRIVILEGED_READ_ONLY)) == offset;
    }
    pthread_mutex_unlock(&engine->gpu->lock);
    return listed;
}

static bool stateless_uses_l3(const struct engine *engine)
{
    unsigned index = streamer_stateless_mocs_index(engine->streamer) % GEN9_MOCS_ENTRIES;
    uint32_t entry = STORED(engine->gpu, GEN9_L3_MOCS(index / 2)) >> index % 2 * 16;
    return (entry & GEN9_L3_MOCS_POLICY) != GEN9_L3_MOCS_UNCACHED;
}

static void hear_event(void *owner, enum streamer_event event)
{
    struct engine *engine = owner;
    pthread_mutex_lock(&engine->gpu->lock);
    switch (event) {
    case STREAMER_USER_INTERRUPT:
        interrupts_raise(engine, GEN9_INTERRUPT_USER);
        break;
    case STREAMER_NOTIFY:
        interrupts_raise(engine, GEN9_INTERRUPT_PIPE_CONTROL);
        break;
    case STREAMER_INVALIDATE_TLB:
        mmu_restart_l3(&engine->memory, false);
        mmu_invalidate(&engine->memory);
        break;
    case STREAMER_LAUNCH:
        workarounds_check_launch(engine);
        mmu_restart_l3(&engine->memory, stateless_uses_l3(engine));
        break;
    case STREAMER_CLEAR_STATE:
        engine->state_cleared = true;
        break;
    case STREAMER_PRIVILEGE_VIOLATION:
        flag_error(engine, GEN9_ERROR_PRIVILEGE);
        break;
    }
    pthread_mutex_unlock(&engine->gpu->lock);
}

/* Runs the ring or, given a size, a batch in the GGTT. */
static enum streamer_result run(struct engine *engine, uint32_t batch, uint32_t size)
{
    notify(engine);
    engine->running = true;
    pthread_mutex_unlock(&engine->gpu->lock);
    enum streamer_result result =
        size ? streamer_run_aside(engine->streamer, &engine->ring, batch, size)
             : streamer_run(engine->streamer, &engine->ring);
    pthread_mutex_lock(&engine->gpu->lock);
    engine->running = false;
    pthread_cond_broadcast(&engine->changed);
    return engine->halting ? STREAMER_ABORTED : result;
}

static enum streamer_result restore(struct engine *engine)
{
    engine->needs_restore = engine->at_semaphore = false;
    enum streamer_result result =
        context_restore(engine, engine->lists.current.descriptors[0] & GEN9_DESCRIPTOR_IMAGE);

    uint32_t indirect = ENGINE_STORED(engine, INDIRECT_CONTEXT);
    if (result == STREAMER_IDLE && indirect % CACHE_LINE)
        result = run(engine, indirect & -CACHE_LINE, indirect % CACHE_LINE * CACHE_LINE);
    uint32_t batch = ENGINE_STORED(engine, PER_CONTEXT_BATCH);
    if (result == STREAMER_IDLE && (batch & 1))
        result = run(engine, batch & -GEN9_PAGE_SIZE, GEN9_PAGE_SIZE);
    return result;
}

static void wait_at_semaphore(struct engine *engine)
{
    if (!(ENGINE_STORED(engine, CONTEXT_CONTROL) & GEN9_CONTEXT_NO_SYNCHRONOUS_SWITCH)) {
        report_error("a context switch at a semaphore is not modelled; inhibit it");
        engine->hung = true;
        return;
    }
    if (!engine->at_semaphore)
        interrupts_raise(engine, GEN9_INTERRUPT_SEMAPHORE);
    pthread_mutex_unlock(&engine->gpu->lock);
    nanosleep(&(struct timespec){.tv_nsec = SEMAPHORE_POLL_NS}, NULL);
    pthread_mutex_lock(&engine->gpu->lock);
}

static void step(struct engine *engine)
{
    if (!engine->lists.current.count) {
        execlist_advance(engine, false);
        return;
    }
    enum streamer_result result = engine->needs_restore ? restore(engine) : STREAMER_IDLE;
    if (result == STREAMER_IDLE)
        result = run(engine, 0, 0);

    switch (result) {
    case STREAMER_IDLE:
        execlist_advance(engine, true);
        break;
    case STREAMER_PREEMPTED:
        if (engine->lists.pending.count && !is_stopped(engine))
            execlist_advance(engine, false);
        break;
    case STREAMER_WAITING:
        wait_at_semaphore(engine);
        break;
    case STREAMER_FAULTED:
        engine->hung = true;
        flag_fault(engine);
        break;
    case STREAMER_HUNG:
        engine->hung = true;
        flag_error(engine, GEN9_ERROR_INSTRUCTION);
        break;
    case STREAMER_ABORTED:
        break;
    }
    engine->at_semaphore = result == STREAMER_WAITING;
}

static void *live(void *argument)
{
    struct engine *engine = argument;
    pthread_mutex_lock(&engine->gpu->lock);
    while (!engine->quitting) {
        if (engine_is_busy(engine) && !engine->hung && !engine->halting && !is_stopped(engine))
            step(engine);
        else
            pthread_cond_wait(&engine->changed, &engine->gpu->lock);
    }
    pthread_mutex_unlock(&engine->gpu->lock);
    return NULL;
}

static bool start(struct gpu *gpu, struct engine *engine, const struct engine_kind *kind)
{
    const struct streamer_hooks hooks = {.owner = engine,
                                         .read_register = read_register,
                                         .write_register = write_register,
                                         .is_whitelisted = is_whitelisted,
                                         .signal = hear_event};
    engine->gpu = gpu;
    engine->kind = kind;
    mmu_init(&engine->memory, &gpu->ggtt);
    engine->ring.ggtt = &engine->memory.global;
    engine->ring.ppgtt = &engine->memory.per_process;
    pthread_cond_init(&engine->changed, NULL);
    engine->streamer = streamer_create(gpu->device, kind->base, &hooks);
    if (!engine->streamer)
        return false;
    if (pthread_create(&engine->thread, NULL, live, engine) == 0)
        return true;
    streamer_destroy(engine->streamer);
    return false;
}

bool engines_start(struct gpu *gpu)
{
    unsigned count = gpu->device->slices > 1 ? MAX_ENGINES : MAX_ENGINES - 1;
    pthread_mutex_lock(&gpu->lock);
    while (gpu->engine_count < count &&
           start(gpu, &gpu->engines[gpu->engine_count], &kinds[gpu->engine_count]))
        gpu->engine_count++;
    pthread_mutex_unlock(&gpu->lock);
    return gpu->engine_count == count;
}

void engines_stop(struct gpu *gpu)
{
    for (unsigned i = 0; i < gpu->engine_count; i++) {
        struct engine *engine = &gpu->engines[i];
        pthread_mutex_lock(&gpu->lock);
        engine->quitting = true;
        engine_halt(engine);
        pthread_mutex_unlock(&gpu->lock);
        pthread_join(engine->thread, NULL);
    }
    for (unsigned i = 0; i < gpu->engine_count; i++)
        streamer_destroy(gpu->engines[i].streamer);
}
