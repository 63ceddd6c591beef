/*
 * What the simulator and cruller-translator agree on. A request is a `translation_request` and then
 * the kernel's code; the reply is host code that runs wherever it is put, or empty if there is
 * none. Both sides are built together, and the disk cache is keyed on the translator's identity.
 */
#pragma once

#include "sim/eu/thread.h"

struct translation_request {
    uint32_t dispatch_mask; /* of every thread; 0 if it has to be read from the thread */
    uint32_t payload_registers;
    struct lift_mode mode;
    bool shares_group; /* there are other threads in the group */
    bool has_avx512;   /* the code may use it */
};

/* All that translated code can call; it holds no address of its own. */
struct translated_services {
    bool (*send)(struct eu_thread *thread, uint32_t instruction, uint32_t channels);
    enum eu_pause (*poll)(struct eu_thread *thread);
    void (*report)(struct eu_thread *thread, uint32_t instruction, enum isa_rule rule);
    void (*fail)(struct eu_thread *thread, uint32_t instruction, const char *text);
    /* Calls the one of the above that is in rax, and changes no register but that and the flags. */
    void (*call_preserving)(void);
};

/* The reply starts with this function. It does what interpreter_run does. */
typedef enum eu_pause translated_kernel(struct eu_thread *thread,
                                        const struct translated_services *services);
