/* Ways to read and rewrite LLVM IR that its C interface lacks. */
#pragma once

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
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
/* Is this a call whose effects have no stated bound, such as a barrier? */
bool ir_may_touch_memory(LLVMValueRef instruction);

uint64_t ir_size_of(const struct ir *ir, LLVMTypeRef type);
unsigned ir_bits_of(const struct ir *ir, LLVMTypeRef type);
unsigned ir_alignment_of(const struct ir *ir, LLVMValueRef variable, LLVMTypeRef type);
uint64_t ir_align(uint64_t size, uint64_t alignment);
/* The alignment that is left `offset` bytes on. */
unsigned ir_alignment_at(unsigned alignment, uint64_t offset);

/* Members of a structure, array or vector. */
unsigned ir_member_count(LLVMTypeRef type);
LLVMTypeRef ir_member_type(LLVMTypeRef type, unsigned index);
uint64_t ir_member_offset(const struct ir *ir, LLVMTypeRef type, unsigned index);

/*
 * Walks a getelementptr: call with operand 1, 2, ... and the same `type`. Adds a constant index to
 * `offset` and returns 0, or returns the bytes that each step of a variable index stands for.
 */
uint64_t ir_index_stride(const struct ir *ir, LLVMValueRef element_pointer, unsigned operand,
                         LLVMTypeRef *type, uint64_t *offset);

LLVMValueRef ir_i32(const struct ir *ir, uint64_t value);
/* A constant of the same integer type as `like`. */
LLVMValueRef ir_like(LLVMValueRef like, uint64_t value);
LLVMTypeRef ir_integer(const struct ir *ir, unsigned bits);

void ir_before(const struct ir *ir, LLVMValueRef instruction);
void ir_before_end(const struct ir *ir, LLVMBasicBlockRef block);
/* Replaces all uses of the instruction, if `value` is not null, and erases it. */
void ir_replace(LLVMValueRef instruction, LLVMValueRef value);
/* Gives `to` the wrap, exactness and fast-math flags of `from`, which has the same opcode. */
LLVMValueRef ir_copy_flags(LLVMValueRef to, LLVMValueRef from);

/* Looks through insertelement where it can. A scalar stands for each of its own elements. */
LLVMValueRef ir_element_of(const struct ir *ir, LLVMValueRef vector, unsigned index);
/* A scalar's bits, moved up by `distance` (or down), in an integer of `width` bits. */
LLVMValueRef ir_move_bits(const struct ir *ir, LLVMValueRef scalar, int distance, unsigned width);

/* Calls `name`, declaring it from the types of the arguments if need be. */
LLVMValueRef ir_call(const struct ir *ir, const char *name, LLVMTypeRef result, unsigned count,
                     LLVMValueRef *arguments);
/* The same for `stem` with a suffix for the result's type, as LLVM's intrinsics have. */
LLVMValueRef ir_call_overload(const struct ir *ir, const char *stem, LLVMTypeRef result,
                              unsigned count, LLVMValueRef *arguments);
/* After a call's pointer argument has changed its address space, calls a declaration to match. */
LLVMValueRef ir_redeclare(const struct ir *ir, LLVMValueRef call);
LLVMValueRef ir_byte_pointer(const struct ir *ir, LLVMValueRef pointer, LLVMValueRef offset);
LLVMValueRef ir_load(const struct ir *ir, LLVMTypeRef type, LLVMValueRef pointer,
                     unsigned alignment);
LLVMValueRef ir_store(const struct ir *ir, LLVMValueRef value, LLVMValueRef pointer,
                      unsigned alignment);
/* The same, `offset` bytes into what `access` touches and with what is known of that memory. */
LLVMValueRef ir_load_part(const struct ir *ir, LLVMValueRef access, LLVMTypeRef type,
                          uint64_t offset);
LLVMValueRef ir_store_part(const struct ir *ir, LLVMValueRef access, LLVMValueRef value,
                           uint64_t offset);

/*
 * Moves all that precedes the instruction in its block to a new block, and leaves the builder at
 * the end of that, which has no terminator yet.
 */
void ir_split_before(const struct ir *ir, LLVMValueRef instruction);
/* A new block, placed just before the instruction's. */
LLVMBasicBlockRef ir_block_before(const struct ir *ir, LLVMValueRef instruction);
void ir_add_incoming(LLVMValueRef phi, LLVMValueRef value, LLVMBasicBlockRef block);

unsigned ir_attribute_kind(const char *name);
void ir_add_attribute(const struct ir *ir, LLVMValueRef function, const char *name, uint64_t value);
/* From the function and from the calls to it. */
void ir_remove_attribute(LLVMValueRef function, const char *name);
bool ir_has_attribute(LLVMValueRef function, const char *name);
unsigned ir_metadata_kind(const struct ir *ir, const char *name);
/* Says that a call's result lies in [low, high]. */
LLVMValueRef ir_set_range(const struct ir *ir, LLVMValueRef call, uint64_t low, uint64_t high);
