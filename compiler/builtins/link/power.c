/*
 * pow(x, 2) and its kin, which programs write for brevity, as products. Up to the eighth power the
 * roundings add up to well under the 16 ulp that pow may have, and zeros, infinities and NaNs come
 * out as it specifies. powr is left alone, since it rejects negative numbers, and so is half, whose
 * limit is tighter.
 */
#include "compiler/builtins/link/emitter.h"
#include "compiler/llvm/types.h"

#include <string.h>

#define MAX_EXPONENT 8

/* The exponent if it is one small positive integer in every lane, else 0. */
static unsigned small_exponent(LLVMValueRef exponent)
{
    if (LLVMIsAConstantDataVector(exponent)) {
        LLVMValueRef first = LLVMGetAggregateElement(exponent, 0);
        for (unsigned lane = 1; lane < ir_width_of(LLVMTypeOf(exponent)); lane++)
            if (LLVMGetAggregateElement(exponent, lane) != first)
                return 0;
        exponent = first;
    }
    LLVMBool inexact;
    double value = LLVMIsAConstantFP(exponent)    ? LLVMConstRealGetDouble(exponent, &inexact)
                   : LLVMIsAConstantInt(exponent) ? (double)LLVMConstIntGetSExtValue(exponent)
                                                  : 0;
    return value >= 1 && value <= MAX_EXPONENT && value == (unsigned)value ? (unsigned)value : 0;
}

static LLVMValueRef emit_power(LLVMBuilderRef builder, LLVMValueRef base, unsigned exponent)
{
    LLVMValueRef power = base;
    for (int bit = 30 - __builtin_clz(exponent); bit >= 0; bit--) {
        power = LLVMBuildFMul(builder, power, power, "");
        if (exponent >> bit & 1)
            power = LLVMBuildFMul(builder, power, base, "");
    }
    return power;
}

void expand_constant_powers(struct emitter *emitter, LLVMValueRef declaration,
                            const struct signature *signature)
{
    const char *name = signature->name;
    if ((strcmp(name, "pow") != 0 && strcmp(name, "pown") != 0 &&
         strcmp(name, "native_powr") != 0) ||
        signature->count != 2 || signature->parameters[0].element == ELEMENT_HALF)
        return;
    for (LLVMUseRef use = LLVMGetFirstUse(declaration), next; use; use = next) {
        next = LLVMGetNextUse(use);
        LLVMValueRef call = LLVMGetUser(use);
        unsigned exponent = LLVMIsACallInst(call) ? small_exponent(LLVMGetOperand(call, 1)) : 0;
        if (exponent == 0)
            continue;
        LLVMPositionBuilderBefore(emitter->builder, call);
        LLVMReplaceAllUsesWith(call,
                               emit_power(emitter->builder, LLVMGetOperand(call, 0), exponent));
        LLVMInstructionEraseFromParent(call);
        LLVMSetCurrentDebugLocation2(emitter->builder, NULL);
    }
}
