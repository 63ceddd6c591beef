/* Variables that start as zeros come last, so that the binary need not hold them. */
#include "compiler/lower/data.h"

#include "compiler/llvm/collections.h"
#include "compiler/llvm/types.h"
#include "compiler/llvm/values.h"
#include "program_binary.h"

#include <stdlib.h>

#define NAME_PREFIX "data."

bool data_offset_of(LLVMValueRef variable, uint32_t *offset)
{
    const char *name = ir_name(variable);
    if (strncmp(name, NAME_PREFIX, strlen(NAME_PREFIX)) != 0)
        return false;
    *offset = strtoul(name + strlen(NAME_PREFIX), NULL, 10);
    return true;
}

/* A constant as a number plus `bases` times the data's address. */
static bool evaluate(const struct ir *ir, LLVMValueRef constant, uint64_t *number, int *bases)
{
    uint32_t offset;
    uint64_t other;
    int other_bases;
    *number = 0;
    *bases = 0;
    if (LLVMIsAGlobalVariable(constant) && data_offset_of(constant, &offset)) {
        *number = offset;
        *bases = 1;
        return true;
    }
    if (LLVMIsAConstantFP(constant))
        constant = LLVMConstBitCast(constant, ir_integer(ir, ir_bits_of(ir, LLVMTypeOf(constant))));
    if (!LLVMIsAConstantExpr(constant))
        return ir_is_constant(constant, number) || LLVMIsNull(constant);
    if (!evaluate(ir, LLVMGetOperand(constant, 0), number, bases))
        return false;

    LLVMOpcode opcode = ir_opcode(constant);
    LLVMTypeRef type = NULL;
    switch (opcode) {
    case LLVMGetElementPtr:
        for (int i = 1; i < LLVMGetNumOperands(constant); i++)
            if (ir_index_stride(ir, constant, i, &type, number))
                return false;
        return true;
    case LLVMAdd:
    case LLVMSub:
        if (!evaluate(ir, LLVMGetOperand(constant, 1), &other, &other_bases))
            return false;
        *number += opcode == LLVMAdd ? other : -other;
        *bases += opcode == LLVMAdd ? other_bases : -other_bases;
        return true;
    default:
        return LLVMGetNumOperands(constant) == 1;
    }
}

static bool is_blank(LLVMValueRef constant)
{
    return LLVMIsNull(constant) || LLVMIsUndef(constant);
}

static bool store(const struct ir *ir, struct data *data, LLVMValueRef constant, uint32_t offset)
{
    LLVMTypeRef type = LLVMTypeOf(constant);
    if (is_blank(constant))
        return true;
    if (LLVMIsAConstantDataArray(constant) && LLVMIsConstantString(constant)) {
        size_t length;
        const char *text = LLVMGetAsString(constant, &length);
        memcpy(data->bytes + offset, text, length);
        return true;
    }
    unsigned count = ir_member_count(type);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef member = LLVMGetAggregateElement(constant, i);
        if (!member || !store(ir, data, member, offset + ir_member_offset(ir, type, i)))
            return false;
    }
    if (count)
        return true;

    uint64_t number, size = ir_size_of(ir, type);
    int bases;
    if (!evaluate(ir, constant, &number, &bases) || size > sizeof number ||
        (bases && (bases != 1 || size != sizeof number)))
        return false;
    memcpy(data->bytes + offset, &number, size);
    if (bases) {
        size_t next = data->relocation_count++;
        if (!(next & (next - 1)))
            data->relocations = resize(data->relocations, 2 * next + 1, sizeof *data->relocations);
        data->relocations[next] = offset;
    }
    return true;
}

static bool place(const struct ir *ir, struct data *data, bool blank, FILE *log)
{
    FOR_EACH_GLOBAL (global, ir->module) {
        if (ir_space_of(global) == IR_LOCAL || is_blank(LLVMGetInitializer(global)) != blank)
            continue;
        LLVMTypeRef type = LLVMGlobalGetValueType(global);
        uint64_t size = ir_size_of(ir, type);
        uint64_t offset = ir_align(data->size, ir_align(ir_alignment_of(ir, global, type), 4));
        if (size > PROGRAM_MAX_DATA_SIZE || offset + size > PROGRAM_MAX_DATA_SIZE) {
            fprintf(log, "error: with '%s', the program's variables pass the limit of %u bytes\n",
                    ir_name(global), PROGRAM_MAX_DATA_SIZE);
            return false;
        }
        data->size = ir_align(offset + size, 4);
        if (ir_space_of(global) == IR_GLOBAL)
            data->variable_size += size;
        char *name;
        int length = asprintf(&name, NAME_PREFIX "%u.%s", (unsigned)offset, ir_name(global));
        if (length < 0)
            abort();
        LLVMSetValueName2(global, name, length);
        free(name);
    }
    return true;
}

bool data_lay_out(const struct ir *ir, struct data *data, FILE *log)
{
    *data = (struct data){0};
    if (!place(ir, data, false, log))
        return false;
    data->stored_size = data->size;
    if (!place(ir, data, true, log))
        return false;
    data->bytes = memset(resize(NULL, data->stored_size, 1), 0, data->stored_size);
    FOR_EACH_GLOBAL (global, ir->module) {
        uint32_t offset;
        if (ir_space_of(global) != IR_LOCAL && data_offset_of(global, &offset) &&
            !store(ir, data, LLVMGetInitializer(global), offset)) {
            fprintf(log, "error: the initial value of '%s' cannot be worked out before launch\n",
                    strchr(ir_name(global) + strlen(NAME_PREFIX), '.') + 1);
            return false;
        }
    }
    return true;
}
