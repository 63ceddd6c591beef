/* Reads the LLVM IR that program binaries hold. Errors go to the context's log. */
#pragma once

#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>

LLVMModuleRef bitcode_read(LLVMContextRef context, const void *bytes, size_t size);

/* Reads one kernel and what it needs, without parsing the bodies of other functions. */
LLVMModuleRef bitcode_read_kernel(LLVMContextRef context, const void *bytes, size_t size,
                                  const char *name);
