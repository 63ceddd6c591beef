/*
 * Messages that a Gen9 thread sends to the shared functions: who receives them (the SFID), the
 * fields of their 32-bit descriptors, and their types.
 */
#pragma once

#include "gen9/isa.h"

enum gen_sfid {
    GEN_SFID_NULL = 0,
    GEN_SFID_SAMPLER = 2,
    GEN_SFID_GATEWAY = 3,
    GEN_SFID_SAMPLER_CACHE = 4, /* the read-only data port behind the sampler's cache */
    GEN_SFID_RENDER_CACHE = 5,
    GEN_SFID_URB = 6,
    GEN_SFID_THREAD_SPAWNER = 7,
    GEN_SFID_CONSTANT_CACHE = 9,
    GEN_SFID_DATA0 = 10,
    GEN_SFID_DATA1 = 12,
};

enum gen_descriptor_field {
    /* Every message. Lengths count registers. */
    GEN_DESC_HEADER = GEN_BITS(19, 19),
    GEN_DESC_RESPONSE_LENGTH = GEN_BITS(24, 20),
    GEN_DESC_MESSAGE_LENGTH = GEN_BITS(28, 25),

    /* The extended descriptor. */
    GEN_EXDESC_SFID = GEN_BITS(3, 0),
    GEN_EXDESC_END_OF_THREAD = GEN_BITS(5, 5),
    GEN_EXDESC_SRC1_LENGTH = GEN_BITS(9, 6),

    /* The data ports and the sampler. */
    GEN_DESC_SURFACE = GEN_BITS(7, 0),

    GEN_DESC_DATA_TYPE = GEN_BITS(18, 14), /* enum gen_data0_message or gen_data1_message */

    GEN_DESC_DISABLED_COMPONENTS =
        GEN_BITS(11, 8),                      /* untyped and typed: a set bit omits x, y, z, w */
    GEN_DESC_UNTYPED_SIMD = GEN_BITS(13, 12), /* enum gen_untyped_simd */
    GEN_DESC_TYPED_SLOTS = GEN_BITS(13, 12),  /* enum gen_typed_slots */

    GEN_DESC_ATOMIC_OPERATION = GEN_BITS(11, 8),
    GEN_DESC_ATOMIC_SIMD8 = GEN_BITS(12, 12),
    GEN_DESC_TYPED_ATOMIC_HIGH_SLOTS = GEN_BITS(12, 12),
    GEN_DESC_A64_ATOMIC_QWORD = GEN_BITS(12, 12), /* A64 atomics are always SIMD8 */
    GEN_DESC_ATOMIC_RETURNS = GEN_BITS(13, 13),

    GEN_DESC_SCATTERED_SIMD16 = GEN_BITS(8, 8),       /* byte and dword scattered */
    GEN_DESC_DWORD_SCATTERED_LEGACY = GEN_BITS(9, 9), /* must be set */
    GEN_DESC_SCATTERED_COUNT = GEN_BITS(11, 10),     /* log2 of the elements per channel; A64 too */
    GEN_DESC_A64_SCATTERED_ELEMENT = GEN_BITS(9, 8), /* enum gen_a64_element */
    GEN_DESC_A64_SCATTERED_SIMD16 = GEN_BITS(12, 12),

    GEN_DESC_BLOCK_SIZE = GEN_BITS(10, 8),      /* enum gen_block_size */
    GEN_DESC_A64_BLOCK_KIND = GEN_BITS(12, 11), /* enum gen_a64_block */

    GEN_DESC_FENCE_FLUSHES = GEN_BITS(12, 8), /* caches to flush or invalidate besides */
    GEN_DESC_FENCE_COMMIT = GEN_BITS(13, 13), /* reply once earlier accesses are visible */

    /* Scratch block messages go to DATA0 with r0 as their header. */
    GEN_DESC_SCRATCH = GEN_BITS(18, 18),
    GEN_DESC_SCRATCH_WRITE = GEN_BITS(17, 17),
    GEN_DESC_SCRATCH_DWORD_CHANNELS = GEN_BITS(16, 16),
    GEN_DESC_SCRATCH_INVALIDATE = GEN_BITS(15, 15),
    GEN_DESC_SCRATCH_REGISTERS = GEN_BITS(13, 12), /* log2 */
    GEN_DESC_SCRATCH_OFFSET = GEN_BITS(11, 0),     /* in registers */

    GEN_DESC_SAMPLER_INDEX = GEN_BITS(11, 8),
    GEN_DESC_SAMPLER_TYPE = GEN_BITS(16, 12), /* enum gen_sampler_message */
    GEN_DESC_SAMPLER_SIMD = GEN_BITS(18, 17), /* enum gen_sampler_simd */
    GEN_DESC_SAMPLER_HALF_INPUT = GEN_BITS(29, 29),
    GEN_DESC_SAMPLER_HALF_RETURN = GEN_BITS(30, 30),

    GEN_DESC_GATEWAY_FUNCTION = GEN_BITS(2, 0),
};

static inline uint32_t gen_desc_get(uint32_t descriptor, enum gen_descriptor_field field)
{
    return descriptor >> (field & 0xff) & (uint32_t)gen_field_mask(field);
}

/* A descriptor is the bitwise or of its fields. */
static inline uint32_t gen_desc(enum gen_descriptor_field field, uint32_t value)
{
    return (value & (uint32_t)gen_field_mask(field)) << (field & 0xff);
}

/* Values of GEN_DESC_SURFACE that name no binding table entry. */
enum {
    GEN_SURFACE_BINDLESS = 252,
    GEN_SURFACE_STATELESS_NON_COHERENT = 253,
    GEN_SURFACE_LOCAL = 254,
    GEN_SURFACE_STATELESS = 255,
};

/* The constant cache takes the four reads numbered below 4. */
enum gen_data0_message {
    GEN_DATA0_BLOCK_READ = 0,           /* header dword 2 counts owords */
    GEN_DATA0_UNALIGNED_BLOCK_READ = 1, /* header dword 2 counts bytes, dword-aligned */
    GEN_DATA0_DUAL_BLOCK_READ = 2,
    GEN_DATA0_DWORD_SCATTERED_READ = 3, /* offsets count dwords */
    GEN_DATA0_BYTE_SCATTERED_READ = 4,
    GEN_DATA0_FENCE = 7,
    GEN_DATA0_BLOCK_WRITE = 8,
    GEN_DATA0_DUAL_BLOCK_WRITE = 10,
    GEN_DATA0_DWORD_SCATTERED_WRITE = 11,
    GEN_DATA0_BYTE_SCATTERED_WRITE = 12,
};

enum gen_data1_message {
    GEN_DATA1_UNTYPED_READ = 0x01,
    GEN_DATA1_UNTYPED_ATOMIC = 0x02,
    GEN_DATA1_MEDIA_BLOCK_READ = 0x04,
    GEN_DATA1_TYPED_READ = 0x05,
    GEN_DATA1_TYPED_ATOMIC = 0x06,
    GEN_DATA1_UNTYPED_WRITE = 0x09,
    GEN_DATA1_MEDIA_BLOCK_WRITE = 0x0a,
    GEN_DATA1_TYPED_WRITE = 0x0d,
    GEN_DATA1_A64_SCATTERED_READ = 0x10,
    GEN_DATA1_A64_UNTYPED_READ = 0x11,
    GEN_DATA1_A64_ATOMIC = 0x12,
    GEN_DATA1_A64_BLOCK_READ = 0x14, /* the header's first qword is the byte address */
    GEN_DATA1_A64_BLOCK_WRITE = 0x15,
    GEN_DATA1_A64_UNTYPED_WRITE = 0x19,
    GEN_DATA1_A64_SCATTERED_WRITE = 0x1a,
    GEN_DATA1_UNTYPED_FLOAT_ATOMIC = 0x1b,
    GEN_DATA1_A64_FLOAT_ATOMIC = 0x1d,
};

enum gen_untyped_simd {
    GEN_UNTYPED_SIMD4X2,
    GEN_UNTYPED_SIMD16,
    GEN_UNTYPED_SIMD8
};
enum gen_typed_slots {
    GEN_TYPED_SIMD4X2,
    GEN_TYPED_LOW_SLOTS,
    GEN_TYPED_HIGH_SLOTS
};
enum gen_a64_element {
    GEN_A64_BYTE,
    GEN_A64_DWORD,
    GEN_A64_QWORD
};
enum gen_a64_block {
    GEN_A64_BLOCK_ALIGNED,
    GEN_A64_BLOCK_UNALIGNED,
    GEN_A64_BLOCK_DUAL,
    GEN_A64_BLOCK_HWORD
};

/* An oword is 16 bytes; a single one travels in the low or the high half of a register. */
enum gen_block_size {
    GEN_BLOCK_1_OWORD_LOW,
    GEN_BLOCK_1_OWORD_HIGH,
    GEN_BLOCK_2_OWORDS,
    GEN_BLOCK_4_OWORDS,
    GEN_BLOCK_8_OWORDS
};

enum gen_atomic {
    GEN_ATOMIC_AND = 1,
    GEN_ATOMIC_OR = 2,
    GEN_ATOMIC_XOR = 3,
    GEN_ATOMIC_EXCHANGE = 4,
    GEN_ATOMIC_INCREMENT = 5,
    GEN_ATOMIC_DECREMENT = 6,
    GEN_ATOMIC_ADD = 7,
    GEN_ATOMIC_SUBTRACT = 8,
    GEN_ATOMIC_REVERSE_SUBTRACT = 9,
    GEN_ATOMIC_SIGNED_MAX = 10,
    GEN_ATOMIC_SIGNED_MIN = 11,
    GEN_ATOMIC_UNSIGNED_MAX = 12,
    GEN_ATOMIC_UNSIGNED_MIN = 13,
    GEN_ATOMIC_COMPARE_EXCHANGE = 14, /* the value to compare comes first, then the new one */
    GEN_ATOMIC_PREDECREMENT = 15,
};

enum gen_float_atomic {
    GEN_FLOAT_ATOMIC_MAX = 1,
    GEN_FLOAT_ATOMIC_MIN = 2,
    GEN_FLOAT_ATOMIC_COMPARE_EXCHANGE = 3
};

/* Parameters, in payload order; trailing ones may be left out and read as zero. */
enum gen_sampler_message {
    GEN_SAMPLER_SAMPLE = 0,     /* u, v, r, array index */
    GEN_SAMPLER_SAMPLE_LOD = 2, /* lod, u, v, r, array index */
    GEN_SAMPLER_LOAD = 7,       /* u, v, lod, r */
    GEN_SAMPLER_GATHER4 = 8,
    GEN_SAMPLER_RESINFO = 10, /* lod */
    GEN_SAMPLER_SAMPLEINFO = 11,
    GEN_SAMPLER_SAMPLE_LZ = 24,   /* u, v, r, array index */
    GEN_SAMPLER_LOAD_LZ = 26,     /* u, v, r */
    GEN_SAMPLER_CACHE_FLUSH = 31, /* with GEN_SAMPLER_SIMD32 */
};

enum gen_sampler_simd {
    GEN_SAMPLER_SIMD4X2,
    GEN_SAMPLER_SIMD8,
    GEN_SAMPLER_SIMD16,
    GEN_SAMPLER_SIMD32
};

enum {
    GEN_GATEWAY_BARRIER = 4,
    GEN_SPAWNER_END_OF_THREAD = 0x10, /* the descriptor's function bits; the payload is r0 */
};

/* The bits of r0.2 that a barrier message repeats in dword 2 of its payload. */
#define GEN_BARRIER_ID_MASK 0x8f000000u
