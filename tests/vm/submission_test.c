/* Execlists, context images, preemption, interrupts and reset, and the rules about them. */
#include "sim/pci/gpu.h"
#include "tests/vm/machine.h"

#define DONE (GEN9_STATUS_COMPLETE | GEN9_STATUS_ACTIVE_TO_IDLE)
#define A_WHILE 100

/* Starts a context that waits until *gate is set, and then sets the dword after it. */
static struct context start_waiting(uint32_t *gate, bool preemptible)
{
    struct context context = make_context(GEN9_RENDER_BASE);
    *gate = allocate(1);
    emit_arbitration(&context.next, preemptible);
    uint32_t *batch = begin_batch(&context, true);
    emit_store(&batch, true, *gate + 8, 1);
    emit_wait(&batch, *gate);
    emit_store(&batch, true, *gate + 4, 1);
    gen9_emit(&batch, GEN9_MI_BATCH_BUFFER_END);
    submit(GEN9_RENDER_BASE, describe(&context), 0);
    expect_status(GEN9_STATUS_IDLE_TO_ACTIVE, NULL);
    AWAIT(load(*gate + 8));
    return context;
}

static void expect_no_switch(void)
{
    uint32_t pointers = read_register(RENDER(STATUS_POINTERS));
    for (unsigned i = 0; i < A_WHILE; i++)
        pause_briefly();
    assert_int_equal(read_register(RENDER(STATUS_POINTERS)), pointers);
}

static void lists_run_in_order_and_the_status_buffer_wraps(void **state)
{
    struct context first = make_context(GEN9_RENDER_BASE), second = make_context(GEN9_RENDER_BASE);
    uint32_t result = allocate(1);
    for (uint32_t round = 1; round <= 5; round++) {
        emit_store(&first.next, true, result, 0);
        emit_store(&second.next, true, result, round);
        submit(GEN9_RENDER_BASE, describe(&first), describe(&second));
        expect_status(GEN9_STATUS_IDLE_TO_ACTIVE, NULL);
        expect_status(GEN9_STATUS_COMPLETE | GEN9_STATUS_ELEMENT_SWITCH, &first);
        expect_status(DONE, &second);
        assert_int_equal(load(result), round);
    }
    assert_int_equal(first.state[GEN9_IMAGE_RING_HEAD], first.state[GEN9_IMAGE_RING_TAIL]);
}

static void a_context_keeps_its_own_registers(void **state)
{
    struct context first = make_context(GEN9_RENDER_BASE), second = make_context(GEN9_RENDER_BASE);
    emit_register(&first.next, RENDER(GENERAL(3)), 77);
    emit_register(&first.next, GEN9_ROW_CHICKEN, GEN9_MASKED_SET(1));
    run(&first);
    run(&second);
    assert_int_equal(read_register(RENDER(GENERAL(3))), 0);
    assert_false(read_register(GEN9_ROW_CHICKEN) & 1);
    emit_arbitration(&first.next, true);
    run(&first);
    assert_int_equal(read_register(RENDER(GENERAL(3))), 77);
    assert_true(read_register(GEN9_ROW_CHICKEN) & 1);
}

static void a_preempted_batch_goes_on_where_it_stopped(void **state)
{
    uint32_t gate;
    struct context waiter = start_waiting(&gate, true), other = make_context(GEN9_RENDER_BASE);
    submit(GEN9_RENDER_BASE, describe(&other), 0);
    expect_status(GEN9_STATUS_PREEMPTED, &waiter);
    expect_status(DONE, &other);
    assert_true(waiter.state[GEN9_IMAGE_TIMESTAMP] > 0);

    store(gate, 1);
    store(gate + 8, 0);
    submit(GEN9_RENDER_BASE, describe(&waiter) | GEN9_DESCRIPTOR_FORCE_RESTORE, 0);
    expect_status(GEN9_STATUS_IDLE_TO_ACTIVE, NULL);
    expect_status(DONE, &waiter);
    assert_int_equal(load(gate + 4), 1);
    assert_int_equal(load(gate + 8), 0);
}

static void without_arbitration_a_list_waits_for_completion(void **state)
{
    uint32_t gate;
    struct context waiter = start_waiting(&gate, false), other = make_context(GEN9_RENDER_BASE);
    submit(GEN9_RENDER_BASE, describe(&other), 0);
    expect_no_switch();
    store(gate, 1);
    expect_status(GEN9_STATUS_PREEMPTED | GEN9_STATUS_COMPLETE, &waiter);
    expect_status(DONE, &other);
}

static void a_lite_restore_moves_the_tail(void **state)
{
    uint32_t gate;
    struct context waiter = start_waiting(&gate, true);
    emit_store(&waiter.next, true, gate + 12, 5);
    submit(GEN9_RENDER_BASE, describe(&waiter), 0);
    expect_status(GEN9_STATUS_PREEMPTED | GEN9_STATUS_LITE_RESTORE, &waiter);
    store(gate, 1);
    expect_status(DONE, &waiter);
    assert_int_equal(load(gate + 12), 5);
}

static struct context start_endless_launch(uint32_t level)
{
    struct context context = make_context(GEN9_RENDER_BASE);
    emit_register(&context.next, GEN9_CS_PREEMPTION, GEN9_MASKED(GEN9_CS_PREEMPTION_LEVEL, level));
    uint32_t *batch = begin_batch(&context, false);
    emit_launch(&context, batch, UINT32_MAX);
    submit(GEN9_RENDER_BASE, describe(&context), 0);
    expect_status(GEN9_STATUS_IDLE_TO_ACTIVE, NULL);
    AWAIT(read_register(RENDER(ACTIVE_HEAD_HIGH)) &&
          batch[read_register(RENDER(ACTIVE_HEAD)) % GEN9_PAGE_SIZE / 4] == GEN9_GPGPU_WALKER);
    expect_no_switch();
    return context;
}

/* Reads a page as a thread of the launch would, before and after the page is replaced. */
static void replace_a_page_under_a_launch(uint32_t policy)
{
    const uint64_t address = 0x40000000;
    write_register(GEN9_L3_MOCS(0), policy);
    struct context context = start_endless_launch(GEN9_CS_PREEMPT_WORK_GROUP);
    for (unsigned round = 0; round < 2; round++) {
        map_pages(&context, address, 1);
        write_register(GEN9_RENDER_TLB_INVALIDATE, 1);
        AWAIT(!read_register(GEN9_RENDER_TLB_INVALIDATE));
        assert_non_null(
            space_resolve(&machine.gpu->engines[0].memory.per_process, address, 1).host);
    }
}

static void a_launch_that_bypasses_l3_may_see_a_page_change(void **state)
{
    replace_a_page_under_a_launch(GEN9_L3_MOCS_UNCACHED);
}

static void rule_stale_l3(void **state)
{
    replace_a_page_under_a_launch(GEN9_L3_MOCS_WRITE_BACK);
    expect_report("stale-l3");
}

static void a_launch_yields_between_work_groups_if_it_may(void **state)
{
    struct context endless = start_endless_launch(GEN9_CS_PREEMPT_WORK_GROUP);
    struct context other = make_context(GEN9_RENDER_BASE);
    submit(GEN9_RENDER_BASE, describe(&other), 0);
    expect_status(GEN9_STATUS_PREEMPTED, &endless);
    expect_status(DONE, &other);
}

static void only_a_reset_ends_a_launch_at_command_level(void **state)
{
    start_endless_launch(GEN9_CS_PREEMPT_COMMAND);
    struct context other = make_context(GEN9_RENDER_BASE);
    submit(GEN9_RENDER_BASE, describe(&other), 0);
    expect_no_switch();
    reset_gpu(GEN9_RESET_RENDER);
    start_engine(GEN9_RENDER_BASE);
    run(&other);
}

static void a_bad_command_stops_the_engine_until_reset(void **state)
{
    struct context context = make_context(GEN9_RENDER_BASE);
    *context.next++ = 0xdeadbeef;
    submit(GEN9_RENDER_BASE, describe(&context), 0);
    expect_report("error: ");
    AWAIT(read_register(GEN9_INTERRUPT_IDENTITY(0)) & GEN9_INTERRUPT_ERROR);
    assert_int_equal(read_register(RENDER(ERROR_IDENTITY)), GEN9_ERROR_INSTRUCTION);
    assert_false(read_register(RENDER(MI_MODE)) & GEN9_MI_MODE_IDLE);
    reset_gpu(GEN9_RESET_RENDER);
    assert_int_equal(read_register(RENDER(ERROR_STATUS)), 0);
    assert_true(read_register(RENDER(MI_MODE)) & GEN9_MI_MODE_IDLE);
}

static void an_interrupt_is_an_edge(void **state)
{
    struct context context = make_context(GEN9_RENDER_BASE);
    write_register(GEN9_INTERRUPT_ENABLE(0), GEN9_INTERRUPT_USER);
    gen9_emit(&context.next, GEN9_MI_USER_INTERRUPT);
    run(&context);
    assert_int_equal(machine.interrupts, 0);
    write_register(GEN9_MASTER_INTERRUPT, GEN9_MASTER_ENABLE);
    assert_int_equal(read_register(GEN9_MASTER_INTERRUPT), GEN9_MASTER_ENABLE | GEN9_MASTER_RENDER);
    assert_int_equal(machine.interrupts, 1);

    for (unsigned cleared = 0; cleared < 2; cleared++) {
        write_register(GEN9_INTERRUPT_IDENTITY(0), cleared ? GEN9_INTERRUPT_USER : 0);
        gen9_emit(&context.next, GEN9_MI_USER_INTERRUPT);
        run(&context);
        assert_int_equal(machine.interrupts, 1 + cleared);
    }
}

static void rule_execlist_enable(void **state)
{
    struct context context = make_context(GEN9_RENDER_BASE);
    reset_gpu(GEN9_RESET_RENDER);
    submit(GEN9_RENDER_BASE, describe(&context), 0);
    expect_report("execlist-enable");
}

static void rule_execlist_pending(void **state)
{
    uint32_t gate;
    start_waiting(&gate, false);
    for (unsigned i = 0; i < 2; i++) {
        struct context other = make_context(GEN9_RENDER_BASE);
        submit(GEN9_RENDER_BASE, describe(&other), 0);
    }
    expect_report("execlist-pending");
}

static void rule_execlist_same_context(void **state)
{
    struct context context = make_context(GEN9_RENDER_BASE);
    uint64_t descriptor = describe(&context);
    submit(GEN9_RENDER_BASE, descriptor, descriptor);
    expect_report("execlist-same-context");
}

static void rule_execlist_descriptor(void **state)
{
    struct context context = make_context(GEN9_RENDER_BASE);
    submit(GEN9_RENDER_BASE, describe(&context) & ~(uint64_t)GEN9_DESCRIPTOR_PPGTT, 0);
    expect_report("execlist-descriptor");
}

static void rule_execlist_unchanged_tail(void **state)
{
    uint32_t gate;
    struct context waiter = start_waiting(&gate, true);
    submit(GEN9_RENDER_BASE, describe(&waiter), 0);
    expect_report("execlist-unchanged-tail");
}

static void rule_context_image(void **state)
{
    struct context context = make_context(GEN9_RENDER_BASE);
    context.state[GEN9_IMAGE_RING_HEADER] = GEN9_MI_NOOP;
    submit(GEN9_RENDER_BASE, describe(&context), 0);
    expect_report("context-image");
}

static void rule_context_restore_inhibit(void **state)
{
    struct context context = make_context(GEN9_RENDER_BASE);
    context.state[GEN9_IMAGE_CONTEXT_CONTROL] &= ~GEN9_CONTEXT_RESTORE_INHIBIT;
    submit(GEN9_RENDER_BASE, describe(&context), 0);
    expect_report("context-restore-inhibit");
}

static void rule_reset_request(void **state)
{
    uint32_t gate;
    start_waiting(&gate, false);
    write_register(GEN9_RESET, GEN9_RESET_RENDER);
    expect_report("reset-request");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(lists_run_in_order_and_the_status_buffer_wraps),
        MACHINE_TEST(a_context_keeps_its_own_registers),
        MACHINE_TEST(a_preempted_batch_goes_on_where_it_stopped),
        MACHINE_TEST(without_arbitration_a_list_waits_for_completion),
        MACHINE_TEST(a_lite_restore_moves_the_tail),
        MACHINE_TEST(a_launch_that_bypasses_l3_may_see_a_page_change),
        MACHINE_TEST(rule_stale_l3),
        MACHINE_TEST(a_launch_yields_between_work_groups_if_it_may),
        MACHINE_TEST(only_a_reset_ends_a_launch_at_command_level),
        MACHINE_TEST(a_bad_command_stops_the_engine_until_reset),
        MACHINE_TEST(an_interrupt_is_an_edge),
        MACHINE_TEST(rule_execlist_enable),
        MACHINE_TEST(rule_execlist_pending),
        MACHINE_TEST(rule_execlist_same_context),
        MACHINE_TEST(rule_execlist_descriptor),
        MACHINE_TEST(rule_execlist_unchanged_tail),
        MACHINE_TEST(rule_context_image),
        MACHINE_TEST(rule_context_restore_inhibit),
        MACHINE_TEST(rule_reset_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
