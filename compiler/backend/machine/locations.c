/* Gives every value its virtual registers. Preloaded values are where the thread finds them, the
 * values of a phi share theirs, and the parts of a payload or a pack are computed in place. */
#include "compiler/backend/machine/select.h"

#include "compiler/backend/ssa/passes.h"

/* Computing a value into a payload starts the whole payload's life: only worth it from close by. */
#define PAYLOAD_DISTANCE 96

static void preload(struct selector *selector, uint32_t number, unsigned hardware_register)
{
    struct machine_register *entry = &selector->function->registers[number];
    entry->preloaded = true;
    entry->address = hardware_register * GEN_REGISTER_BYTES;
}

static void measure_thread_payload(const struct ir_function *function,
                                   struct backend_result *result)
{
    result->local_id_dimensions = 1;
    result->payload_bytes = 0;
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (value, block) {
            if (value->opcode == IR_LOCAL_ID || value->opcode == IR_FIRST_LOCAL_ID)
                result->local_id_dimensions = MAX(result->local_id_dimensions, value->index + 1);
            if (value->opcode == IR_PAYLOAD)
                result->payload_bytes =
                    MAX(result->payload_bytes, roundup(value->index + 1, GEN_REGISTER_BYTES));
        }
    }
}

/* The first virtual registers are the hardware's, one each. */
static void locate_preloaded(struct selector *selector)
{
    struct backend_result *result = selector->source->context->result;
    measure_thread_payload(selector->source, result);
    unsigned payload = 1 + result->local_id_dimensions * selector->halves;
    for (unsigned i = 0; i < payload + result->payload_bytes / GEN_REGISTER_BYTES; i++)
        preload(selector, machine_new_register(selector->function, GEN_REGISTER_BYTES), i);
    IR_FOR_BLOCKS (block, selector->source) {
        IR_FOR_INSTRUCTIONS (value, block) {
            struct location *location = &selector->locations[value->number];
            if (value->opcode == IR_HEADER)
                location->offset = 4 * value->index;
            if (value->opcode == IR_LOCAL_ID || value->opcode == IR_FIRST_LOCAL_ID)
                location->number = 1 + value->index * selector->halves;
            if (value->opcode == IR_PAYLOAD)
                *location = (struct location){.number = payload + value->index / GEN_REGISTER_BYTES,
                                              .offset = value->index % GEN_REGISTER_BYTES};
        }
    }
}

/* Responses fill whole registers, and a result that is computed from the accumulator must have the
 * accumulator's subregister (Broxton PRM vol. 6, Accumulator Registers). */
static bool starts_a_register(const struct ir_instruction *value)
{
    return ir_has(value, IR_MESSAGE) || ir_uses_accumulator(value) ||
           (value->opcode == IR_FMA && value->type == IR_F16);
}

static unsigned scalar_bytes(const struct ir_instruction *value)
{
    if (ir_is_comparison(value))
        return MAX(ir_size(value->sources[0].type), 4);
    return starts_a_register(value) ? GEN_REGISTER_BYTES : value->lane_bytes;
}

static uint32_t new_registers(struct selector *selector, unsigned count, unsigned bytes)
{
    uint32_t first = machine_new_register(selector->function, bytes);
    for (unsigned i = 1; i < count; i++)
        machine_new_register(selector->function, bytes);
    return first;
}

static struct location new_location(struct selector *selector, const struct ir_instruction *value)
{
    struct location location = {0};
    unsigned count = 1;
    if (value->opcode == IR_BLOCK_READ || value->opcode == IR_MEDIA_READ) {
        location.component_bytes = selector->width * value->lane_bytes;
        location.half_bytes = selector->half_lanes * value->lane_bytes;
    } else if (value->uniform || value->type == IR_BOOL) {
        location.component_bytes = select_is_block_load(value) ? 4 : scalar_bytes(value);
    } else {
        location.component_bytes =
            MAX(selector->half_lanes * value->lane_bytes, GEN_REGISTER_BYTES);
        count = selector->halves;
    }
    unsigned bytes = value->components * location.component_bytes;
    location.number = new_registers(
        selector, count, ir_has(value, IR_MESSAGE) ? MAX(bytes, GEN_REGISTER_BYTES) : bytes);
    return location;
}

static void locate_node(struct selector *selector, const uint32_t *representatives, uint32_t node,
                        const struct ir_instruction *value)
{
    struct location *shared = &selector->locations[representatives[node]];
    if (!shared->number)
        *shared = new_location(selector, value);
    selector->locations[node] = *shared;
    struct machine_register *entry = &selector->function->registers[shared->number];
    if (value->uniform)
        entry->bytes = MAX(entry->bytes, scalar_bytes(value));
}

static void locate_phi_values(struct selector *selector)
{
    const uint32_t *representatives = select_coalesce(selector->source);
    IR_FOR_BLOCKS (block, selector->source) {
        IR_FOR_INSTRUCTIONS (value, block) {
            if (value->opcode == IR_PHI)
                locate_node(selector, representatives,
                            selector->source->value_count + value->number, value);
            if (representatives[value->number] != value->number)
                locate_node(selector, representatives, value->number, value);
        }
    }
}

static bool can_compute_into(const struct selector *selector, const struct ir_instruction *message,
                             struct ir_operand source, unsigned offset)
{
    if (!source.is_value || source.offset)
        return false;
    const struct ir_instruction *value = source.value;
    if (selector->locations[value->number].number || ir_has(value, IR_PRELOADED) ||
        value->components > 1 || value->uniform != message->uniform ||
        value->block != message->block || message->number - value->number > PAYLOAD_DISTANCE)
        return false;
    if (value->uniform)
        return offset % GEN_REGISTER_BYTES == 0 || !starts_a_register(value);
    if (value->lane_bytes != MAX(ir_size(source.type), 4))
        return false;
    if (select_message_lanes(selector, message) != selector->half_lanes)
        return value->use_count == 1 && value->type == IR_F32 && ir_has(value, IR_MODIFIERS);
    bool may_outlive = message->source_count <= 2 && !selector->frugal;
    return (value->use_count == 1 || may_outlive) && value->opcode != IR_BLOCK_READ &&
           value->opcode != IR_MEDIA_READ;
}

static bool can_send_directly(struct ir_operand source)
{
    return !ir_is_uniform(source) && !source.offset &&
           source.value->lane_bytes == MAX(ir_size(source.type), 4);
}

/* What one message has read in order, another can send from where it lies. */
static bool can_forward(const struct selector *selector, const struct ir_instruction *message,
                        struct message_part part)
{
    const struct ir_operand *sources = message->sources + part.first;
    if (ir_is_uniform(*sources) || ir_size(sources->type) != 4 ||
        select_message_lanes(selector, message) != selector->half_lanes)
        return false;
    enum ir_opcode opcode = sources->value->opcode;
    bool in_order = opcode == IR_LOAD || opcode == IR_SAMPLE || opcode == IR_FETCH;
    for (unsigned i = 0; i < part.count && in_order; i++)
        in_order = sources[i].value == sources->value &&
                   sources[i].component == sources->component + i && can_send_directly(sources[i]);
    return in_order;
}

/* A uniform address that a phi shares is given a whole register, and is sent from there. */
static bool widen_scalar_address(struct selector *selector, const struct ir_instruction *load)
{
    struct ir_operand address = load->sources[0];
    if (load->opcode != IR_LOAD || !load->uniform || select_is_block_load(load) ||
        address.type != IR_U32 || !address.is_value || address.offset ||
        address.value->opcode != IR_PHI)
        return false;
    selector->function->registers[selector->locations[address.value->number].number].bytes =
        GEN_REGISTER_BYTES;
    return true;
}

static void locate_payload(struct selector *selector, const struct ir_instruction *message,
                           unsigned which)
{
    struct message_part part = select_message_part(selector, message, which);
    const struct ir_operand *sources = message->sources + part.first;
    bool lies_ready = part.count == 1 ? can_send_directly(*sources)
                                      : part.count && can_forward(selector, message, part);
    if (!part.count || (lies_ready && !part.offset) ||
        (!which && widen_scalar_address(selector, message)))
        return;
    unsigned slices =
        message->uniform ? 1 : selector->width / select_message_lanes(selector, message);
    unsigned header_bytes = part.offset / GEN_REGISTER_BYTES * GEN_REGISTER_BYTES;
    uint32_t first = new_registers(selector, slices, header_bytes + part.count * part.slot_bytes);
    selector->payloads[message->number].registers[which] = first;
    for (unsigned i = 0; i < part.count; i++) {
        unsigned offset = part.offset + i * part.slot_bytes;
        if (can_compute_into(selector, message, sources[i], offset))
            selector->locations[sources[i].value->number] = (struct location){
                .number = first, .offset = offset, .in_eights = slices > selector->halves};
    }
}

/* Whether v can be sent from where it lies, if u travels with the header. */
static bool can_split(const struct ir_instruction *message)
{
    const struct ir_operand *sources = message->sources;
    return message->source_count == 2 && can_send_directly(sources[1]) &&
           sources[0].value != sources[1].value;
}

static bool starts_a_column(const struct ir_instruction *message)
{
    for (const struct ir_instruction *later = message->next;
         later && later->number - message->number < PAYLOAD_DISTANCE; later = later->next) {
        if (later->opcode == message->opcode && can_split(later) &&
            ir_same(later->sources[0], message->sources[0]) &&
            !ir_same(later->sources[1], message->sources[1]))
            return true;
    }
    return false;
}

static bool has_same_payload(const struct selector *selector, const struct ir_instruction *earlier,
                             const struct ir_instruction *message)
{
    if (earlier->opcode != message->opcode || earlier->source_count != message->source_count)
        return false;
    if (selector->payloads[earlier->number].is_split)
        return can_split(message) && earlier->components == message->components &&
               ir_same(earlier->sources[0], message->sources[0]);
    for (unsigned i = 0; i < message->source_count; i++) {
        if (!ir_same(earlier->sources[i], message->sources[i]))
            return false;
    }
    return true;
}

/* Several images are often read at the same coordinates, and the texels of a stencil share their
 * rows and columns. Returns whether an earlier payload serves. */
static bool share_coordinates(struct selector *selector, const struct ir_instruction *message)
{
    if ((message->opcode != IR_SAMPLE && message->opcode != IR_FETCH) || selector->frugal)
        return false;
    struct payload *payload = &selector->payloads[message->number];
    for (const struct ir_instruction *earlier = message->previous;
         earlier && message->number - earlier->number < PAYLOAD_DISTANCE;
         earlier = earlier->previous) {
        if (has_same_payload(selector, earlier, message)) {
            *payload = selector->payloads[earlier->number];
            payload->is_shared = true;
            return true;
        }
    }
    /* A copy of the header costs less than that of a coordinate. */
    payload->is_split =
        can_split(message) &&
        (!can_compute_into(selector, message, message->sources[1], 0) || starts_a_column(message));
    return false;
}

static void locate_parts(struct selector *selector, const struct ir_instruction *pack)
{
    for (unsigned i = 0; i < pack->source_count; i++) {
        const struct ir_instruction *value = pack->sources[i].value;
        if (!ir_can_write_part(pack, i) || value->lane_bytes != pack->lane_bytes ||
            pack->number - value->number > PAYLOAD_DISTANCE)
            continue;
        if (!selector->locations[pack->number].number)
            selector->locations[pack->number] = new_location(selector, pack);
        selector->locations[value->number] = selector->locations[pack->number];
        selector->locations[value->number].offset += i * ir_size(value->type);
    }
}

/* A broadcast from a fixed lane is read where it lies, unless a phi may overwrite that. It keeps
 * all the lanes alive. */
static void locate_broadcast(struct selector *selector, const struct ir_instruction *shuffle,
                             uint32_t shared_with_phis)
{
    struct ir_operand data = shuffle->sources[0], lane = shuffle->sources[1];
    if (selector->frugal || lane.is_value || !shuffle->uniform ||
        selector->locations[data.value->number].number < shared_with_phis)
        return;
    struct machine_operand place =
        machine_from_lane(select_source(selector, data, lane.bits / 16), lane.bits % 16);
    selector->locations[shuffle->number] =
        (struct location){.number = place.number, .offset = place.offset};
}

void select_locations(struct selector *selector)
{
    struct ir_function *function = selector->source;
    selector->locations = ALLOCATE(function->context, struct location, 2 * function->value_count);
    selector->payloads = ALLOCATE(function->context, struct payload, function->value_count);
    locate_preloaded(selector);
    locate_phi_values(selector);
    uint32_t shared_with_phis = selector->function->register_count; /* those below this */
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (message, block) {
            if (!ir_has(message, IR_MESSAGE) || share_coordinates(selector, message))
                continue;
            locate_payload(selector, message, 0);
            locate_payload(selector, message, 1);
        }
        IR_FOR_INSTRUCTIONS (pack, block) {
            uint32_t number = selector->locations[pack->number].number;
            if (pack->opcode == IR_PACK && (!number || number >= shared_with_phis))
                locate_parts(selector, pack);
        }
        IR_FOR_INSTRUCTIONS (value, block) {
            struct location *location = &selector->locations[value->number];
            if (!location->number && value->opcode == IR_SHUFFLE)
                locate_broadcast(selector, value, shared_with_phis);
            if (!location->number && value->type != IR_VOID && !ir_has(value, IR_PRELOADED))
                *location = new_location(selector, value);
        }
    }
}
