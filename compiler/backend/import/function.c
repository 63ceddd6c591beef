/* Walks an LLVM function in the final block order, so that a value is met before its uses, phis
 * apart. Booleans do not pass through phis: they are widened to words on the way. */
#include "compiler/backend/import/import.h"

#include "compiler/backend/intrinsics.h"

#include <stdlib.h>
#include <string.h>

void **import_slot(struct importer *importer, const void *key)
{
    size_t at = (size_t)(((uintptr_t)key >> 4) * 0x9e3779b97f4a7c15u >> 32);
    for (;; at++) {
        struct import_entry *entry = &importer->entries[at & importer->entry_mask];
        if (!entry->key || entry->key == key) {
            entry->key = key;
            return &entry->value;
        }
    }
}

void import_refuse(struct importer *importer, const char *reason)
{
    char *text = LLVMPrintValueToString(importer->instruction);
    const char *kept = obstack_copy0(&importer->context->arena, text, strlen(text));
    LLVMDisposeMessage(text);
    context_fail(importer->context, "the back end does not accept %s: %s", reason,
                 kept + strspn(kept, " "));
}

enum ir_type import_type(struct importer *importer, LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMVoidTypeKind:
        return IR_VOID;
    case LLVMHalfTypeKind:
        return IR_F16;
    case LLVMFloatTypeKind:
        return IR_F32;
    case LLVMDoubleTypeKind:
        return IR_F64;
    case LLVMPointerTypeKind: {
        unsigned space = LLVMGetPointerAddressSpace(type);
        return space == GEN_SPACE_GLOBAL || space == GEN_SPACE_CONSTANT ? IR_U64 : IR_U32;
    }
    case LLVMVectorTypeKind:
        return import_type(importer, LLVMGetElementType(type));
    case LLVMIntegerTypeKind: {
        unsigned bits = LLVMGetIntTypeWidth(type);
        if (bits == 1)
            return IR_BOOL;
        if (bits >= 8 && bits <= 64 && is_power_of_two(bits))
            return ir_integer_type(bits / 8, false);
        break;
    }
    default:
        break;
    }
    import_refuse(importer, "this type");
}

unsigned import_element_count(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 1;
}

static struct imported constant_bits(enum ir_type type, uint64_t bits, bool undefined)
{
    struct imported result = type == IR_U64 ? import_halves(ir_u32(bits), ir_u32(bits >> 32))
                                            : import_scalar(ir_immediate(type, bits));
    result.low.undefined = result.high.undefined = undefined;
    return result;
}

static uint64_t float_bits(LLVMValueRef constant, enum ir_type type)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(constant));
    LLVMTypeRef integer = LLVMIntTypeInContext(context, 8 * ir_size(type));
    return LLVMConstIntGetZExtValue(LLVMConstBitCast(constant, integer));
}

static struct imported import_constant(struct importer *importer, LLVMValueRef value)
{
    LLVMTypeRef llvm_type = LLVMTypeOf(value);
    enum ir_type type = import_type(importer, llvm_type);
    if (LLVMGetTypeKind(llvm_type) == LLVMVectorTypeKind && !LLVMIsAConstantExpr(value)) {
        unsigned count = LLVMGetVectorSize(llvm_type);
        struct imported *elements = ALLOCATE(importer->context, struct imported, count);
        for (unsigned i = 0; i < count; i++)
            elements[i] = import_constant(importer, LLVMGetAggregateElement(value, i));
        return (struct imported){.elements = elements};
    }
    switch (LLVMGetValueKind(value)) {
    case LLVMConstantIntValueKind:
        return constant_bits(type, LLVMConstIntGetSExtValue(value), false);
    case LLVMConstantFPValueKind:
        return constant_bits(type, float_bits(value, type), false);
    case LLVMUndefValueValueKind:
    case LLVMPoisonValueValueKind:
        return constant_bits(type, 0, true);
    case LLVMConstantPointerNullValueKind:
        return constant_bits(type, 0, false);
    default:
        if (!LLVMIsAConstantExpr(value) || LLVMGetConstOpcode(value) != LLVMIntToPtr ||
            !LLVMIsAConstantInt(LLVMGetOperand(value, 0)))
            import_refuse(importer, "this constant");
        return constant_bits(type, LLVMConstIntGetZExtValue(LLVMGetOperand(value, 0)), false);
    }
}

struct imported import_value(struct importer *importer, LLVMValueRef value)
{
    if (LLVMIsConstant(value))
        return import_constant(importer, value);
    struct imported *known = LLVMIsAInstruction(value) ? *import_slot(importer, value) : NULL;
    if (!known)
        import_refuse(importer, "this operand");
    return *known;
}

struct imported import_operand(struct importer *importer, unsigned index)
{
    return import_value(importer, LLVMGetOperand(importer->instruction, index));
}

enum ir_type import_operand_type(struct importer *importer, unsigned index)
{
    return import_type(importer, LLVMTypeOf(LLVMGetOperand(importer->instruction, index)));
}

unsigned import_constant_operand(struct importer *importer, unsigned index)
{
    LLVMValueRef operand = LLVMGetOperand(importer->instruction, index);
    if (!LLVMIsAConstantInt(operand))
        import_refuse(importer, "a variable in place of a constant");
    return (unsigned)LLVMConstIntGetZExtValue(operand);
}

static struct imported import_call(struct importer *importer)
{
    size_t length;
    const char *name = LLVMGetValueName2(LLVMGetCalledValue(importer->instruction), &length);
    if (!strncmp(name, "llvm.", 5))
        return import_llvm_call(importer, name + 5);
    length = strcspn(name, ".");
    if (!strncmp(name, "_Z", 2)) {
        char *identifier;
        length = strtoul(name + 2, &identifier, 10);
        name = identifier;
    }
    if (strncmp(name, "__gen_", 6) != 0)
        import_refuse(importer, "this call");
    return import_gen_call(importer, name + 6, length - 6);
}

static struct imported import_element_access(struct importer *importer, bool inserts)
{
    struct imported vector = import_operand(importer, 0);
    unsigned count = import_element_count(LLVMTypeOf(LLVMGetOperand(importer->instruction, 0)));
    unsigned index = import_constant_operand(importer, inserts ? 2 : 1) % count;
    const struct imported *elements = vector.elements ? vector.elements : &vector;
    if (!inserts)
        return elements[index];
    struct imported *copy = ALLOCATE(importer->context, struct imported, count);
    memcpy(copy, elements, count * sizeof *copy);
    copy[index] = import_operand(importer, 1);
    return (struct imported){.elements = copy};
}

static struct imported import_cast(struct importer *importer, LLVMOpcode opcode, enum ir_type to)
{
    enum ir_type from = import_operand_type(importer, 0);
    struct imported a = import_operand(importer, 0);
    if (a.elements)
        import_refuse(importer, "a vector here");
    if (opcode == LLVMBitCast || to == from)
        return import_bit_cast(importer, to, from, a);
    bool from_signed = opcode == LLVMSExt || opcode == LLVMSIToFP;
    if (from == IR_BOOL) {
        struct imported one = constant_bits(IR_U32, from_signed ? UINT32_MAX : 1, false);
        struct imported zero = constant_bits(IR_U32, 0, false);
        if (ir_is_float(to)) {
            one = import_conversion(importer, to, IR_S32, one);
            zero = constant_bits(to, 0, false);
            return import_select(importer, to, a.low, one, zero);
        }
        a = import_select(importer, IR_U32, a.low, one, zero);
        from = IR_U32;
    }
    return import_conversion(importer, to + (opcode == LLVMFPToSI && to != IR_BOOL),
                             from + from_signed, a);
}

static struct imported import_phi(struct importer *importer, enum ir_type type)
{
    struct ir_builder *builder = &importer->builder;
    struct ir_builder top = {importer->function, builder->block, builder->block->first,
                             builder->origin};
    unsigned count = builder->block->predecessor_count;
    enum ir_type part = type == IR_U64 ? IR_U32 : type == IR_BOOL ? IR_U16 : type;
    struct imported phi = import_scalar(ir_result(ir_create(&top, IR_PHI, part, count, NULL)));
    if (type == IR_U64)
        phi.high = ir_result(ir_create(&top, IR_PHI, part, count, NULL));
    if (type == IR_BOOL)
        phi.low = ir_compare(builder, IR_NOT_EQUAL, phi.low, ir_immediate(part, 0));
    return phi;
}

static bool is_address(LLVMValueRef value)
{
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        if (LLVMIsAIntToPtrInst(LLVMGetUser(use)))
            return true;
    }
    return false;
}

/* An address at a small, constant distance from another, so that both are needed whole. */
static bool is_displacement(LLVMValueRef sum)
{
    LLVMValueRef base = LLVMGetOperand(sum, 0), distance = LLVMGetOperand(sum, 1);
    return LLVMIsAConstantInt(distance) && LLVMIsAInstruction(base) &&
           LLVMConstIntGetSExtValue(distance) == (int32_t)LLVMConstIntGetSExtValue(distance) &&
           is_address(sum) && is_address(base);
}

static struct imported import_scalar_operation(struct importer *importer, LLVMOpcode opcode)
{
    LLVMValueRef instruction = importer->instruction;
    if (LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMVectorTypeKind)
        import_refuse(importer, "a vector here");
    enum ir_type type = import_type(importer, LLVMTypeOf(instruction));
    switch (opcode) {
    case LLVMPHI:
        return import_phi(importer, type);
    case LLVMSelect:
        return import_select(importer, type, import_operand(importer, 0).low,
                             import_operand(importer, 1), import_operand(importer, 2));
    case LLVMICmp:
        return import_scalar(import_integer_comparison(
            importer, LLVMGetICmpPredicate(instruction), import_operand_type(importer, 0),
            import_operand(importer, 0), import_operand(importer, 1)));
    case LLVMFCmp:
        return import_scalar(import_float_comparison(importer, LLVMGetFCmpPredicate(instruction),
                                                     import_operand(importer, 0).low,
                                                     import_operand(importer, 1).low));
    case LLVMFNeg:
        return import_scalar(
            ir_unary(&importer->builder, IR_MOVE, ir_negate(import_operand(importer, 0).low)));
    default:
        if (LLVMIsACastInst(instruction))
            return import_cast(importer, opcode, type);
        if (!LLVMIsABinaryOperator(instruction))
            import_refuse(importer, "this instruction");
        if (opcode == LLVMAdd && type == IR_U64 && is_displacement(instruction))
            return import_wide_offset(&importer->builder, import_operand(importer, 0),
                                      import_operand(importer, 1).low);
        return import_binary(importer, opcode, type, import_operand(importer, 0),
                             import_operand(importer, 1));
    }
}

static struct imported import_instruction(struct importer *importer)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(importer->instruction);
    switch (opcode) {
    case LLVMBr:
        if (importer->builder.block->successor_count == 2) {
            struct imported condition =
                import_value(importer, LLVMGetCondition(importer->instruction));
            IR_EMIT(&importer->builder, IR_BRANCH, IR_VOID, condition.low);
        }
        return (struct imported){0};
    case LLVMRet:
    case LLVMUnreachable:
        return (struct imported){0};
    case LLVMFreeze: {
        struct imported frozen = import_operand(importer, 0);
        frozen.low.undefined = frozen.high.undefined = false;
        return frozen;
    }
    case LLVMCall:
        return import_call(importer);
    case LLVMLoad:
        return import_load(importer);
    case LLVMStore:
        import_store(importer);
        return (struct imported){0};
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        return import_atomic(importer);
    case LLVMExtractValue:
        return import_operand(importer, 0).elements[LLVMGetIndices(importer->instruction)[0]];
    case LLVMExtractElement:
    case LLVMInsertElement:
        return import_element_access(importer, opcode == LLVMInsertElement);
    default:
        return import_scalar_operation(importer, opcode);
    }
}

/* `edges` gives each predecessor's position in the phi's block, by the index of the block that
 * LLVM knows. */
static void complete_phi(struct importer *importer, const unsigned *edges)
{
    LLVMValueRef source = importer->instruction;
    const struct imported *phi = *import_slot(importer, source);
    bool is_boolean = phi->low.type == IR_BOOL;
    struct ir_instruction *low = is_boolean ? phi->low.value->sources[0].value : phi->low.value;
    for (unsigned i = 0; i < LLVMCountIncoming(source); i++) {
        struct ir_block *from = *import_slot(importer, LLVMGetIncomingBlock(source, i));
        if (!from)
            continue;
        struct imported value = import_value(importer, LLVMGetIncomingValue(source, i));
        if (is_boolean) {
            struct ir_builder builder = ir_at_end(importer->function, from);
            value.low = ir_select(&builder, value.low, ir_immediate(IR_U16, UINT16_MAX),
                                  ir_immediate(IR_U16, 0));
        }
        low->sources[edges[from->index]] = value.low;
        if (phi->high.is_value)
            phi->high.value->sources[edges[from->index]] = value.high;
    }
}

static void complete_phis(struct importer *importer)
{
    struct ir_function *function = importer->function;
    unsigned *edges = ALLOCATE(importer->context, unsigned, function->block_count);
    IR_FOR_BLOCKS (block, function) {
        if (!importer->origins[block->index])
            continue;
        for (unsigned i = 0; i < block->predecessor_count; i++) {
            struct ir_block *from = block->predecessors[i];
            edges[(importer->origins[from->index] ? from : from->predecessors[0])->index] = i;
        }
        for (importer->instruction = LLVMGetFirstInstruction(importer->origins[block->index]);
             LLVMIsAPHINode(importer->instruction);
             importer->instruction = LLVMGetNextInstruction(importer->instruction))
            complete_phi(importer, edges);
    }
}

static void allocate_entries(struct importer *importer, LLVMValueRef source)
{
    size_t count = 0;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(source); block;
         block = LLVMGetNextBasicBlock(block), count++) {
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            count++;
    }
    importer->entry_mask = (2u << log2_of(count + count / 2)) - 1;
    importer->entries = ALLOCATE(importer->context, struct import_entry, importer->entry_mask + 1);
}

struct ir_function *import_function(struct context *context, LLVMValueRef source,
                                    unsigned simd_width, enum import_private home)
{
    static const char invariant[] = "invariant.load";
    struct ir_function *function = ALLOCATE(context, struct ir_function, 1);
    *function = (struct ir_function){.context = context, .simd_width = simd_width};
    if (home == IMPORT_PRIVATE_IN_REGISTERS)
        function->private_register_bytes = roundup(context->options->private_bytes, 4) * simd_width;
    struct importer importer = {
        .context = context,
        .function = function,
        .invariant_kind = LLVMGetMDKindIDInContext(LLVMGetTypeContext(LLVMTypeOf(source)),
                                                   invariant, sizeof invariant - 1),
    };
    allocate_entries(&importer, source);
    import_blocks(&importer, source);
    IR_FOR_BLOCKS (block, function) {
        if (!importer.origins[block->index])
            continue;
        importer.builder = (struct ir_builder){.function = function, .block = block};
        for (importer.instruction = LLVMGetFirstInstruction(importer.origins[block->index]);
             importer.instruction;
             importer.instruction = LLVMGetNextInstruction(importer.instruction)) {
            struct imported *value = ALLOCATE(context, struct imported, 1);
            importer.builder.origin = importer.instruction;
            *value = import_instruction(&importer);
            *import_slot(&importer, importer.instruction) = value;
        }
    }
    complete_phis(&importer);
    return function;
}
