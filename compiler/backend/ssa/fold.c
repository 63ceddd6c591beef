/* What can be known of an integer before it is computed: all of it, when the sources are constant,
 * or else which of its bits are clear. Floating constants are LLVM's to fold. */
#include "compiler/backend/ssa/passes.h"

bool ir_holds(enum ir_condition condition, int64_t a, int64_t b)
{
    bool holds = condition <= IR_NOT_EQUAL ? a == b : condition <= IR_GREATER_EQUAL ? a < b : a > b;
    return holds != (condition & 1);
}

static bool evaluate(const struct ir_instruction *instruction, const int64_t *values,
                     uint64_t *result)
{
    int64_t a = values[0], b = values[1], c = values[2];
    switch (instruction->opcode) {
    case IR_MOVE:
        *result = a;
        return true;
    case IR_PACK:
        *result = 0;
        for (unsigned i = 0; i < instruction->source_count; i++)
            *result |= instruction->sources[i].bits
                       << 8 * i * ir_size(instruction->sources[i].type);
        return true;
    case IR_ADD:
        *result = a + b;
        return true;
    case IR_MULTIPLY:
    case IR_MULTIPLY_HIGH:
        *result = (uint64_t)a * b >> (instruction->opcode == IR_MULTIPLY ? 0 : 32);
        return true;
    case IR_ADD_CARRY:
    case IR_SUBTRACT_BORROW:
        *result = c + ((instruction->opcode == IR_ADD_CARRY ? a + b : a - b) >> 32);
        return true;
    case IR_QUOTIENT:
    case IR_REMAINDER:
        *result = !b ? 0 : instruction->opcode == IR_QUOTIENT ? a / b : a % b;
        return true;
    case IR_MINIMUM:
    case IR_MAXIMUM:
        *result = (a < b) == (instruction->opcode == IR_MINIMUM) ? a : b;
        return true;
    case IR_AND:
        *result = a & b;
        return true;
    case IR_OR:
        *result = a | b;
        return true;
    case IR_XOR:
        *result = a ^ b;
        return true;
    case IR_NOT:
        *result = ~a;
        return true;
    case IR_SHIFT_LEFT:
        *result = (uint64_t)a << (b & 31);
        return true;
    case IR_SHIFT_RIGHT:
        *result = a >> (b & 31);
        return true;
    case IR_LOWEST_BIT:
        *result = __builtin_ffs((int)a) - 1;
        return true;
    case IR_COMPARE:
        *result = ir_holds(instruction->index, a, b) ? UINT64_MAX : 0;
        return true;
    default:
        return false;
    }
}

bool ir_fold_constants(struct ir_function *function, struct ir_instruction *instruction)
{
    int64_t values[4] = {0};
    bool shifts = instruction->opcode == IR_SHIFT_LEFT || instruction->opcode == IR_SHIFT_RIGHT;
    if (!ir_has(instruction, IR_PURE) || instruction->saturate ||
        (shifts && ir_is_wide_integer(instruction->type)) ||
        (ir_is_float(instruction->type) && instruction->opcode != IR_PACK))
        return false;
    IR_FOR_SOURCES (source, instruction) {
        if (source->is_value || ir_is_float(source->type))
            return false;
        values[source - instruction->sources] = ir_integer(*source);
    }
    uint64_t result;
    if (!evaluate(instruction, values, &result))
        return false;
    ir_become(function, instruction, ir_immediate(instruction->type, result));
    return true;
}

uint32_t ir_possible_bits(struct ir_operand operand)
{
    if (!operand.is_value)
        return operand.undefined ? ir_mask(operand.type) : operand.bits;
    uint64_t zeros = ir_is_modified(operand) ? 0 : operand.value->zeros;
    return ~(zeros >> 8 * operand.offset) & ir_mask(operand.type);
}

/* The bits of numbers up to `bound` that are multiples of 2 to the `alignment`. */
static uint32_t bits_up_to(uint64_t bound, unsigned alignment)
{
    return bound && alignment < 32 ? UINT64_MAX >> __builtin_clzll(bound) >> alignment << alignment
                                   : 0;
}

static unsigned trailing_zeros(uint32_t bits)
{
    return bits ? __builtin_ctz(bits) : 32;
}

static uint32_t preloaded_bits(const struct ir_instruction *instruction,
                               const struct backend_options *options)
{
    if (instruction->opcode == IR_LANE_ID)
        return 31;
    unsigned size = options->local_size[instruction->index];
    return bits_up_to((size ? size : BACKEND_MAX_WORK_GROUP_SIZE) - 1, 0);
}

/* A loop's variables are left as ir_find_loop_bits found them. */
static uint32_t phi_bits(const struct ir_instruction *phi)
{
    if (phi->block->loop && phi->block->loop->header == phi->block)
        return ~phi->zeros;
    uint32_t bits = 0;
    IR_FOR_SOURCES (source, phi)
        bits |= ir_possible_bits(*source);
    return bits;
}

static uint32_t result_bits(const struct ir_function *function,
                            const struct ir_instruction *instruction)
{
    const struct ir_operand *sources = instruction->sources;
    if (instruction->opcode == IR_LANE_ID || instruction->opcode == IR_LOCAL_ID)
        return preloaded_bits(instruction, function->context->options);
    if (instruction->opcode == IR_PHI)
        return phi_bits(instruction);
    if (!instruction->source_count || !ir_is_integer(sources[0].type) || instruction->saturate)
        return UINT32_MAX;
    uint64_t a = ir_possible_bits(sources[0]);
    uint64_t b = instruction->source_count > 1 ? ir_possible_bits(sources[1]) : 0;
    bool negative = ir_is_signed(sources[0].type) && a > ir_mask(sources[0].type) / 2;
    switch (instruction->opcode) {
    case IR_MOVE:
        return negative ? UINT32_MAX : a;
    case IR_ADD:
        return a & b ? bits_up_to(a + b, trailing_zeros(a | b)) : a | b;
    case IR_MULTIPLY:
        return bits_up_to(a * b, trailing_zeros(a) + trailing_zeros(b));
    case IR_MULTIPLY_HIGH:
        return ir_is_signed(instruction->type) ? UINT32_MAX : bits_up_to(a * b >> 32, 0);
    case IR_AND:
        return a & b;
    case IR_MINIMUM:
        return ir_is_signed(instruction->type) ? a | b : (a | b) & bits_up_to(MIN(a, b), 0);
    case IR_OR:
    case IR_XOR:
    case IR_MAXIMUM:
    case IR_SELECT:
        return a | b;
    case IR_SHIFT_LEFT:
        return sources[1].is_value ? bits_up_to(UINT32_MAX, trailing_zeros(a)) : a << (b & 31);
    case IR_SHIFT_RIGHT:
        return negative ? UINT32_MAX : sources[1].is_value ? bits_up_to(a, 0) : a >> (b & 31);
    case IR_QUOTIENT:
    case IR_REMAINDER:
        return ir_is_signed(instruction->type) ? UINT32_MAX : bits_up_to(a, 0);
    case IR_COUNT_BITS:
    case IR_LEADING_ZEROS:
        return 63;
    case IR_SHUFFLE:
        return a;
    default:
        return UINT32_MAX;
    }
}

void ir_find_zeros(const struct ir_function *function, struct ir_instruction *instruction)
{
    bool tracked = ir_is_integer(instruction->type) && ir_size(instruction->type) <= 4;
    instruction->zeros = tracked ? ~result_bits(function, instruction) : 0;
}
