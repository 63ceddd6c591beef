/* The machine's memory as DMA reaches it. Safe from any thread. */
#pragma once

#include "sim/pci/device.h"

#include <pthread.h>

struct ram {
    pthread_mutex_t lock;
    struct ram_region regions[GPU_RAM_REGIONS];
    size_t count;
    _Atomic bool bus_master;
};

void ram_set_regions(struct ram *ram, const struct ram_region *regions, size_t count);
/* The page at a bus address. Null, after a report, if the GPU cannot reach one there. */
uint8_t *ram_page(struct ram *ram, uint64_t address);
