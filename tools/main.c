/* The `cruller` command: hands over to a subcommand. */
#include <errno.h>
#include <error.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/commands.h"

static const struct command {
    const char *name;
    int (*main)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"run", run_main, "run a program on the GPU, or else on the simulator"},
    {"compile", compile_main, "build OpenCL C or SPIR-V into a program binary"},
    {"disasm", disasm_main, "print machine code as assembly"},
    {"profile", profile_main, "time the kernels and transfers of a program"},
    {"doctor", doctor_main, "explain why there is no device, and run a self-test"},
    {"bind", bind_main, "give the GPU to cruller.ko"},
    {"unbind", unbind_main, "give the GPU back to i915"},
    {0},
};

static void print_usage(FILE *stream)
{
    fputs("Usage: cruller COMMAND [ARGUMENT...]\n"
          "Tools of Cruller, an OpenCL driver for Intel Gen9 GPUs.\n\n",
          stream);
    for (const struct command *command = commands; command->name; command++)
        fprintf(stream, "  %-9s%s\n", command->name, command->summary);
    fputs("\nEach command takes --help and --version.\n", stream);
}

static int print_version(void)
{
    puts("cruller " CRULLER_VERSION);
    return EXIT_SUCCESS;
}

static int run_command(const struct command *command, int argc, char **argv)
{
    if (argc > 1 && !strcmp(argv[1], "--version"))
        return print_version();
    /* What getopt puts before its messages. */
    argv[0] = program_invocation_name;
    return command->main(argc, argv);
}

int main(int argc, char **argv)
{
    /* What `error` puts before each message; `err` uses the short name already. */
    program_invocation_name = program_invocation_short_name;
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (!strcmp(argv[1], "help") && argc > 2) {
        static char help[] = "--help";
        argv[1] = argv[2];
        argv[2] = help;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (!strcmp(argv[1], "--version"))
        return print_version();
    for (const struct command *command = commands; command->name; command++)
        if (!strcmp(argv[1], command->name))
            return run_command(command, argc - 1, argv + 1);
    error(0, 0, "no command '%s'; see 'cruller --help'", argv[1]);
    return EXIT_USAGE;
}
