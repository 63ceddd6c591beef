/* Execution masks, predicates, comparisons and the flag registers. */
#include "sim/eu/lift/lifter.h"

/* The fewest whole bytes of a flag register that hold `count` bits for the instruction's channels.
 */
static struct ir_region flag_bytes(const struct lifter *lifter, unsigned flag, unsigned count,
                                   unsigned *shift)
{
    unsigned bit = (flag % 2 * 16 + lifter->isa->first_channel) % 32;
    unsigned size = count > 8 ? count / 8 : 1, first = bit / (8 * size) * size;
    *shift = bit - 8 * first;
    return ir_strided(EU_REGISTER(flags) + flag / 2 * 4 + first, size, 1, 1);
}

static ir_value shifted(struct ir *ir, enum ir_code code, ir_value bits, unsigned shift)
{
    return shift ? ir_with(ir, code, bits, shift) : bits;
}

/* Sets all the bits of each aligned group of which any, or all, are set. */
static ir_value combine_groups(struct ir *ir, ir_value bits, unsigned group, unsigned width,
                               bool all)
{
    uint32_t ones = eu_channel_mask(group);
    if (group == width) {
        ir_value equal = ir_with(ir, IR_EQUAL, bits, all ? ones : 0);
        return all ? ir_binary(ir, IR_SUBTRACT, ir_like(ir, equal, 0), equal)
                   : ir_with(ir, IR_SUBTRACT, equal, 1);
    }
    for (unsigned distance = 1; distance < group; distance *= 2)
        bits =
            ir_binary(ir, all ? IR_AND : IR_OR, bits, ir_with(ir, IR_SHIFT_RIGHT, bits, distance));
    return ir_with(ir, IR_MULTIPLY, ir_with(ir, IR_AND, bits, UINT32_MAX / ones), ones);
}

/* Bits past the instruction's lanes mean nothing. */
ir_value predicate_mask(struct lifter *lifter)
{
    struct ir *ir = lifter->ir;
    const struct isa_instruction *isa = lifter->isa;
    if (!isa->predicate)
        return 0;
    if (isa->align16 && isa->predicate != GEN_PREDICATE_NORMAL)
        lifter->error = "an Align16 predicate that combines channels is not modelled";

    unsigned group = isa->predicate >= GEN_PREDICATE_ANY2H
                         ? 2u << (isa->predicate - GEN_PREDICATE_ANY2H) / 2
                         : 1;
    bool all = isa->predicate % 2;
    unsigned shift;
    struct ir_region bytes =
        flag_bytes(lifter, isa->flag, group > lifter->lanes ? group : lifter->lanes, &shift);
    ir_value bits = ir_read(ir, bytes, 1);
    if (isa->predicate == GEN_PREDICATE_ANYV || isa->predicate == GEN_PREDICATE_ALLV)
        bits = ir_binary(ir, all ? IR_AND : IR_OR, bits,
                         ir_read(ir, flag_bytes(lifter, isa->flag ^ 2, lifter->lanes, &shift), 1));
    else if (group > 1)
        bits = combine_groups(ir, bits, group, 8 * bytes.size, all);
    bits = shifted(ir, IR_SHIFT_RIGHT, bits, shift);
    return isa->predicate_invert ? ir_not(ir, bits) : bits;
}

ir_value enabled_channels(struct lifter *lifter)
{
    if (lifter->isa->no_mask)
        return ir_constant(lifter->ir, 1, false, eu_channel_mask(lifter->lanes));
    return ir_append(lifter->ir,
                     (struct ir_operation){.code = IR_ENABLED,
                                           .lanes = lifter->lanes,
                                           .region.first_channel = lifter->isa->first_channel});
}

/* Sets the flag bits of the channels that are enabled and, if there is one, in `predicate`. */
void write_flag(struct lifter *lifter, ir_value bits, ir_value predicate)
{
    struct ir *ir = lifter->ir;
    unsigned shift;
    struct ir_region bytes = flag_bytes(lifter, lifter->isa->flag, lifter->lanes, &shift);

    if (predicate || !lifter->isa->no_mask || lifter->lanes < 8) {
        ir_value mask = enabled_channels(lifter);
        if (predicate)
            mask = ir_binary(ir, IR_AND, mask, predicate);
        mask = shifted(ir, IR_SHIFT_LEFT, mask, shift);
        bits = ir_binary(ir, IR_AND, shifted(ir, IR_SHIFT_LEFT, bits, shift), mask);
        bits = ir_binary(ir, IR_OR, bits,
                         ir_binary(ir, IR_AND, ir_read(ir, bytes, 1), ir_not(ir, mask)));
    }
    ir_write(ir, bytes, bits, 0);
}

static ir_value opposite(struct lifter *lifter, ir_value mask)
{
    return ir_with(lifter->ir, IR_XOR, mask, eu_channel_mask(lifter->lanes));
}

ir_value compare(struct lifter *lifter, enum gen_condition condition, struct number a,
                 struct number b)
{
    struct ir *ir = lifter->ir;
    enum ir_code equal = a.is_float ? IR_FLOAT_EQUAL : IR_EQUAL;
    enum ir_code less = a.is_float ? IR_FLOAT_LESS : a.is_signed ? IR_LESS_SIGNED : IR_LESS;

    switch (condition) {
    case GEN_CONDITION_EQ:
        return ir_binary(ir, equal, a.value, b.value);
    case GEN_CONDITION_NE:
        return opposite(lifter, ir_binary(ir, equal, a.value, b.value));
    case GEN_CONDITION_LT:
        return ir_binary(ir, less, a.value, b.value);
    case GEN_CONDITION_GT:
        return ir_binary(ir, less, b.value, a.value);
    case GEN_CONDITION_LE:
        return a.is_float ? ir_binary(ir, IR_FLOAT_LESS_EQUAL, a.value, b.value)
                          : opposite(lifter, ir_binary(ir, less, b.value, a.value));
    case GEN_CONDITION_GE:
        return a.is_float ? ir_binary(ir, IR_FLOAT_LESS_EQUAL, b.value, a.value)
                          : opposite(lifter, ir_binary(ir, less, a.value, b.value));
    case GEN_CONDITION_UNORDERED: {
        ir_value first = ir_binary(ir, equal, a.value, a.value);
        return opposite(lifter,
                        ir_binary(ir, IR_AND, first, ir_binary(ir, equal, b.value, b.value)));
    }
    default:
        lifter->error = "the instruction lacks a condition modifier that is modelled for it";
        return ir_constant(ir, 1, false, 0);
    }
}
