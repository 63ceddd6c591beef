/*
 * The OpenCL C built-in library, as the rest of the compiler sees it: one call that gives a body
 * to every built-in that a module declares.
 */
#pragma once

#include <llvm-c/Types.h>
#include <stdbool.h>

enum builtins_flag {
    BUILTINS_RELAXED_MATH = 1 << 0, /* -cl-fast-relaxed-math, -cl-unsafe-math-optimizations */
    BUILTINS_EXACT_SQRT = 1 << 1,   /* -cl-fp32-correctly-rounded-divide-sqrt */
};

struct builtins;

/* Maps the library. Returns NULL and sets errno on failure. It belongs to no LLVM context. */
struct builtins *builtins_open(const char *path);
void builtins_close(struct builtins *library);

/*
 * Defines each function that `module` declares, uses and the library knows, and all that those
 * need, as internal and always-inline. Other declarations are left for the caller to report. It
 * may be called again after passes that introduce calls. Returns false if the file is damaged.
 */
bool builtins_link(const struct builtins *library, LLVMModuleRef module, unsigned flags);
