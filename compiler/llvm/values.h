/* Walking LLVM IR, and the questions about its values that LLVM's C interface lacks. */
#pragma once

#include <llvm-c/Core.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The address spaces of SPIR. */
enum ir_space {
    IR_PRIVATE,
    IR_GLOBAL,
    IR_CONSTANT,
    IR_LOCAL,
    IR_GENERIC,
    IR_PAGED, /* ours: global memory that may not be resident */
};

/* The body may erase `instruction`. What it inserts before `instruction` is not visited. */
#define FOR_EACH_INSTRUCTION(instruction, function)                         \
    for (LLVMValueRef instruction = ir_first(function), instruction##_next; \
         instruction && (instruction##_next = ir_next(instruction), true);  \
         instruction = instruction##_next)
#define FOR_EACH_FUNCTION(function, module)                              \
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; \
         function = LLVMGetNextFunction(function))
#define FOR_EACH_GLOBAL(global, module)                            \
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; \
         global = LLVMGetNextGlobal(global))

LLVMValueRef ir_first(LLVMValueRef function);
LLVMValueRef ir_next(LLVMValueRef instruction);
/* The instruction itself, unless it is a phi. */
LLVMValueRef ir_after_phis(LLVMValueRef instruction);

const char *ir_name(LLVMValueRef value);
bool ir_is_kernel(LLVMValueRef function);
/* Of an instruction or a constant expression; 0 for any other value. */
LLVMOpcode ir_opcode(LLVMValueRef value);
bool ir_has_kind(LLVMValueRef value, LLVMTypeKind kind);
bool ir_is_constant(LLVMValueRef value, uint64_t *integer);
unsigned ir_space_of(LLVMValueRef pointer);
/* The operand that a load, store or atomic goes through; -1 for any other instruction. */
int ir_pointer_operand(LLVMValueRef instruction);
/* What a load or a store moves. */
LLVMTypeRef ir_accessed_type(LLVMValueRef access);
/* Is this access volatile or atomic, so that it must stay as it is? */
bool ir_is_ordered(LLVMValueRef access);

/* The function that an instruction calls directly, or null. */
LLVMValueRef ir_callee(LLVMValueRef instruction);
/* A function's name without C++ mangling; not terminated. */
const char *ir_plain_name(LLVMValueRef function, size_t *length);
/* Is this `name`, or an overload of it by mangling or by a suffix after a dot? */
bool ir_is_named(LLVMValueRef function, const char *name);
bool ir_calls(LLVMValueRef instruction, const char *name);
