/*
 * A GPU that cannot be used gives no device, and a reason only when one is asked for. The machine
 * is played by `open` and `ioctl` below: one i915 node, and no sysfs. The driver looks for its GPU
 * once, so each search is made in a child.
 */
#include "tests/api/handles.h"

#include <errno.h>
#include <fcntl.h>
#include <libdrm/i915_drm.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define INTERPOSED __attribute__((visibility("default")))
#define TIGER_LAKE 0x9a49
#define KABY_LAKE 0x5912

static int open_error, chipset;

INTERPOSED int open(const char *file, int oflag, ...)
{
    bool is_node = strcmp(file, "/dev/dri/renderD128") == 0;
    if (is_node ? open_error : strstr(file, "/dev/dri/") || strstr(file, "/sys/")) {
        errno = is_node ? open_error : ENOENT;
        return -1;
    }
    return (int)syscall(SYS_openat, AT_FDCWD, is_node ? "/dev/null" : file, oflag, 0600);
}

/* This i915 knows its name and its GPU, and nothing else. */
INTERPOSED int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    struct drm_version *version = argument;
    struct drm_i915_getparam *parameter = argument;
    if (request == DRM_IOCTL_VERSION) {
        snprintf(version->name, version->name_len, "i915");
    } else if (request == DRM_IOCTL_I915_GETPARAM && parameter->param == I915_PARAM_CHIPSET_ID) {
        *parameter->value = chipset;
    } else {
        errno = EINVAL;
        return -1;
    }
    return 0;
}

/* What the driver prints while it finds no device. */
static const char *search(const char *topics)
{
    static char text[4096];
    int output = memfd_create("output", 0), status;
    pid_t child = fork();
    if (child == 0) {
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
        unsetenv("CRULLER_DEVICE");
        setenv("CRULLER_DEBUG", topics, true);
        cl_platform_id platform;
        cl_uint count = 1;
        _exit(clGetPlatformIDs(1, &platform, NULL) ||
              clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count) !=
                  CL_DEVICE_NOT_FOUND ||
              count);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    memset(text, 0, sizeof text);
    assert_true(pread(output, text, sizeof text - 1, 0) >= 0);
    close(output);
    return text;
}

static void assert_refused(int error, int pci_id, const char *reason)
{
    open_error = error;
    chipset = pci_id;
    assert_string_equal(search(""), "");
    const char *log = search("api");
    assert_non_null(strstr(log, reason));
    assert_non_null(strstr(log, "cruller: clGetDeviceIDs: CL_DEVICE_NOT_FOUND: there is no"));
}

static void another_generation(void **state)
{
    assert_refused(0, TIGER_LAKE, "0x9a49 is not used: it is not a Gen9 GPU");
}

static void an_unreadable_node(void **state)
{
    assert_refused(EACCES, KABY_LAKE, "may not open its render node");
    assert_refused(ENXIO, KABY_LAKE, "cannot be opened: No such device or address");
}

static void an_i915_without_soft_pinning(void **state)
{
    assert_refused(0, KABY_LAKE, "the i915 back end cannot use its GPU");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_generation),
        cmocka_unit_test(an_unreadable_node),
        cmocka_unit_test(an_i915_without_soft_pinning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
