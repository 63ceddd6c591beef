/* Forcewake, the clock and the power controller's mailbox. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct gpu;

struct power {
    unsigned awake;        /* the domains whose forcewake the driver has seen acknowledged */
    uint32_t last_written; /* of the registers that need forcewake */
};

void power_reset(struct gpu *gpu);
/* Whether the CPU's access reaches the register. If not, that is reported. */
bool power_allows_access(struct gpu *gpu, uint32_t offset, bool write);
/* Brings a register up to date for a read, and acts on one that has just been written. */
void power_before_read(struct gpu *gpu, uint32_t offset);
void power_after_write(struct gpu *gpu, uint32_t offset);
