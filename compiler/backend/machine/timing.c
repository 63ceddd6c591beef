/* Gen9's rates and latencies, roughly, after the figures in Mesa's brw_ir_performance.cpp. */
#include "compiler/backend/machine/machine.h"

static unsigned bytes_per_lane(struct machine_operand operand)
{
    return operand.file == MACHINE_NONE ? 0 : gen_type_size(operand.type);
}

static bool is_slow(const struct machine_instruction *instruction)
{
    const struct machine_operand *sources = instruction->sources;
    return bytes_per_lane(sources[0]) == 8 ||
           (instruction->opcode == GEN_OP_MUL && sources[1].type <= GEN_TYPE_D);
}

unsigned machine_issue_cycles(const struct machine_instruction *instruction)
{
    struct machine_operand result = instruction->destination;
    if (instruction->opcode == MACHINE_UNDEFINED)
        return 0;
    if (machine_is_send(instruction))
        return 2;
    unsigned registers =
        howmany(instruction->lanes * result.stride * bytes_per_lane(result), GEN_REGISTER_BYTES);
    if (instruction->opcode != GEN_OP_MATH)
        return registers * (is_slow(instruction) ? 4 : 2);
    return registers * (instruction->function >= GEN_MATH_INT_DIV_BOTH ? 26
                        : instruction->function >= GEN_MATH_FDIV       ? 8
                                                                       : 4);
}

unsigned machine_latency(const struct machine_instruction *instruction)
{
    if (machine_is_send(instruction))
        return instruction->function == GEN_SFID_SAMPLER ? 750 : 100;
    if (instruction->opcode == GEN_OP_MATH)
        return 24;
    bool sets_flag = machine_sets_flag(instruction) || instruction->destination.file == MACHINE_ARF;
    return 8 + 4 * is_slow(instruction) + 4 * sets_flag;
}
