/* Selection of the messages that move one block for the whole thread. Their addresses come from
 * lane 0, and their data is each component's lanes in turn. */
#include "compiler/backend/machine/select.h"

#define MEDIA_BLOCK_WIDTH 32

uint32_t select_block_descriptor(const struct ir_instruction *message, unsigned bytes)
{
    bool writes = message->opcode == IR_BLOCK_WRITE;
    uint32_t descriptor =
        gen_desc(GEN_DESC_HEADER, 1) |
        gen_desc(GEN_DESC_BLOCK_SIZE,
                 bytes == 16 ? GEN_BLOCK_1_OWORD_LOW : GEN_BLOCK_2_OWORDS + log2_of(bytes / 32));
    if (message->space != IR_SPACE_GLOBAL)
        return descriptor | gen_desc(GEN_DESC_DATA_TYPE, writes ? GEN_DATA0_BLOCK_WRITE
                                                                : GEN_DATA0_UNALIGNED_BLOCK_READ);
    if (writes)
        return descriptor | gen_desc(GEN_DESC_DATA_TYPE, GEN_DATA1_A64_BLOCK_WRITE);
    return descriptor | gen_desc(GEN_DESC_DATA_TYPE, GEN_DATA1_A64_BLOCK_READ) |
           gen_desc(GEN_DESC_A64_BLOCK_KIND, GEN_A64_BLOCK_UNALIGNED);
}

static struct machine_operand lane_zero(struct selector *selector, struct ir_operand operand)
{
    struct machine_operand source = select_source(selector, operand, 0);
    source.stride = 0;
    return source;
}

/* Lays out `lanes` lanes of each of the sources from `first` on, one after the other. */
static struct machine_operand collect_rows(struct selector *selector,
                                           const struct ir_instruction *message, unsigned first,
                                           unsigned first_lane, unsigned lanes)
{
    enum gen_type type = select_type(message->sources[first].type);
    unsigned rows = message->source_count - first;
    struct machine_operand data = select_temporary(
        selector, MAX(rows * lanes * gen_type_size(type), GEN_REGISTER_BYTES), type);
    for (unsigned row = 0; row < rows; row++) {
        for (unsigned lane = 0; lane < lanes; lane += 16) {
            unsigned from = first_lane + lane;
            select_unmasked(selector, MIN(lanes, 16));
            EMIT(selector, GEN_OP_MOV, machine_from_lane(data, row * lanes + lane),
                 machine_from_lane(
                     select_source(selector, message->sources[first + row], from / 16), from % 16));
        }
    }
    return data;
}

void select_block_message(struct selector *selector, struct ir_instruction *message)
{
    bool writes = message->opcode == IR_BLOCK_WRITE, a64 = message->space == IR_SPACE_GLOBAL;
    unsigned size =
        selector->width * (writes ? (message->source_count - 1) * ir_size(message->sources[1].type)
                                  : message->components * ir_size(message->type));
    struct machine_operand address = lane_zero(selector, message->sources[0]);
    struct machine_operand header = select_temporary(selector, GEN_REGISTER_BYTES, address.type);
    struct machine_operand field = machine_view(header, address.type, a64 ? 0 : 8, 1);
    select_unmasked(selector, 1);
    if (!writes || a64)
        EMIT(selector, GEN_OP_MOV, field, address);
    else if (address.file == MACHINE_IMMEDIATE) /* a write to a surface counts owords */
        EMIT(selector, GEN_OP_MOV, field, machine_immediate(GEN_TYPE_UD, address.bits >> 4));
    else
        EMIT(selector, GEN_OP_SHR, field, address, machine_immediate(GEN_TYPE_UD, 4));

    struct machine_operand operands[3] = {MACHINE_NOTHING, header};
    unsigned bytes[3] = {0, GEN_REGISTER_BYTES};
    operands[2 * writes] = writes ? collect_rows(selector, message, 1, 0, selector->width)
                                  : select_destination(selector, message, 0);
    bytes[2 * writes] = size;
    select_unmasked(selector, size > GEN_REGISTER_BYTES ? 16 : 8);
    select_order(select_send(selector, a64 ? GEN_SFID_DATA1 : GEN_SFID_DATA0,
                             select_block_descriptor(message, size) | select_surface(message),
                             operands, bytes),
                 message);
}

static struct machine_operand media_header(struct selector *selector,
                                           const struct ir_instruction *message, unsigned column,
                                           unsigned width, unsigned rows)
{
    struct machine_operand header = select_temporary(selector, GEN_REGISTER_BYTES, GEN_TYPE_UD);
    struct machine_operand x = lane_zero(selector, message->sources[0]);
    select_unmasked(selector, 8);
    EMIT(selector, GEN_OP_MOV, header, machine_view(select_header_dword(0), GEN_TYPE_UD, 0, 1));
    select_unmasked(selector, 1);
    if (x.file == MACHINE_IMMEDIATE)
        EMIT(selector, GEN_OP_MOV, header,
             machine_immediate(GEN_TYPE_UD, (uint32_t)(x.bits + column)));
    else
        EMIT(selector, GEN_OP_ADD, header, x, machine_immediate(GEN_TYPE_UD, column));
    EMIT(selector, GEN_OP_MOV, machine_from_lane(header, 1),
         lane_zero(selector, message->sources[1]));
    EMIT(selector, GEN_OP_MOV, machine_from_lane(header, 2),
         machine_immediate(GEN_TYPE_UD, (rows - 1) << 16 | (width - 1)));
    return header;
}

/* A row wider than a message takes is moved in columns. */
void select_media_message(struct selector *selector, struct ir_instruction *message)
{
    bool writes = message->opcode == IR_MEDIA_WRITE;
    unsigned size = ir_size(writes ? message->sources[2].type : message->type);
    unsigned rows = writes ? message->source_count - 2 : message->components;
    unsigned row_bytes = size * selector->width, width = MIN(row_bytes, MEDIA_BLOCK_WIDTH);
    uint32_t descriptor = gen_desc(GEN_DESC_HEADER, 1) | message->surface |
                          gen_desc(GEN_DESC_DATA_TYPE, writes ? GEN_DATA1_MEDIA_BLOCK_WRITE
                                                              : GEN_DATA1_MEDIA_BLOCK_READ);
    for (unsigned column = 0; column < row_bytes; column += width) {
        struct machine_operand operands[3] = {MACHINE_NOTHING,
                                              media_header(selector, message, column, width, rows)};
        unsigned bytes[3] = {0, GEN_REGISTER_BYTES};
        bool in_place = width == row_bytes || rows == 1;
        bytes[2 * writes] = rows * width;
        if (writes)
            operands[2] = collect_rows(selector, message, 2, column / size, width / size);
        else if (in_place)
            operands[0] =
                machine_from_lane(select_destination(selector, message, 0), column / size);
        else
            operands[0] = select_temporary(selector, rows * width, GEN_TYPE_UD);
        select_unmasked(selector, 8);
        select_order(select_send(selector, GEN_SFID_DATA1, descriptor, operands, bytes), message);
        for (unsigned row = 0; !writes && !in_place && row < rows; row++)
            EMIT(selector, GEN_OP_MOV,
                 machine_view(select_destination(selector, message, 0), GEN_TYPE_UD,
                              row * row_bytes + column, 1),
                 machine_from_lane(operands[0], 8 * row));
    }
}
