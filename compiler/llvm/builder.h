/* Building and replacing instructions, at the position of the module's builder. */
#pragma once

#include "compiler/llvm/module.h"

#include <stdint.h>

LLVMValueRef ir_i32(const struct ir *ir, uint64_t value);
/* A constant of the same integer type as `like`. */
LLVMValueRef ir_like(LLVMValueRef like, uint64_t value);

void ir_before(const struct ir *ir, LLVMValueRef instruction);
void ir_before_end(const struct ir *ir, LLVMBasicBlockRef block);
/* Replaces all uses of the instruction, if `value` is not null, and erases it. */
void ir_replace(LLVMValueRef instruction, LLVMValueRef value);
/* Gives `to` the wrap, exactness and fast-math flags of `from`, which has the same opcode. */
LLVMValueRef ir_copy_flags(LLVMValueRef to, LLVMValueRef from);

/* Looks through insertelement where it can. A scalar stands for each of its own elements. */
LLVMValueRef ir_element_of(const struct ir *ir, LLVMValueRef vector, unsigned index);
/* A scalar's bits, moved up by `distance` (or down), in an integer of `width` bits. */
LLVMValueRef ir_move_bits(const struct ir *ir, LLVMValueRef scalar, int distance, unsigned width);

/* Calls `name`, declaring it from the types of the arguments if need be. */
LLVMValueRef ir_call(const struct ir *ir, const char *name, LLVMTypeRef result, unsigned count,
                     LLVMValueRef *arguments);
/* The same for `stem` with a suffix for the result's type, as LLVM's intrinsics have. */
LLVMValueRef ir_call_overload(const struct ir *ir, const char *stem, LLVMTypeRef result,
                              unsigned count, LLVMValueRef *arguments);
/* After a call's pointer argument has changed its address space, calls a declaration to match. */
LLVMValueRef ir_redeclare(const struct ir *ir, LLVMValueRef call);
LLVMValueRef ir_byte_pointer(const struct ir *ir, LLVMValueRef pointer, LLVMValueRef offset);
LLVMValueRef ir_load(const struct ir *ir, LLVMTypeRef type, LLVMValueRef pointer,
                     unsigned alignment);
LLVMValueRef ir_store(const struct ir *ir, LLVMValueRef value, LLVMValueRef pointer,
                      unsigned alignment);
/* The same, `offset` bytes into what `access` touches and with what is known of that memory. */
LLVMValueRef ir_load_part(const struct ir *ir, LLVMValueRef access, LLVMTypeRef type,
                          uint64_t offset);
LLVMValueRef ir_store_part(const struct ir *ir, LLVMValueRef access, LLVMValueRef value,
                           uint64_t offset);

/*
 * Moves all that precedes the instruction in its block to a new block, and leaves the builder at
 * the end of that, which has no terminator yet.
 */
void ir_split_before(const struct ir *ir, LLVMValueRef instruction);
/* A new block, placed just before the instruction's. */
LLVMBasicBlockRef ir_block_before(const struct ir *ir, LLVMValueRef instruction);
void ir_add_incoming(LLVMValueRef phi, LLVMValueRef value, LLVMBasicBlockRef block);
