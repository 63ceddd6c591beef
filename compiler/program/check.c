/* These run after dead code is gone, so only what a kernel can reach is held against a program. */
#include "compiler/program/check.h"

#include "compiler/guard.h"
#include "compiler/llvm/collections.h"
#include "compiler/llvm/types.h"
#include "compiler/llvm/values.h"

#include <stdlib.h>
#include <string.h>

#define MAX_INLINED_INSTRUCTIONS 4000000u
#define IN_PROGRESS UINTPTR_MAX

/* Declarations that the passes and the back end resolve. */
static const char *const resolved_prefixes[] = {
    "__gen_", "__lower_", "__to_global", "__to_local", "__to_private", "__translate_sampler_"};

static const struct {
    const char *fragment, *feature;
} missing_features[] = {
    {"_pipe", "pipes are"},
    {"is_valid_reserve_id", "pipes are"},
    {"enqueue_", "device-side enqueue is"},
    {"__get_kernel_", "device-side enqueue is"},
    {"get_default_queue", "device-side enqueue is"},
    {"ndrange_", "device-side enqueue is"},
    {"clkevent", "device-side enqueue is"},
    {"create_user_event", "device-side enqueue is"},
};

static bool is_resolved_later(LLVMValueRef function)
{
    size_t length;
    const char *name = ir_plain_name(function, &length);
    for (size_t i = 0; i < sizeof resolved_prefixes / sizeof *resolved_prefixes; i++)
        if (strncmp(name, resolved_prefixes[i], strlen(resolved_prefixes[i])) == 0)
            return true;
    return LLVMGetIntrinsicID(function) || ir_is_named(function, "printf");
}

static void report_undefined(LLVMValueRef function, FILE *log)
{
    size_t length;
    const char *name = ir_plain_name(function, &length), *symbol = ir_name(function);
    for (size_t i = 0; i < sizeof missing_features / sizeof *missing_features; i++) {
        if (symbol[0] == '_' && strstr(symbol, missing_features[i].fragment)) {
            fprintf(log, "error: %s not supported (the program calls '%.*s')\n",
                    missing_features[i].feature, (int)length, name);
            return;
        }
    }
    fprintf(log, "error: undefined function '%.*s'", (int)length, name);
    fprintf(log, name == symbol ? "\n" : " (%s)\n", symbol);
}

bool check_symbols(const struct ir *ir, FILE *log)
{
    bool defined = true;
    FOR_EACH_FUNCTION (function, ir->module) {
        if (LLVMIsDeclaration(function) && LLVMGetFirstUse(function) &&
            !is_resolved_later(function)) {
            report_undefined(function, log);
            defined = false;
        }
    }
    FOR_EACH_GLOBAL (global, ir->module) {
        if (LLVMIsDeclaration(global)) {
            fprintf(log, "error: undefined variable '%s'\n", ir_name(global));
            defined = false;
        }
    }
    LLVMValueRef alias = LLVMGetFirstGlobalAlias(ir->module);
    if (alias)
        fprintf(log, "error: '%s' is an alias, which is not supported\n", ir_name(alias));
    return defined && !alias;
}

static const char *unsupported_in(LLVMValueRef instruction)
{
    if (LLVMIsACallInst(instruction) && LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)))
        return "inline assembly";
    return ir_width_of(LLVMTypeOf(instruction)) > 256 ? "a vector of more than 256 elements" : NULL;
}

/* The function's instructions with all calls inlined, or 0 after an error. */
static uintptr_t inlined_size(LLVMValueRef function, unsigned depth, struct value_map *sizes,
                              FILE *log)
{
    size_t length;
    const char *name = ir_plain_name(function, &length);
    uintptr_t size = (uintptr_t)value_map_get(sizes, function);
    if (size == IN_PROGRESS) {
        fprintf(log, "error: '%.*s' calls itself, and OpenCL C does not allow recursion\n",
                (int)length, name);
        return 0;
    }
    if (size)
        return size;
    if (depth > GUARD_NESTING) {
        fprintf(log, "error: the calls to '%.*s' pass the limit of %u nesting levels\n",
                (int)length, name, GUARD_NESTING);
        return 0;
    }

    value_map_set(sizes, function, (void *)IN_PROGRESS);
    FOR_EACH_INSTRUCTION (instruction, function) {
        LLVMValueRef callee = ir_callee(instruction);
        const char *unsupported = unsupported_in(instruction);
        if (unsupported) {
            fprintf(log, "error: '%.*s' uses %s, which is not supported\n", (int)length, name,
                    unsupported);
            return 0;
        }
        uintptr_t more =
            callee && !LLVMIsDeclaration(callee) ? inlined_size(callee, depth + 1, sizes, log) : 1;
        if (!more)
            return 0;
        size += more;
        if (size > MAX_INLINED_INSTRUCTIONS) {
            fprintf(log, "error: with its calls inlined, '%.*s' has more than %u instructions\n",
                    (int)length, name, MAX_INLINED_INSTRUCTIONS);
            return 0;
        }
    }
    value_map_set(sizes, function, (void *)size);
    return size;
}

bool check_calls(const struct ir *ir, FILE *log)
{
    struct value_map sizes = {0};
    bool sound = true;
    FOR_EACH_FUNCTION (function, ir->module)
        if (sound && ir_is_kernel(function))
            sound = inlined_size(function, 0, &sizes, log);
    free(sizes.entries);
    return sound;
}
