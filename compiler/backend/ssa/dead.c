/* Removes what no effect depends on, cycles of phis included, and the trailing components that
 * nothing reads from a load. Leaves exact use counts, and the values numbered in order. */
#include "compiler/backend/ssa/passes.h"

static bool is_root(const struct ir_instruction *instruction)
{
    return ir_has(instruction, IR_EFFECT) || instruction->is_volatile;
}

static bool can_shrink(const struct ir_instruction *instruction)
{
    return !is_root(instruction) &&
           (instruction->opcode == IR_LOAD || instruction->opcode == IR_SAMPLE ||
            instruction->opcode == IR_FETCH);
}

/* More than four are a block, whose size is a power of two. */
static unsigned components_for(const struct ir_instruction *value, unsigned last)
{
    return last < 4 || !can_shrink(value) ? last + 1 : 2u << log2_of(last);
}

void ir_remove_dead(struct ir_function *function)
{
    struct ir_instruction **stack =
        ALLOCATE(function->context, struct ir_instruction *, function->value_count);
    unsigned depth = 0;
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (instruction, block) {
            instruction->use_count = 0;
            if (can_shrink(instruction))
                instruction->components = 1;
            if (is_root(instruction))
                stack[depth++] = instruction;
        }
    }
    while (depth) {
        struct ir_instruction *user = stack[--depth];
        IR_FOR_SOURCES (source, user) {
            if (!source->is_value)
                continue;
            struct ir_instruction *value = source->value;
            value->components = MAX(value->components, components_for(value, source->component));
            if (!value->use_count++ && !is_root(value))
                stack[depth++] = value;
        }
    }
    context_release(function->context, stack);

    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (instruction, block) {
            if (!instruction->use_count && !is_root(instruction))
                ir_remove(instruction);
        }
    }
    ir_renumber(function);
}
