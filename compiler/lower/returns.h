/* A pass over each defined function, which runs before LLVM first simplifies control flow. */
#pragma once

#include "compiler/llvm/module.h"

void returns_shorten(LLVMValueRef function);
