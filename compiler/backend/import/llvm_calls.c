/* The llvm.* intrinsics that intrinsics.h lists. */
#include "compiler/backend/import/import.h"

#include <string.h>

struct call {
    struct importer *importer;
    struct ir_builder *builder;
    enum ir_type type;
    enum ir_opcode opcode;
    bool is_signed;
    struct imported a, b, c;
};

static struct imported ignored(const struct call *call)
{
    (void)call;
    return (struct imported){0};
}

static struct imported identity(const struct call *call)
{
    return call->a;
}

static struct imported fused(const struct call *call)
{
    return import_scalar(
        IR_EMIT(call->builder, IR_FMA, call->type, call->a.low, call->b.low, call->c.low));
}

static struct imported rounded(const struct call *call)
{
    return import_scalar(import_as_float(call->importer, call->opcode, 1, &call->a.low));
}

static struct imported extreme(const struct call *call)
{
    if (call->type == IR_BOOL)
        return import_binary(call->importer,
                             (call->opcode == IR_MINIMUM) == call->is_signed ? LLVMOr : LLVMAnd,
                             IR_BOOL, call->a, call->b);
    return import_extreme(call->importer, call->opcode, call->type + call->is_signed, call->a,
                          call->b);
}

static struct imported absolute(const struct call *call)
{
    struct ir_builder *builder = call->builder;
    struct ir_operand a = call->a.low;
    if (call->type == IR_U64) {
        struct ir_operand fill =
            ir_shift(builder, IR_SHIFT_RIGHT, ir_with_sign(call->a.high, true), 31);
        struct imported sign = import_halves(fill, fill);
        return import_wide_binary(builder, LLVMSub,
                                  import_wide_binary(builder, LLVMXor, call->a, sign), sign);
    }
    if (ir_is_integer(a.type))
        a = ir_with_sign(a, true);
    if (!a.is_value)
        a = ir_unary(builder, IR_MOVE, a);
    a.absolute = true;
    return import_scalar(ir_view(ir_unary(builder, IR_MOVE, a), call->type, 0));
}

static struct imported copy_sign(const struct call *call)
{
    struct ir_builder *builder = call->builder;
    enum ir_type bits = call->type == IR_F16 ? IR_U16 : IR_U32;
    unsigned top = call->type == IR_F64 ? 4 : 0;
    struct ir_operand sign = ir_immediate(bits, ir_mask(bits) / 2 + 1);
    struct ir_operand size =
        ir_binary(builder, IR_AND, ir_view(call->a.low, bits, top), ir_immediate(bits, ~sign.bits));
    sign = ir_binary(builder, IR_AND, ir_view(call->b.low, bits, top), sign);
    struct ir_operand result = ir_binary(builder, IR_OR, size, sign);
    if (!top)
        return import_scalar(ir_view(result, call->type, 0));
    return import_scalar(
        import_pack(builder, IR_F64, import_halves(ir_view(call->a.low, IR_U32, 0), result)));
}

static struct ir_operand count_in_dword(const struct call *call, struct ir_operand a)
{
    struct ir_builder *builder = call->builder;
    unsigned bits = 8 * ir_size(a.type);
    struct ir_operand count = ir_unary(builder, call->opcode, ir_convert(builder, IR_U32, a));
    if (call->opcode == IR_LEADING_ZEROS)
        count = ir_subtract(builder, count, ir_u32(32 - bits));
    if (call->opcode == IR_LOWEST_BIT)
        count = ir_binary(builder, IR_MINIMUM, count, ir_u32(bits));
    return ir_view(count, a.type, 0);
}

static struct imported count_bits(const struct call *call)
{
    struct ir_builder *builder = call->builder;
    struct ir_operand low = count_in_dword(call, call->a.low);
    if (call->type != IR_U64)
        return import_scalar(low);
    struct ir_operand high = count_in_dword(call, call->a.high);
    struct ir_operand count = ir_binary(builder, IR_ADD, low, high);
    if (call->opcode != IR_COUNT_BITS) {
        struct ir_operand first = call->opcode == IR_LOWEST_BIT ? low : high;
        count = ir_select(builder, ir_compare(builder, IR_EQUAL, first, ir_u32(32)), count, first);
    }
    return import_halves(count, ir_u32(0));
}

static struct ir_operand reverse_dword(const struct call *call, struct ir_operand a)
{
    struct ir_builder *builder = call->builder;
    unsigned size = ir_size(a.type);
    if (call->opcode == IR_REVERSE_BITS)
        return ir_view(ir_unary(builder, IR_REVERSE_BITS, ir_convert(builder, IR_U32, a)), a.type,
                       4 - size);
    struct ir_operand bytes[4];
    for (unsigned i = 0; i < size; i++)
        bytes[i] = ir_view(a, IR_U8, size - 1 - i);
    return ir_result(ir_create(builder, IR_PACK, a.type, size, bytes));
}

static struct imported reverse(const struct call *call)
{
    struct ir_operand low = reverse_dword(call, call->a.low);
    return call->type == IR_U64 ? import_halves(reverse_dword(call, call->a.high), low)
                                : import_scalar(low);
}

static struct imported funnel_wide(const struct call *call)
{
    struct ir_builder *builder = call->builder;
    bool left = call->opcode == IR_SHIFT_LEFT;
    struct ir_operand count = call->c.low;
    struct ir_operand parts[] = {call->b.low, call->b.high, call->a.low, call->a.high};
    struct ir_operand lower = ir_compare(builder, left ? IR_NOT_EQUAL : IR_EQUAL,
                                         ir_binary(builder, IR_AND, count, ir_u32(32)), ir_u32(0));
    for (unsigned i = 0; i < 3; i++)
        parts[i] = ir_select(builder, lower, parts[i], parts[i + 1]);
    for (unsigned i = 0; i < 2; i++)
        parts[i] = (left ? import_funnel_left : import_funnel_right)(builder, parts[i + 1],
                                                                     parts[i], count);
    return import_halves(parts[0], parts[1]);
}

static struct imported funnel(const struct call *call)
{
    struct ir_builder *builder = call->builder;
    bool left = call->opcode == IR_SHIFT_LEFT;
    if (call->type == IR_U64)
        return funnel_wide(call);
    if (call->type == IR_U32)
        return import_scalar((left ? import_funnel_left : import_funnel_right)(
            builder, call->a.low, call->b.low, call->c.low));
    unsigned size = ir_size(call->type);
    struct ir_operand both =
        IR_EMIT(builder, IR_PACK, ir_integer_type(2 * size, false), call->b.low, call->a.low);
    struct ir_operand count =
        ir_binary(builder, IR_AND, ir_convert(builder, both.type, call->c.low),
                  ir_immediate(both.type, 8 * size - 1));
    return import_scalar(
        ir_view(ir_binary(builder, call->opcode, both, count), call->type, left ? size : 0));
}

static struct imported saturate_wide(const struct call *call, bool adds)
{
    struct ir_builder *builder = call->builder;
    struct imported a = call->a, b = call->b;
    struct imported result = import_wide_binary(builder, adds ? LLVMAdd : LLVMSub, a, b);
    struct ir_operand overflows =
        import_wide_comparison(builder, adds ? IR_LESS : IR_GREATER, call->is_signed, result, a);
    struct imported limit = import_halves(ir_u32(-adds), ir_u32(-adds));
    if (call->is_signed) {
        struct ir_operand negative =
            ir_compare(builder, IR_LESS, ir_with_sign(b.high, true), ir_u32(0));
        overflows = ir_binary(builder, IR_XOR, overflows, negative);
        struct ir_operand fill =
            ir_shift(builder, IR_SHIFT_RIGHT, ir_with_sign(result.high, true), 31);
        limit = import_halves(fill, ir_binary(builder, IR_XOR, fill, ir_u32(1u << 31)));
    }
    return import_select(call->importer, IR_U64, overflows, limit, result);
}

static struct imported add_saturated(const struct call *call)
{
    if (call->type == IR_U64)
        return saturate_wide(call, true);
    struct ir_operand sum =
        ir_binary(call->builder, IR_ADD, ir_with_sign(call->a.low, call->is_signed), call->b.low);
    sum.value->saturate = true;
    return import_scalar(ir_with_sign(sum, false));
}

static struct imported subtract_saturated(const struct call *call)
{
    struct ir_builder *builder = call->builder;
    if (call->type == IR_U64)
        return saturate_wide(call, false);
    struct ir_operand a = call->a.low, b = call->b.low;
    if (!call->is_signed)
        return import_scalar(ir_subtract(builder, a, ir_binary(builder, IR_MINIMUM, a, b)));
    /* Clamping b first avoids negating the most negative value. */
    a = ir_with_sign(a, true);
    struct ir_operand minus_one = ir_immediate(a.type, UINT64_MAX);
    struct ir_operand largest = ir_immediate(a.type, ir_mask(a.type) / 2);
    struct ir_operand least =
        ir_subtract(builder, ir_binary(builder, IR_MAXIMUM, a, minus_one), largest);
    struct ir_operand most = ir_subtract(builder, ir_binary(builder, IR_MINIMUM, a, minus_one),
                                         ir_immediate(a.type, ~largest.bits));
    b = ir_binary(builder, IR_MINIMUM, most, ir_binary(builder, IR_MAXIMUM, least, b));
    return import_scalar(ir_with_sign(ir_subtract(builder, a, b), false));
}

static struct imported to_integer(const struct call *call)
{
    return import_conversion(call->importer, call->type + call->is_signed, call->a.low.type,
                             call->a);
}

static const struct {
    const char *prefix;
    struct imported (*import)(const struct call *call);
    unsigned operands;
    enum ir_opcode opcode;
    bool is_signed;
} intrinsics[] = {
    {"fmuladd.", fused, 3, IR_FMA, false},
    {"fma.", fused, 3, IR_FMA, false},
    {"fshl.", funnel, 3, IR_SHIFT_LEFT, false},
    {"fshr.", funnel, 3, IR_SHIFT_RIGHT, false},
    {"fabs.", absolute, 1, IR_MOVE, false},
    {"abs.", absolute, 1, IR_MOVE, true},
    {"copysign.", copy_sign, 2, IR_OR, false},
    {"canonicalize.", identity, 1, IR_MOVE, false},
    {"minnum.", extreme, 2, IR_MINIMUM, false},
    {"maxnum.", extreme, 2, IR_MAXIMUM, false},
    {"umin.", extreme, 2, IR_MINIMUM, false},
    {"umax.", extreme, 2, IR_MAXIMUM, false},
    {"smin.", extreme, 2, IR_MINIMUM, true},
    {"smax.", extreme, 2, IR_MAXIMUM, true},
    {"floor.", rounded, 1, IR_FLOOR, false},
    {"ceil.", rounded, 1, IR_CEILING, false},
    {"trunc.", rounded, 1, IR_TRUNCATE, false},
    {"rint.", rounded, 1, IR_ROUND_EVEN, false},
    {"nearbyint.", rounded, 1, IR_ROUND_EVEN, false},
    {"roundeven.", rounded, 1, IR_ROUND_EVEN, false},
    {"ctpop.", count_bits, 1, IR_COUNT_BITS, false},
    {"ctlz.", count_bits, 1, IR_LEADING_ZEROS, false},
    {"cttz.", count_bits, 1, IR_LOWEST_BIT, false},
    {"bswap.", reverse, 1, IR_PACK, false},
    {"bitreverse.", reverse, 1, IR_REVERSE_BITS, false},
    {"uadd.sat.", add_saturated, 2, IR_ADD, false},
    {"sadd.sat.", add_saturated, 2, IR_ADD, true},
    {"usub.sat.", subtract_saturated, 2, IR_ADD, false},
    {"ssub.sat.", subtract_saturated, 2, IR_ADD, true},
    {"fptoui.sat.", to_integer, 1, IR_MOVE, false},
    {"fptosi.sat.", to_integer, 1, IR_MOVE, true},
    {"assume", ignored, 0, IR_MOVE, false},
    {"lifetime.", ignored, 0, IR_MOVE, false},
    {"dbg.", ignored, 0, IR_MOVE, false},
    {"experimental.noalias.scope.decl", ignored, 0, IR_MOVE, false},
};

struct imported import_llvm_call(struct importer *importer, const char *name)
{
    for (size_t i = 0; i < sizeof intrinsics / sizeof *intrinsics; i++) {
        if (name[0] != intrinsics[i].prefix[0] ||
            strncmp(name, intrinsics[i].prefix, strlen(intrinsics[i].prefix)) != 0)
            continue;
        struct imported operands[3] = {0};
        for (unsigned j = 0; j < intrinsics[i].operands; j++)
            operands[j] = import_operand(importer, j);
        if (operands[0].elements)
            import_refuse(importer, "a vector here");
        return intrinsics[i].import(&(struct call){
            .importer = importer,
            .builder = &importer->builder,
            .type = import_type(importer, LLVMTypeOf(importer->instruction)),
            .opcode = intrinsics[i].opcode,
            .is_signed = intrinsics[i].is_signed,
            .a = operands[0],
            .b = operands[1],
            .c = operands[2],
        });
    }
    import_refuse(importer, "this intrinsic");
}
