/*
 * A context of the in-process GPU. It stands in for the kernel driver: each batch is started from a
 * real ring, between the invalidation and the flush that i915 emits, with i915's register whitelist
 * and its default preemption level.
 */
#include "gen9/commands.h"
#include "gen9/devices.h"
#include "sim/command/streamer.h"
#include "sim/dispatch/watchdog.h"
#include "sim/host/space.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define DEFAULT_PCI_ID 0x5912
#define SEMAPHORE_POLL_NS 20000

struct sim_context {
    struct address_space ggtt; /* holds the ring alone, at address 0 */
    struct space_view ppgtt;
    const struct gen9_device *device;
    struct streamer *streamer;
    pthread_mutex_t running; /* guards the members below, and the streamer */
    enum sim_status status;
    uint32_t *batch_start;
    uint32_t ring_bytes;
    uint32_t ring[SPACE_PAGE_SIZE / 4];
};

const struct gen9_device *sim_chosen_device(void)
{
    const char *text = getenv("CRULLER_SIM_PCI_ID");
    if (!text || !*text)
        return gen9_find_device(DEFAULT_PCI_ID);
    char *end;
    unsigned long id = strtoul(text, &end, 16);
    const struct gen9_device *device = *end || id > UINT16_MAX ? NULL : gen9_find_device(id);
    if (!device)
        fprintf(
            stderr,
            "cruller simulator: CRULLER_SIM_PCI_ID=%s is not the PCI id of a Gen9 GPU, like %#x\n",
            text, DEFAULT_PCI_ID);
    return device;
}

uint64_t sim_timestamp(const struct gen9_device *device)
{
    return streamer_timestamp(device);
}

static struct span resolve_ggtt(struct address_space *ggtt, uint64_t address, uint64_t wanted)
{
    (void)wanted;
    struct sim_context *context = (struct sim_context *)ggtt;
    if (address >= sizeof context->ring)
        return span_of_scratch_page(address);
    return (struct span){.size = sizeof context->ring, .host = (uint8_t *)context->ring};
}

static uint32_t read_register(void *owner, uint32_t offset)
{
    const struct sim_context *context = owner;
    return offset == GEN9_CS_CONTEXT_TIMESTAMP ? streamer_timestamp(context->device) : 0;
}

/* Linux, gen9_whitelist_build and glk_whitelist_build. */
static bool is_whitelisted(void *owner, uint32_t offset)
{
    enum {
        CONTEXT_PREEMPTION = 0x2248,
        SLICE_CHICKEN_2 = 0x7014,
        DATA_PORT_CHICKEN_1 = 0x7304
    };
    const struct sim_context *context = owner;
    return offset == GEN9_CS_PREEMPTION || offset == CONTEXT_PREEMPTION ||
           offset == SLICE_CHICKEN_2 || offset == DATA_PORT_CHICKEN_1 ||
           (offset == GEN9_CS_BARRIER_MODE && context->device->family == GEN9_GEMINI_LAKE);
}

static void emit_pipe_control(uint32_t **next, uint32_t flags)
{
    gen9_set(gen9_emit(next, GEN9_PIPE_CONTROL), GEN9_PC_FLAGS, flags);
}

static void write_ring(struct sim_context *context)
{
    uint32_t *next = context->ring;
    emit_pipe_control(&next,
                      GEN9_PC_CS_STALL | GEN9_PC_TLB_INVALIDATE |
                          GEN9_PC_INSTRUCTION_CACHE_INVALIDATE | GEN9_PC_STATE_CACHE_INVALIDATE |
                          GEN9_PC_CONSTANT_CACHE_INVALIDATE | GEN9_PC_TEXTURE_CACHE_INVALIDATE);
    gen9_set(gen9_emit(&next, GEN9_MI_ARB_ON_OFF), GEN9_ARB_ENABLE, true);
    context->batch_start = gen9_emit(&next, GEN9_MI_BATCH_BUFFER_START);
    gen9_set(context->batch_start, GEN9_BATCH_PPGTT, true);
    gen9_emit(&next, GEN9_MI_ARB_ON_OFF);
    emit_pipe_control(&next, GEN9_PC_CS_STALL | GEN9_PC_DATA_CACHE_FLUSH);
    context->ring_bytes = 4 * (next - context->ring);
}

struct sim_context *sim_context_create(const struct gen9_device *device, struct sim_space *space)
{
    struct sim_context *context = calloc(1, sizeof *context);
    if (!context)
        return NULL;
    struct streamer_hooks hooks = {.owner = context,
                                   .read_register = read_register,
                                   .is_whitelisted = is_whitelisted,
                                   .hang_ns = watchdog_limit()};
    context->streamer = streamer_create(device, STREAMER_RENDER_BASE, &hooks);
    if (!context->streamer) {
        free(context);
        return NULL;
    }
    context->ggtt.resolve = resolve_ggtt;
    context->device = device;
    space_view_init(&context->ppgtt, space);
    pthread_mutex_init(&context->running, NULL);
    streamer_write_register(context->streamer, GEN9_CS_PREEMPTION,
                            GEN9_CS_PREEMPTION_LEVEL << 16 | GEN9_CS_PREEMPT_COMMAND);
    write_ring(context);
    return context;
}

void sim_context_destroy(struct sim_context *context)
{
    if (!context)
        return;
    streamer_destroy(context->streamer);
    space_view_finish(&context->ppgtt);
    free(context);
}

static enum sim_status run_ring(struct sim_context *context, uint64_t batch)
{
    struct ring ring = {.ggtt = &context->ggtt,
                        .ppgtt = &context->ppgtt.base,
                        .size = sizeof context->ring,
                        .tail = context->ring_bytes};
    gen9_set(context->batch_start, GEN9_BATCH_ADDRESS, batch & gen9_field_mask(GEN9_BATCH_ADDRESS));

    enum streamer_result result;
    while ((result = streamer_run(context->streamer, &ring)) == STREAMER_WAITING)
        nanosleep(&(struct timespec){.tv_nsec = SEMAPHORE_POLL_NS}, NULL);
    return result == STREAMER_IDLE      ? SIM_DONE
           : result == STREAMER_ABORTED ? SIM_CANCELLED
                                        : SIM_HUNG;
}

enum sim_status sim_run(struct sim_context *context, uint64_t batch)
{
    pthread_mutex_lock(&context->running);
    if (context->status == SIM_DONE)
        context->status = run_ring(context, batch);
    enum sim_status status = context->status;
    pthread_mutex_unlock(&context->running);
    return status;
}

void sim_context_cancel(struct sim_context *context)
{
    streamer_request_stop(context->streamer, STREAMER_ABORT);
}
