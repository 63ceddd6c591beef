/* Sees an integer address as a sum of terms and a constant, to tell how far apart two are. */
#pragma once

#include "compiler/llvm/module.h"

#define ADDRESS_MAX_TERMS 8

struct address {
    unsigned space;
    unsigned term_count;
    struct address_term {
        LLVMValueRef value;
        uint64_t factor;
        LLVMOpcode extension; /* how a value narrower than the address is widened, or 0 */
    } terms[ADDRESS_MAX_TERMS];
    int64_t constant;
};

/* Of a pointer as lower_pointers leaves it. */
struct address address_of(LLVMValueRef pointer);
/* Do they differ in their constants alone? */
bool address_shares_terms(const struct address *left, const struct address *right);
/* A power of two that divides the sum of the terms. */
unsigned address_term_alignment(const struct address *address);
