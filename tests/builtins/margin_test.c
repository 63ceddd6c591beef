/*
 * The library must meet its limits with a math unit that is less accurate than the simulator's. So
 * its bitcode runs here on the host, where every inexact result of that unit is off by up to an ulp
 * (2.5 for division, and 2^-21 for the logarithm), upward in one run and downward in the other.
 */
#include "compiler/builtins/link.h"
#include "compiler_protocol.h"
#include "tests/builtins/accuracy.h"
#include "tests/builtins/numbers.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <llvm-c/ExecutionEngine.h>
#include <llvm-c/Support.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static LLVMExecutionEngineRef engine;
static int direction;

/* The float that is furthest from `exact`, in the current direction, without passing `error`. */
static float spoil(double exact, double error)
{
    if (!isfinite((float)exact) || exact == 0 || fabs(frexp(exact, &(int){0})) == 0.5)
        return exact;
    float spoilt = round_real(exact + direction * error, 32, direction > 0 ? floorl : ceill);
    return spoilt * exact > 0 ? spoilt : exact;
}

#define OFF_BY_AN_ULP(name, expression)          \
    static float name(float argument)            \
    {                                            \
        double x = argument, exact = expression; \
        return spoil(exact, ulp_at(exact, 32));  \
    }

OFF_BY_AN_ULP(unit_inv, 1 / x)
OFF_BY_AN_ULP(unit_sqrt, sqrt(x))
OFF_BY_AN_ULP(unit_rsqrt, 1 / sqrt(x))
OFF_BY_AN_ULP(unit_exp2, exp2(x))

static float unit_log2(float x)
{
    double exact = log2((double)x);
    return spoil(exact, 0x1p-21 * fmax(1, fabs(exact)));
}

static float unit_divide(float x, float y)
{
    return spoil((double)x / y, 2.5 * ulp_at((double)x / y, 32));
}

static uint32_t high_product(uint32_t a, uint32_t b)
{
    return (uint64_t)a * b >> 32;
}

/* What takes the place of an instruction: the math unit above, or the library's own helper. */
static const char *stand_in(LLVMValueRef instruction)
{
    static const char *const intrinsics[][2] = {
        {"llvm.sqrt.f32", "unit_sqrt"},       {"llvm.sqrt.f64", "__soft_sqrt64"},
        {"llvm.floor.f64", "__soft_floor64"}, {"llvm.ceil.f64", "__soft_ceil64"},
        {"llvm.trunc.f64", "__soft_trunc64"}, {"llvm.rint.f64", "__soft_rint64"},
        {"llvm.fmuladd.f32", "fmaf"},         {"llvm.fmuladd.f64", "fma"},
    };
    if (LLVMGetInstructionOpcode(instruction) == LLVMFDiv)
        return LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMFloatTypeKind ? "unit_divide"
                                                                             : "__soft_fdiv64";
    if (!LLVMIsACallInst(instruction))
        return NULL;
    const char *name = LLVMGetValueName2(LLVMGetCalledValue(instruction), &(size_t){0});
    for (size_t i = 0; i < sizeof(intrinsics) / sizeof(*intrinsics); i++)
        if (strcmp(name, intrinsics[i][0]) == 0)
            return intrinsics[i][1];
    return NULL;
}

static void substitute(LLVMModuleRef module, LLVMBuilderRef builder, LLVMValueRef instruction)
{
    const char *name = stand_in(instruction);
    if (!name)
        return;
    LLVMTypeRef type = LLVMTypeOf(instruction);
    unsigned count = LLVMIsACallInst(instruction) ? LLVMGetNumArgOperands(instruction) : 2;
    LLVMValueRef arguments[3];
    for (unsigned i = 0; i < count; i++)
        arguments[i] = LLVMGetOperand(instruction, i);
    type = LLVMFunctionType(type, (LLVMTypeRef[]){type, type, type}, count, false);
    LLVMValueRef function = LLVMGetNamedFunction(module, name);
    if (!function)
        function = LLVMAddFunction(module, name, type);
    LLVMPositionBuilderBefore(builder, instruction);
    LLVMReplaceAllUsesWith(instruction,
                           LLVMBuildCall2(builder, type, function, arguments, count, ""));
    LLVMInstructionEraseFromParent(instruction);
}

static void substitute_all(LLVMModuleRef module)
{
    LLVMBuilderRef builder = LLVMCreateBuilder();
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
             block = LLVMGetNextBasicBlock(block))
            for (LLVMValueRef next = LLVMGetFirstInstruction(block), current; (current = next);) {
                next = LLVMGetNextInstruction(current);
                substitute(module, builder, current);
            }
    LLVMDisposeBuilder(builder);
}

static int compile_for_host(void **state)
{
    (void)state;
    char path[4096], *message;
    snprintf(path, sizeof(path), "%s/obj/tests/builtins/margin.bc", getenv("BUILD"));
    LLVMMemoryBufferRef bitcode;
    LLVMModuleRef module;
    assert_false(LLVMCreateMemoryBufferWithContentsOfFile(path, &bitcode, &message));
    assert_false(LLVMParseBitcode2(bitcode, &module));

    snprintf(path, sizeof(path), "%s/lib/cruller/" BUILTINS_FILE, getenv("BUILD"));
    struct builtins *library = builtins_open(path);
    assert_non_null(library);
    assert_true(builtins_link(library, module, 0));
    substitute_all(module);
    assert_true(builtins_link(library, module, 0));
    builtins_close(library);

    LLVMAddSymbol("_Z9__gen_invf", (void *)unit_inv);
    LLVMAddSymbol("_Z11__gen_rsqrtf", (void *)unit_rsqrt);
    LLVMAddSymbol("_Z10__gen_exp2f", (void *)unit_exp2);
    LLVMAddSymbol("_Z10__gen_log2f", (void *)unit_log2);
    LLVMAddSymbol("_Z15__gen_umul_highjj", (void *)high_product);
    LLVMAddSymbol("unit_sqrt", (void *)unit_sqrt);
    LLVMAddSymbol("unit_divide", (void *)unit_divide);
    LLVMSetTarget(module, "");
    LLVMSetDataLayout(module, "");
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    return LLVMCreateJITCompilerForModule(&engine, module, 0, &message);
}

static void evaluate(const struct math_case *math_case, const struct samples *samples)
{
    int bits = samples->bits;
    char name[64];
    snprintf(name, sizeof(name), "%s_%s", bits == 32 ? "float" : "double", math_case->name);
    uintptr_t address = LLVMGetFunctionAddress(engine, name);
    assert_true(address);
    for (size_t i = 0; i < samples->count; i++) {
        double x = load_real(samples->x, i, bits), y = load_real(samples->y, i, bits);
        store_real(samples->result, i, bits,
                   bits == 32 ? ((float (*)(float, float, int))address)(x, y, samples->n[i])
                              : ((double (*)(double, double, int))address)(x, y, samples->n[i]));
    }
}

static void is_within_its_limits(void **state)
{
    int failures = 0;
    for (direction = -1; direction <= 1; direction += 2)
        failures += count_inaccurate(evaluate, *(int *)*state, 10000);
    assert_int_equal(failures, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        {"float", is_within_its_limits, NULL, NULL, &(int){32}},
        {"double", is_within_its_limits, NULL, NULL, &(int){64}},
    };
    return cmocka_run_group_tests(tests, compile_for_host, NULL);
}
