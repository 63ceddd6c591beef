/* What attributes and metadata say about functions and instructions. */
#pragma once

#include "compiler/llvm/module.h"

#include <stdint.h>

unsigned ir_attribute_kind(const char *name);
void ir_add_attribute(const struct ir *ir, LLVMValueRef function, const char *name, uint64_t value);
/* From the function and from the calls to it. */
void ir_remove_attribute(LLVMValueRef function, const char *name);
bool ir_has_attribute(LLVMValueRef function, const char *name);
unsigned ir_metadata_kind(const struct ir *ir, const char *name);
/* Says that a call's result lies in [low, high]. */
LLVMValueRef ir_set_range(const struct ir *ir, LLVMValueRef call, uint64_t low, uint64_t high);
/* Is this a call whose effects have no stated bound, such as a barrier? */
bool ir_may_touch_memory(LLVMValueRef instruction);
