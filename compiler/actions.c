/* Every action gathers one LLVM module from its inputs, then stores it or makes code of it. */
#include "compiler/actions.h"

#include "compiler/backend/context.h"
#include "compiler/frontend/source.h"
#include "compiler/frontend/spirv.h"
#include "compiler/program/bitcode.h"
#include "compiler/program/executable.h"
#include "compiler/program/writer.h"
#include "gen9/devices.h"

#include <llvm-c/Linker.h>
#include <unistd.h>

static const struct program_header *checked_binary(struct request *request,
                                                   const struct compiler_item *item)
{
    const char *problem =
        item ? program_binary_check(compiler_item_data(item), item->size) : "there is no input";
    if (problem)
        fprintf(request->log, "error: %s\n", problem);
    return problem ? NULL : compiler_item_data(item);
}

/* Exactness holds if any input asked for it; a relaxation only if all did. */
static LLVMModuleRef link_binaries(struct request *request, unsigned *flags)
{
    const unsigned relaxations = BUILD_FLUSH_DENORMALS | BUILD_RELAXED_MATH;
    unsigned any = 0, all = ~0u;
    LLVMModuleRef linked = NULL;
    const struct compiler_item *item = request_find(request, COMPILER_BINARY, NULL);
    do {
        const struct program_header *binary = checked_binary(request, item);
        LLVMModuleRef module =
            binary ? bitcode_read(request->context, program_at(binary, binary->ir), binary->ir.size)
                   : NULL;
        if (!module || (linked && LLVMLinkModules2(linked, module)))
            return NULL; /* the context owns what is left */
        linked = linked ? linked : module;
        any |= binary->flags;
        all &= binary->flags;
    } while ((item = request_find(request, COMPILER_BINARY, item)));
    *flags |= (any & ~relaxations) | (all & relaxations);
    return linked;
}

static LLVMModuleRef gather_module(struct request *request, struct options *options)
{
    if (request_find(request, COMPILER_SPIRV, NULL))
        return spirv_translate(request);
    if (!request_find(request, COMPILER_SOURCE, NULL))
        return link_binaries(request, &options->flags);

    /* If the directory is gone, relative paths find nothing from the root. */
    bool entered = chdir(request_text(request, COMPILER_DIRECTORY)) == 0;
    LLVMModuleRef module = source_compile(request, options);
    if (entered && chdir("/") < 0)
        abort();
    return module;
}

static void store_module(struct request *request, LLVMModuleRef module, enum program_kind kind,
                         unsigned flags)
{
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    struct program_contents contents = {kind, request->header.pci_id, flags, .bitcode = bitcode};
    writer_add_binary(&request->results, &contents);
    LLVMDisposeMemoryBuffer(bitcode);
}

static bool make_variant(struct request *request, struct kernel_settings *settings)
{
    const struct program_header *binary =
        checked_binary(request, request_find(request, COMPILER_BINARY, NULL));
    if (!binary)
        return false;
    struct compiler_known_field *known =
        resize(NULL, request_count(request, COMPILER_KNOWN_FIELD), sizeof *known);
    for (const struct compiler_item *item = NULL;
         (item = request_find(request, COMPILER_KNOWN_FIELD, item));)
        if (item->size == sizeof *known)
            memcpy(&known[settings->known_count++], compiler_item_data(item), sizeof *known);
    settings->known = known;
    for (uint32_t i = 0; i < program_kernel_count(binary); i++) {
        const struct program_kernel *kernel = &program_kernels(binary)[i];
        if (strcmp(program_at(binary, kernel->name), request_text(request, COMPILER_KERNEL)) == 0)
            settings->original_width = kernel->simd_width;
    }
    settings->flags = binary->flags;
    settings->variant = request->header.variant;
    bool made = executable_make_variant(request, settings, binary);
    free(known);
    return made;
}

static bool perform(struct request *request, struct options *options)
{
    const struct gen9_device *device = gen9_find_device(request->header.pci_id);
    if (!device) {
        fprintf(request->log, "error: 0x%04x is not a Gen9 GPU\n", request->header.pci_id);
        return false;
    }
    struct kernel_settings settings = {
        .builtins = request->builtins,
        .low_power = device->low_power,
        .dump = context_debugs("", "llvm"),
        .time = context_debugs("", "passes"),
        .validate = context_debugs("", "validate"),
    };
    if (request->header.action == COMPILER_VARIANT)
        return make_variant(request, &settings);

    LLVMModuleRef module = gather_module(request, options);
    if (!module)
        return false;
    if (request->header.action == COMPILER_COMPILE || options->create_library) {
        store_module(request, module, options->create_library ? PROGRAM_LIBRARY : PROGRAM_OBJECT,
                     options->flags);
        return true;
    }
    settings.flags = options->flags;
    return executable_make(request, &settings, module);
}

enum compiler_status actions_perform(struct request *request)
{
    struct options options;
    enum compiler_status status = COMPILER_INVALID_OPTIONS;
    if (options_parse(&options, request_text(request, COMPILER_OPTIONS),
                      request->header.action == COMPILER_LINK, request->log))
        status = perform(request, &options) ? COMPILER_SUCCESS : COMPILER_FAILURE;
    options_release(&options);
    return status;
}
