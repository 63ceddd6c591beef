/* Commands in a user batch, and batches that hang. */
#include "tests/sim/rig.h"

static void store_register(uint32_t offset, size_t into)
{
    uint32_t *command = emit(GEN9_MI_STORE_REGISTER_MEM);
    gen9_set(command, GEN9_REGISTER_OFFSET, offset);
    gen9_set(command, GEN9_REGISTER_MEMORY, ARENA_ADDRESS + into);
}

/* The expected dwords are those that Intel's runtime and i915 write. */
static void headers_and_fields_pack_as_documented(void **state)
{
    assert_int_equal(GEN9_GPGPU_WALKER, 0x7105000d);
    assert_int_equal(GEN9_PIPE_CONTROL, 0x7a000004);
    assert_int_equal(GEN9_STATE_BASE_ADDRESS, 0x61010011);
    assert_int_equal(GEN9_MI_BATCH_BUFFER_END, 0x05000000);
    uint32_t *command = emit(GEN9_MI_BATCH_BUFFER_START);
    gen9_set(command, GEN9_BATCH_PPGTT, true);
    gen9_set(command, GEN9_BATCH_ADDRESS, 0xfedcba987654);
    assert_memory_equal(command, ((uint32_t[]){0x18800101, 0xba987654, 0xfedc}), 12);
    assert_false(gen9_fits(GEN9_BATCH_ADDRESS, 2));
    assert_false(gen9_fits(GEN9_WALKER_SIMD, 4));
}

static void batches_nest_and_chain(void **state)
{
    const size_t called = BATCH + 0x1000, chained = BATCH + 0x2000;
    uint32_t *call = emit(GEN9_MI_BATCH_BUFFER_START), *rest = rig.next;
    gen9_set(call, GEN9_BATCH_SECOND_LEVEL, true);
    gen9_set(call, GEN9_BATCH_ADDRESS, ARENA_ADDRESS + called);
    rig.next = at(called);
    gen9_set(emit(GEN9_MI_BATCH_BUFFER_START), GEN9_BATCH_ADDRESS, ARENA_ADDRESS + chained);
    emit_store(ARENA_ADDRESS + DATA, 1);
    rig.next = at(chained);
    emit_store(ARENA_ADDRESS + DATA + 4, 2);
    emit(GEN9_MI_BATCH_BUFFER_END);
    rig.next = rest;
    emit_store(ARENA_ADDRESS + DATA + 8, 3);
    assert_int_equal(run_batch(), SIM_DONE);
    assert_memory_equal(at(DATA), ((uint32_t[]){0, 2, 3}), 12);
}

static void registers_compute_and_last_between_batches(void **state)
{
    emit_register(GEN9_CS_GENERAL(0), UINT32_MAX);
    emit_register(GEN9_CS_GENERAL(1), 3);
    assert_int_equal(run_batch(), SIM_DONE);
    uint32_t *steps = emit(GEN9_MI_MATH + 3) + 1;
    steps[0] = 0x08008000; /* A = R0 */
    steps[1] = 0x08008401; /* B = R1 */
    steps[2] = 0x10000000; /* add */
    steps[3] = 0x18000831; /* R2 = the result */
    store_register(GEN9_CS_GENERAL(2), DATA);
    store_register(GEN9_CS_GENERAL(2) + 4, DATA + 4);
    assert_int_equal(run_batch(), SIM_DONE);
    assert_memory_equal(at(DATA), ((uint32_t[]){2, 1}), 8);
}

static void predicate_skips_a_walker(void **state)
{
    emit_setup();
    for (uint32_t source = 0; source < 2; source++) {
        emit_register(GEN9_CS_PREDICATE_SOURCE(0), source);
        uint32_t *predicate = emit(GEN9_MI_PREDICATE);
        gen9_set(predicate, GEN9_PREDICATE_COMPARE, 2);
        gen9_set(predicate, GEN9_PREDICATE_LOAD, 2);
        gen9_set(emit_launch(1 + source), GEN9_WALKER_PREDICATED, true);
    }
    assert_int_equal(run_batch(), SIM_DONE);
    assert_memory_equal(at(DATA), ((uint32_t[]){1, 0}), 8);
}

static void timestamps_follow_the_clock(void **state)
{
    uint64_t before = sim_timestamp(rig.device);
    gen9_set(emit_pipe_control(GEN9_PC_WRITE_TIMESTAMP), GEN9_PC_ADDRESS, ARENA_ADDRESS + DATA);
    assert_int_equal(run_batch(), SIM_DONE);
    assert_in_range(*(uint64_t *)at(DATA), before, sim_timestamp(rig.device));
}

static void privileged_stores_are_dropped(void **state)
{
    uint32_t *store = rig.next;
    emit_store(0, UINT32_MAX); /* onto the ring */
    gen9_set(store, GEN9_MI_USE_GGTT, true);
    assert_int_equal(run_batch(), SIM_DONE);
    assert_reported("privileged-command: MI_STORE_DATA_IMM");
    assert_int_equal(run_batch(), SIM_DONE);
}

static void unknown_command_hangs_the_context_for_good(void **state)
{
    *rig.next++ = 0xdeadbeef;
    assert_int_equal(run_batch(), SIM_HUNG);
    assert_reported("error: command at 0x123404000: 0xdeadbeef");
    emit_store(ARENA_ADDRESS + DATA, 1);
    assert_int_equal(run_batch(), SIM_HUNG);
    assert_int_equal(*at(DATA), 0);
}

static void impossible_launches_hang(void **state)
{
    enum {
        SELECT,
        FRONT_END,
        WALKER,
        INTERFACE
    };
    static const struct {
        unsigned pci_id, place, field, value;
        const char *reason;
    } cases[] = {
        {0x5912, SELECT, GEN9_SELECT_PIPELINE, GEN9_PIPELINE_MEDIA, "GPGPU pipeline"},
        {0x5912, FRONT_END, GEN9_VFE_SCRATCH_SIZE, 12, "2 MiB"},
        {0x5912, FRONT_END, GEN9_VFE_CURBE_SIZE, 2000, "URB"},
        {0x5912, WALKER, GEN9_WALKER_THREADS_X_MINUS_1, 56, "one subslice"},
        {0x3184, WALKER, GEN9_WALKER_THREADS_X_MINUS_1, 36, "one subslice"},
        {0x5912, WALKER, GEN9_WALKER_DESCRIPTOR, 1, "not been loaded"},
        {0x5912, WALKER, GEN9_WALKER_DATA_LENGTH, 0, "CURBE lacks"},
        {0x5912, INTERFACE, GEN9_DESCRIPTOR_LOCAL_MEMORY, 8, "size code"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        rig_become(cases[i].pci_id);
        emit_setup();
        uint32_t *places[] = {rig.select, rig.front_end, emit_launch(1), at(DESCRIPTOR)};
        gen9_set(places[cases[i].place], cases[i].field, cases[i].value);
        assert_int_equal(run_batch(), SIM_HUNG);
        assert_reported(cases[i].reason);
    }
    assert_int_equal(*at(DATA), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(headers_and_fields_pack_as_documented),
        RIG_TEST(batches_nest_and_chain),
        RIG_TEST(registers_compute_and_last_between_batches),
        RIG_TEST(predicate_skips_a_walker),
        RIG_TEST(timestamps_follow_the_clock),
        RIG_TEST(privileged_stores_are_dropped),
        RIG_TEST(unknown_command_hangs_the_context_for_good),
        RIG_TEST(impossible_launches_hang),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
