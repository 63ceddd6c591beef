/* Makes executable program binaries, and adds them to the request's results. */
#pragma once

#include "compiler/llvm/collections.h"
#include "compiler/lower/kernel.h"
#include "compiler/request.h"

/* Takes the module over. */
bool executable_make(struct request *request, const struct kernel_settings *settings,
                     LLVMModuleRef module);

/* Compiles the kernel that the request names again, from the IR in `binary`. */
bool executable_make_variant(struct request *request, const struct kernel_settings *settings,
                             const struct program_header *binary);
