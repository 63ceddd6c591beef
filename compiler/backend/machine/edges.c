/* Selection of what lies between blocks: the copies for phis that coalescing could not remove, and
 * jumps (jmpi) or, where lanes wait, goto and join. */
#include "compiler/backend/machine/select.h"

static struct machine_operand transfer(struct selector *selector, struct ir_instruction *phi,
                                       unsigned half)
{
    struct machine_operand operand =
        select_place(selector, selector->source->value_count + phi->number, ir_result(phi), half);
    operand.type = select_bits_type(phi->type);
    return operand;
}

void select_phi(struct selector *selector, struct ir_instruction *phi)
{
    SELECT_FOR_HALVES (half, selector, phi->uniform) {
        struct machine_operand from = transfer(selector, phi, half);
        struct machine_operand to = select_destination(selector, phi, half);
        to.type = from.type;
        if (phi->uniform)
            from.stride = 0;
        select_move(selector, to, from);
    }
}

static void feed_phis(struct selector *selector, const struct ir_block *from,
                      const struct ir_block *to)
{
    if (!to->first || to->first->opcode != IR_PHI)
        return;
    unsigned edge = ir_edge_from(from, to);
    bool enters_loop = to->loop && to->loop->header == to;
    IR_FOR_PHIS (phi, to) {
        struct ir_operand source = phi->sources[edge];
        if (source.type != IR_F64)
            source.type = ir_integer_type(ir_size(source.type), false);
        SELECT_FOR_HALVES (half, selector, phi->uniform) {
            if (!source.undefined)
                select_move(selector, transfer(selector, phi, half),
                            select_source(selector, source, half));
            else if (enters_loop) /* so that the variable's range spans the loop */
                EMIT(selector, MACHINE_UNDEFINED, transfer(selector, phi, half));
        }
    }
}

static struct machine_instruction *emit_jump(struct selector *selector, enum gen_opcode opcode,
                                             uint32_t target, uint32_t join)
{
    select_unmasked(selector, opcode == GEN_OP_JMPI ? 1 : selector->width);
    selector->no_mask = opcode == GEN_OP_JMPI;
    struct machine_instruction *jump = EMIT(selector, opcode, MACHINE_NOTHING);
    jump->target = target;
    jump->join = join;
    return jump;
}

/* Whether a loop is left only at its end, for a block that nothing else reaches. Such a loop can
 * close with `while`, which takes its lanes back without a join. */
static bool is_simple_loop(const struct ir_function *function, const struct ir_loop *loop)
{
    for (unsigned i = loop->header->index; i < loop->latch->index; i++) {
        const struct ir_block *block = function->blocks[i];
        for (unsigned j = 0; j < block->successor_count; j++) {
            if (!ir_loop_contains(loop, block->successors[j]))
                return false;
        }
    }
    return function->blocks[loop->latch->index + 1]->predecessor_count == 1;
}

/* A forward goto is taken by the lanes whose predicate is false, so it always needs one. */
static void emit_edge(struct selector *selector, const struct ir_block *block, unsigned edge,
                      struct ir_operand taken, uint32_t join)
{
    unsigned target = block->successors[edge]->index;
    bool goes_back = target <= block->index;
    bool waits = block->edge_waits[goes_back ? !edge : edge];
    struct predicate predicate = {0};
    if (taken.is_value || waits || !taken.bits)
        predicate =
            select_predicate(selector, waits && !goes_back ? ir_negate(taken) : taken, waits);
    enum gen_opcode opcode = !waits ? GEN_OP_JMPI
                             : goes_back && is_simple_loop(selector->source, block->loop)
                                 ? GEN_OP_WHILE
                                 : GEN_OP_GOTO;
    struct machine_instruction *jump = emit_jump(selector, opcode, target, join);
    if (taken.is_value || waits || !taken.bits)
        select_guard(jump, predicate);
    jump->unconditional = !taken.is_value && taken.bits;
    jump->closes_divergent_loop = goes_back && block->loop->divergent;
}

/* The conditional jump takes the edge that goes back, or else the farther one. */
static void emit_edges(struct selector *selector, const struct ir_block *block, uint32_t join)
{
    unsigned last = 0;
    if (block->successor_count == 2) {
        bool closes = block->loop && block->loop->latch == block;
        unsigned edge = (block->successors[1]->index > block->successors[0]->index) != closes;
        struct ir_operand condition = block->last->sources[0];
        emit_edge(selector, block, edge, edge ? ir_negate(condition) : condition, join);
        last = !edge;
    }
    if (block->successors[last]->index != block->index + 1)
        emit_edge(selector, block, last, ir_immediate(IR_BOOL, UINT32_MAX), join);
}

/* The first join, from `join` on, where lanes may be waiting once block `index` has ended. */
static uint32_t first_waiting(const struct ir_function *function, const uint32_t *joins,
                              uint32_t join, unsigned index)
{
    while (join != MACHINE_NEXT && function->blocks[join]->waits_from > index)
        join = joins[join];
    return join;
}

/* For each block, the nearest later one where lanes may be waiting. */
uint32_t *select_find_joins(const struct ir_function *function)
{
    uint32_t *joins = ALLOCATE(function->context, uint32_t, function->block_count);
    uint32_t join = MACHINE_NEXT;
    for (unsigned i = function->block_count; i--;) {
        join = joins[i] = first_waiting(function, joins, join, i);
        if (function->blocks[i]->is_join)
            join = i;
    }
    return joins;
}

void select_block_entry(struct selector *selector, const struct ir_block *block)
{
    const struct machine_function *function = selector->function;
    const uint32_t *joins = selector->joins;
    bool after_while =
        function->count && function->instructions[function->count - 1].opcode == GEN_OP_WHILE;
    EMIT(selector, MACHINE_LABEL, MACHINE_NOTHING)->target = block->index;
    if (block->is_join && !after_while)
        emit_jump(selector, GEN_OP_JOIN, 0,
                  first_waiting(selector->source, joins, joins[block->index], block->index - 1));
}

void select_block_exit(struct selector *selector, const struct ir_block *block)
{
    for (unsigned i = 0; i < block->successor_count; i++)
        feed_phis(selector, block, block->successors[i]);
    emit_edges(selector, block, selector->joins[block->index]);
}
