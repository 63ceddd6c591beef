/* Finds the bits that are always clear in the variables of loops, such as the high half of a
 * size_t that only shrinks. It assumes that all are, and retracts until the assumption holds. */
#include "compiler/backend/ssa/passes.h"

/* After this many sweeps, a variable that still grows keeps only its alignment; then nothing. */
#define PATIENCE 2

static bool is_loop_variable(const struct ir_instruction *instruction)
{
    const struct ir_block *block = instruction->block;
    return instruction->opcode == IR_PHI && block->loop && block->loop->header == block;
}

static bool retract(struct ir_function *function, unsigned sweep)
{
    bool changed = false;
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (instruction, block) {
            if (is_loop_variable(instruction) && !sweep)
                instruction->zeros =
                    instruction->type == IR_U32 ? ~ir_possible_bits(instruction->sources[0]) : 0;
            ir_find_zeros(function, instruction);
        }
    }
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_PHIS (phi, block) {
            if (!is_loop_variable(phi))
                continue;
            uint32_t bits = ir_possible_bits(phi->sources[0]) | ir_possible_bits(phi->sources[1]);
            if (!(phi->zeros & bits))
                continue;
            bits |= ~phi->zeros;
            phi->zeros = sweep < PATIENCE ? ~bits : sweep < 2 * PATIENCE ? ~(bits | -bits) : 0;
            changed = true;
        }
    }
    return changed;
}

void ir_find_loop_bits(struct ir_function *function)
{
    bool has_loops = false;
    IR_FOR_BLOCKS (block, function)
        has_loops |= block->loop != NULL;
    for (unsigned sweep = 0; has_loops && retract(function, sweep); sweep++)
        continue;
}
