/*
 * The instruction decoder: native or compact Gen9 machine code to a form with its fields spelled
 * out. It accepts any bytes, and is the public face of sim/isa.
 */
#pragma once

#include <stddef.h>

#include "gen9/isa.h"

struct isa_operand {
    uint64_t immediate;  /* its bits, zero-extended from the type's size */
    uint8_t file;        /* enum gen_file */
    uint8_t type;        /* enum gen_type */
    uint8_t number;      /* of the register; for the ARF an enum gen_arf plus an index */
    uint8_t subregister; /* in bytes */
    /* The region, in elements. Align16 operands are <4;4,1>, <0;4,1> or, replicated, <0;1,0>. */
    uint8_t vertical_stride, width, stride;
    uint8_t swizzle;           /* Align16: a source's four selectors, a destination's write mask */
    uint8_t macro_accumulator; /* madm, invm, rsqrtm: 0-7 or GEN_NO_MACRO_ACCUMULATOR */
    bool negate, absolute;
    bool indirect, address_per_row; /* r[a0.address_register, address_offset] */
    uint8_t address_register;
    int16_t address_offset;
};

struct isa_instruction {
    uint8_t opcode; /* enum gen_opcode */
    uint8_t size;   /* GEN_COMPACT_BYTES or GEN_NATIVE_BYTES */
    uint8_t execution_size, first_channel;
    uint8_t predicate;      /* enum gen_predicate */
    uint8_t condition;      /* enum gen_condition */
    uint8_t math;           /* enum gen_math */
    uint8_t flag;           /* 0-3: f0.0, f0.1, f1.0, f1.1 */
    uint8_t thread_control; /* enum gen_thread_control */
    uint8_t source_count;
    bool predicate_invert, no_mask, align16, saturate, accumulator_write, branch_control;
    bool no_dependency_clear, no_dependency_check, breakpoint;
    bool has_destination;
    struct isa_operand destination, sources[3];

    /* Byte distances from this instruction, for jmpi too. A register target is sources[0]. */
    int32_t jip, uip;

    struct {
        uint32_t descriptor;          /* unless it is in a0.0 */
        uint32_t extended_descriptor; /* with SFID, end of thread and src1's length */
        bool descriptor_in_register, extended_in_register, end_of_thread;
        uint8_t extended_register; /* the dword of a0 */
    } send;
};

/* Decodes the instruction at `code`. Returns NULL, or what is wrong with it. */
const char *isa_decode(const void *code, size_t available, struct isa_instruction *instruction);

static inline bool isa_is_send(const struct isa_instruction *instruction)
{
    return instruction->opcode >= GEN_OP_SEND && instruction->opcode <= GEN_OP_SENDSC;
}

/* Whether the operand is an architecture register of this kind. */
static inline bool isa_is_arf(const struct isa_operand *operand, enum gen_arf kind)
{
    return operand->file == GEN_FILE_ARF && (operand->number & 0xf0) == kind;
}

/* Whether the instruction is a step of the IEEE division and square root macros. */
static inline bool isa_is_macro(const struct isa_instruction *instruction)
{
    return instruction->opcode == GEN_OP_MADM || instruction->math >= GEN_MATH_INVM;
}

/* Floats of an odd quarter, or half floats of an odd half, use acc1 where none is named. */
static inline bool isa_implies_second_accumulator(const struct isa_instruction *instruction,
                                                  enum gen_type type)
{
    unsigned size = gen_type_size(type), per_register = GEN_REGISTER_BYTES / size;
    return gen_type_is_float(type) && size < 8 && instruction->execution_size <= per_register &&
           instruction->first_channel / per_register % 2;
}

/* How far a channel's element lies from the operand's first byte, before any swizzle. */
static inline unsigned isa_element_offset(const struct isa_operand *operand, unsigned channel)
{
    return (channel / operand->width * operand->vertical_stride +
            channel % operand->width * operand->stride) *
           gen_type_size(operand->type);
}
