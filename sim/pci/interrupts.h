/* The interrupt tree: engines, their banks, the master register, and one MSI. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct engine;
struct gpu;

void interrupts_reset(struct gpu *gpu);
/* Takes GEN9_INTERRUPT_ bits. */
void interrupts_raise(struct engine *engine, uint32_t causes);
/* Whether writing ones clears this register. */
bool interrupts_is_identity(uint32_t offset);
/* Call after any change to the tree's registers. */
void interrupts_update(struct gpu *gpu);
