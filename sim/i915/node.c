/*
 * Open files and the way into the ioctls. A file is the reading end of a pipe: all its duplicates
 * share an inode, and the writing end tells when the last has been closed.
 */
#include "sim/i915/node.h"
#include "sim/report/report.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define INTERRUPTION_PERIOD 7

struct node node = {.lock = PTHREAD_MUTEX_INITIALIZER, .progressed = PTHREAD_COND_INITIALIZER};
static struct file *files;
/* A child forked while the node is in use lacks the thread that runs batches, so it gets none. */
static _Atomic enum {
    UNUSED,
    OPENED,
    FORKED
} state;

int handle_add(struct handles *handles, void *item, uint32_t *handle)
{
    uint32_t index = handles->first_free;
    while (index < handles->room && handles->items[index])
        index++;
    if (index == handles->room) {
        uint32_t room = 2 * index + 16;
        void **items = reallocarray(handles->items, room, sizeof *items);
        if (!items)
            return -ENOMEM;
        memset(items + index, 0, (room - index) * sizeof *items);
        handles->items = items;
        handles->room = room;
    }
    handles->items[index] = item;
    *handle = handles->first_free = index + 1;
    return 0;
}

void *handle_find(const struct handles *handles, uint64_t handle)
{
    return handle - 1 < handles->room ? handles->items[handle - 1] : NULL;
}

void *handle_remove(struct handles *handles, uint64_t handle)
{
    void *item = handle_find(handles, handle);
    if (item) {
        handles->items[handle - 1] = NULL;
        if (handle - 1 < handles->first_free)
            handles->first_free = handle - 1;
    }
    return item;
}

bool node_sleep(int64_t deadline)
{
    struct timespec until = {deadline / NS_PER_SECOND, deadline % NS_PER_SECOND};
    if (deadline <= monotonic_ns())
        return false;
    pthread_cond_clockwait(&node.progressed, &node.lock, CLOCK_MONOTONIC, &until);
    return true;
}

bool node_wait_for_batch(uint64_t batch, int64_t deadline)
{
    while (node.finished < batch)
        if (!node_sleep(deadline))
            return false;
    return true;
}

bool node_reaches(const void *memory, size_t size, bool writes)
{
    size_t into = (uintptr_t)memory % NODE_PAGE_SIZE;
    return !size || (size < NODE_ADDRESS_SPACE &&
                     !madvise((char *)memory - into, into + size,
                              writes ? MADV_POPULATE_WRITE : MADV_POPULATE_READ));
}

int node_lacks(const char *feature)
{
    report_error("the fake i915 node does not model %s", feature);
    return -EINVAL;
}

static void disown(void)
{
    if (files || node.has_thread)
        state = FORKED;
    else
        pthread_mutex_init(&node.lock, NULL);
}

int node_open(int flags)
{
    const struct gen9_device *gpu = sim_chosen_device();
    if (!gpu || state == FORKED)
        return -ENODEV;
    int ends[2];
    struct stat status;
    struct file *file = calloc(1, sizeof *file);
    struct gem_context *context = context_create();
    if (!file || !context || pipe2(ends, O_CLOEXEC)) {
        int error = -errno;
        free(context);
        free(file);
        return error;
    }
    fcntl(ends[0], F_SETFD, flags & O_CLOEXEC ? FD_CLOEXEC : 0);
    fstat(ends[0], &status);
    file->device = status.st_dev;
    file->inode = status.st_ino;
    file->other_end = ends[1];
    file->default_context = context;

    pthread_mutex_lock(&node.lock);
    if (state == UNUSED)
        pthread_atfork(NULL, NULL, disown);
    state = OPENED;
    node.gpu = gpu;
    file->next = files;
    files = file;
    pthread_mutex_unlock(&node.lock);
    return ends[0];
}

static struct file *find_file(dev_t device, ino_t inode)
{
    struct file *file = files;
    while (file && (file->inode != inode || file->device != device))
        file = file->next;
    return file;
}

bool node_is_open(void)
{
    return state == OPENED;
}

bool node_owns(dev_t device, ino_t inode)
{
    if (!node_is_open())
        return false;
    pthread_mutex_lock(&node.lock);
    bool found = find_file(device, inode);
    pthread_mutex_unlock(&node.lock);
    return found;
}

static void destroy_file(struct file *file)
{
    context_close(file->default_context);
    for (uint32_t id = 1; id <= file->contexts.room; id++)
        ioctl_destroy_context(file, &(struct drm_i915_gem_context_destroy){.ctx_id = id});
    for (uint32_t id = 1; id <= file->objects.room; id++)
        ioctl_close_object(file, &(struct drm_gem_close){.handle = id});
    for (uint32_t id = 1; id <= file->sync_objects.room; id++)
        ioctl_destroy_sync_object(file, &(struct drm_syncobj_destroy){.handle = id});
    free(file->contexts.items);
    free(file->objects.items);
    free(file->sync_objects.items);
    free(file->spaces.items);
    syscall(SYS_close, file->other_end);
    free(file);
}

void node_collect(void)
{
    pthread_mutex_lock(&node.lock);
    for (struct file **link = &files; *link;) {
        struct file *file = *link;
        if (file->callers || poll(&(struct pollfd){.fd = file->other_end}, 1, 0) <= 0) {
            link = &file->next;
            continue;
        }
        *link = file->next;
        destroy_file(file); /* may sleep, so the list may change */
        link = &files;
    }
    pthread_mutex_unlock(&node.lock);
}

/* A signal can end these early, and callers must restart them. Strict mode tries that out. */
static int interruption(unsigned long request)
{
    static unsigned calls;
    bool submits = _IOC_NR(request) == _IOC_NR(DRM_IOCTL_I915_GEM_EXECBUFFER2);
    bool waits = request == DRM_IOCTL_I915_GEM_WAIT || request == DRM_IOCTL_SYNCOBJ_WAIT ||
                 request == DRM_IOCTL_I915_GEM_SET_DOMAIN;
    if (!(submits || waits) || ++calls % INTERRUPTION_PERIOD || !strict_enabled())
        return 0;
    return submits && calls % 2 ? -EAGAIN : -EINTR;
}

#define ARGUMENT_MEMBER(name, type, handler) struct type handler;
#define HANDLER_CASE(name, type, handler)              \
    case _IOC_NR(DRM_IOCTL_##name):                    \
        result = ioctl_##handler(file, &copy.handler); \
        break;

/* Like the kernel, goes by the number alone, and pads a shorter argument with zeros. */
static int dispatch(struct file *file, unsigned long request, void *argument)
{
    union {
        NODE_IOCTLS(ARGUMENT_MEMBER)
    } copy;
    size_t size = _IOC_SIZE(request) < sizeof copy ? _IOC_SIZE(request) : sizeof copy;
    if (!node_reaches(argument, size, _IOC_DIR(request) & _IOC_READ))
        return -EFAULT;
    memset(&copy, 0, sizeof copy);
    if (size && _IOC_DIR(request) & _IOC_WRITE)
        memcpy(&copy, argument, size);

    int result = -EINVAL;
    switch (_IOC_NR(request)) {
        NODE_IOCTLS(HANDLER_CASE)
    }
    if (size && _IOC_DIR(request) & _IOC_READ)
        memcpy(argument, &copy, size);
    return result;
}

int node_ioctl(dev_t device, ino_t inode, unsigned long request, void *argument)
{
    int result = -EBADF;
    pthread_mutex_lock(&node.lock);
    struct file *file = find_file(device, inode);
    if (file) {
        file->callers++;
        result = interruption(request);
        if (!result)
            result = dispatch(file, request, argument);
        file->callers--;
    }
    pthread_mutex_unlock(&node.lock);
    return result;
}

void *node_map(dev_t device, ino_t inode, void *fixed_address, size_t size, int protection,
               uint64_t offset)
{
    pthread_mutex_lock(&node.lock);
    struct file *file = find_file(device, inode);
    errno = EBADF;
    void *address = file ? object_map(file, fixed_address, size, protection, offset) : MAP_FAILED;
    pthread_mutex_unlock(&node.lock);
    return address;
}
