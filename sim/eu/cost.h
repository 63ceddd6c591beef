/* The cost model behind the statistics. docs/simulator.md gives its method and limits. */
#pragma once

#include "sim/eu/thread.h"

/* Adds one executed instruction to the worker's statistics. */
void cost_count(struct eu_thread *thread, const struct flow_instruction *instruction);
