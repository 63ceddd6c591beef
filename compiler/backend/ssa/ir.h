/* The SSA IR: what one work-item computes, in operations close to Gen's.
 *
 * An instruction is its own value. Values are untyped bits; an operand reads any aligned part of
 * one as any type, so truncations and bit casts are not instructions. Most arithmetic on 64-bit
 * integers is done on their 32-bit halves, and no pass rewrites the rest.
 *
 * Blocks are kept in the order of the final code. Every edge goes forward, except the one from a
 * loop's last block to its first. The last block ends the thread. */
#pragma once

#include "compiler/backend/context.h"

#include <stdio.h>

/* Each signed type follows its unsigned one. */
enum ir_type {
    IR_U8,
    IR_S8,
    IR_U16,
    IR_S16,
    IR_U32,
    IR_S32,
    IR_U64,
    IR_S64,
    IR_F16,
    IR_F32,
    IR_F64,
    IR_BOOL,
    IR_VOID,
};

enum ir_property {
    IR_PURE = 1 << 0,       /* depends on its sources alone: may be moved and shared */
    IR_EFFECT = 1 << 1,     /* kept even if its value is unused */
    IR_COMMUTES = 1 << 2,   /* in its first two sources */
    IR_MODIFIERS = 1 << 3,  /* floating sources take negate and absolute; the result, saturate */
    IR_PER_LANE = 1 << 4,   /* never uniform */
    IR_PER_THREAD = 1 << 5, /* always uniform */
    IR_MESSAGE = 1 << 6,    /* a send */
    IR_PRELOADED = 1 << 7,  /* already in a register when the thread starts */
    IR_ALU = IR_PURE | IR_MODIFIERS,
};

/* X(NAME, name, properties). `#` marks the use of ir_instruction.index. */
#define IR_OPCODES(X)                                                                             \
    X(PHI, phi, 0)                    /* one source per predecessor */                            \
    X(MOVE, move, IR_ALU)             /* converts, if the types differ */                         \
    X(COPY, copy, IR_PURE)            /* a move made for its layout: never looked through */      \
    X(SPLAT, splat, IR_PURE)          /* a uniform double, eight times over */                    \
    X(PACK, pack, IR_PURE)            /* the sources side by side, lowest first */                \
    X(ADD, add, IR_ALU | IR_COMMUTES) /* integer sources take negate too */                       \
    X(MULTIPLY, multiply, IR_ALU | IR_COMMUTES)                                                   \
    X(FMA, fma, IR_ALU | IR_COMMUTES) /* a * b + c */                                             \
    X(MULTIPLY_HIGH, multiply_high, IR_PURE | IR_COMMUTES)                                        \
    X(ADD_CARRY, add_carry, IR_PURE | IR_COMMUTES) /* c + the carry of a + b */                   \
    X(SUBTRACT_BORROW, subtract_borrow, IR_PURE)   /* c - the borrow of a - b */                  \
    X(QUOTIENT, quotient, IR_PURE)                                                                \
    X(REMAINDER, remainder, IR_PURE)                                                              \
    X(MINIMUM, minimum, IR_ALU | IR_COMMUTES)                                                     \
    X(MAXIMUM, maximum, IR_ALU | IR_COMMUTES)                                                     \
    X(AND, and, IR_PURE | IR_COMMUTES) /* on these three, negate inverts a source's bits */       \
    X(OR, or, IR_PURE | IR_COMMUTES)                                                              \
    X(XOR, xor, IR_PURE | IR_COMMUTES)                                                            \
    X(NOT, not, IR_PURE)                                                                          \
    X(SHIFT_LEFT, shift_left, IR_PURE)                                                            \
    X(SHIFT_RIGHT, shift_right, IR_PURE)   /* arithmetic on a signed type */                      \
    X(INSERT_BITS, insert_bits, IR_PURE)   /* (b << lowest bit of a) & a | c & ~a */              \
    X(EXTRACT_BITS, extract_bits, IR_PURE) /* a bits of c, from bit b */                          \
    X(COUNT_BITS, count_bits, IR_PURE)                                                            \
    X(LEADING_ZEROS, leading_zeros, IR_PURE)                                                      \
    X(LOWEST_BIT, lowest_bit, IR_PURE) /* all ones for zero */                                    \
    X(REVERSE_BITS, reverse_bits, IR_PURE)                                                        \
    X(FLOOR, floor, IR_ALU)                                                                       \
    X(CEILING, ceiling, IR_ALU)                                                                   \
    X(TRUNCATE, truncate, IR_ALU)                                                                 \
    X(ROUND_EVEN, round_even, IR_ALU)                                                             \
    X(INVERSE, inverse, IR_ALU)                                                                   \
    X(SQRT, sqrt, IR_ALU)                                                                         \
    X(RSQRT, rsqrt, IR_ALU)                                                                       \
    X(LOG2, log2, IR_ALU)                                                                         \
    X(EXP2, exp2, IR_ALU)                                                                         \
    X(SINE, sine, IR_ALU)                                                                         \
    X(COSINE, cosine, IR_ALU)                                                                     \
    X(POWER, power, IR_ALU)                                                                       \
    X(DIVIDE, divide, IR_ALU)                                                                     \
    /* a #ir_condition b: a boolean, or all ones in an integer of the sources' size */            \
    X(COMPARE, compare, IR_ALU)                                                                   \
    X(COMPARE_AND, compare_and, IR_ALU) /* the comparison, and c */                               \
    X(COMPARE_OR, compare_or, IR_ALU)                                                             \
    X(SELECT, select, IR_ALU)                                   /* c ? a : b */                   \
    X(SELECT_BY_SIGN, select_by_sign, IR_ALU)                   /* c #ir_condition 0 ? a : b */   \
    X(PAYLOAD, payload, IR_PURE | IR_PRELOADED | IR_PER_THREAD) /* at byte # */                   \
    X(HEADER, header, IR_PURE | IR_PRELOADED | IR_PER_THREAD)   /* dword # of r0 */               \
    X(LOCAL_ID, local_id, IR_PURE | IR_PRELOADED | IR_PER_LANE) /* in dimension # */              \
    X(FIRST_LOCAL_ID, first_local_id, IR_PURE | IR_PRELOADED | IR_PER_THREAD) /* lane 0's */      \
    X(LANE_ID, lane_id, IR_PURE | IR_PER_LANE)                                                    \
    X(PRIVATE_BASE, private_base, IR_PURE | IR_PER_THREAD)  /* scratch address past the spills */ \
    X(LOAD, load, IR_MESSAGE)                               /* address */                         \
    X(STORE, store, IR_MESSAGE | IR_EFFECT)                 /* address, components */             \
    X(ATOMIC, atomic, IR_MESSAGE | IR_EFFECT | IR_PER_LANE) /* #ir_atomic: address, operands */   \
    X(BLOCK_READ, block_read, IR_MESSAGE | IR_PER_LANE)                                           \
    X(BLOCK_WRITE, block_write, IR_MESSAGE | IR_EFFECT | IR_PER_LANE)                             \
    X(MEDIA_READ, media_read, IR_MESSAGE | IR_PER_LANE) /* x, y */                                \
    X(MEDIA_WRITE, media_write, IR_MESSAGE | IR_EFFECT | IR_PER_LANE)                             \
    X(SAMPLE, sample, IR_MESSAGE | IR_PER_LANE) /* with sampler #: coordinates */                 \
    X(FETCH, fetch, IR_MESSAGE | IR_PER_LANE)                                                     \
    X(TYPED_WRITE, typed_write, IR_MESSAGE | IR_EFFECT | IR_PER_LANE) /* coordinates, texel */    \
    /* Private memory in registers: at the byte offset a + #, and b more for this lane */         \
    X(PRIVATE_READ, private_read, IR_PER_LANE)                                                    \
    X(PRIVATE_WRITE, private_write, IR_EFFECT | IR_PER_LANE) /* of c */                           \
    X(BARRIER, barrier, IR_EFFECT | IR_PER_THREAD)                                                \
    X(FENCE, fence, IR_EFFECT | IR_PER_THREAD) /* #gen_fence_flags */                             \
    X(SHUFFLE, shuffle, 0)                     /* a in lane b */                                  \
    X(SHUFFLE_DOWN, shuffle_down, IR_PER_LANE) /* c lanes on, in the ring of a's lanes and b's */ \
    X(BALLOT, ballot, IR_PER_THREAD)                                                              \
    X(REDUCE, reduce, IR_PER_THREAD) /* by the opcode #, whose identity is b */                   \
    X(SCAN, scan, IR_PER_LANE)       /* the same, inclusive */                                    \
    X(EXCLUSIVE_SCAN, exclusive_scan, IR_PER_LANE)                                                \
    X(BRANCH, branch, IR_EFFECT) /* to successor 0 if a, else to successor 1 */

enum ir_opcode {
#define X(NAME, name, properties) IR_##NAME,
    IR_OPCODES(X)
#undef X
};

/* Only IR_NOT_EQUAL holds for NaN. */
enum ir_condition {
    IR_EQUAL,
    IR_NOT_EQUAL,
    IR_LESS,
    IR_GREATER_EQUAL,
    IR_GREATER,
    IR_LESS_EQUAL,
};

enum ir_atomic {
    IR_ATOMIC_EXCHANGE,
    IR_ATOMIC_ADD,
    IR_ATOMIC_SUBTRACT,
    IR_ATOMIC_AND,
    IR_ATOMIC_OR,
    IR_ATOMIC_XOR,
    IR_ATOMIC_SIGNED_MINIMUM,
    IR_ATOMIC_SIGNED_MAXIMUM,
    IR_ATOMIC_UNSIGNED_MINIMUM,
    IR_ATOMIC_UNSIGNED_MAXIMUM,
    IR_ATOMIC_INCREMENT,
    IR_ATOMIC_DECREMENT,
    IR_ATOMIC_COMPARE_EXCHANGE,
};

enum ir_space {
    IR_SPACE_SURFACE,
    IR_SPACE_GLOBAL, /* 64-bit addresses */
    IR_SPACE_LOCAL,
    IR_SPACE_PRIVATE,
};

struct ir_operand {
    union {
        struct ir_instruction *value;
        uint64_t bits; /* zero-extended from the type's size */
    };
    bool is_value;
    bool undefined; /* an immediate for which any bits would do */
    uint8_t type;
    uint8_t component;
    uint8_t offset; /* bytes into the component */
    bool negate;    /* applied after `absolute`; on a boolean, inverts it */
    bool absolute;
};

struct ir_instruction {
    struct ir_instruction *previous, *next;
    struct ir_block *block;
    struct ir_operand *sources;
    LLVMValueRef origin;
    uint32_t source_count;
    uint32_t number;    /* unique in the function, below value_count */
    uint32_t use_count; /* as of the last ir_remove_dead */
    uint32_t zeros;     /* bits known to be clear, for values of up to 32 bits */
    uint32_t index;     /* see IR_OPCODES */
    uint8_t opcode;
    uint8_t type;
    uint8_t components; /* more than one only from messages */
    uint8_t lane_bytes; /* from one lane's element to the next */
    bool uniform;       /* the same in all active lanes: held once, and computed unmasked */
    bool saturate;
    bool contract; /* may fuse with a neighbouring operation */
    /* Messages. */
    uint8_t space;
    uint8_t surface;
    uint8_t alignment;
    bool invariant; /* reads memory that nothing writes */
    bool is_volatile;
};

struct ir_loop {
    struct ir_loop *parent;
    struct ir_block *header, *latch;
    unsigned depth;
    bool divergent; /* lanes may leave in different iterations */
};

struct ir_block {
    struct ir_instruction *first, *last;
    struct ir_block **predecessors;
    struct ir_block *successors[2];
    unsigned predecessor_count, successor_count;
    unsigned index;
    struct ir_loop *loop; /* the innermost, or null */
    struct ir_block *dominator;
    unsigned dominance_first,
        dominance_count; /* its subtree, in a preorder of the dominator tree */
    /* Set by ir_find_uniform. Lanes that take a waiting edge stop until execution reaches its
     * target, a join; they may be waiting there while any block from `waits_from` on runs. */
    bool edge_waits[2];
    bool is_join;
    unsigned waits_from;
};

struct ir_function {
    struct context *context;
    struct ir_block **blocks;
    unsigned block_count;
    unsigned value_count;
    unsigned simd_width;
    bool depends_on_width;           /* false if simd_width may still be changed */
    unsigned private_register_bytes; /* if private memory is kept in registers, their size */
    bool knows_uniformity;           /* until ir_find_uniform has run, `uniform` is only a guess */
};

struct ir_opcode_info {
    const char *name;
    unsigned properties;
};
extern const struct ir_opcode_info ir_opcodes[];

#define IR_FOR_BLOCKS(block, function)                                                       \
    for (struct ir_block **block##_at = (function)->blocks, *block;                          \
         block##_at < (function)->blocks + (function)->block_count && (block = *block##_at); \
         block##_at++)

/* The current instruction may be moved or removed; those inserted next to it are not visited. */
#define IR_FOR_INSTRUCTIONS(instruction, block)                                    \
    for (struct ir_instruction *instruction = (block)->first, *instruction##_next; \
         instruction && (instruction##_next = instruction->next, true);            \
         instruction = instruction##_next)

#define IR_FOR_PHIS(phi, block) \
    for (struct ir_instruction *phi = (block)->first; phi && phi->opcode == IR_PHI; phi = phi->next)

#define IR_FOR_SOURCES(source, instruction)                  \
    for (struct ir_operand *source = (instruction)->sources; \
         source < (instruction)->sources + (instruction)->source_count; source++)

static inline bool ir_has(const struct ir_instruction *instruction, unsigned properties)
{
    return ir_opcodes[instruction->opcode].properties & properties;
}

static inline unsigned ir_size(enum ir_type type)
{
    static const uint8_t sizes[] = {1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8, 4, 0};
    return sizes[type];
}

static inline bool ir_is_integer(enum ir_type type)
{
    return type <= IR_S64;
}

static inline bool ir_is_float(enum ir_type type)
{
    return type >= IR_F16 && type <= IR_F64;
}

static inline bool ir_is_signed(enum ir_type type)
{
    return ir_is_integer(type) && (type & 1);
}

static inline bool ir_is_wide_integer(enum ir_type type)
{
    return type == IR_U64 || type == IR_S64;
}

static inline enum ir_type ir_integer_type(unsigned bytes, bool is_signed)
{
    return 2 * log2_of(bytes) + is_signed;
}

static inline uint64_t ir_mask(enum ir_type type)
{
    return UINT64_MAX >> (64 - 8 * ir_size(type));
}

static inline struct ir_operand ir_immediate(enum ir_type type, uint64_t bits)
{
    return (struct ir_operand){.bits = bits & ir_mask(type), .type = type};
}

static inline struct ir_operand ir_u32(uint32_t bits)
{
    return ir_immediate(IR_U32, bits);
}

static inline struct ir_operand ir_one(enum ir_type type)
{
    static const uint64_t ones[] = {0x3c00, 0x3f800000, 0x3ff0000000000000};
    return ir_immediate(type, ir_is_float(type) ? ones[type - IR_F16] : 1);
}

static inline struct ir_operand ir_infinity(enum ir_type type)
{
    static const uint64_t infinities[] = {0x7c00, 0x7f800000, 0x7ff0000000000000};
    return ir_immediate(type, infinities[type - IR_F16]);
}

/* An integer immediate, extended as its type says. */
static inline int64_t ir_integer(struct ir_operand operand)
{
    unsigned unused = ir_is_signed(operand.type) ? 64 - 8 * ir_size(operand.type) : 0;
    return (int64_t)(operand.bits << unused) >> unused;
}

static inline bool ir_is_constant(struct ir_operand operand, uint64_t bits)
{
    return !operand.is_value && operand.bits == (bits & ir_mask(operand.type));
}

static inline struct ir_operand ir_component(struct ir_instruction *value, unsigned component)
{
    return (struct ir_operand){
        .value = value, .is_value = true, .type = value->type, .component = component};
}

static inline struct ir_operand ir_result(struct ir_instruction *value)
{
    return ir_component(value, 0);
}

/* The part of an unmodified operand that starts `offset` bytes in. */
static inline struct ir_operand ir_view(struct ir_operand operand, enum ir_type type,
                                        unsigned offset)
{
    operand.type = type;
    if (operand.is_value)
        operand.offset += offset;
    else
        operand.bits = operand.bits >> 8 * offset & ir_mask(type);
    return operand;
}

static inline struct ir_operand ir_with_sign(struct ir_operand operand, bool is_signed)
{
    operand.type = ir_integer_type(ir_size(operand.type), is_signed);
    return operand;
}

static inline bool ir_is_modified(struct ir_operand operand)
{
    return operand.negate || operand.absolute;
}

static inline bool ir_is_uniform(struct ir_operand operand)
{
    return !operand.is_value || operand.value->uniform;
}

static inline bool ir_same(struct ir_operand a, struct ir_operand b)
{
    return a.bits == b.bits && a.is_value == b.is_value && a.type == b.type &&
           a.component == b.component && a.offset == b.offset && a.negate == b.negate &&
           a.absolute == b.absolute;
}

/* A null loop stands for the whole function. */
static inline bool ir_loop_contains(const struct ir_loop *loop, const struct ir_block *block)
{
    return !loop || (loop->header->index <= block->index && block->index <= loop->latch->index);
}

static inline unsigned ir_loop_depth(const struct ir_block *block)
{
    return block->loop ? block->loop->depth : 0;
}

static inline bool ir_dominates(const struct ir_block *a, const struct ir_block *b)
{
    return b->dominance_first - a->dominance_first < a->dominance_count;
}

/* Whether an operand still means the same in `block`. A uniform or boolean value does not after a
 * divergent loop: the iterations of the lanes that stayed have overwritten it. */
static inline bool ir_reaches(struct ir_operand operand, const struct ir_block *block)
{
    if (!operand.is_value || (!operand.value->uniform && operand.type != IR_BOOL))
        return true;
    const struct ir_loop *loop = operand.value->block->loop;
    while (!ir_loop_contains(loop, block) && !loop->divergent)
        loop = loop->parent;
    return ir_loop_contains(loop, block);
}

/* The instruction whose whole result `operand` reads, if it has this opcode and its sources may be
 * read at `user` too. They may not after a loop, where a uniform one has moved on. */
static inline struct ir_instruction *ir_match(const struct ir_instruction *user,
                                              struct ir_operand operand, enum ir_opcode opcode)
{
    if (!operand.is_value)
        return NULL;
    struct ir_instruction *value = operand.value;
    bool whole = ir_size(operand.type) == ir_size(value->type) &&
                 ir_is_float(operand.type) == ir_is_float(value->type);
    return value->opcode == opcode && whole && !value->saturate &&
                   ir_loop_contains(value->block->loop, user->block)
               ? value
               : NULL;
}

static inline bool ir_is_comparison(const struct ir_instruction *instruction)
{
    return instruction->opcode >= IR_COMPARE && instruction->opcode <= IR_COMPARE_OR;
}

static inline bool ir_is_private_move(const struct ir_instruction *instruction)
{
    return instruction->opcode == IR_PRIVATE_READ || instruction->opcode == IR_PRIVATE_WRITE;
}

static inline bool ir_uses_accumulator(const struct ir_instruction *instruction)
{
    return instruction->opcode >= IR_MULTIPLY_HIGH && instruction->opcode <= IR_SUBTRACT_BORROW;
}

static inline bool ir_is_logic(const struct ir_instruction *instruction)
{
    return instruction->opcode >= IR_AND && instruction->opcode <= IR_XOR;
}

/* New instructions go before `before`, or at the end of the block if that is null. */
struct ir_builder {
    struct ir_function *function;
    struct ir_block *block;
    struct ir_instruction *before;
    LLVMValueRef origin;
};

struct ir_builder ir_ahead_of(struct ir_function *function, struct ir_instruction *instruction);
/* After the instruction and any phis that follow it. */
struct ir_builder ir_after(struct ir_function *function, struct ir_instruction *instruction);
/* Before the block's branch. */
struct ir_builder ir_at_end(struct ir_function *function, struct ir_block *block);

/* With null `sources`, they are left for the caller to fill. */
struct ir_instruction *ir_create(struct ir_builder *builder, enum ir_opcode opcode,
                                 enum ir_type type, unsigned count,
                                 const struct ir_operand *sources);
#define IR_SOURCES(...)                                                     \
    sizeof((struct ir_operand[]){__VA_ARGS__}) / sizeof(struct ir_operand), \
        ((struct ir_operand[]){__VA_ARGS__})
#define IR_EMIT(builder, opcode, type, ...) \
    ir_result(ir_create(builder, opcode, type, IR_SOURCES(__VA_ARGS__)))

/* An operation in the type of `a`. */
struct ir_operand ir_unary(struct ir_builder *builder, enum ir_opcode opcode, struct ir_operand a);
struct ir_operand ir_binary(struct ir_builder *builder, enum ir_opcode opcode, struct ir_operand a,
                            struct ir_operand b);
struct ir_operand ir_subtract(struct ir_builder *builder, struct ir_operand a, struct ir_operand b);
struct ir_operand ir_shift(struct ir_builder *builder, enum ir_opcode opcode, struct ir_operand a,
                           unsigned count);
struct ir_operand ir_convert(struct ir_builder *builder, enum ir_type type, struct ir_operand a);
struct ir_operand ir_compare(struct ir_builder *builder, enum ir_condition condition,
                             struct ir_operand a, struct ir_operand b);
struct ir_operand ir_select(struct ir_builder *builder, struct ir_operand condition,
                            struct ir_operand a, struct ir_operand b);
/* An instruction with no sources. */
struct ir_operand ir_leaf(struct ir_builder *builder, enum ir_opcode opcode, enum ir_type type,
                          unsigned index);
struct ir_operand ir_negate(struct ir_operand operand);

/* Gives an instruction another meaning; its uses and its uniformity stay. */
void ir_rewrite(struct ir_function *function, struct ir_instruction *instruction,
                enum ir_opcode opcode, unsigned count, const struct ir_operand *sources);
/* Makes an instruction a plain move, which ir_simplify then removes. */
void ir_become(struct ir_function *function, struct ir_instruction *instruction,
               struct ir_operand operand);
/* Numbers the values in the order of the code. */
void ir_renumber(struct ir_function *function);
void ir_remove(struct ir_instruction *instruction);
void ir_move(struct ir_builder *builder, struct ir_instruction *instruction);

/* Whether `sum` adds or subtracts the very operands whose carry or borrow `high` takes. */
bool ir_is_low_half(const struct ir_instruction *sum, const struct ir_instruction *high);
enum ir_condition ir_swapped_condition(enum ir_condition condition);
/* Which of the predecessors of `to`, and so of the sources of its phis, `from` is. */
unsigned ir_edge_from(const struct ir_block *from, const struct ir_block *to);
/* The block at whose end a source is read, if the instruction is a phi; else its own. */
struct ir_block *ir_use_block(const struct ir_instruction *user, const struct ir_operand *source);

/*
 * Programs written for Intel's compiler shuffle from lanes that a branch has turned off since the
 * data was computed. So shuffled data is never computed or copied in a later block than it was.
 * These give the last block in which a source may be computed, and the place to copy such data.
 */
struct ir_block *ir_latest_block(const struct ir_instruction *user,
                                 const struct ir_operand *source);
struct ir_builder ir_with_all_lanes(struct ir_builder at, struct ir_operand data);

void ir_print(FILE *stream, const struct ir_function *function);
/* Fails the compilation, blaming `pass`, if an invariant is broken. */
void ir_validate(const struct ir_function *function, const char *pass);
