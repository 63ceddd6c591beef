/* Page tables, the TLB, faults and privilege. */
#include "sim/pci/config.h"
#include "tests/vm/machine.h"

#define ADDRESS 0xabcdef200000ull
#define NEIGHBOUR (ADDRESS + GEN9_PAGE_SIZE)

static void stores_go_through_pages_of_each_size(void **state)
{
    struct context context = make_context(GEN9_RENDER_BASE);
    uint32_t small = map_pages(&context, ADDRESS, 1);
    uint32_t large = (allocate(1024) + 0x1fffff) & -0x200000;
    *ppgtt_entry(&context, 0x200000, 1) = (RAM_BASE + large) | WRITABLE | GEN9_PDE_2M_PAGE;
    *ppgtt_entry(&context, 0x410000, 0) = (RAM_BASE + large) | WRITABLE;
    *ppgtt_entry(&context, 0x410000, 1) |= GEN9_PDE_64K_PAGES;
    emit_store(&context.next, false, ADDRESS + 4, 1);
    emit_store(&context.next, false, 0x200000 + 0x123454, 2);
    emit_store(&context.next, false, 0x410000 + 0xd008, 3);
    run(&context);
    assert_int_equal(load(small + 4), 1);
    assert_int_equal(load(large + 0x123454), 2);
    assert_int_equal(load(large + 0xd008), 3);
}

static void a_read_only_page_is_not_written(void **state)
{
    struct context context = make_context(GEN9_RENDER_BASE);
    uint32_t page = map_pages(&context, ADDRESS, 1);
    *ppgtt_entry(&context, ADDRESS, 0) &= ~GEN9_PTE_WRITABLE;
    emit_store(&context.next, false, ADDRESS, 1);
    run(&context);
    assert_int_equal(load(page), 0);
}

static void the_aperture_shows_the_ggtt(void **state)
{
    uint32_t page = allocate(1);
    gpu_write(machine.gpu, APERTURE_WINDOW + page + 8, 8, 0x1122334455667788);
    assert_int_equal(load(page + 12), 0x11223344);
    assert_int_equal(gpu_read(machine.gpu, APERTURE_WINDOW + page + 9, 1), 0x77);
}

enum invalidation {
    NONE,
    UNFINISHED,
    BY_REGISTER,
    BY_COMMAND
};

/* Touches a page, moves its neighbour, and says whether a store then finds the new place. */
static bool sees_new_neighbour(enum invalidation invalidation)
{
    struct context context = make_context(GEN9_RENDER_BASE);
    uint32_t old = map_pages(&context, ADDRESS, 2), gate = allocate(1);
    emit_store(&context.next, false, ADDRESS, 1);
    emit_wait(&context.next, gate);
    if (invalidation == BY_COMMAND)
        emit_pipe_control(&context.next, GEN9_PC_TLB_INVALIDATE | GEN9_PC_CS_STALL);
    emit_store(&context.next, false, NEIGHBOUR, 1);
    submit(GEN9_RENDER_BASE, describe(&context), 0);
    expect_status(GEN9_STATUS_IDLE_TO_ACTIVE, NULL);
    AWAIT(load(old));

    uint32_t new = map_pages(&context, NEIGHBOUR, 1);
    if (invalidation == UNFINISHED || invalidation == BY_REGISTER)
        write_register(GEN9_RENDER_TLB_INVALIDATE, 1);
    if (invalidation == BY_REGISTER)
        AWAIT(!read_register(GEN9_RENDER_TLB_INVALIDATE));
    store(gate, 1);
    expect_status(GEN9_STATUS_COMPLETE | GEN9_STATUS_ACTIVE_TO_IDLE, &context);
    assert_int_equal(load(new) + load(old + GEN9_PAGE_SIZE), 1);
    return load(new);
}

static void the_tlb_is_stale_until_an_invalidation_has_finished(void **state)
{
    assert_false(sees_new_neighbour(NONE));
    assert_true(sees_new_neighbour(BY_REGISTER));
    assert_true(sees_new_neighbour(BY_COMMAND));
    assert_false(sees_new_neighbour(UNFINISHED));
}

static void a_context_switch_invalidates_the_tlb(void **state)
{
    struct context context = make_context(GEN9_RENDER_BASE);
    for (unsigned round = 0; round < 2; round++) {
        uint32_t page = map_pages(&context, ADDRESS, 1);
        emit_store(&context.next, false, ADDRESS, 1);
        run(&context);
        assert_int_equal(load(page), 1);
    }
}

static void a_missing_entry_hangs_the_context_for_good(void **state)
{
    for (unsigned level = 0; level < GEN9_PPGTT_LEVELS; level++) {
        struct context context = make_context(GEN9_RENDER_BASE);
        uint32_t page = map_pages(&context, ADDRESS, 1);
        *ppgtt_entry(&context, ADDRESS, level) &= ~GEN9_PTE_PRESENT;
        emit_store(&context.next, false, ADDRESS, 1);
        submit(GEN9_RENDER_BASE, describe(&context), 0);
        AWAIT(read_register(GEN9_FAULT));
        assert_int_equal(read_register(GEN9_FAULT),
                         level << GEN9_FAULT_TYPE_SHIFT | GEN9_FAULT_VALID);
        assert_int_equal(read_register(GEN9_FAULT_ADDRESS_LOW), 0xbcdef200);
        assert_int_equal(read_register(GEN9_FAULT_ADDRESS_HIGH), 0xa);

        *ppgtt_entry(&context, ADDRESS, level) |= GEN9_PTE_PRESENT;
        write_register(GEN9_RENDER_TLB_INVALIDATE, 1);
        AWAIT(!read_register(GEN9_RENDER_TLB_INVALIDATE));
        write_register(GEN9_FAULT, 0);
        for (unsigned i = 0; i < 50; i++)
            pause_briefly();
        assert_int_equal(load(page), 0);
        reset_gpu(GEN9_RESET_RENDER);
        start_engine(GEN9_RENDER_BASE);
    }
}

static void a_user_batch_reaches_only_what_is_opened_to_it(void **state)
{
    struct context context = make_context(GEN9_RENDER_BASE);
    uint32_t secret = allocate(1), *batch = begin_batch(&context, false);
    write_register(RENDER(UNPRIVILEGED(5)), GEN9_PAT_HIGH);
    emit_store(&batch, true, secret, 1);
    emit_register(&batch, GEN9_PAT_LOW, 1);
    emit_register(&batch, GEN9_PAT_HIGH, 1);
    gen9_emit(&batch, GEN9_MI_BATCH_BUFFER_END);
    run(&context);
    expect_report("privileged-command");
    assert_int_equal(load(secret), 0);
    assert_int_equal(read_register(GEN9_PAT_LOW), 0);
    assert_int_equal(read_register(GEN9_PAT_HIGH), 1);
    assert_int_equal(read_register(RENDER(ERROR_IDENTITY)), GEN9_ERROR_PRIVILEGE);
}

static void rule_blitter_exposed(void **state)
{
    struct context context = make_context(GEN9_BLITTER_BASE);
    uint32_t *batch = begin_batch(&context, false);
    emit_register(&batch, GEN9_PAT_LOW, 1);
    gen9_emit(&batch, GEN9_MI_BATCH_BUFFER_END);
    start_engine(GEN9_BLITTER_BASE);
    submit(GEN9_BLITTER_BASE, describe(&context), 0);
    expect_report("blitter-exposed");
    AWAIT(read_register(GEN9_PAT_LOW) == 1);
}

static void rule_dma_address(void **state)
{
    struct context context = make_context(GEN9_RENDER_BASE);
    *ppgtt_entry(&context, ADDRESS, 0) = (RAM_BASE - GEN9_PAGE_SIZE) | WRITABLE;
    emit_store(&context.next, false, ADDRESS, 1);
    submit(GEN9_RENDER_BASE, describe(&context), 0);
    expect_report("dma-address");
    AWAIT(read_register(GEN9_FAULT));
}

/* Maps all of RAM at its own address, by one large page, and a page of it at another. */
static uint64_t *start_iommu(uint64_t bus_address, uint32_t page)
{
    const uint64_t both = 3, large = 1 << 7;
    uint32_t tables = allocate(5);
    uint64_t(*table)[GEN9_PPGTT_ENTRIES] = (void *)memory_at(tables);
    uint64_t first = RAM_BASE + tables;
    table[0][0] = (first + GEN9_PAGE_SIZE) | 1;
    table[1][32] = (first + 2 * GEN9_PAGE_SIZE) | 1;
    table[1][33] = 1; /* three levels */
    table[2][RAM_BASE >> 30] = RAM_BASE | large | both;
    table[2][0] = (first + 3 * GEN9_PAGE_SIZE) | both;
    table[3][0] = (first + 4 * GEN9_PAGE_SIZE) | both;
    table[4][bus_address / GEN9_PAGE_SIZE] = (RAM_BASE + page) | both;
    gpu_set_iommu(machine.gpu, first);
    return &table[4][bus_address / GEN9_PAGE_SIZE];
}

static void an_iommu_translates_and_protects(void **state)
{
    struct context context = make_context(GEN9_RENDER_BASE);
    uint32_t page = allocate(1);
    uint64_t *mapping = start_iommu(0x5000, page);
    *ppgtt_entry(&context, ADDRESS, 0) = 0x5000 | WRITABLE;
    for (uint32_t round = 1; round <= 2; round++) {
        emit_store(&context.next, false, ADDRESS, round);
        run(&context);
        assert_int_equal(load(page), 1);
        *mapping &= ~(uint64_t)2; /* read-only */
    }
    *mapping = 0;
    emit_store(&context.next, false, ADDRESS, 3);
    submit(GEN9_RENDER_BASE, describe(&context), 0);
    expect_report("dma-address: page 0x5000");
}

static void rule_bus_master(void **state)
{
    struct context context = make_context(GEN9_RENDER_BASE);
    gpu_write_config(machine.gpu, PCI_COMMAND, 2, PCI_COMMAND_MEMORY);
    submit(GEN9_RENDER_BASE, describe(&context), 0);
    expect_report("bus-master");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(stores_go_through_pages_of_each_size),
        MACHINE_TEST(a_read_only_page_is_not_written),
        MACHINE_TEST(the_aperture_shows_the_ggtt),
        MACHINE_TEST(the_tlb_is_stale_until_an_invalidation_has_finished),
        MACHINE_TEST(a_context_switch_invalidates_the_tlb),
        MACHINE_TEST(a_missing_entry_hangs_the_context_for_good),
        MACHINE_TEST(a_user_batch_reaches_only_what_is_opened_to_it),
        MACHINE_TEST(rule_blitter_exposed),
        MACHINE_TEST(rule_dma_address),
        MACHINE_TEST(an_iommu_translates_and_protects),
        MACHINE_TEST(rule_bus_master),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
