/* The module's side of paging, with the command streamer in the part of a kernel. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "tests/kmod/client.h"

#define READ CRULLER_PAGING_READ
#define WRITE CRULLER_PAGING_WRITE
#define NEIGHBOURHOOD (64ul << 10)

static char *map_aligned(size_t size)
{
    char *pages = map_anonymous(size + NEIGHBOURHOOD);
    madvise(pages, size + NEIGHBOURHOOD, MADV_NOHUGEPAGE);
    return pages + -(uintptr_t)pages % NEIGHBOURHOOD;
}

static size_t resident_pages(void *start, size_t size)
{
    unsigned char pages[MIB / PAGE];
    size_t count = 0;
    assert_int_equal(mincore(start, size, pages), 0);
    for (size_t i = 0; i < size / PAGE; i++)
        count += pages[i] & 1;
    return count;
}

static void a_miss_brings_in_its_neighbourhood_until_the_job_ends(void **state)
{
    struct client client = open_client();
    char *pages = map_aligned(MIB);
    uint32_t *first = (uint32_t *)(pages + 3 * PAGE), *second = (uint32_t *)(pages + NEIGHBOURHOOD);
    start_tracing();
    emit_miss(&client, first, WRITE);
    emit_increment(&client, first);
    emit_increment(&client, pages);
    /* The TLB now holds the page of zeros that stands in for a neighbour. */
    emit_copy(&client, client.results, second);
    emit_miss(&client, second, WRITE);
    emit_increment(&client, second);
    assert_int_equal(run_paging(&client), 0);
    assert_true(*first == 1 && *pages == 1 && *second == 1);
    assert_int_equal(resident_pages(pages, MIB), 2 * NEIGHBOURHOOD / PAGE);
    assert_int_equal(usage(&client, "cruller-page-faults"), 2);
    char fields[64];
    snprintf(fields, sizeof fields, "address=%p write=1", (void *)first);
    assert_int_equal(count_events(&client, "page_fault", fields), 1);

    AWAIT(!usage(&client, "cruller-pinned") && !usage(&client, "cruller-mirrored"));
    emit_store(&client, first, 9);
    assert_int_equal(run(&client), 0);
    assert_int_equal(*first, 1);
    close_client(&client);
}

static void bound_memory_shows_in_the_map_too(void **state)
{
    struct client client = open_client();
    char *pages = map_aligned(NEIGHBOURHOOD);
    char *bound = pages + 4 * PAGE, *above = pages + 8 * PAGE;
    mirror(&client, bound, 4 * PAGE, 0);
    const volatile void *targets[] = {client.results, pages, bound, above};
    for (int i = 0; i < 4; i++) {
        emit_miss(&client, targets[i], WRITE);
        emit_increment(&client, targets[i]);
    }
    assert_int_equal(run_paging(&client), 0);
    assert_true(client.results[0] == 1 && *pages == 1 && *bound == 1 && *above == 1);
    assert_int_equal(CALL(&client, UNBIND, unbind, .address = (uintptr_t)bound), 0);
    close_client(&client);
}

static void expect_fault(const void *address, uint32_t access)
{
    struct client client = open_client();
    emit_miss(&client, address, access);
    assert_int_equal(run_paging(&client), EFAULT);
    assert_int_equal(client.status[client.context].fault_address, (uintptr_t)address);
    close_client(&client);
}

static void an_invalid_pointer_is_reported(void **state)
{
    char *pages = map_aligned(2 * NEIGHBOURHOOD);
    mprotect(pages, NEIGHBOURHOOD, PROT_READ);
    mprotect(pages + NEIGHBOURHOOD, NEIGHBOURHOOD, PROT_NONE);
    expect_fault((void *)8, READ);
    expect_fault((void *)(WILD_ADDRESS + 0x124), READ);
    expect_fault((void *)0x888000001000, READ); /* the kernel's, but for the sign */
    expect_fault((void *)(DRM_CRULLER_ADDRESS_LIMIT + 4), WRITE);
    expect_fault(pages + 20, WRITE);
    expect_fault(pages + NEIGHBOURHOOD, READ);
}

static void read_only_memory_can_be_read(void **state)
{
    static const uint32_t constant = 77;
    struct client client = open_client();
    emit_miss(&client, &constant, READ);
    emit_store(&client, &constant, 1);
    emit_copy(&client, client.results, &constant);
    assert_int_equal(run_paging(&client), 0);
    assert_int_equal(client.results[0], 77);
    close_client(&client);
}

static void pins_count_against_the_limit(void **state)
{
    struct client client = open_client();
    char *pages = map_aligned(64 * MIB);
    set_parameter("memory_percent", "1");
    for (size_t offset = 0; offset < 64 * MIB; offset += NEIGHBOURHOOD)
        emit_miss(&client, pages + offset, WRITE);
    assert_int_equal(run_paging(&client), ENOMEM);
    AWAIT(usage(&client, "cruller-pinned") == 0);
    munmap(pages, 64 * MIB);
    close_client(&client);
}

static void a_mailbox_full_of_noise_fails_only_its_job(void **state)
{
    struct client client = open_client();
    uint32_t *mailbox = (uint32_t *)(CRULLER_PAGING_REQUESTS & ((1ull << 48) - 1));
    for (uint32_t i = 0; i < PAGE_WORDS; i++)
        emit_store(&client, &mailbox[i], (i + 1) * 2654435761u);
    emit_miss(&client, NULL, READ);
    assert_int_equal(run_paging(&client), EFAULT);

    char *page = map_aligned(NEIGHBOURHOOD);
    client.context = create_context(&client, DRM_CRULLER_PRIORITY_NORMAL);
    emit_miss(&client, page, WRITE);
    emit_increment(&client, page);
    assert_int_equal(run_paging(&client), 0);
    assert_int_equal(*page, 1);
    close_client(&client);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_miss_brings_in_its_neighbourhood_until_the_job_ends),
        cmocka_unit_test(bound_memory_shows_in_the_map_too),
        cmocka_unit_test(an_invalid_pointer_is_reported),
        cmocka_unit_test(read_only_memory_can_be_read),
        cmocka_unit_test(pins_count_against_the_limit),
        cmocka_unit_test(a_mailbox_full_of_noise_fails_only_its_job),
    };
    return RUN_TESTS(tests, argv);
}
