/* Takes addresses apart into linear forms, through sums, constant shifts and uniform factors. */
#include "compiler/backend/ssa/linear.h"

#include <string.h>

#define MAX_STEPS 48

struct expansion {
    struct linear *sum;
    const struct ir_instruction *user;
    const bool *needed;
    unsigned steps, operations;
};

bool linear_has_address(const struct ir_instruction *instruction)
{
    return ir_is_private_move(instruction) ||
           (instruction->opcode >= IR_LOAD && instruction->opcode <= IR_BLOCK_WRITE &&
            instruction->space != IR_SPACE_GLOBAL);
}

unsigned linear_level(struct ir_operand operand, const struct ir_block *block)
{
    const struct ir_loop *loop = operand.is_value ? block->loop : NULL;
    while (loop && !ir_loop_contains(loop, operand.value->block))
        loop = loop->parent;
    return loop ? loop->depth : 0;
}

static bool is_sum(const struct ir_instruction *value)
{
    return value->opcode == IR_ADD ||
           (value->opcode == IR_OR &&
            !(ir_possible_bits(value->sources[0]) & ir_possible_bits(value->sources[1])));
}

static bool is_linear(const struct ir_instruction *value)
{
    if (value->type != IR_U32 || value->saturate)
        return false;
    if (value->opcode == IR_MULTIPLY)
        return ir_is_uniform(value->sources[0]) || ir_is_uniform(value->sources[1]);
    return is_sum(value) || value->opcode == IR_NOT ||
           (value->opcode == IR_SHIFT_LEFT && !value->sources[1].is_value);
}

bool *linear_find_needed(const struct ir_function *function)
{
    bool *needed = ALLOCATE(function->context, bool, function->value_count);
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_PHIS (phi, block) {
            IR_FOR_SOURCES (source, phi) {
                if (source->is_value)
                    needed[source->value->number] = true;
            }
        }
    }
    for (unsigned i = function->block_count; i--;) {
        for (const struct ir_instruction *user = function->blocks[i]->last; user;
             user = user->previous) {
            if (is_linear(user) && !needed[user->number])
                continue;
            for (unsigned j = linear_has_address(user); j < user->source_count; j++) {
                if (user->sources[j].is_value)
                    needed[user->sources[j].value->number] = true;
            }
        }
    }
    return needed;
}

bool linear_same_term(const struct linear_term *a, const struct linear_term *b)
{
    return ir_same(a->leaf, b->leaf) && ir_same(a->factor, b->factor);
}

static uint64_t rank(const struct linear_term *term)
{
    uint64_t leaf = term->leaf.value->number * 16 + term->leaf.component;
    return leaf << 32 | (term->factor.is_value ? term->factor.value->number + 1 : 0);
}

bool linear_add_term(struct linear *sum, struct linear_term term)
{
    struct linear_term *at = sum->terms, *end = at + sum->count;
    while (at < end && !linear_same_term(at, &term) && rank(at) <= rank(&term))
        at++;
    if (at < end && linear_same_term(at, &term)) {
        at->coefficient += term.coefficient;
        if (!at->coefficient) {
            memmove(at, at + 1, (end - at - 1) * sizeof *at);
            sum->count--;
        }
    } else if (term.coefficient) {
        if (sum->count == LINEAR_TERMS)
            return false;
        memmove(at + 1, at, (end - at) * sizeof *at);
        *at = term;
        sum->count++;
    }
    return true;
}

static bool expand(struct expansion *expansion, struct linear_term term);

static bool expand_part(struct expansion *expansion, struct linear_term term,
                        struct ir_operand part, uint32_t scale)
{
    return expand(expansion, (struct linear_term){part, term.factor, term.coefficient * scale});
}

/* A factor is spread over a sum only if that leaves at most one product per lane. */
static bool expand_product(struct expansion *expansion, struct linear_term term,
                           const struct ir_instruction *product)
{
    const struct ir_block *block = expansion->user->block;
    struct ir_operand a = product->sources[0], b = product->sources[1];
    if (!b.is_value)
        return expand_part(expansion, term, a, b.bits);
    if (term.factor.is_value)
        return linear_add_term(expansion->sum, term);
    bool by_first =
        ir_is_uniform(a) && (!ir_is_uniform(b) || linear_level(a, block) <= linear_level(b, block));
    term.leaf = by_first ? b : a;
    term.factor = by_first ? a : b;

    struct linear spread = {0}, *sum = expansion->sum;
    expansion->sum = &spread;
    bool spreads = expand(expansion, term);
    expansion->sum = sum;
    unsigned products = 0;
    for (unsigned i = 0; i < spread.count; i++)
        products += !ir_is_uniform(spread.terms[i].leaf);
    if (!spreads || products > 1)
        return linear_add_term(sum, term);
    for (unsigned i = 0; i < spread.count; i++)
        spreads &= linear_add_term(sum, spread.terms[i]);
    return spreads;
}

static bool expand(struct expansion *expansion, struct linear_term term)
{
    term.leaf.type = IR_U32;
    if (term.leaf.negate) {
        term.leaf.negate = false;
        term.coefficient = -term.coefficient;
    }
    if (!term.leaf.is_value) {
        term.coefficient *= term.leaf.bits;
        if (term.factor.is_value)
            return linear_add_term(expansion->sum,
                                   (struct linear_term){term.factor, ir_u32(1), term.coefficient});
        expansion->sum->constant += term.coefficient;
        return true;
    }
    const struct ir_instruction *value =
        ir_match(expansion->user, term.leaf, term.leaf.value->opcode);
    if (!value || !is_linear(value) || ++expansion->steps > MAX_STEPS)
        return linear_add_term(expansion->sum, term);
    const struct ir_operand *sources = value->sources;
    bool adds_constant = is_sum(value) && !sources[1].is_value;
    if (expansion->needed && expansion->needed[value->number] && !adds_constant)
        return linear_add_term(expansion->sum, term);
    expansion->operations += !value->uniform;
    switch (value->opcode) {
    case IR_MULTIPLY:
        return expand_product(expansion, term, value);
    case IR_SHIFT_LEFT:
        return expand_part(expansion, term, sources[0], 1u << sources[1].bits % 32);
    case IR_NOT:
        return expand_part(expansion, term, sources[0], -1) &&
               expand_part(expansion, term, ir_u32(1), -1);
    default:
        return expand_part(expansion, term, sources[0], 1) &&
               expand_part(expansion, term, sources[1], 1);
    }
}

void linear_of_address(struct linear *sum, const struct ir_instruction *message, const bool *needed)
{
    struct linear_term whole = {message->sources[0], ir_u32(1), 1};
    sum->count = sum->constant = 0;
    struct expansion expansion = {.sum = sum, .user = message, .needed = needed};
    bool fits = expand(&expansion, whole);
    sum->operations = expansion.operations;
    if (fits)
        return;
    sum->count = sum->constant = 0;
    linear_add_term(sum, whole);
}
