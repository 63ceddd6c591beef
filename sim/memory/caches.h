/*
 * Strict mode's model of the read-only caches. The simulator always reads memory itself; this
 * remembers what each cache would hold, and reports a use that silicon might serve stale.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum cache {
    CACHE_INSTRUCTION,
    CACHE_STATE, /* binding tables, surface states and samplers */
    CACHE_CONSTANT,
    CACHE_TEXTURE,
    CACHE_COUNT,
};

struct address_space;
struct caches *caches_create(void);

/* The rest do nothing if `caches` is null. Calls must not overlap. */
void caches_destroy(struct caches *caches);
/* Empties those that these PIPE_CONTROL flags invalidate. */
void caches_invalidate(struct caches *caches, uint32_t flags);
/* A launch reads this range through a cache. */
void caches_see(struct caches *caches, enum cache cache, struct address_space *space,
                uint64_t address, uint64_t size);
