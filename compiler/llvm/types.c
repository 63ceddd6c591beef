#include "compiler/llvm/types.h"

#include <llvm-c/Target.h>

uint64_t ir_size_of(const struct ir *ir, LLVMTypeRef type)
{
    return LLVMABISizeOfType(LLVMGetModuleDataLayout(ir->module), type);
}

unsigned ir_bits_of(const struct ir *ir, LLVMTypeRef type)
{
    return LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(ir->module), type);
}

unsigned ir_alignment_of(const struct ir *ir, LLVMValueRef variable, LLVMTypeRef type)
{
    unsigned stated = variable ? LLVMGetAlignment(variable) : 0;
    return stated ? stated : LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(ir->module), type);
}

uint64_t ir_align(uint64_t size, uint64_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

unsigned ir_alignment_at(unsigned alignment, uint64_t offset)
{
    uint64_t both = alignment | offset;
    return both & -both;
}

unsigned ir_member_count(LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMStructTypeKind:
        return LLVMCountStructElementTypes(type);
    case LLVMArrayTypeKind:
        return LLVMGetArrayLength2(type);
    case LLVMVectorTypeKind:
        return LLVMGetVectorSize(type);
    default:
        return 0;
    }
}

LLVMTypeRef ir_member_type(LLVMTypeRef type, unsigned index)
{
    return LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMStructGetTypeAtIndex(type, index)
                                                       : LLVMGetElementType(type);
}

uint64_t ir_member_offset(const struct ir *ir, LLVMTypeRef type, unsigned index)
{
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
        return LLVMOffsetOfElement(LLVMGetModuleDataLayout(ir->module), type, index);
    return index * ir_size_of(ir, LLVMGetElementType(type));
}

uint64_t ir_index_stride(const struct ir *ir, LLVMValueRef element_pointer, unsigned operand,
                         LLVMTypeRef *type, uint64_t *offset)
{
    LLVMValueRef index = LLVMGetOperand(element_pointer, operand);
    if (operand > 1 && LLVMGetTypeKind(*type) == LLVMStructTypeKind) {
        unsigned member = LLVMConstIntGetZExtValue(index);
        *offset += ir_member_offset(ir, *type, member);
        *type = ir_member_type(*type, member);
        return 0;
    }
    *type = operand == 1 ? LLVMGetGEPSourceElementType(element_pointer) : LLVMGetElementType(*type);
    if (!LLVMIsAConstantInt(index))
        return ir_size_of(ir, *type);
    *offset += ir_size_of(ir, *type) * (uint64_t)LLVMConstIntGetSExtValue(index);
    return 0;
}

LLVMTypeRef ir_integer(const struct ir *ir, unsigned bits)
{
    return LLVMIntTypeInContext(ir->context, bits);
}
