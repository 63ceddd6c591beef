/*
 * Every pipe is fused off, so i915 drives no display, but it still powers up wells and clocks and
 * waits for them. A firmware console is modelled only as what a driver must not disturb.
 */
#include "sim/pci/display.h"

#include "sim/pci/gpu.h"
#include "sim/report/report.h"

#define PIPES_FUSED_OFF (1u << 30 | 1u << 28 | 1u << 21)
#define WELL_FUSES 0x42000
#define ALL_WELLS_DISTRIBUTED 0x8e000000u
#define PHY_POWER_GOOD (1u << 16)
#define PHY_CALIBRATION 0x18c
#define PHY_CALIBRATED (1u << 22)
#define PLANE_CONTROL 0x70180
#define PLANE_ENABLE (1u << 31)
/* Wells, clocks, pipes, planes and ports; the interrupt registers lie below. */
#define DISPLAY_START 0x45000u
#define DISPLAY_END 0x80000u

static const struct strict_rule firmware_console = {
    "firmware-console", "leave the console's GGTT entries, memory and display registers alone",
    "i915, intel_plane_initial.c"};

/* Registers in which the bit below each request reports that it was met. */
static const struct {
    uint32_t offset, requests;
} handshakes[] = {
    {0x45008, 1u << 31},   /* display buffer */
    {0x45400, 0xaaaaaaaa}, /* power wells, for the firmware */
    {0x45404, 0xaaaaaaaa}, /* and for the driver */
    {0x46010, 1u << 31},   /* the clock's PLL */
    {0x46070, 1u << 31},   /* the same on Gen9LP */
};

static const uint32_t low_power_phys[] = {0x6c000, 0x162000, 0x163000};

void display_reset(struct gpu *gpu)
{
    STORED(gpu, GEN9_DISPLAY_FUSES) = PIPES_FUSED_OFF;
    STORED(gpu, WELL_FUSES) = ALL_WELLS_DISTRIBUTED;
    for (size_t i = 0; i < sizeof low_power_phys / sizeof *low_power_phys; i++) {
        STORED(gpu, low_power_phys[i]) = PHY_POWER_GOOD;
        STORED(gpu, low_power_phys[i] + PHY_CALIBRATION) = PHY_CALIBRATED;
    }
    if (!gpu->options.console)
        return;
    STORED(gpu, PLANE_CONTROL) = PLANE_ENABLE;
    for (uint32_t at = 0; at < CONSOLE_SIZE; at += GEN9_PAGE_SIZE)
        gpu->ggtt.entries[at / GEN9_PAGE_SIZE] = (STOLEN_BASE + at) | GEN9_PTE_PRESENT;
}

void display_after_write(struct gpu *gpu, uint32_t offset)
{
    if (gpu->options.console && offset >= DISPLAY_START && offset < DISPLAY_END)
        strict_report(&firmware_console, "write to register %#x", offset);
    for (size_t i = 0; i < sizeof handshakes / sizeof *handshakes; i++) {
        if (offset != handshakes[i].offset)
            continue;
        uint32_t requests = handshakes[i].requests, value = STORED(gpu, offset);
        STORED(gpu, offset) = (value & ~(requests >> 1)) | (value & requests) >> 1;
    }
}

void display_check_ggtt_write(struct gpu *gpu, uint32_t index, uint64_t entry)
{
    if (!gpu->options.console || entry == gpu->ggtt.entries[index])
        return;
    if (index < CONSOLE_SIZE / GEN9_PAGE_SIZE ||
        (entry & GEN9_PTE_ADDRESS) - STOLEN_BASE < CONSOLE_SIZE)
        strict_report(&firmware_console, "write to GGTT entry %u", index);
}
