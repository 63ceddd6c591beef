/* The files about kernels that the environment can ask for. Each is appended to, and may be shared.
 */
#pragma once

#include "sim/eu/thread.h"

/* CRULLER_SIM_FORMS: the kernel's instruction forms and message types. */
void record_forms(const struct flow *flow);

/* CRULLER_SIM_PROFILE: the launch counts issue cycles by instruction, and adds a line at its end.
 */
void record_begin_profile(struct eu_launch *launch, const struct flow *flow);
void record_end_profile(struct eu_launch *launch, const struct flow *flow);
