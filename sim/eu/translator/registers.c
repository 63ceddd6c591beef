/*
 * Keeps the registers as SSA values, each in the shape in which the kernel uses it.
 *
 * Every node logs its writes. A read pieces its bytes together from the log, and asks the
 * dominators for the rest; a phi, or a load after a pause, is made only when a read asks for it,
 * and for just those bytes. The stores that such a load needs go where the bytes were written.
 *
 * A write under the execution mask is not merged with the old contents until something reads the
 * disabled channels. Later instructions under the same or a narrower mask never do, so
 * temporaries cost no merging. Likewise a read sees through a write under the same predicate.
 */
#include "sim/eu/translator/pieces.h"

struct write {
    struct ir_region region;
    unsigned lanes, step;
    LLVMValueRef value;
    LLVMValueRef enabled, merged; /* the former is NULL if all lanes are written */
    unsigned predicate;
    LLVMValueRef unpredicated; /* `value`, but for the lanes that the predicate left alone */
};

struct known_range {
    struct range range;
    LLVMValueRef value;
};

typedef LIST(struct known_range) known_ranges;

struct history {
    LIST(struct write) writes;
    known_ranges at_start, at_end, saved;
};

/* Gives a phi its operands or, if there is none, has the range in memory at the end of the node. */
struct task {
    struct node *node;
    struct range range;
    LLVMValueRef phi;
};

struct kept_scalar {
    LLVMValueRef scalar;
    struct node *node; /* at whose end it is stored */
};

/* Which of its lanes a read needs, if they follow the channels. */
enum interest {
    ALL_LANES,
    ENABLED_LANES,
    PREDICATED_LANES, /* enabled, and chosen by the predicate of the instruction in hand */
    DISABLED_LANES
};

static LLVMValueRef resolve(struct emitter *emitter, struct node *node, unsigned before,
                            const struct ir_region *region, unsigned lanes, enum interest interest);

static struct history *history_of(struct node *node)
{
    return node->history ? node->history : (node->history = allocate(1, sizeof *node->history));
}

static struct known_range *find(known_ranges *list, struct range range)
{
    FOR_EACH (known, *list)
        if (known->range.offset == range.offset && known->range.size == range.size)
            return known;
    return NULL;
}

static bool lives_in_memory(const struct emitter *emitter, uint32_t offset)
{
    return emitter->graph->general_in_memory && offset < EU_GENERAL_BYTES;
}

/* ---- Values that reach a node from elsewhere ---- */

static void move_to_end(struct emitter *emitter, struct node *node)
{
    LLVMPositionBuilderBefore(emitter->builder, LLVMGetBasicBlockTerminator(node->tail));
}

/* Runs `statement` with a builder of its own, so that the caller's stays where it is. */
#define ELSEWHERE(emitter, statement)                                        \
    do {                                                                     \
        LLVMBuilderRef here = (emitter)->builder;                            \
        (emitter)->builder = LLVMCreateBuilderInContext((emitter)->context); \
        statement;                                                           \
        LLVMDisposeBuilder((emitter)->builder);                              \
        (emitter)->builder = here;                                           \
    } while (0)

static LLVMValueRef resolve_at_end(struct emitter *emitter, struct node *node,
                                   const struct ir_region *region, unsigned lanes,
                                   enum interest interest)
{
    move_to_end(emitter, node);
    return resolve(emitter, node, history_of(node)->writes.count, region, lanes, interest);
}

static LLVMValueRef value_at_end(struct emitter *emitter, struct node *node, struct range range)
{
    struct known_range *known = find(&history_of(node)->at_end, range);
    if (known)
        return known->value;
    unsigned lanes = range.size / range.element;
    struct ir_region region = ir_strided(range.offset, range.element, 1, lanes);
    LLVMValueRef value;
    ELSEWHERE(emitter, value = resolve_at_end(emitter, node, &region, lanes, ALL_LANES));
    APPEND(node->history->at_end, ((struct known_range){range, value}));
    return value;
}

enum origin {
    FROM_ENTRY,
    FROM_PAUSE,
    FROM_MERGE,
    FROM_WRITE
};

/* Climbs from the start of a node to the nearest one where something happens to the range. */
static enum origin find_origin(const struct graph *graph, struct node **node, struct range range,
                               bool through_pauses)
{
    bool pauses_count =
        !through_pauses && graph_touches(graph->ever_written, range.offset, range.size);
    while (*node != graph->entry) {
        if ((*node)->resumes && pauses_count)
            return FROM_PAUSE;
        if (((*node)->pauses_on_the_way && pauses_count) ||
            graph_touches((*node)->writes_on_the_way, range.offset, range.size))
            return FROM_MERGE;
        *node = (*node)->dominator;
        if (graph_touches((*node)->writes, range.offset, range.size))
            return FROM_WRITE;
    }
    return FROM_ENTRY;
}

/* Whether each channel that is active in a node was so in a dominator: none has joined since. */
static bool channels_stay_within(const struct graph *graph, const struct node *node,
                                 const struct node *dominator)
{
    for (; node != dominator; node = node->dominator)
        for (unsigned i = 0; i < graph->join_words; i++)
            if (dominator->still_waiting[i] & ~node->waiting_on_the_way[i])
                return false;
    return true;
}

/* A node's last write to the range, if that fills just the range. */
static const struct write *last_write(struct node *node, struct range range)
{
    for (unsigned i = history_of(node)->writes.count; i--;) {
        const struct write *write = &node->history->writes.items[i];
        unsigned span = ir_region_span(&write->region, write->lanes);
        if (write->region.offset < range.offset + range.size &&
            range.offset < write->region.offset + span)
            return write->region.offset == range.offset && span == range.size &&
                           bytes_of(write->value) == span
                       ? write
                       : NULL;
    }
    return NULL;
}

static void keep_at_end(struct emitter *emitter, struct node *node, LLVMValueRef scalar,
                        size_t place)
{
    move_to_end(emitter, node);
    store(emitter, scalar, thread_field(emitter, place));
}

/* A scalar that a node has at its end, as it is after any number of pauses. NULL if there is no
 * room. */
static LLVMValueRef kept_scalar(struct emitter *emitter, struct node *node, LLVMValueRef scalar)
{
    if (LLVMIsConstant(scalar))
        return scalar;
    if (LLVMIsABinaryOperator(scalar) && LLVMIsConstant(LLVMGetOperand(scalar, 1))) {
        LLVMValueRef first = kept_scalar(emitter, node, LLVMGetOperand(scalar, 0));
        return first ? LLVMBuildBinOp(emitter->builder, LLVMGetInstructionOpcode(scalar), first,
                                      LLVMGetOperand(scalar, 1), "")
                     : NULL;
    }

    struct kept_scalar *kept = emitter->kept_scalars.items;
    unsigned index = 0;
    while (index < emitter->kept_scalars.count &&
           (kept[index].scalar != scalar || kept[index].node != node))
        index++;
    size_t place = offsetof(struct eu_thread, temporaries) + SPARE_BYTES + 8 * index;
    if (SPARE_BYTES + 8 * index >= EU_TEMPORARY_BYTES)
        return NULL;
    if (index == emitter->kept_scalars.count) {
        APPEND(emitter->kept_scalars, ((struct kept_scalar){scalar, node}));
        ELSEWHERE(emitter, keep_at_end(emitter, node, scalar, place));
    }
    LLVMValueRef again = load(emitter, LLVMTypeOf(scalar), thread_field(emitter, place));
    return LLVMBuildAnd(emitter->builder, again, constant_like(again, ~affine_spare_bits(scalar)),
                        "");
}

/* After a pause, what the payload, a constant or one scalar gives is made anew. NULL for the rest.
 */
static LLVMValueRef remake(struct emitter *emitter, struct node *node, struct range range)
{
    enum origin origin = find_origin(emitter->graph, &node, range, true);
    const struct write *write = origin == FROM_WRITE ? last_write(node, range) : NULL;
    struct affine affine;
    if (origin == FROM_ENTRY && !emitter->graph->request.takes_over_at)
        return initial_value(emitter, range);
    if (!write || write->enabled)
        return NULL;
    if (write->lanes == 1)
        return kept_scalar(emitter, node, write->value);
    affine.scalar =
        affine_of(write->value, &affine) ? kept_scalar(emitter, node, affine.scalar) : NULL;
    return affine.scalar ? affine_value(emitter, &affine) : NULL;
}

static LLVMValueRef make_at_start(struct emitter *emitter, struct node *node, struct range range,
                                  enum origin origin)
{
    LLVMPositionBuilder(emitter->builder, node->head, LLVMGetFirstInstruction(node->head));
    if (origin == FROM_MERGE) {
        LLVMValueRef phi = LLVMBuildPhi(emitter->builder, type_of(emitter, range), "");
        APPEND(emitter->tasks, ((struct task){node, range, phi}));
        return phi;
    }
    if (origin == FROM_PAUSE)
        APPEND(emitter->tasks, ((struct task){node->dominator, range, NULL}));
    return load(emitter, type_of(emitter, range), register_address(emitter, range.offset));
}

static LLVMValueRef value_at_start(struct emitter *emitter, struct node *node, struct range range)
{
    struct node *reader = node;
    enum origin origin = find_origin(emitter->graph, &node, range, false);
    /* Where the interpreter left a register that the kernel writes, it may soon be overwritten. */
    bool endangered = emitter->graph->request.takes_over_at &&
                      graph_touches(emitter->graph->ever_written, range.offset, range.size);
    if (origin == FROM_ENTRY && !endangered)
        return initial_value(emitter, range);
    if (origin == FROM_WRITE)
        return value_at_end(emitter, node, range);
    LLVMValueRef remade = remake(emitter, reader, range);
    if (remade)
        return remade;

    struct known_range *known = find(&history_of(node)->at_start, range);
    if (known)
        return known->value;
    LLVMValueRef value;
    ELSEWHERE(emitter, value = make_at_start(emitter, node, range, origin));
    APPEND(node->history->at_start, ((struct known_range){range, value}));
    return value;
}

/* ---- Within a node ---- */

static LLVMValueRef merged_value(struct emitter *emitter, struct node *node, unsigned index)
{
    struct write *write = &node->history->writes.items[index];
    if (!write->merged)
        write->merged =
            choose(emitter, write->enabled, write->value,
                   resolve(emitter, node, index, &write->region, write->lanes, DISABLED_LANES));
    return write->merged;
}

/* The enabled lanes of a region that a node has not written, if they are simpler than all lanes. */
static LLVMValueRef enabled_at_start(struct emitter *emitter, struct node *node,
                                     const struct ir_region *region, unsigned lanes,
                                     struct range range)
{
    struct node *writer = node;
    enum origin origin = find_origin(emitter->graph, &writer, range, false);
    LLVMValueRef value = NULL;
    if (origin == FROM_WRITE && channels_stay_within(emitter->graph, node, writer))
        ELSEWHERE(emitter, value = resolve_at_end(emitter, writer, region, lanes, ENABLED_LANES));
    return origin == FROM_ENTRY ? initial_enabled_lanes(emitter, region, lanes) : value;
}

/* What a region holds after the first `before` writes of a node. */
static LLVMValueRef resolve(struct emitter *emitter, struct node *node, unsigned before,
                            const struct ir_region *region, unsigned lanes, enum interest interest)
{
    struct source sources[MAX_BYTES] = {{0}};
    unsigned count = lanes * region->size, missing = count, span = ir_region_span(region, lanes);

    while (missing && before--) {
        const struct write *write = &node->history->writes.items[before];
        if (write->region.offset >= region->offset + span ||
            region->offset >= write->region.offset + write->lanes * write->step)
            continue;
        for (unsigned i = 0; i < count; i++) {
            uint32_t distance = byte_offset(region, i) - write->region.offset,
                     written_lane = distance / write->step;
            if (sources[i].value || written_lane >= write->lanes ||
                distance % write->step >= write->region.size)
                continue;
            bool same_channel =
                write->region.per_channel && write->region.first_channel + written_lane ==
                                                 region->first_channel + i / region->size;
            if (same_channel && write->enabled && interest == DISABLED_LANES)
                continue;
            if (same_channel && interest == PREDICATED_LANES &&
                write->predicate == emitter->predicate)
                sources[i].value = write->unpredicated;
            else if (!write->enabled || (same_channel && interest != ALL_LANES))
                sources[i].value = write->value;
            else
                sources[i].value = merged_value(emitter, node, before);
            sources[i].byte = written_lane * write->region.size + distance % write->step;
            missing--;
        }
    }
    if (missing) {
        struct range range = missing_range(region, lanes, sources);
        LLVMValueRef enabled =
            missing == count && (interest == ENABLED_LANES || interest == PREDICATED_LANES)
                ? enabled_at_start(emitter, node, region, lanes, range)
                : NULL;
        if (enabled)
            return enabled;
        take_missing(region, lanes, sources, range, value_at_start(emitter, node, range));
    }
    return compose(emitter, sources, region->size, lanes);
}

static LLVMValueRef moved_address(struct emitter *emitter, uint32_t offset, LLVMValueRef moved_by)
{
    LLVMValueRef address = register_address(emitter, offset);
    return moved_by ? offset_by(emitter, address, moved_by) : address;
}

static LLVMValueRef read_lanes(struct emitter *emitter, const struct ir_region *region,
                               unsigned lanes, LLVMValueRef moved_by, enum interest interest)
{
    struct node *node = emitter->node;
    if (!lives_in_memory(emitter, region->offset))
        return resolve(emitter, node, history_of(node)->writes.count, region, lanes,
                       region->per_channel ? interest : ALL_LANES);

    struct source sources[MAX_BYTES] = {{0}};
    struct range range = missing_range(region, lanes, sources);
    take_missing(
        region, lanes, sources, range,
        load(emitter, type_of(emitter, range), moved_address(emitter, range.offset, moved_by)));
    return compose(emitter, sources, region->size, lanes);
}

LLVMValueRef registers_read(struct emitter *emitter, const struct ir_region *region, unsigned lanes,
                            LLVMValueRef moved_by)
{
    return read_lanes(emitter, region, lanes, moved_by,
                      emitter->predicate ? PREDICATED_LANES : ENABLED_LANES);
}

void registers_note_predicate(struct emitter *emitter, const struct isa_instruction *isa)
{
    /* The flags may have been set on the way here. */
    if (emitter->instruction == emitter->node->block->first)
        for (unsigned i = 0; i < 2; i++)
            emitter->flag_versions[i]++;
    bool masks_channels = isa->predicate == GEN_PREDICATE_NORMAL && isa->opcode != GEN_OP_SEL &&
                          !(isa->align16 && isa->destination.swizzle != 0xf);
    emitter->predicate = masks_channels ? emitter->flag_versions[isa->flag / 2] << 3 |
                                              isa->flag << 1 | isa->predicate_invert
                                        : 0;
}

static void write_memory(struct emitter *emitter, const struct write *write, LLVMValueRef moved_by)
{
    const struct ir_region *region = &write->region;
    struct source sources[MAX_BYTES] = {{0}};
    struct range range = missing_range(region, write->lanes, sources);
    LLVMValueRef address = moved_address(emitter, range.offset, moved_by), value = write->value;

    if (write->enabled)
        value = choose(emitter, write->enabled, value,
                       read_lanes(emitter, region, write->lanes, moved_by, ALL_LANES));
    if (bytes_of(value) != range.size) {
        LLVMValueRef old = load(emitter, type_of(emitter, range), address);
        for (unsigned i = 0; i < range.size; i++)
            sources[i] = (struct source){old, i};
        for (unsigned i = 0; i < bytes_of(value); i++)
            sources[byte_offset(region, i) - range.offset] = (struct source){value, i};
        value = compose(emitter, sources, range.element, range.size / range.element);
    }
    store(emitter, value, address);
}

LLVMValueRef registers_enabled(struct emitter *emitter, unsigned first_channel, unsigned lanes)
{
    uint32_t possible = lift_possible_channels(emitter->graph->request.mode) >> first_channel &
                        eu_channel_mask(lanes);
    if (!possible)
        return constant32(emitter, 0);
    struct ir_region active = ir_strided(EU_REGISTER(active), 4, 1, 1);
    LLVMValueRef shifted =
        LLVMBuildLShr(emitter->builder, registers_read(emitter, &active, 1, NULL),
                      constant32(emitter, first_channel), "");
    return LLVMBuildAnd(emitter->builder, shifted, constant32(emitter, possible), "");
}

void registers_write(struct emitter *emitter, const struct ir_region *region, LLVMValueRef value,
                     LLVMValueRef mask, LLVMValueRef moved_by)
{
    unsigned lanes = lanes_of(value);
    value = resize(emitter, value, 8 * region->size, false);
    struct write write = {.region = *region,
                          .lanes = lanes,
                          .step = ir_region_step(region, lanes),
                          .value = value,
                          .predicate = emitter->predicate,
                          .unpredicated = value};

    for (unsigned i = 0; i < 2; i++)
        emitter->flag_versions[i] +=
            region->offset < EU_REGISTER(flags[1]) + 4 * i &&
            region->offset + ir_region_span(region, lanes) > EU_REGISTER(flags[0]) + 4 * i;
    if (mask)
        write.value = choose(emitter, truths_of(emitter, mask, lanes), write.value,
                             read_lanes(emitter, region, lanes, moved_by, ENABLED_LANES));
    if (region->per_channel) {
        write.enabled =
            truths_of(emitter, registers_enabled(emitter, region->first_channel, lanes), lanes);
        if (LLVMIsNull(write.enabled))
            return;
        if (is_all_ones(write.enabled))
            write.enabled = NULL;
    }
    if (lives_in_memory(emitter, region->offset))
        write_memory(emitter, &write, moved_by);
    else
        APPEND(history_of(emitter->node)->writes, write);
}

/* ---- The ends of the function ---- */

void registers_begin(struct emitter *emitter)
{
    for (uint32_t offset = 0; lives_in_memory(emitter, offset); offset += GEN_REGISTER_BYTES)
        if (!emitter->graph->request.takes_over_at &&
            (is_payload(emitter, offset) || emitter->graph->request.mode.strict))
            store(emitter, initial_value(emitter, (struct range){offset, GEN_REGISTER_BYTES, 4}),
                  register_address(emitter, offset));
}

LLVMValueRef registers_first_choice(struct emitter *emitter, LLVMValueRef phi)
{
    for (unsigned i = emitter->tasks.count; i--;) {
        struct task task = emitter->tasks.items[i];
        if (task.phi != phi)
            continue;
        LLVMValueRef value = value_at_end(emitter, task.node->edges.items[0].from, task.range);
        return cast(emitter, value, LLVMTypeOf(phi));
    }
    return NULL;
}

static void fill_phi(struct emitter *emitter, struct task task)
{
    FOR_EACH (edge, task.node->edges) {
        LLVMValueRef value = value_at_end(emitter, edge->from, task.range);
        move_to_end(emitter, edge->from);
        value = cast(emitter, value, LLVMTypeOf(task.phi));
        /* A block that jumps here twice must bring the very same value both times. */
        for (unsigned i = 0; i < LLVMCountIncoming(task.phi); i++)
            if (LLVMGetIncomingBlock(task.phi, i) == edge->block)
                value = LLVMGetIncomingValue(task.phi, i);
        LLVMAddIncoming(task.phi, &value, &edge->block, 1);
    }
}

static void save(struct emitter *emitter, struct node *node, struct range range)
{
    if (find(&history_of(node)->saved, range))
        return;
    APPEND(node->history->saved, ((struct known_range){range, NULL}));

    if (node == emitter->graph->entry || graph_touches(node->writes, range.offset, range.size)) {
        LLVMValueRef value = value_at_end(emitter, node, range);
        move_to_end(emitter, node);
        store(emitter, value, register_address(emitter, range.offset));
        return;
    }
    enum origin origin = find_origin(emitter->graph, &node, range, false);
    if (origin == FROM_ENTRY || origin == FROM_WRITE)
        APPEND(emitter->tasks, ((struct task){node, range, NULL}));
    else
        FOR_EACH (predecessor, node->predecessors)
            APPEND(emitter->tasks, ((struct task){*predecessor, range, NULL}));
}

void registers_finish(struct emitter *emitter)
{
    for (unsigned i = 0; i < emitter->tasks.count; i++) {
        struct task task = emitter->tasks.items[i];
        if (task.phi)
            fill_phi(emitter, task);
        else
            save(emitter, task.node, task.range);
    }
}
