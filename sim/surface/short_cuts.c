/*
 * The messages that nearly every image kernel sends: each enabled channel reads or writes all of
 * one texel, inside a plain 2D image. Modes of addressing and borders then make no difference.
 */
#include "gen9/messages.h"
#include "sim/surface/layout.h"
#include "sim/surface/payloads.h"
#include "sim/surface/texel.h"

#include <xmmintrin.h>

typedef int32_t integer_vector __attribute__((vector_size(sizeof(channel_vector))));
typedef float float_vector __attribute__((vector_size(sizeof(channel_vector))));

/* Null unless the general way has read the surface's state, and checked this use of it. */
INLINE const struct surface *plain_surface(struct bindings *bindings,
                                           const struct eu_message *message, enum surface_use use)
{
    unsigned index = gen_desc_get(message->descriptor, GEN_DESC_SURFACE);
    if (index >= GEN9_MOST_BINDINGS || !(bindings->surface_uses[index] & use) || message->touch)
        return NULL;
    return bindings->surfaces[index].is_plain ? &bindings->surfaces[index] : NULL;
}

/* Disabled channels are moved to the first texel. */
INLINE bool are_inside(const struct surface *surface, uint32_t channels, union channels *x,
                       union channels *y)
{
    x->all &= CHANNEL_MASKS(channels);
    y->all &= CHANNEL_MASKS(channels);
    union {
        integer_vector all;
        __m128 halves[2];
    } outside = {(x->all >= surface->width) | (y->all >= surface->height)};
    return !_mm_movemask_ps(_mm_or_ps(outside.halves[0], outside.halves[1]));
}

INLINE void find_offsets(const struct surface *surface, const union channels *x,
                         const union channels *y, unsigned size, uint32_t *restrict offsets)
{
    for (unsigned i = 0; i < CHANNELS; i++)
        offsets[i] = offset_of(surface, size, x->bits[i], y->bits[i], 0);
}

/* The response has `stride` registers for each component. The largest texels need no conversion. */
INLINE void read_texels(const struct surface *surface, uint32_t channels, const union channels *x,
                        const union channels *y, unsigned size, uint32_t *response, size_t stride)
{
    uint32_t offsets[CHANNELS];
    struct quad stored, decoded;
    find_offsets(surface, x, y, size, offsets);
    gather(surface->host, offsets, size, &stored);
    if (size != LARGEST_TEXEL)
        color_decode(surface->format, &stored, 0, NULL, &decoded);
#pragma GCC unroll 4
    for (unsigned n = 0; n < 4; n++)
        message_respond(response + n * stride * CHANNELS, channels,
                        size == LARGEST_TEXEL ? &stored.parts[n] : &decoded.parts[n]);
}

INLINE void write_texels(const struct surface *surface, uint32_t channels, const union channels *x,
                         const union channels *y, unsigned size, const struct quad *colors)
{
    uint8_t *host = surface->host;
    uint32_t offsets[CHANNELS];
    struct quad stored;
    find_offsets(surface, x, y, size, offsets);
#pragma GCC unroll 4
    for (unsigned n = 0; n < 4; n++)
        stored.parts[n].all = colors->parts[n].all;
    if (size != LARGEST_TEXEL)
        color_encode(surface->format, colors, &stored);
    arrange(&stored, size);
#pragma GCC unroll 8
    for (unsigned i = 0; i < CHANNELS; i++)
        if (channels >> i & 1)
            memcpy(host + offsets[i], arranged_texel(&stored, size, i), size);
}

/* A place that is negative, far or no number gives a texel that is outside. */
INLINE void find_nearest(const union channels *coordinates, float scale, union channels *texels)
{
    float_vector places = (float_vector)coordinates->all * scale;
    integer_vector usable = (places >= 0) & (places < 0x1p22f);
    places = (float_vector)((integer_vector)places & usable);
    texels->all = (channel_vector)(__builtin_convertvector(places, integer_vector) | ~usable);
}

INLINE bool are_zero(const uint32_t *dwords, unsigned count)
{
    uint32_t any = 0;
    for (unsigned i = 0; i < count; i++)
        any |= dwords[i];
    return !any;
}

/* Null unless it has been read, and picks the nearest texel. */
INLINE const struct sampler *nearest_sampler(struct bindings *bindings,
                                             const struct eu_message *message)
{
    unsigned index = gen_desc_get(message->descriptor, GEN_DESC_SAMPLER_INDEX);
    if (!bindings->sampler_known[index] ||
        (gen_desc_get(message->descriptor, GEN_DESC_HEADER) &&
         gen9_get(message->payload, SAMPLER_HEADER_TABLE) != bindings->sampler_table))
        return NULL;
    return bindings->samplers[index].filter == GEN9_FILTER_NEAREST ? &bindings->samplers[index]
                                                                   : NULL;
}

/* The general way writes the whole response again, if this gives up half-way. */
INLINE bool sample(struct bindings *bindings, const struct eu_message *message)
{
    const uint32_t descriptor = message->descriptor;
    const unsigned type = gen_desc_get(descriptor, GEN_DESC_SAMPLER_TYPE),
                   simd = gen_desc_get(descriptor, GEN_DESC_SAMPLER_SIMD);
    const size_t halves = simd == GEN_SAMPLER_SIMD16 ? 2 : 1,
                 has_header = gen_desc_get(descriptor, GEN_DESC_HEADER);
    const struct sampler_layout *layout = &sampler_layouts[type];
    const struct surface *surface = plain_surface(bindings, message, SURFACE_SAMPLER);
    const struct sampler *sampler =
        layout->operation == SAMPLER_SAMPLE ? nearest_sampler(bindings, message) : NULL;
    if (!surface || !(sampler || layout->operation == SAMPLER_LOAD) ||
        (simd != GEN_SAMPLER_SIMD8 && simd != GEN_SAMPLER_SIMD16) ||
        gen_desc_get(descriptor, GEN_DESC_SAMPLER_HALF_INPUT) ||
        gen_desc_get(descriptor, GEN_DESC_SAMPLER_HALF_RETURN) ||
        message->response_registers != 4 * halves ||
        message->payload_registers < has_header + (layout->parameters[1] + 1) * halves ||
        (has_header && (gen9_get(message->payload, SAMPLER_HEADER_OFFSETS) ||
                        gen9_get(message->payload, SAMPLER_HEADER_DISABLED_COMPONENTS))))
        return false;

    const union channels *parameters = (const union channels *)message->payload + has_header;
    size_t level = layout->parameters[3] * halves;
    if (!sampler && has_header + level < message->payload_registers &&
        !are_zero(parameters[level].bits, CHANNELS * halves))
        return false;
    for (size_t half = 0; half < halves; half++) {
        uint32_t channels = message->channels >> CHANNELS * half & ALL_CHANNELS;
        if (!channels)
            continue;
        union channels x = {.all = parameters[layout->parameters[0] * halves + half].all};
        union channels y = {.all = parameters[layout->parameters[1] * halves + half].all};
        if (sampler) {
            find_nearest(&x, sampler->normalized ? (float)surface->width : 1, &x);
            find_nearest(&y, sampler->normalized ? (float)surface->height : 1, &y);
        }
        if (!are_inside(surface, channels, &x, &y))
            return false;
#define READ(size) \
    read_texels(surface, channels, &x, &y, size, message->response + half * CHANNELS, halves)
        WITH_CONSTANT_SIZE(surface->format, READ);
    }
    return true;
}

INLINE bool write_typed(struct bindings *bindings, const struct eu_message *message)
{
    const uint32_t descriptor = message->descriptor;
    const unsigned group = gen_desc_get(descriptor, GEN_DESC_TYPED_SLOTS),
                   has_header = gen_desc_get(descriptor, GEN_DESC_HEADER);
    const unsigned coordinates = message->payload_registers - has_header - 4;
    const union channels *parameters = (const union channels *)message->payload + has_header;
    const struct surface *surface = plain_surface(bindings, message, SURFACE_WRITE);
    if (!surface || !surface->span.writable || surface->format->access < GEN9_ACCESS_WRITE ||
        gen_desc_get(descriptor, GEN_DESC_DISABLED_COMPONENTS) ||
        (group != GEN_TYPED_LOW_SLOTS && group != GEN_TYPED_HIGH_SLOTS) || coordinates < 2 ||
        coordinates > 4 ||
        (has_header && gen9_get(message->payload, TYPED_HEADER_SLOT_MASK) != UINT16_MAX) ||
        (coordinates == 4 && !are_zero(parameters[3].bits, CHANNELS)))
        return false;

    const uint32_t channels = message->channels & ALL_CHANNELS;
    union channels x = {.all = parameters[0].all}, y = {.all = parameters[1].all};
    if (!channels || !are_inside(surface, channels, &x, &y))
        return !channels;
#define WRITE(size) \
    write_texels(surface, channels, &x, &y, size, (const struct quad *)(parameters + coordinates))
    WITH_CONSTANT_SIZE(surface->format, WRITE);
    return true;
}

VECTORISED bool image_short_cut(struct bindings *bindings, const struct eu_message *message)
{
    if (message->sfid == GEN_SFID_SAMPLER)
        return sample(bindings, message);
    return gen_desc_get(message->descriptor, GEN_DESC_DATA_TYPE) == GEN_DATA1_TYPED_WRITE &&
           write_typed(bindings, message);
}
