/*
 * Rusticl opens its libclc by a fixed path, but that package conflicts with those of other LLVM
 * versions, so it is unpacked aside. Preloaded, this leads Rusticl to the copy under LIBCLC_ROOT.
 */
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIXED_PATH "/usr/lib/clc/spirv"

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
__attribute__((visibility("default"))) int open64(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);

    char moved[PATH_MAX];
    if (!strncmp(path, FIXED_PATH, strlen(FIXED_PATH))) {
        snprintf(moved, sizeof moved, "%s%s", getenv("LIBCLC_ROOT"), path);
        path = moved;
    }
    return ((__typeof__(open64) *)dlsym(RTLD_NEXT, "open64"))(path, flags, mode);
}
