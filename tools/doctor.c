/*
 * `cruller doctor`: follows the way from a program to the GPU, and at each break in it says what is
 * wrong and what to type.
 */
#include <errno.h>
#include <error.h>
#include <getopt.h>
#include <glob.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gen9/devices.h"
#include "tools/bug_report.h"
#include "tools/commands.h"
#include "tools/launch.h"
#include "tools/self_test.h"
#include "ulib/backend/probe.h"

#define LIBRARY "libcruller.so"
#define VENDORS "/etc/OpenCL/vendors"
#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

static const char usage[] =
    "Usage: cruller doctor [--report [FILE]] [--root FOLDER]\n"
    "Explain why programs find no device, then run a short self-test.\n"
    "The exit status is 0 if programs can use Cruller, and 1 if not.\n\n"
    "  --report [FILE]  add what a bug report needs, and write it all to FILE if given\n"
    "  --root FOLDER    look for /dev, /sys, /proc and /etc under FOLDER\n";

static const char *root = "";
static unsigned problems;

static PRINTF_LIKE void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}

#define fine(...) say("ok       " __VA_ARGS__)
#define note(...) say("note     " __VA_ARGS__)
#define problem(...) (problems++, say("PROBLEM  " __VA_ARGS__))
#define advise(...) say("         " __VA_ARGS__)
#define suggest(...) say("           " __VA_ARGS__)

/* Good until the next call. */
static const char *rooted(const char *path)
{
    static char whole[PATH_MAX];
    snprintf(whole, sizeof whole, "%s%s", root, path);
    return whole;
}

static bool exists(const char *path)
{
    return access(rooted(path), F_OK) == 0;
}

static bool in_container(void)
{
    return exists("/.dockerenv") || exists("/run/.containerenv") ||
           exists("/run/systemd/container");
}

static void suggest_simulator(void)
{
    advise("The simulator needs no GPU:");
    suggest("cruller run -- PROGRAM");
}

static void suggest_passing_node(void)
{
    advise("A container must be given the host's node when it starts:");
    suggest("docker run --device /dev/dri ...");
}

static bool is_listed_in(const struct group *group, const char *user)
{
    for (char **member = group->gr_mem; *member; member++) {
        if (!strcmp(*member, user))
            return true;
    }
    return false;
}

static void explain_permission(const struct probe_gpu *gpu)
{
    struct stat node = {0};
    stat(rooted(gpu->node), &node);
    const struct passwd *user = getpwuid(geteuid());
    const struct group *group = getgrgid(node.st_gid);

    problem("No permission to open %s.", gpu->node);
    if (in_container()) {
        advise("Start the container with the device, and in the node's group:");
        suggest("docker run --device /dev/dri --group-add %u ...", node.st_gid);
    } else if (!group || node.st_gid == 0 || (~node.st_mode & (S_IRGRP | S_IWGRP))) {
        advise("The node is open to no group that users can join. To open it to the usual one:");
        suggest("sudo chgrp render %s && sudo chmod g+rw %s", gpu->node, gpu->node);
    } else if (user && is_listed_in(group, user->pw_name)) {
        advise("You joined the group '%s' after this session began: log in again.", group->gr_name);
    } else {
        advise("Join its group, and then log in again:");
        suggest("sudo usermod -aG %s \"$USER\"", group->gr_name);
    }
}

static void explain_open_error(const struct probe_gpu *gpu)
{
    problem("Cannot open %s: %s.", gpu->node, strerror(gpu->open_error));
    if (gpu->open_error == EPERM) {
        advise("A container or a service may use only the devices that it is allowed:");
        suggest("docker run --device /dev/dri ...");
        suggest("DeviceAllow=%s rw    (in a systemd unit)", gpu->node);
    } else if (gpu->open_error == ENXIO || gpu->open_error == ENODEV) {
        advise("No device stands behind the node. Load the driver, and restart any container:");
        suggest("sudo modprobe i915");
    } else {
        advise("The kernel's log may say more:");
        suggest("sudo dmesg");
    }
}

static void explain_driver(const struct probe_gpu *gpu)
{
    char options[PATH_MAX];
    launch_read_line(rooted("/proc/cmdline"), options);
    if (*gpu->driver) {
        problem("The GPU is bound to %s, and Cruller needs i915 or its own module.", gpu->driver);
        advise("If nothing needs it there, release it:");
        suggest("echo %s | sudo tee /sys/bus/pci/devices/%s/driver/unbind", gpu->pci_address,
                gpu->pci_address);
    } else {
        problem("No kernel module is bound to the GPU.");
    }
    if (strstr(options, "nomodeset") || strstr(options, "i915.modeset=0"))
        advise("The kernel's command line turns off modesetting, and so i915; take that out.");
    advise("Load Linux's driver, or bind Cruller's own:");
    suggest("sudo modprobe i915");
    suggest("sudo cruller bind");
}

static void explain_choice(const struct probe_gpu *gpu, const char *choice)
{
    bool ours = !strcmp(gpu->driver, "cruller");
    fine("%s is open to this user, and driven by %s.", gpu->node, gpu->driver);
    if (!choice || !strcmp(choice, ours ? "kmod" : "i915")) {
        if (!ours)
            note("Cruller's module is not bound. It is optional, and only for headless machines.");
        return;
    }
    problem("CRULLER_DEVICE=%s, but %s is not bound to the GPU.", choice,
            ours ? "i915" : "Cruller's module");
    advise("Unset the variable, or change drivers:");
    suggest("sudo cruller %s", ours ? "unbind" : "bind");
}

static void explain_gpu(const struct probe_gpu *gpu, const char *choice)
{
    const struct gen9_device *device = gen9_find_device(gpu->pci_id);
    if (device)
        fine("%s (8086:%04x) is a Gen9 GPU.", device->name, gpu->pci_id);
    switch (gpu->verdict) {
    case PROBE_USABLE:
        explain_choice(gpu, choice);
        break;
    case PROBE_UNSUPPORTED:
        problem("The Intel GPU 8086:%04x is of a generation that Cruller does not support.",
                gpu->pci_id);
        advise("Cruller drives Gen9: Skylake to Comet Lake, Apollo Lake and Gemini Lake.");
        advise("For others there is Intel's runtime, or Mesa's Rusticl.");
        suggest_simulator();
        break;
    case PROBE_NO_PERMISSION:
        explain_permission(gpu);
        break;
    case PROBE_CANNOT_OPEN:
        explain_open_error(gpu);
        break;
    case PROBE_NO_NODE:
        problem("%s drives the GPU, but there is no render node in /dev/dri%s.", gpu->driver,
                in_container() ? " inside this container" : "");
        suggest_passing_node();
        break;
    case PROBE_NO_DRIVER:
        explain_driver(gpu);
        break;
    }
}

/* Of several GPUs, the one that is nearest to working. */
static unsigned distance(const struct probe_gpu *gpu)
{
    if (gpu->verdict == PROBE_USABLE)
        return 0;
    return gen9_find_device(gpu->pci_id) ? 1 : 2;
}

/* Says whether programs get a device. */
static bool check_device(const struct probe_gpu *gpus, size_t count)
{
    const char *choice = getenv("CRULLER_DEVICE");
    if (choice && !*choice)
        choice = NULL;

    if (choice && !strcmp(choice, "sim")) {
        note("CRULLER_DEVICE=sim, so programs get the simulator and no GPU.");
    } else if (choice && strcmp(choice, "kmod") != 0 && strcmp(choice, "i915") != 0) {
        problem("CRULLER_DEVICE=%s is none of kmod, i915 and sim.", choice);
        suggest("unset CRULLER_DEVICE");
    } else if (!count) {
        problem("There is no Intel GPU.");
        advise("If the processor has one, the firmware's set-up may have turned it off.");
        if (in_container() && !exists("/sys/bus/pci"))
            suggest_passing_node();
        suggest_simulator();
    } else {
        const struct probe_gpu *best = gpus;
        for (size_t i = 1; i < count; i++)
            best = distance(&gpus[i]) < distance(best) ? &gpus[i] : best;
        explain_gpu(best, choice);
    }
    return !problems;
}

/* Says whether this library or .icd file stands for Cruller, soundly or not. */
static bool check_entry(const char *path, const char *ours)
{
    char library[PATH_MAX];
    if (!strcmp(basename(path), LIBRARY))
        snprintf(library, sizeof library, "%s", path);
    else
        launch_read_line(path, library);
    if (strcmp(basename(library), LIBRARY) != 0)
        return false;

    char *real = realpath(library, NULL);
    if (!real && strchr(library, '/')) {
        problem("The ICD is registered by %s, but %s is gone. Install it again:", path, library);
        suggest("sudo make install");
    } else {
        fine("The ICD is registered, by %s.", path);
    }
    if (real && strcmp(real, ours) != 0)
        note("That is another copy of Cruller than this command's, %s.", ours);
    free(real);
    return true;
}

static bool check_entries(const char *place, const char *ours)
{
    char pattern[3 * PATH_MAX];
    glob_t entries;
    snprintf(pattern, sizeof pattern, "%s/*.icd", place);
    if (glob(pattern, 0, NULL, &entries) != 0)
        return check_entry(place, ours);
    bool found = false;
    for (size_t i = 0; i < entries.gl_pathc; i++)
        found |= check_entry(entries.gl_pathv[i], ours);
    globfree(&entries);
    return found;
}

/* The loader takes a folder, a library, a file, or the name of a file in its usual folder. */
static void check_registration(void)
{
    char *ours = launch_library_path(LIBRARY), named[2 * PATH_MAX];
    const char *variable = getenv("OCL_ICD_VENDORS");
    bool overridden = variable && *variable;
    snprintf(named, sizeof named, "%s/%s", rooted(VENDORS), overridden ? variable : "");

    if (overridden && !check_entries(variable, ours) && !check_entry(named, ours)) {
        problem("OCL_ICD_VENDORS=%s hides every other driver, Cruller too.", variable);
        suggest("unset OCL_ICD_VENDORS");
    } else if (!overridden && !check_entries(rooted(VENDORS), ours)) {
        problem("The ICD is not registered in " VENDORS ", so programs do not see Cruller.");
        advise("Install it from the source tree, or name it for one program:");
        suggest("sudo make install");
        suggest("cruller run -- PROGRAM");
    }
    free(ours);
}

static void check_self_test(bool has_device)
{
    if (!has_device)
        setenv("CRULLER_DEVICE", "sim", true);
    launch_select_cruller();
    struct self_test test = self_test_run();
    if (test.passed) {
        fine("The self-test passed on %s, driver %s.", test.device, test.driver_version);
        return;
    }
    problem("The self-test failed: %s.", test.failure);
    if (test.lacks_loader)
        suggest("sudo apt install ocl-icd-libopencl1");
    else
        advise("Please report this, with the output of 'cruller doctor --report'.");
}

int doctor_main(int argc, char **argv)
{
    static const struct option options[] = {
        {"report", optional_argument, NULL, 'p'},
        {"root", required_argument, NULL, 'r'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    bool report = false;
    const char *file = NULL;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'p':
            report = true;
            file = optarg;
            break;
        case 'r':
            root = optarg;
            break;
        case 'h':
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        default:
            error(EXIT_USAGE, 0, "see 'cruller doctor --help'");
        }
    }
    if (report && !file && optind < argc)
        file = argv[optind++];
    if (optind < argc)
        error(EXIT_USAGE, 0, "unexpected '%s'; see 'cruller doctor --help'", argv[optind]);
    if (access(rooted("/"), X_OK) != 0)
        error(EXIT_USAGE, errno, "%s", root);
    if (file && !freopen(file, "w", stdout))
        error(EXIT_FAILURE, errno, "%s", file);

    struct probe_gpu gpus[PROBE_MAX_GPUS];
    size_t count = probe_gpus(root, gpus);
    if (report)
        bug_report_print_machine(root, gpus, count);
    bool has_device = check_device(gpus, count);
    check_registration();
    check_self_test(has_device);
    if (report)
        bug_report_print_kernel_log();

    if (fflush(stdout) != 0)
        error(EXIT_FAILURE, errno, "%s", file ? file : "standard output");
    if (file)
        fprintf(stderr, "Wrote %s; read it before you share it.\n", file);
    return problems ? EXIT_FAILURE : EXIT_SUCCESS;
}
