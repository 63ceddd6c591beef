/*
 * Looks at GPUs from two sides. Render nodes say what can be used, even where sysfs is hidden; the
 * PCI bus then adds the GPUs that no usable node stands for.
 */
#include "ulib/backend/probe.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <i915_drm.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xf86drm.h>

#include "gen9/devices.h"

#define FIRST_RENDER_MINOR 128
#define RENDER_MINORS 16
#define PCI_CLASS_DISPLAY 0x03
#define PATH_SIZE 512

/* A hexadecimal attribute of a sysfs device, or 0. */
static unsigned long read_number(const char *device, const char *attribute)
{
    char path[2 * PATH_SIZE], text[16] = "";
    snprintf(path, sizeof path, "%s/%s", device, attribute);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    return length > 0 ? strtoul(text, NULL, 16) : 0;
}

/* The last part of a link's target. Leaves `name` alone if there is no such link. */
static void read_link_name(const char *device, const char *link, char *name, size_t size)
{
    char path[2 * PATH_SIZE], target[PATH_SIZE] = "";
    snprintf(path, sizeof path, "%s%s", device, link);
    if (readlink(path, target, sizeof target - 1) > 0)
        snprintf(name, size, "%s", basename(target));
}

static bool driver_is_usable(const struct probe_gpu *gpu)
{
    return strcmp(gpu->driver, "i915") == 0 || strcmp(gpu->driver, "cruller") == 0;
}

static void ask_node(int node, struct probe_gpu *gpu)
{
    memset(gpu->driver, 0, sizeof gpu->driver);
    struct drm_version version = {.name = gpu->driver, .name_len = sizeof gpu->driver - 1};
    int id = 0;
    struct drm_i915_getparam chipset = {.param = I915_PARAM_CHIPSET_ID, .value = &id};
    if (drmIoctl(node, DRM_IOCTL_VERSION, &version) == 0 && strcmp(gpu->driver, "i915") == 0 &&
        drmIoctl(node, DRM_IOCTL_I915_GETPARAM, &chipset) == 0)
        gpu->pci_id = (uint16_t)id;
}

/* Says whether the node exists and belongs to an Intel GPU. */
static bool probe_node(const char *root, int minor, struct probe_gpu *gpu)
{
    char device[PATH_SIZE], path[PATH_SIZE];
    *gpu = (struct probe_gpu){0};
    snprintf(gpu->node, sizeof gpu->node, "/dev/dri/renderD%d", minor);
    snprintf(path, sizeof path, "%s%s", root, gpu->node);
    snprintf(device, sizeof device, "%s/sys/dev/char/226:%d/device", root, minor);

    /* Opening another vendor's node could wake a sleeping GPU. */
    unsigned long vendor = read_number(device, "vendor");
    if (vendor && vendor != GEN9_PCI_VENDOR)
        return false;
    int node = open(path, O_RDWR | O_CLOEXEC);
    gpu->open_error = node < 0 ? errno : 0;
    if (gpu->open_error == ENOENT)
        return false;
    gpu->pci_id = (uint16_t)read_number(device, "device");
    read_link_name(device, "", gpu->pci_address, sizeof gpu->pci_address);
    read_link_name(device, "/driver", gpu->driver, sizeof gpu->driver);
    if (node >= 0) {
        ask_node(node, gpu);
        close(node);
    }

    if (gpu->pci_id && !gen9_find_device(gpu->pci_id))
        gpu->verdict = PROBE_UNSUPPORTED;
    else if (node < 0)
        gpu->verdict = gpu->open_error == EACCES ? PROBE_NO_PERMISSION : PROBE_CANNOT_OPEN;
    else if (!driver_is_usable(gpu))
        gpu->verdict = PROBE_NO_DRIVER;
    return vendor || node < 0 || driver_is_usable(gpu);
}

/* Says whether the PCI function is an Intel GPU. */
static bool probe_function(const char *bus, const char *address, struct probe_gpu *gpu)
{
    char device[2 * PATH_SIZE];
    snprintf(device, sizeof device, "%s/%s", bus, address);
    if (read_number(device, "class") >> 16 != PCI_CLASS_DISPLAY ||
        read_number(device, "vendor") != GEN9_PCI_VENDOR)
        return false;
    *gpu = (struct probe_gpu){.pci_id = (uint16_t)read_number(device, "device")};
    snprintf(gpu->pci_address, sizeof gpu->pci_address, "%.15s", address);
    read_link_name(device, "/driver", gpu->driver, sizeof gpu->driver);
    gpu->verdict = !gen9_find_device(gpu->pci_id) ? PROBE_UNSUPPORTED
                   : driver_is_usable(gpu)        ? PROBE_NO_NODE
                                                  : PROBE_NO_DRIVER;
    return true;
}

size_t probe_gpus(const char *root, struct probe_gpu gpus[PROBE_MAX_GPUS])
{
    size_t count = 0;
    for (int i = 0; i < RENDER_MINORS && count < PROBE_MAX_GPUS; i++) {
        if (!probe_node(root, FIRST_RENDER_MINOR + i, &gpus[count]))
            continue;
        /* Gen9 is always integrated, so a machine has only one. */
        if (gpus[count++].verdict == PROBE_USABLE)
            return count;
    }

    char path[PATH_SIZE];
    snprintf(path, sizeof path, "%s/sys/bus/pci/devices", root);
    DIR *bus = opendir(path);
    if (!bus)
        return count;
    for (struct dirent *entry; count < PROBE_MAX_GPUS && (entry = readdir(bus));) {
        bool known = false;
        for (size_t i = 0; i < count; i++)
            known |= strcmp(gpus[i].pci_address, entry->d_name) == 0;
        if (!known && probe_function(path, entry->d_name, &gpus[count]))
            count++;
    }
    closedir(bus);
    return count;
}

const char *probe_verdict_text(enum probe_verdict verdict)
{
    static const char *const texts[] = {
        [PROBE_USABLE] = "it is usable",
        [PROBE_UNSUPPORTED] = "it is not a Gen9 GPU",
        [PROBE_NO_PERMISSION] = "this user may not open its render node",
        [PROBE_CANNOT_OPEN] = "its render node cannot be opened",
        [PROBE_NO_NODE] = "its render node is missing from /dev/dri",
        [PROBE_NO_DRIVER] = "neither i915 nor cruller.ko drives it",
    };
    return texts[verdict];
}
