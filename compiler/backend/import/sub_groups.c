/* Operations across the lanes of a thread. The IR has them on 32 bits or more; narrower types are
 * widened, and the rarer collectives visit the lanes one by one. */
#include "compiler/backend/import/import.h"

#include "compiler/backend/intrinsics.h"

static struct ir_operand as_dword(struct ir_builder *builder, struct ir_operand a)
{
    struct ir_builder early = ir_with_all_lanes(*builder, a);
    return ir_convert(&early, IR_U32, ir_view(a, ir_integer_type(ir_size(a.type), false), 0));
}

/* Only IR_SHUFFLE_DOWN reads `b`. */
static struct ir_operand shuffle_part(struct ir_builder *builder, enum ir_opcode opcode,
                                      struct ir_operand a, struct ir_operand b,
                                      struct ir_operand lane)
{
    struct ir_operand first = as_dword(builder, a);
    struct ir_operand result =
        opcode == IR_SHUFFLE ? IR_EMIT(builder, opcode, IR_U32, first, lane)
                             : IR_EMIT(builder, opcode, IR_U32, first, as_dword(builder, b), lane);
    return ir_view(result, a.type, 0);
}

static struct imported shuffle(struct importer *importer, enum ir_opcode opcode, enum ir_type type,
                               struct imported a, struct imported b, struct ir_operand lane)
{
    struct ir_builder *builder = &importer->builder;
    unsigned ring = importer->function->simd_width * (opcode == IR_SHUFFLE ? 1 : 2);
    lane = ir_binary(builder, IR_AND, lane, ir_u32(ring - 1));
    if (ir_size(type) < 8)
        return import_scalar(shuffle_part(builder, opcode, a.low, b.low, lane));
    a = import_bit_cast(importer, IR_U64, type, a);
    b = import_bit_cast(importer, IR_U64, type, b);
    a.low = shuffle_part(builder, opcode, a.low, b.low, lane);
    a.high = shuffle_part(builder, opcode, a.high, b.high, lane);
    return import_bit_cast(importer, type, IR_U64, a);
}

struct imported import_shuffle(struct importer *importer, enum ir_type type, struct imported a,
                               struct ir_operand lane)
{
    return shuffle(importer, IR_SHUFFLE, type, a, a, lane);
}

struct imported import_shuffle_down(struct importer *importer, enum ir_type type)
{
    return shuffle(importer, IR_SHUFFLE_DOWN, type, import_operand(importer, 0),
                   import_operand(importer, 1), import_operand(importer, 2).low);
}

static struct ir_operand active_lanes(struct ir_builder *builder)
{
    return IR_EMIT(builder, IR_BALLOT, IR_U32, ir_immediate(IR_BOOL, UINT32_MAX));
}

struct imported import_first_lane(struct importer *importer, enum ir_type type, struct imported a)
{
    struct ir_builder *builder = &importer->builder;
    return import_shuffle(importer, type, a,
                          ir_unary(builder, IR_LOWEST_BIT, active_lanes(builder)));
}

static const struct {
    enum ir_opcode opcode;
    LLVMOpcode on_integers, on_floats;
    bool is_signed;
} reductions[] = {
    [GEN_REDUCE_ADD] = {IR_ADD, LLVMAdd, LLVMFAdd, false},
    [GEN_REDUCE_MUL] = {IR_MULTIPLY, LLVMMul, LLVMFMul, false},
    [GEN_REDUCE_MIN] = {IR_MINIMUM, 0, 0, true},
    [GEN_REDUCE_MAX] = {IR_MAXIMUM, 0, 0, true},
    [GEN_REDUCE_UMIN] = {IR_MINIMUM, 0, 0, false},
    [GEN_REDUCE_UMAX] = {IR_MAXIMUM, 0, 0, false},
    [GEN_REDUCE_AND] = {IR_AND, LLVMAnd, LLVMAnd, false},
    [GEN_REDUCE_OR] = {IR_OR, LLVMOr, LLVMOr, false},
    [GEN_REDUCE_XOR] = {IR_XOR, LLVMXor, LLVMXor, false},
};

static uint64_t identity_bits(enum ir_opcode opcode, enum ir_type type)
{
    uint64_t sign = ir_mask(type) / 2 + 1;
    switch (opcode) {
    case IR_MULTIPLY:
        return ir_one(type).bits;
    case IR_MINIMUM:
        return ir_is_float(type) ? ir_infinity(type).bits : ir_mask(type) >> ir_is_signed(type);
    case IR_MAXIMUM:
        return ir_is_float(type) ? ir_infinity(type).bits | sign : ir_is_signed(type) ? sign : 0;
    case IR_AND:
        return ir_mask(type);
    default:
        return 0;
    }
}

/* `order` is `type` with the sign that the reduction gives it. */
static struct imported lane_by_lane(struct importer *importer, enum import_collective kind,
                                    enum gen_reduction reduction, unsigned cluster,
                                    enum ir_type type, enum ir_type order)
{
    struct ir_builder *builder = &importer->builder;
    enum ir_opcode opcode = reductions[reduction].opcode;
    LLVMOpcode binary =
        ir_is_float(type) ? reductions[reduction].on_floats : reductions[reduction].on_integers;
    struct ir_operand identity = ir_immediate(type, identity_bits(opcode, order));
    struct imported total = type == IR_U64 ? import_unpack(identity) : import_scalar(identity);

    struct ir_operand lane = ir_convert(builder, IR_U32, ir_leaf(builder, IR_LANE_ID, IR_U16, 0));
    struct ir_operand wanted = ir_u32(UINT32_MAX);
    if (kind != IMPORT_REDUCE) {
        wanted = ir_binary(builder, IR_SHIFT_LEFT, ir_u32(kind == IMPORT_INCLUSIVE ? 2 : 1), lane);
        wanted = ir_subtract(builder, wanted, ir_u32(1));
    } else if (cluster) {
        wanted = ir_binary(builder, IR_SHIFT_LEFT, ir_u32((1u << cluster) - 1),
                           ir_binary(builder, IR_AND, lane, ir_u32(-cluster)));
    }
    wanted = ir_binary(builder, IR_AND, wanted, active_lanes(builder));
    for (unsigned i = 0; i < importer->function->simd_width; i++) {
        struct imported next =
            import_shuffle(importer, type, import_operand(importer, 0), ir_u32(i));
        next = binary ? import_binary(importer, binary, type, total, next)
                      : import_extreme(importer, opcode, order, total, next);
        struct ir_operand bit = ir_binary(builder, IR_AND, wanted, ir_u32(1u << i));
        total = import_select(importer, type, ir_compare(builder, IR_NOT_EQUAL, bit, ir_u32(0)),
                              next, total);
    }
    return total;
}

struct imported import_collective(struct importer *importer, enum import_collective kind)
{
    struct ir_builder *builder = &importer->builder;
    enum ir_type type = import_operand_type(importer, 0);
    unsigned reduction = import_constant_operand(importer, 1);
    unsigned cluster = kind == IMPORT_REDUCE ? import_constant_operand(importer, 2) : 0;
    if (reduction > GEN_REDUCE_XOR || type == IR_BOOL)
        import_refuse(importer, "this reduction");
    if (cluster >= importer->function->simd_width)
        cluster = 0;
    enum ir_opcode opcode = reductions[reduction].opcode;
    bool is_integer = ir_is_integer(type);
    enum ir_type order = type + (is_integer && reductions[reduction].is_signed);
    bool is_wide = ir_size(type) == 8;
    if (cluster || (is_wide && importer->context->options->low_power) ||
        (is_integer && opcode == IR_MULTIPLY))
        return lane_by_lane(importer, kind, reduction, cluster, type, order);

    static const uint8_t opcodes[] = {[IMPORT_REDUCE] = IR_REDUCE,
                                      [IMPORT_INCLUSIVE] = IR_SCAN,
                                      [IMPORT_EXCLUSIVE] = IR_EXCLUSIVE_SCAN};
    enum ir_type held = is_wide      ? order
                        : is_integer ? ir_integer_type(4, ir_is_signed(order))
                                     : IR_F32;
    struct imported value = import_operand(importer, 0);
    struct ir_operand a = type == IR_U64 ? import_pack(builder, order, value)
                                         : ir_convert(builder, held, ir_view(value.low, order, 0));
    /* An exclusive scan hands the identity out, so it must be the narrow type's. */
    struct ir_operand identity = is_integer ? ir_immediate(order, identity_bits(opcode, order))
                                            : ir_immediate(held, identity_bits(opcode, held));
    struct ir_operand result =
        IR_EMIT(builder, opcodes[kind], held, a, ir_immediate(held, ir_integer(identity)));
    result.value->index = opcode;
    return type == IR_U64 ? import_unpack(result)
                          : import_scalar(ir_convert(builder, type, result));
}
