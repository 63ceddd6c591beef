#include "compiler/llvm/builder.h"

#include "compiler/llvm/attributes.h"
#include "compiler/llvm/types.h"
#include "compiler/llvm/values.h"

#include <stdio.h>

#define MAX_CALL_ARGUMENTS 8

LLVMValueRef ir_i32(const struct ir *ir, uint64_t value)
{
    return LLVMConstInt(ir->i32, (uint32_t)value, false);
}

LLVMValueRef ir_like(LLVMValueRef like, uint64_t value)
{
    unsigned bits = LLVMGetIntTypeWidth(LLVMTypeOf(like));
    return LLVMConstInt(LLVMTypeOf(like), bits < 64 ? value & ((1ull << bits) - 1) : value, false);
}

void ir_before(const struct ir *ir, LLVMValueRef instruction)
{
    LLVMPositionBuilderBefore(ir->builder, instruction);
}

void ir_before_end(const struct ir *ir, LLVMBasicBlockRef block)
{
    ir_before(ir, LLVMGetBasicBlockTerminator(block));
}

void ir_replace(LLVMValueRef instruction, LLVMValueRef value)
{
    if (value)
        LLVMReplaceAllUsesWith(instruction, value);
    LLVMInstructionEraseFromParent(instruction);
}

LLVMValueRef ir_copy_flags(LLVMValueRef to, LLVMValueRef from)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(from);
    if (LLVMGetInstructionOpcode(to) != opcode)
        return to;
    if (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul || opcode == LLVMShl) {
        LLVMSetNSW(to, LLVMGetNSW(from));
        LLVMSetNUW(to, LLVMGetNUW(from));
    } else if (opcode == LLVMOr) {
        LLVMSetIsDisjoint(to, LLVMGetIsDisjoint(from));
    } else if (opcode == LLVMZExt) {
        LLVMSetNNeg(to, LLVMGetNNeg(from));
    } else if (LLVMCanValueUseFastMathFlags(from) && LLVMCanValueUseFastMathFlags(to)) {
        LLVMSetFastMathFlags(to, LLVMGetFastMathFlags(from));
    }
    return to;
}

LLVMValueRef ir_element_of(const struct ir *ir, LLVMValueRef vector, unsigned index)
{
    if (!ir_has_kind(vector, LLVMVectorTypeKind))
        return vector;
    uint64_t inserted;
    while (LLVMIsAInsertElementInst(vector) &&
           ir_is_constant(LLVMGetOperand(vector, 2), &inserted)) {
        if (inserted == index)
            return LLVMGetOperand(vector, 1);
        vector = LLVMGetOperand(vector, 0);
    }
    return LLVMBuildExtractElement(ir->builder, vector, ir_i32(ir, index), "");
}

LLVMValueRef ir_move_bits(const struct ir *ir, LLVMValueRef scalar, int distance, unsigned width)
{
    LLVMTypeRef own = ir_integer(ir, ir_bits_of(ir, LLVMTypeOf(scalar)));
    LLVMValueRef bits = LLVMBuildBitCast(ir->builder, scalar, own, "");
    if (distance < 0)
        bits = LLVMBuildLShr(ir->builder, bits, ir_like(bits, -distance), "");
    bits = LLVMBuildIntCast2(ir->builder, bits, ir_integer(ir, width), false, "");
    return distance > 0 ? LLVMBuildShl(ir->builder, bits, ir_like(bits, distance), "") : bits;
}

LLVMValueRef ir_call(const struct ir *ir, const char *name, LLVMTypeRef result, unsigned count,
                     LLVMValueRef *arguments)
{
    LLVMTypeRef parameters[MAX_CALL_ARGUMENTS];
    for (unsigned i = 0; i < count; i++)
        parameters[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type = LLVMFunctionType(result, parameters, count, false);
    LLVMValueRef function = LLVMGetNamedFunction(ir->module, name);
    if (!function) {
        function = LLVMAddFunction(ir->module, name, type);
        if (!LLVMGetIntrinsicID(function))
            LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv);
    }
    LLVMValueRef call = LLVMBuildCall2(ir->builder, type, function, arguments, count, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
    return call;
}

LLVMValueRef ir_call_overload(const struct ir *ir, const char *stem, LLVMTypeRef result,
                              unsigned count, LLVMValueRef *arguments)
{
    char name[64];
    snprintf(name, sizeof name, "%s.%c%u", stem,
             LLVMGetTypeKind(result) == LLVMIntegerTypeKind ? 'i' : 'f', ir_bits_of(ir, result));
    return ir_call(ir, name, result, count, arguments);
}

LLVMValueRef ir_redeclare(const struct ir *ir, LLVMValueRef call)
{
    LLVMValueRef arguments[MAX_CALL_ARGUMENTS] = {0}, old = ir_callee(call);
    unsigned count = LLVMGetNumArgOperands(call);
    for (unsigned i = 0; i < count; i++)
        arguments[i] = LLVMGetOperand(call, i);
    size_t length;
    const char *stem = ir_plain_name(old, &length);
    char name[128];
    snprintf(name, sizeof name, "%.*s.%zu.%u", (int)length, stem, (size_t)(uintptr_t)old,
             ir_space_of(arguments[0]));

    LLVMBasicBlockRef block = LLVMGetInstructionParent(call);
    ir_before(ir, call);
    LLVMValueRef fresh = ir_call(ir, name, LLVMTypeOf(call), count, arguments);
    ir_add_attribute(ir, ir_callee(fresh), "convergent", 0);
    ir_replace(call, ir_has_kind(call, LLVMVoidTypeKind) ? NULL : fresh);
    LLVMPositionBuilderAtEnd(ir->builder, block);
    return fresh;
}

LLVMValueRef ir_byte_pointer(const struct ir *ir, LLVMValueRef pointer, LLVMValueRef offset)
{
    if (LLVMIsNull(offset))
        return pointer;
    if (ir_opcode(pointer) != LLVMIntToPtr || !ir->pointers_lowered)
        return LLVMBuildGEP2(ir->builder, ir->i8, pointer, &offset, 1, "");

    LLVMValueRef address = LLVMGetOperand(pointer, 0);
    offset = LLVMBuildIntCast2(ir->builder, offset, LLVMTypeOf(address), true, "");
    return LLVMBuildIntToPtr(ir->builder, LLVMBuildAdd(ir->builder, address, offset, ""),
                             LLVMTypeOf(pointer), "");
}

LLVMValueRef ir_load(const struct ir *ir, LLVMTypeRef type, LLVMValueRef pointer,
                     unsigned alignment)
{
    LLVMValueRef load = LLVMBuildLoad2(ir->builder, type, pointer, "");
    LLVMSetAlignment(load, alignment);
    return load;
}

LLVMValueRef ir_store(const struct ir *ir, LLVMValueRef value, LLVMValueRef pointer,
                      unsigned alignment)
{
    LLVMValueRef store = LLVMBuildStore(ir->builder, value, pointer);
    LLVMSetAlignment(store, alignment);
    return store;
}

static LLVMValueRef pointer_into(const struct ir *ir, LLVMValueRef access, uint64_t offset)
{
    LLVMValueRef pointer = LLVMGetOperand(access, ir_pointer_operand(access));
    if (ir->pointers_lowered && offset && ir_opcode(pointer) != LLVMIntToPtr) {
        bool wide = ir_space_of(pointer) == IR_GLOBAL || ir_space_of(pointer) == IR_PAGED;
        return LLVMConstIntToPtr(LLVMConstInt(wide ? ir->i64 : ir->i32, offset, false),
                                 LLVMTypeOf(pointer));
    }
    return ir_byte_pointer(ir, pointer, ir_i32(ir, offset));
}

static LLVMValueRef inherit(const struct ir *ir, LLVMValueRef part, LLVMValueRef access)
{
    unsigned kinds[] = {ir_metadata_kind(ir, "invariant.load"), ir_metadata_kind(ir, "tbaa")};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        LLVMSetMetadata(part, kinds[i], LLVMGetMetadata(access, kinds[i]));
    LLVMSetVolatile(part, ir_is_ordered(access));
    return part;
}

LLVMValueRef ir_load_part(const struct ir *ir, LLVMValueRef access, LLVMTypeRef type,
                          uint64_t offset)
{
    LLVMValueRef load = ir_load(ir, type, pointer_into(ir, access, offset),
                                ir_alignment_at(LLVMGetAlignment(access), offset));
    return inherit(ir, load, access);
}

LLVMValueRef ir_store_part(const struct ir *ir, LLVMValueRef access, LLVMValueRef value,
                           uint64_t offset)
{
    LLVMValueRef store = ir_store(ir, value, pointer_into(ir, access, offset),
                                  ir_alignment_at(LLVMGetAlignment(access), offset));
    return inherit(ir, store, access);
}

LLVMBasicBlockRef ir_block_before(const struct ir *ir, LLVMValueRef instruction)
{
    return LLVMInsertBasicBlockInContext(ir->context, LLVMGetInstructionParent(instruction), "");
}

void ir_split_before(const struct ir *ir, LLVMValueRef instruction)
{
    /* The tail keeps the block's identity, so the phis of its successors stay right. */
    LLVMBasicBlockRef tail = LLVMGetInstructionParent(instruction);
    LLVMBasicBlockRef head = ir_block_before(ir, instruction);
    for (LLVMUseRef use; (use = LLVMGetFirstUse(LLVMBasicBlockAsValue(tail)));) {
        LLVMValueRef branch = LLVMGetUser(use);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
            if (LLVMGetSuccessor(branch, i) == tail)
                LLVMSetSuccessor(branch, i, head);
    }
    LLVMPositionBuilderAtEnd(ir->builder, head);
    for (LLVMValueRef first; (first = LLVMGetFirstInstruction(tail)) != instruction;) {
        LLVMInstructionRemoveFromParent(first);
        LLVMInsertIntoBuilder(ir->builder, first);
    }
}

void ir_add_incoming(LLVMValueRef phi, LLVMValueRef value, LLVMBasicBlockRef block)
{
    LLVMAddIncoming(phi, &value, &block, 1);
}
