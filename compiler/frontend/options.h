/* The option strings of clBuildProgram, clCompileProgram and clLinkProgram. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

struct options {
    unsigned flags; /* enum build_flag */
    bool create_library;
    const char **clang_arguments;
    size_t clang_argument_count;
    char *words; /* what the arguments point into */
};

/* Returns false, with the reason in the log, for invalid options. Release them either way. */
bool options_parse(struct options *options, const char *text, bool linking, FILE *log);
void options_release(struct options *options);
