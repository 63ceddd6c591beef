/*
 * Power management. Silicon dozes off whenever it likes, so here a domain is always asleep unless
 * the driver has asked for it and has read the acknowledgement. A sleeping register reads as zero
 * and ignores writes.
 */
#include "sim/pci/gpu.h"
#include "sim/report/report.h"

#define PCODE_COMMAND 0xffu
#define PCODE_READ_MEMORY_LATENCY 0x06
#define PCODE_DISPLAY_CLOCK 0x07
#define PCODE_SYSTEM_AGENT 0x21
#define POWER_CONTROLS_START 0xa000u /* the settings of the clock and of RC6 */
#define POWER_CONTROLS_SIZE 0x100u
#define CORE_IN_RC6 3u
#define RC6_CONTEXT_INFO 0x8504 /* zero would mean that the saved power context is corrupt */

/* In units of 50 MHz, and on Gen9LP of 50/3 MHz. */
enum {
    SLOWEST = 7,
    EFFICIENT = 7,
    FASTEST = 22,
    SLOWEST_LP = 6,
    FASTEST_LP = 45
};

enum domain {
    GT = 1,
    RENDER = 2,
    MEDIA = 4
};

static const struct strict_rule forcewake = {
    "forcewake", "hold the register's forcewake, and wait for its acknowledgement",
    "i915, intel_uncore.c"};

static const struct {
    enum domain domain;
    uint32_t request, acknowledgement;
} handshakes[] = {
    {GT, GEN9_FORCEWAKE_GT, GEN9_FORCEWAKE_GT_ACK},
    {RENDER, GEN9_FORCEWAKE_RENDER, GEN9_FORCEWAKE_RENDER_ACK},
    {MEDIA, GEN9_FORCEWAKE_MEDIA, GEN9_FORCEWAKE_MEDIA_ACK},
};
#define HANDSHAKES (sizeof handshakes / sizeof *handshakes)

/* Below this offset, a register is the GT domain's unless it lies in one of these blocks. */
#define ALWAYS_ON 0x40000u
static const struct {
    uint32_t start, size;
    unsigned domains;
} blocks[] = {
    {0xb00, 0x1500, 0},       {0x9400, 0x400, RENDER | MEDIA},

    {0x2000, 0x700, RENDER},  {0x3000, 0x1000, RENDER},        {0x5200, 0x2e00, RENDER},
    {0x8140, 0x20, RENDER},   {0x8300, 0x200, RENDER},         {0x8c00, 0x100, RENDER},
    {0xb000, 0x480, RENDER},  {0xe000, 0x900, RENDER},         {0x24400, 0x400, RENDER},

    {0x8130, 0x10, MEDIA},    {0x8800, 0x200, MEDIA},          {0xd000, 0x800, MEDIA},
    {0x12000, 0x2000, MEDIA}, {0x1a000, 0x4a00, MEDIA},        {0x30000, 0x10000, MEDIA},
};

static unsigned domains_of(uint32_t offset)
{
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        if (offset - blocks[i].start < blocks[i].size)
            return blocks[i].domains;
    }
    return offset < ALWAYS_ON ? GT : 0;
}

/* The exceptions, each of which i915 relies on. */
static bool works_asleep(struct gpu *gpu, uint32_t offset, bool write)
{
    for (size_t i = 0; i < HANDSHAKES; i++) {
        if (offset == handshakes[i].request)
            return true;
    }
    if (write && offset - POWER_CONTROLS_START < POWER_CONTROLS_SIZE)
        return true;

    const struct engine *engine = engine_at(gpu, offset);
    uint32_t within = engine ? offset - engine->kind->base : 0;
    /* A submission wakes its engine, which stays awake for as long as it has a context to name. */
    if (write)
        return within == GEN9_ENGINE_SUBMIT_PORT || within == GEN9_ENGINE_RING_TAIL;
    return within == GEN9_ENGINE_EXECLIST_CONTEXT_ID || offset == GEN9_CLOCK_STATUS;
}

/* i915 makes these reads only to post a write or to pass time, and lets the value be lost. */
static bool is_read_for_delay(struct gpu *gpu, uint32_t offset)
{
    const struct engine *engine = engine_at(gpu, offset);
    return offset == gpu->power.last_written ||
           (engine && offset == engine->kind->base + GEN9_ENGINE_STATUS_POINTERS);
}

bool power_allows_access(struct gpu *gpu, uint32_t offset, bool write)
{
    if (!domains_of(offset) || works_asleep(gpu, offset, write))
        return true;
    if (!(domains_of(offset) & ~gpu->power.awake)) {
        gpu->power.last_written = write ? offset : gpu->power.last_written;
        return true;
    }
    if (write || !is_read_for_delay(gpu, offset))
        strict_report(&forcewake, "%s register %#x", write ? "write to" : "read of", offset);
    return false;
}

void power_reset(struct gpu *gpu)
{
    gpu->power = (struct power){0};
    STORED(gpu, RC6_CONTEXT_INFO) = 1;
    if (gpu->device->low_power)
        STORED(gpu, GEN9_CLOCK_LIMITS_LP) = FASTEST_LP << 16 | SLOWEST_LP << 8 | SLOWEST_LP;
    else
        STORED(gpu, GEN9_CLOCK_LIMITS) = SLOWEST << 16 | EFFICIENT << 8 | FASTEST;
}

static bool is_in_rc6(const struct gpu *gpu)
{
    for (unsigned i = 0; i < gpu->engine_count; i++) {
        if (engine_is_busy(&gpu->engines[i]))
            return false;
    }
    return !gpu->power.awake && (STORED(gpu, GEN9_RC_CONTROL) & GEN9_RC_CONTROL_RC6);
}

void power_before_read(struct gpu *gpu, uint32_t offset)
{
    for (size_t i = 0; i < HANDSHAKES; i++) {
        if (offset != handshakes[i].acknowledgement)
            continue;
        STORED(gpu, offset) = STORED(gpu, handshakes[i].request);
        if (STORED(gpu, offset))
            gpu->power.awake |= handshakes[i].domain;
    }
    if (offset == GEN9_CLOCK_STATUS)
        STORED(gpu, offset) = is_in_rc6(gpu) ? 0 : STORED(gpu, GEN9_CLOCK_REQUEST);
    if (offset == GEN9_CORE_STATUS)
        STORED(gpu, offset) = is_in_rc6(gpu) ? CORE_IN_RC6 : 0;
}

static uint32_t pcode_answer(uint32_t command)
{
    switch (command) {
    case PCODE_READ_MEMORY_LATENCY:
        return 0x02020202; /* microseconds, for four levels */
    case PCODE_DISPLAY_CLOCK:
    case PCODE_SYSTEM_AGENT:
        return 1; /* ready */
    default:
        return 0;
    }
}

void power_after_write(struct gpu *gpu, uint32_t offset)
{
    for (size_t i = 0; i < HANDSHAKES; i++) {
        if (offset == handshakes[i].request && !STORED(gpu, offset))
            gpu->power.awake &= ~handshakes[i].domain;
    }
    if (offset == GEN9_PCODE_MAILBOX && (STORED(gpu, offset) & GEN9_PCODE_BUSY)) {
        STORED(gpu, GEN9_PCODE_DATA) = pcode_answer(STORED(gpu, offset) & PCODE_COMMAND);
        STORED(gpu, offset) = 0;
    }
}
