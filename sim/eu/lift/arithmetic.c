/*
 * The instructions of the ordinary pipes. The hardware computes integers with spare bits and cuts
 * the result at the destination, so they are computed here in 64 bits wherever that could show.
 */
#include "sim/eu/lift/lifter.h"

static bool writes_accumulator(const struct isa_instruction *isa)
{
    return isa->accumulator_write || isa_is_arf(&isa->destination, GEN_ARF_ACCUMULATOR);
}

static bool any_source_has(const struct isa_instruction *isa, unsigned size)
{
    for (unsigned i = 0; i < isa->source_count; i++)
        if (gen_type_size(isa->sources[i].type) == size)
            return true;
    return false;
}

static bool has_modifiers(const struct isa_instruction *isa)
{
    for (unsigned i = 0; i < isa->source_count; i++)
        if (isa->sources[i].negate || isa->sources[i].absolute)
            return true;
    return false;
}

/* ---- Results ---- */

static ir_value result_condition(struct lifter *lifter, struct number exact, ir_value bits)
{
    const struct isa_instruction *isa = lifter->isa;
    struct number stored = number_of_bits(lifter, bits, isa->destination.type), other = stored;
    if (isa->condition != GEN_CONDITION_OVERFLOW || exact.is_float || stored.is_float ||
        gen_type_size(isa->destination.type) == 8) {
        other.value = ir_like(lifter->ir, stored.value, 0);
        return compare(lifter, isa->condition, stored, other);
    }
    exact.value = widen(lifter, exact);
    other.value = widen(lifter, stored);
    return compare(lifter, GEN_CONDITION_NE, exact, other);
}

/* Writes the destination, and `accumulated` (a float's bits, or a wide integer) if that is asked
 * for. */
static void store(struct lifter *lifter, ir_value bits, ir_value accumulated, ir_value predicate)
{
    const struct isa_instruction *isa = lifter->isa;
    bool to_accumulator = isa_is_arf(&isa->destination, GEN_ARF_ACCUMULATOR);
    write_operand(lifter, &isa->destination, to_accumulator ? accumulated : bits, predicate);
    if (accumulated && !to_accumulator) {
        struct isa_operand accumulator = implicit_accumulator(lifter, isa->destination.type);
        write_operand(lifter, &accumulator, accumulated, predicate);
    }
}

static ir_value accumulator_value(struct lifter *lifter, struct number result, ir_value bits)
{
    enum gen_type type = lifter->isa->destination.type;
    if (!writes_accumulator(lifter->isa))
        return 0;
    if (gen_type_is_float(type))
        return bits;
    return widen(lifter, result.is_float || lifter->isa->saturate
                             ? number_of_bits(lifter, bits, type)
                             : result);
}

static void retire_bits(struct lifter *lifter, struct number result, ir_value bits,
                        ir_value accumulated)
{
    const struct isa_instruction *isa = lifter->isa;
    bool selects = isa->opcode == GEN_OP_SEL;
    ir_value predicate = selects ? 0 : predicate_mask(lifter);
    bool sets_flag = isa->condition && !selects && isa->opcode != GEN_OP_CSEL;
    ir_value flag = sets_flag ? result_condition(lifter, result, bits) : 0;

    store(lifter, bits, accumulated, predicate);
    if (flag)
        write_flag(lifter, flag, predicate);
}

void retire(struct lifter *lifter, struct number result)
{
    ir_value bits =
        bits_of_number(lifter, result, lifter->isa->destination.type, lifter->isa->saturate);
    retire_bits(lifter, result, bits, accumulator_value(lifter, result, bits));
}

/* ---- Sources ---- */

static bool may_be_negative(const struct isa_operand *source)
{
    if (source->file == GEN_FILE_IMMEDIATE && source->type < GEN_TYPE_UV)
        return gen_type_is_signed(source->type) &&
               source->immediate >> (8 * gen_type_size(source->type) - 1);
    return source->negate || (gen_type_is_signed(source->type) && !source->absolute);
}

static bool may_exceed_signed(const struct isa_operand *source, unsigned size)
{
    if (gen_type_size(source->type) < size)
        return false;
    if (source->file == GEN_FILE_IMMEDIATE)
        return !gen_type_is_signed(source->type) && source->immediate >> (8 * size - 1);
    return !gen_type_is_signed(source->type) || (size == 4 && (source->negate || source->absolute));
}

/* The sources in one domain that holds the true value of each, in 64 bits if `wide` insists. */
static void read_sources(struct lifter *lifter, struct number *sources, bool wide)
{
    const struct isa_instruction *isa = lifter->isa;
    wide |= any_source_has(isa, 8);
    if (gen_type_is_float(isa->sources[0].type)) {
        for (unsigned i = 0; i < isa->source_count; i++)
            sources[i] = (struct number){float_source(lifter, &isa->sources[i], wide), true, true};
        return;
    }

    bool negative = false, large = false;
    for (unsigned i = 0; i < isa->source_count; i++) {
        negative |= may_be_negative(&isa->sources[i]);
        large |= may_exceed_signed(&isa->sources[i], wide ? 8 : 4);
    }
    bool ordered = isa->opcode == GEN_OP_CMP || isa->opcode == GEN_OP_CMPN ||
                   (isa->opcode == GEN_OP_SEL && isa->condition);
    if (ordered && negative && large && !wide) {
        wide = true;
        large = false;
    }
    for (unsigned i = 0; i < isa->source_count; i++) {
        sources[i] = integer_source(lifter, i, wide);
        sources[i].is_signed = !large;
    }
    /* The product of two unsigned numbers may need the top bit. */
    if (isa->opcode == GEN_OP_MUL && !negative)
        sources[0].is_signed = false;
}

/* Whether more than the low 32 bits of an integer result can show. */
static bool needs_64_bits(const struct isa_instruction *isa)
{
    enum gen_type type = isa->destination.type;
    bool copies = isa->opcode == GEN_OP_MOV && !has_modifiers(isa);
    bool may_grow = any_source_has(isa, 4) || isa->opcode == GEN_OP_SHL;
    if (gen_type_is_float(isa->sources[0].type) || copies)
        return false;
    if (gen_type_size(type) == 8 || writes_accumulator(isa) || isa->opcode == GEN_OP_MAC)
        return true;
    return may_grow && (isa->saturate || gen_type_is_float(type) || isa->opcode == GEN_OP_AVG ||
                        isa->condition == GEN_CONDITION_OVERFLOW);
}

/* ---- Moves and comparisons ---- */

/* A raw move or selection changes no bit, not even a denormal's or a NaN's. */
static bool is_raw(const struct isa_instruction *isa)
{
    for (unsigned i = 0; i < isa->source_count; i++)
        if (isa->sources[i].type != isa->destination.type)
            return false;
    return !isa->saturate && !isa->condition && !has_modifiers(isa) && !writes_accumulator(isa);
}

static ir_value is_nan(struct lifter *lifter, struct number number)
{
    return compare(lifter, GEN_CONDITION_NE, number, number);
}

static void lift_move(struct lifter *lifter)
{
    struct ir *ir = lifter->ir;
    const struct isa_instruction *isa = lifter->isa;
    struct number sources[2] = {{0}};
    bool raw = is_raw(isa);

    if (raw)
        for (unsigned i = 0; i < isa->source_count; i++)
            sources[i].value = read_operand(lifter, &isa->sources[i]);
    else
        read_sources(lifter, sources, needs_64_bits(isa));

    if (isa->opcode == GEN_OP_SEL && isa->condition) {
        ir_value first = compare(lifter, isa->condition, sources[0], sources[1]);
        if (sources[1].is_float)
            first = ir_binary(ir, IR_OR, first, is_nan(lifter, sources[1]));
        sources[0].value = ir_select(ir, first, sources[0].value, sources[1].value);
    } else if (isa->opcode == GEN_OP_SEL && isa->predicate) {
        sources[0].value =
            ir_select(ir, predicate_mask(lifter), sources[0].value, sources[1].value);
    }
    if (raw)
        retire_bits(lifter, sources[0], sources[0].value, 0);
    else
        retire(lifter, sources[0]);
}

/* smov is a move for just the channels that its second source names. */
static void lift_scattered_move(struct lifter *lifter)
{
    const struct isa_instruction *isa = lifter->isa;
    const struct isa_operand *source = &isa->sources[0];
    if (isa->sources[1].file != GEN_FILE_IMMEDIATE || isa->predicate || has_modifiers(isa))
        lifter->error = "an smov with modifiers, a predicate or no immediate is not modelled";
    ir_value bits = read_operand(lifter, source);
    if (source->type != isa->destination.type)
        bits = bits_of_number(lifter, number_of_bits(lifter, bits, source->type),
                              isa->destination.type, isa->saturate);
    write_operand(lifter, &isa->destination, bits,
                  ir_constant(lifter->ir, 1, false, isa->sources[1].immediate));
}

static void lift_conditional_select(struct lifter *lifter)
{
    const struct isa_instruction *isa = lifter->isa;
    struct number sources[3];
    read_sources(lifter, sources, false);

    struct number zero = {.value = ir_like(lifter->ir, sources[2].value, 0)};
    ir_value first = compare(lifter, isa->condition, sources[2], zero);
    sources[0].value = ir_select(lifter->ir, first, sources[0].value, sources[1].value);
    retire(lifter, sources[0]);
}

static void lift_compare(struct lifter *lifter)
{
    struct ir *ir = lifter->ir;
    const struct isa_instruction *isa = lifter->isa;
    struct number sources[2];
    read_sources(lifter, sources, false);

    ir_value holds = compare(lifter, isa->condition, sources[0], sources[1]);
    if (isa->opcode == GEN_OP_CMPN && sources[1].is_float) {
        ir_value unordered = is_nan(lifter, sources[1]);
        holds = isa->condition == GEN_CONDITION_NE
                    ? ir_binary(ir, IR_AND, holds, ir_not(ir, unordered))
                    : ir_binary(ir, IR_OR, holds, unordered);
    }
    ir_value predicate = predicate_mask(lifter);
    if (!isa_is_arf(&isa->destination, GEN_ARF_NULL)) {
        ir_value zero =
            ir_constant(ir, lifter->lanes, gen_type_size(isa->destination.type) == 8, 0);
        ir_value bits = ir_select(ir, holds, ir_like(ir, zero, UINT64_MAX), zero);
        store(lifter, bits, accumulator_value(lifter, (struct number){bits, false, true}, bits),
              predicate);
    }
    write_flag(lifter, holds, predicate);
}

/* ---- Floats ---- */

static ir_value float_result(struct lifter *lifter, enum ir_code fused, ir_value a, ir_value b,
                             ir_value c)
{
    struct ir *ir = lifter->ir;
    switch (lifter->isa->opcode) {
    case GEN_OP_ADD:
        return ir_binary(ir, IR_FLOAT_ADD, a, b);
    case GEN_OP_MUL:
        return ir_binary(ir, IR_FLOAT_MULTIPLY, a, b);
    case GEN_OP_MAD:
    case GEN_OP_MADM:
        return ir_ternary(ir, fused, b, c, a);
    case GEN_OP_MAC: {
        struct isa_operand accumulator =
            implicit_accumulator(lifter, lifter->isa->destination.type);
        return ir_ternary(ir, fused, a, b, float_source(lifter, &accumulator, ir_is_wide(ir, a)));
    }
    case GEN_OP_LRP: {
        ir_value rest = ir_with_float(ir, IR_FLOAT_ADD, ir_float_negate(ir, a), 1);
        return ir_ternary(ir, IR_FUSED, a, b, ir_binary(ir, IR_FLOAT_MULTIPLY, rest, c));
    }
    case GEN_OP_FRC:
        return ir_binary(ir, IR_FLOAT_ADD, a, ir_float_negate(ir, ir_unary(ir, IR_FLOOR, a)));
    case GEN_OP_RNDD:
        return ir_unary(ir, IR_FLOOR, a);
    case GEN_OP_RNDU:
        return ir_unary(ir, IR_CEILING, a);
    case GEN_OP_RNDZ:
        return ir_unary(ir, IR_TRUNCATE, a);
    case GEN_OP_RNDE:
        return ir_unary(ir, IR_ROUND_EVEN, a);
    default:
        lifter->error = "the opcode is not modelled for floats";
        return a;
    }
}

static void lift_float(struct lifter *lifter)
{
    const struct isa_instruction *isa = lifter->isa;
    /*
     * A fused operation on half floats would be rounded twice if it were done in floats, unless the
     * first rounding is to odd. Where the host cannot do that, it is done in doubles.
     */
    bool fused_halves = (isa->opcode == GEN_OP_MAD || isa->opcode == GEN_OP_MAC) &&
                        isa->destination.type == GEN_TYPE_HF && !any_source_has(isa, 4) &&
                        !any_source_has(isa, 8);
    bool to_odd = fused_halves && lifter->mode.has_avx512 && !lifter->flow->changes_rounding;
    struct number sources[3] = {{0}};

    read_sources(lifter, sources, fused_halves && !to_odd);
    sources[0].value = float_result(lifter, to_odd ? IR_FUSED_TO_ODD : IR_FUSED, sources[0].value,
                                    sources[1].value, sources[2].value);
    retire(lifter, sources[0]);
}

/* ---- Integers ---- */

static ir_value shift(struct lifter *lifter, struct number a, ir_value count)
{
    struct ir *ir = lifter->ir;
    const struct isa_instruction *isa = lifter->isa;
    unsigned size = gen_type_size(isa->sources[0].type);
    count = ir_with(ir, IR_AND, count,
                    size == 8 || gen_type_size(isa->destination.type) == 8 ? 63 : 31);

    if (isa->opcode == GEN_OP_SHL)
        return ir_binary(ir, IR_SHIFT_LEFT, a.value, count);
    if (isa->opcode == GEN_OP_ASR)
        return ir_binary(
            ir, gen_type_is_signed(isa->sources[0].type) ? IR_SHIFT_RIGHT_SIGNED : IR_SHIFT_RIGHT,
            a.value, count);
    /* A signed source is first extended to the execution type, which is a word at least. */
    unsigned execution = any_source_has(isa, 8) ? 8 : any_source_has(isa, 4) ? 4 : 2;
    if (may_be_negative(&isa->sources[0]) && execution < (ir_is_wide(ir, a.value) ? 8u : 4u))
        a.value = ir_with(ir, IR_AND, a.value, eu_channel_mask(8 * execution));
    return ir_binary(ir, IR_SHIFT_RIGHT, a.value, count);
}

static ir_value low_bits(struct ir *ir, ir_value count)
{
    ir_value bit =
        ir_binary(ir, IR_SHIFT_LEFT, ir_like(ir, count, 1), ir_with(ir, IR_AND, count, 31));
    return ir_with(ir, IR_SUBTRACT, bit, 1);
}

static ir_value extract_field(struct lifter *lifter, ir_value width, ir_value offset, ir_value bits)
{
    struct ir *ir = lifter->ir;
    bool is_signed = gen_type_is_signed(lifter->isa->sources[2].type);
    ir_value mask = low_bits(ir, width);
    bits = ir_binary(ir, is_signed ? IR_SHIFT_RIGHT_SIGNED : IR_SHIFT_RIGHT, bits,
                     ir_with(ir, IR_AND, offset, 31));
    bits = ir_binary(ir, IR_AND, bits, mask);
    if (!is_signed)
        return bits;
    ir_value sign = ir_with(ir, IR_SHIFT_RIGHT, ir_with(ir, IR_ADD, mask, 1), 1);
    return ir_binary(ir, IR_SUBTRACT, ir_binary(ir, IR_XOR, bits, sign), sign);
}

static ir_value trailing_zeros(struct ir *ir, ir_value bits)
{
    ir_value lowest =
        ir_binary(ir, IR_AND, bits, ir_binary(ir, IR_SUBTRACT, ir_like(ir, bits, 0), bits));
    /* No bit at all gives 31 - 32, which is what fbl wants. */
    return ir_binary(ir, IR_SUBTRACT, ir_like(ir, bits, 31),
                     ir_unary(ir, IR_LEADING_ZEROS, lowest));
}

static ir_value insert_field(struct ir *ir, ir_value mask, ir_value field, ir_value base)
{
    field = ir_binary(ir, IR_SHIFT_LEFT, field, ir_with(ir, IR_AND, trailing_zeros(ir, mask), 31));
    return ir_binary(ir, IR_XOR, base,
                     ir_binary(ir, IR_AND, ir_binary(ir, IR_XOR, base, field), mask));
}

static ir_value first_high_bit(struct lifter *lifter, ir_value bits)
{
    struct ir *ir = lifter->ir;
    if (gen_type_is_signed(lifter->isa->sources[0].type))
        bits = ir_binary(ir, IR_XOR, bits, ir_with(ir, IR_SHIFT_RIGHT_SIGNED, bits, 31));
    ir_value zeros = ir_unary(ir, IR_LEADING_ZEROS, bits);
    return ir_select(ir, ir_with(ir, IR_EQUAL, bits, 0), ir_like(ir, bits, UINT64_MAX), zeros);
}

/* The opcodes that work on the bits of dwords; none if it is another. */
static ir_value bit_result(struct lifter *lifter, ir_value a, ir_value b, ir_value c)
{
    struct ir *ir = lifter->ir;
    switch (lifter->isa->opcode) {
    case GEN_OP_BFREV:
        return ir_unary(ir, IR_REVERSE_BITS, a);
    case GEN_OP_BFE:
        return extract_field(lifter, a, b, c);
    case GEN_OP_BFI1: {
        ir_value mask = low_bits(ir, a);
        return ir_binary(ir, IR_SHIFT_LEFT, mask, ir_with(ir, IR_AND, b, 31));
    }
    case GEN_OP_BFI2:
        return insert_field(ir, a, b, c);
    case GEN_OP_LZD:
        return ir_unary(ir, IR_LEADING_ZEROS, a);
    case GEN_OP_FBH:
        return first_high_bit(lifter, a);
    case GEN_OP_FBL:
        return trailing_zeros(ir, a);
    default:
        return ir_unary(ir, IR_COUNT_BITS, a);
    }
}

static void lift_bits(struct lifter *lifter)
{
    ir_value sources[3] = {0};
    for (unsigned i = 0; i < lifter->isa->source_count; i++)
        sources[i] = integer_source(lifter, i, false).value;
    retire(lifter, (struct number){bit_result(lifter, sources[0], sources[1], sources[2]), false,
                                   gen_type_is_signed(lifter->isa->destination.type)});
}

static ir_value integer_result(struct lifter *lifter, struct number first, ir_value b)
{
    struct ir *ir = lifter->ir;
    ir_value a = first.value;
    switch (lifter->isa->opcode) {
    case GEN_OP_NOT:
        return ir_not(ir, a);
    case GEN_OP_AND:
        return ir_binary(ir, IR_AND, a, b);
    case GEN_OP_OR:
        return ir_binary(ir, IR_OR, a, b);
    case GEN_OP_XOR:
        return ir_binary(ir, IR_XOR, a, b);
    case GEN_OP_SHL:
    case GEN_OP_SHR:
    case GEN_OP_ASR:
        return shift(lifter, first, b);
    case GEN_OP_ADD:
        return ir_binary(ir, IR_ADD, a, b);
    case GEN_OP_MUL:
        return ir_binary(ir, IR_MULTIPLY, a, b);
    case GEN_OP_AVG:
        return ir_with(ir, IR_SHIFT_RIGHT_SIGNED,
                       ir_with(ir, IR_ADD, ir_binary(ir, IR_ADD, a, b), 1), 1);
    case GEN_OP_MAC: {
        ir_value product = ir_binary(ir, IR_MULTIPLY, a, b);
        return ir_binary(ir, IR_ADD, product, read_integer_accumulator(lifter));
    }
    default:
        lifter->error = "the opcode is not modelled for integers";
        return a;
    }
}

/* A saturating sum of 64-bit integers, for which there are no spare bits to compute in. */
static ir_value saturate_wide_sum(struct lifter *lifter, ir_value a, ir_value b, ir_value sum)
{
    struct ir *ir = lifter->ir;
    const struct isa_instruction *isa = lifter->isa;
    if (gen_type_is_signed(isa->destination.type)) {
        ir_value from_a = ir_binary(ir, IR_XOR, a, sum);
        ir_value wrapped = ir_binary(ir, IR_AND, from_a, ir_binary(ir, IR_XOR, b, sum));
        ir_value limit = ir_with(ir, IR_XOR, ir_with(ir, IR_SHIFT_RIGHT_SIGNED, a, 63), INT64_MAX);
        return ir_select(ir, ir_with(ir, IR_LESS_SIGNED, wrapped, 0), limit, sum);
    }
    if (isa->sources[0].negate || isa->sources[1].negate)
        return ir_select(ir, ir_binary(ir, IR_LESS, isa->sources[0].negate ? b : a, sum),
                         ir_like(ir, sum, 0), sum);
    return ir_select(ir, ir_binary(ir, IR_LESS, sum, a), ir_like(ir, sum, UINT64_MAX), sum);
}

static void lift_integer(struct lifter *lifter)
{
    const struct isa_instruction *isa = lifter->isa;
    struct number sources[3] = {{0}};
    read_sources(lifter, sources, needs_64_bits(isa));

    struct number result = sources[0];
    result.value = integer_result(lifter, sources[0], sources[1].value);
    if (isa->opcode == GEN_OP_ADD && isa->saturate && any_source_has(isa, 8) &&
        gen_type_size(isa->destination.type) == 8) {
        result.value = saturate_wide_sum(lifter, sources[0].value, sources[1].value, result.value);
        result.is_signed = gen_type_is_signed(isa->destination.type);
    }
    retire(lifter, result);
}

/* mach adds src0 times the upper word of src1 to the product with the lower, which mul left. */
static void lift_multiply_high(struct lifter *lifter)
{
    struct ir *ir = lifter->ir;
    ir_value a = integer_source(lifter, 0, true).value;
    ir_value upper = ir_with(ir, IR_AND, integer_source(lifter, 1, true).value, ~UINT64_C(0xffff));
    ir_value product = ir_binary(ir, IR_MULTIPLY, a, upper);
    product = ir_binary(ir, IR_ADD, product, read_integer_accumulator(lifter));

    struct number high = {ir_with(ir, IR_SHIFT_RIGHT, product, 32), false, false};
    retire_bits(lifter, high, bits_of_number(lifter, high, lifter->isa->destination.type, false),
                writes_accumulator(lifter->isa) ? product : 0);
}

/* addc and subb leave the carry or the borrow in the accumulator. */
static void lift_carry(struct lifter *lifter)
{
    struct ir *ir = lifter->ir;
    bool adds = lifter->isa->opcode == GEN_OP_ADDC;
    ir_value a = integer_source(lifter, 0, false).value, b = integer_source(lifter, 1, false).value;
    struct number result = {ir_binary(ir, adds ? IR_ADD : IR_SUBTRACT, a, b), false, false};
    ir_value carries =
        adds ? ir_binary(ir, IR_LESS, result.value, a) : ir_binary(ir, IR_LESS, a, b);
    ir_value one = ir_like(ir, a, 1);
    struct number carry = {ir_select(ir, carries, one, ir_like(ir, a, 0)), false, false};

    if (lifter->isa->saturate)
        result.value = ir_select(ir, carries, ir_like(ir, a, adds ? UINT32_MAX : 0), result.value);
    retire_bits(lifter, result,
                bits_of_number(lifter, result, lifter->isa->destination.type, false),
                writes_accumulator(lifter->isa) ? widen(lifter, carry) : 0);
}

void lift_arithmetic(struct lifter *lifter)
{
    switch (lifter->isa->opcode) {
    case GEN_OP_MOV:
    case GEN_OP_MOVI:
    case GEN_OP_SEL:
        lift_move(lifter);
        break;
    case GEN_OP_SMOV:
        lift_scattered_move(lifter);
        break;
    case GEN_OP_CSEL:
        lift_conditional_select(lifter);
        break;
    case GEN_OP_CMP:
    case GEN_OP_CMPN:
        lift_compare(lifter);
        break;
    case GEN_OP_BFREV ... GEN_OP_BFI2:
    case GEN_OP_LZD ... GEN_OP_CBIT:
        lift_bits(lifter);
        break;
    case GEN_OP_MACH:
        lift_multiply_high(lifter);
        break;
    case GEN_OP_ADDC:
    case GEN_OP_SUBB:
        lift_carry(lifter);
        break;
    default:
        if (!lifter->isa->source_count)
            lifter->error = "the opcode is not modelled";
        else if (gen_type_is_float(lifter->isa->sources[0].type))
            lift_float(lifter);
        else
            lift_integer(lifter);
    }
}
