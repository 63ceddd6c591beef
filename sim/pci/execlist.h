/* Execlists: the submit port, the two lists that an engine holds, and its status buffer. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define STATUS_POINTER_MASK 7u
#define SUBMISSION_HISTORY 16

struct engine;

struct execlist {
    uint64_t descriptors[2];
    unsigned count;
};

struct execlists {
    uint32_t port[4];
    unsigned port_writes;
    struct execlist current; /* less what has completed, so the running context comes first */
    struct execlist pending;
    bool on_second_element;
    struct submission {
        uint32_t image, tail;
    } history[SUBMISSION_HISTORY];
    unsigned submissions;
};

void execlist_write_port(struct engine *engine, uint32_t value);
/* Call when the engine is idle, or its context has completed or reached a preemption point. */
void execlist_advance(struct engine *engine, bool complete);
uint32_t execlist_status(const struct engine *engine);
