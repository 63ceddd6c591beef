/* Chooses the SIMD width. Wider is better while the values fit in the registers: work that is done
 * once per thread is shared by more lanes, and the halves of SIMD32 hide each other's latency. */
#include "compiler/backend/ssa/passes.h"

unsigned ir_pressure(const struct ir_function *function, unsigned width)
{
    struct context *context = function->context;
    unsigned count = function->value_count;
    unsigned *lasts = ALLOCATE(context, unsigned, count);
    unsigned *ends = ALLOCATE(context, unsigned, function->block_count);
    unsigned *changes = ALLOCATE(context, unsigned, count + 1);
    IR_FOR_BLOCKS (block, function)
        ends[block->index] = block->last    ? block->last->number
                             : block->index ? ends[block->index - 1]
                                            : 0;
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (user, block) {
            IR_FOR_SOURCES (source, user) {
                if (!source->is_value)
                    continue;
                const struct ir_block *at = ir_use_block(user, source);
                unsigned last = user->opcode == IR_PHI ? ends[at->index] : user->number;
                for (const struct ir_loop *loop = at->loop;
                     !ir_loop_contains(loop, source->value->block); loop = loop->parent)
                    last = ends[loop->latch->index];
                lasts[source->value->number] = MAX(lasts[source->value->number], last);
            }
        }
    }
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (value, block) {
            if (!value->use_count)
                continue;
            bool per_lane = !value->uniform && value->type != IR_BOOL;
            unsigned bytes = value->components * value->lane_bytes * (per_lane ? width : 1);
            changes[ir_has(value, IR_PRELOADED) ? 0 : value->number] += bytes;
            changes[lasts[value->number] + 1] -= bytes;
        }
    }
    unsigned peak = 0;
    for (unsigned at = 0, live = 0; at < count; at++) {
        live += changes[at];
        peak = MAX(peak, live);
    }
    context_release(context, lasts);
    return peak + function->private_register_bytes;
}

unsigned ir_choose_width(struct ir_function *function)
{
    const struct backend_options *options = function->context->options;
    if (options->simd_width)
        return options->simd_width;
    unsigned items = options->local_size[0] * options->local_size[1] * options->local_size[2];
    /* Code that uses sub-groups is mostly written for 8 or 16, and shuffles are slower at 32. */
    unsigned width = options->uses_sub_groups ? 16 : 32;
    while (width > 8 && (ir_pressure(function, width) > IR_REGISTER_BYTES ||
                         (items && 4 * roundup(items, width / 2) <= 3 * roundup(items, width))))
        width /= 2;
    return width;
}
