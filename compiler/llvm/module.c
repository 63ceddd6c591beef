#include "compiler/llvm/module.h"

#include <llvm-c/Error.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>
#include <stdlib.h>

struct ir ir_open(LLVMModuleRef module)
{
    LLVMContextRef context = LLVMGetModuleContext(module);
    return (struct ir){
        .context = context,
        .module = module,
        .builder = LLVMCreateBuilderInContext(context),
        .i1 = LLVMInt1TypeInContext(context),
        .i8 = LLVMInt8TypeInContext(context),
        .i32 = LLVMInt32TypeInContext(context),
        .i64 = LLVMInt64TypeInContext(context),
    };
}

void ir_close(struct ir *ir)
{
    LLVMDisposeBuilder(ir->builder);
    LLVMDisposeModule(ir->module);
}

void ir_run(const struct ir *ir, const char *pipeline)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(ir->module, pipeline, NULL, options);
    if (error) {
        fprintf(stderr, "%s\n", LLVMGetErrorMessage(error));
        abort();
    }
    LLVMDisposePassBuilderOptions(options);
}

void ir_extend_layout(const struct ir *ir, const char *more)
{
    char layout[256];
    snprintf(layout, sizeof layout, "%s%s", LLVMGetDataLayoutStr(ir->module), more);
    LLVMSetDataLayout(ir->module, layout);
}
