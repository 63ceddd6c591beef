/* Lowers the register pressure of a kernel that would not fit SIMD32, by computing values only when
 * they are first needed. A backward sweep picks the values for which that keeps no more bytes alive
 * than it frees; a forward one then places each, depth first, when a user asks for it. The result
 * is kept only if it is better. The scheduler later moves things up as far as the registers allow.
 * Needs use counts and ordered numbers, which serve as positions. */
#include "compiler/backend/ssa/passes.h"

#define LOOKAHEAD 3

/* A delayed user counts at the position where it will be asked for. */
struct uses {
    struct ir_block *block; /* dominates them all */
    uint32_t first, last;
    uint32_t height; /* of the value's own expression */
    bool is_waiting; /* delayed, and not yet placed */
};

struct delayer {
    struct ir_function *function;
    struct uses *uses;
    struct ir_instruction **order, **stack, **rest;
    struct ir_block **homes; /* where each instruction was */
    uint32_t *effects;       /* by position: how many instructions with effects lie before it */
    uint32_t *ends;          /* by block: the position after its last instruction */
};

static unsigned bytes_of(const struct ir_instruction *value)
{
    return value->uniform || value->type == IR_BOOL ? 0 : value->components * value->lane_bytes;
}

static bool can_move(const struct delayer *delayer, const struct ir_instruction *value, uint32_t to)
{
    if (ir_has(value, IR_PURE))
        return !ir_has(value, IR_PRELOADED) &&
               !(value->next && ir_is_low_half(value->next, value)) &&
               !(value->previous && ir_is_low_half(value, value->previous));
    bool reads =
        value->opcode == IR_LOAD || value->opcode == IR_SAMPLE || value->opcode == IR_FETCH;
    return reads && !value->is_volatile &&
           (value->invariant || delayer->effects[value->number] == delayer->effects[to]);
}

/* The bytes that must stay alive longer if `value`, and what only it needs, moves to `to`. */
static unsigned cost_of(const struct delayer *delayer, const struct ir_instruction *value,
                        uint32_t to, unsigned lookahead)
{
    unsigned cost = 0;
    IR_FOR_SOURCES (source, value) {
        const struct ir_instruction *input = source->is_value ? source->value : NULL;
        if (!input || delayer->uses[input->number].last >= to ||
            input->block->loop != value->block->loop ||
            (source > value->sources && source[-1].value == input))
            continue;
        unsigned bytes = bytes_of(input);
        if (bytes && lookahead && input->use_count == 1 && can_move(delayer, input, to))
            bytes = MIN(bytes, cost_of(delayer, input, to, lookahead - 1));
        cost += bytes;
    }
    return cost;
}

static void note_use(struct delayer *delayer, struct ir_operand source, struct ir_block *block,
                     uint32_t position)
{
    if (!source.is_value)
        return;
    struct uses *uses = &delayer->uses[source.value->number];
    uses->last = MAX(uses->last, position);
    while (uses->block && !ir_dominates(block, uses->block)) {
        block = block->dominator;
        position = delayer->ends[block->index];
    }
    uses->first = block == uses->block ? MIN(uses->first, position) : position;
    uses->block = block;
}

static void survey(struct delayer *delayer)
{
    uint32_t position = 0;
    IR_FOR_BLOCKS (block, delayer->function) {
        IR_FOR_INSTRUCTIONS (instruction, block) {
            uint32_t *height = &delayer->uses[position].height;
            IR_FOR_SOURCES (source, instruction) {
                if (source->is_value)
                    *height = MAX(*height, delayer->uses[source->value->number].height + 1);
            }
            delayer->order[position] = instruction;
            delayer->homes[position] = block;
            delayer->effects[position + 1] =
                delayer->effects[position] +
                (ir_has(instruction, IR_EFFECT) && instruction->opcode != IR_BRANCH);
            position++;
        }
        delayer->ends[block->index] = position;
    }
    IR_FOR_BLOCKS (block, delayer->function) {
        IR_FOR_PHIS (phi, block) {
            IR_FOR_SOURCES (source, phi) {
                struct ir_block *from = ir_use_block(phi, source);
                note_use(delayer, *source, from, delayer->ends[from->index]);
            }
        }
    }
}

/* Puts each delayed value at the end of its new block, in the old order. */
static void choose(struct delayer *delayer)
{
    for (uint32_t i = delayer->function->value_count; i--;) {
        struct ir_instruction *value = delayer->order[i];
        struct uses *uses = &delayer->uses[i];
        if (value->opcode == IR_PHI)
            continue;
        uses->is_waiting = uses->block && !value->uniform &&
                           uses->block->loop == value->block->loop &&
                           can_move(delayer, value, uses->first) &&
                           cost_of(delayer, value, uses->first, LOOKAHEAD) <= bytes_of(value);
        IR_FOR_SOURCES (source, value) {
            struct ir_block *latest = ir_latest_block(value, source);
            if (uses->is_waiting)
                note_use(delayer, *source, uses->block, uses->first);
            else
                note_use(delayer, *source, latest,
                         latest == value->block ? i : delayer->ends[latest->index]);
        }
    }
    for (uint32_t i = 0; i < delayer->function->value_count; i++) {
        if (delayer->uses[i].is_waiting) {
            struct ir_builder builder = ir_at_end(delayer->function, delayer->uses[i].block);
            ir_move(&builder, delayer->order[i]);
        }
    }
}

/* Moves what `user` still waits for ahead of it, the tallest expression first. */
static void place_inputs(struct delayer *delayer, struct ir_instruction *user)
{
    struct ir_builder builder = ir_ahead_of(delayer->function, user);
    unsigned depth = 0;
    for (delayer->stack[depth++] = user; depth;) {
        struct ir_instruction *top = delayer->stack[depth - 1], *next = NULL;
        IR_FOR_SOURCES (source, top) {
            const struct uses *uses =
                source->is_value ? &delayer->uses[source->value->number] : NULL;
            if (uses && uses->is_waiting &&
                (!next || uses->height > delayer->uses[next->number].height))
                next = source->value;
        }
        if (next) {
            delayer->uses[next->number].is_waiting = false;
            delayer->stack[depth++] = next;
        } else if (--depth) {
            ir_move(&builder, top);
        }
    }
}

static void place(struct delayer *delayer, struct ir_block *block)
{
    for (struct ir_instruction *at = block->first; at; at = at->next) {
        if (at->opcode != IR_PHI && at->opcode != IR_BRANCH &&
            !delayer->uses[at->number].is_waiting)
            place_inputs(delayer, at);
    }
    /* The rest is needed only in later blocks, or by the branch: users first, each at the end. */
    unsigned count = 0;
    IR_FOR_INSTRUCTIONS (at, block) {
        if (delayer->uses[at->number].is_waiting)
            delayer->rest[count++] = at;
    }
    while (count--) {
        struct ir_instruction *value = delayer->rest[count];
        if (!delayer->uses[value->number].is_waiting)
            continue;
        struct ir_builder builder = ir_at_end(delayer->function, block);
        delayer->uses[value->number].is_waiting = false;
        ir_move(&builder, value);
        place_inputs(delayer, value);
    }
}

void ir_delay(struct ir_function *function)
{
    struct context *context = function->context;
    unsigned count = function->value_count, before = ir_pressure(function, 32);
    if (before <= IR_REGISTER_BYTES)
        return;
    struct delayer delayer = {.function = function};
    delayer.uses = ALLOCATE(context, struct uses, count);
    delayer.order = ALLOCATE(context, struct ir_instruction *, count);
    delayer.stack = ALLOCATE(context, struct ir_instruction *, count);
    delayer.rest = ALLOCATE(context, struct ir_instruction *, count);
    delayer.homes = ALLOCATE(context, struct ir_block *, count);
    delayer.effects = ALLOCATE(context, uint32_t, count + 1);
    delayer.ends = ALLOCATE(context, uint32_t, function->block_count);
    survey(&delayer);
    choose(&delayer);
    IR_FOR_BLOCKS (block, function)
        place(&delayer, block);
    ir_renumber(function);
    if (ir_pressure(function, 32) >= before) {
        for (uint32_t i = 0; i < count; i++)
            ir_move(&(struct ir_builder){.function = function, .block = delayer.homes[i]},
                    delayer.order[i]);
        ir_renumber(function);
    }
    context_release(context, delayer.uses);
}
