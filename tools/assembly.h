/* Gen9 machine code as text, in the syntax of Intel's assembler (iga64 -p=9). */
#pragma once

#include "program_binary.h"

/* A kernel's line table, and the binary that holds its file names. It may be empty. */
struct assembly_lines {
    const struct program_header *binary;
    const struct program_line *entries;
    size_t count;
};

/*
 * Prints the code on the standard output, with labels that start with `label`. Returns NULL, or
 * what is wrong with the instruction at `*fault_offset`, having printed nothing.
 */
const char *assembly_print(const void *code, size_t size, const char *label,
                           struct assembly_lines lines, size_t *fault_offset);
