/* Reads a launch's surface and sampler states from memory, checks them and keeps them decoded. */
#include "sim/memory/caches.h"
#include "sim/report/report.h"
#include "sim/surface/texel.h"

#include <inttypes.h>
#include <string.h>

#define CACHE_LINE 64

static const struct strict_rule
    surface_alignment =
        {"surface-alignment",
         "a surface's address, pitch and size must be multiples of its element, 4 bytes if RAW",
         "Mesa, isl_surface_state.c"},
    image_alignment = {"image-alignment",
                       "an image's horizontal and vertical alignment cannot be 0",
                       "Mesa, gen9.xml, RENDER_SURFACE_STATE"},
    shared_line = {"shared-cache-line",
                   "a buffer that is written and starts within a 64-byte line must bypass L3",
                   "Intel's runtime, Buffer::getMocsValue"};

void bindings_begin(struct bindings *bindings)
{
    bindings->faulted = false;
    memset((void *)bindings->surface_uses, 0, sizeof bindings->surface_uses);
    memset((void *)bindings->sampler_known, 0, sizeof bindings->sampler_known);
}

void bindings_invalidate(struct bindings *bindings, uint32_t flags)
{
    if (!bindings->caches || !flags)
        return;
    pthread_mutex_lock(&bindings->lock);
    caches_invalidate(bindings->caches, flags);
    pthread_mutex_unlock(&bindings->lock);
}

static bool read_state(struct bindings *bindings, uint64_t address, void *state, size_t size)
{
    if (!space_read(bindings->space, address, state, size)) {
        bindings->faulted = true;
        return false;
    }
    caches_see(bindings->caches, CACHE_STATE, bindings->space, address, size);
    return true;
}

/* These two return null, or why the surface cannot be used. */
static const char *decode_buffer(const uint32_t *state, struct surface *surface)
{
    uint64_t elements = gen9_get_buffer_elements(state);
    surface->width = elements < UINT32_MAX ? elements : UINT32_MAX;
    surface->height = surface->depth = surface->view_layers = 1;
    surface->size = elements * surface->pitch;
    surface->columns.stride = surface->pitch;
    return surface->tiling == GEN9_TILING_LINEAR ? NULL : "a buffer cannot be tiled";
}

static const char *decode_image(const uint32_t *state, struct surface *surface)
{
    static const struct {
        uint32_t width;
        struct columns columns;
    } tiles[] = {
        [GEN9_TILING_X] = {512, {.width_log2 = 9, .height_log2 = 3, .stride = 4096}},
        [GEN9_TILING_Y] = {128, {.width_log2 = 4, .height_log2 = 5, .stride = 512}},
    };

    if (!surface->format)
        return "an image cannot be RAW";
    if (surface->type > GEN9_SURFACE_3D || surface->tiling == GEN9_TILING_W ||
        gen9_get(state, GEN9_SURFACE_MIP_COUNT) || gen9_get(state, GEN9_SURFACE_FIRST_LEVEL) ||
        gen9_get(state, GEN9_SURFACE_SAMPLES_LOG2) ||
        gen9_get(state, GEN9_SURFACE_AUXILIARY_MODE) ||
        gen9_get(state, GEN9_SURFACE_TILED_RESOURCE))
        return "cubes, mipmaps, multisampling, compression and W, Yf and Ys tiles are not modelled";

    bool flat = surface->type == GEN9_SURFACE_1D;
    surface->array = surface->type != GEN9_SURFACE_3D && gen9_get(state, GEN9_SURFACE_ARRAY);
    bool layered = surface->array || surface->type == GEN9_SURFACE_3D;
    surface->width = gen9_get(state, GEN9_SURFACE_WIDTH_MINUS_1) + 1;
    surface->height = flat ? 1 : gen9_get(state, GEN9_SURFACE_HEIGHT_MINUS_1) + 1;
    surface->depth = layered ? gen9_get(state, GEN9_SURFACE_DEPTH_MINUS_1) + 1 : 1;
    surface->view_layers = gen9_get(state, GEN9_SURFACE_VIEW_EXTENT_MINUS_1) + 1;
    surface->first_layer = gen9_get(state, GEN9_SURFACE_FIRST_LAYER);
    surface->layer_pitch = 4 * gen9_get(state, GEN9_SURFACE_QPITCH);

    uint64_t before_last_layer =
        (uint64_t)(surface->first_layer + surface->depth - 1) * surface->layer_pitch;
    if (flat) {
        surface->pitch = surface->format->bytes;
        surface->size = (before_last_layer + surface->width) * surface->format->bytes;
        return NULL;
    }
    if (surface->tiling != GEN9_TILING_LINEAR)
        surface->columns = tiles[surface->tiling].columns;
    surface->columns.first_texel = 4 * gen9_get(state, GEN9_SURFACE_X_OFFSET);
    surface->columns.first_row = 4 * gen9_get(state, GEN9_SURFACE_Y_OFFSET);
    uint64_t rows = before_last_layer + surface->columns.first_row + surface->height;
    if (surface->tiling == GEN9_TILING_LINEAR) {
        surface->size = (rows - 1) * surface->pitch + surface->width * surface->format->bytes;
        return NULL;
    }
    uint32_t tile_height = 1u << surface->columns.height_log2;
    surface->size = (rows + tile_height - 1) / tile_height * tile_height * surface->pitch;
    if (surface->pitch % tiles[surface->tiling].width || surface->address % SPACE_PAGE_SIZE)
        return "a tiled surface's address and pitch must be those of whole tiles";
    return NULL;
}

static const char *decode_surface(const uint32_t *state, struct surface *surface)
{
    static const unsigned selects[] = {GEN9_SURFACE_SELECT_RED, GEN9_SURFACE_SELECT_GREEN,
                                       GEN9_SURFACE_SELECT_BLUE, GEN9_SURFACE_SELECT_ALPHA};
    *surface = (struct surface){.type = gen9_get(state, GEN9_SURFACE_TYPE)};
    if (surface->type == GEN9_SURFACE_NULL)
        return NULL;

    unsigned format = gen9_get(state, GEN9_SURFACE_FORMAT);
    surface->format = gen9_find_format(format);
    if (!surface->format && format != GEN9_FORMAT_RAW)
        return "its format is not modelled";
    surface->address = gen9_get(state, GEN9_SURFACE_ADDRESS);
    surface->pitch = gen9_get(state, GEN9_SURFACE_PITCH_MINUS_1) + 1;
    surface->tiling = gen9_get(state, GEN9_SURFACE_TILING);
    surface->cached_in_l3 = gen9_get(state, GEN9_SURFACE_MOCS) != GEN9_MOCS_UNCACHED;
    if (surface->format)
        surface->columns = (struct columns){.width_log2 = __builtin_ctz(surface->format->bytes),
                                            .stride = surface->format->bytes};
    for (unsigned i = 0; i < 4; i++)
        surface->select[i] = gen9_get(state, selects[i]);
    return surface->type == GEN9_SURFACE_BUFFER ? decode_buffer(state, surface)
                                                : decode_image(state, surface);
}

static void check_surface(const uint32_t *state, const struct surface *surface, unsigned index)
{
    bool is_image = surface->type <= GEN9_SURFACE_3D;
    uint64_t multiples = surface->address;
    if (surface->type == GEN9_SURFACE_2D || surface->type == GEN9_SURFACE_3D)
        multiples |= surface->pitch;
    if (multiples % (surface->format ? surface->format->bytes : 4))
        strict_report(&surface_alignment, "surface %u at %#" PRIx64, index, surface->address);
    if (is_image &&
        !(gen9_get(state, GEN9_SURFACE_ALIGN_X) && gen9_get(state, GEN9_SURFACE_ALIGN_Y)))
        strict_report(&image_alignment, "surface %u at %#" PRIx64, index, surface->address);
}

/* A component that the format lacks may also be selected as the constant that it has anyway. */
static bool is_plain(const struct surface *surface)
{
    const struct gen9_format *format = surface->format;
    bool plain = surface->host && surface->type == GEN9_SURFACE_2D && !surface->array;
    for (unsigned n = 0; n < 4; n++) {
        bool lacking = format->order == GEN9_ORDER_RGBA && !format->bits[n];
        plain &= surface->select[n] == GEN9_CHANNEL_RED + n ||
                 (lacking && surface->select[n] == (n == 3 ? GEN9_CHANNEL_ONE : GEN9_CHANNEL_ZERO));
    }
    return plain;
}

static bool load_surface(struct bindings *bindings, unsigned index)
{
    struct surface *surface = &bindings->surfaces[index];
    uint32_t offset, state[GEN9_SURFACE_DWORDS];
    if (!read_state(bindings, bindings->surface_heap + bindings->binding_table + 4 * index, &offset,
                    sizeof offset) ||
        !read_state(bindings, bindings->surface_heap + (offset & ~63u), state, sizeof state))
        return false;
    const char *flaw = decode_surface(state, surface);
    if (flaw) {
        report_error("surface %u: %s", index, flaw);
        return false;
    }
    if (bindings->caches)
        check_surface(state, surface, index);
    if (surface->format && !bindings->space->generation) {
        surface->span = space_resolve(bindings->space, surface->address, surface->size);
        surface->host = texel_host(surface);
        surface->is_plain = is_plain(surface);
    }
    return true;
}

static void check_use(struct bindings *bindings, const struct surface *surface,
                      enum surface_use use)
{
    /* A ragged end cannot be judged: the rest of its line may be the driver's own padding. */
    if (use == SURFACE_WRITE && surface->type == GEN9_SURFACE_BUFFER && surface->cached_in_l3 &&
        surface->address % CACHE_LINE)
        strict_report(&shared_line, "surface at %#" PRIx64, surface->address);
    if (use == SURFACE_WRITE)
        overlap_write(bindings->overlap, surface->address, surface->size);
    else if (use != SURFACE_SHAPE)
        overlap_read(bindings->overlap, surface->address, surface->size);
    if (use == SURFACE_SAMPLER || use == SURFACE_CONSTANT_CACHE)
        caches_see(bindings->caches, use == SURFACE_SAMPLER ? CACHE_TEXTURE : CACHE_CONSTANT,
                   bindings->space, surface->address, surface->size);
}

const struct surface *bindings_surface(struct bindings *bindings, unsigned index,
                                       enum surface_use use)
{
    if (index >= GEN9_MOST_BINDINGS) {
        report_error("surface %u: this message needs an entry of the binding table", index);
        return NULL;
    }
    const struct surface *surface = &bindings->surfaces[index];
    if (bindings->surface_uses[index] & use)
        return surface;

    pthread_mutex_lock(&bindings->lock);
    unsigned uses = bindings->surface_uses[index];
    bool loaded = uses || load_surface(bindings, index);
    if (loaded && !(uses & use) && bindings->caches)
        check_use(bindings, surface, use);
    if (loaded)
        bindings->surface_uses[index] = uses | use;
    pthread_mutex_unlock(&bindings->lock);
    return loaded ? surface : NULL;
}

static bool load_sampler(struct bindings *bindings, uint32_t table, unsigned index,
                         struct sampler *sampler)
{
    uint32_t state[GEN9_SAMPLER_DWORDS];
    if (!read_state(bindings, bindings->dynamic_heap + table + index * sizeof state, state,
                    sizeof state))
        return false;
    *sampler = (struct sampler){.filter = gen9_get(state, GEN9_SAMPLER_MAG_FILTER),
                                .wrap = {gen9_get(state, GEN9_SAMPLER_WRAP_X),
                                         gen9_get(state, GEN9_SAMPLER_WRAP_Y),
                                         gen9_get(state, GEN9_SAMPLER_WRAP_Z)},
                                .normalized = !gen9_get(state, GEN9_SAMPLER_UNNORMALIZED)};

    bool modelled = sampler->filter <= GEN9_FILTER_LINEAR &&
                    sampler->filter == gen9_get(state, GEN9_SAMPLER_MIN_FILTER) &&
                    !gen9_get(state, GEN9_SAMPLER_DISABLE) &&
                    !gen9_get(state, GEN9_SAMPLER_BORDER_8_BIT);
    bool has_border = false;
    for (unsigned axis = 0; axis < 3; axis++) {
        modelled &=
            sampler->wrap[axis] != GEN9_WRAP_CUBE && sampler->wrap[axis] <= GEN9_WRAP_MIRROR_ONCE;
        has_border |= sampler->wrap[axis] == GEN9_WRAP_BORDER;
    }
    if (!modelled) {
        report_error("sampler %u: its filters or address modes are not modelled", index);
        return false;
    }
    return !has_border ||
           read_state(bindings, bindings->dynamic_heap + gen9_get(state, GEN9_SAMPLER_BORDER_COLOR),
                      sampler->border, sizeof sampler->border);
}

bool bindings_sampler(struct bindings *bindings, uint32_t table, unsigned index,
                      struct sampler *sampler)
{
    bool is_kept = table == bindings->sampler_table;
    if (is_kept && bindings->sampler_known[index]) {
        *sampler = bindings->samplers[index];
        return true;
    }
    pthread_mutex_lock(&bindings->lock);
    bool loaded = load_sampler(bindings, table, index, sampler);
    if (loaded && is_kept && !bindings->sampler_known[index]) {
        bindings->samplers[index] = *sampler;
        bindings->sampler_known[index] = true;
    }
    pthread_mutex_unlock(&bindings->lock);
    return loaded;
}
