/* What the registers hold when a thread starts. reset_registers does the same for the interpreter.
 */
#include "sim/eu/translator/pieces.h"

static LLVMValueRef load_from(struct emitter *emitter, LLVMValueRef thread, size_t field,
                              LLVMTypeRef type)
{
    return load_constant(emitter, type, offset_by(emitter, thread, constant32(emitter, field)));
}

static LLVMValueRef initial_dword(struct emitter *emitter, uint32_t offset)
{
    uint32_t dispatch_mask = eu_channel_mask(emitter->graph->request.mode.channels);
    size_t field;
    if (offset == EU_REGISTER(state[2]) || offset == EU_REGISTER(state[3]) ||
        offset == EU_REGISTER(active))
        field = dispatch_mask ? 0 : offsetof(struct eu_thread, dispatch_mask);
    else if (offset == EU_REGISTER(state[0]))
        field = offsetof(struct eu_thread, seat_state);
    else if (offset == EU_REGISTER(barrier))
        field = offsetof(struct eu_thread, payload[8]);
    else
        return constant32(emitter, offset < EU_REGISTER(control[0]) ? EU_POISON * 0x01010101u : 0);
    return field ? load_from(emitter, emitter->seat, field, emitter->i32)
                 : constant32(emitter, dispatch_mask);
}

bool is_payload(const struct emitter *emitter, uint32_t offset)
{
    return offset < emitter->graph->request.payload_registers * GEN_REGISTER_BYTES;
}

/* What all threads share is read from the first, so that it is read once. */
static LLVMValueRef payload_at(struct emitter *emitter, uint32_t offset, LLVMTypeRef type,
                               unsigned size)
{
    const struct translation_request *request = &emitter->graph->request;
    unsigned first = offset / GEN_REGISTER_BYTES, last = (offset + size - 1) / GEN_REGISTER_BYTES;
    bool is_own = !first || (last >= request->first_own &&
                             first < request->first_own + request->own_registers);
    return load_from(emitter, is_own ? emitter->seat : emitter->first,
                     offsetof(struct eu_thread, payload) + offset, type);
}

/* In code that runs whole groups, only the first thread is given the ids in r0. */
static LLVMValueRef with_group_ids(struct emitter *emitter, struct range range, LLVMValueRef value)
{
    LLVMValueRef ids[8] = {[1] = emitter->group};
    struct source sources[MAX_BYTES] = {{0}};
    for (unsigned dword = 6; dword < 8; dword++)
        ids[dword] =
            load_from(emitter, emitter->thread,
                      offsetof(struct eu_thread, payload) + (size_t)4 * dword, emitter->i32);
    for (uint32_t i = 0, offset = range.offset; i < range.size; i++, offset++)
        sources[i] = offset < GEN_REGISTER_BYTES && ids[offset / 4]
                         ? (struct source){ids[offset / 4], offset % 4}
                         : (struct source){value, i};
    return compose(emitter, sources, range.element, range.size / range.element);
}

/* NULL unless the range is words of the payload that the request has a pattern for. */
static const struct word_pattern *pattern_for(const struct emitter *emitter, struct range range)
{
    unsigned index = range.offset / GEN_REGISTER_BYTES - 1;
    if (index >= TRANSLATION_PATTERNS || range.element != 2 || range.offset % 2)
        return NULL;
    const struct word_pattern *pattern = &emitter->graph->request.patterns[index];
    return range.offset % GEN_REGISTER_BYTES + range.size <= 2 * pattern->words ? pattern : NULL;
}

static LLVMValueRef patterned_words(struct emitter *emitter, struct range range,
                                    const struct word_pattern *pattern)
{
    unsigned first = range.offset % GEN_REGISTER_BYTES / 2;
    struct affine words = {.lanes = range.size / 2};
    words.scalar = payload_at(emitter, range.offset - 2 * first, lanes_type(emitter, 16, 1), 2);
    words.scalar = LLVMBuildAnd(emitter->builder, words.scalar,
                                constant_like(words.scalar, UINT64_MAX << pattern->zero_bits), "");
    for (unsigned i = 0; i < words.lanes; i++)
        words.offsets[i] = pattern->offsets[first + i];
    return affine_value(emitter, &words);
}

LLVMValueRef initial_enabled_lanes(struct emitter *emitter, const struct ir_region *region,
                                   unsigned lanes)
{
    struct range range = {region->offset, lanes * region->size, region->size};
    const struct word_pattern *pattern = pattern_for(emitter, range);
    return pattern && ir_region_step(region, lanes) == 2 &&
                   region->first_channel ==
                       pattern->first_channel + range.offset % GEN_REGISTER_BYTES / 2
               ? patterned_words(emitter, range, pattern)
               : NULL;
}

LLVMValueRef initial_value(struct emitter *emitter, struct range range)
{
    if (emitter->graph->request.takes_over_at)
        return load(emitter, type_of(emitter, range), register_address(emitter, range.offset));
    const struct word_pattern *pattern = pattern_for(emitter, range);
    if (pattern && !pattern->is_partial)
        return patterned_words(emitter, range, pattern);
    if (is_payload(emitter, range.offset)) {
        LLVMValueRef value = payload_at(emitter, range.offset, type_of(emitter, range), range.size);
        return emitter->group && range.offset < GEN_REGISTER_BYTES
                   ? with_group_ids(emitter, range, value)
                   : value;
    }
    if (range.offset + range.size <= EU_REGISTER(control[0]))
        return constant_like(LLVMGetPoison(type_of(emitter, range)),
                             EU_POISON * 0x0101010101010101);

    struct source sources[MAX_BYTES] = {{0}};
    for (uint32_t i = 0, offset = range.offset; i < range.size; i++, offset++)
        sources[i] = (struct source){i && offset % 4 ? sources[i - 1].value
                                                     : initial_dword(emitter, offset & ~3u),
                                     offset % 4};
    return compose(emitter, sources, range.element, range.size / range.element);
}
