/* Packs the fields that the kernel still reads into the cross-thread payload, largest first. */
#include "compiler/backend/backend.h"
#include "compiler/llvm/builder.h"
#include "compiler/llvm/collections.h"
#include "compiler/llvm/types.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/passes.h"

static struct program_field field_of(const struct ir *ir, LLVMValueRef call)
{
    return (struct program_field){
        .kind = LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0)),
        .index = LLVMConstIntGetZExtValue(LLVMGetOperand(call, 1)),
        .source = LLVMConstIntGetZExtValue(LLVMGetOperand(call, 2)),
        .size = ir_size_of(ir, LLVMTypeOf(call)),
    };
}

static uint64_t rank_of(const struct program_field *field)
{
    return (uint64_t)(8 - field->size) << 48 | (uint64_t)field->kind << 32 |
           (uint64_t)field->index << 16 | field->source;
}

static int by_rank(const void *left, const void *right)
{
    return (rank_of(left) > rank_of(right)) - (rank_of(left) < rank_of(right));
}

static unsigned pack(struct kernel *kernel, const struct value_list *calls)
{
    struct program_field *fields = resize(NULL, calls->count, sizeof *fields);
    for (size_t i = 0; i < calls->count; i++)
        fields[i] = field_of(&kernel->ir, calls->at[i]);
    qsort(fields, calls->count, sizeof *fields, by_rank);
    unsigned size = 0, count = 0;
    for (size_t i = 0; i < calls->count; i++) {
        if (count && by_rank(&fields[count - 1], &fields[i]) == 0)
            continue;
        fields[count] = fields[i];
        fields[count++].offset = size;
        size += fields[i].size;
    }
    kernel->fields = fields;
    kernel->field_count = count;
    return size;
}

void lower_payload(struct kernel *kernel)
{
    const struct ir *ir = &kernel->ir;
    struct value_list calls = {0};
    FOR_EACH_INSTRUCTION (instruction, kernel->function)
        if (ir_calls(instruction, KERNEL_FIELD_FUNCTION))
            value_list_add(&calls, instruction);

    unsigned size = pack(kernel, &calls);
    if (size > BACKEND_MAX_PAYLOAD_BYTES)
        kernel_fail(kernel, "its arguments take %u bytes; the limit is %u", size,
                    PROGRAM_MAX_PARAMETER_SIZE);
    kernel->stored.payload_size = ir_align(size, 32);

    for (size_t i = 0; i < calls.count; i++) {
        struct program_field wanted = field_of(ir, calls.at[i]);
        const struct program_field *field =
            bsearch(&wanted, kernel->fields, kernel->field_count, sizeof wanted, by_rank);
        LLVMValueRef offset = ir_i32(ir, field->offset);
        ir_before(ir, calls.at[i]);
        ir_replace(calls.at[i],
                   ir_call_overload(ir, "__gen_payload", LLVMTypeOf(calls.at[i]), 1, &offset));
    }
    free(calls.at);
}
