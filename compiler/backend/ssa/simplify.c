/* One forward sweep that, for each instruction, reads its sources through moves and into the parts
 * of packed or shifted values, applies the rules of algebra.c, and replaces it with an equal one
 * that dominates it. A replaced instruction becomes a move, and so drops out of its users. */
#include "compiler/backend/ssa/passes.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct table {
    struct ir_instruction **slots;
    size_t mask, count;
};

static bool takes_modifiers(const struct ir_instruction *user, struct ir_operand inner)
{
    if (user->opcode == IR_PHI || user->opcode == IR_COPY)
        return false;
    if (inner.type == IR_BOOL)
        return true;
    if (ir_is_float(inner.type))
        return ir_has(user, IR_MODIFIERS);
    /* A narrow source is extended before it is negated, so it would not wrap. */
    return user->opcode == IR_ADD && !user->saturate && !inner.absolute &&
           ir_size(inner.type) == ir_size(user->type);
}

/* Applies the modifiers of `outer` to `inner`. */
static struct ir_operand modified_as(struct ir_operand inner, struct ir_operand outer)
{
    if (outer.absolute && inner.is_value) {
        inner.absolute = true;
        inner.negate = false;
    } else if (outer.absolute && inner.bits > ir_mask(inner.type) / 2) {
        inner = ir_negate(inner);
    }
    return outer.negate ? ir_negate(inner) : inner;
}

/* Finds the bytes that `source` reads among the sources of its value. */
static bool find_part(struct ir_operand source, struct ir_operand *part)
{
    const struct ir_instruction *value = source.value;
    unsigned size = ir_size(source.type), offset = source.offset;
    if (value->saturate || !value->source_count)
        return false;
    struct ir_operand inner = value->sources[0];
    if (value->opcode == IR_MOVE) {
        if (inner.type != value->type && !(ir_is_integer(inner.type) && ir_is_integer(value->type)))
            return false;
    } else if (value->opcode == IR_PACK) {
        inner = value->sources[offset / ir_size(inner.type)];
        offset %= ir_size(inner.type);
    } else if (value->opcode == IR_SHIFT_RIGHT || value->opcode == IR_SHIFT_LEFT) {
        struct ir_operand count = value->sources[1];
        if (count.is_value || count.bits % 8 || count.bits >= 32)
            return false;
        offset += value->opcode == IR_SHIFT_RIGHT ? count.bits / 8 : -(count.bits / 8);
    } else if (value->opcode != IR_AND || value->type == IR_BOOL || value->sources[1].is_value ||
               (~value->sources[1].bits >> 8 * offset & ir_mask(source.type))) {
        return false;
    }
    if (ir_is_modified(inner) || offset % size || offset >= 8 ||
        offset + size > ir_size(inner.type))
        return false;
    *part = ir_view(inner, source.type, offset);
    return true;
}

static bool look_through(const struct ir_instruction *user, struct ir_operand *source)
{
    const struct ir_instruction *value = source->value;
    struct ir_operand inner;
    if (!find_part(*source, &inner)) {
        if (value->opcode != IR_MOVE || value->saturate)
            return false;
        inner = value->sources[0];
        if (inner.type != value->type || inner.type != source->type ||
            !takes_modifiers(user, inner))
            return false;
    }
    if (!ir_reaches(inner, ir_use_block(user, source)))
        return false;
    if (!inner.is_value && source->negate && ir_is_logic(user))
        *source = ir_immediate(inner.type, ~inner.bits);
    else
        *source = modified_as(inner, *source);
    return true;
}

static void look_through_sources(struct ir_instruction *instruction)
{
    IR_FOR_SOURCES (source, instruction) {
        while (source->is_value && look_through(instruction, source))
            continue;
    }
}

static size_t hash(const struct ir_instruction *instruction)
{
    uint64_t key[5] = {(uint64_t)instruction->index << 16 | instruction->opcode << 8 |
                       instruction->type};
    for (unsigned i = 0; i < instruction->source_count; i++) {
        struct ir_operand source = instruction->sources[i];
        key[1 + i] = source.bits ^ (uint64_t)(source.component << 8 | source.offset) << 48;
    }
    return XXH3_64bits(key, (1 + instruction->source_count) * sizeof *key);
}

static bool equal(const struct ir_instruction *a, const struct ir_instruction *b)
{
    if (a->opcode != b->opcode || a->type != b->type || a->index != b->index ||
        a->saturate != b->saturate || a->source_count != b->source_count ||
        (a->opcode == IR_COPY && (a->uniform != b->uniform || a->lane_bytes != b->lane_bytes)))
        return false;
    for (unsigned i = 0; i < a->source_count; i++) {
        if (!ir_same(a->sources[i], b->sources[i]))
            return false;
    }
    return true;
}

static void share(struct ir_function *function, struct table *table,
                  struct ir_instruction *instruction)
{
    size_t at = hash(instruction) & table->mask;
    while (table->slots[at] && !equal(table->slots[at], instruction))
        at = (at + 1) & table->mask;
    struct ir_instruction *earlier = table->slots[at];
    if (earlier && ir_dominates(earlier->block, instruction->block) &&
        ir_reaches(ir_result(earlier), instruction->block) &&
        (!function->knows_uniformity || earlier->uniform == instruction->uniform)) {
        earlier->contract &= instruction->contract;
        ir_become(function, instruction, ir_result(earlier));
    } else if (earlier || table->count++ < table->mask - table->mask / 4) {
        table->slots[at] = instruction;
    }
}

static bool is_plain_move(const struct ir_instruction *instruction)
{
    return instruction->opcode == IR_MOVE && !instruction->saturate &&
           instruction->sources[0].type == instruction->type &&
           !ir_is_modified(instruction->sources[0]);
}

static void sweep(struct ir_function *function, bool rewrites)
{
    struct table table = {.mask = (4u << log2_of(function->value_count + 16)) - 1};
    table.slots = ALLOCATE(function->context, struct ir_instruction *, table.mask + 1);
    IR_FOR_BLOCKS (block, function) {
        /* What a rule leaves is visited again, from the first instruction that it added. */
        for (struct ir_instruction *done = NULL, *at; (at = done ? done->next : block->first);) {
            look_through_sources(at);
            if (rewrites && !is_plain_move(at) && ir_apply_algebra(function, at))
                continue;
            if (rewrites)
                ir_find_zeros(function, at);
            if (ir_has(at, IR_PURE) && !is_plain_move(at))
                share(function, &table, at);
            done = at;
        }
    }
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_PHIS (phi, block)
            look_through_sources(phi);
    }
}

void ir_simplify(struct ir_function *function)
{
    sweep(function, true);
}

void ir_share(struct ir_function *function)
{
    sweep(function, false);
}
