/* The data port's messages that know a surface's shape: typed ones and media blocks. */
#include "gen9/messages.h"
#include "sim/eu/eu.h"
#include "sim/report/report.h"
#include "sim/surface/texel.h"

#define SLOTS 8 /* channels of a typed message, and dwords of a register */

enum header_field {
    HEADER_BLOCK_WIDTH_MINUS_1 = GEN9_FIELD(2, 5, 0), /* bytes */
    HEADER_BLOCK_HEIGHT_MINUS_1 = GEN9_FIELD(2, 21, 16),
    HEADER_SLOT_MASK = GEN9_FIELD(7, 15, 0),
};

static const struct strict_rule typed_format = {
    "typed-format", "typed messages cannot convert this format in this direction",
    "Mesa, isl_format.c"};

bool message_invalid(const struct image_message *message, const char *reason)
{
    report_error("kernel offset %#x, message %#010x: %s", message->offset, message->descriptor,
                 reason);
    return false;
}

/* The payload is a header if any, up to four coordinates, and `data_registers` of data. */
struct slots {
    unsigned enabled, coordinates;
    const uint32_t *addresses, *data;
};

static bool find_slots(const struct image_message *message, bool high, unsigned data_registers,
                       struct slots *slots)
{
    unsigned has_header = gen_desc_get(message->descriptor, GEN_DESC_HEADER);
    slots->coordinates = message->payload_registers - has_header - data_registers;
    if (slots->coordinates < 1 || slots->coordinates > 4)
        return message_invalid(message, "its length does not fit its coordinates and data");
    slots->addresses = message->payload + SLOTS * has_header;
    slots->data = slots->addresses + SLOTS * slots->coordinates;
    slots->enabled = message->channels;
    if (has_header)
        slots->enabled &= gen9_get(message->payload, HEADER_SLOT_MASK) >> (high ? SLOTS : 0);
    return true;
}

/* False if the slot is disabled. A level other than 0 is outside every surface that is modelled. */
static bool slot_coordinates(const struct slots *slots, unsigned slot, uint32_t *uvr)
{
    for (unsigned i = 0; i < 3; i++)
        uvr[i] = i < slots->coordinates ? slots->addresses[i * SLOTS + slot] : 0;
    if (slots->coordinates == 4 && slots->addresses[3 * SLOTS + slot])
        uvr[0] = UINT32_MAX;
    return slots->enabled >> slot & 1;
}

static bool find_target(const struct surface *surface, const uint32_t *uvr, uint64_t *address)
{
    uint32_t place[3];
    if (!surface->format || !texel_locate(surface, uvr, place) || place[2] >= surface->view_layers)
        return false;
    *address =
        texel_address(surface, (uint64_t)place[0] * surface->format->bytes, place[1], place[2]);
    return true;
}

static bool transfer(struct texel_access *access, bool writes, bool strict)
{
    const struct image_message *message = access->message;
    const struct gen9_format *format = access->surface->format;
    unsigned disabled = gen_desc_get(message->descriptor, GEN_DESC_DISABLED_COMPONENTS);
    unsigned group = gen_desc_get(message->descriptor, GEN_DESC_TYPED_SLOTS);
    unsigned components = 4 - __builtin_popcount(disabled);
    struct slots slots;
    if (group != GEN_TYPED_LOW_SLOTS && group != GEN_TYPED_HIGH_SLOTS)
        return message_invalid(message, "SIMD4x2 is not modelled");
    if (!writes && message->response_registers != components)
        return message_invalid(message, "its response length does not fit its components");
    if (!find_slots(message, group == GEN_TYPED_HIGH_SLOTS, writes ? components : 0, &slots))
        return false;
    if (strict && format && format->access < (writes ? GEN9_ACCESS_WRITE : GEN9_ACCESS_READ_WRITE))
        strict_report(&typed_format, "kernel offset %#x, format %#x", message->offset,
                      format->code);

    for (unsigned slot = 0; slot < SLOTS; slot++) {
        uint32_t uvr[3];
        if (!slot_coordinates(&slots, slot, uvr))
            continue;
        union color color = writes ? (union color){0} : texel_load(access, uvr);
        for (unsigned i = 0, at = slot; i < 4; i++) {
            if (disabled >> i & 1)
                continue;
            if (writes)
                color.bits[i] = slots.data[at];
            else
                message->response[at] = color.bits[i];
            at += SLOTS;
        }
        uint64_t address;
        if (writes && format && find_target(access->surface, uvr, &address)) {
            uint8_t bytes[sizeof color];
            texel_encode(format, &color, bytes);
            texel_write(access, address, bytes, format->bytes);
        }
    }
    return true;
}

static bool modify(struct texel_access *access)
{
    const struct image_message *message = access->message;
    const struct gen9_format *format = access->surface->format;
    unsigned operation = gen_desc_get(message->descriptor, GEN_DESC_ATOMIC_OPERATION);
    bool counts = operation == GEN_ATOMIC_INCREMENT || operation == GEN_ATOMIC_DECREMENT ||
                  operation == GEN_ATOMIC_PREDECREMENT;
    unsigned operands = counts ? 0 : operation == GEN_ATOMIC_COMPARE_EXCHANGE ? 2 : 1;
    struct slots slots;
    if (!operation || access->surface->address % 4 ||
        (format && (format->bytes != 4 || format->bits[1] || access->surface->pitch % 4)))
        return message_invalid(message,
                               "typed atomics need an operation and aligned 32-bit texels");
    if (!find_slots(message, gen_desc_get(message->descriptor, GEN_DESC_TYPED_ATOMIC_HIGH_SLOTS),
                    operands, &slots))
        return false;

    for (unsigned slot = 0; slot < SLOTS; slot++) {
        uint32_t uvr[3], old = 0;
        uint64_t address;
        if (!slot_coordinates(&slots, slot, uvr))
            continue;
        if (find_target(access->surface, uvr, &address)) {
            texel_read(access, address, &old, sizeof old);
            const struct span *span = &access->cursor.span;
            uint32_t first = operands > 0 ? slots.data[slot] : 0;
            uint32_t second = operands > 1 ? slots.data[SLOTS + slot] : 0;
            while (span->host && span->writable &&
                   !atomic_compare_exchange_weak(
                       (_Atomic uint32_t *)(span->host +
                                            ((address & SPACE_ADDRESS_MASK) - span->start)),
                       &old, eu_atomic_result(operation, sizeof old, old, first, second)))
                continue;
        }
        if (message->response_registers)
            message->response[slot] = old - (operation == GEN_ATOMIC_PREDECREMENT);
    }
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
    const struct image_message *message = access->message;
    const struct surface *surface = access->surface;
    const uint32_t *header = message->payload;
    if (!gen_desc_get(message->descriptor, GEN_DESC_HEADER) || !message->payload_registers ||
        surface->type != GEN9_SURFACE_2D)
        return message_invalid(message, "a media block needs a header and a 2D surface");
    unsigned width = gen9_get(header, HEADER_BLOCK_WIDTH_MINUS_1) + 1;
    unsigned height = gen9_get(header, HEADER_BLOCK_HEIGHT_MINUS_1) + 1;
    unsigned pitch = 4;
    while (pitch < width)
        pitch *= 2;
    unsigned registers = writes ? message->payload_registers - 1 : message->response_registers;
    if (pitch * height > 256 || pitch * height > 4 * SLOTS * registers)
        return message_invalid(message, "its block exceeds its registers or 256 bytes");

    int64_t row_bytes = 4 * (int64_t)surface->width, size = surface->format->bytes;
    for (unsigned row = 0; row < height; row++) {
        for (unsigned column = 0; column < width; column++) {
            int64_t x = (int32_t)header[0] + (int64_t)column, y = (int32_t)header[1] + (int64_t)row;
            int64_t near_x = clamp(x & -size, 0, (row_bytes - 1) & -size) + (x & (size - 1));
            int64_t near_y = clamp(y, 0, surface->height - 1);
            uint64_t address = texel_address(surface, near_x, near_y, 0);
            unsigned at = row * pitch + column;
            if (!writes)
                texel_read(access, address, (uint8_t *)message->response + at, 1);
            else if (x == near_x && y == near_y)
                texel_write(access, address, (const uint8_t *)(header + SLOTS) + at, 1);
        }
    }
    return true;
}

bool typed_message(struct bindings *bindings, const struct image_message *message)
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
