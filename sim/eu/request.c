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

static struct word_pattern pattern_of(const struct eu_dispatch *dispatch, unsigned index)
{
    struct word_pattern pattern = {dispatch->simd < 16 ? 8 : 16, 4, {0}};
    for (unsigned thread = 0; thread < dispatch->threads; thread++) {
        uint16_t words[16];
        memcpy(words,
               dispatch->leading.data + thread * dispatch->leading.thread_stride +
                   index * sizeof words,
               sizeof words);
        for (unsigned i = 0; i < pattern.words; i++) {
            if (thread == 0)
                pattern.offsets[i] = words[i] - words[0];
            if (words[i] != words[0] + pattern.offsets[i])
                return (struct word_pattern){0};
        }
        pattern.zero_bits = __builtin_ctz(words[0] | 1u << pattern.zero_bits);
    }
    /* Where all words are the same the low bits are of no use, and would only multiply variants. */
    if (!pattern.offsets[pattern.words - 1])
        pattern.zero_bits = 0;
    return pattern;
}

struct translation_request request_for(const struct eu_launch *launch)
{
    const struct eu_dispatch *dispatch = &launch->dispatch;
    uint32_t all = eu_channel_mask(dispatch->simd), last = dispatch->right_mask & all;
    bool usual = last == all || (dispatch->threads == 1 && !(last & (last + 1)));
    struct translation_request request = {
        .payload_registers = eu_payload_registers(dispatch),
        .scratch_bytes = launch->scratch ? dispatch->scratch_bytes : 0,
        .first_own = 1 + (dispatch->leading.thread_stride ? 0 : dispatch->leading.registers),
        .mode = launch->kernel->mode,
        .whole_surfaces = dispatch->whole_surfaces,
        .runs_groups = launch->runs_groups,
        .shares_group = dispatch->threads > 1,
    };
    request.own_registers = (dispatch->leading.thread_stride ? dispatch->leading.registers : 0) +
                            (dispatch->trailing.thread_stride ? dispatch->trailing.registers : 0);
    request.mode.channels = usual ? __builtin_popcount(last) : 0;
    request.mode.has_avx512 = launch->kernels->translations.has_avx512;
    for (unsigned i = 0; usual && dispatch->leading.thread_stride &&
                         i < dispatch->leading.registers && i < TRANSLATION_PATTERNS;
         i++)
        request.patterns[i] = pattern_of(dispatch, i);
    return request;
}
