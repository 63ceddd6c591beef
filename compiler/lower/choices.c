/*
 * LLVM sometimes moves the inttoptr of an access up through a select or a phi. This moves it back
 * down, so that only integers are chosen between.
 */
#include "compiler/llvm/builder.h"
#include "compiler/llvm/types.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/passes.h"

static LLVMValueRef integer_of(const struct ir *ir, LLVMValueRef pointer, LLVMTypeRef type)
{
    return ir_opcode(pointer) == LLVMIntToPtr ? LLVMGetOperand(pointer, 0)
                                              : LLVMBuildPtrToInt(ir->builder, pointer, type, "");
}

static LLVMValueRef choose_integer(const struct ir *ir, LLVMValueRef choice)
{
    LLVMTypeRef type = ir_integer(ir, ir_bits_of(ir, LLVMTypeOf(choice)));
    ir_before(ir, choice);
    if (LLVMIsAFreezeInst(choice))
        return LLVMBuildFreeze(ir->builder, integer_of(ir, LLVMGetOperand(choice, 0), type), "");
    if (LLVMIsASelectInst(choice))
        return LLVMBuildSelect(ir->builder, LLVMGetOperand(choice, 0),
                               integer_of(ir, LLVMGetOperand(choice, 1), type),
                               integer_of(ir, LLVMGetOperand(choice, 2), type), "");
    LLVMValueRef phi = LLVMBuildPhi(ir->builder, type, "");
    for (unsigned i = 0; i < LLVMCountIncoming(choice); i++) {
        ir_before_end(ir, LLVMGetIncomingBlock(choice, i));
        ir_add_incoming(phi, integer_of(ir, LLVMGetIncomingValue(choice, i), type),
                        LLVMGetIncomingBlock(choice, i));
    }
    ir_before(ir, ir_after_phis(choice));
    return phi;
}

void lower_choices(struct kernel *kernel)
{
    const struct ir *ir = &kernel->ir;
    bool changed = false;
    FOR_EACH_INSTRUCTION (instruction, kernel->function) {
        LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
        if ((opcode != LLVMSelect && opcode != LLVMPHI && opcode != LLVMFreeze) ||
            !ir_has_kind(instruction, LLVMPointerTypeKind))
            continue;
        LLVMValueRef integer = choose_integer(ir, instruction);
        ir_replace(instruction,
                   LLVMBuildIntToPtr(ir->builder, integer, LLVMTypeOf(instruction), ""));
        changed = true;
    }
    if (!changed)
        return;
    FOR_EACH_INSTRUCTION (instruction, kernel->function)
        if (LLVMIsAPtrToIntInst(instruction) &&
            ir_opcode(LLVMGetOperand(instruction, 0)) == LLVMIntToPtr)
            ir_replace(instruction, LLVMGetOperand(LLVMGetOperand(instruction, 0), 0));
}
