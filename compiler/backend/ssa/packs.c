/* Dwords that are put together from bytes or words. An `or` of terms that each keep to their own
 * bytes becomes a pack where that is shorter, and ir_simplify then finds each part behind its
 * shift, mask or extension. Selection computes the parts straight into their places. */
#include "compiler/backend/ssa/passes.h"

#define MAX_TERMS 4

struct terms {
    struct ir_operand operands[MAX_TERMS];
    unsigned count, unvisited;
    unsigned cost; /* the instructions that a pack would make needless */
};

static const struct ir_instruction *sole_input(const struct ir_instruction *user,
                                               struct ir_operand operand)
{
    const struct ir_instruction *value =
        operand.is_value ? ir_match(user, operand, operand.value->opcode) : NULL;
    return value && value->use_count == 1 && !value->uniform && !ir_is_modified(operand) ? value
                                                                                         : NULL;
}

/* A shift to the left costs nothing, since it fuses with its `or`. */
static unsigned placing_cost(const struct ir_instruction *user, struct ir_operand operand)
{
    const struct ir_instruction *value = sole_input(user, operand);
    if (value && ir_extended(user, operand))
        return 1;
    if (!value || (value->opcode != IR_SHIFT_LEFT && value->opcode != IR_AND) ||
        value->sources[1].is_value)
        return 0;
    return (value->opcode == IR_AND) + placing_cost(user, value->sources[0]);
}

static void collect(struct terms *terms, const struct ir_instruction *root,
                    struct ir_operand operand)
{
    const struct ir_instruction *link = sole_input(root, operand);
    if (link && link->opcode == IR_OR && terms->count + terms->unvisited < MAX_TERMS) {
        terms->unvisited++;
        terms->cost++;
        collect(terms, root, link->sources[0]);
        collect(terms, root, link->sources[1]);
        return;
    }
    terms->operands[terms->count++] = operand;
    terms->unvisited--;
    terms->cost += placing_cost(root, operand);
}

/* Whether a part of `type` is all that the term holds, so that nothing of it need be computed. */
static bool is_one_part(struct ir_operand term, enum ir_type type)
{
    uint32_t bits = ir_possible_bits(term);
    unsigned part_bits = 8 * ir_size(type);
    return bits && !ir_is_modified(term) &&
           bits >> __builtin_ctz(bits) / part_bits * part_bits <= ir_mask(type);
}

static bool make_pack(struct ir_function *function, struct ir_instruction *root,
                      const struct terms *terms, enum ir_type type)
{
    unsigned size = ir_size(type), count = 4 / size, taken = 0;
    struct ir_operand parts[MAX_TERMS];
    for (unsigned i = 0; i < count; i++)
        parts[i] = ir_immediate(type, 0);
    for (const struct ir_operand *term = terms->operands; term < terms->operands + terms->count;
         term++) {
        if (!is_one_part(*term, type))
            return false;
        unsigned place = __builtin_ctz(ir_possible_bits(*term)) / 8 / size;
        if (taken >> place & 1)
            return false;
        taken |= 1u << place;
        parts[place] = ir_view(*term, type, place * size);
    }
    if (count > terms->cost)
        return false;
    ir_rewrite(function, root, IR_PACK, count, parts);
    return true;
}

void ir_find_packs(struct ir_function *function)
{
    IR_FOR_BLOCKS (block, function) {
        for (struct ir_instruction *root = block->last; root; root = root->previous) {
            if (root->opcode != IR_OR || root->type != IR_U32 || root->uniform)
                continue;
            struct terms terms = {.unvisited = 2, .cost = 1};
            collect(&terms, root, root->sources[0]);
            collect(&terms, root, root->sources[1]);
            if (!make_pack(function, root, &terms, IR_U16))
                make_pack(function, root, &terms, IR_U8);
        }
    }
}

/* A destination must be aligned to the type that its instruction executes in, or to the byte after
 * that. A half that is converted from a float may be either word (Broxton PRM vol. 6, Special
 * Requirements for Handling Mixed Mode Float Operations). */
bool ir_can_write_apart(const struct ir_instruction *user, struct ir_operand part, unsigned offset)
{
    const struct ir_instruction *value = part.is_value && !part.offset ? part.value : NULL;
    if (!value || user->uniform || value->uniform || value->use_count != 1 ||
        value->block != user->block || ir_size(value->type) != ir_size(part.type) ||
        (value->previous && ir_is_low_half(value, value->previous)))
        return false;
    if (value->opcode == IR_MOVE && value->sources[0].type == IR_F32)
        return value->type == IR_F16 || (ir_size(value->type) < 4 && offset <= 1);
    bool is_simple = value->opcode == IR_MOVE || value->opcode == IR_ADD ||
                     value->opcode == IR_SELECT ||
                     (value->opcode >= IR_MINIMUM && value->opcode <= IR_SHIFT_RIGHT);
    unsigned widest = offset > 1 ? MAX(ir_size(part.type), 2) : 4;
    IR_FOR_SOURCES (source, value)
        is_simple &= source->type == IR_BOOL ||
                     (ir_is_integer(source->type) && ir_size(source->type) <= widest);
    return is_simple && ir_is_integer(value->type);
}

bool ir_can_write_part(const struct ir_instruction *pack, unsigned index)
{
    struct ir_operand part = pack->sources[index];
    return pack->lane_bytes == (ir_size(part.type) == 4 ? 8 : 4) &&
           ir_can_write_apart(pack, part, index * ir_size(part.type));
}
