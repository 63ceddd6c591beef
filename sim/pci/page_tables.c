/*
 * Page walks and the TLB (Broadwell vol05). A miss fetches a whole cache line of entries, so the
 * TLB also holds the neighbours of what was touched. It keeps them, however the tables change,
 * until an invalidation; only an entry that is not present is looked up afresh.
 */
#include "sim/pci/page_tables.h"

#include "gen9/registers.h"
#include "sim/report/report.h"

#define OWNER(space, member) ((struct mmu *)((char *)(space) - offsetof(struct mmu, member)))
#define PAGE_OF(address) ((address) & ~(uint64_t)(GEN9_PAGE_SIZE - 1))
#define LINE_SPAN (TLB_LINE_ENTRIES * GEN9_PAGE_SIZE)
#define PAGES_IN_64K 16u

static const struct strict_rule stale_l3 = {
    "stale-l3", "a kernel that is to see a page change under it must bypass L3",
    "i915, WaForceEnableNonCoherent"};

uint8_t *ggtt_page(struct ggtt *ggtt, uint64_t address)
{
    uint64_t entry = ggtt->entries[(address >> GEN9_PAGE_SHIFT) % GGTT_ENTRIES];
    return entry & GEN9_PTE_PRESENT ? ram_page(ggtt->ram, entry & GEN9_PTE_ADDRESS).host : NULL;
}

static struct span resolve_global(struct address_space *space, uint64_t address, uint64_t wanted)
{
    (void)wanted;
    struct mmu *mmu = OWNER(space, global);
    uint8_t *page = ggtt_page(mmu->ggtt, address);
    if (!page)
        mmu->fault = PAGE_OF(address) | FAULT_IN_GGTT;
    return (struct span){PAGE_OF(address), GEN9_PAGE_SIZE, page, true};
}

static unsigned index_at(uint64_t address, unsigned level)
{
    return (address >> (GEN9_PAGE_SHIFT + level * GEN9_PPGTT_LEVEL_BITS)) % GEN9_PPGTT_ENTRIES;
}

static const _Atomic uint64_t *table_of(struct mmu *mmu, uint64_t entry)
{
    return (void *)ram_page(mmu->ggtt->ram, entry & GEN9_PTE_ADDRESS).host;
}

/* The entry that a small page would have as part of a large one. */
static uint64_t part_of_large_page(uint64_t entry, unsigned index, uint64_t pages)
{
    return (entry & ~((pages - 1) << GEN9_PAGE_SHIFT)) | (index % pages) << GEN9_PAGE_SHIFT;
}

/* Fills the line that starts at this address. Returns the lowest level that the walk reached. */
static unsigned walk(struct mmu *mmu, uint64_t start, uint64_t *line)
{
    uint64_t entry = mmu->root;
    for (unsigned level = GEN9_PPGTT_LEVELS - 1; level > 0; level--) {
        const _Atomic uint64_t *directory = table_of(mmu, entry);
        entry = directory ? directory[index_at(start, level)] : 0;
        if (!(entry & GEN9_PTE_PRESENT))
            return level;
    }

    const _Atomic uint64_t *table = entry & GEN9_PDE_2M_PAGE ? NULL : table_of(mmu, entry);
    for (unsigned i = 0, index = index_at(start, 0); i < TLB_LINE_ENTRIES; i++, index++) {
        if (entry & GEN9_PDE_2M_PAGE)
            line[i] = part_of_large_page(entry, index, GEN9_PPGTT_ENTRIES);
        else if (table && (entry & GEN9_PDE_64K_PAGES))
            line[i] = part_of_large_page(table[index & -PAGES_IN_64K], index, PAGES_IN_64K);
        else if (table)
            line[i] = table[index];
    }
    return 0;
}

static uint64_t look_up(struct mmu *mmu, uint64_t address, unsigned *level)
{
    uint64_t tag = address / LINE_SPAN;
    uint32_t generation = mmu->per_process.generation;
    struct tlb_line *line = &mmu->tlb[(tag ^ tag >> 12 ^ tag >> 24) % TLB_LINES];
    if (line->tag != tag || line->generation != generation)
        *line = (struct tlb_line){.tag = tag, .generation = generation};

    const uint64_t *entry = &line->entries[index_at(address, 0) % TLB_LINE_ENTRIES];
    if (!(*entry & GEN9_PTE_PRESENT)) {
        uint64_t fresh[TLB_LINE_ENTRIES] = {0};
        *level = walk(mmu, tag * LINE_SPAN, fresh);
        for (unsigned i = 0; i < TLB_LINE_ENTRIES; i++) {
            if (!(line->entries[i] & GEN9_PTE_PRESENT))
                line->entries[i] = fresh[i];
        }
    }
    return *entry;
}

/* L3 is not coherent, so no TLB invalidation takes back the lines that it has read. */
static void pass_through_l3(struct mmu *mmu, uint64_t address, uint64_t entry)
{
    struct l3_page now = {PAGE_OF(address), entry & GEN9_PTE_ADDRESS, mmu->launch};
    struct l3_page *before = &mmu->l3_pages[(address >> GEN9_PAGE_SHIFT) % L3_PAGES];
    if (before->launch == now.launch && before->address == now.address &&
        before->frame != now.frame)
        strict_report(&stale_l3, "page %#jx", (uintmax_t)now.address);
    *before = now;
}

static struct span resolve_per_process(struct address_space *space, uint64_t address,
                                       uint64_t wanted)
{
    (void)wanted;
    struct mmu *mmu = OWNER(space, per_process);
    unsigned level = 0;
    pthread_mutex_lock(&mmu->lock);
    uint64_t entry = look_up(mmu, address, &level);
    if (mmu->uses_l3 && (entry & GEN9_PTE_PRESENT))
        pass_through_l3(mmu, address, entry);
    pthread_mutex_unlock(&mmu->lock);

    struct dma_page page = {0};
    if (entry & GEN9_PTE_PRESENT)
        page = ram_page(mmu->ggtt->ram, entry & GEN9_PTE_ADDRESS);
    if (!page.host)
        mmu->fault = PAGE_OF(address) | level;
    return (struct span){PAGE_OF(address), GEN9_PAGE_SIZE, page.host,
                         page.writable && (entry & GEN9_PTE_WRITABLE)};
}

void mmu_init(struct mmu *mmu, struct ggtt *ggtt)
{
    mmu->global = (struct address_space){.resolve = resolve_global, .generation = 1};
    mmu->per_process = (struct address_space){.resolve = resolve_per_process, .generation = 1};
    mmu->ggtt = ggtt;
    pthread_mutex_init(&mmu->lock, NULL);
}

/* Generations stay odd, since zero would mean that spans never go stale. */
static void next_generation(struct address_space *space)
{
    space->generation += 2;
}

void mmu_load(struct mmu *mmu, uint64_t root)
{
    pthread_mutex_lock(&mmu->lock);
    mmu->root = root;
    mmu->uses_l3 = false;
    next_generation(&mmu->per_process);
    pthread_mutex_unlock(&mmu->lock);
}

void mmu_restart_l3(struct mmu *mmu, bool used)
{
    pthread_mutex_lock(&mmu->lock);
    mmu->uses_l3 = used;
    mmu->launch++;
    pthread_mutex_unlock(&mmu->lock);
}

void mmu_invalidate(struct mmu *mmu)
{
    next_generation(&mmu->per_process);
}

void mmu_notice_ggtt_write(struct mmu *mmu)
{
    next_generation(&mmu->global);
}
