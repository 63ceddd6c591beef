/* Builds the graph, and finds its dominators, its divergent stretches and what each node writes. */
#include "sim/eu/translator/graph.h"

#include <stdlib.h>
#include <string.h>

#include "gen9/messages.h"

static struct allocation {
    struct allocation *next;
    max_align_t bytes[];
} *allocations;

void *allocate(size_t count, size_t size)
{
    struct allocation *allocation = calloc(1, sizeof *allocation + count * size);
    if (!allocation)
        exit(EXIT_FAILURE);
    allocation->next = allocations;
    allocations = allocation;
    return allocation->bytes;
}

void free_allocations(void)
{
    for (struct allocation *allocation; (allocation = allocations);) {
        allocations = allocation->next;
        free(allocation);
    }
}

void *list_grow(void *items, unsigned count, size_t size)
{
    if (count == 0)
        return allocate(2, size);
    return count < 2 || count & (count - 1)
               ? items
               : memcpy(allocate(2 * count, size), items, count * size);
}

bool graph_touches(const uint64_t *set, uint32_t offset, unsigned size)
{
    for (uint32_t dword = offset / 4; dword <= (offset + size - 1) / 4; dword++)
        if (set[dword / 64] >> dword % 64 & 1)
            return true;
    return false;
}

static bool unite(uint64_t *set, const uint64_t *other, unsigned words)
{
    uint64_t news = 0;
    for (unsigned i = 0; i < words; i++) {
        news |= other[i] & ~set[i];
        set[i] |= other[i];
    }
    return news;
}

static void set_bit(uint64_t *set, uint32_t bit)
{
    set[bit / 64] |= UINT64_C(1) << bit % 64;
}

bool graph_descriptor(const struct flow *flow, uint32_t send, uint32_t *descriptor)
{
    const struct isa_instruction *isa = &flow->instructions[send].isa;
    *descriptor = isa->send.descriptor;
    if (isa->send.extended_in_register || !isa->send.descriptor_in_register)
        return !isa->send.extended_in_register;

    for (; send && !flow->instructions[send - 1].isa.jip; send--) {
        isa = &flow->instructions[send - 1].isa;
        if (!isa->has_destination || !isa_is_arf(&isa->destination, GEN_ARF_ADDRESS) ||
            isa->destination.subregister >= 4)
            continue;
        *descriptor = isa->sources[1].file == GEN_FILE_IMMEDIATE ? isa->sources[1].immediate : 0;
        return (isa->opcode == GEN_OP_ADD || isa->opcode == GEN_OP_OR) &&
               gen_desc_get(*descriptor, GEN_DESC_MESSAGE_LENGTH);
    }
    return false;
}

/* ---- Edges ---- */

static void add_resumption(struct node *node, struct node *target)
{
    node->resumption = allocate(1, sizeof *node);
    node->resumption->resumes = true;
    APPEND(node->resumption->successors, target);
    APPEND(node->successors, node->resumption);
}

/* A return belongs to the function that starts last before it, and goes back to that one's callers.
 */
static void add_returns(struct graph *graph, int32_t index)
{
    const struct flow *flow = graph->flow;
    int32_t function = FLOW_NONE;
    for (uint32_t i = 1; i < flow->block_count; i++) {
        int32_t callee = flow->blocks[i - 1].jump;
        if (flow->blocks[i].return_site && callee <= index && callee > function)
            function = callee;
    }
    for (uint32_t i = 1; i < flow->block_count; i++)
        if (flow->blocks[i].return_site && flow->blocks[i - 1].jump == function)
            APPEND(graph->nodes[index].successors, &graph->nodes[i]);
}

static void add_successors(struct graph *graph, int32_t index)
{
    struct node *node = &graph->nodes[index];
    const struct flow_block *block = node->block = &graph->flow->blocks[index];
    unsigned opcode = flow_last(graph->flow, block)->isa.opcode;

    if (opcode == GEN_OP_RET)
        add_returns(graph, index);
    if (block->jump != FLOW_NONE) {
        APPEND(node->successors, &graph->nodes[block->jump]);
        if (block->may_spin && graph->request.shares_group)
            add_resumption(node, &graph->nodes[block->jump]);
    }
    if (block->next != FLOW_NONE && opcode == GEN_OP_WAIT && graph->request.shares_group)
        add_resumption(node, &graph->nodes[block->next]);
    else if (block->next != FLOW_NONE)
        APPEND(node->successors, &graph->nodes[block->next]);
}

static void visit(struct graph *graph, struct node *node)
{
    node->order = 1;
    FOR_EACH (successor, node->successors) {
        APPEND((*successor)->predecessors, node);
        if (!(*successor)->order)
            visit(graph, *successor);
    }
    APPEND(graph->order, node);
}

static void put_in_order(struct graph *graph)
{
    visit(graph, graph->entry);
    struct node **order = graph->order.items;
    for (unsigned low = 0, high = graph->order.count - 1; low < high; low++, high--) {
        struct node *swapped = order[low];
        order[low] = order[high];
        order[high] = swapped;
    }
    for (unsigned i = 0; i < graph->order.count; i++)
        order[i]->order = i + 1;
}

/* ---- Dominators, by intersecting the predecessors' until nothing changes ---- */

static struct node *common_dominator(struct node *a, struct node *b)
{
    while (a && a != b) {
        if (a->order > b->order)
            a = a->dominator;
        else
            b = b->dominator;
    }
    return b;
}

static void find_dominators(struct graph *graph)
{
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH (node, graph->order) {
            struct node *dominator = NULL;
            FOR_EACH (predecessor, (*node)->predecessors)
                if ((*predecessor)->dominator || *predecessor == graph->entry)
                    dominator = common_dominator(dominator, *predecessor);
            changed |= dominator != (*node)->dominator;
            (*node)->dominator = dominator;
        }
    }
}

/* ---- Where channels may be waiting ---- */

/* Whether a call or a return can leave some of the thread's active channels behind. */
static bool splits_channels(const struct graph *graph, const struct isa_instruction *isa)
{
    uint32_t all = lift_possible_channels(graph->request.mode);
    return isa->execution_size > 1 &&
           (isa->predicate || all & ~(eu_channel_mask(isa->execution_size) << isa->first_channel));
}

/* A thread of one channel takes some ways only if that is active, and then none is waiting. */
static bool is_way_of_lone_channel(const struct graph *graph, const struct flow_block *block,
                                   bool is_next)
{
    if (graph->request.mode.channels != 1 || !block || block->park == FLOW_NONE ||
        block->jump == block->next)
        return false;
    return flow_repeats(&flow_last(graph->flow, block)->isa)
               ? !is_next
               : is_next && graph->flow->blocks[block->next].join == FLOW_NONE;
}

static bool pass_on_waiting(struct graph *graph, struct node *node, uint64_t *after, unsigned words)
{
    const struct flow *flow = graph->flow;
    const struct flow_block *block = node->block;
    const struct isa_instruction *last =
        block ? &flow_last(flow, block)->isa : &(struct isa_instruction){0};
    bool changed = false;

    memcpy(after, node->may_wait, words * sizeof *after);
    if (block && block->join != FLOW_NONE)
        after[block->join / 64] &= ~(UINT64_C(1) << block->join % 64);
    memcpy(node->still_waiting, after, words * sizeof *after);
    if (block && block->park != FLOW_NONE)
        set_bit(after, flow->blocks[block->park].join);

    FOR_EACH (successor, node->successors) {
        bool is_next =
            block && block->next != FLOW_NONE && *successor == &graph->nodes[block->next];
        /* After a call things are as they were before it, which the call itself passes on. */
        if ((last->opcode == GEN_OP_RET && !is_next) ||
            is_way_of_lone_channel(graph, block, is_next))
            continue;
        changed |= unite((*successor)->may_wait, after, words);
        /* The bit past the last join stands for the channels that wait for a return. */
        if (last->opcode == (is_next ? GEN_OP_RET : GEN_OP_CALL) && splits_channels(graph, last) &&
            !graph_touches((*successor)->may_wait, 4 * flow->join_count, 4)) {
            set_bit((*successor)->may_wait, flow->join_count);
            changed = true;
        }
    }
    return changed;
}

static void find_waiting(struct graph *graph)
{
    unsigned words = graph->join_words = graph->flow->join_count / 64 + 1;
    uint64_t *after = allocate(words, sizeof *after);
    FOR_EACH (node, graph->order) {
        (*node)->may_wait = allocate(words, sizeof *after);
        (*node)->still_waiting = allocate(words, sizeof *after);
    }
    /* Of a thread that is taken over nothing is known, not even which calls it has to return from.
     */
    FOR_EACH (node, graph->order)
        if (graph->request.takes_over_at &&
            (*node == graph->entry || ((*node)->block && (*node)->block->return_site)))
            memset((*node)->may_wait, 0xff, words * sizeof *after);
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH (node, graph->order)
            changed |= pass_on_waiting(graph, *node, after, words);
    }
}

/* ---- Writes ---- */

static void note_write(uint64_t *set, uint32_t offset, unsigned size)
{
    for (uint32_t dword = offset / 4; size && dword <= (offset + size - 1) / 4; dword++)
        set_bit(set, dword);
}

static void note_writes(struct graph *graph, struct node *node)
{
    const struct flow *flow = graph->flow;
    struct ir ir;
    for (uint32_t index = node->block->first; index < node->block->first + node->block->count;
         index++) {
        const struct isa_operand *destination = &flow->instructions[index].isa.destination;
        uint32_t descriptor;
        lift_instruction(&ir, flow, node->block, index, graph->request.mode, node->may_wait);
        for (const struct ir_operation *operation = ir.operations;
             operation < ir.operations + ir.count; operation++) {
            if (operation->code == IR_WRITE)
                note_write(node->writes, operation->region.offset,
                           ir_region_span(&operation->region, operation->lanes));
            else if (operation->code == IR_SEND && !graph_descriptor(flow, index, &descriptor))
                graph->general_in_memory = true;
            else if (operation->code == IR_SEND && destination->file == GEN_FILE_GRF)
                note_write(node->writes, destination->number * GEN_REGISTER_BYTES,
                           gen_desc_get(descriptor, GEN_DESC_RESPONSE_LENGTH) * GEN_REGISTER_BYTES);
        }
    }
}

static void gather_writes(struct graph *graph, struct node *merge, struct node *node,
                          struct node **seen_for)
{
    FOR_EACH (predecessor, node->predecessors) {
        struct node *from = *predecessor;
        if (from == merge->dominator || seen_for[from->order] == merge)
            continue;
        seen_for[from->order] = merge;
        unite(merge->writes_on_the_way, from->writes, graph->words);
        merge->pauses_on_the_way |= from->resumes;
        for (unsigned i = 0; i < graph->join_words; i++)
            merge->waiting_on_the_way[i] &= from->still_waiting[i];
        gather_writes(graph, merge, from, seen_for);
    }
}

static void find_writes(struct graph *graph)
{
    graph->words =
        (EU_REGISTER(waiting[0]) + EU_MAX_OPERAND_BYTES + 4 * graph->flow->join_count) / 256 + 1;
    graph->ever_written = allocate(graph->words, sizeof(uint64_t));
    FOR_EACH (node, graph->order) {
        (*node)->writes = allocate(graph->words, sizeof(uint64_t));
        (*node)->writes_on_the_way = allocate(graph->words, sizeof(uint64_t));
        (*node)->waiting_on_the_way =
            memcpy(allocate(graph->join_words, sizeof(uint64_t)), (*node)->still_waiting,
                   graph->join_words * sizeof(uint64_t));
        if ((*node)->block)
            note_writes(graph, *node);
        unite(graph->ever_written, (*node)->writes, graph->words);
    }
    struct node **seen_for = allocate(graph->order.count + 1, sizeof *seen_for);
    FOR_EACH (node, graph->order)
        gather_writes(graph, *node, *node, seen_for);
}

void graph_build(struct graph *graph, const struct flow *flow, struct translation_request request)
{
    *graph = (struct graph){
        .flow = flow,
        .request = request,
        .entry = allocate(1, sizeof(struct node)),
        .nodes = allocate(flow->block_count, sizeof(struct node)),
        .general_in_memory = flow->addresses_indirectly,
    };
    APPEND(graph->entry->successors,
           &graph->nodes[request.takes_over_at ? request.takes_over_at - 1 : 0]);
    for (uint32_t i = 0; i < flow->block_count; i++)
        add_successors(graph, i);
    put_in_order(graph);
    find_dominators(graph);
    find_waiting(graph);
    find_writes(graph);
}
