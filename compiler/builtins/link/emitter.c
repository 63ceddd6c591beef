/* Types, constants and calls, in the forms that the generators need. */
#include "compiler/builtins/link/emitter.h"

#include "compiler/llvm/types.h"

#include <stdio.h>
#include <string.h>

bool skip_prefix(const char **text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (strncmp(*text, prefix, length) != 0)
        return false;
    *text += length;
    return true;
}

LLVMTypeRef element_type(const struct emitter *emitter, enum element element)
{
    switch (element) {
    case ELEMENT_SHORT:
    case ELEMENT_USHORT:
        return LLVMInt16TypeInContext(emitter->context);
    case ELEMENT_INT:
    case ELEMENT_UINT:
        return emitter->i32;
    case ELEMENT_LONG:
    case ELEMENT_ULONG:
        return LLVMInt64TypeInContext(emitter->context);
    case ELEMENT_HALF:
        return LLVMHalfTypeInContext(emitter->context);
    case ELEMENT_FLOAT:
        return LLVMFloatTypeInContext(emitter->context);
    case ELEMENT_DOUBLE:
        return LLVMDoubleTypeInContext(emitter->context);
    default:
        return LLVMInt8TypeInContext(emitter->context);
    }
}

LLVMTypeRef vector_type(LLVMTypeRef scalar, unsigned width)
{
    return width > 1 ? LLVMVectorType(scalar, width) : scalar;
}

unsigned element_bits(LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(ir_scalar_of(type))) {
    case LLVMIntegerTypeKind:
        return LLVMGetIntTypeWidth(ir_scalar_of(type));
    case LLVMHalfTypeKind:
        return 16;
    case LLVMFloatTypeKind:
        return 32;
    default:
        return 64;
    }
}

LLVMTypeRef bits_type(LLVMTypeRef type)
{
    return vector_type(LLVMIntTypeInContext(LLVMGetTypeContext(type), element_bits(type)),
                       ir_width_of(type));
}

LLVMValueRef constant_i32(const struct emitter *emitter, int value)
{
    return LLVMConstInt(emitter->i32, value, true);
}

LLVMValueRef constant_integer(struct emitter *emitter, LLVMTypeRef type, unsigned long long value)
{
    value &= ~0ull >> (64 - element_bits(type));
    return emit_splat(emitter, LLVMConstInt(ir_scalar_of(type), value, false), ir_width_of(type));
}

LLVMValueRef constant_real(struct emitter *emitter, LLVMTypeRef type, double value)
{
    return emit_splat(emitter, LLVMConstReal(ir_scalar_of(type), value), ir_width_of(type));
}

LLVMValueRef emit_splat(struct emitter *emitter, LLVMValueRef value, unsigned width)
{
    if (ir_width_of(LLVMTypeOf(value)) == width)
        return value;
    LLVMValueRef empty = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(value), width));
    return LLVMBuildShuffleVector(emitter->builder, emit_insert(emitter, empty, value, 0), empty,
                                  LLVMConstNull(LLVMVectorType(emitter->i32, width)), "");
}

LLVMValueRef emit_extract(struct emitter *emitter, LLVMValueRef vector, unsigned lane)
{
    if (ir_width_of(LLVMTypeOf(vector)) == 1)
        return vector;
    return LLVMBuildExtractElement(emitter->builder, vector, constant_i32(emitter, lane), "");
}

LLVMValueRef emit_insert(struct emitter *emitter, LLVMValueRef vector, LLVMValueRef value,
                         unsigned lane)
{
    if (ir_width_of(LLVMTypeOf(vector)) == 1)
        return value;
    return LLVMBuildInsertElement(emitter->builder, vector, value, constant_i32(emitter, lane), "");
}

LLVMValueRef emit_call(struct emitter *emitter, LLVMValueRef function, unsigned count,
                       const LLVMValueRef *arguments)
{
    LLVMValueRef call = LLVMBuildCall2(emitter->builder, LLVMGlobalGetValueType(function), function,
                                       (LLVMValueRef *)arguments, count, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
    return call;
}

LLVMValueRef emit_intrinsic(struct emitter *emitter, const char *name, unsigned count,
                            const LLVMValueRef *arguments)
{
    LLVMTypeRef type = LLVMTypeOf(arguments[0]);
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    return emit_call(emitter, LLVMGetIntrinsicDeclaration(emitter->module, id, &type, 1), count,
                     arguments);
}

/* Writes a suffix that tells the type apart from the others that an overload may have. */
static int print_type(char *text, LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(ir_scalar_of(type))) {
    case LLVMVoidTypeKind:
    case LLVMTargetExtTypeKind:
        return 0;
    case LLVMPointerTypeKind:
        return sprintf(text, ".p%u", LLVMGetPointerAddressSpace(type));
    case LLVMIntegerTypeKind:
        return sprintf(text, ".%ui%u", ir_width_of(type), element_bits(type));
    default:
        return sprintf(text, ".%uf%u", ir_width_of(type), element_bits(type));
    }
}

LLVMValueRef emit_external(struct emitter *emitter, const char *name, LLVMTypeRef result,
                           unsigned count, const LLVMValueRef *arguments)
{
    char symbol[192];
    LLVMTypeRef types[SIGNATURE_MAX_PARAMETERS];
    char *end = stpcpy(symbol, name);
    end += print_type(end, result);
    for (unsigned i = 0; i < count; i++) {
        types[i] = LLVMTypeOf(arguments[i]);
        end += print_type(end, types[i]);
    }
    LLVMValueRef function = LLVMGetNamedFunction(emitter->module, symbol);
    if (!function)
        function =
            LLVMAddFunction(emitter->module, symbol, LLVMFunctionType(result, types, count, false));
    return emit_call(emitter, function, count, arguments);
}
