/*
 * The atomics of OpenCL C 1.x (atomic_ and atom_) and of C11. Each is one relaxed
 * read-modify-write, loads and stores too; a C11 memory order becomes fences before and after it.
 */
#include "compiler/backend/intrinsics.h"
#include "compiler/builtins/atomic_operation.h"
#include "compiler/builtins/link/emitter.h"

#include <string.h>

/* OpenCL C's values, for the functions that take neither. */
#define MEMORY_ORDER_SEQ_CST 5
#define MEMORY_SCOPE_DEVICE 2

static const struct atomic_row {
    const char *name;
    enum atomic_operation operation;
    unsigned operands; /* the arguments between the pointer and the memory order */
    int constant;      /* the operand, if no argument gives it */
    bool is_ordered;
} rows[] = {
    {"add", OPERATION_ADD, 1, 0, false},
    {"sub", OPERATION_SUBTRACT, 1, 0, false},
    {"inc", OPERATION_ADD, 0, 1, false},
    {"dec", OPERATION_SUBTRACT, 0, 1, false},
    {"and", OPERATION_AND, 1, 0, false},
    {"or", OPERATION_OR, 1, 0, false},
    {"xor", OPERATION_XOR, 1, 0, false},
    {"min", OPERATION_MIN, 1, 0, false},
    {"max", OPERATION_MAX, 1, 0, false},
    {"xchg", OPERATION_EXCHANGE, 1, 0, false},
    {"cmpxchg", OPERATION_COMPARE_EXCHANGE, 2, 0, false},
    {"fetch_add", OPERATION_ADD, 1, 0, true},
    {"fetch_sub", OPERATION_SUBTRACT, 1, 0, true},
    {"fetch_and", OPERATION_AND, 1, 0, true},
    {"fetch_or", OPERATION_OR, 1, 0, true},
    {"fetch_xor", OPERATION_XOR, 1, 0, true},
    {"fetch_min", OPERATION_MIN, 1, 0, true},
    {"fetch_max", OPERATION_MAX, 1, 0, true},
    {"load", OPERATION_OR, 0, 0, true},
    {"store", OPERATION_EXCHANGE, 1, 0, true},
    {"exchange", OPERATION_EXCHANGE, 1, 0, true},
    {"compare_exchange_strong", OPERATION_COMPARE_EXCHANGE, 2, 0, true},
    {"compare_exchange_weak", OPERATION_COMPARE_EXCHANGE, 2, 0, true},
    {"flag_test_and_set", OPERATION_EXCHANGE, 0, 1, true},
    {"flag_clear", OPERATION_EXCHANGE, 0, 0, true},
};

static const LLVMAtomicRMWBinOp instructions[] = {
    [OPERATION_EXCHANGE] = LLVMAtomicRMWBinOpXchg,
    [OPERATION_ADD] = LLVMAtomicRMWBinOpAdd,
    [OPERATION_SUBTRACT] = LLVMAtomicRMWBinOpSub,
    [OPERATION_AND] = LLVMAtomicRMWBinOpAnd,
    [OPERATION_OR] = LLVMAtomicRMWBinOpOr,
    [OPERATION_XOR] = LLVMAtomicRMWBinOpXor,
    [OPERATION_MIN] = LLVMAtomicRMWBinOpMin,
    [OPERATION_MAX] = LLVMAtomicRMWBinOpMax,
    [OPERATION_UNSIGNED_MIN] = LLVMAtomicRMWBinOpUMin,
    [OPERATION_UNSIGNED_MAX] = LLVMAtomicRMWBinOpUMax,
};

/* Returns the old value, as an integer. */
static LLVMValueRef emit_operation(struct emitter *emitter, const struct call *call,
                                   enum atomic_operation operation, LLVMValueRef operand,
                                   LLVMValueRef expected)
{
    const struct parameter *target = &call->signature.parameters[0];
    LLVMValueRef pointer = call->arguments[0];
    if (!element_is_signed(target->element) && operation >= OPERATION_MIN)
        operation += OPERATION_UNSIGNED_MIN - OPERATION_MIN;
    if (element_bits(LLVMTypeOf(operand)) == 64 && target->space != SPACE_GLOBAL)
        return emit_symbol(emitter,
                           target->space == SPACE_LOCAL ? "__local_atomic64" : "__generic_atomic64",
                           LLVMTypeOf(operand),
                           VALUES(pointer, constant_i32(emitter, operation), operand, expected));
    LLVMAtomicOrdering relaxed = LLVMAtomicOrderingMonotonic;
    if (operation != OPERATION_COMPARE_EXCHANGE) {
        LLVMValueRef old = LLVMBuildAtomicRMW(emitter->builder, instructions[operation], pointer,
                                              operand, relaxed, false);
        LLVMSetVolatile(old, true);
        return old;
    }
    LLVMValueRef pair = LLVMBuildAtomicCmpXchg(emitter->builder, pointer, expected, operand,
                                               relaxed, relaxed, false);
    return LLVMBuildExtractValue(emitter->builder, pair, 0, "");
}

static void emit_ordering(struct emitter *emitter, const struct call *call,
                          const struct atomic_row *row, const char *fence)
{
    if (!row->is_ordered)
        return;
    /* The order for a failed comparison is never stronger than the one for success. */
    unsigned order = 1 + row->operands;
    unsigned scope = order + (row->operation == OPERATION_COMPARE_EXCHANGE ? 2 : 1);
    unsigned count = call->signature.count;
    enum address_space space = call->signature.parameters[0].space;
    int flags = (space != SPACE_GLOBAL ? GEN_FENCE_FLAG_LOCAL : 0) |
                (space != SPACE_LOCAL ? GEN_FENCE_FLAG_GLOBAL : 0);
    emit_symbol(
        emitter, fence, emitter->void_type,
        VALUES(constant_i32(emitter, flags),
               order < count ? call->arguments[order] : constant_i32(emitter, MEMORY_ORDER_SEQ_CST),
               scope < count ? call->arguments[scope]
                             : constant_i32(emitter, MEMORY_SCOPE_DEVICE)));
}

/* Only a failure may write `expected`: after a success another work-item may own that memory. */
static LLVMValueRef emit_outcome(struct emitter *emitter, LLVMValueRef pointer,
                                 LLVMValueRef expected, LLVMValueRef old)
{
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder));
    LLVMBasicBlockRef failure = LLVMAppendBasicBlockInContext(emitter->context, function, "");
    LLVMBasicBlockRef done = LLVMAppendBasicBlockInContext(emitter->context, function, "");
    LLVMValueRef succeeded = LLVMBuildICmp(builder, LLVMIntEQ, old, expected, "");
    LLVMBuildCondBr(builder, succeeded, done, failure);
    LLVMPositionBuilderAtEnd(builder, failure);
    LLVMBuildStore(builder, old, pointer);
    LLVMBuildBr(builder, done);
    LLVMPositionBuilderAtEnd(builder, done);
    return succeeded;
}

static LLVMValueRef generate_row(struct emitter *emitter, const struct call *call,
                                 const struct atomic_row *row)
{
    LLVMBuilderRef builder = emitter->builder;
    LLVMTypeRef type = bits_type(element_type(emitter, call->signature.parameters[0].element));
    LLVMValueRef operand = row->operands
                               ? LLVMBuildBitCast(builder, call->arguments[row->operands], type, "")
                               : LLVMConstInt(type, row->constant, false);
    bool updates_expected = row->is_ordered && row->operands == 2;
    LLVMValueRef expected = updates_expected ? LLVMBuildLoad2(builder, type, call->arguments[1], "")
                            : row->operands == 2 ? call->arguments[1]
                                                 : operand;
    emit_ordering(emitter, call, row, "__release_fence");
    LLVMValueRef old = emit_operation(emitter, call, row->operation, operand, expected);
    emit_ordering(emitter, call, row, "__acquire_fence");
    if (updates_expected)
        return emit_outcome(emitter, call->arguments[1], expected, old);
    if (call->result == emitter->void_type)
        return old;
    if (element_bits(call->result) == 1)
        return LLVMBuildIsNotNull(builder, old, "");
    return LLVMBuildBitCast(builder, old, call->result, "");
}

LLVMValueRef generate_atomic(struct emitter *emitter, const struct call *call)
{
    const char *name = call->signature.name;
    unsigned count = call->signature.count;
    if (count == 0 || !call->signature.parameters[0].is_pointer ||
        !(skip_prefix(&name, "atomic_") || skip_prefix(&name, "atom_")))
        return NULL;
    if (count == 2 && strcmp(name, "init") == 0)
        return LLVMBuildStore(emitter->builder, call->arguments[1], call->arguments[0]);
    for (size_t i = 0; i < ARRAY_COUNT(rows); i++) {
        const char *rest = name;
        if (count > rows[i].operands && skip_prefix(&rest, rows[i].name) &&
            (*rest == '\0' || strcmp(rest, "_explicit") == 0))
            return generate_row(emitter, call, &rows[i]);
    }
    return NULL;
}
