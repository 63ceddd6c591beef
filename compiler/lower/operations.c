/*
 * Replaces the scalar operations and LLVM intrinsics that the back end lacks: in line where that
 * is short, else by a call to the built-in library, which is then linked and inlined.
 */
#include "compiler/builtins/link.h"
#include "compiler/llvm/builder.h"
#include "compiler/llvm/types.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/passes.h"

/* Bits of llvm.is.fpclass's mask. */
enum {
    CLASS_SIGNALLING = 1 << 0,
    CLASS_QUIET = 1 << 1,
    CLASS_FIRST_NEGATIVE = 2, /* infinite, normal, subnormal, zero; then the positive, mirrored */
    CLASS_LAST_POSITIVE = 9,
};

static const struct {
    const char *intrinsic, *routine;
} double_routines[] = {
    {"llvm.sqrt", "__soft_sqrt64"},      {"llvm.floor", "__soft_floor64"},
    {"llvm.ceil", "__soft_ceil64"},      {"llvm.trunc", "__soft_trunc64"},
    {"llvm.rint", "__soft_rint64"},      {"llvm.nearbyint", "__soft_rint64"},
    {"llvm.roundeven", "__soft_rint64"},
};

/* Calls that only advise. */
static const char *const hints[] = {"llvm.prefetch", "llvm.trap",      "llvm.debugtrap",
                                    "llvm.assume",   "llvm.donothing", "llvm.experimental.noalias"};

struct operations {
    struct kernel *kernel;
    const struct ir *ir;
    bool needs_library;
};

static LLVMValueRef call_routine(struct operations *pass, const char *name, LLVMValueRef replaced,
                                 unsigned count)
{
    LLVMValueRef arguments[] = {LLVMGetOperand(replaced, 0), LLVMGetOperand(replaced, count - 1)};
    pass->needs_library = true;
    return ir_call(pass->ir, name, LLVMTypeOf(replaced), count, arguments);
}

static LLVMValueRef compare(const struct ir *ir, LLVMIntPredicate predicate, LLVMValueRef left,
                            uint64_t right)
{
    return LLVMBuildICmp(ir->builder, predicate, left, ir_like(left, right), "");
}

static LLVMValueRef shift_right(const struct ir *ir, LLVMValueRef value, unsigned count)
{
    return LLVMBuildLShr(ir->builder, value, ir_like(value, count), "");
}

static LLVMValueRef high_product(const struct ir *ir, LLVMValueRef value, uint64_t factor)
{
    LLVMBuilderRef builder = ir->builder;
    LLVMValueRef mask = ir_like(value, UINT32_MAX);
    LLVMValueRef low = LLVMBuildAnd(builder, value, mask, ""), high = shift_right(ir, value, 32);
    LLVMValueRef factor_low = ir_like(value, (uint32_t)factor);
    LLVMValueRef factor_high = ir_like(value, factor >> 32);
    LLVMValueRef first =
        LLVMBuildAdd(builder, LLVMBuildMul(builder, high, factor_low, ""),
                     shift_right(ir, LLVMBuildMul(builder, low, factor_low, ""), 32), "");
    LLVMValueRef second = LLVMBuildAdd(builder, LLVMBuildMul(builder, low, factor_high, ""),
                                       LLVMBuildAnd(builder, first, mask, ""), "");
    LLVMValueRef carries =
        LLVMBuildAdd(builder, shift_right(ir, first, 32), shift_right(ir, second, 32), "");
    return LLVMBuildAdd(builder, LLVMBuildMul(builder, high, factor_high, ""), carries, "");
}

/* Granlund and Montgomery's division by a constant above 1. */
static LLVMValueRef divide_by_constant(const struct ir *ir, LLVMValueRef value, uint64_t divisor)
{
    unsigned bits = 64 - __builtin_clzll(divisor - 1);
    if (!(divisor & (divisor - 1)))
        return shift_right(ir, value, bits);
    unsigned __int128 excess = ((unsigned __int128)1 << bits) - divisor;
    LLVMValueRef high = high_product(ir, value, (uint64_t)((excess << 64) / divisor) + 1);
    LLVMValueRef half = shift_right(ir, LLVMBuildSub(ir->builder, value, high, ""), 1);
    return shift_right(ir, LLVMBuildAdd(ir->builder, half, high, ""), bits - 1);
}

static LLVMValueRef divide_wide(struct operations *pass, LLVMValueRef division, LLVMOpcode opcode)
{
    const struct ir *ir = pass->ir;
    LLVMBuilderRef builder = ir->builder;
    bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem;
    bool is_remainder = opcode == LLVMURem || opcode == LLVMSRem;
    LLVMValueRef value = LLVMGetOperand(division, 0), quotient;
    uint64_t divisor;
    if (!ir_is_constant(LLVMGetOperand(division, 1), &divisor) || divisor < 2 ||
        (is_signed && divisor > INT64_MAX)) {
        static const char *const routines[2][2] = {{"__soft_udiv64", "__soft_urem64"},
                                                   {"__soft_sdiv64", "__soft_srem64"}};
        return call_routine(pass, routines[is_signed][is_remainder], division, 2);
    }
    if (is_signed) {
        LLVMValueRef sign = LLVMBuildAShr(builder, value, ir_like(value, 63), "");
        quotient = LLVMBuildSub(builder, LLVMBuildXor(builder, value, sign, ""), sign, "");
        quotient = divide_by_constant(ir, quotient, divisor);
        quotient = LLVMBuildSub(builder, LLVMBuildXor(builder, quotient, sign, ""), sign, "");
    } else {
        quotient = divide_by_constant(ir, value, divisor);
    }
    if (!is_remainder)
        return quotient;
    return LLVMBuildSub(builder, value,
                        LLVMBuildMul(builder, quotient, ir_like(value, divisor), ""), "");
}

static LLVMValueRef in_range(const struct ir *ir, LLVMValueRef value, uint64_t low, uint64_t high)
{
    return compare(ir, LLVMIntULE, LLVMBuildSub(ir->builder, value, ir_like(value, low), ""),
                   high - low);
}

/* Each class is a range of the bits, and neighbouring classes make one range. */
static LLVMValueRef classify(const struct ir *ir, LLVMValueRef call)
{
    LLVMValueRef value = LLVMGetOperand(call, 0);
    unsigned mask = LLVMConstIntGetZExtValue(LLVMGetOperand(call, 1));
    unsigned bits = ir_bits_of(ir, LLVMTypeOf(value));
    uint64_t sign = 1ull << (bits - 1), normal = 1ull << (bits == 16 ? 10 : bits == 32 ? 23 : 52);
    uint64_t infinite = sign - normal;
    const uint64_t starts[] = {0, 1, normal, infinite, infinite + 1, infinite + normal / 2, sign};

    unsigned wanted[2] = {0}; /* by sign: zero, subnormal, normal, infinite, signalling, quiet */
    for (unsigned i = 0; i < 4; i++) {
        wanted[0] |= (mask >> (CLASS_LAST_POSITIVE - 3 + i) & 1) << i;
        wanted[1] |= (mask >> (CLASS_FIRST_NEGATIVE + 3 - i) & 1) << i;
    }
    for (unsigned i = 0; i < 2; i++)
        wanted[i] |= (mask & (CLASS_SIGNALLING | CLASS_QUIET)) << 4;

    value = LLVMBuildBitCast(ir->builder, value, ir_integer(ir, bits), "");
    if (wanted[0] == wanted[1]) {
        value = LLVMBuildAnd(ir->builder, value, ir_like(value, sign - 1), "");
        wanted[1] = 0;
    }
    LLVMValueRef result = LLVMConstNull(ir->i1);
    for (unsigned negative = 0; negative < 2; negative++) {
        for (unsigned rest = wanted[negative]; rest;) {
            unsigned first = __builtin_ctz(rest), end = first + __builtin_ctz(~(rest >> first));
            result = LLVMBuildOr(ir->builder, result,
                                 in_range(ir, value, negative * sign + starts[first],
                                          negative * sign + starts[end] - 1),
                                 "");
            rest = rest >> end << end;
        }
    }
    return result;
}

static LLVMValueRef product_overflows(struct operations *pass, LLVMValueRef left,
                                      LLVMValueRef right, LLVMValueRef product, bool is_signed)
{
    const struct ir *ir = pass->ir;
    LLVMBuilderRef builder = ir->builder;
    if (ir_bits_of(ir, LLVMTypeOf(left)) <= 32) {
        LLVMValueRef exact =
            LLVMBuildMul(builder, LLVMBuildIntCast2(builder, left, ir->i64, is_signed, ""),
                         LLVMBuildIntCast2(builder, right, ir->i64, is_signed, ""), "");
        return LLVMBuildICmp(builder, LLVMIntNE, exact,
                             LLVMBuildIntCast2(builder, product, ir->i64, is_signed, ""), "");
    }
    LLVMValueRef arguments[] = {product, left};
    pass->needs_library = true;
    LLVMValueRef back =
        ir_call(ir, is_signed ? "__soft_sdiv64" : "__soft_udiv64", ir->i64, 2, arguments);
    LLVMValueRef overflows =
        LLVMBuildSelect(builder, compare(ir, LLVMIntEQ, left, 0), LLVMConstNull(ir->i1),
                        LLVMBuildICmp(builder, LLVMIntNE, back, right, ""), "");
    if (!is_signed)
        return overflows;
    return LLVMBuildSelect(builder, compare(ir, LLVMIntEQ, left, -1),
                           compare(ir, LLVMIntEQ, right, 1ull << 63), overflows, "");
}

/* `name` is like "uadd.with.overflow". */
static LLVMValueRef with_overflow(struct operations *pass, LLVMValueRef call, const char *name)
{
    const struct ir *ir = pass->ir;
    LLVMBuilderRef builder = ir->builder;
    LLVMValueRef left = LLVMGetOperand(call, 0), right = LLVMGetOperand(call, 1), overflows;
    bool is_signed = name[0] == 's';
    LLVMOpcode opcode = name[1] == 'a' ? LLVMAdd : name[1] == 's' ? LLVMSub : LLVMMul;
    LLVMValueRef result = LLVMBuildBinOp(builder, opcode, left, right, "");
    if (opcode == LLVMMul) {
        overflows = product_overflows(pass, left, right, result, is_signed);
    } else if (is_signed) {
        overflows =
            LLVMBuildXor(builder, LLVMBuildICmp(builder, LLVMIntSLT, result, left, ""),
                         compare(ir, opcode == LLVMAdd ? LLVMIntSLT : LLVMIntSGT, right, 0), "");
    } else {
        overflows =
            LLVMBuildICmp(builder, opcode == LLVMAdd ? LLVMIntULT : LLVMIntUGT, result, left, "");
    }
    result = LLVMBuildInsertValue(builder, LLVMGetPoison(LLVMTypeOf(call)), result, 0, "");
    return LLVMBuildInsertValue(builder, result, overflows, 1, "");
}

static LLVMValueRef three_way(const struct ir *ir, LLVMValueRef call, bool is_signed)
{
    LLVMValueRef left = LLVMGetOperand(call, 0), right = LLVMGetOperand(call, 1), above[2];
    for (unsigned i = 0; i < 2; i++)
        above[i] = LLVMBuildZExt(ir->builder,
                                 LLVMBuildICmp(ir->builder, is_signed ? LLVMIntSGT : LLVMIntUGT,
                                               i ? right : left, i ? left : right, ""),
                                 LLVMTypeOf(call), "");
    return LLVMBuildSub(ir->builder, above[0], above[1], "");
}

static bool wants_exact(const struct operations *pass, LLVMValueRef instruction)
{
    return pass->kernel->settings->flags & BUILD_EXACT_DIVIDE_SQRT &&
           ir_has_kind(instruction, LLVMFloatTypeKind);
}

static LLVMValueRef lower_intrinsic(struct operations *pass, LLVMValueRef call)
{
    const struct ir *ir = pass->ir;
    LLVMValueRef callee = ir_callee(call), first = LLVMGetOperand(call, 0);
    if (ir_has_kind(call, LLVMDoubleTypeKind))
        for (size_t i = 0; i < sizeof double_routines / sizeof *double_routines; i++)
            if (ir_is_named(callee, double_routines[i].intrinsic))
                return call_routine(pass, double_routines[i].routine, call, 1);
    if (ir_is_named(callee, "llvm.sqrt")) {
        pass->needs_library = true; /* for lower_effects to declare its effects */
        return ir_call_overload(ir, "__gen_sqrt", LLVMTypeOf(call), 1, &first);
    }
    if (ir_is_named(callee, "llvm.is.fpclass"))
        return classify(ir, call);
    if (ir_has_kind(call, LLVMStructTypeKind) && strstr(ir_name(callee), ".with.overflow"))
        return with_overflow(pass, call, ir_name(callee) + strlen("llvm."));
    if (ir_is_named(callee, "llvm.scmp") || ir_is_named(callee, "llvm.ucmp"))
        return three_way(ir, call, ir_is_named(callee, "llvm.scmp"));
    if (ir_is_named(callee, "llvm.expect") || ir_is_named(callee, "llvm.bitreverse.i1"))
        return first;
    return NULL;
}

static LLVMValueRef lower_operation(struct operations *pass, LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    bool is_double = ir_has_kind(instruction, LLVMDoubleTypeKind);
    bool is_half = ir_has_kind(instruction, LLVMHalfTypeKind);
    ir_before(pass->ir, instruction);
    switch (opcode) {
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMURem:
    case LLVMSRem:
        return LLVMTypeOf(instruction) == pass->ir->i64 ? divide_wide(pass, instruction, opcode)
                                                        : NULL;
    case LLVMFDiv:
        if (is_double && LLVMGetFastMathFlags(instruction) & LLVMFastMathAllowReciprocal)
            return call_routine(pass, "__soft_fdiv64_relaxed", instruction, 2);
        if (is_double)
            return call_routine(pass, "__soft_fdiv64", instruction, 2);
        return wants_exact(pass, instruction)
                   ? call_routine(pass, "__soft_fdiv32_exact", instruction, 2)
                   : NULL;
    case LLVMFRem:
        return call_routine(pass,
                            is_double ? "_Z4fmoddd"
                            : is_half ? "_Z4fmodDhDh"
                                      : "_Z4fmodff",
                            instruction, 2);
    case LLVMFPTrunc:
        return is_half && ir_has_kind(LLVMGetOperand(instruction, 0), LLVMDoubleTypeKind)
                   ? call_routine(pass, "__soft_f64_to_f16", instruction, 1)
                   : NULL;
    case LLVMCall:
        return LLVMIsAIntrinsicInst(instruction) ? lower_intrinsic(pass, instruction) : NULL;
    default:
        return NULL;
    }
}

static bool is_hint(LLVMValueRef instruction)
{
    if (!LLVMIsAIntrinsicInst(instruction) || !ir_has_kind(instruction, LLVMVoidTypeKind))
        return false;
    for (size_t i = 0; i < sizeof hints / sizeof *hints; i++)
        if (ir_calls(instruction, hints[i]))
            return true;
    return false;
}

void lower_operations(struct kernel *kernel)
{
    struct operations pass = {kernel, &kernel->ir, false};
    FOR_EACH_INSTRUCTION (instruction, kernel->function) {
        LLVMValueRef value = lower_operation(&pass, instruction);
        if (value || is_hint(instruction))
            ir_replace(instruction, value);
    }
    if (!pass.needs_library)
        return;
    if (!builtins_link(kernel->settings->builtins, kernel->ir.module, 0))
        kernel_fail(kernel, "the built-in library is damaged");
    lower_effects(kernel);
    lower_calls(kernel);
    lower_vectors(kernel);
}
