#include "tools/launch.h"

#include <errno.h>
#include <error.h>
#include <fnmatch.h>
#include <libgen.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ulib/backend/probe.h"

char *launch_library_path(const char *name)
{
    char *self = realpath("/proc/self/exe", NULL), *path = NULL;
    if (!self || asprintf(&path, "%s/lib/cruller/%s", dirname(dirname(self)), name) < 0)
        error(EXIT_FAILURE, errno, "cannot find the library folder");
    if (access(path, R_OK))
        error(EXIT_FAILURE, errno, "%s", path);
    free(self);
    return path;
}

static bool gpu_is_usable(void)
{
    struct probe_gpu gpus[PROBE_MAX_GPUS];
    size_t count = probe_gpus("", gpus);
    for (size_t i = 0; i < count; i++)
        if (gpus[i].verdict == PROBE_USABLE)
            return true;
    return false;
}

void launch_read_line(const char *path, char line[PATH_MAX])
{
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, PATH_MAX, file))
        *line = '\0';
    line[strcspn(line, "\r\n")] = '\0';
    if (file)
        fclose(file);
}

/*
 * ocl-icd takes a file in OCL_ICD_VENDORS. Khronos's loader, which CUDA and oneAPI bring along,
 * finds no folder there, and so loads only the library in OCL_ICD_FILENAMES.
 */
void launch_select_driver(const char *path)
{
    char library[PATH_MAX];
    bool names_library = fnmatch("*.icd", path, 0) == 0;
    if (names_library)
        launch_read_line(path, library);
    setenv("OCL_ICD_VENDORS", path, true);
    setenv("OCL_ICD_FILENAMES", names_library ? library : path, true);
}

void launch_select_cruller(void)
{
    char *library = launch_library_path("libcruller.so");
    launch_select_driver(library);
    free(library);
    const char *choice = getenv("CRULLER_DEVICE");
    if (!(choice && *choice) && !gpu_is_usable())
        setenv("CRULLER_DEVICE", "sim", true);
}

int launch_and_wait(char **argv)
{
    pid_t child = fork();
    if (child < 0)
        error(EXIT_FAILURE, errno, "cannot start %s", argv[0]);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        execvp(argv[0], argv);
        error(errno == ENOENT ? LAUNCH_NOT_FOUND : LAUNCH_NOT_RUNNABLE, errno, "%s", argv[0]);
    }

    /* The terminal sends these to the program too, which may want to survive them. */
    signal(SIGINT, SIG_IGN);
    signal(SIGQUIT, SIG_IGN);
    int status;
    if (waitpid(child, &status, 0) < 0)
        error(EXIT_FAILURE, errno, "cannot wait for %s", argv[0]);
    /* A shell sees only our exit status, and would keep quiet about a crash. */
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGINT && WTERMSIG(status) != SIGPIPE)
        error(0, 0, "%s: %s", argv[0], strsignal(WTERMSIG(status)));
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

FILE *launch_shared_file(const char *variable)
{
    FILE *file = fdopen(memfd_create(variable, MFD_CLOEXEC), "r");
    if (!file)
        error(EXIT_FAILURE, errno, "cannot make a file for %s", variable);
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), fileno(file));
    setenv(variable, path, true);
    return file;
}
