/*
 * Mirrored memory stays right whatever happens to it under a running job. The job adds one to a
 * word of each page in each round, so a single lost write shows in the end. Each case runs with a
 * job that yields, and with one that does not.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/kmod/client.h"
#include "tests/kmod/swap.h"

#define PAGES 1024 /* two chunks, and room for a huge page */
#define SIZE (PAGES * PAGE)
#define MADV_COLLAPSE_NUMBER 25

struct job {
    struct client client;
    struct loop loop;
    uint32_t *words;
};

static void start_job_on(struct job *job, uint32_t *words, bool yields)
{
    /* A busy host must not make the one kind of job look like the other. */
    set_parameter("evict_wait_ms", yields ? "10000" : "20");
    job->client = open_client();
    job->words = words;
    mirror(&job->client, words, SIZE, 0);
    for (size_t page = 0; page < PAGES; page++)
        emit_increment(&job->client, &words[page * PAGE_WORDS]);
    job->loop = start_loop(&job->client, job->client.context, yields);
    await_rounds(&job->loop);
}

static void start_job(struct job *job, bool yields)
{
    uint32_t *words = map_anonymous(2 * SIZE);
    munmap((char *)words + SIZE, SIZE);
    madvise(words, SIZE, MADV_NOHUGEPAGE);
    start_job_on(job, words, yields);
}

static void end_job(struct job *job)
{
    close_client(&job->client);
    munmap(job->words, SIZE);
}

static void check_job(struct job *job)
{
    await_rounds(&job->loop);
    assert_int_equal(stop_loop(&job->loop), 0);
    for (size_t page = 0; page < PAGES; page++)
        assert_int_equal(job->words[page * PAGE_WORDS], job->loop.state->rounds);
    AWAIT(usage(&job->client, "cruller-pinned") == 0);
    end_job(job);
}

static void expect_invalidations(const struct job *job)
{
    assert_true(usage(&job->client, "cruller-invalidations") > 0);
}

static void write_every_page(const struct job *job)
{
    for (size_t page = 0; page < PAGES; page++)
        job->words[page * PAGE_WORDS + 64]++;
}

/* The page frame under an address, or 0 if there is none. */
static uint64_t frame_of(const void *address)
{
    uint64_t entry = 0;
    int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    assert_int_equal(pread(pagemap, &entry, 8, (off_t)((uintptr_t)address / PAGE * 8)), 8);
    close(pagemap);
    return entry >> 63 ? entry & ((1ull << 55) - 1) : 0;
}

static void pages_come_in_at_submission_and_stay_unpinned(void **state)
{
    struct client client = open_client();
    uint32_t *words = map_anonymous(SIZE);
    madvise(words, SIZE, MADV_NOHUGEPAGE);
    mirror(&client, words, SIZE, 0);
    assert_int_equal(frame_of(words), 0);
    for (uint32_t i = 1; i <= 5; i++) {
        emit_increment(&client, words);
        assert_int_equal(run(&client), 0);
        assert_int_equal(words[0], i);
        assert_int_equal(usage(&client, "cruller-walked-pages"), PAGES);
    }
    assert_int_equal(usage(&client, "cruller-pinned"), 0);

    /* Only what has changed is walked again. */
    assert_int_equal(madvise(words, PAGE, MADV_DONTNEED), 0);
    emit_increment(&client, words);
    assert_int_equal(run(&client), 0);
    assert_int_equal(words[0], 1);
    assert_int_equal(usage(&client, "cruller-walked-pages"), PAGES + 1);
    close_client(&client);
    munmap(words, SIZE);
}

static void fork_and_write(struct job *job)
{
    pid_t child = start_child();
    if (!child) {
        memset(job->words, 0xff, SIZE);
        _exit(0);
    }
    write_every_page(job);
    expect_success(child);
}

static void survives_fork(void **state)
{
    struct job job;
    start_job(&job, true);
    for (int i = 0; i < 3; i++) {
        fork_and_write(&job);
        await_rounds(&job.loop);
    }
    expect_invalidations(&job);
    assert_true(usage(&job.client, "cruller-restores") > 0);
    check_job(&job);

    /* Some of its pages are held by the time that they are pinned. */
    enable_swap();
    start_job(&job, false);
    assert_int_equal(madvise(job.words, SIZE / 4, MADV_PAGEOUT), 0);
    assert_int_equal(CALL(&job.client, PIN, pin, 0), 0);
    assert_int_equal(usage(&job.client, "cruller-pinned"), SIZE / 1024);
    fork_and_write(&job);
    check_job(&job);
}

static void an_unannounced_fork_never_loses_results_quietly(void **state)
{
    struct job job;
    start_job(&job, false);
    pid_t child = start_child();
    if (!child)
        _exit(0);
    expect_success(child);
    check_job(&job);

    start_job(&job, false);
    fork_and_write(&job);
    assert_int_equal(stop_loop(&job.loop), ESTALE);
    end_job(&job);
}

static void survives_swap(void **state)
{
    enable_swap();
    for (int yields = 0; yields < 2; yields++) {
        struct job job;
        start_job(&job, yields);
        uint64_t before = pages_swapped_out();
        for (int i = 0; i < 2; i++) {
            assert_int_equal(madvise(job.words, SIZE, MADV_PAGEOUT), 0);
            await_rounds(&job.loop);
            write_every_page(&job);
        }
        assert_true(!yields || pages_swapped_out() > before);
        expect_invalidations(&job);
        check_job(&job);
    }
}

/* Results that the CPU has never looked at must reach swap too. */
static void finished_results_survive_swap(void **state)
{
    enable_swap();
    for (int yields = 0; yields < 2; yields++) {
        struct job job;
        start_job(&job, yields);
        assert_int_equal(madvise(job.words, SIZE, MADV_PAGEOUT), 0);
        await_rounds(&job.loop);
        assert_int_equal(stop_loop(&job.loop), 0);
        AWAIT(usage(&job.client, "cruller-pinned") == 0);
        assert_int_equal(madvise(job.words, SIZE, MADV_PAGEOUT), 0);
        assert_int_equal(frame_of(job.words), 0);
        for (size_t page = 0; page < PAGES; page++)
            assert_int_equal(job.words[page * PAGE_WORDS], job.loop.state->rounds);
        end_job(&job);
    }
}

/*
 * The CPU may map a page writable and yet clean. The GPU's writes set no dirty bit, so the module
 * must, or reclaim would take the page for unchanged and drop it.
 */
static void check_writes_to_clean_pages(uint32_t *words)
{
    enable_swap();
    struct client client = open_client();
    mirror(&client, words, SIZE, 0);
    for (uint32_t page = 0; page < PAGES; page++)
        emit_store(&client, &words[page * PAGE_WORDS], page + 2);
    assert_int_equal(run(&client), 0);
    assert_int_equal(madvise(words, SIZE, MADV_PAGEOUT), 0);
    for (uint32_t page = 0; page < PAGES; page++)
        assert_int_equal(words[page * PAGE_WORDS], page + 2);
    close_client(&client);
    munmap(words, SIZE);
}

static void keeps_writes_to_lazily_freed_pages(void **state)
{
    uint32_t *words = map_anonymous(SIZE);
    assert_int_equal(madvise(memset(words, 1, SIZE), SIZE, MADV_FREE), 0);
    check_writes_to_clean_pages(words);
}

static void keeps_writes_to_shared_pages_that_were_only_read(void **state)
{
    uint32_t *words = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(madvise(words, SIZE, MADV_POPULATE_READ), 0);
    check_writes_to_clean_pages(words);
}

static void survives_compaction(void **state)
{
    for (int yields = 0; yields < 2; yields++) {
        /* Pages that alternate with free ones are the ones that compaction moves. */
        uint32_t *words = map_anonymous(SIZE), *gaps = map_anonymous(SIZE);
        madvise(words, SIZE, MADV_NOHUGEPAGE);
        madvise(gaps, SIZE, MADV_NOHUGEPAGE);
        for (size_t page = 0; page < PAGES; page++)
            words[page * PAGE_WORDS] = gaps[page * PAGE_WORDS] = 0;
        munmap(gaps, SIZE);
        struct job job;
        start_job_on(&job, words, yields);
        write_file("/proc/sys/vm/compact_memory", "1");
        await_rounds(&job.loop);

        /* Collapsing into a huge page moves them for certain, unless they are held. */
        uint32_t *middle = words + SIZE / 2 / sizeof *words - 1;
        uint64_t frame = frame_of(middle);
        madvise(words, SIZE, MADV_HUGEPAGE);
        madvise(words, SIZE, MADV_COLLAPSE_NUMBER);
        await_rounds(&job.loop);
        assert_int_equal(frame_of(middle) != frame, yields);
        expect_invalidations(&job);
        check_job(&job);
    }
}

static void survives_mprotect(void **state)
{
    struct job job;
    start_job(&job, true);
    for (int i = 0; i < 4; i++) {
        assert_int_equal(mprotect(job.words, SIZE, i % 2 ? PROT_NONE : PROT_READ), 0);
        sleep_ms(30);
        assert_int_equal(mprotect(job.words, SIZE, PROT_READ | PROT_WRITE), 0);
        await_rounds(&job.loop);
    }
    expect_invalidations(&job);
    check_job(&job);

    start_job(&job, false);
    assert_int_equal(mprotect(job.words, SIZE, PROT_READ | PROT_WRITE | PROT_EXEC), 0);
    check_job(&job);
}

static void survives_mremap(void **state)
{
    for (int yields = 0; yields < 2; yields++) {
        struct job job;
        uint32_t *words = map_anonymous(3 * SIZE);
        start_job_on(&job, words, yields);
        char *tail = (char *)words + SIZE;
        /* Shrinks the mapping, grows it, and moves its unmirrored end away. */
        assert_ptr_equal(mremap(words, 3 * SIZE, SIZE, 0), words);
        assert_ptr_equal(mremap(words, SIZE, 2 * SIZE, 0), words);
        tail[0] = 1;
        assert_ptr_equal(mremap(tail, SIZE, SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, tail + SIZE),
                         tail + SIZE);
        munmap(tail + SIZE, SIZE);
        check_job(&job);
    }
}

static void follows_madvise(void **state)
{
    struct job job;
    start_job(&job, true);
    assert_int_equal(madvise(job.words, SIZE, MADV_COLD), 0);
    assert_int_equal(madvise(job.words, PAGE, MADV_DONTNEED), 0);
    await_rounds(&job.loop);
    assert_int_equal(stop_loop(&job.loop), 0);
    assert_in_range(job.words[0], 1, job.loop.state->rounds - 2);
    assert_int_equal(job.words[PAGE_WORDS], job.loop.state->rounds);
    end_job(&job);
}

/* What is mapped in its place is not written either. */
#define THRASHED_SIZE (32 * MIB)

static _Atomic bool thrashing;

static void *discard_again_and_again(void *pages)
{
    for (; thrashing; usleep(200))
        madvise(pages, THRASHED_SIZE, MADV_DONTNEED);
    return NULL;
}

/* The thread outranks the module's worker, so it breaks into each restore. */
static void a_process_that_keeps_losing_pages_is_pinned(void **state)
{
    struct job job;
    start_job(&job, true);
    void *pages = map_anonymous(THRASHED_SIZE);
    madvise(pages, THRASHED_SIZE, MADV_NOHUGEPAGE);
    mirror(&job.client, pages, THRASHED_SIZE, 0);
    submit(&job.client, job.client.context, end_batch(&job.client));

    pthread_t thread;
    thrashing = true;
    assert_int_equal(pthread_create(&thread, NULL, discard_again_and_again, pages), 0);
    assert_int_equal(pthread_setschedparam(thread, SCHED_FIFO, &(struct sched_param){1}), 0);
    AWAIT(usage(&job.client, "cruller-pinned") == (SIZE + THRASHED_SIZE) / 1024);
    await_rounds(&job.loop);
    thrashing = false;
    pthread_join(thread, NULL);
    check_job(&job);
    munmap(pages, THRASHED_SIZE);
}

static void munmap_fails_that_context_alone(void **state)
{
    for (int yields = 0; yields < 2; yields++) {
        struct job job, other;
        start_job(&job, yields);
        uint32_t *victim = job.words + 100 * PAGE_WORDS;
        assert_ptr_equal(mmap(victim, PAGE, PROT_READ | PROT_WRITE,
                              MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                         victim);
        start_job(&other, true);
        assert_int_equal(finish(&job.client, job.loop.context, job.loop.job), EFAULT);
        assert_int_equal(job.client.status[job.loop.context].fault_address, (uintptr_t)victim);
        assert_int_equal(*victim, 0);
        check_job(&other);

        job.client.context = create_context(&job.client, DRM_CRULLER_PRIORITY_NORMAL);
        emit_increment(&job.client, victim);
        assert_int_equal(run(&job.client), 0);
        assert_int_equal(*victim, 1);
        end_job(&job);
    }
}

static void munmap_of_what_a_job_leaves_alone_is_harmless(void **state)
{
    for (int yields = 0; yields < 2; yields++) {
        struct job job;
        start_job(&job, yields);
        void *spare = map_anonymous(MIB);
        mirror(&job.client, spare, MIB, 0);
        submit(&job.client, job.client.context, end_batch(&job.client));
        munmap(spare, MIB);
        check_job(&job);
    }
}

static void read_only_memory_is_never_written(void **state)
{
    struct client client = open_client();
    uint32_t *bound = map_anonymous(PAGE), *protected = map_anonymous(PAGE);
    *bound = *protected = 5;
    mprotect(protected, PAGE, PROT_READ);
    mirror(&client, bound, PAGE, DRM_CRULLER_BIND_READ_ONLY);
    mirror(&client, protected, PAGE, 0);
    emit_store(&client, bound, 6);
    emit_store(&client, protected, 6);
    emit_copy(&client, client.results, protected);
    assert_int_equal(run(&client), 0);
    assert_true(*bound == 5 && *protected == 5 && client.results[0] == 5);

    mprotect(protected, PAGE, PROT_READ | PROT_WRITE);
    emit_store(&client, protected, 7);
    assert_int_equal(run(&client), 0);
    assert_int_equal(*protected, 7);
    close_client(&client);
}

static void protecting_what_a_job_writes_fails_it(void **state)
{
    for (int yields = 0; yields < 2; yields++) {
        struct job job;
        start_job(&job, yields);
        assert_int_equal(mprotect(job.words, PAGE, PROT_READ), 0);
        uint32_t last = job.words[0];
        uint32_t rounds = job.loop.state->rounds;
        AWAIT(job.client.status[job.loop.context].error || job.loop.state->rounds > rounds + 1);
        assert_int_equal(stop_loop(&job.loop), EFAULT);
        assert_int_equal(job.client.status[job.loop.context].fault_address, (uintptr_t)job.words);
        assert_int_equal(job.words[0], last);
        end_job(&job);
    }
}

static void *stop_loop_later(void *loop)
{
    sleep_ms(1500);
    ((struct loop *)loop)->state->go = 0;
    return NULL;
}

static void later_jobs_can_read_what_was_protected_under_another(void **state)
{
    struct client client = open_client();
    uint32_t *word = map_anonymous(PAGE);
    *word = 5;
    mirror(&client, word, PAGE, 0);
    struct loop loop = start_loop(&client, client.context, true);
    await_rounds(&loop);
    assert_int_equal(mprotect(word, PAGE, PROT_READ), 0);
    pthread_t stopper;
    pthread_create(&stopper, NULL, stop_loop_later, &loop);
    emit_copy(&client, client.results, word);
    assert_int_equal(run(&client), 0);
    assert_int_equal(client.results[0], 5);
    pthread_join(stopper, NULL);
    close_client(&client);
}

static void ftrace_shows_pages_go_and_come_back(void **state)
{
    start_tracing();
    for (int yields = 0; yields < 2; yields++) {
        struct job job;
        start_job(&job, yields);
        assert_int_equal(mprotect(job.words, SIZE, PROT_READ | PROT_WRITE | PROT_EXEC), 0);
        await_rounds(&job.loop);
        char range[64];
        snprintf(range, sizeof range, "address=%p pages=", (void *)job.words);
        assert_true(count_events(&job.client, "invalidate", range) > 0);
        assert_int_equal(count_events(&job.client, "hold", range) > 0, !yields);
        assert_int_equal(count_events(&job.client, "restore", "pages=") > 0, yields);
        check_job(&job);
    }
}

static void mirrors_files(void **state)
{
    struct client client = open_client();
    int file = memfd_create("mirrored", MFD_CLOEXEC);
    uint32_t word = 5;
    assert_int_equal(pwrite(file, &word, 4, 0), 4);
    /* Their second pages lie past the end of the file. */
    uint32_t *shared = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    uint32_t *private = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    mirror(&client, shared, 2 * PAGE, 0);
    mirror(&client, private, 2 * PAGE, 0);
    emit_increment(&client, shared);
    emit_store(&client, private, 9);
    assert_int_equal(run(&client), 0);
    assert_int_equal(pread(file, &word, 4, 0), 4);
    assert_true(word == 6 && *private == 9);
    emit_increment(&client, shared + PAGE_WORDS);
    assert_int_equal(run(&client), EFAULT);
    close_client(&client);
    close(file);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pages_come_in_at_submission_and_stay_unpinned),
        cmocka_unit_test(survives_fork),
        cmocka_unit_test(an_unannounced_fork_never_loses_results_quietly),
        cmocka_unit_test(survives_swap),
        cmocka_unit_test(finished_results_survive_swap),
        cmocka_unit_test(keeps_writes_to_lazily_freed_pages),
        cmocka_unit_test(keeps_writes_to_shared_pages_that_were_only_read),
        cmocka_unit_test(survives_compaction),
        cmocka_unit_test(survives_mprotect),
        cmocka_unit_test(survives_mremap),
        cmocka_unit_test(follows_madvise),
        cmocka_unit_test(a_process_that_keeps_losing_pages_is_pinned),
        cmocka_unit_test(munmap_fails_that_context_alone),
        cmocka_unit_test(munmap_of_what_a_job_leaves_alone_is_harmless),
        cmocka_unit_test(read_only_memory_is_never_written),
        cmocka_unit_test(protecting_what_a_job_writes_fails_it),
        cmocka_unit_test(later_jobs_can_read_what_was_protected_under_another),
        cmocka_unit_test(ftrace_shows_pages_go_and_come_back),
        cmocka_unit_test(mirrors_files),
    };
    return RUN_TESTS(tests, argv);
}
