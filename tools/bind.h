/* `cruller bind` and `cruller unbind`, called as the subcommands of commands.h are. */
#pragma once

int bind_main(int argc, char **argv);
int unbind_main(int argc, char **argv);
