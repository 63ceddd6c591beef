/* The data port's messages that know a surface's shape: typed ones and media blocks. */
#include "gen9/messages.h"
#include "sim/report/report.h"
#include "sim/surface/payloads.h"
#include "sim/surface/texel.h"

#include <string.h>

static const struct strict_rule typed_format = {
    "typed-format", "typed messages cannot convert this format in this direction",
    "Mesa, isl_format.c"};

/* The payload is a header if any, up to four coordinates, and the data. */
struct slots {
    struct quad coordinates;
    struct places places;
    const uint32_t *data;
};

/* Takes a register for each part that is not `absent`; those are zero. */
static void read_registers(struct quad *quad, const uint32_t **next, unsigned absent)
{
#pragma GCC unroll 4
    for (unsigned n = 0; n < 4; n++) {
        quad->parts[n].all = absent >> n & 1 ? (channel_vector){0} : *(const channel_vector *)*next;
        *next += absent >> n & 1 ? 0 : CHANNELS;
    }
}

static bool find_slots(const struct texel_access *access, bool high, unsigned data_registers,
                       struct slots *slots)
{
    const struct eu_message *message = access->message;
    unsigned has_header = gen_desc_get(message->descriptor, GEN_DESC_HEADER);
    unsigned coordinates = message->payload_registers - has_header - data_registers;
    if (coordinates < 1 || coordinates > 4)
        return message_invalid(message, "its length does not fit its coordinates and data");
    slots->data = message->payload + CHANNELS * has_header;
    read_registers(&slots->coordinates, &slots->data, 0xf << coordinates);

    uint32_t enabled = message->channels & ALL_CHANNELS;
    if (has_header)
        enabled &= gen9_get(message->payload, TYPED_HEADER_SLOT_MASK) >> (high ? CHANNELS : 0);
    slots->places = texel_locate(access->surface, &slots->coordinates, enabled);
    bool hides_layers = access->surface->view_layers < access->surface->depth;
    for (unsigned slot = 0; hides_layers && slot < CHANNELS; slot++)
        slots->places.inside &=
            ~((slots->places.layer[slot] >= access->surface->view_layers) << slot);
    return true;
}

static bool transfer(struct texel_access *access, bool writes, bool strict)
{
    const struct eu_message *message = access->message;
    const struct gen9_format *format = access->surface->format;
    unsigned disabled = gen_desc_get(message->descriptor, GEN_DESC_DISABLED_COMPONENTS);
    unsigned group = gen_desc_get(message->descriptor, GEN_DESC_TYPED_SLOTS);
    unsigned components = 4 - __builtin_popcount(disabled);
    struct slots slots;
    if (group != GEN_TYPED_LOW_SLOTS && group != GEN_TYPED_HIGH_SLOTS)
        return message_invalid(message, "SIMD4x2 is not modelled");
    if (!writes && message->response_registers != components)
        return message_invalid(message, "its response length does not fit its components");
    if (!find_slots(access, group == GEN_TYPED_HIGH_SLOTS, writes ? components : 0, &slots))
        return false;
    if (strict && format && format->access < (writes ? GEN9_ACCESS_WRITE : GEN9_ACCESS_READ_WRITE))
        strict_report(&typed_format, "kernel offset %#x, format %#x", message->offset,
                      format->code);

    struct quad colors;
    uint32_t channels = message->channels & ALL_CHANNELS, *response = message->response;
    read_registers(&colors, &slots.data, writes ? disabled : 0xf);
    if (format && writes)
        texel_store(access, &slots.places, &colors);
    else if (format)
        texel_fetch(access, &slots.places, channels, (uint32_t[4]){0}, &colors);
    for (unsigned n = 0; n < 4 && !writes; n++) {
        if (disabled >> n & 1)
            continue;
        message_respond(response, channels,
                        color_select(format, &colors, access->surface->select[n]));
        response += CHANNELS;
    }
    return true;
}

/* Returns the old value. */
static uint32_t modify_texel(struct texel_access *access, uint64_t address, unsigned operation,
                             uint32_t first, uint32_t second)
{
    uint32_t old = 0;
    texel_read(access, address, &old, sizeof old);
    const struct span *span = &access->cursor.span;
    if (!span->host || !span->writable)
        return old;
    _Atomic uint32_t *texel = (void *)(span->host + ((address & SPACE_ADDRESS_MASK) - span->start));
    while (!atomic_compare_exchange_weak(
        texel, &old, eu_atomic_result(operation, sizeof old, old, first, second)))
        continue;
    return old;
}

static bool modify(struct texel_access *access)
{
    const struct eu_message *message = access->message;
    const struct surface *surface = access->surface;
    unsigned operation = gen_desc_get(message->descriptor, GEN_DESC_ATOMIC_OPERATION);
    bool counts = operation == GEN_ATOMIC_INCREMENT || operation == GEN_ATOMIC_DECREMENT ||
                  operation == GEN_ATOMIC_PREDECREMENT;
    unsigned operands = counts ? 0 : operation == GEN_ATOMIC_COMPARE_EXCHANGE ? 2 : 1;
    struct slots slots;
    if (!operation || (surface->address | surface->pitch) % 4 ||
        (surface->format && (surface->format->bytes != 4 || surface->format->bits[1])))
        return message_invalid(message,
                               "typed atomics need an operation and aligned 32-bit texels");
    if (!find_slots(access, gen_desc_get(message->descriptor, GEN_DESC_TYPED_ATOMIC_HIGH_SLOTS),
                    operands, &slots))
        return false;

    const struct places *places = &slots.places;
    union channels results = {0};
    for (unsigned slot = 0; slot < CHANNELS; slot++) {
        if (!(places->inside >> slot & 1))
            continue;
        uint64_t address =
            texel_address(surface, places->x[slot], places->y[slot], places->layer[slot]);
        results.bits[slot] =
            modify_texel(access, address, operation, operands > 0 ? slots.data[slot] : 0,
                         operands > 1 ? slots.data[CHANNELS + slot] : 0) -
            (operation == GEN_ATOMIC_PREDECREMENT);
    }
    if (message->response_registers)
        message_respond(message->response, message->channels & ALL_CHANNELS, &results);
    return true;
}

static int64_t clamp(int64_t value, int64_t low, int64_t high)
{
    return value < low ? low : value > high ? high : value;
}

/*
 * A rectangle of bytes, each row padded to a power of two in registers. Reads repeat the edge
 * texels and writes are cut off. For these messages a surface's width counts dwords (Intel's
 * runtime, setWidthForMediaBlockSurfaceState).
 */
static bool transfer_block(struct texel_access *access, bool writes)
{
    const struct eu_message *message = access->message;
    const struct surface *surface = access->surface;
    const uint32_t *header = message->payload;
    if (!gen_desc_get(message->descriptor, GEN_DESC_HEADER) || !message->payload_registers ||
        surface->type != GEN9_SURFACE_2D)
        return message_invalid(message, "a media block needs a header and a 2D surface");
    unsigned width = gen9_get(header, TYPED_HEADER_BLOCK_WIDTH_MINUS_1) + 1;
    unsigned height = gen9_get(header, TYPED_HEADER_BLOCK_HEIGHT_MINUS_1) + 1;
    unsigned pitch = 4;
    while (pitch < width)
        pitch *= 2;
    unsigned registers = writes ? message->payload_registers - 1 : message->response_registers;
    if (pitch * height > 256 || pitch * height > 4 * CHANNELS * registers)
        return message_invalid(message, "its block exceeds its registers or 256 bytes");

    int64_t row_bytes = 4 * (int64_t)surface->width, size = surface->format->bytes;
    for (unsigned row = 0; row < height; row++) {
        for (unsigned column = 0; column < width; column++) {
            int64_t x = (int32_t)header[0] + (int64_t)column, y = (int32_t)header[1] + (int64_t)row;
            int64_t near_x = clamp(x & -size, 0, (row_bytes - 1) & -size) + (x & (size - 1));
            int64_t near_y = clamp(y, 0, surface->height - 1);
            uint64_t address = texel_address(surface, near_x / size, near_y, 0) + near_x % size;
            unsigned at = row * pitch + column;
            if (!writes)
                texel_read(access, address, (uint8_t *)message->response + at, 1);
            else if (x == near_x && y == near_y)
                texel_write(access, address, (const uint8_t *)(header + CHANNELS) + at, 1);
        }
    }
    return true;
}

VECTORISED bool typed_message(struct bindings *bindings, const struct eu_message *message)
{
    unsigned type = gen_desc_get(message->descriptor, GEN_DESC_DATA_TYPE);
    bool reads = type == GEN_DATA1_TYPED_READ || type == GEN_DATA1_MEDIA_BLOCK_READ;
    const struct surface *surface =
        bindings_surface(bindings, gen_desc_get(message->descriptor, GEN_DESC_SURFACE),
                         reads ? SURFACE_READ : SURFACE_WRITE);
    if (!surface)
        return false;
    if (!surface->format && surface->type != GEN9_SURFACE_NULL)
        return message_invalid(message, "its surface is RAW");

    struct texel_access access = texel_begin(bindings, surface, message);
    bool valid;
    if (type == GEN_DATA1_TYPED_READ || type == GEN_DATA1_TYPED_WRITE)
        valid = transfer(&access, !reads, bindings->caches);
    else if (type == GEN_DATA1_MEDIA_BLOCK_READ || type == GEN_DATA1_MEDIA_BLOCK_WRITE)
        valid = transfer_block(&access, !reads);
    else if (type == GEN_DATA1_TYPED_ATOMIC)
        valid = modify(&access);
    else
        valid = message_invalid(message, "this data-port message is not modelled");
    return texel_end(bindings, &access) && valid;
}
