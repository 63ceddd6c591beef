/*
 * Vectors that are one scalar plus a constant for each lane. Local ids are, and so are most
 * addresses made from them; kept in that form, they are computed as scalars, and a message's
 * pattern of addresses is known before it runs. The form is recognised in the IR itself.
 */
#include "sim/eu/translator/emitter.h"

enum {
    MAX_DEPTH = 8
};

static bool constant_offsets(LLVMValueRef vector, struct affine *affine)
{
    for (unsigned i = 0; i < affine->lanes; i++) {
        LLVMValueRef element = LLVMIsConstant(vector) ? LLVMGetAggregateElement(vector, i) : NULL;
        if (!element || !LLVMIsAConstantInt(element))
            return false;
        affine->offsets[i] = LLVMConstIntGetZExtValue(element);
    }
    return true;
}

bool affine_of(LLVMValueRef value, struct affine *affine)
{
    *affine = (struct affine){.lanes = lanes_of(value)};
    if (affine->lanes < 2 || affine->lanes > 32 || !holds_integers(value))
        return false;
    affine->scalar = splat_source(value);
    if (affine->scalar)
        return true;
    if (LLVMIsConstant(value)) {
        affine->scalar = LLVMConstNull(LLVMGetElementType(LLVMTypeOf(value)));
        return constant_offsets(value, affine);
    }
    return LLVMIsABinaryOperator(value) && LLVMGetInstructionOpcode(value) == LLVMAdd &&
           (affine->scalar = splat_source(LLVMGetOperand(value, 0))) &&
           constant_offsets(LLVMGetOperand(value, 1), affine);
}

LLVMValueRef affine_value(struct emitter *emitter, const struct affine *affine)
{
    LLVMValueRef elements[32] = {0};
    for (unsigned i = 0; i < affine->lanes; i++)
        elements[i] = constant_like(affine->scalar, affine->offsets[i]);
    LLVMValueRef offsets =
        affine->lanes > 1 ? LLVMConstVector(elements, affine->lanes) : elements[0];
    LLVMValueRef base = splat(emitter, affine->scalar, affine->lanes);
    return LLVMIsNull(offsets) ? base : LLVMBuildAdd(emitter->builder, base, offsets, "");
}

static unsigned trailing_zeros(LLVMValueRef scalar, unsigned depth)
{
    unsigned most = element_bits(scalar) - 1;
    if (LLVMIsAConstantInt(scalar))
        return __builtin_ctzll(LLVMConstIntGetZExtValue(scalar) | UINT64_C(1) << most);
    if (!depth || !(LLVMIsABinaryOperator(scalar) || LLVMIsAZExtInst(scalar) ||
                    LLVMIsASExtInst(scalar) || LLVMIsATruncInst(scalar)))
        return 0;

    LLVMValueRef second = LLVMIsABinaryOperator(scalar) ? LLVMGetOperand(scalar, 1) : NULL;
    unsigned a = trailing_zeros(LLVMGetOperand(scalar, 0), depth - 1),
             b = second ? trailing_zeros(second, depth - 1) : a, zeros;
    switch (LLVMGetInstructionOpcode(scalar)) {
    case LLVMAnd:
        zeros = a > b ? a : b;
        break;
    case LLVMMul:
        zeros = a + b;
        break;
    case LLVMShl:
        zeros = a + (LLVMIsAConstantInt(second) ? LLVMConstIntGetZExtValue(second) : 0);
        break;
    case LLVMLShr:
    case LLVMAShr:
        return 0;
    default:
        zeros = a < b ? a : b;
    }
    return zeros < most ? zeros : most;
}

uint64_t affine_spare_bits(LLVMValueRef scalar)
{
    return (UINT64_C(1) << trailing_zeros(scalar, MAX_DEPTH)) - 1;
}

/* Whether the offsets fit within `bits`; within the scalar's spare bits, adding them never carries.
 */
static bool offsets_within(const struct affine *affine, uint64_t bits)
{
    for (unsigned i = 0; i < affine->lanes; i++)
        if (affine->offsets[i] & ~bits)
            return false;
    return true;
}

uint64_t affine_combine(LLVMOpcode opcode, uint64_t a, uint64_t b)
{
    switch (opcode) {
    case LLVMAdd:
        return a + b;
    case LLVMSub:
        return a - b;
    case LLVMMul:
        return a * b;
    case LLVMShl:
        return a << b % 64;
    case LLVMAnd:
        return a & b;
    case LLVMOr:
        return a | b;
    case LLVMXor:
        return a ^ b;
    default:
        return a >> b % 64;
    }
}

/* Whether all offsets lie in the spare bits of both scalars. */
static bool are_disjoint(const struct affine *a, const struct affine *b)
{
    uint64_t spare = affine_spare_bits(a->scalar) & affine_spare_bits(b->scalar);
    return offsets_within(a, spare) && offsets_within(b, spare);
}

LLVMValueRef affine_binary(struct emitter *emitter, LLVMOpcode opcode, LLVMValueRef first,
                           LLVMValueRef second)
{
    struct affine a, b;
    bool commutes = opcode == LLVMMul || opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor;
    bool swapped = commutes && LLVMIsConstant(first) && splat_source(first);
    if (!affine_of(swapped ? second : first, &a) || !affine_of(swapped ? first : second, &b))
        return NULL;

    bool is_bitwise = commutes && opcode != LLVMMul;
    if (opcode != LLVMAdd && opcode != LLVMSub && !(is_bitwise && are_disjoint(&a, &b))) {
        uint64_t spare = affine_spare_bits(a.scalar);
        if (!LLVMIsAConstantInt(b.scalar) || !offsets_within(&b, 0) ||
            (opcode != LLVMMul && opcode != LLVMShl && !offsets_within(&a, spare)))
            return NULL;
        uint64_t operand = LLVMConstIntGetZExtValue(b.scalar);
        bool divides_bits = opcode == LLVMOr || opcode == LLVMXor;
        for (unsigned i = 0; i < b.lanes; i++)
            b.offsets[i] = divides_bits ? operand & spare : operand;
        b.scalar = constant_like(b.scalar, divides_bits ? operand & ~spare : operand);
    }
    a.scalar = LLVMBuildBinOp(emitter->builder, opcode, a.scalar, b.scalar, "");
    for (unsigned i = 0; i < a.lanes; i++)
        a.offsets[i] = affine_combine(opcode, a.offsets[i], b.offsets[i]);
    return affine_value(emitter, &a);
}

LLVMValueRef affine_resize(struct emitter *emitter, LLVMValueRef value, unsigned bits,
                           bool is_signed)
{
    struct affine affine;
    if (!affine_of(value, &affine) ||
        (bits > element_bits(value) && !offsets_within(&affine, affine_spare_bits(affine.scalar))))
        return NULL;
    affine.scalar = resize(emitter, affine.scalar, bits, is_signed);
    return affine_value(emitter, &affine);
}

LLVMValueRef affine_pick(struct emitter *emitter, LLVMValueRef value, const int *indices,
                         unsigned count)
{
    struct affine whole;
    if (count > 32 || !affine_of(value, &whole))
        return NULL;
    struct affine part = {whole.scalar, count, {0}};
    for (unsigned i = 0; i < count; i++)
        part.offsets[i] = indices[i] < 0 ? 0 : whole.offsets[indices[i]];
    return affine_value(emitter, &part);
}
