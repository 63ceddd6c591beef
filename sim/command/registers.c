/* The registers that a command streamer holds itself, and which ones a user batch may write. */
#include "sim/command/context.h"

#include <time.h>

#define TIMESTAMP_MASK ((UINT64_C(1) << 36) - 1)

static const struct held_register {
    uint32_t offset, dwords;
    size_t member;
    bool masked;
} held_registers[] = {
    {GEN9_CS_GENERAL(0), 32, offsetof(struct context, general), false},
    {GEN9_CS_PREDICATE_SOURCE(0), 7, offsetof(struct context, predicate), false},
    {GEN9_CS_DISPATCH_END(0), 3, offsetof(struct context, dispatch_end), false},
    {GEN9_CS_L3_PARTITION, 1, offsetof(struct context, l3_partition), false},
    {GEN9_CS_PREEMPTION, 1, offsetof(struct context, preemption), true},
    {GEN9_CS_BARRIER_MODE, 1, offsetof(struct context, barrier_mode), true},
};

/* Skylake PRM vol. 6, "User Mode Non-Privileged Registers", with neighbours joined. Its list lacks
 * 0x20d8, which every context of Mesa sets and relies on. */
static const struct {
    uint32_t first, last;
} open_registers[] = {
    {0x2094, 0x2094}, {0x20c0, 0x20c0}, {0x20d8, 0x20d8}, {0x2158, 0x2158}, {0x2290, 0x2294},
    {0x22c8, 0x22cc}, {0x22d8, 0x22dc}, {0x22f0, 0x2344}, {0x2360, 0x2364}, {0x23bc, 0x23bc},
    {0x2400, 0x2420}, {0x2430, 0x2440}, {0x2448, 0x2454}, {0x2500, 0x2508}, {0x2600, 0x267c},
    {0x2b00, 0x2b00}, {0x5200, 0x521c}, {0x5240, 0x525c}, {0x5280, 0x528c}, {0x7000, 0x7008},
    {0x7034, 0x7034}, {0x91b8, 0x91c4}, {0xb118, 0xb118}, {0xe400, 0xe404},
};

uint64_t streamer_timestamp(const struct gen9_device *device)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    uint64_t frequency = device->timestamp_frequency;
    return (now.tv_sec * frequency + now.tv_nsec * frequency / 1000000000) & TIMESTAMP_MASK;
}

/* Where the render engine has this register of another engine, or 0 if it is not the engine's. */
static uint32_t as_render_offset(const struct streamer *streamer, uint32_t offset)
{
    if (streamer->register_base == STREAMER_RENDER_BASE)
        return offset;
    offset -= streamer->register_base;
    return offset < 0x800 ? STREAMER_RENDER_BASE + offset : 0;
}

static const struct held_register *find_held(uint32_t offset)
{
    for (size_t i = 0; i < sizeof held_registers / sizeof *held_registers; i++)
        if (offset - held_registers[i].offset < 4 * held_registers[i].dwords)
            return &held_registers[i];
    return NULL;
}

static uint32_t *held_value(const struct streamer *streamer, const struct held_register *held,
                            uint32_t offset)
{
    return (uint32_t *)((uint8_t *)&streamer->context + held->member) + (offset - held->offset) / 4;
}

bool streamer_read_register(const struct streamer *streamer, uint32_t offset, uint32_t *value)
{
    offset = as_render_offset(streamer, offset);
    if (offset == GEN9_CS_TIMESTAMP || offset == GEN9_CS_TIMESTAMP + 4) {
        *value = streamer_timestamp(streamer->device) >> 8 * (offset - GEN9_CS_TIMESTAMP);
        return true;
    }
    const struct held_register *held = find_held(offset);
    if (held)
        *value = *held_value(streamer, held, offset);
    return held;
}

bool streamer_write_register(struct streamer *streamer, uint32_t offset, uint32_t value)
{
    offset = as_render_offset(streamer, offset);
    const struct held_register *held = find_held(offset);
    if (!held)
        return false;
    uint32_t *stored = held_value(streamer, held, offset);
    uint32_t mask = held->masked ? value >> 16 : ~0u;
    *stored = (*stored & ~mask) | (value & mask);
    return true;
}

uint32_t command_read_register(struct streamer *streamer, uint32_t offset)
{
    uint32_t value = 0;
    if (!streamer_read_register(streamer, offset, &value) && streamer->hooks.read_register)
        value = streamer->hooks.read_register(streamer->hooks.owner, offset);
    return value;
}

static bool is_open(const struct streamer *streamer, uint32_t offset)
{
    uint32_t render_offset = as_render_offset(streamer, offset);
    for (size_t i = 0; i < sizeof open_registers / sizeof *open_registers; i++)
        if (render_offset >= open_registers[i].first && render_offset <= open_registers[i].last)
            return true;
    return streamer->hooks.is_whitelisted &&
           streamer->hooks.is_whitelisted(streamer->hooks.owner, offset);
}

void command_write_register(struct streamer *streamer, uint32_t offset, uint32_t value)
{
    if (!streamer_is_privileged(streamer) &&
        !streamer_permits(streamer, !is_open(streamer, offset)))
        return;
    streamer_write_register(streamer, offset, value);
    if (streamer->hooks.write_register)
        streamer->hooks.write_register(streamer->hooks.owner, offset, value);
}
