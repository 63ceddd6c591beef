/* Checks the invariants that ir.h states, so that a broken one is blamed on the pass that broke it.
 */
#include "compiler/backend/ssa/ir.h"

static const char *check_source(const struct ir_function *function,
                                const struct ir_instruction *user, const struct ir_operand *source,
                                const unsigned *positions)
{
    if (!source->is_value)
        return ir_is_modified(*source) ? "an immediate has a modifier" : NULL;
    const struct ir_instruction *value = source->value;
    if (!positions[value->number])
        return "a source was removed";
    if (!ir_dominates(value->block, ir_use_block(user, source)) ||
        (user->opcode != IR_PHI && positions[value->number] >= positions[user->number]))
        return "a source does not dominate its use";
    if (source->component >= value->components ||
        source->offset + ir_size(source->type) > ir_size(value->type) ||
        source->offset % ir_size(source->type))
        return "a source is not an aligned part of its value";
    if ((source->type == IR_BOOL) != (value->type == IR_BOOL))
        return "a boolean is mixed with data";
    if (function->knows_uniformity && user->uniform && !value->uniform && ir_has(user, IR_PURE))
        return "a uniform value has a varying source";
    if (!ir_reaches(*source, ir_use_block(user, source)))
        return "a uniform or boolean value leaves a divergent loop";
    return NULL;
}

static const char *check_instruction(const struct ir_function *function,
                                     const struct ir_instruction *instruction,
                                     const unsigned *positions)
{
    const struct ir_block *block = instruction->block;
    if (instruction->opcode == IR_PHI) {
        if (instruction->previous && instruction->previous->opcode != IR_PHI)
            return "a phi is not at the start of its block";
        if (instruction->source_count != block->predecessor_count)
            return "a phi does not match its predecessors";
    }
    if ((instruction->opcode == IR_BRANCH) != (!instruction->next && block->successor_count == 2))
        return "a branch does not match its successors";
    IR_FOR_SOURCES (source, instruction) {
        const char *fault = check_source(function, instruction, source, positions);
        if (fault)
            return fault;
    }
    return NULL;
}

static const char *check_edges(const struct ir_block *block)
{
    for (unsigned i = 0; i < block->successor_count; i++) {
        const struct ir_block *target = block->successors[i];
        bool closes_loop =
            block->loop && block->loop->latch == block && block->loop->header == target;
        if (target->index <= block->index && !closes_loop)
            return "an edge goes backwards";
    }
    return NULL;
}

void ir_validate(const struct ir_function *function, const char *pass)
{
    unsigned *positions = ALLOCATE(function->context, unsigned, function->value_count);
    unsigned count = 0;
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (instruction, block)
            positions[instruction->number] = ++count;
    }
    IR_FOR_BLOCKS (block, function) {
        const char *fault = check_edges(block);
        if (fault)
            context_fail(function->context, "after %s, in b%u: %s", pass, block->index, fault);
        IR_FOR_INSTRUCTIONS (instruction, block) {
            fault = check_instruction(function, instruction, positions);
            if (fault)
                context_fail(function->context, "after %s, at a %s in b%u: %s", pass,
                             ir_opcodes[instruction->opcode].name, block->index, fault);
        }
    }
    context_release(function->context, positions);
}
