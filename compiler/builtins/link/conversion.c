/* convert_TYPE[n][_sat][_rte|_rtp|_rtn|_rtz], for every pair of types. */
#include "compiler/builtins/link/emitter.h"
#include "compiler/llvm/types.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum rounding {
    ROUND_TO_EVEN,
    ROUND_TO_POSITIVE,
    ROUND_TO_NEGATIVE,
    ROUND_TO_ZERO,
};

struct conversion {
    LLVMValueRef value;
    enum element from, to;
    LLVMTypeRef result;
    bool saturates;
    enum rounding mode;
};

static const struct {
    const char *suffix, *to_integral;
} modes[] = {
    [ROUND_TO_EVEN] = {"_rte", "llvm.rint"},
    [ROUND_TO_POSITIVE] = {"_rtp", "llvm.ceil"},
    [ROUND_TO_NEGATIVE] = {"_rtn", "llvm.floor"},
    [ROUND_TO_ZERO] = {"_rtz", NULL},
};

static bool parse_name(const char *name, struct conversion *conversion)
{
    static const struct {
        const char *name;
        enum element element;
    } types[] = {
        {"char", ELEMENT_CHAR},     {"uchar", ELEMENT_UCHAR},   {"short", ELEMENT_SHORT},
        {"ushort", ELEMENT_USHORT}, {"int", ELEMENT_INT},       {"uint", ELEMENT_UINT},
        {"long", ELEMENT_LONG},     {"ulong", ELEMENT_ULONG},   {"half", ELEMENT_HALF},
        {"float", ELEMENT_FLOAT},   {"double", ELEMENT_DOUBLE},
    };
    if (!skip_prefix(&name, "convert_"))
        return false;
    size_t type = 0;
    while (!skip_prefix(&name, types[type].name))
        if (++type == ARRAY_COUNT(types))
            return false;
    conversion->to = types[type].element;
    name += strspn(name, "0123456789");
    conversion->saturates = skip_prefix(&name, "_sat");
    conversion->mode = element_is_floating(conversion->to) ? ROUND_TO_EVEN : ROUND_TO_ZERO;
    for (size_t mode = 0; mode < ARRAY_COUNT(modes); mode++)
        if (skip_prefix(&name, modes[mode].suffix))
            conversion->mode = mode;
    return *name == '\0';
}

static LLVMValueRef integer_to_integer(struct emitter *emitter, const struct conversion *conversion)
{
    LLVMValueRef value = conversion->value;
    LLVMTypeRef type = LLVMTypeOf(value);
    bool from_signed = element_is_signed(conversion->from);
    bool to_signed = element_is_signed(conversion->to);
    unsigned from_digits = element_bits(type) - from_signed;
    unsigned to_digits = element_bits(conversion->result) - to_signed;
    if (conversion->saturates && from_signed && (!to_signed || to_digits < from_digits)) {
        LLVMValueRef least = constant_integer(emitter, type, to_signed ? ~0ull << to_digits : 0);
        value = emit_intrinsic(emitter, "llvm.smax", VALUES(value, least));
    }
    if (conversion->saturates && to_digits < from_digits) {
        LLVMValueRef most = constant_integer(emitter, type, (1ull << to_digits) - 1);
        value =
            emit_intrinsic(emitter, from_signed ? "llvm.smin" : "llvm.umin", VALUES(value, most));
    }
    return LLVMBuildIntCast2(emitter->builder, value, conversion->result, from_signed, "");
}

static LLVMValueRef emit_saturating(struct emitter *emitter, LLVMValueRef value, LLVMTypeRef result,
                                    bool is_signed)
{
    const char *name = is_signed ? "llvm.fptosi.sat" : "llvm.fptoui.sat";
    LLVMTypeRef types[] = {result, LLVMTypeOf(value)};
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    return emit_call(emitter, LLVMGetIntrinsicDeclaration(emitter->module, id, types, 2),
                     VALUES(value));
}

/* The hardware always saturates, so the defined form costs no more than the plain one. */
static LLVMValueRef floating_to_integer(struct emitter *emitter,
                                        const struct conversion *conversion)
{
    LLVMValueRef value = conversion->value;
    if (modes[conversion->mode].to_integral)
        value = emit_intrinsic(emitter, modes[conversion->mode].to_integral, VALUES(value));
    return emit_saturating(emitter, value, conversion->result, element_is_signed(conversion->to));
}

/* Steps from the nearest number to its neighbour if it lies on the wrong side of the exact one. */
static LLVMValueRef round_directed(struct emitter *emitter, enum rounding mode,
                                   LLVMValueRef nearest, LLVMValueRef is_above,
                                   LLVMValueRef is_below)
{
    LLVMBuilderRef builder = emitter->builder;
    LLVMTypeRef type = bits_type(LLVMTypeOf(nearest));
    LLVMValueRef bits = LLVMBuildBitCast(builder, nearest, type, "");
    LLVMValueRef sign =
        LLVMBuildAShr(builder, bits, constant_integer(emitter, type, element_bits(type) - 1), "");
    LLVMValueRef upward = LLVMBuildOr(builder, sign, constant_integer(emitter, type, 1), "");
    LLVMValueRef is_wrong = is_above, neighbour;
    if (mode == ROUND_TO_POSITIVE) {
        neighbour = LLVMBuildAdd(builder, bits, upward, "");
        is_wrong = is_below;
    } else if (mode == ROUND_TO_NEGATIVE) {
        neighbour = LLVMBuildSub(builder, bits, upward, "");
    } else {
        neighbour = LLVMBuildSub(builder, bits, constant_integer(emitter, type, 1), "");
        is_wrong =
            LLVMBuildSelect(builder, LLVMBuildIsNull(builder, sign, ""), is_above, is_below, "");
    }
    bits = LLVMBuildSelect(builder, is_wrong, neighbour, bits, "");
    return LLVMBuildBitCast(builder, bits, LLVMTypeOf(nearest), "");
}

/* To float or double. Once the first bit that does not fit is clear, the nearest number is below.
 */
static LLVMValueRef truncate_integer(struct emitter *emitter, const struct conversion *conversion)
{
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef value = conversion->value, size = value;
    LLVMTypeRef type = LLVMTypeOf(value), result = conversion->result;
    if (element_is_signed(conversion->from))
        size = LLVMBuildSelect(builder,
                               LLVMBuildICmp(builder, LLVMIntSLT, value, LLVMConstNull(type), ""),
                               LLVMBuildNeg(builder, value, ""), value, "");
    unsigned digits = conversion->to == ELEMENT_FLOAT ? FLT_MANT_DIG : DBL_MANT_DIG;
    LLVMValueRef excess = LLVMBuildLShr(builder, size, constant_integer(emitter, type, digits), "");
    size = LLVMBuildAnd(builder, size, LLVMBuildNot(builder, excess, ""), "");
    size = LLVMBuildUIToFP(builder, size, result, "");
    if (!element_is_signed(conversion->from))
        return size;
    LLVMValueRef distance =
        constant_integer(emitter, type, element_bits(type) - element_bits(result));
    LLVMValueRef top = LLVMBuildTruncOrBitCast(builder, LLVMBuildLShr(builder, value, distance, ""),
                                               bits_type(result), "");
    return emit_intrinsic(emitter, "llvm.copysign",
                          VALUES(size, LLVMBuildBitCast(builder, top, result, "")));
}

static LLVMValueRef integer_to_floating(struct emitter *emitter,
                                        const struct conversion *conversion)
{
    LLVMValueRef value = conversion->value;
    bool is_signed = element_is_signed(conversion->from);
    if (conversion->to == ELEMENT_HALF && element_bits(LLVMTypeOf(value)) == 64) {
        struct conversion narrow = *conversion;
        narrow.to = is_signed ? ELEMENT_INT : ELEMENT_UINT;
        narrow.result = vector_type(emitter->i32, ir_width_of(conversion->result));
        narrow.saturates = true;
        value = integer_to_integer(emitter, &narrow);
    }
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef nearest =
        LLVMBuildCast(builder, is_signed ? LLVMSIToFP : LLVMUIToFP, value, conversion->result, "");
    int bits = element_bits(LLVMTypeOf(value));
    if (bits < (int)element_bits(conversion->result) || conversion->mode == ROUND_TO_EVEN)
        return nearest;
    if (conversion->to != ELEMENT_HALF && (conversion->mode == ROUND_TO_ZERO ||
                                           (conversion->mode == ROUND_TO_NEGATIVE && !is_signed)))
        return truncate_integer(emitter, conversion);

    /* The way back saturates, which hides a result past the integer type's ends. */
    LLVMValueRef back = emit_saturating(emitter, nearest, LLVMTypeOf(value), is_signed);
    LLVMValueRef end =
        constant_real(emitter, conversion->result, 2.0 * (1ull << (bits - is_signed - 1)));
    LLVMValueRef is_above = LLVMBuildFCmp(builder, LLVMRealOEQ, nearest, end, "");
    is_above = LLVMBuildOr(
        builder, is_above,
        LLVMBuildICmp(builder, is_signed ? LLVMIntSGT : LLVMIntUGT, back, value, ""), "");
    LLVMValueRef is_below =
        LLVMBuildICmp(builder, is_signed ? LLVMIntSLT : LLVMIntULT, back, value, "");
    if (conversion->to == ELEMENT_HALF) {
        end = constant_real(emitter, conversion->result, -INFINITY);
        is_below = LLVMBuildOr(builder, is_below,
                               LLVMBuildFCmp(builder, LLVMRealOEQ, nearest, end, ""), "");
    }
    return round_directed(emitter, conversion->mode, nearest, is_above, is_below);
}

static LLVMValueRef floating_to_floating(struct emitter *emitter,
                                         const struct conversion *conversion)
{
    LLVMValueRef value = conversion->value;
    if (conversion->from == ELEMENT_DOUBLE && conversion->to == ELEMENT_HALF) {
        /* The helper takes a scalar: NULL has a vector tried again lane by lane. */
        LLVMTypeRef single = element_type(emitter, ELEMENT_FLOAT);
        if (ir_width_of(conversion->result) > 1)
            return NULL;
        value = emit_symbol(emitter, "__round_to_odd", single, VALUES(value));
    }
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef nearest = LLVMBuildFPCast(builder, value, conversion->result, "");
    if (element_bits(LLVMTypeOf(value)) <= element_bits(conversion->result) ||
        conversion->mode == ROUND_TO_EVEN)
        return nearest;
    LLVMValueRef back = LLVMBuildFPExt(builder, nearest, LLVMTypeOf(value), "");
    if (conversion->mode == ROUND_TO_ZERO) {
        back = emit_intrinsic(emitter, "llvm.fabs", VALUES(back));
        value = emit_intrinsic(emitter, "llvm.fabs", VALUES(value));
        LLVMValueRef grew = LLVMBuildFCmp(builder, LLVMRealOGT, back, value, "");
        return round_directed(emitter, ROUND_TO_ZERO, nearest, grew, grew);
    }
    LLVMValueRef is_above = LLVMBuildFCmp(builder, LLVMRealOGT, back, value, "");
    LLVMValueRef is_below = LLVMBuildFCmp(builder, LLVMRealOLT, back, value, "");
    return round_directed(emitter, conversion->mode, nearest, is_above, is_below);
}

LLVMValueRef generate_conversion(struct emitter *emitter, const struct call *call)
{
    struct conversion conversion = {.result = call->result};
    if (call->signature.count != 1 || !parse_name(call->signature.name, &conversion))
        return NULL;
    conversion.value = call->arguments[0];
    conversion.from = call->signature.parameters[0].element;
    if (element_is_floating(conversion.from))
        return element_is_floating(conversion.to) ? floating_to_floating(emitter, &conversion)
                                                  : floating_to_integer(emitter, &conversion);
    return element_is_floating(conversion.to) ? integer_to_floating(emitter, &conversion)
                                              : integer_to_integer(emitter, &conversion);
}
