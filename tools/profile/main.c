/* `cruller profile`: runs a program, then reports where its OpenCL time went. */
#include <errno.h>
#include <error.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/commands.h"
#include "tools/launch.h"
#include "tools/profile/profile.h"

static const char usage[] =
    "Usage: cruller profile [-o FILE] -- PROGRAM [ARGUMENT...]\n"
    "Run PROGRAM on Cruller, and print the time of its kernels and transfers on the\n"
    "standard error. On the simulator, also print the hottest source lines.\n\n"
    "  -o, --output FILE   the timeline for Perfetto (default: cruller-profile.json)\n";

/* A program that was killed may leave half a line, which does not parse and is dropped. */
static cJSON *read_json_lines(FILE *file)
{
    cJSON *records = cJSON_CreateArray();
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;)
        cJSON_AddItemToArray(records, cJSON_Parse(line));
    free(line);
    fclose(file);
    return records;
}

/* Fails before the program runs, and not after. Leaves no file behind, and an older one whole. */
static void check_writable(const char *path)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (file < 0 && (errno != EEXIST || access(path, W_OK) != 0))
        error(EXIT_FAILURE, errno, "cannot write the timeline to %s", path);
    if (file >= 0 && (close(file) || unlink(path)))
        error(EXIT_FAILURE, errno, "%s", path);
}

int profile_main(int argc, char **argv)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const char *timeline = "cruller-profile.json";
    for (int option; (option = getopt_long(argc, argv, "+o:h", options, NULL)) != -1;) {
        if (option == 'h') {
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        }
        if (option != 'o')
            error(EXIT_USAGE, 0, "see 'cruller profile --help'");
        timeline = optarg;
    }
    if (optind == argc)
        error(EXIT_USAGE, 0, "no program to run; see 'cruller profile --help'");

    check_writable(timeline);
    launch_select_cruller();
    FILE *file = launch_shared_file("CRULLER_PROFILE");
    setenv("CRULLER_SIM_PROFILE", getenv("CRULLER_PROFILE"), true);
    int status = launch_and_wait(argv + optind);

    cJSON *records = read_json_lines(file);
    if (records->child) {
        profile_print_summary(stderr, records);
        profile_print_hot_lines(stderr, records);
        profile_write_timeline(timeline, records);
        fprintf(stderr, "\nTimeline: %s\n", timeline);
    } else if (status != LAUNCH_NOT_FOUND && status != LAUNCH_NOT_RUNNABLE) {
        error(0, 0, "%s finished no OpenCL command", argv[optind]);
    }
    cJSON_Delete(records);
    return status;
}
