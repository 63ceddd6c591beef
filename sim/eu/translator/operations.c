/* The vector operations, in LLVM's terms. */
#include "sim/eu/translator/emitter.h"

#include <stdio.h>
#include <string.h>

enum form {
    OTHER,
    INTEGER,
    INTEGER_INTRINSIC,
    FLOAT,
    FLOAT_INTRINSIC,
    COMPARE,
    FLOAT_COMPARE,
    CONVERT
};

/* How a conversion takes its operand and gives its result. */
enum side {
    AS_INTEGER,
    AS_FLOAT,
    AS_HALF
};

static const struct meaning {
    enum form form;
    int code;         /* an opcode or a predicate */
    const char *name; /* of the intrinsic */
    bool rounds;      /* then there is a constrained intrinsic of that name too */
    enum side from, to;
} meanings[IR_CODE_COUNT] = {
    [IR_ADD] = {INTEGER, LLVMAdd},
    [IR_SUBTRACT] = {INTEGER, LLVMSub},
    [IR_MULTIPLY] = {INTEGER, LLVMMul},
    [IR_AND] = {INTEGER, LLVMAnd},
    [IR_OR] = {INTEGER, LLVMOr},
    [IR_XOR] = {INTEGER, LLVMXor},
    [IR_SHIFT_LEFT] = {INTEGER, LLVMShl},
    [IR_SHIFT_RIGHT] = {INTEGER, LLVMLShr},
    [IR_SHIFT_RIGHT_SIGNED] = {INTEGER, LLVMAShr},
    [IR_LEADING_ZEROS] = {INTEGER_INTRINSIC, 0, "ctlz"},
    [IR_COUNT_BITS] = {INTEGER_INTRINSIC, 0, "ctpop"},
    [IR_REVERSE_BITS] = {INTEGER_INTRINSIC, 0, "bitreverse"},
    [IR_FLOAT_ADD] = {FLOAT, LLVMFAdd, "fadd", true},
    [IR_FLOAT_MULTIPLY] = {FLOAT, LLVMFMul, "fmul", true},
    [IR_FLOAT_DIVIDE] = {FLOAT, LLVMFDiv, "fdiv", true},
    [IR_FUSED] = {FLOAT_INTRINSIC, 0, "fma", true},
    [IR_SQUARE_ROOT] = {FLOAT_INTRINSIC, 0, "sqrt", true},
    [IR_FLOOR] = {FLOAT_INTRINSIC, 0, "floor"},
    [IR_CEILING] = {FLOAT_INTRINSIC, 0, "ceil"},
    [IR_TRUNCATE] = {FLOAT_INTRINSIC, 0, "trunc"},
    [IR_ROUND_EVEN] = {FLOAT_INTRINSIC, 0, "roundeven"},
    [IR_EQUAL] = {COMPARE, LLVMIntEQ},
    [IR_LESS] = {COMPARE, LLVMIntULT},
    [IR_LESS_SIGNED] = {COMPARE, LLVMIntSLT},
    [IR_FLOAT_EQUAL] = {FLOAT_COMPARE, LLVMRealOEQ},
    [IR_FLOAT_LESS] = {FLOAT_COMPARE, LLVMRealOLT},
    [IR_FLOAT_LESS_EQUAL] = {FLOAT_COMPARE, LLVMRealOLE},
    [IR_EXTEND] = {CONVERT, LLVMZExt},
    [IR_EXTEND_SIGNED] = {CONVERT, LLVMSExt},
    [IR_NARROW] = {CONVERT, LLVMTrunc},
    [IR_TO_FLOAT] = {CONVERT, LLVMUIToFP, "uitofp", true, AS_INTEGER, AS_FLOAT},
    [IR_SIGNED_TO_FLOAT] = {CONVERT, LLVMSIToFP, "sitofp", true, AS_INTEGER, AS_FLOAT},
    [IR_FROM_FLOAT] = {CONVERT, LLVMFPToUI, NULL, false, AS_FLOAT, AS_INTEGER},
    [IR_SIGNED_FROM_FLOAT] = {CONVERT, LLVMFPToSI, NULL, false, AS_FLOAT, AS_INTEGER},
    [IR_FLOAT_EXTEND] = {CONVERT, LLVMFPExt, NULL, false, AS_FLOAT, AS_FLOAT},
    [IR_FLOAT_NARROW] = {CONVERT, LLVMFPTrunc, "fptrunc", true, AS_FLOAT, AS_FLOAT},
    [IR_FROM_HALF] = {CONVERT, LLVMFPExt, NULL, false, AS_HALF, AS_FLOAT},
    [IR_TO_HALF] = {CONVERT, LLVMFPTrunc, "fptrunc", true, AS_FLOAT, AS_HALF},
};

static LLVMTypeRef float_type(struct emitter *emitter, unsigned bits, unsigned lanes)
{
    LLVMContextRef context = emitter->context;
    LLVMTypeRef element = bits == 16   ? LLVMHalfTypeInContext(context)
                          : bits == 32 ? LLVMFloatTypeInContext(context)
                                       : LLVMDoubleTypeInContext(context);
    return lanes == 1 ? element : LLVMVectorType(element, lanes);
}

static LLVMValueRef as_float(struct emitter *emitter, LLVMValueRef value)
{
    return cast(emitter, value, float_type(emitter, element_bits(value), lanes_of(value)));
}

static LLVMValueRef named(struct emitter *emitter, const char *prefix, const char *name,
                          LLVMTypeRef *types, LLVMValueRef *arguments)
{
    char full[64];
    snprintf(full, sizeof full, "llvm.%s%s", prefix, name);
    return intrinsic(emitter, full, types, arguments);
}

static LLVMValueRef text_argument(struct emitter *emitter, const char *text)
{
    return LLVMMetadataAsValue(emitter->context,
                               LLVMMDStringInContext2(emitter->context, text, strlen(text)));
}

/* An operation that stays on its side of each change of the rounding mode. */
static LLVMValueRef constrained(struct emitter *emitter, const char *name, LLVMTypeRef *types,
                                LLVMValueRef *operands)
{
    LLVMValueRef arguments[6] = {0};
    unsigned count = 0;
    for (; operands[count]; count++)
        arguments[count] = operands[count];
    arguments[count] = text_argument(emitter, "round.dynamic");
    arguments[count + 1] = text_argument(emitter, "fpexcept.strict");
    LLVMValueRef call = named(emitter, "experimental.constrained.", name, types, arguments);
    LLVMAddCallSiteAttribute(
        call, LLVMAttributeFunctionIndex,
        LLVMCreateEnumAttribute(
            emitter->context, LLVMGetEnumAttributeKindForName("strictfp", strlen("strictfp")), 0));
    return call;
}

static LLVMValueRef convert(struct emitter *emitter, const struct meaning *meaning,
                            LLVMValueRef given, unsigned bits)
{
    LLVMValueRef value = given;
    unsigned lanes = lanes_of(value), result_bits = meaning->to == AS_HALF ? 16 : bits;
    LLVMTypeRef integer = lanes_type(emitter, result_bits, lanes);
    LLVMTypeRef type =
        meaning->to == AS_INTEGER ? integer : float_type(emitter, result_bits, lanes);

    if (meaning->from == AS_INTEGER && meaning->to == AS_INTEGER)
        return resize(emitter, value, bits, meaning->code == LLVMSExt);
    if (meaning->from != AS_INTEGER)
        value =
            as_float(emitter, meaning->from == AS_HALF ? resize(emitter, value, 16, false) : value);
    if (meaning->rounds && emitter->graph->flow->changes_rounding)
        value = constrained(emitter, meaning->name, (LLVMTypeRef[]){type, LLVMTypeOf(value), NULL},
                            (LLVMValueRef[]){value, NULL});
    else
        value = LLVMBuildCast(emitter->builder, meaning->code, value, type, "");
    if (meaning->from == AS_FLOAT && meaning->to == AS_INTEGER)
        value = LLVMBuildFreeze(emitter->builder, value, "");
    value = cast(emitter, value, integer);
    /* Without AVX-512 this ends in a subtraction, which makes zero negative when rounding down. */
    if (meaning->code == LLVMUIToFP && emitter->graph->flow->changes_rounding)
        value = choose(emitter, LLVMBuildIsNull(emitter->builder, given, ""),
                       LLVMConstNull(integer), value);
    return resize(emitter, value, bits, false);
}

static LLVMValueRef compute_floats(struct emitter *emitter, const struct meaning *meaning,
                                   LLVMValueRef *operands)
{
    LLVMTypeRef integer = LLVMTypeOf(operands[0]);
    for (unsigned i = 0; operands[i]; i++)
        operands[i] = as_float(emitter, operands[i]);
    LLVMTypeRef types[] = {LLVMTypeOf(operands[0]), NULL};

    if (meaning->form == FLOAT_COMPARE)
        return LLVMBuildFCmp(emitter->builder, meaning->code, operands[0], operands[1], "");
    if (meaning->rounds && emitter->graph->flow->changes_rounding)
        return cast(emitter, constrained(emitter, meaning->name, types, operands), integer);
    if (meaning->form == FLOAT)
        return cast(emitter,
                    LLVMBuildBinOp(emitter->builder, meaning->code, operands[0], operands[1], ""),
                    integer);
    return cast(emitter, named(emitter, "", meaning->name, types, operands), integer);
}

/* The result rounded down and up is either one float, or two neighbours of which one is odd. */
static LLVMValueRef fused_to_odd(struct emitter *emitter, LLVMValueRef *operands)
{
    enum {
        HOST_LANES = 16,
        DOWN = 9, /* as AVX-512 encodes them in an instruction */
        UP = 10
    };
    unsigned lanes = lanes_of(operands[0]);
    LLVMTypeRef integer = lanes_type(emitter, 32, HOST_LANES);
    LLVMValueRef parts[2] = {0};

    for (unsigned first = 0; first < lanes; first += HOST_LANES) {
        LLVMValueRef arguments[5] = {0}, bounds[2];
        for (unsigned i = 0; i < 3; i++)
            arguments[i] = as_float(emitter, slice(emitter, operands[i], first, HOST_LANES));
        for (unsigned i = 0; i < 2; i++) {
            arguments[3] = constant32(emitter, i ? UP : DOWN);
            bounds[i] = cast(emitter,
                             intrinsic(emitter, "llvm.x86.avx512.vfmadd.ps.512",
                                       (LLVMTypeRef[]){NULL}, arguments),
                             integer);
        }
        LLVMValueRef differ = LLVMBuildXor(emitter->builder, bounds[0], bounds[1], "");
        parts[first / HOST_LANES] =
            LLVMBuildOr(emitter->builder, least(emitter, bounds[0], bounds[1]),
                        with_constant(emitter, LLVMAnd, differ, 1), "");
    }
    return parts[1] ? join(emitter, parts[0], parts[1]) : slice(emitter, parts[0], 0, lanes);
}

/* Masks that are known in advance decide much of the code, so these are folded at once. */
static LLVMValueRef compute_integers(struct emitter *emitter, LLVMOpcode opcode, LLVMValueRef a,
                                     LLVMValueRef b)
{
    if (opcode == LLVMAnd && (LLVMIsNull(a) || is_all_ones(b)))
        return a;
    if (LLVMIsNull(b))
        return opcode == LLVMAnd || opcode == LLVMMul ? b : a;
    LLVMValueRef affine = affine_binary(emitter, opcode, a, b);
    return affine ? affine : LLVMBuildBinOp(emitter->builder, opcode, a, b, "");
}

/* Comparisons give a truth per lane here. `operands` ends with a NULL. */
static LLVMValueRef compute(struct emitter *emitter, const struct ir_operation *operation,
                            LLVMValueRef *operands)
{
    const struct meaning *meaning = &meanings[operation->code];
    switch (meaning->form) {
    case INTEGER:
        return compute_integers(emitter, meaning->code, operands[0], operands[1]);
    case INTEGER_INTRINSIC:
        if (operation->code == IR_LEADING_ZEROS) /* zero is a fair operand */
            operands[1] = LLVMConstNull(lanes_type(emitter, 1, 1));
        return named(emitter, "", meaning->name, (LLVMTypeRef[]){LLVMTypeOf(operands[0]), NULL},
                     operands);
    case COMPARE:
        return LLVMBuildICmp(emitter->builder, meaning->code, operands[0], operands[1], "");
    case CONVERT:
        return convert(emitter, meaning, operands[0], operation->wide ? 64 : 32);
    default:
        return compute_floats(emitter, meaning, operands);
    }
}

/* Integer work on operands that are the same in every lane is done once, as a scalar. */
static LLVMValueRef compute_lanes(struct emitter *emitter, const struct ir_operation *operation,
                                  LLVMValueRef *operands)
{
    const struct meaning *meaning = &meanings[operation->code];
    LLVMValueRef scalars[4] = {0};
    bool uniform = meaning->form == INTEGER || meaning->form == COMPARE;
    for (unsigned i = 0; uniform && operands[i]; i++)
        uniform = (scalars[i] = splat_source(operands[i]));
    return uniform ? splat(emitter, compute(emitter, operation, scalars), operation->lanes)
                   : compute(emitter, operation, operands);
}

static LLVMValueRef gather(struct emitter *emitter, const struct ir_operation *operation,
                           LLVMValueRef offsets)
{
    unsigned lanes = operation->lanes, bits = operation->wide ? 64 : 32;
    LLVMTypeRef type = lanes_type(emitter, bits, lanes);
    LLVMValueRef addresses = offset_by(emitter, register_address(emitter, 0), offsets);
    if (lanes == 1)
        return resize(emitter, load(emitter, type, addresses), 8 * operation->region.size, false);
    LLVMValueRef arguments[] = {addresses, constant32(emitter, 1),
                                LLVMConstAllOnes(lanes_type(emitter, 1, lanes)),
                                LLVMGetPoison(type), NULL};
    LLVMValueRef gathered =
        intrinsic(emitter, "llvm.masked.gather", (LLVMTypeRef[]){type, LLVMTypeOf(addresses), NULL},
                  arguments);
    return resize(emitter, gathered, 8 * operation->region.size, false);
}

LLVMValueRef emit_operation(struct emitter *emitter, const struct ir_operation *operation,
                            LLVMValueRef *values)
{
    LLVMValueRef operands[] = {values[operation->a], values[operation->b], values[operation->c],
                               NULL};
    unsigned lanes = operation->lanes, bits = operation->wide ? 64 : 32;

    switch (operation->code) {
    case IR_CONSTANT:
        return constant_like(LLVMGetPoison(lanes_type(emitter, bits, lanes)), operation->immediate);
    case IR_LANE:
        return constant_steps(emitter->i32, lanes, 1);
    case IR_ENABLED:
        return registers_enabled(emitter, operation->region.first_channel, lanes);
    case IR_READ:
        return resize(emitter, registers_read(emitter, &operation->region, lanes, operands[0]),
                      bits, operation->region.is_signed);
    case IR_GATHER:
        return resize(emitter, gather(emitter, operation, operands[0]), bits,
                      operation->region.is_signed);
    case IR_FUSED_TO_ODD:
        return fused_to_odd(emitter, operands);
    case IR_SELECT:
        return choose(emitter, truths_of(emitter, operands[2], lanes), operands[0], operands[1]);
    default: {
        LLVMValueRef result = compute_lanes(emitter, operation, operands);
        return ir_gives_mask(operation->code) ? mask_of(emitter, result) : result;
    }
    }
}
