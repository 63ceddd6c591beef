/* Compiles kernels to machine code, each in a module of its own. */
#pragma once

#include "compiler/lower/kernel.h"

/* Takes the module over. `kernel` comes with its settings and name; failure sets its error. */
void kernels_compile_one(struct kernel *kernel, LLVMModuleRef module);

/* The same for kernels that are read from bitcode, on as many cores as help. */
void kernels_compile_all(struct kernel *kernels, size_t count, const void *bitcode, size_t size,
                         FILE *log);
