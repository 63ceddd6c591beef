/* Tells LLVM what the back end's intrinsics may do. */
#include "compiler/backend/intrinsics.h"
#include "compiler/llvm/attributes.h"
#include "compiler/llvm/values.h"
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

static void declare_effect(const struct ir *ir, LLVMValueRef function, enum effect effect)
{
    ir_remove_attribute(function, "memory");
    ir_add_attribute(ir, function, "nounwind", 0);
    ir_add_attribute(ir, function, "willreturn", 0);
    if (effect == EFFECT_LANES || effect == EFFECT_SYNC)
        ir_add_attribute(ir, function, "convergent", 0);
    else
        ir_remove_attribute(function, "convergent");
    if (effect == EFFECT_PURE)
        ir_add_attribute(ir, function, "speculatable", 0);
    if (effect != EFFECT_SYNC)
        ir_add_attribute(ir, function, "memory",
                         effect == EFFECT_READS    ? MEMORY_READ_INACCESSIBLE
                         : effect == EFFECT_WRITES ? MEMORY_WRITE_INACCESSIBLE
                                                   : MEMORY_NONE);
}

static bool shows_sub_groups(LLVMValueRef function, enum effect effect)
{
    return effect == EFFECT_LANES || strstr(ir_name(function), "block_") ||
           ir_is_named(function, "__gen_lane_id") || ir_is_named(function, "__gen_simd_width");
}

static void declare(struct kernel *kernel, LLVMValueRef function)
{
    const struct ir *ir = &kernel->ir;
    for (size_t i = 0; i < sizeof intrinsics / sizeof *intrinsics; i++) {
        if (!ir_is_named(function, intrinsics[i].name))
            continue;
        declare_effect(ir, function, intrinsics[i].effect);
        kernel->sees_sub_groups |= shows_sub_groups(function, intrinsics[i].effect);
    }
    if (strncmp(ir_name(function), "__to_", strlen("__to_")) == 0)
        declare_effect(ir, function, EFFECT_PURE);
}

void lower_effects(struct kernel *kernel)
{
    FOR_EACH_FUNCTION (function, kernel->ir.module) {
        kernel->names_sub_groups |= strstr(ir_name(function), "sub_group") != NULL;
        if (LLVMIsDeclaration(function) && !LLVMGetIntrinsicID(function))
            declare(kernel, function);
    }
}
