/*
 * `cruller bind` and `cruller unbind` move a Gen9 GPU between i915 and cruller.ko, through sysfs.
 * Neither takes a GPU that a process is using, and a failed move gives the GPU back.
 */
#include <errno.h>
#include <error.h>
#include <fcntl.h>
#include <getopt.h>
#include <glob.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "gen9/devices.h"
#include "tools/commands.h"
#include "tools/launch.h"
#include "ulib/backend/probe.h"

#define OURS "cruller"
#define THEIRS "i915"
#define BOOT_FILE "/etc/modprobe.d/cruller.conf"
#define DEVICE "/sys/bus/pci/devices/%s"

static const char bind_usage[] =
    "Usage: cruller bind [--at-boot]\n"
    "Give the Gen9 GPU to cruller.ko. Displays and video decoding on it stop working.\n\n"
    "  --at-boot  do so at every boot from the next one on, which keeps the firmware console\n";
static const char unbind_usage[] = "Usage: cruller unbind\n"
                                   "Give the Gen9 GPU back to i915, now and at later boots.\n";

static struct probe_gpu find_gpu(void)
{
    struct probe_gpu gpus[PROBE_MAX_GPUS];
    size_t count = probe_gpus("", gpus);
    for (size_t i = 0; i < count; i++)
        if (gen9_find_device(gpus[i].pci_id) && *gpus[i].pci_address)
            return gpus[i];
    error(EXIT_FAILURE, 0, "this machine has no Intel Gen9 GPU");
    abort();
}

/* The folder of a process that has `file` open or mapped, or NULL. The caller frees it. */
static char *find_user(const struct stat *file)
{
    glob_t links = {0};
    glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &links);
    glob("/proc/[0-9]*/map_files/*", GLOB_NOSORT | GLOB_APPEND, NULL, &links);
    char *user = NULL;
    for (size_t i = 0; i < links.gl_pathc && !user; i++) {
        const char *link = links.gl_pathv[i];
        struct statx target; /* without syncing, so that a dead file server holds nothing up */
        if (!statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE, &target) &&
            S_ISCHR(target.stx_mode) &&
            makedev(target.stx_rdev_major, target.stx_rdev_minor) == file->st_rdev)
            user = strndup(link, strlen("/proc/") + strcspn(link + strlen("/proc/"), "/"));
    }
    globfree(&links);
    return user;
}

static void refuse(const char *user, const char *node)
{
    char path[PATH_MAX], name[PATH_MAX];
    snprintf(path, sizeof path, "%s/comm", user);
    launch_read_line(path, name);
    error(EXIT_FAILURE, 0, "the GPU %s: process %s (%s) has %s open; end it first",
          strstr(node, "render") ? "is in use" : "drives a display", basename(user), name, node);
}

static void refuse_if_in_use(const struct probe_gpu *gpu)
{
    static const struct {
        const char *sysfs, *dev;
    } kinds[] = {{"drm", "/dev/dri"}, {"graphics", "/dev"}};
    for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++) {
        char path[PATH_MAX];
        glob_t names = {0};
        snprintf(path, sizeof path, DEVICE "/%s/*", gpu->pci_address, kinds[kind].sysfs);
        glob(path, 0, NULL, &names);
        for (size_t i = 0; i < names.gl_pathc; i++) {
            struct stat node;
            snprintf(path, sizeof path, "%s/%s", kinds[kind].dev, basename(names.gl_pathv[i]));
            char *user = stat(path, &node) ? NULL : find_user(&node);
            if (user)
                refuse(user, path);
            free(user);
        }
        globfree(&names);
    }
}

static bool write_text(const char *path, int flags, const char *text)
{
    int file = open(path, O_WRONLY | O_CLOEXEC | flags, 0644);
    bool written = file >= 0 && write(file, text, strlen(text)) == (ssize_t)strlen(text);
    if (!written)
        error(0, errno, "cannot write %s", path);
    if (file >= 0)
        close(file);
    return written;
}

static bool write_attribute(const struct probe_gpu *gpu, const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, DEVICE "/%s", gpu->pci_address, name);
    return write_text(path, 0, text);
}

static bool modprobe(const char *option, const char *module)
{
    return !launch_and_wait((char *[]){(char *)"modprobe", (char *)option, (char *)module, NULL});
}

static void need_module(const char *option, const char *module)
{
    if (!modprobe(option, module))
        error(EXIT_FAILURE, 0, "cannot load %s.ko%s", module,
              strcmp(module, OURS) ? ""
                                   : "; install it with DKMS, and under Secure Boot enrol its key");
}

/* The override stays only for our driver, which takes nothing without one. */
static bool attach(const struct probe_gpu *gpu, const char *driver)
{
    if (write_attribute(gpu, "driver_override", driver))
        write_text("/sys/bus/pci/drivers_probe", 0, gpu->pci_address);
    bool attached = !strcmp(find_gpu().driver, driver);
    if (!attached || strcmp(driver, OURS) != 0)
        write_attribute(gpu, "driver_override", "\n");
    return attached;
}

static void move(const struct probe_gpu *gpu, const char *driver)
{
    refuse_if_in_use(gpu);
    need_module("--", driver);
    if (*gpu->driver && !write_attribute(gpu, "driver/unbind", gpu->pci_address))
        exit(EXIT_FAILURE);
    if (attach(gpu, driver))
        return;
    bool returned = *gpu->driver && attach(gpu, gpu->driver);
    error(EXIT_FAILURE, 0, "%s did not take the GPU, and dmesg says why; %s", driver,
          returned ? "the old driver has it again" : "no driver has it now");
}

/* An initramfs may hold i915, and then it must hold the choice too. */
static void update_initramfs(void)
{
    char *command[] = {(char *)"/usr/sbin/update-initramfs", (char *)"-u", NULL};
    if (access(command[0], X_OK) || launch_and_wait(command))
        puts("If this machine boots with an initramfs, rebuild it before you reboot.");
}

/* Should our module fail to load at some boot, i915 takes the GPU as it used to. */
static void choose_at_boot(const struct probe_gpu *gpu)
{
    char text[256];
    snprintf(text, sizeof text,
             "# Written by `cruller bind --at-boot`; `cruller unbind` removes it.\n"
             "options " OURS " pci_id=%#x\nsoftdep " THEIRS " pre: " OURS "\n",
             gpu->pci_id);
    if (strcmp(gpu->driver, OURS) != 0)
        refuse_if_in_use(gpu);
    need_module("--dry-run", OURS);
    if (!write_text(BOOT_FILE, O_CREAT | O_TRUNC, text))
        exit(EXIT_FAILURE);
    update_initramfs();
    printf("From the next boot, cruller.ko takes %s before i915 can. The firmware console stays;\n"
           "a desktop or video decoding on this GPU will not work.\n",
           gpu->pci_address);
}

/* Returns whether --at-boot was given, which only `bind` takes. */
static bool parse(int argc, char **argv, const char *usage)
{
    static const struct option options[] = {
        {"at-boot", no_argument, NULL, 'b'}, {"help", no_argument, NULL, 'h'}, {0}};
    bool at_boot = false;
    int option;
    while ((option = getopt_long(argc, argv, "h", options + (usage != bind_usage), NULL)) == 'b')
        at_boot = true;
    if (option != -1 || optind < argc) {
        fputs(usage, option == 'h' ? stdout : stderr);
        exit(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
    }
    if (geteuid())
        error(EXIT_FAILURE, 0, "only root can change a GPU's driver");
    setenv("PATH", "/usr/sbin:/usr/bin:/sbin:/bin", 1);
    return at_boot;
}

int bind_main(int argc, char **argv)
{
    bool at_boot = parse(argc, argv, bind_usage);
    struct probe_gpu gpu = find_gpu();
    if (at_boot) {
        choose_at_boot(&gpu);
        return EXIT_SUCCESS;
    }
    if (*gpu.driver && strcmp(gpu.driver, OURS) != 0 && strcmp(gpu.driver, THEIRS) != 0)
        error(EXIT_FAILURE, 0, "%s belongs to %s; unbind that first", gpu.pci_address, gpu.driver);
    if (strcmp(gpu.driver, OURS) != 0)
        move(&gpu, OURS);
    printf("cruller.ko drives %s (%s).\n", gpu.pci_address, gen9_find_device(gpu.pci_id)->name);
    if (!strcmp(gpu.driver, THEIRS))
        puts("i915 had evicted the firmware console, so screens on this GPU stay dark until\n"
             "`cruller unbind`. `cruller bind --at-boot` and a reboot keep the console.");
    return EXIT_SUCCESS;
}

int unbind_main(int argc, char **argv)
{
    parse(argc, argv, unbind_usage);
    struct probe_gpu gpu = find_gpu();
    if (!*gpu.driver || !strcmp(gpu.driver, OURS))
        move(&gpu, THEIRS);
    if (!unlink(BOOT_FILE))
        update_initramfs();
    else if (errno != ENOENT)
        error(EXIT_FAILURE, errno, "cannot remove " BOOT_FILE);
    printf("%s drives %s.\n", find_gpu().driver, gpu.pci_address);
    return EXIT_SUCCESS;
}
