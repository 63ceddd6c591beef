/* The distribution's llvm-spirv does the work, as a subprocess since it aborts on bad input. */
#include "compiler/frontend/spirv.h"

#include "compiler/llvm/collections.h"
#include "compiler/llvm/module.h"
#include "compiler/program/bitcode.h"

#include <errno.h>
#include <llvm-c/Analysis.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum stream {
    INPUT,
    OUTPUT,
    ERRORS,
    STREAMS
};

#define HEADER_WORDS 5
#define OP_SPEC_CONSTANT_TRUE 48
#define OP_SPEC_CONSTANT_FALSE 49
#define OP_SPEC_CONSTANT 50
#define OP_DECORATE 71
#define DECORATION_SPEC_ID 1

/* The first instruction at or after `word` with an opcode in this range and enough words, or null.
 */
static uint32_t *find_instruction(uint32_t *word, const uint32_t *end, unsigned first,
                                  unsigned last, unsigned least_words)
{
    for (; word < end && *word >> 16 > 0 && *word >> 16 <= end - word; word += *word >> 16)
        if ((*word & 0xffff) >= first && (*word & 0xffff) <= last && *word >> 16 >= least_words)
            return word;
    return NULL;
}

static void set_default(uint32_t *start, const uint32_t *end, uint32_t result, uint64_t value)
{
    for (uint32_t *word = start;
         (word = find_instruction(word, end, OP_SPEC_CONSTANT_TRUE, OP_SPEC_CONSTANT, 3));
         word += *word >> 16) {
        if (word[2] != result)
            continue;
        if ((*word & 0xffff) != OP_SPEC_CONSTANT)
            *word = (*word & ~0xffffu) | (value ? OP_SPEC_CONSTANT_TRUE : OP_SPEC_CONSTANT_FALSE);
        else if (*word >> 16 > 3)
            memcpy(&word[3], &value, *word >> 16 > 4 ? 8 : 4);
    }
}

/* Rewrites the defaults of specialisation constants; the translator's option cannot set doubles. */
static void specialize(const struct request *request, uint32_t *start, const uint32_t *end)
{
    for (const struct compiler_item *item = NULL;
         (item = request_find(request, COMPILER_SPECIALIZATION, item));) {
        const struct compiler_specialization *constant = compiler_item_data(item);
        for (uint32_t *word = start;
             item->size == sizeof *constant &&
             (word = find_instruction(word, end, OP_DECORATE, OP_DECORATE, 4));
             word += *word >> 16)
            if (word[2] == DECORATION_SPEC_ID && word[3] == constant->id)
                set_default(start, end, word[1], constant->value);
    }
}

static bool write_module(const struct request *request, int file)
{
    const struct compiler_item *spirv = request_find(request, COMPILER_SPIRV, NULL);
    size_t count = spirv->size / sizeof(uint32_t);
    uint32_t *words = memcpy(resize(NULL, spirv->size, 1), compiler_item_data(spirv), spirv->size);
    if (count > HEADER_WORDS)
        specialize(request, words + HEADER_WORDS, words + count);
    bool written = pwrite(file, words, spirv->size, 0) == (ssize_t)spirv->size;
    free(words);
    return written;
}

static bool run_translator(struct request *request, const int streams[STREAMS])
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < STREAMS; i++)
        posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    posix_spawn_file_actions_addclosefrom_np(&actions, STREAMS);
    const char *arguments[] = {SPIRV_TRANSLATOR,
                               "-r",
                               "--spirv-target-env=CL2.0",
                               "--spirv-gen-kernel-arg-name-md",
                               "/dev/stdin",
                               "-o",
                               "-",
                               NULL};
    pid_t child;
    int status = 0;
    int error = posix_spawn(&child, SPIRV_TRANSLATOR, &actions, NULL, (char **)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error) {
        fprintf(request->log, "error: cannot run " SPIRV_TRANSLATOR ": %s\n", strerror(error));
        request->cacheable = false;
        return false;
    }
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status) {
        char reason[512] = "";
        if (pread(streams[ERRORS], reason, sizeof reason - 1, 0) <= 0)
            strcpy(reason, "the translator crashed on it");
        fprintf(request->log, "error: the SPIR-V module is invalid: %.*s\n",
                (int)strcspn(reason, "\n"), reason);
    }
    return status == 0;
}

static LLVMModuleRef read_module(struct request *request, int file)
{
    size_t size = lseek(file, 0, SEEK_END);
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED)
        return NULL;
    LLVMModuleRef module = bitcode_read(request->context, bytes, size);
    munmap(bytes, size);
    char *problem = NULL;
    if (module && LLVMVerifyModule(module, LLVMReturnStatusAction, &problem)) {
        fprintf(request->log, "error: the SPIR-V module is invalid: %.500s\n", problem);
        module = NULL;
    } else if (module && strncmp(LLVMGetTarget(module), "spir64", strlen("spir64")) != 0) {
        fprintf(request->log, "error: the SPIR-V module must use Physical64 addressing\n");
        module = NULL;
    }
    LLVMDisposeMessage(problem);
    return module;
}

LLVMModuleRef spirv_translate(struct request *request)
{
    int streams[STREAMS];
    bool ready = true;
    for (int i = 0; i < STREAMS; i++)
        ready &= (streams[i] = memfd_create("spirv", MFD_CLOEXEC)) >= 0;
    ready = ready && write_module(request, streams[INPUT]);
    if (!ready)
        fprintf(request->log, "error: cannot hand the SPIR-V module over: %s\n", strerror(errno));
    LLVMModuleRef module =
        ready && run_translator(request, streams) ? read_module(request, streams[OUTPUT]) : NULL;
    for (int i = 0; i < STREAMS; i++)
        close(streams[i]);
    return module;
}
