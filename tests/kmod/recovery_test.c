/* What goes wrong for one client leaves the others, and the module, whole. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gen9/registers.h"
#include "tests/kmod/client.h"

/* Work that is preempted and resumed around the trouble, and must not miss a step. */
struct bystander {
    struct client client;
    struct loop loop;
};

static void start_bystander(struct bystander *bystander)
{
    bystander->client = open_client();
    emit_increment(&bystander->client, bystander->client.results);
    bystander->loop = start_loop(&bystander->client, bystander->client.context, true);
    await_rounds(&bystander->loop);
}

static void check_bystander(struct bystander *bystander)
{
    await_rounds(&bystander->loop);
    assert_int_equal(stop_loop(&bystander->loop), 0);
    assert_int_equal(bystander->client.results[0], bystander->loop.state->rounds);
    close_client(&bystander->client);
}

/* The dead context refuses work, and a new one takes it. */
static void check_new_context(struct client *client)
{
    assert_int_equal(
        CALL(client, SUBMIT, submit, .context = client->context, .batch = end_batch(client)),
        ECANCELED);
    assert_int_equal(CALL(client, CONTEXT_DESTROY, context_destroy, .id = client->context), 0);
    client->context = create_context(client, DRM_CRULLER_PRIORITY_NORMAL);
    emit_store(client, client->results, 7);
    assert_int_equal(run(client), 0);
    assert_int_equal(client->results[0], 7);
    close_client(client);
}

static void a_fault_kills_one_context(void **state)
{
    struct bystander bystander;
    start_bystander(&bystander);
    struct client client = open_client();
    submit(&client, client.context, end_batch(&client));
    emit_store(&client, (void *)WILD_ADDRESS, 1);
    assert_int_equal(run(&client), EFAULT);
    assert_int_equal(client.status[client.context].completed, 1);
    assert_int_equal(client.status[client.context].fault_address, WILD_ADDRESS);
    check_new_context(&client);
    check_bystander(&bystander);
}

static void so_does_an_invalid_command(void **state)
{
    struct bystander bystander;
    start_bystander(&bystander);
    struct client client = open_client();
    *client.next++ = 0xffffffff;
    assert_int_equal(run(&client), EIO);
    check_new_context(&client);
    check_bystander(&bystander);
}

static void so_does_keeping_others_waiting(void **state)
{
    set_parameter("preempt_timeout_ms", "500");
    struct bystander bystander;
    start_bystander(&bystander);
    struct client client = open_client();
    double start = seconds();
    struct loop loop = start_loop(&client, client.context, false);
    uint64_t behind = submit(&client, client.context, end_batch(&client));
    assert_int_equal(finish(&client, client.context, loop.job), ETIMEDOUT);
    assert_true(seconds() - start > 0.45);
    assert_int_equal(finish(&client, client.context, behind), ETIMEDOUT);
    check_new_context(&client);
    check_bystander(&bystander);
}

/* What other tests have left is freed in the background. */
static uint64_t settled_locked_memory(const struct client *client)
{
    uint64_t locked;
    do {
        locked = usage(client, "cruller-device-locked");
        sleep_ms(300);
    } while (locked != usage(client, "cruller-device-locked"));
    return locked;
}

static void killing_a_process_frees_everything(void **state)
{
    struct client observer = open_client();
    uint64_t before = settled_locked_memory(&observer);
    for (int yields = 0; yields < 2; yields++) {
        observer.results[0] = 0;
        pid_t child = start_child();
        if (!child) {
            struct client client = open_client();
            uint32_t *pages = map_anonymous(4 * MIB);
            mirror(&client, pages, 4 * MIB, 0);
            emit_increment(&client, pages);
            emit_increment(&client, create_buffer(&client, 4 * MIB, 0));
            struct loop loop = start_loop(&client, client.context, yields);
            await_rounds(&loop);
            observer.results[0] = 1;
            pause();
        }
        AWAIT(observer.results[0]);
        assert_true(usage(&observer, "cruller-device-locked") > before + 4096);
        kill_child(child);
        AWAIT(usage(&observer, "cruller-device-locked") == before);
        assert_int_equal(run(&observer), 0);
    }
    close_client(&observer);
}

static void jobs_end_with_their_process_though_its_child_lives_on(void **state)
{
    struct client observer = open_client();
    pid_t parent = start_child();
    if (!parent) {
        struct client client = open_client();
        struct loop loop = start_loop(&client, client.context, true);
        await_rounds(&loop);
        if (!fork()) {
            observer.results[0] = 1;
            observer.results[1] = (uint32_t)finish(&client, loop.context, loop.job);
            _exit(0);
        }
        pause();
    }
    AWAIT(observer.results[0]);
    kill_child(parent);
    AWAIT(observer.results[1] == ECANCELED);
    close_client(&observer);
}

static void clients_cannot_reach_each_other(void **state)
{
    struct client owner = open_client(), other = open_client();
    owner.results[0] = 0x5ec2e7;
    emit_copy(&owner, &owner.results[1], &owner.results[0]);
    assert_int_equal(run(&owner), 0);

    /* The two are neighbours in the process, so this finds zeros or, at worst, a fault. */
    emit_copy(&other, other.results, owner.results);
    emit_store(&other, &owner.results[1], 1);
    int error = run(&other);
    assert_true(!error || error == EFAULT);
    assert_int_equal(other.results[0], 0);
    assert_int_equal(owner.results[1], 0x5ec2e7);
    close_client(&owner);
    close_client(&other);
}

static void batches_are_unprivileged(void **state)
{
    const uint32_t root = GEN9_RENDER_BASE + GEN9_ENGINE_PAGE_DIRECTORY(0);
    struct client client = open_client();
    client.results[0] = 0x1000;
    emit_register_access(&client, GEN9_MI_STORE_REGISTER_MEM, root, &client.results[1]);
    emit_register_access(&client, GEN9_MI_LOAD_REGISTER_MEM, root, &client.results[0]);
    emit_register_access(&client, GEN9_MI_STORE_REGISTER_MEM, root, &client.results[2]);
    emit_store(&client, &client.results[3], 1);
    assert_int_equal(run(&client), 0);
    assert_int_equal(client.results[2], client.results[1]);
    assert_int_equal(client.results[3], 1);
    close_client(&client);
}

static void the_shared_page_of_zeros_stays_zero(void **state)
{
    struct client client = open_client();
    emit_store(&client, (void *)DRM_CRULLER_ADDRESS_LIMIT, 1);
    emit_copy(&client, client.results, (void *)DRM_CRULLER_ADDRESS_LIMIT);
    client.results[0] = 2;
    assert_int_equal(run(&client), 0);
    assert_int_equal(client.results[0], 0);
    close_client(&client);
}

static void new_contexts_and_buffers_are_clean(void **state)
{
    struct client first = open_client();
    first.results[0] = 0x5ec2e7;
    emit_register_access(&first, GEN9_MI_LOAD_REGISTER_MEM, GEN9_CS_GENERAL(3), first.results);
    assert_int_equal(run(&first), 0);
    destroy_buffer(&first, memset(create_buffer(&first, MIB, 0), 0xff, MIB), MIB);

    struct client second = open_client();
    uint32_t *words = create_buffer(&second, MIB, 0);
    emit_register_access(&second, GEN9_MI_STORE_REGISTER_MEM, GEN9_CS_GENERAL(3), words);
    assert_int_equal(run(&second), 0);
    for (size_t i = 0; i < MIB / sizeof *words; i++)
        assert_true(!words[i]);
    emit_register_access(&first, GEN9_MI_STORE_REGISTER_MEM, GEN9_CS_GENERAL(3), first.results + 1);
    assert_int_equal(run(&first), 0);
    assert_int_equal(first.results[1], 0x5ec2e7);
    destroy_buffer(&second, words, MIB);
    close_client(&first);
    close_client(&second);
}

static void unbound_pages_are_out_of_reach_at_once(void **state)
{
    struct client client = open_client();
    volatile uint32_t *word = create_buffer(&client, PAGE, 0);
    emit_increment(&client, word);
    struct loop loop = start_loop(&client, client.context, false);
    await_rounds(&loop);
    assert_int_equal(CALL(&client, UNBIND, unbind, .address = (uintptr_t)word), 0);
    uint32_t last = *word;
    await_rounds(&loop);
    assert_int_equal(*word, last);
    assert_int_equal(stop_loop(&loop), 0);
    munmap((void *)word, PAGE);
    close_client(&client);
}

static void *wait_for_loop(void *loop_pointer)
{
    const struct loop *loop = loop_pointer;
    return (void *)(intptr_t)CALL(loop->client, WAIT, wait, .context = loop->context,
                                  .job = loop->job, .deadline_ns = -1);
}

static void unbinding_with_clients_open_is_safe(void **state)
{
    struct client client = open_client();
    uint32_t *pages = map_anonymous(MIB);
    mirror(&client, pages, MIB, 0);
    emit_increment(&client, pages);
    struct loop loop = start_loop(&client, client.context, false);
    pthread_t waiter;
    pthread_create(&waiter, NULL, wait_for_loop, &loop);
    await_rounds(&loop);
    sleep_ms(50);

    write_file(DEVICE_FOLDER "/driver/unbind", "0000:00:02.0");
    pthread_join(waiter, NULL);
    assert_int_equal(client.status[client.context].error, ENODEV);
    assert_int_equal(CALL(&client, QUERY, query, 0), ENODEV);
    client.results[1] = 1;
    munmap(pages, MIB);

    write_file("/sys/bus/pci/drivers_probe", "0000:00:02.0");
    struct bystander bystander;
    start_bystander(&bystander);
    close_client(&client);
    check_bystander(&bystander);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fault_kills_one_context),
        cmocka_unit_test(so_does_an_invalid_command),
        cmocka_unit_test(so_does_keeping_others_waiting),
        cmocka_unit_test(killing_a_process_frees_everything),
        cmocka_unit_test(jobs_end_with_their_process_though_its_child_lives_on),
        cmocka_unit_test(clients_cannot_reach_each_other),
        cmocka_unit_test(batches_are_unprivileged),
        cmocka_unit_test(the_shared_page_of_zeros_stays_zero),
        cmocka_unit_test(new_contexts_and_buffers_are_clean),
        cmocka_unit_test(unbound_pages_are_out_of_reach_at_once),
        cmocka_unit_test(unbinding_with_clients_open_is_safe),
    };
    return RUN_TESTS(tests, argv);
}
