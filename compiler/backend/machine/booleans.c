/* Comparisons and logic on booleans, and the cache of flags (see struct flag). The bits of inactive
 * lanes are arbitrary. At SIMD32 a boolean fills a whole flag register, so there are only two. */
#include "compiler/backend/machine/select.h"

static enum gen_type mask_type(const struct selector *selector)
{
    return selector->width == 32 ? GEN_TYPE_UD : GEN_TYPE_UW;
}

static struct machine_operand flag_register(const struct selector *selector, unsigned flag)
{
    return machine_view(machine_architectural(GEN_ARF_FLAG + flag / 2, GEN_TYPE_UW, 0),
                        mask_type(selector), flag % 2 * 2, 0);
}

static struct machine_operand mask_of(struct selector *selector, struct ir_operand boolean)
{
    if (!boolean.is_value)
        return machine_immediate(mask_type(selector), boolean.bits >> (selector->width < 32) * 16);
    return machine_view(select_source(selector, boolean, 0), mask_type(selector), 0, 0);
}

static unsigned claim_flag(struct selector *selector, const struct ir_instruction *value,
                           bool all_lanes)
{
    unsigned oldest = 0;
    for (unsigned i = 0; i < SELECT_FLAGS; i += selector->halves) {
        if (selector->flags[i].value == value)
            selector->flags[i].value = NULL;
        if (selector->flags[i].last_use < selector->flags[oldest].last_use)
            oldest = i;
    }
    selector->flags[oldest] = (struct flag){value, false, all_lanes, ++selector->clock};
    return oldest;
}

static unsigned load_flag(struct selector *selector, struct ir_operand condition, bool inverted)
{
    unsigned flag = claim_flag(selector, condition.is_value ? condition.value : NULL, true);
    selector->flags[flag].inverted = inverted;
    condition.negate = false;
    select_unmasked(selector, 1);
    EMIT(selector, inverted ? GEN_OP_NOT : GEN_OP_MOV, flag_register(selector, flag),
         mask_of(selector, condition));
    return flag;
}

static struct flag *find_flag(struct selector *selector, struct ir_operand condition,
                              bool all_lanes)
{
    for (struct flag *flag = selector->flags; flag < selector->flags + SELECT_FLAGS; flag++) {
        if (condition.is_value && flag->value == condition.value && flag->all_lanes >= all_lanes) {
            flag->last_use = ++selector->clock;
            return flag;
        }
    }
    return NULL;
}

struct predicate select_predicate(struct selector *selector, struct ir_operand condition,
                                  bool all_lanes)
{
    const struct flag *flag = find_flag(selector, condition, all_lanes);
    if (flag)
        return (struct predicate){flag - selector->flags, flag->inverted != condition.negate};
    return (struct predicate){load_flag(selector, condition, false), condition.negate};
}

/* A flag that holds exactly `condition` and is then given to `owner`. */
static unsigned take_flag(struct selector *selector, struct ir_operand condition,
                          const struct ir_instruction *owner)
{
    const struct flag *cached = find_flag(selector, condition, true);
    unsigned flag = cached && cached->inverted == condition.negate
                        ? (unsigned)(cached - selector->flags)
                        : load_flag(selector, condition, condition.negate);
    selector->flags[flag].value = owner;
    selector->flags[flag].inverted = false;
    return flag;
}

/* A test for zero right after bitwise logic is made by the instructions of that logic. */
static bool tests_previous(const struct ir_instruction *comparison)
{
    const struct ir_instruction *logic = comparison->previous;
    struct ir_operand tested = comparison->sources[0];
    return comparison->opcode == IR_COMPARE && comparison->type == IR_BOOL &&
           !comparison->uniform && comparison->index <= IR_NOT_EQUAL &&
           ir_is_constant(comparison->sources[1], 0) && tested.is_value && tested.value == logic &&
           ir_is_logic(logic) && !logic->uniform && tested.type == logic->type &&
           (logic->type == IR_U32 || logic->type == IR_U16);
}

enum gen_condition select_condition(enum ir_condition condition)
{
    static const uint8_t conditions[] = {
        [IR_EQUAL] = GEN_CONDITION_EQ,   [IR_NOT_EQUAL] = GEN_CONDITION_NE,
        [IR_LESS] = GEN_CONDITION_LT,    [IR_GREATER_EQUAL] = GEN_CONDITION_GE,
        [IR_GREATER] = GEN_CONDITION_GT, [IR_LESS_EQUAL] = GEN_CONDITION_LE,
    };
    return conditions[condition];
}

void select_comparison(struct selector *selector, struct ir_instruction *comparison)
{
    const struct ir_operand *sources = comparison->sources;
    bool chained = comparison->opcode != IR_COMPARE;
    unsigned flag = chained ? take_flag(selector, sources[2], comparison)
                            : claim_flag(selector, comparison, !comparison->uniform);
    enum ir_type type = sources[ir_size(sources[1].type) > ir_size(sources[0].type)].type;
    enum gen_type result_type = select_type(ir_size(type) == 1 ? type + 2 : type);
    struct machine_operand home = select_destination(selector, comparison, 0);
    /* A uniform comparison writes its own home, unless its mask would be too short. */
    bool widens = comparison->type == IR_BOOL && comparison->uniform && ir_size(type) < 4;
    struct machine_operand mask = widens ? select_temporary(selector, 2, result_type) : home;

    SELECT_FOR_HALVES (half, selector, comparison->uniform) {
        if (comparison->type != IR_BOOL)
            mask = select_destination(selector, comparison, half);
        else if (!comparison->uniform)
            mask = machine_null(result_type);
        struct machine_function *function = selector->function;
        struct machine_instruction *compare =
            tests_previous(comparison)
                ? &function->instructions[function->count - selector->halves + half]
                : EMIT(selector, GEN_OP_CMP, machine_view(mask, result_type, 0, 1),
                       select_source(selector, sources[0], half),
                       select_source(selector, sources[1], half));
        compare->condition = select_condition(comparison->index);
        compare->flag = flag;
        if (chained)
            select_guard(compare, (struct predicate){flag, comparison->opcode == IR_COMPARE_OR});
    }
    select_unmasked(selector, 1);
    if (widens)
        EMIT(selector, GEN_OP_MOV, machine_view(home, GEN_TYPE_D, 0, 1),
             machine_view(mask, GEN_TYPE_W, 0, 0));
    else if (comparison->type == IR_BOOL && !comparison->uniform)
        EMIT(selector, GEN_OP_MOV, mask_of(selector, ir_result(comparison)),
             flag_register(selector, flag));
}

void select_boolean(struct selector *selector, struct ir_instruction *instruction)
{
    struct machine_operand operands[4] = {mask_of(selector, ir_result(instruction))};
    for (unsigned i = 0; i < instruction->source_count; i++)
        operands[1 + i] = mask_of(selector, instruction->sources[i]);
    enum ir_opcode opcode = instruction->opcode;
    if (opcode == IR_MOVE && operands[1].negate) {
        opcode = IR_NOT;
        operands[1].negate = false;
    }
    select_unmasked(selector, 1);
    struct machine_instruction *logic = select_operation(selector, opcode, operands);
    if (instruction->uniform && ir_is_logic(instruction) && instruction->next &&
        instruction->next->opcode == IR_BRANCH) {
        logic->condition = GEN_CONDITION_NE;
        logic->flag = claim_flag(selector, instruction, false);
    }
}

/* A masked comparison that always holds marks the active lanes. */
void select_ballot(struct selector *selector, struct ir_instruction *ballot)
{
    unsigned flag = claim_flag(selector, NULL, true);
    struct machine_operand any = machine_view(select_header_dword(0), GEN_TYPE_UW, 0, 0);
    select_unmasked(selector, 1);
    EMIT(selector, GEN_OP_MOV, flag_register(selector, flag),
         machine_immediate(mask_type(selector), 0));
    SELECT_FOR_HALVES (half, selector, false) {
        struct machine_instruction *compare =
            EMIT(selector, GEN_OP_CMP, machine_null(GEN_TYPE_UW), any, any);
        compare->condition = GEN_CONDITION_EQ;
        compare->flag = flag;
    }
    select_unmasked(selector, 1);
    EMIT(selector, GEN_OP_AND, select_destination(selector, ballot, 0),
         flag_register(selector, flag), mask_of(selector, ballot->sources[0]));
}
