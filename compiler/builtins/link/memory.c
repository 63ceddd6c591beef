/* Vector loads and stores, their forms for half, asynchronous copies and prefetch. */
#include "compiler/builtins/link/emitter.h"
#include "compiler/llvm/types.h"

#include <stdio.h>
#include <string.h>

/* The lanes that a vector takes up in memory. */
static unsigned padded_width(unsigned width)
{
    return width == 3 ? 4 : width;
}

static LLVMValueRef convert_to_half(struct emitter *emitter, const struct call *call,
                                    LLVMTypeRef type, const char *rounding)
{
    struct call conversion = *call;
    conversion.signature.count = 1;
    conversion.result = type;
    snprintf(conversion.signature.name, sizeof(conversion.signature.name), "convert_half%.8s",
             rounding);
    return emit_builtin(emitter, &conversion);
}

/* `form` is what follows "vload" or "vstore": [a][_half][n][rounding]. */
static LLVMValueRef generate_access(struct emitter *emitter, const struct call *call,
                                    const char *form, bool is_store)
{
    unsigned last = is_store ? 2 : 1;
    if (call->signature.count != last + 1 || !call->signature.parameters[last].is_pointer)
        return NULL;
    bool is_aligned = skip_prefix(&form, "a");
    bool converts = skip_prefix(&form, "_half");
    unsigned width = ir_width_of(is_store ? LLVMTypeOf(call->arguments[0]) : call->result);
    unsigned stride = is_aligned ? padded_width(width) : width;
    LLVMTypeRef element = element_type(emitter, call->signature.parameters[last].element);
    LLVMTypeRef type = vector_type(element, width);
    LLVMValueRef offset = call->arguments[last - 1];
    LLVMValueRef address = LLVMBuildInBoundsGEP2(emitter->builder, LLVMArrayType(element, stride),
                                                 call->arguments[last], &offset, 1, "");
    unsigned alignment = element_bits(element) / 8 * (is_aligned ? stride : 1);
    if (!is_store) {
        LLVMValueRef load = LLVMBuildLoad2(emitter->builder, type, address, "");
        LLVMSetAlignment(load, alignment);
        return converts ? LLVMBuildFPExt(emitter->builder, load, call->result, "") : load;
    }
    LLVMValueRef value = call->arguments[0];
    if (converts)
        value = convert_to_half(emitter, call, type, strchrnul(form, '_'));
    if (!value)
        return NULL;
    LLVMValueRef store = LLVMBuildStore(emitter->builder, value, address);
    LLVMSetAlignment(store, alignment);
    return store;
}

/* The stored copies move units of 1, 2, 4, 8 or 16 bytes; a larger element is several units. */
static LLVMValueRef generate_copy(struct emitter *emitter, const struct call *call)
{
    const struct parameter *type = &call->signature.parameters[0];
    unsigned size =
        element_bits(element_type(emitter, type->element)) / 8 * padded_width(type->width);
    unsigned unit = size < 16 ? size : 16;
    LLVMValueRef count = call->arguments[2];
    LLVMValueRef stride =
        call->signature.count == 5 ? call->arguments[3] : LLVMConstInt(LLVMTypeOf(count), 1, false);
    char name[32];
    sprintf(name, "__copy_to_%s_%u", type->space == SPACE_LOCAL ? "local" : "global", unit);
    emit_symbol(emitter, name, emitter->void_type,
                VALUES(call->arguments[0], call->arguments[1], count, stride,
                       constant_i32(emitter, size / unit)));
    return call->arguments[call->signature.count - 1];
}

LLVMValueRef generate_memory(struct emitter *emitter, const struct call *call)
{
    const char *name = call->signature.name;
    unsigned count = call->signature.count;
    if (skip_prefix(&name, "vload"))
        return generate_access(emitter, call, name, false);
    if (skip_prefix(&name, "vstore"))
        return generate_access(emitter, call, name, true);
    if ((count == 4 && strcmp(name, "async_work_group_copy") == 0) ||
        (count == 5 && strcmp(name, "async_work_group_strided_copy") == 0))
        return generate_copy(emitter, call);
    if (count == 2 && strcmp(name, "wait_group_events") == 0)
        return emit_symbol(emitter, "__finish_copies", emitter->void_type, 0, NULL);
    /* A hint, and Gen9 has no message for it. */
    if (count == 2 && strcmp(name, "prefetch") == 0)
        return call->arguments[0];
    return NULL;
}
