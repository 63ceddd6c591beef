/* PCI configuration space: identity, windows, MSI and power management. */
#pragma once

#include <linux/pci_regs.h>
#include <stdbool.h>
#include <stdint.h>

#define APERTURE_SIZE 0x10000000u
#define CONFIG_MSI 0xac
#define CONFIG_POWER 0xd0

struct gen9_device;

struct config {
    uint8_t bytes[PCI_CFG_SPACE_SIZE];
    uint8_t writable[PCI_CFG_SPACE_SIZE]; /* a mask for each byte */
};

void config_reset(struct config *config, const struct gen9_device *device, uint32_t stolen_base,
                  uint32_t stolen_size);
uint32_t config_read(const struct config *config, uint32_t offset, unsigned size);
void config_write(struct config *config, uint32_t offset, unsigned size, uint32_t value);

bool config_is_powered(const struct config *config);
bool config_is_bus_master(const struct config *config);
/* False while the device may send no interrupt. */
bool config_interrupt_message(const struct config *config, uint64_t *address, uint32_t *data);
