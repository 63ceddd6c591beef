/*
 * Where a generic pointer may lead to more than one kind of memory, each access through it branches
 * on the pointer's tag. Also answers to_global, to_local and to_private.
 */
#include "compiler/llvm/builder.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/origins.h"
#include "compiler/lower/passes.h"

static LLVMValueRef points_to(const struct ir *ir, LLVMValueRef pointer, enum memory memory)
{
    LLVMValueRef address = LLVMBuildPtrToInt(ir->builder, pointer, ir->i64, "");
    LLVMValueRef tag = LLVMBuildLShr(ir->builder, address, ir_like(address, POINTER_TAG_SHIFT), "");
    tag = LLVMBuildTrunc(ir->builder, tag, ir->i32, "");
    if (memory != MEMORY_GLOBAL)
        return LLVMBuildICmp(
            ir->builder, LLVMIntEQ, tag,
            ir_i32(ir, memory == MEMORY_LOCAL ? POINTER_TAG_LOCAL : POINTER_TAG_PRIVATE), "");
    tag = LLVMBuildSub(ir->builder, tag, ir_i32(ir, POINTER_TAG_PRIVATE), "");
    return LLVMBuildICmp(ir->builder, LLVMIntUGT, tag,
                         ir_i32(ir, POINTER_TAG_LOCAL - POINTER_TAG_PRIVATE), "");
}

static LLVMValueRef cast_to(const struct ir *ir, LLVMValueRef pointer, enum memory memory)
{
    unsigned space = memory == MEMORY_GLOBAL  ? IR_GLOBAL
                     : memory == MEMORY_LOCAL ? IR_LOCAL
                                              : IR_PRIVATE;
    return LLVMBuildPointerCast(ir->builder, pointer, LLVMPointerTypeInContext(ir->context, space),
                                "");
}

static void answer(const struct ir *ir, LLVMValueRef call, unsigned memories)
{
    enum memory asked = origin_asked_memory(call);
    LLVMValueRef pointer = LLVMGetOperand(call, 0), result = LLVMConstNull(LLVMTypeOf(call));
    ir_before(ir, call);
    if (memories & asked) {
        LLVMValueRef cast = LLVMBuildPointerCast(ir->builder, pointer, LLVMTypeOf(call), "");
        result = memories == asked ? cast
                                   : LLVMBuildSelect(ir->builder, points_to(ir, pointer, asked),
                                                     cast, result, "");
    }
    ir_replace(call, result);
}

static void dispatch(const struct ir *ir, LLVMValueRef access, unsigned memories)
{
    LLVMBuilderRef builder = ir->builder;
    int operand = origin_accessed_operand(access);
    LLVMValueRef pointer = LLVMGetOperand(access, operand), result = NULL;
    ir_split_before(ir, access);
    LLVMBasicBlockRef test = LLVMGetInsertBlock(builder), done = LLVMGetInstructionParent(access);
    ir_before(ir, access);
    if (!ir_has_kind(access, LLVMVoidTypeKind))
        result = LLVMBuildPhi(builder, LLVMTypeOf(access), "");

    while (memories) {
        enum memory memory = memories & -memories;
        memories &= ~memory;
        LLVMPositionBuilderAtEnd(builder, test);
        if (memories) {
            LLVMBasicBlockRef taken = ir_block_before(ir, access);
            test = ir_block_before(ir, access);
            LLVMBuildCondBr(builder, points_to(ir, pointer, memory), taken, test);
            LLVMPositionBuilderAtEnd(builder, taken);
        }
        LLVMValueRef copy = LLVMInstructionClone(access);
        LLVMSetOperand(copy, operand, cast_to(ir, pointer, memory));
        LLVMInsertIntoBuilder(builder, copy);
        if (LLVMIsACallInst(copy))
            copy = ir_redeclare(ir, copy);
        LLVMBuildBr(builder, done);
        if (result)
            ir_add_incoming(result, copy, LLVMGetInsertBlock(builder));
    }
    ir_replace(access, result);
}

void lower_generic(struct kernel *kernel)
{
    /* Rewriting replaces values that the analysis knows, so all questions to it come first. */
    struct origins origins = origins_find(kernel);
    struct value_list work = {0};
    struct value_map memories_of = {0};
    FOR_EACH_INSTRUCTION (instruction, kernel->function) {
        bool asks = origin_asked_memory(instruction);
        int operand = asks ? 0 : origin_accessed_operand(instruction);
        if (operand < 0)
            continue;
        uintptr_t memories = origin_of(&origins, LLVMGetOperand(instruction, operand)).memories;
        if (!asks && !(memories & (memories - 1)))
            continue;
        /* Atomics and block transfers are undefined on private memory. */
        if (!asks && !LLVMIsALoadInst(instruction) && !LLVMIsAStoreInst(instruction))
            memories &= ~MEMORY_PRIVATE;
        value_list_add(&work, instruction);
        value_map_set(&memories_of, instruction, (void *)memories);
    }
    origins_release(&origins);

    for (size_t i = 0; i < work.count; i++) {
        unsigned memories = (uintptr_t)value_map_get(&memories_of, work.at[i]);
        if (origin_asked_memory(work.at[i]))
            answer(&kernel->ir, work.at[i], memories);
        else
            dispatch(&kernel->ir, work.at[i], memories);
    }
    free(work.at);
    free(memories_of.entries);
}
