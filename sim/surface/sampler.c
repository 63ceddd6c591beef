/*
 * The sampler's messages, for surfaces of one level. Like the hardware it turns coordinates into
 * fixed point with 8 fraction bits, so linear filtering is no finer than that.
 */
#include "gen9/commands.h"
#include "gen9/messages.h"
#include "sim/surface/texel.h"

#include <math.h>
#include <string.h>

#define FRACTION_BITS 8
#define UNIT (1 << FRACTION_BITS)
#define FARTHEST 0x1p40 /* texels; keeps fixed point from overflowing */
#define BORDER UINT32_MAX
#define ABSENT 0xff

enum header_field {
    HEADER_OFFSETS = GEN9_FIELD(2, 11, 0), /* signed nibbles: r, v, u from the bottom */
    HEADER_DISABLED_COMPONENTS = GEN9_FIELD(2, 15, 12),
    HEADER_SAMPLER_TABLE = GEN9_ADDRESS(3, 31, 5),
};

enum operation {
    INVALID,
    SAMPLE,
    LOAD,
    MEASURE
};

/* Where u, v, r and the level lie among a message's parameters. */
static const struct layout {
    enum operation operation;
    uint8_t uvr[3], level;
} layouts[32] = {
    [GEN_SAMPLER_SAMPLE] = {SAMPLE, {0, 1, 2}, ABSENT},
    [GEN_SAMPLER_SAMPLE_LOD] = {SAMPLE, {1, 2, 3}, 0},
    [GEN_SAMPLER_SAMPLE_LZ] = {SAMPLE, {0, 1, 2}, ABSENT},
    [GEN_SAMPLER_LOAD] = {LOAD, {0, 1, 3}, 2},
    [GEN_SAMPLER_LOAD_LZ] = {LOAD, {0, 1, 2}, ABSENT},
    [GEN_SAMPLER_RESINFO] = {MEASURE, {ABSENT, ABSENT, ABSENT}, 0},
};

struct request {
    struct texel_access access;
    struct sampler sampler;
    union color border;
    int32_t offsets[3];
    unsigned width; /* channels */
    const uint32_t *parameters;
    unsigned parameter_count;
};

/* One axis of a sample: two texel numbers, and the second's weight. */
struct taps {
    uint32_t texels[2];
    float weight;
};

static uint32_t wrap(enum gen9_wrap mode, int64_t texel, int64_t size)
{
    if (texel >= 0 && texel < size)
        return texel;
    switch (mode) {
    case GEN9_WRAP_BORDER:
        return BORDER;
    case GEN9_WRAP_REPEAT:
        return (texel % size + size) % size;
    case GEN9_WRAP_MIRROR:
        texel = (texel < 0 ? ~texel : texel) % (2 * size);
        return texel < size ? texel : 2 * size - 1 - texel;
    case GEN9_WRAP_MIRROR_ONCE:
        return texel < 0 && ~texel < size ? ~texel : size - 1;
    default:
        return texel < 0 ? 0 : size - 1;
    }
}

static double bounded(double value, double low, double high)
{
    return isnan(value) ? 0 : value < low ? low : value > high ? high : value;
}

static struct taps find_taps(const struct request *request, unsigned axis, float coordinate,
                             uint32_t size)
{
    const struct sampler *sampler = &request->sampler;
    enum gen9_wrap mode = sampler->wrap[axis];
    double place =
        bounded(sampler->normalized ? coordinate * (float)size : coordinate, -FARTHEST, FARTHEST);
    if (sampler->filter == GEN9_FILTER_NEAREST) {
        int64_t whole = (int64_t)place;
        /*
         * Just below zero, the conversion gives texel 0 and not the border. Intel's compiler moves
         * such coordinates to -1 (isSamplerSnapWaRequired in its runtime).
         */
        bool snaps = mode == GEN9_WRAP_BORDER && place > -1.0 / UNIT;
        whole -= (double)whole > place && !snaps;
        return (struct taps){.texels[0] = wrap(mode, whole + request->offsets[axis], size)};
    }
    int64_t fixed = llrint(place * UNIT) - UNIT / 2;
    int64_t first = (fixed >> FRACTION_BITS) + request->offsets[axis];
    return (struct taps){{wrap(mode, first, size), wrap(mode, first + 1, size)},
                         (float)(fixed & (UNIT - 1)) / UNIT};
}

static union color fetch_corner(struct request *request, const struct taps *taps, unsigned corner)
{
    const uint32_t place[] = {taps[0].texels[corner & 1], taps[1].texels[corner >> 1 & 1],
                              taps[2].texels[corner >> 2]};
    bool outside = place[0] == BORDER || place[1] == BORDER || place[2] == BORDER;
    return outside ? request->border : texel_fetch(&request->access, place);
}

static union color sample(struct request *request, const union color *uvr)
{
    const struct surface *surface = request->access.surface;
    const uint32_t sizes[] = {surface->width, surface->height, surface->depth};
    unsigned axes = surface->type + 1, blended = 0;
    struct taps taps[3] = {0};
    for (unsigned axis = 0; axis < axes; axis++) {
        taps[axis] = find_taps(request, axis, uvr->values[axis], sizes[axis]);
        blended |= (taps[axis].weight != 0) << axis;
    }
    if (surface->array)
        taps[2].texels[0] = lrint(bounded(uvr->values[axes], 0, surface->depth - 1));
    if (!blended || format_is_integer(surface->format))
        return fetch_corner(request, taps, 0);

    union color sum = {0};
    for (unsigned corner = 0; corner <= blended; corner++) {
        if (corner & ~blended)
            continue;
        float weight = 1;
        for (unsigned axis = 0; axis < 3; axis++)
            weight *= corner >> axis & 1 ? taps[axis].weight : 1 - taps[axis].weight;
        union color texel = fetch_corner(request, taps, corner);
        for (unsigned i = 0; i < 4; i++)
            sum.values[i] += weight * texel.values[i];
    }
    return sum;
}

static union color measure(const struct surface *surface)
{
    uint32_t layers = surface->array || surface->type == GEN9_SURFACE_3D ? surface->depth : 0;
    if (surface->type == GEN9_SURFACE_1D)
        return (union color){{surface->width, layers, 0, 1}};
    return (union color){{surface->width, surface->height, layers, 1}};
}

static uint32_t parameter(const struct request *request, unsigned index, unsigned channel)
{
    return index < request->parameter_count ? request->parameters[index * request->width + channel]
                                            : 0;
}

static union color serve(struct request *request, const struct layout *layout, unsigned channel)
{
    const struct surface *surface = request->access.surface;
    union color uvr = {0};
    for (unsigned axis = 0; axis < 3; axis++)
        uvr.bits[axis] = parameter(request, layout->uvr[axis], channel);
    if (!surface->format)
        return (union color){0};
    if (layout->operation == MEASURE)
        return measure(surface);
    if (layout->operation == SAMPLE) {
        union color color = sample(request, &uvr);
        return texel_select(surface, &color);
    }
    for (unsigned axis = 0; axis < 3; axis++)
        uvr.bits[axis] += request->offsets[axis];
    if (parameter(request, layout->level, channel))
        uvr.bits[0] = BORDER;
    return texel_load(&request->access, uvr.bits);
}

/* Components that are not disabled follow each other, for as long as the response lasts. */
static void respond(const struct request *request, unsigned channel, unsigned disabled,
                    const union color *color)
{
    const struct image_message *message = request->access.message;
    const struct gen9_format *format = request->access.surface->format;
    bool halves = gen_desc_get(message->descriptor, GEN_DESC_SAMPLER_HALF_RETURN);
    unsigned stride = halves ? 8 : request->width, at = 0;
    for (unsigned i = 0; i < 4 && at + stride <= 8 * message->response_registers; i++) {
        if (disabled >> i & 1)
            continue;
        if (halves) {
            union {
                _Float16 value;
                uint16_t bits;
            } half = {color->values[i]};
            if (format && format_is_integer(format))
                half.bits = color->bits[i];
            memcpy((uint8_t *)(message->response + at) + 2 * channel, &half, sizeof half);
        } else {
            message->response[at + channel] = color->bits[i];
        }
        at += stride;
    }
}

bool sampler_message(struct bindings *bindings, const struct image_message *message)
{
    static const uint32_t no_header[8];
    uint32_t descriptor = message->descriptor;
    unsigned type = gen_desc_get(descriptor, GEN_DESC_SAMPLER_TYPE);
    unsigned simd = gen_desc_get(descriptor, GEN_DESC_SAMPLER_SIMD);
    unsigned has_header = gen_desc_get(descriptor, GEN_DESC_HEADER);
    if (type == GEN_SAMPLER_CACHE_FLUSH && simd == GEN_SAMPLER_SIMD32) {
        bindings_invalidate(bindings, GEN9_PC_TEXTURE_CACHE_INVALIDATE);
        return true;
    }
    const struct layout *layout = &layouts[type];
    if (layout->operation == INVALID || (simd != GEN_SAMPLER_SIMD8 && simd != GEN_SAMPLER_SIMD16) ||
        gen_desc_get(descriptor, GEN_DESC_SAMPLER_HALF_INPUT) ||
        message->payload_registers < has_header)
        return message_invalid(message, "this sampler message is not modelled");

    const struct surface *surface =
        bindings_surface(bindings, gen_desc_get(descriptor, GEN_DESC_SURFACE), SURFACE_SAMPLER);
    if (!surface)
        return false;
    if (surface->type == GEN9_SURFACE_BUFFER && (!surface->format || layout->operation == SAMPLE))
        return message_invalid(message, "the sampler only loads from buffers, and not RAW ones");

    const uint32_t *header = has_header ? message->payload : no_header;
    struct request request = {.access = texel_begin(bindings, surface, message),
                              .width = simd == GEN_SAMPLER_SIMD16 ? 16 : 8,
                              .parameters = message->payload + 8 * has_header};
    request.parameter_count = 8 * (message->payload_registers - has_header) / request.width;
    for (unsigned axis = 0; axis < 3; axis++)
        request.offsets[axis] =
            (int32_t)(gen9_get(header, HEADER_OFFSETS) << (20 + 4 * axis)) >> 28;
    if (layout->operation == SAMPLE && surface->format) {
        uint32_t table =
            has_header ? gen9_get(header, HEADER_SAMPLER_TABLE) : bindings->sampler_table;
        if (!bindings_sampler(bindings, table, gen_desc_get(descriptor, GEN_DESC_SAMPLER_INDEX),
                              &request.sampler))
            return false;
        request.border = texel_from_border(surface->format, request.sampler.border);
    }

    for (unsigned channel = 0; channel < request.width; channel++) {
        if (message->channels >> channel & 1) {
            union color color = serve(&request, layout, channel);
            respond(&request, channel, gen9_get(header, HEADER_DISABLED_COMPONENTS), &color);
        }
    }
    return texel_end(bindings, &request.access);
}
