/* The relational built-ins. True is 1 in a scalar and all ones in a vector's lane. */
#include "compiler/builtins/link/emitter.h"
#include "compiler/llvm/types.h"

#include <math.h>
#include <string.h>

/* With one argument, the predicate compares its magnitude with infinity. */
static const struct comparison {
    const char *name;
    unsigned count;
    LLVMRealPredicate predicate;
} comparisons[] = {
    {"isequal", 2, LLVMRealOEQ},       {"isnotequal", 2, LLVMRealUNE},
    {"isgreater", 2, LLVMRealOGT},     {"isgreaterequal", 2, LLVMRealOGE},
    {"isless", 2, LLVMRealOLT},        {"islessequal", 2, LLVMRealOLE},
    {"islessgreater", 2, LLVMRealONE}, {"isordered", 2, LLVMRealORD},
    {"isunordered", 2, LLVMRealUNO},   {"isfinite", 1, LLVMRealOLT},
    {"isinf", 1, LLVMRealOEQ},         {"isnan", 1, LLVMRealUNO},
};

static LLVMValueRef as_bits(struct emitter *emitter, LLVMValueRef value)
{
    return LLVMBuildBitCast(emitter->builder, value, bits_type(LLVMTypeOf(value)), "");
}

static LLVMValueRef compare_with_zero(struct emitter *emitter, LLVMIntPredicate predicate,
                                      LLVMValueRef value)
{
    value = as_bits(emitter, value);
    return LLVMBuildICmp(emitter->builder, predicate, value, LLVMConstNull(LLVMTypeOf(value)), "");
}

static LLVMValueRef compare_magnitude(struct emitter *emitter, LLVMRealPredicate predicate,
                                      LLVMValueRef value, double bound)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMBuildFCmp(emitter->builder, predicate,
                         emit_intrinsic(emitter, "llvm.fabs", VALUES(value)),
                         constant_real(emitter, type, bound), "");
}

static LLVMValueRef test_normal(struct emitter *emitter, LLVMValueRef value)
{
    unsigned bits = element_bits(LLVMTypeOf(value));
    double smallest = bits == 16 ? 0x1p-14 : bits == 32 ? 0x1p-126 : 0x1p-1022;
    LLVMValueRef is_large = compare_magnitude(emitter, LLVMRealOGE, value, smallest);
    return LLVMBuildAnd(emitter->builder, is_large,
                        compare_magnitude(emitter, LLVMRealOLT, value, INFINITY), "");
}

static LLVMValueRef test_signs(struct emitter *emitter, LLVMOpcode combine, LLVMValueRef vector)
{
    LLVMValueRef all = emit_extract(emitter, vector, 0);
    for (unsigned lane = 1; lane < ir_width_of(LLVMTypeOf(vector)); lane++)
        all =
            LLVMBuildBinOp(emitter->builder, combine, all, emit_extract(emitter, vector, lane), "");
    return compare_with_zero(emitter, LLVMIntSLT, all);
}

static LLVMValueRef generate_test(struct emitter *emitter, const struct call *call)
{
    const char *name = call->signature.name;
    LLVMValueRef first = call->arguments[0];
    for (size_t i = 0; i < ARRAY_COUNT(comparisons); i++) {
        const struct comparison *row = &comparisons[i];
        if (row->count == call->signature.count && strcmp(name, row->name) == 0)
            return row->count == 1 ? compare_magnitude(emitter, row->predicate, first, INFINITY)
                                   : LLVMBuildFCmp(emitter->builder, row->predicate, first,
                                                   call->arguments[1], "");
    }
    if (call->signature.count != 1)
        return NULL;
    if (strcmp(name, "isnormal") == 0)
        return test_normal(emitter, first);
    if (strcmp(name, "signbit") == 0)
        return compare_with_zero(emitter, LLVMIntSLT, first);
    if (strcmp(name, "any") == 0)
        return test_signs(emitter, LLVMOr, first);
    if (strcmp(name, "all") == 0)
        return test_signs(emitter, LLVMAnd, first);
    return NULL;
}

static LLVMValueRef generate_bitselect(struct emitter *emitter, const struct call *call)
{
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef clear = as_bits(emitter, call->arguments[0]);
    LLVMValueRef change = LLVMBuildXor(builder, clear, as_bits(emitter, call->arguments[1]), "");
    change = LLVMBuildAnd(builder, change, as_bits(emitter, call->arguments[2]), "");
    return LLVMBuildBitCast(builder, LLVMBuildXor(builder, clear, change, ""), call->result, "");
}

LLVMValueRef generate_relational(struct emitter *emitter, const struct call *call)
{
    bool is_vector = ir_width_of(call->result) > 1;
    if (call->signature.count == 3 && strcmp(call->signature.name, "bitselect") == 0)
        return generate_bitselect(emitter, call);
    if (call->signature.count == 3 && strcmp(call->signature.name, "select") == 0)
        return LLVMBuildSelect(
            emitter->builder,
            compare_with_zero(emitter, is_vector ? LLVMIntSLT : LLVMIntNE, call->arguments[2]),
            call->arguments[1], call->arguments[0], "");
    LLVMValueRef truth = generate_test(emitter, call);
    return truth ? LLVMBuildIntCast2(emitter->builder, truth, call->result, is_vector, "") : NULL;
}
