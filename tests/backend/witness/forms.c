/* Prints the forms of the instructions on standard input, which holds bare Gen9 code. */
#include <stdio.h>
#include <string.h>

#include "sim/isa/forms.h"

static void print_form(void *context, const char *form)
{
    (void)context;
    puts(form);
}

int main(void)
{
    unsigned char code[GEN_NATIVE_BYTES];
    size_t held = 0;
    while ((held += fread(code + held, 1, sizeof code - held, stdin))) {
        struct isa_instruction instruction = {.size = GEN_COMPACT_BYTES};
        bool is_padding = code[0] == GEN_OP_ILLEGAL;
        const char *problem = is_padding ? NULL : isa_decode(code, held, &instruction);
        if (problem || held < instruction.size) {
            fprintf(stderr, "%s\n", problem ? problem : "the code ends within an instruction");
            return 1;
        }
        if (!is_padding)
            isa_forms(&instruction, print_form, NULL);
        held -= instruction.size;
        memmove(code, code + instruction.size, held);
    }
    return 0;
}
