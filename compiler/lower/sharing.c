/*
 * Keeps inlining from multiplying large functions. In a kernel that would grow very large, the
 * calls that one function makes to the same large callee become a single call: each site jumps to
 * it with its arguments, and a switch on the site's number leads back.
 *
 * Work-items from different sites may then run the call together and leave it apart, so nothing
 * that needs them in step, such as a barrier, may lie in the callee or after any of the sites.
 */
#include "compiler/llvm/attributes.h"
#include "compiler/llvm/builder.h"
#include "compiler/llvm/collections.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/passes.h"

#define LARGE_KERNEL 30000 /* instructions, with everything inlined */
#define LARGE_CALLEE 400
#define WORTHWHILE_SAVING 2000

struct summary {
    size_t size, shared_size; /* with everything inlined; the same after sharing */
    bool converges;           /* it may run a barrier or a sub-group function */
};

struct sharing {
    const struct ir *ir;
    struct value_map summaries;
    struct value_list functions;
    struct value_list sites; /* runs of calls to merge, each ended by a null */
};

static struct summary *summary_of(struct sharing *pass, LLVMValueRef function);

static bool converges(struct sharing *pass, LLVMValueRef instruction)
{
    LLVMValueRef callee = ir_callee(instruction);
    return callee && summary_of(pass, callee)->converges;
}

/* Is anything convergent reachable from the end of this instruction? */
static bool leads_to_convergence(struct sharing *pass, LLVMValueRef instruction,
                                 struct value_map *seen)
{
    LLVMValueRef last = instruction;
    for (; instruction; instruction = LLVMGetNextInstruction(last = instruction))
        if (converges(pass, instruction))
            return true;
    for (unsigned i = 0; i < LLVMGetNumSuccessors(last); i++) {
        LLVMValueRef first = LLVMGetFirstInstruction(LLVMGetSuccessor(last, i));
        if (value_map_get(seen, first))
            continue;
        value_map_set(seen, first, first);
        if (leads_to_convergence(pass, first, seen))
            return true;
    }
    return false;
}

static bool can_share(struct sharing *pass, const struct value_list *calls)
{
    struct value_map seen = {0};
    bool can = true;
    for (size_t i = 0; i < calls->count && can; i++)
        can = LLVMGetCalledFunctionType(calls->at[i]) == LLVMGetCalledFunctionType(calls->at[0]) &&
              !leads_to_convergence(pass, calls->at[i], &seen);
    free(seen.entries);
    return can;
}

/* Chooses whether `caller` shares its calls to `callee`. Returns the instructions saved. */
static size_t plan(struct sharing *pass, LLVMValueRef caller, LLVMValueRef callee)
{
    struct value_list calls = {0};
    for (LLVMUseRef use = LLVMGetFirstUse(callee); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef call = LLVMGetUser(use);
        if (ir_callee(call) == callee &&
            LLVMGetBasicBlockParent(LLVMGetInstructionParent(call)) == caller)
            value_list_add(&calls, call);
    }
    size_t saving = (calls.count - 1) * summary_of(pass, callee)->shared_size;
    if (saving < WORTHWHILE_SAVING || !can_share(pass, &calls))
        saving = 0;
    for (size_t i = 0; saving && i <= calls.count; i++)
        value_list_add(&pass->sites, i < calls.count ? calls.at[i] : NULL);
    free(calls.at);
    return saving;
}

static struct summary *summary_of(struct sharing *pass, LLVMValueRef function)
{
    struct summary *summary = value_map_get(&pass->summaries, function);
    if (summary)
        return summary;
    summary = resize(NULL, 1, sizeof *summary);
    *summary = (struct summary){
        1, 1,
        LLVMIsDeclaration(function) && !LLVMGetIntrinsicID(function) &&
            strncmp(ir_name(function), "__lower_", strlen("__lower_")) != 0 &&
            !ir_is_named(function, "printf") && ir_has_attribute(function, "convergent")};
    value_map_set(&pass->summaries, function, summary);
    value_list_add(&pass->functions, function);

    struct value_map planned = {0};
    size_t saved = 0;
    FOR_EACH_INSTRUCTION (instruction, function) {
        LLVMValueRef callee = ir_callee(instruction);
        struct summary part = callee ? *summary_of(pass, callee) : (struct summary){1, 1, false};
        summary->size += part.size;
        summary->shared_size += part.shared_size;
        summary->converges |= part.converges;
        if (part.shared_size >= LARGE_CALLEE && !value_map_get(&planned, callee)) {
            value_map_set(&planned, callee, callee);
            saved += plan(pass, function, callee);
        }
    }
    summary->shared_size -= saved;
    free(planned.entries);
    return summary;
}

static void cut_before(const struct ir *ir, LLVMValueRef instruction)
{
    ir_split_before(ir, instruction);
    LLVMBuildBr(ir->builder, LLVMGetInstructionParent(instruction));
}

/* Each call has a block of its own, which shares no value with another but through memory. */
static void merge(const struct ir *ir, LLVMValueRef *calls, unsigned count)
{
    LLVMBuilderRef builder = ir->builder;
    LLVMBasicBlockRef shared = ir_block_before(ir, calls[0]);
    LLVMPositionBuilderAtEnd(builder, shared);
    LLVMValueRef site = LLVMBuildPhi(builder, ir->i32, ""), call = LLVMInstructionClone(calls[0]);
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        LLVMSetOperand(call, i, LLVMBuildPhi(builder, LLVMTypeOf(LLVMGetOperand(call, i)), ""));
    LLVMInsertIntoBuilder(builder, call);
    LLVMValueRef back = NULL;
    for (unsigned i = 0; i < count; i++) {
        ir_split_before(ir, calls[i]);
        LLVMBasicBlockRef from = LLVMGetInsertBlock(builder);
        LLVMBasicBlockRef after = LLVMGetInstructionParent(calls[i]);
        LLVMBuildBr(builder, shared);
        ir_add_incoming(site, ir_i32(ir, i), from);
        for (unsigned j = 0; j < LLVMGetNumArgOperands(call); j++)
            ir_add_incoming(LLVMGetOperand(call, j), LLVMGetOperand(calls[i], j), from);
        ir_replace(calls[i], ir_has_kind(call, LLVMVoidTypeKind) ? NULL : call);
        LLVMPositionBuilderAtEnd(builder, shared);
        if (back)
            LLVMAddCase(back, ir_i32(ir, i), after);
        else
            back = LLVMBuildSwitch(builder, site, after, count);
    }
}

/* Each use of a handle must be traceable to one argument, which merged calls would hide. */
static bool has_handles(const struct kernel *kernel)
{
    for (unsigned i = 0; i < kernel->argument_count; i++)
        if (kernel->arguments[i].stored.kind == PROGRAM_ARGUMENT_IMAGE)
            return true;
    return false;
}

void lower_sharing(struct kernel *kernel)
{
    const struct ir *ir = &kernel->ir;
    struct sharing pass = {.ir = ir};
    if (summary_of(&pass, kernel->function)->size > LARGE_KERNEL && pass.sites.count &&
        !has_handles(kernel)) {
        for (size_t i = 0; i < pass.sites.count; i++) {
            if (pass.sites.at[i]) {
                cut_before(ir, pass.sites.at[i]);
                cut_before(ir, LLVMGetNextInstruction(pass.sites.at[i]));
            }
        }
        ir_run(ir, "function(reg2mem)");
        for (size_t first = 0, end = 0; first < pass.sites.count; first = ++end) {
            while (pass.sites.at[end])
                end++;
            merge(ir, &pass.sites.at[first], end - first);
        }
    }
    for (size_t i = 0; i < pass.functions.count; i++)
        free(value_map_get(&pass.summaries, pass.functions.at[i]));
    free(pass.summaries.entries);
    free(pass.functions.at);
    free(pass.sites.at);
}
