/*
 * A Gen9 GPU as its bus sees it: configuration space, two memory windows, DMA and MSI. One thread
 * makes all these calls; the engines run on threads of their own.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct gen9_device;
struct gpu;

struct gpu_options {
    const struct gen9_device *device;
    bool console; /* the firmware has left a frame buffer on show */
    /* Called on any thread, one call at a time. It must not call back. */
    void (*send_interrupt)(void *owner, uint64_t address, uint32_t data);
    void *owner;
    bool stuck_reset; /* a fault: only a reset of the whole GPU stops a busy engine */
};

/* Null if memory or threads run out. */
struct gpu *gpu_create(const struct gpu_options *options);
void gpu_destroy(struct gpu *gpu);
/* What a loss of power does, as in system sleep. */
void gpu_power_cycle(struct gpu *gpu);

#define GPU_RAM_REGIONS 8

struct ram_region {
    uint64_t address, size;
    uint8_t *host; /* stays mapped until gpu_destroy */
};

/* Says which bus addresses are RAM. */
void gpu_set_ram(struct gpu *gpu, const struct ram_region *regions, size_t count);
/* Puts DMA through the VT-d tables at this root, as device 00:02.0. Zero means no IOMMU. */
void gpu_set_iommu(struct gpu *gpu, uint64_t root_table);

uint32_t gpu_read_config(struct gpu *gpu, uint32_t offset, unsigned size);
void gpu_write_config(struct gpu *gpu, uint32_t offset, unsigned size, uint32_t value);
/* At a bus address. Sizes are 1, 2, 4 and 8. */
uint64_t gpu_read(struct gpu *gpu, uint64_t address, unsigned size);
void gpu_write(struct gpu *gpu, uint64_t address, unsigned size, uint64_t value);
