/* Where the sampler's messages and the typed ones keep their operands. */
#pragma once

#include "gen9/field.h"
#include "gen9/messages.h"

#define ABSENT 0xff

enum typed_header_field {
    TYPED_HEADER_BLOCK_WIDTH_MINUS_1 = GEN9_FIELD(2, 5, 0), /* bytes */
    TYPED_HEADER_BLOCK_HEIGHT_MINUS_1 = GEN9_FIELD(2, 21, 16),
    TYPED_HEADER_SLOT_MASK = GEN9_FIELD(7, 15, 0),
};

enum sampler_header_field {
    SAMPLER_HEADER_OFFSETS = GEN9_FIELD(2, 11, 0), /* signed nibbles: r, v, u from the bottom */
    SAMPLER_HEADER_DISABLED_COMPONENTS = GEN9_FIELD(2, 15, 12),
    SAMPLER_HEADER_TABLE = GEN9_ADDRESS(3, 31, 5),
};

enum sampler_operation {
    SAMPLER_INVALID,
    SAMPLER_SAMPLE,
    SAMPLER_LOAD,
    SAMPLER_MEASURE
};

/* Where u, v, r and the level lie among a message's parameters. */
static const struct sampler_layout {
    enum sampler_operation operation;
    uint8_t parameters[4];
} sampler_layouts[32] = {
    [GEN_SAMPLER_SAMPLE] = {SAMPLER_SAMPLE, {0, 1, 2, ABSENT}},
    [GEN_SAMPLER_SAMPLE_LOD] = {SAMPLER_SAMPLE, {1, 2, 3, 0}},
    [GEN_SAMPLER_SAMPLE_LZ] = {SAMPLER_SAMPLE, {0, 1, 2, ABSENT}},
    [GEN_SAMPLER_LOAD] = {SAMPLER_LOAD, {0, 1, 3, 2}},
    [GEN_SAMPLER_LOAD_LZ] = {SAMPLER_LOAD, {0, 1, 2, ABSENT}},
    [GEN_SAMPLER_RESINFO] = {SAMPLER_MEASURE, {ABSENT, ABSENT, ABSENT, 0}},
};
