/*
 * Inlines every call, since the back end has none. Callees are simplified first, once each. The
 * program was checked for recursion and for its inlined size when it was linked.
 */
#include "compiler/llvm/attributes.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/passes.h"

/* LLVM takes `restrict` to mean that a barrier cannot change the memory. aliases.c knows better. */
static void remove_restrict(LLVMValueRef function)
{
    unsigned kind = ir_attribute_kind("noalias");
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        LLVMRemoveEnumAttributeAtIndex(function, i + 1, kind);
}

void lower_calls(struct kernel *kernel)
{
    const struct ir *ir = &kernel->ir;
    bool has_calls = false;
    FOR_EACH_FUNCTION (function, ir->module) {
        if (LLVMIsDeclaration(function))
            continue;
        remove_restrict(function);
        ir_remove_attribute(function, "optnone");
        ir_remove_attribute(function, "noinline");
        if (function != kernel->function) {
            ir_add_attribute(ir, function, "alwaysinline", 0);
            has_calls = true;
        }
    }
    if (has_calls)
        ir_run(ir, "cgscc(inline<only-mandatory>,function(sroa,early-cse,simplifycfg)),globaldce");
}
