/* Computes in 16 bits, at twice the rate, what C's promotions put in 32.
 *
 * A forward sweep bounds each value. A backward one chooses the operations whose result fits a word
 * and whose users can all read it from one. A last sweep makes each an operation on the low words
 * of its sources, followed by an extension that extensions.c then folds into those users. */
#include "compiler/backend/ssa/passes.h"

struct range {
    int64_t low, high; /* of the value as a signed number */
};

struct value_state {
    struct range range;
    bool is_needed_wide;
    uint8_t type; /* that it is to be computed in, or IR_VOID to leave it */
};

static const struct range unbounded = {INT32_MIN, INT32_MAX};

static bool is_dword(enum ir_type type)
{
    return type == IR_U32 || type == IR_S32;
}

static struct range join(struct range a, struct range b)
{
    return (struct range){MIN(a.low, b.low), MAX(a.high, b.high)};
}

static struct range between(int64_t a, int64_t b)
{
    return (struct range){MIN(a, b), MAX(a, b)};
}

static struct range range_of(const struct value_state *states, struct ir_operand operand)
{
    if (!operand.is_value && is_dword(operand.type))
        return between((int32_t)operand.bits, (int32_t)operand.bits);
    bool negate = operand.negate;
    operand.negate = false;
    int64_t bits = ir_possible_bits(operand), half = (int64_t)(ir_mask(operand.type) / 2);
    struct range range = {0, bits};
    if (bits > half && (ir_is_signed(operand.type) || is_dword(operand.type)))
        range = (struct range){-half - 1, half};
    if (is_dword(operand.type) && is_dword(operand.value->type) && !operand.absolute) {
        struct range known = states[operand.value->number].range;
        range = (struct range){MAX(range.low, known.low), MIN(range.high, known.high)};
    }
    return negate ? between(-range.low, -range.high) : range;
}

static struct range bound(const struct value_state *states, const struct ir_instruction *value)
{
    const struct ir_operand *sources = value->sources;
    if (!is_dword(value->type) || !ir_has(value, IR_PURE) || !value->source_count ||
        value->saturate || sources[0].type > IR_S32)
        return unbounded;
    struct range a = range_of(states, sources[0]);
    if (value->opcode == IR_MOVE)
        return a;
    if (value->source_count < 2 || !is_dword(sources[1].type))
        return unbounded;
    struct range b = range_of(states, sources[1]);
    bool keeps_order = value->type == IR_S32 || MIN(a.low, b.low) >= 0;
    bool is_count = b.low == b.high && b.low >= 0 && b.low < 32;
    switch (value->opcode) {
    case IR_ADD:
        return (struct range){a.low + b.low, a.high + b.high};
    case IR_MULTIPLY:
        return join(between(a.low * b.low, a.low * b.high),
                    between(a.high * b.low, a.high * b.high));
    case IR_SHIFT_LEFT:
        return is_count ? between(a.low * (1ll << b.low), a.high * (1ll << b.low)) : unbounded;
    case IR_SHIFT_RIGHT:
        return is_count && keeps_order ? between(a.low >> b.low, a.high >> b.low) : unbounded;
    case IR_MINIMUM:
        return keeps_order ? between(MIN(a.low, b.low), MIN(a.high, b.high)) : join(a, b);
    case IR_MAXIMUM:
        return keeps_order ? between(MAX(a.low, b.low), MAX(a.high, b.high)) : join(a, b);
    case IR_SELECT:
        return join(a, b);
    default:
        return unbounded;
    }
}

static enum ir_type word_for(struct range range)
{
    return range.low >= 0 && range.high <= UINT16_MAX          ? IR_U16
           : range.low >= INT16_MIN && range.high <= INT16_MAX ? IR_S16
                                                               : IR_VOID;
}

/* Where the high bits of the sources matter, they must fit too. */
static enum ir_type choose_type(const struct value_state *states, struct ir_instruction *value)
{
    const struct ir_operand *sources = value->sources;
    bool compares = ir_is_comparison(value) && value->type == IR_BOOL;
    if (value->uniform || value->saturate || value->source_count < 2 ||
        !is_dword(sources[0].type) || !is_dword(sources[1].type) ||
        states[value->number].is_needed_wide)
        return IR_VOID;
    bool shifts = value->opcode == IR_SHIFT_LEFT || value->opcode == IR_SHIFT_RIGHT;
    if (shifts && (sources[1].is_value || sources[1].bits >= 16))
        return IR_VOID;
    if (compares || value->opcode == IR_SHIFT_RIGHT || value->opcode == IR_MINIMUM ||
        value->opcode == IR_MAXIMUM) {
        enum ir_type type =
            word_for(join(range_of(states, sources[0]), range_of(states, sources[1])));
        return type == IR_S16 && sources[0].type != IR_S32 ? IR_VOID : type;
    }
    bool wraps = value->opcode == IR_ADD || value->opcode == IR_MULTIPLY ||
                 value->opcode == IR_SELECT || shifts || ir_is_logic(value);
    return wraps ? word_for(range_of(states, ir_result(value))) : IR_VOID;
}

static void note_wide_uses(struct value_state *states, const struct ir_instruction *user)
{
    IR_FOR_SOURCES (source, user) {
        if (!source->is_value || !is_dword(source->value->type))
            continue;
        struct value_state *state = &states[source->value->number];
        struct ir_operand word = {.type = word_for(range_of(states, ir_result(source->value)))};
        state->is_needed_wide |= !is_dword(source->type) || ir_is_modified(*source) ||
                                 ir_is_wide_integer(user->type) ||
                                 !ir_reads_narrow(user, source - user->sources, word);
    }
}

static struct ir_operand low_word(const struct ir_instruction *user, struct ir_operand source,
                                  enum ir_type type)
{
    struct ir_operand plain = source;
    plain.negate &= user->opcode != IR_ADD;
    const struct ir_operand *inner = ir_extended(user, plain);
    if (!inner)
        return ir_view(source, type, 0);
    plain = ir_size(inner->type) == 1 ? *inner : ir_view(*inner, type, 0);
    return source.negate ? ir_negate(plain) : plain;
}

static void narrow(struct ir_function *function, struct ir_instruction *value, enum ir_type type)
{
    for (unsigned i = 0; i < 2; i++)
        value->sources[i] = low_word(value, value->sources[i], type);
    if (ir_is_comparison(value))
        return;
    if (value->opcode == IR_SHIFT_RIGHT)
        type = value->sources[0].type; /* a byte stays one */
    struct ir_builder builder = ir_ahead_of(function, value);
    struct ir_instruction *word =
        ir_create(&builder, value->opcode, type, value->source_count, value->sources);
    word->uniform = false;
    ir_rewrite(function, value, IR_MOVE, IR_SOURCES(ir_result(word)));
}

void ir_narrow(struct ir_function *function)
{
    struct value_state *states =
        ALLOCATE(function->context, struct value_state, function->value_count);
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (value, block) {
            struct range range = bound(states, value);
            bool wraps = range.low < INT32_MIN || range.high > INT32_MAX;
            states[value->number].range = wraps ? unbounded : range;
        }
    }
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_PHIS (phi, block)
            note_wide_uses(states, phi);
    }
    for (unsigned i = function->block_count; i--;) {
        for (struct ir_instruction *value = function->blocks[i]->last; value;
             value = value->previous) {
            states[value->number].type = choose_type(states, value);
            if (states[value->number].type == IR_VOID)
                note_wide_uses(states, value);
        }
    }
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (value, block) {
            if (states[value->number].type != IR_VOID)
                narrow(function, value, states[value->number].type);
        }
    }
}
