/*
 * The command streamer's loop: fetch from the ring or a batch, find the command, execute it. The
 * place in the stream moves on only when a command has finished, so a command that waits or is
 * preempted is simply executed again.
 */
#include "sim/command/context.h"
#include "sim/command/rules.h"
#include "sim/memory/caches.h"
#include "sim/report/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

struct streamer *streamer_create(const struct gen9_device *device, uint32_t register_base,
                                 const struct streamer_hooks *hooks)
{
    struct streamer *streamer = calloc(1, sizeof *streamer);
    if (!streamer)
        return NULL;
    streamer->device = device;
    streamer->register_base = register_base;
    streamer->hooks = *hooks;
    streamer->launcher = launcher_create();
    bool strict = strict_enabled();
    streamer->caches = strict ? caches_create() : NULL;
    if (!streamer->launcher || (strict && !streamer->caches)) {
        streamer_destroy(streamer);
        return NULL;
    }
    streamer_reset(streamer);
    return streamer;
}

void streamer_destroy(struct streamer *streamer)
{
    if (!streamer)
        return;
    launcher_destroy(streamer->launcher);
    caches_destroy(streamer->caches);
    free(streamer);
}

void streamer_request_stop(struct streamer *streamer, enum streamer_stop stop)
{
    streamer->stop = stop;
    if (stop == STREAMER_ABORT)
        launcher_abandon(streamer->launcher);
}

bool streamer_should_yield(const struct streamer *streamer)
{
    return streamer->stop == STREAMER_PREEMPT && !streamer->context.arbitration_off;
}

bool streamer_in_batch(const struct streamer *streamer)
{
    return streamer->context.depth;
}

bool streamer_is_privileged(const struct streamer *streamer)
{
    const struct context *context = &streamer->context;
    return !context->depth || context->batches[context->depth - 1].privileged;
}

unsigned streamer_stateless_mocs_index(const struct streamer *streamer)
{
    return streamer->context.stateless_mocs >> 1;
}

uint64_t streamer_active_address(const struct streamer *streamer)
{
    return streamer->active_address;
}

void streamer_signal(const struct streamer *streamer, enum streamer_event event)
{
    if (streamer->hooks.signal)
        streamer->hooks.signal(streamer->hooks.owner, event);
}

bool streamer_permits(struct streamer *streamer, bool needs_privilege)
{
    if (!needs_privilege || streamer_is_privileged(streamer))
        return true;
    rules_privilege_violated(streamer);
    streamer_signal(streamer, STREAMER_PRIVILEGE_VIOLATION);
    return false;
}

enum streamer_result command_invalid(const struct streamer *streamer, const char *format, ...)
{
    char reason[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    report_error("%s at %#" PRIx64 ": %s", streamer->command_name, streamer->active_address,
                 reason);
    return STREAMER_HUNG;
}

/* Dwords and qwords are stored whole and in order, since the CPU may be polling them. */
enum streamer_result streamer_store(struct streamer *streamer, bool ggtt, uint64_t address,
                                    const void *bytes, size_t size)
{
    if (!streamer_permits(streamer, ggtt))
        return COMMAND_DONE;
    atomic_thread_fence(memory_order_release);
    return cursor_write(ggtt ? &streamer->ggtt : &streamer->ppgtt, address, bytes, size)
               ? COMMAND_DONE
               : STREAMER_FAULTED;
}

enum streamer_result streamer_post_sync(struct streamer *streamer, struct post_sync write)
{
    if (write.operation == GEN9_POST_SYNC_NONE)
        return COMMAND_DONE;
    if (write.operation == GEN9_POST_SYNC_TIMESTAMP)
        write.data = streamer_timestamp(streamer->device);
    if (write.operation == GEN9_POST_SYNC_DEPTH_COUNT)
        write.data = 0;
    if (write.by_index) {
        const struct ring *ring = streamer->ring;
        write.address = (write.ggtt ? ring->status_page : ring->context_status_page) +
                        write.address % SPACE_PAGE_SIZE;
    }
    return streamer_store(streamer, write.ggtt || write.by_index, write.address, &write.data,
                          write.size);
}

static void release_spans(struct streamer *streamer)
{
    struct ring *ring = streamer->ring;
    streamer->ggtt = (struct cursor){.space = ring->ggtt};
    streamer->ppgtt = (struct cursor){.space = ring->ppgtt};
    if (ring->ppgtt && ring->ppgtt->release)
        ring->ppgtt->release(ring->ppgtt);
}

/* Reads dwords [first, end) of the current command. */
static bool fetch(struct streamer *streamer, uint32_t *command, unsigned first, unsigned end)
{
    const struct ring *ring = streamer->ring;
    uint64_t address = streamer->active_address + 4 * first;
    size_t size = 4 * (size_t)(end - first);
    if (streamer->context.depth)
        return cursor_read(streamer_is_privileged(streamer) ? &streamer->ggtt : &streamer->ppgtt,
                           address, command + first, size);

    uint32_t offset = (ring->head + 4 * first) % ring->size;
    size_t before_wrap = size < ring->size - offset ? size : ring->size - offset;
    return cursor_read(&streamer->ggtt, ring->start + offset, command + first, before_wrap) &&
           cursor_read(&streamer->ggtt, ring->start, (uint8_t *)(command + first) + before_wrap,
                       size - before_wrap);
}

static const struct command *find_command(const struct streamer *streamer, uint32_t header)
{
    if (header >> 29 == 0)
        return find_mi_command(header);
    if (header >> 29 == 3 && streamer->register_base == STREAMER_RENDER_BASE)
        return find_pipeline_command(header);
    return NULL;
}

static enum streamer_result step(struct streamer *streamer)
{
    struct context *context = &streamer->context;
    struct ring *ring = streamer->ring;
    struct batch_level *batch = context->depth ? &context->batches[context->depth - 1] : NULL;
    atomic_store_explicit(&streamer->active_address,
                          batch ? batch->address : ring->start + ring->head, memory_order_relaxed);

    uint32_t dwords[LONGEST_COMMAND];
    if (!fetch(streamer, dwords, 0, 1))
        return STREAMER_FAULTED;
    const struct command *command = find_command(streamer, dwords[0]);
    streamer->command_name = command ? command->name : "command";
    if (!command)
        return command_invalid(streamer, "%#010x is invalid or not modelled", dwords[0]);
    unsigned length = gen9_command_length(dwords[0]);
    if (length < gen9_command_length(command->header))
        return command_invalid(streamer, "%u dwords are too few", length);
    if (!batch && 4 * length > (ring->tail + ring->size - ring->head) % ring->size)
        return command_invalid(streamer, "it runs past the ring's tail");
    if (!fetch(streamer, dwords, 1, length))
        return STREAMER_FAULTED;

    if (streamer->caches)
        rules_check_command(streamer, command->header, dwords);
    /* Moved first, so that a jump can overwrite it. */
    if (batch)
        batch->address += 4 * length;
    enum streamer_result result = command->execute(streamer, dwords);
    if (batch && result != COMMAND_DONE)
        batch->address -= 4 * length;
    if (!batch && result == COMMAND_DONE)
        ring->head = (ring->head + 4 * length) % ring->size;
    if (command->header == GEN9_GPGPU_WALKER || command->header == GEN9_MI_BATCH_BUFFER_START)
        release_spans(streamer);
    return result;
}

static void begin_run(struct streamer *streamer, struct ring *ring)
{
    streamer->ring = ring;
    streamer->ggtt = (struct cursor){.space = ring->ggtt};
    streamer->ppgtt = (struct cursor){.space = ring->ppgtt};
}

enum streamer_result streamer_run(struct streamer *streamer, struct ring *ring)
{
    enum streamer_result result = COMMAND_DONE;
    begin_run(streamer, ring);
    while (result == COMMAND_DONE && (streamer->context.depth || ring->head != ring->tail))
        result = streamer->stop == STREAMER_ABORT ? STREAMER_ABORTED : step(streamer);
    release_spans(streamer);
    return result;
}

enum streamer_result streamer_run_aside(struct streamer *streamer, struct ring *ring,
                                        uint64_t address, uint32_t size)
{
    struct context *context = &streamer->context;
    const struct batch_level batches[] = {context->batches[0], context->batches[1]};
    const uint32_t depth = context->depth, arbitration_off = context->arbitration_off;

    enum streamer_result result = COMMAND_DONE;
    begin_run(streamer, ring);
    context->depth = 1;
    context->batches[0] = (struct batch_level){.address = address, .privileged = true};
    while (result == COMMAND_DONE && context->depth &&
           context->batches[0].address != address + size) {
        context->arbitration_off = true;
        result = streamer->stop == STREAMER_ABORT ? STREAMER_ABORTED : step(streamer);
    }
    release_spans(streamer);

    context->depth = depth;
    context->batches[0] = batches[0];
    context->batches[1] = batches[1];
    context->arbitration_off = arbitration_off;
    return result;
}
