/* The order of the passes over the SSA IR, and the ways to watch them (docs/compiler.md). */
#include "compiler/backend/ssa/passes.h"

static const struct {
    const char *name;
    void (*run)(struct ir_function *function);
    bool optional;
} passes[] = {
    {"simplify", ir_simplify, false},
    {"dead", ir_remove_dead, false},
    {"uniformity", ir_find_uniform, false},
    {"loop-bits", ir_find_loop_bits, true},
    {"simplify", ir_simplify, false},
    {"hoist", ir_hoist, true},
    {"dead", ir_remove_dead, false},
    {"packs", ir_find_packs, true},
    {"merge", ir_merge_accesses, true},
    {"addresses", ir_rebuild_addresses, true},
    {"atomics", ir_combine_atomics, true},
    {"simplify", ir_simplify, false},
    {"hoist", ir_hoist, true},
    {"dead", ir_remove_dead, false},
    {"regroup", ir_regroup, true},
    {"fuse", ir_fuse, true},
    {"dead", ir_remove_dead, false},
    {"narrow", ir_narrow, true},
    {"clamps", ir_saturate_clamps, true},
    {"extensions", ir_absorb_extensions, true},
    {"share", ir_share, false},
    {"dead", ir_remove_dead, false},
    {"sink", ir_sink, true},
    {"constrain", ir_constrain, false},
    {"hoist", ir_hoist, true},
    {"share", ir_share, false},
    {"dead", ir_remove_dead, false},
    {"delay", ir_delay, true},
    {"raise", ir_raise, true},
};

static void after_pass(const struct ir_function *function, const char *name)
{
    if (context_debugs("after-", name)) {
        fprintf(stderr, "; after %s\n", name);
        ir_print(stderr, function);
    }
    if (function->context->options->validate || context_debugs("", "validate"))
        ir_validate(function, name);
}

void ir_optimize(struct ir_function *function)
{
    after_pass(function, "import");
    for (size_t i = 0; i < sizeof passes / sizeof *passes; i++) {
        if (passes[i].optional && context_debugs("no-", passes[i].name))
            continue;
        passes[i].run(function);
        after_pass(function, passes[i].name);
    }
    after_pass(function, "ssa");
}
