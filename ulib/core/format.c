/* Tables of image formats, and the conversion of a fill colour. */
#include "ulib/core/format.h"

#include <CL/cl_half.h>
#include <math.h>
#include <string.h>

/* clang-format off */
#define ROW(order, type, code) {{CL_##order, CL_##type}, GEN9_FORMAT_##code}
#define NORMALIZED_AND_FLOAT(order, bits8, bits16, bits32) \
    ROW(order, UNORM_INT8, bits8##_UNORM),                 \
    ROW(order, UNORM_INT16, bits16##_UNORM),               \
    ROW(order, HALF_FLOAT, bits16##_FLOAT),                \
    ROW(order, FLOAT, bits32##_FLOAT)
#define EVERY_TYPE(order, bits8, bits16, bits32)        \
    NORMALIZED_AND_FLOAT(order, bits8, bits16, bits32), \
    ROW(order, SNORM_INT8, bits8##_SNORM),              \
    ROW(order, SNORM_INT16, bits16##_SNORM),            \
    ROW(order, SIGNED_INT8, bits8##_SINT),              \
    ROW(order, SIGNED_INT16, bits16##_SINT),            \
    ROW(order, SIGNED_INT32, bits32##_SINT),            \
    ROW(order, UNSIGNED_INT8, bits8##_UINT),            \
    ROW(order, UNSIGNED_INT16, bits16##_UINT),          \
    ROW(order, UNSIGNED_INT32, bits32##_UINT)
/* clang-format on */

static const struct offer {
    cl_image_format format;
    uint16_t code;
} offers[] = {
    EVERY_TYPE(RGBA, R8G8B8A8, R16G16B16A16, R32G32B32A32),
    EVERY_TYPE(RG, R8G8, R16G16, R32G32),
    EVERY_TYPE(R, R8, R16, R32),
    NORMALIZED_AND_FLOAT(A, A8, A16, A32),
    NORMALIZED_AND_FLOAT(LUMINANCE, L8, L16, L32),
    NORMALIZED_AND_FLOAT(INTENSITY, I8, I16, I32),
    ROW(BGRA, UNORM_INT8, B8G8R8A8_UNORM),
    ROW(sRGBA, UNORM_INT8, R8G8B8A8_SRGB),
    ROW(sBGRA, UNORM_INT8, B8G8R8A8_SRGB),
    ROW(DEPTH, UNORM_INT16, R16_UNORM),
    ROW(DEPTH, FLOAT, R32_FLOAT),
};
#define OFFERS_END (offers + sizeof offers / sizeof *offers)

static const struct gen9_format *offered(const struct offer *offer, cl_mem_object_type type,
                                         cl_mem_flags flags)
{
    const struct gen9_format *format = gen9_find_format(offer->code);
    if (offer->format.image_channel_order == CL_DEPTH && type != CL_MEM_OBJECT_IMAGE2D &&
        type != CL_MEM_OBJECT_IMAGE2D_ARRAY)
        return NULL;
    if (flags & CL_MEM_KERNEL_READ_AND_WRITE)
        return format->access >= GEN9_ACCESS_WRITE ? format : NULL;
    return (flags & CL_MEM_READ_ONLY) || format->access >= GEN9_ACCESS_WRITE ? format : NULL;
}

const struct gen9_format *format_find(cl_image_format format, cl_mem_object_type type,
                                      cl_mem_flags flags)
{
    for (const struct offer *offer = offers; offer < OFFERS_END; offer++)
        if (memcmp(&offer->format, &format, sizeof format) == 0)
            return offered(offer, type, flags);
    return NULL;
}

cl_uint format_list(cl_mem_object_type type, cl_mem_flags flags, cl_uint capacity,
                    cl_image_format *formats)
{
    cl_uint count = 0;
    for (const struct offer *offer = offers; offer < OFFERS_END; offer++)
        if (offered(offer, type, flags) && count++ < capacity)
            formats[count - 1] = offer->format;
    return count;
}

static size_t channel_size(cl_channel_type type)
{
    switch (type) {
    case CL_SNORM_INT8:
    case CL_UNORM_INT8:
    case CL_SIGNED_INT8:
    case CL_UNSIGNED_INT8:
        return 1;
    case CL_SNORM_INT16:
    case CL_UNORM_INT16:
    case CL_SIGNED_INT16:
    case CL_UNSIGNED_INT16:
    case CL_HALF_FLOAT:
        return 2;
    case CL_SIGNED_INT32:
    case CL_UNSIGNED_INT32:
    case CL_FLOAT:
        return 4;
    default:
        return 0;
    }
}

size_t format_element_size(cl_image_format format)
{
    cl_channel_type type = format.image_channel_data_type;
    size_t size = channel_size(type);
    bool integer = type >= CL_SIGNED_INT8 && type <= CL_UNSIGNED_INT32;
    switch (format.image_channel_order) {
    case CL_R:
    case CL_A:
        return size;
    case CL_RG:
    case CL_RA:
    case CL_Rx:
        return 2 * size;
    case CL_RGx:
        return 3 * size;
    case CL_RGBA:
        return type == CL_UNORM_INT_101010_2 ? 4 : 4 * size;
    case CL_LUMINANCE:
    case CL_INTENSITY:
        return integer ? 0 : size;
    case CL_DEPTH:
        return type == CL_UNORM_INT16 || type == CL_FLOAT ? size : 0;
    case CL_RGB:
    case CL_RGBx:
        return type == CL_UNORM_SHORT_565 || type == CL_UNORM_SHORT_555 ? 2
               : type == CL_UNORM_INT_101010                            ? 4
                                                                        : 0;
    case CL_ARGB:
    case CL_BGRA:
    case CL_ABGR:
        return size == 1 ? 4 : 0;
    case CL_sRGB:
        return type == CL_UNORM_INT8 ? 3 : 0;
    case CL_sRGBx:
    case CL_sRGBA:
    case CL_sBGRA:
        return type == CL_UNORM_INT8 ? 4 : 0;
    default:
        return 0;
    }
}

static int64_t clamp(int64_t value, int64_t lowest, int64_t highest)
{
    return value < lowest ? lowest : value > highest ? highest : value;
}

static uint32_t normalized(float value, float lowest, int64_t scale)
{
    return isnan(value) ? 0 : (uint32_t)lrintf(fminf(fmaxf(value, lowest), 1) * (float)scale);
}

static uint32_t pack_channel(enum gen9_format_kind kind, unsigned bits, uint32_t raw)
{
    int64_t range = 1ll << bits;
    float value;
    memcpy(&value, &raw, sizeof value);
    switch (kind) {
    case GEN9_KIND_SRGB:
        value = value <= 0.0031308f ? 12.92f * value : 1.055f * powf(value, 1 / 2.4f) - 0.055f;
        return normalized(value, 0, range - 1);
    case GEN9_KIND_UNORM:
        return normalized(value, 0, range - 1);
    case GEN9_KIND_SNORM:
        return normalized(value, -1, range / 2 - 1);
    case GEN9_KIND_UINT:
        return (uint32_t)clamp(raw, 0, range - 1);
    case GEN9_KIND_SINT:
        return (uint32_t)clamp((int32_t)raw, -range / 2, range / 2 - 1);
    default:
        return bits == 16 ? cl_half_from_float(value, CL_HALF_RTE) : raw;
    }
}

void format_pack(const struct gen9_format *format, const void *color,
                 uint8_t texel[FORMAT_LARGEST_TEXEL])
{
    for (unsigned stored = 0; stored < 4 && format->bits[stored]; stored++) {
        unsigned source = format->order == GEN9_ORDER_ALPHA                ? 3
                          : format->order == GEN9_ORDER_BGRA && stored < 3 ? 2 - stored
                                                                           : stored;
        bool linear_alpha = format->kind == GEN9_KIND_SRGB && source == 3;
        uint32_t raw, bytes = format->bits[stored] / 8;
        memcpy(&raw, (const char *)color + source * sizeof raw, sizeof raw);
        raw = pack_channel(linear_alpha ? GEN9_KIND_UNORM : format->kind, 8 * bytes, raw);
        memcpy(texel + stored * bytes, &raw, bytes);
    }
}
