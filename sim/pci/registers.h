/*
 * The register file, as both the CPU and the command streamers reach it. Offsets are aligned and
 * below REGISTER_SPACE_SIZE.
 */
#pragma once

#include <stdint.h>

struct gpu;

/* The state at power-on. The engines must be stopped. */
void registers_reset(struct gpu *gpu);
uint32_t registers_read(struct gpu *gpu, uint32_t offset);
/* May drop the lock to wait for an engine that it resets. */
void registers_write(struct gpu *gpu, uint32_t offset, uint32_t value);
