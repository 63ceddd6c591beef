/* Parses CRULLER_DEBUG and writes log lines, each whole, to standard error. */
#include "ulib/core/debug.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LINE_SIZE 4096

unsigned debug_topics;
_Thread_local const char *debug_call;

static unsigned topic_named(const char *name, size_t length)
{
    static const char *const names[] = {"api", "device", "cache"};
    for (unsigned i = 0; i < sizeof names / sizeof *names; i++)
        if (strlen(names[i]) == length && memcmp(name, names[i], length) == 0)
            return 1u << i;
    return length ? DEBUG_OTHER : 0;
}

void debug_read_environment(void)
{
    for (const char *at = secure_getenv("CRULLER_DEBUG"); at && *at; at += *at == ',') {
        size_t length = strcspn(at, ",");
        debug_topics |= topic_named(at, length);
        at += length;
    }
}

void debug_log(enum debug_topic topic, const char *format, ...)
{
    if (!(debug_topics & topic))
        return;
    char text[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "cruller: %s\n", text);
}

void debug_error(const char *code, const char *format, ...)
{
    char reason[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    debug_log(DEBUG_API, "%s: %s: %s", debug_call ? debug_call : "a queued command", code, reason);
}

cl_int system_status(int error, const char *action)
{
    if (error == -ENOMEM)
        return FAIL(CL_OUT_OF_HOST_MEMORY, "no memory to %s", action);
    return error ? FAIL(CL_OUT_OF_RESOURCES, "cannot %s: %s", action, strerror(-error))
                 : CL_SUCCESS;
}
