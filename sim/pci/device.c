/* Routes the bus's accesses to the registers, the GGTT and the aperture onto GGTT memory. */
#include "sim/pci/display.h"
#include "sim/pci/gpu.h"
#include "sim/pci/registers.h"
#include "sim/report/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define FENCES 32
#define FENCE(index) (0x100000 + 8 * (index))
#define FENCE_VALID 1u

static const struct strict_rule powered = {
    "power-state", "the GPU answers only in D0, and must be idle to leave it",
    "i915, intel_runtime_pm.c"};

struct access {
    uint64_t address;
    unsigned size;
    bool write;
    uint64_t value;
};

struct gpu *gpu_create(const struct gpu_options *options)
{
    struct gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu)
        return NULL;
    pthread_mutex_init(&gpu->lock, NULL);
    pthread_mutex_init(&gpu->ram.lock, NULL);
    gpu->options = *options;
    gpu->device = options->device;
    gpu->ggtt.ram = &gpu->ram;
    if (!engines_start(gpu)) {
        gpu_destroy(gpu);
        return NULL;
    }
    gpu_power_cycle(gpu);
    return gpu;
}

void gpu_destroy(struct gpu *gpu)
{
    engines_stop(gpu);
    free(gpu);
}

void gpu_power_cycle(struct gpu *gpu)
{
    pthread_mutex_lock(&gpu->lock);
    for (unsigned i = 0; i < gpu->engine_count; i++)
        engine_halt(&gpu->engines[i]);
    bool stolen = gpu->options.console;
    config_reset(&gpu->config, gpu->device, stolen ? STOLEN_BASE : 0, stolen ? STOLEN_SIZE : 0);
    gpu->ram.bus_master = false;
    memset(gpu->ggtt.entries, 0, sizeof gpu->ggtt.entries);
    registers_reset(gpu);
    pthread_mutex_unlock(&gpu->lock);
}

void gpu_set_ram(struct gpu *gpu, const struct ram_region *regions, size_t count)
{
    ram_set_regions(&gpu->ram, regions, count);
}

void gpu_set_iommu(struct gpu *gpu, uint64_t root_table)
{
    gpu->ram.iommu_root = root_table;
}

uint32_t gpu_read_config(struct gpu *gpu, uint32_t offset, unsigned size)
{
    return config_read(&gpu->config, offset, size);
}

void gpu_write_config(struct gpu *gpu, uint32_t offset, unsigned size, uint32_t value)
{
    pthread_mutex_lock(&gpu->lock);
    bool was_powered = config_is_powered(&gpu->config);
    config_write(&gpu->config, offset, size, value);
    gpu->ram.bus_master = config_is_bus_master(&gpu->config);
    for (unsigned i = 0; i < gpu->engine_count; i++) {
        if (was_powered && !config_is_powered(&gpu->config) && engine_is_busy(&gpu->engines[i]))
            strict_report(&powered, "D3 with the %s engine busy", gpu->engines[i].kind->name);
    }
    pthread_mutex_unlock(&gpu->lock);
}

/* Between the access and the bytes that it addresses. */
static void transfer(struct access *access, void *bytes)
{
    if (access->write)
        memcpy(bytes, &access->value, access->size);
    else
        memcpy(&access->value, bytes, access->size);
}

static void access_registers(struct gpu *gpu, uint32_t offset, struct access *access)
{
    uint32_t first = offset & ~3u, words[2] = {0};
    uint8_t *bytes = (uint8_t *)words + offset % 4;
    if (access->write && access->size < 4) {
        report_error("a write of %u bytes to register %#x is not modelled", access->size, offset);
        return;
    }
    if (access->write)
        transfer(access, bytes);
    for (uint32_t i = 0, at = first; at < offset + access->size; i++, at += 4) {
        if (!power_allows_access(gpu, at, access->write))
            continue;
        if (access->write)
            registers_write(gpu, at, words[i]);
        else
            words[i] = registers_read(gpu, at);
    }
    if (!access->write)
        transfer(access, bytes);
}

static void access_ggtt(struct gpu *gpu, uint32_t offset, struct access *access)
{
    uint32_t index = offset / sizeof(uint64_t);
    uint64_t entry = gpu->ggtt.entries[index];
    transfer(access, (uint8_t *)&entry + offset % sizeof entry);
    if (!access->write)
        return;
    display_check_ggtt_write(gpu, index, entry);
    gpu->ggtt.entries[index] = entry;
    for (unsigned i = 0; i < gpu->engine_count; i++)
        mmu_notice_ggtt_write(&gpu->engines[i].memory);
}

static void access_aperture(struct gpu *gpu, uint32_t offset, struct access *access)
{
    uint32_t start = offset & -GEN9_PAGE_SIZE;
    for (unsigned i = 0; i < FENCES; i++) {
        uint32_t first = STORED(gpu, FENCE(i)), last = STORED(gpu, FENCE(i) + 4);
        if ((first & FENCE_VALID) && start >= (first & -GEN9_PAGE_SIZE) && start <= last)
            report_error("tiled access through the aperture, at %#x, is not modelled", offset);
    }
    uint8_t *page = ggtt_page(&gpu->ggtt, start);
    if (page)
        transfer(access, page + offset - start);
}

static uint64_t offset_in(const struct gpu *gpu, uint32_t window, const struct access *access)
{
    return access->address - (config_read(&gpu->config, window, 4) & PCI_BASE_ADDRESS_MEM_MASK);
}

static void route(struct gpu *gpu, struct access *access)
{
    uint64_t offset = offset_in(gpu, PCI_BASE_ADDRESS_0, access);
    uint64_t aperture_offset = offset_in(gpu, PCI_BASE_ADDRESS_2, access);
    pthread_mutex_lock(&gpu->lock);
    if (!config_is_powered(&gpu->config)) {
        strict_report(&powered, "access at %#" PRIx64 " in D3", offset);
        access->value = UINT64_MAX >> (64 - 8 * access->size);
    } else if (access->address % access->size) {
        report_error("an unaligned access, at %#" PRIx64 ", is not modelled", access->address);
    } else if (offset < REGISTER_SPACE_SIZE) {
        access_registers(gpu, offset, access);
    } else if (offset >= GEN9_GGTT_OFFSET && offset < GEN9_BAR0_SIZE) {
        access_ggtt(gpu, offset - GEN9_GGTT_OFFSET, access);
    } else if (aperture_offset < APERTURE_SIZE) {
        access_aperture(gpu, aperture_offset, access);
    } else {
        report_error("the GPU has nothing at %#" PRIx64, access->address);
    }
    pthread_mutex_unlock(&gpu->lock);
}

uint64_t gpu_read(struct gpu *gpu, uint64_t address, unsigned size)
{
    struct access access = {.address = address, .size = size};
    route(gpu, &access);
    return access.value;
}

void gpu_write(struct gpu *gpu, uint64_t address, unsigned size, uint64_t value)
{
    route(gpu, &(struct access){address, size, true, value});
}
