/* Addressing in linear, X-tiled and Y-tiled surfaces, and the moves of texels and responses. */
#include "sim/surface/texel.h"
#include "sim/report/report.h"

#include <string.h>

#define LARGEST_TEXEL 16

VECTORISED struct places texel_locate(const struct surface *surface, const struct quad *coordinates,
                                      uint32_t channels)
{
    static const uint32_t zeros[CHANNELS];
    const union channels *uvr = coordinates->parts;
    bool has_rows = surface->type == GEN9_SURFACE_2D || surface->type == GEN9_SURFACE_3D;
    bool has_layers = surface->array || surface->type == GEN9_SURFACE_3D;
    struct places places = {uvr[0].bits, has_rows ? uvr[1].bits : zeros,
                            has_layers ? uvr[has_rows ? 2 : 1].bits : zeros, 0};
    for (unsigned i = 0; i < CHANNELS; i++) {
        bool inside = (places.x[i] < surface->width) & (places.y[i] < surface->height) &
                      (places.layer[i] < surface->depth) & !uvr[3].bits[i];
        places.inside |= channel_bit(i, inside);
    }
    places.inside &= channels;
    return places;
}

static inline uint64_t address_of(const struct surface *surface, uint64_t byte, uint32_t y,
                                  uint32_t layer)
{
    const struct columns *columns = &surface->columns;
    uint64_t x = byte + columns->first_byte;
    uint32_t row = (surface->first_layer + layer) * surface->layer_pitch + columns->first_row + y;
    uint32_t row_inside = row & ((1u << columns->height_log2) - 1);
    uint64_t column = x >> columns->width_log2;
    return surface->address + (uint64_t)(row - row_inside) * surface->pitch +
           column * columns->stride + ((uint64_t)row_inside << columns->width_log2) +
           (x - (column << columns->width_log2));
}

uint64_t texel_address(const struct surface *surface, uint64_t byte, uint32_t y, uint32_t layer)
{
    return address_of(surface, byte, y, layer);
}

static void touch(const struct texel_access *access, uint64_t address, unsigned size)
{
    if (access->message->touch)
        access->message->touch(access->message->counter, address, size);
}

__attribute__((noinline)) void texel_read(struct texel_access *access, uint64_t address,
                                          void *bytes, unsigned size)
{
    touch(access, address, size);
    access->faulted |= !cursor_read(&access->cursor, address, bytes, size);
}

__attribute__((noinline)) void texel_write(struct texel_access *access, uint64_t address,
                                           const void *bytes, unsigned size)
{
    touch(access, address, size);
    access->faulted |= !cursor_write(&access->cursor, address, bytes, size);
}

/*
 * Inlined for each size and direction, so that a texel within the known span is one move. The inner
 * loops are unrolled so that the outer ones become shuffles.
 */
static inline __attribute__((always_inline)) void move_sized(struct texel_access *access,
                                                             const struct places *places,
                                                             struct quad *stored, unsigned size,
                                                             bool writes)
{
    const struct surface surface = *access->surface;
    const unsigned dwords = (size + 3) / 4;
    struct span span = surface.span;
    if (!span.host || access->message->touch || (writes && !span.writable))
        span.size = 0;

    uint64_t addresses[CHANNELS];
    uint32_t texels[CHANNELS * LARGEST_TEXEL / 4];
    for (unsigned i = 0; i < CHANNELS; i++)
        addresses[i] =
            address_of(&surface, (uint64_t)places->x[i] * size, places->y[i], places->layer[i]);
    for (size_t i = 0; i < CHANNELS; i++)
#pragma GCC unroll 4
        for (size_t n = 0; n < dwords; n++)
            texels[i * dwords + n] = writes ? stored->parts[n].bits[i] : 0;

    for (uint32_t left = places->inside; left; left &= left - 1) {
        uint64_t address = addresses[__builtin_ctz(left)];
        uint32_t *texel = &texels[__builtin_ctz(left) * dwords];
        if (!span_holds(&span, address, size) && writes)
            texel_write(access, address, texel, size);
        else if (!span_holds(&span, address, size))
            texel_read(access, address, texel, size);
        else if (writes)
            memcpy(span.host + (address - span.start), texel, size);
        else
            memcpy(texel, span.host + (address - span.start), size);
    }

    for (size_t i = 0; !writes && i < CHANNELS; i++)
#pragma GCC unroll 4
        for (size_t n = 0; n < dwords; n++)
            stored->parts[n].bits[i] = texels[i * dwords + n];
}

static inline __attribute__((always_inline)) void
move(struct texel_access *access, const struct places *places, struct quad *stored, bool writes)
{
    switch (access->surface->format->bytes) {
    case 1:
        move_sized(access, places, stored, 1, writes);
        break;
    case 2:
        move_sized(access, places, stored, 2, writes);
        break;
    case 4:
        move_sized(access, places, stored, 4, writes);
        break;
    case 8:
        move_sized(access, places, stored, 8, writes);
        break;
    default:
        move_sized(access, places, stored, LARGEST_TEXEL, writes);
    }
}

VECTORISED void texel_fetch(struct texel_access *access, const struct places *places,
                            const uint32_t *border, struct quad *colors)
{
    struct quad stored;
    move(access, places, &stored, false);
    uint32_t outside = access->message->channels & ~places->inside & ((1u << CHANNELS) - 1);
    color_decode(access->surface->format, &stored, outside, border, colors);
}

VECTORISED void texel_store(struct texel_access *access, const struct places *places,
                            const struct quad *colors)
{
    struct quad stored;
    color_encode(access->surface->format, colors, &stored);
    move(access, places, &stored, true);
}

void message_respond(const struct eu_message *message, unsigned dword, unsigned width,
                     const union channels *values)
{
    uint32_t enabled = message->channels & ((1u << width) - 1);
    if (enabled == (1u << CHANNELS) - 1)
        memcpy(message->response + dword, values, sizeof *values);
    else
        for (; enabled; enabled &= enabled - 1)
            message->response[dword + __builtin_ctz(enabled)] =
                values->bits[__builtin_ctz(enabled)];
}

bool message_invalid(const struct eu_message *message, const char *reason)
{
    report_error("kernel offset %#x, message %#010x: %s", message->offset, message->descriptor,
                 reason);
    return false;
}
