/* Carries out scattered, block and scratch messages, channel by channel in their order. */
#include "sim/eu/messages/port.h"

#include <string.h>

enum {
    HEADER_OFFSET = 2,
    HEADER_BASE = 5,
    HEADER_CHANNELS = 7
};

static uint32_t header_dword(const struct port_message *message, unsigned index)
{
    return message->access.header ? port_slot(message->payload, 4, index) : 0;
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

uint32_t port_channels(const struct port_message *message, uint64_t *restrict addresses)
{
    const struct access *access = &message->access;
    const uint8_t *row = message->payload + access->header * GEN_REGISTER_BYTES;
    const uint64_t mask = access_address_mask(access);
    const unsigned shift = access->address_shift;
    const uint32_t common = access->masked_by_header ? 0 : header_dword(message, HEADER_OFFSET);
    const uint32_t base = (common << shift) + stateless_base(message);

    if (access->long_addresses)
        for (unsigned i = 0; i < access->channels; i++)
            addresses[i] = port_slot(row, 8, i) & mask;
    else
        for (unsigned i = 0; i < access->channels; i++)
            addresses[i] = (((uint32_t)port_slot(row, 4, i) << shift) + base) & mask;

    uint32_t channels = message->channels & eu_channel_mask(access->channels);
    return access->header && access->masked_by_header
               ? channels & header_dword(message, HEADER_CHANNELS)
               : channels;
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
    uint8_t *host = port_within_view(message->window->views, address, size);
    if (!host)
        transfer_in_pieces(message, address, bytes, size);
    else if (message->access.writes)
        memcpy(host, bytes, size);
    else
        memcpy(bytes, host, size);
}

static void scatter(struct port_message *message)
{
    const struct access *access = &message->access;
    unsigned slot = access_slot_size(access), size = access->element_size;
    uint8_t *data = port_data(message);
    const struct eu_dispatch *dispatch = message->thread->worker->dispatch;
    bool checks_order =
        dispatch->strict && dispatch->barrier && access->surface != GEN_SURFACE_LOCAL;
    uint64_t addresses[16];

    for (uint32_t left = port_channels(message, addresses); left; left &= left - 1) {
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
            port_count_lines(message, address, size);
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
    uint8_t *data = port_data(message) + access->block_skip;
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
    port_count_lines(message, address, access->block_size);
}

static void move_scratch(struct port_message *message)
{
    const struct access *access = &message->access;
    const struct eu_dispatch *dispatch = message->thread->worker->dispatch;
    if (dispatch->strict && access->scratch_offset + access->block_size > dispatch->scratch_bytes)
        eu_report(message->thread, message->instruction, ISA_RULE_SCRATCH_BOUNDS);
    move_block(message, byte_address(message, access->scratch_offset));
}

bool port_execute(struct port_message *message)
{
    switch (message->access.kind) {
    case ACCESS_SCATTERED:
        scatter(message);
        break;
    case ACCESS_ATOMIC:
        port_update(message);
        break;
    case ACCESS_SCRATCH:
        move_scratch(message);
        break;
    default:
        move_block(message, byte_address(message, message->access.long_addresses
                                                      ? port_slot(message->payload, 8, 0)
                                                      : header_dword(message, HEADER_OFFSET)));
    }
    return !message->faulted;
}
