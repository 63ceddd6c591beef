/* Sub-group shuffles, reductions, scans and block I/O, and the way into work-group collectives. */
#include "compiler/backend/intrinsics.h"
#include "compiler/builtins/link/emitter.h"
#include "compiler/llvm/types.h"
#include "program_binary.h"

#include <stdio.h>
#include <string.h>

static LLVMValueRef emit_lane(struct emitter *emitter)
{
    return emit_external(emitter, "__gen_lane_id", emitter->i32, 0, NULL);
}

static LLVMValueRef emit_width(struct emitter *emitter)
{
    return emit_external(emitter, "__gen_simd_width", emitter->i32, 0, NULL);
}

static LLVMValueRef emit_shuffle(struct emitter *emitter, LLVMValueRef value, LLVMValueRef lane)
{
    return emit_external(emitter, "__gen_shuffle", LLVMTypeOf(value), VALUES(value, lane));
}

static LLVMValueRef generate_shuffle(struct emitter *emitter, const struct call *call,
                                     const char *direction)
{
    LLVMBuilderRef builder = emitter->builder;
    const LLVMValueRef *arguments = call->arguments;
    unsigned count = call->signature.count;
    LLVMValueRef lane = arguments[count - 1];
    bool is_up = strcmp(direction, "_up") == 0;
    if (is_up || strcmp(direction, "_down") == 0) {
        /* Intel's forms go on into a second value past the sub-group's edge. */
        if (is_up)
            lane = LLVMBuildSub(builder, emit_width(emitter), lane, "");
        return emit_external(emitter, "__gen_shuffle_down", LLVMTypeOf(arguments[0]),
                             VALUES(arguments[0], arguments[count - 2], lane));
    }
    if (strcmp(direction, "_xor") == 0)
        lane = LLVMBuildXor(builder, emit_lane(emitter), lane, "");
    else if (*direction)
        return NULL;
    return emit_shuffle(emitter, arguments[0], lane);
}

static LLVMValueRef generate_all_equal(struct emitter *emitter, const struct call *call)
{
    LLVMValueRef value = call->arguments[0];
    LLVMValueRef first =
        emit_external(emitter, "__gen_first_lane", LLVMTypeOf(value), VALUES(value));
    LLVMValueRef differs = element_is_floating(call->signature.parameters[0].element)
                               ? LLVMBuildFCmp(emitter->builder, LLVMRealUNE, value, first, "")
                               : LLVMBuildICmp(emitter->builder, LLVMIntNE, value, first, "");
    LLVMValueRef lanes = emit_external(emitter, "__gen_ballot", emitter->i32, VALUES(differs));
    return LLVMBuildZExt(emitter->builder, LLVMBuildIsNull(emitter->builder, lanes, ""),
                         call->result, "");
}

static bool parse_reduction(const char *name, enum element element, enum gen_reduction *reduction)
{
    static const char *const names[] = {
        [GEN_REDUCE_ADD] = "add", [GEN_REDUCE_MUL] = "mul", [GEN_REDUCE_MIN] = "min",
        [GEN_REDUCE_MAX] = "max", [GEN_REDUCE_AND] = "and", [GEN_REDUCE_OR] = "or",
        [GEN_REDUCE_XOR] = "xor",
    };
    bool is_unsigned = !element_is_signed(element) && !element_is_floating(element);
    for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
        if (names[i] && strcmp(name, names[i]) == 0) {
            *reduction = is_unsigned && i == GEN_REDUCE_MIN   ? GEN_REDUCE_UMIN
                         : is_unsigned && i == GEN_REDUCE_MAX ? GEN_REDUCE_UMAX
                                                              : i;
            return true;
        }
    }
    return false;
}

/*
 * The back end wants a constant cluster size, and an argument is one only after inlining, which the
 * specification's demand for a compile-time constant guarantees.
 */
static LLVMValueRef generate_reduction(struct emitter *emitter, const struct call *call,
                                       const char *name)
{
    bool reduces = skip_prefix(&name, "reduce_");
    const char *intrinsic = reduces                                 ? "__gen_reduce"
                            : skip_prefix(&name, "scan_inclusive_") ? "__gen_scan_inclusive"
                            : skip_prefix(&name, "scan_exclusive_") ? "__gen_scan_exclusive"
                                                                    : NULL;
    bool is_logical = skip_prefix(&name, "logical_");
    enum gen_reduction reduction;
    if (!intrinsic || !parse_reduction(name, call->signature.parameters[0].element, &reduction))
        return NULL;
    LLVMValueRef value = call->arguments[0];
    if (is_logical)
        value = LLVMBuildZExt(emitter->builder, LLVMBuildIsNotNull(emitter->builder, value, ""),
                              call->result, "");
    LLVMValueRef arguments[] = {
        value,
        constant_i32(emitter, reduction),
        call->signature.count == 2 ? call->arguments[1] : constant_i32(emitter, 0),
    };
    value = emit_external(emitter, intrinsic, call->result, reduces ? 3 : 2, arguments);
    return is_logical ? LLVMBuildAnd(emitter->builder, value,
                                     constant_integer(emitter, call->result, 1), "")
                      : value;
}

/* Block messages have no 64-bit layout, so such data moves one row of lanes at a time. */
static LLVMValueRef generate_long_block(struct emitter *emitter, const struct call *call,
                                        LLVMValueRef data, LLVMValueRef place[3])
{
    LLVMTypeRef type = data ? LLVMTypeOf(data) : call->result;
    LLVMTypeRef element = ir_scalar_of(type);
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef result = LLVMGetPoison(type);
    for (unsigned row = 0; row < ir_width_of(type); row++) {
        LLVMValueRef value = data ? emit_extract(emitter, data, row) : NULL;
        if (call->signature.parameters[0].is_pointer) {
            LLVMValueRef index =
                LLVMBuildMul(builder, emit_width(emitter), constant_i32(emitter, row), "");
            index = LLVMBuildAdd(builder, index, emit_lane(emitter), "");
            LLVMValueRef address = LLVMBuildInBoundsGEP2(builder, element, place[0], &index, 1, "");
            LLVMValueRef access = data ? LLVMBuildStore(builder, value, address)
                                       : (value = LLVMBuildLoad2(builder, element, address, ""));
            LLVMSetAlignment(access, 4);
        } else {
            LLVMValueRef y = LLVMBuildAdd(builder, place[2], constant_i32(emitter, row), "");
            if (data)
                emit_symbol(emitter, "__write_long_row", emitter->void_type,
                            VALUES(place[0], place[1], y, value));
            else
                value =
                    emit_symbol(emitter, "__read_long_row", element, VALUES(place[0], place[1], y));
        }
        result = emit_insert(emitter, result, value, row);
    }
    return result;
}

static LLVMValueRef generate_block(struct emitter *emitter, const struct call *call, bool writes)
{
    bool is_image = call->signature.parameters[0].element == ELEMENT_IMAGE;
    if (call->signature.count != 1u + is_image + writes)
        return NULL;
    LLVMValueRef data = writes ? call->arguments[call->signature.count - 1] : NULL;
    LLVMValueRef arguments[4] = {call->arguments[0]};
    unsigned count = 1;
    if (is_image) {
        arguments[0] = emit_query(emitter, "__lower_surface", call, 0);
        arguments[count++] = emit_extract(emitter, call->arguments[1], 0);
        arguments[count++] = emit_extract(emitter, call->arguments[1], 1);
    }
    if (element_bits(writes ? LLVMTypeOf(data) : call->result) == 64)
        return generate_long_block(emitter, call, data, arguments);
    if (writes)
        arguments[count++] = data;
    char name[32];
    sprintf(name, "__gen_%sblock_%s", is_image ? "media_" : "", writes ? "write" : "read");
    return emit_external(emitter, name, call->result, count, arguments);
}

static LLVMValueRef generate_sub_group(struct emitter *emitter, const struct call *call,
                                       const char *name)
{
    unsigned count = call->signature.count;
    if (skip_prefix(&name, "block_read"))
        return generate_block(emitter, call, false);
    if (skip_prefix(&name, "block_write"))
        return generate_block(emitter, call, true);
    if (call->signature.parameters[0].width > 1)
        return NULL;
    if (!skip_prefix(&name, "non_uniform_"))
        skip_prefix(&name, "clustered_");
    if (count >= 2 && skip_prefix(&name, "shuffle"))
        return generate_shuffle(emitter, call, name);
    if (count == 2 && strcmp(name, "broadcast") == 0)
        return emit_shuffle(emitter, call->arguments[0], call->arguments[1]);
    if (strcmp(name, "broadcast_first") == 0)
        return emit_external(emitter, "__gen_first_lane", call->result, 1, call->arguments);
    if (strcmp(name, "all_equal") == 0)
        return generate_all_equal(emitter, call);
    return generate_reduction(emitter, call, name);
}

/* Local memory for one 64-bit value from each sub-group, shared by all the collectives. */
static LLVMValueRef collective_memory(struct emitter *emitter)
{
    static const char name[] = "__collective_memory";
    LLVMValueRef memory = LLVMGetNamedGlobal(emitter->module, name);
    if (!memory) {
        LLVMTypeRef type =
            LLVMArrayType(element_type(emitter, ELEMENT_LONG), PROGRAM_MAX_WORK_GROUP_SIZE / 8);
        memory = LLVMAddGlobalInAddressSpace(emitter->module, type, name, SPACE_LOCAL);
        LLVMSetInitializer(memory, LLVMGetUndef(type));
        LLVMSetAlignment(memory, 8);
    }
    return memory;
}

/* OpenCL C cannot declare local memory outside a kernel, so the stored function is handed some. */
static LLVMValueRef generate_collective(struct emitter *emitter, const struct call *call)
{
    struct call stored = *call;
    unsigned last = stored.signature.count++;
    stored.signature.parameters[last] = (struct parameter){
        .element = ELEMENT_VOID, .width = 1, .is_pointer = true, .space = SPACE_LOCAL};
    LLVMValueRef function = load_stored(emitter, &stored.signature, "__");
    if (!function)
        return NULL;
    stored.arguments[last] = collective_memory(emitter);
    return emit_call(emitter, function, last + 1, stored.arguments);
}

LLVMValueRef generate_group(struct emitter *emitter, const struct call *call)
{
    const char *name = call->signature.name;
    if (call->signature.count == 0 || call->signature.count == SIGNATURE_MAX_PARAMETERS)
        return NULL;
    if (skip_prefix(&name, "work_group_"))
        return generate_collective(emitter, call);
    skip_prefix(&name, "intel_");
    return skip_prefix(&name, "sub_group_") ? generate_sub_group(emitter, call, name) : NULL;
}
