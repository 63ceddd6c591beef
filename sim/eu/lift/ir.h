/*
 * The vector operations in which each instruction's meaning is written, once. The interpreter and
 * the translator both consume them.
 *
 * A value has 1 to 32 lanes of 32 or 64 bits and no further type: an operation decides whether the
 * bits are an integer or a float. A mask is a one-lane value with a bit per lane. Values do not
 * outlive their instruction; whatever lasts is written to `struct eu_registers`.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum ir_code {
    IR_CONSTANT, /* `immediate` in every lane */
    IR_LANE,     /* each lane's number */
    IR_ENABLED,  /* the mask of the active ones among the channels that `region` names */
    IR_READ,     /* `region`, extended; moved by `a` bytes if there is an `a` */
    IR_GATHER,   /* the same from the general register offsets in the lanes of `a` */

    IR_ADD,
    IR_SUBTRACT,
    IR_MULTIPLY,
    IR_AND,
    IR_OR,
    IR_XOR,
    IR_SHIFT_LEFT, /* counts are less than the width */
    IR_SHIFT_RIGHT,
    IR_SHIFT_RIGHT_SIGNED,
    IR_LEADING_ZEROS, /* these three take 32 bits only */
    IR_COUNT_BITS,
    IR_REVERSE_BITS,

    IR_FLOAT_ADD,
    IR_FLOAT_MULTIPLY,
    IR_FLOAT_DIVIDE,
    IR_FUSED,        /* a * b + c */
    IR_FUSED_TO_ODD, /* the same in floats, with the last bit set if inexact; needs AVX-512 */
    IR_SQUARE_ROOT,
    IR_FLOOR,
    IR_CEILING,
    IR_TRUNCATE,
    IR_ROUND_EVEN,

    IR_EQUAL, /* comparisons give a mask; those of floats are false for a NaN */
    IR_LESS,
    IR_LESS_SIGNED,
    IR_FLOAT_EQUAL,
    IR_FLOAT_LESS,
    IR_FLOAT_LESS_EQUAL,
    IR_SELECT, /* a where mask c is set, else b */

    IR_EXTEND, /* conversions from the width of `a` to their own */
    IR_EXTEND_SIGNED,
    IR_NARROW,
    IR_TO_FLOAT,
    IR_SIGNED_TO_FLOAT,
    IR_FROM_FLOAT, /* truncating; any bits if out of range */
    IR_SIGNED_FROM_FLOAT,
    IR_FLOAT_EXTEND,
    IR_FLOAT_NARROW,
    IR_FROM_HALF,
    IR_TO_HALF,

    /* From here on operations have an effect and no value. */
    IR_WRITE,        /* b, cut to size, to `region` moved by any `a`, under any mask c */
    IR_SET_ROUNDING, /* that of the operations above, from the cr0.0 in `a` */
    IR_SEND,         /* this instruction's message, for the channels in mask `a` */
    IR_REPORT,       /* unless `a` is zero, the rule numbered `immediate` is broken */
    IR_POLL,         /* if `a` is zero, eu_poll with the cycles in `b` */
    IR_FAIL,         /* unless there is an `a` that is zero, stop with the error in `text` */

    /* Each block ends with one of these, or with a failure. */
    IR_BRANCH, /* to the block's `jump` unless `a` is zero, else to its `next` */
    IR_NEXT,
    IR_RETURN, /* to the offset in `a` unless `b` is zero, else to the block's `next` */
    IR_WAIT,   /* for the barrier, then on to the block's `next` */
    IR_END,
    IR_CODE_COUNT
};

typedef uint16_t ir_value; /* an index in `operations`; 0 is none */

/* Lanes within `struct eu_registers`. */
struct ir_region {
    uint32_t offset;
    uint8_t size; /* of an element */
    bool is_signed;
    /* Lane i belongs to channel first_channel + i, and is written, or matters, only if that is
     * active. */
    bool per_channel;
    uint8_t first_channel;
    uint8_t places[32]; /* each lane's distance from `offset`, in bytes */
};

struct ir_operation {
    uint8_t code;  /* enum ir_code */
    uint8_t lanes; /* of the result; for a comparison or IR_ENABLED, of what it describes */
    bool wide;     /* 64-bit lanes; for a comparison, its operands' */
    ir_value a, b, c;
    union {
        uint64_t immediate;
        const char *text;
        struct ir_region region;
    };
};

enum {
    IR_MAX_OPERATIONS = 256
};

/* The operations of one instruction, from index 1. */
struct ir {
    unsigned count;
    struct ir_operation operations[IR_MAX_OPERATIONS];
};

static inline bool ir_gives_mask(enum ir_code code)
{
    return code == IR_ENABLED || (code >= IR_EQUAL && code <= IR_FLOAT_LESS_EQUAL);
}

static inline unsigned ir_lanes(const struct ir *ir, ir_value value)
{
    return ir_gives_mask(ir->operations[value].code) ? 1 : ir->operations[value].lanes;
}

static inline bool ir_is_wide(const struct ir *ir, ir_value value)
{
    return !ir_gives_mask(ir->operations[value].code) && ir->operations[value].wide;
}

/* A region whose elements lie `stride` elements apart. */
struct ir_region ir_strided(uint32_t offset, unsigned size, unsigned stride, unsigned lanes);
/* The distance in bytes between neighbouring lanes if it is the same throughout, else -1. */
int ir_region_step(const struct ir_region *region, unsigned lanes);
/* Bytes from the region's offset to the end of its furthest element. */
unsigned ir_region_span(const struct ir_region *region, unsigned lanes);

ir_value ir_append(struct ir *ir, struct ir_operation operation);

/* The result has the shape of `a`. */
ir_value ir_unary(struct ir *ir, enum ir_code code, ir_value a);
ir_value ir_binary(struct ir *ir, enum ir_code code, ir_value a, ir_value b);
ir_value ir_ternary(struct ir *ir, enum ir_code code, ir_value a, ir_value b, ir_value c);
ir_value ir_convert(struct ir *ir, enum ir_code code, ir_value a, bool wide);
ir_value ir_select(struct ir *ir, ir_value mask, ir_value if_set, ir_value if_clear);

ir_value ir_constant(struct ir *ir, unsigned lanes, bool wide, uint64_t bits);
/* Constants of the shape of `model`. */
ir_value ir_like(struct ir *ir, ir_value model, uint64_t bits);
ir_value ir_float_like(struct ir *ir, ir_value model, double number);
/* A binary operation whose second operand is such a constant. */
ir_value ir_with(struct ir *ir, enum ir_code code, ir_value a, uint64_t bits);
ir_value ir_with_float(struct ir *ir, enum ir_code code, ir_value a, double number);

ir_value ir_not(struct ir *ir, ir_value a);
ir_value ir_float_negate(struct ir *ir, ir_value a);
ir_value ir_float_absolute(struct ir *ir, ir_value a);

ir_value ir_read(struct ir *ir, struct ir_region region, unsigned lanes);
void ir_write(struct ir *ir, struct ir_region region, ir_value value, ir_value mask);
/* One dword of the registers. */
ir_value ir_get(struct ir *ir, uint32_t offset);
void ir_put(struct ir *ir, uint32_t offset, ir_value value);

void ir_effect(struct ir *ir, enum ir_code code, ir_value a);
void ir_fail(struct ir *ir, ir_value unless_zero, const char *text);
