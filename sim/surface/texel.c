/* Addressing in linear, X-tiled and Y-tiled surfaces, and the moves of texels. */
#include "sim/surface/texel.h"
#include "sim/report/report.h"
#include "sim/surface/layout.h"

#include <string.h>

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

uint64_t texel_address(const struct surface *surface, uint32_t x, uint32_t y, uint32_t layer)
{
    return surface->address + offset_of(surface, surface->format->bytes, x, y, layer);
}

/* No texel lies past the end of the column that holds the last. */
uint8_t *texel_host(const struct surface *surface)
{
    uint64_t column = UINT64_C(1) << (surface->columns.width_log2 + surface->columns.height_log2);
    uint64_t last = offset_of(surface, surface->format->bytes, surface->width - 1,
                              surface->height - 1, surface->depth - 1);
    uint64_t reach = (surface->tiling == GEN9_TILING_LINEAR ? last : last & -column) + column;
    const struct span *span = &surface->span;
    return span->host && reach <= UINT32_MAX && span_holds(span, surface->address, reach)
               ? span->host + (surface->address - span->start)
               : NULL;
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

/* Channels that are not inside get offset 0. */
INLINE void find_offsets(const struct surface *surface, const struct places *places, unsigned size,
                         uint32_t *restrict offsets)
{
    for (unsigned i = 0; i < CHANNELS; i++)
        offsets[i] =
            (uint32_t)offset_of(surface, size, places->x[i], places->y[i], places->layer[i]) &
            -(uint32_t)(channel_bit(i, true) & places->inside ? 1 : 0);
}

/* Inlined for each size, as is the next. */
INLINE void read_texels(struct texel_access *access, const struct places *places,
                        struct quad *stored, unsigned size)
{
    const struct surface *surface = access->surface;
    const uint8_t *host = access->message->touch ? NULL : surface->host;
    uint8_t copies[CHANNELS * LARGEST_TEXEL];
    uint32_t offsets[CHANNELS];

    if (host) {
        find_offsets(surface, places, size, offsets);
    } else {
        host = memset(copies, 0, sizeof copies);
        for (unsigned i = 0; i < CHANNELS; i++) {
            offsets[i] = i * size;
            if (places->inside >> i & 1)
                texel_read(access,
                           texel_address(surface, places->x[i], places->y[i], places->layer[i]),
                           copies + offsets[i], size);
        }
    }
    gather(host, offsets, size, stored);
}

INLINE void write_texels(struct texel_access *access, const struct places *places,
                         struct quad *stored, unsigned size)
{
    const struct surface *surface = access->surface;
    uint8_t *host = access->message->touch || !surface->span.writable ? NULL : surface->host;
    uint32_t offsets[CHANNELS];

    find_offsets(surface, places, size, offsets);
    arrange(stored, size);
    for (uint32_t left = places->inside; left; left &= left - 1) {
        unsigned i = __builtin_ctz(left);
        if (host)
            memcpy(host + offsets[i], arranged_texel(stored, size, i), size);
        else
            texel_write(access,
                        texel_address(surface, places->x[i], places->y[i], places->layer[i]),
                        arranged_texel(stored, size, i), size);
    }
}

INLINE void move(struct texel_access *access, const struct places *places, struct quad *stored,
                 bool writes)
{
#define MOVE(size)                                       \
    (writes ? write_texels(access, places, stored, size) \
            : read_texels(access, places, stored, size))
    WITH_CONSTANT_SIZE(access->surface->format, MOVE);
}

VECTORISED void texel_fetch(struct texel_access *access, const struct places *places,
                            uint32_t channels, const uint32_t *border, struct quad *colors)
{
    struct quad stored;
    move(access, places, &stored, false);
    color_decode(access->surface->format, &stored, channels & ~places->inside, border, colors);
}

VECTORISED void texel_store(struct texel_access *access, const struct places *places,
                            const struct quad *colors)
{
    struct quad stored;
    color_encode(access->surface->format, colors, &stored);
    move(access, places, &stored, true);
}

bool message_invalid(const struct eu_message *message, const char *reason)
{
    report_error("kernel offset %#x, message %#010x: %s", message->offset, message->descriptor,
                 reason);
    return false;
}
