/* What a translation may take for granted about a launch. Other launches need another variant. */
#include "sim/eu/kernel.h"

#include <string.h>

enum {
    SHORT_KERNEL = 256 /* instructions */
};

/* In a long kernel a call for each thread costs little, and loops would slow the translator. */
bool request_runs_groups(const struct eu_launch *launch)
{
    const struct eu_dispatch *dispatch = &launch->dispatch;
    const struct flow *flow = &launch->kernel->flow;
    return flow->instruction_count <= SHORT_KERNEL && !flow->changes_rounding &&
           !(flow->may_pause && dispatch->threads > 1) &&
           !(dispatch->strict && dispatch->local_bytes);
}

/* Strict mode counts the phases, to find a barrier that lacks its fence. */
bool request_runs_phases(const struct eu_launch *launch)
{
    const struct flow *flow = &launch->kernel->flow;
    for (uint32_t i = 0; i < flow->block_count; i++)
        if (flow->blocks[i].may_spin)
            return false;
    return flow->may_pause && launch->dispatch.threads > 1 && !flow->changes_rounding &&
           flow->instruction_count <= 4 * SHORT_KERNEL && !launch->dispatch.strict;
}

static struct word_pattern pattern_of(const struct eu_dispatch *dispatch, unsigned index,
                                      bool is_partial)
{
    struct word_pattern pattern = {.words = dispatch->simd < 16 ? 8 : 16,
                                   .zero_bits = 4,
                                   .is_partial = is_partial,
                                   .first_channel = index * 16 % dispatch->simd};
    for (unsigned thread = 0; thread < dispatch->threads; thread++) {
        uint32_t counted = is_partial && thread == dispatch->threads - 1
                               ? dispatch->right_mask >> pattern.first_channel
                               : UINT32_MAX;
        uint16_t words[16];
        memcpy(words,
               dispatch->leading.data + thread * dispatch->leading.thread_stride +
                   index * sizeof words,
               sizeof words);
        for (unsigned i = 0; i < pattern.words; i++) {
            if (thread == 0)
                pattern.offsets[i] = words[i] - words[0];
            if (counted >> i & 1 && words[i] != words[0] + pattern.offsets[i])
                return (struct word_pattern){0};
        }
        if (counted & eu_channel_mask(pattern.words))
            pattern.zero_bits = __builtin_ctz(words[0] | 1u << pattern.zero_bits);
    }
    /* Where all words are the same the low bits are of no use, and would only multiply variants. */
    if (!pattern.offsets[pattern.words - 1])
        pattern.zero_bits = 0;
    return pattern;
}

/* Whether the second thread starts at the first one's x, so that each has rows of its own. */
static bool is_tile(const struct eu_dispatch *dispatch)
{
    const struct eu_payload *ids = &dispatch->leading;
    return dispatch->threads > 1 && ids->registers && ids->thread_stride &&
           !memcmp(ids->data, ids->data + ids->thread_stride, sizeof(uint16_t));
}

/* Groups that share local memory cannot overlap, and loops tend to use a tile's data again. */
static bool may_go_by_rows(const struct eu_launch *launch)
{
    const struct flow *flow = &launch->kernel->flow;
    if (!launch->runs_groups || launch->dispatch.local_bytes)
        return false;
    for (uint32_t i = 0; i < flow->block_count; i++)
        if (flow->blocks[i].loop_head)
            return false;
    return is_tile(&launch->dispatch);
}

struct translation_request request_for(const struct eu_launch *launch)
{
    const struct eu_dispatch *dispatch = &launch->dispatch;
    uint32_t all = eu_channel_mask(dispatch->simd), last = dispatch->right_mask & all;
    bool usual = last == all || (dispatch->threads == 1 && !(last & (last + 1)));
    struct translation_request request = {
        .payload_registers = eu_payload_registers(dispatch),
        .scratch_bytes = launch->scratch ? dispatch->scratch_bytes : 0,
        .local_bytes = dispatch->local_bytes,
        .first_own = 1 + (dispatch->leading.thread_stride ? 0 : dispatch->leading.registers),
        .mode = launch->kernel->mode,
        .whole_surfaces = dispatch->whole_surfaces,
        .runs_groups = launch->runs_groups,
        .runs_phases = launch->runs_phases,
        .may_go_by_rows = may_go_by_rows(launch),
        .shares_group = dispatch->threads > 1,
    };
    request.own_registers = (dispatch->leading.thread_stride ? dispatch->leading.registers : 0) +
                            (dispatch->trailing.thread_stride ? dispatch->trailing.registers : 0);
    request.mode.channels = usual ? __builtin_popcount(last) : 0;
    request.mode.has_avx512 = launch->kernels->translations.has_avx512;
    for (unsigned i = 0; (usual || dispatch->threads > 1) && dispatch->leading.thread_stride &&
                         i < dispatch->leading.registers && i < TRANSLATION_PATTERNS;
         i++)
        request.patterns[i] = pattern_of(dispatch, i, !usual);
    return request;
}
