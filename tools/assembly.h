/* Gen9 machine code as text, in the syntax of Intel's assembler (iga64 -p=9). */
#pragma once

#include <stddef.h>

/*
 * Prints the code on the standard output, with labels that start with `label`. Returns NULL, or
 * what is wrong with the instruction at `*fault_offset`, having printed nothing.
 */
const char *assembly_print(const void *code, size_t size, const char *label, size_t *fault_offset);
