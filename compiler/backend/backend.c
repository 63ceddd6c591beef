/* From LLVM IR to code: the choice of width, and the order of the machine passes. */
#include "compiler/backend/import/import.h"
#include "compiler/backend/machine/machine.h"
#include "compiler/backend/ssa/passes.h"

#include <limits.h>
#include <stdlib.h>
#include <xxhash.h>

/* How many bytes of the register file the allocator aims to fill. */
#define SPILL_LIMIT (126 * GEN_REGISTER_BYTES)
#define SCHEDULE_LIMIT (112 * GEN_REGISTER_BYTES)
#define ROOMY_SCHEDULE_LIMIT (96 * GEN_REGISTER_BYTES)
#define PRIVATE_LIMIT (96 * GEN_REGISTER_BYTES)
#define LIMIT_STEP (4 * GEN_REGISTER_BYTES)

static void after_machine_pass(const struct machine_function *function, const char *name)
{
    if (context_debugs("after-", name)) {
        fprintf(stderr, "; after %s\n", name);
        machine_print(stderr, function);
    }
}

static struct ir_function *optimize(struct context *context, LLVMValueRef source, unsigned width,
                                    enum import_private home)
{
    struct ir_function *function = import_function(context, source, width, home);
    ir_optimize(function);
    return function;
}

/* Leaves the function as it was if the new order does not fit. */
static bool schedule_and_assign(struct machine_function *function, unsigned limit)
{
    if (context_debugs("no-", "schedule"))
        return false;
    struct machine_function unscheduled = *function;
    machine_schedule(function, limit);
    after_machine_pass(function, "schedule");
    if (machine_assign(function))
        return true;
    if (function->instructions != unscheduled.instructions)
        context_release(function->context, function->instructions);
    *function = unscheduled;
    return false;
}

/* Tries the schedule that hides the most latency, then one that leaves room for the gaps between
 * long responses, then none. */
static bool allocate(struct machine_function *function)
{
    machine_find_ranges(function);
    return machine_peak_pressure(function) <= GEN_REGISTER_COUNT * GEN_REGISTER_BYTES &&
           (schedule_and_assign(function, SCHEDULE_LIMIT) ||
            schedule_and_assign(function, ROOMY_SCHEDULE_LIMIT) || machine_assign(function));
}

static bool allocate_with_spills(struct machine_function *function)
{
    unsigned limit = context_debugs("", "spill") ? SPILL_LIMIT / 3 : SPILL_LIMIT;
    for (; limit > LIMIT_STEP; limit -= LIMIT_STEP) {
        while (machine_spill(function, limit))
            after_machine_pass(function, "spill");
        if (schedule_and_assign(function, MIN(limit, SCHEDULE_LIMIT)) || machine_assign(function))
            return true;
    }
    context_fail(function->context, "the kernel's values do not fit in the registers");
}

/* Null if the values do not fit. */
static struct machine_function *select_and_allocate(struct ir_function *function, bool frugal,
                                                    bool may_spill)
{
    struct machine_function *machine = machine_select(function, frugal);
    machine_tidy(machine);
    after_machine_pass(machine, "select");
    if (may_spill ? allocate_with_spills(machine) : allocate(machine))
        return machine;
    context_release(function->context, machine);
    return NULL;
}

static struct machine_function *generate(struct ir_function *function, bool may_spill)
{
    struct machine_function *machine = NULL;
    function->context->result->simd_width = function->simd_width;
    if (ir_pressure(function, function->simd_width) <= IR_REGISTER_BYTES &&
        !context_debugs("", "spill"))
        machine = select_and_allocate(function, false, false);
    return machine ? machine : select_and_allocate(function, true, may_spill);
}

/* Null if private memory does not fit beside the values, or scratch or a narrower thread is better.
 */
static struct machine_function *generate_without_scratch(struct context *context,
                                                         LLVMValueRef source, unsigned width)
{
    unsigned bytes = context->options->private_bytes;
    if (!bytes || bytes > PRIVATE_LIMIT / MAX(width, 16) ||
        context_debugs("no-", "private-registers"))
        return NULL;
    struct ir_function *function = optimize(context, source, width, IMPORT_PRIVATE_IN_REGISTERS);
    return ir_choose_width(function) >= width && !ir_prefers_scratch(function)
               ? generate(function, false)
               : NULL;
}

/* Keeping private memory in registers is worth going down to SIMD16, but no further. */
static struct machine_function *generate_widest(struct context *context, LLVMValueRef source)
{
    const struct backend_options *options = context->options;
    unsigned required = options->simd_width;
    struct machine_function *machine =
        generate_without_scratch(context, source, required ? required : 32);
    if (!machine && !required)
        machine = generate_without_scratch(context, source, 16);
    if (machine)
        return machine;
    struct ir_function *function =
        optimize(context, source, required ? required : 16, IMPORT_PRIVATE_IN_SCRATCH);
    for (unsigned width = ir_choose_width(function); !machine; width /= 2) {
        bool is_last = required || width == 8;
        if (!is_last && (uint64_t)options->private_bytes * width + BACKEND_SPILL_REACH >
                            BACKEND_MAX_SCRATCH_BYTES)
            continue;
        if (!required && width == 8)
            machine = generate_without_scratch(context, source, width);
        if (machine)
            break;
        if (function->depends_on_width && function->simd_width != width)
            function = optimize(context, source, width, IMPORT_PRIVATE_IN_SCRATCH);
        function->simd_width = width;
        machine = generate(function, is_last);
    }
    return machine;
}

static void compile(struct context *context, LLVMValueRef source)
{
    const struct backend_options *options = context->options;
    struct backend_result *result = context->result;
    struct machine_function *machine = generate_widest(context, source);
    machine_split(machine);
    after_machine_pass(machine, "split");

    result->spill_bytes = machine->spill_end - machine->spill_start;
    result->scratch_bytes = MAX(result->scratch_bytes, machine->spill_end);
    if (options->private_bytes > BACKEND_MAX_SCRATCH_BYTES ||
        result->scratch_bytes > BACKEND_MAX_SCRATCH_BYTES)
        context_fail(context,
                     "%u bytes of private memory per work-item is more than the %u possible",
                     options->private_bytes,
                     (BACKEND_MAX_SCRATCH_BYTES - BACKEND_SPILL_REACH) / result->simd_width);
    machine_encode(machine, result);
}

/* Keeps a copy of the code in CRULLER_DUMP_DIR, for the tests that check it with Intel's tools. */
static void dump(LLVMValueRef source, const struct backend_result *result)
{
    const char *directory = getenv("CRULLER_DUMP_DIR");
    if (!directory)
        return;
    char path[PATH_MAX];
    size_t length;
    snprintf(path, sizeof path, "%s/%.64s-%016llx.bin", directory,
             LLVMGetValueName2(source, &length),
             (unsigned long long)XXH3_64bits(result->code, result->code_bytes));
    FILE *file = fopen(path, "wb");
    if (!file ||
        (fwrite(result->code, 1, result->code_bytes, file) != result->code_bytes) | fclose(file))
        perror(path);
}

bool backend_compile(LLVMValueRef function, const struct backend_options *options,
                     struct backend_result *result)
{
    struct context context;
    context_init(&context, options, result);
    if (!setjmp(context.failure))
        compile(&context, function);
    context_finish(&context);
    if (result->code)
        dump(function, result);
    return result->code;
}
