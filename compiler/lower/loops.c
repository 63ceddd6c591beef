/*
 * Unrolls by up to four the loops that could not be unrolled whole. LLVM's work for each grows with
 * the kernel, so a kernel with very many loops goes without; its code is long enough already.
 */
#include "compiler/llvm/collections.h"
#include "compiler/lower/passes.h"

#define MAX_LOOPS 48

/* Counts the jumps back, which is close enough. */
static unsigned count_loops(LLVMValueRef function)
{
    struct value_map seen = {0};
    unsigned count = 0;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        value_map_set(&seen, LLVMBasicBlockAsValue(block), block);
        LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++)
            count += value_map_get(&seen, LLVMBasicBlockAsValue(LLVMGetSuccessor(end, i))) != NULL;
    }
    free(seen.entries);
    return count;
}

void lower_loops(struct kernel *kernel)
{
    unsigned count = count_loops(kernel->function);
    ir_run(&kernel->ir, count && count <= MAX_LOOPS
                            ? "function(loop-unroll<O2;runtime;partial;no-peeling>,div-rem-pairs)"
                            : "function(div-rem-pairs)");
}
