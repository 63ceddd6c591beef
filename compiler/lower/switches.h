/* A pass over whole programs, which runs before inlining multiplies what it removes. */
#pragma once

#include "compiler/llvm/module.h"

void switches_flatten(const struct ir *ir);
