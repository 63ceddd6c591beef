/* A report is meant to be posted in public, so it takes named facts and no whole file or log. */
#include "tools/bug_report.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#define LONGEST_KERNEL_MESSAGE 8192

/* Of each file that a pattern names, the first line that starts with the key. */
static const struct fact {
    const char *pattern, *key;
} machine_facts[] =
    {
        {"/etc/os-release", "PRETTY_NAME"},
        {"/proc/cpuinfo", "model name"},
        {"/proc/cpuinfo", "microcode"},
        {"/proc/meminfo", "MemTotal"},
        {"/proc/sys/kernel/tainted", ""},
        {"/sys/class/dmi/id/board_name", ""},
        {"/sys/class/dmi/id/bios_version", ""},
        {"/sys/module/cruller/version", ""},
        {"/sys/module/cruller/parameters/*", ""},
        {"/sys/module/i915/parameters/enable_guc", ""},
        {"/sys/module/i915/parameters/enable_hangcheck", ""},
        {"/etc/OpenCL/vendors/*.icd", ""},
},
  gpu_facts[] = {
      {"/revision", ""},
      {"/subsystem_*", ""},
      {"/power_state", ""},
      {"/iommu_group/type", ""},
      {"/drm/card*/gt_m??_freq_mhz", ""},
      {"/drm/card*/engine/rcs0/*_ms", ""},
      {"/drm/card*/error", ""},
};

static void print_line(const char *path, const char *key)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    for (char line[512]; fgets(line, sizeof line, file);) {
        if (!strncmp(line, key, strlen(key))) {
            printf("%s: %.*s\n", path, (int)strcspn(line, "\n"), line);
            break;
        }
    }
    fclose(file);
}

static void print_facts(const char *folder, const struct fact *facts, size_t count)
{
    for (const struct fact *fact = facts; fact < facts + count; fact++) {
        char pattern[2 * PATH_MAX];
        glob_t files;
        snprintf(pattern, sizeof pattern, "%s%s", folder, fact->pattern);
        if (glob(pattern, 0, NULL, &files) != 0)
            continue;
        for (size_t i = 0; i < files.gl_pathc; i++)
            print_line(files.gl_pathv[i], fact->key);
        globfree(&files);
    }
}

void bug_report_print_machine(const char *root, const struct probe_gpu *gpus, size_t count)
{
    struct utsname system;
    uname(&system);
    printf("# Machine\ncruller " CRULLER_VERSION "\n%s %s %s\n", system.sysname, system.release,
           system.version);
    print_facts(root, machine_facts, sizeof machine_facts / sizeof *machine_facts);
    for (char **variable = environ; *variable; variable++) {
        if (!strncmp(*variable, "CRULLER_", strlen("CRULLER_")) ||
            !strncmp(*variable, "OCL_", strlen("OCL_")))
            puts(*variable);
    }

    for (const struct probe_gpu *gpu = gpus; gpu < gpus + count; gpu++) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s/sys/bus/pci/devices/%s", root, gpu->pci_address);
        printf("\n# GPU 8086:%04x at %s\ndriver: %s\nnode: %s\n", gpu->pci_id, gpu->pci_address,
               gpu->driver, gpu->node);
        print_facts(folder, gpu_facts, sizeof gpu_facts / sizeof *gpu_facts);
    }
    puts("\n# Diagnosis");
}

void bug_report_print_kernel_log(void)
{
    puts("\n# Kernel log");
    int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (log < 0) {
        printf("Not readable (%s); 'sudo cruller doctor --report' includes it.\n", strerror(errno));
        return;
    }
    regex_t relevant;
    regcomp(&relevant, "i915[ :]|cruller[ :]|\\[drm|DMAR", REG_EXTENDED | REG_NOSUB);
    /* A record is `fields;text`, and lines of attributes. EPIPE says that old ones were lost. */
    char record[LONGEST_KERNEL_MESSAGE];
    for (ssize_t length;
         (length = read(log, record, sizeof record - 1)) > 0 || (length < 0 && errno == EPIPE);) {
        record[length > 0 ? length : 0] = '\0';
        record[strcspn(record, "\n")] = '\0';
        const char *text = strchr(record, ';');
        if (text && regexec(&relevant, text, 0, NULL, 0) == 0)
            puts(text + 1);
    }
    regfree(&relevant);
    close(log);
}
