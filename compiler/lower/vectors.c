/*
 * Redoes every vector operation element by element, since a lane of the GPU is a work-item. The
 * elements are put together again by insertelement, which later extractions look through; so the
 * only vectors left in use are the data of loads, stores and the back end's intrinsics.
 */
#include "compiler/llvm/builder.h"
#include "compiler/llvm/collections.h"
#include "compiler/llvm/types.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/passes.h"

#include <ctype.h>

#define MAX_OPERANDS 8

static bool is_vector(LLVMValueRef value)
{
    return ir_has_kind(value, LLVMVectorTypeKind);
}

/* Gathers the bits of one element of a bitcast from the source elements that overlap it. */
static LLVMValueRef cast_bits(const struct ir *ir, LLVMValueRef source, LLVMTypeRef type,
                              unsigned index)
{
    LLVMBuilderRef builder = ir->builder;
    unsigned from = ir_bits_of(ir, ir_scalar_of(LLVMTypeOf(source))), to = ir_bits_of(ir, type);
    if (from == to)
        return LLVMBuildBitCast(builder, ir_element_of(ir, source, index), type, "");
    unsigned start = index * to;
    LLVMValueRef bits = NULL;
    for (unsigned i = start / from; i * from < start + to; i++) {
        LLVMValueRef part = ir_element_of(ir, source, i);
        /* The fourth element of a three-element vector must not spoil its neighbours. */
        if (LLVMIsUndef(part))
            continue;
        part = ir_move_bits(ir, part, (int)(i * from - start), to);
        bits = bits ? LLVMBuildOr(builder, bits, part, "") : part;
    }
    return bits ? LLVMBuildBitCast(builder, bits, type, "") : LLVMGetUndef(type);
}

/* The scalar form of an intrinsic has the same name without the "v4" of each ".v4f32". */
static LLVMValueRef call_scalar(const struct ir *ir, LLVMValueRef call, LLVMTypeRef type,
                                LLVMValueRef *arguments)
{
    char name[64];
    size_t length = 0;
    for (const char *at = ir_name(ir_callee(call)); *at && length < sizeof name - 1;) {
        name[length++] = *at++;
        if (at[-1] == '.' && at[0] == 'v' && isdigit((unsigned char)at[1]))
            at += 1 + strspn(at + 1, "0123456789");
    }
    name[length] = '\0';
    return ir_call(ir, name, type, LLVMGetNumArgOperands(call), arguments);
}

static LLVMValueRef shuffled_element(const struct ir *ir, LLVMValueRef shuffle, unsigned index)
{
    int chosen = LLVMGetMaskValue(shuffle, index);
    if (chosen < 0)
        return LLVMGetUndef(ir_scalar_of(LLVMTypeOf(shuffle)));
    unsigned count = ir_width_of(LLVMTypeOf(LLVMGetOperand(shuffle, 0)));
    return ir_element_of(ir, LLVMGetOperand(shuffle, chosen / count), chosen % count);
}

static LLVMValueRef is_index(const struct ir *ir, LLVMValueRef variable, unsigned index)
{
    variable = LLVMBuildIntCast2(ir->builder, variable, ir->i32, false, "");
    return LLVMBuildICmp(ir->builder, LLVMIntEQ, variable, ir_i32(ir, index), "");
}

static LLVMValueRef element_phi(const struct ir *ir, LLVMValueRef phi, unsigned index)
{
    ir_before(ir, phi);
    LLVMValueRef element = LLVMBuildPhi(ir->builder, ir_scalar_of(LLVMTypeOf(phi)), "");
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMBasicBlockRef block = LLVMGetIncomingBlock(phi, i);
        unsigned first = 0;
        while (LLVMGetIncomingBlock(phi, first) != block)
            first++;
        ir_before_end(ir, block);
        ir_add_incoming(element,
                        first < i ? LLVMGetIncomingValue(element, first)
                                  : ir_element_of(ir, LLVMGetIncomingValue(phi, i), index),
                        block);
    }
    return element;
}

static LLVMValueRef make_element(const struct ir *ir, LLVMValueRef instruction, unsigned index)
{
    LLVMBuilderRef builder = ir->builder;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    LLVMTypeRef type = ir_scalar_of(LLVMTypeOf(instruction));
    if (opcode == LLVMPHI)
        return element_phi(ir, instruction, index);
    if (opcode == LLVMBitCast)
        return cast_bits(ir, LLVMGetOperand(instruction, 0), type, index);
    if (opcode == LLVMShuffleVector)
        return shuffled_element(ir, instruction, index);

    LLVMValueRef operands[MAX_OPERANDS] = {0};
    for (int i = 0; i < LLVMGetNumOperands(instruction) && i < MAX_OPERANDS; i++)
        operands[i] = ir_element_of(ir, LLVMGetOperand(instruction, i), index);
    switch (opcode) {
    case LLVMInsertElement:
        return LLVMBuildSelect(builder, is_index(ir, operands[2], index), operands[1], operands[0],
                               "");
    case LLVMSelect:
        return LLVMBuildSelect(builder, operands[0], operands[1], operands[2], "");
    case LLVMICmp:
        return LLVMBuildICmp(builder, LLVMGetICmpPredicate(instruction), operands[0], operands[1],
                             "");
    case LLVMFCmp:
        return LLVMBuildFCmp(builder, LLVMGetFCmpPredicate(instruction), operands[0], operands[1],
                             "");
    case LLVMFNeg:
        return LLVMBuildFNeg(builder, operands[0], "");
    case LLVMFreeze:
        return LLVMBuildFreeze(builder, operands[0], "");
    case LLVMCall:
        return call_scalar(ir, instruction, type, operands);
    default:
        return LLVMIsACastInst(instruction)
                   ? LLVMBuildCast(builder, opcode, operands[0], type, "")
                   : LLVMBuildBinOp(builder, opcode, operands[0], operands[1], "");
    }
}

static void split(const struct ir *ir, LLVMValueRef instruction)
{
    LLVMTypeRef type = LLVMTypeOf(instruction);
    LLVMValueRef place = ir_after_phis(instruction), whole = LLVMGetUndef(type);
    for (unsigned i = 0; i < ir_width_of(type); i++) {
        ir_before(ir, place);
        LLVMValueRef element = ir_copy_flags(make_element(ir, instruction, i), instruction);
        ir_before(ir, place);
        whole = is_vector(instruction)
                    ? LLVMBuildInsertElement(ir->builder, whole, element, ir_i32(ir, i), "")
                    : element;
    }
    ir_replace(instruction, whole);
}

static bool needs_splitting(LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMBitCast:
        return is_vector(instruction) || is_vector(LLVMGetOperand(instruction, 0));
    case LLVMInsertElement:
        return !LLVMIsAConstantInt(LLVMGetOperand(instruction, 2));
    case LLVMCall:
        return is_vector(instruction) && LLVMIsAIntrinsicInst(instruction);
    case LLVMLoad:
    case LLVMExtractValue:
        return false;
    default:
        return is_vector(instruction);
    }
}

/* A variable index picks by a tree of selects, a bit of the index at each level. */
static LLVMValueRef pick(const struct ir *ir, LLVMValueRef vector, LLVMValueRef index,
                         unsigned first, unsigned span)
{
    if (span == 1)
        return ir_element_of(ir, vector, first);
    LLVMValueRef low = pick(ir, vector, index, first, span / 2);
    if (first + span / 2 >= ir_width_of(LLVMTypeOf(vector)))
        return low;
    LLVMValueRef high = pick(ir, vector, index, first + span / 2, span / 2);
    LLVMValueRef bit = LLVMBuildAnd(ir->builder, index, ir_i32(ir, span / 2), "");
    return LLVMBuildSelect(ir->builder, LLVMBuildIsNull(ir->builder, bit, ""), low, high, "");
}

static void resolve_extraction(const struct ir *ir, LLVMValueRef extraction)
{
    LLVMValueRef vector = LLVMGetOperand(extraction, 0), index = LLVMGetOperand(extraction, 1);
    uint64_t constant;
    ir_before(ir, extraction);
    if (!ir_is_constant(index, &constant)) {
        unsigned span = 1;
        while (span < ir_width_of(LLVMTypeOf(vector)))
            span *= 2;
        index = LLVMBuildIntCast2(ir->builder, index, ir->i32, false, "");
        ir_replace(extraction, pick(ir, vector, index, 0, span));
    } else if (LLVMIsAInsertElementInst(vector) || LLVMIsConstant(vector)) {
        ir_replace(extraction, ir_element_of(ir, vector, constant));
    }
}

/* LLVM leaves a bitcast of a constant vector unfolded when it changes the number of elements. */
static LLVMValueRef fold(const struct ir *ir, LLVMValueRef constant)
{
    LLVMOpcode opcode = LLVMIsAConstantExpr(constant) ? ir_opcode(constant) : 0;
    if (opcode == LLVMExtractElement)
        return LLVMConstExtractElement(fold(ir, LLVMGetOperand(constant, 0)),
                                       LLVMGetOperand(constant, 1));
    if (opcode != LLVMBitCast)
        return constant;
    LLVMTypeRef type = LLVMTypeOf(constant);
    LLVMValueRef source = fold(ir, LLVMGetOperand(constant, 0)), whole = LLVMGetUndef(type);
    for (unsigned i = 0; i < ir_member_count(type); i++)
        whole = LLVMConstInsertElement(whole, cast_bits(ir, source, ir_scalar_of(type), i),
                                       ir_i32(ir, i));
    return is_vector(constant) ? whole : cast_bits(ir, source, type, 0);
}

void lower_vectors(struct kernel *kernel)
{
    const struct ir *ir = &kernel->ir;
    FOR_EACH_INSTRUCTION (instruction, kernel->function)
        for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
            if (LLVMIsAConstantExpr(LLVMGetOperand(instruction, i)))
                LLVMSetOperand(instruction, i, fold(ir, LLVMGetOperand(instruction, i)));

    FOR_EACH_INSTRUCTION (instruction, kernel->function)
        if (needs_splitting(instruction))
            split(ir, instruction);

    struct value_list inserts = {0};
    FOR_EACH_INSTRUCTION (instruction, kernel->function) {
        if (LLVMIsAExtractElementInst(instruction))
            resolve_extraction(ir, instruction);
        else if (LLVMIsAInsertElementInst(instruction))
            value_list_add(&inserts, instruction);
    }
    while (inserts.count--)
        if (!LLVMGetFirstUse(inserts.at[inserts.count]))
            ir_replace(inserts.at[inserts.count], NULL);
    free(inserts.at);
}
