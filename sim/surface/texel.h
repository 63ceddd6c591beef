/* Where a surface's texels lie, and how a message reaches them. */
#pragma once

#include "sim/surface/color.h"
#include "sim/surface/surface.h"

/* One message's way to a surface's memory. */
struct texel_access {
    const struct surface *surface;
    const struct eu_message *message;
    struct cursor cursor;
    bool faulted;
};

static inline struct texel_access texel_begin(struct bindings *bindings,
                                              const struct surface *surface,
                                              const struct eu_message *message)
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

/* Each channel's texel. The coordinates of channels that are not `inside` mean nothing. */
struct places {
    const uint32_t *x, *y, *layer;
    uint32_t inside;
};

/* From a message's u, v, r and level, each CHANNELS long. Only level 0 exists. */
struct places texel_locate(const struct surface *surface, const struct quad *coordinates,
                           uint32_t channels);
uint64_t texel_address(const struct surface *surface, uint32_t x, uint32_t y, uint32_t layer);
/* The value for a surface's `host`. */
uint8_t *texel_host(const struct surface *surface);
void texel_read(struct texel_access *access, uint64_t address, void *bytes, unsigned size);
void texel_write(struct texel_access *access, uint64_t address, const void *bytes, unsigned size);

/* Those of `channels` that are not inside get the border color. */
void texel_fetch(struct texel_access *access, const struct places *places, uint32_t channels,
                 const uint32_t *border, struct quad *colors);
void texel_store(struct texel_access *access, const struct places *places,
                 const struct quad *colors);

/* Copies the enabled ones of a register's channels to a response. */
static inline void message_respond(uint32_t *response, uint32_t channels,
                                   const union channels *values)
{
    channel_vector *whole = (channel_vector *)response;
    if (channels == ALL_CHANNELS)
        *whole = values->all;
    else
        *whole ^= (*whole ^ values->all) & CHANNEL_MASKS(channels);
}

/* Reports an error. Returns false, as the handler then must. */
bool message_invalid(const struct eu_message *message, const char *reason);
