/* The subcommands of `cruller`. Each takes its arguments from argv[1], and returns the exit status.
 */
#pragma once

#define EXIT_USAGE 2

int run_main(int argc, char **argv);
int disasm_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
int compile_main(int argc, char **argv);
int profile_main(int argc, char **argv);
