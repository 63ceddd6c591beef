/* What the registers hold when a thread starts. reset_registers does the same for the interpreter.
 */
#include "sim/eu/translator/pieces.h"

static LLVMValueRef initial_dword(struct emitter *emitter, uint32_t offset)
{
    uint32_t dispatch_mask = emitter->graph->request.dispatch_mask;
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
    return field ? load_constant(emitter, emitter->i32, thread_field(emitter, field))
                 : constant32(emitter, dispatch_mask);
}

bool is_payload(const struct emitter *emitter, uint32_t offset)
{
    return offset < emitter->graph->request.payload_registers * GEN_REGISTER_BYTES;
}

static LLVMValueRef payload_at(struct emitter *emitter, uint32_t offset, LLVMTypeRef type)
{
    return load_constant(emitter, type,
                         thread_field(emitter, offsetof(struct eu_thread, payload) + offset));
}

/* Words of the payload that the request has a pattern for; NULL for any other range. */
static LLVMValueRef patterned_words(struct emitter *emitter, struct range range)
{
    unsigned index = range.offset / GEN_REGISTER_BYTES - 1,
             first = range.offset % GEN_REGISTER_BYTES / 2;
    struct affine words = {.lanes = range.size / 2};
    if (index >= TRANSLATION_PATTERNS || range.element != 2 || range.offset % 2 ||
        first + words.lanes > emitter->graph->request.patterns[index].words)
        return NULL;
    const struct word_pattern *pattern = &emitter->graph->request.patterns[index];
    words.scalar = payload_at(emitter, range.offset - 2 * first, lanes_type(emitter, 16, 1));
    words.scalar = LLVMBuildAnd(emitter->builder, words.scalar,
                                constant_like(words.scalar, UINT64_MAX << pattern->zero_bits), "");
    for (unsigned i = 0; i < words.lanes; i++)
        words.offsets[i] = pattern->offsets[first + i];
    return affine_value(emitter, &words);
}

LLVMValueRef initial_value(struct emitter *emitter, struct range range)
{
    if (emitter->graph->request.takes_over_at)
        return load(emitter, type_of(emitter, range), register_address(emitter, range.offset));
    LLVMValueRef words = patterned_words(emitter, range);
    if (words)
        return words;
    if (is_payload(emitter, range.offset))
        return payload_at(emitter, range.offset, type_of(emitter, range));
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
