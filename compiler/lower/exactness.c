/*
 * Keeps a specialized variant's results the same as the general kernel's, bit for bit.
 *
 * Known fields turn into constants, loops unroll, and LLVM then works out on the host what the GPU
 * would have. That is harmless for operations that IEEE 754 fixes, so only a kernel with no other
 * is marked for specializing. LLVM may round a multiply-add's product if it can fold it, whereas
 * the GPU always fuses, so every kernel has that choice made here, before any field is known.
 */
#include "compiler/llvm/types.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/passes.h"

static bool is_float(LLVMValueRef value)
{
    LLVMTypeKind kind = LLVMGetTypeKind(ir_scalar_of(LLVMTypeOf(value)));
    return kind == LLVMHalfTypeKind || kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
}

static bool calls_intrinsic(LLVMValueRef instruction, const char *name)
{
    LLVMValueRef callee = ir_callee(instruction);
    return callee && LLVMGetIntrinsicID(callee) == LLVMLookupIntrinsicID(name, strlen(name));
}

static bool is_exact(LLVMValueRef instruction)
{
    static const char *const exact[] = {
        "llvm.fma",    "llvm.fmuladd", "llvm.fabs",      "llvm.copysign",
        "llvm.minnum", "llvm.maxnum",  "llvm.floor",     "llvm.ceil",
        "llvm.trunc",  "llvm.rint",    "llvm.roundeven",
    };
    LLVMOpcode opcode = ir_opcode(instruction);
    if (opcode == LLVMFDiv || opcode == LLVMFRem ||
        (LLVMCanValueUseFastMathFlags(instruction) && LLVMGetFastMathFlags(instruction)))
        return false;
    if (opcode != LLVMCall || !is_float(instruction) || !is_float(LLVMGetOperand(instruction, 0)))
        return true;
    for (size_t i = 0; i < sizeof exact / sizeof *exact; i++)
        if (calls_intrinsic(instruction, exact[i]))
            return true;
    return false;
}

static void fuse(const struct ir *ir, LLVMValueRef call)
{
    LLVMTypeRef type = LLVMTypeOf(call);
    unsigned fma = LLVMLookupIntrinsicID("llvm.fma", strlen("llvm.fma"));
    LLVMSetOperand(call, LLVMGetNumOperands(call) - 1,
                   LLVMGetIntrinsicDeclaration(ir->module, fma, &type, 1));
}

void lower_exactness(struct kernel *kernel)
{
    bool exact = !(kernel->settings->flags & (BUILD_FLUSH_DENORMALS | BUILD_RELAXED_MATH));
    FOR_EACH_INSTRUCTION (instruction, kernel->function) {
        exact = exact && is_exact(instruction);
        if (calls_intrinsic(instruction, "llvm.fmuladd") && !LLVMGetFastMathFlags(instruction) &&
            !(LLVMIsConstant(LLVMGetOperand(instruction, 0)) &&
              LLVMIsConstant(LLVMGetOperand(instruction, 1))))
            fuse(&kernel->ir, instruction);
    }
    if (exact)
        kernel->stored.flags |= PROGRAM_KERNEL_EXACT;
}
