/* Writes the profile. Each line is one append, so threads and processes can share the file. */
#include "ulib/core/profile.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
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

/* Bytes past ASCII go out as they are, so a reader should tolerate text that is not UTF-8. */
static void write_string(FILE *line, const char *text)
{
    fputc('"', line);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at < ' ' || *at == '"' || *at == '\\')
            fprintf(line, "\\u%04x", *at);
        else
            fputc(*at, line);
    }
    fputc('"', line);
}

struct line {
    FILE *stream;
    char *text;
    size_t size;
};

static bool begin_line(struct line *line)
{
    line->stream = open_memstream(&line->text, &line->size);
    return line->stream != NULL;
}

static void end_line(struct line *line)
{
    fputs("}\n", line->stream);
    int file = fclose(line->stream) == 0
                   ? open(profile_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666)
                   : -1;
    if (file >= 0 && write(file, line->text, line->size) < 0)
        debug_log(DEBUG_API, "cannot write to %s", profile_path);
    if (file >= 0)
        close(file);
    free(line->text);
}

void profile_command(cl_event command)
{
    struct line line;
    if (!command->class->describe || !begin_line(&line))
        return;
    struct profile_details details = {0};
    command->class->describe(command->command, &details);
    fprintf(line.stream,
            "{\"command\":\"%s\",\"queue\":%u,\"start\":%" PRIu64 ",\"end\":%" PRIu64
            ",\"bytes\":%zu",
            command_name(command->type), command->queue->number, command->times[TIME_STARTED],
            command->times[TIME_ENDED], details.bytes);
    const struct routine *routine = details.routine;
    if (routine) {
        const struct program_kernel *kernel = routine->kernel;
        fprintf(line.stream,
                ",\"simd\":%u,\"registers\":%u,\"spill\":%u,\"address\":%" PRIu64 ",\"name\":",
                kernel->simd_width, kernel->register_count, kernel->spill_size,
                routine->code.address);
        write_string(line.stream, program_at(routine->binary, kernel->name));
    }
    end_line(&line);
}

void profile_routine(const struct routine *routine, const char *source)
{
    const struct program_line *entries = program_at(routine->binary, routine->kernel->lines);
    uint32_t count = PROGRAM_COUNT(routine->kernel->lines, *entries);
    struct line line;
    if (!count || !begin_line(&line))
        return;
    fprintf(line.stream, "{\"address\":%" PRIu64 ",\"source\":", routine->code.address);
    write_string(line.stream, source ? source : "");
    fputs(",\"lines\":[", line.stream);
    for (uint32_t i = 0; i < count; i++) {
        fprintf(line.stream, "%s[%u,%u,", i ? "," : "", entries[i].offset, entries[i].line);
        write_string(line.stream, program_at(routine->binary, entries[i].file));
        fputc(']', line.stream);
    }
    fputc(']', line.stream);
    end_line(&line);
}
