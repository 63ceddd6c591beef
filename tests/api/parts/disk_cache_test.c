/* The disk cache is private and bounded, and gives a whole entry or none, whatever happens to it.
 */
#include "host/disk_cache.h"

#include <ftw.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/wait.h>

#include <cmocka.h>

#define ENTRY_SIZE (1 << 20)

static char folder[32], cache[64];
static char entry[ENTRY_SIZE];
static uint64_t stored_bytes;

static int remove_file(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    return remove(path);
}

static int set_up(void **state)
{
    snprintf(folder, sizeof folder, "/tmp/cruller-test-XXXXXX");
    bool made = mkdtemp(folder);
    snprintf(cache, sizeof cache, "%s/cruller", folder);
    return !made || setenv("XDG_CACHE_HOME", folder, 1) || unsetenv("CRULLER_CACHE");
}

static int tear_down(void **state)
{
    return nftw(folder, remove_file, 8, FTW_DEPTH | FTW_PHYS);
}

/* All in one bucket. */
static disk_cache_key key(unsigned number)
{
    return (disk_cache_key){.low64 = 0, .high64 = number};
}

static void store(unsigned number, char filler)
{
    disk_cache_store(key(number), memset(entry, filler, sizeof entry), sizeof entry);
}

/* The byte that the entry is full of, or 0 for a miss. */
static char load(unsigned number)
{
    size_t size;
    char *bytes = disk_cache_load(key(number), &size);
    if (!bytes)
        return 0;
    char filler = bytes[0];
    assert_true(size == ENTRY_SIZE && memcmp(bytes, bytes + 1, size - 1) == 0);
    free(bytes);
    return filler;
}

static int check_file(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    stored_bytes += kind == FTW_F ? (uint64_t)status->st_size : 0;
    return status->st_mode & (S_IRWXG | S_IRWXO);
}

static void it_is_private_and_bounded(void **state)
{
    for (unsigned number = 1; number <= 40; number++)
        store(number, 'a');
    assert_int_equal(load(40), 'a');
    assert_int_equal(nftw(cache, check_file, 8, FTW_PHYS), 0);
    assert_in_range(stored_bytes, DISK_CACHE_BUCKET_BYTES / 2, DISK_CACHE_BUCKET_BYTES);
    assert_int_equal(chmod(cache, 0777), 0);
    assert_int_equal(load(40), 0);
}

static void small_entries_are_bounded_in_number(void **state)
{
    for (unsigned number = 0; number < 2 * DISK_CACHE_BUCKET_ENTRIES; number++)
        disk_cache_store(key(number), "a", 1);
    stored_bytes = 0;
    assert_int_equal(nftw(cache, check_file, 8, FTW_PHYS), 0);
    assert_in_range(stored_bytes / (sizeof(struct disk_cache_header) + 1),
                    DISK_CACHE_BUCKET_ENTRIES / 2, DISK_CACHE_BUCKET_ENTRIES);
}

static void a_changed_byte_is_a_miss(void **state)
{
    char name[DISK_CACHE_NAME_SIZE], path[256];
    disk_cache_name(key(1), name);
    snprintf(path, sizeof path, "%s/00/%s", cache, name);
    static const off_t places[] = {0, 8, 24, 5000};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        store(1, 'a');
        assert_int_equal(load(1), 'a');
        int file = open(path, O_WRONLY);
        assert_true(pwrite(file, "?!", 2, places[i]) == 2 && close(file) == 0);
        assert_int_equal(load(1), 0);
    }
}

static void writers_that_race_and_are_killed(void **state)
{
    store(1, 'a');
    for (int round = 0; round < 10; round++) {
        pid_t writers[2];
        for (int i = 0; i < 2; i++) {
            writers[i] = fork();
            while (writers[i] == 0)
                store(1, (char)('a' + i));
        }
        for (int reads = 0; reads < 10; reads++)
            assert_in_set(load(1), ((LargestIntegralType[]){0, 'a', 'b'}), 3);
        for (int i = 0; i < 2; i++)
            assert_true(kill(writers[i], SIGKILL) == 0 && waitpid(writers[i], NULL, 0) > 0);
    }
    store(1, 'c');
    assert_int_equal(load(1), 'c');
}

static void no_room_and_no_home_are_misses(void **state)
{
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, before.rlim_max}), 0);
    store(1, 'a');
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(load(1), 0);

    setenv("XDG_CACHE_HOME", "/dev/null/cache", 1);
    store(1, 'a');
    assert_int_equal(load(1), 0);
}

static void it_can_be_turned_off(void **state)
{
    setenv("CRULLER_CACHE", "0", 1);
    store(1, 'a');
    assert_int_equal(access(cache, F_OK), -1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(it_is_private_and_bounded),      TEST(small_entries_are_bounded_in_number),
        TEST(a_changed_byte_is_a_miss),       TEST(writers_that_race_and_are_killed),
        TEST(no_room_and_no_home_are_misses), TEST(it_can_be_turned_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
