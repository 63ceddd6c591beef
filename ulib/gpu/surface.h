/* Surface and sampler states, packed once and copied into each launch that uses them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "gen9/state.h"

#define SURFACE_L3_LINE 64
#define SURFACE_PITCH_ALIGNMENT 64
/* In texels (Skylake manual, 1D Alignment Requirements; Mesa's isl_gfx9.c). */
#define SURFACE_1D_LAYER_ALIGNMENT 64
#define SURFACE_LARGEST_PITCH (1u << 18)

struct surface_state {
    uint32_t dwords[GEN9_SURFACE_DWORDS];
};

/* A linear image. The slice pitch is a multiple of four rows, or for 1D arrays of 64 texels. */
struct surface_layout {
    enum gen9_surface_type type;
    bool array;
    uint32_t format, texel_size;
    uint32_t width, height, depth; /* depth counts an array's layers too */
    uint64_t row_pitch, slice_pitch;
};

/* For untyped messages, which it confines to these bytes. A size of 0 gives a null surface. */
void surface_pack_buffer(struct surface_state *state, uint64_t address, uint64_t size);
void surface_pack_image(struct surface_state *state, uint64_t address,
                        const struct surface_layout *layout);

/* L3 writes back whole lines, which would undo what the CPU has written to other bytes of them. */
void surface_bypass_l3(struct surface_state *state);

/* From PROGRAM_SAMPLER_* bits. `border` is the offset of four zero dwords in the dynamic heap. */
void surface_pack_sampler(uint32_t state[GEN9_SAMPLER_DWORDS], uint32_t bits, uint32_t border);
