/* What the files of the lifter share. */
#pragma once

#include "sim/eu/lift/lift.h"
#include "sim/eu/registers.h"

struct lifter {
    struct ir *ir;
    const struct flow *flow;
    const struct flow_block *block;
    const struct flow_instruction *instruction;
    const struct isa_instruction *isa;
    struct lift_mode mode;
    const uint64_t *may_wait;
    unsigned lanes;
    const char *error; /* once set, the operations are discarded for a failure */
};

/* A computed value: a float or an integer, of its lanes' width. */
struct number {
    ir_value value;
    bool is_float, is_signed;
};

/* operands.c: raw bits in and out. Masks have bit 0 for the instruction's first channel. */
ir_value read_operand(struct lifter *lifter, const struct isa_operand *source);
void write_operand(struct lifter *lifter, const struct isa_operand *destination, ir_value bits,
                   ir_value mask);
struct isa_operand implicit_accumulator(const struct lifter *lifter, enum gen_type type);
ir_value read_integer_accumulator(struct lifter *lifter);

/* flags.c */
ir_value enabled_channels(struct lifter *lifter);
ir_value predicate_mask(struct lifter *lifter); /* none if the instruction is not predicated */
void write_flag(struct lifter *lifter, ir_value bits, ir_value predicate);
ir_value compare(struct lifter *lifter, enum gen_condition condition, struct number a,
                 struct number b);

/* convert.c: sources as numbers, with their modifiers, and numbers as bits of a type. */
struct number integer_source(struct lifter *lifter, unsigned index, bool wide);
ir_value float_source(struct lifter *lifter, const struct isa_operand *source, bool wide);
struct number number_of_bits(struct lifter *lifter, ir_value bits, enum gen_type type);
ir_value bits_of_number(struct lifter *lifter, struct number number, enum gen_type type,
                        bool saturate);
ir_value widen(struct lifter *lifter, struct number number);

/* arithmetic.c */
void lift_arithmetic(struct lifter *lifter);
/* Converts and writes a result, with the flag and the accumulator if the instruction says so. */
void retire(struct lifter *lifter, struct number result);

/* math.c */
void lift_math(struct lifter *lifter);
