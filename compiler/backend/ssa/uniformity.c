/* Finds the values that all active lanes share, and with them the branches that can be plain jumps.
 *
 * The analysis follows the way the hardware runs the blocks: in order, skipping those that no lane
 * wants. Lanes that part from the others wait at their target, a join. A jump may not pass a join
 * where lanes could be waiting, so such an edge waits too, even under a uniform condition. A phi at
 * a join varies, since its lanes arrive at different times; a loop with a waiting exit is
 * divergent. Everything starts as uniform and is demoted until nothing changes.
 *
 * Afterwards, what must outlive a divergent loop (see ir_reaches) is copied to a register per lane.
 */
#include "compiler/backend/ssa/passes.h"

static bool is_uniform_at(const struct ir_instruction *user, const struct ir_operand *source)
{
    return ir_is_uniform(*source) && ir_reaches(*source, ir_use_block(user, source));
}

static bool stays_uniform(const struct ir_instruction *instruction)
{
    if (ir_has(instruction, IR_PER_LANE | IR_PER_THREAD))
        return ir_has(instruction, IR_PER_THREAD);
    if (instruction->opcode == IR_PHI && instruction->block->is_join)
        return false;
    if (instruction->opcode == IR_SHUFFLE)
        return is_uniform_at(instruction, &instruction->sources[1]);
    IR_FOR_SOURCES (source, instruction) {
        if (!is_uniform_at(instruction, source))
            return false;
    }
    return true;
}

static bool passes_a_join(const struct ir_function *function, const struct ir_block *from,
                          const struct ir_block *to)
{
    for (unsigned i = from->index + 1; i < to->index; i++) {
        if (function->blocks[i]->is_join && function->blocks[i]->waits_from <= from->index)
            return true;
    }
    return false;
}

static void make_wait(struct ir_block *block, unsigned edge)
{
    struct ir_block *target = block->successors[edge];
    unsigned from = block->index;
    for (struct ir_loop *loop = block->loop; !ir_loop_contains(loop, target); loop = loop->parent) {
        loop->divergent = true;
        from = loop->header->index;
    }
    target->waits_from = target->is_join ? MIN(target->waits_from, from) : from;
    target->is_join = block->edge_waits[edge] = true;
}

/* At a divergent branch, it is the lanes bound for the later block that wait. */
static bool update_edges(const struct ir_function *function, struct ir_block *block)
{
    bool changed = false;
    for (unsigned i = 0; i < block->successor_count; i++) {
        const struct ir_block *target = block->successors[i];
        if (block->edge_waits[i])
            continue;
        if ((block->successor_count == 2 && !block->last->uniform &&
             target->index > block->successors[!i]->index) ||
            passes_a_join(function, block, target)) {
            make_wait(block, i);
            changed = true;
        }
    }
    return changed;
}

static bool demote(struct ir_function *function)
{
    bool changed = false;
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (instruction, block) {
            if (instruction->uniform && !stays_uniform(instruction)) {
                instruction->uniform = false;
                changed = true;
            }
        }
        changed |= update_edges(function, block);
    }
    return changed;
}

static void carry_out_of_loop(struct ir_function *function, struct ir_instruction *user,
                              struct ir_operand *source)
{
    struct ir_builder inside = ir_after(function, source->value);
    struct ir_operand whole = ir_component(source->value, source->component);
    struct ir_operand zero = ir_immediate(IR_U16, 0);
    if (source->type != IR_BOOL) {
        source->value = ir_unary(&inside, IR_COPY, whole).value;
        source->value->uniform = false;
        source->component = 0;
        return;
    }
    struct ir_operand word = ir_select(&inside, whole, ir_immediate(IR_U16, UINT16_MAX), zero);
    word.value->uniform = false;
    struct ir_builder outside = ir_ahead_of(function, user);
    source->value = ir_compare(&outside, IR_NOT_EQUAL, word, zero).value;
}

void ir_find_uniform(struct ir_function *function)
{
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (instruction, block)
            instruction->uniform = true;
    }
    while (demote(function))
        continue;
    function->knows_uniformity = true;
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (instruction, block) {
            IR_FOR_SOURCES (source, instruction) {
                if (!ir_reaches(*source, ir_use_block(instruction, source)))
                    carry_out_of_loop(function, instruction, source);
            }
        }
    }
}
