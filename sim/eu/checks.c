/* Strict mode for kernels: applies the instruction rules, and passes on reports and errors. */
#include "sim/eu/kernel.h"

#include <stdarg.h>
#include <stdio.h>

static void report_each(const struct eu_dispatch *dispatch, void *context, uint64_t broken,
                        uint32_t offset)
{
    for (; broken; broken &= broken - 1) {
        const struct isa_rule_text *rule = &isa_rule_texts[__builtin_ctzll(broken)];
        dispatch->ports->report(context, rule->name, rule->source, offset, rule->text);
    }
}

/* A rule that is broken while running would be so by every thread; each worker says it once. */
static void report_once(struct eu_worker *worker, uint64_t broken, uint32_t instruction)
{
    report_each(worker->dispatch, worker->context, broken & ~worker->reported,
                worker->flow->instructions[instruction].offset);
    worker->reported |= broken;
}

void eu_report(struct eu_thread *thread, uint32_t instruction, enum isa_rule rule)
{
    report_once(thread->worker, UINT64_C(1) << rule, instruction);
}

static struct isa_target target_of(const struct eu_dispatch *dispatch)
{
    return (struct isa_target){dispatch->low_power, dispatch->mid_thread_preemption};
}

void eu_check_send(struct eu_thread *thread, uint32_t instruction, const struct eu_message *message)
{
    struct eu_worker *worker = thread->worker;
    report_once(worker,
                isa_check_message(&worker->flow->instructions[instruction].isa, message->descriptor,
                                  message->extended_descriptor, target_of(worker->dispatch)),
                instruction);
}

bool eu_fail(struct eu_thread *thread, uint32_t instruction, const char *format, ...)
{
    struct eu_worker *worker = thread->worker;
    char text[160];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    worker->dispatch->ports->error(worker->context, worker->flow->instructions[instruction].offset,
                                   text);
    return false;
}

static uint64_t broken_at(const struct flow *flow, uint32_t index,
                          const struct eu_dispatch *dispatch)
{
    const struct isa_instruction *isa = &flow->instructions[index].isa;
    if (flow->instructions[index].error)
        return 0;
    bool lacks_barrier = isa->opcode == GEN_OP_WAIT && !dispatch->barrier && dispatch->threads > 1;
    return isa_check(isa, target_of(dispatch)) | BROKEN_IF(lacks_barrier, BARRIER_ENABLE) |
           flow->instructions[index].hazards;
}

bool eu_check_kernel(const struct flow *flow, const struct eu_dispatch *dispatch, void *context)
{
    uint64_t reported = 0;
    for (const struct flow_block *block = flow->blocks; block < flow->blocks + flow->block_count;
         block++) {
        for (uint32_t i = block->first; block->reachable && i < block->first + block->count; i++) {
            uint64_t broken = broken_at(flow, i, dispatch);
            report_each(dispatch, context, broken & ~reported, flow->instructions[i].offset);
            reported |= broken;
        }
    }
    return !reported;
}
