/*
 * Unrolls by up to four the loops that could not be unrolled whole. LLVM's work for each grows with
 * the kernel, so a kernel with very many loops goes without; its code is long enough already.
 */
#include "compiler/llvm/collections.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/passes.h"

#include <llvm-c/DebugInfo.h>

#define MAX_LOOPS 48

/* LLVM takes these for one instruction, and each becomes hundreds. */
static bool is_long_routine(LLVMValueRef instruction)
{
    return LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMDoubleTypeKind &&
           (LLVMGetInstructionOpcode(instruction) == LLVMFDiv ||
            ir_calls(instruction, "llvm.sqrt"));
}

static void forbid_unrolling(LLVMContextRef context, LLVMValueRef jump)
{
    static const char kind[] = "llvm.loop", wish[] = "llvm.loop.unroll.disable";
    LLVMMetadataRef text = LLVMMDStringInContext2(context, wish, sizeof wish - 1);
    LLVMMetadataRef parts[] = {LLVMTemporaryMDNode(context, NULL, 0),
                               LLVMMDNodeInContext2(context, &text, 1)};
    LLVMValueRef loop = LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, parts, 2));
    LLVMMetadataReplaceAllUsesWith(parts[0], LLVMValueAsMetadata(loop)); /* a loop names itself */
    LLVMSetMetadata(jump, LLVMGetMDKindIDInContext(context, kind, sizeof kind - 1), loop);
}

/* Counts the jumps back, which is close enough, and exempts those that span a long routine. */
static unsigned survey_loops(LLVMContextRef context, LLVMValueRef function)
{
    struct value_map routine_before = {0};
    LLVMValueRef latest_routine = function; /* none yet */
    unsigned count = 0;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        value_map_set(&routine_before, LLVMBasicBlockAsValue(block), latest_routine);
        LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at != end;
             at = LLVMGetNextInstruction(at))
            latest_routine = is_long_routine(at) ? at : latest_routine;
        for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++) {
            LLVMValueRef at_head =
                value_map_get(&routine_before, LLVMBasicBlockAsValue(LLVMGetSuccessor(end, i)));
            count += at_head != NULL;
            if (at_head && at_head != latest_routine)
                forbid_unrolling(context, end);
        }
    }
    free(routine_before.entries);
    return count;
}

static bool has_remainder(LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION (instruction, function) {
        if (ir_opcode(instruction) == LLVMURem || ir_opcode(instruction) == LLVMSRem)
            return true;
    }
    return false;
}

void lower_loops(struct kernel *kernel)
{
    unsigned count = survey_loops(kernel->ir.context, kernel->function);
    if (count && count <= MAX_LOOPS)
        ir_run(&kernel->ir, "function(loop-unroll<O2;runtime;partial;no-peeling>,div-rem-pairs)");
    else if (has_remainder(kernel->function))
        ir_run(&kernel->ir, "function(div-rem-pairs)");
}
