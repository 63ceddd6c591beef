/*
 * Answers the built-in library's questions about the launch from the payload. Outside the wide
 * variant every id and size fits 31 bits; saying so lets LLVM narrow the arithmetic on size_t.
 */
#include "compiler/llvm/attributes.h"
#include "compiler/llvm/builder.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/passes.h"

static const struct {
    const char *name;
    enum program_field_kind kind;
} questions[] = {
    {"__lower_global_offset", PROGRAM_FIELD_GLOBAL_OFFSET},
    {"__lower_global_size", PROGRAM_FIELD_GLOBAL_SIZE},
    {"__lower_group_count", PROGRAM_FIELD_GROUP_COUNT},
    {"__lower_local_size", PROGRAM_FIELD_LOCAL_SIZE},
    {"__lower_enqueued_local_size", PROGRAM_FIELD_ENQUEUED_LOCAL_SIZE},
    {"__lower_work_dimensions", PROGRAM_FIELD_WORK_DIMENSIONS},
};

static bool is_wide(const struct kernel *kernel)
{
    return kernel->settings->variant & COMPILER_VARIANT_WIDE;
}

static LLVMValueRef group_size(struct kernel *kernel, enum program_field_kind kind,
                               unsigned dimension)
{
    const struct ir *ir = &kernel->ir;
    if (kernel->stored.flags & PROGRAM_KERNEL_UNIFORM_GROUPS)
        kind = PROGRAM_FIELD_LOCAL_SIZE;
    unsigned known = kind == PROGRAM_FIELD_LOCAL_SIZE
                         ? kernel->group_size[dimension]
                         : kernel->stored.required_group_size[dimension];
    if (known)
        return ir_i32(ir, known);
    return ir_set_range(ir, kernel_field(kernel, ir->i32, kind, dimension, 0), 1,
                        PROGRAM_MAX_WORK_GROUP_SIZE);
}

static LLVMValueRef launch_value(struct kernel *kernel, enum program_field_kind kind,
                                 unsigned dimension)
{
    const struct ir *ir = &kernel->ir;
    if (kind == PROGRAM_FIELD_LOCAL_SIZE || kind == PROGRAM_FIELD_ENQUEUED_LOCAL_SIZE)
        return group_size(kernel, kind, dimension);
    if (is_wide(kernel))
        return kernel_field(kernel, ir->i64, kind, dimension, 0);
    return ir_set_range(ir, kernel_field(kernel, ir->i32, kind, dimension, 0),
                        kind != PROGRAM_FIELD_GLOBAL_OFFSET, COMPILER_MAX_NARROW_RANGE);
}

static LLVMValueRef local_id(const struct kernel *kernel, unsigned dimension)
{
    const struct ir *ir = &kernel->ir;
    unsigned bound = kernel->group_size[dimension];
    if (!bound)
        bound = kernel->stored.required_group_size[dimension];
    if (bound == 1)
        return ir_i32(ir, 0);
    LLVMValueRef argument = ir_i32(ir, dimension);
    return ir_set_range(ir, ir_call(ir, "__gen_local_id", ir->i32, 1, &argument), 0,
                        (bound ? bound : PROGRAM_MAX_WORK_GROUP_SIZE) - 1);
}

static LLVMValueRef group_id(const struct kernel *kernel, unsigned dimension)
{
    const struct ir *ir = &kernel->ir;
    uint64_t count;
    if (kernel_knows(kernel, PROGRAM_FIELD_GROUP_COUNT, dimension, 0, 4, &count) && count == 1)
        return ir_i32(ir, 0);
    LLVMValueRef argument = ir_i32(ir, dimension);
    LLVMValueRef id = ir_call(ir, "__gen_group_id", ir->i32, 1, &argument);
    return is_wide(kernel) ? id : ir_set_range(ir, id, 0, COMPILER_MAX_NARROW_RANGE - 1);
}

static LLVMValueRef exact(const struct ir *ir, LLVMOpcode opcode, LLVMTypeRef type,
                          LLVMValueRef left, LLVMValueRef right)
{
    LLVMValueRef result =
        LLVMBuildBinOp(ir->builder, opcode, LLVMBuildZExt(ir->builder, left, type, ""),
                       LLVMBuildZExt(ir->builder, right, type, ""), "");
    if (LLVMIsAInstruction(result)) {
        LLVMSetNUW(result, true);
        LLVMSetNSW(result, type == ir->i32);
    }
    return result;
}

static LLVMValueRef global_id(struct kernel *kernel, unsigned dimension)
{
    const struct ir *ir = &kernel->ir;
    LLVMTypeRef type = is_wide(kernel) ? ir->i64 : ir->i32;
    LLVMValueRef group = group_id(kernel, dimension);
    LLVMValueRef first = exact(ir, LLVMMul, type, group,
                               group_size(kernel, PROGRAM_FIELD_ENQUEUED_LOCAL_SIZE, dimension));
    first = exact(ir, LLVMAdd, type, first,
                  launch_value(kernel, PROGRAM_FIELD_GLOBAL_OFFSET, dimension));
    return exact(ir, LLVMAdd, type, first, local_id(kernel, dimension));
}

static LLVMValueRef answer(struct kernel *kernel, LLVMValueRef call, LLVMValueRef callee)
{
    uint64_t dimension = 0;
    if (LLVMGetNumArgOperands(call) > 0 &&
        (!ir_is_constant(LLVMGetOperand(call, 0), &dimension) || dimension > 2))
        return NULL;
    ir_before(&kernel->ir, call);
    if (ir_is_named(callee, "__lower_global_id"))
        return global_id(kernel, dimension);
    if (ir_is_named(callee, "__gen_local_id"))
        return local_id(kernel, dimension);
    if (ir_is_named(callee, "__gen_group_id"))
        return group_id(kernel, dimension);
    if (ir_is_named(callee, "__gen_simd_width") && kernel->stored.required_sub_group_size)
        return ir_i32(&kernel->ir, kernel->stored.required_sub_group_size);
    for (size_t i = 0; i < sizeof questions / sizeof *questions; i++)
        if (ir_is_named(callee, questions[i].name))
            return launch_value(kernel, questions[i].kind, dimension);
    return NULL;
}

void lower_work_items(struct kernel *kernel)
{
    const struct ir *ir = &kernel->ir;
    unsigned width = kernel->stored.required_sub_group_size;
    FOR_EACH_INSTRUCTION (instruction, kernel->function) {
        LLVMValueRef callee = ir_callee(instruction);
        if (!callee || LLVMGetIntrinsicID(callee))
            continue;
        LLVMValueRef value = answer(kernel, instruction, callee);
        if (value) {
            value = LLVMBuildIntCast2(ir->builder, value, LLVMTypeOf(instruction), false, "");
            if (LLVMIsAZExtInst(value) && !is_wide(kernel))
                LLVMSetNNeg(value, true);
            ir_replace(instruction, value);
        } else if (ir_is_named(callee, "__gen_lane_id")) {
            ir_set_range(ir, instruction, 0, (width ? width : 32) - 1);
        } else if (ir_is_named(callee, "__gen_simd_width")) {
            ir_set_range(ir, instruction, 8, 32);
        }
    }
}
