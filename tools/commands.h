/* The subcommands of `cruller`. Each takes its own name as argv[0] and returns the exit status. */
#pragma once

#define EXIT_USAGE 2

int run_main(int argc, char **argv);
int disasm_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
int compile_main(int argc, char **argv);
int profile_main(int argc, char **argv);
