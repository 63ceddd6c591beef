/* Breaks each state and cache rule of strict mode, and keeps it too where that is not obvious. */
#include "gen9/messages.h"
#include "tests/sim/rig.h"

#include <string.h>

#define FLUSH (GEN9_PC_CS_STALL | GEN9_PC_DATA_CACHE_FLUSH)
#define GEMINI_LAKE 0x3184

static void launch_once(void)
{
    emit_setup();
    emit_launch(1);
}

static void breaks(const char *rule)
{
    assert_int_equal(run_batch(), SIM_DONE);
    assert_reported(rule);
}

static void is_clean(void)
{
    assert_int_equal(run_batch(), SIM_DONE);
    assert_no_report();
}

static void report_names_rule_place_and_source(void **state)
{
    emit_register(0x2230, 1);
    breaks("strict: privileged-command: MI_LOAD_REGISTER_IMM at 0x123404000: a user batch may not "
           "use the GGTT or write a closed register (Skylake PRM vol. 6");
}

static void select_needs_its_mask(void **state)
{
    gen9_set(emit(GEN9_PIPELINE_SELECT), GEN9_SELECT_PIPELINE, GEN9_PIPELINE_GPGPU);
    breaks("pipeline-select-mask");
}

static void select_needs_flush_and_invalidation(void **state)
{
    const uint32_t invalidation =
        GEN9_PC_CS_STALL | GEN9_PC_TEXTURE_CACHE_INVALIDATE | GEN9_PC_STATE_CACHE_INVALIDATE |
        GEN9_PC_CONSTANT_CACHE_INVALIDATE | GEN9_PC_INSTRUCTION_CACHE_INVALIDATE;
    const uint32_t attempts[][2] = {
        {FLUSH, 0}, {invalidation, FLUSH}, {FLUSH | invalidation, 0}, {FLUSH, invalidation}};
    for (size_t i = 0; i < COUNT(attempts); i++) {
        launch_once();
        emit_pipe_control(attempts[i][0]);
        emit_pipe_control(attempts[i][1]);
        gen9_set(emit(GEN9_PIPELINE_SELECT), GEN9_SELECT_MASK, 3);
        if (i + 1 < COUNT(attempts))
            breaks("flush-before-pipeline-select");
    }
    is_clean();
}

static void state_changes_need_a_stall(void **state)
{
    launch_once();
    memcpy(emit(GEN9_MEDIA_VFE_STATE), rig.front_end,
           4 * gen9_command_length(GEN9_MEDIA_VFE_STATE));
    breaks("stall-before-vfe-state");
    launch_once();
    emit(GEN9_STATE_BASE_ADDRESS);
    breaks("stall-before-base-address");
    launch_once();
    emit_pipe_control(GEN9_PC_CS_STALL);
    launch_once();
    is_clean();
}

static void post_sync_needs_an_earlier_stall(void **state)
{
    launch_once();
    emit_pipe_control(GEN9_PC_CS_STALL | GEN9_PC_WRITE_IMMEDIATE);
    breaks("stall-before-post-sync");
    launch_once();
    emit_pipe_control(GEN9_PC_CS_STALL);
    emit_pipe_control(GEN9_PC_CS_STALL | GEN9_PC_WRITE_IMMEDIATE);
    is_clean();
}

static void texture_invalidation_stalls(void **state)
{
    emit_pipe_control(GEN9_PC_TEXTURE_CACHE_INVALIDATE);
    emit_setup();
    emit_pipe_control(GEN9_PC_TEXTURE_CACHE_INVALIDATE | GEN9_PC_CS_STALL);
    is_clean();
    emit_pipe_control(GEN9_PC_TEXTURE_CACHE_INVALIDATE);
    breaks("stall-with-texture-invalidation");
}

static void walker_needs_a_state_flush(void **state)
{
    launch_once();
    rig.next -= gen9_command_length(GEN9_MEDIA_STATE_FLUSH);
    breaks("state-flush-after-walker");
}

static void completion_needs_a_data_cache_flush(void **state)
{
    launch_once();
    emit_pipe_control(GEN9_PC_CS_STALL);
    emit(GEN9_MI_USER_INTERRUPT);
    breaks("flush-before-completion");
    launch_once();
    emit_pipe_control(FLUSH);
    emit(GEN9_MI_USER_INTERRUPT);
    is_clean();
}

static void local_memory_needs_its_partition(void **state)
{
    gen9_set(at(DESCRIPTOR), GEN9_DESCRIPTOR_LOCAL_MEMORY, 1);
    launch_once();
    breaks("strict: l3-partition");
    emit_register(GEN9_CS_L3_PARTITION, GEN9_CS_L3_WITH_LOCAL_MEMORY);
    launch_once();
    is_clean();
    launch_once();
    emit_register(GEN9_CS_L3_PARTITION, GEN9_CS_L3_WITHOUT_LOCAL_MEMORY);
    breaks("flush-before-l3-partition");
}

static void gemini_lake_barriers_need_their_mode(void **state)
{
    rig_become(GEMINI_LAKE);
    gen9_set(at(DESCRIPTOR), GEN9_DESCRIPTOR_BARRIER, true);
    emit_register(GEN9_CS_BARRIER_MODE, GEN9_CS_BARRIER_MODE_3D << 16 | GEN9_CS_BARRIER_MODE_3D);
    launch_once();
    breaks("barrier-mode");
    emit_register(GEN9_CS_BARRIER_MODE, GEN9_CS_BARRIER_MODE_3D << 16);
    launch_once();
    is_clean();
}

static void scratch_counts_four_subslices(void **state)
{
    launch_once();
    gen9_set(rig.front_end, GEN9_VFE_SCRATCH_BASE, ARENA_SIZE - 3 * 56 * 1024);
    breaks("scratch-size");
    launch_once();
    gen9_set(rig.front_end, GEN9_VFE_SCRATCH_BASE, ARENA_SIZE - 4 * 56 * 1024);
    is_clean();
}

static void prefetch_needs_padding(void **state)
{
    load_counting_kernel(ARENA_SIZE - GEN9_KERNEL_PADDING);
    launch_once();
    breaks("kernel-padding");
    *at(ARENA_SIZE - 8) = GEN9_MI_BATCH_BUFFER_END;
    gen9_set(emit(GEN9_MI_BATCH_BUFFER_START), GEN9_BATCH_ADDRESS, ARENA_ADDRESS + ARENA_SIZE - 8);
    breaks("batch-padding");
}

/* Changes a dword between two launches, without and then with the invalidation. */
static void change_between_launches(size_t offset, uint32_t flipped, uint32_t invalidation,
                                    const char *rule)
{
    for (int invalidates = 0; invalidates <= 1; invalidates++) {
        launch_once();
        emit_pipe_control(FLUSH);
        emit_store(ARENA_ADDRESS + offset, *at(offset) ^ flipped);
        emit_pipe_control(invalidates ? GEN9_PC_CS_STALL | invalidation : 0);
        emit_launch(1);
        if (!invalidates)
            breaks(rule);
    }
    is_clean();
}

static void changed_code_needs_invalidation(void **state)
{
    const size_t shift_count = KERNEL + 4 * 16 + 12;
    change_between_launches(shift_count, 0x10001, GEN9_PC_INSTRUCTION_CACHE_INVALIDATE,
                            "stale-instruction-cache");
}

static uint32_t lengths(unsigned response)
{
    return gen_desc(GEN_DESC_MESSAGE_LENGTH, 1) | gen_desc(GEN_DESC_RESPONSE_LENGTH, response);
}

static uint32_t *load_texel_kernel(void)
{
    load_message_kernel(GEN_SFID_SAMPLER, lengths(4) |
                                              gen_desc(GEN_DESC_SAMPLER_TYPE, GEN_SAMPLER_LOAD) |
                                              gen_desc(GEN_DESC_SAMPLER_SIMD, GEN_SAMPLER_SIMD8));
    emit_register(GEN9_CS_PREEMPTION, GEN9_CS_PREEMPTION_LEVEL << 16 | GEN9_CS_PREEMPT_COMMAND);
    return bind_image(GEN9_FORMAT_R8G8B8A8_UNORM, 4, 4, 16);
}

static void changed_state_needs_invalidation(void **state)
{
    load_texel_kernel();
    change_between_launches(SURFACE + 8, 1, GEN9_PC_STATE_CACHE_INVALIDATE, "stale-state-cache");
}

static void changed_texels_need_invalidation(void **state)
{
    load_texel_kernel();
    change_between_launches(DATA, 1, GEN9_PC_TEXTURE_CACHE_INVALIDATE, "stale-texture-cache");
}

static void changed_constants_need_invalidation(void **state)
{
    load_message_kernel(GEN_SFID_CONSTANT_CACHE,
                        lengths(1) | gen_desc(GEN_DESC_HEADER, true) |
                            gen_desc(GEN_DESC_BLOCK_SIZE, GEN_BLOCK_2_OWORDS));
    gen9_set(bind_image(GEN9_FORMAT_RAW, 64, 1, 1), GEN9_SURFACE_TYPE, GEN9_SURFACE_BUFFER);
    change_between_launches(DATA, 1, GEN9_PC_CONSTANT_CACHE_INVALIDATE, "stale-constant-cache");
}

static void load_reading_kernel(unsigned surface)
{
    load_message_kernel(GEN_SFID_DATA1, lengths(1) | surface |
                                            gen_desc(GEN_DESC_DATA_TYPE, GEN_DATA1_UNTYPED_READ) |
                                            gen_desc(GEN_DESC_UNTYPED_SIMD, GEN_UNTYPED_SIMD8) |
                                            gen_desc(GEN_DESC_DISABLED_COMPONENTS, 0xe));
}

static void load_writing_kernel(unsigned surface)
{
    load_message_kernel(
        GEN_SFID_DATA1,
        lengths(1) | surface | gen_desc(GEN_DESC_DATA_TYPE, GEN_DATA1_UNTYPED_ATOMIC) |
            gen_desc(GEN_DESC_ATOMIC_OPERATION, GEN_ATOMIC_INCREMENT) |
            gen_desc(GEN_DESC_ATOMIC_SIMD8, true) | gen_desc(GEN_DESC_ATOMIC_RETURNS, true));
}

static uint32_t *bind_buffer(size_t offset)
{
    uint32_t *surface = bind_image(GEN9_FORMAT_RAW, 64, 1, 1);
    gen9_set(surface, GEN9_SURFACE_TYPE, GEN9_SURFACE_BUFFER);
    gen9_set(surface, GEN9_SURFACE_ADDRESS, ARENA_ADDRESS + offset);
    return surface;
}

/* Surface 0 starts at the general heap, so an offset means the same with it and without. */
static void write_then_read(unsigned written, uint32_t between, unsigned read, uint32_t offset)
{
    const size_t reader = KERNEL + 0x400;
    load_reading_kernel(read);
    memcpy(at(reader), at(KERNEL), 0x100);
    load_writing_kernel(written);
    bind_buffer(0);
    launch_once();
    gen9_set(rig.front_end, GEN9_VFE_SCRATCH_BASE, DATA);
    emit_store(ARENA_ADDRESS + DESCRIPTOR, reader);
    emit_store(ARENA_ADDRESS + PAYLOAD, offset);
    emit_descriptor_load();
    emit_pipe_control(between);
    emit_launch(1);
}

static void dependent_walkers_need_a_stall(void **state)
{
    const unsigned surfaces[] = {0, GEN_SURFACE_STATELESS};
    for (size_t i = 0; i < 4; i++) {
        write_then_read(surfaces[i / 2], 0, surfaces[i % 2], 0);
        breaks("stall-between-dependent-walkers");
        write_then_read(surfaces[i / 2], GEN9_PC_CS_STALL, surfaces[i % 2], 0);
        is_clean();
    }
    write_then_read(GEN_SURFACE_STATELESS, 0, GEN_SURFACE_STATELESS, 4);
    is_clean();
}

static void buffer_within_a_line_bypasses_l3(void **state)
{
    load_writing_kernel(0);
    gen9_set(bind_buffer(DATA + 4), GEN9_SURFACE_MOCS, GEN9_MOCS_CACHED);
    launch_once();
    breaks("shared-cache-line");
    gen9_set(bind_buffer(DATA + 4), GEN9_SURFACE_MOCS, GEN9_MOCS_UNCACHED);
    launch_once();
    is_clean();
    gen9_set(bind_buffer(DATA + 64), GEN9_SURFACE_MOCS, GEN9_MOCS_CACHED);
    launch_once();
    is_clean();
    load_reading_kernel(0);
    gen9_set(bind_buffer(DATA + 4), GEN9_SURFACE_MOCS, GEN9_MOCS_CACHED);
    launch_once();
    is_clean();
}

static void surfaces_need_alignment(void **state)
{
    gen9_set(load_texel_kernel(), GEN9_SURFACE_ADDRESS, ARENA_ADDRESS + DATA + 2);
    launch_once();
    breaks("surface-alignment");
    gen9_set(load_texel_kernel(), GEN9_SURFACE_ALIGN_Y, 0);
    launch_once();
    breaks("image-alignment");
}

static void typed_messages_know_fewer_formats(void **state)
{
    load_message_kernel(GEN_SFID_DATA1, lengths(4) |
                                            gen_desc(GEN_DESC_DATA_TYPE, GEN_DATA1_TYPED_READ) |
                                            gen_desc(GEN_DESC_TYPED_SLOTS, GEN_TYPED_LOW_SLOTS));
    bind_image(GEN9_FORMAT_R8G8B8A8_SRGB, 4, 4, 16);
    launch_once();
    breaks("typed-format");
    bind_image(GEN9_FORMAT_R8G8B8A8_UINT, 4, 4, 16);
    launch_once();
    is_clean();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(report_names_rule_place_and_source),
        RIG_TEST(select_needs_its_mask),
        RIG_TEST(select_needs_flush_and_invalidation),
        RIG_TEST(state_changes_need_a_stall),
        RIG_TEST(post_sync_needs_an_earlier_stall),
        RIG_TEST(texture_invalidation_stalls),
        RIG_TEST(walker_needs_a_state_flush),
        RIG_TEST(completion_needs_a_data_cache_flush),
        RIG_TEST(local_memory_needs_its_partition),
        RIG_TEST(gemini_lake_barriers_need_their_mode),
        RIG_TEST(scratch_counts_four_subslices),
        RIG_TEST(prefetch_needs_padding),
        RIG_TEST(changed_code_needs_invalidation),
        RIG_TEST(changed_state_needs_invalidation),
        RIG_TEST(changed_texels_need_invalidation),
        RIG_TEST(changed_constants_need_invalidation),
        RIG_TEST(dependent_walkers_need_a_stall),
        RIG_TEST(buffer_within_a_line_bypasses_l3),
        RIG_TEST(surfaces_need_alignment),
        RIG_TEST(typed_messages_know_fewer_formats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
