/* Fair shares, priorities, and the events that trace them. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gen9/registers.h"
#include "tests/kmod/client.h"

#define MOST_LOOPS 8
#define SAMPLES 150

struct race {
    volatile int started, over;
    volatile uint32_t ticks[2][MOST_LOOPS]; /* for which each context has had the engine */
};

static uint64_t total_rounds(const struct loop *loops, int count)
{
    uint64_t rounds = 0;
    while (count--)
        rounds += loops[count].state->rounds;
    return rounds;
}

/* Spreads its loops over two files. Each keeps storing the hardware's own count of its time. */
static pid_t start_racer(struct race *race, int lane, int count)
{
    pid_t child = start_child();
    if (child)
        return child;
    struct client clients[2] = {open_client(), open_client()};
    struct loop loops[MOST_LOOPS];
    mirror(&clients[0], race, PAGE, 0);
    mirror(&clients[1], race, PAGE, 0);
    for (int i = 0; i < count; i++) {
        struct client *client = &clients[i % 2];
        emit_register_access(client, GEN9_MI_STORE_REGISTER_MEM,
                             GEN9_RENDER_BASE + GEN9_ENGINE_CONTEXT_TIMESTAMP,
                             &race->ticks[lane][i]);
        loops[i] = start_loop(client, create_context(client, DRM_CRULLER_PRIORITY_NORMAL), true);
    }
    for (int i = 0; i < count; i++)
        await_rounds(&loops[i]);
    __atomic_add_fetch(&race->started, 1, __ATOMIC_SEQ_CST);
    AWAIT(race->over);
    _exit(0);
}

/*
 * Shares are of time, since the simulator does less work in a slice while its host is busy. A busy
 * host also stretches single slices, which the scheduler then makes up for. So a process's gain is
 * taken between the means of the two halves of a race, and not between its two ends.
 */
static void expect_equal_shares(int first_loops, int second_loops)
{
    struct race *race = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t first = start_racer(race, 0, first_loops);
    AWAIT(race->started == 1);
    sleep_ms(300); /* having had the GPU to itself must not count against it */
    pid_t second = start_racer(race, 1, second_loops);
    AWAIT(race->started == 2);
    int64_t gains[2] = {0};
    for (int sample = 0; sample < SAMPLES; sample++, sleep_ms(20))
        for (int lane = 0; lane < 2; lane++)
            for (int i = 0; i < MOST_LOOPS; i++)
                gains[lane] += (sample < SAMPLES / 2 ? -1ll : 1ll) * race->ticks[lane][i];
    race->over = true;
    expect_success(first);
    expect_success(second);
    int64_t permille = 1000 * gains[0] / (gains[0] + gains[1]);
    print_message("the first process had %.1f%% of the time\n", (double)permille / 10);
    assert_in_range(permille, 450, 550);
    munmap(race, PAGE);
}

static void equal_clients_get_equal_shares(void **state)
{
    expect_equal_shares(1, 1);
}

static void more_contexts_get_no_greater_share(void **state)
{
    expect_equal_shares(1, MOST_LOOPS);
}

static void a_higher_priority_overtakes(void **state)
{
    struct client client = open_client();
    struct loop loops[3];
    for (uint32_t priority = 0; priority < 3; priority++) {
        loops[priority] = start_loop(&client, create_context(&client, priority), true);
        await_rounds(&loops[priority]);
        uint64_t below = total_rounds(loops, (int)priority);
        sleep_ms(100);
        assert_int_equal(total_rounds(loops, (int)priority), below);
    }
    for (int priority = 2; priority >= 0; priority--) {
        await_rounds(&loops[priority]);
        assert_int_equal(stop_loop(&loops[priority]), 0);
    }
    close_client(&client);
}

static void a_job_that_yields_may_run_for_ever(void **state)
{
    set_parameter("preempt_timeout_ms", "500");
    struct client client = open_client(), rival = open_client();
    struct loop loop = start_loop(&client, client.context, true);
    for (double end = seconds() + 1.5; seconds() < end;)
        assert_int_equal(run(&rival), 0);
    await_rounds(&loop);
    assert_int_equal(stop_loop(&loop), 0);
    close_client(&client);
    close_client(&rival);
}

static void so_may_one_that_keeps_nobody_waiting(void **state)
{
    set_parameter("preempt_timeout_ms", "50");
    struct client client = open_client();
    struct loop loop = start_loop(&client, client.context, false);
    sleep_ms(500);
    await_rounds(&loop);
    assert_int_equal(stop_loop(&loop), 0);
    close_client(&client);
}

/* The events of one client's first context, each followed by a space. */
static void read_events(const struct client *client, char *events, size_t size)
{
    char wanted[64], line[256];
    snprintf(wanted, sizeof wanted, ": client=%ju context=1 ", usage(client, "drm-client-id"));
    FILE *trace = fopen(TRACING "trace", "re");
    assert_non_null(trace);
    *events = '\0';
    while (fgets(line, sizeof line, trace)) {
        char *name = strstr(line, ": cruller_"), *end = strstr(line, wanted);
        if (name && end)
            snprintf(events + strlen(events), size - strlen(events), "%.*s ",
                     (int)(end - name - 10), name + 10);
    }
    fclose(trace);
}

static void ftrace_shows_the_life_of_a_job(void **state)
{
    struct client client = open_client();
    uint32_t urgent = create_context(&client, DRM_CRULLER_PRIORITY_HIGH);
    start_tracing();
    struct loop loop = start_loop(&client, client.context, true);
    await_rounds(&loop);
    assert_int_equal(finish(&client, urgent, submit(&client, urgent, end_batch(&client))), 0);
    assert_int_equal(stop_loop(&loop), 0);
    emit_store(&client, (void *)WILD_ADDRESS, 1);
    assert_int_equal(run(&client), EFAULT);

    char events[512];
    read_events(&client, events, sizeof events);
    assert_string_equal(events, "job_queued job_running job_preempted job_running job_done "
                                "job_queued job_running fault reset ");
    close_client(&client);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_clients_get_equal_shares),
        cmocka_unit_test(more_contexts_get_no_greater_share),
        cmocka_unit_test(a_higher_priority_overtakes),
        cmocka_unit_test(a_job_that_yields_may_run_for_ever),
        cmocka_unit_test(so_may_one_that_keeps_nobody_waiting),
        cmocka_unit_test(ftrace_shows_the_life_of_a_job),
    };
    return RUN_TESTS(tests, argv);
}
