/* A module, and the passes that LLVM runs over it. */
#pragma once

#include <llvm-c/Core.h>
#include <stdbool.h>

/* A module, and a builder to change it with. */
struct ir {
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMTypeRef i1, i8, i32, i64;
    bool pointers_lowered; /* address arithmetic is now done on integers */
};

/* Takes the module over; ir_close disposes of it. */
struct ir ir_open(LLVMModuleRef module);
void ir_close(struct ir *ir);

#define IR_COMBINE "instcombine<no-verify-fixpoint>"

/* Runs a pipeline in the syntax of `opt -passes`. */
void ir_run(const struct ir *ir, const char *pipeline);
/* Appends to the module's data layout string. */
void ir_extend_layout(const struct ir *ir, const char *more);
