/* One kernel on its way to machine code: its module, and what the passes have found out so far. */
#pragma once

#include "compiler/llvm/module.h"
#include "compiler_protocol.h"
#include "program_binary.h"

#include <stdio.h>

/* Options that outlive the front end. They are stored in program_header.flags. */
enum build_flag {
    BUILD_ARGUMENT_INFO = 1 << 0,
    BUILD_FLUSH_DENORMALS = 1 << 1,
    BUILD_RELAXED_MATH = 1 << 2,
    BUILD_EXACT_DIVIDE_SQRT = 1 << 3,
    BUILD_LINE_TABLES = 1 << 4,
};

/* What all the kernels of one request share. */
struct kernel_settings {
    const struct builtins *builtins;
    unsigned flags;          /* enum build_flag */
    unsigned variant;        /* enum compiler_variant */
    unsigned original_width; /* of the kernel that a variant stands in for, else 0 */
    bool low_power;
    bool dump, time, validate; /* topics of CRULLER_DEBUG */
    const struct compiler_known_field *known;
    size_t known_count;
};

struct kernel_argument {
    struct program_argument stored; /* but for its spans */
    char *name, *type_name;
};

struct kernel_line {
    unsigned offset, line;
    char *file;
};

struct kernel {
    const struct kernel_settings *settings;
    char *name;
    struct ir ir;
    LLVMValueRef function;
    char *error; /* the first, which ends the kernel's compilation */

    unsigned group_size[3]; /* required or known, else zeros */

    bool sees_sub_groups;  /* its results may depend on their size */
    bool names_sub_groups; /* it calls their built-ins itself */

    struct program_kernel stored; /* but for its spans */
    char *attributes;
    struct kernel_argument *arguments;
    struct program_field *fields;
    struct program_surface surfaces[PROGRAM_MAX_SURFACES];
    struct program_sampler samplers[PROGRAM_MAX_SAMPLERS];
    unsigned argument_count, field_count, surface_count, sampler_count;
    uint8_t *code;
    size_t code_size;
    struct kernel_line *lines;
    size_t line_count;
};

void kernel_fail(struct kernel *kernel, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void kernel_fail_at(struct kernel *kernel, const char *what, LLVMValueRef instruction);

/* The index of one of the function's parameters. */
unsigned kernel_argument_index(const struct kernel *kernel, LLVMValueRef parameter);
/* The binding table entry for this, which is added if need be; -1 if the table is full. */
int kernel_surface(struct kernel *kernel, enum program_surface_kind kind, unsigned argument);
/* The value that the request promises for a field. */
bool kernel_knows(const struct kernel *kernel, enum program_field_kind kind, unsigned index,
                  unsigned source, unsigned size, uint64_t *value);
/* Reads a payload field at the builder's position. lower_payload gives it a place. */
LLVMValueRef kernel_field(struct kernel *kernel, LLVMTypeRef type, enum program_field_kind kind,
                          unsigned index, unsigned source);
#define KERNEL_FIELD_FUNCTION "__lower_field"

void kernel_release(struct kernel *kernel);
