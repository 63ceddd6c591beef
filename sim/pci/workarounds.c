/*
 * The Gen9 workarounds that bear on compute work, under Intel's names for them. A reset leaves each
 * bit the wrong way round, so a driver that forgets one is always caught at its next launch.
 */
#include "sim/pci/workarounds.h"

#include "sim/pci/gpu.h"
#include "sim/report/report.h"

#define SOURCE "i915, intel_workarounds.c"

static const struct strict_rule rules[] = {
    [WORKAROUNDS_OF_CONTEXT] = {"context-workaround", "set it in each context", SOURCE},
    [WORKAROUNDS_OF_ENGINE] = {"engine-workaround", "apply it after each reset", SOURCE},
    [WORKAROUNDS_OF_GT] = {"gt-workaround", "apply it after each full reset", SOURCE},
};
static const struct strict_rule clock_request = {
    "clock-request", "request a clock, or the GPU stays at its slowest", "i915, intel_rps.c"};
static const struct strict_rule clear_state = {
    "clear-between-contexts", "flush L3 at each context restore, or EU state leaks",
    "i915, WaClearSlmSpaceAtContextSwitch"};
static const struct strict_rule privileged_launch = {
    "privileged-launch", "user batches run unprivileged, from the PPGTT",
    "Skylake vol06, privileged commands"};

static const struct workaround {
    const char *name;
    enum workaround_scope scope;
    uint32_t offset, set, cleared;
    unsigned exempt_families;
} workarounds[] = {
    {"WaForceEnableNonCoherent", WORKAROUNDS_OF_CONTEXT, GEN9_DATA_PORT_CHICKEN,
     .set = GEN9_DATA_PORT_NON_COHERENT},
    {"WaForceContextSaveRestoreNonCoherent", WORKAROUNDS_OF_CONTEXT, GEN9_DATA_PORT_CHICKEN,
     .set = GEN9_DATA_PORT_SAVE_NON_COHERENT | GEN9_DATA_PORT_NO_SAVE_OVERRIDE},
    {"WaDisableSTUnitPowerOptimization", WORKAROUNDS_OF_CONTEXT, GEN9_SAMPLER_CHICKEN2,
     .set = GEN9_SAMPLER_NO_POWER_OPTIMIZATION},
    {"WaEnableSamplerGPGPUPreemptionSupport", WORKAROUNDS_OF_CONTEXT, GEN9_SAMPLER_CHICKEN7,
     .set = GEN9_SAMPLER_GPGPU_PREEMPTION},
    {"WaClearFlowControlGpgpuContextSave", WORKAROUNDS_OF_CONTEXT, GEN9_ROW_CHICKEN,
     .set = GEN9_ROW_FLOW_CONTROL},
    {"WaDisablePartialInstShootdown", WORKAROUNDS_OF_CONTEXT, GEN9_ROW_CHICKEN,
     .set = GEN9_ROW_NO_PARTIAL_SHOOTDOWN},

    {"FtrPerCtxtPreemptionGranularityControl", WORKAROUNDS_OF_ENGINE, GEN9_PREEMPTION_CONTROL,
     .set = GEN9_PREEMPTION_PER_CONTEXT},
    {"WaContextSwitchWithConcurrentTLBInvalidate", WORKAROUNDS_OF_ENGINE, GEN9_FRONT_END_CHICKEN,
     .set = GEN9_FRONT_END_NO_SYNCHRONOUS_SWITCH},
    {"WaEnableLbsSlaRetryTimerDecrement", WORKAROUNDS_OF_ENGINE, GEN9_L3_BANK_SCRATCH,
     .set = GEN9_L3_RETRY_TIMER_DECREMENT},
    {"WaOCLCoherentLineFlush", WORKAROUNDS_OF_ENGINE, GEN9_L3_QUEUE_CONTROL,
     .set = GEN9_L3_FLUSH_COHERENT_LINES},
    /* With atomics in L3, a reset can freeze the machine. */
    {"no-L3-atomics", WORKAROUNDS_OF_ENGINE, GEN9_L3_NODE_SCRATCH, .cleared = GEN9_L3_NODE_ATOMICS},
    {"no-L3-atomics", WORKAROUNDS_OF_ENGINE, GEN9_L3_QUEUE_CONTROL,
     .cleared = GEN9_L3_QUEUE_ATOMICS},
    {"no-L3-atomics", WORKAROUNDS_OF_ENGINE, GEN9_L3_BANK_SCRATCH, .cleared = GEN9_L3_EVICTION_FIX},

    {"WaDisableKillLogic", WORKAROUNDS_OF_GT, GEN9_ARBITER_CHICKEN,
     .set = GEN9_ARBITER_NO_KILL_LOGIC,
     .exempt_families = 1 << GEN9_COFFEE_LAKE | 1 << GEN9_COMET_LAKE},
    {"WaDisableHDCInvalidation", WORKAROUNDS_OF_GT, GEN9_ARBITER_CHICKEN,
     .set = GEN9_ARBITER_NO_DATA_PORT_INVALIDATION},
};
#define WORKAROUNDS_END (workarounds + sizeof workarounds / sizeof *workarounds)

void workarounds_undo(struct gpu *gpu, enum workaround_scope scope)
{
    for (const struct workaround *each = workarounds; each < WORKAROUNDS_END; each++) {
        if (each->scope == scope)
            STORED(gpu, each->offset) = (STORED(gpu, each->offset) & ~each->set) | each->cleared;
    }
}

void workarounds_check_launch(struct engine *engine)
{
    const struct gpu *gpu = engine->gpu;
    for (const struct workaround *each = workarounds; each < WORKAROUNDS_END; each++) {
        uint32_t value = STORED(gpu, each->offset);
        if ((value & (each->set | each->cleared)) != each->set &&
            !(each->exempt_families & 1u << gpu->device->family))
            strict_report(&rules[each->scope], "launch without %s (register %#x is %#x)",
                          each->name, each->offset, value);
    }
    if (!(STORED(gpu, GEN9_CLOCK_REQUEST) >> GEN9_CLOCK_RATIO_SHIFT))
        strict_report(&clock_request, "launch with register %#x clear", GEN9_CLOCK_REQUEST);
    if (!engine->state_cleared)
        strict_report(&clear_state, "launch after another context");
    if (streamer_is_privileged(engine->streamer))
        strict_report(&privileged_launch, "launch from the GGTT");
}
