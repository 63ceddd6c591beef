/* The machine IR as text, close to the syntax of Intel's assembler. Offsets count bytes. */
#include "compiler/backend/machine/machine.h"

#include <inttypes.h>

static void print_operand(FILE *stream, struct machine_operand operand)
{
    static const char *const architectural[16] = {
        [GEN_ARF_NULL >> 4] = "null",       [GEN_ARF_ADDRESS >> 4] = "a",
        [GEN_ARF_ACCUMULATOR >> 4] = "acc", [GEN_ARF_FLAG >> 4] = "f",
        [GEN_ARF_CONTROL >> 4] = "cr",      [GEN_ARF_NOTIFICATION >> 4] = "n",

    };
    fprintf(stream, " %s%s", operand.negate ? "-" : "", operand.absolute ? "(abs)" : "");
    if (operand.file == MACHINE_IMMEDIATE)
        fprintf(stream, "0x%" PRIx64, operand.bits);
    else if (operand.file == MACHINE_INDIRECT)
        fprintf(stream, "r[a0.%u]<%u>", operand.number, operand.stride);
    else if (operand.file == MACHINE_SCATTERED)
        fputs("r[a0]", stream);
    else if (operand.file == MACHINE_ARF && operand.number == GEN_ARF_NULL)
        fputs("null", stream);
    else if (operand.file == MACHINE_ARF)
        fprintf(stream, "%s%u+%u", architectural[operand.number >> 4], operand.number & 15,
                operand.offset);
    else
        fprintf(stream, "%c%u+%u<%u>", operand.file == MACHINE_GRF ? 'r' : 'v', operand.number,
                operand.offset, operand.stride);
    fprintf(stream, ":%s", gen_type_info(operand.type)->name);
}

static void print_instruction(FILE *stream, const struct machine_instruction *instruction)
{
    static const char *const conditions[] = {"", "eq", "ne", "gt", "ge", "lt", "le"};
    unsigned flag = instruction->flag;
    fputs(instruction->no_mask ? "    (W) " : "    ", stream);
    if (instruction->predicated)
        fprintf(stream, "(%sf%u.%u) ", instruction->inverted ? "~" : "", flag / 2, flag % 2);
    fputs(instruction->opcode == MACHINE_UNDEFINED ? "undefined"
          : instruction->opcode == MACHINE_GATHER  ? "gather"
          : instruction->opcode == MACHINE_SCATTER ? "scatter"
                                                   : gen_opcode_info(instruction->opcode)->mnemonic,
          stream);
    if (instruction->function)
        fprintf(stream, ".%u", instruction->function);
    fprintf(stream, "%s (%u|M%u)", instruction->saturate ? ".sat" : "", instruction->lanes,
            instruction->first_lane);
    if (instruction->condition)
        fprintf(stream, " (%s)f%u.%u", conditions[instruction->condition], flag / 2, flag % 2);
    MACHINE_FOR_OPERANDS (operand, instruction) {
        if (operand->file != MACHINE_NONE)
            print_operand(stream, *operand);
    }
    if (machine_is_send(instruction))
        fprintf(stream, " 0x%08x", instruction->descriptor);
    if (machine_has_target(instruction))
        fprintf(stream, " L%u", instruction->target);
    fputc('\n', stream);
}

void machine_print(FILE *stream, const struct machine_function *function)
{
    MACHINE_FOR_INSTRUCTIONS (instruction, function) {
        if (instruction->opcode == MACHINE_LABEL)
            fprintf(stream, "L%u:\n", instruction->target);
        else
            print_instruction(stream, instruction);
    }
}
