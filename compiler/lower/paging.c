/*
 * Puts the residency check of cruller_paging.h in front of the accesses in IR_PAGED, and makes them
 * ordinary global ones. Accesses of one kind that a block makes close together share a check.
 */
#include "compiler/llvm/builder.h"
#include "compiler/llvm/types.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/addresses.h"
#include "compiler/lower/origins.h"
#include "compiler/lower/passes.h"
#include "uapi/cruller_paging.h"

#include <sys/param.h>

#define PAGE_BITS 12
#define ADDRESS_BITS (PAGE_BITS + __builtin_popcountll(CRULLER_PAGING_PAGE_MASK))
#define RECENT_CHECKS 8

/* Bytes that span at most two pages, and both of whose ends are accessed. */
struct check {
    LLVMValueRef access; /* the first, before which it is made */
    struct address address;
    int64_t start, end; /* from that address */
    unsigned need;
};

static LLVMValueRef global_pointer(const struct ir *ir, uint64_t base, LLVMValueRef offset)
{
    LLVMValueRef address = LLVMConstInt(ir->i64, base, false);
    if (offset)
        address = base ? LLVMBuildAdd(ir->builder, offset, address, "") : offset;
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
    LLVMValueRef top_word = ir_move_bits(ir, halves[0], 0, ADDRESS_BITS - 32);
    LLVMValueRef high = LLVMBuildOr(builder, ir_move_bits(ir, top_word, -PAGE_BITS, 32),
                                    ir_i32(ir, CRULLER_PAGING_MAP >> 32), "");
    LLVMValueRef entry =
        LLVMBuildOr(builder, ir_move_bits(ir, high, 32, 64), ir_move_bits(ir, low, 0, 64), "");
    return LLVMBuildIntToPtr(builder, entry, LLVMPointerTypeInContext(ir->context, IR_GLOBAL), "");
}

/* Tests the address's page and, where `straddles` is given and true, the next. */
static LLVMValueRef is_resident(const struct ir *ir, LLVMValueRef address, LLVMValueRef straddles,
                                unsigned need)
{
    LLVMValueRef rights = watch(ir, ir_integer(ir, 16), map_entry(ir, address));
    LLVMSetAlignment(rights, 1);
    LLVMValueRef needs = ir_like(rights, need);
    if (straddles)
        needs = LLVMBuildSelect(ir->builder, straddles, ir_like(rights, need * 0x101), needs, "");
    LLVMValueRef lacking =
        LLVMBuildAnd(ir->builder, LLVMBuildNot(ir->builder, rights, ""), needs, "");
    return LLVMBuildIsNull(ir->builder, lacking, "");
}

static void check_byte(const struct ir *ir, LLVMValueRef access, LLVMValueRef address,
                       unsigned need)
{
    LLVMBuilderRef builder = ir->builder;
    ir_split_before(ir, access);
    LLVMBasicBlockRef wait = ir_block_before(ir, access), ask = ir_block_before(ir, access);
    LLVMBasicBlockRef quit = ir_block_before(ir, access), go = LLVMGetInstructionParent(access);
    LLVMBuildCondBr(builder, is_resident(ir, address, NULL, need), go, wait);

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
    LLVMBuildCondBr(builder, is_resident(ir, address, NULL, need), go, wait);

    LLVMPositionBuilderAtEnd(builder, quit);
    LLVMBuildRetVoid(builder);
}

static LLVMValueRef accessed_pointer(LLVMValueRef access)
{
    return LLVMGetOperand(access, origin_accessed_operand(access));
}

static LLVMValueRef accessed_address(const struct ir *ir, LLVMValueRef access)
{
    LLVMValueRef pointer = accessed_pointer(access);
    return LLVMIsNull(pointer) || LLVMIsUndef(pointer) ? LLVMConstNull(ir->i64)
                                                       : LLVMGetOperand(pointer, 0);
}

/* The distance from the first byte to the last. A block access has as many for each work-item. */
static LLVMValueRef last_byte(const struct ir *ir, const struct check *check)
{
    LLVMValueRef span = ir_i32(ir, check->end - check->start);
    if (LLVMIsACallInst(check->access))
        span =
            LLVMBuildMul(ir->builder, ir_call(ir, "__gen_simd_width", ir->i32, 0, NULL), span, "");
    return LLVMBuildSub(ir->builder, span, ir_i32(ir, 1), "");
}

/* One look settles it for resident pages. Otherwise each end is checked alone. */
static void emit_check(const struct ir *ir, const struct check *check)
{
    LLVMValueRef access = check->access, first = accessed_address(ir, access);
    if (!LLVMIsACallInst(access) && !check->start && check->end <= LLVMGetAlignment(access))
        return check_byte(ir, access, first, check->need);
    ir_split_before(ir, access);
    if (check->start)
        first = LLVMBuildAdd(ir->builder, first, ir_like(first, check->start), "");
    LLVMBasicBlockRef slow = ir_block_before(ir, access), go = LLVMGetInstructionParent(access);
    LLVMValueRef reach = last_byte(ir, check), page_end = ir_i32(ir, (1 << PAGE_BITS) - 1);
    LLVMValueRef within = LLVMBuildAnd(ir->builder, ir_move_bits(ir, first, 0, 32), page_end, "");
    LLVMValueRef straddles = LLVMBuildICmp(ir->builder, LLVMIntSGT, within,
                                           LLVMBuildSub(ir->builder, page_end, reach, ""), "");
    LLVMBuildCondBr(ir->builder, is_resident(ir, first, straddles, check->need), go, slow);
    LLVMPositionBuilderAtEnd(ir->builder, slow);
    LLVMValueRef last = LLVMBuildAdd(ir->builder, first, ir_move_bits(ir, reach, 0, 64), "");
    LLVMValueRef checked = LLVMBuildBr(ir->builder, go);
    check_byte(ir, checked, first, check->need);
    check_byte(ir, checked, last, check->need);
}

static struct check check_for(const struct ir *ir, LLVMValueRef access)
{
    bool reads = LLVMIsALoadInst(access) || ir_calls(access, "__gen_block_read");
    LLVMValueRef data = reads ? access : LLVMGetOperand(access, !LLVMIsAStoreInst(access));
    return (struct check){
        .access = access,
        .address = address_of(accessed_pointer(access)),
        .end = ir_bits_of(ir, LLVMTypeOf(data)) / 8,
        .need = reads ? CRULLER_PAGING_READ : CRULLER_PAGING_WRITE,
    };
}

/* Widens `check` to cover `later`, if it can. */
static bool absorb(struct check *check, const struct check *later)
{
    int64_t distance = (int64_t)((uint64_t)later->address.constant - check->address.constant);
    if (check->need != later->need || LLVMIsACallInst(check->access) ||
        LLVMIsACallInst(later->access) || distance != (int16_t)distance ||
        LLVMGetInstructionParent(check->access) != LLVMGetInstructionParent(later->access) ||
        !address_shares_terms(&check->address, &later->address))
        return false;
    int64_t start = MIN(check->start, distance), end = MAX(check->end, distance + later->end);
    if (end - start > 1 << PAGE_BITS)
        return false;
    check->start = start;
    check->end = end;
    return true;
}

static void make_global(const struct ir *ir, LLVMValueRef access)
{
    ir_before(ir, access);
    LLVMSetOperand(access, origin_accessed_operand(access),
                   global_pointer(ir, 0, accessed_address(ir, access)));
    if (LLVMIsACallInst(access))
        ir_redeclare(ir, access);
}

void lower_paging(struct kernel *kernel)
{
    if (!(kernel->settings->variant & COMPILER_VARIANT_PAGED))
        return;
    struct value_list accesses = {0};
    FOR_EACH_INSTRUCTION (access, kernel->function)
        if (origin_accessed_operand(access) >= 0 &&
            ir_space_of(accessed_pointer(access)) == IR_PAGED)
            value_list_add(&accesses, access);

    struct check *checks = resize(NULL, accesses.count, sizeof *checks);
    size_t count = 0;
    for (size_t i = 0; i < accesses.count; i++) {
        checks[count] = check_for(&kernel->ir, accesses.at[i]);
        bool shares = false;
        for (size_t back = 1; back <= MIN(count, RECENT_CHECKS) && !shares; back++)
            shares = absorb(&checks[count - back], &checks[count]);
        count += !shares;
    }
    for (size_t i = 0; i < count; i++)
        emit_check(&kernel->ir, &checks[i]);
    for (size_t i = 0; i < accesses.count; i++)
        make_global(&kernel->ir, accesses.at[i]);
    free(checks);
    free(accesses.at);
}
