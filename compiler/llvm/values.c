#include "compiler/llvm/values.h"

#include <stdlib.h>
#include <string.h>

LLVMValueRef ir_first(LLVMValueRef function)
{
    LLVMBasicBlockRef entry = LLVMGetFirstBasicBlock(function);
    return entry ? LLVMGetFirstInstruction(entry) : NULL;
}

LLVMValueRef ir_next(LLVMValueRef instruction)
{
    LLVMValueRef next = LLVMGetNextInstruction(instruction);
    if (next)
        return next;
    LLVMBasicBlockRef block = LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction));
    return block ? LLVMGetFirstInstruction(block) : NULL;
}

LLVMValueRef ir_after_phis(LLVMValueRef instruction)
{
    while (LLVMIsAPHINode(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    return instruction;
}

const char *ir_name(LLVMValueRef value)
{
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

bool ir_is_kernel(LLVMValueRef function)
{
    return LLVMGetFunctionCallConv(function) == LLVMSPIRKERNELCallConv &&
           !LLVMIsDeclaration(function);
}

LLVMOpcode ir_opcode(LLVMValueRef value)
{
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

bool ir_has_kind(LLVMValueRef value, LLVMTypeKind kind)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == kind;
}

bool ir_is_constant(LLVMValueRef value, uint64_t *integer)
{
    if (!LLVMIsAConstantInt(value) || LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 64)
        return false;
    *integer = LLVMConstIntGetZExtValue(value);
    return true;
}

unsigned ir_space_of(LLVMValueRef pointer)
{
    return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
}

int ir_pointer_operand(LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        return 0;
    case LLVMStore:
        return 1;
    default:
        return -1;
    }
}

LLVMTypeRef ir_accessed_type(LLVMValueRef access)
{
    return LLVMTypeOf(LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : access);
}

bool ir_is_ordered(LLVMValueRef access)
{
    return !(LLVMIsALoadInst(access) || LLVMIsAStoreInst(access)) || LLVMGetVolatile(access) ||
           LLVMGetOrdering(access) != LLVMAtomicOrderingNotAtomic;
}

LLVMValueRef ir_callee(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
}

const char *ir_plain_name(LLVMValueRef function, size_t *length)
{
    const char *name = LLVMGetValueName2(function, length);
    if (*length < 3 || name[0] != '_' || name[1] != 'Z')
        return name;
    char *start;
    size_t stated = strtoul(name + 2, &start, 10);
    if (stated == 0 || stated > *length - (size_t)(start - name))
        return name;
    *length = stated;
    return start;
}

bool ir_is_named(LLVMValueRef function, const char *name)
{
    size_t length, wanted = strlen(name);
    const char *plain = ir_plain_name(function, &length);
    return length >= wanted && memcmp(plain, name, wanted) == 0 &&
           (length == wanted || plain[wanted] == '.');
}

bool ir_calls(LLVMValueRef instruction, const char *name)
{
    LLVMValueRef callee = ir_callee(instruction);
    return callee && ir_is_named(callee, name);
}
