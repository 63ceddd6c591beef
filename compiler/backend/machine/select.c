/* Instruction selection: walks the blocks, leaves SSA form through the copies that coalescing could
 * not remove, and turns edges into jumps (jmpi) or, where lanes wait, into goto and join. */
#include "compiler/backend/machine/select.h"

#include <string.h>

bool select_half(struct selector *selector, bool uniform, unsigned half)
{
    selector->lanes = uniform ? 1 : selector->half_lanes;
    selector->first_lane = half * selector->half_lanes;
    selector->no_mask = uniform;
    return half < (uniform ? 1 : selector->halves);
}

void select_unmasked(struct selector *selector, unsigned lanes)
{
    selector->lanes = lanes;
    selector->first_lane = 0;
    selector->no_mask = true;
}

struct machine_instruction *select_emit(struct selector *selector, unsigned opcode,
                                        const struct machine_operand operands[4])
{
    struct machine_instruction instruction = {
        .opcode = opcode,
        .destination = operands[0],
        .sources = {operands[1], operands[2], operands[3]},
        .origin = selector->origin,
        .lanes = selector->lanes,
        .first_lane = selector->first_lane,
        .no_mask = selector->no_mask,
    };
    instruction.destination.stride = MAX(instruction.destination.stride, 1);
    return machine_append(selector->function, &instruction);
}

enum gen_type select_type(enum ir_type type)
{
    static const uint8_t types[] = {
        [IR_U8] = GEN_TYPE_UB,  [IR_S8] = GEN_TYPE_B,   [IR_U16] = GEN_TYPE_UW,
        [IR_S16] = GEN_TYPE_W,  [IR_U32] = GEN_TYPE_UD, [IR_S32] = GEN_TYPE_D,
        [IR_U64] = GEN_TYPE_UQ, [IR_S64] = GEN_TYPE_Q,  [IR_F16] = GEN_TYPE_HF,
        [IR_F32] = GEN_TYPE_F,  [IR_F64] = GEN_TYPE_DF, [IR_BOOL] = GEN_TYPE_UD,
    };
    return types[type];
}

enum gen_type select_bits_type(enum ir_type type)
{
    return select_type(type == IR_F64 ? type : ir_integer_type(ir_size(type), false));
}

static struct machine_operand place(const struct selector *selector, unsigned node,
                                    struct ir_operand operand, unsigned half)
{
    const struct ir_instruction *value = operand.value;
    struct location location = selector->locations[node];
    if (value->uniform || value->type == IR_BOOL)
        half = 0;
    return machine_virtual(location.number + (location.half_bytes ? 0 : half),
                           location.offset + half * location.half_bytes +
                               operand.component * location.component_bytes + operand.offset,
                           select_type(operand.type), value->lane_bytes / ir_size(operand.type));
}

struct machine_operand select_destination(struct selector *selector, struct ir_instruction *value,
                                          unsigned half)
{
    return place(selector, value->number, ir_result(value), half);
}

struct machine_operand select_source(struct selector *selector, struct ir_operand operand,
                                     unsigned half)
{
    if (!operand.is_value && ir_size(operand.type) == 1)
        return machine_immediate(select_type(operand.type + 2), (uint16_t)ir_integer(operand));
    if (!operand.is_value)
        return machine_immediate(select_type(operand.type), operand.bits);
    struct machine_operand source = place(selector, operand.value->number, operand, half);
    if (operand.value->uniform || operand.type == IR_BOOL)
        source.stride = source.repeats = operand.value->opcode == IR_SPLAT;
    source.negate = operand.negate;
    source.absolute = operand.absolute;
    return source;
}

struct machine_operand select_temporary(struct selector *selector, unsigned bytes,
                                        enum gen_type type)
{
    return machine_virtual(machine_new_register(selector->function, bytes), 0, type, 1);
}

void select_move(struct selector *selector, struct machine_operand to, struct machine_operand from)
{
    bool same_layout = selector->lanes == 1 ||
                       to.stride * gen_type_size(to.type) == from.stride * gen_type_size(from.type);
    if (from.file != MACHINE_VIRTUAL || from.bits != to.bits || !same_layout)
        EMIT(selector, GEN_OP_MOV, to, from);
}

static struct machine_operand transfer(struct selector *selector, struct ir_instruction *phi,
                                       unsigned half)
{
    struct machine_operand operand =
        place(selector, selector->source->value_count + phi->number, ir_result(phi), half);
    operand.type = select_bits_type(phi->type);
    return operand;
}

static void receive_phi(struct selector *selector, struct ir_instruction *phi)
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
    unsigned edge = 0;
    while (to->predecessors[edge] != from)
        edge++;
    IR_FOR_PHIS (phi, to) {
        struct ir_operand source = phi->sources[edge];
        if (source.type != IR_F64)
            source.type = ir_integer_type(ir_size(source.type), false);
        SELECT_FOR_HALVES (half, selector, phi->uniform) {
            if (source.undefined)
                EMIT(selector, MACHINE_UNDEFINED, transfer(selector, phi, half));
            else
                select_move(selector, transfer(selector, phi, half),
                            select_source(selector, source, half));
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

static void select_instruction(struct selector *selector, struct ir_instruction *instruction)
{
    selector->origin = instruction->origin;
    if (ir_has(instruction, IR_PRELOADED) || instruction->opcode == IR_BRANCH)
        return;
    switch (instruction->opcode) {
    case IR_PHI:
        return receive_phi(selector, instruction);
    case IR_COMPARE ... IR_COMPARE_OR:
        return select_comparison(selector, instruction);
    case IR_BALLOT:
        return select_ballot(selector, instruction);
    case IR_LANE_ID:
        return select_lane_id(selector, instruction);
    case IR_SHUFFLE:
        return select_shuffle(selector, instruction);
    case IR_SHUFFLE_DOWN:
        return select_shuffle_down(selector, instruction);
    case IR_PRIVATE_READ:
    case IR_PRIVATE_WRITE:
        return select_private_move(selector, instruction);
    case IR_REDUCE ... IR_EXCLUSIVE_SCAN:
        return select_collective(selector, instruction);
    case IR_BLOCK_READ:
    case IR_BLOCK_WRITE:
        return select_block_message(selector, instruction);
    case IR_MEDIA_READ:
    case IR_MEDIA_WRITE:
        return select_media_message(selector, instruction);
    case IR_PRIVATE_BASE:
    case IR_BARRIER:
    case IR_FENCE:
        return select_thread_operation(selector, instruction);
    default:
        if (ir_has(instruction, IR_MESSAGE))
            return select_message(selector, instruction);
        if (instruction->type == IR_BOOL)
            return select_boolean(selector, instruction);
        return select_arithmetic(selector, instruction);
    }
}

/* The first join, from `join` on, where lanes may be waiting once block `index` has ended. */
static uint32_t first_waiting(const struct ir_function *function, const uint32_t *joins,
                              uint32_t join, unsigned index)
{
    while (join != MACHINE_NEXT && function->blocks[join]->waits_from > index)
        join = joins[join];
    return join;
}

static void select_block(struct selector *selector, struct ir_block *block, const uint32_t *joins)
{
    struct machine_function *function = selector->function;
    uint32_t join = joins[block->index];
    bool after_while =
        function->count && function->instructions[function->count - 1].opcode == GEN_OP_WHILE;
    memset(selector->flags, 0, sizeof selector->flags);
    EMIT(selector, MACHINE_LABEL, MACHINE_NOTHING)->target = block->index;
    if (block->is_join && !after_while)
        emit_jump(selector, GEN_OP_JOIN, 0,
                  first_waiting(selector->source, joins, join, block->index - 1));
    if (!block->index) {
        select_prologue(selector);
        select_private_memory(selector);
    }
    IR_FOR_INSTRUCTIONS (instruction, block)
        select_instruction(selector, instruction);
    for (unsigned i = 0; i < block->successor_count; i++)
        feed_phis(selector, block, block->successors[i]);
    if (block->successor_count)
        emit_edges(selector, block, join);
    else
        select_end_of_thread(selector);
}

/* For each block, the nearest later one where lanes may be waiting. */
static uint32_t *find_joins(const struct ir_function *function)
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

struct machine_function *machine_select(struct ir_function *source, bool frugal)
{
    struct machine_function *function = ALLOCATE(source->context, struct machine_function, 1);
    struct selector selector = {
        .source = source,
        .frugal = frugal,
        .function = function,
        .width = source->simd_width,
        .half_lanes = MIN(source->simd_width, 16),
        .halves = source->simd_width == 32 ? 2 : 1,
    };
    function->context = source->context;
    function->label_count = source->block_count;
    function->count = source->value_count * selector.halves;
    machine_restart(function);
    select_locations(&selector);
    const uint32_t *joins = find_joins(source);
    IR_FOR_BLOCKS (block, source)
        select_block(&selector, block, joins);
    return function;
}
