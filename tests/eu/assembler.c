/* The tests' assembler. It checks nothing, so that tests can break rules. */
#include "tests/eu/assembler.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gen9/messages.h"
#include "sim/isa/decode.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

struct assembler {
    struct gen_instruction bits;
    char *words[16], **next;
    unsigned channels;
    int32_t offset, labels[64];
};

static unsigned index_of(const char *word, size_t length, const char *const *names, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (names[i] && strlen(names[i]) == length && !strncmp(word, names[i], length))
            return i;
    fprintf(stderr, "cannot assemble '%s'\n", word);
    abort();
}

#define FIND(word, stops, names) index_of(word, strcspn(word, stops), names, COUNT(names))

static unsigned number_after(const char *word, char mark)
{
    return strchr(word, mark) ? strtol(strchr(word, mark) + 1, NULL, 0) : 0;
}

static void set(struct assembler *assembler, unsigned field, uint64_t value)
{
    gen_set(&assembler->bits, field, value);
}

static void set_flag(struct assembler *assembler, const char *name)
{
    set(assembler, GEN_FLAG, (name[1] - '0') * 2 + name[3] - '0');
}

static uint64_t immediate_of(const char *word, enum gen_type type)
{
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } value = {strtoull(word, NULL, 0)};
    if (type == GEN_TYPE_DF && !strchr(word, 'x'))
        value.wide = strtod(word, NULL);
    if (type == GEN_TYPE_F && !strchr(word, 'x'))
        value.narrow = strtof(word, NULL);
    return gen_type_size(type) == 2 && type < GEN_TYPE_UV ? (value.bits & 0xffff) * 0x10001
                                                          : value.bits;
}

static void parse_region(const char *word, unsigned channels, struct isa_operand *operand)
{
    const char *region = strchr(word, '<');
    unsigned widest = GEN_REGISTER_BYTES / gen_type_size(operand->type) > 8
                          ? 8
                          : GEN_REGISTER_BYTES / gen_type_size(operand->type);
    operand->width = channels < widest ? channels : widest;
    operand->stride = channels > 1;
    operand->vertical_stride = operand->width * operand->stride;
    if (!region)
        return;
    operand->address_per_row = strchr(region, ',') && !strchr(region, ';');
    operand->vertical_stride = number_after(region, '<');
    operand->width = number_after(region, operand->address_per_row ? '<' : ';');
    operand->stride = number_after(region, strchr(region, ',') ? ',' : '<');
}

static struct isa_operand parse_operand(struct assembler *assembler)
{
    static const char *const registers[] = {"null", "a",  "acc", "f",  "ce", NULL, NULL,
                                            "sr",   "cr", "n",   "ip", NULL, "tm", "r"};
    const char *word = *assembler->next++, *type = strrchr(word, ':');
    struct isa_operand operand = {.file = GEN_FILE_IMMEDIATE};
    while (type && strcmp(type + 1, gen_type_info(operand.type)->name) != 0)
        operand.type++;
    if (isdigit(word[word[0] == '-'])) {
        operand.immediate = immediate_of(word, operand.type);
        return operand;
    }

    word += operand.negate = *word == '-' || *word == '~';
    word += strlen("(abs)") * (operand.absolute = !strncmp(word, "(abs)", strlen("(abs)")));
    unsigned kind = FIND(word, "0123456789[<:", registers);
    operand.file = kind == COUNT(registers) - 1 ? GEN_FILE_GRF : GEN_FILE_ARF;
    operand.indirect = word[1] == '[';
    if (operand.indirect) {
        operand.address_register = number_after(word, '.');
        operand.address_offset = word[strcspn(word, ",]")] == ',' ? number_after(word, ',') : 0;
    } else {
        operand.number = (operand.file == GEN_FILE_ARF ? kind << 4 : 0) +
                         strtol(word + strlen(registers[kind]), NULL, 10);
        operand.subregister = number_after(word, '.') * gen_type_size(operand.type);
    }
    parse_region(word, assembler->channels, &operand);
    return operand;
}

static void put_destination(struct assembler *assembler)
{
    bool has_stride = strchr(*assembler->next, '<');
    struct isa_operand operand = parse_operand(assembler);
    set(assembler, GEN_DST_FILE, operand.file);
    set(assembler, GEN_DST_TYPE, operand.type);
    set(assembler, GEN_DST_STRIDE, gen_stride_encode(has_stride ? operand.stride : 1));
    set(assembler, GEN_DST_REGISTER, operand.number);
    set(assembler, GEN_DST_SUBREGISTER, operand.subregister);
    if (operand.indirect) {
        set(assembler, GEN_DST_INDIRECT, 1);
        set(assembler, GEN_DST_ADDRESS_REGISTER, operand.address_register);
        set(assembler, GEN_DST_ADDRESS_OFFSET, operand.address_offset);
        set(assembler, GEN_DST_ADDRESS_SIGN, operand.address_offset < 0);
    }
}

static void put_source(struct assembler *assembler, bool second)
{
#define FIELD(name) (second ? GEN_SRC1_##name : GEN_SRC0_##name)
    struct isa_operand operand = parse_operand(assembler);
    set(assembler, FIELD(FILE), operand.file);
    if (operand.file == GEN_FILE_IMMEDIATE) {
        set(assembler, FIELD(TYPE), gen_type_info(operand.type)->immediate_encoding);
        set(assembler, gen_type_size(operand.type) == 8 ? GEN_IMMEDIATE64 : GEN_IMMEDIATE32,
            operand.immediate);
        return;
    }
    set(assembler, FIELD(TYPE), operand.type);
    set(assembler, FIELD(REGISTER), operand.number);
    set(assembler, FIELD(SUBREGISTER), operand.subregister);
    set(assembler, FIELD(NEGATE), operand.negate);
    set(assembler, FIELD(ABSOLUTE), operand.absolute);
    set(assembler, FIELD(VERTICAL_STRIDE),
        operand.address_per_row ? GEN_VERTICAL_STRIDE_PER_ROW
                                : gen_stride_encode(operand.vertical_stride));
    set(assembler, FIELD(WIDTH), __builtin_ctz(operand.width));
    set(assembler, FIELD(STRIDE), gen_stride_encode(operand.stride));
    if (operand.indirect) {
        set(assembler, FIELD(INDIRECT), 1);
        set(assembler, FIELD(ADDRESS_REGISTER), operand.address_register);
        set(assembler, FIELD(ADDRESS_OFFSET), operand.address_offset);
        set(assembler, FIELD(ADDRESS_SIGN), operand.address_offset < 0);
    }
#undef FIELD
}

static void put_ternary(struct assembler *assembler)
{
    struct isa_operand operand = parse_operand(assembler);
    set(assembler, GEN_ALIGN16, 1);
    set(assembler, GEN_TERNARY_DST_TYPE, gen_type_info(operand.type)->ternary_encoding);
    set(assembler, GEN_TERNARY_DST_REGISTER, operand.number);
    set(assembler, GEN_TERNARY_DST_WRITE_MASK, 0xf);
    for (unsigned i = 0; i < 3; i++) {
        /* The fields of the three sources lie at equal distances. */
        unsigned modifiers = GEN_BITS(2 * i, 2 * i), place = GEN_BITS(21 * i, 21 * i);
        operand = parse_operand(assembler);
        if (i == 0)
            set(assembler, GEN_TERNARY_SRC_TYPE, gen_type_info(operand.type)->ternary_encoding);
        else
            set(assembler, i == 1 ? GEN_TERNARY_SRC1_HALF : GEN_TERNARY_SRC2_HALF,
                operand.type == GEN_TYPE_HF);
        set(assembler, GEN_TERNARY_SRC0_ABSOLUTE + modifiers, operand.absolute);
        set(assembler, GEN_TERNARY_SRC0_NEGATE + modifiers, operand.negate);
        set(assembler, GEN_TERNARY_SRC0_REPLICATE + place, !operand.vertical_stride);
        set(assembler, GEN_TERNARY_SRC0_SWIZZLE + place, GEN_SWIZZLE_XYZW);
        set(assembler, GEN_TERNARY_SRC0_SUBREGISTER + place, operand.subregister / 4);
        set(assembler, GEN_TERNARY_SRC0_REGISTER + place, operand.number);
    }
}

static void put_send(struct assembler *assembler, bool split)
{
    put_destination(assembler);
    set(assembler, GEN_DST_STRIDE, !split);
    set(assembler, GEN_SRC0_FILE, split ? 0 : GEN_FILE_GRF);
    set(assembler, GEN_SRC0_REGISTER, parse_operand(assembler).number);
    if (split) {
        set(assembler, GEN_SENDS_SRC1_FILE, GEN_FILE_GRF);
        set(assembler, GEN_SENDS_SRC1_REGISTER, parse_operand(assembler).number);
    }
    uint32_t extended = parse_operand(assembler).immediate;
    struct isa_operand descriptor = parse_operand(assembler);
    set(assembler, GEN_SEND_SFID, gen_desc_get(extended, GEN_EXDESC_SFID));
    set(assembler, GEN_SEND_DESCRIPTOR, descriptor.immediate);
    if (split) {
        set(assembler, GEN_SENDS_SRC1_LENGTH, gen_desc_get(extended, GEN_EXDESC_SRC1_LENGTH));
        set(assembler, GEN_SENDS_DESCRIPTOR_IN_REGISTER, descriptor.file == GEN_FILE_ARF);
    } else {
        set(assembler, GEN_SRC1_FILE, descriptor.file);
    }
}

static void put_jump(struct assembler *assembler, enum gen_opcode opcode)
{
    if (opcode == GEN_OP_CALL)
        put_destination(assembler);
    set(assembler, GEN_SRC1_FILE, GEN_FILE_IMMEDIATE);
    for (unsigned field = GEN_JIP; *assembler->next; field = GEN_UIP)
        set(assembler, field,
            assembler->labels[number_after(*assembler->next++, 'L')] - assembler->offset -
                (opcode == GEN_OP_JMPI ? GEN_NATIVE_BYTES : 0));
}

static void put_predicate(struct assembler *assembler, const char *word)
{
    static const char *const combinations[] = {NULL,     NULL,     "anyv",   "allv",  "any2h",
                                               "all2h",  "any4h",  "all4h",  "any8h", "all8h",
                                               "any16h", "all16h", "any32h", "all32h"};
    const char *flag = strchr(word, 'f');
    set(assembler, GEN_NO_MASK, word[1] == 'W');
    set(assembler, GEN_PREDICATE_INVERT, strchr(word, '~') != NULL);
    if (flag) {
        set_flag(assembler, flag);
        set(assembler, GEN_PREDICATE,
            flag[4] == '.' ? FIND(flag + 5, ")", combinations) : GEN_PREDICATE_NORMAL);
    }
}

/* Everything up to the operands. */
static enum gen_opcode put_controls(struct assembler *assembler)
{
    static const char *const conditions[] = {NULL, "eq", "ne", "gt", "ge", "lt",
                                             "le", NULL, "ov", "un", "eo"};
    static const char *const functions[] = {NULL,   "inv",  "log",  "exp",  "sqt", "rsqt",
                                            "sin",  "cos",  NULL,   "fdiv", "pow", "idiv",
                                            "iqot", "irem", "invm", "rsqtm"};
    const char *mnemonics[GEN_OPCODE_LIMIT];
    for (unsigned i = 0; i < GEN_OPCODE_LIMIT; i++)
        mnemonics[i] = gen_opcode_info(i)->mnemonic;

    if (**assembler->next == '(')
        put_predicate(assembler, *assembler->next++);
    const char *word = *assembler->next++;
    enum gen_opcode opcode = FIND(word, ".", mnemonics);
    set(assembler, GEN_OPCODE, opcode);

    assembler->channels = 1;
    if (*assembler->next && **assembler->next == '(') {
        assembler->channels = number_after(*assembler->next, '(');
        set(assembler, GEN_CHANNEL_GROUP, number_after(*assembler->next++, 'M') / 4);
    }
    set(assembler, GEN_EXECUTION_SIZE, __builtin_ctz(assembler->channels));
    if (*assembler->next && strstr(*assembler->next, ")f")) {
        set(assembler, GEN_CONDITION, FIND(*assembler->next + 1, ")", conditions));
        set_flag(assembler, strstr(*assembler->next++, ")f") + 1);
    }
    if (opcode == GEN_OP_MATH)
        set(assembler, GEN_MATH_FUNCTION, FIND(word + strlen("math."), "", functions));
    if (*assembler->next && !strncmp(*assembler->next, "(sat)", strlen("(sat)"))) {
        set(assembler, GEN_SATURATE, 1);
        *assembler->next += strlen("(sat)");
    }
    return opcode;
}

static void put_instruction(struct assembler *assembler, const char *options)
{
    enum gen_opcode opcode = put_controls(assembler);
    enum gen_format format = gen_opcode_info(opcode)->format;
    if (format == GEN_FORMAT_TERNARY) {
        put_ternary(assembler);
    } else if (format == GEN_FORMAT_SEND || format == GEN_FORMAT_SPLIT_SEND) {
        put_send(assembler, format == GEN_FORMAT_SPLIT_SEND);
    } else if (format == GEN_FORMAT_JUMP || format == GEN_FORMAT_TWO_JUMPS) {
        put_jump(assembler, opcode);
    } else if (format == GEN_FORMAT_BASIC) {
        if (opcode != GEN_OP_RET && opcode != GEN_OP_WAIT)
            put_destination(assembler);
        for (unsigned i = 0; *assembler->next; i++)
            put_source(assembler, i);
    }
    if (strstr(options, "Switch"))
        set(assembler, GEN_THREAD_CONTROL, GEN_THREAD_SWITCH);
    if (strstr(options, "AccWrEn"))
        set(assembler, GEN_ACCUMULATOR_WRITE, 1);
    if (strstr(options, "NoDDClr"))
        set(assembler, GEN_NO_DEPENDENCY_CLEAR, true);
    if (strstr(options, "NoDDChk"))
        set(assembler, GEN_NO_DEPENDENCY_CHECK, true);
    if (strstr(options, "EOT"))
        set(assembler, GEN_SEND_END_OF_THREAD, 1);
}

/* Returns whether the line has an instruction. */
static bool put_line(struct assembler *assembler, char *line)
{
    const char *options = "";
    unsigned count = 0;
    for (char *word; (word = strsep(&line, " "));) {
        if (*word == '{')
            options = word;
        else if (*word == 'L' && strchr(word, ':'))
            assembler->labels[number_after(word, 'L')] = assembler->offset;
        else if (*word)
            assembler->words[count++] = word;
    }
    assembler->words[count] = NULL;
    assembler->next = assembler->words;
    assembler->bits = (struct gen_instruction){{0, 0}};
    if (count)
        put_instruction(assembler, options);
    return count;
}

size_t assemble(const char *text, uint8_t *code, size_t capacity)
{
    struct assembler assembler = {0};
    for (int pass = 0; pass < 2; pass++) { /* the first finds the labels */
        char *copy = strdup(text), *rest = copy;
        for (char *c = copy; *c; c++)
            if (*c == ';' && !isdigit(c[1]))
                *c = '\n';
        assembler.offset = 0;
        for (char *line; (line = strsep(&rest, "\n"));) {
            if (put_line(&assembler, line) &&
                assembler.offset + sizeof assembler.bits <= capacity) {
                memcpy(code + assembler.offset, &assembler.bits, sizeof assembler.bits);
                assembler.offset += sizeof assembler.bits;
            }
        }
        free(copy);
    }
    return assembler.offset;
}
