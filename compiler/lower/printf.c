/* Turns each printf into code that appends a record to the buffer of program_binary.h. */
#include "compiler/llvm/builder.h"
#include "compiler/llvm/collections.h"
#include "compiler/llvm/types.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/passes.h"

struct record {
    struct value_list values;
    unsigned size;
};

/* Adds a scalar, aligned to its size or to 4. */
static void add(const struct ir *ir, struct record *record, LLVMValueRef value)
{
    value_list_add(&record->values, value);
    record->size += ir_size_of(ir, LLVMTypeOf(value));
}

static void add_argument(const struct ir *ir, struct record *record, LLVMValueRef value)
{
    if (ir_has_kind(value, LLVMPointerTypeKind))
        value = LLVMBuildPtrToInt(ir->builder, value, ir->i64, "");
    if (LLVMIsAFPExtInst(value) && !ir_has_kind(value, LLVMVectorTypeKind) &&
        ir_has_kind(LLVMGetOperand(value, 0), LLVMFloatTypeKind))
        value = LLVMGetOperand(value, 0);

    bool is_vector = ir_has_kind(value, LLVMVectorTypeKind);
    LLVMTypeRef type = is_vector ? LLVMGetElementType(LLVMTypeOf(value)) : LLVMTypeOf(value);
    struct program_printf_argument argument = {
        .is_float = LLVMGetTypeKind(type) != LLVMIntegerTypeKind,
        .element_size = ir_size_of(ir, type),
        .element_count = is_vector ? LLVMGetVectorSize(LLVMTypeOf(value)) : 1,
    };
    uint32_t word;
    memcpy(&word, &argument, sizeof word);
    add(ir, record, ir_i32(ir, word));
    for (unsigned i = 0; i < argument.element_count; i++)
        add(ir, record,
            is_vector ? LLVMBuildExtractElement(ir->builder, value, ir_i32(ir, i), "") : value);
    while (record->size % 4)
        add(ir, record, LLVMConstNull(ir->i8));
}

static struct record make_record(const struct ir *ir, LLVMValueRef call)
{
    struct record record = {0};
    add(ir, &record, ir_i32(ir, 0));
    add(ir, &record, LLVMBuildPtrToInt(ir->builder, LLVMGetOperand(call, 0), ir->i64, ""));
    for (unsigned i = 1; i < LLVMGetNumArgOperands(call); i++)
        add_argument(ir, &record, LLVMGetOperand(call, i));
    record.values.at[0] = ir_i32(ir, record.size);
    return record;
}

static void write_record(const struct ir *ir, const struct record *record, LLVMValueRef place)
{
    unsigned at = 0;
    for (size_t i = 0; i < record->values.count; i++) {
        LLVMValueRef value = record->values.at[i];
        ir_store(ir, value, ir_byte_pointer(ir, place, ir_i32(ir, at)), ir_alignment_at(4, at));
        at += ir_size_of(ir, LLVMTypeOf(value));
    }
}

static LLVMValueRef atomic(const struct ir *ir, LLVMAtomicRMWBinOp operation, LLVMValueRef pointer,
                           LLVMValueRef value)
{
    return LLVMBuildAtomicRMW(ir->builder, operation, pointer, value, LLVMAtomicOrderingMonotonic,
                              false);
}

static void lower_call(struct kernel *kernel, LLVMValueRef call)
{
    const struct ir *ir = &kernel->ir;
    LLVMBuilderRef builder = ir->builder;
    ir_split_before(ir, call);
    LLVMBasicBlockRef write = ir_block_before(ir, call), full = ir_block_before(ir, call);
    LLVMBasicBlockRef mark = ir_block_before(ir, call), done = LLVMGetInstructionParent(call);

    struct record record = make_record(ir, call);
    LLVMValueRef buffer = LLVMBuildIntToPtr(
        builder, kernel_field(kernel, ir->i64, PROGRAM_FIELD_PRINTF_ADDRESS, 0, 0),
        LLVMPointerTypeInContext(ir->context, IR_GLOBAL), "");
    LLVMValueRef capacity = ir_load(
        ir, ir->i32,
        ir_byte_pointer(ir, buffer, ir_i32(ir, offsetof(struct program_printf_buffer, capacity))),
        4);
    LLVMValueRef start = atomic(ir, LLVMAtomicRMWBinOpAdd, buffer, ir_i32(ir, record.size));
    LLVMValueRef place = ir_byte_pointer(
        ir, buffer,
        LLVMBuildAdd(builder, start, ir_i32(ir, sizeof(struct program_printf_buffer)), ""));
    LLVMValueRef end = LLVMBuildAdd(builder, start, ir_i32(ir, record.size), "");
    LLVMValueRef fits = LLVMBuildICmp(builder, LLVMIntULE, end, capacity, "");
    LLVMBuildCondBr(builder, fits, write, full);

    LLVMPositionBuilderAtEnd(builder, write);
    write_record(ir, &record, place);
    LLVMBuildBr(builder, done);

    /* Pull the counter back, so that no number of calls can make it wrap. */
    LLVMPositionBuilderAtEnd(builder, full);
    atomic(ir, LLVMAtomicRMWBinOpUMin, buffer, capacity);
    LLVMValueRef mark_end = LLVMBuildAdd(builder, start, ir_i32(ir, 4), "");
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntULE, mark_end, capacity, ""), mark,
                    done);

    LLVMPositionBuilderAtEnd(builder, mark);
    ir_store(ir, ir_i32(ir, 0), place, 4);
    LLVMBuildBr(builder, done);

    ir_before(ir, call);
    ir_replace(call, LLVMBuildSelect(builder, fits, ir_i32(ir, 0), ir_i32(ir, -1), ""));
    free(record.values.at);
}

static bool is_printable(LLVMValueRef call)
{
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        LLVMValueRef value = LLVMGetOperand(call, i);
        if (ir_has_kind(value, LLVMTargetExtTypeKind) || ir_has_kind(value, LLVMStructTypeKind) ||
            ir_has_kind(value, LLVMArrayTypeKind))
            return false;
    }
    return LLVMGetNumArgOperands(call) > 0 &&
           ir_has_kind(LLVMGetOperand(call, 0), LLVMPointerTypeKind);
}

void lower_printf(struct kernel *kernel)
{
    FOR_EACH_INSTRUCTION (instruction, kernel->function) {
        if (!ir_calls(instruction, "printf"))
            continue;
        kernel->stored.flags |= PROGRAM_KERNEL_PRINTF;
        if (is_printable(instruction))
            lower_call(kernel, instruction);
        else
            kernel_fail(kernel, "printf takes a format, then scalars, vectors and pointers");
    }
}
