/* Starts a program with Cruller as its OpenCL driver. All choices travel in the environment. */
#pragma once

#include <limits.h>
#include <stdio.h>

/* The absolute path of a file in Cruller's library folder, which the caller frees. */
char *launch_library_path(const char *name);

/* The first line of a file; empty if it cannot be read. */
void launch_read_line(const char *path, char line[PATH_MAX]);

/* Makes this library, or the one that this .icd file names, the only driver. */
void launch_select_driver(const char *path);
/* Makes Cruller the only platform, on the simulator if no GPU is usable and none was chosen. */
void launch_select_cruller(void);

#define LAUNCH_NOT_RUNNABLE 126
#define LAUNCH_NOT_FOUND 127

/* Runs a program to its end. Returns its exit status as a shell would give it. */
int launch_and_wait(char **argv);

/*
 * An empty file that all of the program's processes find through `variable` and append to. It has
 * no name, so it vanishes with this process.
 */
FILE *launch_shared_file(const char *variable);
