/* What a linked program must satisfy before its kernels are compiled. */
#pragma once

#include "compiler/llvm/module.h"

#include <stdio.h>

/* Logs each thing that is undefined or that the device lacks. */
bool check_symbols(const struct ir *ir, FILE *log);
/* Logs recursion, and kernels that inlining would make too large. */
bool check_calls(const struct ir *ir, FILE *log);
