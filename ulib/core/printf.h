/* Turns the records that kernels leave in a printf buffer into text. The buffer is untrusted. */
#pragma once

#include <stdint.h>
#include <stdio.h>

/* The program's initial data, which holds its strings, and the GPU address of its copy. */
struct printf_strings {
    const char *bytes;
    size_t size;
    uint64_t address;
};

void printf_prepare(void *buffer, size_t size);
void printf_write(FILE *stream, const void *buffer, size_t size,
                  const struct printf_strings *strings);
