/* Reorders the instructions between jumps so that a thread waits less, without taking the register
 * pressure past a limit.
 *
 * It is list scheduling over a sliding window of the original order, which keeps the work linear.
 * Of the instructions whose predecessors are placed, it takes one that can issue at once, with the
 * longest chain of latency behind it. The pressure of the original order is known at each position;
 * moving an instruction up adds its result to all that it passes, and it moves only if that fits.
 */
#include "compiler/backend/machine/machine.h"

#include <string.h>

#define WINDOW 96
#define SAMPLER_WINDOW 256 /* its latency is the longest by far */
#define JUMP_LEAD 48       /* cycles by which the flag of the closing jump should be early */

/* Things that instructions depend on, besides the virtual registers, which follow. */
enum resource {
    RESOURCE_FLAG,
    RESOURCE_ACCUMULATOR = RESOURCE_FLAG + 4,
    RESOURCE_MEMORY,
    RESOURCE_REGISTER = RESOURCE_MEMORY + MACHINE_MEMORY_KINDS,
};

struct edge {
    struct edge *next;
    uint32_t node;
    uint32_t latency;
};

struct node {
    struct edge *successors;
    uint32_t waiting_for; /* predecessors not yet placed */
    uint32_t ready_at, height;
    uint16_t issue, latency;
};

/* Positions are stored plus one; those before the current region count as none. */
struct resource_state {
    uint32_t writer;
    struct edge *readers;
};

struct scheduler {
    struct machine_function *function;
    const struct machine_instruction *instructions;
    struct node *nodes;
    struct resource_state *resources;
    uint32_t *pressure;
    uint32_t *unplaced_mentions; /* by register, within the region */
    bool *started;               /* by register: whether one of its mentions is placed */
    uint32_t first, end;         /* the region */
    unsigned limit;
};

static struct edge *new_edge(struct scheduler *scheduler, struct edge *next, uint32_t node,
                             uint32_t cycles)
{
    struct edge *edge = obstack_alloc(&scheduler->function->context->arena, sizeof *edge);
    *edge = (struct edge){next, node, cycles};
    return edge;
}

static void depend(struct scheduler *scheduler, uint32_t from, uint32_t to, bool for_result)
{
    if (from < scheduler->first || from >= to)
        return;
    struct node *node = &scheduler->nodes[from];
    node->successors = new_edge(scheduler, node->successors, to, for_result ? node->latency : 0);
    scheduler->nodes[to].waiting_for++;
}

static void note_read(struct scheduler *scheduler, uint32_t at, uint32_t resource)
{
    struct resource_state *state = &scheduler->resources[resource];
    bool is_memory = resource >= RESOURCE_MEMORY && resource < RESOURCE_REGISTER;
    depend(scheduler, state->writer - 1, at, !is_memory);
    state->readers = new_edge(scheduler, state->readers, at, 0);
}

static void note_write(struct scheduler *scheduler, uint32_t at, uint32_t resource)
{
    struct resource_state *state = &scheduler->resources[resource];
    depend(scheduler, state->writer - 1, at, false);
    for (const struct edge *reader = state->readers; reader && reader->node >= scheduler->first;
         reader = reader->next)
        depend(scheduler, reader->node, at, false);
    *state = (struct resource_state){at + 1, NULL};
}

static void note_operand(struct scheduler *scheduler, uint32_t at, struct machine_operand operand,
                         void (*note)(struct scheduler *, uint32_t, uint32_t))
{
    if (operand.file == MACHINE_VIRTUAL) {
        note(scheduler, at, RESOURCE_REGISTER + operand.number);
        scheduler->unplaced_mentions[operand.number]++;
    } else if (operand.file == MACHINE_ARF && operand.number == GEN_ARF_ACCUMULATOR) {
        note(scheduler, at, RESOURCE_ACCUMULATOR);
    } else if (operand.file == MACHINE_ARF && (operand.number & ~1u) == GEN_ARF_FLAG) {
        unsigned flag = operand.number % 2 * 2 + operand.offset / 2;
        for (unsigned i = 0; i < gen_type_size(operand.type) / 2; i++)
            note(scheduler, at, RESOURCE_FLAG + flag + i);
    }
}

static void add_node(struct scheduler *scheduler, uint32_t at)
{
    const struct machine_instruction *instruction = &scheduler->instructions[at];
    unsigned flag = RESOURCE_FLAG + instruction->flag + instruction->first_lane / 16;
    scheduler->nodes[at].issue = machine_issue_cycles(instruction);
    scheduler->nodes[at].latency = machine_latency(instruction);
    for (unsigned i = 0; i < 3; i++)
        note_operand(scheduler, at, instruction->sources[i], note_read);
    if (instruction->predicated)
        note_read(scheduler, at, flag);
    if (instruction->opcode == GEN_OP_MACH)
        note_read(scheduler, at, RESOURCE_ACCUMULATOR);
    for (unsigned i = 0; i < MACHINE_MEMORY_KINDS && (instruction->reads | instruction->writes);
         i++) {
        if (instruction->reads >> i & 1)
            note_read(scheduler, at, RESOURCE_MEMORY + i);
        if (instruction->writes >> i & 1)
            note_write(scheduler, at, RESOURCE_MEMORY + i);
    }
    note_operand(scheduler, at, instruction->destination, note_write);
    if (machine_sets_flag(instruction))
        note_write(scheduler, at, flag);
    if (instruction->writes_accumulator)
        note_write(scheduler, at, RESOURCE_ACCUMULATOR);
}

/* The room that placing this instruction newly takes. */
static unsigned new_bytes(const struct scheduler *scheduler, uint32_t at)
{
    struct machine_operand result = scheduler->instructions[at].destination;
    if (result.file != MACHINE_VIRTUAL || scheduler->started[result.number])
        return 0;
    const struct machine_register *entry = &scheduler->function->registers[result.number];
    return entry->first == at ? entry->bytes : 0;
}

static unsigned pick(const struct scheduler *scheduler, const uint32_t *window, unsigned count,
                     uint32_t now)
{
    unsigned best = 0;
    uint32_t best_start = UINT32_MAX, peak = 0;
    for (unsigned i = 0; i < count; i++) {
        const struct node *node = &scheduler->nodes[window[i]];
        uint32_t start = MAX(node->ready_at, now);
        peak = MAX(peak, scheduler->pressure[window[i]]);
        if (node->waiting_for || start > best_start ||
            (start == best_start && node->height <= scheduler->nodes[window[best]].height))
            continue;
        unsigned bytes = i ? new_bytes(scheduler, window[i]) : 0;
        if (!bytes || peak + bytes <= scheduler->limit) {
            best = i;
            best_start = start;
        }
    }
    return best;
}

static void update_pressure(struct scheduler *scheduler, const uint32_t *window, unsigned count,
                            unsigned chosen)
{
    const struct machine_instruction *instruction = &scheduler->instructions[window[chosen]];
    unsigned bytes = new_bytes(scheduler, window[chosen]);
    for (unsigned i = 0; bytes && i < chosen; i++)
        scheduler->pressure[window[i]] += bytes;
    MACHINE_FOR_OPERANDS (operand, instruction) {
        if (operand->file != MACHINE_VIRTUAL)
            continue;
        const struct machine_register *entry = &scheduler->function->registers[operand->number];
        scheduler->started[operand->number] = true;
        if (--scheduler->unplaced_mentions[operand->number] || entry->last >= scheduler->end)
            continue;
        for (unsigned i = 0; i < count && window[i] <= entry->last; i++)
            scheduler->pressure[window[i]] -= entry->bytes;
    }
}

static void schedule_region(struct scheduler *scheduler)
{
    unsigned size = WINDOW;
    for (uint32_t at = scheduler->first; at < scheduler->end; at++) {
        const struct machine_instruction *instruction = &scheduler->instructions[at];
        add_node(scheduler, at);
        if (machine_is_send(instruction) && instruction->function == GEN_SFID_SAMPLER)
            size = SAMPLER_WINDOW;
    }
    const struct machine_instruction *jump = &scheduler->instructions[scheduler->end];
    uint32_t decides =
        jump->predicated ? scheduler->resources[RESOURCE_FLAG + jump->flag].writer : 0;
    for (uint32_t at = scheduler->end; at-- > scheduler->first;) {
        struct node *node = &scheduler->nodes[at];
        node->height = at + 1 == decides                    ? JUMP_LEAD
                       : scheduler->instructions[at].writes ? 0
                                                            : node->latency;
        for (const struct edge *edge = node->successors; edge; edge = edge->next)
            node->height = MAX(node->height, edge->latency + scheduler->nodes[edge->node].height);
    }
    uint32_t window[SAMPLER_WINDOW], next = scheduler->first, now = 0;
    for (unsigned count = 0; count || next < scheduler->end; count--) {
        while (count < size && next < scheduler->end)
            window[count++] = next++;
        unsigned chosen = pick(scheduler, window, count, now);
        struct node *node = &scheduler->nodes[window[chosen]];
        now = MAX(now, node->ready_at);
        for (const struct edge *edge = node->successors; edge; edge = edge->next) {
            struct node *successor = &scheduler->nodes[edge->node];
            successor->waiting_for--;
            successor->ready_at = MAX(successor->ready_at, now + edge->latency);
        }
        now += node->issue;
        update_pressure(scheduler, window, count, chosen);
        machine_append(scheduler->function, &scheduler->instructions[window[chosen]]);
        memmove(window + chosen, window + chosen + 1, (count - chosen - 1) * sizeof *window);
    }
}

void machine_schedule(struct machine_function *function, unsigned limit)
{
    struct context *context = function->context;
    machine_find_ranges(function);
    struct machine_function old = machine_restart(function);
    struct scheduler scheduler = {
        .function = function, .instructions = old.instructions, .limit = limit};
    scheduler.pressure = machine_pressure(&old);
    scheduler.nodes = ALLOCATE(context, struct node, old.count);
    scheduler.resources =
        ALLOCATE(context, struct resource_state, RESOURCE_REGISTER + old.register_count);
    scheduler.unplaced_mentions = ALLOCATE(context, uint32_t, old.register_count);
    scheduler.started = ALLOCATE(context, bool, old.register_count);
    for (; scheduler.end < old.count; scheduler.end++) {
        if (!machine_is_boundary(&old.instructions[scheduler.end]))
            continue;
        schedule_region(&scheduler);
        machine_append(function, &old.instructions[scheduler.end]);
        scheduler.first = scheduler.end + 1;
    }
    context_release(context, scheduler.pressure);
}
