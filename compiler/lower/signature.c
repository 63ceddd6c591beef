/* Reads a kernel's arguments and attributes from its type and metadata. Changes nothing. */
#include "compiler/llvm/attributes.h"
#include "compiler/llvm/collections.h"
#include "compiler/llvm/types.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/passes.h"

#include <CL/cl.h>
#include <llvm-c/DebugInfo.h>

#define MAX_GROUP_DIMENSIONS 3

static const struct {
    const char *name;
    cl_mem_object_type type;
} image_types[] = {
    {"image1d_t", CL_MEM_OBJECT_IMAGE1D},
    {"image1d_array_t", CL_MEM_OBJECT_IMAGE1D_ARRAY},
    {"image1d_buffer_t", CL_MEM_OBJECT_IMAGE1D_BUFFER},
    {"image2d_t", CL_MEM_OBJECT_IMAGE2D},
    {"image2d_depth_t", CL_MEM_OBJECT_IMAGE2D},
    {"image2d_array_t", CL_MEM_OBJECT_IMAGE2D_ARRAY},
    {"image2d_array_depth_t", CL_MEM_OBJECT_IMAGE2D_ARRAY},
    {"image3d_t", CL_MEM_OBJECT_IMAGE3D},
};

/* Operand `index` of the function's metadata called `name`, or null. */
static LLVMValueRef metadata(const struct kernel *kernel, const char *name, unsigned index)
{
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(kernel->function, &count);
    LLVMValueRef node = NULL, operand = NULL;
    for (size_t i = 0; i < count; i++)
        if (LLVMValueMetadataEntriesGetKind(entries, i) == ir_metadata_kind(&kernel->ir, name))
            node = LLVMMetadataAsValue(kernel->ir.context,
                                       LLVMValueMetadataEntriesGetMetadata(entries, i));
    LLVMDisposeValueMetadataEntries(entries);
    if (node && index < LLVMGetMDNodeNumOperands(node))
        operand = LLVMGetOperand(node, index);
    return operand;
}

static const char *metadata_text(const struct kernel *kernel, const char *name, unsigned index)
{
    LLVMValueRef operand = metadata(kernel, name, index);
    unsigned length = 0;
    const char *text = operand ? LLVMGetMDString(operand, &length) : NULL;
    return length ? text : "";
}

static unsigned metadata_number(const struct kernel *kernel, const char *name, unsigned index)
{
    LLVMValueRef operand = metadata(kernel, name, index);
    uint64_t number;
    return operand && ir_is_constant(operand, &number) ? number : 0;
}

static LLVMAttributeRef attribute(const struct kernel *kernel, unsigned index, const char *name)
{
    return LLVMGetEnumAttributeAtIndex(kernel->function, index + 1, ir_attribute_kind(name));
}

static cl_mem_object_type image_type(const char *type_name)
{
    for (size_t i = 0; i < sizeof image_types / sizeof *image_types; i++)
        if (strcmp(type_name, image_types[i].name) == 0)
            return image_types[i].type;
    return 0;
}

static void describe_pointer(const struct kernel *kernel, unsigned index,
                             struct program_argument *argument)
{
    unsigned space = ir_space_of(LLVMGetParam(kernel->function, index));
    LLVMAttributeRef alignment = attribute(kernel, index, "align");
    argument->alignment = alignment ? LLVMGetEnumAttributeValue(alignment) : 1;
    if (space == IR_LOCAL) {
        argument->kind = PROGRAM_ARGUMENT_LOCAL;
        argument->address_qualifier = CL_KERNEL_ARG_ADDRESS_LOCAL;
        argument->size = 0;
        /* A `local void *` or `local char *` is often cast to something larger. */
        if (argument->alignment < 4)
            argument->alignment = alignment ? 16 : PROGRAM_ALIGNMENT;
    } else {
        argument->kind = PROGRAM_ARGUMENT_BUFFER;
        argument->address_qualifier =
            space == IR_CONSTANT ? CL_KERNEL_ARG_ADDRESS_CONSTANT : CL_KERNEL_ARG_ADDRESS_GLOBAL;
    }
}

static struct program_argument describe_argument(struct kernel *kernel, unsigned index)
{
    LLVMValueRef parameter = LLVMGetParam(kernel->function, index);
    const char *type = metadata_text(kernel, "kernel_arg_base_type", index);
    const char *access = metadata_text(kernel, "kernel_arg_access_qual", index);
    const char *qualifiers = metadata_text(kernel, "kernel_arg_type_qual", index);
    LLVMAttributeRef by_value = attribute(kernel, index, "byval");
    struct program_argument argument = {
        .kind = PROGRAM_ARGUMENT_VALUE,
        .size = sizeof(cl_mem),
        .alignment = 1,
        .image_type = image_type(type),
        .address_qualifier = CL_KERNEL_ARG_ADDRESS_PRIVATE,
        .access_qualifier = CL_KERNEL_ARG_ACCESS_NONE,
        .type_qualifier = (strstr(qualifiers, "const") ? CL_KERNEL_ARG_TYPE_CONST : 0) |
                          (strstr(qualifiers, "restrict") ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
                          (strstr(qualifiers, "volatile") ? CL_KERNEL_ARG_TYPE_VOLATILE : 0),
    };
    if (argument.image_type) {
        argument.kind = PROGRAM_ARGUMENT_IMAGE;
        argument.address_qualifier = CL_KERNEL_ARG_ADDRESS_GLOBAL;
        argument.access_qualifier = !strcmp(access, "write_only") ? CL_KERNEL_ARG_ACCESS_WRITE_ONLY
                                    : !strcmp(access, "read_write")
                                        ? CL_KERNEL_ARG_ACCESS_READ_WRITE
                                        : CL_KERNEL_ARG_ACCESS_READ_ONLY;
    } else if (strcmp(type, "sampler_t") == 0) {
        argument.kind = PROGRAM_ARGUMENT_SAMPLER;
    } else if (strstr(qualifiers, "pipe")) {
        kernel_fail(kernel, "pipes are not supported");
    } else if (strcmp(type, "queue_t") == 0) {
        kernel_fail(kernel, "device-side enqueue is not supported");
    } else if (ir_has_kind(parameter, LLVMTargetExtTypeKind)) {
        kernel_fail(kernel, "arguments of type '%s' are not supported", type);
    } else if (ir_has_kind(parameter, LLVMPointerTypeKind) && !by_value) {
        describe_pointer(kernel, index, &argument);
    } else {
        uint64_t size = ir_size_of(&kernel->ir, by_value ? LLVMGetTypeAttributeValue(by_value)
                                                         : LLVMTypeOf(parameter));
        if (size > PROGRAM_MAX_PAYLOAD_SIZE)
            kernel_fail(kernel, "argument %u takes %llu bytes; the limit for all arguments is %u",
                        index, (unsigned long long)size, PROGRAM_MAX_PARAMETER_SIZE);
        argument.size = size;
    }
    return argument;
}

static void print_type_hint(const struct kernel *kernel, FILE *out)
{
    LLVMValueRef hint = metadata(kernel, "vec_type_hint", 0);
    if (!hint)
        return;
    LLVMTypeRef type = LLVMTypeOf(hint);
    unsigned count = ir_member_count(type);
    if (count)
        type = LLVMGetElementType(type);
    static const char *const integers[] = {"char", "short", "int", "long"};
    static const char *const floats[] = {"", "half", "float", "double"};
    bool integer = LLVMGetTypeKind(type) == LLVMIntegerTypeKind;
    fprintf(out, " vec_type_hint(%s%s%.0u)",
            integer && !metadata_number(kernel, "vec_type_hint", 1) ? "u" : "",
            (integer ? integers : floats)[__builtin_ctz(ir_size_of(&kernel->ir, type)) & 3], count);
}

static void describe_attributes(struct kernel *kernel)
{
    size_t size;
    FILE *out = open_memstream(&kernel->attributes, &size);
    static const char *const triples[] = {"reqd_work_group_size", "work_group_size_hint"};
    for (size_t i = 0; i < sizeof triples / sizeof *triples; i++)
        if (metadata(kernel, triples[i], 0))
            fprintf(out, " %s(%u,%u,%u)", triples[i], metadata_number(kernel, triples[i], 0),
                    metadata_number(kernel, triples[i], 1), metadata_number(kernel, triples[i], 2));
    print_type_hint(kernel, out);
    if (kernel->stored.required_sub_group_size)
        fprintf(out, " intel_reqd_sub_group_size(%u)", kernel->stored.required_sub_group_size);
    fclose(out);
    if (size)
        memmove(kernel->attributes, kernel->attributes + 1, size);
}

static void describe_group(struct kernel *kernel)
{
    struct program_kernel *stored = &kernel->stored;
    static const char uniform[] = "uniform-work-group-size";
    LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(
        kernel->function, LLVMAttributeFunctionIndex, uniform, sizeof uniform - 1);
    unsigned length;
    if (attribute && LLVMGetStringAttributeValue(attribute, &length)[0] != 'f')
        stored->flags |= PROGRAM_KERNEL_UNIFORM_GROUPS;

    unsigned known = 0;
    for (unsigned i = 0; i < MAX_GROUP_DIMENSIONS; i++) {
        stored->required_group_size[i] = metadata_number(kernel, "reqd_work_group_size", i);
        uint64_t size = stored->required_group_size[i];
        bool uniform_groups = stored->flags & PROGRAM_KERNEL_UNIFORM_GROUPS;
        if (kernel_knows(kernel, PROGRAM_FIELD_LOCAL_SIZE, i, 0, 4, &size) || uniform_groups)
            kernel->group_size[i] = size;
        known += kernel->group_size[i] != 0;
    }
    if (known < MAX_GROUP_DIMENSIONS)
        memset(kernel->group_size, 0, sizeof kernel->group_size);

    unsigned width = metadata_number(kernel, "intel_reqd_sub_group_size", 0);
    if (width && width != 8 && width != 16 && width != 32)
        kernel_fail(kernel, "the required sub-group size is %u; it must be 8, 16 or 32", width);
    stored->required_sub_group_size = width;
}

void lower_signature(struct kernel *kernel)
{
    kernel->argument_count = LLVMCountParams(kernel->function);
    kernel->arguments = resize(NULL, kernel->argument_count, sizeof *kernel->arguments);
    for (unsigned i = 0; i < kernel->argument_count; i++)
        kernel->arguments[i] = (struct kernel_argument){
            .stored = describe_argument(kernel, i),
            .name = strdup(metadata_text(kernel, "kernel_arg_name", i)),
            .type_name = strdup(metadata_text(kernel, "kernel_arg_type", i)),
        };
    describe_group(kernel);
    describe_attributes(kernel);
    if (kernel->settings->flags & BUILD_ARGUMENT_INFO)
        kernel->stored.flags |= PROGRAM_KERNEL_ARGUMENT_INFO;
    if (kernel->settings->flags & BUILD_FLUSH_DENORMALS)
        kernel->stored.flags |= PROGRAM_KERNEL_FLUSH_DENORMALS;
}
