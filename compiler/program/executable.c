/*
 * The steps that see a whole program: drop what no kernel reaches, add the built-ins, check, and
 * lay out the data. The IR at that point goes into the binary, and every kernel and every later
 * variant starts from it.
 */
#include "compiler/program/executable.h"

#include "compiler/builtins/link.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/returns.h"
#include "compiler/lower/switches.h"
#include "compiler/program/bitcode.h"
#include "compiler/program/check.h"
#include "compiler/program/kernels.h"
#include "compiler/program/writer.h"

#include <llvm-c/DebugInfo.h>

static void internalize(const struct ir *ir)
{
    FOR_EACH_FUNCTION (function, ir->module)
        if (!LLVMIsDeclaration(function))
            LLVMSetLinkage(function,
                           ir_is_kernel(function) ? LLVMExternalLinkage : LLVMInternalLinkage);
    FOR_EACH_GLOBAL (global, ir->module) {
        if (!LLVMIsDeclaration(global))
            LLVMSetLinkage(global, LLVMInternalLinkage);
        /* Lists such as llvm.used are then dead like any other variable. */
        if (strncmp(ir_name(global), "llvm.", strlen("llvm.")) == 0)
            LLVMSetValueName2(global, "", 0);
    }
}

static bool complete(struct request *request, const struct ir *ir, unsigned flags)
{
    internalize(ir);
    if (!(flags & BUILD_LINE_TABLES))
        LLVMStripModuleDebugInfo(ir->module);
    FOR_EACH_FUNCTION (function, ir->module)
        if (!LLVMIsDeclaration(function))
            returns_shorten(function);
    ir_run(ir, "globaldce,function(lower-expect,lower-constant-intrinsics,sroa,early-cse,"
               "simplifycfg),globaldce");
    switches_flatten(ir);
    if (!builtins_link(request->builtins, ir->module,
                       (flags & BUILD_RELAXED_MATH ? BUILTINS_RELAXED_MATH : 0) |
                           (flags & BUILD_EXACT_DIVIDE_SQRT ? BUILTINS_EXACT_SQRT : 0))) {
        fprintf(request->log, "error: the built-in library is damaged\n");
        return false;
    }
    return check_symbols(ir, request->log) && check_calls(ir, request->log);
}

static struct kernel *list_kernels(const struct ir *ir, const struct kernel_settings *settings,
                                   size_t *count)
{
    *count = 0;
    FOR_EACH_FUNCTION (function, ir->module)
        *count += ir_is_kernel(function);
    struct kernel *kernels = resize(NULL, *count, sizeof *kernels), *next = kernels;
    FOR_EACH_FUNCTION (function, ir->module)
        if (ir_is_kernel(function))
            *next++ = (struct kernel){.settings = settings, .name = strdup(ir_name(function))};
    return kernels;
}

/* Writes the binary, or logs the kernels' errors. Releases the kernels. */
static bool finish(struct request *request, struct program_contents *contents,
                   struct kernel *kernels, size_t count)
{
    bool compiled = true;
    for (size_t i = 0; i < count; i++) {
        if (kernels[i].error)
            fprintf(request->log, "error: in kernel '%s': %s\n", kernels[i].name, kernels[i].error);
        compiled &= !kernels[i].error;
    }
    contents->kernels = kernels;
    contents->kernel_count = count;
    if (compiled)
        writer_add_binary(&request->results, contents);
    for (size_t i = 0; i < count; i++)
        kernel_release(&kernels[i]);
    return compiled;
}

bool executable_make(struct request *request, const struct kernel_settings *settings,
                     LLVMModuleRef module)
{
    struct ir ir = ir_open(module);
    struct program_contents contents = {
        .kind = PROGRAM_EXECUTABLE, .pci_id = request->header.pci_id, .flags = settings->flags};
    bool made =
        complete(request, &ir, settings->flags) && data_lay_out(&ir, &contents.data, request->log);
    LLVMDisposeBuilder(ir.builder);
    if (made) {
        size_t count;
        struct kernel *kernels = list_kernels(&ir, settings, &count);
        contents.bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
        if (count == 1)
            kernels_compile_one(kernels, module);
        else
            kernels_compile_all(kernels, count, LLVMGetBufferStart(contents.bitcode),
                                LLVMGetBufferSize(contents.bitcode), request->log);
        made = finish(request, &contents, kernels, count);
        LLVMDisposeMemoryBuffer(contents.bitcode);
        free(kernels);
    }
    free(contents.data.bytes);
    free(contents.data.relocations);
    return made;
}

bool executable_make_variant(struct request *request, const struct kernel_settings *settings,
                             const struct program_header *binary)
{
    struct kernel kernel = {.settings = settings,
                            .name = strdup(request_text(request, COMPILER_KERNEL))};
    kernels_compile_all(&kernel, 1, program_at(binary, binary->ir), binary->ir.size, request->log);
    struct program_contents contents = {
        .kind = PROGRAM_EXECUTABLE, .pci_id = request->header.pci_id, .flags = settings->flags};
    return finish(request, &contents, &kernel, 1);
}
