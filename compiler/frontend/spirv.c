/* The distribution's llvm-spirv does the work, as a subprocess since it aborts on bad input. */
#include "compiler/frontend/spirv.h"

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

static bool write_module(const struct request *request, int file)
{
    const struct compiler_item *spirv = request_find(request, COMPILER_SPIRV, NULL);
    return pwrite(file, compiler_item_data(spirv), spirv->size, 0) == (ssize_t)spirv->size;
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
