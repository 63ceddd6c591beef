/* The machine IR: one flat list of Gen instructions, on virtual registers until they are assigned.
 * A SIMD32 kernel is written as pairs of SIMD16 instructions. Flags are physical from the start.
 *
 * A virtual register is live from its first mention to its last, widened over loops. That is exact
 * enough because the blocks run in list order, and it also protects the lanes that wait at a join.
 */
#pragma once

#include "compiler/backend/context.h"
#include "gen9/isa.h"
#include "gen9/messages.h"

#include <stdio.h>

enum machine_file {
    MACHINE_NONE,
    MACHINE_VIRTUAL,
    MACHINE_GRF,
    MACHINE_ARF,
    MACHINE_IMMEDIATE,
    MACHINE_INDIRECT,  /* a region that starts at the byte address in word `number` of a0 */
    MACHINE_SCATTERED, /* each lane's element is at its own address in a0 */
};

/* Opcodes besides enum gen_opcode. */
enum {
    MACHINE_LABEL = GEN_OPCODE_LIMIT,
    MACHINE_UNDEFINED, /* starts the destination's life without writing it */
    /* Moves with the byte offsets in source 1 added to one side: a scalar shifts its whole region,
     * and a vector gives each lane a place of its own. */
    MACHINE_GATHER,  /* to source 0 */
    MACHINE_SCATTER, /* to the destination */
};

/* What a message must stay in order with. */
enum machine_memory {
    MACHINE_MEMORY_GLOBAL = 1,
    MACHINE_MEMORY_LOCAL = 2,
    MACHINE_MEMORY_PRIVATE = 4,
    MACHINE_MEMORY_SPILLS = 8,
    MACHINE_MEMORY_SHARED = MACHINE_MEMORY_GLOBAL | MACHINE_MEMORY_LOCAL,
    MACHINE_MEMORY_KINDS = 4,
};

#define MACHINE_NEXT UINT32_MAX /* as a jump's target: the following instruction */
#define MACHINE_THREAD_HEADER 0 /* the virtual register that is r0, from start to end */

struct machine_operand {
    union {
        struct {
            uint32_t number; /* of the register; for MACHINE_ARF, an enum gen_arf */
            uint32_t offset; /* in bytes */
        };
        uint64_t bits;
    };
    uint8_t file, type;
    uint8_t stride; /* in elements; 0 repeats one */
    bool negate, absolute;
    bool repeats; /* each eight lanes read the same elements */
};

#define MACHINE_NOTHING ((struct machine_operand){.file = MACHINE_NONE})

struct machine_instruction {
    struct machine_operand destination, sources[3];
    LLVMValueRef origin;
    uint8_t opcode;
    uint8_t lanes, first_lane;
    uint8_t condition; /* enum gen_condition */
    uint8_t function;  /* enum gen_math, or a send's enum gen_sfid */
    uint8_t flag;      /* 0 to 3, for f0.0 to f1.1 */
    bool predicated : 1, inverted : 1, no_mask : 1, saturate : 1, writes_accumulator : 1;
    bool ends_thread : 1;
    bool closes_divergent_loop : 1;
    bool unconditional : 1; /* a goto whose predicate the instruction before it has cleared */
    uint8_t reads : 4, writes : 4; /* enum machine_memory */
    union {
        struct {
            uint32_t descriptor;
            uint32_t data_registers; /* the length of source 1 */
        };
        struct {
            uint32_t target; /* a label */
            uint32_t join;   /* where a goto or a join continues if no lane is left */
        };
    };
};

struct machine_register {
    uint32_t first, last; /* positions; first > last if it is never mentioned */
    uint16_t bytes;       /* a power of two, or whole registers */
    uint16_t address;     /* in the register file, in bytes */
    bool preloaded;       /* its address is given, and it is live from the start */
    uint8_t spill_depth;  /* how many times it is a temporary of a spilled register */
};

struct machine_function {
    struct context *context;
    struct machine_instruction *instructions;
    struct machine_register *registers;
    uint32_t count, capacity;
    uint32_t register_count, register_capacity;
    uint32_t label_count;
    uint32_t spill_start, spill_end; /* in scratch */
};

#define MACHINE_FOR_INSTRUCTIONS(instruction, function)                      \
    for (struct machine_instruction *instruction = (function)->instructions; \
         instruction < (function)->instructions + (function)->count; instruction++)

/* The destination, then the sources. */
#define MACHINE_FOR_OPERANDS(operand, instruction)                              \
    for (unsigned operand##_index = 0; operand##_index < 4; operand##_index++)  \
        for (__typeof__(&(instruction)->destination) operand =                  \
                 operand##_index ? &(instruction)->sources[operand##_index - 1] \
                                 : &(instruction)->destination;                 \
             operand; operand = NULL)

static inline struct machine_operand machine_virtual(uint32_t number, uint32_t offset,
                                                     enum gen_type type, unsigned stride)
{
    return (struct machine_operand){.number = number,
                                    .offset = offset,
                                    .file = MACHINE_VIRTUAL,
                                    .type = type,
                                    .stride = stride};
}

static inline struct machine_operand machine_architectural(enum gen_arf number, enum gen_type type,
                                                           unsigned stride)
{
    return (struct machine_operand){
        .number = number, .file = MACHINE_ARF, .type = type, .stride = stride};
}

static inline struct machine_operand machine_null(enum gen_type type)
{
    return machine_architectural(GEN_ARF_NULL, type, 1);
}

static inline struct machine_operand machine_immediate(enum gen_type type, uint64_t bits)
{
    return (struct machine_operand){.bits = bits, .file = MACHINE_IMMEDIATE, .type = type};
}

/* The same storage read otherwise. */
static inline struct machine_operand
machine_view(struct machine_operand operand, enum gen_type type, unsigned offset, unsigned stride)
{
    operand.type = type;
    operand.offset += offset;
    operand.stride = stride;
    return operand;
}

/* The operand as seen by the lanes from `lane` on. */
static inline struct machine_operand machine_from_lane(struct machine_operand operand,
                                                       unsigned lane)
{
    if ((operand.file == MACHINE_VIRTUAL || operand.file == MACHINE_GRF) && !operand.repeats)
        operand.offset += lane * operand.stride * gen_type_size(operand.type);
    return operand;
}

static inline bool machine_is_send(const struct machine_instruction *instruction)
{
    return instruction->opcode == GEN_OP_SEND || instruction->opcode == GEN_OP_SENDS;
}

/* A selection only consults its condition. */
static inline bool machine_sets_flag(const struct machine_instruction *instruction)
{
    return instruction->condition && instruction->opcode != GEN_OP_SEL &&
           instruction->opcode != GEN_OP_CSEL;
}

static inline bool machine_is_indexed(const struct machine_instruction *instruction)
{
    return instruction->opcode == MACHINE_GATHER || instruction->opcode == MACHINE_SCATTER;
}

static inline bool machine_is_jump(const struct machine_instruction *instruction)
{
    return instruction->opcode >= GEN_OP_JMPI && instruction->opcode <= GEN_OP_JOIN;
}

static inline bool machine_has_target(const struct machine_instruction *instruction)
{
    return machine_is_jump(instruction) && instruction->opcode != GEN_OP_JOIN &&
           instruction->opcode != GEN_OP_ENDIF;
}

/* Nothing moves across these. */
static inline bool machine_is_boundary(const struct machine_instruction *instruction)
{
    return instruction->opcode == MACHINE_LABEL || machine_is_jump(instruction) ||
           instruction->destination.file == MACHINE_GRF || instruction->ends_thread ||
           (instruction->destination.file == MACHINE_ARF &&
            instruction->destination.number == GEN_ARF_CONTROL);
}

/* machine.c */
uint32_t machine_new_register(struct machine_function *function, unsigned bytes);
/* The pointer lasts until the next append. */
struct machine_instruction *machine_append(struct machine_function *function,
                                           const struct machine_instruction *instruction);
/* Starts an empty list, and returns the old one, for a pass that copies it with changes. */
struct machine_function machine_restart(struct machine_function *function);

/* How long an instruction occupies its pipe, and how long from its start its result takes. */
unsigned machine_issue_cycles(const struct machine_instruction *instruction);
unsigned machine_latency(const struct machine_instruction *instruction);

/* ranges.c */
void machine_find_ranges(struct machine_function *function);
/* The bytes live at each position; needs the ranges. */
uint32_t *machine_pressure(const struct machine_function *function);
uint32_t machine_peak_pressure(const struct machine_function *function);
/* How many loops surround each position. */
uint8_t *machine_loop_depths(const struct machine_function *function);

/* The passes, one file each. */
struct ir_function;
/* If `frugal`, it spends a few copies to keep payloads short-lived. */
struct machine_function *machine_select(struct ir_function *source, bool frugal);
void machine_shape_branches(struct machine_function *function);
void machine_tidy(struct machine_function *function);
/* Lowers the pressure towards `limit` bytes; false if it is already there, or cannot be helped. */
bool machine_spill(struct machine_function *function, unsigned limit);
void machine_schedule(struct machine_function *function, unsigned limit);
bool machine_assign(struct machine_function *function);
void machine_split(struct machine_function *function);
void machine_encode(const struct machine_function *function, struct backend_result *result);
void machine_print(FILE *stream, const struct machine_function *function);
