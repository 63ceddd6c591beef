/* The ioctls do what their header says, and give bad arguments an errno. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xf86drm.h>

#include "gen9/devices.h"
#include "tests/kmod/client.h"

static void describes_the_gpu(void **state)
{
    struct client client = open_client();
    struct drm_cruller_query query = {0};
    assert_int_equal(call(&client, DRM_IOCTL_CRULLER_QUERY, &query), 0);
    const char *chosen = getenv("CRULLER_SIM_PCI_ID");
    assert_int_equal(query.pci_id, strtoul(chosen ? chosen : "0x5912", NULL, 16));
    const struct gen9_device *device = gen9_find_device(query.pci_id);
    assert_int_equal(query.eu_count, gen9_eu_count(device));
    assert_int_equal(query.subslice_count, device->slices * device->subslices_per_slice);
    assert_int_equal(query.timestamp_hz, device->timestamp_frequency);
    assert_in_range(query.max_clock_mhz, 600, 1300);

    struct drm_cruller_timestamp before = {0}, after = {0};
    assert_int_equal(call(&client, DRM_IOCTL_CRULLER_TIMESTAMP, &before), 0);
    sleep_ms(100);
    assert_int_equal(call(&client, DRM_IOCTL_CRULLER_TIMESTAMP, &after), 0);
    assert_true(after.ticks - before.ticks > query.timestamp_hz / 20);
    close_client(&client);
}

static void runs_more_jobs_than_a_ring_holds_in_order(void **state)
{
    struct client client = open_client();
    uint64_t job = 0;
    for (uint32_t i = 1; i <= 300; i++) {
        emit_copy(&client, &client.results[i], &client.results[0]);
        emit_store(&client, &client.results[0], i);
        job = submit(&client, client.context, end_batch(&client));
        assert_int_equal(job, i);
    }
    AWAIT(client.status[client.context].completed == job);
    for (uint32_t i = 1; i <= 300; i++)
        assert_int_equal(client.results[i], i - 1);
    close_client(&client);
}

static void a_wait_times_out(void **state)
{
    struct client client = open_client();
    struct loop loop = start_loop(&client, client.context, true);
    double deadline = seconds() + 0.05;
    assert_int_equal(CALL(&client, WAIT, wait, .context = loop.context, .job = 1), ETIME);
    assert_int_equal(CALL(&client, WAIT, wait, .context = loop.context, .job = 1,
                          .deadline_ns = (int64_t)(deadline * 1e9)),
                     ETIME);
    assert_true(seconds() >= deadline - 0.005);
    assert_int_equal(stop_loop(&loop), 0);
    close_client(&client);
}

static void binds_part_of_a_buffer_anywhere(void **state)
{
    struct client client = open_client();
    struct drm_cruller_buffer_create create = {.size = 8 * MIB};
    assert_int_equal(call(&client, DRM_IOCTL_CRULLER_BUFFER_CREATE, &create), 0);
    uint32_t *words = mmap(NULL, 8 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED, client.node,
                           (off_t)create.mmap_offset);
    /* At both ends of the space, and across the edge of a table at every level. */
    const uint64_t places[] = {0, (1ull << 39) - 2 * MIB, DRM_CRULLER_ADDRESS_LIMIT - 4 * MIB};
    for (uint32_t i = 0; i < 3; i++) {
        assert_int_equal(CALL(&client, BIND, bind, .address = places[i], .size = 4 * MIB,
                              .offset = PAGE, .handle = create.handle),
                         0);
        emit_store(&client, (void *)places[i], i + 1);
        emit_store(&client, (void *)(places[i] + 4 * MIB - 4), i + 11);
        assert_int_equal(run(&client), 0);
        assert_int_equal(words[PAGE_WORDS], i + 1);
        assert_int_equal(words[PAGE_WORDS + MIB - 1], i + 11);
    }
    munmap(words, 8 * MIB);
    close_client(&client);
}

/* With no mapping and no binding, nothing locks its pages, and reclaim drops the clean ones. */
static void a_buffer_keeps_its_contents_while_unmapped(void **state)
{
    struct client client = open_client();
    struct drm_cruller_buffer_create create = {.size = MIB};
    assert_int_equal(call(&client, DRM_IOCTL_CRULLER_BUFFER_CREATE, &create), 0);
    for (uint32_t round = 0; round < 2; round++) {
        uint32_t *words = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_SHARED, client.node,
                               (off_t)create.mmap_offset);
        assert_int_equal(words[0]++, round);
        munmap(words, MIB);
        write_file("/proc/sys/vm/drop_caches", "1");
    }
    close_client(&client);
}

static void refuses_unknown_flags_and_padding(void **state)
{
    struct client client = open_client(), *c = &client;
    uint64_t batch = end_batch(c), address = (uintptr_t)client.results;
    const int errors[] = {
        CALL(c, QUERY, query, .flags = 1),
        CALL(c, QUERY, query, .pad = 1),
        CALL(c, TIMESTAMP, timestamp, .flags = 1),
        CALL(c, TIMESTAMP, timestamp, .pad = 1),
        CALL(c, BUFFER_CREATE, buffer_create, .size = PAGE, .flags = 1),
        CALL(c, BIND, bind, .size = PAGE, .handle = 1, .flags = 4),
        CALL(c, UNBIND, unbind, .address = address, .flags = 1),
        CALL(c, UNBIND, unbind, .address = address, .pad = 1),
        CALL(c, PIN, pin, .flags = 1),
        CALL(c, PIN, pin, .pad = 1),
        CALL(c, CONTEXT_CREATE, context_create, .flags = 1),
        CALL(c, CONTEXT_CREATE, context_create, .pad = 1),
        CALL(c, CONTEXT_CREATE, context_create, .priority = 3),
        CALL(c, CONTEXT_DESTROY, context_destroy, .id = client.context, .pad = 1),
        CALL(c, SUBMIT, submit, .context = client.context, .batch = batch, .flags = 2),
        CALL(c, WAIT, wait, .context = client.context, .flags = 1),
    };
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
        if (errors[i] != EINVAL)
            fail_msg("call %zu gave %d", i, errors[i]);
    close_client(&client);
}

static void refuses_bad_handles_ranges_and_sizes(void **state)
{
    struct client client = open_client(), *c = &client;
    struct drm_cruller_buffer_create create = {.size = 2 * PAGE};
    assert_int_equal(call(c, DRM_IOCTL_CRULLER_BUFFER_CREATE, &create), 0);
    const uint32_t handle = create.handle, mirrored = DRM_CRULLER_BIND_MIRROR;
    const uint64_t taken = (uintptr_t)client.commands, top = DRM_CRULLER_ADDRESS_LIMIT;
    char *holed = map_anonymous(3 * PAGE);
    munmap(holed + PAGE, PAGE);

    const int errors[][2] = {
        {EINVAL, CALL(c, BUFFER_CREATE, buffer_create, .size = 0)},
        {EINVAL, CALL(c, BUFFER_CREATE, buffer_create, .size = 100)},
        {ENOMEM, CALL(c, BUFFER_CREATE, buffer_create, .size = -PAGE)},
        {ENOENT, CALL(c, BIND, bind, .size = PAGE, .handle = 999)},
        {EINVAL, CALL(c, BIND, bind, .size = 0, .handle = handle)},
        {EINVAL, CALL(c, BIND, bind, .address = 8, .size = PAGE, .handle = handle)},
        {EINVAL, CALL(c, BIND, bind, .size = 3 * PAGE, .handle = handle)},
        {EINVAL, CALL(c, BIND, bind, .size = 2 * PAGE, .offset = -PAGE, .handle = handle)},
        {EINVAL, CALL(c, BIND, bind, .address = top, .size = PAGE, .handle = handle)},
        {EINVAL, CALL(c, BIND, bind, .address = -PAGE, .size = 2 * PAGE, .handle = handle)},
        {EEXIST, CALL(c, BIND, bind, .address = taken - PAGE, .size = 2 * PAGE, .handle = handle)},
        {EINVAL, CALL(c, BIND, bind, .size = PAGE, .handle = handle, .flags = mirrored)},
        {EFAULT,
         CALL(c, BIND, bind, .size = 3 * PAGE, .offset = (uintptr_t)holed, .flags = mirrored)},
        {EFAULT, CALL(c, BIND, bind, .size = PAGE, .offset = taken, .flags = mirrored)},
        {EFAULT,
         CALL(c, BIND, bind, .size = PAGE, .offset = 0xffffffff81000000, .flags = mirrored)},
        {ENOENT, CALL(c, UNBIND, unbind, .address = taken + PAGE)},
        {ENOENT, CALL(c, UNBIND, unbind, .address = -1ull)},
        {ENOENT, CALL(c, CONTEXT_DESTROY, context_destroy, .id = 0)},
        {ENOENT, CALL(c, SUBMIT, submit, .context = 77, .batch = taken)},
        {EINVAL, CALL(c, SUBMIT, submit, .context = client.context, .batch = taken + 4)},
        {EINVAL, CALL(c, SUBMIT, submit, .context = client.context, .batch = top)},
        {ENOENT, CALL(c, WAIT, wait, .context = -1u)},
        {EINVAL, CALL(c, WAIT, wait, .context = client.context, .job = 1, .deadline_ns = -1)},
    };
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
        if (errors[i][1] != errors[i][0])
            fail_msg("call %zu gave %d", i, errors[i][1]);
    int shared;
    assert_int_not_equal(drmPrimeHandleToFD(client.node, handle, 0, &shared), 0);
    munmap(holed, 3 * PAGE);
    close_client(&client);
}

static void the_status_cannot_be_written(void **state)
{
    struct client client = open_client();
    assert_true(mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, client.node, 0) == MAP_FAILED);
    assert_true(mmap(NULL, MIB, PROT_READ, MAP_SHARED, client.node, 0) == MAP_FAILED);
    assert_int_equal(mprotect((void *)client.status, PAGE, PROT_READ | PROT_WRITE), -1);
    close_client(&client);
}

static void high_priority_needs_a_capability(void **state)
{
    struct client client = open_client();
    pid_t child = start_child();
    if (!child) {
        assert_int_equal(setuid(65534), 0);
        create_context(&client, DRM_CRULLER_PRIORITY_LOW);
        _exit(CALL(&client, CONTEXT_CREATE, context_create,
                   .priority = DRM_CRULLER_PRIORITY_HIGH) != EACCES);
    }
    expect_success(child);
    create_context(&client, DRM_CRULLER_PRIORITY_HIGH);
    close_client(&client);
}

static void locked_memory_has_a_limit(void **state)
{
    struct client client = open_client();
    struct drm_cruller_query query = {0};
    set_parameter("memory_percent", "1");
    assert_int_equal(call(&client, DRM_IOCTL_CRULLER_QUERY, &query), 0);
    struct drm_cruller_buffer_create first = {.size = query.memory_limit / PAGE * 2 / 3 * PAGE};
    struct drm_cruller_buffer_create second = first;
    assert_int_equal(call(&client, DRM_IOCTL_CRULLER_BUFFER_CREATE, &first), 0);
    assert_int_equal(call(&client, DRM_IOCTL_CRULLER_BUFFER_CREATE, &second), ENOMEM);
    drmCloseBufferHandle(client.node, first.handle);
    assert_int_equal(call(&client, DRM_IOCTL_CRULLER_BUFFER_CREATE, &second), 0);
    close_client(&client);
}

static void fdinfo_reports_usage(void **state)
{
    struct client client = open_client(), other = open_client();
    uint64_t before = usage(&client, "drm-total-memory");
    void *buffer = create_buffer(&client, MIB, 0);
    assert_int_equal(usage(&client, "drm-total-memory"), before + 1024);
    assert_int_not_equal(usage(&client, "drm-client-id"), usage(&other, "drm-client-id"));

    double start = seconds();
    struct loop loop = start_loop(&client, client.context, true);
    await_rounds(&loop);
    sleep_ms(200);
    assert_int_equal(stop_loop(&loop), 0);
    assert_in_range(usage(&client, "drm-engine-render"), 1e8, (seconds() - start) * 1e9);
    assert_int_equal(usage(&other, "drm-engine-render"), 0);
    destroy_buffer(&client, buffer, MIB);
    close_client(&client);
    close_client(&other);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(describes_the_gpu),
        cmocka_unit_test(runs_more_jobs_than_a_ring_holds_in_order),
        cmocka_unit_test(a_wait_times_out),
        cmocka_unit_test(binds_part_of_a_buffer_anywhere),
        cmocka_unit_test(a_buffer_keeps_its_contents_while_unmapped),
        cmocka_unit_test(refuses_unknown_flags_and_padding),
        cmocka_unit_test(refuses_bad_handles_ranges_and_sizes),
        cmocka_unit_test(the_status_cannot_be_written),
        cmocka_unit_test(high_priority_needs_a_capability),
        cmocka_unit_test(locked_memory_has_a_limit),
        cmocka_unit_test(fdinfo_reports_usage),
    };
    return RUN_TESTS(tests, argv);
}
