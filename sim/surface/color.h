/* What a texel's bits mean. A register's worth of channels is converted together, as vectors. */
#pragma once

#include "gen9/formats.h"
#include "gen9/state.h"
#include "sim/eu/eu.h"

#define CHANNELS 8
#define ALL_CHANNELS 0xffu

/* For a function whose loops gain from wider vectors than every x86-64 host has. */
#define VECTORISED \
    __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))

/* A channel's bit of a mask. Unlike a shift, a loop over this can be vectorised. */
static inline uint32_t channel_bit(unsigned channel, bool set)
{
    static const uint32_t bits[CHANNELS] = {0x1, 0x2, 0x4, 0x8, 0x10, 0x20, 0x40, 0x80};
    return bits[channel] & -(uint32_t)set;
}

/* Copied as this, channels make one store, from which a load can take them without a stall. */
typedef uint32_t channel_vector __attribute__((vector_size(4 * CHANNELS), aligned(4), may_alias));

/* All ones in each channel whose bit is set. */
#define CHANNEL_MASKS(bits) (-((bits) >> (channel_vector){0, 1, 2, 3, 4, 5, 6, 7} & 1))

union channels {
    uint32_t bits[CHANNELS];
    int32_t integers[CHANNELS];
    float values[CHANNELS];
    channel_vector all;
};

/*
 * Either colors (red, green, blue and alpha: integers for the integer formats, else floats), or
 * texels as they are stored (four dwords, of which a format uses the first bytes).
 */
struct quad {
    union channels parts[4];
};

static inline void color_clear(struct quad *quad)
{
    quad->parts[0].all = quad->parts[1].all = quad->parts[2].all = quad->parts[3].all =
        (channel_vector){0};
}

static inline bool format_is_integer(const struct gen9_format *format)
{
    return format->kind == GEN9_KIND_UINT || format->kind == GEN9_KIND_SINT;
}

/*
 * The channels in the mask `outside` get the border color instead. Either way, components that the
 * format lacks are 0, and alpha is 1.
 */
void color_decode(const struct gen9_format *format, const struct quad *stored, uint32_t outside,
                  const uint32_t *border, struct quad *colors);
void color_encode(const struct gen9_format *format, const struct quad *colors, struct quad *stored);
void color_to_halves(const union channels *values, union channels *halves);

extern const union channels color_zeros, color_integer_ones, color_float_ones;

static inline const union channels *color_ones(const struct gen9_format *format)
{
    return format_is_integer(format) ? &color_integer_ones : &color_float_ones;
}

/* What a channel select (enum gen9_channel_select) picks. */
static inline const union channels *color_select(const struct gen9_format *format,
                                                 const struct quad *colors, unsigned select)
{
    if (select >= GEN9_CHANNEL_RED)
        return &colors->parts[select - GEN9_CHANNEL_RED];
    return select == GEN9_CHANNEL_ONE ? color_ones(format) : &color_zeros;
}
