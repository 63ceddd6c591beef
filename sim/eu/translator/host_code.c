/*
 * Optimises a module, compiles it for this host, and links the object: its sections go end to end,
 * and it may refer only to itself, by relative addresses.
 */
#include "sim/eu/translator/host_code.h"

#include <elf.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The IR is in SSA form already; this is about folding masks and shuffles and hoisting checks. */
static const char passes[] =
    "function(adce,simplifycfg,early-cse<memssa>,instcombine<no-verify-fixpoint>,sccp,simplifycfg,"
    "loop-mssa(licm),early-cse<memssa>,instcombine<no-verify-fixpoint>,dse,adce)";

bool debug_topic(const char *topic)
{
    const char *topics = getenv("CRULLER_DEBUG");
    return topics && strstr(topics, topic);
}

static LLVMTargetMachineRef create_machine(const char *triple, bool has_avx512)
{
    char *processor = LLVMGetHostCPUName(), *host_features = LLVMGetHostCPUFeatures(), *features,
         *error;
    LLVMTargetRef target;
    if (LLVMGetTargetFromTriple(triple, &target, &error) ||
        asprintf(&features, "%s%s", host_features, has_avx512 ? "" : ",-avx512f") < 0)
        exit(EXIT_FAILURE);
    LLVMTargetMachineRef machine =
        LLVMCreateTargetMachine(target, triple, processor, features, LLVMCodeGenLevelDefault,
                                LLVMRelocPIC, LLVMCodeModelSmall);
    free(features);
    LLVMDisposeMessage(host_features);
    LLVMDisposeMessage(processor);
    return machine;
}

static bool relocate(const uint8_t *object, const Elf64_Shdr *sections, const Elf64_Shdr *table,
                     const size_t *places, uint8_t *code)
{
    const Elf64_Sym *symbols = (const Elf64_Sym *)(object + sections[table->sh_link].sh_offset);
    const Elf64_Rela *entries = (const Elf64_Rela *)(object + table->sh_offset);
    for (const Elf64_Rela *entry = entries; entry < entries + table->sh_size / sizeof *entry;
         entry++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(entry->r_info)];
        size_t place = places[table->sh_info] + entry->r_offset;
        if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE ||
            ELF64_R_TYPE(entry->r_info) != R_X86_64_PC32) {
            fprintf(stderr, "cruller-translator: the host code refers to something outside it\n");
            return false;
        }
        int32_t distance =
            (int32_t)(places[symbol->st_shndx] + symbol->st_value + entry->r_addend - place);
        memcpy(code + place, &distance, sizeof distance);
    }
    return true;
}

static void *link_object(const uint8_t *object, size_t *size)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)object;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(object + header->e_shoff);
    size_t *places = allocate(header->e_shnum, sizeof *places);

    /* LLVM writes the text first. */
    *size = 0;
    for (unsigned i = 0; i < header->e_shnum; i++) {
        if (sections[i].sh_flags & SHF_ALLOC) {
            places[i] = (*size + 63) & ~(size_t)63;
            *size = places[i] + sections[i].sh_size;
        }
    }
    uint8_t *code = allocate(*size, 1);
    for (unsigned i = 0; i < header->e_shnum; i++)
        if (sections[i].sh_flags & SHF_ALLOC)
            memcpy(code + places[i], object + sections[i].sh_offset, sections[i].sh_size);
    for (unsigned i = 0; i < header->e_shnum; i++)
        if (sections[i].sh_type == SHT_RELA &&
            !relocate(object, sections, &sections[i], places, code))
            return NULL;
    return code;
}

static LLVMMemoryBufferRef compile(LLVMTargetMachineRef machine, LLVMModuleRef module,
                                   LLVMCodeGenFileType type)
{
    LLVMMemoryBufferRef output;
    char *error;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, type, &error, &output))
        exit(EXIT_FAILURE);
    return output;
}

static void print_stages(LLVMTargetMachineRef machine, LLVMModuleRef module)
{
    LLVMModuleRef copy = LLVMCloneModule(module);
    LLVMDumpModule(copy);
    LLVMMemoryBufferRef text = compile(machine, copy, LLVMAssemblyFile);
    fwrite(LLVMGetBufferStart(text), 1, LLVMGetBufferSize(text), stderr);
    LLVMDisposeMemoryBuffer(text);
    LLVMDisposeModule(copy);
}

void *host_code_of(LLVMModuleRef module, const struct translation_request *request, size_t *size)
{
    static const char triple[] = "x86_64-pc-linux-gnu";
    if (LLVMVerifyModule(module, LLVMPrintMessageAction, NULL))
        return NULL;

    LLVMTargetMachineRef machine = create_machine(triple, request->mode.has_avx512);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMSetTarget(module, triple);
    LLVMSetModuleDataLayout(module, layout);
    if (LLVMRunPasses(module, passes, machine, options))
        exit(EXIT_FAILURE);
    if (debug_topic("translator-code"))
        print_stages(machine, module);

    LLVMMemoryBufferRef object = compile(machine, module, LLVMObjectFile);
    void *code = link_object((const uint8_t *)LLVMGetBufferStart(object), size);
    LLVMDisposeMemoryBuffer(object);
    LLVMDisposePassBuilderOptions(options);
    LLVMDisposeTargetData(layout);
    LLVMDisposeTargetMachine(machine);
    return code;
}
