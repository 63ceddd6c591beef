/*
 * Build tool: `pack MODULE ARCHIVE` splits an LLVM module into one entry per external function and
 * writes the archive.
 */
#include "compiler/builtins/archive.h"
#include "compiler/builtins/signature.h"

#include <err.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Linker.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ENTRIES 2048

struct packed {
    struct archive_entry entry;
    LLVMMemoryBufferRef bitcode;
};

static struct packed packed[MAX_ENTRIES];
static size_t packed_count;

static int compare_packed(const void *left, const void *right)
{
    return strcmp(((const struct packed *)left)->entry.key,
                  ((const struct packed *)right)->entry.key);
}

/* Nothing links entries with each other, so one may call only what later stages provide. */
static void seal(LLVMModuleRef module, const char *key)
{
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function)) {
        size_t length;
        const char *name = LLVMGetValueName2(function, &length);
        if (!LLVMIsDeclaration(function))
            LLVMSetLinkage(function, strcmp(name, key) ? LLVMInternalLinkage : LLVMExternalLinkage);
        else if (!LLVMGetIntrinsicID(function) && !strstr(name, "__gen_") &&
                 !strstr(name, "__lower_") && !strstr(name, "__to_"))
            errx(EXIT_FAILURE, "%s calls %s, which the library does not define", key, name);
    }
}

/* Linking `whole` into a module that only declares the function brings in just what it needs. */
static void pack_function(LLVMMemoryBufferRef whole, LLVMValueRef function)
{
    if (packed_count == MAX_ENTRIES)
        errx(EXIT_FAILURE, "more than %d functions", MAX_ENTRIES);
    char *key = packed[packed_count].entry.key;
    size_t length;
    const char *symbol = LLVMGetValueName2(function, &length);
    struct signature signature;
    memset(key, 0, ARCHIVE_KEY_SIZE);
    if (!signature_parse(&signature, symbol) ||
        !signature_key(&signature, "", key, ARCHIVE_KEY_SIZE))
        errx(EXIT_FAILURE, "cannot make a key for %s", symbol);

    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("", context), source;
    LLVMAddFunction(module, symbol, LLVMGlobalGetValueType(function));
    LLVMMemoryBufferRef view = LLVMCreateMemoryBufferWithMemoryRange(
        LLVMGetBufferStart(whole), LLVMGetBufferSize(whole), "", false);
    if (LLVMGetBitcodeModuleInContext2(context, view, &source) || LLVMLinkModules2(module, source))
        errx(EXIT_FAILURE, "cannot extract %s", symbol);
    LLVMSetValueName2(LLVMGetNamedFunction(module, symbol), key, strlen(key));
    seal(module, key);
    packed[packed_count++].bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    LLVMDisposeModule(module);
}

static void pack_file(const char *path)
{
    LLVMContextRef context = LLVMContextCreate();
    LLVMMemoryBufferRef text;
    LLVMModuleRef module;
    char *message;
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &text, &message) ||
        LLVMParseIRInContext(context, text, &module, &message))
        errx(EXIT_FAILURE, "%s: %s", path, message);

    /* Entries that share a table then share one copy of it in a program, too. */
    for (LLVMValueRef table = LLVMGetFirstGlobal(module); table; table = LLVMGetNextGlobal(table))
        LLVMSetLinkage(table, LLVMLinkOnceODRLinkage);
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function) && LLVMGetLinkage(function) != LLVMInternalLinkage)
            LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);

    LLVMMemoryBufferRef whole = LLVMWriteBitcodeToMemoryBuffer(module);
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        if (LLVMGetLinkage(function) == LLVMLinkOnceODRLinkage)
            pack_function(whole, function);
    LLVMDisposeMemoryBuffer(whole);
    LLVMContextDispose(context);
}

static void write_archive(const char *path)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        err(EXIT_FAILURE, "%s", path);
    struct archive_header header = {.count = packed_count};
    memcpy(header.magic, ARCHIVE_MAGIC, sizeof(header.magic));
    fwrite(&header, sizeof(header), 1, file);
    size_t offset = sizeof(header) + packed_count * sizeof(*header.entries);
    for (size_t i = 0; i < packed_count; i++) {
        packed[i].entry.offset = offset;
        packed[i].entry.size = LLVMGetBufferSize(packed[i].bitcode);
        offset += packed[i].entry.size;
        fwrite(&packed[i].entry, sizeof(packed[i].entry), 1, file);
    }
    for (size_t i = 0; i < packed_count; i++)
        fwrite(LLVMGetBufferStart(packed[i].bitcode), packed[i].entry.size, 1, file);
    if (ferror(file) || fclose(file) != 0)
        err(EXIT_FAILURE, "%s", path);
}

int main(int count, char **arguments)
{
    if (count != 3)
        errx(EXIT_FAILURE, "usage: pack MODULE ARCHIVE");
    pack_file(arguments[1]);
    qsort(packed, packed_count, sizeof(*packed), compare_packed);
    write_archive(arguments[2]);
    return EXIT_SUCCESS;
}
