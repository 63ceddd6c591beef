/* Moves what does not change in a loop to the block before it. A value per lane costs registers
 * for the whole loop, so it moves only if every iteration computes it. */
#include "compiler/backend/ssa/passes.h"

static bool can_leave(const struct ir_instruction *instruction, const struct ir_loop *loop)
{
    if (!instruction->uniform && !ir_dominates(instruction->block, loop->latch))
        return false;
    IR_FOR_SOURCES (source, instruction) {
        if (source->is_value && ir_loop_contains(loop, source->value->block))
            return false;
    }
    return true;
}

void ir_hoist(struct ir_function *function)
{
    IR_FOR_BLOCKS (block, function) {
        if (!block->loop)
            continue;
        IR_FOR_INSTRUCTIONS (instruction, block) {
            while (ir_has(instruction, IR_PURE) && instruction->block->loop &&
                   can_leave(instruction, instruction->block->loop)) {
                struct ir_builder builder =
                    ir_at_end(function, instruction->block->loop->header->predecessors[0]);
                ir_move(&builder, instruction);
            }
        }
    }
}
