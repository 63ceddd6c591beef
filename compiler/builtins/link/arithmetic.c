/* Built-ins that are one or two LLVM intrinsics, and the shuffles. */
#include "compiler/builtins/link/emitter.h"
#include "compiler/llvm/types.h"

#include <string.h>

static const struct intrinsic_row {
    const char *name;
    unsigned count;
    const char *for_floating, *for_signed, *for_unsigned;
    bool takes_poison_flag;
} intrinsic_rows[] = {
    {"abs", 1, NULL, "llvm.abs", NULL, true},
    {"add_sat", 2, NULL, "llvm.sadd.sat", "llvm.uadd.sat", false},
    {"sub_sat", 2, NULL, "llvm.ssub.sat", "llvm.usub.sat", false},
    {"clz", 1, NULL, "llvm.ctlz", "llvm.ctlz", true},
    {"ctz", 1, NULL, "llvm.cttz", "llvm.cttz", true},
    {"popcount", 1, NULL, "llvm.ctpop", "llvm.ctpop", false},
    {"min", 2, "llvm.minnum", "llvm.smin", "llvm.umin", false},
    {"max", 2, "llvm.maxnum", "llvm.smax", "llvm.umax", false},
    {"fmin", 2, "llvm.minnum", NULL, NULL, false},
    {"fmax", 2, "llvm.maxnum", NULL, NULL, false},
    {"fabs", 1, "llvm.fabs", NULL, NULL, false},
    {"copysign", 2, "llvm.copysign", NULL, NULL, false},
    {"fma", 3, "llvm.fma", NULL, NULL, false},
    {"mad", 3, "llvm.fmuladd", NULL, NULL, false},
    {"floor", 1, "llvm.floor", NULL, NULL, false},
    {"ceil", 1, "llvm.ceil", NULL, NULL, false},
    {"trunc", 1, "llvm.trunc", NULL, NULL, false},
    {"rint", 1, "llvm.rint", NULL, NULL, false},
};

static bool is_named(const struct call *call, const char *name, unsigned count)
{
    return call->signature.count == count && strcmp(call->signature.name, name) == 0;
}

static LLVMValueRef generate_intrinsic(struct emitter *emitter, const struct call *call,
                                       const struct intrinsic_row *row)
{
    const struct parameter *type = &call->signature.parameters[0];
    const char *name = element_is_floating(type->element) ? row->for_floating
                       : element_is_signed(type->element) ? row->for_signed
                                                          : row->for_unsigned;
    if (!name)
        return is_named(call, "abs", 1) ? call->arguments[0] : NULL;
    LLVMValueRef arguments[3];
    unsigned count = 0;
    for (; count < row->count; count++)
        arguments[count] = emit_splat(emitter, call->arguments[count], type->width);
    if (row->takes_poison_flag)
        arguments[count++] = LLVMConstNull(LLVMInt1TypeInContext(emitter->context));
    return emit_intrinsic(emitter, name, count, arguments);
}

static LLVMValueRef generate_clamp(struct emitter *emitter, const struct call *call)
{
    struct call bound = *call;
    bound.signature.count = 2;
    strcpy(bound.signature.name, "max");
    bound.arguments[0] = emit_builtin(emitter, &bound);
    bound.arguments[1] = call->arguments[2];
    strcpy(bound.signature.name, "min");
    return emit_builtin(emitter, &bound);
}

static LLVMValueRef generate_shuffle(struct emitter *emitter, const struct call *call)
{
    LLVMValueRef source = call->arguments[0];
    LLVMValueRef mask = call->arguments[call->signature.count - 1];
    unsigned source_width = call->signature.parameters[0].width;
    if (call->signature.count == 3) {
        LLVMValueRef lanes[32];
        source_width *= 2;
        for (unsigned lane = 0; lane < source_width; lane++)
            lanes[lane] = constant_i32(emitter, lane);
        source = LLVMBuildShuffleVector(emitter->builder, source, call->arguments[1],
                                        LLVMConstVector(lanes, source_width), "");
    }
    mask = LLVMBuildAnd(emitter->builder, mask,
                        constant_integer(emitter, LLVMTypeOf(mask), source_width - 1), "");
    LLVMValueRef result = LLVMGetPoison(call->result);
    for (unsigned lane = 0; lane < ir_width_of(call->result); lane++) {
        LLVMValueRef index = LLVMBuildIntCast2(emitter->builder, emit_extract(emitter, mask, lane),
                                               emitter->i32, false, "");
        result = emit_insert(emitter, result,
                             LLVMBuildExtractElement(emitter->builder, source, index, ""), lane);
    }
    return result;
}

LLVMValueRef generate_arithmetic(struct emitter *emitter, const struct call *call)
{
    const LLVMValueRef *arguments = call->arguments;
    for (size_t i = 0; i < ARRAY_COUNT(intrinsic_rows); i++)
        if (is_named(call, intrinsic_rows[i].name, intrinsic_rows[i].count))
            return generate_intrinsic(emitter, call, &intrinsic_rows[i]);
    if (is_named(call, "rotate", 2))
        return emit_intrinsic(emitter, "llvm.fshl",
                              VALUES(arguments[0], arguments[0], arguments[1]));
    if (is_named(call, "clamp", 3))
        return generate_clamp(emitter, call);
    if (is_named(call, "shuffle", 2) || is_named(call, "shuffle2", 3))
        return generate_shuffle(emitter, call);
    return NULL;
}
