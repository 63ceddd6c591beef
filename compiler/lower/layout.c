/* Variables go in order of falling alignment, so that little is lost to padding. */
#include "compiler/lower/layout.h"

#include "compiler/backend/backend.h"
#include "compiler/llvm/types.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/data.h"

static LLVMTypeRef type_of(LLVMValueRef variable)
{
    return LLVMIsAAllocaInst(variable) ? LLVMGetAllocatedType(variable)
                                       : LLVMGlobalGetValueType(variable);
}

/* Whole words keep narrow elements apart from their neighbours and let them move as words. */
static unsigned alignment_of(const struct ir *ir, LLVMValueRef variable)
{
    return ir_align(ir_alignment_of(ir, variable, type_of(variable)), 4);
}

static uint64_t size_of(struct kernel *kernel, LLVMValueRef variable)
{
    uint64_t count = 1;
    if (LLVMIsAAllocaInst(variable) && !ir_is_constant(LLVMGetOperand(variable, 0), &count))
        kernel_fail(kernel, "arrays of variable length are not supported");
    return count * ir_size_of(&kernel->ir, type_of(variable));
}

static uint64_t place(struct kernel *kernel, struct layout *layout,
                      const struct value_list *variables)
{
    unsigned alignments = 0;
    for (size_t i = 0; i < variables->count; i++)
        alignments |= alignment_of(&kernel->ir, variables->at[i]);
    uint64_t end = 0;
    while (alignments) {
        unsigned alignment = 1u << (31 - __builtin_clz(alignments));
        alignments &= ~alignment;
        for (size_t i = 0; i < variables->count; i++) {
            if (alignment_of(&kernel->ir, variables->at[i]) != alignment)
                continue;
            end = ir_align(end, alignment);
            value_map_set(&layout->offsets, variables->at[i], (void *)(uintptr_t)end);
            if (__builtin_add_overflow(end, size_of(kernel, variables->at[i]), &end))
                return UINT64_MAX;
        }
    }
    return end;
}

struct layout layout_kernel(struct kernel *kernel)
{
    struct layout layout = {0};
    struct value_list variables = {0};
    FOR_EACH_GLOBAL (global, kernel->ir.module)
        if (ir_space_of(global) == IR_LOCAL && LLVMGetFirstUse(global))
            value_list_add(&variables, global);
    unsigned long long size = place(kernel, &layout, &variables);
    if (size > PROGRAM_MAX_LOCAL_SIZE)
        kernel_fail(kernel, "it needs %llu bytes of local memory; the limit is %u", size,
                    PROGRAM_MAX_LOCAL_SIZE);
    kernel->stored.local_size = size;

    variables.count = 0;
    FOR_EACH_INSTRUCTION (instruction, kernel->function)
        if (LLVMIsAAllocaInst(instruction))
            value_list_add(&variables, instruction);
    size = place(kernel, &layout, &variables);
    if (size > BACKEND_MAX_PRIVATE_BYTES)
        kernel_fail(kernel, "it needs %llu bytes of private memory; the limit is %u", size,
                    BACKEND_MAX_PRIVATE_BYTES);
    kernel->stored.private_size = ir_align(size, 4);
    free(variables.at);
    return layout;
}

uint32_t layout_offset(struct kernel *kernel, const struct layout *layout, LLVMValueRef variable)
{
    if (LLVMIsAAllocaInst(variable) || ir_space_of(variable) == IR_LOCAL)
        return (uintptr_t)value_map_get(&layout->offsets, variable);
    uint32_t offset = 0;
    if (!data_offset_of(variable, &offset))
        kernel_fail(kernel, "'%s' has no place in the program's data", ir_name(variable));
    return offset;
}

void layout_release(struct layout *layout)
{
    free(layout->offsets.entries);
}
