/* GPGPU_WALKER: gathers a launch from the command and the context's state, and runs it. */
#include "sim/command/context.h"
#include "sim/command/rules.h"
#include "sim/dispatch/launch.h"

#include <stdlib.h>
#include <string.h>

struct launcher {
    struct launch launch;
    bool execute;
    const char *statistics_file;
    uint8_t indirect_data[GEN9_URB_REGISTERS * REGISTER_BYTES];
};

struct launcher *launcher_create(void)
{
    struct launcher *launcher = aligned_alloc(_Alignof(struct launcher), sizeof *launcher);
    if (!launcher)
        return NULL;
    const char *execute = secure_getenv("CRULLER_SIM_EXECUTE");
    const char *file = secure_getenv("CRULLER_SIM_STATS");
    launcher->launch = (struct launch){.bindings.lock = PTHREAD_MUTEX_INITIALIZER};
    launcher->execute = !execute || strcmp(execute, "0") != 0;
    launcher->statistics_file = file && *file ? file : NULL;
    return launcher;
}

void launcher_destroy(struct launcher *launcher)
{
    if (launcher && launcher->launch.worker)
        eu_worker_destroy(launcher->launch.worker);
    free(launcher);
}

void launcher_abandon(struct launcher *launcher)
{
    launcher->launch.abandoned = true;
}

/* Null if the launch can run, else why silicon or the model could not run it. */
static const char *find_flaw(const struct streamer *streamer, const uint32_t *command,
                             const uint32_t *descriptor)
{
    const struct context *context = &streamer->context;
    unsigned threads = gen9_get(command, GEN9_WALKER_THREADS_X_MINUS_1) + 1;
    unsigned local_memory = gen9_get(descriptor, GEN9_DESCRIPTOR_LOCAL_MEMORY);
    bool cooperates = local_memory || gen9_get(descriptor, GEN9_DESCRIPTOR_BARRIER);

    if (context->pipeline != GEN9_PIPELINE_GPGPU)
        return "the GPGPU pipeline is not selected";
    if (!context->vfe[0])
        return "no MEDIA_VFE_STATE came before";
    if (gen9_get(command, GEN9_WALKER_DESCRIPTOR) >= context->descriptor_count)
        return "its interface descriptor has not been loaded";
    if (gen9_get(command, GEN9_WALKER_SIMD) > GEN9_WALKER_SIMD32)
        return "its SIMD size is reserved";
    if (gen9_get(command, GEN9_WALKER_THREADS_Y_MINUS_1) ||
        gen9_get(command, GEN9_WALKER_THREADS_Z_MINUS_1))
        return "threads that count in Y or Z are not modelled";
    if (threads > gen9_threads_per_subslice(streamer->device) ||
        threads > gen9_get(context->vfe, GEN9_VFE_THREADS_MINUS_1) + 1)
        return "a work-group must fit one subslice and the thread limit of MEDIA_VFE_STATE";
    if (cooperates && threads != gen9_get(descriptor, GEN9_DESCRIPTOR_THREADS))
        return "its thread count differs from the interface descriptor's";
    if (local_memory > GEN9_LARGEST_LOCAL_MEMORY_CODE)
        return "the size code of local memory is reserved";
    if (gen9_get(descriptor, GEN9_DESCRIPTOR_GLOBAL_BARRIER) ||
        gen9_get(descriptor, GEN9_DESCRIPTOR_ROUNDING))
        return "global barriers and initial rounding modes are not modelled";
    if (gen9_get(descriptor, GEN9_DESCRIPTOR_KERNEL) >= context->heaps[GEN9_HEAP_INSTRUCTION].size)
        return "the kernel lies past the instruction heap's size";
    return NULL;
}

/*
 * Both sources hold the cross-thread data first. In registers it comes first from the CURBE, and
 * last from the walker's indirect data.
 */
static enum streamer_result gather_payload(struct streamer *streamer, const uint32_t *command,
                                           const uint32_t *descriptor, struct eu_dispatch *dispatch)
{
    const struct context *context = &streamer->context;
    unsigned shared = gen9_get(descriptor, GEN9_DESCRIPTOR_CROSS_THREAD_REGISTERS);
    unsigned own = gen9_get(descriptor, GEN9_DESCRIPTOR_PER_THREAD_REGISTERS);
    size_t needed = (shared + (size_t)own * dispatch->threads) * REGISTER_BYTES;
    size_t indirect_size = gen9_get(command, GEN9_WALKER_DATA_LENGTH);
    if (1 + shared + own > 128)
        return command_invalid(streamer, "a thread's payload exceeds its registers");

    const uint8_t *data = streamer->launcher->indirect_data;
    if (indirect_size) {
        const struct heap *heap = &context->heaps[GEN9_HEAP_INDIRECT];
        uint64_t offset = gen9_get(command, GEN9_WALKER_DATA_OFFSET);
        if (needed > indirect_size || offset + indirect_size > heap->size ||
            indirect_size > sizeof streamer->launcher->indirect_data ||
            indirect_size > gen9_get(context->vfe, GEN9_VFE_URB_ENTRY_SIZE) * REGISTER_BYTES)
            return command_invalid(streamer,
                                   "its %zu bytes of data must cover the payload's %zu, and fit "
                                   "the indirect heap and a URB entry",
                                   indirect_size, needed);
        if (!cursor_read(&streamer->ppgtt, heap->base + offset, streamer->launcher->indirect_data,
                         needed))
            return STREAMER_FAULTED;
    } else {
        size_t offset = gen9_get(descriptor, GEN9_DESCRIPTOR_CURBE_OFFSET) * REGISTER_BYTES;
        if (offset + needed > context->curbe_size)
            return command_invalid(streamer, "the CURBE lacks the payload's %zu bytes", needed);
        data = context->curbe + offset;
    }

    struct eu_payload cross_thread = {data, shared, 0};
    struct eu_payload per_thread = {data + shared * REGISTER_BYTES, own, own * REGISTER_BYTES};
    dispatch->leading = indirect_size ? per_thread : cross_thread;
    dispatch->trailing = indirect_size ? cross_thread : per_thread;
    return COMMAND_DONE;
}

/* False if the groups are too many to count. */
static bool gather_groups(const struct context *context, const uint32_t *command,
                          struct launch *launch)
{
    static const unsigned starts[] = {GEN9_WALKER_START_X, GEN9_WALKER_START_Y,
                                      GEN9_WALKER_START_Z};
    static const unsigned ends[] = {GEN9_WALKER_END_X, GEN9_WALKER_END_Y, GEN9_WALKER_END_Z};
    launch->group_count = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        uint32_t start = gen9_get(command, starts[axis]);
        uint32_t end = gen9_get(command, GEN9_WALKER_INDIRECT_SIZE) ? context->dispatch_end[axis]
                                                                    : gen9_get(command, ends[axis]);
        uint32_t count = end > start ? end - start : 0;
        launch->dispatch.group_first[axis] = start;
        launch->dispatch.group_count[axis] = count;
        if (__builtin_mul_overflow(launch->group_count, count, &launch->group_count))
            return false;
    }
    return true;
}

static void gather_state(struct streamer *streamer, const uint32_t *command,
                         const uint32_t *descriptor, struct launch *launch)
{
    const struct context *context = &streamer->context;
    const struct heap *heaps = context->heaps;
    uint32_t preemption = context->preemption & GEN9_CS_PREEMPTION_LEVEL;
    launch->device = streamer->device;
    launch->hang_ns = streamer->hooks.hang_ns;
    launch->descriptor_index = gen9_get(command, GEN9_WALKER_DESCRIPTOR);
    launch->scratch_offset = gen9_get(context->vfe, GEN9_VFE_SCRATCH_BASE);
    launch->scratch_code = gen9_get(context->vfe, GEN9_VFE_SCRATCH_SIZE);
    launch->pause =
        preemption < GEN9_CS_PREEMPT_COMMAND && !context->arbitration_off ? &streamer->stop : NULL;
    launch->dispatch = (struct eu_dispatch){
        .kernel_address =
            (heaps[GEN9_HEAP_INSTRUCTION].base + gen9_get(descriptor, GEN9_DESCRIPTOR_KERNEL)) &
            SPACE_ADDRESS_MASK,
        .general_state_base = heaps[GEN9_HEAP_GENERAL].base,
        .simd = 8 << gen9_get(command, GEN9_WALKER_SIMD),
        .threads = gen9_get(command, GEN9_WALKER_THREADS_X_MINUS_1) + 1,
        .right_mask =
            gen9_get(command, GEN9_WALKER_RIGHT_MASK) & gen9_get(command, GEN9_WALKER_BOTTOM_MASK),
        .local_bytes = gen9_local_memory_bytes(gen9_get(descriptor, GEN9_DESCRIPTOR_LOCAL_MEMORY)),
        .scratch_bytes = 1024u << launch->scratch_code,
        .barrier = gen9_get(descriptor, GEN9_DESCRIPTOR_BARRIER),
        .denormals = gen9_get(descriptor, GEN9_DESCRIPTOR_DENORMALS),
        .alternate_float = gen9_get(descriptor, GEN9_DESCRIPTOR_ALTERNATE_FLOAT),
        .low_power = streamer->device->low_power,
        .mid_thread_preemption = preemption == GEN9_CS_PREEMPT_MID_THREAD,
        .strict = streamer->caches,
        .statistics = streamer->launcher->statistics_file,
    };

    struct bindings *bindings = &launch->bindings;
    bindings->space = streamer->ring->ppgtt;
    bindings->caches = streamer->caches;
    bindings->overlap = &streamer->overlap;
    bindings->surface_heap = heaps[GEN9_HEAP_SURFACE].base;
    bindings->dynamic_heap = heaps[GEN9_HEAP_DYNAMIC].base;
    bindings->binding_table = gen9_get(descriptor, GEN9_DESCRIPTOR_BINDING_TABLE);
    bindings->sampler_table = gen9_get(descriptor, GEN9_DESCRIPTOR_SAMPLERS);
}

static enum streamer_result failure(const struct launch *launch)
{
    return launch->faulted || launch->bindings.faulted ? STREAMER_FAULTED : STREAMER_HUNG;
}

static enum streamer_result run(struct streamer *streamer, const uint32_t *descriptor,
                                struct launch *launch)
{
    struct context *context = &streamer->context;
    /* An abort sets `stop` and then `abandoned`, so in this order none is missed. */
    launch->abandoned = false;
    if (streamer->stop == STREAMER_ABORT)
        return STREAMER_ABORTED;
    if (!launch_begin(launch))
        return failure(launch);
    if (streamer->caches && !context->groups_done)
        rules_check_launch(streamer, descriptor, launch);

    launch->next_group = context->groups_done;
    do
        launch_run(launch);
    while (launch->next_group < launch->group_count && !launch->abandoned && !streamer->stop);
    launch_end(launch);
    if (launch->abandoned || streamer->stop == STREAMER_ABORT)
        return launch->failed ? failure(launch) : STREAMER_ABORTED;
    if (launch->dispatch.statistics)
        launch_write_statistics(launch, streamer->launcher->statistics_file);
    context->groups_done = launch->next_group;
    return launch->next_group < launch->group_count ? STREAMER_PREEMPTED : COMMAND_DONE;
}

enum streamer_result execute_walker(struct streamer *streamer, const uint32_t *command)
{
    struct context *context = &streamer->context;
    struct launch *launch = &streamer->launcher->launch;
    const uint32_t *descriptor = context->descriptors[gen9_get(command, GEN9_WALKER_DESCRIPTOR)];
    if (streamer_should_yield(streamer))
        return STREAMER_PREEMPTED;
    if (gen9_get(command, GEN9_WALKER_PREDICATED) && !context_predicate(context))
        return COMMAND_DONE;
    const char *flaw = find_flaw(streamer, command, descriptor);
    if (flaw)
        return command_invalid(streamer, "%s", flaw);

    gather_state(streamer, command, descriptor, launch);
    if (!gather_groups(context, command, launch))
        return command_invalid(streamer, "its groups number 2^64 or more");
    enum streamer_result result = gather_payload(streamer, command, descriptor, &launch->dispatch);
    if (result != COMMAND_DONE)
        return result;

    streamer_signal(streamer, STREAMER_LAUNCH);
    if (streamer->launcher->execute && context->groups_done < launch->group_count)
        result = run(streamer, descriptor, launch);
    if (result == COMMAND_DONE) {
        context->groups_done = 0;
        context->owed_pipe_control = OWED_AFTER_WALKER;
        context->owes_state_flush = true;
    }
    return result;
}
