/* Decodes one instruction. Reserved encodings are refused here; rules.c judges the legal ones. */
#include "sim/isa/decode.h"

#include <string.h>

#include "gen9/compaction.h"
#include "gen9/messages.h"

struct source_fields {
    uint16_t file, type, subregister, number, absolute, negate, indirect;
    uint16_t stride, width, vertical_stride, swizzle_xy, swizzle_zw;
    uint16_t address_offset, address_sign, address_register;
};

#define SOURCE_FIELDS(S)                                                                        \
    {S##_FILE,       S##_TYPE,       S##_SUBREGISTER,    S##_REGISTER,     S##_ABSOLUTE,        \
     S##_NEGATE,     S##_INDIRECT,   S##_STRIDE,         S##_WIDTH,        S##_VERTICAL_STRIDE, \
     S##_SWIZZLE_XY, S##_SWIZZLE_ZW, S##_ADDRESS_OFFSET, S##_ADDRESS_SIGN, S##_ADDRESS_REGISTER}
static const struct source_fields source_fields[] = {SOURCE_FIELDS(GEN_SRC0),
                                                     SOURCE_FIELDS(GEN_SRC1)};

struct ternary_fields {
    uint16_t absolute, negate, replicate, swizzle, subregister, number, odd_word;
};

#define TERNARY_FIELDS(S)                                       \
    {S##_ABSOLUTE,    S##_NEGATE,   S##_REPLICATE, S##_SWIZZLE, \
     S##_SUBREGISTER, S##_REGISTER, S##_ODD_WORD}
static const struct ternary_fields ternary_fields[] = {TERNARY_FIELDS(GEN_TERNARY_SRC0),
                                                       TERNARY_FIELDS(GEN_TERNARY_SRC1),
                                                       TERNARY_FIELDS(GEN_TERNARY_SRC2)};

static const char *const reserved_type = "an operand has a reserved type";

static void set_region(struct isa_operand *operand, unsigned vertical, unsigned width,
                       unsigned stride)
{
    operand->vertical_stride = vertical;
    operand->width = width;
    operand->stride = stride;
}

static const char *check_register(const struct isa_operand *operand)
{
    if (operand->file != GEN_FILE_ARF && operand->file != GEN_FILE_GRF)
        return "an operand has a reserved register file";
    if (operand->type > GEN_TYPE_HF)
        return reserved_type;
    if (operand->file == GEN_FILE_GRF && operand->number >= GEN_REGISTER_COUNT)
        return "an operand names a register past r127";
    return NULL;
}

static const char *decode_immediate(const struct gen_instruction *bits, unsigned index,
                                    struct isa_operand *source)
{
    int encoding = source->type;
    for (source->type = 0; gen_type_info(source->type)->immediate_encoding != encoding;)
        if (++source->type == GEN_TYPE_COUNT)
            return reserved_type;

    unsigned size = source->type >= GEN_TYPE_UV ? 4 : gen_type_size(source->type);
    if (size == 8 && index == 1)
        return "a 64-bit immediate is the second source";
    source->immediate = gen_get(bits, size == 8 ? GEN_IMMEDIATE64 : GEN_IMMEDIATE32);
    if (size == 2)
        source->immediate &= 0xffff;
    set_region(source, 0, 1, 0);
    return NULL;
}

static const char *decode_source(const struct gen_instruction *bits, unsigned index,
                                 struct isa_operand *source)
{
    const struct source_fields *fields = &source_fields[index];
    source->file = gen_get(bits, fields->file);
    source->type = gen_get(bits, fields->type);
    source->swizzle = GEN_SWIZZLE_XYZW;
    if (source->file == GEN_FILE_IMMEDIATE)
        return decode_immediate(bits, index, source);

    source->absolute = gen_get(bits, fields->absolute);
    source->negate = gen_get(bits, fields->negate);
    source->indirect = gen_get(bits, fields->indirect);
    if (source->indirect) {
        source->address_register = gen_get(bits, fields->address_register);
        source->address_offset =
            gen_get(bits, fields->address_offset) - 512 * gen_get(bits, fields->address_sign);
    } else {
        source->number = gen_get(bits, fields->number);
        source->subregister = gen_get(bits, fields->subregister);
    }

    unsigned vertical = gen_get(bits, fields->vertical_stride),
             width = gen_get(bits, fields->width);
    source->address_per_row = source->indirect && vertical == GEN_VERTICAL_STRIDE_PER_ROW;
    if (source->address_per_row)
        vertical = 0;
    if (vertical > gen_stride_encode(32))
        return "a source has a reserved vertical stride";
    if (gen_get(bits, GEN_ALIGN16)) {
        source->subregister &= 16;
        source->address_offset &= ~15;
        source->swizzle = gen_get(bits, fields->swizzle_xy) | gen_get(bits, fields->swizzle_zw)
                                                                  << 4;
        set_region(source, vertical ? 4 : 0, 4, 1);
    } else if (width > 4) {
        return "a source has a reserved width";
    } else {
        set_region(source, gen_stride_decode(vertical), 1u << width,
                   gen_stride_decode(gen_get(bits, fields->stride)));
    }
    return check_register(source);
}

static const char *decode_destination(const struct gen_instruction *bits,
                                      struct isa_instruction *instruction)
{
    struct isa_operand *destination = &instruction->destination;
    unsigned stride = gen_stride_decode(gen_get(bits, GEN_DST_STRIDE));

    instruction->has_destination = true;
    destination->file = gen_get(bits, GEN_DST_FILE);
    destination->type = gen_get(bits, GEN_DST_TYPE);
    destination->indirect = gen_get(bits, GEN_DST_INDIRECT);
    if (destination->indirect) {
        destination->address_register = gen_get(bits, GEN_DST_ADDRESS_REGISTER);
        destination->address_offset =
            gen_get(bits, GEN_DST_ADDRESS_OFFSET) - 512 * gen_get(bits, GEN_DST_ADDRESS_SIGN);
    } else {
        destination->number = gen_get(bits, GEN_DST_REGISTER);
        destination->subregister = gen_get(bits, GEN_DST_SUBREGISTER);
    }
    if (instruction->align16) {
        destination->subregister &= 16;
        destination->address_offset &= ~15;
        destination->swizzle = gen_get(bits, GEN_DST_WRITE_MASK);
        stride = 1;
    }
    set_region(destination, stride, 1, stride);
    return check_register(destination);
}

static const char *decode_basic(const struct gen_instruction *bits,
                                struct isa_instruction *instruction)
{
    if (instruction->opcode == GEN_OP_MATH) {
        unsigned math = instruction->math = gen_get(bits, GEN_MATH_FUNCTION);
        if (math == 0 || math == 8)
            return "the math function is reserved";
        instruction->condition = GEN_CONDITION_NONE;
        instruction->source_count = math >= GEN_MATH_FDIV && math != GEN_MATH_RSQRTM ? 2 : 1;
    }
    const char *error = decode_destination(bits, instruction);
    for (unsigned i = 0; !error && i < instruction->source_count; i++)
        error = decode_source(bits, i, &instruction->sources[i]);
    if (!error && instruction->source_count == 2 &&
        instruction->sources[0].file == GEN_FILE_IMMEDIATE)
        return "the first of two sources is an immediate";
    return error;
}

static enum gen_type ternary_type(int encoding)
{
    enum gen_type type = 0;
    while (type < GEN_TYPE_COUNT && gen_type_info(type)->ternary_encoding != encoding)
        type++;
    return type;
}

static const char *decode_ternary(const struct gen_instruction *bits,
                                  struct isa_instruction *instruction)
{
    if (!instruction->align16)
        return "a three-source instruction is not Align16";

    struct isa_operand *destination = &instruction->destination;
    instruction->has_destination = true;
    destination->file = GEN_FILE_GRF;
    destination->type = ternary_type(gen_get(bits, GEN_TERNARY_DST_TYPE));
    destination->number = gen_get(bits, GEN_TERNARY_DST_REGISTER);
    destination->subregister = 4 * gen_get(bits, GEN_TERNARY_DST_SUBREGISTER);
    destination->swizzle = gen_get(bits, GEN_TERNARY_DST_WRITE_MASK);
    set_region(destination, 1, 1, 1);

    const char *error = check_register(destination);
    enum gen_type type = ternary_type(gen_get(bits, GEN_TERNARY_SRC_TYPE));
    for (unsigned i = 0; !error && i < 3; i++) {
        const struct ternary_fields *fields = &ternary_fields[i];
        struct isa_operand *source = &instruction->sources[i];
        source->file = GEN_FILE_GRF;
        source->type = type;
        if (i > 0 && (type == GEN_TYPE_F || type == GEN_TYPE_HF))
            source->type = gen_get(bits, i == 1 ? GEN_TERNARY_SRC1_HALF : GEN_TERNARY_SRC2_HALF)
                               ? GEN_TYPE_HF
                               : GEN_TYPE_F;
        source->number = gen_get(bits, fields->number);
        source->subregister =
            4 * gen_get(bits, fields->subregister) + 2 * gen_get(bits, fields->odd_word);
        source->absolute = gen_get(bits, fields->absolute);
        source->negate = gen_get(bits, fields->negate);
        source->swizzle = gen_get(bits, fields->swizzle);
        if (gen_get(bits, fields->replicate))
            set_region(source, 0, 1, 0);
        else
            set_region(source, 4, 4, 1);
        error = check_register(source);
    }
    return error;
}

/* The macro instructions name their special accumulators in the swizzle and write mask bits. */
static void decode_macro_accumulators(struct isa_instruction *instruction)
{
    instruction->destination.macro_accumulator = instruction->destination.swizzle;
    instruction->destination.swizzle = 0xf;
    for (unsigned i = 0; i < instruction->source_count; i++) {
        instruction->sources[i].macro_accumulator = instruction->sources[i].swizzle & 0xf;
        instruction->sources[i].swizzle = GEN_SWIZZLE_XYZW;
    }
}

static struct isa_operand whole_register(unsigned file, unsigned number, unsigned type)
{
    return (struct isa_operand){
        .file = file, .number = number, .type = type, .vertical_stride = 1, .width = 1};
}

static const char *decode_send(const struct gen_instruction *bits,
                               struct isa_instruction *instruction)
{
    bool split = instruction->source_count == 2;
    uint32_t extended = gen_desc(GEN_EXDESC_SFID, gen_get(bits, GEN_SEND_SFID)) |
                        gen_desc(GEN_EXDESC_END_OF_THREAD, gen_get(bits, GEN_SEND_END_OF_THREAD));

    if (gen_get(bits, GEN_DST_INDIRECT) || gen_get(bits, GEN_SRC0_INDIRECT))
        return "a send with an indirect operand is not modelled";
    instruction->condition = GEN_CONDITION_NONE;
    instruction->has_destination = true;
    instruction->destination =
        whole_register(gen_get(bits, split ? GEN_SENDS_DST_FILE : GEN_DST_FILE),
                       gen_get(bits, GEN_DST_REGISTER), gen_get(bits, GEN_DST_TYPE));
    instruction->sources[0] = whole_register(split ? GEN_FILE_GRF : gen_get(bits, GEN_SRC0_FILE),
                                             gen_get(bits, GEN_SRC0_REGISTER), GEN_TYPE_UD);
    if (split) {
        instruction->sources[1] =
            whole_register(gen_get(bits, GEN_SENDS_SRC1_FILE),
                           gen_get(bits, GEN_SENDS_SRC1_REGISTER), GEN_TYPE_UD);
        instruction->send.descriptor_in_register = gen_get(bits, GEN_SENDS_DESCRIPTOR_IN_REGISTER);
        instruction->send.extended_in_register = gen_get(bits, GEN_SENDS_EXTENDED_IN_REGISTER);
        if (instruction->send.extended_in_register)
            instruction->send.extended_register = gen_get(bits, GEN_SENDS_EXTENDED_REGISTER);
        else
            extended |= gen_desc(GEN_EXDESC_SRC1_LENGTH, gen_get(bits, GEN_SENDS_SRC1_LENGTH)) |
                        gen_get(bits, GEN_SENDS_EXTENDED_31_16) << 16;
    } else {
        instruction->send.descriptor_in_register =
            gen_get(bits, GEN_SRC1_FILE) != GEN_FILE_IMMEDIATE;
        extended |= gen_get(bits, GEN_SEND_EXTENDED_19_16) << 16 |
                    gen_get(bits, GEN_SEND_EXTENDED_23_20) << 20 |
                    gen_get(bits, GEN_SEND_EXTENDED_27_24) << 24 |
                    gen_get(bits, GEN_SEND_EXTENDED_31_28) << 28;
    }
    if (!instruction->send.descriptor_in_register)
        instruction->send.descriptor = gen_get(bits, GEN_SEND_DESCRIPTOR);
    instruction->send.extended_descriptor = extended;
    instruction->send.end_of_thread = gen_get(bits, GEN_SEND_END_OF_THREAD);

    const char *error = check_register(&instruction->destination);
    for (unsigned i = 0; !error && i < instruction->source_count; i++)
        error = check_register(&instruction->sources[i]);
    return error;
}

static const char *decode_jump(const struct gen_instruction *bits,
                               struct isa_instruction *instruction)
{
    unsigned opcode = instruction->opcode;
    bool is_call = opcode == GEN_OP_CALL || opcode == GEN_OP_CALLA;
    const char *error = is_call ? decode_destination(bits, instruction) : NULL;

    instruction->branch_control = instruction->accumulator_write;
    instruction->accumulator_write = false;
    if (!error && (is_call || opcode == GEN_OP_JMPI) &&
        gen_get(bits, GEN_SRC1_FILE) != GEN_FILE_IMMEDIATE) {
        instruction->source_count = 1;
        return decode_source(bits, 1, &instruction->sources[0]);
    }
    instruction->jip =
        (int32_t)(gen_get(bits, GEN_JIP) + (opcode == GEN_OP_JMPI ? instruction->size : 0));
    if (gen_opcode_info(opcode)->format == GEN_FORMAT_TWO_JUMPS)
        instruction->uip = (int32_t)gen_get(bits, GEN_UIP);
    return error;
}

static const char *decode_controls(const struct gen_instruction *bits,
                                   struct isa_instruction *instruction)
{
    instruction->execution_size = 1u << gen_get(bits, GEN_EXECUTION_SIZE);
    instruction->first_channel = 4 * gen_get(bits, GEN_CHANNEL_GROUP);
    instruction->predicate = gen_get(bits, GEN_PREDICATE);
    instruction->predicate_invert = gen_get(bits, GEN_PREDICATE_INVERT);
    instruction->condition = gen_get(bits, GEN_CONDITION);
    instruction->flag = gen_get(bits, GEN_FLAG);
    instruction->thread_control = gen_get(bits, GEN_THREAD_CONTROL);
    instruction->no_mask = gen_get(bits, GEN_NO_MASK);
    instruction->align16 = gen_get(bits, GEN_ALIGN16);
    instruction->saturate = gen_get(bits, GEN_SATURATE);
    instruction->accumulator_write = gen_get(bits, GEN_ACCUMULATOR_WRITE);
    instruction->no_dependency_clear = gen_get(bits, GEN_NO_DEPENDENCY_CLEAR);
    instruction->no_dependency_check = gen_get(bits, GEN_NO_DEPENDENCY_CHECK);
    instruction->breakpoint = gen_get(bits, GEN_BREAKPOINT);

    if (instruction->execution_size + instruction->first_channel > 32)
        return "the instruction has channels past the 32nd";
    if (instruction->predicate > GEN_PREDICATE_ALL32H)
        return "the predicate control is reserved";
    return NULL;
}

static const char *decode_operands(const struct gen_instruction *bits,
                                   struct isa_instruction *instruction)
{
    switch (gen_opcode_info(instruction->opcode)->format) {
    case GEN_FORMAT_BASIC:
        return decode_basic(bits, instruction);
    case GEN_FORMAT_TERNARY:
        return decode_ternary(bits, instruction);
    case GEN_FORMAT_SEND:
    case GEN_FORMAT_SPLIT_SEND:
        return decode_send(bits, instruction);
    case GEN_FORMAT_JUMP:
    case GEN_FORMAT_TWO_JUMPS:
        return decode_jump(bits, instruction);
    case GEN_FORMAT_NULLARY:
        return NULL;
    default:
        return "the opcode is reserved";
    }
}

const char *isa_decode(const void *code, size_t available, struct isa_instruction *instruction)
{
    struct gen_instruction bits = {{0, 0}};
    memcpy(&bits, code, available < sizeof bits ? available : sizeof bits);

    memset(instruction, 0, sizeof *instruction);
    instruction->size = gen_get(&bits, GEN_COMPACTED) ? GEN_COMPACT_BYTES : GEN_NATIVE_BYTES;
    if (available < instruction->size)
        return "the instruction is cut short";
    if (instruction->size == GEN_COMPACT_BYTES)
        bits = gen_expand(bits.words[0]);
    instruction->opcode = gen_get(&bits, GEN_OPCODE);
    instruction->source_count = gen_opcode_info(instruction->opcode)->sources;

    const char *error = decode_controls(&bits, instruction);
    if (!error)
        error = decode_operands(&bits, instruction);
    if (!error && (instruction->condition == 7 || instruction->condition > GEN_CONDITION_UNORDERED))
        error = "the condition modifier is reserved";

    /* Analyses walk over refused instructions too, and must meet no reserved value there. */
    if (error)
        *instruction =
            (struct isa_instruction){.opcode = instruction->opcode, .size = instruction->size};
    else if (isa_is_macro(instruction))
        decode_macro_accumulators(instruction);
    return error;
}
