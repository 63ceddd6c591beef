/* Clang, behind a C interface. */
#pragma once

#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A file that exists only in memory. Its text is followed by a zero. */
struct clang_file {
    const char *path, *text;
    size_t size;
};

struct clang_job {
    const char *const *arguments; /* of `clang -cc1`, the input's path among them */
    size_t argument_count;
    const struct clang_file *files;
    size_t file_count;
    /* Told the absolute path of each real file that Clang looks for, before it looks. */
    void (*depend)(void *user, const char *path);
    void *user;
    LLVMContextRef context;
    FILE *log;
    bool read_clock; /* set if the source used __DATE__, __TIME__ or __TIMESTAMP__ */
};

/* Returns null, with the reason in the log, on failure. */
LLVMModuleRef clang_compile(struct clang_job *job);

#ifdef __cplusplus
}
#endif
