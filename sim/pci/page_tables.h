/* The two kinds of GPU address space, translated a page at a time. Safe from any thread. */
#pragma once

#include "sim/memory/space.h"
#include "sim/pci/ram.h"

#define GGTT_ENTRIES (1u << 20)
#define TLB_LINES 4096
#define TLB_LINE_ENTRIES 8
#define L3_PAGES 251

/* The last missing entry that an engine met: the address, its level and FAULT_IN_GGTT. */
typedef _Atomic uint64_t fault_record;
#define FAULT_LEVEL 3u
#define FAULT_IN_GGTT 4u

/* The GPU sees writes to this table as they pass, so it needs no invalidation. */
struct ggtt {
    struct ram *ram;
    _Atomic uint64_t entries[GGTT_ENTRIES];
};

struct tlb_line {
    uint64_t tag;
    uint32_t generation;
    uint64_t entries[TLB_LINE_ENTRIES];
};

/* A page of which L3 may hold lines, and where those came from. */
struct l3_page {
    uint64_t address, frame, launch;
};

/* One engine's view of memory. */
struct mmu {
    struct address_space global;
    struct address_space per_process;
    struct ggtt *ggtt;
    fault_record fault;
    pthread_mutex_t lock; /* guards what follows */
    uint64_t root;
    struct tlb_line tlb[TLB_LINES];
    bool uses_l3;
    uint64_t launch;
    struct l3_page l3_pages[L3_PAGES];
};

/* Null if the entry is missing. */
uint8_t *ggtt_page(struct ggtt *ggtt, uint64_t address);

void mmu_init(struct mmu *mmu, struct ggtt *ggtt);
/* Switches to another PPGTT, which invalidates the TLB. */
void mmu_load(struct mmu *mmu, uint64_t root);
/* Empties L3, and says whether the accesses that follow go through it. */
void mmu_restart_l3(struct mmu *mmu, bool used);
void mmu_invalidate(struct mmu *mmu);
void mmu_notice_ggtt_write(struct mmu *mmu);
