/*
 * Turns a small switch whose cases only work out values into selects. LLVM makes such a switch of
 * any chain of `else if` on one value; running all of its arms is cheaper than branching per lane.
 */
#include "compiler/lower/switches.h"

#include "compiler/llvm/builder.h"
#include "compiler/llvm/values.h"

#include <llvm/Config/llvm-config.h>

#define MAX_COST 24 /* the arms' instructions, and a comparison and selects for each case */

static LLVMBasicBlockRef parent_of(LLVMValueRef instruction)
{
    return LLVMGetInstructionParent(instruction);
}

static bool is_harmless(LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (ir_has_kind(instruction, LLVMVectorTypeKind) || (opcode >= LLVMUDiv && opcode <= LLVMFRem))
        return false;
    return LLVMIsABinaryOperator(instruction) || LLVMIsACastInst(instruction) ||
           LLVMIsACmpInst(instruction) || opcode == LLVMSelect || opcode == LLVMFNeg ||
           opcode == LLVMExtractElement;
}

/* Where the block leads if it is an arm: reached by one edge, harmless, and ending in a jump. */
static LLVMBasicBlockRef after_arm(LLVMBasicBlockRef block, unsigned *cost)
{
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    if (LLVMGetNextUse(LLVMGetFirstUse(LLVMBasicBlockAsValue(block))) || !LLVMIsABranchInst(end) ||
        LLVMIsConditional(end))
        return block;
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at != end;
         at = LLVMGetNextInstruction(at))
        *cost += is_harmless(at) ? 1 : MAX_COST;
    return LLVMGetSuccessor(end, 0);
}

/* The first successor that can be taken: the default, unless the cases cover every value. */
static unsigned first_case(LLVMValueRef choice)
{
    return LLVMGetNumSuccessors(choice) > 1 &&
           LLVMIsAUnreachableInst(LLVMGetFirstInstruction(LLVMGetSuccessor(choice, 0)));
}

/* The block where all cases meet again, if the switch is worth flattening. */
static LLVMBasicBlockRef find_join(LLVMValueRef choice)
{
    unsigned cost = 0, count = LLVMGetNumSuccessors(choice), first = first_case(choice);
    LLVMBasicBlockRef join = after_arm(LLVMGetSuccessor(choice, first), &cost);
    for (unsigned i = first + 1; i < count; i++)
        if (after_arm(LLVMGetSuccessor(choice, i), &cost) != join)
            return NULL;
    cost += count - first - 1;
    for (LLVMValueRef phi = LLVMGetFirstInstruction(join); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        if (LLVMCountIncoming(phi) != count - first || ir_has_kind(phi, LLVMPointerTypeKind) ||
            ir_has_kind(phi, LLVMTargetExtTypeKind))
            return NULL;
        cost += count - first - 1;
    }
    return cost <= MAX_COST ? join : NULL;
}

static LLVMValueRef value_of_case(LLVMValueRef phi, LLVMValueRef choice, unsigned successor)
{
    LLVMBasicBlockRef from = LLVMGetSuccessor(choice, successor);
    if (from == parent_of(phi))
        from = parent_of(choice);
    unsigned i = 0;
    while (LLVMGetIncomingBlock(phi, i) != from)
        i++;
    return LLVMGetIncomingValue(phi, i);
}

static LLVMValueRef case_constant(LLVMValueRef choice, unsigned successor)
{
#if LLVM_VERSION_MAJOR >= 22
    return LLVMGetSwitchCaseValue(choice, successor);
#else
    return LLVMGetOperand(choice, 2 * successor);
#endif
}

/* Leaves a switch with empty arms and no phis after it, for simplifycfg to remove. */
static void flatten(const struct ir *ir, LLVMValueRef choice, LLVMBasicBlockRef join)
{
    unsigned count = LLVMGetNumSuccessors(choice);
    ir_before(ir, choice);
    for (unsigned i = first_case(choice); i < count; i++) {
        LLVMBasicBlockRef arm = LLVMGetSuccessor(choice, i);
        for (LLVMValueRef first;
             arm != join && !LLVMIsATerminatorInst(first = LLVMGetFirstInstruction(arm));) {
            LLVMInstructionRemoveFromParent(first);
            LLVMInsertIntoBuilder(ir->builder, first);
        }
    }
    for (LLVMValueRef phi; LLVMIsAPHINode(phi = LLVMGetFirstInstruction(join));) {
        LLVMValueRef value = value_of_case(phi, choice, first_case(choice));
        for (unsigned i = first_case(choice) + 1; i < count; i++) {
            LLVMValueRef taken = LLVMBuildICmp(ir->builder, LLVMIntEQ, LLVMGetOperand(choice, 0),
                                               case_constant(choice, i), "");
            value = LLVMBuildSelect(ir->builder, taken, value_of_case(phi, choice, i), value, "");
        }
        ir_replace(phi, value);
    }
}

void switches_flatten(const struct ir *ir)
{
    FOR_EACH_FUNCTION (function, ir->module) {
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
             block = LLVMGetNextBasicBlock(block)) {
            LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
            LLVMBasicBlockRef join = LLVMIsASwitchInst(end) ? find_join(end) : NULL;
            if (join)
                flatten(ir, end, join);
        }
    }
}
