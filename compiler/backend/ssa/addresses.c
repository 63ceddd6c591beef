/* Recomputes 32-bit addresses from their linear forms, so that each costs about one operation per
 * lane.
 *
 * An address that differs from an earlier one by a uniform amount is that one plus the difference.
 * One that advances evenly in its loop becomes a variable of the loop. Any other is summed from the
 * outermost loop inwards, with its uniform terms together, for ir_hoist to take apart. */
#include "compiler/backend/ssa/linear.h"

#define LEADERS 32

struct leader {
    struct linear sum;
    struct ir_operand address;
    const struct ir_block *block;
};

struct rebuilder {
    struct ir_function *function;
    struct leader leaders[LEADERS]; /* the most recent */
    unsigned leader_count;
};

static unsigned term_level(const struct linear_term *term, const struct ir_block *block)
{
    return MAX(linear_level(term->leaf, block), linear_level(term->factor, block));
}

static struct ir_operand add(struct ir_builder *builder, struct ir_operand a, struct ir_operand b)
{
    return ir_is_constant(a, 0) ? b : ir_is_constant(b, 0) ? a : ir_binary(builder, IR_ADD, a, b);
}

/* The term divided by 2 to the `shift`. The result may be negated. */
static struct ir_operand build_term(struct ir_builder *builder, const struct linear_term *term,
                                    unsigned shift)
{
    int32_t scale = (int32_t)term->coefficient >> shift;
    struct ir_operand size = ir_u32(scale < 0 ? -(uint32_t)scale : (uint32_t)scale);
    struct ir_operand leaf = term->leaf, factor = term->factor;
    if (factor.is_value && ir_is_uniform(leaf))
        leaf = ir_binary(builder, IR_MULTIPLY, leaf, factor);
    else if (factor.is_value)
        size = ir_binary(builder, IR_MULTIPLY, factor, size);
    struct ir_operand product =
        ir_is_constant(size, 1) ? leaf : ir_binary(builder, IR_MULTIPLY, leaf, size);
    return scale < 0 ? ir_negate(product) : product;
}

static struct ir_operand plain(struct ir_builder *builder, struct ir_operand operand)
{
    return operand.negate ? ir_unary(builder, IR_MOVE, operand) : operand;
}

/* The terms that change at one loop level, with their common power of two taken out. The constant
 * joins the first uniform terms that it can, and is then cleared. */
static struct ir_operand build_level(struct ir_builder *builder, const struct linear *sum,
                                     unsigned level, uint32_t *constant)
{
    uint32_t bits[2] = {0, 0};
    for (unsigned i = 0; i < sum->count; i++) {
        if (term_level(&sum->terms[i], builder->block) == level)
            bits[ir_is_uniform(sum->terms[i].leaf)] |= sum->terms[i].coefficient;
    }
    if (!(bits[0] | bits[1]))
        return ir_u32(0);
    unsigned shifts[2] = {bits[0] ? __builtin_ctz(bits[0]) : 32, __builtin_ctz(bits[1] | 1u << 31)};
    if (bits[1] && *constant)
        shifts[1] = MIN(shifts[1], (unsigned)__builtin_ctz(*constant));
    bool together = shifts[0] <= shifts[1];
    if (together)
        shifts[1] = shifts[0];

    struct ir_operand parts[2] = {ir_u32(0), ir_u32(0)};
    for (const struct linear_term *term = sum->terms; term < sum->terms + sum->count; term++) {
        bool uniform = ir_is_uniform(term->leaf);
        if (term_level(term, builder->block) == level)
            parts[uniform] =
                add(builder, parts[uniform], build_term(builder, term, shifts[uniform]));
    }
    if (bits[1]) {
        parts[1] = add(builder, parts[1], ir_u32((int32_t)*constant >> shifts[1]));
        *constant = 0;
    }
    if (together) {
        parts[0] = add(builder, parts[0], parts[1]);
        parts[1] = ir_u32(0);
    }
    for (unsigned i = 0; i < 2; i++) {
        if (parts[i].is_value && shifts[i])
            parts[i] = ir_shift(builder, IR_SHIFT_LEFT, plain(builder, parts[i]), shifts[i]);
    }
    return add(builder, parts[0], parts[1]);
}

static struct ir_operand build(struct ir_builder *builder, const struct linear *sum)
{
    struct ir_operand total = ir_u32(0);
    uint32_t constant = sum->constant;
    unsigned depth = ir_loop_depth(builder->block);
    for (unsigned level = 0; level <= depth; level++) {
        total = add(builder, total, build_level(builder, sum, level, &constant));
        if (total.is_value || level == depth) {
            total = add(builder, total, ir_u32(constant));
            constant = 0;
        }
    }
    return total;
}

/* What is added to a variable of `loop` in each iteration; 0 if that is not always the same. */
static struct ir_operand step_of(struct ir_operand variable, const struct ir_loop *loop)
{
    const struct ir_instruction *phi = variable.value;
    if (phi->opcode != IR_PHI || phi->block != loop->header || phi->type != IR_U32 ||
        !phi->sources[1].is_value)
        return ir_u32(0);
    const struct ir_instruction *next = ir_match(phi, phi->sources[1], IR_ADD);
    for (unsigned i = 0; next && i < 2; i++) {
        if (ir_same(next->sources[i], variable) &&
            linear_level(next->sources[!i], loop->header) < loop->depth)
            return next->sources[!i];
    }
    return ir_u32(0);
}

static bool substitute(struct linear *sum, struct linear_term term, struct ir_operand leaf)
{
    leaf.type = IR_U32;
    term.coefficient *= leaf.negate ? UINT32_MAX : leaf.is_value ? 1 : leaf.bits;
    leaf.negate = false;
    if (leaf.is_value)
        return linear_add_term(sum, (struct linear_term){leaf, term.factor, term.coefficient});
    if (term.factor.is_value)
        return linear_add_term(sum, (struct linear_term){term.factor, ir_u32(1), term.coefficient});
    sum->constant += term.coefficient;
    return true;
}

/* Makes the address a variable of its loop, if it advances evenly and that saves work. */
static bool build_variable(struct ir_builder *builder, const struct linear *sum,
                           struct ir_operand *address)
{
    const struct ir_loop *loop = builder->block->loop;
    if (!loop || !ir_dominates(builder->block, loop->latch) ||
        (sum->count == 1 && !sum->terms[0].factor.is_value && !sum->constant))
        return false;
    struct linear first = {.constant = sum->constant}, step = {0};
    for (const struct linear_term *term = sum->terms; term < sum->terms + sum->count; term++) {
        struct ir_operand start = term->leaf;
        if (term_level(term, builder->block) == loop->depth) {
            struct ir_operand increase = step_of(term->leaf, loop);
            if (ir_is_constant(increase, 0) ||
                linear_level(term->factor, builder->block) == loop->depth)
                return false;
            substitute(&step, *term, increase);
            start = term->leaf.value->sources[0];
        }
        substitute(&first, *term, start);
    }
    if (!step.count && !step.constant)
        return false;
    struct ir_builder before = ir_at_end(builder->function, loop->header->predecessors[0]);
    struct ir_builder top = {builder->function, loop->header, loop->header->first, builder->origin};
    struct ir_builder bottom = ir_at_end(builder->function, loop->latch);
    struct ir_operand start = plain(&before, build(&before, &first));
    struct ir_operand increase = build(&before, &step);
    struct ir_instruction *phi = ir_create(&top, IR_PHI, IR_U32, IR_SOURCES(start, increase));
    *address = ir_result(phi);
    phi->sources[1] = ir_binary(&bottom, IR_ADD, *address, increase);
    return true;
}

/* `sum` less `other`, if that is uniform and cheap: few terms, none of which changes in the loop
 * unless it is there in `sum` alone. A uniform address gains only from a constant difference. */
static bool find_difference(const struct linear *sum, const struct linear *other, bool uniform,
                            struct linear *difference)
{
    *difference = *sum;
    difference->constant -= other->constant;
    for (unsigned i = 0; i < other->count; i++) {
        struct linear_term term = other->terms[i];
        term.coefficient = -term.coefficient;
        if (!linear_add_term(difference, term))
            return false;
    }
    for (unsigned i = 0; i < difference->count; i++) {
        if (uniform || !ir_is_uniform(difference->terms[i].leaf))
            return false;
    }
    return true;
}

static unsigned difference_cost(const struct linear *difference, const struct ir_block *block)
{
    unsigned cost = difference->constant != 0;
    for (unsigned i = 0; i < difference->count; i++)
        cost += term_level(&difference->terms[i], block) == ir_loop_depth(block) ? 4 : 1;
    return cost;
}

static void lead(struct rebuilder *rebuilder, const struct linear *sum, struct ir_operand address,
                 const struct ir_block *block)
{
    rebuilder->leaders[rebuilder->leader_count++ % LEADERS] = (struct leader){*sum, address, block};
}

/* A leader outside the loop would be followed in every iteration, where a variable is cheaper. An
 * address whose difference changes in the loop becomes a leader too. */
static bool follow_leader(struct rebuilder *rebuilder, struct ir_builder *builder,
                          const struct linear *sum, bool uniform, struct ir_operand *address)
{
    const struct ir_block *block = builder->block;
    const struct leader *best = NULL;
    struct linear difference, least;
    for (unsigned i = 0; i < MIN(rebuilder->leader_count, LEADERS) && sum->count; i++) {
        const struct leader *leader = &rebuilder->leaders[i];
        if (leader->block->loop != block->loop || !ir_dominates(leader->block, block) ||
            ir_is_uniform(leader->address) != uniform ||
            !find_difference(sum, &leader->sum, uniform, &difference) ||
            (best && difference_cost(&difference, block) >= difference_cost(&least, block)))
            continue;
        best = leader;
        least = difference;
    }
    if (!best)
        return false;
    *address = add(builder, best->address, build(builder, &least));
    if (difference_cost(&least, block) >= 4)
        lead(rebuilder, sum, *address, block);
    return true;
}

/* Spreading a product over a sum can make more work than it saves. */
static bool is_worth_building(const struct linear *sum, const struct ir_block *block)
{
    unsigned operations = 0;
    for (const struct linear_term *term = sum->terms; term < sum->terms + sum->count; term++) {
        uint32_t lowest = term->coefficient & -term->coefficient;
        if (!ir_is_uniform(term->leaf) && term_level(term, block) == ir_loop_depth(block))
            operations += 1 + (term->factor.is_value ||
                               (term->coefficient != lowest && term->coefficient != -lowest));
    }
    return operations <= sum->operations + 1;
}

/* Such an address is rebuilt where it was, so that it can lead those in the other branches too. */
static bool is_shared_from_above(const struct ir_instruction *message)
{
    struct ir_operand address = message->sources[0];
    return address.is_value && address.value->use_count > 1 &&
           address.value->block != message->block &&
           address.value->block->loop == message->block->loop;
}

static void rebuild(struct rebuilder *rebuilder, struct ir_instruction *message, const bool *needed)
{
    struct ir_builder builder = ir_ahead_of(rebuilder->function, message);
    struct ir_operand *address = &message->sources[0];
    struct linear sum;
    linear_of_address(&sum, message, needed);
    if (follow_leader(rebuilder, &builder, &sum, ir_is_uniform(*address), address))
        return;
    if (!build_variable(&builder, &sum, address) && is_worth_building(&sum, message->block)) {
        if (is_shared_from_above(message))
            builder = ir_after(rebuilder->function, address->value);
        *address = plain(&builder, build(&builder, &sum));
    }
    lead(rebuilder, &sum, *address, builder.block);
}

void ir_rebuild_addresses(struct ir_function *function)
{
    const bool *needed = linear_find_needed(function);
    struct rebuilder rebuilder = {.function = function};
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (instruction, block) {
            if (linear_has_address(instruction))
                rebuild(&rebuilder, instruction, needed);
        }
    }
}
