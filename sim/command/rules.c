/*
 * The simulator finishes each walker before the next command, so an order that silicon would punish
 * does no harm here. These rules look for such orders. Each is as wide as its source, unless
 * Intel's own software breaks that; then the comment gives the evidence.
 */
#include "sim/command/rules.h"
#include "sim/memory/caches.h"
#include "sim/report/report.h"

#include <inttypes.h>

#define COMMAND_PREFETCH 512
#define WORKAROUND(number) "Skylake PRM vol. 16, workaround " number

static const struct strict_rule
    privileged_command = {"privileged-command",
                          "a user batch may not use the GGTT or write a closed register",
                          "Skylake PRM vol. 6, User Mode Privileged Commands"},
    select_mask = {"pipeline-select-mask", "the selection counts only under its mask bits",
                   "Mesa, emit_pipeline_select"},
    select_flush =
        {"flush-before-pipeline-select",
         "changing pipeline needs a stalling flush and an invalidation of the read caches",
         "Mesa, emit_pipeline_select"},
    stall_before_vfe = {"stall-before-vfe-state", "walkers must first be drained by a CS stall",
                        "Mesa, iris_upload_gpgpu_walker"},
    stall_before_bases = {"stall-before-base-address",
                          "walkers must first be drained by a CS stall", WORKAROUND("0290")},
    stall_before_post_sync = {"stall-before-post-sync",
                              "a PIPE_CONTROL of its own must first drain the walkers",
                              WORKAROUND("0673")},
    stall_with_textures = {"stall-with-texture-invalidation",
                           "in GPGPU mode, the PIPE_CONTROL that invalidates textures must stall",
                           "Mesa, genX(emit_apply_pipe_flushes)"},
    state_flush = {"state-flush-after-walker", "a MEDIA_STATE_FLUSH must follow each walker",
                   WORKAROUND("0243")},
    unflushed_results = {"flush-before-completion",
                         "results reach memory only by a data-cache flush and a CS stall",
                         "Linux, gen8_emit_fini_breadcrumb_rcs"},
    l3_change = {"flush-before-l3-partition",
                 "the L3 partition may change only while the pipeline is drained and flushed",
                 "Mesa, genX(cmd_buffer_config_l3)"},
    l3_local_memory = {"l3-partition", "local memory needs its part of L3, in register 0x7034",
                       "Intel's runtime, PreambleHelper::getL3Config"},
    barrier_mode = {"barrier-mode", "on Gemini Lake, barriers need GPGPU mode in register 0x731c",
                    "Mesa, init_glk_barrier_mode"},
    scratch_size = {"scratch-size",
                    "scratch space must be mapped for every subslice, even those fused off",
                    "Mesa, init_max_scratch_ids"},
    kernel_padding = {"kernel-padding", "512 mapped bytes must follow a kernel, for prefetch",
                      "Intel's runtime, getPaddingForISAAllocation"},
    batch_padding = {"batch-padding", "512 mapped bytes must follow a batch, for prefetch",
                     "Mesa, intel_device_info.c"};

static void require(const struct streamer *streamer, const struct strict_rule *rule, bool holds)
{
    if (!holds)
        strict_report(rule, "%s at %#" PRIx64, streamer->command_name, streamer->active_address);
}

void rules_privilege_violated(const struct streamer *streamer)
{
    require(streamer, &privileged_command, false);
}

static bool has_paid(const struct streamer *streamer, uint32_t flags)
{
    return !(streamer->context.owed_pipe_control & flags);
}

static bool is_mapped(const struct streamer *streamer, uint64_t address)
{
    struct span span = space_resolve(streamer->ring->ppgtt, address, 1);
    return span.host && span.host != span_of_scratch_page(0).host;
}

static void check_select(const struct streamer *streamer, const uint32_t *command)
{
    uint32_t bits = gen9_field_mask(GEN9_SELECT_PIPELINE);
    if (gen9_get(command, GEN9_SELECT_PIPELINE) == streamer->context.pipeline)
        return;
    require(streamer, &select_mask, (gen9_get(command, GEN9_SELECT_MASK) & bits) == bits);
    require(streamer, &select_flush, has_paid(streamer, OWED_AFTER_WALKER));
}

static void check_pipe_control(const struct streamer *streamer, const uint32_t *command)
{
    /* The workaround guards preemption. i915 omits it for its breadcrumb, with arbitration off. */
    if (gen9_get(command, GEN9_PC_POST_SYNC) && !streamer->context.arbitration_off)
        require(streamer, &stall_before_post_sync, has_paid(streamer, GEN9_PC_CS_STALL));

    /* i915's own commands are not held to this. */
    uint32_t flags = gen9_get(command, GEN9_PC_FLAGS);
    if (flags & GEN9_PC_TEXTURE_CACHE_INVALIDATE && !streamer_is_privileged(streamer) &&
        streamer->context.pipeline == GEN9_PIPELINE_GPGPU)
        require(streamer, &stall_with_textures, flags & GEN9_PC_CS_STALL);
}

static void check_register_loads(const struct streamer *streamer, const uint32_t *command)
{
    const uint32_t *end = command + gen9_command_length(command[0]);
    for (const uint32_t *pair = command; pair + 2 < end; pair += 2)
        if (gen9_get(pair, GEN9_REGISTER_OFFSET) == GEN9_CS_L3_PARTITION &&
            gen9_get(pair, GEN9_REGISTER_DATA) != streamer->context.l3_partition)
            require(streamer, &l3_change,
                    has_paid(streamer, GEN9_PC_CS_STALL | GEN9_PC_DATA_CACHE_FLUSH));
}

void rules_check_command(struct streamer *streamer, uint32_t kind, const uint32_t *command)
{
    struct context *context = &streamer->context;
    bool in_pipeline = kind >> 29;
    /* A restore runs its workaround batches in the middle of anything, and they stall. */
    if (in_pipeline && kind != GEN9_MEDIA_STATE_FLUSH && !context->groups_done) {
        require(streamer, &state_flush, !context->owes_state_flush);
        context->owes_state_flush = false;
    }

    switch (kind) {
    case GEN9_PIPELINE_SELECT:
        check_select(streamer, command);
        break;
    case GEN9_MEDIA_VFE_STATE:
        require(streamer, &stall_before_vfe, has_paid(streamer, GEN9_PC_CS_STALL));
        break;
    case GEN9_STATE_BASE_ADDRESS:
        require(streamer, &stall_before_bases, has_paid(streamer, GEN9_PC_CS_STALL));
        break;
    case GEN9_PIPE_CONTROL:
        check_pipe_control(streamer, command);
        break;
    case GEN9_MI_LOAD_REGISTER_IMM:
        check_register_loads(streamer, command);
        break;
    case GEN9_MI_USER_INTERRUPT:
        require(streamer, &unflushed_results,
                has_paid(streamer, GEN9_PC_CS_STALL | GEN9_PC_DATA_CACHE_FLUSH));
        break;
    case GEN9_MI_BATCH_BUFFER_END:
        /* Intel's runtime pads by a page, but not the one-page batch with which it pins memory. */
        if (!streamer_is_privileged(streamer))
            require(streamer, &batch_padding,
                    is_mapped(streamer, streamer->active_address + COMMAND_PREFETCH));
        break;
    }
}

void rules_check_launch(struct streamer *streamer, const uint32_t *descriptor,
                        const struct launch *launch)
{
    const struct context *context = &streamer->context;
    /* A walker that starts elsewhere than at the origin is a further part of the same range. */
    const uint32_t *first = launch->dispatch.group_first;
    if (!(first[0] | first[1] | first[2]))
        overlap_begin_launch(&streamer->overlap);

    if (gen9_get(descriptor, GEN9_DESCRIPTOR_LOCAL_MEMORY))
        require(streamer, &l3_local_memory, context->l3_partition & GEN9_CS_L3_LOCAL_MEMORY);
    if (gen9_get(descriptor, GEN9_DESCRIPTOR_BARRIER) &&
        streamer->device->family == GEN9_GEMINI_LAKE)
        require(streamer, &barrier_mode, !(context->barrier_mode & GEN9_CS_BARRIER_MODE_3D));
    if (launch->scratch_offset || launch->scratch_code) {
        uint64_t base = launch->dispatch.general_state_base + launch->scratch_offset;
        uint64_t size =
            (uint64_t)launch_scratch_slots(streamer->device) * launch->dispatch.scratch_bytes;
        require(streamer, &scratch_size, is_mapped(streamer, base + size - 1));
    }

    uint64_t kernel = launch->dispatch.kernel_address;
    size_t size;
    eu_launch_code(launch->code, &size);
    require(streamer, &kernel_padding,
            is_mapped(streamer, kernel + size + GEN9_KERNEL_PADDING - 1));
    caches_see(streamer->caches, CACHE_INSTRUCTION, streamer->ring->ppgtt, kernel, size);
}
