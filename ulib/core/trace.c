/* Writes the trace. Each line is one append, so threads and processes can share the file. */
#include "ulib/core/trace.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

char *trace_path;

void trace_read_environment(void)
{
    const char *path = secure_getenv("CRULLER_TRACE");
    if (path && *path)
        trace_path = strdup(path);
}

static const char *command_name(cl_command_type type)
{
#define NAME(type) {CL_COMMAND_##type, #type}
    static const struct {
        cl_command_type type;
        const char *name;
    } names[] = {
        NAME(READ_BUFFER),       NAME(WRITE_BUFFER),         NAME(COPY_BUFFER),
        NAME(FILL_BUFFER),       NAME(MAP_BUFFER),           NAME(READ_BUFFER_RECT),
        NAME(WRITE_BUFFER_RECT), NAME(COPY_BUFFER_RECT),     NAME(READ_IMAGE),
        NAME(WRITE_IMAGE),       NAME(COPY_IMAGE),           NAME(FILL_IMAGE),
        NAME(MAP_IMAGE),         NAME(COPY_IMAGE_TO_BUFFER), NAME(COPY_BUFFER_TO_IMAGE),
        NAME(UNMAP_MEM_OBJECT),  NAME(SVM_MEMCPY),           NAME(SVM_MEMFILL),
        NAME(MEMCPY_INTEL),      NAME(MEMFILL_INTEL),
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (names[i].type == type)
            return names[i].name;
    return "";
}

/* A kernel's name may come from a binary, so what JSON would need escaped is replaced. */
static void write_name(FILE *line, const char *name)
{
    for (; *name; name++)
        fputc((unsigned char)*name < ' ' || *name == '"' || *name == '\\' ? '?' : *name, line);
}

static void write_line(FILE *line, cl_event command)
{
    struct trace_details details = {0};
    command->class->describe(command->command, &details);
    const struct program_kernel *kernel = details.kernel;
    fprintf(line, "{\"kind\":\"%s\",\"name\":\"", kernel ? "kernel" : "transfer");
    write_name(line, kernel ? details.kernel_name : command_name(command->type));
    fprintf(line,
            "\",\"process\":%d,\"queue\":\"%p\",\"queued\":%" PRIu64 ",\"start\":%" PRIu64
            ",\"end\":%" PRIu64,
            getpid(), (void *)command->queue, command->times[TIME_QUEUED],
            command->times[TIME_STARTED], command->times[TIME_ENDED]);
    if (!kernel) {
        fprintf(line, ",\"bytes\":%zu}\n", details.bytes);
        return;
    }
    fprintf(line,
            ",\"global\":[%" PRIu64 ",%" PRIu64 ",%" PRIu64 "],\"local\":[%u,%u,%u],\"simd\":%u,"
            "\"registers\":%u,\"spill_bytes\":%u}\n",
            details.global[0], details.global[1], details.global[2], details.local[0],
            details.local[1], details.local[2], kernel->simd_width, kernel->register_count,
            kernel->spill_size);
}

void trace_command(cl_event command)
{
    FILE *line = command->class->describe ? fopen(trace_path, "ae") : NULL;
    if (line) {
        write_line(line, command);
        fclose(line);
    }
}
