/* Walkers: which groups run, what they can reach, how they stop, and what is counted. */
#include "host/thread.h"
#include "sim/command/streamer.h"
#include "sim/dispatch/watchdog.h"
#include "tests/sim/rig.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MANY_GROUPS 400000

static void each_group_of_a_box_runs_once(void **state)
{
    count_at(ARENA_ADDRESS + DATA, 64, 64 * 16);
    emit_setup();
    uint32_t *walker = emit_launch(61);
    gen9_set(walker, GEN9_WALKER_START_X, 3);
    gen9_set(walker, GEN9_WALKER_START_Y, 2);
    gen9_set(walker, GEN9_WALKER_END_Y, 13);
    gen9_set(walker, GEN9_WALKER_START_Z, 1);
    gen9_set(walker, GEN9_WALKER_END_Z, 7);
    gen9_set(walker, GEN9_WALKER_THREADS_X_MINUS_1, 2);
    gen9_set(walker, GEN9_WALKER_RIGHT_MASK, 7);
    assert_int_equal(run_batch(), SIM_DONE);
    for (unsigned i = 0; i < 64 * 16 * 8; i++) {
        unsigned x = i % 64, y = i / 64 % 16, z = i / 64 / 16;
        bool inside = x >= 3 && x < 61 && y >= 2 && y < 13 && z >= 1 && z < 7;
        assert_int_equal(at(DATA)[i], inside ? 8 + 8 + 3 : 0);
    }
}

static void curbe_is_copied_when_loaded(void **state)
{
    emit_setup();
    uint32_t *load = emit(GEN9_MEDIA_CURBE_LOAD);
    gen9_set(load, GEN9_LOAD_OFFSET, PAYLOAD);
    gen9_set(load, GEN9_LOAD_LENGTH, 64);
    emit_store(ARENA_ADDRESS + PAYLOAD, 0);
    gen9_set(emit_launch(1), GEN9_WALKER_DATA_LENGTH, 0);
    assert_int_equal(run_batch(), SIM_DONE);
    assert_int_equal(*at(DATA), 1);
}

static void host_memory_is_out_of_reach(void **state)
{
    static _Alignas(4096) uint32_t page[1024];
    for (int mapped_read_only = 0; mapped_read_only <= 1; mapped_read_only++) {
        if (mapped_read_only)
            assert_int_equal(
                sim_space_map(rig.space, (uintptr_t)page, page, sizeof page, SIM_MAP_READ_ONLY), 0);
        count_at((uintptr_t)page, 0, 0);
        emit_setup();
        emit_launch(COUNT(page));
        emit_store((uintptr_t)page, 1);
        assert_int_equal(run_batch(), SIM_DONE);
        for (size_t i = 0; i < COUNT(page); i++)
            assert_int_equal(page[i], 0);
    }
}

static void access_stops_at_the_end_of_a_mapping(void **state)
{
    const uint64_t window = 0x7000;
    assert_int_equal(sim_space_map(rig.space, window, at(DATA), 4096, 0), 0);
    count_at(window, 0, 0);
    emit_setup();
    emit_launch(2048);
    uint32_t *copy = emit(GEN9_MI_COPY_MEM_MEM);
    gen9_set(copy, GEN9_COPY_SOURCE, window + 4096);
    gen9_set(copy, GEN9_COPY_DESTINATION, window);
    assert_int_equal(run_batch(), SIM_DONE);
    for (unsigned i = 0; i < 2048; i++)
        assert_int_equal(at(DATA)[i], i > 0 && i < 1024);
}

static void bad_mappings_are_refused(void **state)
{
    assert_int_equal(sim_space_map(rig.space, ARENA_ADDRESS - 4096, rig.arena, 8192, 0), -EEXIST);
    assert_int_equal(sim_space_map(rig.space, 100, rig.arena, 4096, 0), -EINVAL);
    assert_int_equal(sim_space_map(rig.space, (1ull << 48) - 4096, rig.arena, 8192, 0), -EINVAL);
    assert_int_equal(sim_space_unmap(rig.space, ARENA_ADDRESS + 4096), -ENOENT);
}

static void *cancel_once_started(void *unused)
{
    while (!*(volatile uint32_t *)at(DATA))
        usleep(100);
    usleep(10000);
    sim_context_cancel(rig.context);
    return unused;
}

static void cancel_stops_an_endless_kernel(void **state)
{
    pthread_t thread;
    load_endless_kernel();
    emit_setup();
    emit_store(ARENA_ADDRESS + DATA, 1);
    emit_launch(100);
    assert_int_equal(pthread_create(&thread, NULL, cancel_once_started, NULL), 0);
    assert_int_equal(run_batch(), SIM_CANCELLED);
    pthread_join(thread, NULL);
}

static void an_endless_kernel_hangs_its_context(void **state)
{
    setenv("CRULLER_SIM_HANG_SECONDS", "0.05", true);
    rig_become(0x5912);
    unsetenv("CRULLER_SIM_HANG_SECONDS");
    load_endless_kernel();
    emit_setup();
    emit_launch(100);
    assert_int_equal(run_batch(), SIM_HUNG);
    assert_reported("no work-group has finished in 0.05 s");
}

/* Lets a millisecond of CPU time pass, and then looks at a thread that has run `looks` times as
 * long as it takes to be looked at. */
static bool expires(struct watchdog *watchdog, uint64_t limit_ns, uint64_t looks, uint64_t progress)
{
    for (clock_t start = clock(); clock() - start <= CLOCKS_PER_SEC / 1000;)
        continue;
    return watchdog_expired(watchdog, limit_ns, looks * WATCHDOG_CYCLES, progress);
}

static void the_watchdog_needs_both_clocks_and_no_progress(void **state)
{
    const uint64_t limit = 4000000; /* a little more than one look's worth of cycles */
    struct watchdog slow = {0}, quick = {0}, advancing = {0}, successive = {0};
    for (uint64_t i = 1; i < 10; i++) {
        assert_false(expires(&slow, limit, i > 1 ? 2 : 1, 0));
        assert_false(expires(&advancing, limit, 1000 * i, i));
        assert_false(expires(&successive, limit, i % 2 ? 1 : 1000, 0));
    }
    assert_false(expires(&quick, NS_PER_SECOND, 1, 0));
    assert_false(expires(&quick, NS_PER_SECOND, 1000000, 0));
    assert_true(expires(&slow, limit, 3, 0));
}

/* A space that asks for preemption when a kernel first reaches the second page of DATA. */
static struct tripwire {
    struct address_space base;
    struct streamer *streamer;
    _Atomic bool armed;
} tripwire;

static struct span resolve_pages(struct address_space *space, uint64_t address, uint64_t wanted)
{
    uint64_t offset = (address - ARENA_ADDRESS) & ~UINT64_C(4095);
    if (offset >= ARENA_SIZE)
        return (struct span){0};
    if (offset == DATA + 4096 && tripwire.armed) {
        tripwire.armed = false;
        streamer_request_stop(tripwire.streamer, STREAMER_PREEMPT);
    }
    return (struct span){ARENA_ADDRESS + offset, 4096, rig.arena + offset, true};
}

static struct streamer *new_streamer(void)
{
    tripwire.base.resolve = resolve_pages;
    tripwire.streamer =
        streamer_create(rig.device, STREAMER_RENDER_BASE, &(struct streamer_hooks){0});
    return tripwire.streamer;
}

static void use_batch_as_ring(struct ring *ring)
{
    *ring = (struct ring){.ggtt = &tripwire.base,
                          .ppgtt = &tripwire.base,
                          .start = ARENA_ADDRESS + BATCH,
                          .size = 4096,
                          .tail = 4 * (rig.next - at(BATCH))};
}

static void preempted_walker_resumes_from_its_image(void **state)
{
    static uint8_t image[STREAMER_IMAGE_SIZE];
    struct ring ring;
    emit_register(GEN9_CS_PREEMPTION, GEN9_CS_PREEMPTION_LEVEL << 16 | GEN9_CS_PREEMPT_WORK_GROUP);
    emit_setup();
    emit_launch(MANY_GROUPS);
    use_batch_as_ring(&ring);

    struct streamer *streamer = new_streamer();
    tripwire.armed = true;
    assert_int_equal(streamer_run(streamer, &ring), STREAMER_PREEMPTED);
    assert_int_equal(at(DATA)[0], 1);
    assert_int_equal(at(DATA)[MANY_GROUPS - 1], 0);
    streamer_save(streamer, image);
    streamer_destroy(streamer);

    streamer = new_streamer();
    streamer_restore(streamer, image);
    assert_int_equal(streamer_run(streamer, &ring), STREAMER_IDLE);
    streamer_destroy(streamer);
    for (unsigned i = 0; i <= MANY_GROUPS; i++)
        assert_int_equal(at(DATA)[i], i < MANY_GROUPS);
}

static void command_level_preemption_waits_for_the_walker(void **state)
{
    struct ring ring;
    emit_register(GEN9_CS_PREEMPTION, GEN9_CS_PREEMPTION_LEVEL << 16 | GEN9_CS_PREEMPT_COMMAND);
    emit_setup();
    emit_launch(10000);
    emit_launch(10000);
    use_batch_as_ring(&ring);
    struct streamer *streamer = new_streamer();
    tripwire.armed = true;
    assert_int_equal(streamer_run(streamer, &ring), STREAMER_PREEMPTED);
    streamer_destroy(streamer);
    assert_int_equal(at(DATA)[0], 1);
    assert_int_equal(at(DATA)[9999], 1);
}

static void missing_entry_faults(void **state)
{
    struct ring ring;
    count_at(ARENA_ADDRESS + ARENA_SIZE, 0, 0);
    emit_setup();
    emit_launch(1);
    use_batch_as_ring(&ring);
    struct streamer *streamer = new_streamer();
    assert_int_equal(streamer_run(streamer, &ring), STREAMER_FAULTED);
    streamer_destroy(streamer);
}

static void statistics_are_a_line_for_each_launch(void **state)
{
    char path[32], text[512] = "";
    int file = memfd_create("statistics", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    setenv("CRULLER_SIM_STATS", path, true);
    rig_become(0x5912);
    emit_setup();
    emit_launch(1);
    emit_launch(5000);
    assert_int_equal(run_batch(), SIM_DONE);
    unsetenv("CRULLER_SIM_STATS");

    assert_true(read(file, text, sizeof text - 1) > 0);
    close(file);
    assert_ptr_equal(strstr(text, "{\"threads\": 1, \"instructions\": 10, \"issue_cycles\": "),
                     text);
    assert_non_null(
        strstr(text, "\"cache_lines\": 1}\n{\"threads\": 5000, \"instructions\": 50000,"));
    assert_non_null(strstr(text, "\"messages\": 10000, \"cache_lines\": 5000}\n"));
}

static void kernels_can_be_left_out(void **state)
{
    setenv("CRULLER_SIM_EXECUTE", "0", true);
    rig_become(0x5912);
    unsetenv("CRULLER_SIM_EXECUTE");
    emit_setup();
    emit_launch(1);
    emit_store(ARENA_ADDRESS + DATA + 4, 7);
    assert_int_equal(run_batch(), SIM_DONE);
    assert_memory_equal(at(DATA), ((uint32_t[]){0, 7}), 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(each_group_of_a_box_runs_once),
        RIG_TEST(curbe_is_copied_when_loaded),
        RIG_TEST(host_memory_is_out_of_reach),
        RIG_TEST(access_stops_at_the_end_of_a_mapping),
        RIG_TEST(bad_mappings_are_refused),
        RIG_TEST(cancel_stops_an_endless_kernel),
        RIG_TEST(an_endless_kernel_hangs_its_context),
        cmocka_unit_test(the_watchdog_needs_both_clocks_and_no_progress),
        RIG_TEST(preempted_walker_resumes_from_its_image),
        RIG_TEST(command_level_preemption_waits_for_the_walker),
        RIG_TEST(missing_entry_faults),
        RIG_TEST(statistics_are_a_line_for_each_launch),
        RIG_TEST(kernels_can_be_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
