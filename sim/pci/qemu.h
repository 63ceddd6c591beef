/* The transport between QEMU and the PCI model; nothing else knows that QEMU exists. */
#pragma once

#include "sim/pci/device.h"

#include <pthread.h>

struct qemu {
    int proxy; /* a socket to the x-pci-proxy-dev device */
    int qtest; /* a socket to the qtest object */
    pthread_mutex_t qtest_lock;
    uint8_t *ram;
    uint64_t ram_size;
};

/* For gpu_options, with a struct qemu as the owner. */
void qemu_send_interrupt(void *owner, uint64_t address, uint32_t data);
/* Answers QEMU until it hangs up. Ends the program if it talks nonsense. */
void qemu_serve(struct qemu *qemu, struct gpu *gpu);
