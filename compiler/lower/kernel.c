/* The bookkeeping that the passes share: errors, the binding table and payload fields. */
#include "compiler/lower/kernel.h"

#include "compiler/llvm/attributes.h"
#include "compiler/llvm/builder.h"
#include "compiler/llvm/types.h"
#include "compiler/llvm/values.h"

#include <stdarg.h>

void kernel_fail(struct kernel *kernel, const char *format, ...)
{
    if (kernel->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&kernel->error, format, arguments) < 0)
        abort();
    va_end(arguments);
}

void kernel_fail_at(struct kernel *kernel, const char *what, LLVMValueRef instruction)
{
    char *text = LLVMPrintValueToString(instruction);
    kernel_fail(kernel, "%s: %.300s", what, text + strspn(text, " "));
    LLVMDisposeMessage(text);
}

unsigned kernel_argument_index(const struct kernel *kernel, LLVMValueRef parameter)
{
    unsigned index = 0;
    while (LLVMGetParam(kernel->function, index) != parameter)
        index++;
    return index;
}

int kernel_surface(struct kernel *kernel, enum program_surface_kind kind, unsigned argument)
{
    for (unsigned i = 0; i < kernel->surface_count; i++)
        if (kernel->surfaces[i].kind == kind && kernel->surfaces[i].argument == argument)
            return i;
    if (kernel->surface_count == PROGRAM_MAX_SURFACES)
        return -1;
    kernel->surfaces[kernel->surface_count] = (struct program_surface){kind, argument};
    return kernel->surface_count++;
}

bool kernel_knows(const struct kernel *kernel, enum program_field_kind kind, unsigned index,
                  unsigned source, unsigned size, uint64_t *value)
{
    for (size_t i = 0; i < kernel->settings->known_count; i++) {
        const struct compiler_known_field *known = &kernel->settings->known[i];
        if (known->kind != kind || known->index != index || known->size > 8)
            continue;
        if (kind != PROGRAM_FIELD_VALUE) {
            *value = known->value;
            return true;
        }
        if (known->source <= source && source + size <= (unsigned)known->source + known->size) {
            *value = known->value >> 8 * (source - known->source);
            return true;
        }
    }
    return false;
}

LLVMValueRef kernel_field(struct kernel *kernel, LLVMTypeRef type, enum program_field_kind kind,
                          unsigned index, unsigned source)
{
    const struct ir *ir = &kernel->ir;
    unsigned bits = ir_bits_of(ir, type);
    uint64_t value;
    if (kernel_knows(kernel, kind, index, source, bits / 8, &value))
        return LLVMConstBitCast(ir_like(LLVMConstNull(ir_integer(ir, bits)), value), type);

    LLVMValueRef arguments[] = {ir_i32(ir, kind), ir_i32(ir, index), ir_i32(ir, source)};
    LLVMValueRef call = ir_call_overload(ir, KERNEL_FIELD_FUNCTION, type, 3, arguments);
    LLVMValueRef callee = ir_callee(call);
    if (!LLVMGetAttributeCountAtIndex(callee, LLVMAttributeFunctionIndex)) {
        static const char *const pure[] = {"memory", "speculatable", "nounwind", "willreturn"};
        for (size_t i = 0; i < sizeof pure / sizeof *pure; i++)
            ir_add_attribute(ir, callee, pure[i], 0);
        LLVMAddAttributeAtIndex(
            callee, LLVMAttributeReturnIndex,
            LLVMCreateEnumAttribute(ir->context, ir_attribute_kind("noundef"), 0));
    }
    return call;
}

void kernel_release(struct kernel *kernel)
{
    for (unsigned i = 0; i < kernel->argument_count; i++) {
        free(kernel->arguments[i].name);
        free(kernel->arguments[i].type_name);
    }
    for (size_t i = 0; i < kernel->line_count; i++)
        free(kernel->lines[i].file);
    free(kernel->lines);
    free(kernel->arguments);
    free(kernel->fields);
    free(kernel->attributes);
    free(kernel->code);
    free(kernel->error);
    free(kernel->name);
}
