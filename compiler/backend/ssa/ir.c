/* Creating, changing and moving the instructions of the SSA IR. */
#include "compiler/backend/ssa/ir.h"

#include <string.h>

const struct ir_opcode_info ir_opcodes[] = {
#define X(NAME, name, properties) {#name, properties},
    IR_OPCODES(X)
#undef X
};

struct ir_builder ir_ahead_of(struct ir_function *function, struct ir_instruction *instruction)
{
    return (struct ir_builder){function, instruction->block, instruction, instruction->origin};
}

struct ir_builder ir_after(struct ir_function *function, struct ir_instruction *instruction)
{
    struct ir_instruction *next = instruction->next;
    while (next && next->opcode == IR_PHI)
        next = next->next;
    return (struct ir_builder){function, instruction->block, next, instruction->origin};
}

struct ir_builder ir_at_end(struct ir_function *function, struct ir_block *block)
{
    bool branches = block->last && block->last->opcode == IR_BRANCH;
    return (struct ir_builder){function, block, branches ? block->last : NULL,
                               block->last ? block->last->origin : NULL};
}

static void insert(struct ir_builder *builder, struct ir_instruction *instruction)
{
    struct ir_block *block = builder->block;
    struct ir_instruction **back = builder->before ? &builder->before->previous : &block->last;
    instruction->block = block;
    instruction->next = builder->before;
    instruction->previous = *back;
    *(*back ? &(*back)->next : &block->first) = instruction;
    *back = instruction;
}

void ir_remove(struct ir_instruction *instruction)
{
    struct ir_block *block = instruction->block;
    *(instruction->previous ? &instruction->previous->next : &block->first) = instruction->next;
    *(instruction->next ? &instruction->next->previous : &block->last) = instruction->previous;
}

void ir_renumber(struct ir_function *function)
{
    function->value_count = 0;
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (instruction, block)
            instruction->number = function->value_count++;
    }
}

void ir_move(struct ir_builder *builder, struct ir_instruction *instruction)
{
    ir_remove(instruction);
    insert(builder, instruction);
}

/* A destination's stride must cover the execution type, which is never narrower than a word, and
 * a conversion between integer and half needs a dword. Scattered messages return a dword a lane. */
static unsigned lane_bytes(const struct ir_instruction *instruction)
{
    bool is_loaded = ir_has(instruction, IR_MESSAGE) || instruction->opcode == IR_PRIVATE_READ;
    unsigned bytes = MAX(ir_size(instruction->type), is_loaded ? 4 : 2);
    if (instruction->opcode != IR_MOVE)
        return instruction->opcode == IR_SPLAT ? 8 * bytes : bytes;
    enum ir_type from = instruction->sources[0].type;
    if ((from == IR_F16) != (instruction->type == IR_F16))
        bytes = MAX(bytes, 4);
    return MAX(bytes, ir_size(from));
}

struct ir_instruction *ir_create(struct ir_builder *builder, enum ir_opcode opcode,
                                 enum ir_type type, unsigned count,
                                 const struct ir_operand *sources)
{
    struct ir_instruction *instruction =
        context_allocate(builder->function->context, sizeof *instruction + count * sizeof *sources);
    instruction->sources = (struct ir_operand *)(instruction + 1);
    instruction->source_count = count;
    instruction->number = builder->function->value_count++;
    instruction->origin = builder->origin;
    instruction->opcode = opcode;
    instruction->type = type;
    instruction->components = 1;
    instruction->uniform = !ir_has(instruction, IR_PER_LANE);
    for (unsigned i = 0; sources && i < count; i++) {
        instruction->sources[i] = sources[i];
        instruction->uniform &= ir_is_uniform(sources[i]) || ir_has(instruction, IR_PER_THREAD);
    }
    instruction->lane_bytes = lane_bytes(instruction);
    insert(builder, instruction);
    return instruction;
}

void ir_rewrite(struct ir_function *function, struct ir_instruction *instruction,
                enum ir_opcode opcode, unsigned count, const struct ir_operand *sources)
{
    if (count > instruction->source_count)
        instruction->sources = ALLOCATE(function->context, struct ir_operand, count);
    memmove(instruction->sources, sources, count * sizeof *sources);
    instruction->source_count = count;
    instruction->opcode = opcode;
    instruction->lane_bytes = lane_bytes(instruction);
}

void ir_become(struct ir_function *function, struct ir_instruction *instruction,
               struct ir_operand operand)
{
    if (instruction->opcode == IR_PHI) {
        struct ir_builder builder = ir_after(function, instruction);
        ir_move(&builder, instruction);
    }
    operand.undefined = false;
    instruction->type = operand.type;
    instruction->saturate = false;
    instruction->index = 0;
    ir_rewrite(function, instruction, IR_MOVE, 1, &operand);
}

struct ir_operand ir_unary(struct ir_builder *builder, enum ir_opcode opcode, struct ir_operand a)
{
    return IR_EMIT(builder, opcode, a.type, a);
}

struct ir_operand ir_binary(struct ir_builder *builder, enum ir_opcode opcode, struct ir_operand a,
                            struct ir_operand b)
{
    b.type = a.type;
    return IR_EMIT(builder, opcode, a.type, a, b);
}

struct ir_operand ir_negate(struct ir_operand operand)
{
    if (operand.is_value)
        operand.negate = !operand.negate;
    else if (operand.type == IR_BOOL)
        operand.bits ^= ir_mask(IR_BOOL);
    else if (ir_is_float(operand.type))
        operand.bits ^= ir_mask(operand.type) / 2 + 1;
    else
        operand.bits = -operand.bits & ir_mask(operand.type);
    return operand;
}

struct ir_operand ir_subtract(struct ir_builder *builder, struct ir_operand a, struct ir_operand b)
{
    return ir_binary(builder, IR_ADD, a, ir_negate(b));
}

struct ir_operand ir_shift(struct ir_builder *builder, enum ir_opcode opcode, struct ir_operand a,
                           unsigned count)
{
    return count ? ir_binary(builder, opcode, a, ir_immediate(a.type, count)) : a;
}

struct ir_operand ir_convert(struct ir_builder *builder, enum ir_type type, struct ir_operand a)
{
    if (ir_is_integer(type) && ir_is_integer(a.type) && ir_size(type) <= ir_size(a.type))
        return ir_view(a, type, 0);
    return type == a.type ? a : IR_EMIT(builder, IR_MOVE, type, a);
}

struct ir_operand ir_compare(struct ir_builder *builder, enum ir_condition condition,
                             struct ir_operand a, struct ir_operand b)
{
    b.type = a.type;
    struct ir_operand result = IR_EMIT(builder, IR_COMPARE, IR_BOOL, a, b);
    result.value->index = condition;
    return result;
}

struct ir_operand ir_select(struct ir_builder *builder, struct ir_operand condition,
                            struct ir_operand a, struct ir_operand b)
{
    b.type = a.type;
    return IR_EMIT(builder, IR_SELECT, a.type, a, b, condition);
}

struct ir_operand ir_leaf(struct ir_builder *builder, enum ir_opcode opcode, enum ir_type type,
                          unsigned index)
{
    struct ir_instruction *instruction = ir_create(builder, opcode, type, 0, NULL);
    instruction->index = index;
    return ir_result(instruction);
}

bool ir_is_low_half(const struct ir_instruction *sum, const struct ir_instruction *high)
{
    if (sum->opcode != IR_ADD || sum->saturate || sum->uniform != high->uniform ||
        (high->opcode != IR_ADD_CARRY && high->opcode != IR_SUBTRACT_BORROW))
        return false;
    struct ir_operand a = high->sources[0], b = high->sources[1];
    if (high->opcode == IR_SUBTRACT_BORROW)
        b = ir_negate(b);
    return (ir_same(sum->sources[0], a) && ir_same(sum->sources[1], b)) ||
           (ir_same(sum->sources[0], b) && ir_same(sum->sources[1], a));
}

enum ir_condition ir_swapped_condition(enum ir_condition condition)
{
    static const uint8_t swapped[] = {
        [IR_EQUAL] = IR_EQUAL,  [IR_NOT_EQUAL] = IR_NOT_EQUAL,
        [IR_LESS] = IR_GREATER, [IR_GREATER_EQUAL] = IR_LESS_EQUAL,
        [IR_GREATER] = IR_LESS, [IR_LESS_EQUAL] = IR_GREATER_EQUAL,
    };
    return swapped[condition];
}

unsigned ir_edge_from(const struct ir_block *from, const struct ir_block *to)
{
    unsigned edge = 0;
    while (to->predecessors[edge] != from)
        edge++;
    return edge;
}

struct ir_block *ir_use_block(const struct ir_instruction *user, const struct ir_operand *source)
{
    return user->opcode == IR_PHI ? user->block->predecessors[source - user->sources] : user->block;
}

struct ir_block *ir_latest_block(const struct ir_instruction *user, const struct ir_operand *source)
{
    unsigned shuffled = user->opcode == IR_SHUFFLE ? 1 : user->opcode == IR_SHUFFLE_DOWN ? 2 : 0;
    return source->is_value && source < user->sources + shuffled ? source->value->block
                                                                 : user->block;
}

struct ir_builder ir_with_all_lanes(struct ir_builder at, struct ir_operand data)
{
    return data.is_value && data.value->block != at.block
               ? ir_at_end(at.function, data.value->block)
               : at;
}
