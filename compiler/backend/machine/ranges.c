/* The live range of each virtual register (see machine.h), and the pressure that results. A range
 * that enters a loop lasts to its end. One that leaves a divergent loop starts with it, since the
 * lanes that have left keep their values while the others go round again. */
#include "compiler/backend/machine/machine.h"

struct loop {
    const struct loop *parent;
    uint32_t first, last;
    unsigned depth;
    bool divergent;
};

/* The innermost loop at each position. */
static const struct loop **find_loops(const struct machine_function *function)
{
    struct context *context = function->context;
    const struct loop **loops = ALLOCATE(context, const struct loop *, function->count);
    uint32_t *labels = ALLOCATE(context, uint32_t, function->label_count);
    for (uint32_t at = 0; at < function->count; at++) {
        if (function->instructions[at].opcode == MACHINE_LABEL)
            labels[function->instructions[at].target] = at;
    }
    const struct loop *current = NULL;
    for (uint32_t at = function->count; at--;) {
        const struct machine_instruction *jump = &function->instructions[at];
        while (current && current->first > at)
            current = current->parent;
        if (machine_has_target(jump) && labels[jump->target] < at) {
            struct loop *loop = ALLOCATE(context, struct loop, 1);
            *loop = (struct loop){current, labels[jump->target], at,
                                  current ? current->depth + 1 : 1, jump->closes_divergent_loop};
            current = loop;
        }
        loops[at] = current;
    }
    return loops;
}

void machine_find_ranges(struct machine_function *function)
{
    struct machine_register *registers = function->registers;
    for (uint32_t i = 0; i < function->register_count; i++) {
        registers[i].first = UINT32_MAX;
        registers[i].last = 0;
    }
    for (uint32_t at = 0; at < function->count; at++) {
        MACHINE_FOR_OPERANDS (operand, &function->instructions[at]) {
            if (operand->file != MACHINE_VIRTUAL)
                continue;
            struct machine_register *entry = &registers[operand->number];
            entry->first = MIN(entry->first, at);
            entry->last = at;
        }
    }
    registers[MACHINE_THREAD_HEADER].first = 0;
    registers[MACHINE_THREAD_HEADER].last = function->count - 1;

    const struct loop **loops = find_loops(function);
    for (struct machine_register *entry = registers; entry < registers + function->register_count;
         entry++) {
        if (entry->first > entry->last)
            continue;
        for (const struct loop *loop = loops[entry->last];
             loop && (loop->first > entry->first || entry->preloaded); loop = loop->parent)
            entry->last = loop->last;
        for (const struct loop *loop = loops[entry->first]; loop && loop->last < entry->last;
             loop = loop->parent) {
            if (loop->divergent)
                entry->first = loop->first;
        }
        if (entry->preloaded)
            entry->first = 0;
    }
    context_release(function->context, (void *)loops);
}

uint32_t *machine_pressure(const struct machine_function *function)
{
    uint32_t *pressure = ALLOCATE(function->context, uint32_t, function->count + 1);
    for (uint32_t i = 0; i < function->register_count; i++) {
        const struct machine_register *entry = &function->registers[i];
        if (entry->first <= entry->last) {
            pressure[entry->first] += entry->bytes;
            pressure[entry->last + 1] -= entry->bytes;
        }
    }
    for (uint32_t at = 1; at <= function->count; at++)
        pressure[at] += pressure[at - 1];
    return pressure;
}

uint32_t machine_peak_pressure(const struct machine_function *function)
{
    uint32_t *pressure = machine_pressure(function), peak = 0;
    for (uint32_t at = 0; at < function->count; at++)
        peak = MAX(peak, pressure[at]);
    context_release(function->context, pressure);
    return peak;
}

uint8_t *machine_loop_depths(const struct machine_function *function)
{
    uint8_t *depths = ALLOCATE(function->context, uint8_t, function->count);
    const struct loop **loops = find_loops(function);
    for (uint32_t at = 0; at < function->count; at++)
        depths[at] = loops[at] ? MIN(loops[at]->depth, UINT8_MAX) : 0;
    context_release(function->context, (void *)loops);
    return depths;
}
