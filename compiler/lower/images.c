/*
 * Traces each image and sampler to the argument or constant that it came from, and answers the
 * built-in library's questions about it: its table entry, or a property from the payload.
 */
#include "compiler/llvm/attributes.h"
#include "compiler/llvm/builder.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/passes.h"

static const struct {
    const char *name;
    enum program_field_kind kind;
} properties[] = {
    {"__lower_image_width", PROGRAM_FIELD_IMAGE_WIDTH},
    {"__lower_image_height", PROGRAM_FIELD_IMAGE_HEIGHT},
    {"__lower_image_depth", PROGRAM_FIELD_IMAGE_DEPTH},
    {"__lower_image_array_size", PROGRAM_FIELD_IMAGE_ARRAY_SIZE},
    {"__lower_image_channel_type", PROGRAM_FIELD_IMAGE_CHANNEL_TYPE},
    {"__lower_image_channel_order", PROGRAM_FIELD_IMAGE_CHANNEL_ORDER},
};

#define MAX_IMAGE_EXTENT (1u << 30)

static LLVMValueRef source_of(LLVMValueRef handle)
{
    while (LLVMIsAAddrSpaceCastInst(handle))
        handle = LLVMGetOperand(handle, 0);
    return handle;
}

/* The argument behind the call's handle, or -1 after an error. */
static int argument_of(struct kernel *kernel, LLVMValueRef call, enum program_argument_kind kind)
{
    LLVMValueRef origin = source_of(LLVMGetOperand(call, 0));
    if (LLVMIsAArgument(origin)) {
        unsigned index = kernel_argument_index(kernel, origin);
        if (kernel->arguments[index].stored.kind == kind)
            return index;
    }
    kernel_fail(kernel, "%s is chosen at run time; each call must name a single one",
                kind == PROGRAM_ARGUMENT_IMAGE ? "an image" : "a sampler");
    return -1;
}

static struct program_sampler sampler_of(struct kernel *kernel, LLVMValueRef call)
{
    LLVMValueRef origin = source_of(LLVMGetOperand(call, 0));
    uint64_t bits;
    if (ir_calls(origin, "__translate_sampler_initializer") &&
        ir_is_constant(LLVMGetOperand(origin, 0), &bits))
        return (struct program_sampler){.is_inline = true, .value = bits};
    return (struct program_sampler){.value = argument_of(kernel, call, PROGRAM_ARGUMENT_SAMPLER)};
}

static unsigned sampler_index(struct kernel *kernel, struct program_sampler sampler)
{
    for (unsigned i = 0; i < kernel->sampler_count; i++)
        if (memcmp(&kernel->samplers[i], &sampler, sizeof sampler) == 0)
            return i;
    if (kernel->sampler_count == PROGRAM_MAX_SAMPLERS) {
        kernel_fail(kernel, "it uses more than %u samplers", PROGRAM_MAX_SAMPLERS);
        return 0;
    }
    kernel->samplers[kernel->sampler_count] = sampler;
    return kernel->sampler_count++;
}

static LLVMValueRef answer(struct kernel *kernel, LLVMValueRef call, LLVMValueRef callee)
{
    const struct ir *ir = &kernel->ir;
    if (ir_is_named(callee, "__lower_surface")) {
        int argument = argument_of(kernel, call, PROGRAM_ARGUMENT_IMAGE);
        int surface = kernel_surface(kernel, PROGRAM_SURFACE_IMAGE, argument);
        if (surface < 0)
            kernel_fail(kernel, "it uses more than %u images", PROGRAM_MAX_SURFACES);
        return ir_i32(ir, surface);
    }
    if (ir_is_named(callee, "__lower_sampler_index"))
        return ir_i32(ir, sampler_index(kernel, sampler_of(kernel, call)));
    if (ir_is_named(callee, "__lower_sampler_bits")) {
        struct program_sampler sampler = sampler_of(kernel, call);
        return sampler.is_inline
                   ? ir_i32(ir, sampler.value)
                   : kernel_field(kernel, ir->i32, PROGRAM_FIELD_SAMPLER, sampler.value, 0);
    }
    for (size_t i = 0; i < sizeof properties / sizeof *properties; i++)
        if (ir_is_named(callee, properties[i].name))
            return ir_set_range(ir,
                                kernel_field(kernel, ir->i32, properties[i].kind,
                                             argument_of(kernel, call, PROGRAM_ARGUMENT_IMAGE), 0),
                                0, MAX_IMAGE_EXTENT);
    return NULL;
}

/* Pixels that are close in both directions take the same branches and sample the same texels. A
 * buffer is better read along rows, and sub-groups are defined by them. */
static bool prefers_tiles(const struct kernel *kernel)
{
    unsigned counts[PROGRAM_ARGUMENT_KINDS] = {0};
    for (unsigned i = 0; i < kernel->argument_count; i++)
        counts[kernel->arguments[i].stored.kind]++;
    return counts[PROGRAM_ARGUMENT_IMAGE] && !counts[PROGRAM_ARGUMENT_BUFFER] &&
           !counts[PROGRAM_ARGUMENT_LOCAL] && !kernel->sees_sub_groups && !kernel->names_sub_groups;
}

void lower_images(struct kernel *kernel)
{
    if (prefers_tiles(kernel))
        kernel->stored.flags |= PROGRAM_KERNEL_TILED;
    FOR_EACH_INSTRUCTION (instruction, kernel->function) {
        LLVMValueRef callee = ir_callee(instruction);
        if (!callee || LLVMGetIntrinsicID(callee))
            continue;
        ir_before(&kernel->ir, instruction);
        LLVMValueRef value = answer(kernel, instruction, callee);
        if (value)
            ir_replace(instruction, value);
    }

    /* Handles have now served their purpose. Events never had one: copies finish at once. */
    FOR_EACH_INSTRUCTION (instruction, kernel->function) {
        if (ir_calls(instruction, "__translate_sampler_initializer"))
            ir_replace(instruction, LLVMGetUndef(LLVMTypeOf(instruction)));
        else if (LLVMIsAStoreInst(instruction) &&
                 ir_has_kind(LLVMGetOperand(instruction, 0), LLVMTargetExtTypeKind))
            ir_replace(instruction, NULL);
    }
}
