/* Instruction selection: the state that its files share. */
#pragma once

#include "compiler/backend/machine/machine.h"
#include "compiler/backend/ssa/ir.h"

#define SELECT_FLAGS 4

/* Where a value is. Register 0 is r0, which no value is computed into, so zero means nowhere yet.
 */
struct location {
    uint32_t number;
    uint16_t offset;
    uint16_t component_bytes;
    /* The second half of a SIMD32 value is this far into the register, or if 0, in the next one. */
    uint16_t half_bytes;
    bool in_eights; /* each eight lanes are in the next register, as a typed write sends them */
};

/* Every boolean has a home, a scalar with a bit per lane (all bits alike if it is uniform); the
 * flags are a cache of those within a block. Homes that are never read are removed afterwards. */
struct flag {
    const struct ir_instruction *value;
    bool inverted;
    bool all_lanes; /* else only bit 0 is right */
    unsigned last_use;
};

/* The registers of a message's two parts: the first of each, or zero if its source is sent as it
 * is. */
struct payload {
    uint32_t registers[2];
    bool is_shared; /* it was filled for an earlier message */
    bool is_split;  /* a sampler's first coordinate follows its header */
};

struct selector {
    struct ir_function *source;
    struct machine_function *function;
    struct location *locations; /* by node: see coalesce.c */
    struct payload *payloads;   /* by message */
    const uint32_t *joins;      /* by block: see edges.c */
    unsigned width, half_lanes, halves;
    bool frugal; /* see machine_select */
    struct flag flags[SELECT_FLAGS];
    unsigned clock;
    uint32_t barrier_header, sampler_headers[4];
    uint32_t private_memory; /* the register, if it is kept in one */
    /* What select_emit gives the next instructions. */
    LLVMValueRef origin;
    unsigned lanes, first_lane;
    bool no_mask;
};

/* Runs the body for each half of the lanes, or once and unmasked if `uniform`. */
#define SELECT_FOR_HALVES(half, selector, uniform) \
    for (unsigned half = 0; select_half(selector, uniform, half); half++)

/* select.c */
bool select_half(struct selector *selector, bool uniform, unsigned half);
void select_unmasked(struct selector *selector, unsigned lanes);
struct machine_instruction *select_emit(struct selector *selector, unsigned opcode,
                                        const struct machine_operand operands[4]);
#define EMIT(selector, opcode, ...) \
    select_emit(selector, opcode, (struct machine_operand[4]){__VA_ARGS__})
enum gen_type select_type(enum ir_type type);
/* The type that moves these bits untouched. */
enum gen_type select_bits_type(enum ir_type type);
/* The operand, as it lies in the location of a node. */
struct machine_operand select_place(const struct selector *selector, unsigned node,
                                    struct ir_operand operand, unsigned half);
struct machine_operand select_source(struct selector *selector, struct ir_operand operand,
                                     unsigned half);
struct machine_operand select_destination(struct selector *selector, struct ir_instruction *value,
                                          unsigned half);
struct machine_operand select_temporary(struct selector *selector, unsigned bytes,
                                        enum gen_type type);
/* Emits nothing if the bits are already there. */
void select_move(struct selector *selector, struct machine_operand to, struct machine_operand from);

static inline struct machine_operand select_header_dword(unsigned dword)
{
    return machine_virtual(MACHINE_THREAD_HEADER, 4 * dword, GEN_TYPE_UD, 0);
}

/* locations.c: gives every value and every phi's transfer node a location. */
void select_locations(struct selector *selector);

/* coalesce.c. A node is a value's number or, from value_count on, that of a phi's transfer: what
 * its predecessors write. Returns each node's representative. */
uint32_t *select_coalesce(struct ir_function *function);

/* edges.c */
uint32_t *select_find_joins(const struct ir_function *function);
void select_block_entry(struct selector *selector, const struct ir_block *block);
void select_phi(struct selector *selector, struct ir_instruction *phi);
void select_block_exit(struct selector *selector, const struct ir_block *block);

/* booleans.c */
void select_boolean(struct selector *selector, struct ir_instruction *instruction);
enum gen_condition select_condition(enum ir_condition condition);
void select_comparison(struct selector *selector, struct ir_instruction *comparison);
void select_ballot(struct selector *selector, struct ir_instruction *ballot);
struct predicate {
    unsigned flag;
    bool inverted;
};
struct predicate select_predicate(struct selector *selector, struct ir_operand condition,
                                  bool all_lanes);

static inline void select_guard(struct machine_instruction *instruction, struct predicate predicate)
{
    instruction->predicated = true;
    instruction->inverted = predicate.inverted;
    instruction->flag = predicate.flag;
}

/* arithmetic.c */
void select_arithmetic(struct selector *selector, struct ir_instruction *instruction);
struct machine_instruction *select_operation(struct selector *selector, enum ir_opcode opcode,
                                             const struct machine_operand operands[4]);

/* lanes.c */
void select_lane_id(struct selector *selector, struct ir_instruction *instruction);
void select_shuffle(struct selector *selector, struct ir_instruction *shuffle);
void select_shuffle_down(struct selector *selector, struct ir_instruction *shuffle);
void select_collective(struct selector *selector, struct ir_instruction *instruction);

/* private.c */
void select_private_memory(struct selector *selector);
void select_private_move(struct selector *selector, struct ir_instruction *move);

/* messages.c. A message's sources travel in two parts: the address or first coordinate, and the
 * rest. The sampler's first part is its header, with or without that coordinate. */
struct message_part {
    unsigned first, count; /* of the sources */
    unsigned slot_bytes;   /* from one source to the next */
    unsigned offset;       /* of the first, in a header */
};
unsigned select_message_lanes(const struct selector *selector,
                              const struct ir_instruction *message);
bool select_is_block_load(const struct ir_instruction *message);
struct message_part select_message_part(const struct selector *selector,
                                        const struct ir_instruction *message, unsigned part);
void select_message(struct selector *selector, struct ir_instruction *message);
/* Adds the lengths to `descriptor`. An operand without a file is absent. */
struct machine_instruction *select_send(struct selector *selector, enum gen_sfid target,
                                        uint32_t descriptor,
                                        const struct machine_operand operands[3],
                                        const unsigned bytes[3]);
unsigned select_surface(const struct ir_instruction *message);
void select_order(struct machine_instruction *send, const struct ir_instruction *message);

/* block_messages.c */
void select_block_message(struct selector *selector, struct ir_instruction *message);
void select_media_message(struct selector *selector, struct ir_instruction *message);
uint32_t select_block_descriptor(const struct ir_instruction *message, unsigned bytes);

/* thread.c */
void select_prologue(struct selector *selector);
void select_thread_operation(struct selector *selector, struct ir_instruction *instruction);
void select_end_of_thread(struct selector *selector);
