/* Writes reports. Each is one append, so those of several threads and processes never mix. */
#include "sim/report/report.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_SHOWN_IN_A_ROW 5

static const char *strict_file(void)
{
    const char *path = secure_getenv("CRULLER_SIM_STRICT");
    return path && *path ? path : NULL;
}

bool strict_enabled(void)
{
    return strict_file();
}

static void publish(const char *line, bool shown)
{
    if (shown)
        fprintf(stderr, "cruller simulator: %s\n", line);
    const char *path = strict_file();
    if (!path)
        return;
    FILE *file = fopen(path, "ae");
    if (!file) {
        perror(path);
        return;
    }
    fprintf(file, "%s\n", line);
    fclose(file);
}

void strict_report(const struct strict_rule *rule, const char *format, ...)
{
    static const char *_Atomic last_rule;
    static atomic_uint repeats;
    if (!strict_enabled())
        return;
    if (atomic_exchange(&last_rule, rule->name) != rule->name)
        repeats = 0;

    char where[512], line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(where, sizeof where, format, arguments);
    va_end(arguments);
    snprintf(line, sizeof line, "strict: %s: %s: %s (%s)", rule->name, where, rule->text,
             rule->source);
    publish(line, repeats++ < MOST_SHOWN_IN_A_ROW);
}

void report_error(const char *format, ...)
{
    char what[512], line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    snprintf(line, sizeof line, "error: %s", what);
    publish(line, true);
}
