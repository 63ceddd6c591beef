/* The second tier, from the simulator's side: decides what to translate, and has it done. */
#pragma once

#include <pthread.h>

#include "sim/eu/translated.h"

/* One translation of a kernel, or the place for it. */
struct eu_variant {
    struct eu_variant *next;
    struct translation_request request;
    translated_kernel *_Atomic code;
    size_t size;
    bool searched;      /* for on disk */
    bool avoids_avx512; /* since the translator has died of it */
    _Atomic bool refused;
};

enum tier {
    TIER_BY_HEAT,
    TIER_INTERPRET,
    TIER_TRANSLATE
};

struct translations {
    enum tier tier;
    bool has_avx512;
    pthread_mutex_t lock; /* guards the rest, and the variants' fields that are not atomic */
    struct translator *translator;
    struct eu_variant *pending; /* what the translator is working on */
};

extern const struct translated_services eu_services;

/* request.c. The launch's `runs_groups` and `runs_phases` come from these, and go into the last. */
bool request_runs_groups(const struct eu_launch *launch);
bool request_runs_phases(const struct eu_launch *launch);
struct translation_request request_for(const struct eu_launch *launch);

void translations_init(struct translations *translations);
/* Frees a list of variants. */
void translations_drop(struct translations *translations, struct eu_variant *variants);

/* Gives a new launch any variant made for it earlier. False if one is insisted on but fails. */
bool translations_begin(struct eu_launch *launch);

/*
 * Translates the launch's kernel if interpreting `expected` more instructions would take longer.
 * Waits for the translator only briefly, and only if `patient`; a later call collects the result.
 */
void translations_consider(struct eu_launch *launch, uint64_t expected, bool patient);

/*
 * Code that goes on with a thread which the interpreter has paused in a loop, or NULL. Its group
 * has taken `spent` instructions so far.
 */
translated_kernel *translations_take_over(const struct eu_launch *launch, uint32_t resume,
                                          uint64_t spent);

static inline translated_kernel *translations_code(struct eu_launch *launch)
{
    struct eu_variant *variant = atomic_load_explicit(&launch->variant, memory_order_acquire);
    return variant ? atomic_load_explicit(&variant->code, memory_order_acquire) : NULL;
}
