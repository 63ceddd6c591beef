/*
 * Takes very short private arrays apart even where a variable indexes them. Such an access is
 * rewritten as a choice among the few places that it can mean, after which LLVM sees only constant
 * offsets. With more places, the back end's indexed moves cost less than the selects.
 */
#include "compiler/llvm/builder.h"
#include "compiler/llvm/collections.h"
#include "compiler/llvm/types.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/passes.h"

#define MAX_ARRAY_SIZE 256
#define MAX_PLACES 4

/* An access lies at `constant` plus some multiple of `stride`, which is 0 if there is no variable.
 */
struct reach {
    uint64_t constant, stride;
};

static uint64_t common_divisor(uint64_t left, uint64_t right)
{
    return right ? common_divisor(right, left % right) : left;
}

/* Also builds the variable part of the offset, if `variable` is not null. */
static struct reach reach_of(const struct ir *ir, LLVMValueRef pointer, LLVMValueRef *variable)
{
    struct reach reach = {0};
    for (; !LLVMIsAAllocaInst(pointer); pointer = LLVMGetOperand(pointer, 0)) {
        LLVMTypeRef type = NULL;
        for (int i = 1; i < LLVMGetNumOperands(pointer); i++) {
            uint64_t stride = ir_index_stride(ir, pointer, i, &type, &reach.constant);
            reach.stride = common_divisor(stride, reach.stride);
            if (!stride || !variable)
                continue;
            LLVMValueRef index =
                LLVMBuildIntCast2(ir->builder, LLVMGetOperand(pointer, i), ir->i32, true, "");
            index = LLVMBuildMul(ir->builder, index, ir_i32(ir, stride), "");
            if (LLVMIsAInstruction(index))
                LLVMSetNSW(index, true);
            *variable = LLVMBuildAdd(ir->builder, *variable, index, "");
        }
    }
    return reach;
}

static uint64_t first_place(struct reach reach)
{
    int64_t rest = (int64_t)reach.constant % (int64_t)reach.stride;
    return rest < 0 ? rest + reach.stride : (uint64_t)rest;
}

static unsigned place_count(const struct ir *ir, LLVMValueRef access, struct reach reach,
                            uint64_t size)
{
    uint64_t end = first_place(reach) + ir_bits_of(ir, ir_accessed_type(access)) / 8;
    return end > size ? 0 : (size - end) / reach.stride + 1;
}

/* Lists the accesses with a variable offset. False if the array must stay in memory. */
static bool collect(const struct ir *ir, LLVMValueRef pointer, uint64_t size,
                    struct value_list *accesses)
{
    for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (ir_calls(user, "llvm.lifetime"))
            continue;
        if (LLVMIsAGetElementPtrInst(user) || LLVMIsAAddrSpaceCastInst(user)) {
            if (!collect(ir, user, size, accesses))
                return false;
            continue;
        }
        int operand = ir_pointer_operand(user);
        if (operand < 0 || ir_is_ordered(user) || LLVMGetOperandUse(user, operand) != use)
            return false;
        struct reach reach = reach_of(ir, pointer, NULL);
        if (!reach.stride)
            continue;
        unsigned places = place_count(ir, user, reach, size);
        if (places == 0 || places > MAX_PLACES)
            return false;
        value_list_add(accesses, user);
    }
    return true;
}

static void choose(const struct ir *ir, LLVMValueRef array, uint64_t size, LLVMValueRef access)
{
    LLVMBuilderRef builder = ir->builder;
    LLVMValueRef variable = ir_i32(ir, 0), result = NULL;
    ir_before(ir, access);
    struct reach reach =
        reach_of(ir, LLVMGetOperand(access, ir_pointer_operand(access)), &variable);
    for (unsigned i = 0; i < place_count(ir, access, reach, size); i++) {
        uint64_t at = first_place(reach) + i * reach.stride;
        unsigned alignment = ir_alignment_at(LLVMGetAlignment(array), at);
        LLVMValueRef place = ir_byte_pointer(ir, array, ir_i32(ir, at));
        LLVMValueRef held = ir_load(ir, ir_accessed_type(access), place, alignment);
        LLVMValueRef meant =
            LLVMBuildICmp(builder, LLVMIntEQ, variable, ir_i32(ir, at - reach.constant), "");
        if (LLVMIsAStoreInst(access))
            ir_store(ir, LLVMBuildSelect(builder, meant, LLVMGetOperand(access, 0), held, ""),
                     place, alignment);
        else
            result = result ? LLVMBuildSelect(builder, meant, held, result, "") : held;
    }
    ir_replace(access, result);
}

void lower_arrays(struct kernel *kernel)
{
    const struct ir *ir = &kernel->ir;
    struct value_list arrays = {0}, accesses = {0};
    FOR_EACH_INSTRUCTION (instruction, kernel->function)
        if (LLVMIsAAllocaInst(instruction))
            value_list_add(&arrays, instruction);
    for (size_t i = 0; i < arrays.count; i++) {
        uint64_t size = ir_size_of(ir, LLVMGetAllocatedType(arrays.at[i]));
        accesses.count = 0;
        if (size <= MAX_ARRAY_SIZE && collect(ir, arrays.at[i], size, &accesses))
            for (size_t j = 0; j < accesses.count; j++)
                choose(ir, arrays.at[i], size, accesses.at[j]);
    }
    if (arrays.count)
        ir_run(ir, "function(dce,sroa," IR_COMBINE ")");
    free(arrays.at);
    free(accesses.at);
}
