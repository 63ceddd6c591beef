/* The machine's memory as DMA reaches it. Safe from any thread. */
#pragma once

#include "sim/pci/device.h"

#include <pthread.h>

struct ram {
    pthread_mutex_t lock; /* guards the regions */
    struct ram_region regions[GPU_RAM_REGIONS];
    size_t count;
    _Atomic bool bus_master;
    _Atomic uint64_t iommu_root;
};

struct dma_page {
    uint8_t *host;
    bool writable;
};

void ram_set_regions(struct ram *ram, const struct ram_region *regions, size_t count);
/* The page at a bus address. Its host is null, after a report, if the GPU cannot reach one there.
 */
struct dma_page ram_page(struct ram *ram, uint64_t address);
