/*
 * Each queue of each process gets a track. Perfetto drops a slice that overlaps another on its
 * track, so a queue whose commands overlap gets as many tracks as it needs.
 */
#include <errno.h>
#include <error.h>
#include <stdlib.h>

#include "tools/profile/profile.h"

struct slice {
    double process, queue, start, end;
    const cJSON *record;
};

static int compare(double a, double b)
{
    return (a > b) - (a < b);
}

static int by_queue(const struct slice *a, const struct slice *b)
{
    return a->process != b->process ? compare(a->process, b->process) : compare(a->queue, b->queue);
}

static int by_queue_and_time(const void *first, const void *second)
{
    const struct slice *a = first, *b = second;
    return by_queue(a, b) ? by_queue(a, b) : compare(a->start, b->start);
}

/* The format has no track but a thread, and Perfetto takes thread 0 for the idle task. */
static cJSON *add_event(cJSON *events, const char *phase, const char *name,
                        const struct slice *slice, size_t track)
{
    cJSON *event = cJSON_CreateObject();
    cJSON_AddStringToObject(event, "ph", phase);
    cJSON_AddStringToObject(event, "name", name);
    cJSON_AddNumberToObject(event, "pid", slice->process);
    cJSON_AddNumberToObject(event, "tid", (double)track + 1);
    cJSON_AddItemToArray(events, event);
    return event;
}

static void add_track(cJSON *events, const struct slice *slice, size_t track)
{
    char name[32];
    snprintf(name, sizeof name, "Queue %.0f", slice->queue);
    cJSON *event = add_event(events, "M", "thread_name", slice, track);
    cJSON_AddStringToObject(cJSON_AddObjectToObject(event, "args"), "name", name);
}

/* Times are in microseconds. */
static void add_slice(cJSON *events, const struct slice *slice, size_t track)
{
    cJSON *event = add_event(events, "X", command_title(slice->record), slice, track);
    cJSON_AddStringToObject(event, "cat", json_text(slice->record, "command"));
    cJSON_AddNumberToObject(event, "ts", slice->start / 1e3);
    cJSON_AddNumberToObject(event, "dur", (slice->end - slice->start) / 1e3);
    cJSON_AddItemToObject(event, "args", cJSON_Duplicate(slice->record, 1));
}

static void add_commands(cJSON *events, const cJSON *records)
{
    size_t room = (size_t)cJSON_GetArraySize(records), count = 0;
    struct slice *slices = calloc(room, sizeof *slices);
    double *busy_until = calloc(room, sizeof *busy_until);
    if (!slices || !busy_until)
        error(EXIT_FAILURE, errno, "cannot lay out the timeline");
    for (const cJSON *record = records->child; record; record = record->next)
        if (command_title(record))
            slices[count++] =
                (struct slice){json_number(record, "process"), json_number(record, "queue"),
                               json_number(record, "start"), json_number(record, "end"), record};
    qsort(slices, count, sizeof *slices, by_queue_and_time);

    size_t tracks = 0, first_of_queue = 0;
    for (const struct slice *slice = slices; slice < slices + count; slice++) {
        if (slice > slices && by_queue(slice - 1, slice))
            first_of_queue = tracks;
        size_t track = first_of_queue;
        while (track < tracks && busy_until[track] > slice->start)
            track++;
        if (track == tracks)
            add_track(events, slice, tracks++);
        add_slice(events, slice, track);
        busy_until[track] = slice->end;
    }
    free(busy_until);
    free(slices);
}

void profile_write_timeline(const char *path, const cJSON *records)
{
    cJSON *trace = cJSON_CreateObject();
    add_commands(cJSON_AddArrayToObject(trace, "traceEvents"), records);
    char *text = cJSON_PrintUnformatted(trace);
    FILE *file = text ? fopen(path, "w") : NULL;
    if (!file || fputs(text, file) == EOF || fclose(file))
        error(EXIT_FAILURE, errno, "%s", path);
    free(text);
    cJSON_Delete(trace);
}
