/*
 * A launch is taken to last as long as the latest like it took from its batch's start to its end,
 * the wait behind others included. That errs on the safe side by the number in flight, which
 * settles at the square root of how many would fit. Since buffers' contents can change a kernel's
 * time too, it is trusted only gradually: after n runs, at most n + 1 are in flight, and a
 * slow run takes that trust back.
 */
#include "ulib/core/pace.h"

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
