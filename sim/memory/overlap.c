/*
 * Only reading after writing is reported. Intel's runtime lets the three kernels of one copy write
 * their parts of a surface with no stall between them.
 */
#include "sim/memory/overlap.h"
#include "sim/report/report.h"

#include <inttypes.h>

static const struct strict_rule dependent_walkers = {
    "stall-between-dependent-walkers",
    "a CS stall must part a launch from one that reads its results",
    "Mesa, iris_emit_buffer_barrier_for"};

void overlap_write(struct overlap *overlap, uint64_t address, uint64_t size)
{
    if (size && overlap->count < sizeof overlap->written / sizeof *overlap->written)
        overlap->written[overlap->count++] = (struct written_range){address, size};
}

void overlap_read(const struct overlap *overlap, uint64_t address, uint64_t size)
{
    for (unsigned i = 0; size && i < overlap->earlier; i++) {
        const struct written_range *written = &overlap->written[i];
        if (address < written->address + written->size && written->address < address + size) {
            strict_report(&dependent_walkers, "memory at %#" PRIx64, address);
            return;
        }
    }
}
