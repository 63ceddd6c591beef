/*
 * A large launch that fills a large buffer pushes its own output out of the host's caches anyway.
 * Whole lines of it go straight to memory, which saves reading each one first. Such stores are not
 * ordered until the next fence or locked instruction, so eu_worker_end has one.
 */
#include "sim/eu/translator/send.h"

enum {
    LINE_BYTES = 64,
    CACHE_BYTES = 32 << 20,
    MOST_SHARES = 4
};

/*
 * The size past which an output outgrows its share of the cache, if each surface has one. 0 if the
 * kernel reads it too, as far as a surface's number tells, since its lines are then in the cache.
 */
static uint64_t large_size(const struct send *send)
{
    const struct flow *flow = send->emitter->graph->flow;
    bool seen[UINT8_MAX + 1] = {false};
    unsigned shares = 0;
    if (access_is_stateless(&send->access) || send->access.surface == GEN_SURFACE_LOCAL)
        return 0;
    for (uint32_t i = 0; i < flow->instruction_count; i++) {
        struct access other = access_of(&flow->instructions[i].isa);
        if (other.kind < ACCESS_SCATTERED)
            continue;
        if (other.kind == ACCESS_ATOMIC || (other.surface == send->access.surface && !other.writes))
            return 0;
        shares += !seen[other.surface] && shares < MOST_SHARES;
        seen[other.surface] = true;
    }
    return shares ? CACHE_BYTES / shares : 0;
}

static LLVMValueRef is_large(struct emitter *emitter, LLVMValueRef count, uint64_t least_count)
{
    return LLVMBuildICmp(emitter->builder, LLVMIntUGE, count, constant_like(count, least_count),
                         "");
}

void try_streaming(struct send *send, LLVMValueRef data, LLVMValueRef host)
{
    struct emitter *emitter = send->emitter;
    LLVMBuilderRef builder = emitter->builder;
    uint64_t bytes = emitter->graph->request.runs_groups ? large_size(send) : 0;
    if (!bytes || send->lanes * lane_span(send) % LINE_BYTES)
        return;

    LLVMValueRef channels =
        load_shared(emitter, emitter->i64, offsetof(struct eu_thread, launch_channels));
    LLVMValueRef large = LLVMBuildAnd(builder, is_large(emitter, send->size, bytes),
                                      is_large(emitter, channels, bytes / lane_span(send)), "");
    LLVMBasicBlockRef otherwise = new_block(emitter);
    go_on_if(emitter, large, otherwise);

    LLVMValueRef into_line = with_constant(
        emitter, LLVMAnd, LLVMBuildPtrToInt(builder, host, emitter->i64, ""), LINE_BYTES - 1);
    LLVMValueRef is_full = LLVMBuildICmp(builder, LLVMIntEQ, mask_of(emitter, send->enabled),
                                         constant32(emitter, eu_channel_mask(send->lanes)), "");
    go_on_if(emitter, LLVMBuildAnd(builder, LLVMBuildIsNull(builder, into_line, ""), is_full, ""),
             otherwise);
    store_past_caches(emitter, data, host, LINE_BYTES);
    finish_path(send, NULL);
    go_on_in(emitter, otherwise);
}
