/* Tells whether private memory mostly holds tallies: elements that each lane picks for itself and
 * updates in place, as in a histogram, or flags and characters that it writes. In the registers
 * each write takes a move for every lane. In scratch it is a message that nothing waits for. */
#include "compiler/backend/ssa/passes.h"

#define UPDATE_INSTRUCTIONS 18 /* what one costs in the registers, in plain ones */
#define MAX_STEPS 3            /* from the read to the write */
#define MAX_DEPTH 6

static bool comes_from_place(struct ir_operand data, const struct ir_instruction *write,
                             unsigned steps)
{
    if (!data.is_value)
        return false;
    const struct ir_instruction *value = data.value;
    if (value->opcode == IR_PRIVATE_READ)
        return value->index == write->index && ir_same(value->sources[0], write->sources[0]);
    if (!steps || !ir_has(value, IR_PURE) || value->type == IR_BOOL)
        return false;
    IR_FOR_SOURCES (source, value) {
        if (comes_from_place(*source, write, steps - 1))
            return true;
    }
    return false;
}

static bool is_update(const struct ir_instruction *move)
{
    return move->opcode == IR_PRIVATE_WRITE &&
           (ir_size(move->sources[2].type) < 4 ||
            comes_from_place(move->sources[2], move, MAX_STEPS));
}

bool ir_keeps_tallies(const struct ir_function *function)
{
    uint64_t updates = 0, indexed = 0, others = 0;
    IR_FOR_BLOCKS (block, function) {
        unsigned weight = 1u << 3 * MIN(ir_loop_depth(block), MAX_DEPTH);
        IR_FOR_INSTRUCTIONS (at, block) {
            if (!ir_is_private_move(at) || ir_is_uniform(at->sources[0])) {
                others += at->uniform ? 0 : weight;
                continue;
            }
            indexed += weight;
            updates += is_update(at) ? weight : 0;
        }
    }
    /* With their reads they are half of the indexed moves, and a fifth of all the work. */
    return 4 * updates >= indexed && 4 * UPDATE_INSTRUCTIONS * updates > others;
}
