/* Gives variables their offsets in private memory, local memory and the program's data. */
#pragma once

#include "compiler/llvm/collections.h"
#include "compiler/lower/kernel.h"

struct layout {
    struct value_map offsets;
};

/* Places the kernel's private and local variables, and stores their sizes in it. */
struct layout layout_kernel(struct kernel *kernel);
/* Of an alloca or a global variable, within its own memory. */
uint32_t layout_offset(struct kernel *kernel, const struct layout *layout, LLVMValueRef variable);
void layout_release(struct layout *layout);
