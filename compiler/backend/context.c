/* The arena, the failure path and the debug switches of a compilation. */
#include "compiler/backend/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free
#define ARENA_CHUNK_BYTES (96 << 10)

void context_init(struct context *context, const struct backend_options *options,
                  struct backend_result *result)
{
    *result = (struct backend_result){0};
    context->options = options;
    context->result = result;
    obstack_begin(&context->arena, ARENA_CHUNK_BYTES);
}

void context_finish(struct context *context)
{
    obstack_free(&context->arena, NULL);
}

void *context_allocate(struct context *context, size_t bytes)
{
    return memset(obstack_alloc(&context->arena, bytes), 0, bytes);
}

void context_release(struct context *context, void *block)
{
    obstack_free(&context->arena, block);
}

void context_fail(struct context *context, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context->result->error, sizeof context->result->error, format, arguments);
    va_end(arguments);
    longjmp(context->failure, 1);
}

bool context_debugs(const char *prefix, const char *name)
{
    const char *topics = getenv("CRULLER_DEBUG");
    size_t skip = strlen(prefix), length;
    for (; topics && *topics; topics += length + (topics[length] == ',')) {
        length = strcspn(topics, ",");
        if (length == skip + strlen(name) && !strncmp(topics, prefix, skip) &&
            !strncmp(topics + skip, name, length - skip))
            return true;
    }
    return false;
}
