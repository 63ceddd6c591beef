/*
 * Finds a body for one call. The archive stores a function for scalars and private pointers only;
 * its overloads for vectors, for other address spaces and (mostly) for half are derived here.
 */
#include "compiler/builtins/link.h"
#include "compiler/builtins/link/emitter.h"
#include "compiler/llvm/types.h"

static LLVMValueRef call_stored_with_prefix(struct emitter *emitter, const struct call *call,
                                            const char *prefix)
{
    LLVMValueRef function = load_stored(emitter, &call->signature, prefix);
    if (!function)
        return NULL;
    return emit_call(emitter, function, LLVMCountParams(function), call->arguments);
}

/* Relaxed math allows for each function what its native_ form gives. */
static LLVMValueRef call_stored(struct emitter *emitter, const struct call *call)
{
    LLVMValueRef result = NULL;
    if (emitter->flags & BUILTINS_EXACT_SQRT)
        result = call_stored_with_prefix(emitter, call, "__exact_");
    if (!result && emitter->flags & BUILTINS_RELAXED_MATH)
        result = call_stored_with_prefix(emitter, call, "native_");
    return result ? result : call_stored_with_prefix(emitter, call, "");
}

static LLVMValueRef derive_from_scalar(struct emitter *emitter, const struct call *call)
{
    unsigned width = ir_width_of(call->result);
    if (width == 1)
        return NULL;
    LLVMValueRef result = LLVMGetPoison(call->result);
    struct call scalar = *call;
    scalar.result = ir_scalar_of(call->result);
    for (unsigned lane = 0; lane < width; lane++) {
        for (unsigned i = 0; i < call->signature.count; i++) {
            struct parameter *type = &scalar.signature.parameters[i];
            LLVMValueRef index = constant_i32(emitter, lane);
            type->width = 1;
            scalar.arguments[i] =
                type->is_pointer
                    ? LLVMBuildInBoundsGEP2(emitter->builder, element_type(emitter, type->element),
                                            call->arguments[i], &index, 1, "")
                    : emit_extract(emitter, call->arguments[i], lane);
        }
        LLVMValueRef value = emit_builtin(emitter, &scalar);
        if (!value)
            return NULL;
        result = emit_insert(emitter, result, value, lane);
    }
    return result;
}

static bool has_output(const struct call *call)
{
    unsigned count = call->signature.count;
    return count >= 2 && call->signature.parameters[count - 1].is_pointer &&
           element_is_floating(call->signature.parameters[0].element);
}

/* Gives the call's last argument, which receives a second result, a private stand-in. */
static void redirect_output(struct emitter *emitter, struct call *call)
{
    unsigned last = call->signature.count - 1;
    struct parameter *type = &call->signature.parameters[last];
    type->space = SPACE_PRIVATE;
    /* Anywhere but at the very start, inlining could turn it into a dynamic allocation. */
    LLVMBasicBlockRef block = LLVMGetInsertBlock(emitter->builder);
    LLVMPositionBuilder(emitter->builder, block, LLVMGetFirstInstruction(block));
    call->arguments[last] =
        LLVMBuildAlloca(emitter->builder, element_type(emitter, type->element), "");
    LLVMPositionBuilderAtEnd(emitter->builder, block);
}

static void forward_output(struct emitter *emitter, const struct call *from, const struct call *to)
{
    unsigned last = from->signature.count - 1;
    LLVMValueRef value = LLVMBuildLoad2(
        emitter->builder, LLVMGetAllocatedType(from->arguments[last]), from->arguments[last], "");
    LLVMTypeRef type = element_type(emitter, to->signature.parameters[last].element);
    if (type != LLVMTypeOf(value))
        value = LLVMBuildFPTrunc(emitter->builder, value, type, "");
    LLVMBuildStore(emitter->builder, value, to->arguments[last]);
}

static LLVMValueRef derive_from_private(struct emitter *emitter, const struct call *call)
{
    if (!has_output(call) ||
        call->signature.parameters[call->signature.count - 1].space == SPACE_PRIVATE)
        return NULL;
    struct call private = *call;
    redirect_output(emitter, &private);
    LLVMValueRef result = emit_builtin(emitter, &private);
    if (result)
        forward_output(emitter, &private, call);
    return result;
}

/* Float's half_ functions keep at least 13 bits here, which is plenty for a half result. */
static LLVMValueRef derive_from_float(struct emitter *emitter, const struct call *call)
{
    if (call->signature.count == 0 || call->signature.parameters[0].element != ELEMENT_HALF)
        return NULL;
    LLVMTypeRef single = element_type(emitter, ELEMENT_FLOAT);
    struct call wide = *call;
    for (unsigned i = 0; i < wide.signature.count; i++) {
        struct parameter *type = &wide.signature.parameters[i];
        if (type->element != ELEMENT_HALF)
            continue;
        type->element = ELEMENT_FLOAT;
        if (!type->is_pointer)
            wide.arguments[i] = LLVMBuildFPExt(emitter->builder, call->arguments[i],
                                               vector_type(single, type->width), "");
    }
    if (LLVMGetTypeKind(ir_scalar_of(call->result)) == LLVMHalfTypeKind)
        wide.result = vector_type(single, ir_width_of(call->result));
    if (has_output(call))
        redirect_output(emitter, &wide);
    LLVMValueRef result = call_stored_with_prefix(emitter, &wide, "half_");
    if (!result)
        result = emit_builtin(emitter, &wide);
    if (!result)
        return NULL;
    if (has_output(call))
        forward_output(emitter, &wide, call);
    return wide.result == call->result
               ? result
               : LLVMBuildFPTrunc(emitter->builder, result, call->result, "");
}

LLVMValueRef emit_builtin(struct emitter *emitter, const struct call *call)
{
    static LLVMValueRef (*const sources[])(struct emitter *, const struct call *) = {
        call_stored,        generate_arithmetic, generate_relational, generate_conversion,
        generate_memory,    generate_atomic,     generate_image,      generate_group,
        derive_from_scalar, derive_from_private, derive_from_float,
    };
    LLVMValueRef result = NULL;
    for (size_t i = 0; !result && i < ARRAY_COUNT(sources); i++)
        result = sources[i](emitter, call);
    return result;
}

LLVMValueRef emit_symbol(struct emitter *emitter, const char *symbol, LLVMTypeRef result,
                         unsigned count, const LLVMValueRef *arguments)
{
    struct call call = {.result = result};
    signature_parse(&call.signature, symbol);
    for (unsigned i = 0; i < count; i++)
        call.arguments[i] = arguments[i];
    LLVMValueRef value = emit_builtin(emitter, &call);
    if (value)
        return value;
    emitter->damaged = true;
    return LLVMGetPoison(result == emitter->void_type ? emitter->i32 : result);
}
