/*
 * Turns pointers into integers. A pointer has three forms, each built only if something asks for
 * it: its 64-bit address, its 32-bit offset within the private memory, local memory or buffer that
 * it came from, and the address where that starts. An access whose pointer has a single known
 * origin uses the offset, and for a buffer the surface bound over it. One that may be in several
 * buffers adds the offset to the start. Afterwards a pointer is only ever the inttoptr in front of
 * an access.
 */
#include "compiler/backend/intrinsics.h"
#include "compiler/llvm/attributes.h"
#include "compiler/llvm/builder.h"
#include "compiler/llvm/types.h"
#include "compiler/llvm/values.h"
#include "compiler/lower/layout.h"
#include "compiler/lower/origins.h"
#include "compiler/lower/passes.h"

/* With every pointer gone from memory, those in front of accesses can shrink to their integers. */
#define NARROW_POINTERS "-p:32:32-p1:64:64-p5:64:64"

enum form {
    FORM_OFFSET,
    FORM_ADDRESS,
    FORM_START,
    FORMS,
};

struct pointers {
    struct kernel *kernel;
    const struct ir *ir;
    struct origins origins;
    struct layout layout;
    struct value_map forms[FORMS];
    LLVMValueRef start; /* the forms of constants and arguments go before this */
};

static LLVMValueRef form_of(struct pointers *pass, LLVMValueRef pointer, enum form form);

static LLVMTypeRef type_of(const struct pointers *pass, enum form form)
{
    return form == FORM_OFFSET ? pass->ir->i32 : pass->ir->i64;
}

static LLVMBuilderRef builder_at(const struct pointers *pass, LLVMValueRef value)
{
    ir_before(pass->ir, LLVMIsAInstruction(value) ? value : pass->start);
    return pass->ir->builder;
}

/* Rebuilds a constant integer or vector of them, which may hold addresses. */
static LLVMValueRef integer_of(struct pointers *pass, LLVMValueRef value)
{
    if (LLVMIsAConstantVector(value)) {
        LLVMValueRef vector = LLVMGetUndef(LLVMTypeOf(value));
        for (int i = 0; i < LLVMGetNumOperands(value); i++) {
            LLVMValueRef element = integer_of(pass, LLVMGetOperand(value, i));
            vector = LLVMBuildInsertElement(builder_at(pass, value), vector, element,
                                            ir_i32(pass->ir, i), "");
        }
        return vector;
    }

    if (!LLVMIsAConstantExpr(value) || !ir_has_kind(value, LLVMIntegerTypeKind))
        return value;
    LLVMValueRef first = LLVMGetOperand(value, 0);
    first = ir_opcode(value) == LLVMPtrToInt ? form_of(pass, first, FORM_ADDRESS)
                                             : integer_of(pass, first);
    if (LLVMGetNumOperands(value) == 1)
        return LLVMBuildIntCast2(builder_at(pass, value), first, LLVMTypeOf(value), false, "");
    LLVMValueRef second = integer_of(pass, LLVMGetOperand(value, 1));
    return LLVMBuildBinOp(builder_at(pass, value), ir_opcode(value), first, second, "");
}

static LLVMValueRef root_form(struct pointers *pass, LLVMValueRef root, enum form form)
{
    struct kernel *kernel = pass->kernel;
    const struct ir *ir = pass->ir;
    LLVMBuilderRef builder = builder_at(pass, pass->start);
    unsigned space = ir_space_of(root);
    LLVMValueRef offset = ir_i32(ir, 0);
    unsigned argument = LLVMIsAArgument(root) ? kernel_argument_index(kernel, root) : 0;
    if (!LLVMIsAArgument(root))
        offset = ir_i32(ir, layout_offset(kernel, &pass->layout, root));
    else if (space == IR_LOCAL)
        offset = kernel_field(kernel, ir->i32, PROGRAM_FIELD_LOCAL_OFFSET, argument, 0);
    if (form == FORM_OFFSET)
        return offset;

    LLVMValueRef base;
    if (space == IR_LOCAL || LLVMIsAAllocaInst(root)) {
        uint64_t tag = space == IR_LOCAL ? POINTER_TAG_LOCAL : POINTER_TAG_PRIVATE;
        base = LLVMConstInt(ir->i64, tag << POINTER_TAG_SHIFT, false);
    } else {
        base =
            kernel_field(kernel, ir->i64,
                         LLVMIsAArgument(root) ? PROGRAM_FIELD_ADDRESS : PROGRAM_FIELD_DATA_ADDRESS,
                         argument, 0);
    }
    return form == FORM_START
               ? base
               : LLVMBuildAdd(builder, base, LLVMBuildZExt(builder, offset, ir->i64, ""), "");
}

static LLVMValueRef element_form(struct pointers *pass, LLVMValueRef pointer, enum form form)
{
    LLVMValueRef sum = form_of(pass, LLVMGetOperand(pointer, 0), form);
    if (form == FORM_START)
        return sum;
    LLVMTypeRef type = NULL;
    uint64_t constant = 0;
    for (int i = 1; i < LLVMGetNumOperands(pointer); i++) {
        uint64_t stride = ir_index_stride(pass->ir, pointer, i, &type, &constant);
        if (!stride)
            continue;
        LLVMValueRef index = integer_of(pass, LLVMGetOperand(pointer, i));
        LLVMBuilderRef builder = builder_at(pass, pointer);
        index = LLVMBuildIntCast2(builder, index, type_of(pass, form), true, "");
        if (stride > 1)
            index = LLVMBuildMul(builder, index, ir_like(index, stride), "");
        sum = LLVMIsNull(sum) ? index : LLVMBuildAdd(builder, sum, index, "");
    }
    return constant ? LLVMBuildAdd(builder_at(pass, pointer), sum, ir_like(sum, constant), "")
                    : sum;
}

static LLVMValueRef phi_form(struct pointers *pass, LLVMValueRef pointer, enum form form)
{
    LLVMValueRef phi = LLVMBuildPhi(builder_at(pass, pointer), type_of(pass, form), "");
    value_map_set(&pass->forms[form], pointer, phi);
    for (unsigned i = 0; i < LLVMCountIncoming(pointer); i++)
        ir_add_incoming(phi, form_of(pass, LLVMGetIncomingValue(pointer, i), form),
                        LLVMGetIncomingBlock(pointer, i));
    return phi;
}

static LLVMValueRef make_form(struct pointers *pass, LLVMValueRef pointer, enum form form)
{
    LLVMValueRef first, second;
    if (LLVMIsAArgument(pointer) || LLVMIsAGlobalVariable(pointer) || LLVMIsAAllocaInst(pointer))
        return root_form(pass, pointer, form);
    if (LLVMIsUndef(pointer))
        return LLVMGetUndef(type_of(pass, form));
    switch (ir_opcode(pointer)) {
    case LLVMGetElementPtr:
        return element_form(pass, pointer, form);
    case LLVMPHI:
        return phi_form(pass, pointer, form);
    case LLVMAddrSpaceCast:
    case LLVMBitCast:
    case LLVMFreeze:
        return form_of(pass, LLVMGetOperand(pointer, 0), form);
    case LLVMSelect:
        first = form_of(pass, LLVMGetOperand(pointer, 1), form);
        second = form_of(pass, LLVMGetOperand(pointer, 2), form);
        return LLVMBuildSelect(builder_at(pass, pointer), LLVMGetOperand(pointer, 0), first, second,
                               "");
    case LLVMIntToPtr:
        if (form == FORM_OFFSET && ir_space_of(pointer) == IR_GLOBAL)
            return ir_i32(pass->ir, 0); /* the address itself serves as the start */
        first = integer_of(pass, LLVMGetOperand(pointer, 0));
        first = LLVMBuildIntCast2(builder_at(pass, pointer), first, type_of(pass, form), false, "");
        /* A copy, since the operand may be a ptrtoint that this pass erases. */
        return LLVMBuildOr(pass->ir->builder, first, ir_like(first, 0), "");
    default:
        if (!LLVMIsNull(pointer))
            kernel_fail_at(pass->kernel, "this kind of pointer is not supported", pointer);
        return LLVMConstNull(type_of(pass, form));
    }
}

static LLVMValueRef form_of(struct pointers *pass, LLVMValueRef pointer, enum form form)
{
    LLVMValueRef value = value_map_get(&pass->forms[form], pointer);
    if (!value) {
        value = make_form(pass, pointer, form);
        value_map_set(&pass->forms[form], pointer, value);
    }
    return value;
}

/* Do offsets tell apart all that a pointer of this origin may point to? */
static bool has_offsets(const struct pointers *pass, struct origin origin)
{
    if (origin.memories != MEMORY_GLOBAL)
        return origin.memories == MEMORY_LOCAL || origin.memories == MEMORY_PRIVATE;
    return origin.buffer == BUFFER_DATA ||
           (origin.buffer < pass->kernel->argument_count &&
            !(pass->kernel->settings->variant & COMPILER_VARIANT_WIDE));
}

static bool is_wide_atomic(const struct ir *ir, LLVMValueRef access)
{
    if (LLVMIsAAtomicRMWInst(access) || LLVMIsAAtomicCmpXchgInst(access))
        return ir_size_of(ir, LLVMTypeOf(LLVMGetOperand(access, 1))) == 8;
    return false;
}

static unsigned space_for(struct pointers *pass, LLVMValueRef access, LLVMValueRef pointer)
{
    struct kernel *kernel = pass->kernel;
    struct origin origin = origin_of(&pass->origins, pointer);
    if (origin.memories == MEMORY_PRIVATE || ir_space_of(pointer) == IR_PRIVATE)
        return GEN_SPACE_PRIVATE;
    if (origin.memories == MEMORY_LOCAL || ir_space_of(pointer) == IR_LOCAL)
        return GEN_SPACE_LOCAL;
    if (origin.buffer == BUFFER_UNKNOWN)
        kernel->stored.flags |= PROGRAM_KERNEL_INDIRECT;
    if (has_offsets(pass, origin) && !is_wide_atomic(pass->ir, access)) {
        int surface = origin.buffer == BUFFER_DATA
                          ? kernel_surface(kernel, PROGRAM_SURFACE_DATA, 0)
                          : kernel_surface(kernel, PROGRAM_SURFACE_BUFFER, origin.buffer);
        if (surface >= 0)
            return GEN_SPACE_SURFACE + surface;
    }
    unsigned variant = kernel->settings->variant;
    bool may_be_absent = origin.buffer == BUFFER_UNKNOWN ||
                         (variant & COMPILER_VARIANT_WIDE && origin.buffer < BUFFER_PRINTF);
    return variant & COMPILER_VARIANT_PAGED && may_be_absent ? IR_PAGED : GEN_SPACE_GLOBAL;
}

/* Offsets are cheaper to work out than addresses, and show which accesses are neighbours. */
static LLVMValueRef flat_address(struct pointers *pass, LLVMValueRef access, LLVMValueRef pointer)
{
    if (origin_of(&pass->origins, pointer).buffer == BUFFER_UNKNOWN ||
        pass->kernel->settings->variant & COMPILER_VARIANT_WIDE)
        return form_of(pass, pointer, FORM_ADDRESS);
    LLVMValueRef parts[] = {form_of(pass, pointer, FORM_START),
                            form_of(pass, pointer, FORM_OFFSET)};
    ir_before(pass->ir, access);
    return ir_call(pass->ir, "__gen_address", pass->ir->i64, 2, parts);
}

static void lower_access(struct pointers *pass, LLVMValueRef access, int operand)
{
    const struct ir *ir = pass->ir;
    LLVMValueRef pointer = LLVMGetOperand(access, operand);
    unsigned space = space_for(pass, access, pointer);
    bool is_flat = space == GEN_SPACE_GLOBAL || space == IR_PAGED;
    LLVMValueRef integer =
        is_flat ? flat_address(pass, access, pointer) : form_of(pass, pointer, FORM_OFFSET);
    LLVMSetOperand(access, operand,
                   LLVMBuildIntToPtr(builder_at(pass, access), integer,
                                     LLVMPointerTypeInContext(ir->context, space), ""));
    if (LLVMIsACallInst(access))
        ir_redeclare(ir, access);
    else if (is_flat && (LLVMIsALoadInst(access) || LLVMIsAStoreInst(access)) &&
             pass->kernel->settings->variant & COMPILER_VARIANT_UNALIGNED)
        LLVMSetAlignment(access, 1);
}

static bool share_offsets(const struct pointers *pass, LLVMValueRef left, LLVMValueRef right)
{
    struct origin first = origin_of(&pass->origins, left),
                  second = origin_of(&pass->origins, right);
    return has_offsets(pass, first) && first.memories == second.memories &&
           first.buffer == second.buffer && !first.may_be_null && !second.may_be_null;
}

static LLVMValueRef lower_comparison(struct pointers *pass, LLVMValueRef comparison)
{
    LLVMValueRef left = LLVMGetOperand(comparison, 0), right = LLVMGetOperand(comparison, 1);
    LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
    enum form form = share_offsets(pass, left, right) ? FORM_OFFSET : FORM_ADDRESS;
    /* A loop that counts down may stop just before the start of its buffer. */
    if (form == FORM_OFFSET && predicate >= LLVMIntUGT && predicate <= LLVMIntULE)
        predicate += LLVMIntSGT - LLVMIntUGT;
    left = form_of(pass, left, form);
    right = form_of(pass, right, form);
    return LLVMBuildICmp(builder_at(pass, comparison), predicate, left, right, "");
}

/* Makes loads and stores of pointers move integers. */
static void expose_stored_pointers(const struct kernel *kernel)
{
    const struct ir *ir = &kernel->ir;
    FOR_EACH_INSTRUCTION (instruction, kernel->function) {
        ir_before(ir, instruction);
        if (LLVMIsALoadInst(instruction) && ir_has_kind(instruction, LLVMPointerTypeKind))
            ir_replace(instruction,
                       LLVMBuildIntToPtr(ir->builder, ir_load_part(ir, instruction, ir->i64, 0),
                                         LLVMTypeOf(instruction), ""));
        else if (LLVMIsAStoreInst(instruction) &&
                 ir_has_kind(LLVMGetOperand(instruction, 0), LLVMPointerTypeKind))
            LLVMSetOperand(
                instruction, 0,
                LLVMBuildPtrToInt(ir->builder, LLVMGetOperand(instruction, 0), ir->i64, ""));
    }
}

static void lower_instruction(struct pointers *pass, LLVMValueRef instruction,
                              struct value_list *obsolete)
{
    if (ir_has_kind(instruction, LLVMPointerTypeKind) || ir_calls(instruction, "llvm.lifetime")) {
        value_list_add(obsolete, instruction);
        return;
    }
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
        if (LLVMIsAConstantExpr(LLVMGetOperand(instruction, i)) ||
            LLVMIsAConstantVector(LLVMGetOperand(instruction, i)))
            LLVMSetOperand(instruction, i, integer_of(pass, LLVMGetOperand(instruction, i)));

    LLVMValueRef value;
    int operand = origin_accessed_operand(instruction);
    if (operand >= 0) {
        lower_access(pass, instruction, operand);
        return;
    } else if (LLVMIsAPtrToIntInst(instruction)) {
        value = form_of(pass, LLVMGetOperand(instruction, 0), FORM_ADDRESS);
        value = LLVMBuildIntCast2(builder_at(pass, instruction), value, LLVMTypeOf(instruction),
                                  false, "");
    } else if (LLVMIsAICmpInst(instruction) &&
               ir_has_kind(LLVMGetOperand(instruction, 0), LLVMPointerTypeKind)) {
        value = lower_comparison(pass, instruction);
    } else {
        return;
    }
    LLVMReplaceAllUsesWith(instruction, value);
    value_list_add(obsolete, instruction);
}

void lower_pointers(struct kernel *kernel)
{
    const struct ir *ir = &kernel->ir;
    expose_stored_pointers(kernel);
    struct pointers pass = {kernel, ir, origins_find(kernel), layout_kernel(kernel), {{0}}, NULL};
    struct value_list original = {0}, obsolete = {0};
    FOR_EACH_INSTRUCTION (instruction, kernel->function)
        value_list_add(&original, instruction);
    ir_before(ir, ir_first(kernel->function));
    pass.start = LLVMBuildFreeze(ir->builder, LLVMGetUndef(ir->i1), "");
    value_list_add(&obsolete, pass.start);

    for (size_t i = 0; i < original.count; i++)
        lower_instruction(&pass, original.at[i], &obsolete);
    for (size_t i = 0; i < obsolete.count; i++) {
        LLVMValueRef instruction = obsolete.at[i];
        ir_replace(instruction,
                   LLVMGetFirstUse(instruction) ? LLVMGetPoison(LLVMTypeOf(instruction)) : NULL);
    }

    kernel->ir.pointers_lowered = true;
    ir_extend_layout(ir, NARROW_POINTERS);
    ir_add_attribute(ir, kernel->function, "null_pointer_is_valid", 0); /* it is offset 0 */

    free(original.at);
    free(obsolete.at);
    for (unsigned form = 0; form < FORMS; form++)
        free(pass.forms[form].entries);
    origins_release(&pass.origins);
    layout_release(&pass.layout);
}
