/*
 * Removes integers of widths that the back end lacks, which LLVM makes from unions, bit casts and
 * switches. Each becomes 32-bit limbs, lowest first, with zeros above its width. Up to 64 bits any
 * operation works; beyond that, those that only move or combine bits.
 */
#include "compiler/llvm/builder.h"
#include "compiler/llvm/collections.h"
#include "compiler/llvm/types.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/passes.h"

#define LIMB_BITS 32

struct integers {
    struct kernel *kernel;
    const struct ir *ir;
    struct value_map limbs; /* of each odd value that has been split: LLVMValueRef[] */
};

static unsigned width_of(LLVMValueRef value)
{
    return LLVMGetIntTypeWidth(LLVMTypeOf(value));
}

static unsigned limb_count(LLVMValueRef value)
{
    return (width_of(value) + LIMB_BITS - 1) / LIMB_BITS;
}

static bool is_odd(LLVMValueRef value)
{
    if (!ir_has_kind(value, LLVMIntegerTypeKind))
        return false;
    unsigned width = width_of(value);
    return width != 1 && width != 8 && width != 16 && width != 32 && width != 64;
}

/* Any limb of any integer, extended without end. Odd instructions must have been split. */
static LLVMValueRef limb_of(struct integers *pass, LLVMValueRef value, int index, bool is_signed)
{
    const struct ir *ir = pass->ir;
    int count = limb_count(value);
    if (index < 0 || (index >= count && !is_signed))
        return ir_i32(ir, 0);
    if (index >= count)
        return LLVMBuildAShr(ir->builder, limb_of(pass, value, count - 1, true),
                             ir_i32(ir, LIMB_BITS - 1), "");

    LLVMValueRef *limbs = value_map_get(&pass->limbs, value), limb;
    if (limbs) {
        limb = limbs[index];
    } else if (LLVMIsUndef(value)) {
        limb = ir_i32(ir, 0);
    } else {
        /* Always a new instruction: `value` may be one that this pass replaces. */
        limb = LLVMBuildLShr(ir->builder, value, ir_like(value, index * LIMB_BITS), "");
        limb = LLVMBuildIntCast2(ir->builder, limb, ir->i32, false, "");
    }
    if (!is_signed || index < count - 1)
        return limb;
    LLVMValueRef spare = ir_i32(ir, count * LIMB_BITS - width_of(value));
    return LLVMBuildAShr(ir->builder, LLVMBuildShl(ir->builder, limb, spare, ""), spare, "");
}

/* The 32 bits of the extended value that start at bit `start`. */
static LLVMValueRef bits_at(struct integers *pass, LLVMValueRef value, int start, bool is_signed)
{
    const struct ir *ir = pass->ir;
    int shift = start & (LIMB_BITS - 1), index = (start - shift) / LIMB_BITS;
    LLVMValueRef low = limb_of(pass, value, index, is_signed);
    if (!shift)
        return low;
    LLVMValueRef high = limb_of(pass, value, index + 1, is_signed);
    return LLVMBuildOr(ir->builder, LLVMBuildLShr(ir->builder, low, ir_i32(ir, shift), ""),
                       LLVMBuildShl(ir->builder, high, ir_i32(ir, LIMB_BITS - shift), ""), "");
}

/* The value as an i32, or its low bits as an i64. */
static LLVMValueRef widen(struct integers *pass, LLVMValueRef value, bool is_signed)
{
    const struct ir *ir = pass->ir;
    LLVMValueRef low = limb_of(pass, value, 0, is_signed);
    if (limb_count(value) == 1)
        return low;
    LLVMValueRef high = LLVMBuildZExt(ir->builder, limb_of(pass, value, 1, is_signed), ir->i64, "");
    return LLVMBuildOr(ir->builder, LLVMBuildZExt(ir->builder, low, ir->i64, ""),
                       LLVMBuildShl(ir->builder, high, ir_like(high, LIMB_BITS), ""), "");
}

static LLVMValueRef widened_intrinsic(struct integers *pass, LLVMValueRef call)
{
    static const struct {
        const char *name;
        bool is_signed, is_binary, reverses;
    } intrinsics[] = {
        {"llvm.smin", true, true, false},    {"llvm.smax", true, true, false},
        {"llvm.umin", false, true, false},   {"llvm.umax", false, true, false},
        {"llvm.ctpop", false, false, false}, {"llvm.usub.sat", false, true, false},
        {"llvm.bswap", false, false, true},  {"llvm.bitreverse", false, false, true},
    };
    const struct ir *ir = pass->ir;
    for (size_t i = 0; i < sizeof intrinsics / sizeof *intrinsics; i++) {
        if (!ir_calls(call, intrinsics[i].name))
            continue;
        LLVMValueRef arguments[2];
        unsigned count = 1 + intrinsics[i].is_binary;
        for (unsigned j = 0; j < count; j++)
            arguments[j] = widen(pass, LLVMGetOperand(call, j), intrinsics[i].is_signed);
        LLVMValueRef result =
            ir_call_overload(ir, intrinsics[i].name, LLVMTypeOf(arguments[0]), count, arguments);
        unsigned spare = intrinsics[i].reverses ? width_of(result) - width_of(call) : 0;
        return LLVMBuildLShr(ir->builder, result, ir_like(result, spare), "");
    }
    if (!ir_calls(call, "llvm.abs"))
        return NULL;
    LLVMValueRef arguments[] = {widen(pass, LLVMGetOperand(call, 0), true), LLVMConstNull(ir->i1)};
    return ir_call_overload(ir, "llvm.abs", LLVMTypeOf(arguments[0]), 2, arguments);
}

/* Does arithmetic of at most 64 bits in the next width up. Null if it cannot. */
static LLVMValueRef widened_operation(struct integers *pass, LLVMValueRef instruction)
{
    const struct ir *ir = pass->ir;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (limb_count(instruction) > 2)
        return NULL;
    if (opcode == LLVMFPToSI || opcode == LLVMFPToUI)
        return LLVMBuildCast(ir->builder, opcode, LLVMGetOperand(instruction, 0),
                             limb_count(instruction) == 1 ? ir->i32 : ir->i64, "");
    if (!LLVMIsABinaryOperator(instruction))
        return widened_intrinsic(pass, instruction);
    bool is_signed = opcode == LLVMAShr || opcode == LLVMSDiv || opcode == LLVMSRem;
    LLVMValueRef left = widen(pass, LLVMGetOperand(instruction, 0), is_signed);
    LLVMValueRef right = widen(pass, LLVMGetOperand(instruction, 1), is_signed);
    return LLVMBuildBinOp(ir->builder, opcode, left, right, "");
}

/* How many bytes to move next, of `left` bytes. */
static unsigned next_piece(unsigned left)
{
    return left >= 4 ? 4 : left >= 2 ? 2 : 1;
}

static LLVMValueRef load_limb(const struct ir *ir, LLVMValueRef load, unsigned index)
{
    unsigned size = (width_of(load) + 7) / 8, step;
    LLVMValueRef limb = ir_i32(ir, 0);
    for (unsigned at = 4 * index; at < size && at < 4 * index + 4; at += step) {
        step = next_piece(size - at);
        LLVMValueRef piece = ir_load_part(ir, load, ir_integer(ir, 8 * step), at);
        piece = LLVMBuildZExt(ir->builder, piece, ir->i32, "");
        piece = LLVMBuildShl(ir->builder, piece, ir_i32(ir, at % 4 * 8), "");
        limb = LLVMBuildOr(ir->builder, limb, piece, "");
    }
    return limb;
}

/* A shift by a variable picks among the shifts by whole limbs, then funnels two of those. */
static LLVMValueRef variable_shift_limb(struct integers *pass, LLVMValueRef shift, int index)
{
    const struct ir *ir = pass->ir;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(shift);
    LLVMValueRef value = LLVMGetOperand(shift, 0);
    LLVMValueRef count = limb_of(pass, LLVMGetOperand(shift, 1), 0, false);
    LLVMValueRef whole = LLVMBuildLShr(ir->builder, count, ir_i32(ir, 5), "");
    LLVMValueRef arguments[] = {ir_i32(ir, 0), ir_i32(ir, 0), count};
    for (int limbs = 0; limbs < (int)limb_count(value); limbs++) {
        LLVMValueRef chosen = LLVMBuildICmp(ir->builder, LLVMIntEQ, whole, ir_i32(ir, limbs), "");
        int high = opcode == LLVMShl ? index - limbs : index + limbs + 1;
        for (int i = 0; i < 2; i++)
            arguments[i] = LLVMBuildSelect(ir->builder, chosen,
                                           limb_of(pass, value, high - i, opcode == LLVMAShr),
                                           arguments[i], "");
    }
    return ir_call_overload(ir, opcode == LLVMShl ? "llvm.fshl" : "llvm.fshr", ir->i32, 3,
                            arguments);
}

/* Null for arithmetic. */
static LLVMValueRef make_limb(struct integers *pass, LLVMValueRef instruction, int index)
{
    const struct ir *ir = pass->ir;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    LLVMValueRef first = LLVMGetOperand(instruction, 0), count;
    switch (opcode) {
    case LLVMLoad:
        return load_limb(ir, instruction, index);
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
        return limb_of(pass, first, index, opcode == LLVMSExt);
    case LLVMFreeze:
        return LLVMBuildFreeze(ir->builder, limb_of(pass, first, index, false), "");
    case LLVMSelect:
        return LLVMBuildSelect(ir->builder, first,
                               limb_of(pass, LLVMGetOperand(instruction, 1), index, false),
                               limb_of(pass, LLVMGetOperand(instruction, 2), index, false), "");
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor:
        return LLVMBuildBinOp(ir->builder, opcode, limb_of(pass, first, index, false),
                              limb_of(pass, LLVMGetOperand(instruction, 1), index, false), "");
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr:
        count = limb_of(pass, LLVMGetOperand(instruction, 1), 0, false);
        if (!LLVMIsAConstantInt(count))
            return limb_count(first) > 2 ? variable_shift_limb(pass, instruction, index) : NULL;
        int distance = LLVMConstIntGetZExtValue(count) % width_of(first);
        return bits_at(pass, first, index * LIMB_BITS + (opcode == LLVMShl ? -distance : distance),
                       opcode == LLVMAShr);
    default:
        return NULL;
    }
}

static void split(struct integers *pass, LLVMValueRef value);

static void split_operands(struct integers *pass, LLVMValueRef instruction)
{
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
        split(pass, LLVMGetOperand(instruction, i));
    ir_before(pass->ir, instruction);
}

static LLVMValueRef *new_limbs(struct integers *pass, LLVMValueRef value)
{
    LLVMValueRef *limbs = resize(NULL, limb_count(value), sizeof *limbs);
    value_map_set(&pass->limbs, value, limbs);
    return limbs;
}

static void split(struct integers *pass, LLVMValueRef value)
{
    const struct ir *ir = pass->ir;
    if (!is_odd(value) || !LLVMIsAInstruction(value) || value_map_get(&pass->limbs, value))
        return;
    unsigned count = limb_count(value);
    if (LLVMIsAPHINode(value)) {
        /* Its incoming values are added last, when all are split. */
        LLVMValueRef *limbs = new_limbs(pass, value);
        ir_before(ir, value);
        for (unsigned i = 0; i < count; i++)
            limbs[i] = LLVMBuildPhi(ir->builder, ir->i32, "");
        return;
    }

    split_operands(pass, value);
    LLVMValueRef *limbs = new_limbs(pass, value), whole = NULL;
    for (unsigned i = 0; i < count; i++) {
        limbs[i] = make_limb(pass, value, i);
        if (!limbs[i] && !whole)
            whole = widened_operation(pass, value);
        if (!limbs[i] && !whole)
            kernel_fail_at(pass->kernel, "integers of this width are not supported", value);
        if (!limbs[i])
            limbs[i] = whole ? limb_of(pass, whole, i, false) : ir_i32(ir, 0);
    }
    unsigned spare = count * LIMB_BITS - width_of(value);
    limbs[count - 1] =
        LLVMBuildAnd(ir->builder, limbs[count - 1], ir_i32(ir, UINT32_MAX >> spare), "");
}

static void fill_phi(struct integers *pass, LLVMValueRef phi)
{
    LLVMValueRef *limbs = value_map_get(&pass->limbs, phi);
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
        for (unsigned limb = 0; limb < limb_count(phi); limb++)
            ir_add_incoming(limbs[limb], limb_of(pass, LLVMGetIncomingValue(phi, i), limb, false),
                            LLVMGetIncomingBlock(phi, i));
}

/* The highest limbs that differ decide. */
static LLVMValueRef compare(struct integers *pass, LLVMValueRef comparison)
{
    LLVMBuilderRef builder = pass->ir->builder;
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
    bool is_signed = predicate >= LLVMIntSGT;
    unsigned count = limb_count(LLVMGetOperand(comparison, 0));
    LLVMValueRef result = NULL;
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef left = limb_of(pass, LLVMGetOperand(comparison, 0), i, is_signed);
        LLVMValueRef right = limb_of(pass, LLVMGetOperand(comparison, 1), i, is_signed);
        LLVMValueRef here = LLVMBuildICmp(
            builder, is_signed && i + 1 < count ? predicate - (LLVMIntSGT - LLVMIntUGT) : predicate,
            left, right, "");
        result = !result
                     ? here
                     : LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntEQ, left, right, ""),
                                       result, here, "");
    }
    return result;
}

static void store_limbs(struct integers *pass, LLVMValueRef store)
{
    const struct ir *ir = pass->ir;
    LLVMValueRef value = LLVMGetOperand(store, 0);
    unsigned size = (width_of(value) + 7) / 8, step;
    for (unsigned at = 0; at < size; at += step) {
        step = next_piece(size - at);
        LLVMValueRef piece = bits_at(pass, value, 8 * at, false);
        ir_store_part(ir, store, LLVMBuildTrunc(ir->builder, piece, ir_integer(ir, 8 * step), ""),
                      at);
    }
}

/* An instruction that uses an odd integer and does not make one. */
static void lower_user(struct integers *pass, LLVMValueRef user)
{
    LLVMBuilderRef builder = pass->ir->builder;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(user);
    LLVMValueRef first = LLVMGetOperand(user, 0);
    split_operands(pass, user);
    if (opcode == LLVMStore) {
        store_limbs(pass, user);
        ir_replace(user, NULL);
    } else if (opcode == LLVMICmp) {
        ir_replace(user, compare(pass, user));
    } else if (opcode == LLVMTrunc || opcode == LLVMZExt || opcode == LLVMSExt) {
        ir_replace(user, LLVMBuildIntCast2(builder, widen(pass, first, opcode == LLVMSExt),
                                           LLVMTypeOf(user), opcode == LLVMSExt, ""));
    } else if ((opcode == LLVMSIToFP || opcode == LLVMUIToFP) && limb_count(first) <= 2) {
        ir_replace(user, LLVMBuildCast(builder, opcode, widen(pass, first, opcode == LLVMSIToFP),
                                       LLVMTypeOf(user), ""));
    } else {
        kernel_fail_at(pass->kernel, "integers of this width are not supported", user);
    }
}

void lower_integers(struct kernel *kernel)
{
    struct integers pass = {kernel, &kernel->ir, {0}};
    struct value_list odd = {0}, users = {0};
    FOR_EACH_INSTRUCTION (instruction, kernel->function) {
        if (is_odd(instruction))
            value_list_add(&odd, instruction);
        else if (LLVMGetNumOperands(instruction) > 0 && is_odd(LLVMGetOperand(instruction, 0)))
            value_list_add(&users, instruction);
    }
    for (size_t i = 0; i < odd.count; i++)
        split(&pass, odd.at[i]);
    for (size_t i = 0; i < odd.count; i++)
        if (LLVMIsAPHINode(odd.at[i]))
            fill_phi(&pass, odd.at[i]);
    for (size_t i = 0; i < users.count; i++)
        lower_user(&pass, users.at[i]);
    for (size_t i = 0; i < odd.count; i++) {
        free(value_map_get(&pass.limbs, odd.at[i]));
        ir_replace(odd.at[i], LLVMGetPoison(LLVMTypeOf(odd.at[i])));
    }
    free(pass.limbs.entries);
    free(odd.at);
    free(users.at);
    if (odd.count)
        lower_operations(kernel);
}
