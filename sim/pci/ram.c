/* Bus addresses to host memory. Nothing outside the regions is ever touched. */
#include "sim/pci/ram.h"

#include "gen9/registers.h"
#include "sim/report/report.h"

#include <inttypes.h>
#include <string.h>

static const struct strict_rule dma_address = {
    "dma-address", "a present page-table entry must name RAM", "Broadwell vol05, page tables"};
static const struct strict_rule bus_master = {
    "bus-master", "the GPU reaches memory only in D0 and as a bus master", "Linux, pci_set_master"};

void ram_set_regions(struct ram *ram, const struct ram_region *regions, size_t count)
{
    pthread_mutex_lock(&ram->lock);
    memcpy(ram->regions, regions, count * sizeof *regions);
    ram->count = count;
    pthread_mutex_unlock(&ram->lock);
}

uint8_t *ram_page(struct ram *ram, uint64_t address)
{
    if (!ram->bus_master) {
        strict_report(&bus_master, "page %#" PRIx64, address);
        return NULL;
    }

    uint8_t *page = NULL;
    pthread_mutex_lock(&ram->lock);
    for (const struct ram_region *region = ram->regions; region < ram->regions + ram->count;
         region++) {
        uint64_t offset = address - region->address;
        if (offset < region->size && region->size - offset >= GEN9_PAGE_SIZE)
            page = region->host + offset;
    }
    pthread_mutex_unlock(&ram->lock);
    if (!page)
        strict_report(&dma_address, "page %#" PRIx64, address);
    return page;
}
