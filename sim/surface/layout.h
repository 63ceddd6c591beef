/* Between texels in memory and vectors of channels. Callers inline these for each size of texel. */
#pragma once

#include "sim/surface/color.h"
#include "sim/surface/surface.h"

#include <string.h>

#define LARGEST_TEXEL 16

#define WITH_CONSTANT_SIZE(format, f) \
    ((format)->bytes == 4    ? f(4)   \
     : (format)->bytes == 16 ? f(16)  \
     : (format)->bytes == 8  ? f(8)   \
     : (format)->bytes == 2  ? f(2)   \
                             : f(1))

#define EACH_CHANNEL(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)

typedef uint32_t texel_vector __attribute__((vector_size(LARGEST_TEXEL)));

/* The operands have 32 bits, so that a caller which needs no more gets narrow vectors. */
INLINE uint64_t offset_of(const struct surface *surface, unsigned size, uint32_t x, uint32_t y,
                          uint32_t layer)
{
    const struct columns *columns = &surface->columns;
    uint32_t texel = x + columns->first_texel,
             texels_log2 = columns->width_log2 - __builtin_ctz(size);
    uint32_t row = (surface->first_layer + layer) * surface->layer_pitch + columns->first_row + y;
    uint32_t row_inside = row & ((1u << columns->height_log2) - 1);
    uint32_t inside =
        (row_inside << columns->width_log2) + (texel & ((1u << texels_log2) - 1)) * size;
    return (uint64_t)(row - row_inside) * surface->pitch +
           (uint64_t)(texel >> texels_log2) * columns->stride + inside;
}

/* Turns four vectors that each hold two texels, four channels apart, into one for each dword; or
 * back. */
INLINE void transpose(union channels *parts)
{
    channel_vector pairs[4];
#pragma GCC unroll 2
    for (size_t i = 0; i < 4; i += 2) {
        pairs[i] =
            __builtin_shufflevector(parts[i].all, parts[i + 1].all, 0, 8, 1, 9, 4, 12, 5, 13);
        pairs[i + 1] =
            __builtin_shufflevector(parts[i].all, parts[i + 1].all, 2, 10, 3, 11, 6, 14, 7, 15);
    }
#pragma GCC unroll 2
    for (size_t i = 0; i < 2; i++) {
        parts[2 * i].all =
            __builtin_shufflevector(pairs[i], pairs[i + 2], 0, 1, 8, 9, 4, 5, 12, 13);
        parts[2 * i + 1].all =
            __builtin_shufflevector(pairs[i], pairs[i + 2], 2, 3, 10, 11, 6, 7, 14, 15);
    }
}

INLINE uint32_t load_dword(const uint8_t *host, unsigned size)
{
    uint32_t dword = 0;
    memcpy(&dword, host, size < 4 ? size : 4);
    return dword;
}

/* The vectors are built in registers: loading one that was stored in pieces would stall. */
INLINE void gather(const uint8_t *host, const uint32_t *offsets, unsigned size,
                   struct quad *restrict stored)
{
    if (size < LARGEST_TEXEL) {
#define DWORD(i) load_dword(host + offsets[i], size)
        stored->parts[0].all = (channel_vector){EACH_CHANNEL(DWORD)};
        host += 4;
        if (size > 4)
            stored->parts[1].all = (channel_vector){EACH_CHANNEL(DWORD)};
        return;
    }
#pragma GCC unroll 4
    for (unsigned i = 0; i < 4; i++) {
        texel_vector low, high;
        memcpy(&low, host + offsets[i], size);
        memcpy(&high, host + offsets[i + 4], size);
        stored->parts[i].all = __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7);
    }
    transpose(stored->parts);
}

/* Makes each texel's bytes adjacent, at `arranged_texel`. */
INLINE void arrange(struct quad *stored, unsigned size)
{
    if (size == 8)
        stored->parts[2].all = stored->parts[3].all = (channel_vector){0};
    if (size > 4)
        transpose(stored->parts);
}

INLINE const void *arranged_texel(const struct quad *stored, unsigned size, unsigned channel)
{
    return size > 4 ? &stored->parts[channel % 4].bits[channel & 4]
                    : &stored->parts[0].bits[channel];
}
