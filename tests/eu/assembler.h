/* Enough of iga64's syntax to write tests in, so that they need none of Intel's packages. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * Assembles lines that end with "; " or a newline into native instructions, and returns their size.
 * Labels are L0 to L63. A region may be left out: it is then packed, or scalar at size 1.
 */
size_t assemble(const char *text, uint8_t *code, size_t capacity);
