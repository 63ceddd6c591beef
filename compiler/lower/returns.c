/*
 * Sends each early return straight to the block that returns. LLVM would do the same, but it visits
 * all the predecessors of that block for each one, which is quadratic in a kernel with many.
 */
#include "compiler/lower/returns.h"

#include <stddef.h>

/* The returning block that `block` only jumps to, if no phi there tells its predecessors apart. */
static LLVMBasicBlockRef return_after(LLVMBasicBlockRef block)
{
    LLVMValueRef jump = LLVMGetFirstInstruction(block);
    if (!LLVMIsABranchInst(jump) || LLVMIsConditional(jump))
        return NULL;
    LLVMBasicBlockRef target = LLVMGetSuccessor(jump, 0);
    bool returns = LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(target));
    return returns && !LLVMIsAPHINode(LLVMGetFirstInstruction(target)) ? target : NULL;
}

void returns_shorten(LLVMValueRef function)
{
    LLVMBasicBlockRef next = LLVMGetNextBasicBlock(LLVMGetEntryBasicBlock(function));
    while (next) {
        LLVMBasicBlockRef block = next, target = return_after(block);
        next = LLVMGetNextBasicBlock(block);
        if (!target)
            continue;
        LLVMReplaceAllUsesWith(LLVMBasicBlockAsValue(block), LLVMBasicBlockAsValue(target));
        LLVMDeleteBasicBlock(block);
    }
}
