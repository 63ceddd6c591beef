/* The SSA IR as text. Values are renumbered in order; `%` marks one per lane and `$` a uniform. */
#include "compiler/backend/ssa/ir.h"

#include <inttypes.h>

static const char *const type_names[] = {"u8",  "s8",  "u16", "s16", "u32",  "s32", "u64",
                                         "s64", "f16", "f32", "f64", "bool", "void"};

static void print_value(FILE *stream, const struct ir_instruction *value, const unsigned *names)
{
    fprintf(stream, "%c%u", value->uniform ? '$' : '%', names[value->number]);
}

static void print_operand(FILE *stream, const struct ir_instruction *user,
                          struct ir_operand operand, const unsigned *names)
{
    if (operand.negate)
        fputc(operand.type == IR_BOOL || ir_is_logic(user) ? '~' : '-', stream);
    if (operand.absolute)
        fputs("abs ", stream);
    if (operand.is_value) {
        print_value(stream, operand.value, names);
        if (operand.value->components > 1)
            fprintf(stream, "[%u]", operand.component);
        if (operand.offset)
            fprintf(stream, "+%u", operand.offset);
    } else if (operand.undefined) {
        fputs("undefined", stream);
    } else {
        fprintf(stream, operand.bits < 1024 ? "%" PRIu64 : "0x%" PRIx64, operand.bits);
    }
    if (operand.type != user->type)
        fprintf(stream, ":%s", type_names[operand.type]);
}

static void print_instruction(FILE *stream, const struct ir_instruction *instruction,
                              const unsigned *names)
{
    static const char *const conditions[] = {"eq", "ne", "lt", "ge", "gt", "le"};
    static const char *const spaces[] = {"surface", "global", "local", "private"};

    fputs("    ", stream);
    if (instruction->type != IR_VOID) {
        print_value(stream, instruction, names);
        fprintf(stream, ":%s", type_names[instruction->type]);
        if (instruction->components > 1)
            fprintf(stream, "x%u", instruction->components);
        fputs(" = ", stream);
    }
    fprintf(stream, "%s%s", ir_opcodes[instruction->opcode].name,
            instruction->saturate ? ".sat" : "");
    if (ir_has(instruction, IR_MESSAGE))
        fprintf(stream, ".%s", spaces[instruction->space]);
    if (ir_has(instruction, IR_MESSAGE) && instruction->space == IR_SPACE_SURFACE)
        fprintf(stream, "%u", instruction->surface);
    if (ir_is_comparison(instruction))
        fprintf(stream, ".%s", conditions[instruction->index]);
    else if (instruction->index || ir_has(instruction, IR_PRELOADED))
        fprintf(stream, " #%u", instruction->index);
    IR_FOR_SOURCES (source, instruction) {
        fputs(source == instruction->sources ? " " : ", ", stream);
        print_operand(stream, instruction, *source, names);
    }
    fputc('\n', stream);
}

void ir_print(FILE *stream, const struct ir_function *function)
{
    unsigned *names = ALLOCATE(function->context, unsigned, function->value_count);
    unsigned count = 0;
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (instruction, block)
            names[instruction->number] = instruction->type == IR_VOID ? 0 : count++;
    }
    IR_FOR_BLOCKS (block, function) {
        fprintf(stream, "b%u:%s\n", block->index, block->is_join ? " join" : "");
        IR_FOR_INSTRUCTIONS (instruction, block)
            print_instruction(stream, instruction, names);
        for (unsigned i = 0; i < block->successor_count; i++) {
            fprintf(stream, "%sb%u%s%s", i ? ", " : "    -> ", block->successors[i]->index,
                    block->edge_waits[i] ? " waiting" : "",
                    i + 1 == block->successor_count ? "\n" : "");
        }
    }
    context_release(function->context, names);
}
