/* Selection of the messages with an address per lane: loads, stores, atomics and images. A uniform
 * access is the same message with one lane, or a block read. */
#include "compiler/backend/machine/select.h"

static unsigned registers_for(unsigned bytes)
{
    return howmany(bytes, GEN_REGISTER_BYTES);
}

struct machine_instruction *select_send(struct selector *selector, enum gen_sfid target,
                                        uint32_t descriptor,
                                        const struct machine_operand operands[3],
                                        const unsigned bytes[3])
{
    struct machine_instruction *send = EMIT(selector, bytes[2] ? GEN_OP_SENDS : GEN_OP_SEND,
                                            bytes[0] ? operands[0] : machine_null(GEN_TYPE_UD),
                                            operands[1], bytes[2] ? operands[2] : MACHINE_NOTHING);
    send->function = target;
    send->descriptor = descriptor | gen_desc(GEN_DESC_RESPONSE_LENGTH, registers_for(bytes[0])) |
                       gen_desc(GEN_DESC_MESSAGE_LENGTH, registers_for(bytes[1]));
    send->data_registers = registers_for(bytes[2]);
    return send;
}

unsigned select_surface(const struct ir_instruction *message)
{
    return message->space == IR_SPACE_SURFACE ? message->surface
           : message->space == IR_SPACE_LOCAL ? GEN_SURFACE_LOCAL
                                              : GEN_SURFACE_STATELESS;
}

void select_order(struct machine_instruction *send, const struct ir_instruction *message)
{
    unsigned memory = message->space == IR_SPACE_LOCAL     ? MACHINE_MEMORY_LOCAL
                      : message->space == IR_SPACE_PRIVATE ? MACHINE_MEMORY_PRIVATE
                                                           : MACHINE_MEMORY_GLOBAL;
    if (message->is_volatile || message->opcode == IR_ATOMIC)
        send->writes = memory | MACHINE_MEMORY_SHARED;
    else if (ir_has(message, IR_EFFECT))
        send->writes = memory;
    else if (!message->invariant)
        send->reads = memory;
}

bool select_is_block_load(const struct ir_instruction *message)
{
    return message->opcode == IR_LOAD && message->uniform && message->components % 4 == 0 &&
           message->space != IR_SPACE_LOCAL;
}

/* The lanes that the message's layout has room for. */
unsigned select_message_lanes(const struct selector *selector, const struct ir_instruction *message)
{
    bool only_eight = message->uniform || message->opcode == IR_TYPED_WRITE ||
                      (message->opcode == IR_ATOMIC && message->space == IR_SPACE_GLOBAL);
    return only_eight ? 8 : selector->half_lanes;
}

static bool uses_sampler(const struct ir_instruction *message)
{
    return message->opcode == IR_SAMPLE || message->opcode == IR_FETCH;
}

struct message_part select_message_part(const struct selector *selector,
                                        const struct ir_instruction *message, unsigned part)
{
    if (message->opcode >= IR_BLOCK_READ && message->opcode <= IR_MEDIA_WRITE)
        return (struct message_part){0};
    bool is_split = selector->payloads[message->number].is_split;
    unsigned addresses = !uses_sampler(message) || is_split;
    struct message_part result = {
        .first = part ? addresses : 0,
        .count = part ? message->source_count - addresses : addresses,
        .offset = is_split && !part ? GEN_REGISTER_BYTES : 0,
    };
    if (select_is_block_load(message)) {
        result.slot_bytes = GEN_REGISTER_BYTES;
        result.offset = message->space == IR_SPACE_GLOBAL ? 0 : 8;
    } else if (result.count) {
        result.slot_bytes = select_message_lanes(selector, message) *
                            MAX(ir_size(message->sources[result.first].type), 4);
    }
    return result;
}

static struct machine_operand lanes_of(struct selector *selector, struct ir_operand operand)
{
    return machine_from_lane(select_source(selector, operand, selector->first_lane / 16),
                             selector->first_lane % 16);
}

static struct machine_operand fill_part(struct selector *selector,
                                        const struct ir_instruction *message, unsigned which,
                                        unsigned *bytes)
{
    struct message_part part = select_message_part(selector, message, which);
    const struct ir_operand *sources = message->sources + part.first;
    uint32_t payload = selector->payloads[message->number].registers[which];
    *bytes = part.count * part.slot_bytes;
    if (!payload)
        return part.count ? lanes_of(selector, sources[0]) : MACHINE_NOTHING;
    payload += selector->first_lane / selector->lanes;
    for (unsigned i = 0; i < part.count && !selector->payloads[message->number].is_shared; i++) {
        if (sources[i].is_value && selector->locations[sources[i].value->number].in_eights)
            continue;
        enum gen_type type = ir_size(sources[i].type) == 8 ? GEN_TYPE_UQ : GEN_TYPE_UD;
        select_move(selector, machine_virtual(payload, part.offset + i * part.slot_bytes, type, 1),
                    lanes_of(selector, sources[i]));
    }
    return machine_virtual(payload, 0, GEN_TYPE_UD, 1);
}

/* The two parts of a message may not overlap, as they do when the address is among the data. */
static void keep_apart(struct selector *selector, struct machine_operand operands[3],
                       const unsigned bytes[3])
{
    struct machine_operand address = operands[1], data = operands[2];
    if (!bytes[1] || !bytes[2] || address.number != data.number ||
        address.offset >= data.offset + bytes[2] || data.offset >= address.offset + bytes[1])
        return;
    enum gen_type type = bytes[1] == 8 * selector->lanes ? GEN_TYPE_UQ : GEN_TYPE_UD;
    operands[1] = select_temporary(selector, bytes[1], type);
    EMIT(selector, GEN_OP_MOV, operands[1], machine_view(address, type, 0, 1));
}

static uint32_t data_descriptor(const struct ir_instruction *message, unsigned lanes,
                                enum gen_sfid *target)
{
    bool writes = message->opcode == IR_STORE, a64 = message->space == IR_SPACE_GLOBAL;
    unsigned size = ir_size(writes ? message->sources[1].type : message->type);
    unsigned count = writes ? message->source_count - 1 : message->components;
    if (size == 4 && message->alignment == 4) {
        static const uint8_t types[2][2] = {
            {GEN_DATA1_UNTYPED_READ, GEN_DATA1_UNTYPED_WRITE},
            {GEN_DATA1_A64_UNTYPED_READ, GEN_DATA1_A64_UNTYPED_WRITE},
        };
        return gen_desc(GEN_DESC_DATA_TYPE, types[a64][writes]) |
               gen_desc(GEN_DESC_DISABLED_COMPONENTS, 0xf << count) |
               gen_desc(GEN_DESC_UNTYPED_SIMD,
                        lanes == 16 ? GEN_UNTYPED_SIMD16 : GEN_UNTYPED_SIMD8);
    }
    uint32_t descriptor = gen_desc(GEN_DESC_SCATTERED_COUNT, log2_of(size));
    if (a64)
        return descriptor | gen_desc(GEN_DESC_A64_SCATTERED_ELEMENT, GEN_A64_BYTE) |
               gen_desc(GEN_DESC_A64_SCATTERED_SIMD16, lanes == 16) |
               gen_desc(GEN_DESC_DATA_TYPE,
                        writes ? GEN_DATA1_A64_SCATTERED_WRITE : GEN_DATA1_A64_SCATTERED_READ);
    *target = GEN_SFID_DATA0;
    return descriptor | gen_desc(GEN_DESC_SCATTERED_SIMD16, lanes == 16) |
           gen_desc(GEN_DESC_DATA_TYPE,
                    writes ? GEN_DATA0_BYTE_SCATTERED_WRITE : GEN_DATA0_BYTE_SCATTERED_READ);
}

static uint32_t atomic_descriptor(const struct ir_instruction *message, unsigned lanes)
{
    static const uint8_t operations[] = {
        [IR_ATOMIC_EXCHANGE] = GEN_ATOMIC_EXCHANGE,
        [IR_ATOMIC_ADD] = GEN_ATOMIC_ADD,
        [IR_ATOMIC_SUBTRACT] = GEN_ATOMIC_SUBTRACT,
        [IR_ATOMIC_AND] = GEN_ATOMIC_AND,
        [IR_ATOMIC_OR] = GEN_ATOMIC_OR,
        [IR_ATOMIC_XOR] = GEN_ATOMIC_XOR,
        [IR_ATOMIC_SIGNED_MINIMUM] = GEN_ATOMIC_SIGNED_MIN,
        [IR_ATOMIC_SIGNED_MAXIMUM] = GEN_ATOMIC_SIGNED_MAX,
        [IR_ATOMIC_UNSIGNED_MINIMUM] = GEN_ATOMIC_UNSIGNED_MIN,
        [IR_ATOMIC_UNSIGNED_MAXIMUM] = GEN_ATOMIC_UNSIGNED_MAX,
        [IR_ATOMIC_INCREMENT] = GEN_ATOMIC_INCREMENT,
        [IR_ATOMIC_DECREMENT] = GEN_ATOMIC_DECREMENT,
        [IR_ATOMIC_COMPARE_EXCHANGE] = GEN_ATOMIC_COMPARE_EXCHANGE,
    };
    uint32_t descriptor = gen_desc(GEN_DESC_ATOMIC_OPERATION, operations[message->index]) |
                          gen_desc(GEN_DESC_ATOMIC_RETURNS, message->use_count > 0);
    if (message->space == IR_SPACE_GLOBAL)
        return descriptor | gen_desc(GEN_DESC_DATA_TYPE, GEN_DATA1_A64_ATOMIC) |
               gen_desc(GEN_DESC_A64_ATOMIC_QWORD, ir_size(message->type) == 8);
    return descriptor | gen_desc(GEN_DESC_DATA_TYPE, GEN_DATA1_UNTYPED_ATOMIC) |
           gen_desc(GEN_DESC_ATOMIC_SIMD8, lanes == 8);
}

static uint32_t describe(const struct ir_instruction *message, unsigned lanes,
                         enum gen_sfid *target)
{
    *target = uses_sampler(message) ? GEN_SFID_SAMPLER : GEN_SFID_DATA1;
    if (uses_sampler(message))
        return gen_desc(GEN_DESC_HEADER, 1) | gen_desc(GEN_DESC_SAMPLER_INDEX, message->index) |
               gen_desc(GEN_DESC_SAMPLER_HALF_RETURN, message->type == IR_F16) |
               gen_desc(GEN_DESC_SAMPLER_SIMD,
                        lanes == 16 ? GEN_SAMPLER_SIMD16 : GEN_SAMPLER_SIMD8) |
               gen_desc(GEN_DESC_SAMPLER_TYPE,
                        message->opcode == IR_SAMPLE ? GEN_SAMPLER_SAMPLE_LZ : GEN_SAMPLER_LOAD_LZ);
    if (message->opcode == IR_TYPED_WRITE)
        return gen_desc(GEN_DESC_DATA_TYPE, GEN_DATA1_TYPED_WRITE) |
               gen_desc(GEN_DESC_TYPED_SLOTS, GEN_TYPED_LOW_SLOTS);
    if (message->opcode == IR_ATOMIC)
        return atomic_descriptor(message, lanes);
    if (!select_is_block_load(message))
        return data_descriptor(message, lanes, target);
    if (message->space != IR_SPACE_GLOBAL)
        *target = GEN_SFID_DATA0;
    return select_block_descriptor(message, 4 * message->components);
}

/* A write goes through the data port, and could overtake a read that the sampler has yet to make.
 */
static void await_texels(struct selector *selector, struct machine_operand texels)
{
    select_unmasked(selector, 1);
    EMIT(selector, GEN_OP_MOV, machine_null(GEN_TYPE_UD), machine_view(texels, GEN_TYPE_UD, 0, 0))
        ->reads = MACHINE_MEMORY_GLOBAL;
}

/* Puts the header before the first part of a sampler's message. */
static void add_header(struct selector *selector, const struct ir_instruction *message,
                       struct machine_operand *part, unsigned *bytes)
{
    struct payload payload = selector->payloads[message->number];
    struct machine_operand header =
        machine_virtual(selector->sampler_headers[message->components - 1], 0, GEN_TYPE_UD, 1);
    *bytes += GEN_REGISTER_BYTES;
    if (!payload.is_split) {
        *part = header;
    } else if (!payload.is_shared) {
        struct machine_instruction *copy = EMIT(selector, GEN_OP_MOV, *part, header);
        copy->lanes = 8;
        copy->first_lane = 0;
        copy->no_mask = true;
    }
}

void select_message(struct selector *selector, struct ir_instruction *message)
{
    unsigned lanes = select_message_lanes(selector, message);
    enum gen_sfid target;
    uint32_t descriptor = describe(message, lanes, &target) | select_surface(message);
    bool returns = message->type != IR_VOID && (message->use_count || message->opcode != IR_ATOMIC);
    for (unsigned lane = 0; lane < (message->uniform ? 1 : selector->width); lane += lanes) {
        selector->lanes = message->uniform ? 1 : lanes;
        selector->first_lane = lane;
        selector->no_mask = message->uniform;
        struct machine_operand operands[3] = {0};
        unsigned bytes[3] = {0};
        operands[1] = fill_part(selector, message, 0, &bytes[1]);
        operands[2] = fill_part(selector, message, 1, &bytes[2]);
        keep_apart(selector, operands, bytes);
        if (returns) {
            operands[0] =
                machine_from_lane(select_destination(selector, message, lane / 16), lane % 16);
            bytes[0] = message->components * MAX(message->lane_bytes * lanes, GEN_REGISTER_BYTES);
        }
        if (uses_sampler(message)) {
            add_header(selector, message, &operands[1], &bytes[1]);
        } else if (select_is_block_load(message)) {
            bytes[0] = 4 * message->components;
            select_unmasked(selector, bytes[0] > GEN_REGISTER_BYTES ? 16 : 8);
        }
        select_order(select_send(selector, target, descriptor, operands, bytes), message);
        if (message->opcode == IR_FETCH && selector->source->context->options->rewrites_images)
            await_texels(selector, operands[0]);
    }
}
