/* The hardware serves the lanes of an atomic one after the other when they share an address. Here
 * they first combine their operands, and the thread makes one access. A sum can also give each lane
 * its old value: what the thread read, plus the operands of the lanes below. Needs use counts. */
#include "compiler/backend/ssa/passes.h"

static const struct {
    enum ir_opcode opcode;
    enum ir_type type;
    uint32_t identity;
} combinations[] = {
    [IR_ATOMIC_ADD] = {IR_ADD, IR_U32, 0},
    [IR_ATOMIC_SUBTRACT] = {IR_ADD, IR_U32, 0},
    [IR_ATOMIC_AND] = {IR_AND, IR_U32, UINT32_MAX},
    [IR_ATOMIC_OR] = {IR_OR, IR_U32, 0},
    [IR_ATOMIC_XOR] = {IR_XOR, IR_U32, 0},
    [IR_ATOMIC_SIGNED_MINIMUM] = {IR_MINIMUM, IR_S32, INT32_MAX},
    [IR_ATOMIC_SIGNED_MAXIMUM] = {IR_MAXIMUM, IR_S32, 1u << 31},
    [IR_ATOMIC_UNSIGNED_MINIMUM] = {IR_MINIMUM, IR_U32, UINT32_MAX},
    [IR_ATOMIC_UNSIGNED_MAXIMUM] = {IR_MAXIMUM, IR_U32, 0},
    [IR_ATOMIC_INCREMENT] = {IR_ADD, IR_U32, 0},
    [IR_ATOMIC_DECREMENT] = {IR_ADD, IR_U32, 0},
};

static struct ir_operand across_lanes(struct ir_builder *builder, enum ir_opcode collective,
                                      enum ir_atomic operation, struct ir_operand operand)
{
    enum ir_type type = combinations[operation].type;
    struct ir_operand result = IR_EMIT(builder, collective, type, ir_view(operand, type, 0),
                                       ir_immediate(type, combinations[operation].identity));
    result.value->index = combinations[operation].opcode;
    return ir_view(result, IR_U32, 0);
}

/* The sum of a uniform operand over some lanes. */
static struct ir_operand times_lanes(struct ir_builder *builder, struct ir_operand operand,
                                     struct ir_operand lanes)
{
    return ir_binary(builder, IR_MULTIPLY, ir_unary(builder, IR_COUNT_BITS, lanes), operand);
}

static void combine(struct ir_function *function, struct ir_instruction *atomic)
{
    struct ir_builder builder = ir_ahead_of(function, atomic);
    enum ir_atomic operation = atomic->index;
    bool counts = atomic->source_count == 1, sums = combinations[operation].opcode == IR_ADD;
    struct ir_operand operand =
        counts ? ir_u32(operation == IR_ATOMIC_INCREMENT ? 1 : -1) : atomic->sources[1];
    struct ir_operand total, below;
    if (sums && ir_is_uniform(operand)) {
        struct ir_operand active = IR_EMIT(&builder, IR_BALLOT, IR_U32, ir_immediate(IR_BOOL, -1));
        struct ir_operand lane =
            ir_convert(&builder, IR_U32, ir_leaf(&builder, IR_LANE_ID, IR_U16, 0));
        struct ir_operand from_here = ir_binary(&builder, IR_SHIFT_LEFT, ir_u32(UINT32_MAX), lane);
        total = times_lanes(&builder, operand, active);
        below =
            times_lanes(&builder, operand,
                        ir_binary(&builder, IR_AND, active, ir_unary(&builder, IR_NOT, from_here)));
    } else {
        total = across_lanes(&builder, IR_REDUCE, operation, operand);
        below = ir_subtract(&builder, across_lanes(&builder, IR_SCAN, operation, operand), operand);
    }
    struct ir_instruction *single =
        ir_create(&builder, IR_ATOMIC, IR_U32, IR_SOURCES(atomic->sources[0], total));
    single->index = counts ? IR_ATOMIC_ADD : operation;
    single->uniform = true;
    single->space = atomic->space;
    single->surface = atomic->surface;
    ir_become(function, atomic,
              ir_binary(&builder, IR_ADD, ir_result(single),
                        operation == IR_ATOMIC_SUBTRACT ? ir_negate(below) : below));
}

void ir_combine_atomics(struct ir_function *function)
{
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (atomic, block) {
            if (atomic->opcode == IR_ATOMIC && atomic->type == IR_U32 &&
                ir_is_uniform(atomic->sources[0]) && atomic->index != IR_ATOMIC_EXCHANGE &&
                atomic->index != IR_ATOMIC_COMPARE_EXCHANGE &&
                (!atomic->use_count || combinations[atomic->index].opcode == IR_ADD))
                combine(function, atomic);
        }
    }
}
