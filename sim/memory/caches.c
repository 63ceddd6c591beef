/* Each cache is a tree of the ranges read since its last invalidation, with their hashes. */
#include "sim/memory/caches.h"
#include "gen9/commands.h"
#include "sim/memory/space.h"
#include "sim/report/report.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <xxhash.h>

/* Only so much of a range is compared, which bounds the cost of a launch. */
#define LONGEST_COMPARED (UINT64_C(16) << 20)
#define SOURCE "Mesa, iris_pipe_control.c; Linux, gen8_emit_flush_rcs"

static const struct {
    uint32_t invalidation;
    struct strict_rule rule;
} kinds[CACHE_COUNT] = {
    [CACHE_INSTRUCTION] = {GEN9_PC_INSTRUCTION_CACHE_INVALIDATE,
                           {"stale-instruction-cache",
                            "changed code needs the instruction cache invalidated", SOURCE}},
    [CACHE_STATE] = {GEN9_PC_STATE_CACHE_INVALIDATE,
                     {"stale-state-cache", "changed state needs the state cache invalidated",
                      SOURCE}},
    [CACHE_CONSTANT] = {GEN9_PC_CONSTANT_CACHE_INVALIDATE,
                        {"stale-constant-cache",
                         "changed constants need the constant cache invalidated", SOURCE}},
    [CACHE_TEXTURE] = {GEN9_PC_TEXTURE_CACHE_INVALIDATE,
                       {"stale-texture-cache",
                        "a changed surface needs the texture cache invalidated", SOURCE}},
};

struct range {
    uint64_t address, size, hash;
};

struct caches {
    void *trees[CACHE_COUNT];
};

struct caches *caches_create(void)
{
    return calloc(1, sizeof(struct caches));
}

void caches_destroy(struct caches *caches)
{
    caches_invalidate(caches, ~0u);
    free(caches);
}

void caches_invalidate(struct caches *caches, uint32_t flags)
{
    for (unsigned i = 0; caches && i < CACHE_COUNT; i++) {
        if (flags & kinds[i].invalidation) {
            tdestroy(caches->trees[i], free);
            caches->trees[i] = NULL;
        }
    }
}

/* Page by page, so that the result does not depend on how the space cuts its spans. */
static uint64_t hash_range(struct address_space *space, uint64_t address, uint64_t size)
{
    uint64_t hash = 0;
    struct span span = {0};
    for (uint64_t done = 0, part; done < size; done += part) {
        uint64_t at = (address + done) & SPACE_ADDRESS_MASK;
        part = SPACE_PAGE_SIZE - at % SPACE_PAGE_SIZE;
        part = part < size - done ? part : size - done;
        if (!span_holds(&span, at, part))
            span = space_resolve(space, at, size - done);
        if (!span.host)
            break;
        hash = XXH3_64bits_withSeed(span.host + (at - span.start), part, hash);
    }
    return hash;
}

static int compare_starts(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

void caches_see(struct caches *caches, enum cache cache, struct address_space *space,
                uint64_t address, uint64_t size)
{
    struct range *entry = caches ? malloc(sizeof *entry) : NULL;
    if (!entry)
        return;
    size = size < LONGEST_COMPARED ? size : LONGEST_COMPARED;
    *entry = (struct range){address, size, hash_range(space, address, size)};

    struct range **found = tsearch(entry, &caches->trees[cache], compare_starts);
    if (found && *found == entry)
        return;
    if (found) {
        struct range *old = *found;
        if (old->hash != (old->size == size ? entry->hash : hash_range(space, address, old->size)))
            strict_report(&kinds[cache].rule, "%" PRIu64 " bytes at %#" PRIx64, old->size, address);
        *old = *entry;
    }
    free(entry);
}
