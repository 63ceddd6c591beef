/*
 * Finds the machine's Intel GPUs and says of each whether Cruller can use it, and if not, why.
 * The library lists its devices from this, and the `cruller` command explains them from it: link
 * probe.o and libdrm, nothing else.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define PROBE_MAX_GPUS 8

enum probe_verdict {
    PROBE_USABLE,
    PROBE_UNSUPPORTED,   /* not a Gen9 GPU */
    PROBE_NO_PERMISSION, /* the render node's mode keeps this user out */
    PROBE_CANNOT_OPEN,   /* the render node fails to open for another reason */
    PROBE_NO_NODE,       /* a driver is bound, but /dev/dri lacks its node, as in a container */
    PROBE_NO_DRIVER,     /* neither i915 nor cruller.ko is bound */
};

struct probe_gpu {
    enum probe_verdict verdict;
    int open_error;       /* the errno from opening its node, or 0 */
    uint16_t pci_id;      /* 0 when unknown */
    char pci_address[16]; /* "0000:00:02.0"; empty when unknown */
    char driver[32];      /* "i915", "cruller", another driver's name, or empty */
    char node[64];        /* "/dev/dri/renderD128", or empty */
};

/*
 * Returns how many GPUs it wrote; 0 means that there is no Intel GPU. `root` is put before /dev
 * and /sys: "" for this machine.
 */
size_t probe_gpus(const char *root, struct probe_gpu gpus[PROBE_MAX_GPUS]);

/* The verdict as a clause, such as "it is not a Gen9 GPU". */
const char *probe_verdict_text(enum probe_verdict verdict);
