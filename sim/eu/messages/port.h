/* The data port's buffer messages: scattered, block, atomic and scratch. */
#pragma once

#include "sim/eu/thread.h"
#include "sim/isa/access.h"

#include <string.h>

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
/* The channels that take part in a scattered or atomic message, and a byte address for each. */
uint32_t port_channels(const struct port_message *message, uint64_t *restrict addresses);

/* atomics.c */
void port_update(struct port_message *message);

/* sums.c: takes on what it can of unanswered additions, and gives the channels that are left. */
uint32_t port_hold_back(struct port_message *message, uint32_t channels, const uint64_t *addresses);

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

static inline bool port_is_addition(const struct access *access)
{
    return !access->is_float && (access->operation == GEN_ATOMIC_PREDECREMENT ||
                                 (access->operation >= GEN_ATOMIC_INCREMENT &&
                                  access->operation <= GEN_ATOMIC_SUBTRACT));
}

/* The host may be watching what a stateless message reaches. */
static inline bool port_may_hold_back(const struct access *access)
{
    return access->kind == ACCESS_ATOMIC && port_is_addition(access) && access->element_size == 4 &&
           !access->response_registers && access->surface != GEN_SURFACE_LOCAL &&
           !access_is_stateless(access);
}

static inline uint64_t port_slot(const uint8_t *row, unsigned size, unsigned index)
{
    uint64_t qword;
    uint32_t dword;
    if (size == 8)
        return memcpy(&qword, row + 8 * index, 8), qword;
    return memcpy(&dword, row + 4 * index, 4), dword;
}

static inline uint8_t *port_within_view(const struct eu_view *view, uint64_t address, unsigned size)
{
    uint64_t offset = address - view->start;
    return offset < view->size && size <= view->size - offset ? view->host + offset : NULL;
}

static inline void port_count_lines(const struct port_message *message, uint64_t address,
                                    unsigned size)
{
    struct eu_worker *worker = message->thread->worker;
    if (worker->statistics && message->access.surface != GEN_SURFACE_LOCAL)
        port_touch(worker, port_gpu_address(message, address), size);
}

/* The data to write, or the place for what is read. */
static inline uint8_t *port_data(const struct port_message *message)
{
    const struct access *access = &message->access;
    if (!access->writes)
        return message->response;
    return (uint8_t *)message->payload +
           (access->header + access->address_registers) * GEN_REGISTER_BYTES;
}
