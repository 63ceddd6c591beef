/* Starts a read of unchanging memory ahead of the branches and loops that it would follow in any
 * case, so that they hide its latency. It takes along the few operations that make its address, and
 * moves only while the registers have room to spare. Needs ordered numbers, and leaves them so. */
#include "compiler/backend/ssa/passes.h"

#define ROOM (80 * 32) /* in bytes; the rest of the registers is the scheduler's */
#define MAX_DEPTH 4

/* For each block, whether it runs whenever its dominator does: no jump from there on passes it. */
static bool *find_followers(const struct ir_function *function)
{
    bool *follows = ALLOCATE(function->context, bool, function->block_count);
    struct jump {
        unsigned from, to;
    } *jumps = ALLOCATE(function->context, struct jump, 2 * function->block_count);
    unsigned count = 0;
    IR_FOR_BLOCKS (block, function) {
        while (count && jumps[count - 1].to <= block->index)
            count--;
        const struct ir_block *above = block->dominator;
        follows[block->index] =
            above && above->loop == block->loop && (!count || jumps[count - 1].from < above->index);
        for (unsigned i = 0; i < block->successor_count; i++)
            jumps[count++] = (struct jump){block->index, block->successors[i]->index};
    }
    return follows;
}

static bool is_below(struct ir_operand operand, const struct ir_block *block)
{
    return operand.is_value && !ir_dominates(operand.value->block, block);
}

static bool is_simple(const struct ir_instruction *value)
{
    return ir_has(value, IR_PURE) && value->type != IR_BOOL && !ir_uses_accumulator(value) &&
           !(value->previous && ir_is_low_half(value, value->previous));
}

static bool can_raise(const struct ir_instruction *value, const struct ir_block *to, unsigned depth)
{
    IR_FOR_SOURCES (source, value) {
        if (is_below(*source, to) &&
            !(depth && source->value->block->loop == to->loop && is_simple(source->value) &&
              can_raise(source->value, to, depth - 1)))
            return false;
    }
    return true;
}

/* Returns the bytes per lane that may now live longer. */
static unsigned raise_to(struct ir_builder *builder, struct ir_instruction *value)
{
    unsigned bytes = value->uniform ? 0 : value->components * value->lane_bytes;
    IR_FOR_SOURCES (source, value) {
        if (!is_below(*source, builder->block))
            continue;
        unsigned more = raise_to(builder, source->value);
        bytes += more - (source->value->use_count == 1 && more ? source->value->lane_bytes : 0);
    }
    ir_move(builder, value);
    return bytes;
}

static bool is_slow_read(const struct ir_instruction *value)
{
    return (value->opcode == IR_LOAD || value->opcode == IR_SAMPLE) && value->invariant &&
           !value->is_volatile && !value->uniform;
}

void ir_raise(struct ir_function *function)
{
    const bool *follows = find_followers(function);
    unsigned width = 0, pressure = 0;
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (read, block) {
            struct ir_block *top = block;
            while (is_slow_read(read) && pressure < ROOM && follows[top->index] &&
                   can_raise(read, top->dominator, MAX_DEPTH))
                top = top->dominator;
            if (top == block)
                continue;
            if (!width) {
                width = ir_choose_width(function);
                pressure = ir_pressure(function, width);
            }
            struct ir_builder builder = ir_at_end(function, top);
            if (pressure + read->components * read->lane_bytes * width <= ROOM)
                pressure += raise_to(&builder, read) * width;
            else
                pressure = ROOM;
        }
    }
    if (width)
        ir_renumber(function);
}
