/* The files that libdrm, Mesa and the OpenCL runtimes read to find a GPU. */
#include "sim/i915/paths.h"
#include "sim/i915/node.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define DRM_MAJOR 226
#define RENDER_MINOR 128
#define DEVICE "/sys/dev/char/226:128/device"
#define COUNT(array) (sizeof(array) / sizeof *(array))

static const struct fake_path entries[] = {
    {"/dev/dri", S_IFDIR, NULL},
    {"/dev/dri/renderD128", S_IFCHR, NULL},
    {DEVICE, S_IFLNK, "../../../0000:00:02.0"},
    {DEVICE "/driver", S_IFLNK, "../../../bus/pci/drivers/i915"},
    {DEVICE "/subsystem", S_IFLNK, "../../../bus/pci"},
    {DEVICE "/drm", S_IFDIR, NULL},
    {DEVICE "/drm/renderD128", S_IFDIR, NULL},
    {DEVICE "/uevent", S_IFREG, "DRIVER=i915\nPCI_SLOT_NAME=0000:00:02.0\n"},
    {DEVICE "/vendor", S_IFREG, "0x8086\n"},
    {DEVICE "/device", S_IFREG, NULL},
    {DEVICE "/revision", S_IFREG, "0x06\n"},
    {DEVICE "/subsystem_vendor", S_IFREG, "0x8086\n"},
    {DEVICE "/subsystem_device", S_IFREG, "0x0000\n"},
};

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

const struct fake_path *paths_find(const char *path)
{
    static const struct fake_path hidden;
    if (!path || !(starts_with(path, "/dev/dri") || starts_with(path, "/sys/dev/char/226:")))
        return NULL;
    for (size_t i = 0; i < COUNT(entries); i++) {
        if (!starts_with(path, entries[i].path))
            continue;
        const char *rest = path + strlen(entries[i].path);
        if (!rest[strspn(rest, "/")])
            return &entries[i];
    }
    return &hidden;
}

const struct fake_path *paths_next_child(const struct fake_path *directory,
                                         const struct fake_path *previous)
{
    const struct fake_path *next = (previous ? previous : directory) + 1;
    return next < entries + COUNT(entries) && starts_with(next->path, directory->path) ? next
                                                                                       : NULL;
}

int paths_open(const struct fake_path *entry, int flags)
{
    if (entry->type == S_IFCHR)
        return node_open(flags);
    const struct gen9_device *gpu = entry->type == S_IFREG ? sim_chosen_device() : NULL;
    if (!gpu)
        return entry->type ? -EACCES : -ENOENT;
    int file = memfd_create("sysfs", flags & O_CLOEXEC ? MFD_CLOEXEC : 0);
    if (file < 0)
        return -errno;
    if (entry->text)
        dprintf(file, "%s", entry->text);
    else
        dprintf(file, "%#06x\n", gpu->pci_id);
    lseek(file, 0, SEEK_SET);
    return file;
}

void paths_describe_node(struct stat *status)
{
    status->st_mode = S_IFCHR | DEFFILEMODE;
    status->st_rdev = makedev(DRM_MAJOR, RENDER_MINOR);
}

int paths_describe(const struct fake_path *entry, struct stat *status)
{
    if (!entry->type)
        return -ENOENT;
    *status = (struct stat){.st_ino = 1 + (entry - entries),
                            .st_nlink = 1,
                            .st_mode = entry->type == S_IFREG ? S_IFREG | 0444 : S_IFDIR | 0555};
    if (entry->type == S_IFCHR)
        paths_describe_node(status);
    return 0;
}
