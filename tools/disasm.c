/* `cruller disasm`: prints the machine code of a program binary, or bare code, as assembly. */
#include <errno.h>
#include <error.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "program_binary.h"
#include "tools/assembly.h"
#include "tools/commands.h"

static const char usage[] =
    "Usage: cruller disasm [--kernel NAME] FILE\n"
    "Print Gen9 machine code as text that 'iga64 -p=9 -a' assembles.\n"
    "FILE is a program binary, or bare code as 'cruller compile --raw' writes it.\n"
    "A binary built with -g also shows where each source line starts.\n\n"
    "  --kernel NAME   print this kernel alone\n";

static const void *map_file(const char *path, size_t *size)
{
    struct stat status = {0};
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &status))
        error(EXIT_FAILURE, errno, "%s", path);
    if (!S_ISREG(status.st_mode) || !status.st_size)
        error(EXIT_FAILURE, 0, "%s: empty, or not a regular file", path);
    *size = status.st_size;
    const void *contents = mmap(NULL, *size, PROT_READ, MAP_PRIVATE, file, 0);
    if (contents == MAP_FAILED)
        error(EXIT_FAILURE, errno, "%s", path);
    close(file);
    return contents;
}

static void print_code(const char *path, const void *code, size_t size, const char *label,
                       struct assembly_lines lines)
{
    size_t offset;
    const char *fault = assembly_print(code, size, label, lines, &offset);
    if (fault)
        error(EXIT_FAILURE, 0, "%s: not Gen9 code at byte %zu: %s", path, offset, fault);
}

static void print_program(const char *path, const void *contents, size_t size, const char *wanted)
{
    const char *fault = program_binary_check(contents, size);
    if (fault)
        error(EXIT_FAILURE, 0, "%s: %s", path, fault);

    const struct program_header *binary = contents;
    bool found = false;
    for (uint32_t i = 0; i < program_kernel_count(binary); i++) {
        const struct program_kernel *kernel = &program_kernels(binary)[i];
        const char *name = program_at(binary, kernel->name);
        if (wanted && strcmp(name, wanted) != 0)
            continue;
        printf("%s// kernel %.*s: SIMD%u, %u registers, %u bytes spilled\n", found ? "\n" : "",
               (int)strcspn(name, "\r\n"), name, kernel->simd_width, kernel->register_count,
               kernel->spill_size);
        char label[16];
        snprintf(label, sizeof label, "K%u_", i);
        struct assembly_lines lines = {binary, program_at(binary, kernel->lines),
                                       PROGRAM_COUNT(kernel->lines, struct program_line)};
        print_code(path, program_at(binary, kernel->code), kernel->code.size, label, lines);
        found = true;
    }
    if (!found)
        error(EXIT_FAILURE, 0, "%s: no kernel %s", path, wanted ? wanted : "with machine code");
}

int disasm_main(int argc, char **argv)
{
    static const struct option options[] = {
        {"kernel", required_argument, NULL, 'k'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const char *kernel = NULL;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'h') {
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        }
        if (option != 'k')
            error(EXIT_USAGE, 0, "see 'cruller disasm --help'");
        kernel = optarg;
    }
    if (optind + 1 != argc)
        error(EXIT_USAGE, 0, "name one file; see 'cruller disasm --help'");

    size_t size;
    const void *contents = map_file(argv[optind], &size);
    if (kernel || program_has_magic(contents, size))
        print_program(argv[optind], contents, size, kernel);
    else
        print_code(argv[optind], contents, size, "L", (struct assembly_lines){0});
    if (fflush(stdout))
        error(EXIT_FAILURE, errno, "cannot write the assembly");
    return EXIT_SUCCESS;
}
