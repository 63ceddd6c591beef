/*
 * Inlines every call, since the back end has none, and tells LLVM what the back end's intrinsics
 * may do. The program was checked for recursion and for its inlined size when it was linked.
 */
#include "compiler/backend/intrinsics.h"
#include "compiler/lower/passes.h"

enum effect {
    EFFECT_PURE,
    EFFECT_LANES,
    EFFECT_READS,
    EFFECT_WRITES,
    EFFECT_SYNC,
};

static const struct {
    const char *name;
    enum effect effect;
} intrinsics[] = {
#define X(upper, lower, effect) {"__gen_" #lower, EFFECT_##effect},
    GEN_INTRINSICS(X)
#undef X
};

/* Values of the `memory` attribute. Images count as memory that no pointer reaches. */
#define MEMORY_NONE 0
#define MEMORY_READ_INACCESSIBLE (1 << 2)
#define MEMORY_WRITE_INACCESSIBLE (3 << 2)

static void remove_attribute(LLVMValueRef function, const char *name)
{
    unsigned kind = ir_attribute_kind(name);
    LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, kind);
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
        if (LLVMIsACallInst(LLVMGetUser(use)))
            LLVMRemoveCallSiteEnumAttribute(LLVMGetUser(use), LLVMAttributeFunctionIndex, kind);
}

static void declare_effect(const struct ir *ir, LLVMValueRef function, enum effect effect)
{
    remove_attribute(function, "memory");
    ir_add_attribute(ir, function, "nounwind", 0);
    ir_add_attribute(ir, function, "willreturn", 0);
    if (effect == EFFECT_LANES || effect == EFFECT_SYNC)
        ir_add_attribute(ir, function, "convergent", 0);
    else
        remove_attribute(function, "convergent");
    if (effect == EFFECT_PURE)
        ir_add_attribute(ir, function, "speculatable", 0);
    if (effect != EFFECT_SYNC)
        ir_add_attribute(ir, function, "memory",
                         effect == EFFECT_READS    ? MEMORY_READ_INACCESSIBLE
                         : effect == EFFECT_WRITES ? MEMORY_WRITE_INACCESSIBLE
                                                   : MEMORY_NONE);
}

static void declare(const struct ir *ir, LLVMValueRef function)
{
    for (size_t i = 0; i < sizeof intrinsics / sizeof *intrinsics; i++)
        if (ir_is_named(function, intrinsics[i].name))
            declare_effect(ir, function, intrinsics[i].effect);
    if (strncmp(ir_name(function), "__to_", strlen("__to_")) == 0)
        declare_effect(ir, function, EFFECT_PURE);
}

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
        if (LLVMIsDeclaration(function)) {
            if (!LLVMGetIntrinsicID(function))
                declare(ir, function);
            continue;
        }
        remove_restrict(function);
        remove_attribute(function, "optnone");
        remove_attribute(function, "noinline");
        if (function != kernel->function) {
            ir_add_attribute(ir, function, "alwaysinline", 0);
            has_calls = true;
        }
    }
    if (has_calls)
        ir_run(ir, "always-inline,globaldce,function(sroa,early-cse,simplifycfg)");
}
