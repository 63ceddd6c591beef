/* Tells whether private memory would be better in scratch, though it fits the registers. There, an
 * element that each lane picks for itself takes as long as nine plain instructions to read or
 * write. That is worth it for stacks, heaps and sorts, which wait for each element in turn. It is
 * not for tables that the lanes only read, nor for tallies: elements updated in place, or flags and
 * characters that are written. */
#include "compiler/backend/ssa/passes.h"

#define INDEXED_INSTRUCTIONS 9
#define MAX_STEPS 3 /* from the read to the write */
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

bool ir_prefers_scratch(const struct ir_function *function)
{
    uint64_t reads = 0, writes = 0, updates = 0, others = 0;
    IR_FOR_BLOCKS (block, function) {
        unsigned weight = 1u << 3 * MIN(ir_loop_depth(block), MAX_DEPTH);
        IR_FOR_INSTRUCTIONS (at, block) {
            if (!ir_is_private_move(at) || ir_is_uniform(at->sources[0])) {
                others += at->uniform ? 0 : weight;
                continue;
            }
            *(at->opcode == IR_PRIVATE_READ ? &reads : &writes) += weight;
            updates += is_update(at) ? weight : 0;
        }
    }
    /* They must be half of the indexed moves, and a fifth of all the work. */
    uint64_t suited = writes ? 2 * updates : reads;
    return 2 * suited >= reads + writes && 4 * INDEXED_INSTRUCTIONS * suited > others;
}
