/*
 * The record of commands that `cruller profile` reads. If CRULLER_PROFILE names a file, every
 * command is profiled, and appends one line of JSON to it on completion; docs/runtime.md has the
 * members.
 */
#pragma once

#include "ulib/core/event.h"
#include "ulib/core/executable.h"

/* What a command adds to its line. */
struct profile_details {
    const struct routine *routine;
    size_t bytes;
};

extern char *profile_path; /* null if there is no profile */

void profile_read_environment(void);
void profile_command(cl_event command);
/* Says which lines the code came from. `source` may be null. */
void profile_routine(const struct routine *routine, const char *source);
