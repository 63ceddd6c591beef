/* The passes over the SSA IR, one file each, and the pieces that they share. pipeline.c orders
 * them. */
#pragma once

#include "compiler/backend/ssa/ir.h"

void ir_optimize(struct ir_function *function);

void ir_simplify(struct ir_function *function);
/* Only the part of ir_simplify that looks through moves and shares equal values. */
void ir_share(struct ir_function *function);
void ir_remove_dead(struct ir_function *function);
void ir_find_uniform(struct ir_function *function);
void ir_find_loop_bits(struct ir_function *function);
void ir_merge_accesses(struct ir_function *function);
void ir_rebuild_addresses(struct ir_function *function);
void ir_combine_atomics(struct ir_function *function);
void ir_find_packs(struct ir_function *function);
void ir_regroup(struct ir_function *function);
void ir_sink(struct ir_function *function);
void ir_hoist(struct ir_function *function);
void ir_fuse(struct ir_function *function);
void ir_narrow(struct ir_function *function);
void ir_saturate_clamps(struct ir_function *function);
void ir_absorb_extensions(struct ir_function *function);
void ir_constrain(struct ir_function *function);
void ir_delay(struct ir_function *function);
void ir_raise(struct ir_function *function);

/* width.c. The 128 registers, less r0 and room for payloads and gaps. */
#define IR_REGISTER_BYTES (122 * 32)
/* The most bytes live at once, by the ranges of machine/ranges.c. Needs ordered numbers. */
unsigned ir_pressure(const struct ir_function *function, unsigned width);
unsigned ir_choose_width(struct ir_function *function);

/* scratch.c: whether private memory would be better in scratch than in the registers. */
bool ir_prefers_scratch(const struct ir_function *function);

/* packs.c: whether the instruction behind `part` could write it `offset` bytes into wider lanes;
 * and so whether a pack's source could write its part of the pack itself. */
bool ir_can_write_apart(const struct ir_instruction *user, struct ir_operand part, unsigned offset);
bool ir_can_write_part(const struct ir_instruction *pack, unsigned index);

/* extensions.c: whether source `index` could be `narrow` in place of its extension. */
bool ir_reads_narrow(const struct ir_instruction *user, unsigned index, struct ir_operand narrow);

/* fold.c */
bool ir_fold_constants(struct ir_function *function, struct ir_instruction *instruction);
bool ir_holds(enum ir_condition condition, int64_t a, int64_t b);
void ir_find_zeros(const struct ir_function *function, struct ir_instruction *instruction);
/* The bits that may be set, which is also a bound on the operand as an unsigned number. */
uint32_t ir_possible_bits(struct ir_operand operand);

/* algebra.c and divide.c rewrite one instruction, and say whether they did. */
bool ir_apply_algebra(struct ir_function *function, struct ir_instruction *instruction);
bool ir_simplify_division(struct ir_function *function, struct ir_instruction *instruction);
bool ir_simplify_float_division(struct ir_function *function, struct ir_instruction *instruction);

/* The narrower operand that an integer extension reads, or null. */
static inline const struct ir_operand *ir_extended(const struct ir_instruction *user,
                                                   struct ir_operand operand)
{
    const struct ir_instruction *move = ir_match(user, operand, IR_MOVE);
    if (!move || !ir_is_integer(move->type) || ir_is_modified(operand))
        return NULL;
    const struct ir_operand *inner = move->sources;
    return ir_is_integer(inner->type) && ir_size(inner->type) < ir_size(move->type) &&
                   !ir_is_modified(*inner)
               ? inner
               : NULL;
}

/* The operation of which `operand` is the unmodified result, if its second source is constant. */
static inline struct ir_instruction *ir_match_constant(const struct ir_instruction *user,
                                                       struct ir_operand operand,
                                                       enum ir_opcode opcode)
{
    struct ir_instruction *value = ir_match(user, operand, opcode);
    return value && !ir_is_modified(operand) && !value->sources[1].is_value ? value : NULL;
}

static inline void ir_swap_sources(struct ir_instruction *instruction)
{
    struct ir_operand first = instruction->sources[0];
    instruction->sources[0] = instruction->sources[1];
    instruction->sources[1] = first;
    if (ir_is_comparison(instruction))
        instruction->index = ir_swapped_condition(instruction->index);
    if (instruction->opcode == IR_SELECT)
        instruction->sources[2] = ir_negate(instruction->sources[2]);
}
