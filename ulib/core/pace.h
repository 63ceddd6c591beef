/*
 * How much work may be on its way through the GPU at once.
 *
 * i915 cancels a request that has not finished 20 s after it was handed to the engine, and hands it
 * over as soon as the one before it has been (submit_notify and __i915_request_ensure_ordering in
 * Linux's i915_request.c). Time behind earlier batches therefore counts. So each launch takes a
 * share of a budget of time, and a lane holds back those that do not fit. A lone one always fits.
 */
#pragma once

#include <CL/cl.h>
#include <stdint.h>

#define PACE_BUDGET_NS 10000000000ll
/* i915 resets a longer work-group when it next preempts, which its heartbeat does in seconds. */
#define PACE_LONGEST_GROUP_NS 640000000ll
#define PACE_RECORDS 256

/* What a command asks of the budget. All zeros for one that takes no time. */
struct demand {
    uint32_t likeness; /* equal for launches that should take about as long */
    int64_t least_ns;  /* its share, however quick it is */
    int64_t most_ns;   /* it cannot take longer; 0 where time is no concern */

    int64_t share_ns, since_ns; /* once it is in a batch */
};

struct pace {
    struct pace_record {
        uint32_t likeness, runs;
        int64_t latest_ns;
    } records[PACE_RECORDS];
};

struct range;
struct demand pace_demand(cl_kernel kernel, const struct range *range);
int64_t pace_share(const struct pace *pace, const struct demand *demand);
/* The command was found to have finished at `now_ns`. */
void pace_note(struct pace *pace, const struct demand *demand, int64_t now_ns);
