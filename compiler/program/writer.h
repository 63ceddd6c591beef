/* Writes the format of program_binary.h. */
#pragma once

#include "compiler/lower/data.h"
#include "compiler/lower/kernel.h"

struct program_contents {
    enum program_kind kind;
    unsigned pci_id, flags;
    LLVMMemoryBufferRef bitcode; /* or null */
    struct data data;
    const struct kernel *kernels;
    size_t kernel_count;
};

/* Adds the binary to a message as a COMPILER_BINARY item. */
void writer_add_binary(struct compiler_message *message, const struct program_contents *contents);
