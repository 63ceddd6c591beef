/* Builds the control-flow graph in its final order: reverse postorder with each loop contiguous.
 * Also finds the loops and the dominators, routes every return to one last block, and makes the
 * exit of a loop's last block fall through, which is where a backward jump leaves its lanes. */
#include "compiler/backend/import/import.h"

struct node {
    struct ir_block block;
    LLVMBasicBlockRef origin;
    unsigned visited_successors;
    bool seen;
    /* The blocks directly in a loop, and its inner loops' headers, are listed from its header. */
    struct node *members, *next_member;
};

static struct node *node_of(struct ir_block *block)
{
    return (struct node *)block;
}

static struct node *node_for(struct importer *importer, LLVMBasicBlockRef origin)
{
    void **slot = import_slot(importer, origin);
    if (!*slot)
        *slot = ALLOCATE(importer->context, struct node, 1);
    struct node *node = *slot;
    node->origin = origin;
    return node;
}

static void find_successors(struct importer *importer, struct node *node, struct node *end)
{
    struct ir_block *block = &node->block;
    LLVMValueRef last = LLVMGetBasicBlockTerminator(node->origin);
    LLVMOpcode opcode = LLVMGetInstructionOpcode(last);
    importer->instruction = last;
    if (opcode == LLVMRet || opcode == LLVMUnreachable) {
        block->successors[block->successor_count++] = &end->block;
    } else if (opcode == LLVMBr) {
        for (unsigned i = 0; i < LLVMGetNumSuccessors(last); i++) {
            struct ir_block *target = &node_for(importer, LLVMGetSuccessor(last, i))->block;
            if (target != block->successors[0])
                block->successors[block->successor_count++] = target;
        }
    } else {
        import_refuse(importer, "this terminator");
    }
    for (unsigned i = 0; i < block->successor_count; i++)
        block->successors[i]->predecessor_count++;
}

/* Fills `order` from its end, and returns how many blocks can be reached. */
static unsigned walk(struct importer *importer, struct node *entry, struct node *end,
                     struct node **order, unsigned capacity)
{
    struct node **stack = ALLOCATE(importer->context, struct node *, capacity);
    unsigned depth = 0, at = capacity;
    end->seen = true;
    order[--at] = end;
    stack[depth++] = entry;
    find_successors(importer, entry, end);
    while (depth) {
        struct node *node = stack[depth - 1];
        if (node->visited_successors == node->block.successor_count) {
            order[--at] = stack[--depth];
            continue;
        }
        unsigned which = node->block.successor_count - ++node->visited_successors;
        struct node *next = node_of(node->block.successors[which]);
        if (!next->seen) {
            next->seen = true;
            find_successors(importer, next, end);
            stack[depth++] = next;
        }
    }
    return capacity - at;
}

static void link_predecessors(struct context *context, struct node **order, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        struct ir_block *block = &order[i]->block;
        block->index = i;
        block->predecessors = ALLOCATE(context, struct ir_block *, block->predecessor_count);
        block->predecessor_count = 0;
    }
    for (unsigned i = 0; i < count; i++) {
        struct ir_block *block = &order[i]->block;
        for (unsigned j = 0; j < block->successor_count; j++) {
            struct ir_block *target = block->successors[j];
            target->predecessors[target->predecessor_count++] = block;
        }
    }
}

/* Claims the blocks that reach the latch without passing the header. Inner loops exist already,
 * and each is entered from its header's first predecessor. */
static void collect_loop(struct context *context, struct ir_loop *loop, struct ir_block **stack)
{
    unsigned depth = 0;
    loop->header->loop = loop;
    stack[depth++] = loop->latch;
    while (depth) {
        struct ir_block *block = stack[--depth];
        struct ir_loop *outermost = block->loop;
        while (outermost && outermost->parent)
            outermost = outermost->parent;
        if (outermost == loop)
            continue;
        if (block->index < loop->header->index || (outermost && block == loop->latch))
            context_fail(context, "the back end needs loops to be reducible and simplified");
        if (outermost) {
            outermost->parent = loop;
            stack[depth++] = outermost->header->predecessors[0];
            continue;
        }
        block->loop = loop;
        for (unsigned i = 0; i < block->predecessor_count; i++)
            stack[depth++] = block->predecessors[i];
    }
}

static void find_loops(struct context *context, struct node **order, unsigned count)
{
    struct ir_block **stack = ALLOCATE(context, struct ir_block *, 2 * count + 1);
    for (unsigned i = count; i--;) {
        struct ir_block *block = &order[i]->block;
        unsigned edges = block->predecessor_count;
        if (!edges || block->predecessors[edges - 1]->index < i)
            continue;
        if (edges != 2 || block->predecessors[0]->index >= i)
            context_fail(context, "the back end needs one entry edge and one back edge per loop");
        struct ir_loop *loop = ALLOCATE(context, struct ir_loop, 1);
        loop->header = block;
        loop->latch = block->predecessors[1];
        collect_loop(context, loop, stack);
    }
}

static void append(struct importer *importer, struct node *node)
{
    struct ir_function *function = importer->function;
    node->block.index = function->block_count;
    importer->origins[function->block_count] = node->origin;
    function->blocks[function->block_count++] = &node->block;
}

/* Puts an empty block on the latch's exit, unless that leads to `next` anyway. */
static void fall_out_of(struct importer *importer, struct ir_loop *loop, struct node *next)
{
    struct ir_block *latch = loop->latch;
    struct ir_block **exit = &latch->successors[latch->successors[0] == loop->header];
    if (latch->successor_count == 1 || *exit == &next->block)
        return;
    struct node *node = ALLOCATE(importer->context, struct node, 1);
    node->block = (struct ir_block){
        .predecessors = &loop->latch,
        .predecessor_count = 1,
        .successors = {*exit},
        .successor_count = 1,
        .loop = loop->parent,
    };
    for (unsigned i = 0; i < (*exit)->predecessor_count; i++) {
        if ((*exit)->predecessors[i] == latch)
            (*exit)->predecessors[i] = &node->block;
    }
    *exit = &node->block;
    append(importer, node);
}

static void place(struct importer *importer, struct node *members)
{
    for (struct node *node = members; node; node = node->next_member) {
        struct ir_loop *loop = node->block.loop;
        append(importer, node);
        if (!loop || loop->header != &node->block)
            continue;
        loop->depth = loop->parent ? loop->parent->depth + 1 : 1;
        place(importer, node->members);
        fall_out_of(importer, loop, node->next_member);
    }
}

static struct node *list_members(struct node **order, unsigned count)
{
    struct node *top = NULL;
    for (unsigned i = count; i--;) {
        struct ir_loop *loop = order[i]->block.loop;
        if (loop && loop->header == &order[i]->block)
            loop = loop->parent;
        struct node **list = loop ? &node_of(loop->header)->members : &top;
        order[i]->next_member = *list;
        *list = order[i];
    }
    return top;
}

static struct ir_block *common_dominator(struct ir_block *a, struct ir_block *b)
{
    while (a != b) {
        if (a->index > b->index)
            a = a->dominator;
        else
            b = b->dominator;
    }
    return a;
}

static void find_dominators(struct ir_function *function)
{
    struct ir_block **blocks = function->blocks;
    for (unsigned i = 1; i < function->block_count; i++) {
        struct ir_block *block = blocks[i];
        block->dominator = block->predecessor_count ? block->predecessors[0] : blocks[0];
        for (unsigned j = 1; j < block->predecessor_count; j++) {
            if (block->predecessors[j]->index < i)
                block->dominator = common_dominator(block->dominator, block->predecessors[j]);
        }
    }
    /* First each subtree's size and its place within its parent's, then the absolute places. */
    for (unsigned i = function->block_count; i--;) {
        struct ir_block *block = blocks[i];
        block->dominance_count++;
        if (i) {
            block->dominance_first = block->dominator->dominance_count + 1;
            block->dominator->dominance_count += block->dominance_count;
        }
    }
    for (unsigned i = 1; i < function->block_count; i++)
        blocks[i]->dominance_first += blocks[i]->dominator->dominance_first;
}

void import_blocks(struct importer *importer, LLVMValueRef source)
{
    struct context *context = importer->context;
    unsigned capacity = LLVMCountBasicBlocks(source) + 1;
    struct node **order = ALLOCATE(context, struct node *, capacity);
    unsigned count = walk(importer, node_for(importer, LLVMGetEntryBasicBlock(source)),
                          ALLOCATE(context, struct node, 1), order, capacity);
    order += capacity - count;
    link_predecessors(context, order, count);
    find_loops(context, order, count);
    importer->function->blocks = ALLOCATE(context, struct ir_block *, 2 * count);
    importer->origins = ALLOCATE(context, LLVMBasicBlockRef, 2 * count);
    place(importer, list_members(order, count));
    find_dominators(importer->function);
}
