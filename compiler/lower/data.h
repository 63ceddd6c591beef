/* The program's data: its constants and variables, laid out once for all kernels and variants. */
#pragma once

#include "compiler/llvm/module.h"

#include <stdio.h>

/* As struct program_header describes it. Free `bytes` and `relocations`. */
struct data {
    uint8_t *bytes;
    uint32_t stored_size, size, variable_size;
    uint32_t *relocations;
    size_t relocation_count;
};

/* Also renames each variable after its offset, which is how kernels find it later. */
bool data_lay_out(const struct ir *ir, struct data *data, FILE *log);
bool data_offset_of(LLVMValueRef variable, uint32_t *offset);
