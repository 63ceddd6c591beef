/*
 * Eight clients do random things, check every result, and are killed at random, while their memory
 * is swapped out and compacted. CRULLER_STRESS_SECONDS and CRULLER_STRESS_SEED vary the run.
 */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/kmod/client.h"
#include "tests/kmod/swap.h"

#define WORKERS 8
#define PAGES 32
#define SIZE (PAGES * PAGE)
#define PICK(seed, array) (array)[(size_t)rand_r(seed) % (sizeof(array) / sizeof *(array))]

struct worker {
    unsigned seed;
    struct client client;
    uint32_t *words; /* the first word of each page counts up to `expected` */
    bool mirrored;
    uint32_t expected;
};

static unsigned below(unsigned *seed, unsigned limit)
{
    return (unsigned)rand_r(seed) % limit;
}

static void replace_memory(struct worker *worker)
{
    if (worker->words)
        destroy_buffer(&worker->client, worker->words, SIZE);
    worker->mirrored = below(&worker->seed, 3);
    worker->words =
        worker->mirrored ? map_anonymous(SIZE) : create_buffer(&worker->client, SIZE, 0);
    if (worker->mirrored)
        mirror(&worker->client, worker->words, SIZE, 0);
    worker->expected = 0;
}

static void replace_context(struct worker *worker)
{
    struct client *client = &worker->client;
    assert_int_equal(CALL(client, CONTEXT_DESTROY, context_destroy, .id = client->context), 0);
    client->context = create_context(client, DRM_CRULLER_PRIORITY_NORMAL);
}

static void emit_round(struct worker *worker)
{
    for (size_t page = 0; page < PAGES; page++)
        emit_increment(&worker->client, &worker->words[page * PAGE_WORDS]);
}

static void check(struct worker *worker, uint32_t rounds)
{
    worker->expected += rounds;
    for (size_t page = 0; page < PAGES; page++)
        assert_int_equal(worker->words[page * PAGE_WORDS], worker->expected);
}

static void run_burst(struct worker *worker)
{
    uint32_t jobs = 1 + below(&worker->seed, 100);
    emit_round(worker);
    uint64_t batch = end_batch(&worker->client), last = 0;
    for (uint32_t i = 0; i < jobs; i++)
        last = submit(&worker->client, worker->client.context, batch);
    assert_int_equal(finish(&worker->client, worker->client.context, last), 0);
    check(worker, jobs);
}

static void disturb_a_loop(struct worker *worker)
{
    emit_round(worker);
    struct loop loop = start_loop(&worker->client, worker->client.context, true);
    await_rounds(&loop);
    if (below(&worker->seed, 2)) {
        madvise(worker->words, SIZE, MADV_PAGEOUT);
    } else {
        if (below(&worker->seed, 2))
            assert_int_equal(CALL(&worker->client, PIN, pin, 0), 0);
        pid_t child = start_child();
        if (!child)
            _exit(0);
        expect_success(child);
    }
    await_rounds(&loop);
    assert_int_equal(stop_loop(&loop), 0);
    check(worker, loop.state->rounds);
}

static void page_in(struct worker *worker)
{
    uint32_t *pages = map_anonymous(MIB),
             *word = pages + below(&worker->seed, MIB / 4 / 2) + MIB / 16;
    emit_miss(&worker->client, word, CRULLER_PAGING_WRITE);
    emit_increment(&worker->client, word);
    emit_round(worker);
    assert_int_equal(run_paging(&worker->client), 0);
    assert_int_equal(*word, 1);
    munmap(pages, MIB);
    check(worker, 1);
}

static void fault(struct worker *worker)
{
    emit_store(&worker->client, (void *)WILD_ADDRESS, 1);
    assert_int_equal(run(&worker->client), EFAULT);
    replace_context(worker);
}

/* It is cancelled, or now and then left for the module to notice. */
static void hang(struct worker *worker)
{
    struct loop loop = start_loop(&worker->client, worker->client.context, false);
    madvise(worker->words, SIZE, MADV_PAGEOUT);
    int error =
        CALL(&worker->client, WAIT, wait, .context = loop.context, .job = loop.job,
             .deadline_ns = (int64_t)((seconds() + (below(&worker->seed, 8) ? 0.02 : 2)) * 1e9));
    assert_true(error == ETIME || error == ECANCELED);
    replace_context(worker);
}

struct noise {
    const struct client *client;
    unsigned seed;
    uint64_t memory, batch;
};

static void *make_noise(void *argument)
{
    struct noise *noise = argument;
    const struct client *c = noise->client;
    unsigned *seed = &noise->seed;
    const uint64_t sizes[] = {0, 1, PAGE, PAGE, 3 * PAGE, SIZE, SIZE, 1ull << 40, -PAGE};
    const uint64_t places[] = {0, PAGE, 2 * MIB - PAGE, DRM_CRULLER_ADDRESS_LIMIT - PAGE, -PAGE};
    const uint64_t offsets[] = {0, 0, PAGE, noise->memory, noise->memory, -PAGE};
    for (int i = 0; i < 20; i++) {
        CALL(c, BUFFER_CREATE, buffer_create, .size = PICK(seed, sizes));
        CALL(c, BIND, bind, .address = PICK(seed, places), .size = PICK(seed, sizes),
             .offset = PICK(seed, offsets), .handle = below(seed, 3), .flags = below(seed, 4));
        CALL(c, CONTEXT_CREATE, context_create, .priority = below(seed, 4));
        CALL(c, SUBMIT, submit, .context = below(seed, 4), .flags = below(seed, 3),
             .batch = below(seed, 16) ? noise->batch : WILD_ADDRESS);
        CALL(c, WAIT, wait, .context = below(seed, 4), .job = below(seed, 4));
        CALL(c, PIN, pin, .flags = below(seed, 2));
        CALL(c, UNBIND, unbind, .address = PICK(seed, places));
        CALL(c, CONTEXT_DESTROY, context_destroy, .id = below(seed, 6));
        call(c, DRM_IOCTL_GEM_CLOSE, &(struct drm_gem_close){.handle = below(seed, 4)});
        madvise((void *)noise->memory, SIZE, MADV_DONTNEED);
    }
    return NULL;
}

/* Two threads race each other with plausible and implausible arguments, on a client of their own.
 */
static void race_ioctls(struct worker *worker)
{
    struct client client = open_client();
    void *memory = map_anonymous(SIZE);
    struct noise first = {&client, below(&worker->seed, RAND_MAX), (uintptr_t)memory,
                          end_batch(&client)};
    struct noise second = first;
    second.seed++;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, make_noise, &second), 0);
    make_noise(&first);
    pthread_join(thread, NULL);
    close_client(&client);
    munmap(memory, SIZE);
}

static pid_t start_worker(unsigned seed, volatile uint32_t *steps)
{
    static void (*const actions[])(struct worker *) = {
        run_burst,      run_burst,       run_burst,      run_burst,      disturb_a_loop,
        disturb_a_loop, disturb_a_loop,  replace_memory, replace_memory, page_in,
        page_in,        replace_context, fault,          hang,           race_ioctls,
    };
    pid_t child = start_child();
    if (child)
        return child;
    struct worker worker = {.seed = seed, .client = open_client()};
    replace_memory(&worker);
    for (;;) {
        PICK(&worker.seed, actions)(&worker);
        __atomic_add_fetch(steps, 1, __ATOMIC_RELAXED);
    }
}

/* Keeps reclaim busy, in a VM small enough for that to take little time. */
static pid_t start_hog(void)
{
    pid_t child = start_child();
    if (child)
        return child;
    size_t size = (size_t)sysconf(_SC_PHYS_PAGES) * PAGE;
    if (size > 1024 * MIB)
        pause();
    volatile char *pages = map_anonymous(size);
    for (size_t offset = 0;; offset = (offset + PAGE) % size)
        pages[offset]++;
}

static unsigned setting(const char *name, unsigned otherwise)
{
    const char *value = getenv(name);
    return value ? (unsigned)strtoul(value, NULL, 0) : otherwise;
}

static void survives_random_clients(void **state)
{
    unsigned seed = setting("CRULLER_STRESS_SEED", 1);
    struct client observer = open_client();
    uint64_t locked = usage(&observer, "cruller-device-locked");
    volatile uint32_t *steps = observer.results;
    pid_t workers[WORKERS];
    enable_swap();
    pid_t hog = start_hog();
    set_parameter("preempt_timeout_ms", "1500");
    for (int i = 0; i < WORKERS; i++)
        workers[i] = start_worker(below(&seed, RAND_MAX), steps);

    double end = seconds() + setting("CRULLER_STRESS_SECONDS", 10);
    while (seconds() < end || *steps < 100) {
        assert_true(seconds() < end + 120);
        sleep_ms(below(&seed, 600));
        unsigned victim = below(&seed, WORKERS);
        kill_child(workers[victim]);
        workers[victim] = start_worker(below(&seed, RAND_MAX), steps);
        if (!below(&seed, 8))
            write_file("/proc/sys/vm/compact_memory", "1");
    }
    for (int i = 0; i < WORKERS; i++)
        kill_child(workers[i]);
    kill_child(hog);
    print_message("%u steps\n", *steps);
    AWAIT(usage(&observer, "cruller-device-locked") <= locked);
    assert_int_equal(run(&observer), 0);
    close_client(&observer);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(survives_random_clients)};
    return RUN_TESTS(tests, argv);
}
