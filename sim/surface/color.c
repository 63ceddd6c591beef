/* Conversion for every format. The loops have no branches, so that the compiler vectorises them. */
#include "sim/surface/color.h"

#include <math.h>
#include <pthread.h>

#define FLOAT_INFINITY 0x7f800000
#define HALF_INFINITY 0x7c00
#define HALF_SHIFT 13                  /* between the mantissas of a float and a half */
#define HALF_REBIAS ((127 - 15) << 23) /* between their exponents */

/* Which of red, green, blue and alpha each stored component holds. */
static const uint8_t component_orders[][4] = {
    [GEN9_ORDER_RGBA] = {0, 1, 2, 3}, [GEN9_ORDER_BGRA] = {2, 1, 0, 3}, [GEN9_ORDER_ALPHA] = {3},
    [GEN9_ORDER_LUMINANCE] = {0},     [GEN9_ORDER_INTENSITY] = {0},
};

const union channels color_zeros, color_integer_ones = {.bits = {[0 ... CHANNELS - 1] = 1}},
                                  color_float_ones = {.values = {[0 ... CHANNELS - 1] = 1}};
static float linear_from_srgb[256];

union scalar {
    int32_t bits;
    float value;
};

static int32_t bits_of(float value)
{
    return (union scalar){.value = value}.bits;
}

static float value_of(int32_t bits)
{
    return (union scalar){.bits = bits}.value;
}

static uint32_t largest_of(unsigned width)
{
    return UINT32_MAX >> (32 - width);
}

static void fill_srgb_table(void)
{
    for (unsigned i = 0; i < 256; i++) {
        double value = i / 255.0;
        linear_from_srgb[i] = value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
    }
}

static uint32_t float_from_half(uint32_t half)
{
    int32_t magnitude = half & 0x7fff;
    int32_t normal = (magnitude << HALF_SHIFT) + HALF_REBIAS * (magnitude < HALF_INFINITY ? 1 : 2);
    int32_t subnormal = bits_of((float)magnitude * 0x1p-24f);
    return half >> 15 << 31 | (magnitude < 0x400 ? subnormal : normal);
}

/* Rounds to nearest even. Adding 0.5 leaves a subnormal half in a float's lowest bits. */
static uint32_t half_from_float(uint32_t bits)
{
    int32_t magnitude = bits & INT32_MAX;
    int32_t normal =
        (magnitude - HALF_REBIAS + 0xfff + (magnitude >> HALF_SHIFT & 1)) >> HALF_SHIFT;
    int32_t subnormal = (uint32_t)bits_of(value_of(magnitude) + 0.5f) - bits_of(0.5f);
    int32_t special = magnitude > FLOAT_INFINITY ? 0x7e00 : HALF_INFINITY;
    int32_t finite = magnitude < bits_of(0x1p-14f) ? subnormal : normal;
    return bits >> 31 << 15 | (magnitude < bits_of(0x1p16f) ? finite : special);
}

void color_to_halves(const union channels *values, union channels *halves)
{
    for (unsigned i = 0; i < CHANNELS; i++)
        halves->bits[i] = half_from_float(values->bits[i]);
}

/* Converts in place. */
static void decode_component(enum gen9_format_kind kind, unsigned width, union channels *part)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (kind == GEN9_KIND_SNORM || kind == GEN9_KIND_SINT)
        for (unsigned i = 0; i < CHANNELS; i++)
            part->integers[i] = (int32_t)(part->bits[i] << (32 - width)) >> (32 - width);

    if (kind == GEN9_KIND_UNORM || kind == GEN9_KIND_SNORM) {
        float largest = largest_of(width - (kind == GEN9_KIND_SNORM));
        for (unsigned i = 0; i < CHANNELS; i++) {
            float value = (float)part->integers[i] / largest;
            part->values[i] = value > -1 ? value : -1;
        }
    } else if (kind == GEN9_KIND_FLOAT && width == 16) {
        for (unsigned i = 0; i < CHANNELS; i++)
            part->bits[i] = float_from_half(part->bits[i]);
    } else if (kind == GEN9_KIND_SRGB) {
        pthread_once(&once, fill_srgb_table);
        for (unsigned i = 0; i < CHANNELS; i++)
            part->values[i] = linear_from_srgb[part->bits[i]];
    }
}

static void encode_component(enum gen9_format_kind kind, unsigned width, union channels *part)
{
    const bool is_signed = kind == GEN9_KIND_SNORM || kind == GEN9_KIND_SINT;
    const uint32_t largest = largest_of(width - is_signed);
    if (kind == GEN9_KIND_UINT) {
        for (unsigned i = 0; i < CHANNELS; i++)
            part->bits[i] = part->bits[i] < largest ? part->bits[i] : largest;
    } else if (kind == GEN9_KIND_SINT) {
        const int32_t high = largest, low = ~high;
        for (unsigned i = 0; i < CHANNELS; i++) {
            int32_t value = part->integers[i] < high ? part->integers[i] : high;
            part->integers[i] = value > low ? value : low;
        }
    } else if (kind == GEN9_KIND_FLOAT) {
        if (width == 16)
            color_to_halves(part, part);
    } else {
        const float low = is_signed ? -1 : 0;
        const double rounder = 0x1.8p52; /* in a sum with it, no fraction survives */
        for (unsigned i = 0; i < CHANNELS; i++) {
            float value = isnan(part->values[i]) ? 0 : part->values[i];
            value = value < 1 ? value : 1;
            part->integers[i] = (value > low ? value : low) * (double)largest + rounder - rounder;
        }
    }
}

/* No component straddles two dwords. */
INLINE void decode(const struct gen9_format *format, const struct quad *stored, uint32_t outside,
                   const uint32_t *border, struct quad *restrict colors)
{
    for (unsigned n = 0; !format->bits[3] && n < 4; n++)
        colors->parts[n].all = n < 3 ? color_zeros.all : color_ones(format)->all;
#pragma GCC unroll 4
    for (unsigned n = 0, position = 0; n < 4; position += format->bits[n++]) {
        const unsigned component = component_orders[format->order][n], width = format->bits[n];
        if (!width)
            break;
        union channels part = {.all = stored->parts[position / 32].all >> position % 32 &
                                      largest_of(width)};
        decode_component(format->kind == GEN9_KIND_SRGB && n == 3 ? GEN9_KIND_UNORM : format->kind,
                         width, &part);
        colors->parts[component].all = part.all;
        for (uint32_t left = outside; left; left &= left - 1)
            colors->parts[component].bits[__builtin_ctz(left)] = border[component];
    }
    if (format->order == GEN9_ORDER_LUMINANCE || format->order == GEN9_ORDER_INTENSITY)
        colors->parts[1].all = colors->parts[2].all = colors->parts[0].all;
    if (format->order == GEN9_ORDER_INTENSITY)
        colors->parts[3].all = colors->parts[0].all;
}

INLINE void encode(const struct gen9_format *format, const struct quad *colors,
                   struct quad *restrict stored)
{
#pragma GCC unroll 4
    for (unsigned n = 0, position = 0; n < 4; position += format->bits[n++]) {
        const unsigned width = format->bits[n], shift = position % 32;
        if (!width)
            break;
        union channels part = {.all = colors->parts[component_orders[format->order][n]].all};
        union channels *dwords = &stored->parts[position / 32];
        encode_component(format->kind, width, &part);
        dwords->all = (shift ? dwords->all : color_zeros.all) | (part.all & largest_of(width))
                                                                    << shift;
    }
}

/* The commonest formats get code of their own, in which the layout is constant. */
#define FOR_COMMON_FORMATS(X)                    \
    X(R32G32B32A32_FLOAT, FLOAT, 32, 32, 32, 32) \
    X(R8G8B8A8_UNORM, UNORM, 8, 8, 8, 8)         \
    X(R8G8B8A8_UINT, UINT, 8, 8, 8, 8)           \
    X(R32_FLOAT, FLOAT, 32)
#define LAYOUT(type, ...)                                                           \
    &(const struct gen9_format)                                                     \
    {                                                                               \
        .order = GEN9_ORDER_RGBA, .kind = GEN9_KIND_##type, .bits = { __VA_ARGS__ } \
    }

VECTORISED void color_decode(const struct gen9_format *format, const struct quad *stored,
                             uint32_t outside, const uint32_t *border, struct quad *colors)
{
    switch (format->code) {
#define X(name, ...)                                                  \
    case GEN9_FORMAT_##name:                                          \
        decode(LAYOUT(__VA_ARGS__), stored, outside, border, colors); \
        break;
        FOR_COMMON_FORMATS(X)
#undef X
    default:
        decode(format, stored, outside, border, colors);
    }
}

VECTORISED void color_encode(const struct gen9_format *format, const struct quad *colors,
                             struct quad *stored)
{
    switch (format->code) {
#define X(name, ...)                                 \
    case GEN9_FORMAT_##name:                         \
        encode(LAYOUT(__VA_ARGS__), colors, stored); \
        break;
        FOR_COMMON_FORMATS(X)
#undef X
    default:
        encode(format, colors, stored);
    }
}
