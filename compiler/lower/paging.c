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

/* The map's entry for an address, worked out in halves, which is how the GPU holds both. */
static LLVMValueRef map_entry(const struct ir *ir, LLVMValueRef address)
{
    LLVMBuilderRef builder = ir->builder;
    LLVMValueRef halves[] = {ir_move_bits(ir, address, -32, 32), ir_move_bits(ir, address, 0, 32),
                             ir_i32(ir, PAGE_BITS)};
    LLVMValueRef low = ir_call_overload(ir, "llvm.fshr", ir->i32, 3, halves);
    LLVMValueRef high = LLVMBuildLShr(builder, halves[0], ir_i32(ir, PAGE_BITS), "");
    high = LLVMBuildAnd(builder, high, ir_i32(ir, CRULLER_PAGING_PAGE_MASK >> 32), "");
    high = LLVMBuildOr(builder, high, ir_i32(ir, CRULLER_PAGING_MAP >> 32), "");
    LLVMValueRef entry =
        LLVMBuildOr(builder, ir_move_bits(ir, high, 32, 64), ir_move_bits(ir, low, 0, 64), "");
    return LLVMBuildIntToPtr(builder, entry, LLVMPointerTypeInContext(ir->context, IR_GLOBAL), "");
}

/* Tests the address's page and, if `pages` is 2, the next. */
static LLVMValueRef is_resident(const struct ir *ir, LLVMValueRef address, unsigned pages,
                                unsigned need)
{
    LLVMValueRef rights = watch(ir, ir_integer(ir, 8 * pages), map_entry(ir, address));
    LLVMSetAlignment(rights, 1);
    LLVMValueRef wanted = ir_like(rights, need * 0x101);
    rights = LLVMBuildAnd(ir->builder, rights, wanted, "");
    return pages == 1 ? LLVMBuildIsNotNull(ir->builder, rights, "")
                      : LLVMBuildICmp(ir->builder, LLVMIntEQ, rights, wanted, "");
}

static void check_byte(const struct ir *ir, LLVMValueRef access, LLVMValueRef address,
                       unsigned need)
{
    LLVMBuilderRef builder = ir->builder;
    ir_split_before(ir, access);
    LLVMBasicBlockRef wait = ir_block_before(ir, access), ask = ir_block_before(ir, access);
    LLVMBasicBlockRef quit = ir_block_before(ir, access), go = LLVMGetInstructionParent(access);
    LLVMBuildCondBr(builder, is_resident(ir, address, 1, need), go, wait);

    LLVMPositionBuilderAtEnd(builder, wait);
    LLVMValueRef give_up = watch(ir, ir->i32, global_pointer(ir, CRULLER_PAGING_GIVE_UP, NULL));
    LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, give_up, ""), ask, quit);

    LLVMPositionBuilderAtEnd(builder, ask);
    LLVMValueRef page = LLVMBuildLShr(builder, address, ir_like(address, PAGE_BITS), "");
    page = LLVMBuildAnd(builder, page, ir_like(page, CRULLER_PAGING_PAGE_MASK), "");
    post(ir, CRULLER_PAGING_OFFSETS, page,
         LLVMBuildAnd(builder, address, ir_like(address, (1 << PAGE_BITS) - 1), ""));
    LLVMValueRef request =
        LLVMBuildLShr(builder, page, ir_like(page, __builtin_ctz(CRULLER_PAGING_SLOTS)), "");
    request = LLVMBuildShl(builder, request, ir_like(page, 2), "");
    post(ir, CRULLER_PAGING_REQUESTS, page, LLVMBuildOr(builder, request, ir_like(page, need), ""));
    LLVMBuildCondBr(builder, is_resident(ir, address, 1, need), go, wait);

    LLVMPositionBuilderAtEnd(builder, quit);
    LLVMBuildRetVoid(builder);
}

/* The distance to the last byte that an access of `size` bytes for each work-item touches. */
static LLVMValueRef last_byte(const struct ir *ir, LLVMValueRef access, uint64_t size)
{
    LLVMValueRef span = ir_i32(ir, size);
    if (LLVMIsACallInst(access))
        span =
            LLVMBuildMul(ir->builder, ir_call(ir, "__gen_simd_width", ir->i32, 0, NULL), span, "");
    return LLVMBuildZExt(ir->builder, LLVMBuildSub(ir->builder, span, ir_i32(ir, 1), ""), ir->i64,
                         "");
}

/* One look at two pages settles most cases. Otherwise each end is checked alone. */
static void check_ends(const struct ir *ir, LLVMValueRef access, LLVMValueRef address,
                       uint64_t size, unsigned need)
{
    ir_split_before(ir, access);
    LLVMBasicBlockRef slow = ir_block_before(ir, access), go = LLVMGetInstructionParent(access);
    LLVMBuildCondBr(ir->builder, is_resident(ir, address, 2, need), go, slow);
    LLVMPositionBuilderAtEnd(ir->builder, slow);
    LLVMValueRef last = LLVMBuildAdd(ir->builder, address, last_byte(ir, access, size), "");
    LLVMValueRef checked = LLVMBuildBr(ir->builder, go);
    check_byte(ir, checked, address, need);
    check_byte(ir, checked, last, need);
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

    if (LLVMIsACallInst(access) || size > LLVMGetAlignment(access))
        check_ends(ir, access, address, size, need);
    else
        check_byte(ir, access, address, need);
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
