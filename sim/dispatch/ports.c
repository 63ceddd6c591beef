/* The rest of the GPU as the execution units reach it: memory, surfaces, the sampler, reports. */
#include "gen9/commands.h"
#include "gen9/messages.h"
#include "host/thread.h"
#include "sim/dispatch/launch.h"
#include "sim/report/report.h"

#include <inttypes.h>
#include <string.h>

#define NOTED_STATELESS_WRITES 8

static enum surface_use use_of(const struct eu_map_request *request)
{
    if (request->path == EU_PATH_DATA)
        return request->write || request->atomic ? SURFACE_WRITE : SURFACE_READ;
    return request->path == EU_PATH_CONSTANT ? SURFACE_CONSTANT_CACHE : SURFACE_SAMPLER;
}

static bool is_scratch(const struct launch *launch, uint64_t address)
{
    uint64_t offset = address - launch->dispatch.general_state_base;
    return offset >= launch->dispatch.scratch_start && offset < launch->dispatch.scratch_end;
}

/*
 * Only the first access to each mapping comes here, so this is a sample. Once a thread has written,
 * it may be reading its own private memory, which the next launch can have at the same address.
 */
static void check_stateless(struct port_context *context, const struct eu_map_request *request)
{
    struct bindings *bindings = &context->launch->bindings;
    bool writes = use_of(request) == SURFACE_WRITE;
    if (writes ? context->stateless_writes == NOTED_STATELESS_WRITES
               : context->stateless_writes || !bindings->overlap->earlier)
        return;
    context->stateless_writes += writes;
    pthread_mutex_lock(&bindings->lock);
    if (writes)
        overlap_write(bindings->overlap, request->address, 1);
    else
        overlap_read(bindings->overlap, request->address, 1);
    pthread_mutex_unlock(&bindings->lock);
}

static bool map(void *opaque, const struct eu_map_request *request, struct eu_mapping *mapping)
{
    struct port_context *context = opaque;
    struct address_space *space = context->launch->bindings.space;
    uint32_t generation = space->generation;
    if (generation != context->generation) {
        memset(context->recent, 0, sizeof context->recent);
        context->generation = generation;
    }

    struct bindings *bindings = &context->launch->bindings;
    if (bindings->caches && request->path != EU_PATH_INSTRUCTION) {
        if (request->surface < GEN9_MOST_BINDINGS)
            bindings_surface(bindings, request->surface, use_of(request));
        else if (!is_scratch(context->launch, request->address))
            check_stateless(context, request);
    }

    size_t way =
        request->address / SPACE_PAGE_SIZE % (sizeof context->recent / sizeof *context->recent);
    struct span *span = &context->recent[way];
    if (!span_holds(span, request->address, 1))
        *span = space_resolve(space, request->address, 1);
    if (!span->host) {
        context->launch->faulted = true;
        return false;
    }
    /* A driver may replace its scratch page with real memory under a running thread. */
    bool transient = generation && !span->writable && request->path != EU_PATH_INSTRUCTION;
    bool dropped = (request->write || request->atomic) && !span->writable;
    *mapping = (struct eu_mapping){span->start, span->size, dropped ? NULL : span->host, transient};
    return true;
}

static bool buffer(void *opaque, unsigned index, uint32_t offset, struct eu_buffer *found)
{
    struct launch *launch = ((struct port_context *)opaque)->launch;
    const struct surface *surface = bindings_surface(&launch->bindings, index, SURFACE_SHAPE);
    if (!surface)
        return false;
    if (surface->type != GEN9_SURFACE_BUFFER && surface->type != GEN9_SURFACE_NULL) {
        report_error("kernel offset %#x: surface %u is not a buffer", offset, index);
        return false;
    }
    *found = (struct eu_buffer){surface->address, surface->size};
    return true;
}

static bool image(void *opaque, const struct eu_message *message)
{
    struct launch *launch = ((struct port_context *)opaque)->launch;
    if (image_short_cut(&launch->bindings, message))
        return true;
    return message->sfid == GEN_SFID_SAMPLER ? sampler_message(&launch->bindings, message)
                                             : typed_message(&launch->bindings, message);
}

static void fence(void *opaque, uint32_t descriptor)
{
    enum {
        INSTRUCTIONS = 1 << 1,
        TEXTURES = 1 << 2,
        CONSTANTS = 1 << 3
    };
    unsigned flushes = gen_desc_get(descriptor, GEN_DESC_FENCE_FLUSHES);
    bindings_invalidate(&((struct port_context *)opaque)->launch->bindings,
                        (flushes & INSTRUCTIONS ? GEN9_PC_INSTRUCTION_CACHE_INVALIDATE : 0) |
                            (flushes & TEXTURES ? GEN9_PC_TEXTURE_CACHE_INVALIDATE : 0) |
                            (flushes & CONSTANTS ? GEN9_PC_CONSTANT_CACHE_INVALIDATE : 0));
}

static uint64_t kernel_of(void *opaque)
{
    return ((struct port_context *)opaque)->launch->dispatch.kernel_address;
}

static void report(void *opaque, const char *rule, const char *source, uint32_t offset,
                   const char *text)
{
    strict_report(&(struct strict_rule){rule, text, source}, "kernel %#" PRIx64 " offset %#x",
                  kernel_of(opaque), offset);
}

static void error(void *opaque, uint32_t offset, const char *text)
{
    report_error("kernel %#" PRIx64 " offset %#x: %s", kernel_of(opaque), offset, text);
}

static void still_running(void *opaque, uint64_t cycles)
{
    struct port_context *context = opaque;
    struct launch *launch = context->launch;
    if (!launch->hang_ns ||
        !watchdog_expired(&context->watchdog, launch->hang_ns, cycles, launch->finished_runs))
        return;
    if (!atomic_exchange(&launch->failed, true))
        report_error("kernel %#" PRIx64 " is hung: no work-group has finished in %g s. "
                     "CRULLER_SIM_HANG_SECONDS sets that limit",
                     kernel_of(opaque), (double)launch->hang_ns / NS_PER_SECOND);
    launch->abandoned = true;
}

const struct eu_ports launch_ports = {map, buffer, image, fence, report, error, still_running};
