/*
 * The PCI model on a bench, with no QEMU: some RAM, and the least driver that keeps every rule, for
 * tests to depart from. Memory has the same address in the GGTT as its offset in RAM.
 */
#pragma once

#include "gen9/commands.h"
#include "gen9/registers.h"
#include "sim/pci/device.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define REGISTER_WINDOW 0xe0000000u
#define APERTURE_WINDOW 0xc0000000u
#define RAM_BASE 0x4000000000ull /* uses the 39th bit */
#define RENDER(name) (GEN9_RENDER_BASE + GEN9_ENGINE_##name)
#define WRITABLE (GEN9_PTE_PRESENT | GEN9_PTE_WRITABLE)

/* Fails the test if the condition is still false after many seconds. */
#define AWAIT(condition)                              \
    for (unsigned tries = 0; !(condition); tries++) { \
        assert_true(tries < 100000);                  \
        pause_briefly();                              \
    }
void pause_briefly(void);

extern struct machine {
    struct gpu *gpu;
    _Atomic unsigned interrupts;
    uint32_t status_page;
} machine;

/* A test ends in failure if it has not claimed every report. */
int machine_start(void **state);
int machine_start_with_console(void **state);
int machine_stop(void **state);
#define MACHINE_TEST(test) cmocka_unit_test_setup_teardown(test, machine_start, machine_stop)
/* Waits for a report that holds this text, and claims all such. */
void expect_report(const char *text);

uint32_t read_register(uint32_t offset);
void write_register(uint32_t offset, uint32_t value);
void write_ggtt(uint32_t address, uint64_t entry);
void start_engine(uint32_t base);
/* With the handshake. The engine then needs starting. */
void reset_gpu(uint32_t domains);

uint32_t allocate(unsigned pages);
uint32_t *memory_at(uint32_t address);
uint32_t load(uint32_t address);
void store(uint32_t address, uint32_t value);

struct context {
    uint32_t base; /* of its engine */
    uint32_t image, ring, root;
    uint32_t *state;
    uint32_t *next; /* in the ring */
};

struct context make_context(uint32_t base);
/* Where the entry for an address is, at a level from 0; the tables above are made if need be. */
uint64_t *ppgtt_entry(const struct context *context, uint64_t address, unsigned level);
/* Maps new, zeroed memory into the context, and returns its GGTT address. */
uint32_t map_pages(const struct context *context, uint64_t address, unsigned pages);

void emit_store(uint32_t **next, bool ggtt, uint64_t address, uint32_t value);
void emit_register(uint32_t **next, uint32_t offset, uint32_t value);
void emit_pipe_control(uint32_t **next, uint32_t flags);
void emit_arbitration(uint32_t **next, bool on);
/* Waits until a dword in the GGTT is non-zero. */
void emit_wait(uint32_t **next, uint32_t address);
/* Has the ring start a new batch, which the caller fills and ends. */
uint32_t *begin_batch(struct context *context, bool privileged);
/* All that it takes to run a square of work-groups of a kernel that only ends, and the batch's end.
 */
void emit_launch(const struct context *context, uint32_t *next, uint32_t side);

/* Moves the tail in the image to the end of what was emitted. */
uint64_t describe(struct context *context);
void submit(uint32_t base, uint64_t first, uint64_t second);
/* Waits for the render engine's next status entry, and checks it. */
void expect_status(uint32_t events, const struct context *context);
/* Submits a render context alone and waits for it to complete. */
void run(struct context *context);
