/* Carries out scattered, block, atomic and scratch messages, channel by channel in their order. */
#include "sim/eu/messages/port.h"

#include <string.h>

enum {
    HEADER_OFFSET = 2,
    HEADER_BASE = 5,
    HEADER_CHANNELS = 7
};

static uint64_t slot_at(const uint8_t *row, unsigned size, unsigned index)
{
    uint64_t qword;
    uint32_t dword;
    if (size == 8)
        return memcpy(&qword, row + 8 * index, 8), qword;
    return memcpy(&dword, row + 4 * index, 4), dword;
}

static uint32_t header_dword(const struct port_message *message, unsigned index)
{
    return message->access.header ? slot_at(message->payload, 4, index) : 0;
}

/* A 32-bit stateless message counts from the base in its header, which r0 gives for scratch. */
static uint32_t stateless_base(const struct port_message *message)
{
    return access_is_stateless(&message->access) ? header_dword(message, HEADER_BASE) & ~0x3ffu : 0;
}

static uint64_t byte_address(const struct port_message *message, uint64_t given)
{
    const struct access *access = &message->access;
    if (!access->long_addresses)
        given = (given << access->address_shift) + stateless_base(message);
    return given & access_address_mask(access);
}

static void channel_addresses(const struct port_message *message, uint64_t *addresses)
{
    const struct access *access = &message->access;
    const uint8_t *row = message->payload + access->header * GEN_REGISTER_BYTES;
    uint32_t common = access->masked_by_header ? 0 : header_dword(message, HEADER_OFFSET);
    for (unsigned i = 0; i < access->channels; i++)
        addresses[i] = byte_address(message, access->long_addresses ? slot_at(row, 8, i)
                                                                    : slot_at(row, 4, i) + common);
}

static uint32_t channels_of(const struct port_message *message)
{
    uint32_t channels = message->channels & eu_channel_mask(message->access.channels);
    return message->access.header && message->access.masked_by_header
               ? channels & header_dword(message, HEADER_CHANNELS)
               : channels;
}

static inline uint8_t *within_window(const struct eu_window *window, uint64_t address,
                                     unsigned size)
{
    uint64_t offset = address - window->start;
    return offset < window->size && size <= window->size - offset ? window->host + offset : NULL;
}

static void count_lines(const struct port_message *message, uint64_t address, unsigned size)
{
    struct eu_worker *worker = message->thread->worker;
    if (worker->statistics && message->access.surface != GEN_SURFACE_LOCAL)
        port_touch(worker, port_gpu_address(message, address), size);
}

static void transfer_in_pieces(struct port_message *message, uint64_t address, uint8_t *bytes,
                               unsigned size)
{
    while (size) {
        uint64_t available;
        uint8_t *host = port_locate(message, address, &available);
        unsigned piece = available < size ? available : size;
        if (host && message->access.writes)
            memcpy(host, bytes, piece);
        else if (host)
            memcpy(bytes, host, piece);
        else if (!message->access.writes)
            memset(bytes, 0, piece);
        address += piece;
        bytes += piece;
        size -= piece;
    }
}

static inline void transfer(struct port_message *message, uint64_t address, uint8_t *bytes,
                            unsigned size)
{
    uint8_t *host = within_window(message->window, address, size);
    if (!host)
        transfer_in_pieces(message, address, bytes, size);
    else if (message->access.writes)
        memcpy(host, bytes, size);
    else
        memcpy(bytes, host, size);
}

/* The data to write, or the place for what is read. */
static uint8_t *data_of(const struct port_message *message)
{
    const struct access *access = &message->access;
    if (!access->writes)
        return message->response;
    return (uint8_t *)message->payload +
           (access->header + access->address_registers) * GEN_REGISTER_BYTES;
}

static void scatter(struct port_message *message)
{
    const struct access *access = &message->access;
    unsigned slot = access_slot_size(access), size = access->element_size;
    uint8_t *data = data_of(message);
    const struct eu_dispatch *dispatch = message->thread->worker->dispatch;
    bool checks_order =
        dispatch->strict && dispatch->barrier && access->surface != GEN_SURFACE_LOCAL;
    uint64_t addresses[16];
    channel_addresses(message, addresses);

    for (uint32_t left = channels_of(message); left; left &= left - 1) {
        unsigned channel = __builtin_ctz(left);
        for (unsigned element = 0; element < access->element_count; element++) {
            uint64_t address = addresses[channel] + access->element_offsets[element];
            uint8_t *bytes = data + (element * access->channels + channel) * slot;
            if (size == 4) {
                transfer(message, address, bytes, 4);
            } else {
                /* The rest of a dword into which fewer bytes are read is undefined. */
                if (!access->writes)
                    memset(bytes, EU_POISON, 4);
                transfer(message, address, bytes, size);
            }
            count_lines(message, address, size);
            if (checks_order)
                port_check_order(message, address);
        }
    }
}

static void move_block(struct port_message *message, uint64_t address)
{
    const struct access *access = &message->access;
    const struct isa_instruction *isa =
        &message->thread->worker->flow->instructions[message->instruction].isa;
    uint8_t *data = data_of(message) + access->block_skip;
    unsigned period = isa->execution_size < 16 ? 8 : 16;

    if (!message->channels)
        return;
    /* A 32-bit write stores only the dwords whose channels are enabled. */
    if (!access->writes || access->long_addresses || isa->no_mask) {
        transfer(message, address, data, access->block_size);
    } else {
        for (unsigned i = 0; i < access->block_size / 4u; i++)
            if (message->channels >> (access->block_skip / 4 + i) % period & 1)
                transfer(message, address + 4 * i, data + 4 * i, 4);
    }
    count_lines(message, address, access->block_size);
}

static void move_scratch(struct port_message *message)
{
    const struct access *access = &message->access;
    const struct eu_dispatch *dispatch = message->thread->worker->dispatch;
    if (dispatch->strict && access->scratch_offset + access->block_size > dispatch->scratch_bytes)
        eu_report(message->thread, message->instruction, ISA_RULE_SCRATCH_BOUNDS);
    move_block(message, byte_address(message, access->scratch_offset));
}

uint64_t eu_atomic_result(unsigned operation, unsigned size, uint64_t old, uint64_t first,
                          uint64_t second)
{
    uint64_t sign = UINT64_C(1) << (8 * size - 1);
    switch (operation) {
    case GEN_ATOMIC_AND:
        return old & first;
    case GEN_ATOMIC_OR:
        return old | first;
    case GEN_ATOMIC_XOR:
        return old ^ first;
    case GEN_ATOMIC_EXCHANGE:
        return first;
    case GEN_ATOMIC_INCREMENT:
        return old + 1;
    case GEN_ATOMIC_ADD:
        return old + first;
    case GEN_ATOMIC_SUBTRACT:
        return old - first;
    case GEN_ATOMIC_REVERSE_SUBTRACT:
        return first - old;
    case GEN_ATOMIC_SIGNED_MAX:
        return (old ^ sign) > (first ^ sign) ? old : first;
    case GEN_ATOMIC_SIGNED_MIN:
        return (old ^ sign) < (first ^ sign) ? old : first;
    case GEN_ATOMIC_UNSIGNED_MAX:
        return old > first ? old : first;
    case GEN_ATOMIC_UNSIGNED_MIN:
        return old < first ? old : first;
    case GEN_ATOMIC_COMPARE_EXCHANGE:
        return old == first ? second : old;
    default:
        return old - 1;
    }
}

static uint32_t float_atomic_result(unsigned operation, uint32_t old, uint32_t first,
                                    uint32_t second)
{
    float stored, given;
    memcpy(&stored, &old, sizeof stored);
    memcpy(&given, &first, sizeof given);
    if (operation == GEN_FLOAT_ATOMIC_COMPARE_EXCHANGE)
        return stored == given ? second : old;
    bool beyond = operation == GEN_FLOAT_ATOMIC_MAX ? given > stored : given < stored;
    return beyond || __builtin_isnan(stored) ? first : old;
}

static uint64_t updated(const struct access *access, const uint8_t *operands, unsigned channel,
                        uint64_t old)
{
    unsigned size = access->element_size;
    uint64_t first = slot_at(operands, size, channel),
             second = slot_at(operands, size, access->channels + channel);
    return access->is_float ? float_atomic_result(access->operation, old, first, second)
                            : eu_atomic_result(access->operation, size, old, first, second);
}

/* Stores `value` if `host` still holds `old`, which otherwise becomes what it does hold. */
static bool exchange(const struct access *access, uint8_t *host, uint64_t *old, uint64_t value)
{
    if (access->surface == GEN_SURFACE_LOCAL) /* no other host thread sees it */
        return memcpy(host, &(uint32_t){value}, 4);
    if (access->element_size == 8)
        return __atomic_compare_exchange_n((uint64_t *)host, old, value, false, __ATOMIC_SEQ_CST,
                                           __ATOMIC_SEQ_CST);
    uint32_t dword = *old;
    bool stored = __atomic_compare_exchange_n((uint32_t *)host, &dword, value, false,
                                              __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    *old = dword;
    return stored;
}

/* Applies the operation for all of `channels`, which name one address, in one step. */
static void update_together(struct port_message *message, uint8_t *host, uint32_t channels,
                            uint64_t *results)
{
    const struct access *access = &message->access;
    const uint8_t *operands = data_of(message);
    uint64_t width_mask = access->element_size == 8 ? UINT64_MAX : UINT32_MAX;
    uint64_t old = access->element_size == 8 ? __atomic_load_n((uint64_t *)host, __ATOMIC_RELAXED)
                                             : __atomic_load_n((uint32_t *)host, __ATOMIC_RELAXED),
             value;
    do {
        value = old;
        for (uint32_t left = channels; left; left &= left - 1) {
            unsigned channel = __builtin_ctz(left);
            results[channel] = access->operation == GEN_ATOMIC_PREDECREMENT ? value - 1 : value;
            value = updated(access, operands, channel, value) & width_mask;
        }
    } while (!exchange(access, host, &old, value));
}

static void update(struct port_message *message)
{
    const struct access *access = &message->access;
    unsigned size = access->element_size;
    uint64_t addresses[16], results[16] = {0};
    channel_addresses(message, addresses);

    for (uint32_t left = channels_of(message); left;) {
        uint64_t address = addresses[__builtin_ctz(left)], available = size;
        uint32_t together = 0;
        for (; left && addresses[__builtin_ctz(left)] == address; left &= left - 1)
            together |= left & -left;

        uint8_t *host = within_window(message->window, address, size);
        if (!host)
            host = port_locate(message, address, &available);
        if (host && available >= size)
            update_together(message, host, together, results);
        count_lines(message, address, size);
    }
    for (uint32_t left = access->response_registers ? channels_of(message) : 0; left;
         left &= left - 1)
        memcpy(message->response + __builtin_ctz(left) * size, &results[__builtin_ctz(left)], size);
}

bool port_execute(struct port_message *message)
{
    switch (message->access.kind) {
    case ACCESS_SCATTERED:
        scatter(message);
        break;
    case ACCESS_ATOMIC:
        update(message);
        break;
    case ACCESS_SCRATCH:
        move_scratch(message);
        break;
    default:
        move_block(message, byte_address(message, message->access.long_addresses
                                                      ? slot_at(message->payload, 8, 0)
                                                      : header_dword(message, HEADER_OFFSET)));
    }
    return !message->faulted;
}
