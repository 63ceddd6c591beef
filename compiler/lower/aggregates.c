/*
 * Takes apart structures and arrays held as values. Each load, store, phi, select and freeze of one
 * is redone member by member, a level at a time, and each extractvalue is then answered from the
 * insertvalue that made its operand. Only the result of cmpxchg stays.
 */
#include "compiler/llvm/builder.h"
#include "compiler/llvm/types.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/passes.h"

static bool is_aggregate(LLVMValueRef value)
{
    return ir_has_kind(value, LLVMStructTypeKind) || ir_has_kind(value, LLVMArrayTypeKind);
}

static LLVMValueRef member_of(const struct ir *ir, LLVMValueRef whole, unsigned index)
{
    while (LLVMIsAInsertValueInst(whole)) {
        if (LLVMGetIndices(whole)[0] == index) {
            if (LLVMGetNumIndices(whole) == 1)
                return LLVMGetOperand(whole, 1);
            break;
        }
        whole = LLVMGetOperand(whole, 0);
    }
    return LLVMBuildExtractValue(ir->builder, whole, index, "");
}

static LLVMValueRef insert_deep(const struct ir *ir, LLVMValueRef whole, LLVMValueRef value,
                                const unsigned *indices, unsigned count)
{
    if (count > 1)
        value = insert_deep(ir, member_of(ir, whole, indices[0]), value, indices + 1, count - 1);
    return LLVMBuildInsertValue(ir->builder, whole, value, indices[0], "");
}

static LLVMValueRef member_phi(const struct ir *ir, LLVMValueRef phi, unsigned index)
{
    ir_before(ir, phi);
    LLVMValueRef member = LLVMBuildPhi(ir->builder, ir_member_type(LLVMTypeOf(phi), index), "");
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        ir_before_end(ir, LLVMGetIncomingBlock(phi, i));
        ir_add_incoming(member, member_of(ir, LLVMGetIncomingValue(phi, i), index),
                        LLVMGetIncomingBlock(phi, i));
    }
    return member;
}

static LLVMValueRef make_member(const struct ir *ir, LLVMValueRef instruction, unsigned index)
{
    LLVMTypeRef type = LLVMTypeOf(instruction);
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
        return ir_load_part(ir, instruction, ir_member_type(type, index),
                            ir_member_offset(ir, type, index));
    case LLVMSelect:
        return LLVMBuildSelect(ir->builder, LLVMGetOperand(instruction, 0),
                               member_of(ir, LLVMGetOperand(instruction, 1), index),
                               member_of(ir, LLVMGetOperand(instruction, 2), index), "");
    case LLVMFreeze:
        return LLVMBuildFreeze(ir->builder, member_of(ir, LLVMGetOperand(instruction, 0), index),
                               "");
    default:
        return member_phi(ir, instruction, index);
    }
}

static void split_value(const struct ir *ir, LLVMValueRef instruction)
{
    LLVMValueRef place = ir_after_phis(instruction), whole = LLVMGetPoison(LLVMTypeOf(instruction));
    for (unsigned i = 0; i < ir_member_count(LLVMTypeOf(instruction)); i++) {
        ir_before(ir, place);
        LLVMValueRef member = make_member(ir, instruction, i);
        ir_before(ir, place);
        whole = LLVMBuildInsertValue(ir->builder, whole, member, i, "");
    }
    ir_replace(instruction, whole);
}

static void split_store(const struct ir *ir, LLVMValueRef store)
{
    LLVMValueRef whole = LLVMGetOperand(store, 0);
    for (unsigned i = 0; i < ir_member_count(LLVMTypeOf(whole)); i++)
        ir_store_part(ir, store, member_of(ir, whole, i),
                      ir_member_offset(ir, LLVMTypeOf(whole), i));
    ir_replace(store, NULL);
}

static bool split(const struct ir *ir, LLVMValueRef instruction)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMExtractValue) {
        LLVMValueRef value = LLVMGetOperand(instruction, 0);
        if (!LLVMIsAInsertValueInst(value) && !LLVMIsConstant(value))
            return false;
        ir_before(ir, instruction);
        for (unsigned i = 0; i < LLVMGetNumIndices(instruction); i++)
            value = member_of(ir, value, LLVMGetIndices(instruction)[i]);
        ir_replace(instruction, value);
    } else if (opcode == LLVMInsertValue && LLVMGetNumIndices(instruction) > 1) {
        ir_before(ir, instruction);
        ir_replace(instruction,
                   insert_deep(ir, LLVMGetOperand(instruction, 0), LLVMGetOperand(instruction, 1),
                               LLVMGetIndices(instruction), LLVMGetNumIndices(instruction)));
    } else if (opcode == LLVMStore && is_aggregate(LLVMGetOperand(instruction, 0))) {
        ir_before(ir, instruction);
        split_store(ir, instruction);
    } else if ((opcode == LLVMLoad || opcode == LLVMSelect || opcode == LLVMFreeze ||
                opcode == LLVMPHI) &&
               is_aggregate(instruction)) {
        split_value(ir, instruction);
    } else {
        return false;
    }
    return true;
}

void lower_aggregates(struct kernel *kernel)
{
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH_INSTRUCTION (instruction, kernel->function)
            changed |= split(&kernel->ir, instruction);
    }
}
