/* OpenCL C to LLVM IR. */
#pragma once

#include "compiler/frontend/options.h"
#include "compiler/request.h"

/* Compiles the request's source and headers. Returns null, with the reason logged, on failure. */
LLVMModuleRef source_compile(struct request *request, const struct options *options);
