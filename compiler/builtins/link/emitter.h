/*
 * What the files of the link step share. A built-in's body comes from one of three places, tried in
 * this order: the archive, which stores the real algorithms; a generator, which writes a family of
 * one-line functions straight into LLVM IR for any type; or another overload of the same function.
 * Each emits at the builder's position and returns the result (for a void function, any value), or
 * NULL if the call is not one of its own.
 */
#pragma once

#include "compiler/builtins/signature.h"

#include <llvm-c/Core.h>

#define ARRAY_COUNT(array) (sizeof(array) / sizeof(*(array)))

/* An array of values as two arguments: its count and its address. */
#define VALUES(...) ARRAY_COUNT(((LLVMValueRef[]){__VA_ARGS__})), ((LLVMValueRef[]){__VA_ARGS__})

struct emitter {
    const struct builtins *library;
    unsigned flags; /* enum builtins_flag */
    bool damaged;
    LLVMContextRef context;
    LLVMModuleRef module; /* collects the bodies; linked into the program once, at the end */
    LLVMBuilderRef builder;
    LLVMTypeRef i32, void_type;
};

struct call {
    struct signature signature;
    LLVMValueRef arguments[SIGNATURE_MAX_PARAMETERS];
    LLVMTypeRef result;
};

/* overload.c */
LLVMValueRef emit_builtin(struct emitter *emitter, const struct call *call);
/* Calls the built-in with this symbol, mangled or plain. */
LLVMValueRef emit_symbol(struct emitter *emitter, const char *symbol, LLVMTypeRef result,
                         unsigned count, const LLVMValueRef *arguments);

/* archive.c: the stored function with exactly this signature, loaded on first use, or NULL. */
LLVMValueRef load_stored(struct emitter *emitter, const struct signature *signature,
                         const char *prefix);

/* The generators, a file each. */
LLVMValueRef generate_arithmetic(struct emitter *emitter, const struct call *call);
LLVMValueRef generate_atomic(struct emitter *emitter, const struct call *call);
LLVMValueRef generate_conversion(struct emitter *emitter, const struct call *call);
LLVMValueRef generate_group(struct emitter *emitter, const struct call *call);
LLVMValueRef generate_image(struct emitter *emitter, const struct call *call);
LLVMValueRef generate_memory(struct emitter *emitter, const struct call *call);
LLVMValueRef generate_relational(struct emitter *emitter, const struct call *call);

/* image.c: asks the lowering passes about an image or a sampler, as in "__lower_surface". */
LLVMValueRef emit_query(struct emitter *emitter, const char *name, const struct call *call,
                        unsigned index);

/* power.c: replaces calls of `declaration` that raise to a small constant power by products. */
void expand_constant_powers(struct emitter *emitter, LLVMValueRef declaration,
                            const struct signature *signature);

/* emitter.c */
bool skip_prefix(const char **text, const char *prefix);
LLVMTypeRef element_type(const struct emitter *emitter, enum element element);
LLVMTypeRef vector_type(LLVMTypeRef scalar, unsigned width);
unsigned element_bits(LLVMTypeRef type);
/* The integer type with the lanes and the element size of `type`. */
LLVMTypeRef bits_type(LLVMTypeRef type);
LLVMValueRef constant_i32(const struct emitter *emitter, int value);
LLVMValueRef constant_integer(struct emitter *emitter, LLVMTypeRef type, unsigned long long value);
LLVMValueRef constant_real(struct emitter *emitter, LLVMTypeRef type, double value);
LLVMValueRef emit_splat(struct emitter *emitter, LLVMValueRef value, unsigned width);
/* These two take a scalar for a vector of one lane. */
LLVMValueRef emit_extract(struct emitter *emitter, LLVMValueRef vector, unsigned lane);
LLVMValueRef emit_insert(struct emitter *emitter, LLVMValueRef vector, LLVMValueRef value,
                         unsigned lane);
LLVMValueRef emit_call(struct emitter *emitter, LLVMValueRef function, unsigned count,
                       const LLVMValueRef *arguments);
/* An llvm.* intrinsic that is overloaded on the type of its first argument. */
LLVMValueRef emit_intrinsic(struct emitter *emitter, const char *name, unsigned count,
                            const LLVMValueRef *arguments);
/* A function of the back end or of the lowering passes, overloaded on all of its types. */
LLVMValueRef emit_external(struct emitter *emitter, const char *name, LLVMTypeRef result,
                           unsigned count, const LLVMValueRef *arguments);
