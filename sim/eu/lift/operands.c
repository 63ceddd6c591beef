/* Finds an operand's lanes among the registers, and reads or writes their raw bits. */
#include "sim/eu/lift/lifter.h"

static bool is_integer_accumulator(const struct isa_operand *operand)
{
    return isa_is_arf(operand, GEN_ARF_ACCUMULATOR) && !gen_type_is_float(operand->type);
}

/* Align16 selects among the four elements of a group, but among the dwords of two doubles. */
static unsigned swizzled_offset(const struct isa_operand *source, unsigned lane)
{
    unsigned size = gen_type_size(source->type), group = size == 8 ? 2 : 4;
    if (source->width == 1)
        return 0;
    unsigned selector = source->swizzle >> (lane % group * 8 / group) & 3;
    unsigned first = source->vertical_stride ? lane / group * group : 0;
    return (first + selector * group / 4) * size;
}

static uint32_t align16_write_mask(const struct lifter *lifter)
{
    const struct isa_operand *destination = &lifter->isa->destination;
    unsigned step = gen_type_size(destination->type) == 8 ? 2 : 1;
    uint32_t mask = 0;
    for (unsigned i = 0; i < lifter->lanes; i++)
        mask |= (destination->swizzle >> (i * step % 4) & 1u) << i;
    return mask;
}

struct extent {
    uint32_t start, end;
};

#define EXTENT(member)                                                                      \
    (struct extent)                                                                         \
    {                                                                                       \
        EU_REGISTER(member), EU_REGISTER(member) + sizeof((struct eu_registers *)0)->member \
    }

/* From the start of the operand's register to the end of the registers of its kind. */
static struct extent extent_of(const struct isa_operand *operand)
{
    unsigned index = operand->number & 0xf;
    if (operand->file == GEN_FILE_GRF)
        return (struct extent){operand->number * GEN_REGISTER_BYTES, EU_GENERAL_BYTES};
    switch (operand->number) {
    case GEN_ARF_ADDRESS:
        return EXTENT(address);
    case GEN_ARF_ACCUMULATOR:
    case GEN_ARF_ACCUMULATOR + 1:
        return (struct extent){EU_REGISTER(float_accumulator) + index * GEN_REGISTER_BYTES,
                               EXTENT(float_accumulator).end};
    case GEN_ARF_FLAG:
    case GEN_ARF_FLAG + 1:
        return (struct extent){EU_REGISTER(flags) + 4 * index, EU_REGISTER(flags[2])};
    case GEN_ARF_CHANNEL_ENABLE:
        return EXTENT(active);
    case GEN_ARF_STATE:
        return EXTENT(state);
    case GEN_ARF_CONTROL:
        return EXTENT(control);
    case GEN_ARF_NOTIFICATION:
        return EXTENT(notification);
    default:
        return (struct extent){0, 0};
    }
}

/* An integer accumulator has a cell per channel, however the operand is strided. */
static struct ir_region accumulator_cells(struct lifter *lifter, const struct isa_operand *operand,
                                          unsigned size)
{
    unsigned first = ((operand->number & 0xf) * GEN_REGISTER_BYTES + operand->subregister) /
                     gen_type_size(operand->type);
    bool scalar = !operand->vertical_stride && !operand->stride;
    if (first + lifter->lanes > 32)
        lifter->error = "an operand lies outside the accumulators that are modelled";
    return ir_strided(EU_REGISTER(integer_accumulator) + 8 * first, size, scalar ? 0 : 8 / size,
                      lifter->lanes);
}

static struct ir_region region_of(struct lifter *lifter, const struct isa_operand *operand,
                                  bool is_source)
{
    unsigned size = gen_type_size(operand->type);
    struct ir_region region = {.size = size};

    if (is_integer_accumulator(operand)) {
        region = accumulator_cells(lifter, operand, is_source ? size : 8);
    } else {
        struct extent extent = extent_of(operand);
        region.offset = extent.start + operand->subregister;
        for (unsigned i = 0; i < lifter->lanes; i++) {
            unsigned place = is_source && lifter->isa->align16 ? swizzled_offset(operand, i)
                                                               : isa_element_offset(operand, i);
            if (place + size > EU_MAX_OPERAND_BYTES)
                lifter->error = "an operand spans more than eight registers";
            region.places[i] = place;
        }
        if (!extent.end || (operand->indirect && operand->file != GEN_FILE_GRF))
            lifter->error = "an operand names an architecture register that is not modelled";
        else if (region.offset + ir_region_span(&region, lifter->lanes) > extent.end)
            lifter->error = "an operand runs past the last register of its kind";
    }
    region.is_signed = gen_type_is_signed(operand->type) && !gen_type_is_float(operand->type);
    region.per_channel = !lifter->isa->no_mask;
    region.first_channel = lifter->isa->first_channel;
    return region;
}

/* The general register offsets that the given words of a0 select. They wrap round at r127. */
static ir_value indirect_offsets(struct lifter *lifter, const struct isa_operand *operand,
                                 unsigned lanes, ir_value within_row)
{
    struct ir *ir = lifter->ir;
    struct ir_region words = {.offset = EU_REGISTER(address[0]) + 2 * operand->address_register,
                              .size = 2};
    for (unsigned i = 0; i < lanes; i++)
        words.places[i] = i / operand->width * 2;
    if (operand->address_register + (lanes - 1) / operand->width >= 16)
        lifter->error = "an indirect operand needs more than sixteen address words";

    ir_value offsets = ir_with(ir, IR_ADD, ir_read(ir, words, lanes), operand->address_offset);
    if (within_row)
        offsets = ir_binary(ir, IR_ADD, offsets, within_row);
    return ir_with(ir, IR_AND, offsets, EU_GENERAL_BYTES - 1);
}

static ir_value lane_numbers(struct lifter *lifter)
{
    return ir_append(lifter->ir, (struct ir_operation){.code = IR_LANE, .lanes = lifter->lanes});
}

/*
 * Each lane's field of a packed immediate, moved to the top of a dword. The fields unpack to 16
 * bytes, and a lane takes the one that lines up with its place in the destination.
 */
static ir_value packed_fields(struct lifter *lifter, uint32_t bits, unsigned width)
{
    struct ir *ir = lifter->ir;
    unsigned step = 2 * isa_element_offset(&lifter->isa->destination, 1);
    if (step < width || isa_is_arf(&lifter->isa->destination, GEN_ARF_NULL))
        step = width;
    ir_value shift =
        ir_with(ir, IR_AND, ir_with(ir, IR_MULTIPLY, lane_numbers(lifter), step), 32 - width);
    ir_value fields = ir_binary(ir, IR_SHIFT_RIGHT, ir_like(ir, shift, bits), shift);
    return ir_with(ir, IR_SHIFT_LEFT, fields, 32 - width);
}

/* A restricted float has a sign, three bits of exponent biased by 3, and four of fraction. */
static ir_value restricted_floats(struct lifter *lifter, uint32_t bits)
{
    struct ir *ir = lifter->ir;
    ir_value fields = packed_fields(lifter, bits, 8);
    ir_value magnitude = ir_with(ir, IR_SHIFT_RIGHT, ir_float_absolute(ir, fields), 5);
    magnitude = ir_select(ir, ir_with(ir, IR_EQUAL, magnitude, 0), magnitude,
                          ir_with(ir, IR_ADD, magnitude, (127 - 3) << 23));
    return ir_binary(ir, IR_OR, magnitude, ir_with_float(ir, IR_AND, fields, -0.0));
}

static ir_value read_immediate(struct lifter *lifter, const struct isa_operand *source)
{
    struct ir *ir = lifter->ir;
    switch (source->type) {
    case GEN_TYPE_UV:
        return ir_with(ir, IR_SHIFT_RIGHT, packed_fields(lifter, source->immediate, 4), 28);
    case GEN_TYPE_V:
        return ir_with(ir, IR_SHIFT_RIGHT_SIGNED, packed_fields(lifter, source->immediate, 4), 28);
    case GEN_TYPE_VF:
        return restricted_floats(lifter, source->immediate);
    case GEN_TYPE_W:
        return ir_constant(ir, lifter->lanes, false, (int16_t)source->immediate);
    default:
        return ir_constant(ir, lifter->lanes, gen_type_size(source->type) == 8, source->immediate);
    }
}

ir_value read_operand(struct lifter *lifter, const struct isa_operand *source)
{
    struct ir *ir = lifter->ir;
    bool wide = gen_type_size(source->type) == 8;
    if (source->file == GEN_FILE_IMMEDIATE)
        return read_immediate(lifter, source);
    /* Intel's compiler reads the timestamp into nothing, as a way to wait. */
    bool discarded = isa_is_arf(&lifter->isa->destination, GEN_ARF_NULL) && !lifter->isa->condition;
    if (isa_is_arf(source, GEN_ARF_NULL) || (isa_is_arf(source, GEN_ARF_TIMESTAMP) && discarded))
        return ir_constant(ir, lifter->lanes, wide, 0);

    struct ir_operation read = {.code = IR_READ,
                                .lanes = lifter->lanes,
                                .wide = wide,
                                .region = region_of(lifter, source, true)};
    if (source->address_per_row) {
        ir_value within_row = 0;
        if (source->width > 1)
            within_row = ir_with(ir, IR_MULTIPLY,
                                 ir_with(ir, IR_AND, lane_numbers(lifter), source->width - 1),
                                 source->stride * read.region.size);
        read.code = IR_GATHER;
        read.a = indirect_offsets(lifter, source, lifter->lanes, within_row);
    } else if (source->indirect) {
        read.a = indirect_offsets(lifter, source, 1, 0);
    }
    return ir_append(ir, read);
}

void write_operand(struct lifter *lifter, const struct isa_operand *destination, ir_value bits,
                   ir_value mask)
{
    struct ir *ir = lifter->ir;
    /* tm0.4 is the pause counter, which only delays the thread. */
    if (isa_is_arf(destination, GEN_ARF_NULL) ||
        (isa_is_arf(destination, GEN_ARF_TIMESTAMP) && destination->subregister == 16))
        return;
    if (isa_is_arf(destination, GEN_ARF_CHANNEL_ENABLE) || isa_is_arf(destination, GEN_ARF_STATE))
        lifter->error = "a write to ce0 or sr0 is not modelled";
    if (!destination->stride && lifter->lanes > 1)
        lifter->error = "the destination's stride is zero";
    if (lifter->isa->align16 && lifter->isa->destination.swizzle != 0xf) {
        ir_value selected = ir_constant(ir, 1, false, align16_write_mask(lifter));
        mask = mask ? ir_binary(ir, IR_AND, mask, selected) : selected;
    }

    struct ir_region region = region_of(lifter, destination, false);
    ir_value moved = destination->indirect ? indirect_offsets(lifter, destination, 1, 0) : 0;
    ir_write(ir, region, bits, mask);
    ir->operations[ir->count - 1].a = moved;
    if (isa_is_arf(destination, GEN_ARF_CONTROL) && lifter->flow->changes_rounding)
        ir_effect(ir, IR_SET_ROUNDING, ir_get(ir, EU_REGISTER(control)));
}

/* It follows the destination's layout. */
struct isa_operand implicit_accumulator(const struct lifter *lifter, enum gen_type type)
{
    const struct isa_operand *destination = &lifter->isa->destination;
    unsigned size = gen_type_size(type);
    unsigned stride = destination->stride * gen_type_size(destination->type) / size;
    return (struct isa_operand){
        .file = GEN_FILE_ARF,
        .type = type,
        .number = GEN_ARF_ACCUMULATOR + isa_implies_second_accumulator(lifter->isa, type),
        .subregister = destination->subregister / size * size,
        .vertical_stride = stride ? stride : 1,
        .width = 1,
        .stride = stride ? stride : 1,
        .swizzle = GEN_SWIZZLE_XYZW,
    };
}

ir_value read_integer_accumulator(struct lifter *lifter)
{
    struct isa_operand accumulator = implicit_accumulator(lifter, lifter->isa->destination.type);
    return ir_read(lifter->ir, accumulator_cells(lifter, &accumulator, 8), lifter->lanes);
}
