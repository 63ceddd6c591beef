/*
 * Every Gen9 GPU, by PCI id. The topology is the largest that an id is sold with; fuses may take
 * away some of it, so a driver asks the hardware for the true counts. Usable in the kernel.
 */
#ifndef GEN9_DEVICES_H
#define GEN9_DEVICES_H

#include "field.h"

#define GEN9_PCI_VENDOR 0x8086

enum gen9_family {
    GEN9_SKYLAKE,
    GEN9_BROXTON, /* and Apollo Lake */
    GEN9_KABY_LAKE,
    GEN9_GEMINI_LAKE,
    GEN9_COFFEE_LAKE, /* and Whiskey Lake */
    GEN9_COMET_LAKE,
};

struct gen9_device {
    uint16_t pci_id;
    uint8_t family;
    /* Gen9LP: no last-level cache shared with the CPU, and more restrictions on instructions. */
    bool low_power;
    uint8_t slices, subslices_per_slice, eus_per_subslice, threads_per_eu;
    uint32_t timestamp_frequency; /* Hz */
    const char *name;
};

#define GEN9_IS_LOW_POWER(family) \
    (GEN9_##family == GEN9_BROXTON || GEN9_##family == GEN9_GEMINI_LAKE)
#define GEN9_DEVICE(id, family, slices, subslices, eus, name) \
    {id,                                                      \
     GEN9_##family,                                           \
     GEN9_IS_LOW_POWER(family),                               \
     slices,                                                  \
     subslices,                                               \
     eus,                                                     \
     GEN9_IS_LOW_POWER(family) ? 6 : 7,                       \
     GEN9_IS_LOW_POWER(family) ? 19200000 : 12000000,         \
     "Intel(R) " name}

/* Ends with an entry whose id is 0. */
static inline const struct gen9_device *gen9_devices(void)
{
    static const struct gen9_device devices[] = {
        GEN9_DEVICE(0x1902, SKYLAKE, 1, 2, 6, "HD Graphics 510"),
        GEN9_DEVICE(0x1906, SKYLAKE, 1, 2, 6, "HD Graphics 510"),
        GEN9_DEVICE(0x190a, SKYLAKE, 1, 2, 6, "HD Graphics"),
        GEN9_DEVICE(0x190b, SKYLAKE, 1, 2, 6, "HD Graphics 510"),
        GEN9_DEVICE(0x190e, SKYLAKE, 1, 2, 6, "HD Graphics"),
        GEN9_DEVICE(0x1912, SKYLAKE, 1, 3, 8, "HD Graphics 530"),
        GEN9_DEVICE(0x1913, SKYLAKE, 1, 3, 6, "HD Graphics"),
        GEN9_DEVICE(0x1915, SKYLAKE, 1, 3, 6, "HD Graphics"),
        GEN9_DEVICE(0x1916, SKYLAKE, 1, 3, 8, "HD Graphics 520"),
        GEN9_DEVICE(0x1917, SKYLAKE, 1, 3, 6, "HD Graphics"),
        GEN9_DEVICE(0x191a, SKYLAKE, 1, 3, 8, "HD Graphics"),
        GEN9_DEVICE(0x191b, SKYLAKE, 1, 3, 8, "HD Graphics 530"),
        GEN9_DEVICE(0x191d, SKYLAKE, 1, 3, 8, "HD Graphics P530"),
        GEN9_DEVICE(0x191e, SKYLAKE, 1, 3, 8, "HD Graphics 515"),
        GEN9_DEVICE(0x1921, SKYLAKE, 1, 3, 8, "HD Graphics 520"),
        GEN9_DEVICE(0x1923, SKYLAKE, 2, 3, 8, "HD Graphics 535"),
        GEN9_DEVICE(0x1926, SKYLAKE, 2, 3, 8, "Iris(R) Graphics 540"),
        GEN9_DEVICE(0x1927, SKYLAKE, 2, 3, 8, "Iris(R) Graphics 550"),
        GEN9_DEVICE(0x192a, SKYLAKE, 3, 3, 8, "HD Graphics"),
        GEN9_DEVICE(0x192b, SKYLAKE, 2, 3, 8, "Iris(R) Graphics 555"),
        GEN9_DEVICE(0x192d, SKYLAKE, 2, 3, 8, "Iris(R) Graphics P555"),
        GEN9_DEVICE(0x1932, SKYLAKE, 3, 3, 8, "Iris(R) Pro Graphics 580"),
        GEN9_DEVICE(0x193a, SKYLAKE, 3, 3, 8, "Iris(R) Pro Graphics P580"),
        GEN9_DEVICE(0x193b, SKYLAKE, 3, 3, 8, "Iris(R) Pro Graphics 580"),
        GEN9_DEVICE(0x193d, SKYLAKE, 3, 3, 8, "Iris(R) Pro Graphics P580"),
        GEN9_DEVICE(0x0a84, BROXTON, 1, 3, 6, "HD Graphics"),
        GEN9_DEVICE(0x1a84, BROXTON, 1, 3, 6, "HD Graphics"),
        GEN9_DEVICE(0x1a85, BROXTON, 1, 2, 6, "HD Graphics"),
        GEN9_DEVICE(0x5a84, BROXTON, 1, 3, 6, "HD Graphics 505"),
        GEN9_DEVICE(0x5a85, BROXTON, 1, 2, 6, "HD Graphics 500"),
        GEN9_DEVICE(0x5902, KABY_LAKE, 1, 2, 6, "HD Graphics 610"),
        GEN9_DEVICE(0x5906, KABY_LAKE, 1, 2, 6, "HD Graphics 610"),
        GEN9_DEVICE(0x5908, KABY_LAKE, 1, 2, 6, "HD Graphics"),
        GEN9_DEVICE(0x590a, KABY_LAKE, 1, 2, 6, "HD Graphics"),
        GEN9_DEVICE(0x590b, KABY_LAKE, 1, 2, 6, "HD Graphics 610"),
        GEN9_DEVICE(0x590e, KABY_LAKE, 1, 2, 6, "HD Graphics"),
        GEN9_DEVICE(0x5912, KABY_LAKE, 1, 3, 8, "HD Graphics 630"),
        GEN9_DEVICE(0x5913, KABY_LAKE, 1, 3, 6, "HD Graphics"),
        GEN9_DEVICE(0x5915, KABY_LAKE, 1, 3, 6, "HD Graphics"),
        GEN9_DEVICE(0x5916, KABY_LAKE, 1, 3, 8, "HD Graphics 620"),
        GEN9_DEVICE(0x5917, KABY_LAKE, 1, 3, 8, "UHD Graphics 620"),
        GEN9_DEVICE(0x591a, KABY_LAKE, 1, 3, 8, "HD Graphics P630"),
        GEN9_DEVICE(0x591b, KABY_LAKE, 1, 3, 8, "HD Graphics 630"),
        GEN9_DEVICE(0x591c, KABY_LAKE, 1, 3, 8, "UHD Graphics 615"),
        GEN9_DEVICE(0x591d, KABY_LAKE, 1, 3, 8, "HD Graphics P630"),
        GEN9_DEVICE(0x591e, KABY_LAKE, 1, 3, 8, "HD Graphics 615"),
        GEN9_DEVICE(0x5921, KABY_LAKE, 1, 3, 8, "HD Graphics 620"),
        GEN9_DEVICE(0x5923, KABY_LAKE, 2, 3, 8, "HD Graphics 635"),
        GEN9_DEVICE(0x5926, KABY_LAKE, 2, 3, 8, "Iris(R) Plus Graphics 640"),
        GEN9_DEVICE(0x5927, KABY_LAKE, 2, 3, 8, "Iris(R) Plus Graphics 650"),
        GEN9_DEVICE(0x593b, KABY_LAKE, 3, 3, 8, "HD Graphics"),
        GEN9_DEVICE(0x87c0, KABY_LAKE, 1, 3, 8, "UHD Graphics 617"),
        GEN9_DEVICE(0x3184, GEMINI_LAKE, 1, 3, 6, "UHD Graphics 605"),
        GEN9_DEVICE(0x3185, GEMINI_LAKE, 1, 2, 6, "UHD Graphics 600"),
        GEN9_DEVICE(0x3e90, COFFEE_LAKE, 1, 2, 6, "UHD Graphics 610"),
        GEN9_DEVICE(0x3e91, COFFEE_LAKE, 1, 3, 8, "UHD Graphics 630"),
        GEN9_DEVICE(0x3e92, COFFEE_LAKE, 1, 3, 8, "UHD Graphics 630"),
        GEN9_DEVICE(0x3e93, COFFEE_LAKE, 1, 2, 6, "UHD Graphics 610"),
        GEN9_DEVICE(0x3e94, COFFEE_LAKE, 1, 3, 8, "UHD Graphics P630"),
        GEN9_DEVICE(0x3e96, COFFEE_LAKE, 1, 3, 8, "UHD Graphics P630"),
        GEN9_DEVICE(0x3e98, COFFEE_LAKE, 1, 3, 8, "UHD Graphics 630"),
        GEN9_DEVICE(0x3e99, COFFEE_LAKE, 1, 2, 6, "UHD Graphics 610"),
        GEN9_DEVICE(0x3e9a, COFFEE_LAKE, 1, 3, 8, "UHD Graphics P630"),
        GEN9_DEVICE(0x3e9b, COFFEE_LAKE, 1, 3, 8, "UHD Graphics 630"),
        GEN9_DEVICE(0x3e9c, COFFEE_LAKE, 1, 2, 6, "UHD Graphics 610"),
        GEN9_DEVICE(0x3ea0, COFFEE_LAKE, 1, 3, 8, "UHD Graphics 620"),
        GEN9_DEVICE(0x3ea1, COFFEE_LAKE, 1, 2, 6, "UHD Graphics 610"),
        GEN9_DEVICE(0x3ea2, COFFEE_LAKE, 2, 3, 8, "UHD Graphics"),
        GEN9_DEVICE(0x3ea3, COFFEE_LAKE, 1, 3, 8, "UHD Graphics"),
        GEN9_DEVICE(0x3ea4, COFFEE_LAKE, 1, 2, 6, "UHD Graphics"),
        GEN9_DEVICE(0x3ea5, COFFEE_LAKE, 2, 3, 8, "Iris(R) Plus Graphics 655"),
        GEN9_DEVICE(0x3ea6, COFFEE_LAKE, 2, 3, 8, "Iris(R) Plus Graphics 645"),
        GEN9_DEVICE(0x3ea7, COFFEE_LAKE, 2, 3, 8, "HD Graphics"),
        GEN9_DEVICE(0x3ea8, COFFEE_LAKE, 2, 3, 8, "Iris(R) Plus Graphics 655"),
        GEN9_DEVICE(0x3ea9, COFFEE_LAKE, 1, 3, 8, "UHD Graphics 620"),
        GEN9_DEVICE(0x87ca, COFFEE_LAKE, 1, 3, 8, "UHD Graphics"),
        GEN9_DEVICE(0x9b21, COMET_LAKE, 1, 2, 6, "UHD Graphics"),
        GEN9_DEVICE(0x9b41, COMET_LAKE, 1, 3, 8, "UHD Graphics"),
        GEN9_DEVICE(0x9ba0, COMET_LAKE, 1, 2, 6, "UHD Graphics"),
        GEN9_DEVICE(0x9ba2, COMET_LAKE, 1, 2, 6, "UHD Graphics"),
        GEN9_DEVICE(0x9ba4, COMET_LAKE, 1, 2, 6, "UHD Graphics"),
        GEN9_DEVICE(0x9ba5, COMET_LAKE, 1, 2, 6, "UHD Graphics 610"),
        GEN9_DEVICE(0x9ba8, COMET_LAKE, 1, 2, 6, "UHD Graphics 610"),
        GEN9_DEVICE(0x9baa, COMET_LAKE, 1, 2, 6, "UHD Graphics"),
        GEN9_DEVICE(0x9bab, COMET_LAKE, 1, 2, 6, "UHD Graphics"),
        GEN9_DEVICE(0x9bac, COMET_LAKE, 1, 2, 6, "UHD Graphics"),
        GEN9_DEVICE(0x9bc0, COMET_LAKE, 1, 3, 8, "UHD Graphics"),
        GEN9_DEVICE(0x9bc2, COMET_LAKE, 1, 3, 8, "UHD Graphics"),
        GEN9_DEVICE(0x9bc4, COMET_LAKE, 1, 3, 8, "UHD Graphics"),
        GEN9_DEVICE(0x9bc5, COMET_LAKE, 1, 3, 8, "UHD Graphics 630"),
        GEN9_DEVICE(0x9bc6, COMET_LAKE, 1, 3, 8, "UHD Graphics P630"),
        GEN9_DEVICE(0x9bc8, COMET_LAKE, 1, 3, 8, "UHD Graphics 630"),
        GEN9_DEVICE(0x9bca, COMET_LAKE, 1, 3, 8, "UHD Graphics"),
        GEN9_DEVICE(0x9bcb, COMET_LAKE, 1, 3, 8, "UHD Graphics"),
        GEN9_DEVICE(0x9bcc, COMET_LAKE, 1, 3, 8, "UHD Graphics"),
        GEN9_DEVICE(0x9be6, COMET_LAKE, 1, 3, 8, "UHD Graphics P630"),
        GEN9_DEVICE(0x9bf6, COMET_LAKE, 1, 3, 8, "UHD Graphics P630"),
        {0},
    };

    return devices;
}

/* Null if the id is no Gen9 GPU's. */
static inline const struct gen9_device *gen9_find_device(unsigned int pci_id)
{
    for (const struct gen9_device *device = gen9_devices(); device->pci_id; device++)
        if (device->pci_id == pci_id)
            return device;
    return NULL;
}

static inline unsigned int gen9_eu_count(const struct gen9_device *device)
{
    return device->slices * device->subslices_per_slice * device->eus_per_subslice;
}

/* A work-group must fit one subslice. */
static inline unsigned int gen9_threads_per_subslice(const struct gen9_device *device)
{
    return device->eus_per_subslice * device->threads_per_eu;
}

/*
 * How many threads' worth of scratch space a launch needs. Threads find theirs by a number that
 * counts four subslices in each slice, whatever is fused off.
 */
static inline unsigned int gen9_scratch_slots(const struct gen9_device *device)
{
    return device->slices * 4 * (device->low_power ? 6 * 6 : 8 * 7);
}

#endif
