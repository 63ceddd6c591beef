/* Removes what selection leaves over: writes to registers that nothing reads (mostly the homes of
 * booleans), jumps to the next instruction, a join right before another, and unused labels. */
#include "compiler/backend/machine/machine.h"

#define REMOVED GEN_OP_ILLEGAL

static void remove_unread(struct machine_function *function)
{
    uint32_t *reads = ALLOCATE(function->context, uint32_t, function->register_count);
    MACHINE_FOR_INSTRUCTIONS (instruction, function) {
        for (unsigned i = 0; i < 3; i++) {
            if (instruction->sources[i].file == MACHINE_VIRTUAL)
                reads[instruction->sources[i].number]++;
        }
    }
    for (uint32_t at = function->count; at--;) {
        struct machine_instruction *instruction = &function->instructions[at];
        struct machine_operand *destination = &instruction->destination;
        if (destination->file != MACHINE_VIRTUAL || reads[destination->number] ||
            machine_is_send(instruction) || instruction->writes_accumulator)
            continue;
        if (machine_sets_flag(instruction)) {
            *destination = machine_null(destination->type);
            continue;
        }
        instruction->opcode = REMOVED;
        for (unsigned i = 0; i < 3; i++) {
            if (instruction->sources[i].file == MACHINE_VIRTUAL)
                reads[instruction->sources[i].number]--;
        }
    }
    context_release(function->context, reads);
}

static void remove_idle_jumps(struct machine_function *function)
{
    /* Labels with the same run have no instruction between them. */
    uint32_t *runs = ALLOCATE(function->context, uint32_t, function->label_count), run = 1;
    bool join_follows = false;
    for (uint32_t at = function->count; at--;) {
        struct machine_instruction *instruction = &function->instructions[at];
        if (instruction->opcode == MACHINE_LABEL) {
            runs[instruction->target] = run;
            continue;
        }
        bool jumps = instruction->opcode == GEN_OP_JMPI || instruction->opcode == GEN_OP_GOTO;
        if ((jumps && runs[instruction->target] == run) ||
            (instruction->opcode == GEN_OP_JOIN && join_follows))
            instruction->opcode = REMOVED;
        if (instruction->opcode != REMOVED) {
            run++;
            join_follows = instruction->opcode == GEN_OP_JOIN;
        }
    }
}

void machine_tidy(struct machine_function *function)
{
    remove_unread(function);
    if (!context_debugs("no-", "branches"))
        machine_shape_branches(function);
    remove_idle_jumps(function);
    bool *used = ALLOCATE(function->context, bool, function->label_count);
    MACHINE_FOR_INSTRUCTIONS (instruction, function) {
        if (!machine_is_jump(instruction))
            continue;
        used[instruction->target] |= machine_has_target(instruction);
        if (instruction->join != MACHINE_NEXT)
            used[instruction->join] = true;
    }
    uint32_t kept = 0;
    MACHINE_FOR_INSTRUCTIONS (instruction, function) {
        if (instruction->opcode == MACHINE_LABEL ? used[instruction->target]
                                                 : instruction->opcode != REMOVED)
            function->instructions[kept++] = *instruction;
    }
    function->count = kept;
    context_release(function->context, used);
}
