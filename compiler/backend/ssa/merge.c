/* Joins the loads, and the stores, of neighbouring dwords within a block into one message: up to
 * four dwords per lane, or for a uniform load a block of 4, 8 or 16. A joined load stands where the
 * first of its parts stood and may span gaps; a joined store stands where the last one did. */
#include "compiler/backend/ssa/linear.h"

#include <stdlib.h>

#define PENDING 64
#define MESSAGE_DWORDS 4
#define BLOCK_DWORDS 16

struct access {
    struct ir_instruction *message;
    unsigned family; /* the same for accesses that differ only by a constant */
    int32_t offset;
    unsigned dwords;
};

/* Loads or stores that nothing has yet come between. */
struct pending {
    struct access accesses[PENDING];
    struct linear families[PENDING];
    unsigned count, family_count;
};

struct merger {
    struct ir_function *function;
    struct ir_operand *moved;           /* by value: where a load's first component now is */
    struct pending loads[2], stores[2]; /* of surfaces, and of local memory */
};

static int compare_accesses(const void *left, const void *right)
{
    const struct access *a = left, *b = right;
    if (a->family != b->family)
        return a->family < b->family ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static struct ir_instruction *joined(struct merger *merger, const struct access *run,
                                     const struct access *anchor, unsigned data)
{
    struct ir_instruction *model = anchor->message;
    struct ir_builder builder = ir_ahead_of(merger->function, model);
    struct ir_operand address =
        ir_binary(&builder, IR_ADD, model->sources[0], ir_u32(run->offset - anchor->offset));
    struct ir_instruction *message =
        ir_create(&builder, model->opcode, model->type, 1 + data, NULL);
    message->sources[0] = address;
    message->uniform = model->uniform;
    message->space = model->space;
    message->surface = model->surface;
    message->alignment = model->alignment;
    return message;
}

static void join_loads(struct merger *merger, const struct access *run, unsigned count,
                       unsigned dwords)
{
    const struct access *first = run;
    for (unsigned i = 1; i < count; i++) {
        if (run[i].message->number < first->message->number)
            first = &run[i];
    }
    struct ir_instruction *load = joined(merger, run, first, 0);
    load->components = dwords;
    load->invariant = true;
    for (unsigned i = 0; i < count; i++) {
        load->invariant &= run[i].message->invariant;
        merger->moved[run[i].message->number] =
            ir_component(load, (run[i].offset - run->offset) / 4);
    }
}

static void join_stores(struct merger *merger, const struct access *run, unsigned count,
                        unsigned dwords)
{
    const struct access *last = run;
    for (unsigned i = 1; i < count; i++) {
        if (run[i].message->number > last->message->number)
            last = &run[i];
    }
    struct ir_instruction *store = joined(merger, run, last, dwords);
    for (unsigned i = 0, at = 1; i < count; i++) {
        for (unsigned j = 1; j <= run[i].dwords; j++)
            store->sources[at++] = run[i].message->sources[j];
        store->uniform &= run[i].message->uniform;
        ir_remove(run[i].message);
    }
}

/* The longest run from `first` on that one message can move. */
static unsigned find_run(const struct access *first, const struct access *end, unsigned *dwords)
{
    const struct ir_instruction *message = first->message;
    bool loads = message->opcode == IR_LOAD;
    bool as_block = loads && message->uniform && message->space == IR_SPACE_SURFACE;
    unsigned best = 1, span = 0, used = 0;
    for (const struct access *at = first; at < end && at->family == first->family; at++) {
        uint32_t distance = (uint32_t)at->offset - first->offset;
        if (distance % 4 || distance / 4 > (loads ? BLOCK_DWORDS : span))
            break;
        span = MAX(span, distance / 4 + at->dwords);
        used += at->dwords;
        if (span <= MESSAGE_DWORDS ||
            (as_block && span <= BLOCK_DWORDS && is_power_of_two(span) && 2 * used > span)) {
            best = at - first + 1;
            *dwords = span;
        }
    }
    return best;
}

static void flush(struct merger *merger, struct pending *pending)
{
    struct access *end = pending->accesses + pending->count;
    qsort(pending->accesses, pending->count, sizeof *end, compare_accesses);
    for (struct access *run = pending->accesses; run < end;) {
        unsigned dwords = 0, count = find_run(run, end, &dwords);
        if (count > 1)
            (run->message->opcode == IR_LOAD ? join_loads : join_stores)(merger, run, count,
                                                                         dwords);
        run += count;
    }
    pending->count = pending->family_count = 0;
}

static bool same_family(const struct pending *pending, const struct access *other,
                        const struct ir_instruction *message, const struct linear *sum)
{
    const struct linear *family = &pending->families[other->family];
    if (other->message->surface != message->surface || family->count != sum->count ||
        ir_is_uniform(other->message->sources[0]) != ir_is_uniform(message->sources[0]))
        return false;
    for (unsigned i = 0; i < sum->count; i++) {
        if (!linear_same_term(&family->terms[i], &sum->terms[i]) ||
            family->terms[i].coefficient != sum->terms[i].coefficient)
            return false;
    }
    return true;
}

/* A store may pass only stores that certainly do not touch its bytes. */
static bool may_overlap(const struct pending *pending, const struct access *store)
{
    for (const struct access *at = pending->accesses; at < pending->accesses + pending->count;
         at++) {
        uint32_t distance = (uint32_t)store->offset - at->offset;
        if (at->family != store->family || distance < 4 * at->dwords ||
            -distance < 4 * store->dwords)
            return true;
    }
    return false;
}

static void add_pending(struct merger *merger, struct pending *pending,
                        struct ir_instruction *message)
{
    struct linear sum;
    linear_of_address(&sum, message, NULL);
    bool stores = message->opcode == IR_STORE;
    struct access access = {message, pending->family_count, (int32_t)sum.constant,
                            stores ? message->source_count - 1 : message->components};
    for (unsigned i = 0; i < pending->count && access.family == pending->family_count; i++) {
        if (same_family(pending, &pending->accesses[i], message, &sum))
            access.family = pending->accesses[i].family;
    }
    if (pending->count == PENDING || (stores && may_overlap(pending, &access))) {
        flush(merger, pending);
        access.family = 0;
    }
    if (access.family == pending->family_count)
        pending->families[pending->family_count++] = sum;
    pending->accesses[pending->count++] = access;
}

static bool can_join(const struct ir_instruction *message)
{
    bool moves_dwords = message->opcode == IR_LOAD    ? message->type == IR_U32
                        : message->opcode == IR_STORE ? message->sources[1].type == IR_U32
                                                      : false;
    return moves_dwords && message->alignment == 4 && !message->is_volatile &&
           message->space != IR_SPACE_GLOBAL;
}

static void visit(struct merger *merger, struct ir_instruction *instruction)
{
    bool is_message = ir_has(instruction, IR_MESSAGE), joins = is_message && can_join(instruction);
    if (instruction->space == IR_SPACE_PRIVATE || (!is_message && !ir_has(instruction, IR_EFFECT)))
        return;
    bool writes = ir_has(instruction, IR_EFFECT) || instruction->is_volatile;
    bool orders_all = !is_message || instruction->opcode == IR_ATOMIC || instruction->is_volatile;
    for (unsigned local = 0; local < 2; local++) {
        if (!orders_all && local != (instruction->space == IR_SPACE_LOCAL))
            continue;
        if (writes)
            flush(merger, &merger->loads[local]);
        if (writes ? !joins : !instruction->invariant)
            flush(merger, &merger->stores[local]);
        if (joins)
            add_pending(merger, &(writes ? merger->stores : merger->loads)[local], instruction);
    }
}

void ir_merge_accesses(struct ir_function *function)
{
    unsigned count = function->value_count;
    struct merger *merger = obstack_alloc(&function->context->arena, sizeof *merger);
    merger->function = function;
    merger->moved = ALLOCATE(function->context, struct ir_operand, count);
    struct pending *lists[] = {merger->loads, merger->loads + 1, merger->stores,
                               merger->stores + 1};
    for (unsigned i = 0; i < 4; i++)
        lists[i]->count = lists[i]->family_count = 0;
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (instruction, block)
            visit(merger, instruction);
        for (unsigned i = 0; i < 4; i++)
            flush(merger, lists[i]);
    }
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (user, block) {
            IR_FOR_SOURCES (source, user) {
                if (!source->is_value || source->value->number >= count)
                    continue;
                struct ir_operand moved = merger->moved[source->value->number];
                source->value = moved.is_value ? moved.value : source->value;
                source->component += moved.component;
            }
        }
    }
}
