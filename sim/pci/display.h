/* As much of the display engine as a driver meets on a machine that shows no picture. */
#pragma once

#include <stdint.h>

struct gpu;

/* With a console, the firmware's frame buffer starts both stolen memory and the GGTT. */
#define STOLEN_BASE 0x40000000u
#define STOLEN_SIZE (32u << 20)
#define CONSOLE_SIZE (1920u * 1080 * 4)

void display_reset(struct gpu *gpu);
void display_after_write(struct gpu *gpu, uint32_t offset);
void display_check_ggtt_write(struct gpu *gpu, uint32_t index, uint64_t entry);
