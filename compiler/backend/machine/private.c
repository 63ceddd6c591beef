/* Selection for private memory that is kept in one large register, laid out as it is in scratch. A
 * constant offset is a plain move, and any other goes through the address register. */
#include "compiler/backend/machine/select.h"

void select_private_memory(struct selector *selector)
{
    unsigned bytes = selector->source->private_register_bytes;
    if (!bytes)
        return;
    struct machine_operand memory = select_temporary(selector, bytes, GEN_TYPE_UD);
    selector->private_memory = memory.number;
    EMIT(selector, MACHINE_UNDEFINED, memory);
}

static struct machine_operand lane_offsets(struct selector *selector,
                                           const struct ir_instruction *move, unsigned half)
{
    struct machine_operand offset =
        select_source(selector, ir_view(move->sources[0], IR_U16, 0), half);
    if (ir_is_uniform(move->sources[0]))
        return offset;
    struct machine_operand sum = select_temporary(selector, GEN_REGISTER_BYTES, GEN_TYPE_UW);
    EMIT(selector, GEN_OP_ADD, sum, offset, select_source(selector, move->sources[1], half));
    return sum;
}

void select_private_move(struct selector *selector, struct ir_instruction *move)
{
    struct ir_operand offset = move->sources[0];
    bool reads = move->opcode == IR_PRIVATE_READ, per_lane = !ir_is_uniform(offset);
    enum ir_type type = reads ? move->type : move->sources[2].type;
    /* Sums in the address register wrap at 16 bits, so this may stand for a negative one. */
    uint16_t start = move->index + (offset.is_value ? 0 : offset.bits);
    if (!offset.is_value && start >= selector->source->private_register_bytes)
        start = 0; /* out of bounds, so any place will do */
    SELECT_FOR_HALVES (half, selector, false) {
        struct machine_operand place =
            machine_virtual(selector->private_memory, start, select_type(type), 4 / ir_size(type));
        if (!per_lane)
            place = machine_from_lane(place, selector->first_lane);
        struct machine_operand to = reads ? select_destination(selector, move, half) : place;
        struct machine_operand from =
            reads ? place : select_source(selector, move->sources[2], half);
        if (!offset.is_value) {
            EMIT(selector, GEN_OP_MOV, to, from);
            continue;
        }
        struct machine_operand offsets = lane_offsets(selector, move, half);
        struct machine_operand spare =
            per_lane && !reads ? select_temporary(selector, 4, GEN_TYPE_UD) : MACHINE_NOTHING;
        EMIT(selector, reads ? MACHINE_GATHER : MACHINE_SCATTER, to, from, offsets, spare);
    }
}
