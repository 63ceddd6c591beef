/* Addressing in linear, X-tiled and Y-tiled surfaces, and the moves of texels and responses. */
#include "sim/surface/texel.h"
#include "sim/report/report.h"

#include <string.h>

#define LARGEST_TEXEL 16
#define TILE_BYTES 4096

struct places texel_locate(const struct surface *surface, const struct quad *coordinates,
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
        places.inside |= channels & inside << i;
    }
    return places;
}

static inline uint64_t address_of(const struct surface *surface, uint64_t byte, uint32_t y,
                                  uint32_t layer)
{
    unsigned size = surface->format->bytes;
    uint64_t layer_start = (uint64_t)(surface->first_layer + layer) * surface->layer_pitch;
    if (surface->type == GEN9_SURFACE_BUFFER)
        return surface->address + (byte >> __builtin_ctz(size)) * surface->pitch;
    if (surface->type == GEN9_SURFACE_1D)
        return surface->address + layer_start * size + byte;

    uint64_t x = byte + surface->x_offset * size, row = layer_start + surface->y_offset + y;
    switch (surface->tiling) {
    case GEN9_TILING_X:
        return surface->address + row / 8 * 8 * surface->pitch + x / 512 * TILE_BYTES +
               row % 8 * 512 + x % 512;
    case GEN9_TILING_Y:
        return surface->address + row / 32 * 32 * surface->pitch + x / 16 * 512 + row % 32 * 16 +
               x % 16;
    default:
        return surface->address + row * surface->pitch + x;
    }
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

void texel_read(struct texel_access *access, uint64_t address, void *bytes, unsigned size)
{
    touch(access, address, size);
    access->faulted |= !cursor_read(&access->cursor, address, bytes, size);
}

void texel_write(struct texel_access *access, uint64_t address, const void *bytes, unsigned size)
{
    touch(access, address, size);
    access->faulted |= !cursor_write(&access->cursor, address, bytes, size);
}

/* Inlined for each size and direction, so that a texel within the known span is one move. */
static inline __attribute__((always_inline)) void move_sized(struct texel_access *access,
                                                             const struct places *places,
                                                             struct quad *stored, unsigned size,
                                                             bool writes)
{
    const struct surface surface = *access->surface;
    struct span span = surface.span;
    if (!span.host || access->message->touch || (writes && !span.writable))
        span.size = 0;

    for (uint32_t left = places->inside; left; left &= left - 1) {
        unsigned i = __builtin_ctz(left);
        uint64_t address =
            address_of(&surface, (uint64_t)places->x[i] * size, places->y[i], places->layer[i]);
        uint32_t dwords[LARGEST_TEXEL / 4] = {0};
        for (unsigned n = 0; writes && 4 * n < size; n++)
            dwords[n] = stored->parts[n].bits[i];
        if (!span_holds(&span, address, size) && writes)
            texel_write(access, address, dwords, size);
        else if (!span_holds(&span, address, size))
            texel_read(access, address, dwords, size);
        else if (writes)
            memcpy(span.host + (address - span.start), dwords, size);
        else
            memcpy(dwords, span.host + (address - span.start), size);
        for (unsigned n = 0; !writes && 4 * n < size; n++)
            stored->parts[n].bits[i] = dwords[n] & (size < 4 ? (1u << 8 * size) - 1 : ~0u);
    }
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

void texel_fetch(struct texel_access *access, const struct places *places, const uint32_t *border,
                 struct quad *colors)
{
    struct quad stored = {0};
    move(access, places, &stored, false);
    uint32_t outside = access->message->channels & ~places->inside & ((1u << CHANNELS) - 1);
    color_decode(access->surface->format, &stored, outside, border, colors);
}

void texel_store(struct texel_access *access, const struct places *places,
                 const struct quad *colors)
{
    struct quad stored;
    color_encode(access->surface->format, colors, &stored);
    move(access, places, &stored, true);
}

void message_respond(const struct image_message *message, unsigned dword, unsigned width,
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

bool message_invalid(const struct image_message *message, const char *reason)
{
    report_error("kernel offset %#x, message %#010x: %s", message->offset, message->descriptor,
                 reason);
    return false;
}
