/* Decides which values share a register, so that phis need few copies.
 *
 * Each phi gets a transfer variable, which its predecessors write just before they branch and which
 * it reads at the start of its block; that is correct without splitting any edge. Then the transfer
 * is merged with the phi and with each source wherever their lives do not clash. A life is a sorted
 * list of segments of positions, each tagged with the value held, since overlapping copies of one
 * value do not clash. Masked writes keep lanes apart, so values per lane use plain liveness; a
 * uniform value is also live wherever lanes that need it may be waiting. */
#include "compiler/backend/machine/select.h"

#include <stdlib.h>
#include <string.h>

struct segment {
    uint32_t from, to; /* half open */
    const void *holds;
};

struct use {
    struct use *next;
    const struct ir_block *block;
    uint32_t position;
};

struct life {
    struct segment *segments;
    unsigned count, capacity; /* the capacity is 0 until the list first grows */
    struct use *uses;
    uint32_t defined_at;
};

struct block_state {
    uint32_t start, end;
    uint32_t live_to;                   /* of the value below */
    const struct ir_instruction *value; /* the last one found live here */
};

struct coalescer {
    struct ir_function *function;
    struct obstack *arena;
    struct life **lives; /* by node; null for those unrelated to phis */
    uint32_t *parents;
    struct block_state *blocks;
    const struct ir_block **found;
};

static uint32_t transfer_node(const struct coalescer *coalescer, const struct ir_instruction *phi)
{
    return coalescer->function->value_count + phi->number;
}

static bool can_share(const struct ir_instruction *phi, struct ir_operand source)
{
    if (!source.is_value)
        return false;
    const struct ir_instruction *value = source.value;
    bool is_unmasked = value->opcode == IR_LANE_ID || value->opcode == IR_BLOCK_READ ||
                       value->opcode == IR_MEDIA_READ;
    return !source.offset && value->components == 1 && value->uniform == phi->uniform &&
           value->lane_bytes == phi->lane_bytes && !ir_has(value, IR_PRELOADED) && !is_unmasked;
}

/* Whether the destination may be written before the last source is read. */
static bool writes_early(const struct ir_instruction *instruction)
{
    return instruction->opcode == IR_PACK || instruction->opcode == IR_SHUFFLE ||
           ir_has(instruction, IR_MESSAGE);
}

static void track(struct coalescer *coalescer, uint32_t node)
{
    if (!coalescer->lives[node])
        coalescer->lives[node] = ALLOCATE(coalescer->function->context, struct life, 1);
}

static void note_use(struct coalescer *coalescer, struct ir_operand source,
                     const struct ir_block *block, uint32_t position)
{
    struct life *life = source.is_value ? coalescer->lives[source.value->number] : NULL;
    if (!life)
        return;
    struct use *use = ALLOCATE(coalescer->function->context, struct use, 1);
    *use = (struct use){life->uses, block, position};
    life->uses = use;
}

/* The copies on an edge have positions of their own, in the order that edges.c emits them. */
static uint32_t number_copies(struct coalescer *coalescer, const struct ir_block *from,
                              const struct ir_block *to, uint32_t position)
{
    if (!to->first || to->first->opcode != IR_PHI)
        return position;
    unsigned edge = ir_edge_from(from, to);
    IR_FOR_PHIS (phi, to) {
        struct ir_operand source = phi->sources[edge];
        position += 2;
        note_use(coalescer, source, from, position);
        coalescer->lives[transfer_node(coalescer, phi)]->segments[edge] = (struct segment){
            .from = position + 1,
            .holds = can_share(phi, source) ? (void *)source.value : &phi->sources[edge],
        };
    }
    return position;
}

static void number_positions(struct coalescer *coalescer)
{
    uint32_t position = 0;
    IR_FOR_BLOCKS (block, coalescer->function) {
        uint32_t start = coalescer->blocks[block->index].start = position;
        IR_FOR_INSTRUCTIONS (instruction, block) {
            struct life *life = coalescer->lives[instruction->number];
            if (instruction->opcode == IR_PHI) {
                life->defined_at = start;
                continue;
            }
            position += 2;
            IR_FOR_SOURCES (source, instruction)
                note_use(coalescer, *source, block, position);
            if (life)
                life->defined_at = position + !writes_early(instruction);
        }
        for (unsigned i = 0; i < block->successor_count; i++)
            position = number_copies(coalescer, block, block->successors[i], position);
        coalescer->blocks[block->index].end = position += 2;
    }
}

static int compare_segments(const void *a, const void *b)
{
    return (int)(((const struct segment *)a)->from - ((const struct segment *)b)->from);
}

/* Adds a segment to the list that is growing in the arena; false if it clashes with the last. */
static bool push_segment(struct obstack *arena, struct segment segment)
{
    struct segment *last =
        obstack_object_size(arena) ? (struct segment *)obstack_next_free(arena) - 1 : NULL;
    if (last && last->holds == segment.holds && last->to >= segment.from)
        last->to = MAX(last->to, segment.to);
    else if (last && last->to > segment.from)
        return false;
    else
        obstack_grow(arena, &segment, sizeof segment);
    return true;
}

static void finish_segments(struct obstack *arena, struct life *life)
{
    life->count = obstack_object_size(arena) / sizeof *life->segments;
    life->segments = obstack_finish(arena);
}

static void reach(struct coalescer *coalescer, const struct ir_instruction *value,
                  const struct ir_block *block, uint32_t to, unsigned *count)
{
    struct block_state *state = &coalescer->blocks[block->index];
    if (state->value != value) {
        state->value = value;
        state->live_to = 0;
        coalescer->found[(*count)++] = block;
    }
    state->live_to = MAX(state->live_to, to);
}

static void find_life(struct coalescer *coalescer, const struct ir_instruction *value)
{
    struct life *life = coalescer->lives[value->number];
    unsigned count = 0;
    for (const struct use *use = life->uses; use; use = use->next)
        reach(coalescer, value, use->block, use->position + 1, &count);
    for (unsigned i = 0; i < count; i++) {
        const struct ir_block *block = coalescer->found[i];
        for (unsigned j = 0; block != value->block && j < block->predecessor_count; j++) {
            const struct ir_block *from = block->predecessors[j];
            reach(coalescer, value, from, coalescer->blocks[from->index].end, &count);
        }
    }
    struct segment *segments = ALLOCATE(coalescer->function->context, struct segment, count);
    for (unsigned i = 0; i < count; i++) {
        const struct ir_block *block = coalescer->found[i];
        bool waits = value->uniform && block->is_join && block != value->block;
        uint32_t from = coalescer->blocks[waits ? block->waits_from : block->index].start;
        segments[i] = (struct segment){MAX(from, life->defined_at),
                                       coalescer->blocks[block->index].live_to, value};
    }
    qsort(segments, count, sizeof *segments, compare_segments);
    for (unsigned i = 0; i < count; i++)
        push_segment(coalescer->arena, segments[i]);
    finish_segments(coalescer->arena, life);
}

static void find_transfer_life(struct coalescer *coalescer, const struct ir_instruction *phi)
{
    struct life *life = coalescer->lives[transfer_node(coalescer, phi)];
    uint32_t start = coalescer->blocks[phi->block->index].start;
    for (unsigned i = 0; i < phi->source_count; i++) {
        life->segments[life->count] = life->segments[i];
        life->segments[life->count].to = coalescer->blocks[phi->block->predecessors[i]->index].end;
        life->count += !phi->sources[i].undefined;
    }
    life->segments[life->count++] = (struct segment){start, start + 1, phi};
    qsort(life->segments, life->count, sizeof *life->segments, compare_segments);
}

static uint32_t representative(uint32_t *parents, uint32_t node)
{
    while (parents[node] != node)
        node = parents[node] = parents[parents[node]];
    return node;
}

/* Adds `b` to `a`, which starts no later. Only the segments from b's start on are touched, and
 * merging goes forward through the code, so a long chain of phis stays linear. */
static bool absorb(struct coalescer *coalescer, struct life *a, const struct life *b)
{
    unsigned kept = a->count;
    while (kept && a->segments[kept - 1].to >= b->segments[0].from)
        kept--;
    bool clashes = false;
    for (unsigned i = kept, j = 0; !clashes && (i < a->count || j < b->count);) {
        bool from_a = j == b->count || (i < a->count && a->segments[i].from < b->segments[j].from);
        clashes = !push_segment(coalescer->arena, from_a ? a->segments[i++] : b->segments[j++]);
    }
    struct life tail;
    finish_segments(coalescer->arena, &tail);
    if (clashes) {
        obstack_free(coalescer->arena, tail.segments);
        return false;
    }
    a->count = kept + tail.count;
    bool grows = a->count > a->capacity;
    if (grows) {
        a->capacity = 2 * a->count;
        a->segments = memcpy(obstack_alloc(coalescer->arena, a->capacity * sizeof *a->segments),
                             a->segments, kept * sizeof *a->segments);
    }
    memcpy(a->segments + kept, tail.segments, tail.count * sizeof *a->segments);
    if (!grows)
        obstack_free(coalescer->arena, tail.segments);
    return true;
}

static void try_to_merge(struct coalescer *coalescer, uint32_t first, uint32_t second)
{
    first = representative(coalescer->parents, first);
    second = representative(coalescer->parents, second);
    struct life *a = coalescer->lives[first], *b = coalescer->lives[second];
    bool swapped = b->segments[0].from < a->segments[0].from;
    if (first != second && absorb(coalescer, swapped ? b : a, swapped ? a : b)) {
        coalescer->lives[first] = swapped ? b : a;
        coalescer->parents[second] = first;
    }
}

/* The copies that would run most often go first: those at the given loop depth. */
static void merge_at_depth(struct coalescer *coalescer, unsigned depth)
{
    IR_FOR_BLOCKS (block, coalescer->function) {
        IR_FOR_PHIS (phi, block) {
            uint32_t transfer = transfer_node(coalescer, phi);
            if (ir_loop_depth(block) == depth)
                try_to_merge(coalescer, transfer, phi->number);
            IR_FOR_SOURCES (source, phi) {
                if (ir_loop_depth(ir_use_block(phi, source)) == depth && can_share(phi, *source))
                    try_to_merge(coalescer, transfer, source->value->number);
            }
        }
    }
}

uint32_t *select_coalesce(struct ir_function *function)
{
    struct context *context = function->context;
    unsigned nodes = 2 * function->value_count, deepest = 0;
    struct coalescer coalescer = {.function = function, .arena = &context->arena};
    coalescer.parents = ALLOCATE(context, uint32_t, nodes);
    coalescer.lives = ALLOCATE(context, struct life *, nodes);
    coalescer.blocks = ALLOCATE(context, struct block_state, function->block_count);
    coalescer.found = ALLOCATE(context, const struct ir_block *, function->block_count);
    for (unsigned i = 0; i < nodes; i++)
        coalescer.parents[i] = i;
    IR_FOR_BLOCKS (block, function) {
        deepest = MAX(deepest, ir_loop_depth(block));
        IR_FOR_PHIS (phi, block) {
            track(&coalescer, phi->number);
            track(&coalescer, transfer_node(&coalescer, phi));
            coalescer.lives[transfer_node(&coalescer, phi)]->segments =
                ALLOCATE(context, struct segment, phi->source_count + 1);
            IR_FOR_SOURCES (source, phi) {
                if (can_share(phi, *source))
                    track(&coalescer, source->value->number);
            }
        }
    }
    number_positions(&coalescer);
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (instruction, block) {
            if (coalescer.lives[instruction->number])
                find_life(&coalescer, instruction);
            if (instruction->opcode == IR_PHI)
                find_transfer_life(&coalescer, instruction);
        }
    }
    for (unsigned depth = deepest + 1; depth--;)
        merge_at_depth(&coalescer, depth);
    for (unsigned i = 0; i < nodes; i++)
        coalescer.parents[i] = representative(coalescer.parents, i);
    context_release(context, (void *)coalescer.lives);
    return coalescer.parents;
}
