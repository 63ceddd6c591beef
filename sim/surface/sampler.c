/*
 * The sampler's messages, for surfaces of one level. Like the hardware it turns coordinates into
 * fixed point with 8 fraction bits, so linear filtering is no finer than that.
 */
#include "gen9/commands.h"
#include "gen9/messages.h"
#include "sim/surface/payloads.h"
#include "sim/surface/texel.h"

#include <math.h>
#include <string.h>

#define FRACTION_BITS 8
#define UNIT (1 << FRACTION_BITS)
#define FARTHEST 0x1p22f /* texels; keeps fixed point from overflowing */

/* A SIMD16 message is served a register's worth of channels at a time. */
struct request {
    struct texel_access access;
    struct sampler sampler;
    int32_t offsets[3];
    unsigned halves, half;   /* the registers of each parameter, and the one in hand */
    uint32_t channels;       /* enabled */
    struct quad coordinates; /* u, v, r and the level */
};

/* One axis of a sample: each channel's two texels, and the second's weight. */
struct taps {
    uint32_t texels[2][CHANNELS];
    uint32_t outside[2]; /* channels that fall on the border */
    float weights[CHANNELS];
};

/* For a texel outside the surface, in the modes that repeat or mirror. */
static int32_t fold(enum gen9_wrap mode, int32_t texel, int32_t size)
{
    if (mode == GEN9_WRAP_REPEAT)
        return (texel % size + size) % size;
    texel = texel < 0 ? ~texel : texel;
    if (mode == GEN9_WRAP_MIRROR_ONCE)
        return texel < size ? texel : size - 1;
    texel %= 2 * size;
    return texel < size ? texel : 2 * size - 1 - texel;
}

/* Returns the channels that fall on the border. */
static uint32_t wrap(enum gen9_wrap mode, const int32_t *restrict first, int32_t offset,
                     int32_t size, uint32_t *restrict texels)
{
    uint32_t outside = 0;
    for (unsigned i = 0; i < CHANNELS; i++) {
        int32_t texel = first[i] + offset, below_end = texel < size ? texel : size - 1;
        texels[i] = below_end > 0 ? below_end : 0;
        outside |= channel_bit(i, (uint32_t)texel >= (uint32_t)size);
    }
    if (mode == GEN9_WRAP_BORDER)
        return outside;
    for (; outside && mode != GEN9_WRAP_CLAMP; outside &= outside - 1)
        texels[__builtin_ctz(outside)] = fold(mode, first[__builtin_ctz(outside)] + offset, size);
    return 0;
}

/* NaN gives `low`. */
static float bounded(float value, float low, float high)
{
    value = value > low ? value : low;
    return value < high ? value : high;
}

/* In texels, and near enough for fixed point. Far coordinates first lose whole periods. */
static void find_places(const struct request *request, unsigned axis, uint32_t size,
                        float *restrict places)
{
    const float *coordinates = request->coordinates.parts[axis].values;
    const float scale = request->sampler.normalized ? (float)size : 1;
    uint32_t far = 0;
    for (unsigned i = 0; i < CHANNELS; i++) {
        bool is_near = fabsf(coordinates[i] * scale) < FARTHEST;
        places[i] = coordinates[i] * scale;
        far |= channel_bit(i, !is_near);
    }
    for (; far; far &= far - 1) {
        float coordinate = coordinates[__builtin_ctz(far)];
        if (request->sampler.wrap[axis] <= GEN9_WRAP_MIRROR)
            coordinate = fmodf(coordinate, 2);
        places[__builtin_ctz(far)] =
            isnan(coordinate) ? 0 : bounded(coordinate * scale, -FARTHEST, FARTHEST);
    }
}

static void find_taps(const struct request *request, unsigned axis, uint32_t size,
                      struct taps *taps)
{
    const enum gen9_wrap mode = request->sampler.wrap[axis];
    float places[CHANNELS];
    int32_t first[CHANNELS];
    find_places(request, axis, size, places);

    if (request->sampler.filter == GEN9_FILTER_LINEAR) {
        for (unsigned i = 0; i < CHANNELS; i++) {
            int32_t fixed = (int32_t)rintf(places[i] * UNIT) - UNIT / 2;
            first[i] = fixed >> FRACTION_BITS;
            taps->weights[i] = (float)(fixed & (UNIT - 1)) / UNIT;
        }
        taps->outside[1] = wrap(mode, first, request->offsets[axis] + 1, size, taps->texels[1]);
    } else {
        /*
         * Just below zero, the conversion gives texel 0 and not the border. Intel's compiler moves
         * such coordinates to -1 (getSnapWaValue in its runtime).
         */
        const float highest_floored = mode == GEN9_WRAP_BORDER ? -1.0f / UNIT : 0;
        for (unsigned i = 0; i < CHANNELS; i++) {
            int32_t whole = (int32_t)places[i];
            first[i] = whole - ((places[i] <= highest_floored) & ((float)whole > places[i]));
        }
    }
    taps->outside[0] = wrap(mode, first, request->offsets[axis], size, taps->texels[0]);
}

/* Bit n of `corner` picks the second texel on axis n. */
static void fetch_corner(struct request *request, const struct taps *taps, unsigned corner,
                         struct quad *colors)
{
    const unsigned x = corner & 1, y = corner >> 1 & 1, z = corner >> 2;
    uint32_t outside = taps[0].outside[x] | taps[1].outside[y] | taps[2].outside[z];
    struct places places = {taps[0].texels[x], taps[1].texels[y], taps[2].texels[z],
                            request->channels & ~outside};
    texel_fetch(&request->access, &places, request->channels, request->sampler.border, colors);
}

/* A texel of no weight counts for nothing, even if it is infinite. */
static void add_corner(struct request *request, const struct taps *taps, unsigned corner,
                       struct quad *sum)
{
    struct quad colors;
    float weights[CHANNELS];
    fetch_corner(request, taps, corner, &colors);
    for (unsigned i = 0; i < CHANNELS; i++) {
        weights[i] = 1;
        for (unsigned axis = 0; axis < 3; axis++)
            weights[i] *= corner >> axis & 1 ? taps[axis].weights[i] : 1 - taps[axis].weights[i];
    }
    for (unsigned n = 0; n < 4; n++)
        for (unsigned i = 0; i < CHANNELS; i++)
            sum->parts[n].values[i] +=
                weights[i] * (weights[i] > 0 ? colors.parts[n].values[i] : 0);
}

static void sample(struct request *request, struct quad *colors)
{
    const struct surface *surface = request->access.surface;
    const uint32_t sizes[] = {surface->width, surface->height, surface->depth};
    const unsigned axes = surface->type + 1;
    struct taps taps[3];
    for (unsigned axis = 0; axis < 3; axis++) {
        if (axis < axes) {
            find_taps(request, axis, sizes[axis], &taps[axis]);
            continue;
        }
        *(channel_vector *)taps[axis].texels[0] = *(channel_vector *)taps[axis].weights =
            (channel_vector){0};
        taps[axis].outside[0] = 0;
    }
    for (unsigned i = 0; surface->array && i < CHANNELS; i++)
        taps[2].texels[0][i] =
            lrintf(bounded(request->coordinates.parts[axes].values[i], 0, surface->depth - 1));

    if (request->sampler.filter == GEN9_FILTER_NEAREST || format_is_integer(surface->format)) {
        fetch_corner(request, taps, 0, colors);
        return;
    }
    color_clear(colors);
    for (unsigned corner = 0; corner < 1u << axes; corner++)
        add_corner(request, taps, corner, colors);
}

static void load(struct request *request, struct quad *colors)
{
    for (unsigned axis = 0; axis < 3; axis++)
        for (unsigned i = 0; request->offsets[axis] && i < CHANNELS; i++)
            request->coordinates.parts[axis].bits[i] += request->offsets[axis];
    struct places places =
        texel_locate(request->access.surface, &request->coordinates, request->channels);
    texel_fetch(&request->access, &places, request->channels, (uint32_t[4]){0}, colors);
}

static void measure(const struct surface *surface, struct quad *sizes)
{
    uint32_t layers = surface->array || surface->type == GEN9_SURFACE_3D ? surface->depth : 0;
    bool flat = surface->type == GEN9_SURFACE_1D;
    const uint32_t answer[] = {surface->width, flat ? layers : surface->height, flat ? 0 : layers,
                               1};
    for (unsigned n = 0; n < 4; n++)
        for (unsigned i = 0; i < CHANNELS; i++)
            sizes->parts[n].bits[i] = answer[n];
}

static void respond_in_halves(const struct request *request, unsigned dword,
                              const union channels *values, bool are_floats)
{
    union channels halves = *values;
    if (are_floats)
        color_to_halves(values, &halves);
    uint8_t *response =
        (uint8_t *)(request->access.message->response + dword + request->half * CHANNELS / 2);
    for (size_t i = 0; i < CHANNELS; i++)
        if (request->channels >> i & 1)
            memcpy(response + 2 * i, &halves.bits[i], 2);
}

/* Components that are not disabled follow each other, for as long as the response lasts. */
static void respond(const struct request *request, unsigned disabled, const struct quad *answer,
                    bool is_color)
{
    const struct eu_message *message = request->access.message;
    const struct surface *surface = request->access.surface;
    bool halves = gen_desc_get(message->descriptor, GEN_DESC_SAMPLER_HALF_RETURN);
    unsigned stride = CHANNELS * (halves ? 1 : request->halves), dword = 0;
#pragma GCC unroll 4
    for (unsigned n = 0; n < 4; n++) {
        if (disabled >> n & 1 || dword + stride > 8 * message->response_registers)
            continue;
        const union channels *values =
            is_color ? color_select(surface->format, answer, surface->select[n])
                     : &answer->parts[n];
        if (halves)
            respond_in_halves(request, dword, values,
                              is_color && !format_is_integer(surface->format));
        else
            message_respond(message->response + dword + request->half * CHANNELS, request->channels,
                            values);
        dword += stride;
    }
}

/* Parameters that the payload leaves out are zero. */
static void read_coordinates(struct request *request, const struct sampler_layout *layout,
                             const uint32_t *parameters, unsigned registers)
{
#pragma GCC unroll 4
    for (unsigned n = 0; n < 4; n++) {
        unsigned first = layout->parameters[n] * request->halves;
        request->coordinates.parts[n].all =
            first + request->halves <= registers
                ? ((const channel_vector *)parameters)[first + request->half]
                : (channel_vector){0};
    }
}

static void serve(struct request *request, enum sampler_operation operation, unsigned disabled)
{
    const struct surface *surface = request->access.surface;
    struct quad answer;
    if (!surface->format)
        color_clear(&answer);
    else if (operation == SAMPLER_MEASURE)
        measure(surface, &answer);
    else if (operation == SAMPLER_LOAD)
        load(request, &answer);
    else
        sample(request, &answer);
    respond(request, disabled, &answer, surface->format && operation != SAMPLER_MEASURE);
}

VECTORISED bool sampler_message(struct bindings *bindings, const struct eu_message *message)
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
    const struct sampler_layout *layout = &sampler_layouts[type];
    if (layout->operation == SAMPLER_INVALID ||
        (simd != GEN_SAMPLER_SIMD8 && simd != GEN_SAMPLER_SIMD16) ||
        gen_desc_get(descriptor, GEN_DESC_SAMPLER_HALF_INPUT) ||
        message->payload_registers < has_header)
        return message_invalid(message, "this sampler message is not modelled");

    const struct surface *surface =
        bindings_surface(bindings, gen_desc_get(descriptor, GEN_DESC_SURFACE), SURFACE_SAMPLER);
    if (!surface)
        return false;
    if (surface->type == GEN9_SURFACE_BUFFER &&
        (!surface->format || layout->operation == SAMPLER_SAMPLE))
        return message_invalid(message, "the sampler only loads from buffers, and not RAW ones");

    const uint32_t *header = has_header ? message->payload : no_header;
    struct request request;
    request.access = texel_begin(bindings, surface, message);
    request.halves = simd == GEN_SAMPLER_SIMD16 ? 2 : 1;
    for (unsigned axis = 0; axis < 3; axis++)
        request.offsets[axis] =
            (int32_t)(gen9_get(header, SAMPLER_HEADER_OFFSETS) << (20 + 4 * axis)) >> 28;
    uint32_t table = has_header ? gen9_get(header, SAMPLER_HEADER_TABLE) : bindings->sampler_table;
    if (surface->format && layout->operation == SAMPLER_SAMPLE &&
        !bindings_sampler(bindings, table, gen_desc_get(descriptor, GEN_DESC_SAMPLER_INDEX),
                          &request.sampler))
        return false;

    for (request.half = 0; request.half < request.halves; request.half++) {
        request.channels = message->channels >> CHANNELS * request.half & ALL_CHANNELS;
        read_coordinates(&request, layout, message->payload + 8 * has_header,
                         message->payload_registers - has_header);
        serve(&request, layout->operation, gen9_get(header, SAMPLER_HEADER_DISABLED_COMPONENTS));
    }
    return texel_end(bindings, &request.access);
}
