/*
 * The three views of a profile. Each reads an array of the records that the runtime appends to
 * CRULLER_PROFILE: one for each finished command, and a line table for each kernel. The simulator
 * adds the cycles of each launch to the same file, so the records are in order of time.
 */
#pragma once

#include <cjson/cJSON.h>
#include <stdio.h>

/* Time for each kernel and for each kind of transfer. */
void profile_print_summary(FILE *output, const cJSON *records);

/* The source lines that cost most, from the simulator's cycles for each launch. */
void profile_print_hot_lines(FILE *output, const cJSON *records);

/* A timeline in the Trace Event format, which Perfetto opens. */
void profile_write_timeline(const char *path, const cJSON *records);

/* A missing number is NaN, and missing text is NULL. */
static inline double json_number(const cJSON *object, const char *key)
{
    return cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(object, key));
}

static inline const char *json_text(const cJSON *object, const char *key)
{
    return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, key));
}

/* A kernel's name, else the kind of command; NULL for a record that is not a command. */
static inline const char *command_title(const cJSON *record)
{
    const char *name = json_text(record, "name"), *kind = json_text(record, "command");
    return kind && name ? name : kind;
}
