/* Local rewrites: identities, and canonical forms that let equal values meet. LLVM has done the
 * general ones; these clean up after the import and use what only this IR can say. Every rule
 * makes its instruction simpler, so applying them until none fits ends. */
#include "compiler/backend/ssa/passes.h"

#define MAX_TWINS 256

struct site {
    struct ir_function *function;
    struct ir_instruction *instruction;
    enum ir_type type;
    struct ir_operand a, b, c;
};

static bool become(const struct site *site, struct ir_operand operand)
{
    ir_become(site->function, site->instruction, operand);
    return true;
}

static bool become_constant(const struct site *site, uint64_t bits)
{
    return become(site, ir_immediate(site->type, bits));
}

static bool become_unary(const struct site *site, enum ir_opcode opcode, struct ir_operand a)
{
    ir_rewrite(site->function, site->instruction, opcode, 1, &a);
    return true;
}

static bool become_with_constant(const struct site *site, enum ir_opcode opcode,
                                 struct ir_operand a, uint64_t bits)
{
    a.type = site->type;
    ir_rewrite(site->function, site->instruction, opcode,
               IR_SOURCES(a, ir_immediate(site->type, bits)));
    return true;
}

static bool is_non_negative(struct ir_operand operand)
{
    return ir_possible_bits(operand) <= ir_mask(operand.type) / 2;
}

static bool agrees_where_defined(const struct ir_instruction *phi,
                                 const struct ir_instruction *twin)
{
    for (unsigned i = 0; i < phi->source_count; i++) {
        struct ir_operand own = phi->sources[i], other = twin->sources[i];
        if (!own.undefined && (other.undefined || !ir_same(own, other)))
            return false;
    }
    return twin != phi && twin->type == phi->type;
}

/* An unrolled loop hands each result to its remainder and past it, through two phis that differ
 * only where one is undefined. */
static bool become_twin(const struct site *site)
{
    bool is_partial = false;
    IR_FOR_SOURCES (source, site->instruction)
        is_partial |= source->undefined;
    if (!is_partial || site->function->knows_uniformity)
        return false;
    unsigned tried = 0;
    IR_FOR_PHIS (twin, site->instruction->block) {
        if (agrees_where_defined(site->instruction, twin))
            return become(site, ir_result(twin));
        if (++tried == MAX_TWINS)
            break;
    }
    return false;
}

static bool phi(const struct site *site)
{
    struct ir_instruction *instruction = site->instruction;
    if (instruction->zeros == UINT32_MAX)
        return become_constant(site, 0);
    IR_FOR_SOURCES (source, instruction) {
        if (!ir_same(*source, site->a) && !ir_same(*source, ir_result(instruction)))
            return become_twin(site);
    }
    return ir_reaches(site->a, instruction->block) && become(site, site->a);
}

/* A conversion from 64 bits whose high half only extends the low one. */
static bool convert_from_pack(const struct site *site)
{
    const struct ir_instruction *pack = ir_match(site->instruction, site->a, IR_PACK);
    if (!pack || ir_size(site->a.type) != 8 || !ir_is_integer(site->a.type))
        return false;
    struct ir_operand low = ir_with_sign(pack->sources[0], true), high = pack->sources[1];
    if (ir_is_constant(high, 0))
        return become_unary(site, IR_MOVE, ir_with_sign(low, false));
    const struct ir_instruction *fill = ir_match_constant(site->instruction, high, IR_SHIFT_RIGHT);
    return fill && site->a.type == IR_S64 && fill->sources[1].bits == 31 &&
           ir_same(fill->sources[0], low) && become_unary(site, IR_MOVE, low);
}

static bool move(const struct site *site)
{
    struct ir_operand a = site->a;
    if (!ir_is_integer(a.type) || !a.is_value || ir_is_modified(a) || site->instruction->saturate)
        return false;
    if (ir_is_float(site->type))
        return convert_from_pack(site);
    if (ir_size(a.type) >= ir_size(site->type))
        return become(site, ir_view(a, site->type, 0));
    const struct ir_operand *inner = ir_extended(site->instruction, a);
    if (inner && (ir_is_signed(a.type) || !ir_is_signed(inner->type)))
        return become_unary(site, IR_MOVE, *inner);
    if (ir_is_signed(a.type) && is_non_negative(a))
        return become_unary(site, IR_MOVE, ir_with_sign(a, false));
    struct ir_operand whole = ir_view(a, site->type, 0);
    return !ir_is_signed(a.type) && !a.offset && ir_size(a.value->type) == ir_size(site->type) &&
           ir_possible_bits(whole) <= ir_mask(a.type) && become(site, whole);
}

/* The value of which the parts, in order, are the whole. */
static bool find_whole(const struct ir_operand *parts, unsigned count, enum ir_type type,
                       struct ir_operand *whole)
{
    struct ir_operand first = parts[0];
    if (!first.is_value || first.offset || ir_size(first.value->type) != ir_size(type))
        return false;
    for (unsigned i = 1; i < count; i++) {
        if (!ir_same(parts[i], ir_view(first, first.type, i * ir_size(first.type))))
            return false;
    }
    *whole = ir_view(first, type, 0);
    return true;
}

/* The same bitwise operation on each part of a dword is that operation on all of it. */
static bool pack_logic(const struct site *site)
{
    unsigned count = site->instruction->source_count, constants = 0;
    enum ir_opcode opcode = site->a.is_value ? site->a.value->opcode : IR_PHI;
    if (site->type != IR_U32 || opcode < IR_AND || opcode > IR_NOT)
        return false;
    struct ir_operand lefts[4] = {0}, rights[4] = {0}, whole[2] = {ir_u32(0), ir_u32(0)};
    for (unsigned i = 0; i < count; i++) {
        const struct ir_instruction *part =
            ir_match(site->instruction, site->instruction->sources[i], opcode);
        if (!part)
            return false;
        lefts[i] = part->sources[0];
        rights[i] = part->sources[part->source_count - 1];
        constants += !rights[i].is_value;
        whole[1].bits |= rights[i].bits << 32 / count * i;
    }
    if (!find_whole(lefts, count, IR_U32, &whole[0]) ||
        (constants < count && !find_whole(rights, count, IR_U32, &whole[1])))
        return false;
    ir_rewrite(site->function, site->instruction, opcode, opcode == IR_NOT ? 1 : 2, whole);
    return true;
}

static bool pack(const struct site *site)
{
    struct ir_operand whole;
    if (find_whole(site->instruction->sources, site->instruction->source_count, site->type, &whole))
        return become(site, whole);
    return pack_logic(site);
}

static bool add(const struct site *site)
{
    if (ir_is_constant(site->b, 0))
        return become(site, site->a);
    if (ir_same(site->a, ir_negate(site->b)))
        return become_constant(site, 0);
    const struct ir_instruction *inner = ir_match_constant(site->instruction, site->a, IR_ADD);
    return inner && !site->b.is_value &&
           become_with_constant(site, IR_ADD, inner->sources[0],
                                inner->sources[1].bits + site->b.bits);
}

static bool multiply(const struct site *site)
{
    if (site->b.is_value)
        return false;
    if (ir_is_constant(site->b, UINT64_MAX))
        return become(site, ir_negate(site->a));
    if (is_power_of_two(site->b.bits))
        return become_with_constant(site, IR_SHIFT_LEFT, site->a, log2_of(site->b.bits));
    return !site->b.bits && become_constant(site, 0);
}

static bool multiply_high(const struct site *site)
{
    if (site->b.is_value || !is_power_of_two(site->b.bits) || ir_integer(site->b) <= 1)
        return false;
    return become_with_constant(site, IR_SHIFT_RIGHT, site->a, 32 - log2_of(site->b.bits));
}

static bool bitwise_and(const struct site *site)
{
    struct ir_operand a = site->a, b = site->b;
    if (ir_same(a, b) || (!b.is_value && !(ir_possible_bits(a) & ~b.bits)))
        return become(site, a);
    if (ir_is_constant(b, 0))
        return become(site, b);
    if (b.is_value || site->type == IR_BOOL)
        return false;
    if (b.bits == 0xff || b.bits == 0xffff)
        return become_unary(site, IR_MOVE, ir_view(a, b.bits == 0xff ? IR_U8 : IR_U16, 0));
    const struct ir_instruction *inner = ir_match_constant(site->instruction, a, IR_AND);
    return inner &&
           become_with_constant(site, IR_AND, inner->sources[0], inner->sources[1].bits & b.bits);
}

static bool bitwise_or(const struct site *site)
{
    if (ir_same(site->a, site->b) || ir_is_constant(site->b, 0))
        return become(site, site->a);
    return ir_is_constant(site->b, UINT64_MAX) && become(site, site->b);
}

static bool bitwise_xor(const struct site *site)
{
    if (ir_is_constant(site->b, 0))
        return become(site, site->a);
    if (ir_same(site->a, site->b))
        return become_constant(site, 0);
    return ir_is_constant(site->b, UINT64_MAX) && become_unary(site, IR_NOT, site->a);
}

static bool shift(const struct site *site)
{
    struct ir_instruction *instruction = site->instruction;
    enum ir_opcode opcode = instruction->opcode;
    unsigned bits = 8 * ir_size(site->type);
    if (ir_is_signed(site->type) && is_non_negative(site->a)) {
        instruction->sources[0].type = instruction->sources[1].type = --instruction->type;
        return true;
    }
    if (site->b.is_value) {
        const struct ir_instruction *mask = ir_match_constant(instruction, site->b, IR_AND);
        if (!mask || (~mask->sources[1].bits & 31))
            return false;
        instruction->sources[1] = ir_view(mask->sources[0], site->type, 0);
        return true;
    }
    uint64_t count = site->b.bits;
    if (count >= 32)
        return become_with_constant(site, opcode, site->a, count % 32);
    if (!count)
        return become(site, site->a);
    const struct ir_instruction *product = ir_match_constant(instruction, site->a, IR_MULTIPLY);
    if (opcode == IR_SHIFT_LEFT && product && product->sources[1].bits << count <= UINT16_MAX)
        return become_with_constant(site, IR_MULTIPLY, product->sources[0],
                                    product->sources[1].bits << count);
    const struct ir_instruction *inner = ir_match_constant(instruction, site->a, opcode);
    if (inner && inner->type == site->type) {
        count += inner->sources[1].bits;
        if (count >= bits && !ir_is_signed(site->type))
            return become_constant(site, 0);
        return become_with_constant(site, opcode, inner->sources[0], MIN(count, bits - 1));
    }
    if (opcode == IR_SHIFT_LEFT || (count != bits - 8 && count != bits / 2) || count % 8)
        return false;
    enum ir_type top = ir_integer_type((bits - count) / 8, ir_is_signed(site->type));
    return become_unary(site, IR_MOVE, ir_view(site->a, top, count / 8));
}

static bool compare(const struct site *site)
{
    enum ir_condition condition = site->instruction->index;
    struct ir_operand a = site->a, b = site->b;
    if (!ir_is_integer(a.type))
        return false;
    if (ir_same(a, b))
        return become_constant(site, -ir_holds(condition, 0, 0));
    if (b.is_value)
        return false;
    int64_t limit = ir_integer(b);
    const struct ir_instruction *choice = ir_match(site->instruction, a, IR_SELECT);
    if (choice && !choice->sources[0].is_value && !choice->sources[1].is_value) {
        bool first = ir_holds(condition, ir_integer(ir_view(choice->sources[0], a.type, 0)), limit);
        bool second =
            ir_holds(condition, ir_integer(ir_view(choice->sources[1], a.type, 0)), limit);
        if (first == second)
            return become_constant(site, -first);
        return become(site, first ? choice->sources[2] : ir_negate(choice->sources[2]));
    }
    if (ir_is_signed(a.type) && !is_non_negative(a))
        return false;
    int64_t most = ir_possible_bits(a);
    bool decided = condition <= IR_NOT_EQUAL
                       ? limit & ~most
                       : ir_holds(condition, 0, limit) == ir_holds(condition, most, limit);
    return decided && become_constant(site, -ir_holds(condition, 0, limit));
}

/* `x < limit ? x : limit` and its like. The limit may be neither NaN nor zero, whose sign a minimum
 * leaves open. */
static bool select_extreme(const struct site *site)
{
    const struct ir_instruction *test = ir_match(site->instruction, site->c, IR_COMPARE);
    if (!test || !ir_is_float(site->type) || test->index <= IR_NOT_EQUAL || site->b.is_value ||
        !ir_same(test->sources[0], site->a) || !ir_same(test->sources[1], site->b))
        return false;
    uint64_t size = site->b.bits & ir_mask(site->type) / 2;
    if (!size || size > ir_infinity(site->type).bits)
        return false;
    bool less = test->index == IR_LESS || test->index == IR_LESS_EQUAL;
    ir_rewrite(site->function, site->instruction, less ? IR_MINIMUM : IR_MAXIMUM,
               IR_SOURCES(site->a, site->b));
    return true;
}

static bool select_one(const struct site *site)
{
    if (!site->c.is_value)
        return become(site, site->c.bits ? site->a : site->b);
    if (ir_same(site->a, site->b) || site->b.undefined)
        return become(site, site->a);
    if (site->a.undefined)
        return become(site, site->b);
    if (site->c.negate)
        ir_swap_sources(site->instruction);
    return site->c.negate || select_extreme(site);
}

static bool atomic(const struct site *site)
{
    struct ir_instruction *instruction = site->instruction;
    if (instruction->index != IR_ATOMIC_ADD && instruction->index != IR_ATOMIC_SUBTRACT)
        return false;
    struct ir_operand step = instruction->index == IR_ATOMIC_ADD ? site->b : ir_negate(site->b);
    if (!ir_is_constant(step, 1) && !ir_is_constant(step, UINT64_MAX))
        return false;
    instruction->index = step.bits == 1 ? IR_ATOMIC_INCREMENT : IR_ATOMIC_DECREMENT;
    instruction->source_count = 1;
    return true;
}

/* With a distance for each lane, it is two plain shuffles and a choice. */
static bool shuffle_down(const struct site *site)
{
    if (!site->function->knows_uniformity || ir_is_uniform(site->c))
        return false;
    struct ir_builder builder = ir_ahead_of(site->function, site->instruction);
    unsigned width = site->function->simd_width;
    struct ir_operand lane = ir_convert(&builder, IR_U32, ir_leaf(&builder, IR_LANE_ID, IR_U16, 0));
    lane = ir_binary(&builder, IR_ADD, lane, site->c);
    struct ir_operand is_first =
        ir_compare(&builder, IR_EQUAL, ir_binary(&builder, IR_AND, lane, ir_u32(width)), ir_u32(0));
    lane = ir_binary(&builder, IR_AND, lane, ir_u32(width - 1));
    struct ir_operand first = IR_EMIT(&builder, IR_SHUFFLE, IR_U32, site->a, lane);
    struct ir_operand second = IR_EMIT(&builder, IR_SHUFFLE, IR_U32, site->b, lane);
    return become(site, ir_select(&builder, is_first, first, second));
}

static bool float_rules(const struct site *site)
{
    struct ir_instruction *instruction = site->instruction;
    if (instruction->opcode == IR_DIVIDE && ir_same(site->a, ir_one(site->type)))
        return become_unary(site, IR_INVERSE, site->b);
    if (instruction->opcode == IR_DIVIDE)
        return ir_simplify_float_division(site->function, instruction);
    if (instruction->opcode == IR_MULTIPLY && ir_same(site->b, ir_one(site->type)))
        return become(site, site->a);
    const struct ir_instruction *root = ir_match(instruction, site->a, IR_SQRT);
    if (instruction->opcode == IR_INVERSE && root && !ir_is_modified(site->a))
        return become_unary(site, IR_RSQRT, root->sources[0]);
    if (instruction->opcode != IR_MINIMUM || !ir_same(site->b, ir_one(site->type)))
        return false;
    const struct ir_instruction *floor = ir_match_constant(instruction, site->a, IR_MAXIMUM);
    if (!floor || floor->sources[1].bits)
        return false;
    instruction->saturate = true;
    return become_unary(site, IR_MOVE, floor->sources[0]);
}

static bool integer_rules(const struct site *site)
{
    switch (site->instruction->opcode) {
    case IR_ADD:
        return add(site);
    case IR_MULTIPLY:
        return multiply(site);
    case IR_MULTIPLY_HIGH:
        return multiply_high(site);
    case IR_ADD_CARRY:
        return (uint64_t)ir_possible_bits(site->a) + ir_possible_bits(site->b) <= UINT32_MAX &&
               become(site, site->c);
    case IR_SUBTRACT_BORROW:
        return ir_is_constant(site->b, 0) && become(site, site->c);
    case IR_QUOTIENT:
    case IR_REMAINDER:
        return ir_simplify_division(site->function, site->instruction);
    case IR_AND:
        return bitwise_and(site);
    case IR_OR:
        return bitwise_or(site);
    case IR_XOR:
        return bitwise_xor(site);
    case IR_NOT:
        return site->type == IR_BOOL && become(site, ir_negate(site->a));
    case IR_SHIFT_LEFT:
    case IR_SHIFT_RIGHT:
        return shift(site);
    case IR_COMPARE:
        return compare(site);
    case IR_SHUFFLE:
        return site->function->knows_uniformity && ir_is_uniform(site->a) && become(site, site->a);
    case IR_SHUFFLE_DOWN:
        return shuffle_down(site);
    case IR_ATOMIC:
        return atomic(site);
    default:
        return false;
    }
}

/* Constants go second and older values first; types are unsigned unless the sign matters. */
static void canonicalize(struct ir_instruction *instruction)
{
    struct ir_operand *sources = instruction->sources;
    enum ir_opcode opcode = instruction->opcode;
    if ((ir_has(instruction, IR_COMMUTES) || opcode == IR_COMPARE) && sources[1].is_value &&
        (!sources[0].is_value || sources[0].value->number > sources[1].value->number))
        ir_swap_sources(instruction);
    bool ignores_sign = opcode == IR_ADD || opcode == IR_MULTIPLY || ir_is_logic(instruction) ||
                        opcode == IR_SHIFT_LEFT || opcode == IR_SELECT;
    if (ignores_sign && ir_is_signed(instruction->type) && !instruction->saturate)
        sources[0].type = sources[1].type = --instruction->type;
}

bool ir_apply_algebra(struct ir_function *function, struct ir_instruction *instruction)
{
    if (!instruction->source_count)
        return false;
    if (ir_fold_constants(function, instruction))
        return true;
    canonicalize(instruction);
    const struct ir_operand *sources = instruction->sources;
    unsigned last = instruction->source_count - 1;
    struct site site = {function,   instruction,           instruction->type,
                        sources[0], sources[MIN(1, last)], sources[MIN(2, last)]};
    switch (instruction->opcode) {
    case IR_PHI:
        return phi(&site);
    case IR_MOVE:
        return move(&site);
    case IR_PACK:
        return pack(&site);
    case IR_SELECT:
        return select_one(&site);
    default:
        if (instruction->saturate ||
            (ir_has(instruction, IR_PURE) && ir_is_wide_integer(site.type)))
            return false;
        if (ir_is_float(site.type))
            return float_rules(&site);
        ir_find_zeros(function, instruction);
        if (ir_has(instruction, IR_PURE) && !ir_possible_bits(ir_result(instruction)))
            return become_constant(&site, 0);
        return integer_rules(&site);
    }
}
