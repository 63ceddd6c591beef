/* What a message descriptor asks of the data port, in terms common to all its buffer messages. */
#pragma once

#include "gen9/messages.h"
#include "sim/isa/decode.h"

enum access_kind {
    ACCESS_UNMODELLED,
    ACCESS_IMAGE, /* for the sampler, or on a typed surface */
    ACCESS_FENCE,
    ACCESS_SCATTERED, /* an address per channel */
    ACCESS_ATOMIC,
    ACCESS_BLOCK, /* one address, in the header */
    ACCESS_SCRATCH,
};

/*
 * The payload is any header, then the channels' addresses, then any data. Scattered data has a row
 * for each element, with a slot for each channel: a dword, or a qword if the element is one.
 */
struct access {
    uint8_t kind; /* enum access_kind */
    uint8_t sfid, surface;
    bool writes, header, long_addresses;
    bool masked_by_header; /* its dword 7 disables channels */
    uint8_t channels;
    uint8_t address_shift; /* addresses count units of 2^shift bytes */
    uint8_t alignment;     /* the bits of an address below this are ignored */
    uint8_t element_size, element_count;
    uint8_t element_offsets[8]; /* from the channel's address */
    uint8_t operation;          /* enum gen_atomic or gen_float_atomic */
    bool is_float;
    uint16_t block_size, block_skip; /* the block's bytes, and those before it in its register */
    uint32_t scratch_offset;
    uint8_t address_registers, data_registers, response_registers;
};

struct access access_decode(unsigned sfid, uint32_t descriptor);

/* From an instruction's immediate descriptors. */
static inline struct access access_of(const struct isa_instruction *isa)
{
    return access_decode(gen_desc_get(isa->send.extended_descriptor, GEN_EXDESC_SFID),
                         isa->send.descriptor);
}

static inline unsigned access_slot_size(const struct access *access)
{
    return access->element_size == 8 ? 8 : 4;
}

/* The bits of a byte address that count. Intel's compiler sets high ones in local addresses. */
static inline uint64_t access_address_mask(const struct access *access)
{
    uint64_t all = access->surface == GEN_SURFACE_LOCAL ? UINT16_MAX
                   : access->long_addresses             ? UINT64_MAX
                                                        : UINT32_MAX;
    return all & -(uint64_t)access->alignment;
}

static inline unsigned access_payload_registers(const struct access *access)
{
    return access->header + access->address_registers + access->data_registers;
}

static inline bool access_is_stateless(const struct access *access)
{
    return access->surface == GEN_SURFACE_STATELESS ||
           access->surface == GEN_SURFACE_STATELESS_NON_COHERENT;
}
