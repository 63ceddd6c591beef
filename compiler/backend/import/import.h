/* Translation of lowered LLVM IR into the SSA IR. */
#pragma once

#include "compiler/backend/ssa/ir.h"

#include <llvm-c/Core.h>

/* An LLVM value. An i64 is its two halves, any other scalar is `low` alone, and a vector or a
 * structure is its elements. Integers are kept unsigned. */
struct imported {
    struct ir_operand low, high;
    struct imported *elements;
};

struct import_entry {
    const void *key;
    void *value;
};

struct importer {
    struct context *context;
    struct ir_function *function;
    struct ir_builder builder;
    struct import_entry *entries; /* LLVM values and blocks to what became of them */
    size_t entry_mask;
    LLVMBasicBlockRef *origins; /* by block index; null for added blocks */
    LLVMValueRef instruction;   /* the one being translated */
    unsigned invariant_kind;    /* the id of !invariant.load */
};

/* function.c */
enum import_private {
    IMPORT_PRIVATE_IN_SCRATCH,
    IMPORT_PRIVATE_IN_REGISTERS,
};
struct ir_function *import_function(struct context *context, LLVMValueRef source,
                                    unsigned simd_width, enum import_private home);
void **import_slot(struct importer *importer, const void *key);
__attribute__((noreturn)) void import_refuse(struct importer *importer, const char *reason);
/* Of a scalar, or of a vector's elements; IR_U64 for a pair of halves. */
enum ir_type import_type(struct importer *importer, LLVMTypeRef type);
unsigned import_element_count(LLVMTypeRef type);
struct imported import_value(struct importer *importer, LLVMValueRef value);
/* Operands of the current instruction. */
struct imported import_operand(struct importer *importer, unsigned index);
enum ir_type import_operand_type(struct importer *importer, unsigned index);
unsigned import_constant_operand(struct importer *importer, unsigned index);

static inline struct imported import_scalar(struct ir_operand operand)
{
    return (struct imported){.low = operand};
}

static inline struct imported import_halves(struct ir_operand low, struct ir_operand high)
{
    return (struct imported){.low = ir_with_sign(low, false), .high = ir_with_sign(high, false)};
}

/* blocks.c: fills function->blocks and importer->origins. */
void import_blocks(struct importer *importer, LLVMValueRef source);

/* arithmetic.c */
struct imported import_binary(struct importer *importer, LLVMOpcode opcode, enum ir_type type,
                              struct imported a, struct imported b);
struct imported import_extreme(struct importer *importer, enum ir_opcode opcode, enum ir_type type,
                               struct imported a, struct imported b);
struct imported import_select(struct importer *importer, enum ir_type type,
                              struct ir_operand condition, struct imported a, struct imported b);
struct ir_operand import_integer_comparison(struct importer *importer, LLVMIntPredicate predicate,
                                            enum ir_type type, struct imported a,
                                            struct imported b);
struct ir_operand import_float_comparison(struct importer *importer, LLVMRealPredicate predicate,
                                          struct ir_operand a, struct ir_operand b);
/* Converts the value; the types' signs say how. */
struct imported import_conversion(struct importer *importer, enum ir_type to, enum ir_type from,
                                  struct imported a);
struct imported import_bit_cast(struct importer *importer, enum ir_type to, enum ir_type from,
                                struct imported a);
/* An operation that the hardware has in single precision only. */
struct ir_operand import_as_float(struct importer *importer, enum ir_opcode opcode, unsigned count,
                                  const struct ir_operand *sources);

/* wide.c: 64-bit integers. */
struct imported import_wide_binary(struct ir_builder *builder, LLVMOpcode opcode, struct imported a,
                                   struct imported b);
/* Adds a signed 32-bit number, for a sum that is needed whole. */
struct imported import_wide_offset(struct ir_builder *builder, struct imported base,
                                   struct ir_operand offset);
struct ir_operand import_wide_comparison(struct ir_builder *builder, enum ir_condition condition,
                                         bool is_signed, struct imported a, struct imported b);
struct ir_operand import_pack(struct ir_builder *builder, enum ir_type type,
                              struct imported halves);
struct imported import_unpack(struct ir_operand whole);
/* The high or the low 32 bits of high:low, shifted by a count modulo 32. */
struct ir_operand import_funnel_left(struct ir_builder *builder, struct ir_operand high,
                                     struct ir_operand low, struct ir_operand count);
struct ir_operand import_funnel_right(struct ir_builder *builder, struct ir_operand high,
                                      struct ir_operand low, struct ir_operand count);

/* memory.c */
struct imported import_load(struct importer *importer);
void import_store(struct importer *importer);
struct imported import_atomic(struct importer *importer);
struct imported import_block_access(struct importer *importer, bool writes);

/* llvm_calls.c and gen_calls.c take the name after `llvm.` and after `__gen_`. */
struct imported import_llvm_call(struct importer *importer, const char *name);
struct imported import_gen_call(struct importer *importer, const char *name, size_t length);

/* sub_groups.c */
struct imported import_shuffle(struct importer *importer, enum ir_type type, struct imported a,
                               struct ir_operand lane);
struct imported import_shuffle_down(struct importer *importer, enum ir_type type);
struct imported import_first_lane(struct importer *importer, enum ir_type type, struct imported a);
enum import_collective {
    IMPORT_REDUCE,
    IMPORT_INCLUSIVE,
    IMPORT_EXCLUSIVE,
};
struct imported import_collective(struct importer *importer, enum import_collective kind);
