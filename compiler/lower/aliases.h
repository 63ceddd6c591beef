/* What lower_aliases has recorded on an access. */
#pragma once

#include "compiler/llvm/module.h"

/* A token for the memory that an access touches; null if it could be any. */
LLVMValueRef alias_class_of(const struct ir *ir, LLVMValueRef access);
bool alias_classes_overlap(LLVMValueRef left, LLVMValueRef right);
