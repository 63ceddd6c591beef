/* From a module that holds one kernel to the IR that the back end accepts. */
#pragma once

#include "compiler/lower/kernel.h"

/* Sets LLVM's process-wide options. Call it once, before any other use of LLVM. */
void pipeline_initialize(void);

/* On failure it sets kernel->error. */
void pipeline_run(struct kernel *kernel);
