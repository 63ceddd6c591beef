/*
 * A suspend to RAM, in which the GPU loses all its state. The VM's files are gone afterwards, so
 * this is the last thing that runs in it.
 */
#include <sys/mman.h>

#include "tests/kmod/client.h"

static void jobs_survive_a_suspend(void **state)
{
    struct client client = open_client(), idle = open_client();
    uint32_t *count = map_anonymous(PAGE);
    mirror(&client, count, PAGE, 0);
    emit_increment(&client, count);
    struct loop loop = start_loop(&client, client.context, true);
    await_rounds(&loop);

    assert_int_equal(mlockall(MCL_CURRENT), 0);
    write_file("/sys/class/rtc/rtc0/wakealarm", "+3");
    write_file("/sys/power/mem_sleep", "deep");
    write_file("/sys/power/state", "mem");

    await_rounds(&loop);
    assert_int_equal(stop_loop(&loop), 0);
    assert_int_equal(*count, loop.state->rounds);
    emit_store(&idle, idle.results, 1);
    assert_int_equal(run(&idle), 0);
    assert_int_equal(idle.results[0], 1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(jobs_survive_a_suspend)};
    return RUN_TESTS(tests, argv);
}
