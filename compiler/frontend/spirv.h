/* SPIR-V to LLVM IR. */
#pragma once

#include "compiler/request.h"

/* Translates the request's module. Returns null, with the reason logged, on failure. */
LLVMModuleRef spirv_translate(struct request *request);
