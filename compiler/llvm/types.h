/* The sizes, alignments and members of types. */
#pragma once

#include "compiler/llvm/module.h"

#include <stdint.h>

/* A scalar counts as a vector of one. */
static inline unsigned ir_width_of(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 1;
}

static inline LLVMTypeRef ir_scalar_of(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

LLVMTypeRef ir_integer(const struct ir *ir, unsigned bits);
uint64_t ir_size_of(const struct ir *ir, LLVMTypeRef type);
unsigned ir_bits_of(const struct ir *ir, LLVMTypeRef type);
unsigned ir_alignment_of(const struct ir *ir, LLVMValueRef variable, LLVMTypeRef type);
uint64_t ir_align(uint64_t size, uint64_t alignment);
/* The alignment that is left `offset` bytes on. */
unsigned ir_alignment_at(unsigned alignment, uint64_t offset);

/* Members of a structure, array or vector. */
unsigned ir_member_count(LLVMTypeRef type);
LLVMTypeRef ir_member_type(LLVMTypeRef type, unsigned index);
uint64_t ir_member_offset(const struct ir *ir, LLVMTypeRef type, unsigned index);

/*
 * Walks a getelementptr: call with operand 1, 2, ... and the same `type`. Adds a constant index to
 * `offset` and returns 0, or returns the bytes that each step of a variable index stands for.
 */
uint64_t ir_index_stride(const struct ir *ir, LLVMValueRef element_pointer, unsigned operand,
                         LLVMTypeRef *type, uint64_t *offset);
