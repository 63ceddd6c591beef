/*
 * Checks instructions against the rules. Where Intel's compiler or Mesa breaks a rule as the manual
 * words it, the check is narrower, and a comment says what they emit.
 */
#include "sim/isa/rules.h"

#include "sim/isa/access.h"

const struct isa_rule_text isa_rule_texts[ISA_RULE_COUNT] = {
#define X(id, name, source, text) {name, source, text},
    ISA_RULES(X)
#undef X
};

static unsigned size_of(const struct isa_operand *operand)
{
    return gen_type_size(operand->type);
}

static bool is_direct(const struct isa_operand *operand)
{
    return operand->file == GEN_FILE_GRF && !operand->indirect;
}

static bool is_scalar(const struct isa_operand *operand)
{
    return !operand->vertical_stride && !operand->stride && !operand->address_per_row;
}

static bool is_dword_integer(const struct isa_operand *operand)
{
    return operand->type == GEN_TYPE_D || operand->type == GEN_TYPE_UD;
}

static bool has_source_of(const struct isa_instruction *instruction, enum gen_type type)
{
    for (unsigned i = 0; i < instruction->source_count; i++)
        if (instruction->sources[i].type == type)
            return true;
    return false;
}

enum gen_type isa_execution_type(const struct isa_instruction *instruction)
{
    enum gen_type widest = GEN_TYPE_W;
    for (unsigned i = 0; i < instruction->source_count; i++) {
        enum gen_type type = instruction->sources[i].type;
        if (gen_type_size(type) > gen_type_size(widest) ||
            (type == GEN_TYPE_HF && widest == GEN_TYPE_W))
            widest = type == GEN_TYPE_VF ? GEN_TYPE_F : type;
    }
    return widest == GEN_TYPE_HF && instruction->destination.type == GEN_TYPE_F ? GEN_TYPE_F
                                                                                : widest;
}

struct isa_bytes isa_operand_bytes(const struct isa_operand *operand, unsigned first,
                                   unsigned count)
{
    struct isa_bytes bytes = {UINT32_MAX, 0};
    for (unsigned i = first; i < first + count; i++) {
        unsigned start = operand->number * GEN_REGISTER_BYTES + operand->subregister +
                         isa_element_offset(operand, i);
        bytes.start = start < bytes.start ? start : bytes.start;
        bytes.end = start + size_of(operand) > bytes.end ? start + size_of(operand) : bytes.end;
    }
    return bytes;
}

static unsigned registers_spanned(const struct isa_operand *operand, unsigned first, unsigned count)
{
    struct isa_bytes bytes = isa_operand_bytes(operand, first, count);
    return (bytes.end - 1) / GEN_REGISTER_BYTES - bytes.start / GEN_REGISTER_BYTES + 1;
}

static uint64_t check_operand(const struct isa_instruction *instruction,
                              const struct isa_operand *operand)
{
    if (operand->file == GEN_FILE_IMMEDIATE || isa_is_arf(operand, GEN_ARF_NULL))
        return 0;
    bool accumulator = isa_is_arf(operand, GEN_ARF_ACCUMULATOR);
    bool too_many = is_dword_integer(operand)
                        ? instruction->execution_size > 8
                        : !gen_type_is_float(operand->type) && size_of(operand) != 2;
    return BROKEN_IF(instruction->execution_size * size_of(operand) > 2 * GEN_REGISTER_BYTES,
                     OPERAND_SPAN) |
           BROKEN_IF(is_direct(operand) &&
                         registers_spanned(operand, 0, instruction->execution_size) > 2,
                     OPERAND_SPAN) |
           BROKEN_IF(operand->subregister % size_of(operand), OPERAND_ALIGNMENT) |
           BROKEN_IF(accumulator && (too_many || operand == &instruction->sources[1]),
                     ACCUMULATOR) |
           BROKEN_IF(isa_is_arf(operand, GEN_ARF_CONTROL) &&
                         instruction->thread_control != GEN_THREAD_SWITCH,
                     CONTROL_SWITCH);
}

static uint64_t check_region(const struct isa_instruction *instruction,
                             const struct isa_operand *source)
{
    unsigned channels = instruction->execution_size, width = source->width;
    if (source->file == GEN_FILE_IMMEDIATE || isa_is_arf(source, GEN_ARF_NULL) ||
        instruction->align16)
        return 0;

    bool misshapen = channels < width || (width == 1 && source->stride);
    if (!source->address_per_row)
        misshapen |= (channels == width && source->stride &&
                      source->vertical_stride != width * source->stride) ||
                     (channels == 1 && source->vertical_stride) ||
                     (is_scalar(source) && width != 1);
    else
        misshapen |= channels == 32 || source != &instruction->sources[0];

    bool crosses = false;
    for (unsigned first = 0; is_direct(source) && first + width <= channels; first += width)
        crosses |= registers_spanned(source, first, width) > 1;
    return BROKEN_IF(misshapen, REGION_SHAPE) | BROKEN_IF(crosses, ROW_CROSSING);
}

/* Intel's compiler avoids this on Gen9LP only, and only for a source of two registers. */
static bool overwrites_second_half(const struct isa_instruction *instruction,
                                   const struct isa_operand *source)
{
    const struct isa_operand *destination = &instruction->destination;
    unsigned half = instruction->execution_size / 2;
    if (!is_direct(destination) || !is_direct(source) ||
        registers_spanned(source, 0, instruction->execution_size) < 2 ||
        half * destination->stride * size_of(destination) < GEN_REGISTER_BYTES)
        return false;
    for (unsigned written = 0; written < half; written++) {
        struct isa_bytes to = isa_operand_bytes(destination, written, 1);
        for (unsigned read = half; read < 2 * half; read++) {
            struct isa_bytes from = isa_operand_bytes(source, read, 1);
            if (to.start < from.end && from.start < to.end)
                return true;
        }
    }
    return false;
}

/* It also puts four of the eight words of one into dwords, so this goes by bytes, not by stride. */
static bool suits_vector_immediate(const struct isa_instruction *instruction)
{
    const struct isa_operand *destination = &instruction->destination;
    return destination->subregister % 16 == 0 &&
           (destination->stride * size_of(destination) ==
                size_of(&instruction->sources[instruction->source_count - 1]) ||
            isa_element_offset(destination, instruction->execution_size) <= 16);
}

static uint64_t check_conversion(const struct isa_operand *to, const struct isa_operand *from,
                                 unsigned channels)
{
    bool small = size_of(to) == 1 || to->type == GEN_TYPE_HF || size_of(from) == 1 ||
                 from->type == GEN_TYPE_HF;
    bool half_and_integer = (to->type == GEN_TYPE_HF && !gen_type_is_float(from->type)) ||
                            (from->type == GEN_TYPE_HF && !gen_type_is_float(to->type));
    return BROKEN_IF(small && (size_of(to) == 8 || size_of(from) == 8), WIDE_CONVERSION) |
           BROKEN_IF(half_and_integer &&
                         ((channels > 1 && to->stride * size_of(to) != 4) || to->subregister % 4),
                     HALF_CONVERSION);
}

static uint64_t check_destination(const struct isa_instruction *instruction)
{
    const struct isa_operand *destination = &instruction->destination,
                             *source = &instruction->sources[0];
    unsigned size = size_of(destination),
             execution = gen_type_size(isa_execution_type(instruction));
    if (isa_is_arf(destination, GEN_ARF_NULL) || instruction->execution_size == 1)
        return BROKEN_IF(!destination->stride, REGION_SHAPE);

    bool mixed = destination->type == GEN_TYPE_HF && has_source_of(instruction, GEN_TYPE_F);
    bool raw_bytes = size == 1 && instruction->opcode == GEN_OP_MOV && size_of(source) == 1 &&
                     !instruction->saturate && !source->negate && !source->absolute;
    /* A byte or a word may sit second in its channel, and Intel's compiler spaces them out further.
     */
    unsigned misalignment = destination->subregister % execution;
    bool narrow = size < execution && !mixed && !raw_bytes &&
                  (destination->stride * size < execution ||
                   (misalignment && (size > 2 || misalignment != size)));
    return BROKEN_IF(!destination->stride, REGION_SHAPE) |
           BROKEN_IF(size == 1 && destination->stride == 1 && !raw_bytes, PACKED_BYTES) |
           BROKEN_IF(narrow && (size > 1 || destination->stride > 1), NARROW_DESTINATION) |
           BROKEN_IF(mixed && destination->stride == 1 && instruction->execution_size > 8,
                     MIXED_FLOAT);
}

static uint64_t check_opcode(const struct isa_instruction *instruction)
{
    const struct isa_operand *a = &instruction->sources[0], *b = &instruction->sources[1];
    bool divides =
        instruction->math >= GEN_MATH_INT_DIV_BOTH && instruction->math <= GEN_MATH_INT_REMAINDER;
    bool multiplies = instruction->opcode == GEN_OP_MUL && !gen_type_is_float(a->type);
    bool accumulates =
        instruction->accumulator_write && is_dword_integer(&instruction->destination);
    return BROKEN_IF(divides && (a->negate || a->absolute || b->negate || b->absolute),
                     DIVIDE_MODIFIERS) |
           BROKEN_IF((divides || (instruction->math && a->type == GEN_TYPE_HF)) &&
                         instruction->execution_size > 8,
                     MATH_WIDTH) |
           BROKEN_IF(multiplies &&
                         (size_of(a) == 8 || size_of(b) == 8 ||
                          (size_of(a) < 4 && size_of(b) == 4 && b->file != GEN_FILE_IMMEDIATE)),
                     MULTIPLY_TYPES) |
           BROKEN_IF(accumulates && instruction->execution_size > 8, ACCUMULATOR);
}

static bool is_special_register(const struct isa_operand *operand)
{
    return operand->indirect ||
           (operand->file == GEN_FILE_ARF && !isa_is_arf(operand, GEN_ARF_NULL));
}

static uint64_t check_low_power(const struct isa_instruction *instruction)
{
    const struct isa_operand *destination = &instruction->destination;
    bool multiplies = instruction->opcode == GEN_OP_MUL &&
                      is_dword_integer(&instruction->sources[0]) &&
                      is_dword_integer(&instruction->sources[1]);
    if (!multiplies && size_of(destination) != 8 &&
        gen_type_size(isa_execution_type(instruction)) != 8)
        return 0;

    unsigned step = destination->stride * size_of(destination);
    bool special = is_special_register(destination) || instruction->accumulator_write ||
                   instruction->no_dependency_check || instruction->no_dependency_clear;
    bool mismatched = false;
    for (unsigned i = 0; i < instruction->source_count; i++) {
        const struct isa_operand *source = &instruction->sources[i];
        special |= is_special_register(source);
        /* Intel's compiler emits scalar operations, dword multiplies too, in any layout. */
        if (source->file == GEN_FILE_IMMEDIATE || is_scalar(source) || instruction->align16)
            continue;
        mismatched |=
            step % 8 || isa_element_offset(source, 1) != step ||
            (source->width > 1 && source->vertical_stride != source->width * source->stride) ||
            source->subregister != destination->subregister;
    }
    return BROKEN_IF(special, LOW_POWER_REGISTERS) |
           BROKEN_IF(mismatched && multiplies, LOW_POWER_MULTIPLY) |
           BROKEN_IF(mismatched && !multiplies, LOW_POWER_REGIONS);
}

static bool overlap(const struct isa_operand *a, unsigned a_count, const struct isa_operand *b,
                    unsigned b_count)
{
    return a->file == GEN_FILE_GRF && b->file == GEN_FILE_GRF && a_count && b_count &&
           a->number < b->number + b_count && b->number < a->number + a_count;
}

uint64_t isa_check_message(const struct isa_instruction *instruction, uint32_t descriptor,
                           uint32_t extended, struct isa_target target)
{
    const struct isa_operand *to = &instruction->destination, *from = instruction->sources;
    unsigned first = gen_desc_get(descriptor, GEN_DESC_MESSAGE_LENGTH),
             second = gen_desc_get(extended, GEN_EXDESC_SRC1_LENGTH);
    unsigned response = gen_desc_get(descriptor, GEN_DESC_RESPONSE_LENGTH);
    bool header = gen_desc_get(descriptor, GEN_DESC_HEADER);
    struct access access = access_decode(gen_desc_get(extended, GEN_EXDESC_SFID), descriptor);

    bool low = from[0].number < GEN_FIRST_END_OF_THREAD_REGISTER ||
               (second && from[1].number < GEN_FIRST_END_OF_THREAD_REGISTER);
    bool misfit = first + second != access_payload_registers(&access) ||
                  response != access.response_registers || header != access.header;
    return BROKEN_IF(instruction->send.end_of_thread && low, END_OF_THREAD) |
           BROKEN_IF(overlap(&from[0], first, &from[1], second), SPLIT_OVERLAP) |
           BROKEN_IF(to->number + response == GEN_REGISTER_COUNT &&
                         overlap(to, response, &from[0], first),
                     RETURN_INTO_R127) |
           BROKEN_IF(access.kind >= ACCESS_FENCE && misfit, MESSAGE_LENGTH) |
           BROKEN_IF(access.sfid == GEN_SFID_SAMPLER && !header && target.mid_thread_preemption,
                     SAMPLER_HEADER);
}

uint64_t isa_check(const struct isa_instruction *instruction, struct isa_target target)
{
    enum gen_format format = gen_opcode_info(instruction->opcode)->format;
    uint64_t broken =
        BROKEN_IF(instruction->first_channel % instruction->execution_size, CHANNEL_GROUP);

    if (isa_is_send(instruction) && !instruction->send.descriptor_in_register &&
        !instruction->send.extended_in_register)
        return broken | isa_check_message(instruction, instruction->send.descriptor,
                                          instruction->send.extended_descriptor, target);
    if ((format != GEN_FORMAT_BASIC && format != GEN_FORMAT_TERNARY) ||
        instruction->opcode == GEN_OP_RET || instruction->opcode == GEN_OP_WAIT ||
        instruction->opcode == GEN_OP_SMOV)
        return broken;

    broken |= check_operand(instruction, &instruction->destination) |
              check_destination(instruction) | check_opcode(instruction);
    for (unsigned i = 0; i < instruction->source_count; i++) {
        const struct isa_operand *source = &instruction->sources[i];
        broken |=
            check_operand(instruction, source) | check_region(instruction, source) |
            BROKEN_IF(target.low_power && overwrites_second_half(instruction, source),
                      COMPRESSED_OVERLAP) |
            BROKEN_IF(source->type >= GEN_TYPE_UV && !suits_vector_immediate(instruction),
                      VECTOR_IMMEDIATE) |
            BROKEN_IF(format == GEN_FORMAT_TERNARY && size_of(source) == 8 && is_scalar(source),
                      TERNARY_DOUBLE);
        if (instruction->opcode != GEN_OP_CMP)
            broken |=
                check_conversion(&instruction->destination, source, instruction->execution_size);
    }
    return broken | (target.low_power ? check_low_power(instruction) : 0);
}
