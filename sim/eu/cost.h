/* The cost model behind the statistics. docs/execution-units.md gives its method and limits. */
#pragma once

#include "sim/eu/thread.h"

/* Adds one executed instruction to the worker's statistics. */
void cost_count(struct eu_thread *thread, const struct flow_instruction *instruction);

/* If CRULLER_SIM_PROFILE names a file, the launch counts issue cycles by instruction, and adds a
 * line to it. */
void cost_begin_profile(struct eu_launch *launch, const struct flow *flow);
void cost_end_profile(struct eu_launch *launch, const struct flow *flow);
