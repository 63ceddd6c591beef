/*
 * What the simulator and cruller-translator agree on. A request is a `translation_request` and then
 * the kernel's code; the reply is host code that runs wherever it is put, or empty if there is
 * none. Both sides are built together, and the disk cache is keyed on the translator's identity.
 */
#pragma once

#include "sim/eu/thread.h"

enum {
    TRANSLATION_PATTERNS = 6
};

/* A register whose first words differ from word 0 in the same way in every thread, as local ids do.
 */
struct word_pattern {
    uint8_t words;     /* 0 if it has no such pattern */
    uint8_t zero_bits; /* at the bottom of word 0 */
    /* If so, word i follows it only where channel `first_channel` + i has been dispatched. */
    bool is_partial;
    uint8_t first_channel;
    uint8_t offsets[16];
};

/* Compared and hashed as bytes. */
struct __attribute__((packed)) translation_request {
    uint32_t payload_registers;
    uint32_t scratch_bytes; /* at the thread's `scratch`; 0 if it has none */
    uint32_t local_bytes;
    /* Unless 0, the code takes over from the interpreter a thread that has this value of `resume`.
     */
    uint32_t takes_over_at;
    uint8_t first_own, own_registers; /* the payload beside r0 in which threads differ */
    struct lift_mode mode;
    /* No thread pauses, and one call runs them all, in each group up to the first's `group_end`. */
    bool runs_groups;
    bool may_go_by_rows; /* and may as well take each thread through all those groups in turn */
    /* Threads pause at barriers alone, and one call runs a group. It pauses only if that would
     * hang. */
    bool runs_phases;
    bool whole_surfaces;                                /* as in the dispatch */
    bool shares_group;                                  /* there are other threads in the group */
    struct word_pattern patterns[TRANSLATION_PATTERNS]; /* of r1 onward */
};

/* All that translated code can call; it holds no address of its own. */
struct translated_services {
    bool (*send)(struct eu_thread *thread, uint32_t instruction, uint32_t channels);
    bool (*send_staged)(struct eu_thread *thread, uint32_t instruction, uint32_t channels);
    enum eu_pause (*poll)(struct eu_thread *thread, uint64_t cycles);
    void (*report)(struct eu_thread *thread, uint32_t instruction, enum isa_rule rule);
    void (*fail)(struct eu_thread *thread, uint32_t instruction, const char *text);
    /* Calls the one of the above that is in rax, and changes no register but that and the flags. */
    void (*call_preserving)(void);
};

/* The reply starts with this function. It does what interpreter_run does. */
typedef enum eu_pause translated_kernel(struct eu_thread *thread,
                                        const struct translated_services *services);
