/*
 * Gives bodies to the built-ins that a program declares. They are collected in a module of their
 * own, because each LLVM link walks all of its destination and the program may be large.
 */
#include "compiler/builtins/link.h"
#include "compiler/builtins/link/emitter.h"

#include <llvm-c/Linker.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A declaration of the program, and the name of the function that replaces it. */
struct replacement {
    LLVMValueRef declaration;
    char body[32];
};

static void add_attribute(struct emitter *emitter, LLVMValueRef function, const char *name)
{
    unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(emitter->context, kind, 0));
}

/* The stored function, if `wrapper` does nothing but pass its parameters on to one. */
static LLVMValueRef forwarded_function(LLVMValueRef wrapper, LLVMValueRef result)
{
    if (LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(wrapper)) != result ||
        LLVMGetNextInstruction(result) || !LLVMIsACallInst(result))
        return NULL;
    LLVMValueRef callee = LLVMGetCalledValue(result);
    if (LLVMIsDeclaration(callee) ||
        LLVMGlobalGetValueType(callee) != LLVMGlobalGetValueType(wrapper))
        return NULL;
    for (unsigned i = 0; i < LLVMCountParams(wrapper); i++)
        if (LLVMGetOperand(result, i) != LLVMGetParam(wrapper, i))
            return NULL;
    return callee;
}

static LLVMValueRef build_body(struct emitter *emitter, LLVMValueRef declaration, struct call *call)
{
    LLVMTypeRef type = LLVMGlobalGetValueType(declaration);
    LLVMValueRef wrapper = LLVMAddFunction(emitter->module, "", type);
    LLVMPositionBuilderAtEnd(emitter->builder,
                             LLVMAppendBasicBlockInContext(emitter->context, wrapper, ""));
    LLVMGetParams(wrapper, call->arguments);
    call->result = LLVMGetReturnType(type);
    LLVMValueRef result = emit_builtin(emitter, call);
    bool is_void = call->result == emitter->void_type;
    if (!result || (!is_void && LLVMTypeOf(result) != call->result)) {
        LLVMDeleteFunction(wrapper);
        return NULL;
    }
    LLVMValueRef stored = forwarded_function(wrapper, result);
    if (stored) {
        LLVMDeleteFunction(wrapper);
        return stored;
    }
    if (is_void)
        LLVMBuildRetVoid(emitter->builder);
    else
        LLVMBuildRet(emitter->builder, result);
    add_attribute(emitter, wrapper, "alwaysinline");
    add_attribute(emitter, wrapper, "convergent");
    add_attribute(emitter, wrapper, "nounwind");
    return wrapper;
}

static bool define(struct emitter *emitter, struct replacement *replacement, size_t number)
{
    LLVMValueRef declaration = replacement->declaration;
    size_t length;
    const char *symbol = LLVMGetValueName2(declaration, &length);
    struct call call;
    if (!signature_parse(&call.signature, symbol))
        return false;
    unsigned count = LLVMCountParams(declaration);
    bool is_helper = skip_prefix(&symbol, "__soft_") && count <= SIGNATURE_MAX_PARAMETERS;
    if (!is_helper && !(skip_prefix(&symbol, "_Z") && count == call.signature.count))
        return false;
    expand_constant_powers(emitter, declaration, &call.signature);
    LLVMValueRef body =
        LLVMGetFirstUse(declaration) ? build_body(emitter, declaration, &call) : NULL;
    if (!body)
        return false;
    length = sprintf(replacement->body, "builtin.%zu", number);
    LLVMSetValueName2(body, replacement->body, length);
    return true;
}

static void hide_all_but_bodies(LLVMModuleRef module)
{
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function)) {
        size_t length;
        const char *name = LLVMGetValueName2(function, &length);
        if (!LLVMIsDeclaration(function) && !skip_prefix(&name, "builtin."))
            LLVMSetLinkage(function, LLVMInternalLinkage);
    }
    for (LLVMValueRef table = LLVMGetFirstGlobal(module); table; table = LLVMGetNextGlobal(table))
        LLVMSetLinkage(table, LLVMInternalLinkage);
}

static void replace(LLVMModuleRef module, const struct replacement *replacement)
{
    LLVMValueRef declaration = replacement->declaration;
    LLVMValueRef body = LLVMGetNamedFunction(module, replacement->body);
    for (LLVMUseRef use = LLVMGetFirstUse(declaration); use; use = LLVMGetNextUse(use))
        if (LLVMIsACallInst(LLVMGetUser(use)))
            LLVMSetInstructionCallConv(LLVMGetUser(use), LLVMGetFunctionCallConv(body));
    LLVMReplaceAllUsesWith(declaration, body);
    LLVMSetLinkage(body, LLVMInternalLinkage);
    /* The declaration still holds the name, so the body gets it with a number appended. */
    size_t length;
    const char *name = LLVMGetValueName2(declaration, &length);
    LLVMSetValueName2(body, name, length);
    LLVMDeleteFunction(declaration);
}

static size_t count_functions(LLVMModuleRef module)
{
    size_t count = 0;
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        count++;
    return count;
}

bool builtins_link(const struct builtins *library, LLVMModuleRef module, unsigned flags)
{
    struct replacement *replacements = calloc(count_functions(module) + 1, sizeof(*replacements));
    if (!replacements)
        return false;
    LLVMContextRef context = LLVMGetModuleContext(module);
    struct emitter emitter = {
        .library = library,
        .flags = flags,
        .context = context,
        .module = LLVMModuleCreateWithNameInContext("builtins", context),
        .builder = LLVMCreateBuilderInContext(context),
        .i32 = LLVMInt32TypeInContext(context),
        .void_type = LLVMVoidTypeInContext(context),
    };
    LLVMSetTarget(emitter.module, LLVMGetTarget(module));
    LLVMSetDataLayout(emitter.module, LLVMGetDataLayoutStr(module));

    size_t count = 0;
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function)) {
        replacements[count].declaration = function;
        if (LLVMIsDeclaration(function) && LLVMGetFirstUse(function) &&
            define(&emitter, &replacements[count], count))
            count++;
    }
    LLVMDisposeBuilder(emitter.builder);

    bool linked = !emitter.damaged;
    if (linked && count > 0) {
        hide_all_but_bodies(emitter.module);
        linked = !LLVMLinkModules2(module, emitter.module);
    } else {
        LLVMDisposeModule(emitter.module);
    }
    for (size_t i = 0; linked && i < count; i++)
        replace(module, &replacements[i]);
    free(replacements);
    return linked;
}
