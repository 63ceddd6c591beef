/* Texel addressing in linear, X-tiled and Y-tiled surfaces, and conversion for every format. */
#include "sim/surface/texel.h"

#include <math.h>
#include <string.h>

#define ONE_AS_FLOAT 0x3f800000u
#define LARGEST_TEXEL 16
#define TILE_BYTES 4096

/* Which of red, green, blue and alpha each stored component holds. */
static const uint8_t component_orders[][4] = {
    [GEN9_ORDER_RGBA] = {0, 1, 2, 3}, [GEN9_ORDER_BGRA] = {2, 1, 0, 3}, [GEN9_ORDER_ALPHA] = {3},
    [GEN9_ORDER_LUMINANCE] = {0},     [GEN9_ORDER_INTENSITY] = {0},
};

union scalar {
    uint32_t bits;
    float value;
    uint16_t half_bits;
    _Float16 half;
};

static uint32_t bits_of(float value)
{
    return (union scalar){.value = value}.bits;
}

static uint32_t largest_of(unsigned width)
{
    return UINT32_MAX >> (32 - width);
}

static uint32_t one_of(const struct gen9_format *format)
{
    return format_is_integer(format) ? 1 : ONE_AS_FLOAT;
}

static float linear_from_srgb(double value)
{
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

static uint32_t decode_component(enum gen9_format_kind kind, unsigned width, uint32_t bits)
{
    int32_t extended = (int32_t)(bits << (32 - width)) >> (32 - width);
    switch (kind) {
    case GEN9_KIND_UNORM:
        return bits_of((float)bits / (float)largest_of(width));
    case GEN9_KIND_SRGB:
        return bits_of(linear_from_srgb((double)bits / largest_of(width)));
    case GEN9_KIND_SNORM:
        return bits_of(fmaxf((float)extended / (float)largest_of(width - 1), -1));
    case GEN9_KIND_SINT:
        return extended;
    case GEN9_KIND_FLOAT:
        return width == 16 ? bits_of((union scalar){.half_bits = bits}.half) : bits;
    default:
        return bits;
    }
}

static uint32_t encode_component(enum gen9_format_kind kind, unsigned width, union scalar scalar)
{
    int32_t limit = largest_of(width - (width > 1)), integer = scalar.bits;
    double value = isnan(scalar.value) ? 0 : scalar.value > 1 ? 1 : scalar.value;
    switch (kind) {
    case GEN9_KIND_UNORM:
        return lrint((value < 0 ? 0 : value) * largest_of(width));
    case GEN9_KIND_SNORM:
        return lrint((value < -1 ? -1 : value) * limit);
    case GEN9_KIND_UINT:
        return scalar.bits < largest_of(width) ? scalar.bits : largest_of(width);
    case GEN9_KIND_SINT:
        return integer > limit ? limit : integer < ~limit ? ~limit : integer;
    default:
        return width == 16 ? (union scalar){.half = scalar.value}.half_bits : scalar.bits;
    }
}

static void spread_red(const struct gen9_format *format, union color *color)
{
    if (format->order == GEN9_ORDER_LUMINANCE || format->order == GEN9_ORDER_INTENSITY)
        color->bits[1] = color->bits[2] = color->bits[0];
    if (format->order == GEN9_ORDER_INTENSITY)
        color->bits[3] = color->bits[0];
}

/* No component straddles two dwords. */
union color texel_decode(const struct gen9_format *format, const uint8_t *bytes)
{
    union color color = {.bits[3] = one_of(format)};
    for (unsigned i = 0, position = 0; i < 4 && format->bits[i]; position += format->bits[i++]) {
        uint32_t dword;
        memcpy(&dword, bytes + position / 32 * 4, sizeof dword);
        unsigned kind = format->kind == GEN9_KIND_SRGB && i == 3 ? GEN9_KIND_UNORM : format->kind;
        color.bits[component_orders[format->order][i]] = decode_component(
            kind, format->bits[i], dword >> position % 32 & largest_of(format->bits[i]));
    }
    spread_red(format, &color);
    return color;
}

void texel_encode(const struct gen9_format *format, const union color *color, uint8_t *bytes)
{
    uint32_t dwords[LARGEST_TEXEL / 4] = {0};
    for (unsigned i = 0, position = 0; i < 4 && format->bits[i]; position += format->bits[i++]) {
        union scalar scalar = {color->bits[component_orders[format->order][i]]};
        uint32_t bits = encode_component(format->kind, format->bits[i], scalar);
        dwords[position / 32] |= (bits & largest_of(format->bits[i])) << position % 32;
    }
    memcpy(bytes, dwords, LARGEST_TEXEL);
}

union color texel_from_border(const struct gen9_format *format, const uint32_t *border)
{
    union color color = {.bits[3] = one_of(format)};
    for (unsigned i = 0; i < 4 && format->bits[i]; i++) {
        unsigned component = component_orders[format->order][i];
        color.bits[component] = border[component];
    }
    spread_red(format, &color);
    return color;
}

union color texel_select(const struct surface *surface, const union color *color)
{
    union color selected;
    for (unsigned i = 0; i < 4; i++) {
        unsigned select = surface->select[i];
        selected.bits[i] = select >= GEN9_CHANNEL_RED   ? color->bits[select - GEN9_CHANNEL_RED]
                           : select == GEN9_CHANNEL_ONE ? one_of(surface->format)
                                                        : 0;
    }
    return selected;
}

bool texel_locate(const struct surface *surface, const uint32_t *uvr, uint32_t *place)
{
    bool has_rows = surface->type == GEN9_SURFACE_2D || surface->type == GEN9_SURFACE_3D;
    bool has_layers = surface->array || surface->type == GEN9_SURFACE_3D;
    place[0] = uvr[0];
    place[1] = has_rows ? uvr[1] : 0;
    place[2] = has_layers ? uvr[has_rows ? 2 : 1] : 0;
    return place[0] < surface->width && place[1] < surface->height && place[2] < surface->depth;
}

uint64_t texel_address(const struct surface *surface, uint64_t byte, uint32_t y, uint32_t layer)
{
    unsigned size = surface->format->bytes;
    uint64_t layer_start = (uint64_t)(surface->first_layer + layer) * surface->layer_pitch;
    if (surface->type == GEN9_SURFACE_BUFFER)
        return surface->address + byte / size * surface->pitch;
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

union color texel_fetch(struct texel_access *access, const uint32_t *place)
{
    const struct gen9_format *format = access->surface->format;
    const struct span *span = &access->cursor.span;
    uint64_t address =
        texel_address(access->surface, (uint64_t)place[0] * format->bytes, place[1], place[2]);
    if (span->host && span_holds(span, address, LARGEST_TEXEL)) {
        touch(access, address, format->bytes);
        return texel_decode(format, span->host + (address - span->start));
    }
    uint8_t bytes[LARGEST_TEXEL] = {0};
    texel_read(access, address, bytes, format->bytes);
    return texel_decode(format, bytes);
}

union color texel_load(struct texel_access *access, const uint32_t *uvr)
{
    static const union color zero;
    const struct surface *surface = access->surface;
    uint32_t place[3];
    if (!surface->format)
        return zero;
    union color color = texel_locate(surface, uvr, place)
                            ? texel_fetch(access, place)
                            : texel_from_border(surface->format, zero.bits);
    return texel_select(surface, &color);
}
