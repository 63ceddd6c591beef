/*
 * The record of commands that `cruller profile` reads. If CRULLER_TRACE names a file, every command
 * is profiled, and appends one line of JSON to it on completion; docs/runtime.md has the members.
 */
#pragma once

#include "program_binary.h"
#include "ulib/core/event.h"

/* What a command adds to its line. */
struct trace_details {
    const char *kernel_name;
    const struct program_kernel *kernel;
    uint64_t global[3];
    uint32_t local[3];
    size_t bytes;
};

extern char *trace_path; /* null if there is no trace */

void trace_read_environment(void);
void trace_command(cl_event command);
