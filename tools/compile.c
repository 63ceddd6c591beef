/* cruller compile: builds OpenCL C or SPIR-V into a program binary, with no GPU. */
#include "compiler_protocol.h"
#include "host/helper_process.h"
#include "program_binary.h"
#include "tools/commands.h"
#include "tools/launch.h"

#include <err.h>
#include <getopt.h>

#define DEFAULT_PCI_ID 0x5912
#define SPIRV_MAGIC "\x03\x02\x23\x07"

static const char usage[] =
    "Usage: cruller compile FILE [OPTION...]\n"
    "Build OpenCL C or SPIR-V, with no GPU. A FILE of - is the standard input.\n"
    "With neither -o nor --raw, FILE is only checked.\n\n"
    "  -o, --output BINARY  write a binary for clCreateProgramWithBinary\n"
    "  --raw DIR            write each kernel's bare machine code as DIR/KERNEL.bin\n"
    "  -D, -U, -I, -W..., -w, -g, -cl-...\n"
    "                       build options, as for clBuildProgram\n"
    "  --options STRING     build options, in one string\n"
    "  --pci-id ID          the GPU to compile for (default 0x5912)\n"
    "  -v, --verbose        print each kernel's SIMD width and sizes\n";

struct choices {
    const char *input, *output, *raw_directory;
    char *options;
    size_t options_size;
    uint32_t pci_id;
    bool verbose;
};

static uint32_t parse_pci_id(const char *text)
{
    char *end;
    unsigned long id = strtoul(text, &end, 16);
    if (end == text || *end || id > UINT16_MAX)
        errx(EXIT_USAGE, "'%s' is not a PCI id, like %#x", text, DEFAULT_PCI_ID);
    return (uint32_t)id;
}

/* Writes it as one word of a string of build options. */
static void add_build_option(FILE *options, int letter, const char *rest)
{
    fprintf(options, "-%c", letter);
    for (; rest && *rest; rest++)
        fprintf(options, "%s%c", *rest == ' ' || *rest == '"' ? "\\" : "", *rest);
    fputc('\n', options);
}

static void parse_choices(struct choices *choices, int argc, char **argv)
{
    static const struct option long_options[] = {
        {"options", required_argument, NULL, 'p'},
        {"output", required_argument, NULL, 'o'},
        {"raw", required_argument, NULL, 'r'},
        {"pci-id", required_argument, NULL, 'i'},
        {"verbose", no_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    *choices = (struct choices){.pci_id = DEFAULT_PCI_ID};
    FILE *options = open_memstream(&choices->options, &choices->options_size);
    if (!options)
        err(EXIT_FAILURE, "cannot gather the options");
    for (int option;
         (option = getopt_long(argc, argv, "o:vhD:U:I:W:c:wg", long_options, NULL)) != -1;) {
        if (option == 'p')
            fprintf(options, "%s\n", optarg);
        else if (option == 'o')
            choices->output = optarg;
        else if (option == 'r')
            choices->raw_directory = optarg;
        else if (option == 'i')
            choices->pci_id = parse_pci_id(optarg);
        else if (option == 'v')
            choices->verbose = true;
        else if (option == 'h')
            exit(fputs(usage, stdout) < 0);
        else if (option == '?')
            errx(EXIT_USAGE, "see 'cruller compile --help'");
        else
            add_build_option(options, option, optarg);
    }
    if (fclose(options))
        err(EXIT_FAILURE, "cannot gather the options");
    if (optind + 1 != argc)
        errx(EXIT_USAGE, "name one file; see 'cruller compile --help'");
    choices->input = strcmp(argv[optind], "-") == 0 ? "/dev/stdin" : argv[optind];
}

static void add_input(struct compiler_message *request, const char *path)
{
    char *bytes, block[BUFSIZ];
    size_t size, count;
    FILE *file = strcmp(path, "/dev/stdin") == 0 ? stdin : fopen(path, "rb");
    FILE *all = open_memstream(&bytes, &size);
    while (file && all && ftell(all) <= COMPILER_MAX_MESSAGE_SIZE &&
           (count = fread(block, 1, sizeof block, file)) > 0)
        fwrite(block, 1, count, all);
    if (!file || !all || ferror(file) || fclose(all))
        err(EXIT_FAILURE, "%s", path);
    if (file != stdin)
        fclose(file);
    if (program_has_magic(bytes, size))
        errx(EXIT_FAILURE, "%s is a program binary already; 'cruller disasm' reads it", path);
    bool is_spirv = strncmp(bytes, SPIRV_MAGIC, strlen(SPIRV_MAGIC)) == 0;
    compiler_message_add(request, is_spirv ? COMPILER_SPIRV : COMPILER_SOURCE, bytes, size);
    compiler_message_add(request, COMPILER_SOURCE_NAME, path, strlen(path));
    free(bytes);
}

static void *ask_compiler(const struct choices *choices, size_t *size)
{
    struct compiler_message request = {0};
    struct compiler_request header = {.action = COMPILER_BUILD, .pci_id = choices->pci_id};
    char directory[PATH_MAX];
    compiler_message_add(&request, COMPILER_REQUEST, &header, sizeof header);
    compiler_message_add(&request, COMPILER_OPTIONS, choices->options, choices->options_size);
    if (getcwd(directory, sizeof directory))
        compiler_message_add(&request, COMPILER_DIRECTORY, directory, strlen(directory));
    add_input(&request, choices->input);
    if (request.failed)
        errx(EXIT_FAILURE, "%s is too large", choices->input);

    struct helper_process helper = {0};
    char *path = launch_library_path(COMPILER_PROGRAM);
    void *reply = NULL;
    int error = helper_call(&helper, path, true, &(struct iovec){request.bytes, request.size}, 1,
                            &reply, size);
    if (error)
        errx(EXIT_FAILURE, "%s: %s", path,
             error == -EPIPE ? "it ended without an answer" : strerror(-error));
    helper_stop(&helper);
    free(path);
    free(request.bytes);
    return reply;
}

static void write_file(const char *path, const void *bytes, size_t size, const char *input)
{
    struct stat from, to;
    if (!stat(input, &from) && !stat(path, &to) && S_ISREG(to.st_mode) &&
        from.st_dev == to.st_dev && from.st_ino == to.st_ino)
        errx(EXIT_FAILURE, "%s: the output would overwrite the input", path);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file))
        err(EXIT_FAILURE, "%s", path);
}

static void write_raw(const struct program_header *binary, const struct program_kernel *kernel,
                      const struct choices *choices)
{
    const char *directory = choices->raw_directory;
    const char *name = program_at(binary, kernel->name);
    char *path;
    if (strchr(name, '/'))
        errx(EXIT_FAILURE, "the kernel name '%s' cannot name a file", name);
    if ((mkdir(directory, 0777) < 0 && errno != EEXIST) ||
        asprintf(&path, "%s/%s.bin", directory, name) < 0)
        err(EXIT_FAILURE, "%s", directory);
    write_file(path, program_at(binary, kernel->code), kernel->code.size, choices->input);
    free(path);
}

static void deliver(const struct choices *choices, const struct program_header *binary)
{
    if (choices->output)
        write_file(choices->output, binary, binary->size, choices->input);
    for (uint32_t i = 0; i < program_kernel_count(binary); i++) {
        const struct program_kernel *kernel = &program_kernels(binary)[i];
        if (choices->verbose)
            printf("%s: SIMD%u, %u bytes of code, %u spilled, %u private, %u local\n",
                   (const char *)program_at(binary, kernel->name), kernel->simd_width,
                   kernel->code.size, kernel->spill_size, kernel->private_size, kernel->local_size);
        if (choices->raw_directory)
            write_raw(binary, kernel, choices);
    }
}

int compile_main(int argc, char **argv)
{
    struct choices choices;
    parse_choices(&choices, argc, argv);
    size_t size = 0;
    void *reply = ask_compiler(&choices, &size);
    const struct compiler_item *log = compiler_message_find(reply, size, COMPILER_LOG, NULL);
    const struct compiler_item *binary = compiler_message_find(reply, size, COMPILER_BINARY, NULL);
    if (log)
        fputs(compiler_item_data(log), stderr);
    if (binary)
        deliver(&choices, compiler_item_data(binary));
    free(reply);
    free(choices.options);
    return binary ? EXIT_SUCCESS : EXIT_FAILURE;
}
