/*
 * In a group of 10 by 10, rows end at other lanes in each thread, so its ids have no pattern. But
 * if rows have at least eight lanes, each lane is in line with the first, the middle or the last
 * one. Three masked loads or stores then do the work of a gather or a scatter.
 */
#include "sim/eu/translator/send.h"

enum {
    PARTS = 3
};

static const unsigned leaders[PARTS] = {0, MAX_SEND_LANES / 2, MAX_SEND_LANES - 1};

/* Where lane 0 would be, in line with a leader, and which enabled lanes are so in line. */
struct part {
    LLVMValueRef origin, lanes;
};

static bool may_have_broken_rows(const struct send *send)
{
    const struct translation_request *request = &send->emitter->graph->request;
    return request->shares_group && request->own_registers && !request->patterns[0].words &&
           send->lanes == MAX_SEND_LANES && (send->row_count == 1 || !send->access.writes) &&
           (send->access.element_size == 4 || request->mode.has_avx512) &&
           !is_looked_up(send->addresses);
}

/* Parts that are the same, or do not overlap, can be stored in any order. */
static LLVMValueRef are_same_or_apart(struct send *send, LLVMValueRef first, LLVMValueRef second)
{
    LLVMBuilderRef builder = send->emitter->builder;
    LLVMValueRef gap = LLVMBuildSub(builder, second, first, "");
    LLVMValueRef length = constant_like(gap, (uint64_t)send->lanes * send->access.element_size);
    return LLVMBuildOr(builder, LLVMBuildIsNull(builder, gap, ""),
                       LLVMBuildICmp(builder, LLVMIntSGE, gap, length, ""), "");
}

static void move_parts(struct send *send, const struct part *parts)
{
    struct emitter *emitter = send->emitter;
    LLVMValueRef rows[MAX_ROWS] = {0};
    for (unsigned row = 0; row < send->row_count; row++) {
        rows[row] = LLVMConstNull(lanes_type(emitter, 8 * send->access.element_size, send->lanes));
        for (const struct part *part = parts; part < parts + PARTS; part++) {
            LLVMValueRef host = offset_by(
                emitter, send->host,
                with_constant(emitter, LLVMAdd, part->origin, send->access.element_offsets[row]));
            if (send->access.writes)
                store_masked(emitter, send->rows[row], host, part->lanes);
            else
                rows[row] = load_masked(emitter, rows[row], host, part->lanes);
        }
    }
    finish_path(send, rows);
}

void try_broken_rows(struct send *send, LLVMValueRef offsets)
{
    struct emitter *emitter = send->emitter;
    LLVMBuilderRef builder = emitter->builder;
    if (!may_have_broken_rows(send))
        return;

    LLVMValueRef origins = LLVMBuildSub(
        builder, offsets, constant_steps(emitter->i32, send->lanes, send->access.element_size), "");
    LLVMValueRef in_line = LLVMConstNull(LLVMTypeOf(send->enabled));
    /* An origin may lie before the window, and is told from a large offset by its sign. */
    LLVMValueRef usable =
        LLVMBuildICmp(builder, LLVMIntULE, send->size, constant_like(send->size, INT32_MAX), "");
    struct part parts[PARTS];
    for (unsigned i = 0; i < PARTS; i++) {
        LLVMValueRef origin = lane(emitter, origins, leaders[i]);
        LLVMValueRef same =
            LLVMBuildICmp(builder, LLVMIntEQ, origins, splat(emitter, origin, send->lanes), "");
        parts[i] = (struct part){resize(emitter, origin, 64, true),
                                 LLVMBuildAnd(builder, same, send->enabled, "")};
        in_line = LLVMBuildOr(builder, in_line, same, "");
        if (i && send->access.writes)
            usable = LLVMBuildAnd(
                builder, usable, are_same_or_apart(send, parts[i - 1].origin, parts[i].origin), "");
    }
    LLVMBasicBlockRef otherwise = new_block(emitter);
    go_on_if(emitter, LLVMBuildAnd(builder, usable, all_enabled_lanes(send, in_line), ""),
             otherwise);
    move_parts(send, parts);
    go_on_in(emitter, otherwise);
}
