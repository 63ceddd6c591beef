/* Checks a send's addresses against the window that eu_send last left for it. */
#include "sim/eu/translator/send.h"

static LLVMValueRef window_field(struct send *send, LLVMTypeRef type, size_t field,
                                 LLVMValueRef further)
{
    struct emitter *emitter = send->emitter;
    LLVMValueRef windows =
        load_shared(emitter, emitter->pointer, offsetof(struct eu_thread, windows));
    size_t site = emitter->graph->flow->instructions[emitter->instruction].site;
    LLVMValueRef place =
        offset_by(emitter, windows, constant32(emitter, site * sizeof(struct eu_window) + field));
    return load(emitter, type, further ? offset_by(emitter, place, further) : place);
}

#define FIELD(type, name) \
    window_field(send, send->emitter->type, offsetof(struct eu_window, name), NULL)
/* Of the view that is `view` bytes past the first. */
#define FIELD_OF(view, type, name) \
    window_field(send, send->emitter->type, offsetof(struct eu_window, views[0].name), view)

void load_window(struct send *send)
{
    struct emitter *emitter = send->emitter;
    if (send->access.surface == GEN_SURFACE_LOCAL) {
        send->start = LLVMConstNull(emitter->i64);
        send->size = constant_like(send->start, emitter->graph->request.local_bytes);
        send->host = load_shared(emitter, emitter->pointer, offsetof(struct eu_thread, local));
        return;
    }
    bool from_zero = emitter->graph->request.whole_surfaces && !access_is_stateless(&send->access);
    send->start = from_zero ? LLVMConstNull(emitter->i64) : FIELD(i64, views[0].start);
    send->size = from_zero ? FIELD(i64, size_from_zero) : FIELD(i64, views[0].size);
    send->host = FIELD(pointer, views[0].host);
}

/* The offsets into the window below which `bytes` still fit. */
static LLVMValueRef window_limit(struct send *send, unsigned bytes)
{
    return reduced(send->emitter, send->size, constant_like(send->size, bytes - 1));
}

LLVMValueRef window_offsets(struct send *send, LLVMValueRef addresses)
{
    struct emitter *emitter = send->emitter;
    LLVMValueRef start = resize(emitter, send->start, element_bits(addresses), false);
    return LLVMBuildSub(
        emitter->builder,
        with_constant(emitter, LLVMAnd, addresses, access_address_mask(&send->access)),
        splat(emitter, start, lanes_of(addresses)), "");
}

LLVMValueRef locate(struct send *send, LLVMValueRef address, unsigned bytes,
                    LLVMBasicBlockRef outside)
{
    struct emitter *emitter = send->emitter;
    LLVMValueRef offset = resize(emitter, window_offsets(send, address), 64, false);
    /* The sum is the cheaper test, where it cannot wrap. */
    expect(emitter,
           element_bits(address) < 64
               ? LLVMBuildICmp(emitter->builder, LLVMIntULE,
                               with_constant(emitter, LLVMAdd, offset, bytes), send->size, "")
               : LLVMBuildICmp(emitter->builder, LLVMIntULT, offset, window_limit(send, bytes), ""),
           outside);
    return offset_by(emitter, send->host, offset);
}

LLVMValueRef all_enabled_lanes(struct send *send, LLVMValueRef truths)
{
    LLVMBuilderRef builder = send->emitter->builder;
    LLVMValueRef failing =
        LLVMBuildAnd(builder, LLVMBuildNot(builder, truths, ""), send->enabled, "");
    return LLVMBuildIsNull(
        builder, cast(send->emitter, failing, lanes_type(send->emitter, send->lanes, 1)), "");
}

LLVMValueRef locate_each(struct send *send, LLVMValueRef addresses, LLVMBasicBlockRef outside)
{
    struct emitter *emitter = send->emitter;
    LLVMValueRef offsets = window_offsets(send, addresses),
                 limit = window_limit(send, lane_span(send));
    if (lane_span(send) < 4)
        limit = choose(emitter, LLVMBuildIsNull(emitter->builder, window_limit(send, 4), ""),
                       LLVMConstNull(emitter->i64), limit);
    limit = resize(emitter, least(emitter, limit, constant_like(limit, UINT32_MAX)), 32, false);
    LLVMValueRef inside = LLVMBuildICmp(emitter->builder, LLVMIntULT, offsets,
                                        splat(emitter, limit, send->lanes), "");
    expect(emitter, all_enabled_lanes(send, inside), outside);
    return offsets;
}

LLVMValueRef locate_in_views(struct send *send, LLVMValueRef addresses, LLVMBasicBlockRef outside)
{
    struct emitter *emitter = send->emitter;
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef none = LLVMConstNull(LLVMTypeOf(addresses));
    LLVMBasicBlockRef before = LLVMGetInsertBlock(builder), head = new_block(emitter),
                      missing = new_block(emitter), found = new_block(emitter);
    LLVMBuildBr(builder, head);

    go_on_in(emitter, head);
    LLVMValueRef view = LLVMBuildPhi(builder, emitter->i32, ""),
                 earlier = LLVMBuildPhi(builder, LLVMTypeOf(none), "");
    struct send seen = *send;
    seen.start = FIELD_OF(view, i64, start);
    seen.size = FIELD_OF(view, i64, size);
    LLVMValueRef offsets = window_offsets(&seen, addresses);
    LLVMValueRef inside =
        LLVMBuildICmp(builder, LLVMIntULT, offsets,
                      splat(emitter, window_limit(&seen, lane_span(send)), send->lanes), "");
    LLVMValueRef hosts = choose(
        emitter, inside,
        LLVMBuildAdd(builder, offsets, splat(emitter, FIELD_OF(view, i64, host), send->lanes), ""),
        earlier);
    LLVMBuildCondBr(builder, all_enabled_lanes(send, LLVMBuildIsNotNull(builder, hosts, "")), found,
                    missing);

    go_on_in(emitter, missing);
    LLVMValueRef next = with_constant(emitter, LLVMAdd, view, sizeof(struct eu_view));
    LLVMValueRef more = LLVMBuildICmp(builder, LLVMIntULT, next,
                                      constant32(emitter, EU_VIEWS * sizeof(struct eu_view)), "");
    LLVMBuildCondBr(builder, more, head, outside);
    LLVMAddIncoming(view, (LLVMValueRef[]){constant32(emitter, 0), next},
                    (LLVMBasicBlockRef[]){before, missing}, 2);
    LLVMAddIncoming(earlier, (LLVMValueRef[]){none, hosts}, (LLVMBasicBlockRef[]){before, missing},
                    2);

    go_on_in(emitter, found);
    return LLVMBuildIntToPtr(builder, hosts, LLVMVectorType(emitter->pointer, send->lanes), "");
}
