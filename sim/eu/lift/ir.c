/* Builds the vector operations of one instruction. */
#include "sim/eu/lift/ir.h"

#include <string.h>

struct ir_region ir_strided(uint32_t offset, unsigned size, unsigned stride, unsigned lanes)
{
    struct ir_region region = {.offset = offset, .size = size};
    for (unsigned i = 0; i < lanes; i++)
        region.places[i] = i * stride * size;
    return region;
}

int ir_region_step(const struct ir_region *region, unsigned lanes)
{
    int step = lanes > 1 ? region->places[1] : region->size;
    for (int i = 0; i < (int)lanes; i++)
        if (region->places[i] != i * step)
            return -1;
    return step;
}

unsigned ir_region_span(const struct ir_region *region, unsigned lanes)
{
    unsigned furthest = 0;
    for (unsigned i = 0; i < lanes; i++)
        furthest = region->places[i] > furthest ? region->places[i] : furthest;
    return furthest + region->size;
}

/* A full list keeps overwriting its last entry; the lifter then refuses the instruction. */
ir_value ir_append(struct ir *ir, struct ir_operation operation)
{
    if (ir->count < IR_MAX_OPERATIONS)
        ir->count++;
    ir->operations[ir->count - 1] = operation;
    return ir->count - 1;
}

ir_value ir_ternary(struct ir *ir, enum ir_code code, ir_value a, ir_value b, ir_value c)
{
    return ir_append(ir, (struct ir_operation){.code = code,
                                               .lanes = ir_lanes(ir, a),
                                               .wide = ir_is_wide(ir, a),
                                               .a = a,
                                               .b = b,
                                               .c = c});
}

ir_value ir_binary(struct ir *ir, enum ir_code code, ir_value a, ir_value b)
{
    return ir_ternary(ir, code, a, b, 0);
}

ir_value ir_unary(struct ir *ir, enum ir_code code, ir_value a)
{
    return ir_ternary(ir, code, a, 0, 0);
}

ir_value ir_convert(struct ir *ir, enum ir_code code, ir_value a, bool wide)
{
    return ir_append(
        ir, (struct ir_operation){.code = code, .lanes = ir_lanes(ir, a), .wide = wide, .a = a});
}

ir_value ir_select(struct ir *ir, ir_value mask, ir_value if_set, ir_value if_clear)
{
    return ir_ternary(ir, IR_SELECT, if_set, if_clear, mask);
}

ir_value ir_constant(struct ir *ir, unsigned lanes, bool wide, uint64_t bits)
{
    return ir_append(ir, (struct ir_operation){.code = IR_CONSTANT,
                                               .lanes = lanes,
                                               .wide = wide,
                                               .immediate = wide ? bits : (uint32_t)bits});
}

ir_value ir_like(struct ir *ir, ir_value model, uint64_t bits)
{
    return ir_constant(ir, ir_lanes(ir, model), ir_is_wide(ir, model), bits);
}

ir_value ir_float_like(struct ir *ir, ir_value model, double number)
{
    uint64_t bits = 0;
    if (ir_is_wide(ir, model))
        memcpy(&bits, &number, sizeof number);
    else
        memcpy(&bits, &(float){(float)number}, sizeof(float));
    return ir_like(ir, model, bits);
}

ir_value ir_with(struct ir *ir, enum ir_code code, ir_value a, uint64_t bits)
{
    /* Most shift counts are immediates that need no masking. */
    if (code == IR_AND && ir->operations[a].code == IR_CONSTANT &&
        !(ir->operations[a].immediate & ~bits))
        return a;
    return ir_binary(ir, code, a, ir_like(ir, a, bits));
}

ir_value ir_with_float(struct ir *ir, enum ir_code code, ir_value a, double number)
{
    return ir_binary(ir, code, a, ir_float_like(ir, a, number));
}

ir_value ir_not(struct ir *ir, ir_value a)
{
    return ir_with(ir, IR_XOR, a, UINT64_MAX);
}

ir_value ir_float_negate(struct ir *ir, ir_value a)
{
    return ir_with_float(ir, IR_XOR, a, -0.0);
}

ir_value ir_float_absolute(struct ir *ir, ir_value a)
{
    return ir_with(ir, IR_AND, a, ir_is_wide(ir, a) ? INT64_MAX : INT32_MAX);
}

ir_value ir_read(struct ir *ir, struct ir_region region, unsigned lanes)
{
    return ir_append(
        ir, (struct ir_operation){
                .code = IR_READ, .lanes = lanes, .wide = region.size == 8, .region = region});
}

void ir_write(struct ir *ir, struct ir_region region, ir_value value, ir_value mask)
{
    ir_append(ir, (struct ir_operation){.code = IR_WRITE,
                                        .lanes = ir_lanes(ir, value),
                                        .wide = ir_is_wide(ir, value),
                                        .b = value,
                                        .c = mask,
                                        .region = region});
}

ir_value ir_get(struct ir *ir, uint32_t offset)
{
    return ir_read(ir, ir_strided(offset, 4, 1, 1), 1);
}

void ir_put(struct ir *ir, uint32_t offset, ir_value value)
{
    ir_write(ir, ir_strided(offset, 4, 1, 1), value, 0);
}

void ir_effect(struct ir *ir, enum ir_code code, ir_value a)
{
    ir_append(ir, (struct ir_operation){.code = code, .a = a});
}

void ir_fail(struct ir *ir, ir_value unless_zero, const char *text)
{
    ir_append(ir, (struct ir_operation){.code = IR_FAIL, .a = unless_zero, .text = text});
}
