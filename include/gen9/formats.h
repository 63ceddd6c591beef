/* The surface formats of Gen9 that compute work uses: their codes, layouts and abilities. */
#ifndef GEN9_FORMATS_H
#define GEN9_FORMATS_H

#include "field.h"

/* What the stored components stand for, from the lowest bits up. */
enum gen9_format_order {
    GEN9_ORDER_RGBA,
    GEN9_ORDER_BGRA,
    GEN9_ORDER_ALPHA,
    GEN9_ORDER_LUMINANCE,
    GEN9_ORDER_INTENSITY,
};

enum gen9_format_kind {
    GEN9_KIND_UNORM,
    GEN9_KIND_SRGB,
    GEN9_KIND_SNORM,
    GEN9_KIND_UINT,
    GEN9_KIND_SINT,
    GEN9_KIND_FLOAT,
};

/* The sampler reads every format. Typed messages write fewer, and read fewer still. */
enum gen9_format_access {
    GEN9_ACCESS_SAMPLE,
    GEN9_ACCESS_WRITE,
    GEN9_ACCESS_READ_WRITE,
};

/* Name, code, order, kind, the bits of each stored component, access. */
#define GEN9_FORMATS(X)                                                   \
    X(R32G32B32A32_FLOAT, 0x000, RGBA, FLOAT, 32, 32, 32, 32, READ_WRITE) \
    X(R32G32B32A32_SINT, 0x001, RGBA, SINT, 32, 32, 32, 32, READ_WRITE)   \
    X(R32G32B32A32_UINT, 0x002, RGBA, UINT, 32, 32, 32, 32, READ_WRITE)   \
    X(R16G16B16A16_UNORM, 0x080, RGBA, UNORM, 16, 16, 16, 16, WRITE)      \
    X(R16G16B16A16_SNORM, 0x081, RGBA, SNORM, 16, 16, 16, 16, WRITE)      \
    X(R16G16B16A16_SINT, 0x082, RGBA, SINT, 16, 16, 16, 16, READ_WRITE)   \
    X(R16G16B16A16_UINT, 0x083, RGBA, UINT, 16, 16, 16, 16, READ_WRITE)   \
    X(R16G16B16A16_FLOAT, 0x084, RGBA, FLOAT, 16, 16, 16, 16, READ_WRITE) \
    X(R32G32_FLOAT, 0x085, RGBA, FLOAT, 32, 32, 0, 0, READ_WRITE)         \
    X(R32G32_SINT, 0x086, RGBA, SINT, 32, 32, 0, 0, READ_WRITE)           \
    X(R32G32_UINT, 0x087, RGBA, UINT, 32, 32, 0, 0, READ_WRITE)           \
    X(B8G8R8A8_UNORM, 0x0c0, BGRA, UNORM, 8, 8, 8, 8, WRITE)              \
    X(B8G8R8A8_SRGB, 0x0c1, BGRA, SRGB, 8, 8, 8, 8, SAMPLE)               \
    X(R10G10B10A2_UNORM, 0x0c2, RGBA, UNORM, 10, 10, 10, 2, WRITE)        \
    X(R10G10B10A2_UINT, 0x0c4, RGBA, UINT, 10, 10, 10, 2, WRITE)          \
    X(R8G8B8A8_UNORM, 0x0c7, RGBA, UNORM, 8, 8, 8, 8, WRITE)              \
    X(R8G8B8A8_SRGB, 0x0c8, RGBA, SRGB, 8, 8, 8, 8, SAMPLE)               \
    X(R8G8B8A8_SNORM, 0x0c9, RGBA, SNORM, 8, 8, 8, 8, WRITE)              \
    X(R8G8B8A8_SINT, 0x0ca, RGBA, SINT, 8, 8, 8, 8, READ_WRITE)           \
    X(R8G8B8A8_UINT, 0x0cb, RGBA, UINT, 8, 8, 8, 8, READ_WRITE)           \
    X(R16G16_UNORM, 0x0cc, RGBA, UNORM, 16, 16, 0, 0, WRITE)              \
    X(R16G16_SNORM, 0x0cd, RGBA, SNORM, 16, 16, 0, 0, WRITE)              \
    X(R16G16_SINT, 0x0ce, RGBA, SINT, 16, 16, 0, 0, READ_WRITE)           \
    X(R16G16_UINT, 0x0cf, RGBA, UINT, 16, 16, 0, 0, READ_WRITE)           \
    X(R16G16_FLOAT, 0x0d0, RGBA, FLOAT, 16, 16, 0, 0, READ_WRITE)         \
    X(B10G10R10A2_UNORM, 0x0d1, BGRA, UNORM, 10, 10, 10, 2, WRITE)        \
    X(R32_SINT, 0x0d6, RGBA, SINT, 32, 0, 0, 0, READ_WRITE)               \
    X(R32_UINT, 0x0d7, RGBA, UINT, 32, 0, 0, 0, READ_WRITE)               \
    X(R32_FLOAT, 0x0d8, RGBA, FLOAT, 32, 0, 0, 0, READ_WRITE)             \
    X(I32_FLOAT, 0x0e3, INTENSITY, FLOAT, 32, 0, 0, 0, SAMPLE)            \
    X(L32_FLOAT, 0x0e4, LUMINANCE, FLOAT, 32, 0, 0, 0, SAMPLE)            \
    X(A32_FLOAT, 0x0e5, ALPHA, FLOAT, 32, 0, 0, 0, SAMPLE)                \
    X(B5G6R5_UNORM, 0x100, BGRA, UNORM, 5, 6, 5, 0, WRITE)                \
    X(B5G5R5A1_UNORM, 0x102, BGRA, UNORM, 5, 5, 5, 1, WRITE)              \
    X(R8G8_UNORM, 0x106, RGBA, UNORM, 8, 8, 0, 0, WRITE)                  \
    X(R8G8_SNORM, 0x107, RGBA, SNORM, 8, 8, 0, 0, WRITE)                  \
    X(R8G8_SINT, 0x108, RGBA, SINT, 8, 8, 0, 0, READ_WRITE)               \
    X(R8G8_UINT, 0x109, RGBA, UINT, 8, 8, 0, 0, READ_WRITE)               \
    X(R16_UNORM, 0x10a, RGBA, UNORM, 16, 0, 0, 0, WRITE)                  \
    X(R16_SNORM, 0x10b, RGBA, SNORM, 16, 0, 0, 0, WRITE)                  \
    X(R16_SINT, 0x10c, RGBA, SINT, 16, 0, 0, 0, READ_WRITE)               \
    X(R16_UINT, 0x10d, RGBA, UINT, 16, 0, 0, 0, READ_WRITE)               \
    X(R16_FLOAT, 0x10e, RGBA, FLOAT, 16, 0, 0, 0, READ_WRITE)             \
    X(I16_UNORM, 0x111, INTENSITY, UNORM, 16, 0, 0, 0, SAMPLE)            \
    X(I16_FLOAT, 0x115, INTENSITY, FLOAT, 16, 0, 0, 0, SAMPLE)            \
    X(L16_UNORM, 0x112, LUMINANCE, UNORM, 16, 0, 0, 0, SAMPLE)            \
    X(L16_FLOAT, 0x116, LUMINANCE, FLOAT, 16, 0, 0, 0, SAMPLE)            \
    X(A16_UNORM, 0x113, ALPHA, UNORM, 16, 0, 0, 0, SAMPLE)                \
    X(A16_FLOAT, 0x117, ALPHA, FLOAT, 16, 0, 0, 0, SAMPLE)                \
    X(R8_UNORM, 0x140, RGBA, UNORM, 8, 0, 0, 0, WRITE)                    \
    X(R8_SNORM, 0x141, RGBA, SNORM, 8, 0, 0, 0, WRITE)                    \
    X(R8_SINT, 0x142, RGBA, SINT, 8, 0, 0, 0, READ_WRITE)                 \
    X(R8_UINT, 0x143, RGBA, UINT, 8, 0, 0, 0, READ_WRITE)                 \
    X(A8_UNORM, 0x144, ALPHA, UNORM, 8, 0, 0, 0, WRITE)                   \
    X(I8_UNORM, 0x145, INTENSITY, UNORM, 8, 0, 0, 0, SAMPLE)              \
    X(L8_UNORM, 0x146, LUMINANCE, UNORM, 8, 0, 0, 0, SAMPLE)

#define GEN9_FORMAT_CODE(name, code, ...) GEN9_FORMAT_##name = code,
enum gen9_format_code {
    GEN9_FORMAT_RAW = 0x1ff, /* buffers for untyped messages */
    GEN9_FORMATS(GEN9_FORMAT_CODE)
};

struct gen9_format {
    uint16_t code;
    uint8_t order, kind, access;
    uint8_t bytes;
    uint8_t bits[4];
};

#define GEN9_FORMAT_ROW(name, code, order, kind, a, b, c, d, access)                               \
    {code,        GEN9_ORDER_##order, GEN9_KIND_##kind, GEN9_ACCESS_##access, (a + b + c + d) / 8, \
     {a, b, c, d}},

/* Null for RAW and for a format that is not listed. */
static inline const struct gen9_format *gen9_find_format(unsigned int code)
{
    static const struct gen9_format formats[] = {GEN9_FORMATS(GEN9_FORMAT_ROW)};

    for (size_t i = 0; code != GEN9_FORMAT_RAW && i < sizeof(formats) / sizeof(*formats); i++)
        if (formats[i].code == code)
            return &formats[i];
    return NULL;
}

#endif
