/* Expands memcpy, memmove and memset: short ones in line, the others as a loop. */
#include "compiler/llvm/attributes.h"
#include "compiler/llvm/builder.h"
#include "compiler/llvm/types.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/passes.h"

#define MAX_UNROLLED_STEPS 32

struct copy {
    LLVMValueRef to, from; /* `from` is null for memset */
    LLVMValueRef byte;
    unsigned alignment; /* of both ends */
    bool is_volatile;
};

static unsigned parameter_alignment(LLVMValueRef call, unsigned index)
{
    LLVMAttributeRef stated =
        LLVMGetCallSiteEnumAttribute(call, index + 1, ir_attribute_kind("align"));
    return stated ? LLVMGetEnumAttributeValue(stated) : 1;
}

/* The largest unit, of 16, 4, 2 or 1 bytes, that fits `size`. */
static unsigned step_for(const struct copy *copy, uint64_t size)
{
    return size >= 16 && copy->alignment >= 4 ? 16 : size >= 4 ? 4 : size >= 2 ? 2 : 1;
}

static LLVMValueRef read_step(const struct ir *ir, const struct copy *copy, LLVMValueRef offset,
                              unsigned step)
{
    LLVMTypeRef scalar = ir_integer(ir, step < 4 ? 8 * step : 32);
    LLVMTypeRef type = step > 4 ? LLVMVectorType(scalar, step / 4) : scalar;
    if (copy->from) {
        LLVMValueRef load = ir_load(ir, type, ir_byte_pointer(ir, copy->from, offset),
                                    ir_alignment_at(copy->alignment, step));
        LLVMSetVolatile(load, copy->is_volatile);
        return load;
    }
    LLVMValueRef word = LLVMBuildZExt(ir->builder, copy->byte, scalar, "");
    word = LLVMBuildMul(ir->builder, word, ir_like(word, 0x01010101), "");
    LLVMValueRef value = step > 4 ? LLVMGetPoison(type) : word;
    for (unsigned i = 0; i < ir_member_count(type); i++)
        value = LLVMBuildInsertElement(ir->builder, value, word, ir_i32(ir, i), "");
    return value;
}

static void write_step(const struct ir *ir, const struct copy *copy, LLVMValueRef offset,
                       LLVMValueRef value)
{
    LLVMValueRef store =
        ir_store(ir, value, ir_byte_pointer(ir, copy->to, offset),
                 ir_alignment_at(copy->alignment, ir_size_of(ir, LLVMTypeOf(value))));
    LLVMSetVolatile(store, copy->is_volatile);
}

/* All reads come first, which serves memmove too and lets neighbours merge. */
static void copy_in_line(const struct ir *ir, const struct copy *copy, uint64_t start, uint64_t end)
{
    LLVMValueRef offsets[MAX_UNROLLED_STEPS + 8], values[MAX_UNROLLED_STEPS + 8];
    unsigned count = 0;
    for (uint64_t at = start; at < end; at += step_for(copy, end - at), count++) {
        offsets[count] = LLVMConstInt(ir->i64, at, false);
        values[count] = read_step(ir, copy, offsets[count], step_for(copy, end - at));
    }
    for (unsigned i = 0; i < count; i++)
        write_step(ir, copy, offsets[i], values[i]);
}

/* `size` is a multiple of `step`. */
static void copy_in_loop(const struct ir *ir, const struct copy *copy, LLVMValueRef call,
                         LLVMValueRef size, unsigned step)
{
    LLVMBuilderRef builder = ir->builder;
    ir_split_before(ir, call);
    LLVMBasicBlockRef head = LLVMGetInsertBlock(builder), loop = ir_block_before(ir, call);
    LLVMBasicBlockRef done = LLVMGetInstructionParent(call);
    LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, size, ""), done, loop);

    LLVMPositionBuilderAtEnd(builder, loop);
    LLVMValueRef copied = LLVMBuildPhi(builder, LLVMTypeOf(size), ""), offset = copied;
    LLVMValueRef next = LLVMBuildAdd(builder, copied, ir_like(size, step), "");
    if (LLVMIsAMemMoveInst(call)) {
        LLVMValueRef backwards =
            LLVMBuildICmp(builder, LLVMIntUGT, LLVMBuildPtrToInt(builder, copy->to, ir->i64, ""),
                          LLVMBuildPtrToInt(builder, copy->from, ir->i64, ""), "");
        offset =
            LLVMBuildSelect(builder, backwards, LLVMBuildSub(builder, size, next, ""), copied, "");
    }
    write_step(ir, copy, offset, read_step(ir, copy, offset, step));
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULT, next, size, ""), loop, done);
    ir_add_incoming(copied, ir_like(size, 0), head);
    ir_add_incoming(copied, next, loop);
    ir_before(ir, call);
}

static void expand(const struct ir *ir, LLVMValueRef call)
{
    struct copy copy = {
        .to = LLVMGetOperand(call, 0),
        .alignment = parameter_alignment(call, 0),
        .is_volatile = !LLVMIsNull(LLVMGetOperand(call, 3)),
    };
    if (LLVMIsAMemSetInst(call)) {
        copy.byte = LLVMGetOperand(call, 1);
    } else {
        copy.from = LLVMGetOperand(call, 1);
        copy.alignment = ir_alignment_at(copy.alignment, parameter_alignment(call, 1));
    }

    ir_before(ir, call);
    uint64_t size;
    if (!ir_is_constant(LLVMGetOperand(call, 2), &size)) {
        copy_in_loop(ir, &copy, call,
                     LLVMBuildZExt(ir->builder, LLVMGetOperand(call, 2), ir->i64, ""), 1);
    } else if (size / step_for(&copy, size) <= MAX_UNROLLED_STEPS) {
        copy_in_line(ir, &copy, 0, size);
    } else {
        unsigned step = step_for(&copy, size);
        if (LLVMIsAMemMoveInst(call) && size % step)
            step = 1;
        uint64_t whole = size - size % step;
        copy_in_loop(ir, &copy, call,
                     LLVMConstInt(size <= INT32_MAX ? ir->i32 : ir->i64, whole, false), step);
        copy_in_line(ir, &copy, whole, size);
    }
    ir_replace(call, NULL);
}

void lower_copies(struct kernel *kernel)
{
    FOR_EACH_INSTRUCTION (instruction, kernel->function)
        if (LLVMIsAMemIntrinsic(instruction))
            expand(&kernel->ir, instruction);
}
