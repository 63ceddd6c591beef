/* What a texel's bits mean. All channels of a message are converted together, as vectors. */
#pragma once

#include "gen9/formats.h"

#define CHANNELS 16

/* For a function whose loops gain from wider vectors than every x86-64 host has. */
#define VECTORISED \
    __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))

/* A channel's bit of a mask. Unlike a shift, a loop over this can be vectorised. */
static inline uint32_t channel_bit(unsigned channel, bool set)
{
    static const uint32_t bits[CHANNELS] = {0x1,    0x2,    0x4,    0x8,   0x10,  0x20,
                                            0x40,   0x80,   0x100,  0x200, 0x400, 0x800,
                                            0x1000, 0x2000, 0x4000, 0x8000};
    return bits[channel] & -(uint32_t)set;
}

union channels {
    uint32_t bits[CHANNELS];
    int32_t integers[CHANNELS];
    float values[CHANNELS];
};

/*
 * Either colors (red, green, blue and alpha: integers for the integer formats, else floats), or
 * texels as they are stored (four dwords, of which a format uses the first bytes).
 */
struct quad {
    union channels parts[4];
};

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
/* What a channel select (enum gen9_channel_select) picks. */
const union channels *color_select(const struct gen9_format *format, const struct quad *colors,
                                   unsigned select);
void color_to_halves(const union channels *values, union channels *halves);
