/* The subcommands of `cruller`. Each reads arguments from argv[1] on, and returns its status. */
#pragma once

#define EXIT_USAGE 2

int run_main(int argc, char **argv);
int disasm_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
int compile_main(int argc, char **argv);
int profile_main(int argc, char **argv);
int bind_main(int argc, char **argv);
int unbind_main(int argc, char **argv);
