/*
 * Bus addresses to host memory. Nothing outside the regions is ever touched. An IOMMU's tables are
 * walked afresh each time, so a page is out of reach from the moment that its driver unmaps it.
 */
#include "sim/pci/ram.h"

#include "gen9/registers.h"
#include "sim/report/report.h"

#include <inttypes.h>
#include <string.h>

/* VT-d in legacy mode: a root entry for each bus, a context entry for each function, page tables.
 */
#define CONTEXT_INDEX (2 * (2 << 3))
#define CONTEXT_PRESENT 1u
#define CONTEXT_PASS_THROUGH (2u << 2)
#define CONTEXT_LEVELS(high) (2 + (high) % 4)
#define IOMMU_READ 1u
#define IOMMU_WRITE 2u
#define IOMMU_LARGE_PAGE (1u << 7)
#define IOMMU_ADDRESS 0xffffffffff000u

static const struct strict_rule dma_address = {
    "dma-address", "the GPU may touch only RAM, and only while it is mapped for DMA",
    "Broadwell vol05, page tables and VT-d"};
static const struct strict_rule bus_master = {
    "bus-master", "the GPU reaches memory only in D0 and as a bus master", "Linux, pci_set_master"};

void ram_set_regions(struct ram *ram, const struct ram_region *regions, size_t count)
{
    pthread_mutex_lock(&ram->lock);
    memcpy(ram->regions, regions, count * sizeof *regions);
    ram->count = count;
    pthread_mutex_unlock(&ram->lock);
}

static void *physical_page(const struct ram *ram, uint64_t address)
{
    for (const struct ram_region *region = ram->regions; region < ram->regions + ram->count;
         region++) {
        uint64_t offset = address - region->address;
        if (offset < region->size && region->size - offset >= GEN9_PAGE_SIZE)
            return region->host + offset;
    }
    return NULL;
}

/* An entry of the table that another entry names. */
static uint64_t follow(const struct ram *ram, uint64_t entry, unsigned index)
{
    const _Atomic uint64_t *table = physical_page(ram, entry & IOMMU_ADDRESS);
    return table ? table[index] : 0;
}

static struct dma_page remap(const struct ram *ram, uint64_t address)
{
    uint64_t bus = follow(ram, ram->iommu_root, 0);
    uint64_t entry = follow(ram, bus, CONTEXT_INDEX);
    if (!(bus & entry & CONTEXT_PRESENT))
        return (struct dma_page){0};
    if (entry & CONTEXT_PASS_THROUGH)
        return (struct dma_page){physical_page(ram, address), true};

    uint64_t rights = IOMMU_READ | IOMMU_WRITE;
    unsigned levels = CONTEXT_LEVELS(follow(ram, bus, CONTEXT_INDEX + 1));
    unsigned shift = GEN9_PAGE_SHIFT + levels * GEN9_PPGTT_LEVEL_BITS;
    do {
        shift -= GEN9_PPGTT_LEVEL_BITS;
        entry = follow(ram, entry, (address >> shift) % GEN9_PPGTT_ENTRIES);
        rights &= entry;
    } while (rights && shift > GEN9_PAGE_SHIFT && !(entry & IOMMU_LARGE_PAGE));
    if (!(rights & IOMMU_READ))
        return (struct dma_page){0};
    address = (entry & IOMMU_ADDRESS) + address % (UINT64_C(1) << shift);
    return (struct dma_page){physical_page(ram, address), rights & IOMMU_WRITE};
}

struct dma_page ram_page(struct ram *ram, uint64_t address)
{
    if (!ram->bus_master) {
        strict_report(&bus_master, "page %#" PRIx64, address);
        return (struct dma_page){0};
    }
    pthread_mutex_lock(&ram->lock);
    struct dma_page page = ram->iommu_root ? remap(ram, address)
                                           : (struct dma_page){physical_page(ram, address), true};
    pthread_mutex_unlock(&ram->lock);
    if (!page.host)
        strict_report(&dma_address, "page %#" PRIx64, address);
    return page;
}
