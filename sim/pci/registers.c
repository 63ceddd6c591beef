/*
 * How a write changes a register, and which part of the model hears of an access. A register that
 * no part knows holds what was written to it.
 */
#include "sim/pci/registers.h"

#include "sim/pci/context.h"
#include "sim/pci/display.h"
#include "sim/pci/gpu.h"
#include "sim/pci/interrupts.h"
#include "sim/pci/reset.h"

#include <string.h>

#define TIMESTAMP_MODE 0xa26c
#define TIMESTAMP_AT_CRYSTAL (3u << 1)
#define TIMESTAMP_AT_HALF_CRYSTAL (2u << 1)
#define MEMORY_CHANNEL 0x14500c
#define ONE_DIMM_OF_8_GIB 8u
#define FUSED_SLICES 3
#define MICROCONTROLLER_STATUS 0xc000 /* the GuC, which is not modelled and never starts */
#define MICROCONTROLLER_IN_RESET 1u

static const uint32_t masked[] = {
    GEN9_FORCEWAKE_GT,       GEN9_FORCEWAKE_RENDER,  GEN9_FORCEWAKE_MEDIA,
    GEN9_PREEMPTION_CONTROL, GEN9_FRONT_END_CHICKEN,
};

static const uint32_t masked_in_engines[] = {
    GEN9_ENGINE_SLEEP_CONTROL,   GEN9_ENGINE_MI_MODE, GEN9_ENGINE_RESET_CONTROL,
    GEN9_ENGINE_CONTEXT_CONTROL, GEN9_ENGINE_MODE,    GEN9_ENGINE_STATUS_POINTERS,
};

#define LISTS(table, offset) lists(table, sizeof table / sizeof *table, offset)

static bool lists(const uint32_t *table, size_t count, uint32_t offset)
{
    while (count--) {
        if (table[count] == offset)
            return true;
    }
    return false;
}

static void set_fuses(struct gpu *gpu)
{
    const struct gen9_device *device = gpu->device;
    STORED(gpu, GEN9_FUSE2) = ((1u << device->slices) - 1) << GEN9_FUSE2_SLICES_SHIFT |
                              (0xfu << device->subslices_per_slice & 0xf)
                                  << GEN9_FUSE2_SUBSLICES_ABSENT_SHIFT;
    uint32_t absent = 0xffu << device->eus_per_subslice & 0xff;
    for (unsigned slice = 0; slice < FUSED_SLICES; slice++)
        STORED(gpu, GEN9_EUS_ABSENT(slice)) = absent * 0x01010101;
    STORED(gpu, TIMESTAMP_MODE) =
        device->low_power ? TIMESTAMP_AT_CRYSTAL : TIMESTAMP_AT_HALF_CRYSTAL;
    STORED(gpu, MEMORY_CHANNEL) = ONE_DIMM_OF_8_GIB;
}

void registers_reset(struct gpu *gpu)
{
    memset(gpu->registers, 0, sizeof gpu->registers);
    set_fuses(gpu);
    STORED(gpu, MICROCONTROLLER_STATUS) = MICROCONTROLLER_IN_RESET;
    power_reset(gpu);
    interrupts_reset(gpu);
    display_reset(gpu);
    reset_domains(gpu, GEN9_RESET_FULL);
}

uint32_t registers_read(struct gpu *gpu, uint32_t offset)
{
    for (struct engine *engine = gpu->engines; engine < gpu->engines + gpu->engine_count; engine++)
        engine_before_read(engine, offset);
    power_before_read(gpu, offset);
    return STORED(gpu, offset);
}

static uint32_t merge(struct gpu *gpu, uint32_t offset, uint32_t value)
{
    const struct engine *engine = engine_at(gpu, offset);
    uint32_t within = engine ? offset - engine->kind->base : 0;
    uint32_t old = STORED(gpu, offset);

    if (LISTS(masked, offset) || LISTS(masked_in_engines, within) || context_holds(offset))
        return old ^ ((old ^ value) & value >> 16);
    if (interrupts_is_identity(offset) || within == GEN9_ENGINE_ERROR_IDENTITY)
        return old & ~value;
    return value;
}

void registers_write(struct gpu *gpu, uint32_t offset, uint32_t value)
{
    STORED(gpu, offset) = merge(gpu, offset, value);

    struct engine *engine = engine_at(gpu, offset);
    if (engine)
        engine_after_write(engine, offset - engine->kind->base);
    if (offset == GEN9_RESET)
        reset_domains(gpu, value);
    power_after_write(gpu, offset);
    display_after_write(gpu, offset);
    interrupts_update(gpu);
}
