/* Turns legal instructions into Gen9's bits, in their compact form where there is one. Fields that
 * the hardware ignores are set as Intel's assembler sets them. */
#include "compiler/backend/machine/machine.h"

#include "gen9/compaction.h"

#include <stdlib.h>
#include <string.h>

struct source_fields {
    enum gen_field file, type, number, offset, absolute, negate, indirect, stride, width,
        row_stride;
};

#define SOURCE_FIELDS(name)                                                                \
    {name##_FILE,   name##_TYPE,     name##_REGISTER, name##_SUBREGISTER, name##_ABSOLUTE, \
     name##_NEGATE, name##_INDIRECT, name##_STRIDE,   name##_WIDTH,       name##_VERTICAL_STRIDE}

struct ternary_fields {
    enum gen_field absolute, negate, replicate, swizzle, offset, number, odd_word;
};

#define TERNARY_FIELDS(name)                                                \
    {name##_ABSOLUTE,    name##_NEGATE,   name##_REPLICATE, name##_SWIZZLE, \
     name##_SUBREGISTER, name##_REGISTER, name##_ODD_WORD}

static const struct source_fields source_fields[] = {SOURCE_FIELDS(GEN_SRC0),
                                                     SOURCE_FIELDS(GEN_SRC1)};

static enum gen_file file_of(struct machine_operand operand)
{
    return operand.file == MACHINE_ARF ? GEN_FILE_ARF : GEN_FILE_GRF;
}

static void encode_destination(struct gen_instruction *bits, struct machine_operand operand)
{
    gen_set(bits, GEN_DST_FILE, file_of(operand));
    gen_set(bits, GEN_DST_TYPE, operand.type);
    gen_set(bits, GEN_DST_STRIDE, gen_stride_encode(operand.stride));
    if (operand.file == MACHINE_INDIRECT) {
        gen_set(bits, GEN_DST_INDIRECT, 1);
        gen_set(bits, GEN_DST_ADDRESS_REGISTER, operand.number);
        return;
    }
    gen_set(bits, GEN_DST_REGISTER, operand.number);
    gen_set(bits, GEN_DST_SUBREGISTER, operand.offset);
}

static void encode_immediate(struct gen_instruction *bits, const struct source_fields *fields,
                             struct machine_operand operand)
{
    bool is_word = gen_type_size(operand.type) == 2 && operand.type < GEN_TYPE_UV;
    gen_set(bits, fields->file, GEN_FILE_IMMEDIATE);
    gen_set(bits, fields->type, gen_type_info(operand.type)->immediate_encoding);
    gen_set(bits, gen_type_size(operand.type) == 8 ? GEN_IMMEDIATE64 : GEN_IMMEDIATE32,
            is_word ? operand.bits * 0x10001 : operand.bits);
}

/* A row is as many elements as one register holds, or fewer if it would then cross into the next.
 * Horizontal strides end at 4. */
static void encode_region(struct gen_instruction *bits, const struct source_fields *fields,
                          struct machine_operand operand, unsigned lanes)
{
    if (lanes == 1 || !operand.stride)
        return;
    unsigned step = operand.stride * gen_type_size(operand.type);
    unsigned width = operand.stride > 4 ? 1 : MIN(MIN(lanes, GEN_REGISTER_BYTES / step), 16);
    while (operand.offset / step % width)
        width /= 2;
    gen_set(bits, fields->width, log2_of(width));
    gen_set(bits, fields->stride, width > 1 ? gen_stride_encode(operand.stride) : 0);
    gen_set(bits, fields->row_stride, gen_stride_encode(width * operand.stride));
}

static void encode_source(struct gen_instruction *bits, unsigned index,
                          struct machine_operand operand, unsigned lanes)
{
    const struct source_fields *fields = &source_fields[index];
    if (operand.file == MACHINE_IMMEDIATE)
        return encode_immediate(bits, fields, operand);
    gen_set(bits, fields->file, file_of(operand));
    gen_set(bits, fields->type, operand.type);
    if (operand.file == MACHINE_INDIRECT || operand.file == MACHINE_SCATTERED) {
        gen_set(bits, fields->indirect, 1);
        gen_set(bits, fields->row_stride,
                operand.file == MACHINE_SCATTERED ? GEN_VERTICAL_STRIDE_PER_ROW
                                                  : gen_stride_encode(operand.stride));
        return;
    }
    gen_set(bits, fields->number, operand.number);
    gen_set(bits, fields->offset, operand.offset);
    gen_set(bits, fields->absolute, operand.absolute);
    gen_set(bits, fields->negate, operand.negate);
    encode_region(bits, fields, operand, lanes);
}

static void encode_basic(struct gen_instruction *bits,
                         const struct machine_instruction *instruction)
{
    struct machine_operand result = instruction->destination;
    encode_destination(bits, result);
    for (unsigned i = 0; i < 2 && instruction->sources[i].file; i++)
        encode_source(bits, i, instruction->sources[i], instruction->lanes);
    if (result.file == MACHINE_ARF && instruction->opcode != GEN_OP_WAIT &&
        (result.number == GEN_ARF_CONTROL || result.number == GEN_ARF_NOTIFICATION))
        gen_set(bits, GEN_THREAD_CONTROL, GEN_THREAD_SWITCH);
}

/* Align16 has no single lane: a scalar runs on 16 bytes, of which the write mask keeps one element.
 * A double cannot be replicated, but the swizzle repeats it within those 16 bytes. */
static void encode_ternary(struct gen_instruction *bits,
                           const struct machine_instruction *instruction)
{
    static const struct ternary_fields sources[] = {TERNARY_FIELDS(GEN_TERNARY_SRC0),
                                                    TERNARY_FIELDS(GEN_TERNARY_SRC1),
                                                    TERNARY_FIELDS(GEN_TERNARY_SRC2)};
    static const uint8_t double_swizzles[] = {0x44, 0xee};
    struct machine_operand result = instruction->destination;
    bool is_double = result.type == GEN_TYPE_DF, is_scalar = instruction->lanes == 1;
    gen_set(bits, GEN_ALIGN16, 1);
    if (is_scalar)
        gen_set(bits, GEN_EXECUTION_SIZE, is_double ? 1 : 2);
    gen_set(bits, GEN_TERNARY_DST_TYPE, gen_type_info(result.type)->ternary_encoding);
    gen_set(bits, GEN_TERNARY_SRC_TYPE, gen_type_info(result.type)->ternary_encoding);
    gen_set(bits, GEN_TERNARY_SRC1_HALF, result.type == GEN_TYPE_HF);
    gen_set(bits, GEN_TERNARY_SRC2_HALF, result.type == GEN_TYPE_HF);
    gen_set(bits, GEN_TERNARY_DST_REGISTER, result.number);
    gen_set(bits, GEN_TERNARY_DST_SUBREGISTER, result.offset / 16 * 4);
    gen_set(bits, GEN_TERNARY_DST_WRITE_MASK,
            is_scalar ? (is_double ? 3 : 1) << result.offset % 16 / 4 : 0xf);
    for (unsigned i = 0; i < 3; i++) {
        struct machine_operand source = instruction->sources[i];
        bool swizzled = is_double && is_scalar;
        gen_set(bits, sources[i].absolute, source.absolute);
        gen_set(bits, sources[i].negate, source.negate);
        gen_set(bits, sources[i].replicate, !source.stride && !swizzled);
        gen_set(bits, sources[i].swizzle,
                swizzled ? double_swizzles[source.offset / 8 % 2] : GEN_SWIZZLE_XYZW);
        gen_set(bits, sources[i].number, source.number);
        gen_set(bits, sources[i].offset, swizzled ? source.offset / 16 * 4 : source.offset / 4);
        gen_set(bits, sources[i].odd_word, source.offset / 2 % 2);
    }
}

static void encode_send(struct gen_instruction *bits, const struct machine_instruction *send)
{
    struct machine_operand result = send->destination;
    gen_set(bits, GEN_SEND_DESCRIPTOR, send->descriptor);
    gen_set(bits, GEN_SEND_END_OF_THREAD, send->ends_thread);
    gen_set(bits, GEN_SRC0_REGISTER, send->sources[0].number);
    gen_set(bits, GEN_DST_REGISTER, result.number);
    gen_set(bits, GEN_DST_TYPE, send->lanes == 16 ? GEN_TYPE_W : GEN_TYPE_UD);
    if (send->opcode == GEN_OP_SENDS) {
        gen_set(bits, GEN_SENDS_DST_FILE, file_of(result));
        gen_set(bits, GEN_SENDS_SRC1_FILE, GEN_FILE_GRF);
        gen_set(bits, GEN_SENDS_SRC1_REGISTER, send->sources[1].number);
        gen_set(bits, GEN_SENDS_SRC1_LENGTH, send->data_registers);
        return;
    }
    gen_set(bits, GEN_DST_FILE, file_of(result));
    gen_set(bits, GEN_DST_STRIDE, 1);
    gen_set(bits, GEN_SRC0_FILE, GEN_FILE_GRF);
    gen_set(bits, GEN_SRC1_FILE, GEN_FILE_IMMEDIATE);
}

/* The distances come later. */
static void encode_jump(struct gen_instruction *bits, const struct machine_instruction *jump)
{
    enum gen_arf base = jump->opcode == GEN_OP_JMPI ? GEN_ARF_IP : GEN_ARF_NULL;
    encode_destination(bits, machine_architectural(base, GEN_TYPE_UD, 1));
    bool two_jumps = gen_opcode_info(jump->opcode)->format == GEN_FORMAT_TWO_JUMPS;
    if (!two_jumps)
        gen_set(bits, GEN_SRC0_REGISTER, base);
    encode_immediate(bits, &source_fields[!two_jumps], machine_immediate(GEN_TYPE_D, 0));
}

static struct gen_instruction encode(const struct machine_instruction *instruction)
{
    struct gen_instruction bits = {{0, 0}};
    gen_set(&bits, GEN_OPCODE, instruction->opcode);
    gen_set(&bits, GEN_EXECUTION_SIZE, log2_of(instruction->lanes));
    gen_set(&bits, GEN_CHANNEL_GROUP, instruction->first_lane / 4);
    gen_set(&bits, GEN_NO_MASK, instruction->no_mask);
    gen_set(&bits, GEN_PREDICATE,
            instruction->predicated ? GEN_PREDICATE_NORMAL : GEN_PREDICATE_NONE);
    gen_set(&bits, GEN_PREDICATE_INVERT, instruction->inverted);
    gen_set(&bits, GEN_FLAG, instruction->flag);
    gen_set(&bits, GEN_CONDITION, instruction->condition | instruction->function); /* one field */
    gen_set(&bits, GEN_SATURATE, instruction->saturate);
    gen_set(&bits, GEN_ACCUMULATOR_WRITE, instruction->writes_accumulator);
    enum gen_format format = gen_opcode_info(instruction->opcode)->format;
    if (format == GEN_FORMAT_BASIC)
        encode_basic(&bits, instruction);
    else if (format == GEN_FORMAT_TERNARY)
        encode_ternary(&bits, instruction);
    else if (machine_is_send(instruction))
        encode_send(&bits, instruction);
    else if (machine_is_jump(instruction))
        encode_jump(&bits, instruction);
    return bits;
}

static bool may_compact(const struct machine_instruction *instruction)
{
    enum gen_format format = gen_opcode_info(instruction->opcode)->format;
    struct machine_operand first = instruction->sources[0];
    return (format == GEN_FORMAT_BASIC || format == GEN_FORMAT_TERNARY) &&
           !(first.file == MACHINE_IMMEDIATE && gen_type_size(first.type) == 8);
}

static void resolve_jump(uint8_t *code, uint32_t offset, const struct machine_instruction *jump,
                         const uint32_t *labels)
{
    struct gen_instruction bits;
    memcpy(&bits, code + offset, sizeof bits);
    int32_t to_target = (int32_t)(labels[jump->target] - offset);
    int32_t to_join =
        jump->join == MACHINE_NEXT ? GEN_NATIVE_BYTES : (int32_t)(labels[jump->join] - offset);
    if (gen_opcode_info(jump->opcode)->format == GEN_FORMAT_TWO_JUMPS) {
        gen_set(&bits, GEN_UIP, to_target);
        gen_set(&bits, GEN_BRANCH_CONTROL, to_target <= 0);
    }
    gen_set(&bits, GEN_JIP,
            jump->opcode == GEN_OP_JMPI    ? to_target - GEN_NATIVE_BYTES
            : jump->opcode == GEN_OP_WHILE ? to_target
                                           : to_join);
    memcpy(code + offset, &bits, sizeof bits);
}

/* Spills and other added code count towards the instruction before them. */
static void list_origins(const struct machine_function *function, const uint32_t *offsets,
                         struct backend_result *result)
{
    LLVMValueRef last = NULL;
    result->origins = malloc(function->count * sizeof *result->origins);
    MACHINE_FOR_INSTRUCTIONS (instruction, function) {
        if (!result->origins || instruction->opcode == MACHINE_LABEL || !instruction->origin ||
            instruction->origin == last)
            continue;
        last = instruction->origin;
        result->origins[result->origin_count++] =
            (struct backend_origin){offsets[instruction - function->instructions], last};
    }
}

void machine_encode(const struct machine_function *function, struct backend_result *result)
{
    uint32_t *labels = ALLOCATE(function->context, uint32_t, function->label_count);
    uint32_t *offsets = ALLOCATE(function->context, uint32_t, function->count);
    uint8_t *code = malloc((size_t)function->count * GEN_NATIVE_BYTES);
    if (!code)
        context_fail(function->context, "out of memory");
    uint32_t size = 0;
    MACHINE_FOR_INSTRUCTIONS (instruction, function) {
        offsets[instruction - function->instructions] = size;
        if (instruction->opcode == MACHINE_LABEL) {
            labels[instruction->target] = size;
            continue;
        }
        struct gen_instruction bits = encode(instruction);
        uint64_t compact;
        bool compacted = may_compact(instruction) && gen_compact(&bits, &compact);
        unsigned length = compacted ? GEN_COMPACT_BYTES : GEN_NATIVE_BYTES;
        memcpy(code + size, compacted ? &compact : bits.words, length);
        size += length;
        result->instruction_count++;
    }
    MACHINE_FOR_INSTRUCTIONS (jump, function) {
        if (machine_is_jump(jump))
            resolve_jump(code, offsets[jump - function->instructions], jump, labels);
    }
    if (function->context->options->want_origins)
        list_origins(function, offsets, result);
    result->code = code;
    result->code_bytes = size;
}
