/* Maps the library's file and loads stored functions from it. */
#include "compiler/builtins/archive.h"
#include "compiler/builtins/link.h"
#include "compiler/builtins/link/emitter.h"

#include <errno.h>
#include <fcntl.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct builtins {
    const struct archive_header *header;
    size_t size;
};

static bool index_is_sound(const struct builtins *library)
{
    const struct archive_header *header = library->header;
    return library->size >= sizeof(*header) &&
           memcmp(header->magic, ARCHIVE_MAGIC, sizeof(header->magic)) == 0 &&
           header->count <= (library->size - sizeof(*header)) / sizeof(*header->entries);
}

struct builtins *builtins_open(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    size_t size = lseek(file, 0, SEEK_END);
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (bytes == MAP_FAILED)
        return NULL;
    struct builtins *library = malloc(sizeof(*library));
    if (library) {
        *library = (struct builtins){bytes, size};
        if (index_is_sound(library))
            return library;
        free(library);
        errno = ENOEXEC;
    }
    munmap(bytes, size);
    return NULL;
}

void builtins_close(struct builtins *library)
{
    if (library)
        munmap((void *)library->header, library->size);
    free(library);
}

static int compare_key(const void *key, const void *entry)
{
    return strncmp(key, ((const struct archive_entry *)entry)->key, ARCHIVE_KEY_SIZE);
}

static bool link_entry(struct emitter *emitter, const struct archive_entry *entry)
{
    if ((size_t)entry->offset + entry->size > emitter->library->size)
        return false;
    LLVMMemoryBufferRef bitcode = LLVMCreateMemoryBufferWithMemoryRange(
        (const char *)emitter->library->header + entry->offset, entry->size, "", false);
    LLVMModuleRef module;
    bool failed = LLVMParseBitcodeInContext2(emitter->context, bitcode, &module);
    LLVMDisposeMemoryBuffer(bitcode);
    if (failed)
        return false;
    LLVMSetTarget(module, LLVMGetTarget(emitter->module));
    LLVMSetDataLayout(module, LLVMGetDataLayoutStr(emitter->module));
    return !LLVMLinkModules2(emitter->module, module);
}

LLVMValueRef load_stored(struct emitter *emitter, const struct signature *signature,
                         const char *prefix)
{
    char key[ARCHIVE_KEY_SIZE];
    if (!signature_key(signature, prefix, key, sizeof(key)))
        return NULL;
    const struct archive_header *header = emitter->library->header;
    const struct archive_entry *entry =
        bsearch(key, header->entries, header->count, sizeof(*entry), compare_key);
    if (!entry)
        return NULL;
    if (!LLVMGetNamedFunction(emitter->module, key) && !link_entry(emitter, entry))
        emitter->damaged = true;
    return LLVMGetNamedFunction(emitter->module, key);
}
