/*
 * Replaces by-value arguments with reads of the payload. A structure is copied to private memory,
 * from where LLVM lifts it back into values unless the kernel indexes it with a variable.
 */
#include "compiler/llvm/attributes.h"
#include "compiler/llvm/builder.h"
#include "compiler/llvm/types.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/passes.h"

static LLVMValueRef read_value(struct kernel *kernel, LLVMTypeRef type, unsigned index,
                               unsigned source)
{
    const struct ir *ir = &kernel->ir;
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMPointerTypeKind)
        return LLVMBuildIntToPtr(ir->builder, read_value(kernel, ir->i64, index, source), type, "");
    if (type == ir->i1)
        return LLVMBuildIsNotNull(ir->builder, read_value(kernel, ir->i8, index, source), "");
    if (kind != LLVMVectorTypeKind && kind != LLVMStructTypeKind && kind != LLVMArrayTypeKind)
        return kernel_field(kernel, type, PROGRAM_FIELD_VALUE, index, source);

    LLVMValueRef whole = LLVMGetPoison(type);
    for (unsigned i = 0; i < ir_member_count(type); i++) {
        LLVMValueRef member = read_value(kernel, ir_member_type(type, i), index,
                                         source + ir_member_offset(ir, type, i));
        whole = kind == LLVMVectorTypeKind
                    ? LLVMBuildInsertElement(ir->builder, whole, member, ir_i32(ir, i), "")
                    : LLVMBuildInsertValue(ir->builder, whole, member, i, "");
    }
    return whole;
}

/* Copies every byte, since a union's type does not show which are padding. */
static LLVMValueRef copy_structure(struct kernel *kernel, LLVMTypeRef type, unsigned index)
{
    const struct ir *ir = &kernel->ir;
    LLVMValueRef copy = LLVMBuildAlloca(ir->builder, type, "");
    LLVMAttributeRef stated =
        LLVMGetEnumAttributeAtIndex(kernel->function, index + 1, ir_attribute_kind("align"));
    unsigned alignment = stated ? LLVMGetEnumAttributeValue(stated) : LLVMGetAlignment(copy);
    alignment = alignment < 4 ? 4 : alignment;
    LLVMSetAlignment(copy, alignment);
    unsigned size = kernel->arguments[index].stored.size, step = 4;
    for (unsigned at = 0; at < size; at += step) {
        while (step > size - at)
            step /= 2;
        ir_store(ir, read_value(kernel, ir_integer(ir, 8 * step), index, at),
                 ir_byte_pointer(ir, copy, ir_i32(ir, at)), ir_alignment_at(alignment, at));
    }
    return copy;
}

void lower_arguments(struct kernel *kernel)
{
    ir_before(&kernel->ir, ir_first(kernel->function));
    for (unsigned i = 0; i < kernel->argument_count; i++) {
        LLVMValueRef parameter = LLVMGetParam(kernel->function, i);
        const struct program_argument *argument = &kernel->arguments[i].stored;
        if (argument->kind == PROGRAM_ARGUMENT_BUFFER &&
            kernel->settings->variant & COMPILER_VARIANT_UNALIGNED)
            LLVMRemoveEnumAttributeAtIndex(kernel->function, i + 1, ir_attribute_kind("align"));
        if (argument->kind != PROGRAM_ARGUMENT_VALUE || !LLVMGetFirstUse(parameter))
            continue;
        LLVMAttributeRef by_value =
            LLVMGetEnumAttributeAtIndex(kernel->function, i + 1, ir_attribute_kind("byval"));
        LLVMReplaceAllUsesWith(
            parameter, by_value ? copy_structure(kernel, LLVMGetTypeAttributeValue(by_value), i)
                                : read_value(kernel, LLVMTypeOf(parameter), i, 0));
    }
}
