/* Small steps in building LLVM's IR. */
#include "sim/eu/translator/emitter.h"

#include <string.h>

enum {
    MAX_LANES = 256
};

LLVMTypeRef lanes_type(struct emitter *emitter, unsigned bits, unsigned lanes)
{
    LLVMTypeRef element = LLVMIntTypeInContext(emitter->context, bits);
    return lanes == 1 ? element : LLVMVectorType(element, lanes);
}

static bool is_vector(LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
}

static LLVMTypeRef element_type(LLVMValueRef value)
{
    return is_vector(value) ? LLVMGetElementType(LLVMTypeOf(value)) : LLVMTypeOf(value);
}

unsigned lanes_of(LLVMValueRef value)
{
    return is_vector(value) ? LLVMGetVectorSize(LLVMTypeOf(value)) : 1;
}

bool holds_integers(LLVMValueRef value)
{
    return LLVMGetTypeKind(element_type(value)) == LLVMIntegerTypeKind;
}

unsigned element_bits(LLVMValueRef value)
{
    return LLVMGetIntTypeWidth(element_type(value));
}

LLVMValueRef constant32(struct emitter *emitter, uint32_t value)
{
    return LLVMConstInt(emitter->i32, value, false);
}

static LLVMValueRef constant_lanes(LLVMTypeRef element, unsigned lanes, uint64_t first,
                                   uint64_t step)
{
    LLVMValueRef elements[MAX_LANES] = {0};
    uint64_t all = UINT64_MAX >> (64 - LLVMGetIntTypeWidth(element));
    for (unsigned i = 0; i < lanes; i++)
        elements[i] =
            i && !step ? elements[0] : LLVMConstInt(element, (first + i * step) & all, false);
    return lanes == 1 ? elements[0] : LLVMConstVector(elements, lanes);
}

LLVMValueRef constant_like(LLVMValueRef model, uint64_t bits)
{
    return constant_lanes(element_type(model), lanes_of(model), bits, 0);
}

LLVMValueRef constant_steps(LLVMTypeRef element, unsigned lanes, uint64_t step)
{
    return constant_lanes(element, lanes, 0, step);
}

LLVMValueRef shuffle(struct emitter *emitter, LLVMValueRef a, LLVMValueRef b, const int *indices,
                     unsigned count)
{
    LLVMValueRef mask[MAX_LANES];
    if (!is_vector(a)) {
        LLVMValueRef none = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(a), 1));
        a = LLVMBuildInsertElement(emitter->builder, none, a, constant32(emitter, 0), "");
        b = b ? LLVMBuildInsertElement(emitter->builder, none, b, constant32(emitter, 0), "")
              : NULL;
    }
    bool same = count == lanes_of(a);
    for (unsigned i = 0; i < count; i++) {
        mask[i] = indices[i] < 0 ? LLVMGetPoison(emitter->i32) : constant32(emitter, indices[i]);
        same &= indices[i] < 0 || indices[i] == (int)i;
    }
    return same ? a
                : LLVMBuildShuffleVector(emitter->builder, a, b ? b : LLVMGetPoison(LLVMTypeOf(a)),
                                         LLVMConstVector(mask, count), "");
}

LLVMValueRef splat(struct emitter *emitter, LLVMValueRef scalar, unsigned lanes)
{
    static const int zeros[MAX_LANES];
    if (lanes == 1)
        return scalar;
    LLVMValueRef none = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalar), lanes));
    return shuffle(
        emitter, LLVMBuildInsertElement(emitter->builder, none, scalar, constant32(emitter, 0), ""),
        NULL, zeros, lanes);
}

LLVMValueRef splat_source(LLVMValueRef vector)
{
    if (!is_vector(vector))
        return vector;
    bool constant = LLVMIsConstant(vector);
    LLVMValueRef insertion = LLVMIsAShuffleVectorInst(vector) ? LLVMGetOperand(vector, 0) : NULL;
    if (!constant && !(insertion && LLVMIsAInsertElementInst(insertion) &&
                       LLVMIsNull(LLVMGetOperand(insertion, 2))))
        return NULL;
    for (unsigned i = 0; i < lanes_of(vector); i++)
        if (constant ? LLVMGetAggregateElement(vector, i) != LLVMGetAggregateElement(vector, 0)
                     : LLVMGetMaskValue(vector, i) != 0)
            return NULL;
    return constant ? LLVMGetAggregateElement(vector, 0) : LLVMGetOperand(insertion, 1);
}

LLVMValueRef lane(struct emitter *emitter, LLVMValueRef value, unsigned index)
{
    LLVMValueRef scalar = is_vector(value) ? affine_pick(emitter, value, &(int){index}, 1) : value;
    return scalar
               ? scalar
               : LLVMBuildExtractElement(emitter->builder, value, constant32(emitter, index), "");
}

LLVMValueRef slice(struct emitter *emitter, LLVMValueRef value, unsigned first, unsigned count)
{
    int picks[MAX_LANES];
    if (count == 1)
        return lane(emitter, value, first);
    for (unsigned i = 0; i < count; i++)
        picks[i] = (int)(first + i < lanes_of(value) ? first + i : lanes_of(value));
    return shuffle(emitter, value, LLVMConstNull(LLVMTypeOf(value)), picks, count);
}

LLVMValueRef join(struct emitter *emitter, LLVMValueRef a, LLVMValueRef b)
{
    int picks[MAX_LANES];
    for (unsigned i = 0; i < 2 * lanes_of(a); i++)
        picks[i] = (int)i;
    return shuffle(emitter, a, b, picks, 2 * lanes_of(a));
}

LLVMValueRef cast(struct emitter *emitter, LLVMValueRef value, LLVMTypeRef type)
{
    while (LLVMIsABitCastInst(value) && LLVMTypeOf(value) != type)
        value = LLVMGetOperand(value, 0);
    return LLVMBuildBitCast(emitter->builder, value, type, "");
}

LLVMValueRef resize(struct emitter *emitter, LLVMValueRef value, unsigned bits, bool is_signed)
{
    if (element_bits(value) == bits)
        return value;
    LLVMValueRef affine = affine_resize(emitter, value, bits, is_signed);
    return affine ? affine
                  : LLVMBuildIntCast2(emitter->builder, value,
                                      lanes_type(emitter, bits, lanes_of(value)), is_signed, "");
}

LLVMValueRef with_constant(struct emitter *emitter, LLVMOpcode opcode, LLVMValueRef a, uint64_t b)
{
    return LLVMBuildBinOp(emitter->builder, opcode, a, constant_like(a, b), "");
}

LLVMValueRef least(struct emitter *emitter, LLVMValueRef a, LLVMValueRef b)
{
    return intrinsic(emitter, "llvm.umin", (LLVMTypeRef[]){LLVMTypeOf(a), NULL},
                     (LLVMValueRef[]){a, b, NULL});
}

LLVMValueRef reduced(struct emitter *emitter, LLVMValueRef a, LLVMValueRef b)
{
    return intrinsic(emitter, "llvm.usub.sat", (LLVMTypeRef[]){LLVMTypeOf(a), NULL},
                     (LLVMValueRef[]){a, b, NULL});
}

LLVMValueRef truths_of(struct emitter *emitter, LLVMValueRef mask, unsigned lanes)
{
    if (!LLVMIsAConstantInt(mask))
        return cast(emitter, resize(emitter, mask, lanes, false), lanes_type(emitter, 1, lanes));
    LLVMValueRef truths[32] = {0};
    for (unsigned i = 0; i < lanes; i++)
        truths[i] =
            LLVMConstInt(lanes_type(emitter, 1, 1), LLVMConstIntGetZExtValue(mask) >> i & 1, false);
    return lanes == 1 ? truths[0] : LLVMConstVector(truths, lanes);
}

LLVMValueRef mask_of(struct emitter *emitter, LLVMValueRef truths)
{
    LLVMValueRef all = splat_source(truths);
    if (all)
        return LLVMBuildSelect(emitter->builder, all,
                               constant32(emitter, eu_channel_mask(lanes_of(truths))),
                               constant32(emitter, 0), "");
    return resize(emitter, cast(emitter, truths, lanes_type(emitter, lanes_of(truths), 1)), 32,
                  false);
}

bool is_all_ones(LLVMValueRef value)
{
    return value == LLVMConstAllOnes(LLVMTypeOf(value));
}

LLVMValueRef choose(struct emitter *emitter, LLVMValueRef truths, LLVMValueRef a, LLVMValueRef b)
{
    if (is_all_ones(truths) || a == b)
        return a;
    return LLVMIsNull(truths) ? b : LLVMBuildSelect(emitter->builder, truths, a, b, "");
}

LLVMValueRef intrinsic(struct emitter *emitter, const char *name, LLVMTypeRef *types,
                       LLVMValueRef *arguments)
{
    unsigned type_count = 0, argument_count = 0;
    while (types[type_count])
        type_count++;
    while (arguments[argument_count])
        argument_count++;
    LLVMValueRef callee = LLVMGetIntrinsicDeclaration(
        emitter->module, LLVMLookupIntrinsicID(name, strlen(name)), types, type_count);
    return LLVMBuildCall2(emitter->builder, LLVMGlobalGetValueType(callee), callee, arguments,
                          argument_count, "");
}

LLVMValueRef offset_by(struct emitter *emitter, LLVMValueRef pointer, LLVMValueRef bytes)
{
    return LLVMBuildGEP2(emitter->builder, lanes_type(emitter, 8, 1), pointer, &bytes, 1, "");
}

LLVMValueRef thread_field(struct emitter *emitter, size_t offset)
{
    return offset_by(emitter, emitter->thread, constant32(emitter, offset));
}

LLVMValueRef register_address(struct emitter *emitter, uint32_t offset)
{
    return thread_field(emitter, offsetof(struct eu_thread, registers) + offset);
}

LLVMValueRef spare_bytes(struct emitter *emitter)
{
    return thread_field(emitter, offsetof(struct eu_thread, temporaries));
}

static void set_metadata(struct emitter *emitter, LLVMValueRef instruction, const char *kind,
                         LLVMMetadataRef *operands, unsigned count)
{
    LLVMMetadataRef node = LLVMMDNodeInContext2(emitter->context, operands, count);
    LLVMSetMetadata(instruction, LLVMGetMDKindIDInContext(emitter->context, kind, strlen(kind)),
                    LLVMMetadataAsValue(emitter->context, node));
}

LLVMValueRef load(struct emitter *emitter, LLVMTypeRef type, LLVMValueRef pointer)
{
    LLVMValueRef value = LLVMBuildLoad2(emitter->builder, type, pointer, "");
    LLVMSetAlignment(value, 1);
    return value;
}

LLVMValueRef load_constant(struct emitter *emitter, LLVMTypeRef type, LLVMValueRef pointer)
{
    LLVMValueRef value = load(emitter, type, pointer);
    set_metadata(emitter, value, "invariant.load", NULL, 0);
    return value;
}

LLVMValueRef load_shared(struct emitter *emitter, LLVMTypeRef type, size_t field)
{
    return load_constant(emitter, type,
                         offset_by(emitter, emitter->first, constant32(emitter, field)));
}

void store(struct emitter *emitter, LLVMValueRef value, LLVMValueRef pointer)
{
    LLVMSetAlignment(LLVMBuildStore(emitter->builder, value, pointer), 1);
}

LLVMValueRef load_masked(struct emitter *emitter, LLVMValueRef others, LLVMValueRef pointer,
                         LLVMValueRef truths)
{
    return intrinsic(emitter, "llvm.masked.load",
                     (LLVMTypeRef[]){LLVMTypeOf(others), emitter->pointer, NULL},
                     (LLVMValueRef[]){pointer, constant32(emitter, 1), truths, others, NULL});
}

void store_masked(struct emitter *emitter, LLVMValueRef value, LLVMValueRef pointer,
                  LLVMValueRef truths)
{
    intrinsic(emitter, "llvm.masked.store",
              (LLVMTypeRef[]){LLVMTypeOf(value), emitter->pointer, NULL},
              (LLVMValueRef[]){value, pointer, constant32(emitter, 1), truths, NULL});
}

void store_past_caches(struct emitter *emitter, LLVMValueRef value, LLVMValueRef pointer,
                       unsigned alignment)
{
    LLVMValueRef instruction = LLVMBuildStore(emitter->builder, value, pointer);
    LLVMMetadataRef one = LLVMValueAsMetadata(constant32(emitter, 1));
    LLVMSetAlignment(instruction, alignment);
    set_metadata(emitter, instruction, "nontemporal", &one, 1);
}

LLVMBasicBlockRef new_block(struct emitter *emitter)
{
    return LLVMAppendBasicBlockInContext(emitter->context, emitter->function, "");
}

void go_on_in(struct emitter *emitter, LLVMBasicBlockRef block)
{
    LLVMPositionBuilderAtEnd(emitter->builder, block);
}

void go_on_if(struct emitter *emitter, LLVMValueRef truth, LLVMBasicBlockRef otherwise)
{
    LLVMBasicBlockRef next = new_block(emitter);
    LLVMBuildCondBr(emitter->builder, truth, next, otherwise);
    go_on_in(emitter, next);
}

void expect(struct emitter *emitter, LLVMValueRef usual, LLVMBasicBlockRef rare)
{
    LLVMBasicBlockRef next = new_block(emitter);
    LLVMMetadataRef weights[] = {
        LLVMMDStringInContext2(emitter->context, "branch_weights", strlen("branch_weights")),
        LLVMValueAsMetadata(constant32(emitter, 2000)),
        LLVMValueAsMetadata(constant32(emitter, 1))};
    set_metadata(emitter, LLVMBuildCondBr(emitter->builder, usual, next, rare), "prof", weights, 3);
    go_on_in(emitter, next);
}

static LLVMValueRef service(struct emitter *emitter, size_t member)
{
    return load(emitter, emitter->pointer,
                offset_by(emitter, emitter->services, constant32(emitter, member)));
}

LLVMValueRef call_service(struct emitter *emitter, size_t member, LLVMValueRef first,
                          LLVMValueRef second, bool rare)
{
    static const char code[] = "callq *$5",
                      constraints[] =
                          "={ax},{di},{si},{dx},0,r,~{memory},~{flags},~{dirflag},~{fpsr}";
    LLVMValueRef callee = service(emitter, member), arguments[5] = {emitter->thread, first, second};
    LLVMTypeRef types[] = {emitter->pointer, LLVMTypeOf(first), LLVMTypeOf(second), emitter->i64,
                           emitter->pointer};
    LLVMTypeRef type = LLVMFunctionType(emitter->i64, types, rare ? 5 : 3, false);

    if (rare) {
        arguments[3] = LLVMBuildPtrToInt(emitter->builder, callee, emitter->i64, "");
        arguments[4] = service(emitter, SERVICE(call_preserving));
        callee = LLVMGetInlineAsm(type, code, strlen(code), constraints, strlen(constraints), true,
                                  false, LLVMInlineAsmDialectATT, false);
    }
    return resize(emitter,
                  LLVMBuildCall2(emitter->builder, type, callee, arguments, rare ? 5 : 3, ""), 32,
                  false);
}

void emit_failure(struct emitter *emitter, const char *text)
{
    call_service(emitter, SERVICE(fail), constant32(emitter, emitter->instruction),
                 LLVMBuildGlobalString(emitter->builder, text, ""), false);
    LLVMBuildBr(emitter->builder, emitter->faulted);
}
