/* An optimistic fixed point: a pointer points nowhere until one of its sources says otherwise. */
#include "compiler/lower/origins.h"

#include "compiler/llvm/values.h"

static const struct origin anywhere = {MEMORY_PRIVATE | MEMORY_LOCAL | MEMORY_GLOBAL, true,
                                       BUFFER_UNKNOWN};

static void *pack(struct origin origin)
{
    return (void *)(uintptr_t)(origin.memories | origin.may_be_null << 8 |
                               (uint32_t)origin.buffer << 16);
}

static struct origin unpack(void *packed)
{
    uintptr_t bits = (uintptr_t)packed;
    return (struct origin){bits & 0xff, bits >> 8 & 1, bits >> 16};
}

static struct origin join(struct origin left, struct origin right)
{
    struct origin both = {left.memories | right.memories, left.may_be_null || right.may_be_null,
                          left.memories & MEMORY_GLOBAL ? left.buffer : right.buffer};
    if (left.memories & right.memories & MEMORY_GLOBAL && left.buffer != right.buffer)
        both.buffer = left.buffer == BUFFER_UNKNOWN || right.buffer == BUFFER_UNKNOWN
                          ? BUFFER_UNKNOWN
                          : BUFFER_SEVERAL;
    return both;
}

/* Keeps what the pointer's address space allows. */
static struct origin confine(struct origin origin, LLVMValueRef pointer)
{
    unsigned space = ir_space_of(pointer);
    if (space != IR_GENERIC)
        origin.memories &= space == IR_PRIVATE ? MEMORY_PRIVATE
                           : space == IR_LOCAL ? MEMORY_LOCAL
                                               : MEMORY_GLOBAL;
    if (!(origin.memories & MEMORY_GLOBAL))
        origin.buffer = 0;
    return origin;
}

enum memory origin_asked_memory(LLVMValueRef instruction)
{
    return ir_calls(instruction, "__to_global")    ? MEMORY_GLOBAL
           : ir_calls(instruction, "__to_local")   ? MEMORY_LOCAL
           : ir_calls(instruction, "__to_private") ? MEMORY_PRIVATE
                                                   : 0;
}

int origin_accessed_operand(LLVMValueRef instruction)
{
    if (ir_calls(instruction, "__gen_block_read") || ir_calls(instruction, "__gen_block_write"))
        return 0;
    return ir_pointer_operand(instruction);
}

static bool is_printf_address(LLVMValueRef integer)
{
    return ir_calls(integer, KERNEL_FIELD_FUNCTION) &&
           LLVMConstIntGetZExtValue(LLVMGetOperand(integer, 0)) == PROGRAM_FIELD_PRINTF_ADDRESS;
}

/* One step back, trusting what has been found for the operands. */
static struct origin derive(const struct origins *origins, LLVMValueRef pointer)
{
    struct origin origin = {0};
    switch (ir_opcode(pointer)) {
    case LLVMAlloca:
        return (struct origin){.memories = MEMORY_PRIVATE};
    case LLVMGetElementPtr:
    case LLVMAddrSpaceCast:
    case LLVMBitCast:
    case LLVMFreeze:
        return origin_of(origins, LLVMGetOperand(pointer, 0));
    case LLVMIntToPtr:
        return is_printf_address(LLVMGetOperand(pointer, 0))
                   ? (struct origin){.memories = MEMORY_GLOBAL, .buffer = BUFFER_PRINTF}
                   : anywhere;
    case LLVMSelect:
        return join(origin_of(origins, LLVMGetOperand(pointer, 1)),
                    origin_of(origins, LLVMGetOperand(pointer, 2)));
    case LLVMPHI:
        for (unsigned i = 0; i < LLVMCountIncoming(pointer); i++)
            origin = join(origin, origin_of(origins, LLVMGetIncomingValue(pointer, i)));
        return origin;
    default:
        if (!origin_asked_memory(pointer))
            return anywhere;
        origin = origin_of(origins, LLVMGetOperand(pointer, 0));
        origin.may_be_null = true;
        return origin;
    }
}

struct origin origin_of(const struct origins *origins, LLVMValueRef pointer)
{
    if (LLVMIsAInstruction(pointer))
        return unpack(value_map_get(&origins->found, pointer));
    if (LLVMIsAConstantExpr(pointer))
        return confine(derive(origins, pointer), pointer);
    if (!LLVMIsAArgument(pointer) && !LLVMIsAGlobalVariable(pointer))
        return (struct origin){.may_be_null = LLVMIsNull(pointer)};
    unsigned buffer =
        LLVMIsAArgument(pointer) ? kernel_argument_index(origins->kernel, pointer) : BUFFER_DATA;
    return confine((struct origin){MEMORY_LOCAL | MEMORY_GLOBAL, false, buffer}, pointer);
}

struct origins origins_find(const struct kernel *kernel)
{
    struct origins origins = {.kernel = kernel};
    struct value_list pointers = {0};
    FOR_EACH_INSTRUCTION (instruction, kernel->function)
        if (ir_has_kind(instruction, LLVMPointerTypeKind))
            value_list_add(&pointers, instruction);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < pointers.count; i++) {
            LLVMValueRef pointer = pointers.at[i];
            void *origin = pack(confine(derive(&origins, pointer), pointer));
            if (origin != value_map_get(&origins.found, pointer)) {
                value_map_set(&origins.found, pointer, origin);
                changed = true;
            }
        }
    }
    free(pointers.at);
    return origins;
}

void origins_release(struct origins *origins)
{
    free(origins->found.entries);
}
