/* Cheaper forms for the common shapes of divergent control flow, found among the gotos: a short
 * conditional part becomes predicated instructions, and a plain choice of two parts becomes if,
 * else and endif. The instructions that this makes needless become GEN_OP_ILLEGAL. */
#include "compiler/backend/machine/machine.h"

/* A goto and its join cost 16 cycles, whether or not they skip anything. */
#define PREDICATED_CYCLES 24

struct label {
    uint32_t position;
    uint32_t jumps; /* that have it as their target */
};

static bool can_be_predicated(const struct machine_instruction *instruction)
{
    if (instruction->predicated || instruction->condition || machine_is_boundary(instruction) ||
        machine_is_indexed(instruction) || instruction->writes_accumulator)
        return false;
    /* An unmasked instruction runs regardless, so it must be harmless. */
    return !instruction->no_mask ||
           (!machine_is_send(instruction) && instruction->destination.file == MACHINE_VIRTUAL);
}

/* The join that only this one goto leads to, or null. */
static struct machine_instruction *own_join(struct machine_function *function,
                                            const struct label *labels,
                                            const struct machine_instruction *jump)
{
    const struct label *label = &labels[jump->target];
    struct machine_instruction *join = &function->instructions[label->position + 1];
    return jump->opcode == GEN_OP_GOTO && join > jump && label->jumps == 1 &&
                   join->opcode == GEN_OP_JOIN
               ? join
               : NULL;
}

static bool predicate(struct machine_instruction *jump, struct machine_instruction *join,
                      const struct label *labels)
{
    unsigned cycles = 0;
    for (const struct machine_instruction *at = jump + 1; at < join - 1; at++) {
        if (at->opcode == GEN_OP_ILLEGAL ||
            (at->opcode == MACHINE_LABEL && !labels[at->target].jumps))
            continue;
        cycles += machine_issue_cycles(at);
        if (!can_be_predicated(at) || cycles > PREDICATED_CYCLES)
            return false;
    }
    for (struct machine_instruction *at = jump + 1; at < join - 1; at++) {
        if (at->no_mask || at->opcode == MACHINE_LABEL)
            continue;
        at->predicated = true;
        at->inverted = jump->inverted;
        at->flag = jump->flag;
    }
    jump->opcode = join->opcode = GEN_OP_ILLEGAL;
    return true;
}

/* Whether every jump strictly between two instructions stays there, and every jump there is one. */
static bool is_closed(const struct machine_function *function, const struct label *labels,
                      const struct machine_instruction *first,
                      const struct machine_instruction *last)
{
    int entries = 0;
    for (const struct machine_instruction *at = first + 1; at < last; at++) {
        if (at->opcode == MACHINE_LABEL)
            entries += (int)labels[at->target].jumps;
        if (!machine_has_target(at))
            continue;
        const struct machine_instruction *target =
            function->instructions + labels[at->target].position;
        if (target <= first || target >= last)
            return false;
        entries--;
    }
    return !entries;
}

/* The first part ends with a flag set to zero and a goto on it; the second starts with a join. The
 * label before that join moves up, since the `else` takes the place of both. */
static void make_choice(struct machine_function *function, struct label *labels,
                        struct machine_instruction *jump, struct machine_instruction *join)
{
    struct machine_instruction *over = join - 2, *clear = join - 3;
    if (clear <= jump || over->opcode != GEN_OP_GOTO || !over->unconditional)
        return;
    struct machine_instruction *end = own_join(function, labels, over);
    if (!end || !is_closed(function, labels, jump, over) ||
        !is_closed(function, labels, join, end - 1))
        return;
    uint32_t at_else = jump->target, after_else = function->label_count++;
    clear->opcode = GEN_OP_ILLEGAL;
    struct machine_instruction label = join[-1], otherwise = *over;
    otherwise.opcode = GEN_OP_ELSE;
    otherwise.predicated = otherwise.inverted = false;
    otherwise.flag = 0;
    otherwise.join = otherwise.target;
    join[-2] = label;
    join[-1] = otherwise;
    label.target = after_else;
    join[0] = label;
    labels[at_else] = (struct label){labels[at_else].position - 1, 0};
    labels[after_else] = (struct label){join - function->instructions, 0};
    labels[otherwise.target].jumps++;
    jump->opcode = GEN_OP_IF;
    jump->join = after_else;
    jump->target = otherwise.target;
    end->opcode = GEN_OP_ENDIF;
}

void machine_shape_branches(struct machine_function *function)
{
    struct label *labels = ALLOCATE(function->context, struct label, 2 * function->label_count);
    MACHINE_FOR_INSTRUCTIONS (instruction, function) {
        if (instruction->opcode == MACHINE_LABEL)
            labels[instruction->target].position = instruction - function->instructions;
        else if (machine_has_target(instruction))
            labels[instruction->target].jumps++;
    }
    for (uint32_t at = function->count; at--;) {
        struct machine_instruction *jump = &function->instructions[at];
        struct machine_instruction *join = jump->opcode == GEN_OP_GOTO && !jump->unconditional
                                               ? own_join(function, labels, jump)
                                               : NULL;
        if (join && predicate(jump, join, labels))
            labels[jump->target].jumps = 0;
        else if (join)
            make_choice(function, labels, jump, join);
    }
    context_release(function->context, labels);
}
