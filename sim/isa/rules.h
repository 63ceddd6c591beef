/* What silicon punishes in an instruction that decodes, and who says so. */
#pragma once

#include "sim/isa/decode.h"

#define ISA_REGIONS "Broxton PRM vol. 6, Register Region Restrictions"
#define ISA_ACCUMULATORS "Broxton PRM vol. 6, Accumulator Registers"
#define ISA_VALIDATOR "Mesa, brw_eu_validate.c"
#define ISA_LOWERING "Mesa, brw_fs.cpp"
#define ISA_EMITTER "Mesa, brw_eu_emit.c"

/* X(NAME, name, source, what must hold) */
#define ISA_RULES(X)                                                                              \
    X(OPERAND_SPAN, "operand-span", ISA_REGIONS, "an operand spans at most two registers")        \
    X(OPERAND_ALIGNMENT, "operand-alignment", ISA_REGIONS, "an operand is aligned to its type")   \
    X(ROW_CROSSING, "row-crossing", ISA_REGIONS, "a row of a region stays within one register")   \
    X(REGION_SHAPE, "region-shape", ISA_REGIONS,                                                  \
      "width and strides suit each other and the execution size")                                 \
    X(CHANNEL_GROUP, "channel-group", ISA_VALIDATOR,                                              \
      "the first channel is a multiple of the execution size")                                    \
    X(NARROW_DESTINATION, "narrow-destination", ISA_REGIONS,                                      \
      "a narrow destination has the execution type's stride and alignment")                       \
    X(WIDE_CONVERSION, "wide-conversion", ISA_VALIDATOR,                                          \
      "bytes and half floats are not converted directly to or from 64 bits")                      \
    X(HALF_CONVERSION, "half-conversion", ISA_REGIONS,                                            \
      "a conversion between integer and half float is dword-strided and dword-aligned")           \
    X(VECTOR_IMMEDIATE, "vector-immediate", ISA_VALIDATOR,                                        \
      "the destination of a vector immediate is 16-byte aligned and lines up with its elements")  \
    X(PACKED_BYTES, "packed-bytes", ISA_REGIONS, "only a raw move writes packed bytes")           \
    X(COMPRESSED_OVERLAP, "compressed-overlap", ISA_REGIONS,                                      \
      "on Gen9LP a compressed instruction's first half does not write its second half's source")  \
    X(MIXED_FLOAT, "mixed-float", ISA_REGIONS,                                                    \
      "mixed float into packed half floats is SIMD8 at most")                                     \
    X(ACCUMULATOR, "accumulator", ISA_ACCUMULATORS,                                               \
      "an accumulator is only a first source, and holds eight dwords and no bytes or qwords")     \
    X(ACCUMULATOR_TYPE, "accumulator-type", ISA_ACCUMULATORS,                                     \
      "the accumulator is read with the type that wrote it")                                      \
    X(DEPENDENCY_CONTROL, "dependency-control", "Mesa, brw_fs_generator.cpp",                     \
      "a register written with NoDDClr is next written with NoDDChk, the last time unpredicated") \
    X(UNREAD_FLAG, "unread-flag", "Skylake PRM vol. 16, WaClearArfDependenciesBeforeEot",         \
      "a flag register that was written is read before the thread ends")                          \
    X(TERNARY_DOUBLE, "ternary-double", ISA_LOWERING,                                             \
      "a three-source instruction does not replicate a double")                                   \
    X(MULTIPLY_TYPES, "multiply-types", ISA_VALIDATOR,                                            \
      "an integer multiply takes no qword, and a dword beside a narrower type comes first")       \
    X(DIVIDE_MODIFIERS, "divide-modifiers", ISA_VALIDATOR,                                        \
      "integer division takes no source modifiers")                                               \
    X(MATH_WIDTH, "math-width", ISA_LOWERING,                                                     \
      "integer division and half-float math are SIMD8 at most")                                   \
    X(CONTROL_SWITCH, "control-switch", ISA_EMITTER,                                              \
      "an instruction that names cr0 has the thread-switch option")                               \
    X(LOW_POWER_MULTIPLY, "low-power-multiply", ISA_REGIONS,                                      \
      "on Gen9LP a vector multiply of two dwords works on qword-strided operands")                \
    X(LOW_POWER_REGIONS, "low-power-regions", ISA_REGIONS,                                        \
      "on Gen9LP the operands of a 64-bit operation have matching strides and offsets")           \
    X(LOW_POWER_REGISTERS, "low-power-registers", ISA_REGIONS,                                    \
      "on Gen9LP a 64-bit operation has no indirect or architecture operand and no dependency "   \
      "control")                                                                                  \
    X(END_OF_THREAD, "end-of-thread-payload", ISA_VALIDATOR,                                      \
      "the payload that ends a thread lies in r112-r127")                                         \
    X(SPLIT_OVERLAP, "split-send-overlap", ISA_VALIDATOR,                                         \
      "the two payloads of a split send do not overlap")                                          \
    X(RETURN_INTO_R127, "return-into-r127", ISA_VALIDATOR,                                        \
      "a send whose payload and response overlap does not return into r127")                      \
    X(MESSAGE_LENGTH, "message-length", ISA_EMITTER,                                              \
      "a message's lengths and header are those that its type implies")                           \
    X(SAMPLER_HEADER, "sampler-header", "Kaby Lake PRM vol. 16",                                  \
      "a sampler message has a header while mid-thread preemption is on")                         \
    X(FENCE_REPLY, "fence-reply",                                                                 \
      "Intel's compiler, which follows each fence with a read of its reply",                      \
      "a fence asks for a reply, and if it flushes, that is read before the next barrier or "     \
      "store")                                                                                    \
    X(BARRIER_ID, "barrier-id", ISA_LOWERING,                                                     \
      "a barrier message repeats the barrier id from r0.2")                                       \
    X(BARRIER_FENCE, "barrier-fence", "Mesa, brw_fs_nir.cpp",                                     \
      "a store that another thread loads after a barrier is followed by a fence")                 \
    X(BARRIER_ENABLE, "barrier-enable", "Mesa, gen9.xml",                                         \
      "the interface descriptor enables the barrier that a kernel waits at")                      \
    X(SCRATCH_BOUNDS, "scratch-bounds", "Mesa, gen9.xml",                                         \
      "a scratch message stays within the thread's scratch space")

enum isa_rule {
#define X(id, name, source, text) ISA_RULE_##id,
    ISA_RULES(X)
#undef X
    ISA_RULE_COUNT
};

#define BROKEN_IF(condition, rule) ((uint64_t)(bool)(condition) << ISA_RULE_##rule)

struct isa_rule_text {
    const char *name, *source, *text;
};

extern const struct isa_rule_text isa_rule_texts[ISA_RULE_COUNT];

struct isa_target {
    bool low_power, mid_thread_preemption;
};

/* The rules that one instruction breaks by itself, a bit for each. */
uint64_t isa_check(const struct isa_instruction *instruction, struct isa_target target);

/* The same for a send's descriptors; isa_check includes this when they are immediates. */
uint64_t isa_check_message(const struct isa_instruction *instruction, uint32_t descriptor,
                           uint32_t extended, struct isa_target target);

/* The type in which an instruction computes. */
enum gen_type isa_execution_type(const struct isa_instruction *instruction);

/* The bytes, counted from r0, that a direct operand has for `count` channels from `first` on. */
struct isa_bytes {
    unsigned start, end;
};
struct isa_bytes isa_operand_bytes(const struct isa_operand *operand, unsigned first,
                                   unsigned count);
