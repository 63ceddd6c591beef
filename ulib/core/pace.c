/*
 * A launch is taken to last as long as the latest like it took from its batch's start to its end,
 * the wait behind others included. That errs on the safe side by the number in flight, which
 * settles at the square root of how many would fit. Since buffers' contents can change a kernel's
 * time too, it is trusted only gradually: after n runs, at most n + 1 are in flight, and a
 * slow run takes that trust back.
 */
#include "ulib/core/pace.h"

#include <math.h>

#include "ulib/core/range.h"

/* In flight on a lane. Each has a buffer of its own, which the kernel driver has to pin. */
#define MOST_PRINTING_LAUNCHES 8

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return (hash ^ value) * 0x9e3779b97f4a7c15ull;
}

/* Launches of a kernel are alike if their sizes and arguments have the same powers of two. */
static uint32_t likeness_of(cl_kernel kernel, const struct range *range)
{
    uint64_t hash = mix(kernel->executable->binary->checksum, kernel->index);
    for (int axis = 0; axis < 3; axis++)
        hash = mix(hash, log2_up(range->global[axis]));
    for (uint32_t i = 0; i < kernel->argument_count; i++) {
        if (kernel->parameters[i].kind != PROGRAM_ARGUMENT_VALUE)
            continue;
        const char *value = kernel_value(kernel, i);
        for (size_t left = kernel->parameters[i].size, size; left; left -= size, value += size) {
            int32_t word = 0;
            size = left < sizeof word ? left : sizeof word;
            memcpy(&word, value, size);
            hash = mix(hash, (uint64_t)__builtin_clrsb(word));
        }
    }
    return (uint32_t)(hash >> 32);
}

struct demand pace_demand(cl_kernel kernel, const struct range *range)
{
    const struct backend_gpu *gpu = &kernel->executable->context->device->gpu.found;
    struct demand demand = {0};
    if (kernel->compiled->flags & PROGRAM_KERNEL_PRINTF)
        demand.least_ns = PACE_BUDGET_NS / MOST_PRINTING_LAUNCHES;
    if (!(gpu->capabilities & BACKEND_DROPS_BATCHES))
        return demand;
    /* Each subslice runs at least one work-group at a time. */
    double groups = 1;
    for (int axis = 0; axis < 3; axis++)
        groups *= (double)divide_up(range->global[axis], range->local[axis]);
    double most_ns = ceil(groups / gpu->subslices) * PACE_LONGEST_GROUP_NS;
    demand.most_ns = most_ns < PACE_BUDGET_NS ? (int64_t)most_ns : PACE_BUDGET_NS;
    demand.likeness = likeness_of(kernel, range);
    return demand;
}

int64_t pace_share(const struct pace *pace, const struct demand *demand)
{
    const struct pace_record *record = &pace->records[demand->likeness % PACE_RECORDS];
    int64_t share = demand->most_ns;
    if (share && record->likeness == demand->likeness) {
        int64_t doubt = PACE_BUDGET_NS / ((int64_t)record->runs + 1);
        int64_t expected = record->latest_ns > doubt ? record->latest_ns : doubt;
        share = expected < share ? expected : share;
    }
    return share > demand->least_ns ? share : demand->least_ns;
}

void pace_note(struct pace *pace, const struct demand *demand, int64_t now_ns)
{
    struct pace_record *record = &pace->records[demand->likeness % PACE_RECORDS];
    if (!demand->most_ns)
        return;
    uint32_t runs = record->likeness == demand->likeness ? record->runs : 0;
    int64_t took = now_ns - demand->since_ns;
    if ((double)took * runs > PACE_BUDGET_NS)
        runs = (uint32_t)(PACE_BUDGET_NS / took);
    *record = (struct pace_record){demand->likeness, runs + (runs < UINT32_MAX), took};
}
