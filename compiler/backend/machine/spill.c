/* Moves virtual registers to scratch until the pressure fits.
 *
 * A sweep finds the places where too much is live and picks, each time, the register that frees
 * the most room for the longest time per message. Each run of nearby mentions of it then uses one
 * short-lived temporary, filled before the run and stored after its last write. Whole registers are
 * moved without a mask, so lanes that a write leaves alone keep what the fill brought. A temporary
 * can be spilled in its turn, with shorter runs. A scalar constant is loaded again instead. */
#include "compiler/backend/machine/machine.h"

#define MESSAGE_REGISTERS 4
#define MAX_SPILL_DEPTH 2

struct candidate {
    float cost;
    uint32_t writes, last_mention;
    uint32_t next_starting;
    const struct machine_instruction *constant; /* its one definition, if that loads a constant */
    bool spilled;
    uint32_t slot; /* in scratch */
    /* While rewriting: the current run. */
    uint32_t temporary, run_end, last_write;
};

struct spiller {
    struct machine_function *function;
    struct machine_function old;
    struct candidate *candidates;
    uint32_t *starting; /* by position: a list of the registers whose range starts there */
};

/* The widest gap within a run. */
static unsigned run_gap(const struct machine_register *entry)
{
    return entry->spill_depth ? 0 : 24;
}

static unsigned slot_registers(const struct machine_register *entry)
{
    return howmany(entry->bytes, GEN_REGISTER_BYTES);
}

static void weigh(struct spiller *spiller)
{
    const struct machine_function *function = spiller->function;
    const uint8_t *depths = machine_loop_depths(function);
    for (uint32_t at = 0; at < function->count; at++) {
        const struct machine_instruction *instruction = &function->instructions[at];
        MACHINE_FOR_OPERANDS (operand, instruction) {
            if (operand->file != MACHINE_VIRTUAL)
                continue;
            struct candidate *candidate = &spiller->candidates[operand->number];
            if (!candidate->cost ||
                at - candidate->last_mention > run_gap(&function->registers[operand->number]))
                candidate->cost += (float)(1u << 3 * MIN(depths[at], 8));
            candidate->last_mention = at;
            if (operand != &instruction->destination)
                continue;
            bool is_constant = !candidate->writes++ && instruction->opcode == GEN_OP_MOV &&
                               instruction->no_mask && instruction->lanes == 1 &&
                               instruction->sources[0].file == MACHINE_IMMEDIATE;
            candidate->constant = is_constant ? instruction : NULL;
        }
    }
    for (uint32_t i = function->register_count; --i;) {
        const struct machine_register *entry = &function->registers[i];
        if (entry->first <= entry->last) {
            spiller->candidates[i].next_starting = spiller->starting[entry->first];
            spiller->starting[entry->first] = i;
        }
    }
}

static bool mentions(const struct machine_instruction *instruction, uint32_t number)
{
    MACHINE_FOR_OPERANDS (operand, instruction) {
        if (operand->file == MACHINE_VIRTUAL && operand->number == number)
            return true;
    }
    return false;
}

/* Also drops the ended ranges from `live`. Returns 0 if nothing can be spilled. */
static uint32_t pick(struct spiller *spiller, uint32_t *live, uint32_t *count, uint32_t at)
{
    const struct machine_function *function = spiller->function;
    uint32_t best = 0, kept = 0;
    float best_gain = 0;
    for (uint32_t i = 0; i < *count; i++) {
        const struct machine_register *entry = &function->registers[live[i]];
        const struct candidate *candidate = &spiller->candidates[live[i]];
        if (entry->last < at || candidate->spilled || entry->spill_depth == MAX_SPILL_DEPTH)
            continue;
        live[kept++] = live[i];
        uint32_t length = entry->last - entry->first;
        float messages =
            candidate->constant ? 0.25f : howmany(slot_registers(entry), MESSAGE_REGISTERS);
        float gain = (float)entry->bytes * (float)length / (candidate->cost * messages);
        if (gain > best_gain && length > 1 && !mentions(&function->instructions[at], live[i])) {
            best = live[i];
            best_gain = gain;
        }
    }
    *count = kept;
    return best;
}

static bool choose(struct spiller *spiller, const uint32_t *pressure, unsigned limit)
{
    const struct machine_function *function = spiller->function;
    uint32_t *live = ALLOCATE(function->context, uint32_t, function->register_count);
    uint32_t *relief_ends = ALLOCATE(function->context, uint32_t, function->count);
    uint32_t count = 0, relief = 0, victim;
    bool any = false;
    for (uint32_t at = 0; at < function->count; at++) {
        for (uint32_t i = spiller->starting[at]; i; i = spiller->candidates[i].next_starting)
            live[count++] = i;
        while (pressure[at] - relief > limit && (victim = pick(spiller, live, &count, at))) {
            any = spiller->candidates[victim].spilled = true;
            relief += function->registers[victim].bytes;
            relief_ends[function->registers[victim].last] += function->registers[victim].bytes;
        }
        relief -= relief_ends[at];
    }
    return any;
}

/* A slot is used again, by a register of its size, once its owner's range has ended. */
static void assign_slots(struct spiller *spiller)
{
    struct machine_function *function = spiller->function;
    uint32_t *owners = ALLOCATE(function->context, uint32_t, function->register_count);
    uint32_t count = 0;
    for (uint32_t at = 0; at < function->count; at++) {
        for (uint32_t i = spiller->starting[at]; i; i = spiller->candidates[i].next_starting) {
            struct candidate *candidate = &spiller->candidates[i];
            if (!candidate->spilled || candidate->constant)
                continue;
            unsigned size = slot_registers(&function->registers[i]), slot = 0;
            while (slot < count && (function->registers[owners[slot]].last >= at ||
                                    slot_registers(&function->registers[owners[slot]]) != size))
                slot++;
            candidate->slot =
                slot < count ? spiller->candidates[owners[slot]].slot : function->spill_end;
            if (slot == count) {
                function->spill_end += size * GEN_REGISTER_BYTES;
                count++;
            }
            owners[slot] = i;
        }
    }
    if (function->spill_end > BACKEND_SPILL_REACH)
        context_fail(function->context, "the kernel keeps too many values alive at once");
}

static void transfer(struct machine_function *function, uint32_t number, uint32_t slot, bool stores)
{
    unsigned total = slot_registers(&function->registers[number]);
    for (unsigned done = 0, size; done < total; done += size) {
        size = 1u << log2_of(MIN(total - done, MESSAGE_REGISTERS));
        struct machine_operand data =
            machine_virtual(number, done * GEN_REGISTER_BYTES, GEN_TYPE_UD, 1);
        machine_append(
            function,
            &(struct machine_instruction){
                .opcode = stores ? GEN_OP_SENDS : GEN_OP_SEND,
                .destination = stores ? machine_null(GEN_TYPE_UD) : data,
                .sources = {machine_virtual(MACHINE_THREAD_HEADER, 0, GEN_TYPE_UD, 1),
                            stores ? data : MACHINE_NOTHING},
                .lanes = size > 1 ? 16 : 8,
                .no_mask = true,
                .function = GEN_SFID_DATA0,
                .reads = stores ? 0 : MACHINE_MEMORY_SPILLS,
                .writes = stores ? MACHINE_MEMORY_SPILLS : 0,
                .descriptor = gen_desc(GEN_DESC_HEADER, 1) | gen_desc(GEN_DESC_MESSAGE_LENGTH, 1) |
                              gen_desc(GEN_DESC_RESPONSE_LENGTH, stores ? 0 : size) |
                              gen_desc(GEN_DESC_SCRATCH, 1) |
                              gen_desc(GEN_DESC_SCRATCH_WRITE, stores) |
                              gen_desc(GEN_DESC_SCRATCH_REGISTERS, log2_of(size)) |
                              gen_desc(GEN_DESC_SCRATCH_OFFSET, slot / GEN_REGISTER_BYTES + done),
                .data_registers = stores ? size : 0,
            });
    }
}

static void start_run(struct spiller *spiller, uint32_t number, uint32_t first)
{
    struct machine_function *function = spiller->function;
    struct candidate *candidate = &spiller->candidates[number];
    const struct machine_register entry = function->registers[number];
    candidate->last_write = UINT32_MAX;
    candidate->run_end = first;
    for (uint32_t at = first; at < spiller->old.count && at - candidate->run_end <= run_gap(&entry);
         at++) {
        const struct machine_instruction *instruction = &spiller->old.instructions[at];
        if (at > first && machine_is_boundary(instruction))
            break;
        if (mentions(instruction, number))
            candidate->run_end = at;
        if (instruction->destination.file == MACHINE_VIRTUAL &&
            instruction->destination.number == number && instruction->opcode != MACHINE_UNDEFINED)
            candidate->last_write = at;
    }
    candidate->temporary = machine_new_register(
        function, candidate->constant ? entry.bytes : slot_registers(&entry) * GEN_REGISTER_BYTES);
    function->registers[candidate->temporary].spill_depth = entry.spill_depth + 1;
    if (first == entry.first && !entry.preloaded)
        return;
    if (candidate->constant)
        machine_append(function, candidate->constant)->destination.number = candidate->temporary;
    else
        transfer(function, candidate->temporary, candidate->slot, false);
}

static void rewrite(struct spiller *spiller)
{
    struct machine_function *function = spiller->function;
    spiller->old = machine_restart(function);
    for (uint32_t i = 0; i < spiller->old.register_count && function->registers[i].preloaded; i++) {
        if (spiller->candidates[i].spilled) {
            transfer(function, i, spiller->candidates[i].slot, true);
        }
    }
    for (uint32_t at = 0; at < spiller->old.count; at++) {
        struct machine_instruction instruction = spiller->old.instructions[at];
        const struct candidate *written = NULL;
        MACHINE_FOR_OPERANDS (operand, &instruction) {
            if (operand->file != MACHINE_VIRTUAL || !spiller->candidates[operand->number].spilled)
                continue;
            struct candidate *candidate = &spiller->candidates[operand->number];
            if (!candidate->temporary || at > candidate->run_end)
                start_run(spiller, operand->number, at);
            if (candidate->last_write == at && !candidate->constant)
                written = candidate;
            operand->number = candidate->temporary;
        }
        machine_append(function, &instruction);
        if (written)
            transfer(function, written->temporary, written->slot, true);
    }
    for (uint32_t i = 0; i < spiller->old.register_count && function->registers[i].preloaded; i++) {
        if (spiller->candidates[i].spilled)
            function->registers[i].spill_depth = MAX_SPILL_DEPTH;
    }
}

bool machine_spill(struct machine_function *function, unsigned limit)
{
    machine_find_ranges(function);
    if (machine_peak_pressure(function) <= limit)
        return false;
    struct spiller spiller = {
        .function = function,
        .candidates = ALLOCATE(function->context, struct candidate, function->register_count),
        .starting = ALLOCATE(function->context, uint32_t, function->count),
    };
    weigh(&spiller);
    if (!choose(&spiller, machine_pressure(function), limit))
        return false;
    assign_slots(&spiller);
    rewrite(&spiller);
    return true;
}
