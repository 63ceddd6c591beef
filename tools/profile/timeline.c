#include <errno.h>
#include <error.h>
#include <stdlib.h>

#include "tools/profile/profile.h"

/* A complete event on its queue's track. Times are in microseconds. */
static cJSON *trace_event(const cJSON *record)
{
    double start = json_number(record, "start"), end = json_number(record, "end");
    cJSON *event = cJSON_CreateObject();
    cJSON_AddStringToObject(event, "name", command_title(record));
    cJSON_AddStringToObject(event, "cat", json_text(record, "command"));
    cJSON_AddStringToObject(event, "ph", "X");
    cJSON_AddNumberToObject(event, "ts", start / 1e3);
    cJSON_AddNumberToObject(event, "dur", (end - start) / 1e3);
    cJSON_AddNumberToObject(event, "pid", 1);
    cJSON_AddNumberToObject(event, "tid", json_number(record, "queue"));
    cJSON_AddItemToObject(event, "args", cJSON_Duplicate(record, 1));
    return event;
}

void profile_write_timeline(const char *path, const cJSON *records)
{
    cJSON *trace = cJSON_CreateObject(), *events = cJSON_AddArrayToObject(trace, "traceEvents");
    for (const cJSON *record = records->child; record; record = record->next)
        if (command_title(record))
            cJSON_AddItemToArray(events, trace_event(record));

    char *text = cJSON_PrintUnformatted(trace);
    FILE *file = text ? fopen(path, "w") : NULL;
    if (!file || fputs(text, file) == EOF || fclose(file))
        error(EXIT_FAILURE, errno, "%s", path);
    free(text);
    cJSON_Delete(trace);
}
