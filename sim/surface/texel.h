/* Where a surface's texels lie, and what their bits mean. */
#pragma once

#include "sim/surface/surface.h"

/* Red, green, blue and alpha: integers for the integer formats, else floats. */
union color {
    uint32_t bits[4];
    float values[4];
};

static inline bool format_is_integer(const struct gen9_format *format)
{
    return format->kind == GEN9_KIND_UINT || format->kind == GEN9_KIND_SINT;
}

/* May read up to 16 bytes. */
union color texel_decode(const struct gen9_format *format, const uint8_t *bytes);
/* Fills 16 bytes, of which the format uses the first. */
void texel_encode(const struct gen9_format *format, const union color *color, uint8_t *bytes);
/* What the sampler gives for a border: the format's missing components take their defaults. */
union color texel_from_border(const struct gen9_format *format, const uint32_t *border);
/* Applies the surface's channel selects. */
union color texel_select(const struct surface *surface, const union color *color);

/* One message's way to a surface's memory. */
struct texel_access {
    const struct surface *surface;
    const struct image_message *message;
    struct cursor cursor;
    bool faulted;
};

static inline struct texel_access texel_begin(struct bindings *bindings,
                                              const struct surface *surface,
                                              const struct image_message *message)
{
    return (struct texel_access){surface, message, {bindings->space, surface->span, 0}, false};
}

/* Returns what a message handler does. */
static inline bool texel_end(struct bindings *bindings, const struct texel_access *access)
{
    if (access->faulted)
        bindings->faulted = true;
    return !access->faulted;
}

/* A message's coordinates as x, y and layer. False if they are outside the surface. */
bool texel_locate(const struct surface *surface, const uint32_t *uvr, uint32_t *place);
/* The GPU address of a byte in a row. */
uint64_t texel_address(const struct surface *surface, uint64_t byte, uint32_t y, uint32_t layer);
void texel_read(struct texel_access *access, uint64_t address, void *bytes, unsigned size);
void texel_write(struct texel_access *access, uint64_t address, const void *bytes, unsigned size);
/* The texel at a place inside the surface. */
union color texel_fetch(struct texel_access *access, const uint32_t *place);
/* The selected color at a message's coordinates; outside the surface, that of a zero border. */
union color texel_load(struct texel_access *access, const uint32_t *uvr);

/* Reports an error. Returns false, as the handler then must. */
bool message_invalid(const struct image_message *message, const char *reason);
