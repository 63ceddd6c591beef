/* A small driver for tests of the simulator: one strict context, one arena, one batch. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "gen9/commands.h"
#include "gen9/devices.h"
#include "gen9/formats.h"
#include "gen9/state.h"
#include "sim/sim.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* The arena is every heap at once. These are offsets in it. */
#define ARENA_ADDRESS UINT64_C(0x123400000)
enum {
    BINDING_TABLE = 0x40,
    SURFACE = 0x100,
    DESCRIPTOR = 0x1000,
    SAMPLER = 0x1040,
    BORDER = 0x1080,
    PAYLOAD = 0x1100,
    KERNEL = 0x2000,
    BATCH = 0x4000,
    DATA = 0x10000,
    ARENA_SIZE = 0x200000,
};

extern struct rig {
    const struct gen9_device *device;
    struct sim_space *space;
    struct sim_context *context;
    uint8_t *arena;
    uint32_t *next;                       /* in the batch */
    uint32_t *select, *bases, *front_end; /* commands that emit_setup wrote */
} rig;

/* A fresh rig as a Kaby Lake GT2, with the counting kernel. Closing fails on an unread report. */
int rig_open(void **state);
int rig_close(void **state);
#define RIG_TEST(test) cmocka_unit_test_setup_teardown(test, rig_open, rig_close)
void rig_become(unsigned pci_id);

static inline uint32_t *at(size_t offset)
{
    return (uint32_t *)(rig.arena + offset);
}

/* Each channel adds 1 to the dword at base + 4 * (x + y * row + z * plane), by its group's id. */
void load_counting_kernel(size_t offset);
void count_at(uint64_t base, uint16_t row, uint16_t plane);
void load_endless_kernel(void);
/* Sends the payload register as one message, and ends. */
void load_message_kernel(unsigned sfid, uint32_t descriptor);
/* Surface 0: a linear 2D image at DATA. Returns its state. */
uint32_t *bind_image(unsigned format, unsigned width, unsigned height, unsigned pitch);

uint32_t *emit(uint32_t header);
uint32_t *emit_pipe_control(uint32_t flags);
void emit_register(uint32_t offset, uint32_t value);
void emit_store(uint64_t address, uint32_t value);
/* Pipeline, heaps, front end and interface descriptor. */
void emit_setup(void);
void emit_descriptor_load(void);
/* Groups of one thread with one channel, and the MEDIA_STATE_FLUSH. Returns the walker. */
uint32_t *emit_launch(uint32_t groups);
/* Ends the batch, runs it and starts the next. */
enum sim_status run_batch(void);

/* Strict mode's file holds this text, and is then emptied. */
void assert_reported(const char *text);
void assert_no_report(void);
