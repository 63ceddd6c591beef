#include "tools/assembly.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "sim/isa/decode.h"

/* Each table has an entry for every value of its field; reserved ones are null. */
static const char *const architecture_registers[16] = {
    "null", "a", "acc", "f", "ce", "msg", "sp", "sr", "cr", "n", "ip", "tdr", "tm"};
static const char *const conditions[16] = {NULL, "eq", "ne", "gt", "ge",
                                           "lt", "le", NULL, "ov", "un"};
static const char *const predicates[16] = {"",        "",        ".anyv",   ".allv",  ".any2h",
                                           ".all2h",  ".any4h",  ".all4h",  ".any8h", ".all8h",
                                           ".any16h", ".all16h", ".any32h", ".all32h"};
static const char *const math_functions[16] = {NULL,   "inv",  "log",  "exp",  "sqt", "rsqt",
                                               "sin",  "cos",  NULL,   "fdiv", "pow", "idiv",
                                               "iqot", "irem", "invm", "rsqtm"};

#define SWIZZLE_XYXY 0x44
#define SWIZZLE_ZWZW 0xee

static const char *name_in(const char *const table[16], unsigned value)
{
    return table[value % 16] ? table[value % 16] : "reserved";
}

static enum gen_format format_of(const struct isa_instruction *instruction)
{
    return gen_opcode_info(instruction->opcode)->format;
}

static bool has_label(const struct isa_instruction *instruction)
{
    return format_of(instruction) >= GEN_FORMAT_JUMP && instruction->source_count == 0;
}

/* The syntax has no Align16: it writes the scalar idioms of three-source instructions as scalars.
 */
static void rewrite_ternary_scalars(struct isa_instruction *instruction)
{
    struct isa_operand *destination = &instruction->destination;
    if (destination->swizzle && destination->swizzle != 0xf) {
        unsigned size = gen_type_size(destination->type);
        instruction->execution_size = 1;
        destination->subregister += __builtin_ctz(destination->swizzle) * (size > 4 ? 4 : size);
    }
    for (struct isa_operand *source = instruction->sources; source < instruction->sources + 3;
         source++) {
        if (source->swizzle == SWIZZLE_XYXY || source->swizzle == SWIZZLE_ZWZW) {
            source->subregister += source->swizzle == SWIZZLE_ZWZW ? 8 : 0;
            source->stride = 0;
        }
    }
}

static void print_register(const struct isa_operand *operand, bool with_subregister)
{
    unsigned kind = operand->number & 0xf0;
    if (operand->indirect) {
        printf("r[a0.%u,%d]", operand->address_register, operand->address_offset);
        return;
    }
    if (operand->file == GEN_FILE_GRF) {
        printf("r%u", operand->number);
    } else if (kind == GEN_ARF_NULL || kind == GEN_ARF_IP || kind == GEN_ARF_CHANNEL_ENABLE) {
        fputs(name_in(architecture_registers, kind >> 4), stdout);
        return;
    } else {
        printf("%s%u", name_in(architecture_registers, kind >> 4), operand->number & 0xf);
    }
    if (with_subregister)
        printf(".%u", operand->subregister / gen_type_size(operand->type));
}

static void print_region(const struct isa_instruction *instruction,
                         const struct isa_operand *operand)
{
    if (operand == &instruction->destination)
        printf("<%u>", instruction->align16 ? 1 : operand->stride);
    else if (format_of(instruction) == GEN_FORMAT_TERNARY && operand == &instruction->sources[2])
        printf("<%u>", operand->stride);
    else if (format_of(instruction) == GEN_FORMAT_TERNARY)
        printf("<%u;%u>", 2 * operand->stride, operand->stride);
    else if (operand->address_per_row)
        printf("<%u,%u>", operand->width, operand->stride);
    else
        printf("<%u;%u,%u>", operand->vertical_stride, operand->width, operand->stride);
}

static void print_operand(const struct isa_instruction *instruction,
                          const struct isa_operand *operand)
{
    bool bitwise = instruction->opcode >= GEN_OP_NOT && instruction->opcode <= GEN_OP_XOR;
    printf("  %s%s", !operand->negate ? "" : bitwise ? "~" : "-", operand->absolute ? "(abs)" : "");
    if (operand->file == GEN_FILE_IMMEDIATE) {
        printf("0x%" PRIX64, operand->immediate);
    } else if (isa_is_macro(instruction)) {
        print_register(operand, false);
        if (operand->macro_accumulator == GEN_NO_MACRO_ACCUMULATOR)
            fputs(".nomme", stdout);
        else
            printf(".mme%u", operand->macro_accumulator);
    } else if (isa_is_send(instruction)) {
        print_register(operand, false);
        if (operand != &instruction->destination && format_of(instruction) == GEN_FORMAT_SPLIT_SEND)
            return;
    } else {
        print_register(operand, true);
        if (format_of(instruction) >= GEN_FORMAT_JUMP || instruction->opcode == GEN_OP_RET)
            return;
        print_region(instruction, operand);
    }
    printf(":%s", gen_type_info(operand->type)->name);
}

static void print_descriptors(const struct isa_instruction *instruction)
{
    if (instruction->send.extended_in_register)
        printf("  a0.%u", instruction->send.extended_register);
    else
        printf("  0x%X", instruction->send.extended_descriptor);
    if (instruction->send.descriptor_in_register)
        fputs("  a0.0", stdout);
    else
        printf("  0x%08X", instruction->send.descriptor);
}

static void print_predicate(const struct isa_instruction *instruction)
{
    char text[24] = "";
    if (instruction->predicate)
        snprintf(text, sizeof text, "(%s%sf%u.%u%s)", instruction->no_mask ? "W&" : "",
                 instruction->predicate_invert ? "~" : "", instruction->flag / 2 % 2,
                 instruction->flag % 2, name_in(predicates, instruction->predicate));
    printf("%-9s ", instruction->no_mask && !instruction->predicate ? "(W)" : text);
}

static void print_options(const struct isa_instruction *instruction)
{
    const struct {
        bool set;
        const char *name;
    } options[] = {
        {instruction->accumulator_write, "AccWrEn"},
        {instruction->thread_control == GEN_THREAD_ATOMIC, "Atomic"},
        {instruction->thread_control == GEN_THREAD_SWITCH, "Switch"},
        {instruction->no_dependency_check, "NoDDChk"},
        {instruction->no_dependency_clear, "NoDDClr"},
        {instruction->breakpoint, "Breakpoint"},
        {instruction->send.end_of_thread, "EOT"},
        {instruction->size == GEN_COMPACT_BYTES, "Compacted"},
    };
    bool any = false;
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        if (options[i].set) {
            printf("%s%s", any ? "," : "  {", options[i].name);
            any = true;
        }
    }
    puts(any ? "}" : "");
}

static void print_instruction(struct isa_instruction *instruction, const char *label, size_t offset)
{
    enum gen_opcode opcode = instruction->opcode;
    if (format_of(instruction) == GEN_FORMAT_TERNARY && !isa_is_macro(instruction))
        rewrite_ternary_scalars(instruction);

    print_predicate(instruction);
    fputs(gen_opcode_info(opcode)->mnemonic, stdout);
    if (opcode == GEN_OP_MATH)
        printf(".%s", name_in(math_functions, instruction->math));
    if (instruction->branch_control && opcode != GEN_OP_WHILE)
        fputs(".b", stdout);
    if (format_of(instruction) != GEN_FORMAT_NULLARY && opcode != GEN_OP_JMPI &&
        opcode != GEN_OP_WAIT)
        printf(" (%u|M%u)", instruction->execution_size, instruction->first_channel);
    if (instruction->condition || instruction->math >= GEN_MATH_INVM)
        printf(" (%s)f%u.%u",
               instruction->condition ? name_in(conditions, instruction->condition) : "eo",
               instruction->flag / 2, instruction->flag % 2);

    if (instruction->saturate)
        fputs("  (sat)", stdout);
    if (instruction->has_destination && opcode != GEN_OP_WAIT && opcode != GEN_OP_RET)
        print_operand(instruction, &instruction->destination);
    for (unsigned i = 0; i < instruction->source_count; i++)
        print_operand(instruction, &instruction->sources[i]);
    if (isa_is_send(instruction))
        print_descriptors(instruction);
    if (has_label(instruction))
        printf("  %s%zu", label, offset + instruction->jip);
    if (format_of(instruction) == GEN_FORMAT_TWO_JUMPS)
        printf("  %s%zu", label, offset + instruction->uip);
    print_options(instruction);
}

/* Marks the jump targets, one flag for each byte of code and one for its end. */
static const char *find_targets(const char *code, size_t size, bool *targets, size_t *offset)
{
    struct isa_instruction instruction;
    for (*offset = 0; *offset < size; *offset += instruction.size) {
        const char *fault = isa_decode(code + *offset, size - *offset, &instruction);
        if (fault)
            return fault;
        size_t jump = *offset + instruction.jip, reunion = *offset + instruction.uip;
        if (jump > size || reunion > size)
            return "a jump leaves the code";
        targets[jump] |= has_label(&instruction);
        targets[reunion] |= format_of(&instruction) == GEN_FORMAT_TWO_JUMPS;
    }
    return NULL;
}

/* Takes the entries up to this offset off the table, and prints each as a comment. */
static void print_lines(struct assembly_lines *lines, size_t offset)
{
    for (; lines->count && lines->entries->offset <= offset; lines->count--, lines->entries++) {
        const char *file = program_at(lines->binary, lines->entries->file);
        if (lines->entries->line)
            printf("// %.*s:%u\n", (int)strcspn(file, "\r\n"), file, lines->entries->line);
    }
}

const char *assembly_print(const void *code, size_t size, const char *label,
                           struct assembly_lines lines, size_t *fault_offset)
{
    *fault_offset = 0;
    bool *targets = calloc(size + 1, sizeof *targets);
    const char *fault = targets ? find_targets(code, size, targets, fault_offset) : "out of memory";
    struct isa_instruction instruction = {.size = GEN_NATIVE_BYTES};
    for (size_t offset = 0; !fault && offset <= size; offset += instruction.size) {
        if (targets[offset])
            printf("%s%zu:\n", label, offset);
        if (offset == size)
            break;
        print_lines(&lines, offset);
        isa_decode((const char *)code + offset, size - offset, &instruction);
        print_instruction(&instruction, label, offset);
    }
    free(targets);
    return fault;
}
