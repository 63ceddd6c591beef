/*
 * Reads from a small table, or from a lane's neighbours in an order that only the data decides. If
 * all lanes lie within a few vectors' length, AVX-512 loads those and picks from them several times
 * sooner than it gathers. The loads are masked, and stop at the window's last whole dword.
 */
#include "sim/eu/translator/send.h"

enum {
    VECTOR_DWORDS = 16,
    PAIR_BYTES = 2 * 4 * VECTOR_DWORDS, /* that one instruction picks from */
    TABLE_BYTES = 2 * PAIR_BYTES
};

/* A little before the first lane, but no later than the window's end. */
static LLVMValueRef neighbourhood(struct send *send, LLVMValueRef offsets)
{
    struct emitter *emitter = send->emitter;
    LLVMValueRef first = resize(emitter, lane(emitter, offsets, 0), 64, false);
    LLVMValueRef start = reduced(emitter, first, constant_like(first, PAIR_BYTES / 4));
    return with_constant(emitter, LLVMAnd, least(emitter, start, send->size), ~UINT64_C(3));
}

/* Indices that are data lie close together only in a small table, so others are spared the test. */
static LLVMValueRef whole_table(struct send *send, LLVMBasicBlockRef otherwise)
{
    LLVMBuilderRef builder = send->emitter->builder;
    LLVMValueRef bound = constant_like(send->size, TABLE_BYTES + PAIR_BYTES);
    go_on_if(send->emitter, LLVMBuildICmp(builder, LLVMIntULT, send->size, bound, ""), otherwise);
    return LLVMConstNull(send->emitter->i64);
}

static LLVMValueRef load_vector(struct send *send, LLVMValueRef host, LLVMValueRef dwords,
                                unsigned number)
{
    struct emitter *emitter = send->emitter;
    LLVMValueRef numbers =
        with_constant(emitter, LLVMAdd, constant_steps(emitter->i32, VECTOR_DWORDS, 1),
                      (uint64_t)VECTOR_DWORDS * number);
    LLVMValueRef inside = LLVMBuildICmp(emitter->builder, LLVMIntULT, numbers,
                                        splat(emitter, dwords, VECTOR_DWORDS), "");
    return load_masked(emitter, LLVMConstNull(LLVMTypeOf(numbers)),
                       offset_by(emitter, host, constant32(emitter, 4 * VECTOR_DWORDS * number)),
                       inside);
}

/* Of so many `dwords` at `host`, those that `indices` name in this pair of vectors. */
static LLVMValueRef pick(struct send *send, LLVMValueRef host, LLVMValueRef dwords,
                         LLVMValueRef indices, unsigned pair)
{
    struct emitter *emitter = send->emitter;
    LLVMValueRef arguments[] = {load_vector(send, host, dwords, 2 * pair),
                                slice(emitter, indices, 0, VECTOR_DWORDS),
                                load_vector(send, host, dwords, 2 * pair + 1), NULL};
    return slice(
        emitter,
        intrinsic(emitter, "llvm.x86.avx512.vpermi2var.d.512", (LLVMTypeRef[]){NULL}, arguments), 0,
        send->lanes);
}

void try_nearby(struct send *send, LLVMValueRef addresses)
{
    struct emitter *emitter = send->emitter;
    LLVMBuilderRef builder = emitter->builder;
    const struct access *access = &send->access;
    if (!emitter->graph->request.mode.has_avx512 || access->long_addresses || lane_span(send) > 4 ||
        send->row_count > 1 || send->lanes < 8)
        return;

    LLVMBasicBlockRef otherwise = new_block(emitter);
    LLVMValueRef offsets = window_offsets(send, addresses);
    bool is_table = is_looked_up(addresses);
    LLVMValueRef start = is_table ? whole_table(send, otherwise) : neighbourhood(send, offsets);
    LLVMValueRef bytes = least(emitter, LLVMBuildSub(builder, send->size, start, ""),
                               constant_like(start, is_table ? TABLE_BYTES : PAIR_BYTES));
    LLVMValueRef dwords = resize(emitter, with_constant(emitter, LLVMLShr, bytes, 2), 32, false);
    LLVMValueRef distances = LLVMBuildSub(
        builder, offsets, splat(emitter, resize(emitter, start, 32, false), send->lanes), "");
    /* An element that is not aligned may reach into the next dword, so it counts as far away. */
    LLVMValueRef indices = with_constant(emitter, LLVMLShr, distances, 2),
                 unaligned = with_constant(emitter, LLVMAnd, distances, access->element_size - 1);
    LLVMValueRef reaches =
        LLVMBuildOr(builder, indices, with_constant(emitter, LLVMShl, unaligned, 30), "");
    LLVMValueRef are_near =
        LLVMBuildICmp(builder, LLVMIntULT, reaches, splat(emitter, dwords, send->lanes), "");
    go_on_if(emitter, all_enabled_lanes(send, are_near), otherwise);

    LLVMValueRef host = offset_by(emitter, send->host, start),
                 picked = pick(send, host, dwords, indices, 0);
    if (is_table)
        picked = choose(
            emitter,
            LLVMBuildICmp(builder, LLVMIntULT, distances, constant_like(distances, PAIR_BYTES), ""),
            picked, pick(send, host, dwords, indices, 1));
    LLVMValueRef shifts = with_constant(
        emitter, LLVMShl, with_constant(emitter, LLVMAnd, distances, 4 - access->element_size), 3);
    finish_path(send, (LLVMValueRef[MAX_ROWS]){LLVMBuildLShr(builder, picked, shifts, "")});
    go_on_in(emitter, otherwise);
}
