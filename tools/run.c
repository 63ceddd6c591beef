/* `cruller run`: runs a program on a GPU or on the simulator. */
#include <errno.h>
#include <error.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/commands.h"
#include "tools/launch.h"

static const char usage[] =
    "Usage: cruller run [OPTION...] -- PROGRAM [ARGUMENT...]\n"
    "Run PROGRAM on Cruller: on the GPU, or else on the simulator.\n\n"
    "  --icd FILE     use this OpenCL driver in place of Cruller\n"
    "  --fake-i915    show the simulator as an i915 render node\n\n"
    "On the simulator:\n"
    "  --strict       report what silicon would punish, and fail if there is a report\n"
    "  --no-execute   complete batches without running their kernels\n"
    "  --stats FILE   write one line of JSON for each launch\n";

/* The program may change directory before it uses a path. Good until the next call. */
static const char *absolute(const char *path)
{
    static char resolved[PATH_MAX];
    if (!realpath(path, resolved))
        error(EXIT_FAILURE, errno, "%s", path);
    return resolved;
}

static void collect_statistics(const char *path)
{
    int file = creat(path, 0666);
    if (file < 0)
        error(EXIT_FAILURE, errno, "%s", path);
    close(file);
    setenv("CRULLER_SIM_STATS", absolute(path), true);
}

static void preload_fake_node(void)
{
    char *library = launch_library_path("libcruller-fake-i915.so"), *list;
    const char *others = getenv("LD_PRELOAD");
    if (asprintf(&list, "%s:%s", others ? others : "", library) < 0)
        error(EXIT_FAILURE, errno, "LD_PRELOAD");
    setenv("LD_PRELOAD", list, true);
    setenv("CRULLER_DEVICE", "i915", true);
    free(list);
    free(library);
}

static int launch_strictly(char **argv)
{
    FILE *reports = launch_shared_file("CRULLER_SIM_STRICT");
    int status = launch_and_wait(argv);
    char first[1024];
    if (!fgets(first, sizeof first, reports))
        return status;
    /* The program may have hidden the reports that went to its standard error. */
    first[strcspn(first, "\n")] = '\0';
    error(0, 0, "%s did what silicon would punish. The first report:\n%s", argv[0], first);
    return status ? status : EXIT_FAILURE;
}

int run_main(int argc, char **argv)
{
    static const struct option options[] = {
        {"fake-i915", no_argument, NULL, 'f'},
        {"icd", required_argument, NULL, 'i'},
        {"strict", no_argument, NULL, 's'},
        {"no-execute", no_argument, NULL, 'n'},
        {"stats", required_argument, NULL, 't'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const char *icd = NULL;
    bool strict = false;
    for (int option; (option = getopt_long(argc, argv, "+h", options, NULL)) != -1;) {
        switch (option) {
        case 'f':
            preload_fake_node();
            break;
        case 'i':
            icd = optarg;
            break;
        case 's':
            strict = true;
            break;
        case 'n':
            setenv("CRULLER_SIM_EXECUTE", "0", true);
            break;
        case 't':
            collect_statistics(optarg);
            break;
        case 'h':
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        default:
            error(EXIT_USAGE, 0, "see 'cruller run --help'");
        }
    }
    if (optind == argc)
        error(EXIT_USAGE, 0, "no program to run; see 'cruller run --help'");

    if (icd)
        launch_select_driver(absolute(icd));
    else
        launch_select_cruller();
    return strict ? launch_strictly(argv + optind) : launch_and_wait(argv + optind);
}
