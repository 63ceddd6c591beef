/* The state in memory that Gen9 compute commands point to, field by field. */
#ifndef GEN9_STATE_H
#define GEN9_STATE_H

#include "field.h"

/* INTERFACE_DESCRIPTOR_DATA; a table of them is aligned to 64 bytes. */
#define GEN9_DESCRIPTOR_DWORDS 8
#define GEN9_MOST_DESCRIPTORS 64
enum gen9_descriptor_field {
    GEN9_DESCRIPTOR_KERNEL = GEN9_ADDRESS(0, 47, 6), /* in the instruction heap */
    GEN9_DESCRIPTOR_ALTERNATE_FLOAT = GEN9_FLAG(2, 16),
    GEN9_DESCRIPTOR_SINGLE_PROGRAM_FLOW = GEN9_FLAG(2, 18),
    GEN9_DESCRIPTOR_DENORMALS = GEN9_FLAG(2, 19),           /* cr0 decides; otherwise all flush */
    GEN9_DESCRIPTOR_SAMPLER_COUNT = GEN9_FIELD(3, 4, 2),    /* to prefetch, in fours */
    GEN9_DESCRIPTOR_SAMPLERS = GEN9_ADDRESS(3, 31, 5),      /* in the dynamic heap */
    GEN9_DESCRIPTOR_BINDING_COUNT = GEN9_FIELD(4, 4, 0),    /* to prefetch */
    GEN9_DESCRIPTOR_BINDING_TABLE = GEN9_ADDRESS(4, 15, 5), /* in the surface heap */
    GEN9_DESCRIPTOR_CURBE_OFFSET = GEN9_FIELD(5, 15, 0),
    GEN9_DESCRIPTOR_PER_THREAD_REGISTERS = GEN9_FIELD(5, 31, 16),
    GEN9_DESCRIPTOR_THREADS = GEN9_FIELD(6, 9, 0),
    GEN9_DESCRIPTOR_GLOBAL_BARRIER = GEN9_FLAG(6, 15),
    GEN9_DESCRIPTOR_LOCAL_MEMORY = GEN9_FIELD(6, 20, 16),
    GEN9_DESCRIPTOR_BARRIER = GEN9_FLAG(6, 21),
    GEN9_DESCRIPTOR_ROUNDING = GEN9_FIELD(6, 23, 22),
    GEN9_DESCRIPTOR_CROSS_THREAD_REGISTERS = GEN9_FIELD(7, 7, 0),
};

/* Local memory comes in powers of two from 1 KiB (code 1) to 64 KiB (code 7). */
#define GEN9_LARGEST_LOCAL_MEMORY_CODE 7
static inline uint32_t gen9_local_memory_bytes(unsigned int code)
{
    return code ? 512u << code : 0;
}

static inline unsigned int gen9_local_memory_code(uint32_t bytes)
{
    unsigned int code = 0;

    while (code < GEN9_LARGEST_LOCAL_MEMORY_CODE && gen9_local_memory_bytes(code) < bytes)
        code++;
    return code;
}

/*
 * Memory object control state: an index, shifted left by one, into the table that i915 fixes for
 * Gen9 and cruller.ko repeats.
 */
enum gen9_mocs {
    GEN9_MOCS_UNCACHED = 0 << 1,
    GEN9_MOCS_PAGE_TABLE = 1 << 1, /* L3, and the last-level cache as the page says */
    GEN9_MOCS_CACHED = 2 << 1,
};

/* A binding table is up to 240 dwords, each the offset of a surface state in the surface heap. */
#define GEN9_MOST_BINDINGS 240

/* RENDER_SURFACE_STATE, aligned to 64 bytes. */
#define GEN9_SURFACE_DWORDS 16
enum gen9_surface_field {
    GEN9_SURFACE_TILING = GEN9_FIELD(0, 13, 12),
    GEN9_SURFACE_ALIGN_X = GEN9_FIELD(0, 15, 14), /* 2 << this texels; never 0 for an image */
    GEN9_SURFACE_ALIGN_Y = GEN9_FIELD(0, 17, 16),
    GEN9_SURFACE_FORMAT = GEN9_FIELD(0, 27, 18),
    GEN9_SURFACE_ARRAY = GEN9_FLAG(0, 28),
    GEN9_SURFACE_TYPE = GEN9_FIELD(0, 31, 29),
    /* From one layer or slice to the next, in fours of rows; for 1D arrays, in fours of texels. */
    GEN9_SURFACE_QPITCH = GEN9_FIELD(1, 14, 0),
    GEN9_SURFACE_MOCS = GEN9_FIELD(1, 30, 24),
    GEN9_SURFACE_WIDTH_MINUS_1 = GEN9_FIELD(2, 13, 0),
    GEN9_SURFACE_HEIGHT_MINUS_1 = GEN9_FIELD(2, 29, 16),
    GEN9_SURFACE_PITCH_MINUS_1 = GEN9_FIELD(3, 17, 0), /* of a row, or of a buffer's element */
    GEN9_SURFACE_DEPTH_MINUS_1 = GEN9_FIELD(3, 31, 21),
    GEN9_SURFACE_SAMPLES_LOG2 = GEN9_FIELD(4, 5, 3),
    GEN9_SURFACE_VIEW_EXTENT_MINUS_1 = GEN9_FIELD(4, 17, 7), /* layers that typed messages see */
    GEN9_SURFACE_FIRST_LAYER = GEN9_FIELD(4, 28, 18),
    GEN9_SURFACE_MIP_COUNT = GEN9_FIELD(5, 3, 0), /* for typed messages, the level */
    GEN9_SURFACE_FIRST_LEVEL = GEN9_FIELD(5, 7, 4),
    GEN9_SURFACE_MIP_TAIL = GEN9_FIELD(5, 11, 8),
    GEN9_SURFACE_COHERENT = GEN9_FLAG(5, 14),
    GEN9_SURFACE_TILED_RESOURCE = GEN9_FIELD(5, 19, 18),
    GEN9_SURFACE_Y_OFFSET = GEN9_FIELD(5, 23, 21), /* both in fours */
    GEN9_SURFACE_X_OFFSET = GEN9_FIELD(5, 31, 25),
    GEN9_SURFACE_AUXILIARY_MODE = GEN9_FIELD(6, 2, 0),
    GEN9_SURFACE_SELECT_ALPHA = GEN9_FIELD(7, 18, 16),
    GEN9_SURFACE_SELECT_BLUE = GEN9_FIELD(7, 21, 19),
    GEN9_SURFACE_SELECT_GREEN = GEN9_FIELD(7, 24, 22),
    GEN9_SURFACE_SELECT_RED = GEN9_FIELD(7, 27, 25),
    GEN9_SURFACE_ADDRESS = GEN9_ADDRESS(8, 47, 0),
};

enum gen9_surface_type {
    GEN9_SURFACE_1D,
    GEN9_SURFACE_2D,
    GEN9_SURFACE_3D,
    GEN9_SURFACE_CUBE,
    GEN9_SURFACE_BUFFER,
    GEN9_SURFACE_STRUCTURED_BUFFER,
    GEN9_SURFACE_NULL = 7,
};

/* Tiles are 4 KiB: X is 512 bytes by 8 rows, Y is 128 by 32 in columns of 16 bytes. */
enum gen9_tiling {
    GEN9_TILING_LINEAR,
    GEN9_TILING_W,
    GEN9_TILING_X,
    GEN9_TILING_Y,
};

enum gen9_channel_select {
    GEN9_CHANNEL_ZERO,
    GEN9_CHANNEL_ONE,
    GEN9_CHANNEL_RED = 4,
    GEN9_CHANNEL_GREEN,
    GEN9_CHANNEL_BLUE,
    GEN9_CHANNEL_ALPHA,
};

/* A buffer's count of elements (bytes, a multiple of 4, if RAW) is spread over three fields. */
static inline void gen9_set_buffer_elements(uint32_t *surface, uint64_t elements)
{
    gen9_set(surface, GEN9_SURFACE_WIDTH_MINUS_1, (elements - 1) & 0x7f);
    gen9_set(surface, GEN9_SURFACE_HEIGHT_MINUS_1, (elements - 1) >> 7 & 0x3fff);
    gen9_set(surface, GEN9_SURFACE_DEPTH_MINUS_1, (elements - 1) >> 21);
}

static inline uint64_t gen9_get_buffer_elements(const uint32_t *surface)
{
    return 1 + ((gen9_get(surface, GEN9_SURFACE_WIDTH_MINUS_1) & 0x7f) |
                gen9_get(surface, GEN9_SURFACE_HEIGHT_MINUS_1) << 7 |
                gen9_get(surface, GEN9_SURFACE_DEPTH_MINUS_1) << 21);
}

/* SAMPLER_STATE; a table of up to 16 is aligned to 32 bytes. */
#define GEN9_SAMPLER_DWORDS 4
#define GEN9_MOST_SAMPLERS 16
enum gen9_sampler_field {
    GEN9_SAMPLER_MIN_FILTER = GEN9_FIELD(0, 16, 14),
    GEN9_SAMPLER_MAG_FILTER = GEN9_FIELD(0, 19, 17),
    GEN9_SAMPLER_MIP_FILTER = GEN9_FIELD(0, 21, 20),
    GEN9_SAMPLER_LOD_PRECLAMP = GEN9_FIELD(0, 28, 27),
    GEN9_SAMPLER_BORDER_8_BIT = GEN9_FLAG(0, 29),
    GEN9_SAMPLER_DISABLE = GEN9_FLAG(0, 31),
    GEN9_SAMPLER_MAX_LOD = GEN9_FIELD(1, 19, 8), /* both with 8 fraction bits */
    GEN9_SAMPLER_MIN_LOD = GEN9_FIELD(1, 31, 20),
    /* In the dynamic heap: red, green, blue and alpha as floats, or as integers for those formats.
     */
    GEN9_SAMPLER_BORDER_COLOR = GEN9_ADDRESS(2, 23, 6),
    GEN9_SAMPLER_WRAP_Z = GEN9_FIELD(3, 2, 0),
    GEN9_SAMPLER_WRAP_Y = GEN9_FIELD(3, 5, 3),
    GEN9_SAMPLER_WRAP_X = GEN9_FIELD(3, 8, 6),
    GEN9_SAMPLER_UNNORMALIZED = GEN9_FLAG(3, 10),
    GEN9_SAMPLER_ADDRESS_ROUNDING = GEN9_FIELD(3, 18, 13), /* all set for linear filters */
};

enum gen9_filter {
    GEN9_FILTER_NEAREST,
    GEN9_FILTER_LINEAR,
};

enum gen9_wrap {
    GEN9_WRAP_REPEAT,
    GEN9_WRAP_MIRROR,
    GEN9_WRAP_CLAMP,
    GEN9_WRAP_CUBE,
    GEN9_WRAP_BORDER,
    GEN9_WRAP_MIRROR_ONCE,
};

#endif
