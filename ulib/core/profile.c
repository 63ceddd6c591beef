/* Writes the profile. Each line is one append, so threads and processes can share the file. */
#include "ulib/core/profile.h"

#include <cjson/cJSON.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "ulib/core/debug.h"

char *profile_path;

void profile_read_environment(void)
{
    const char *path = secure_getenv("CRULLER_PROFILE");
    if (path && *path)
        profile_path = strdup(path);
}

static const char *command_name(cl_command_type type)
{
    switch (type) {
    case CL_COMMAND_NDRANGE_KERNEL:
    case CL_COMMAND_TASK:
        return "kernel";
    case CL_COMMAND_READ_BUFFER:
    case CL_COMMAND_READ_BUFFER_RECT:
    case CL_COMMAND_READ_IMAGE:
        return "read";
    case CL_COMMAND_WRITE_BUFFER:
    case CL_COMMAND_WRITE_BUFFER_RECT:
    case CL_COMMAND_WRITE_IMAGE:
        return "write";
    case CL_COMMAND_FILL_BUFFER:
    case CL_COMMAND_FILL_IMAGE:
    case CL_COMMAND_SVM_MEMFILL:
    case CL_COMMAND_MEMFILL_INTEL:
        return "fill";
    case CL_COMMAND_MAP_BUFFER:
    case CL_COMMAND_MAP_IMAGE:
        return "map";
    case CL_COMMAND_UNMAP_MEM_OBJECT:
        return "unmap";
    default:
        return "copy";
    }
}

/* Frees the record. Bytes past ASCII go out as they are, whether or not they are UTF-8. */
static void append_line(cJSON *record)
{
    char *text = cJSON_PrintUnformatted(record);
    int file = text ? open(profile_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (file < 0 || writev(file, (struct iovec[]){{text, strlen(text)}, {&(char){'\n'}, 1}}, 2) < 0)
        debug_log(DEBUG_API, "cannot write to %s", profile_path);
    if (file >= 0)
        close(file);
    cJSON_free(text);
    cJSON_Delete(record);
}

void profile_command(cl_event command)
{
    if (!command->class->describe)
        return;
    struct profile_details details = {0};
    command->class->describe(command->command, &details);
    cJSON *record = cJSON_CreateObject();
    cJSON_AddStringToObject(record, "command", command_name(command->type));
    cJSON_AddNumberToObject(record, "process", getpid());
    cJSON_AddNumberToObject(record, "queue", command->queue->number);
    cJSON_AddNumberToObject(record, "start", (double)command->times[TIME_STARTED]);
    cJSON_AddNumberToObject(record, "end", (double)command->times[TIME_ENDED]);
    cJSON_AddNumberToObject(record, "bytes", (double)details.bytes);
    const struct routine *routine = details.routine;
    if (routine) {
        const struct program_kernel *kernel = routine->kernel;
        cJSON_AddNumberToObject(record, "simd", kernel->simd_width);
        cJSON_AddNumberToObject(record, "registers", kernel->register_count);
        cJSON_AddNumberToObject(record, "spill", kernel->spill_size);
        cJSON_AddNumberToObject(record, "address", (double)routine->code.address);
        cJSON_AddStringToObject(record, "name", program_at(routine->binary, kernel->name));
    }
    append_line(record);
}

void profile_routine(const struct routine *routine, const char *source)
{
    const struct program_line *entries = program_at(routine->binary, routine->kernel->lines);
    uint32_t count = PROGRAM_COUNT(routine->kernel->lines, *entries);
    if (!count)
        return;
    cJSON *record = cJSON_CreateObject();
    cJSON_AddNumberToObject(record, "address", (double)routine->code.address);
    cJSON_AddStringToObject(record, "source", source ? source : "");
    cJSON *lines = cJSON_AddArrayToObject(record, "lines");
    for (uint32_t i = 0; lines && i < count; i++) {
        cJSON *line = cJSON_CreateDoubleArray((double[]){entries[i].offset, entries[i].line}, 2);
        if (cJSON_AddItemToArray(lines, line))
            cJSON_AddItemToArray(line,
                                 cJSON_CreateString(program_at(routine->binary, entries[i].file)));
    }
    append_line(record);
}
