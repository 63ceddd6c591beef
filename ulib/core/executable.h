/*
 * A built program as the GPU runs it. Kernels and launches hold it, so it outlives a rebuild of its
 * program. Code is uploaded, and variants are compiled, only when first needed. Thread-safe.
 */
#pragma once

#include "ulib/core/compiler.h"
#include "ulib/core/context.h"

#define MOST_KNOWN_FIELDS 48

struct known_fields {
    uint32_t count;
    struct compiler_known_field fields[MOST_KNOWN_FIELDS];
};

/* One compiled form of a kernel. Immutable, and alive as long as its executable. */
struct routine {
    struct routine *next;
    uint32_t variant;           /* enum compiler_variant */
    struct known_fields *known; /* what a specialized routine takes for granted, else null */
    struct program_header *binary;
    const struct program_kernel *kernel;
    struct allocation code;
};

static inline const struct program_field *routine_fields(const struct routine *routine,
                                                         uint32_t *count)
{
    *count = PROGRAM_COUNT(routine->kernel->fields, struct program_field);
    return program_at(routine->binary, routine->kernel->fields);
}

struct loaded_kernel {
    struct routine *_Atomic routines;
    struct history *history; /* the specializer's, under the lock */
};

struct executable {
    struct object object;
    cl_context context;          /* which whoever holds the executable holds too */
    LIST_ENTRY(executable) link; /* among the context's, under its lock */
    struct program_header *binary;
    char *source; /* only for the profile */

    /*
     * Held while adding a routine, and guards `data` until then. A fork does not wait for it, so
     * what it guards is usable at every moment.
     */
    pthread_mutex_t lock;
    struct allocation data;
    struct loaded_kernel kernels[];
};

/* Takes over the binary if it succeeds. */
cl_int executable_create(cl_context context, struct program_header *binary,
                         struct executable **result);
void executable_release(struct executable *executable);

cl_int executable_routine(struct executable *executable, uint32_t kernel, uint32_t variant,
                          const struct routine **result);
/* Adds a routine for launches with these values, or returns false. Takes as long as a build. */
bool executable_specialize(struct executable *executable, uint32_t kernel,
                           const struct known_fields *known);
