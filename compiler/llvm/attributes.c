#include "compiler/llvm/attributes.h"

#include "compiler/llvm/builder.h"
#include "compiler/llvm/values.h"

#include <string.h>

bool ir_may_touch_memory(LLVMValueRef instruction)
{
    LLVMValueRef callee = ir_callee(instruction);
    return callee && !ir_has_attribute(callee, "memory");
}

unsigned ir_attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

void ir_add_attribute(const struct ir *ir, LLVMValueRef function, const char *name, uint64_t value)
{
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(ir->context, ir_attribute_kind(name), value));
}

void ir_remove_attribute(LLVMValueRef function, const char *name)
{
    unsigned kind = ir_attribute_kind(name);
    LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, kind);
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
        if (LLVMIsACallInst(LLVMGetUser(use)))
            LLVMRemoveCallSiteEnumAttribute(LLVMGetUser(use), LLVMAttributeFunctionIndex, kind);
}

bool ir_has_attribute(LLVMValueRef function, const char *name)
{
    return LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                       ir_attribute_kind(name));
}

unsigned ir_metadata_kind(const struct ir *ir, const char *name)
{
    return LLVMGetMDKindIDInContext(ir->context, name, strlen(name));
}

LLVMValueRef ir_set_range(const struct ir *ir, LLVMValueRef call, uint64_t low, uint64_t high)
{
    if (!LLVMIsACallInst(call))
        return call;
    LLVMMetadataRef ends[] = {LLVMValueAsMetadata(ir_like(call, low)),
                              LLVMValueAsMetadata(ir_like(call, high + 1))};
    LLVMSetMetadata(call, ir_metadata_kind(ir, "range"),
                    LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, ends, 2)));
    return call;
}
