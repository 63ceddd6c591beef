/* The first tier: runs lifted instructions step by step, lifting each block when first reached. */
#pragma once

#include "sim/eu/thread.h"

struct step;

struct interpreter {
    const struct flow *flow;
    struct lift_mode mode;
    bool counts; /* calls the cost model before each instruction */
    struct step *_Atomic *blocks;
};

/* False if memory runs out. */
bool interpreter_init(struct interpreter *interpreter, const struct flow *flow,
                      struct lift_mode mode, bool counts);
void interpreter_release(struct interpreter *interpreter);

/* Runs a thread from where it paused, or from its start. Several may run at once. */
enum eu_pause interpreter_run(struct interpreter *interpreter, struct eu_thread *thread);
