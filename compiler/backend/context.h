/* What every pass of one compilation shares: the options, an arena that is freed as a whole, and
 * the way out when the input cannot be compiled. */
#pragma once

#include "compiler/backend/backend.h"

#include <obstack.h>
#include <setjmp.h>
#include <sys/param.h>

struct context {
    const struct backend_options *options;
    struct backend_result *result;
    struct obstack arena;
    jmp_buf failure;
};

void context_init(struct context *context, const struct backend_options *options,
                  struct backend_result *result);
void context_finish(struct context *context);

/* Zeroed memory that lives until context_finish, or until an earlier block is released. */
void *context_allocate(struct context *context, size_t bytes);
#define ALLOCATE(context, type, count) ((type *)context_allocate(context, sizeof(type) * (count)))

/* Frees `block` and everything allocated after it. */
void context_release(struct context *context, void *block);

/* Ends the compilation: fills result->error and jumps to context->failure. */
__attribute__((noreturn, format(printf, 2, 3))) void context_fail(struct context *context,
                                                                  const char *format, ...);

/* Whether CRULLER_DEBUG lists `prefix` followed by `name`. */
bool context_debugs(const char *prefix, const char *name);

static inline unsigned log2_of(uint64_t value)
{
    return 63 - (unsigned)__builtin_clzll(value);
}

static inline bool is_power_of_two(uint64_t value)
{
    return value && powerof2(value);
}
