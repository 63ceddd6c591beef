/* The fake node, linked in rather than preloaded, as libdrm's users see it. It is a Gemini Lake. */
#include "tests/sim/rig.h"

#include <errno.h>
#include <fcntl.h>
#include <i915_drm.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xf86drm.h>

#define PINNED (EXEC_OBJECT_PINNED | EXEC_OBJECT_SUPPORTS_48B_ADDRESS)
#define CALL(name, argument) (drmIoctl(node, DRM_IOCTL_##name, argument) ? errno : 0)

static int node;
static struct drm_i915_gem_exec_object2 objects[2];
static struct drm_i915_gem_execbuffer2 request;

static uint32_t wrap(void *memory, size_t size, uint32_t flags)
{
    struct drm_i915_gem_userptr user = {
        .user_ptr = (uintptr_t)memory, .user_size = size, .flags = flags};
    assert_int_equal(CALL(I915_GEM_USERPTR, &user), 0);
    return user.handle;
}

/* The arena is the batch object, and its data is a second object too. */
static int open_node(void **state)
{
    rig_open(state);
    node = open("/dev/dri/renderD128", O_RDWR);
    objects[0] = (struct drm_i915_gem_exec_object2){
        .handle = wrap(rig.arena, ARENA_SIZE, 0), .offset = ARENA_ADDRESS, .flags = PINNED};
    objects[1] = (struct drm_i915_gem_exec_object2){
        .handle = wrap(at(DATA), 4096, 0), .offset = 0xffff800000000000, .flags = PINNED};
    request = (struct drm_i915_gem_execbuffer2){.buffers_ptr = (uintptr_t)objects,
                                                .buffer_count = 2,
                                                .batch_start_offset = BATCH,
                                                .flags = I915_EXEC_BATCH_FIRST};
    return 0;
}

static int close_node(void **state)
{
    close(node);
    return rig_close(state);
}

static int submit(void)
{
    emit(GEN9_MI_BATCH_BUFFER_END);
    rig.next = at(BATCH);
    return CALL(I915_GEM_EXECBUFFER2, &request);
}

static int wait_ns(int64_t timeout)
{
    return CALL(I915_GEM_WAIT, (&(struct drm_i915_gem_wait){.bo_handle = objects[0].handle,
                                                            .timeout_ns = timeout}));
}

/* Must come before any submission. */
static void child_of_a_probing_parent_gets_the_node(void **state)
{
    int status;
    close(open("/dev/dri/renderD128", O_RDWR));
    if (!fork())
        _exit(open("/dev/dri/renderD128", O_RDWR) < 0);
    assert_true(wait(&status) > 0 && status == 0);
}

static void strict_mode_interrupts_some_waits(void **state)
{
    unsigned interrupted = 0;
    for (int i = 0; i < 70; i++)
        interrupted += ioctl(node, DRM_IOCTL_I915_GEM_WAIT,
                             &(struct drm_i915_gem_wait){.bo_handle = objects[0].handle}) &&
                       errno == EINTR;
    assert_int_equal(interrupted, 10);
}

static void libdrm_finds_one_gpu(void **state)
{
    drmDevicePtr devices[4];
    assert_int_equal(drmGetDevices2(0, devices, COUNT(devices)), 1);
    assert_int_equal(devices[0]->deviceinfo.pci->device_id, 0x3184);
    assert_string_equal(devices[0]->nodes[DRM_NODE_RENDER], "/dev/dri/renderD128");
    drmFreeDevices(devices, 1);
    assert_int_equal(open("/dev/dri/card0", O_RDWR), -1);

    char resolved[PATH_MAX];
    assert_non_null(realpath("/sys/dev/char/226:128/device", resolved));
    assert_string_equal(resolved, "/sys/dev/char/226:128/device");
    assert_null(realpath("/sys/dev/char/226:0/device", resolved));
}

static void file_lasts_until_its_last_descriptor(void **state)
{
    int first = node;
    node = dup(first);
    close(first);
    assert_int_equal(wait_ns(0), 0);
}

static void batch_sees_only_listed_objects(void **state)
{
    for (uint32_t count = 2; count; count--) {
        request.buffer_count = count;
        emit_store(0x800000000000, count);
        assert_int_equal(submit(), 0);
        assert_int_equal(wait_ns(-1), 0);
        assert_int_equal(*at(DATA), 2);
    }
}

static void bad_submissions_get_the_kernels_errors(void **state)
{
    const struct drm_i915_gem_exec_object2 good = objects[1];
    const struct {
        struct drm_i915_gem_exec_object2 object;
        int error;
    } cases[] = {
        {{.handle = 99, .flags = PINNED}, ENOENT},
        {objects[0], EINVAL},
        {{.handle = good.handle, .offset = 0x800000000000, .flags = PINNED}, EINVAL},
        {{.handle = good.handle, .offset = 100, .flags = PINNED}, EINVAL},
        {{.handle = good.handle, .offset = 1ull << 32, .flags = EXEC_OBJECT_PINNED}, EINVAL},
        {{.handle = good.handle, .offset = ARENA_ADDRESS + 4096, .flags = PINNED}, ENOSPC},
        {{.handle = wrap((void *)4096, 4096, 0), .flags = PINNED}, EFAULT},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        objects[1] = cases[i].object;
        assert_int_equal(submit(), cases[i].error);
    }
    objects[1] = good;
    request.batch_len = 4;
    assert_int_equal(submit(), EINVAL);
    request.batch_len = 0;
    objects[0].flags |= EXEC_OBJECT_WRITE;
    assert_int_equal(submit(), EINVAL);
}

static void use_new_context(uint64_t cleared_parameter)
{
    struct drm_i915_gem_context_create create = {0};
    assert_int_equal(CALL(I915_GEM_CONTEXT_CREATE, &create), 0);
    struct drm_i915_gem_context_param parameter = {.ctx_id = create.ctx_id,
                                                   .param = cleared_parameter};
    assert_int_equal(CALL(I915_GEM_CONTEXT_SETPARAM, &parameter), 0);
    request.rsvd1 = create.ctx_id;
}

/* One page cannot be reached at all, and the other cannot be written. */
static void bad_pointers_are_faults(void **state)
{
    void *closed = mmap(NULL, 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void *constant = (char *)closed + 4096;
    uintptr_t bad = (uintptr_t)closed + 8;
    assert_int_equal(mprotect(constant, 4096, PROT_READ), 0);

    assert_int_equal(CALL(I915_GEM_CREATE, closed), EFAULT);
    assert_int_equal(CALL(I915_GEM_GET_APERTURE, constant), EFAULT);
    assert_int_equal(CALL(VERSION, &((struct drm_version){.name_len = 4, .name = constant})),
                     EFAULT);
    assert_int_equal(
        CALL(I915_GETPARAM, &((struct drm_i915_getparam){I915_PARAM_CHIPSET_ID, constant})),
        EFAULT);
    assert_int_equal(CALL(I915_QUERY, &((struct drm_i915_query){1, 0, bad})), EFAULT);
    assert_int_equal(CALL(SYNCOBJ_RESET, &((struct drm_syncobj_array){bad, 1, 0})), EFAULT);
    assert_int_equal(
        CALL(I915_GEM_CONTEXT_CREATE_EXT, &((struct drm_i915_gem_context_create_ext){
                                              0, I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS, bad})),
        EFAULT);
    struct drm_i915_gem_context_param parameter = {0, 64, I915_CONTEXT_PARAM_ENGINES, bad};
    assert_int_equal(CALL(I915_GEM_CONTEXT_SETPARAM, &parameter), EFAULT);
    parameter.param = I915_CONTEXT_PARAM_SSEU;
    assert_int_equal(CALL(I915_GEM_CONTEXT_GETPARAM, &parameter), EFAULT);

    struct drm_i915_query_item item = {DRM_I915_QUERY_ENGINE_INFO, 256, 0, bad};
    assert_int_equal(CALL(I915_QUERY, &((struct drm_i915_query){1, 0, (uintptr_t)&item})), 0);
    assert_int_equal(item.length, -EFAULT);
    request.buffers_ptr = bad;
    assert_int_equal(submit(), EFAULT);
    munmap(closed, 8192);
}

static void hang_is_counted_and_bans(void **state)
{
    use_new_context(I915_CONTEXT_PARAM_RECOVERABLE);
    *rig.next++ = 0xdeadbeef;
    assert_int_equal(submit(), 0);
    assert_int_equal(wait_ns(-1), 0);
    assert_reported("0xdeadbeef");
    struct drm_i915_reset_stats resets = {.ctx_id = request.rsvd1};
    assert_int_equal(CALL(I915_GET_RESET_STATS, &resets), 0);
    assert_int_equal(resets.batch_active, 1);
    assert_int_equal(submit(), EIO);
    request.rsvd1 = 0;
    assert_int_equal(submit(), 0);
}

static void closing_a_transient_context_ends_its_work(void **state)
{
    use_new_context(I915_CONTEXT_PARAM_PERSISTENCE);
    load_endless_kernel();
    emit_setup();
    emit_launch(1);
    assert_int_equal(submit(), 0);
    assert_int_equal(wait_ns(20000000), ETIME);
    assert_int_equal(CALL(I915_GEM_CONTEXT_DESTROY,
                          &(struct drm_i915_gem_context_destroy){.ctx_id = request.rsvd1}),
                     0);
    assert_int_equal(wait_ns(-1), 0);
}

static void fence_signals_when_the_batch_ends(void **state)
{
    struct drm_i915_gem_exec_fence fence = {.flags = I915_EXEC_FENCE_SIGNAL};
    assert_int_equal(drmSyncobjCreate(node, 0, &fence.handle), 0);
    assert_int_equal(drmSyncobjWait(node, &fence.handle, 1, 0, 0, NULL), -EINVAL);
    uint32_t *semaphore = emit(GEN9_MI_SEMAPHORE_WAIT);
    gen9_set(semaphore, GEN9_SEMAPHORE_POLL, true);
    gen9_set(semaphore, GEN9_SEMAPHORE_ADDRESS, ARENA_ADDRESS + DATA);
    request.flags |= I915_EXEC_FENCE_ARRAY;
    request.cliprects_ptr = (uintptr_t)&fence;
    request.num_cliprects = 1;
    assert_int_equal(submit(), 0);
    assert_int_equal(drmSyncobjWait(node, &fence.handle, 1, 0, 0, NULL), -ETIME);
    *at(DATA) = 1;
    assert_int_equal(drmSyncobjWait(node, &fence.handle, 1, INT64_MAX, 0, NULL), 0);
}

static void cached_mapping_must_be_snooped(void **state)
{
    struct drm_i915_gem_create create = {.size = 100};
    assert_int_equal(CALL(I915_GEM_CREATE, &create), 0);
    struct drm_i915_gem_mmap_offset map = {.handle = create.handle, .flags = I915_MMAP_OFFSET_WB};
    assert_int_equal(CALL(I915_GEM_MMAP_OFFSET, &map), 0);
    uint32_t *memory = mmap(NULL, create.size, PROT_READ, MAP_SHARED, node, map.offset);
    objects[1].handle = create.handle;
    assert_int_equal(submit(), 0);
    assert_int_equal(wait_ns(-1), 0);
    assert_reported("snoop-on-low-power");

    struct drm_i915_gem_caching caching = {.handle = create.handle, .caching = I915_CACHING_CACHED};
    assert_int_equal(CALL(I915_GEM_SET_CACHING, &caching), 0);
    emit_store(0x800000000000, 42);
    assert_int_equal(submit(), 0);
    assert_int_equal(wait_ns(-1), 0);
    assert_int_equal(*memory, 42);
}

#define NODE_TEST(test) cmocka_unit_test_setup_teardown(test, open_node, close_node)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(child_of_a_probing_parent_gets_the_node),
        NODE_TEST(strict_mode_interrupts_some_waits),
        NODE_TEST(libdrm_finds_one_gpu),
        NODE_TEST(file_lasts_until_its_last_descriptor),
        NODE_TEST(batch_sees_only_listed_objects),
        NODE_TEST(bad_submissions_get_the_kernels_errors),
        NODE_TEST(bad_pointers_are_faults),
        NODE_TEST(hang_is_counted_and_bans),
        NODE_TEST(closing_a_transient_context_ends_its_work),
        NODE_TEST(fence_signals_when_the_batch_ends),
        NODE_TEST(cached_mapping_must_be_snooped),
    };
    setenv("CRULLER_SIM_PCI_ID", "0x3184", true);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
