/* Surfaces and samplers as a launch sees them, and the messages that treat surfaces as images. */
#pragma once

#include "gen9/formats.h"
#include "gen9/state.h"
#include "sim/eu/eu.h"
#include "sim/memory/overlap.h"
#include "sim/memory/space.h"

#include <pthread.h>

/*
 * Every layout is bands of rows, each stored as a run of columns. An X tile is one column, a Y tile
 * is eight, and the columns of a linear surface or a buffer are its texels.
 */
struct columns {
    uint32_t width_log2, height_log2; /* in bytes and rows */
    uint32_t stride;
    uint32_t first_texel, first_row; /* where the surface starts in its first tile */
};

struct surface {
    uint64_t address;
    uint64_t size;    /* bytes; 0 for a null surface */
    struct span span; /* around `address`, to start from; empty in a space with TLBs */
    uint8_t *host;    /* of `address`, if that span holds every texel within 4 GiB of it */
    enum gen9_surface_type type;
    const struct gen9_format *format; /* null for RAW */
    uint32_t width, height, depth; /* a buffer's width is its elements; depth counts layers too */
    uint32_t pitch;
    uint32_t layer_pitch; /* rows; a 1D array counts each texel as one */
    uint32_t first_layer, view_layers;
    struct columns columns;
    enum gen9_tiling tiling;
    bool array;
    bool is_plain; /* one 2D image that has a `host`, with each component selected in its place */
    bool cached_in_l3;
    uint8_t select[4]; /* enum gen9_channel_select, for red, green, blue and alpha */
};

struct sampler {
    enum gen9_filter filter;
    enum gen9_wrap wrap[3];
    bool normalized;
    uint32_t border[4];
};

struct caches;

/* The tables of one launch. Entries are read when first used, by whichever thread needs them. */
struct bindings {
    struct address_space *space;
    struct caches *caches; /* null unless strict */
    struct overlap *overlap;
    uint64_t surface_heap, dynamic_heap;
    uint32_t binding_table, sampler_table;
    pthread_mutex_t lock; /* guards the reading of entries */
    _Atomic bool faulted; /* a page-table entry was missing */
    _Atomic uint8_t surface_uses[GEN9_MOST_BINDINGS];
    _Atomic bool sampler_known[GEN9_MOST_SAMPLERS];
    struct surface surfaces[GEN9_MOST_BINDINGS];
    struct sampler samplers[GEN9_MOST_SAMPLERS];
};

enum surface_use {
    SURFACE_SHAPE = 1, /* its state alone */
    SURFACE_READ = 2,  /* this and the next through the data cache */
    SURFACE_WRITE = 4,
    SURFACE_SAMPLER = 8,
    SURFACE_CONSTANT_CACHE = 16,
};

/* Forgets all entries. The fields above the lock must be set. */
void bindings_begin(struct bindings *bindings);
/*
 * Cheap after the first call for an index. Null hangs the context: the state is invalid (and has
 * been reported) or its page-table entry is missing. Ask only for what a thread really accesses,
 * since unused entries may hold anything.
 */
const struct surface *bindings_surface(struct bindings *bindings, unsigned index,
                                       enum surface_use use);
/* `table` is the offset that the message's header, or else the thread, gives. */
bool bindings_sampler(struct bindings *bindings, uint32_t table, unsigned index,
                      struct sampler *sampler);
/* A thread invalidates the caches that these PIPE_CONTROL flags name. */
void bindings_invalidate(struct bindings *bindings, uint32_t flags);

/* Serves the commonest of the messages below, and says whether it has. */
bool image_short_cut(struct bindings *bindings, const struct eu_message *message);

/* Each returns false to hang the context, as above. */
bool sampler_message(struct bindings *bindings, const struct eu_message *message);
/* Data port 1: typed read, write and atomic, and media block read and write. */
bool typed_message(struct bindings *bindings, const struct eu_message *message);
