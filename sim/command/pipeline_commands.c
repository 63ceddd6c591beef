/* The render engine's commands that set up the compute pipeline and flush it. */
#include "sim/command/context.h"
#include "sim/command/rules.h"
#include "sim/memory/caches.h"

#define DESCRIPTOR_REGISTERS 32 /* of the URB */

static enum streamer_result pipe_control(struct streamer *streamer, const uint32_t *command)
{
    struct context *context = &streamer->context;
    uint32_t flags = gen9_get(command, GEN9_PC_FLAGS);
    /* Read caches are invalidated at once, so a walker that is not yet drained can refill them. */
    bool drained = !(context->owed_pipe_control & GEN9_PC_CS_STALL);
    context->owed_pipe_control &= ~(drained ? flags : flags & ~READ_CACHE_INVALIDATIONS);
    caches_invalidate(streamer->caches, flags);
    if (flags & GEN9_PC_CS_STALL)
        overlap_drain(&streamer->overlap);
    if (flags & GEN9_PC_MEDIA_STATE_CLEAR)
        context->vfe[0] = 0;
    if (flags & GEN9_PC_TLB_INVALIDATE)
        streamer_signal(streamer, STREAMER_INVALIDATE_TLB);
    if (flags & GEN9_PC_FLUSH_L3)
        streamer_signal(streamer, STREAMER_CLEAR_STATE);

    enum streamer_result result = COMMAND_DONE;
    uint64_t address = gen9_get(command, GEN9_PC_ADDRESS), data = gen9_get(command, GEN9_PC_DATA);
    if (flags & GEN9_PC_WRITE_REGISTER)
        command_write_register(streamer, address, data);
    else
        result = streamer_post_sync(
            streamer, (struct post_sync){.operation = gen9_get(command, GEN9_PC_POST_SYNC),
                                         .ggtt = flags & GEN9_PC_USE_GGTT,
                                         .by_index = flags & GEN9_PC_STORE_INDEX,
                                         .address = address,
                                         .data = data,
                                         .size = sizeof data});
    if (flags & GEN9_PC_NOTIFY)
        streamer_signal(streamer, STREAMER_NOTIFY);
    return result;
}

static enum streamer_result select_pipeline(struct streamer *streamer, const uint32_t *command)
{
    uint32_t mask = gen9_get(command, GEN9_SELECT_MASK) & gen9_field_mask(GEN9_SELECT_PIPELINE);
    uint32_t *pipeline = &streamer->context.pipeline;
    *pipeline = (*pipeline & ~mask) | (gen9_get(command, GEN9_SELECT_PIPELINE) & mask);
    return COMMAND_DONE;
}

static enum streamer_result set_base_addresses(struct streamer *streamer, const uint32_t *command)
{
    static const enum gen9_heap heaps[] = {GEN9_HEAP_GENERAL, GEN9_HEAP_SURFACE, GEN9_HEAP_DYNAMIC,
                                           GEN9_HEAP_INDIRECT, GEN9_HEAP_INSTRUCTION};
    for (size_t i = 0; i < sizeof heaps / sizeof *heaps; i++) {
        enum gen9_heap which = heaps[i];
        struct heap *heap = &streamer->context.heaps[which];
        if (gen9_get(command, GEN9_BASE_MODIFY(which)))
            heap->base = gen9_get(command, GEN9_BASE_ADDRESS(which));
        if (which != GEN9_HEAP_SURFACE && gen9_get(command, GEN9_BASE_SIZE_MODIFY(which)))
            heap->size = gen9_get(command, GEN9_BASE_SIZE(which));
    }
    streamer->context.stateless_mocs = gen9_get(command, GEN9_BASE_STATELESS_MOCS);
    return COMMAND_DONE;
}

static enum streamer_result set_front_end(struct streamer *streamer, const uint32_t *command)
{
    struct context *context = &streamer->context;
    uint64_t entries = gen9_get(command, GEN9_VFE_URB_ENTRIES);
    uint64_t urb = entries * gen9_get(command, GEN9_VFE_URB_ENTRY_SIZE) +
                   gen9_get(command, GEN9_VFE_CURBE_SIZE) + DESCRIPTOR_REGISTERS;
    if (context->pipeline == GEN9_PIPELINE_3D)
        return command_invalid(streamer, "the 3D pipeline is selected");
    if (gen9_get(command, GEN9_VFE_SCRATCH_SIZE) > GEN9_LARGEST_SCRATCH_CODE)
        return command_invalid(streamer, "a thread has at most 2 MiB of scratch space");
    if (!entries || urb > GEN9_URB_REGISTERS)
        return command_invalid(streamer, "the URB needs an entry and holds %d registers",
                               GEN9_URB_REGISTERS);
    if (gen9_get(command, GEN9_VFE_SCOREBOARD))
        return command_invalid(streamer, "the scoreboard is not modelled");
    for (size_t i = 0; i < sizeof context->vfe / sizeof *context->vfe; i++)
        context->vfe[i] = command[i];
    return COMMAND_DONE;
}

/* Both loads copy, so the memory may change afterwards. */
static enum streamer_result load_dynamic_state(struct streamer *streamer, const uint32_t *command,
                                               void *into, size_t room)
{
    const struct heap *heap = &streamer->context.heaps[GEN9_HEAP_DYNAMIC];
    uint64_t offset = gen9_get(command, GEN9_LOAD_OFFSET);
    uint32_t length = gen9_get(command, GEN9_LOAD_LENGTH);
    if (!streamer->context.vfe[0])
        return command_invalid(streamer, "no MEDIA_VFE_STATE came before");
    if (offset % 64 || length % REGISTER_BYTES)
        return command_invalid(streamer, "the offset must be a multiple of 64, the length of 32");
    if (length > room)
        return command_invalid(streamer, "%u bytes do not fit the %zu allotted", length, room);
    if (offset + length > heap->size)
        return command_invalid(streamer, "it reads past the dynamic heap's size");
    return cursor_read(&streamer->ppgtt, heap->base + offset, into, length) ? COMMAND_DONE
                                                                            : STREAMER_FAULTED;
}

static enum streamer_result load_curbe(struct streamer *streamer, const uint32_t *command)
{
    struct context *context = &streamer->context;
    size_t room = gen9_get(context->vfe, GEN9_VFE_CURBE_SIZE) * REGISTER_BYTES;
    enum streamer_result result =
        load_dynamic_state(streamer, command, context->curbe,
                           room < sizeof context->curbe ? room : sizeof context->curbe);
    if (result == COMMAND_DONE)
        context->curbe_size = gen9_get(command, GEN9_LOAD_LENGTH);
    return result;
}

static enum streamer_result load_descriptors(struct streamer *streamer, const uint32_t *command)
{
    struct context *context = &streamer->context;
    enum streamer_result result =
        load_dynamic_state(streamer, command, context->descriptors, sizeof context->descriptors);
    if (result == COMMAND_DONE)
        context->descriptor_count =
            gen9_get(command, GEN9_LOAD_LENGTH) / sizeof *context->descriptors;
    return result;
}

static enum streamer_result flush_media_state(struct streamer *streamer, const uint32_t *command)
{
    (void)command;
    streamer->context.owes_state_flush = false;
    return COMMAND_DONE;
}

/* For state that only 3D work, mid-thread preemption and pools of EUs use. */
static enum streamer_result ignore(struct streamer *streamer, const uint32_t *command)
{
    (void)streamer, (void)command;
    return COMMAND_DONE;
}

/* Kernel drivers prime a context by drawing a lone vertex of a triangle, which is no primitive. */
static enum streamer_result draw(struct streamer *streamer, const uint32_t *command)
{
    return command[2] <= 1 ? COMMAND_DONE : command_invalid(streamer, "drawing is not modelled");
}

const struct command *find_pipeline_command(uint32_t header)
{
    static const struct command commands[] = {
        COMMAND(PIPE_CONTROL, pipe_control),
        COMMAND(GPGPU_WALKER, execute_walker),
        COMMAND(MEDIA_STATE_FLUSH, flush_media_state),
        COMMAND(MEDIA_INTERFACE_DESCRIPTOR_LOAD, load_descriptors),
        COMMAND(MEDIA_CURBE_LOAD, load_curbe),
        COMMAND(MEDIA_VFE_STATE, set_front_end),
        COMMAND(STATE_BASE_ADDRESS, set_base_addresses),
        COMMAND(PIPELINE_SELECT, select_pipeline),
        COMMAND(MEDIA_POOL_STATE, ignore),
        COMMAND(STATE_SIP, ignore),
        COMMAND(GPGPU_CSR_BASE_ADDRESS, ignore),
        COMMAND(3DPRIMITIVE, draw),
        COMMAND(3DSTATE_VF_STATISTICS, ignore),
    };
    static const struct command state_3d = {GEN9_PIPE(3, 0, 0, 2), "3D state", ignore};

    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        if (gen9_command_opcode(header) == gen9_command_opcode(commands[i].header))
            return &commands[i];
    return header >> 25 == state_3d.header >> 25 ? &state_3d : NULL;
}
