/*
 * A reset stops an engine wherever it is, saves nothing, and undoes all that i915 takes the trouble
 * to program again afterwards. Power, interrupt, PAT and GGTT state survive.
 */
#include "sim/pci/reset.h"

#include "sim/pci/context.h"
#include "sim/pci/gpu.h"
#include "sim/pci/workarounds.h"
#include "sim/report/report.h"

#include <string.h>

static const struct strict_rule reset_request = {
    "reset-request", "ask a busy engine to get ready before resetting it",
    "i915, gen8_engine_reset_prepare"};

static void reset_engine(struct engine *engine)
{
    struct gpu *gpu = engine->gpu;
    if (engine_is_busy(engine) && !(ENGINE_STORED(engine, RESET_CONTROL) & GEN9_RESET_READY))
        strict_report(&reset_request, "%s engine", engine->kind->name);
    engine_halt(engine);

    memset(&STORED(gpu, engine->kind->base), 0, ENGINE_REGISTERS_SIZE);
    ENGINE_STORED(engine, INTERRUPT_MASK) = ~0u;
    ENGINE_STORED(engine, ERROR_MASK) = ~0u;
    ENGINE_STORED(engine, STATUS_POINTERS) = STATUS_POINTER_MASK;
    STORED(gpu, engine->kind->tlb_invalidate) = 0;
    context_forget(engine);
    if (engine_is_render(engine)) {
        memset(&STORED(gpu, GEN9_RENDER_MOCS(0)), 0, GEN9_MOCS_ENTRIES * sizeof(uint32_t));
        workarounds_undo(gpu, WORKAROUNDS_OF_ENGINE);
    }
}

void reset_domains(struct gpu *gpu, uint32_t domains)
{
    uint32_t unfinished = 0;
    for (struct engine *engine = gpu->engines; engine < gpu->engines + gpu->engine_count;
         engine++) {
        uint32_t own = domains & engine->kind->reset_domain;
        bool stuck = gpu->options.stuck_reset && engine_is_busy(engine);
        if ((domains & GEN9_RESET_FULL) || (own && !stuck))
            reset_engine(engine);
        else
            unfinished |= own;
    }
    if (domains & GEN9_RESET_FULL)
        workarounds_undo(gpu, WORKAROUNDS_OF_GT);
    STORED(gpu, GEN9_RESET) = unfinished;
}
