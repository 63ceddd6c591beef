/*
 * Configuration space as a table of fields. The windows are 32-bit ones, where silicon's are
 * 64-bit, because QEMU's proxy device knows no others; drivers cannot tell.
 */
#include "sim/pci/config.h"

#include "gen9/devices.h"
#include "gen9/registers.h"

#include <string.h>

#define CLASS_VGA 0x030000u
#define GGTT_OF_8_MIB (3u << 6)
#define GRAPHICS_CONTROL_LOCKED 1u
#define STOLEN_UNIT (32u << 20)

/* Steppings that were sold, since i915 taints the kernel for earlier ones. */
static const uint8_t revisions[] = {
    [GEN9_SKYLAKE] = 0x06,     [GEN9_BROXTON] = 0x0b,     [GEN9_KABY_LAKE] = 0x06,
    [GEN9_GEMINI_LAKE] = 0x03, [GEN9_COFFEE_LAKE] = 0x00, [GEN9_COMET_LAKE] = 0x03,
};

void config_reset(struct config *config, const struct gen9_device *device, uint32_t stolen_base,
                  uint32_t stolen_size)
{
    const struct {
        uint8_t offset, size;
        uint32_t value, writable;
    } fields[] = {
        {PCI_VENDOR_ID, 2, GEN9_PCI_VENDOR, 0},
        {PCI_DEVICE_ID, 2, device->pci_id, 0},
        {PCI_COMMAND, 2, 0,
         PCI_COMMAND_IO | PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_INTX_DISABLE},
        {PCI_STATUS, 2, PCI_STATUS_CAP_LIST, 0},
        {PCI_CLASS_REVISION, 4, CLASS_VGA << 8 | revisions[device->family], 0},
        {PCI_BASE_ADDRESS_0, 4, 0, -GEN9_BAR0_SIZE},
        {PCI_BASE_ADDRESS_2, 4, PCI_BASE_ADDRESS_MEM_PREFETCH, -APERTURE_SIZE},
        {PCI_SUBSYSTEM_VENDOR_ID, 2, GEN9_PCI_VENDOR, 0},
        {PCI_CAPABILITY_LIST, 1, CONFIG_MSI, 0},
        {PCI_INTERRUPT_LINE, 1, 0, 0xff},
        {PCI_INTERRUPT_PIN, 1, 1, 0},
        {GEN9_CONFIG_GRAPHICS_CONTROL, 2,
         stolen_size / STOLEN_UNIT << 8 | GGTT_OF_8_MIB | GRAPHICS_CONTROL_LOCKED, 0},
        {GEN9_CONFIG_STOLEN_BASE, 4, stolen_base, 0},
        {CONFIG_MSI, 2, CONFIG_POWER << 8 | PCI_CAP_ID_MSI, 0},
        {CONFIG_MSI + PCI_MSI_FLAGS, 2, 0, PCI_MSI_FLAGS_ENABLE},
        {CONFIG_MSI + PCI_MSI_ADDRESS_LO, 4, 0, ~3u},
        {CONFIG_MSI + PCI_MSI_DATA_32, 2, 0, 0xffff},
        {CONFIG_POWER, 2, PCI_CAP_ID_PM, 0},
        {CONFIG_POWER + PCI_PM_PMC, 2, PCI_PM_CAP_DSI | 2, 0},
        {CONFIG_POWER + PCI_PM_CTRL, 2, 0, PCI_PM_CTRL_STATE_MASK},
    };

    *config = (struct config){0};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        memcpy(config->bytes + fields[i].offset, &fields[i].value, fields[i].size);
        memcpy(config->writable + fields[i].offset, &fields[i].writable, fields[i].size);
    }
}

static bool is_inside(uint32_t offset, unsigned size)
{
    return size <= 4 && offset <= PCI_CFG_SPACE_SIZE - size;
}

uint32_t config_read(const struct config *config, uint32_t offset, unsigned size)
{
    uint32_t value = 0;
    if (is_inside(offset, size))
        memcpy(&value, config->bytes + offset, size);
    return value;
}

void config_write(struct config *config, uint32_t offset, unsigned size, uint32_t value)
{
    if (!is_inside(offset, size))
        return;
    for (uint32_t at = offset; at < offset + size; at++, value >>= 8)
        config->bytes[at] ^= (config->bytes[at] ^ value) & config->writable[at];
}

bool config_is_powered(const struct config *config)
{
    return !(config_read(config, CONFIG_POWER + PCI_PM_CTRL, 2) & PCI_PM_CTRL_STATE_MASK);
}

bool config_is_bus_master(const struct config *config)
{
    return config_is_powered(config) && (config_read(config, PCI_COMMAND, 2) & PCI_COMMAND_MASTER);
}

bool config_interrupt_message(const struct config *config, uint64_t *address, uint32_t *data)
{
    *address = config_read(config, CONFIG_MSI + PCI_MSI_ADDRESS_LO, 4);
    *data = config_read(config, CONFIG_MSI + PCI_MSI_DATA_32, 2);
    return config_is_bus_master(config) &&
           (config_read(config, CONFIG_MSI + PCI_MSI_FLAGS, 2) & PCI_MSI_FLAGS_ENABLE);
}
