/*
 * The C library's entry points that lead to the node. Each passes on whatever is not the node's. On
 * x86-64 the names that end in 64 are the same functions, so they are aliases here too.
 */
#undef _FORTIFY_SOURCE
#include "sim/i915/node.h"
#include "sim/i915/paths.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_LISTINGS 16

/* The function of the same name in the next library. */
#define REAL(name)                          \
    ({                                      \
        static void *_Atomic real;          \
        if (!real)                          \
            real = dlsym(RTLD_NEXT, #name); \
        (__typeof__(name) *)real;           \
    })
#define ALIAS(name, target) __asm__(".globl " #name "\n.set " #name ", " #target)

/* A fake directory is read through a real stream, so that the other calls on it stay safe. */
static struct listing {
    DIR *_Atomic stream;
    const struct fake_path *directory, *last;
    struct dirent entry;
} listings[MOST_LISTINGS];

static int with_errno(int result)
{
    if (result < 0)
        errno = -result;
    return result < 0 ? -1 : result;
}

static bool is_node(int descriptor, struct stat *status)
{
    return node_is_open() && !REAL(fstat)(descriptor, status) && S_ISFIFO(status->st_mode) &&
           node_owns(status->st_dev, status->st_ino);
}

static struct listing *find_listing(const DIR *stream)
{
    for (size_t i = 0; i < MOST_LISTINGS; i++)
        if (listings[i].stream == stream)
            return &listings[i];
    return NULL;
}

#pragma GCC visibility push(default)
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */

int open(const char *path, int flags, ...)
{
    const struct fake_path *entry = paths_find(path);
    if (entry)
        return with_errno(paths_open(entry, flags));
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode =
        flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return REAL(open)(path, flags, mode);
}
ALIAS(open64, open);
ALIAS(__open_2, open);
ALIAS(__open64_2, open);

FILE *fopen(const char *path, const char *mode)
{
    const struct fake_path *entry = paths_find(path);
    if (!entry)
        return REAL(fopen)(path, mode);
    int descriptor = with_errno(paths_open(entry, O_CLOEXEC));
    return descriptor < 0 ? NULL : fdopen(descriptor, "r");
}
ALIAS(fopen64, fopen);

int close(int descriptor)
{
    struct stat status;
    bool was_node = is_node(descriptor, &status);
    int result = REAL(close)(descriptor);
    if (was_node)
        node_collect();
    return result;
}

int ioctl(int descriptor, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    struct stat status;
    if (_IOC_TYPE(request) != DRM_IOCTL_BASE || !is_node(descriptor, &status))
        return REAL(ioctl)(descriptor, request, argument);
    return with_errno(node_ioctl(status.st_dev, status.st_ino, (uint32_t)request, argument));
}

void *mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    struct stat status;
    if (flags & MAP_ANONYMOUS || !is_node(descriptor, &status))
        return REAL(mmap)(address, size, protection, flags, descriptor, offset);
    return node_map(status.st_dev, status.st_ino, flags & MAP_FIXED ? address : NULL, size,
                    protection, offset);
}
ALIAS(mmap64, mmap);

int stat(const char *path, struct stat *status)
{
    const struct fake_path *entry = paths_find(path);
    return entry ? with_errno(paths_describe(entry, status)) : REAL(stat)(path, status);
}
ALIAS(stat64, stat);

int fstat(int descriptor, struct stat *status)
{
    int result = REAL(fstat)(descriptor, status);
    if (!result && S_ISFIFO(status->st_mode) && node_owns(status->st_dev, status->st_ino))
        paths_describe_node(status);
    return result;
}
ALIAS(fstat64, fstat);

int access(const char *path, int mode)
{
    const struct fake_path *entry = paths_find(path);
    return entry ? with_errno(entry->type ? 0 : -ENOENT) : REAL(access)(path, mode);
}

ssize_t readlink(const char *path, char *target, size_t room)
{
    const struct fake_path *entry = paths_find(path);
    if (!entry)
        return REAL(readlink)(path, target, room);
    if (entry->type != S_IFLNK)
        return with_errno(entry->type ? -EINVAL : -ENOENT);
    size_t length = strnlen(entry->text, room);
    memcpy(target, entry->text, length);
    return length;
}

/* A fake path is its own resolution. The C library would follow the links of a real GPU. */
char *realpath(const char *path, char *resolved)
{
    const struct fake_path *entry = paths_find(path);
    if (!entry)
        return REAL(realpath)(path, resolved);
    if (!entry->type) {
        errno = ENOENT;
        return NULL;
    }
    return resolved ? memcpy(resolved, entry->path, strlen(entry->path) + 1) : strdup(entry->path);
}
ALIAS(__realpath_chk, realpath);

DIR *opendir(const char *path)
{
    const struct fake_path *entry = paths_find(path);
    if (!entry)
        return REAL(opendir)(path);
    DIR *stream = entry->type == S_IFDIR ? REAL(opendir)("/") : NULL;
    for (size_t i = 0; stream && i < MOST_LISTINGS; i++) {
        DIR *unused = NULL;
        if (atomic_compare_exchange_strong(&listings[i].stream, &unused, stream)) {
            listings[i].directory = entry;
            listings[i].last = NULL;
            return stream;
        }
    }
    int error = stream ? EMFILE : entry->type ? ENOTDIR : ENOENT;
    if (stream)
        REAL(closedir)(stream);
    errno = error;
    return NULL;
}

struct dirent *readdir(DIR *stream)
{
    struct listing *listing = find_listing(stream);
    if (!listing)
        return REAL(readdir)(stream);
    const struct fake_path *next = paths_next_child(listing->directory, listing->last);
    if (!next)
        return NULL;
    listing->last = next;
    listing->entry = (struct dirent){.d_ino = 1, .d_type = IFTODT(next->type)};
    snprintf(listing->entry.d_name, sizeof listing->entry.d_name, "%s", basename(next->path));
    return &listing->entry;
}
ALIAS(readdir64, readdir);

int closedir(DIR *stream)
{
    struct listing *listing = find_listing(stream);
    if (listing)
        listing->stream = NULL;
    return REAL(closedir)(stream);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
#pragma GCC visibility pop
