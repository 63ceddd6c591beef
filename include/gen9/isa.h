/*
 * The Gen9 instruction set: opcodes, data types, registers and the bit fields of a native (16-byte)
 * instruction. The compiler's encoder and the simulator's decoder both work from these facts.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    GEN_REGISTER_BYTES = 32,
    GEN_REGISTER_COUNT = 128,
    GEN_NATIVE_BYTES = 16,
    GEN_COMPACT_BYTES = 8,
    GEN_FIRST_END_OF_THREAD_REGISTER = 112,
};

/* How an opcode lays out its operands. */
enum gen_format {
    GEN_FORMAT_INVALID,
    GEN_FORMAT_NULLARY,
    GEN_FORMAT_BASIC,   /* a destination and one or two sources */
    GEN_FORMAT_TERNARY, /* three sources, always Align16 */
    GEN_FORMAT_SEND,
    GEN_FORMAT_SPLIT_SEND,
    GEN_FORMAT_JUMP,     /* JIP alone; src1 may name a register in its place */
    GEN_FORMAT_TWO_JUMPS /* JIP and UIP */
};

/* X(NAME, mnemonic, encoding, format, sources) */
#define GEN_OPCODES(X)                     \
    X(ILLEGAL, "illegal", 0, NULLARY, 0)   \
    X(MOV, "mov", 1, BASIC, 1)             \
    X(SEL, "sel", 2, BASIC, 2)             \
    X(MOVI, "movi", 3, BASIC, 1)           \
    X(NOT, "not", 4, BASIC, 1)             \
    X(AND, "and", 5, BASIC, 2)             \
    X(OR, "or", 6, BASIC, 2)               \
    X(XOR, "xor", 7, BASIC, 2)             \
    X(SHR, "shr", 8, BASIC, 2)             \
    X(SHL, "shl", 9, BASIC, 2)             \
    X(SMOV, "smov", 10, BASIC, 2)          \
    X(ASR, "asr", 12, BASIC, 2)            \
    X(CMP, "cmp", 16, BASIC, 2)            \
    X(CMPN, "cmpn", 17, BASIC, 2)          \
    X(CSEL, "csel", 18, TERNARY, 3)        \
    X(BFREV, "bfrev", 23, BASIC, 1)        \
    X(BFE, "bfe", 24, TERNARY, 3)          \
    X(BFI1, "bfi1", 25, BASIC, 2)          \
    X(BFI2, "bfi2", 26, TERNARY, 3)        \
    X(JMPI, "jmpi", 32, JUMP, 0)           \
    X(BRD, "brd", 33, JUMP, 0)             \
    X(IF, "if", 34, TWO_JUMPS, 0)          \
    X(BRC, "brc", 35, TWO_JUMPS, 0)        \
    X(ELSE, "else", 36, TWO_JUMPS, 0)      \
    X(ENDIF, "endif", 37, JUMP, 0)         \
    X(WHILE, "while", 39, JUMP, 0)         \
    X(BREAK, "break", 40, TWO_JUMPS, 0)    \
    X(CONT, "cont", 41, TWO_JUMPS, 0)      \
    X(HALT, "halt", 42, TWO_JUMPS, 0)      \
    X(CALLA, "calla", 43, JUMP, 0)         \
    X(CALL, "call", 44, JUMP, 0)           \
    X(RET, "ret", 45, BASIC, 1)            \
    X(GOTO, "goto", 46, TWO_JUMPS, 0)      \
    X(JOIN, "join", 47, JUMP, 0)           \
    X(WAIT, "wait", 48, BASIC, 1)          \
    X(SEND, "send", 49, SEND, 1)           \
    X(SENDC, "sendc", 50, SEND, 1)         \
    X(SENDS, "sends", 51, SPLIT_SEND, 2)   \
    X(SENDSC, "sendsc", 52, SPLIT_SEND, 2) \
    X(MATH, "math", 56, BASIC, 2)          \
    X(ADD, "add", 64, BASIC, 2)            \
    X(MUL, "mul", 65, BASIC, 2)            \
    X(AVG, "avg", 66, BASIC, 2)            \
    X(FRC, "frc", 67, BASIC, 1)            \
    X(RNDU, "rndu", 68, BASIC, 1)          \
    X(RNDD, "rndd", 69, BASIC, 1)          \
    X(RNDE, "rnde", 70, BASIC, 1)          \
    X(RNDZ, "rndz", 71, BASIC, 1)          \
    X(MAC, "mac", 72, BASIC, 2)            \
    X(MACH, "mach", 73, BASIC, 2)          \
    X(LZD, "lzd", 74, BASIC, 1)            \
    X(FBH, "fbh", 75, BASIC, 1)            \
    X(FBL, "fbl", 76, BASIC, 1)            \
    X(CBIT, "cbit", 77, BASIC, 1)          \
    X(ADDC, "addc", 78, BASIC, 2)          \
    X(SUBB, "subb", 79, BASIC, 2)          \
    X(SAD2, "sad2", 80, BASIC, 2)          \
    X(SADA2, "sada2", 81, BASIC, 2)        \
    X(DP4, "dp4", 84, BASIC, 2)            \
    X(DPH, "dph", 85, BASIC, 2)            \
    X(DP3, "dp3", 86, BASIC, 2)            \
    X(DP2, "dp2", 87, BASIC, 2)            \
    X(LINE, "line", 89, BASIC, 2)          \
    X(PLN, "pln", 90, BASIC, 2)            \
    X(MAD, "mad", 91, TERNARY, 3)          \
    X(LRP, "lrp", 92, TERNARY, 3)          \
    X(MADM, "madm", 93, TERNARY, 3)        \
    X(NOP, "nop", 126, NULLARY, 0)

enum gen_opcode {
#define X(name, mnemonic, encoding, format, sources) GEN_OP_##name = (encoding),
    GEN_OPCODES(X)
#undef X
    GEN_OPCODE_LIMIT = 128
};

struct gen_opcode_info {
    const char *mnemonic;
    enum gen_format format; /* GEN_FORMAT_INVALID for a reserved encoding */
    unsigned sources;
};

static inline const struct gen_opcode_info *gen_opcode_info(enum gen_opcode opcode)
{
    static const struct gen_opcode_info table[GEN_OPCODE_LIMIT] = {
#define X(name, mnemonic, encoding, format, sources) \
    [encoding] = {mnemonic, GEN_FORMAT_##format, sources},
        GEN_OPCODES(X)
#undef X
    };
    return &table[opcode];
}

/* Up to GEN_TYPE_HF the values are the encodings for register operands. */
enum gen_type {
    GEN_TYPE_UD,
    GEN_TYPE_D,
    GEN_TYPE_UW,
    GEN_TYPE_W,
    GEN_TYPE_UB,
    GEN_TYPE_B,
    GEN_TYPE_DF,
    GEN_TYPE_F,
    GEN_TYPE_UQ,
    GEN_TYPE_Q,
    GEN_TYPE_HF,
    GEN_TYPE_UV, /* immediates only: eight unsigned nibbles */
    GEN_TYPE_V,  /* eight signed nibbles */
    GEN_TYPE_VF, /* four 8-bit floats */
    GEN_TYPE_COUNT
};

struct gen_type_info {
    const char *name;
    uint8_t size; /* of one channel, in bytes */
    bool is_float, is_signed;
    int8_t immediate_encoding, ternary_encoding; /* -1 where the type cannot be used */
};

static inline const struct gen_type_info *gen_type_info(enum gen_type type)
{
    static const struct gen_type_info table[GEN_TYPE_COUNT] = {
        [GEN_TYPE_UD] = {"ud", 4, false, false, 0, 2},
        [GEN_TYPE_D] = {"d", 4, false, true, 1, 1},
        [GEN_TYPE_UW] = {"uw", 2, false, false, 2, -1},
        [GEN_TYPE_W] = {"w", 2, false, true, 3, -1},
        [GEN_TYPE_UB] = {"ub", 1, false, false, -1, -1},
        [GEN_TYPE_B] = {"b", 1, false, true, -1, -1},
        [GEN_TYPE_DF] = {"df", 8, true, true, 10, 3},
        [GEN_TYPE_F] = {"f", 4, true, true, 7, 0},
        [GEN_TYPE_UQ] = {"uq", 8, false, false, 8, -1},
        [GEN_TYPE_Q] = {"q", 8, false, true, 9, -1},
        [GEN_TYPE_HF] = {"hf", 2, true, true, 11, 4},
        [GEN_TYPE_UV] = {"uv", 2, false, false, 4, -1},
        [GEN_TYPE_V] = {"v", 2, false, true, 6, -1},
        [GEN_TYPE_VF] = {"vf", 4, true, true, 5, -1},
    };
    return &table[type];
}

static inline unsigned gen_type_size(enum gen_type type)
{
    return gen_type_info(type)->size;
}

static inline bool gen_type_is_float(enum gen_type type)
{
    return gen_type_info(type)->is_float;
}

static inline bool gen_type_is_signed(enum gen_type type)
{
    return gen_type_info(type)->is_signed;
}

enum gen_file {
    GEN_FILE_ARF = 0,
    GEN_FILE_GRF = 1,
    GEN_FILE_IMMEDIATE = 3
};

/* Architecture registers: the kind in the high nibble of the register number, an index in the low.
 */
enum gen_arf {
    GEN_ARF_NULL = 0x00,
    GEN_ARF_ADDRESS = 0x10,
    GEN_ARF_ACCUMULATOR = 0x20,
    GEN_ARF_FLAG = 0x30,
    GEN_ARF_CHANNEL_ENABLE = 0x40,
    GEN_ARF_STACK_POINTER = 0x60,
    GEN_ARF_STATE = 0x70,
    GEN_ARF_CONTROL = 0x80,
    GEN_ARF_NOTIFICATION = 0x90,
    GEN_ARF_IP = 0xa0,
    GEN_ARF_THREAD_DEPENDENCY = 0xb0,
    GEN_ARF_TIMESTAMP = 0xc0,
};

/* Bits of cr0.0. */
enum {
    GEN_CR0_ALTERNATE_FLOAT = 1 << 0,
    GEN_CR0_ROUNDING_SHIFT = 4,
    GEN_CR0_ROUNDING_MASK = 3 << 4,
    GEN_CR0_DOUBLE_DENORMALS = 1 << 6,
    GEN_CR0_FLOAT_DENORMALS = 1 << 7,
    GEN_CR0_HALF_DENORMALS = 1 << 10,
};

enum gen_rounding {
    GEN_ROUND_NEAREST_EVEN,
    GEN_ROUND_UP,
    GEN_ROUND_DOWN,
    GEN_ROUND_TO_ZERO
};

enum gen_condition {
    GEN_CONDITION_NONE = 0,
    GEN_CONDITION_EQ = 1,
    GEN_CONDITION_NE = 2,
    GEN_CONDITION_GT = 3,
    GEN_CONDITION_GE = 4,
    GEN_CONDITION_LT = 5,
    GEN_CONDITION_LE = 6,
    GEN_CONDITION_OVERFLOW = 8,
    GEN_CONDITION_UNORDERED = 9,
};

/* Align1 predication. ANYnH and ALLnH combine aligned groups of n flag bits. */
enum gen_predicate {
    GEN_PREDICATE_NONE,
    GEN_PREDICATE_NORMAL,
    GEN_PREDICATE_ANYV,
    GEN_PREDICATE_ALLV,
    GEN_PREDICATE_ANY2H,
    GEN_PREDICATE_ALL2H,
    GEN_PREDICATE_ANY4H,
    GEN_PREDICATE_ALL4H,
    GEN_PREDICATE_ANY8H,
    GEN_PREDICATE_ALL8H,
    GEN_PREDICATE_ANY16H,
    GEN_PREDICATE_ALL16H,
    GEN_PREDICATE_ANY32H,
    GEN_PREDICATE_ALL32H,
};

enum gen_math {
    GEN_MATH_INV = 1,
    GEN_MATH_LOG = 2,
    GEN_MATH_EXP = 3,
    GEN_MATH_SQRT = 4,
    GEN_MATH_RSQ = 5,
    GEN_MATH_SIN = 6,
    GEN_MATH_COS = 7,
    GEN_MATH_FDIV = 9,
    GEN_MATH_POW = 10,
    GEN_MATH_INT_DIV_BOTH = 11,
    GEN_MATH_INT_QUOTIENT = 12,
    GEN_MATH_INT_REMAINDER = 13,
    GEN_MATH_INVM = 14,
    GEN_MATH_RSQRTM = 15,
};

enum gen_thread_control {
    GEN_THREAD_NORMAL,
    GEN_THREAD_ATOMIC,
    GEN_THREAD_SWITCH
};

enum {
    GEN_VERTICAL_STRIDE_PER_ROW = 0xf, /* an encoding: each row has its own address register */
    GEN_SWIZZLE_XYZW = 0xe4,
    /* madm, math.invm and math.rsqrtm put 0-7 (acc2-acc9) or this in swizzle and write mask. */
    GEN_NO_MACRO_ACCUMULATOR = 8,
};

/* Strides 0, 1, 2, 4, ... are encoded as 0, 1, 2, 3, ...; widths and execution sizes as log2. */
static inline unsigned gen_stride_encode(unsigned stride)
{
    return stride ? (unsigned)__builtin_ctz(stride) + 1 : 0;
}

static inline unsigned gen_stride_decode(unsigned encoding)
{
    return encoding ? 1u << (encoding - 1) : 0;
}

#define GEN_BITS(high, low) ((high) << 8 | (low))

/* A field never crosses bit 64. Subregisters count bytes unless noted. */
enum gen_field {
    GEN_OPCODE = GEN_BITS(6, 0),
    GEN_ALIGN16 = GEN_BITS(8, 8),
    GEN_NO_DEPENDENCY_CLEAR = GEN_BITS(9, 9),
    GEN_NO_DEPENDENCY_CHECK = GEN_BITS(10, 10),
    GEN_CHANNEL_GROUP = GEN_BITS(13, 11), /* the first channel divided by four */
    GEN_THREAD_CONTROL = GEN_BITS(15, 14),
    GEN_PREDICATE = GEN_BITS(19, 16),
    GEN_PREDICATE_INVERT = GEN_BITS(20, 20),
    GEN_EXECUTION_SIZE = GEN_BITS(23, 21),
    GEN_CONDITION = GEN_BITS(27, 24),
    GEN_MATH_FUNCTION = GEN_BITS(27, 24),
    GEN_ACCUMULATOR_WRITE = GEN_BITS(28, 28),
    GEN_BRANCH_CONTROL = GEN_BITS(28, 28), /* set on a backward goto */
    GEN_COMPACTED = GEN_BITS(29, 29),
    GEN_BREAKPOINT = GEN_BITS(30, 30),
    GEN_SATURATE = GEN_BITS(31, 31),
    GEN_FLAG = GEN_BITS(33, 32), /* f0.0, f0.1, f1.0, f1.1 */
    GEN_NO_MASK = GEN_BITS(34, 34),

    GEN_DST_FILE = GEN_BITS(36, 35),
    GEN_DST_TYPE = GEN_BITS(40, 37),
    GEN_DST_SUBREGISTER = GEN_BITS(52, 48),
    GEN_DST_REGISTER = GEN_BITS(60, 53),
    GEN_DST_STRIDE = GEN_BITS(62, 61),
    GEN_DST_INDIRECT = GEN_BITS(63, 63),
    GEN_DST_WRITE_MASK = GEN_BITS(51, 48),       /* Align16 */
    GEN_DST_ADDRESS_OFFSET = GEN_BITS(56, 48),   /* indirect: the low nine bits */
    GEN_DST_ADDRESS_SIGN = GEN_BITS(47, 47),     /* and the tenth */
    GEN_DST_ADDRESS_REGISTER = GEN_BITS(60, 57), /* the word of a0 */

    GEN_SRC0_FILE = GEN_BITS(42, 41),
    GEN_SRC0_TYPE = GEN_BITS(46, 43),
    GEN_SRC0_SUBREGISTER = GEN_BITS(68, 64),
    GEN_SRC0_REGISTER = GEN_BITS(76, 69),
    GEN_SRC0_ABSOLUTE = GEN_BITS(77, 77),
    GEN_SRC0_NEGATE = GEN_BITS(78, 78),
    GEN_SRC0_INDIRECT = GEN_BITS(79, 79),
    GEN_SRC0_STRIDE = GEN_BITS(81, 80),
    GEN_SRC0_WIDTH = GEN_BITS(84, 82),
    GEN_SRC0_VERTICAL_STRIDE = GEN_BITS(88, 85),
    GEN_SRC0_SWIZZLE_XY = GEN_BITS(67, 64),
    GEN_SRC0_SWIZZLE_ZW = GEN_BITS(83, 80),
    GEN_SRC0_ADDRESS_OFFSET = GEN_BITS(72, 64),
    GEN_SRC0_ADDRESS_SIGN = GEN_BITS(95, 95),
    GEN_SRC0_ADDRESS_REGISTER = GEN_BITS(76, 73),

    GEN_SRC1_FILE = GEN_BITS(90, 89),
    GEN_SRC1_TYPE = GEN_BITS(94, 91),
    GEN_SRC1_SUBREGISTER = GEN_BITS(100, 96),
    GEN_SRC1_REGISTER = GEN_BITS(108, 101),
    GEN_SRC1_ABSOLUTE = GEN_BITS(109, 109),
    GEN_SRC1_NEGATE = GEN_BITS(110, 110),
    GEN_SRC1_INDIRECT = GEN_BITS(111, 111),
    GEN_SRC1_STRIDE = GEN_BITS(113, 112),
    GEN_SRC1_WIDTH = GEN_BITS(116, 114),
    GEN_SRC1_VERTICAL_STRIDE = GEN_BITS(120, 117),
    GEN_SRC1_SWIZZLE_XY = GEN_BITS(99, 96),
    GEN_SRC1_SWIZZLE_ZW = GEN_BITS(115, 112),
    GEN_SRC1_ADDRESS_OFFSET = GEN_BITS(104, 96),
    GEN_SRC1_ADDRESS_SIGN = GEN_BITS(121, 121),
    GEN_SRC1_ADDRESS_REGISTER = GEN_BITS(108, 105),

    GEN_IMMEDIATE32 = GEN_BITS(127, 96), /* a 16-bit value is repeated in both halves */
    GEN_IMMEDIATE64 = GEN_BITS(127, 64),

    /* Signed byte distances from the instruction itself; for jmpi, from the one after it. */
    GEN_JIP = GEN_BITS(127, 96),
    GEN_UIP = GEN_BITS(95, 64),

    /* Three sources. Subregisters count dwords; ODD_WORD selects the upper half float of one. */
    GEN_TERNARY_SRC2_HALF = GEN_BITS(35, 35),
    GEN_TERNARY_SRC1_HALF = GEN_BITS(36, 36),
    GEN_TERNARY_SRC0_ABSOLUTE = GEN_BITS(37, 37),
    GEN_TERNARY_SRC0_NEGATE = GEN_BITS(38, 38),
    GEN_TERNARY_SRC1_ABSOLUTE = GEN_BITS(39, 39),
    GEN_TERNARY_SRC1_NEGATE = GEN_BITS(40, 40),
    GEN_TERNARY_SRC2_ABSOLUTE = GEN_BITS(41, 41),
    GEN_TERNARY_SRC2_NEGATE = GEN_BITS(42, 42),
    GEN_TERNARY_SRC_TYPE = GEN_BITS(45, 43),
    GEN_TERNARY_DST_TYPE = GEN_BITS(48, 46),
    GEN_TERNARY_DST_WRITE_MASK = GEN_BITS(52, 49),
    GEN_TERNARY_DST_SUBREGISTER = GEN_BITS(55, 53),
    GEN_TERNARY_DST_REGISTER = GEN_BITS(63, 56),
    GEN_TERNARY_SRC0_REPLICATE = GEN_BITS(64, 64),
    GEN_TERNARY_SRC0_SWIZZLE = GEN_BITS(72, 65),
    GEN_TERNARY_SRC0_SUBREGISTER = GEN_BITS(75, 73),
    GEN_TERNARY_SRC0_REGISTER = GEN_BITS(83, 76),
    GEN_TERNARY_SRC0_ODD_WORD = GEN_BITS(84, 84),
    GEN_TERNARY_SRC1_REPLICATE = GEN_BITS(85, 85),
    GEN_TERNARY_SRC1_SWIZZLE = GEN_BITS(93, 86),
    GEN_TERNARY_SRC1_SUBREGISTER = GEN_BITS(96, 94),
    GEN_TERNARY_SRC1_REGISTER = GEN_BITS(104, 97),
    GEN_TERNARY_SRC1_ODD_WORD = GEN_BITS(105, 105),
    GEN_TERNARY_SRC2_REPLICATE = GEN_BITS(106, 106),
    GEN_TERNARY_SRC2_SWIZZLE = GEN_BITS(114, 107),
    GEN_TERNARY_SRC2_SUBREGISTER = GEN_BITS(117, 115),
    GEN_TERNARY_SRC2_REGISTER = GEN_BITS(125, 118),
    GEN_TERNARY_SRC2_ODD_WORD = GEN_BITS(126, 126),

    /* Both sends. A plain send's src1 is an immediate (the descriptor) or a0.0. */
    GEN_SEND_SFID = GEN_BITS(27, 24),
    GEN_SEND_DESCRIPTOR = GEN_BITS(126, 96),
    GEN_SEND_END_OF_THREAD = GEN_BITS(127, 127),
    GEN_SEND_EXTENDED_19_16 = GEN_BITS(67, 64), /* plain send: the extended descriptor, in pieces */
    GEN_SEND_EXTENDED_23_20 = GEN_BITS(83, 80),
    GEN_SEND_EXTENDED_27_24 = GEN_BITS(88, 85),
    GEN_SEND_EXTENDED_31_28 = GEN_BITS(94, 91),

    /* Split send. It also has DST_TYPE, DST_REGISTER and SRC0_REGISTER; src0 is always a GRF. */
    GEN_SENDS_DST_FILE = GEN_BITS(35, 35),
    GEN_SENDS_SRC1_FILE = GEN_BITS(36, 36),
    GEN_SENDS_SRC1_REGISTER = GEN_BITS(51, 44),
    GEN_SENDS_EXTENDED_IN_REGISTER = GEN_BITS(61, 61),
    GEN_SENDS_SRC1_LENGTH = GEN_BITS(67, 64),
    GEN_SENDS_DESCRIPTOR_IN_REGISTER = GEN_BITS(77, 77),
    GEN_SENDS_EXTENDED_REGISTER = GEN_BITS(82, 80), /* the dword of a0 */
    GEN_SENDS_EXTENDED_31_16 = GEN_BITS(95, 80),
};

struct gen_instruction {
    uint64_t words[2];
};

static inline unsigned gen_field_width(unsigned field)
{
    return (field >> 8) - (field & 0xff) + 1;
}

static inline uint64_t gen_field_mask(unsigned field)
{
    return ~0ull >> (64 - gen_field_width(field));
}

/* `field` is an enum gen_field or any other GEN_BITS. */
static inline uint64_t gen_get(const struct gen_instruction *instruction, unsigned field)
{
    unsigned low = field & 0xff;
    return instruction->words[low / 64] >> (low % 64) & gen_field_mask(field);
}

/* Bits of `value` that do not fit are dropped, so negative distances need no cast. */
static inline void gen_set(struct gen_instruction *instruction, unsigned field, uint64_t value)
{
    unsigned low = field & 0xff;
    uint64_t mask = gen_field_mask(field) << (low % 64);
    uint64_t *word = &instruction->words[low / 64];
    *word = (*word & ~mask) | (value << (low % 64) & mask);
}
