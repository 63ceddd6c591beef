/*
 * The state that the parts of the PCI model share. One lock guards all of it but the address
 * spaces; functions that take a gpu or an engine expect the lock held unless they say otherwise.
 */
#pragma once

#include "gen9/devices.h"
#include "gen9/registers.h"
#include "sim/pci/config.h"
#include "sim/pci/device.h"
#include "sim/pci/engine.h"
#include "sim/pci/page_tables.h"
#include "sim/pci/power.h"

#define REGISTER_SPACE_SIZE 0x200000u
#define MAX_ENGINES 5

struct gpu {
    pthread_mutex_t lock;
    struct gpu_options options;
    const struct gen9_device *device;
    struct config config;
    struct ram ram;
    struct ggtt ggtt;
    struct power power;
    bool interrupt_asserted;
    unsigned engine_count;
    struct engine engines[MAX_ENGINES]; /* the render engine first */
    uint32_t registers[REGISTER_SPACE_SIZE / 4];
};

/* What a register holds, with none of the effects of an access. */
#define STORED(gpu, offset) ((gpu)->registers[(offset) / 4])
#define ENGINE_STORED(engine, name) STORED((engine)->gpu, (engine)->kind->base + GEN9_ENGINE_##name)
