/* The data port's buffer messages: scattered, block, atomic and scratch. */
#pragma once

#include "sim/eu/thread.h"
#include "sim/isa/access.h"

struct port_message {
    struct eu_thread *thread;
    uint32_t instruction;
    struct access access;
    struct eu_window *window;
    uint32_t channels;
    const uint8_t *payload;
    uint8_t *response;
    bool faulted;
};

/* buffers.c. False after a fault. */
bool port_execute(struct port_message *message);

/*
 * windows.c: the host address of a message's address, with the number of bytes from there that are
 * of a piece. NULL if reads of those give zero and writes are dropped. Moves the message's window.
 */
uint8_t *port_locate(struct port_message *message, uint64_t address, uint64_t *available);
/* Notes the cache lines of an access for the statistics of `counter`, a worker. */
void port_touch(void *counter, uint64_t address, unsigned size);
/* The GPU address of a message's address. */
uint64_t port_gpu_address(const struct port_message *message, uint64_t address);

/* ordering.c: takes note of a store to memory, or checks a load. */
void port_check_order(struct port_message *message, uint64_t address);
