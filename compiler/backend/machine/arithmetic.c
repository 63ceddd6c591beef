/* Selection of the operations that stay within a lane. Most are one instruction. */
#include "compiler/backend/machine/select.h"

#define ACCUMULATOR_LANES 8

static const struct {
    uint8_t opcode;
    uint8_t detail; /* the math function, or the condition of a sel */
} operations[] = {
    [IR_MOVE] = {GEN_OP_MOV, 0},
    [IR_COPY] = {GEN_OP_MOV, 0},
    [IR_ADD] = {GEN_OP_ADD, 0},
    [IR_MULTIPLY] = {GEN_OP_MUL, 0},
    [IR_FMA] = {GEN_OP_MAD, 0},
    [IR_QUOTIENT] = {GEN_OP_MATH, GEN_MATH_INT_QUOTIENT},
    [IR_REMAINDER] = {GEN_OP_MATH, GEN_MATH_INT_REMAINDER},
    [IR_MINIMUM] = {GEN_OP_SEL, GEN_CONDITION_LT},
    [IR_MAXIMUM] = {GEN_OP_SEL, GEN_CONDITION_GE},
    [IR_AND] = {GEN_OP_AND, 0},
    [IR_OR] = {GEN_OP_OR, 0},
    [IR_XOR] = {GEN_OP_XOR, 0},
    [IR_NOT] = {GEN_OP_NOT, 0},
    [IR_SHIFT_LEFT] = {GEN_OP_SHL, 0},
    [IR_SHIFT_RIGHT] = {GEN_OP_SHR, 0},
    [IR_INSERT_BITS] = {GEN_OP_BFI2, 0},
    [IR_EXTRACT_BITS] = {GEN_OP_BFE, 0},
    [IR_COUNT_BITS] = {GEN_OP_CBIT, 0},
    [IR_LEADING_ZEROS] = {GEN_OP_LZD, 0},
    [IR_LOWEST_BIT] = {GEN_OP_FBL, 0},
    [IR_REVERSE_BITS] = {GEN_OP_BFREV, 0},
    [IR_FLOOR] = {GEN_OP_RNDD, 0},
    [IR_CEILING] = {GEN_OP_RNDU, 0},
    [IR_TRUNCATE] = {GEN_OP_RNDZ, 0},
    [IR_ROUND_EVEN] = {GEN_OP_RNDE, 0},
    [IR_INVERSE] = {GEN_OP_MATH, GEN_MATH_INV},
    [IR_SQRT] = {GEN_OP_MATH, GEN_MATH_SQRT},
    [IR_RSQRT] = {GEN_OP_MATH, GEN_MATH_RSQ},
    [IR_LOG2] = {GEN_OP_MATH, GEN_MATH_LOG},
    [IR_EXP2] = {GEN_OP_MATH, GEN_MATH_EXP},
    [IR_SINE] = {GEN_OP_MATH, GEN_MATH_SIN},
    [IR_COSINE] = {GEN_OP_MATH, GEN_MATH_COS},
    [IR_POWER] = {GEN_OP_MATH, GEN_MATH_POW},
    [IR_DIVIDE] = {GEN_OP_MATH, GEN_MATH_FDIV},
    [IR_SELECT] = {GEN_OP_SEL, 0},
    [IR_SELECT_BY_SIGN] = {GEN_OP_CSEL, 0},
};

struct machine_instruction *select_operation(struct selector *selector, enum ir_opcode opcode,
                                             const struct machine_operand operands[4])
{
    struct machine_instruction *instruction =
        select_emit(selector, operations[opcode].opcode, operands);
    if (instruction->opcode == GEN_OP_MATH)
        instruction->function = operations[opcode].detail;
    else
        instruction->condition = operations[opcode].detail;
    if (opcode == IR_SHIFT_RIGHT && gen_type_is_signed(operands[1].type))
        instruction->opcode = GEN_OP_ASR;
    if (opcode == IR_FMA) { /* mad takes the addend first */
        instruction->sources[0] = operands[3];
        instruction->sources[2] = operands[1];
    }
    return instruction;
}

/* Arithmetic that wraps is written with signed types, for which negation is defined. */
static struct ir_operand as_signed(struct ir_operand operand, enum ir_type result)
{
    bool is_full = ir_is_integer(operand.type) && ir_size(operand.type) == ir_size(result);
    return is_full ? ir_with_sign(operand, true) : operand;
}

/* Replaces the last instruction with two of eight lanes, which take no longer. */
static void write_in_eights(struct selector *selector, struct location location)
{
    struct machine_function *function = selector->function;
    struct machine_instruction whole = function->instructions[--function->count];
    for (unsigned lane = 0; lane < whole.lanes; lane += 8) {
        struct machine_instruction *part = machine_append(function, &whole);
        part->lanes = 8;
        part->first_lane += lane;
        part->destination.number = location.number + part->first_lane / 8;
        for (unsigned i = 0; i < 3; i++)
            part->sources[i] = machine_from_lane(whole.sources[i], lane);
    }
}

static void select_simple(struct selector *selector, struct ir_instruction *instruction)
{
    enum ir_opcode opcode = instruction->opcode;
    bool wraps = ir_is_integer(instruction->type) && !instruction->saturate &&
                 (opcode == IR_ADD || opcode == IR_MULTIPLY ||
                  (opcode == IR_MOVE && instruction->sources[0].negate));
    unsigned count = opcode == IR_SELECT ? 2 : instruction->source_count;
    struct predicate predicate = {0};
    if (opcode == IR_SELECT)
        predicate = select_predicate(selector, instruction->sources[2], !instruction->uniform);
    SELECT_FOR_HALVES (half, selector, instruction->uniform) {
        struct machine_operand operands[4] = {select_destination(selector, instruction, half)};
        if (wraps && ir_is_integer(instruction->sources[0].type))
            operands[0].type = select_type(instruction->type | 1);
        /* Like Intel's compiler, never multiply into a byte. Its lane has room for a word. */
        if (opcode == IR_MULTIPLY && ir_size(instruction->type) == 1)
            operands[0] = machine_view(operands[0], GEN_TYPE_W, 0, instruction->lane_bytes / 2);
        for (unsigned i = 0; i < count; i++) {
            struct ir_operand source = instruction->sources[i];
            operands[1 + i] = select_source(
                selector, wraps ? as_signed(source, instruction->type) : source, half);
        }
        struct machine_instruction *emitted = select_operation(selector, opcode, operands);
        emitted->saturate = instruction->saturate;
        if (opcode == IR_SELECT)
            select_guard(emitted, predicate);
        if (opcode == IR_SELECT_BY_SIGN)
            emitted->condition = select_condition(instruction->index);
        if (selector->locations[instruction->number].in_eights)
            write_in_eights(selector, selector->locations[instruction->number]);
    }
}

static void select_splat(struct selector *selector, struct ir_instruction *splat)
{
    select_unmasked(selector, 8);
    EMIT(selector, GEN_OP_MOV,
         machine_view(select_destination(selector, splat, 0), GEN_TYPE_DF, 0, 1),
         select_source(selector, splat->sources[0], 0));
}

static void select_pack(struct selector *selector, struct ir_instruction *pack)
{
    unsigned size = ir_size(pack->sources[0].type);
    SELECT_FOR_HALVES (half, selector, pack->uniform) {
        struct machine_operand whole = select_destination(selector, pack, half);
        for (unsigned i = 0; i < pack->source_count; i++) {
            struct ir_operand part = ir_view(pack->sources[i], ir_integer_type(size, false), 0);
            select_move(
                selector,
                machine_view(whole, select_type(part.type), i * size, pack->lane_bytes / size),
                select_source(selector, part, half));
        }
    }
}

/* mul leaves the product with the low word in the accumulator, and mach completes it. */
static void multiply_high(struct selector *selector, const struct machine_operand operands[4])
{
    struct machine_operand low = operands[2];
    if (low.file == MACHINE_IMMEDIATE)
        low = machine_immediate(GEN_TYPE_UW, (uint16_t)low.bits);
    else
        low = machine_view(low, GEN_TYPE_UW, 0, 2 * low.stride);
    struct machine_instruction *first =
        EMIT(selector, GEN_OP_MUL, machine_architectural(GEN_ARF_ACCUMULATOR, operands[0].type, 1),
             operands[1], low);
    first->no_mask = true;
    first->first_lane = 0;
    select_emit(selector, GEN_OP_MACH, operands)->writes_accumulator = true;
}

/* addc and subb leave the carry or the borrow in the accumulator, which must be read with the type
 * that wrote it. */
static void carry(struct selector *selector, bool adds, struct machine_operand low,
                  const struct machine_operand operands[4])
{
    EMIT(selector, adds ? GEN_OP_ADDC : GEN_OP_SUBB, low, operands[1], operands[2])
        ->writes_accumulator = true;
    struct machine_operand bit =
        machine_architectural(GEN_ARF_ACCUMULATOR, GEN_TYPE_UD, selector->lanes > 1);
    struct machine_operand high = operands[0], rest = operands[3];
    bit.negate = !adds;
    high.type = rest.type = GEN_TYPE_D;
    EMIT(selector, GEN_OP_ADD, high, bit, rest);
}

/* Whether `sum` is the low half of the addition or subtraction whose carry is computed just before
 * it, and may be written that early. */
static bool is_low_half(struct selector *selector, const struct ir_instruction *sum)
{
    const struct ir_instruction *high = sum ? sum->previous : NULL;
    if (!high || sum->uniform || !ir_is_low_half(sum, high))
        return false;
    struct ir_operand rest = high->sources[2];
    return !rest.is_value || selector->locations[rest.value->number].number !=
                                 selector->locations[sum->number].number;
}

static void select_with_accumulator(struct selector *selector, struct ir_instruction *instruction)
{
    bool with_low_half = is_low_half(selector, instruction->next);
    SELECT_FOR_HALVES (half, selector, instruction->uniform) {
        unsigned lanes = selector->lanes, first_lane = selector->first_lane;
        for (unsigned lane = 0; lane < lanes; lane += ACCUMULATOR_LANES) {
            selector->lanes = MIN(lanes, ACCUMULATOR_LANES);
            selector->first_lane = first_lane + lane;
            struct machine_operand operands[4] = {
                machine_from_lane(select_destination(selector, instruction, half), lane)};
            for (unsigned i = 0; i < instruction->source_count; i++)
                operands[1 + i] =
                    machine_from_lane(select_source(selector, instruction->sources[i], half), lane);
            if (instruction->opcode == IR_MULTIPLY_HIGH) {
                multiply_high(selector, operands);
                continue;
            }
            struct machine_operand low =
                with_low_half
                    ? machine_from_lane(select_destination(selector, instruction->next, half), lane)
                    : select_temporary(selector, GEN_REGISTER_BYTES, GEN_TYPE_UD);
            carry(selector, instruction->opcode == IR_ADD_CARRY, low, operands);
        }
    }
}

void select_arithmetic(struct selector *selector, struct ir_instruction *instruction)
{
    enum ir_opcode opcode = instruction->opcode;
    if (opcode == IR_SPLAT)
        select_splat(selector, instruction);
    else if (opcode == IR_PACK)
        select_pack(selector, instruction);
    else if (ir_uses_accumulator(instruction))
        select_with_accumulator(selector, instruction);
    else if (!is_low_half(selector, instruction))
        select_simple(selector, instruction);
}
