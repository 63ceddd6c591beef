/* Packs RENDER_SURFACE_STATE and SAMPLER_STATE. */
#include "ulib/gpu/surface.h"

#include "gen9/formats.h"
#include "program_binary.h"
#include "ulib/gpu/gpu.h"

#define ALIGN_4_TEXELS 1
#define NO_MIP_TAIL 15
#define ROUND_ALL_ADDRESSES 0x3f

static uint32_t *pack_common(struct surface_state *state, enum gen9_surface_type type,
                             uint32_t format, uint64_t address)
{
    *state = (struct surface_state){0};
    uint32_t *surface = state->dwords;
    gen9_set(surface, GEN9_SURFACE_TYPE, type);
    gen9_set(surface, GEN9_SURFACE_FORMAT, format);
    gen9_set(surface, GEN9_SURFACE_ALIGN_X, ALIGN_4_TEXELS);
    gen9_set(surface, GEN9_SURFACE_ALIGN_Y, ALIGN_4_TEXELS);
    gen9_set(surface, GEN9_SURFACE_MOCS, GEN9_MOCS_CACHED);
    gen9_set(surface, GEN9_SURFACE_SELECT_RED, GEN9_CHANNEL_RED);
    gen9_set(surface, GEN9_SURFACE_SELECT_GREEN, GEN9_CHANNEL_GREEN);
    gen9_set(surface, GEN9_SURFACE_SELECT_BLUE, GEN9_CHANNEL_BLUE);
    gen9_set(surface, GEN9_SURFACE_SELECT_ALPHA, GEN9_CHANNEL_ALPHA);
    gen9_set(surface, GEN9_SURFACE_ADDRESS, address);
    return surface;
}

void surface_pack_buffer(struct surface_state *state, uint64_t address, uint64_t size)
{
    uint32_t *surface = pack_common(state, size ? GEN9_SURFACE_BUFFER : GEN9_SURFACE_NULL,
                                    GEN9_FORMAT_RAW, address);
    if (size)
        gen9_set_buffer_elements(surface, align_up(size, 4));
}

void surface_bypass_l3(struct surface_state *state)
{
    gen9_set(state->dwords, GEN9_SURFACE_MOCS, GEN9_MOCS_UNCACHED);
}

void surface_pack_image(struct surface_state *state, uint64_t address,
                        const struct surface_layout *layout)
{
    uint32_t *surface = pack_common(state, layout->type, layout->format, address);
    if (layout->type == GEN9_SURFACE_BUFFER) {
        gen9_set_buffer_elements(surface, layout->width);
        gen9_set(surface, GEN9_SURFACE_PITCH_MINUS_1, layout->texel_size - 1);
        return;
    }
    gen9_set(surface, GEN9_SURFACE_ARRAY, layout->array);
    gen9_set(surface, GEN9_SURFACE_WIDTH_MINUS_1, layout->width - 1);
    gen9_set(surface, GEN9_SURFACE_HEIGHT_MINUS_1, layout->height - 1);
    gen9_set(surface, GEN9_SURFACE_DEPTH_MINUS_1, layout->depth - 1);
    gen9_set(surface, GEN9_SURFACE_VIEW_EXTENT_MINUS_1, layout->depth - 1);
    gen9_set(surface, GEN9_SURFACE_PITCH_MINUS_1, layout->row_pitch - 1);
    gen9_set(surface, GEN9_SURFACE_MIP_TAIL, NO_MIP_TAIL);
    if (layout->array || layout->type == GEN9_SURFACE_3D) {
        uint64_t unit = layout->type == GEN9_SURFACE_1D ? layout->texel_size : layout->row_pitch;
        gen9_set(surface, GEN9_SURFACE_QPITCH, layout->slice_pitch / unit / 4);
    }
}

static enum gen9_wrap wrap_mode(uint32_t bits)
{
    /* The hardware repeats and mirrors only normalized coordinates, as does OpenCL. */
    bool normalized = bits & PROGRAM_SAMPLER_NORMALIZED;
    switch (bits & PROGRAM_SAMPLER_ADDRESS_MASK) {
    case PROGRAM_SAMPLER_ADDRESS_CLAMP:
        return GEN9_WRAP_BORDER;
    case PROGRAM_SAMPLER_ADDRESS_REPEAT:
        return normalized ? GEN9_WRAP_REPEAT : GEN9_WRAP_CLAMP;
    case PROGRAM_SAMPLER_ADDRESS_MIRRORED_REPEAT:
        return normalized ? GEN9_WRAP_MIRROR : GEN9_WRAP_CLAMP;
    default:
        return GEN9_WRAP_CLAMP;
    }
}

void surface_pack_sampler(uint32_t state[GEN9_SAMPLER_DWORDS], uint32_t bits, uint32_t border)
{
    bool linear = bits & PROGRAM_SAMPLER_LINEAR;
    memset(state, 0, GEN9_SAMPLER_DWORDS * sizeof *state);
    gen9_set(state, GEN9_SAMPLER_MIN_FILTER, linear ? GEN9_FILTER_LINEAR : GEN9_FILTER_NEAREST);
    gen9_set(state, GEN9_SAMPLER_MAG_FILTER, linear ? GEN9_FILTER_LINEAR : GEN9_FILTER_NEAREST);
    gen9_set(state, GEN9_SAMPLER_ADDRESS_ROUNDING, linear ? ROUND_ALL_ADDRESSES : 0);
    gen9_set(state, GEN9_SAMPLER_UNNORMALIZED, !(bits & PROGRAM_SAMPLER_NORMALIZED));
    gen9_set(state, GEN9_SAMPLER_WRAP_X, wrap_mode(bits));
    gen9_set(state, GEN9_SAMPLER_WRAP_Y, wrap_mode(bits));
    gen9_set(state, GEN9_SAMPLER_WRAP_Z, wrap_mode(bits));
    gen9_set(state, GEN9_SAMPLER_BORDER_COLOR, border);
}
