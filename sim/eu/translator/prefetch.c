/*
 * Where each work-item has a record or a row of its own, a thread jumps about in one stretch of a
 * buffer, and the next threads take the stretches after it. The host's prefetchers see no order in
 * that, and lag behind a stream of wide vectors too. So each such send also fetches the next few
 * lines of what follows. This is only a hint to the host's cache, and needs no check of bounds.
 */
#include "sim/eu/translator/send.h"

enum {
    LINE_BYTES = 64,
    LONGEST_STRETCH = 32 * 1024,
    STRETCHES_AHEAD = 6
};

/* Arguments of llvm.prefetch. */
enum {
    FOR_READING = 0,
    NEAREST_CACHE = 3,
    DATA_CACHE = 1
};

/* How far the worker has fetched, which all sends to one surface share. */
static LLVMValueRef cursor_place(struct send *send)
{
    struct emitter *emitter = send->emitter;
    LLVMValueRef worker =
        load_shared(emitter, emitter->pointer, offsetof(struct eu_thread, worker));
    size_t field = offsetof(struct eu_worker, prefetched) + sizeof(uint64_t) * send->access.surface;
    return offset_by(emitter, worker, constant32(emitter, field));
}

static void prefetch_lines(struct send *send, LLVMValueRef end, LLVMValueRef stretch)
{
    struct emitter *emitter = send->emitter;
    LLVMBuilderRef builder = emitter->builder;
    /* More than the send itself moves, so as to catch up. */
    unsigned bytes = send->lanes * lane_span(send) / LINE_BYTES * LINE_BYTES + LINE_BYTES;
    LLVMValueRef place = cursor_place(send);
    LLVMValueRef cursor =
        with_constant(emitter, LLVMAdd, load(emitter, emitter->i64, place), bytes);
    LLVMValueRef lead = with_constant(emitter, LLVMMul, stretch, STRETCHES_AHEAD);
    cursor = choose(emitter, LLVMBuildICmp(builder, LLVMIntULT, cursor, end, ""), end, cursor);
    cursor = least(emitter, cursor, LLVMBuildAdd(builder, end, lead, ""));
    store(emitter, cursor, place);

    LLVMValueRef next = LLVMBuildIntToPtr(builder, cursor, emitter->pointer, "");
    for (unsigned byte = 0; byte < bytes; byte += LINE_BYTES)
        intrinsic(emitter, "llvm.prefetch", (LLVMTypeRef[]){emitter->pointer, NULL},
                  (LLVMValueRef[]){offset_by(emitter, next, constant32(emitter, byte)),
                                   constant32(emitter, FOR_READING),
                                   constant32(emitter, NEAREST_CACHE),
                                   constant32(emitter, DATA_CACHE), NULL});
}

void prefetch_beyond(struct send *send, LLVMValueRef first, LLVMValueRef last)
{
    struct emitter *emitter = send->emitter;
    LLVMBuilderRef builder = emitter->builder;
    bool is_private = access_is_stateless(&send->access) && !send->access.long_addresses;
    if (is_private || send->access.surface == GEN_SURFACE_LOCAL || send->lanes < 8 ||
        is_looked_up(send->addresses))
        return;

    LLVMValueRef end = LLVMBuildPtrToInt(builder, last, emitter->i64, "");
    LLVMValueRef stretch =
        LLVMBuildSub(builder, end, LLVMBuildPtrToInt(builder, first, emitter->i64, ""), "");
    LLVMBasicBlockRef done = new_block(emitter);
    go_on_if(
        emitter,
        LLVMBuildICmp(builder, LLVMIntULT, stretch, constant_like(stretch, LONGEST_STRETCH), ""),
        done);
    prefetch_lines(send, end, stretch);
    LLVMBuildBr(builder, done);
    go_on_in(emitter, done);
}
