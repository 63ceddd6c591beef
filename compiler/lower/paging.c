/*
 * Puts the residency check of cruller_paging.h in front of each access in IR_PAGED, and makes it an
 * ordinary global one. It runs after accesses have been merged, so that neighbours share a check.
 */
#include "compiler/lower/origins.h"
#include "compiler/lower/passes.h"
#include "uapi/cruller_paging.h"

#define PAGE_BITS 12

static LLVMValueRef global_pointer(const struct ir *ir, uint64_t base, LLVMValueRef offset)
{
    LLVMValueRef address = LLVMConstInt(ir->i64, base, false);
    if (offset)
        address = LLVMBuildAdd(ir->builder, offset, address, "");
    return LLVMBuildIntToPtr(ir->builder, address, LLVMPointerTypeInContext(ir->context, IR_GLOBAL),
                             "");
}

static LLVMValueRef watch(const struct ir *ir, LLVMTypeRef type, LLVMValueRef pointer)
{
    LLVMValueRef load = ir_load(ir, type, pointer, ir_size_of(ir, type));
    LLVMSetVolatile(load, true);
    return load;
}

static void post(const struct ir *ir, uint64_t table, LLVMValueRef page, LLVMValueRef word)
{
    LLVMBuilderRef builder = ir->builder;
    LLVMValueRef slot = LLVMBuildAnd(builder, page, ir_like(page, CRULLER_PAGING_SLOTS - 1), "");
    LLVMValueRef place =
        global_pointer(ir, table, LLVMBuildShl(builder, slot, ir_like(slot, 2), ""));
    LLVMSetVolatile(ir_store(ir, LLVMBuildTrunc(builder, word, ir->i32, ""), place, 4), true);
}

static LLVMValueRef is_resident(const struct ir *ir, LLVMValueRef page, unsigned need)
{
    LLVMValueRef rights = watch(ir, ir->i8, global_pointer(ir, CRULLER_PAGING_MAP, page));
    return LLVMBuildIsNotNull(ir->builder,
                              LLVMBuildAnd(ir->builder, rights, ir_like(rights, need), ""), "");
}

static void check_byte(const struct ir *ir, LLVMValueRef access, LLVMValueRef address,
                       unsigned need)
{
    LLVMBuilderRef builder = ir->builder;
    ir_split_before(ir, access);
    LLVMBasicBlockRef wait = ir_block_before(ir, access), ask = ir_block_before(ir, access);
    LLVMBasicBlockRef quit = ir_block_before(ir, access), go = LLVMGetInstructionParent(access);
    LLVMValueRef page = LLVMBuildLShr(builder, address, ir_like(address, PAGE_BITS), "");
    page = LLVMBuildAnd(builder, page, ir_like(page, CRULLER_PAGING_PAGE_MASK), "");
    LLVMBuildCondBr(builder, is_resident(ir, page, need), go, wait);

    LLVMPositionBuilderAtEnd(builder, wait);
    LLVMValueRef give_up = watch(ir, ir->i32, global_pointer(ir, CRULLER_PAGING_GIVE_UP, NULL));
    LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, give_up, ""), ask, quit);

    LLVMPositionBuilderAtEnd(builder, ask);
    post(ir, CRULLER_PAGING_OFFSETS, page,
         LLVMBuildAnd(builder, address, ir_like(address, (1 << PAGE_BITS) - 1), ""));
    LLVMValueRef request =
        LLVMBuildLShr(builder, page, ir_like(page, __builtin_ctz(CRULLER_PAGING_SLOTS)), "");
    request = LLVMBuildShl(builder, request, ir_like(page, 2), "");
    post(ir, CRULLER_PAGING_REQUESTS, page, LLVMBuildOr(builder, request, ir_like(page, need), ""));
    LLVMBuildCondBr(builder, is_resident(ir, page, need), go, wait);

    LLVMPositionBuilderAtEnd(builder, quit);
    LLVMBuildRetVoid(builder);
}

static LLVMValueRef plus(const struct ir *ir, LLVMValueRef access, LLVMValueRef address,
                         LLVMValueRef distance)
{
    ir_before(ir, access);
    return LLVMBuildAdd(ir->builder, address, distance, "");
}

static void check_access(const struct ir *ir, LLVMValueRef access, int operand)
{
    LLVMValueRef pointer = LLVMGetOperand(access, operand);
    LLVMValueRef address = LLVMIsNull(pointer) || LLVMIsUndef(pointer) ? LLVMConstNull(ir->i64)
                                                                       : LLVMGetOperand(pointer, 0);
    bool reads = LLVMIsALoadInst(access) || ir_calls(access, "__gen_block_read");
    unsigned need = reads ? CRULLER_PAGING_READ : CRULLER_PAGING_WRITE;
    LLVMValueRef data = reads ? access : LLVMGetOperand(access, !LLVMIsAStoreInst(access));
    uint64_t size = ir_bits_of(ir, LLVMTypeOf(data)) / 8;

    check_byte(ir, access, address, need);
    if (LLVMIsACallInst(access)) {
        ir_before(ir, access);
        LLVMValueRef span = ir_call(ir, "__gen_simd_width", ir->i32, 0, NULL);
        span = LLVMBuildMul(ir->builder, span, ir_i32(ir, size), "");
        span = LLVMBuildSub(ir->builder, span, ir_i32(ir, 1), "");
        span = LLVMBuildZExt(ir->builder, span, ir->i64, "");
        check_byte(ir, access, plus(ir, access, address, span), need);
    } else if (size > LLVMGetAlignment(access)) {
        check_byte(ir, access, plus(ir, access, address, ir_like(address, size - 1)), need);
    }
    ir_before(ir, access);
    LLVMSetOperand(access, operand,
                   LLVMBuildIntToPtr(ir->builder, address,
                                     LLVMPointerTypeInContext(ir->context, IR_GLOBAL), ""));
    if (LLVMIsACallInst(access))
        ir_redeclare(ir, access);
}

void lower_paging(struct kernel *kernel)
{
    if (!(kernel->settings->variant & COMPILER_VARIANT_PAGED))
        return;
    FOR_EACH_INSTRUCTION (instruction, kernel->function) {
        int operand = origin_accessed_operand(instruction);
        if (operand >= 0 && ir_space_of(LLVMGetOperand(instruction, operand)) == IR_PAGED)
            check_access(&kernel->ir, instruction, operand);
    }
}
