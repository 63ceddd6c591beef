/* Scalar arithmetic, comparisons and conversions, in terms of what the hardware has. */
#include "compiler/backend/import/import.h"

static struct ir_operand integer_division(struct ir_builder *builder, enum ir_opcode opcode,
                                          bool is_signed, struct ir_operand a, struct ir_operand b)
{
    enum ir_type type = ir_integer_type(4, is_signed);
    struct ir_operand dividend = ir_convert(builder, type, ir_with_sign(a, is_signed));
    struct ir_operand divisor = ir_convert(builder, type, ir_with_sign(b, is_signed));
    return ir_view(ir_binary(builder, opcode, dividend, divisor), a.type, 0);
}

struct ir_operand import_as_float(struct importer *importer, enum ir_opcode opcode, unsigned count,
                                  const struct ir_operand *sources)
{
    struct ir_builder *builder = &importer->builder;
    struct ir_operand widened[2];
    if (sources[0].type != IR_F16 && sources[0].type != IR_F32)
        import_refuse(importer, "this type here");
    for (unsigned i = 0; i < count; i++)
        widened[i] = ir_convert(builder, IR_F32, sources[i]);
    return ir_convert(builder, sources[0].type,
                      ir_result(ir_create(builder, opcode, IR_F32, count, widened)));
}

static struct ir_operand float_operation(struct importer *importer, enum ir_opcode opcode,
                                         struct ir_operand a, struct ir_operand b)
{
    LLVMValueRef instruction = importer->instruction;
    LLVMFastMathFlags flags =
        LLVMCanValueUseFastMathFlags(instruction) ? LLVMGetFastMathFlags(instruction) : 0;
    if (opcode == IR_DIVIDE && (flags & LLVMFastMathAllowReciprocal) && a.type == IR_F32) {
        b = import_as_float(importer, IR_INVERSE, 1, &b);
        opcode = IR_MULTIPLY;
    }
    if (opcode == IR_DIVIDE)
        return import_as_float(importer, opcode, IR_SOURCES(a, b));
    struct ir_operand result = ir_binary(&importer->builder, opcode, a, b);
    result.value->contract = flags & (LLVMFastMathAllowContract | LLVMFastMathAllowReassoc);
    return result;
}

static struct ir_operand narrow_binary(struct importer *importer, LLVMOpcode opcode,
                                       struct ir_operand a, struct ir_operand b)
{
    struct ir_builder *builder = &importer->builder;
    bool is_boolean = a.type == IR_BOOL;
    switch (opcode) {
    case LLVMAdd:
        return ir_binary(builder, is_boolean ? IR_XOR : IR_ADD, a, b);
    case LLVMSub:
        return is_boolean ? ir_binary(builder, IR_XOR, a, b) : ir_subtract(builder, a, b);
    case LLVMMul:
        return ir_binary(builder, is_boolean ? IR_AND : IR_MULTIPLY, a, b);
    case LLVMAnd:
        return ir_binary(builder, IR_AND, a, b);
    case LLVMOr:
        return ir_binary(builder, IR_OR, a, b);
    case LLVMXor:
        return ir_binary(builder, IR_XOR, a, b);
    case LLVMShl:
        return ir_binary(builder, IR_SHIFT_LEFT, a, b);
    case LLVMLShr:
        return ir_binary(builder, IR_SHIFT_RIGHT, a, b);
    case LLVMAShr:
        return ir_with_sign(ir_binary(builder, IR_SHIFT_RIGHT, ir_with_sign(a, true), b), false);
    case LLVMUDiv:
    case LLVMSDiv:
        return integer_division(builder, IR_QUOTIENT, opcode == LLVMSDiv, a, b);
    case LLVMURem:
    case LLVMSRem:
        return integer_division(builder, IR_REMAINDER, opcode == LLVMSRem, a, b);
    case LLVMFAdd:
        return float_operation(importer, IR_ADD, a, b);
    case LLVMFSub:
        return float_operation(importer, IR_ADD, a, ir_negate(b));
    case LLVMFMul:
        return float_operation(importer, IR_MULTIPLY, a, b);
    case LLVMFDiv:
        return float_operation(importer, IR_DIVIDE, a, b);
    default:
        import_refuse(importer, "this operation");
    }
}

struct imported import_binary(struct importer *importer, LLVMOpcode opcode, enum ir_type type,
                              struct imported a, struct imported b)
{
    if (type != IR_U64)
        return import_scalar(narrow_binary(importer, opcode, a.low, b.low));
    if (opcode == LLVMUDiv || opcode == LLVMSDiv || opcode == LLVMURem || opcode == LLVMSRem)
        import_refuse(importer, "64-bit division");
    return import_wide_binary(&importer->builder, opcode, a, b);
}

struct imported import_extreme(struct importer *importer, enum ir_opcode opcode, enum ir_type type,
                               struct imported a, struct imported b)
{
    struct ir_builder *builder = &importer->builder;
    if (ir_is_float(type))
        return import_scalar(ir_binary(builder, opcode, a.low, b.low));
    if (ir_size(type) < 8) {
        struct ir_operand result = ir_binary(builder, opcode, ir_view(a.low, type, 0), b.low);
        return import_scalar(ir_with_sign(result, false));
    }
    struct ir_operand first = import_wide_comparison(
        builder, opcode == IR_MINIMUM ? IR_LESS : IR_GREATER, ir_is_signed(type), a, b);
    return import_select(importer, IR_U64, first, a, b);
}

struct imported import_select(struct importer *importer, enum ir_type type,
                              struct ir_operand condition, struct imported a, struct imported b)
{
    struct ir_builder *builder = &importer->builder;
    if (type == IR_BOOL) {
        if (ir_is_constant(a.low, UINT32_MAX))
            return import_scalar(ir_binary(builder, IR_OR, condition, b.low));
        if (ir_is_constant(b.low, UINT32_MAX))
            return import_scalar(ir_binary(builder, IR_OR, ir_negate(condition), a.low));
        struct ir_operand first = ir_binary(builder, IR_AND, condition, a.low);
        struct ir_operand second = ir_binary(builder, IR_AND, ir_negate(condition), b.low);
        return import_scalar(ir_binary(builder, IR_OR, first, second));
    }
    struct imported result = import_scalar(ir_select(builder, condition, a.low, b.low));
    if (type == IR_U64)
        result.high = ir_select(builder, condition, a.high, b.high);
    return result;
}

struct ir_operand import_integer_comparison(struct importer *importer, LLVMIntPredicate predicate,
                                            enum ir_type type, struct imported a, struct imported b)
{
    static const uint8_t conditions[] = {
        IR_EQUAL,      IR_NOT_EQUAL, IR_GREATER,       IR_GREATER_EQUAL, IR_LESS,
        IR_LESS_EQUAL, IR_GREATER,   IR_GREATER_EQUAL, IR_LESS,          IR_LESS_EQUAL,
    };
    struct ir_builder *builder = &importer->builder;
    enum ir_condition condition = conditions[predicate - LLVMIntEQ];
    bool is_signed = predicate >= LLVMIntSGT;
    if (type == IR_U64)
        return import_wide_comparison(builder, condition, is_signed, a, b);
    if (type == IR_BOOL) {
        a.low = ir_select(builder, a.low, ir_u32(UINT32_MAX), ir_u32(0));
        b.low = ir_select(builder, b.low, ir_u32(UINT32_MAX), ir_u32(0));
    }
    return ir_compare(builder, condition, ir_with_sign(a.low, is_signed), b.low);
}

/* A predicate's bits say whether it holds for equal, greater, less and unordered operands. */
struct ir_operand import_float_comparison(struct importer *importer, LLVMRealPredicate predicate,
                                          struct ir_operand a, struct ir_operand b)
{
    static const uint8_t conditions[] = {
        [LLVMRealOEQ] = IR_EQUAL, [LLVMRealOGT] = IR_GREATER,    [LLVMRealOGE] = IR_GREATER_EQUAL,
        [LLVMRealOLT] = IR_LESS,  [LLVMRealOLE] = IR_LESS_EQUAL,
    };
    struct ir_builder *builder = &importer->builder;
    if (predicate >= LLVMRealUNO)
        return ir_unary(builder, IR_NOT,
                        import_float_comparison(importer, LLVMRealPredicateTrue - predicate, a, b));
    if (predicate == LLVMRealPredicateFalse)
        return ir_immediate(IR_BOOL, 0);
    if (predicate == LLVMRealONE && ir_is_constant(b, ir_infinity(b.type).bits))
        return ir_compare(builder, IR_LESS, a, b);
    if (predicate == LLVMRealONE) {
        struct ir_operand less = ir_compare(builder, IR_LESS, a, b);
        return ir_binary(builder, IR_OR, less, ir_compare(builder, IR_GREATER, a, b));
    }
    if (predicate == LLVMRealORD) {
        struct ir_operand first = ir_compare(builder, IR_EQUAL, a, a);
        return ir_is_constant(b, 0)
                   ? first
                   : ir_binary(builder, IR_AND, first, ir_compare(builder, IR_EQUAL, b, b));
    }
    return ir_compare(builder, conditions[predicate], a, b);
}

/* Rounds to odd, so that a second rounding, to half, gives what a single one would. */
static struct ir_operand double_to_odd_float(struct ir_builder *builder, struct ir_operand a)
{
    struct ir_operand rounded = ir_convert(builder, IR_F32, a);
    struct ir_operand back = ir_convert(builder, IR_F64, rounded);
    struct ir_operand inexact = ir_compare(builder, IR_NOT_EQUAL, back, a);
    struct ir_operand size = ir_binary(builder, IR_MAXIMUM, a, ir_negate(a));
    back.absolute = true;
    struct ir_operand went_up = ir_compare(builder, IR_GREATER, back, size);
    struct ir_operand bits = ir_subtract(builder, ir_view(rounded, IR_U32, 0),
                                         ir_select(builder, went_up, ir_u32(1), ir_u32(0)));
    bits = ir_binary(builder, IR_OR, bits, ir_select(builder, inexact, ir_u32(1), ir_u32(0)));
    return ir_view(bits, IR_F32, 0);
}

/* The hardware converts neither bytes nor halves to or from 64 bits. */
static struct ir_operand convert_with_float(struct ir_builder *builder, enum ir_type to,
                                            struct ir_operand a)
{
    if (to == IR_F16 && a.type == IR_F64) {
        a = double_to_odd_float(builder, a);
    } else if ((to == IR_F16 && ir_size(a.type) == 8) || (a.type == IR_F16 && ir_size(to) == 8)) {
        a = ir_convert(builder, IR_F32, a);
    } else if (to == IR_F64 && ir_size(a.type) < 4) {
        a = ir_convert(builder, IR_S32, a);
    } else if (a.type == IR_F64 && ir_size(to) < 4) {
        struct ir_operand narrow = IR_EMIT(builder, IR_MOVE, to, ir_convert(builder, IR_S32, a));
        narrow.value->saturate = true;
        return narrow;
    }
    return ir_convert(builder, to, a);
}

struct imported import_conversion(struct importer *importer, enum ir_type to, enum ir_type from,
                                  struct imported a)
{
    struct ir_builder *builder = &importer->builder;
    bool from_wide = from == IR_U64 || from == IR_S64, to_wide = to == IR_U64 || to == IR_S64;
    if (to == IR_BOOL) {
        struct ir_operand bit =
            ir_binary(builder, IR_AND, ir_convert(builder, IR_U32, a.low), ir_u32(1));
        return import_scalar(ir_compare(builder, IR_NOT_EQUAL, bit, ir_u32(0)));
    }
    struct ir_operand result;
    if (ir_is_float(from) || ir_is_float(to)) {
        struct ir_operand whole =
            from_wide ? import_pack(builder, from, a) : ir_view(a.low, from, 0);
        result = convert_with_float(builder, to, whole);
        if (to_wide)
            return import_unpack(result);
    } else {
        result =
            ir_convert(builder, to_wide ? IR_U32 : to, ir_with_sign(a.low, ir_is_signed(from)));
        if (to_wide && ir_is_signed(from))
            return import_halves(result,
                                 ir_shift(builder, IR_SHIFT_RIGHT, ir_with_sign(result, true), 31));
        if (to_wide)
            return import_halves(result, ir_u32(0));
    }
    return import_scalar(ir_is_float(to) ? result : ir_with_sign(result, false));
}

struct imported import_bit_cast(struct importer *importer, enum ir_type to, enum ir_type from,
                                struct imported a)
{
    if (to == from)
        return a;
    if (to == IR_U64)
        return import_unpack(a.low);
    return import_scalar(from == IR_U64 ? import_pack(&importer->builder, to, a)
                                        : ir_view(a.low, to, 0));
}
