/*
 * The order of the passes. LLVM optimises twice: memory and loops while there are still pointers
 * and vectors, then the scalar arithmetic that lowering them exposes. The list is short on purpose:
 * each entry earns its share of the build time.
 */
#include "compiler/lower/pipeline.h"

#include "compiler/llvm/values.h"
#include "compiler/lower/passes.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Support.h>
#include <time.h>

/* SPIR's layout, plus the integer widths that are native: LLVM then never widens to 64 bits. */
#define NATIVE_WIDTHS "-n8:16:32"

struct step {
    const char *name;
    void (*lower)(struct kernel *kernel);
    const char *llvm_passes, *relaxed_llvm_passes;
};

#define LOWER(name) {#name, lower_##name, NULL, NULL}
#define LLVM(name, passes) {name, NULL, passes, passes}
/* Relaxed math reassociates first, so that factors that a vector shares are multiplied once. */
#define ARITHMETIC(name, passes) \
    {name, NULL, "function(" passes ")", "function(reassociate," passes ")"}

static const struct step steps[] = {
    LOWER(signature),
    LOWER(effects),
    LOWER(sharing),
    LOWER(calls),
    LOWER(exactness),
    LOWER(arguments),
    LOWER(work_items),
    LOWER(effects),
    LOWER(images),
    LOWER(printf),
    LOWER(aliases),
    LLVM("memory and loops", "function(sroa,early-cse," IR_COMBINE ",simplifycfg,"
                             "loop-mssa(loop-rotate,licm<allowspeculation>),"
                             "loop(indvars,loop-deletion,loop-unroll-full),"
                             "loop-unroll<O2;no-runtime;no-partial;no-peeling>,simplifycfg,sroa,"
                             "early-cse<memssa>," IR_COMBINE ",simplifycfg),globaldce"),
    LOWER(loops),
    LOWER(copies),
    LOWER(arrays),
    LOWER(vectors),
    LOWER(operations),
    LOWER(generic),
    LOWER(aggregates),
    LOWER(aliases),
    LOWER(pointers),
    LOWER(effects),
    ARITHMETIC("scalars", "early-cse," IR_COMBINE ",loop-mssa(licm<allowspeculation>),"
                          "early-cse<memssa>,adce,simplifycfg,div-rem-pairs,lower-switch"),
    LOWER(choices),
    LOWER(vectors),
    LOWER(operations),
    LOWER(aggregates),
    LOWER(integers),
    LOWER(accesses),
    LOWER(guards),
    LOWER(paging),
    LLVM("control flow", "function(early-cse,adce,fix-irreducible,loop-simplify)"),
    LOWER(payload),
};

void pipeline_initialize(void)
{
    static const char *const options[] = {
        COMPILER_PROGRAM,
        "-replexitval=never", /* closed forms of loops need 65-bit products */
        /* Loop counters stay as narrow as the source has them. */
        "-indvars-widen-indvars=false",
        "-disable-lftr",
        /* Unrolling lifts private arrays into registers and brings loads together. */
        "-unroll-threshold=1500",
        "-unroll-max-iteration-count-to-analyze=128", /* what folds away is not counted */
        "-unroll-partial-threshold=120",
        "-unroll-max-count=4",
        "-unroll-runtime-epilog",
        "-pragma-unroll-threshold=65536",
        /* A divergent branch costs more than several selects. */
        "-phi-node-folding-threshold=4",
        "-two-entry-phi-node-folding-threshold=8",
    };
    LLVMParseCommandLineOptions(sizeof options / sizeof *options, options, NULL);
}

static void report_time(const struct kernel *kernel, const struct step *step, double *last)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    double now = time.tv_sec * 1e3 + time.tv_nsec / 1e6;
    size_t count = 0;
    FOR_EACH_INSTRUCTION (instruction, kernel->function)
        count++;
    if (step)
        fprintf(stderr, "%s: %-16s %9.2f ms %8zu instructions\n", kernel->name, step->name,
                now - *last, count);
    *last = now;
}

static void check_step(struct kernel *kernel, const struct step *step)
{
    if (kernel->settings->dump) {
        char *text = LLVMPrintValueToString(kernel->function);
        fprintf(stderr, "; after %s\n%s\n", step->name, text);
        LLVMDisposeMessage(text);
    }
    char *problem = NULL;
    if (kernel->settings->validate &&
        LLVMVerifyModule(kernel->ir.module, LLVMReturnStatusAction, &problem))
        kernel_fail(kernel, "invalid IR after the step '%s': %.1000s", step->name, problem);
    LLVMDisposeMessage(problem);
}

void pipeline_run(struct kernel *kernel)
{
    ir_extend_layout(&kernel->ir, NATIVE_WIDTHS);
    bool relaxed = kernel->settings->flags & BUILD_RELAXED_MATH;
    double time = 0;
    if (kernel->settings->time)
        report_time(kernel, NULL, &time);
    for (size_t i = 0; i < sizeof steps / sizeof *steps && !kernel->error; i++) {
        if (steps[i].lower)
            steps[i].lower(kernel);
        else
            ir_run(&kernel->ir, relaxed ? steps[i].relaxed_llvm_passes : steps[i].llvm_passes);
        if (kernel->settings->time)
            report_time(kernel, &steps[i], &time);
        check_step(kernel, &steps[i]);
    }
}
