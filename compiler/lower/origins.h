/* Where each pointer of a kernel can point, found by following it back to its source. */
#pragma once

#include "compiler/llvm/collections.h"
#include "compiler/lower/kernel.h"

/*
 * A pointer's 64 bits are the same in every address space: null is 0, a global pointer is its GPU
 * address, and the others are an offset under one of these values of the top three bits.
 */
#define POINTER_TAG_SHIFT 61
#define POINTER_TAG_PRIVATE 1
#define POINTER_TAG_LOCAL 2

enum memory {
    MEMORY_PRIVATE = 1 << 0,
    MEMORY_LOCAL = 1 << 1,
    MEMORY_GLOBAL = 1 << 2, /* constant memory too */
};

/* The buffer behind a global pointer, where that is not one argument's index. */
#define BUFFER_SEVERAL 0xfffc /* one of the known buffers */
#define BUFFER_PRINTF 0xfffd
#define BUFFER_DATA 0xfffe    /* the program's */
#define BUFFER_UNKNOWN 0xffff /* it was loaded, or made from an integer */

struct origin {
    uint8_t memories; /* enum memory; none for a pointer that is always null or undefined */
    bool may_be_null;
    uint16_t buffer; /* with MEMORY_GLOBAL */
};

struct origins {
    const struct kernel *kernel;
    struct value_map found;
};

struct origins origins_find(const struct kernel *kernel);
struct origin origin_of(const struct origins *origins, LLVMValueRef pointer);
void origins_release(struct origins *origins);

/* The operand that a load, store, atomic or block intrinsic goes through, or -1. */
int origin_accessed_operand(LLVMValueRef instruction);
/* The memory that a call to to_global, to_local or to_private asks for, or 0. */
enum memory origin_asked_memory(LLVMValueRef instruction);
