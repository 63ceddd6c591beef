/* Decodes message descriptors. */
#include "sim/isa/access.h"

static void set_scattered(struct access *access, unsigned channels, unsigned size, unsigned count)
{
    access->kind = ACCESS_SCATTERED;
    access->channels = channels;
    access->element_size = size;
    access->element_count = count;
    for (unsigned i = 0; i < count; i++)
        access->element_offsets[i] = i * size;
}

static void decode_untyped(struct access *access, uint32_t descriptor)
{
    unsigned simd = gen_desc_get(descriptor, GEN_DESC_UNTYPED_SIMD);
    if (simd != GEN_UNTYPED_SIMD8 && simd != GEN_UNTYPED_SIMD16)
        return;
    set_scattered(access, simd == GEN_UNTYPED_SIMD8 ? 8 : 16, 4, 0);
    access->masked_by_header = true;
    for (unsigned component = 0; component < 4; component++)
        if (!(gen_desc_get(descriptor, GEN_DESC_DISABLED_COMPONENTS) >> component & 1))
            access->element_offsets[access->element_count++] = 4 * component;
    if (!access->element_count)
        access->kind = ACCESS_UNMODELLED;
}

static void decode_bytes(struct access *access, uint32_t descriptor, bool simd16)
{
    unsigned size = 1u << gen_desc_get(descriptor, GEN_DESC_SCATTERED_COUNT);
    access->alignment = 1;
    if (size <= 4)
        set_scattered(access, simd16 ? 16 : 8, size, 1);
}

static void decode_long_scattered(struct access *access, uint32_t descriptor)
{
    unsigned element = gen_desc_get(descriptor, GEN_DESC_A64_SCATTERED_ELEMENT);
    bool simd16 = gen_desc_get(descriptor, GEN_DESC_A64_SCATTERED_SIMD16);
    if (element == GEN_A64_BYTE)
        decode_bytes(access, descriptor, simd16);
    else if (element <= GEN_A64_QWORD)
        set_scattered(access, simd16 ? 16 : 8, 4 * element,
                      1u << gen_desc_get(descriptor, GEN_DESC_SCATTERED_COUNT));
}

static void decode_block(struct access *access, uint32_t descriptor, bool aligned)
{
    unsigned size = gen_desc_get(descriptor, GEN_DESC_BLOCK_SIZE);
    if (size > GEN_BLOCK_8_OWORDS)
        return;
    access->kind = ACCESS_BLOCK;
    access->header = true;
    access->alignment = aligned ? 16 : 4;
    access->address_shift = aligned && !access->long_addresses ? 4 : 0;
    access->block_size = size <= GEN_BLOCK_1_OWORD_HIGH ? 16 : 8u << size;
    access->block_skip = size == GEN_BLOCK_1_OWORD_HIGH ? 16 : 0;
}

static void decode_scratch(struct access *access, uint32_t descriptor)
{
    access->kind = ACCESS_SCRATCH;
    access->surface = GEN_SURFACE_STATELESS;
    access->header = true;
    access->writes = gen_desc_get(descriptor, GEN_DESC_SCRATCH_WRITE);
    access->block_size = GEN_REGISTER_BYTES << gen_desc_get(descriptor, GEN_DESC_SCRATCH_REGISTERS);
    access->scratch_offset = GEN_REGISTER_BYTES * gen_desc_get(descriptor, GEN_DESC_SCRATCH_OFFSET);
}

static unsigned atomic_operands(const struct access *access)
{
    unsigned operation = access->operation;
    if (operation ==
        (access->is_float ? GEN_FLOAT_ATOMIC_COMPARE_EXCHANGE : GEN_ATOMIC_COMPARE_EXCHANGE))
        return 2;
    return operation != GEN_ATOMIC_INCREMENT && operation != GEN_ATOMIC_DECREMENT &&
           operation != GEN_ATOMIC_PREDECREMENT;
}

static void decode_atomic(struct access *access, uint32_t descriptor, bool is_float)
{
    bool qword = access->long_addresses && gen_desc_get(descriptor, GEN_DESC_A64_ATOMIC_QWORD);
    bool simd8 = access->long_addresses || gen_desc_get(descriptor, GEN_DESC_ATOMIC_SIMD8);
    access->operation = gen_desc_get(descriptor, GEN_DESC_ATOMIC_OPERATION);
    access->is_float = is_float;
    if (!access->operation ||
        (is_float && (qword || access->operation > GEN_FLOAT_ATOMIC_COMPARE_EXCHANGE)))
        return;

    set_scattered(access, simd8 ? 8 : 16, qword ? 8 : 4, 1);
    access->kind = ACCESS_ATOMIC;
    access->writes = access->masked_by_header = true;
    access->alignment = access->element_size;
    unsigned row = access->channels * access->element_size / GEN_REGISTER_BYTES;
    access->data_registers = row * atomic_operands(access);
    access->response_registers = row * gen_desc_get(descriptor, GEN_DESC_ATOMIC_RETURNS);
}

static void decode_port0(struct access *access, uint32_t descriptor)
{
    unsigned type = gen_desc_get(descriptor, GEN_DESC_DATA_TYPE);
    bool simd16 = gen_desc_get(descriptor, GEN_DESC_SCATTERED_SIMD16);
    if (access->sfid != GEN_SFID_DATA0 && type >= GEN_DATA0_BYTE_SCATTERED_READ)
        return;
    access->writes = type >= GEN_DATA0_BLOCK_WRITE;

    switch (type) {
    case GEN_DATA0_BLOCK_READ:
    case GEN_DATA0_BLOCK_WRITE:
    case GEN_DATA0_UNALIGNED_BLOCK_READ:
        decode_block(access, descriptor, type != GEN_DATA0_UNALIGNED_BLOCK_READ);
        break;
    case GEN_DATA0_DWORD_SCATTERED_READ:
    case GEN_DATA0_DWORD_SCATTERED_WRITE:
        set_scattered(access, simd16 ? 16 : 8, 4, 1);
        access->address_shift = 2;
        break;
    case GEN_DATA0_BYTE_SCATTERED_READ:
    case GEN_DATA0_BYTE_SCATTERED_WRITE:
        decode_bytes(access, descriptor, simd16);
        break;
    case GEN_DATA0_FENCE:
        access->kind = ACCESS_FENCE;
        access->header = true;
        access->response_registers = gen_desc_get(descriptor, GEN_DESC_FENCE_COMMIT);
        break;
    default:
        if (gen_desc_get(descriptor, GEN_DESC_SCRATCH))
            decode_scratch(access, descriptor);
    }
}

static void decode_port1(struct access *access, uint32_t descriptor)
{
    unsigned type = gen_desc_get(descriptor, GEN_DESC_DATA_TYPE);
    access->long_addresses =
        type >= GEN_DATA1_A64_SCATTERED_READ && type != GEN_DATA1_UNTYPED_FLOAT_ATOMIC;
    access->writes = type & 8 || type == GEN_DATA1_A64_BLOCK_WRITE;
    if (access->long_addresses && !access_is_stateless(access))
        return;

    switch (type) {
    case GEN_DATA1_UNTYPED_READ:
    case GEN_DATA1_UNTYPED_WRITE:
    case GEN_DATA1_A64_UNTYPED_READ:
    case GEN_DATA1_A64_UNTYPED_WRITE:
        decode_untyped(access, descriptor);
        break;
    case GEN_DATA1_A64_SCATTERED_READ:
    case GEN_DATA1_A64_SCATTERED_WRITE:
        decode_long_scattered(access, descriptor);
        break;
    case GEN_DATA1_A64_BLOCK_READ:
    case GEN_DATA1_A64_BLOCK_WRITE:
        if (gen_desc_get(descriptor, GEN_DESC_A64_BLOCK_KIND) <= GEN_A64_BLOCK_UNALIGNED)
            decode_block(access, descriptor,
                         gen_desc_get(descriptor, GEN_DESC_A64_BLOCK_KIND) ==
                             GEN_A64_BLOCK_ALIGNED);
        break;
    case GEN_DATA1_UNTYPED_ATOMIC:
    case GEN_DATA1_A64_ATOMIC:
    case GEN_DATA1_UNTYPED_FLOAT_ATOMIC:
    case GEN_DATA1_A64_FLOAT_ATOMIC:
        decode_atomic(access, descriptor, type >= GEN_DATA1_UNTYPED_FLOAT_ATOMIC);
        break;
    case GEN_DATA1_MEDIA_BLOCK_READ ... GEN_DATA1_TYPED_ATOMIC:
    case GEN_DATA1_MEDIA_BLOCK_WRITE:
    case GEN_DATA1_TYPED_WRITE:
        access->kind = ACCESS_IMAGE;
        break;
    }
}

struct access access_decode(unsigned sfid, uint32_t descriptor)
{
    struct access access = {.sfid = sfid,
                            .surface = gen_desc_get(descriptor, GEN_DESC_SURFACE),
                            .header = gen_desc_get(descriptor, GEN_DESC_HEADER),
                            .alignment = 4};
    if (sfid == GEN_SFID_SAMPLER ||
        (sfid == GEN_SFID_SAMPLER_CACHE &&
         gen_desc_get(descriptor, GEN_DESC_DATA_TYPE) == GEN_DATA1_MEDIA_BLOCK_READ))
        access.kind = ACCESS_IMAGE;
    else if (sfid == GEN_SFID_DATA0 || sfid == GEN_SFID_CONSTANT_CACHE ||
             sfid == GEN_SFID_SAMPLER_CACHE)
        decode_port0(&access, descriptor);
    else if (sfid == GEN_SFID_DATA1)
        decode_port1(&access, descriptor);
    if (access.surface == GEN_SURFACE_BINDLESS && access.kind >= ACCESS_SCATTERED)
        access.kind = ACCESS_UNMODELLED;

    access.address_registers =
        access.channels * (access.long_addresses ? 8 : 4) / GEN_REGISTER_BYTES;
    if (access.kind == ACCESS_SCATTERED || access.kind >= ACCESS_BLOCK) {
        unsigned bytes =
            access.block_size + access.element_count * access.channels * access_slot_size(&access);
        *(access.writes ? &access.data_registers : &access.response_registers) =
            (bytes + GEN_REGISTER_BYTES - 1) / GEN_REGISTER_BYTES;
    }
    return access;
}
