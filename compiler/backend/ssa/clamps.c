/* An integer that is clamped to the range of a narrower type becomes one saturating move to that
 * type, and an extension that extensions.c then folds into its users. This follows narrow.c, for
 * which a minimum and a maximum are cheaper to feed. Needs use counts. */
#include "compiler/backend/ssa/passes.h"

static enum ir_type type_with_range(int64_t low, int64_t high)
{
    for (enum ir_type type = IR_U8; type <= IR_S16; type++) {
        int64_t most = ir_mask(type) >> ir_is_signed(type);
        if (high == most && low == (ir_is_signed(type) ? -most - 1 : 0))
            return type;
    }
    return IR_VOID;
}

static bool is_signed_limit(const struct ir_instruction *value)
{
    const struct ir_operand *sources = value->sources;
    return (value->opcode == IR_MINIMUM || value->opcode == IR_MAXIMUM) && !value->uniform &&
           (value->type == IR_S16 || value->type == IR_S32) && sources[0].type == value->type &&
           !ir_is_modified(sources[0]) && sources[1].type == value->type && !sources[1].is_value;
}

static void saturate(struct ir_function *function, struct ir_instruction *outer)
{
    bool caps = outer->opcode == IR_MINIMUM;
    const struct ir_instruction *inner =
        ir_match(outer, outer->sources[0], caps ? IR_MAXIMUM : IR_MINIMUM);
    if (!inner || !is_signed_limit(inner) || inner->use_count > 1)
        return;
    int64_t limits[] = {ir_integer(outer->sources[1]), ir_integer(inner->sources[1])};
    enum ir_type type = type_with_range(limits[caps], limits[!caps]);
    if (type == IR_VOID || ir_size(type) == ir_size(outer->type))
        return;
    struct ir_builder builder = ir_ahead_of(function, outer);
    struct ir_operand narrow = IR_EMIT(&builder, IR_MOVE, type, inner->sources[0]);
    narrow.value->saturate = true;
    ir_rewrite(function, outer, IR_MOVE, 1, &narrow);
}

void ir_saturate_clamps(struct ir_function *function)
{
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (instruction, block) {
            if (is_signed_limit(instruction))
                saturate(function, instruction);
        }
    }
}
