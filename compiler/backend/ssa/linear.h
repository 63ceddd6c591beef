/* A 32-bit address as a sum of terms, modulo 2 to the 32. Two addresses with the same terms differ
 * by a constant, however they were computed. */
#pragma once

#include "compiler/backend/ssa/passes.h"

#define LINEAR_TERMS 10

/* coefficient * leaf * factor, where the factor is uniform, or the immediate 1. */
struct linear_term {
    struct ir_operand leaf, factor;
    uint32_t coefficient;
};

struct linear {
    struct linear_term terms[LINEAR_TERMS]; /* in a canonical order */
    unsigned count;
    uint32_t constant;
    unsigned operations; /* those per lane that it was read from */
};

/* Whether the instruction is an access whose first source is such an address. */
bool linear_has_address(const struct ir_instruction *instruction);
/* For each value, whether something other than an address needs it. */
bool *linear_find_needed(const struct ir_function *function);
/* Values that are `needed` anyway, if that is given, stay whole. */
void linear_of_address(struct linear *sum, const struct ir_instruction *message,
                       const bool *needed);
/* False if there is no room. */
bool linear_add_term(struct linear *sum, struct linear_term term);
bool linear_same_term(const struct linear_term *a, const struct linear_term *b);
/* The depth of the innermost loop around `block` in which the operand changes. */
unsigned linear_level(struct ir_operand operand, const struct ir_block *block);
