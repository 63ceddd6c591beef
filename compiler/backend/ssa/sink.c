/* Moves computations later. One that is needed only under a condition goes into the block that
 * needs it. The step of a loop's variable goes to the loop's end, past the uses of the old value,
 * so that the two can share a register. A comparison goes next to its user if others lie between.
 * A variable that hands its value on to another goes after that one, as their copies then do.
 */
#include "compiler/backend/ssa/passes.h"

#define FEWEST_FLAGS 2 /* at SIMD32 */
#define MAX_CHAIN 8
#define MAX_DISTANCE 48 /* over which a comparison's sources are kept alive for it */

/* A block that always follows `from` gains nothing, and would lose the chance to hide latency. */
static bool is_conditional(const struct ir_block *from, const struct ir_block *to)
{
    for (; to != from; to = to->dominator) {
        if (to->predecessor_count == 1 && to->predecessors[0]->successor_count == 2 &&
            to->predecessors[0]->loop == to->loop)
            return true;
    }
    return false;
}

static bool can_sink(const struct ir_instruction *value)
{
    bool reads = value->opcode == IR_LOAD || value->opcode == IR_SAMPLE;
    return ir_has(value, IR_PURE) || (reads && value->invariant && !value->is_volatile);
}

static void note_use(struct ir_block **needed_in, struct ir_operand source, struct ir_block *block)
{
    if (!source.is_value)
        return;
    struct ir_block **known = &needed_in[source.value->number];
    while (*known && !ir_dominates(block, *known))
        block = block->dominator;
    *known = block;
}

static void sink_into_branches(struct ir_function *function)
{
    struct ir_block **needed_in =
        ALLOCATE(function->context, struct ir_block *, function->value_count);
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_PHIS (phi, block) {
            IR_FOR_SOURCES (source, phi)
                note_use(needed_in, *source, ir_use_block(phi, source));
        }
    }
    for (unsigned i = function->block_count; i--;) {
        struct ir_block *block = function->blocks[i];
        for (struct ir_instruction *at = block->last, *previous; at && at->opcode != IR_PHI;
             at = previous) {
            previous = at->previous;
            struct ir_block *target = can_sink(at) ? needed_in[at->number] : NULL;
            while (target && target != block && target->loop != block->loop)
                target = target->dominator;
            if (target && target != block &&
                (at->type == IR_BOOL || is_conditional(block, target))) {
                struct ir_builder builder = {function, target, target->first, NULL};
                while (builder.before && builder.before->opcode == IR_PHI)
                    builder.before = builder.before->next;
                ir_move(&builder, at);
            }
            IR_FOR_SOURCES (source, at)
                note_use(needed_in, *source, ir_latest_block(at, source));
        }
    }
    context_release(function->context, (void *)needed_in);
}

static void sink_step(struct ir_function *function, struct ir_instruction *phi)
{
    struct ir_block *latch = phi->block->loop->latch;
    struct ir_instruction *step = phi->sources[1].is_value ? phi->sources[1].value : NULL;
    if (!step || step->use_count != 1 || !ir_has(step, IR_PURE) ||
        step->block->loop != latch->loop ||
        (step->previous && ir_is_low_half(step, step->previous)))
        return;
    IR_FOR_SOURCES (source, step) {
        if (!ir_is_uniform(*source) && source->value != phi)
            return;
    }
    struct ir_builder builder = ir_at_end(function, latch);
    ir_move(&builder, step);
}

/* The other variable of its loop whose value a phi takes next, or null. */
static struct ir_instruction *giver_of(const struct ir_instruction *phi)
{
    struct ir_instruction *next = phi->sources[1].is_value ? phi->sources[1].value : NULL;
    return next && next != phi && next->opcode == IR_PHI && next->block == phi->block ? next : NULL;
}

/* Each chain of givers goes to the front, ahead of any earlier one that it leads into. */
static void order_variables(struct ir_function *function, struct ir_block *header, bool *placed)
{
    unsigned count = 0;
    IR_FOR_PHIS (phi, header)
        count++;
    struct ir_instruction **phis = ALLOCATE(function->context, struct ir_instruction *, count);
    count = 0;
    IR_FOR_PHIS (phi, header)
        phis[count++] = phi;
    while (count--) {
        struct ir_instruction *previous = NULL;
        for (struct ir_instruction *phi = phis[count]; phi && !placed[phi->number];
             phi = giver_of(phi)) {
            struct ir_instruction *next = previous ? previous->next : header->first;
            if (next != phi)
                ir_move(&(struct ir_builder){function, header, next, NULL}, phi);
            placed[phi->number] = true;
            previous = phi;
        }
    }
    context_release(function->context, (void *)phis);
}

/* A boolean that outlives too many others loses its flag, and must be saved and loaded again. */
static bool would_lose_flag(const struct ir_instruction *comparison,
                            const struct ir_instruction *user)
{
    unsigned others = 0, distance = 0;
    for (const struct ir_instruction *at = comparison->next; at != user; at = at->next) {
        if (++distance > MAX_DISTANCE)
            return false;
        others += ir_is_comparison(at);
    }
    return others >= FEWEST_FLAGS;
}

/* A comparison that moves takes along those that it is chained to. */
static void gather_comparisons(struct ir_function *function, struct ir_instruction *user,
                               unsigned depth)
{
    IR_FOR_SOURCES (source, user) {
        struct ir_instruction *value = source->is_value ? source->value : NULL;
        if (!value || !ir_is_comparison(value) || value->type != IR_BOOL || value->use_count != 1 ||
            value->block != user->block || !would_lose_flag(value, user))
            continue;
        struct ir_builder builder = ir_ahead_of(function, user);
        struct ir_instruction *before = value->previous;
        if (before && before == value->sources[0].value && ir_is_logic(before) &&
            before->use_count == 1)
            ir_move(&builder, before); /* it can make the test itself */
        ir_move(&builder, value);
        if (depth < MAX_CHAIN)
            gather_comparisons(function, value, depth + 1);
    }
}

void ir_sink(struct ir_function *function)
{
    sink_into_branches(function);
    bool *placed = ALLOCATE(function->context, bool, function->value_count);
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (user, block) {
            if (user->opcode != IR_PHI)
                gather_comparisons(function, user, 0);
        }
        if (!block->loop || block->loop->header != block)
            continue;
        IR_FOR_PHIS (phi, block)
            sink_step(function, phi);
        order_variables(function, block, placed);
    }
}
