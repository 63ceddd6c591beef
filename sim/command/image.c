/*
 * Saves and restores a context. The layout is the simulator's own, as the hardware's is opaque to
 * drivers past the ring registers. A guest can write to an image, so a restore trusts none of it.
 */
#include "sim/command/context.h"
#include "sim/memory/caches.h"

#include <string.h>

#define SIGNATURE 0x396e6547
#define FIXED_SIZE offsetof(struct context, curbe)

static_assert(sizeof(struct context) <= STREAMER_IMAGE_SIZE, "a context must fit its image");
static_assert(FIXED_SIZE < 3 * 1024, "other engines than render have images of one page");

static bool is_sound(const struct streamer *streamer)
{
    const struct context *context = &streamer->context;
    size_t curbe_room = streamer->register_base == STREAMER_RENDER_BASE ? sizeof context->curbe : 0;
    return context->signature == SIGNATURE && context->depth <= 2 &&
           gen9_get(context->vfe, GEN9_VFE_SCRATCH_SIZE) <= GEN9_LARGEST_SCRATCH_CODE &&
           context->descriptor_count <= GEN9_MOST_DESCRIPTORS && context->curbe_size <= curbe_room;
}

void streamer_reset(struct streamer *streamer)
{
    memset(&streamer->context, 0, FIXED_SIZE);
    streamer->context.signature = SIGNATURE;
    caches_invalidate(streamer->caches, ~0u);
    overlap_drain(&streamer->overlap);
}

size_t streamer_save(const struct streamer *streamer, void *image)
{
    size_t size = FIXED_SIZE + streamer->context.curbe_size;
    memcpy(image, &streamer->context, size);
    return size;
}

void streamer_restore(struct streamer *streamer, const void *image)
{
    struct context *context = &streamer->context;
    streamer_reset(streamer);
    memcpy(context, image, FIXED_SIZE);
    if (is_sound(streamer))
        memcpy(context->curbe, (const uint8_t *)image + FIXED_SIZE, context->curbe_size);
    else
        streamer_reset(streamer);
}

void streamer_leave_batch(struct streamer *streamer)
{
    struct context *context = &streamer->context;
    context->depth = 0;
    context->groups_done = 0;
    context->owed_pipe_control = 0;
    context->owes_state_flush = false;
}
