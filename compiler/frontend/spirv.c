/* The distribution's llvm-spirv does the work, as a subprocess since it aborts on bad input. */
#include "compiler/frontend/spirv.h"

#include "compiler/lower/ir.h"
#include "compiler/program/bitcode.h"

#include <errno.h>
#include <inttypes.h>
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

/* The option that sets specialisation constants; their types matter only for their sizes. */
static char *specialization_option(const struct request *request)
{
    char *option;
    size_t size;
    FILE *out = open_memstream(&option, &size);
    fputs("--spec-const=", out);
    for (const struct compiler_item *item = NULL;
         (item = request_find(request, COMPILER_SPECIALIZATION, item));) {
        const struct compiler_specialization *constant = compiler_item_data(item);
        if (item->size == sizeof *constant)
            fprintf(out, "%u:i%u:%" PRIu64 " ", constant->id, 8 * constant->size, constant->value);
    }
    fclose(out);
    return option;
}

static bool run_translator(struct request *request, const int streams[STREAMS])
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < STREAMS; i++)
        posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    posix_spawn_file_actions_addclosefrom_np(&actions, STREAMS);
    char *constants = specialization_option(request);
    const char *arguments[] = {SPIRV_TRANSLATOR,
                               "-r",
                               "--spirv-target-env=CL2.0",
                               "--spirv-gen-kernel-arg-name-md",
                               "/dev/stdin",
                               "-o",
                               "-",
                               request_find(request, COMPILER_SPECIALIZATION, NULL) ? constants
                                                                                    : NULL,
                               NULL};
    pid_t child;
    int status = 0;
    int error = posix_spawn(&child, SPIRV_TRANSLATOR, &actions, NULL, (char **)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    free(constants);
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
    const struct compiler_item *spirv = request_find(request, COMPILER_SPIRV, NULL);
    int streams[STREAMS];
    bool ready = true;
    for (int i = 0; i < STREAMS; i++)
        ready &= (streams[i] = memfd_create("spirv", MFD_CLOEXEC)) >= 0;
    ready = ready && pwrite(streams[INPUT], compiler_item_data(spirv), spirv->size, 0) ==
                         (ssize_t)spirv->size;
    if (!ready)
        fprintf(request->log, "error: cannot hand the SPIR-V module over: %s\n", strerror(errno));
    LLVMModuleRef module =
        ready && run_translator(request, streams) ? read_module(request, streams[OUTPUT]) : NULL;
    for (int i = 0; i < STREAMS; i++)
        close(streams[i]);
    return module;
}
