/*
 * Tells LLVM which accesses cannot touch the same memory, as a tree of type-based alias classes:
 * private, local and global memory, and under the last a class for each buffer. Buffer arguments
 * get one because the runtime checks at launch that those marked `exclusive` overlap no other.
 * Loads from a buffer that nothing writes are marked invariant. C's types play no part, since
 * kernels cast pointers freely.
 */
#include "compiler/lower/aliases.h"

#include "compiler/llvm/attributes.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/origins.h"
#include "compiler/lower/passes.h"

#include <CL/cl.h>

static bool buffers_are_disjoint(const struct kernel *kernel)
{
    return !(kernel->settings->variant & (COMPILER_VARIANT_WIDE | COMPILER_VARIANT_OVERLAPPING));
}

static bool has_own_class(const struct kernel *kernel, unsigned buffer)
{
    /* An SVM argument cannot point into the program's data, whose address the host never sees. */
    return buffer == BUFFER_DATA || buffer == BUFFER_PRINTF ||
           (buffer < kernel->argument_count &&
            (buffers_are_disjoint(kernel) ||
             kernel->arguments[buffer].stored.type_qualifier & CL_KERNEL_ARG_TYPE_RESTRICT));
}

static LLVMMetadataRef make_class(const struct ir *ir, const char *name, LLVMMetadataRef parent)
{
    LLVMMetadataRef operands[] = {LLVMMDStringInContext2(ir->context, name, strlen(name)), parent,
                                  LLVMValueAsMetadata(LLVMConstNull(ir->i64))};
    return LLVMMDNodeInContext2(ir->context, operands, parent ? 3 : 1);
}

static LLVMValueRef make_tag(const struct kernel *kernel, struct origin origin)
{
    const struct ir *ir = &kernel->ir;
    const char *memory = origin.memories == MEMORY_PRIVATE  ? "private"
                         : origin.memories == MEMORY_LOCAL  ? "local"
                         : origin.memories == MEMORY_GLOBAL ? "global"
                                                            : NULL;
    if (!memory)
        return NULL;
    LLVMMetadataRef class = make_class(ir, memory, make_class(ir, "memory", NULL));
    if (origin.memories == MEMORY_GLOBAL && has_own_class(kernel, origin.buffer)) {
        char name[16];
        snprintf(name, sizeof name, "buffer %u", origin.buffer);
        class = make_class(ir, name, class);
    }
    LLVMMetadataRef tag[] = {class, class, LLVMValueAsMetadata(LLVMConstNull(ir->i64))};
    return LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, tag, 3));
}

/* The pointer that an instruction writes through, or null. */
static LLVMValueRef written_pointer(LLVMValueRef instruction)
{
    if (LLVMIsAMemIntrinsic(instruction) || ir_calls(instruction, "__gen_block_write"))
        return LLVMGetOperand(instruction, 0);
    int operand = ir_pointer_operand(instruction);
    return operand < 0 || LLVMIsALoadInst(instruction) ? NULL
                                                       : LLVMGetOperand(instruction, operand);
}

struct writes {
    bool anywhere;   /* through a pointer that could be to any buffer */
    bool shared;     /* to an argument that others may overlap */
    bool data;       /* to the program's variables */
    bool *arguments; /* to each argument */
};

static void find_writes(struct kernel *kernel, const struct origins *origins, struct writes *writes)
{
    FOR_EACH_INSTRUCTION (instruction, kernel->function) {
        LLVMValueRef pointer = written_pointer(instruction);
        struct origin origin = pointer ? origin_of(origins, pointer) : (struct origin){0};
        if (!(origin.memories & MEMORY_GLOBAL) || origin.buffer == BUFFER_PRINTF)
            continue;
        if (origin.buffer == BUFFER_DATA) {
            writes->data = true;
        } else if (origin.buffer >= kernel->argument_count) {
            writes->anywhere = true;
        } else {
            writes->arguments[origin.buffer] = true;
            writes->shared |= !has_own_class(kernel, origin.buffer);
            kernel->arguments[origin.buffer].stored.exclusive = buffers_are_disjoint(kernel);
        }
    }
}

static bool is_invariant(const struct kernel *kernel, const struct writes *writes,
                         LLVMValueRef pointer, struct origin origin)
{
    if (ir_space_of(pointer) == IR_CONSTANT)
        return true;
    if (origin.memories != MEMORY_GLOBAL || writes->anywhere)
        return false;
    if (origin.buffer == BUFFER_DATA)
        return !writes->data;
    return origin.buffer < kernel->argument_count && !writes->arguments[origin.buffer] &&
           (has_own_class(kernel, origin.buffer) || !writes->shared);
}

void lower_aliases(struct kernel *kernel)
{
    const struct ir *ir = &kernel->ir;
    struct origins origins = origins_find(kernel);
    struct writes writes = {.arguments = resize(NULL, kernel->argument_count, sizeof(bool))};
    memset(writes.arguments, 0, kernel->argument_count);
    find_writes(kernel, &origins, &writes);

    unsigned tbaa = ir_metadata_kind(ir, "tbaa"),
             invariant = ir_metadata_kind(ir, "invariant.load");
    LLVMValueRef empty =
        LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, NULL, 0));
    struct origin last = {0};
    LLVMValueRef tag = NULL;
    FOR_EACH_INSTRUCTION (access, kernel->function) {
        int operand = ir_pointer_operand(access);
        if (operand < 0)
            continue;
        LLVMValueRef pointer = LLVMGetOperand(access, operand);
        struct origin origin = origin_of(&origins, pointer);
        if (origin.memories != last.memories || origin.buffer != last.buffer)
            tag = make_tag(kernel, origin);
        last = origin;
        LLVMSetMetadata(access, tbaa, ir_is_ordered(access) ? NULL : tag);
        if (LLVMIsALoadInst(access) && !ir_is_ordered(access) &&
            is_invariant(kernel, &writes, pointer, origin))
            LLVMSetMetadata(access, invariant, empty);
    }
    free(writes.arguments);
    origins_release(&origins);
}

LLVMValueRef alias_class_of(const struct ir *ir, LLVMValueRef access)
{
    LLVMValueRef tag = LLVMGetMetadata(access, ir_metadata_kind(ir, "tbaa"));
    return tag ? LLVMGetOperand(tag, 0) : NULL;
}

static bool is_within(LLVMValueRef class, LLVMValueRef ancestor)
{
    while (class != ancestor && LLVMGetMDNodeNumOperands(class) > 1)
        class = LLVMGetOperand(class, 1);
    return class == ancestor;
}

bool alias_classes_overlap(LLVMValueRef left, LLVMValueRef right)
{
    return !left || !right || is_within(left, right) || is_within(right, left);
}
