/* Linking a lazily read module into an empty one loads only what its external symbols reach. */
#include "compiler/program/bitcode.h"

#include "compiler/llvm/values.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <string.h>

LLVMModuleRef bitcode_read(LLVMContextRef context, const void *bytes, size_t size)
{
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(bytes, size, "", false);
    LLVMModuleRef module;
    bool failed = LLVMParseBitcodeInContext2(context, buffer, &module);
    LLVMDisposeMemoryBuffer(buffer);
    return failed ? NULL : module;
}

LLVMModuleRef bitcode_read_kernel(LLVMContextRef context, const void *bytes, size_t size,
                                  const char *name)
{
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(bytes, size, "", false);
    LLVMModuleRef whole;
    if (LLVMGetBitcodeModuleInContext2(context, buffer, &whole))
        return NULL;
    FOR_EACH_FUNCTION (function, whole)
        if (ir_is_kernel(function) && strcmp(ir_name(function), name) != 0)
            LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMModuleRef part = LLVMModuleCreateWithNameInContext("", context);
    if (!LLVMLinkModules2(part, whole))
        return part;
    LLVMDisposeModule(part);
    return NULL;
}
