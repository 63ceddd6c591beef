/* An engine: a command streamer on its own thread, with its registers and its execlists. */
#pragma once

#include "sim/command/streamer.h"
#include "sim/pci/execlist.h"
#include "sim/pci/page_tables.h"

#define ENGINE_REGISTERS_SIZE 0x700u

struct engine_kind {
    const char *name;
    uint32_t base, reset_domain, tlb_invalidate;
    unsigned interrupt_bank, interrupt_shift, fault_id;
};

struct engine {
    struct gpu *gpu;
    const struct engine_kind *kind;
    struct streamer *streamer;
    struct mmu memory;
    struct execlists lists;

    /* The loaded context. */
    uint32_t image; /* GGTT address, or 0 if there is none */
    uint64_t since; /* the timestamp at its restore */
    struct ring ring;
    bool needs_restore; /* the lists name another */
    bool state_cleared; /* of what the one before left in the EUs */
    bool at_semaphore;
    bool hung;

    pthread_t thread;
    pthread_cond_t changed;
    bool running; /* the thread is in the streamer, without the lock */
    bool halting, quitting;
    _Alignas(16) uint8_t streamer_bytes[STREAMER_IMAGE_SIZE];
};

/* These two take the lock themselves. */
bool engines_start(struct gpu *gpu);
void engines_stop(struct gpu *gpu);

/* The engine whose block holds this register, or null. */
struct engine *engine_at(struct gpu *gpu, uint32_t offset);
bool engine_is_render(const struct engine *engine);
bool engine_is_busy(const struct engine *engine);
/* Abandons all work. Drops the lock while it waits for the streamer. */
void engine_halt(struct engine *engine);

/* Brings any register that this engine has a hand in up to date for a read. */
void engine_before_read(struct engine *engine, uint32_t offset);
/* Acts on a write to the engine's block; the offset is from its base. */
void engine_after_write(struct engine *engine, uint32_t within);
