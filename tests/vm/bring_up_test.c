/* Power, workarounds and the firmware console: what a driver owes the GPU before it runs a kernel.
 */
#include "sim/pci/config.h"
#include "sim/pci/display.h"
#include "tests/vm/machine.h"

#define CONSOLE_TEST(test) \
    cmocka_unit_test_setup_teardown(test, machine_start_with_console, machine_stop)

static void launch(struct context context, bool privileged)
{
    emit_launch(&context, begin_batch(&context, privileged), 4);
    run(&context);
}

static void a_right_driver_draws_no_report(void **state)
{
    launch(make_context(GEN9_RENDER_BASE), false);
    reset_gpu(GEN9_RESET_RENDER);
    start_engine(GEN9_RENDER_BASE);
    launch(make_context(GEN9_RENDER_BASE), false);
}

static void rule_forcewake(void **state)
{
    write_register(GEN9_FORCEWAKE_RENDER, GEN9_MASKED_CLEAR(GEN9_FORCEWAKE_KERNEL));
    write_register(RENDER(STATUS_PAGE), 0);
    expect_report("forcewake: write to register 0x2080");

    write_register(GEN9_FORCEWAKE_RENDER, GEN9_MASKED_SET(GEN9_FORCEWAKE_KERNEL));
    assert_int_equal(read_register(RENDER(STATUS_PAGE)), 0);
    expect_report("forcewake: read of register 0x2080");

    AWAIT(read_register(GEN9_FORCEWAKE_RENDER_ACK));
    assert_int_equal(read_register(RENDER(STATUS_PAGE)), machine.status_page);
}

static void rule_clock_request(void **state)
{
    write_register(GEN9_CLOCK_REQUEST, 0);
    launch(make_context(GEN9_RENDER_BASE), false);
    expect_report("clock-request");
}

static void rule_context_workaround(void **state)
{
    struct context context = make_context(GEN9_RENDER_BASE);
    emit_register(&context.next, GEN9_DATA_PORT_CHICKEN,
                  GEN9_MASKED_CLEAR(GEN9_DATA_PORT_NON_COHERENT));
    launch(context, false);
    expect_report("context-workaround: launch without WaForceEnableNonCoherent");
}

static void rule_engine_workaround(void **state)
{
    reset_gpu(GEN9_RESET_RENDER);
    uint32_t after_reset = read_register(GEN9_L3_QUEUE_CONTROL);
    start_engine(GEN9_RENDER_BASE);
    write_register(GEN9_L3_QUEUE_CONTROL, after_reset);
    launch(make_context(GEN9_RENDER_BASE), false);
    expect_report("engine-workaround: launch without no-L3-atomics");
    expect_report("engine-workaround: launch without WaOCLCoherentLineFlush");
}

static void rule_gt_workaround(void **state)
{
    reset_gpu(GEN9_RESET_FULL);
    start_engine(GEN9_RENDER_BASE);
    launch(make_context(GEN9_RENDER_BASE), false);
    expect_report("gt-workaround");
}

static void rule_clear_between_contexts(void **state)
{
    struct context context = make_context(GEN9_RENDER_BASE);
    context.state[GEN9_IMAGE_INDIRECT_CONTEXT] = 0;
    launch(context, false);
    expect_report("clear-between-contexts");
}

static void rule_privileged_launch(void **state)
{
    launch(make_context(GEN9_RENDER_BASE), true);
    expect_report("privileged-launch");
}

static void rule_power_state(void **state)
{
    gpu_write_config(machine.gpu, CONFIG_POWER + PCI_PM_CTRL, 2, PCI_PM_CTRL_STATE_MASK);
    assert_int_equal(read_register(RENDER(STATUS_PAGE)), UINT32_MAX);
    expect_report("power-state");
    gpu_write_config(machine.gpu, CONFIG_POWER + PCI_PM_CTRL, 2, 0);
    assert_int_equal(read_register(RENDER(STATUS_PAGE)), machine.status_page);
}

static void a_loss_of_power_loses_everything(void **state)
{
    gpu_power_cycle(machine.gpu);
    assert_int_equal(gpu_read_config(machine.gpu, PCI_COMMAND, 2), 0);
    gpu_write_config(machine.gpu, PCI_BASE_ADDRESS_0, 4, REGISTER_WINDOW);
    assert_int_equal(read_register(GEN9_FORCEWAKE_RENDER_ACK), 0);
    assert_int_equal(read_register(GEN9_GGTT_OFFSET + machine.status_page / GEN9_PAGE_SIZE * 8), 0);
}

static void rule_firmware_console(void **state)
{
    write_ggtt(GEN9_PAGE_SIZE, 0);
    expect_report("firmware-console: write to GGTT entry 1:");
    write_ggtt(0x10000000, STOLEN_BASE | GEN9_PTE_PRESENT);
    expect_report("firmware-console: write to GGTT entry 65536:");
    write_register(0x70180, 0);
    expect_report("firmware-console: write to register");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONSOLE_TEST(a_right_driver_draws_no_report),
        MACHINE_TEST(rule_forcewake),
        MACHINE_TEST(rule_clock_request),
        MACHINE_TEST(rule_context_workaround),
        MACHINE_TEST(rule_engine_workaround),
        MACHINE_TEST(rule_gt_workaround),
        MACHINE_TEST(rule_clear_between_contexts),
        MACHINE_TEST(rule_privileged_launch),
        MACHINE_TEST(rule_power_state),
        MACHINE_TEST(a_loss_of_power_loses_everything),
        CONSOLE_TEST(rule_firmware_console),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
