/* The legaliser for operands: gives each source a form that its instruction can encode, with copies
 * where needed. It works on the SSA IR so that equal copies are shared and leave loops. What is
 * left for machine/split.c is only the execution size. */
#include "compiler/backend/ssa/passes.h"

struct site {
    struct ir_function *function;
    struct ir_instruction *instruction;
    bool low_power;
};

/* Replaces a source with a copy of `type`, one per lane if `lane_bytes` is not zero. */
static void copy_source(const struct site *site, struct ir_operand *source, enum ir_type type,
                        unsigned lane_bytes)
{
    struct ir_builder builder = ir_ahead_of(site->function, site->instruction);
    if (site->instruction->opcode == IR_SHUFFLE)
        builder = ir_with_all_lanes(builder, *source);
    struct ir_operand plain = *source;
    plain.negate = plain.absolute = false;
    struct ir_instruction *copy = ir_create(&builder, IR_COPY, type, 1, &plain);
    if (lane_bytes) {
        copy->uniform = false;
        copy->lane_bytes = lane_bytes;
    }
    *source = (struct ir_operand){.value = copy,
                                  .is_value = true,
                                  .type = source->type,
                                  .negate = source->negate,
                                  .absolute = source->absolute};
}

static enum ir_type bits_type(struct ir_operand operand)
{
    return ir_size(operand.type) == 8 ? operand.type
                                      : ir_integer_type(ir_size(operand.type), false);
}

static void copy_bits(const struct site *site, struct ir_operand *source, unsigned lane_bytes)
{
    enum ir_type type = source->type;
    source->type = bits_type(*source);
    copy_source(site, source, source->type, lane_bytes);
    source->type = type;
}

static void need_register(const struct site *site, struct ir_operand *source)
{
    if (!source->is_value)
        copy_bits(site, source, 0);
}

static bool has_layout(struct ir_operand source, unsigned lane_bytes)
{
    return !ir_is_uniform(source) && !source.offset && source.value->lane_bytes == lane_bytes;
}

static void need_layout(const struct site *site, struct ir_operand *source, unsigned lane_bytes)
{
    if (!has_layout(*source, lane_bytes))
        copy_bits(site, source, lane_bytes);
}

static void need_scalar_or_layout(const struct site *site, struct ir_operand *source,
                                  unsigned lane_bytes)
{
    need_register(site, source);
    if (!ir_is_uniform(*source))
        need_layout(site, source, lane_bytes);
}

/* Only the second source can be an immediate, and not one of 64 bits. */
static void constrain_binary(const struct site *site)
{
    struct ir_instruction *instruction = site->instruction;
    struct ir_operand *sources = instruction->sources;
    if (!sources[0].is_value && (ir_has(instruction, IR_COMMUTES) ||
                                 ir_is_comparison(instruction) || instruction->opcode == IR_SELECT))
        ir_swap_sources(instruction);
    need_register(site, &sources[0]);
    if (ir_size(sources[1].type) == 8)
        need_register(site, &sources[1]);
}

/* The wider factor comes first. Gen9LP multiplies by 16 bits at most. */
static void constrain_product(const struct site *site)
{
    struct ir_instruction *product = site->instruction;
    struct ir_operand *sources = product->sources;
    if (ir_size(sources[0].type) < ir_size(sources[1].type))
        ir_swap_sources(product);
    need_register(site, &sources[0]);
    if (!site->low_power || ir_size(sources[1].type) < 4)
        return;
    struct ir_builder builder = ir_ahead_of(site->function, product);
    struct ir_operand low =
        IR_EMIT(&builder, IR_MULTIPLY, IR_U32, sources[0], ir_view(sources[1], IR_U16, 0));
    struct ir_operand high =
        IR_EMIT(&builder, IR_MULTIPLY, IR_U32, sources[0], ir_view(sources[1], IR_U16, 2));
    ir_rewrite(site->function, product, IR_ADD,
               IR_SOURCES(low, ir_shift(&builder, IR_SHIFT_LEFT, high, 16)));
}

/* Three-source instructions read packed registers or a replicated scalar, which cannot be a double.
 * The math unit is given no more than that. */
static void constrain_packed(const struct site *site)
{
    IR_FOR_SOURCES (source, site->instruction) {
        if (source->type == IR_F64 && !site->instruction->uniform && ir_is_uniform(*source)) {
            copy_source(site, source, IR_F64, 0);
            ir_rewrite(site->function, source->value, IR_SPLAT, 1, source->value->sources);
        } else {
            need_scalar_or_layout(site, source, ir_size(source->type));
        }
    }
}

/* On Gen9LP, the two sides of a 64-bit conversion must line up. */
static void constrain_move(const struct site *site)
{
    struct ir_instruction *move = site->instruction;
    struct ir_operand *source = move->sources;
    if (!source->is_value && source->type != move->type)
        need_register(site, source);
    if (site->low_power && move->lane_bytes == 8 && source->is_value)
        need_scalar_or_layout(site, source, 8);
}

/* An address, or a single element of data, is sent straight from its register. */
static void constrain_message(const struct site *site)
{
    struct ir_instruction *message = site->instruction;
    if (message->uniform)
        return;
    need_layout(site, &message->sources[0], ir_size(message->sources[0].type));
    if (message->source_count != 2)
        return;
    struct ir_operand *data = &message->sources[1];
    unsigned bytes = MAX(ir_size(data->type), 4);
    if (ir_size(data->type) < 4 && ir_can_write_apart(message, *data, 0))
        data->value->lane_bytes = MAX(data->value->lane_bytes, 4);
    if (!has_layout(*data, bytes))
        copy_source(site, data, ir_integer_type(bytes, false), bytes);
}

/* Broadcasts are read in place, but not from a phi: one copy of it then serves them all. */
static void constrain_shuffle(const struct site *site)
{
    struct ir_operand *data = &site->instruction->sources[0];
    if (has_layout(*data, 4) && (site->instruction->sources[1].is_value ||
                                 data->value->opcode != IR_PHI || data->value->use_count <= 3))
        return;
    copy_bits(site, data, 4);
}

static void constrain(const struct site *site)
{
    struct ir_instruction *instruction = site->instruction;
    switch (instruction->opcode) {
    case IR_MOVE:
        constrain_move(site);
        break;
    case IR_MULTIPLY:
        if (ir_is_integer(instruction->type))
            constrain_product(site);
        else
            constrain_binary(site);
        break;
    case IR_ADD:
    case IR_MULTIPLY_HIGH ... IR_SUBTRACT_BORROW:
    case IR_MINIMUM ... IR_XOR:
    case IR_SHIFT_LEFT:
    case IR_SHIFT_RIGHT:
    case IR_COMPARE ... IR_SELECT:
        constrain_binary(site);
        break;
    case IR_FMA:
    case IR_SELECT_BY_SIGN:
    case IR_QUOTIENT:
    case IR_REMAINDER:
    case IR_INSERT_BITS:
    case IR_EXTRACT_BITS:
    case IR_INVERSE ... IR_DIVIDE:
        constrain_packed(site);
        break;
    case IR_NOT:
    case IR_COUNT_BITS ... IR_ROUND_EVEN:
        need_register(site, &instruction->sources[0]);
        break;
    case IR_SHUFFLE:
        constrain_shuffle(site);
        break;
    case IR_PACK:
        for (unsigned i = 0; i < instruction->source_count; i++) {
            if (ir_can_write_part(instruction, i))
                instruction->sources[i].value->lane_bytes = instruction->lane_bytes;
        }
        break;
    case IR_BLOCK_WRITE:
    case IR_MEDIA_WRITE:
        IR_FOR_SOURCES (source, instruction) {
            if (source->type == IR_U8) /* only a byte can be moved to packed bytes */
                need_register(site, source);
        }
        break;
    case IR_LOAD:
    case IR_STORE:
    case IR_ATOMIC:
        constrain_message(site);
        break;
    default:
        break;
    }
}

void ir_constrain(struct ir_function *function)
{
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (instruction, block)
            constrain(&(struct site){function, instruction, function->context->options->low_power});
    }
}
