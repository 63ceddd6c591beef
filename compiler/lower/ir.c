/* Ways to read and rewrite LLVM IR that its C interface lacks. */
#include "compiler/lower/ir.h"

#include <llvm-c/Error.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_CALL_ARGUMENTS 8

struct ir ir_open(LLVMModuleRef module)
{
    LLVMContextRef context = LLVMGetModuleContext(module);
    return (struct ir){
        .context = context,
        .module = module,
        .builder = LLVMCreateBuilderInContext(context),
        .i1 = LLVMInt1TypeInContext(context),
        .i8 = LLVMInt8TypeInContext(context),
        .i32 = LLVMInt32TypeInContext(context),
        .i64 = LLVMInt64TypeInContext(context),
    };
}

void ir_close(struct ir *ir)
{
    LLVMDisposeBuilder(ir->builder);
    LLVMDisposeModule(ir->module);
}

void ir_run(const struct ir *ir, const char *pipeline)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(ir->module, pipeline, NULL, options);
    if (error) {
        fprintf(stderr, "%s\n", LLVMGetErrorMessage(error));
        abort();
    }
    LLVMDisposePassBuilderOptions(options);
}

void ir_extend_layout(const struct ir *ir, const char *more)
{
    char layout[256];
    snprintf(layout, sizeof layout, "%s%s", LLVMGetDataLayoutStr(ir->module), more);
    LLVMSetDataLayout(ir->module, layout);
}

LLVMValueRef ir_first(LLVMValueRef function)
{
    LLVMBasicBlockRef entry = LLVMGetFirstBasicBlock(function);
    return entry ? LLVMGetFirstInstruction(entry) : NULL;
}

LLVMValueRef ir_next(LLVMValueRef instruction)
{
    LLVMValueRef next = LLVMGetNextInstruction(instruction);
    if (next)
        return next;
    LLVMBasicBlockRef block = LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction));
    return block ? LLVMGetFirstInstruction(block) : NULL;
}

LLVMValueRef ir_after_phis(LLVMValueRef instruction)
{
    while (LLVMIsAPHINode(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    return instruction;
}

const char *ir_name(LLVMValueRef value)
{
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

bool ir_is_kernel(LLVMValueRef function)
{
    return LLVMGetFunctionCallConv(function) == LLVMSPIRKERNELCallConv &&
           !LLVMIsDeclaration(function);
}

LLVMOpcode ir_opcode(LLVMValueRef value)
{
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

bool ir_has_kind(LLVMValueRef value, LLVMTypeKind kind)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == kind;
}

bool ir_is_constant(LLVMValueRef value, uint64_t *integer)
{
    if (!LLVMIsAConstantInt(value) || LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 64)
        return false;
    *integer = LLVMConstIntGetZExtValue(value);
    return true;
}

unsigned ir_space_of(LLVMValueRef pointer)
{
    return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
}

int ir_pointer_operand(LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        return 0;
    case LLVMStore:
        return 1;
    default:
        return -1;
    }
}

LLVMTypeRef ir_accessed_type(LLVMValueRef access)
{
    return LLVMTypeOf(LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : access);
}

bool ir_is_ordered(LLVMValueRef access)
{
    return !(LLVMIsALoadInst(access) || LLVMIsAStoreInst(access)) || LLVMGetVolatile(access) ||
           LLVMGetOrdering(access) != LLVMAtomicOrderingNotAtomic;
}

LLVMValueRef ir_callee(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
}

const char *ir_plain_name(LLVMValueRef function, size_t *length)
{
    const char *name = LLVMGetValueName2(function, length);
    if (*length < 3 || name[0] != '_' || name[1] != 'Z')
        return name;
    char *start;
    size_t stated = strtoul(name + 2, &start, 10);
    if (stated == 0 || stated > *length - (size_t)(start - name))
        return name;
    *length = stated;
    return start;
}

bool ir_is_named(LLVMValueRef function, const char *name)
{
    size_t length, wanted = strlen(name);
    const char *plain = ir_plain_name(function, &length);
    return length >= wanted && memcmp(plain, name, wanted) == 0 &&
           (length == wanted || plain[wanted] == '.');
}

bool ir_calls(LLVMValueRef instruction, const char *name)
{
    LLVMValueRef callee = ir_callee(instruction);
    return callee && ir_is_named(callee, name);
}

bool ir_may_touch_memory(LLVMValueRef instruction)
{
    LLVMValueRef callee = ir_callee(instruction);
    return callee && !ir_has_attribute(callee, "memory");
}

uint64_t ir_size_of(const struct ir *ir, LLVMTypeRef type)
{
    return LLVMABISizeOfType(LLVMGetModuleDataLayout(ir->module), type);
}

unsigned ir_bits_of(const struct ir *ir, LLVMTypeRef type)
{
    return LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(ir->module), type);
}

unsigned ir_alignment_of(const struct ir *ir, LLVMValueRef variable, LLVMTypeRef type)
{
    unsigned stated = variable ? LLVMGetAlignment(variable) : 0;
    return stated ? stated : LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(ir->module), type);
}

uint64_t ir_align(uint64_t size, uint64_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

unsigned ir_alignment_at(unsigned alignment, uint64_t offset)
{
    uint64_t both = alignment | offset;
    return both & -both;
}

unsigned ir_member_count(LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMStructTypeKind:
        return LLVMCountStructElementTypes(type);
    case LLVMArrayTypeKind:
        return LLVMGetArrayLength2(type);
    case LLVMVectorTypeKind:
        return LLVMGetVectorSize(type);
    default:
        return 0;
    }
}

LLVMTypeRef ir_member_type(LLVMTypeRef type, unsigned index)
{
    return LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMStructGetTypeAtIndex(type, index)
                                                       : LLVMGetElementType(type);
}

uint64_t ir_member_offset(const struct ir *ir, LLVMTypeRef type, unsigned index)
{
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
        return LLVMOffsetOfElement(LLVMGetModuleDataLayout(ir->module), type, index);
    return index * ir_size_of(ir, LLVMGetElementType(type));
}

uint64_t ir_index_stride(const struct ir *ir, LLVMValueRef element_pointer, unsigned operand,
                         LLVMTypeRef *type, uint64_t *offset)
{
    LLVMValueRef index = LLVMGetOperand(element_pointer, operand);
    if (operand > 1 && LLVMGetTypeKind(*type) == LLVMStructTypeKind) {
        unsigned member = LLVMConstIntGetZExtValue(index);
        *offset += ir_member_offset(ir, *type, member);
        *type = ir_member_type(*type, member);
        return 0;
    }
    *type = operand == 1 ? LLVMGetGEPSourceElementType(element_pointer) : LLVMGetElementType(*type);
    if (!LLVMIsAConstantInt(index))
        return ir_size_of(ir, *type);
    *offset += ir_size_of(ir, *type) * (uint64_t)LLVMConstIntGetSExtValue(index);
    return 0;
}

LLVMValueRef ir_i32(const struct ir *ir, uint64_t value)
{
    return LLVMConstInt(ir->i32, (uint32_t)value, false);
}

LLVMValueRef ir_like(LLVMValueRef like, uint64_t value)
{
    unsigned bits = LLVMGetIntTypeWidth(LLVMTypeOf(like));
    return LLVMConstInt(LLVMTypeOf(like), bits < 64 ? value & ((1ull << bits) - 1) : value, false);
}

LLVMTypeRef ir_integer(const struct ir *ir, unsigned bits)
{
    return LLVMIntTypeInContext(ir->context, bits);
}

void ir_before(const struct ir *ir, LLVMValueRef instruction)
{
    LLVMPositionBuilderBefore(ir->builder, instruction);
}

void ir_before_end(const struct ir *ir, LLVMBasicBlockRef block)
{
    ir_before(ir, LLVMGetBasicBlockTerminator(block));
}

void ir_replace(LLVMValueRef instruction, LLVMValueRef value)
{
    if (value)
        LLVMReplaceAllUsesWith(instruction, value);
    LLVMInstructionEraseFromParent(instruction);
}

LLVMValueRef ir_copy_flags(LLVMValueRef to, LLVMValueRef from)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(from);
    if (LLVMGetInstructionOpcode(to) != opcode)
        return to;
    if (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul || opcode == LLVMShl) {
        LLVMSetNSW(to, LLVMGetNSW(from));
        LLVMSetNUW(to, LLVMGetNUW(from));
    } else if (opcode == LLVMOr) {
        LLVMSetIsDisjoint(to, LLVMGetIsDisjoint(from));
    } else if (opcode == LLVMZExt) {
        LLVMSetNNeg(to, LLVMGetNNeg(from));
    } else if (LLVMCanValueUseFastMathFlags(from) && LLVMCanValueUseFastMathFlags(to)) {
        LLVMSetFastMathFlags(to, LLVMGetFastMathFlags(from));
    }
    return to;
}

LLVMValueRef ir_element_of(const struct ir *ir, LLVMValueRef vector, unsigned index)
{
    if (!ir_has_kind(vector, LLVMVectorTypeKind))
        return vector;
    uint64_t inserted;
    while (LLVMIsAInsertElementInst(vector) &&
           ir_is_constant(LLVMGetOperand(vector, 2), &inserted)) {
        if (inserted == index)
            return LLVMGetOperand(vector, 1);
        vector = LLVMGetOperand(vector, 0);
    }
    return LLVMBuildExtractElement(ir->builder, vector, ir_i32(ir, index), "");
}

LLVMValueRef ir_move_bits(const struct ir *ir, LLVMValueRef scalar, int distance, unsigned width)
{
    LLVMTypeRef own = ir_integer(ir, ir_bits_of(ir, LLVMTypeOf(scalar)));
    LLVMValueRef bits = LLVMBuildBitCast(ir->builder, scalar, own, "");
    if (distance < 0)
        bits = LLVMBuildLShr(ir->builder, bits, ir_like(bits, -distance), "");
    bits = LLVMBuildIntCast2(ir->builder, bits, ir_integer(ir, width), false, "");
    return distance > 0 ? LLVMBuildShl(ir->builder, bits, ir_like(bits, distance), "") : bits;
}

LLVMValueRef ir_call(const struct ir *ir, const char *name, LLVMTypeRef result, unsigned count,
                     LLVMValueRef *arguments)
{
    LLVMTypeRef parameters[MAX_CALL_ARGUMENTS];
    for (unsigned i = 0; i < count; i++)
        parameters[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type = LLVMFunctionType(result, parameters, count, false);
    LLVMValueRef function = LLVMGetNamedFunction(ir->module, name);
    if (!function) {
        function = LLVMAddFunction(ir->module, name, type);
        if (!LLVMGetIntrinsicID(function))
            LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv);
    }
    LLVMValueRef call = LLVMBuildCall2(ir->builder, type, function, arguments, count, "");
    LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
    return call;
}

LLVMValueRef ir_call_overload(const struct ir *ir, const char *stem, LLVMTypeRef result,
                              unsigned count, LLVMValueRef *arguments)
{
    char name[64];
    snprintf(name, sizeof name, "%s.%c%u", stem,
             LLVMGetTypeKind(result) == LLVMIntegerTypeKind ? 'i' : 'f', ir_bits_of(ir, result));
    return ir_call(ir, name, result, count, arguments);
}

LLVMValueRef ir_redeclare(const struct ir *ir, LLVMValueRef call)
{
    LLVMValueRef arguments[MAX_CALL_ARGUMENTS] = {0}, old = ir_callee(call);
    unsigned count = LLVMGetNumArgOperands(call);
    for (unsigned i = 0; i < count; i++)
        arguments[i] = LLVMGetOperand(call, i);
    size_t length;
    const char *stem = ir_plain_name(old, &length);
    char name[128];
    snprintf(name, sizeof name, "%.*s.%zu.%u", (int)length, stem, (size_t)(uintptr_t)old,
             ir_space_of(arguments[0]));

    LLVMBasicBlockRef block = LLVMGetInstructionParent(call);
    ir_before(ir, call);
    LLVMValueRef fresh = ir_call(ir, name, LLVMTypeOf(call), count, arguments);
    ir_add_attribute(ir, ir_callee(fresh), "convergent", 0);
    ir_replace(call, ir_has_kind(call, LLVMVoidTypeKind) ? NULL : fresh);
    LLVMPositionBuilderAtEnd(ir->builder, block);
    return fresh;
}

LLVMValueRef ir_byte_pointer(const struct ir *ir, LLVMValueRef pointer, LLVMValueRef offset)
{
    if (LLVMIsNull(offset))
        return pointer;
    if (ir_opcode(pointer) != LLVMIntToPtr || !ir->pointers_lowered)
        return LLVMBuildGEP2(ir->builder, ir->i8, pointer, &offset, 1, "");

    LLVMValueRef address = LLVMGetOperand(pointer, 0);
    offset = LLVMBuildIntCast2(ir->builder, offset, LLVMTypeOf(address), true, "");
    return LLVMBuildIntToPtr(ir->builder, LLVMBuildAdd(ir->builder, address, offset, ""),
                             LLVMTypeOf(pointer), "");
}

LLVMValueRef ir_load(const struct ir *ir, LLVMTypeRef type, LLVMValueRef pointer,
                     unsigned alignment)
{
    LLVMValueRef load = LLVMBuildLoad2(ir->builder, type, pointer, "");
    LLVMSetAlignment(load, alignment);
    return load;
}

LLVMValueRef ir_store(const struct ir *ir, LLVMValueRef value, LLVMValueRef pointer,
                      unsigned alignment)
{
    LLVMValueRef store = LLVMBuildStore(ir->builder, value, pointer);
    LLVMSetAlignment(store, alignment);
    return store;
}

static LLVMValueRef pointer_into(const struct ir *ir, LLVMValueRef access, uint64_t offset)
{
    LLVMValueRef pointer = LLVMGetOperand(access, ir_pointer_operand(access));
    if (ir->pointers_lowered && offset && ir_opcode(pointer) != LLVMIntToPtr) {
        bool wide = ir_space_of(pointer) == IR_GLOBAL || ir_space_of(pointer) == IR_PAGED;
        return LLVMConstIntToPtr(LLVMConstInt(wide ? ir->i64 : ir->i32, offset, false),
                                 LLVMTypeOf(pointer));
    }
    return ir_byte_pointer(ir, pointer, ir_i32(ir, offset));
}

static LLVMValueRef inherit(const struct ir *ir, LLVMValueRef part, LLVMValueRef access)
{
    unsigned kinds[] = {ir_metadata_kind(ir, "invariant.load"), ir_metadata_kind(ir, "tbaa")};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        LLVMSetMetadata(part, kinds[i], LLVMGetMetadata(access, kinds[i]));
    LLVMSetVolatile(part, ir_is_ordered(access));
    return part;
}

LLVMValueRef ir_load_part(const struct ir *ir, LLVMValueRef access, LLVMTypeRef type,
                          uint64_t offset)
{
    LLVMValueRef load = ir_load(ir, type, pointer_into(ir, access, offset),
                                ir_alignment_at(LLVMGetAlignment(access), offset));
    return inherit(ir, load, access);
}

LLVMValueRef ir_store_part(const struct ir *ir, LLVMValueRef access, LLVMValueRef value,
                           uint64_t offset)
{
    LLVMValueRef store = ir_store(ir, value, pointer_into(ir, access, offset),
                                  ir_alignment_at(LLVMGetAlignment(access), offset));
    return inherit(ir, store, access);
}

LLVMBasicBlockRef ir_block_before(const struct ir *ir, LLVMValueRef instruction)
{
    return LLVMInsertBasicBlockInContext(ir->context, LLVMGetInstructionParent(instruction), "");
}

void ir_split_before(const struct ir *ir, LLVMValueRef instruction)
{
    /* The tail keeps the block's identity, so the phis of its successors stay right. */
    LLVMBasicBlockRef tail = LLVMGetInstructionParent(instruction);
    LLVMBasicBlockRef head = ir_block_before(ir, instruction);
    for (LLVMUseRef use; (use = LLVMGetFirstUse(LLVMBasicBlockAsValue(tail)));) {
        LLVMValueRef branch = LLVMGetUser(use);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
            if (LLVMGetSuccessor(branch, i) == tail)
                LLVMSetSuccessor(branch, i, head);
    }
    LLVMPositionBuilderAtEnd(ir->builder, head);
    for (LLVMValueRef first; (first = LLVMGetFirstInstruction(tail)) != instruction;) {
        LLVMInstructionRemoveFromParent(first);
        LLVMInsertIntoBuilder(ir->builder, first);
    }
}

void ir_add_incoming(LLVMValueRef phi, LLVMValueRef value, LLVMBasicBlockRef block)
{
    LLVMAddIncoming(phi, &value, &block, 1);
}

unsigned ir_attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

void ir_add_attribute(const struct ir *ir, LLVMValueRef function, const char *name, uint64_t value)
{
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(ir->context, ir_attribute_kind(name), value));
}

void ir_remove_attribute(LLVMValueRef function, const char *name)
{
    unsigned kind = ir_attribute_kind(name);
    LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, kind);
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
        if (LLVMIsACallInst(LLVMGetUser(use)))
            LLVMRemoveCallSiteEnumAttribute(LLVMGetUser(use), LLVMAttributeFunctionIndex, kind);
}

bool ir_has_attribute(LLVMValueRef function, const char *name)
{
    return LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                       ir_attribute_kind(name));
}

unsigned ir_metadata_kind(const struct ir *ir, const char *name)
{
    return LLVMGetMDKindIDInContext(ir->context, name, strlen(name));
}

LLVMValueRef ir_set_range(const struct ir *ir, LLVMValueRef call, uint64_t low, uint64_t high)
{
    if (!LLVMIsACallInst(call))
        return call;
    LLVMMetadataRef ends[] = {LLVMValueAsMetadata(ir_like(call, low)),
                              LLVMValueAsMetadata(ir_like(call, high + 1))};
    LLVMSetMetadata(call, ir_metadata_kind(ir, "range"),
                    LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, ends, 2)));
    return call;
}
