/*
 * Compact (8-byte) instructions. Each field of one either holds native bits as they are or indexes
 * a table, fixed in the hardware, of common values for a scattered group of native bits. One
 * description of that mapping serves both directions.
 */
#pragma once

#include <stddef.h>

#include "gen9/isa.h"

struct gen_compact_field {
    uint16_t compact;      /* GEN_BITS within the compact instruction */
    const uint64_t *table; /* NULL if the field holds the native bits themselves */
    uint16_t native[8];    /* GEN_BITS, least significant first, up to a zero */
};

/* The fields of a format, up to one whose `compact` is zero. */
static inline const struct gen_compact_field *gen_compact_fields(enum gen_format format)
{
    static const uint64_t control[32] = {
        0x2,    0x4000, 0x4001, 0x4002, 0x4003,  0x4004,  0x4005,  0x4007,  0x4008,  0x4009, 0x400d,
        0x6000, 0x6001, 0x6002, 0x6003, 0x6004,  0x6005,  0x6007,  0x6009,  0x600d,  0x6010, 0x6100,
        0x8000, 0x8002, 0x8004, 0x8100, 0x16000, 0x16010, 0x18000, 0x18100, 0x28000, 0x28100};
    static const uint64_t types[32] = {
        0x40001, 0x40040, 0x40041, 0x400c1, 0x4015d, 0x405dd, 0x40741, 0x40745,
        0x4075d, 0x41041, 0x43040, 0x43041, 0x45145, 0x47144, 0x47145, 0x5c75d,
        0x5d71d, 0x5d75c, 0x5d75d, 0x5f75c, 0x40c,   0x4005d, 0x40145, 0x41040,
        0x45144, 0x47104, 0x49209, 0x5775d, 0x5f75d, 0x4f34c, 0x49248, 0x4b248};
    static const uint64_t subregisters[32] = {
        0x0,    0x1,    0x8,    0xf,    0x10,   0x80,   0x100,  0x180,  0x200,  0x210,  0x280,
        0x1000, 0x1001, 0x1081, 0x1082, 0x1083, 0x1084, 0x1087, 0x1088, 0x108e, 0x108f, 0x1180,
        0x11e8, 0x2000, 0x2180, 0x3000, 0x3c87, 0x4000, 0x5000, 0x6000, 0x7000, 0x701c};
    static const uint64_t regions[32] = {0x0,   0x2,   0x10,  0x12,  0x18,  0x20,  0x28,  0x48,
                                         0x50,  0x70,  0x78,  0x300, 0x302, 0x308, 0x310, 0x312,
                                         0x320, 0x328, 0x338, 0x340, 0x342, 0x348, 0x350, 0x360,
                                         0x368, 0x370, 0x371, 0x378, 0x468, 0x469, 0x46a, 0x588};
    static const uint64_t ternary_control[4] = {0x806001, 0x6001, 0x8001, 0x8021};
    static const uint64_t ternary_sources[4] = {0x7272720f000, 0x7272720f002, 0x7272720f008,
                                                0x7272720f020};

    static const struct gen_compact_field basic[] = {
        {GEN_BITS(6, 0), NULL, {GEN_OPCODE}},
        {GEN_BITS(7, 7), NULL, {GEN_BREAKPOINT}},
        {GEN_BITS(12, 8),
         control,
         {GEN_ALIGN16, GEN_NO_MASK, GEN_BITS(10, 9), GEN_BITS(23, 12), GEN_BITS(33, 31)}},
        {GEN_BITS(17, 13), types, {GEN_BITS(46, 35), GEN_BITS(94, 89), GEN_BITS(63, 61)}},
        {GEN_BITS(22, 18),
         subregisters,
         {GEN_DST_SUBREGISTER, GEN_SRC0_SUBREGISTER, GEN_SRC1_SUBREGISTER}},
        {GEN_BITS(23, 23), NULL, {GEN_ACCUMULATOR_WRITE}},
        {GEN_BITS(27, 24), NULL, {GEN_CONDITION}},
        {GEN_BITS(34, 30), regions, {GEN_BITS(88, 77)}},
        {GEN_BITS(39, 35), regions, {GEN_BITS(120, 109)}},
        {GEN_BITS(47, 40), NULL, {GEN_DST_REGISTER}},
        {GEN_BITS(55, 48), NULL, {GEN_SRC0_REGISTER}},
        {GEN_BITS(63, 56), NULL, {GEN_SRC1_REGISTER}},
        {0},
    };
    static const struct gen_compact_field ternary[] = {
        {GEN_BITS(6, 0), NULL, {GEN_OPCODE}},
        {GEN_BITS(9, 8), ternary_control, {GEN_BITS(28, 8), GEN_BITS(36, 32)}},
        {GEN_BITS(11, 10),
         ternary_sources,
         {GEN_BITS(55, 37), GEN_TERNARY_SRC0_SWIZZLE, GEN_TERNARY_SRC1_SWIZZLE,
          GEN_TERNARY_SRC2_SWIZZLE}},
        {GEN_BITS(18, 12), NULL, {GEN_BITS(62, 56)}},
        {GEN_BITS(28, 28), NULL, {GEN_TERNARY_SRC0_REPLICATE}},
        {GEN_BITS(31, 30), NULL, {GEN_BREAKPOINT, GEN_SATURATE}},
        {GEN_BITS(33, 32), NULL, {GEN_TERNARY_SRC1_REPLICATE, GEN_TERNARY_SRC2_REPLICATE}},
        {GEN_BITS(42, 34),
         NULL,
         {GEN_TERNARY_SRC0_SUBREGISTER, GEN_TERNARY_SRC1_SUBREGISTER,
          GEN_TERNARY_SRC2_SUBREGISTER}},
        {GEN_BITS(63, 43), NULL, {GEN_BITS(82, 76), GEN_BITS(103, 97), GEN_BITS(124, 118)}},
        {0},
    };
    return format == GEN_FORMAT_TERNARY ? ternary : basic;
}

/* A compact immediate is 13 bits, sign-extended, in the place of src1's region and register. */
enum {
    GEN_COMPACT_IMMEDIATE_HIGH = GEN_BITS(39, 35),
    GEN_COMPACT_IMMEDIATE_LOW = GEN_BITS(63, 56)
};

static inline bool gen_has_immediate(const struct gen_instruction *native)
{
    return gen_opcode_info(gen_get(native, GEN_OPCODE))->format != GEN_FORMAT_TERNARY &&
           (gen_get(native, GEN_SRC0_FILE) == GEN_FILE_IMMEDIATE ||
            gen_get(native, GEN_SRC1_FILE) == GEN_FILE_IMMEDIATE);
}

static inline struct gen_instruction gen_expand(uint64_t bits)
{
    struct gen_instruction compact = {{bits, 0}}, native = {{0, 0}};
    enum gen_format format = gen_opcode_info(gen_get(&compact, GEN_OPCODE))->format;

    for (const struct gen_compact_field *field = gen_compact_fields(format); field->compact;
         field++) {
        uint64_t value = gen_get(&compact, field->compact);
        if (field->table)
            value = field->table[value];
        for (const uint16_t *piece = field->native; *piece; piece++) {
            gen_set(&native, *piece, value);
            value >>= gen_field_width(*piece);
        }
    }
    if (gen_has_immediate(&native)) {
        uint64_t value = gen_get(&compact, GEN_COMPACT_IMMEDIATE_HIGH) << 8 |
                         gen_get(&compact, GEN_COMPACT_IMMEDIATE_LOW);
        gen_set(&native, GEN_IMMEDIATE32, (value ^ 0x1000) - 0x1000);
    }
    return native;
}

/* Returns false if no compact instruction expands to exactly `native`. */
static inline bool gen_compact(const struct gen_instruction *native, uint64_t *bits)
{
    struct gen_instruction compact = {{0, 0}}, rest = *native;
    enum gen_format format = gen_opcode_info(gen_get(native, GEN_OPCODE))->format;
    bool immediate = gen_has_immediate(native);

    if (immediate)
        gen_set(&rest, GEN_IMMEDIATE32, 0);
    for (const struct gen_compact_field *field = gen_compact_fields(format); field->compact;
         field++) {
        uint64_t value = 0, index = 0;
        unsigned shift = 0;
        for (const uint16_t *piece = field->native; *piece; piece++) {
            value |= gen_get(&rest, *piece) << shift;
            shift += gen_field_width(*piece);
        }
        while (field->table && field->table[index] != value)
            if (++index > gen_field_mask(field->compact))
                return false;
        gen_set(&compact, field->compact, field->table ? index : value);
    }
    if (immediate) {
        gen_set(&compact, GEN_COMPACT_IMMEDIATE_HIGH, gen_get(native, GEN_IMMEDIATE32) >> 8);
        gen_set(&compact, GEN_COMPACT_IMMEDIATE_LOW, gen_get(native, GEN_IMMEDIATE32));
    }
    gen_set(&compact, GEN_COMPACTED, 1);
    *bits = compact.words[0];

    struct gen_instruction again = gen_expand(*bits);
    return again.words[0] == native->words[0] && again.words[1] == native->words[1];
}
