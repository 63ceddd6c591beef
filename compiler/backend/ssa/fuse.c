/* Combines operations that one Gen instruction can do together. The rules of algebra.c no longer
 * apply afterwards. Needs use counts. */
#include "compiler/backend/ssa/passes.h"

/* The instruction behind `operand`, if it could disappear into `user`. */
static struct ir_instruction *absorbable(const struct ir_instruction *user,
                                         struct ir_operand operand, enum ir_opcode opcode)
{
    struct ir_instruction *value = ir_match(user, operand, opcode);
    return value && value->use_count == 1 && value->block->loop == user->block->loop &&
                   value->uniform == user->uniform
               ? value
               : NULL;
}

static void fuse_multiply_add(struct ir_function *function, struct ir_instruction *add)
{
    for (unsigned i = 0; i < 2 && add->contract; i++) {
        struct ir_operand term = add->sources[i];
        const struct ir_instruction *product = ir_match(add, term, IR_MULTIPLY);
        if (!product || !product->contract || term.absolute)
            continue;
        struct ir_operand factor = product->sources[0];
        ir_rewrite(function, add, IR_FMA,
                   IR_SOURCES(term.negate ? ir_negate(factor) : factor, product->sources[1],
                              add->sources[!i]));
        return;
    }
}

static void fuse_saturation(struct ir_function *function, struct ir_instruction *move)
{
    struct ir_operand source = move->sources[0];
    if (!source.is_value || ir_is_modified(source) || source.type != move->type)
        return;
    struct ir_instruction *value = absorbable(move, source, source.value->opcode);
    if (value && ir_has(value, IR_MODIFIERS) && value->type == move->type) {
        value->saturate = true;
        ir_become(function, move, source);
    }
}

/* (a << n) | b, where b has only the low n bits. This is also half of a rotation. */
static bool fuse_insertion(struct ir_function *function, struct ir_instruction *instruction)
{
    for (unsigned i = 0; i < 2; i++) {
        struct ir_operand high = instruction->sources[i], low = instruction->sources[!i];
        const struct ir_instruction *shift = absorbable(instruction, high, IR_SHIFT_LEFT);
        if (!shift || high.negate || shift->sources[1].is_value || !low.is_value ||
            shift->sources[0].type != IR_U32 || ir_possible_bits(low) >> shift->sources[1].bits)
            continue;
        ir_rewrite(
            function, instruction, IR_INSERT_BITS,
            IR_SOURCES(ir_u32(UINT32_MAX << shift->sources[1].bits), shift->sources[0], low));
        return true;
    }
    return false;
}

/* (a & mask) | (b & ~mask), as in copysign. An odd mask inserts without shifting. */
static bool fuse_blend(struct ir_function *function, struct ir_instruction *instruction)
{
    const struct ir_instruction *terms[2];
    for (unsigned i = 0; i < 2; i++) {
        terms[i] = ir_match_constant(instruction, instruction->sources[i], IR_AND);
        if (!terms[i] || ir_is_modified(terms[i]->sources[0]))
            return false;
    }
    if ((terms[0]->sources[1].bits ^ terms[1]->sources[1].bits) != UINT32_MAX)
        return false;
    unsigned odd = terms[1]->sources[1].bits & 1;
    ir_rewrite(function, instruction, IR_INSERT_BITS,
               IR_SOURCES(terms[odd]->sources[1], terms[odd]->sources[0], terms[!odd]->sources[0]));
    return true;
}

static bool fuse_extraction(struct ir_function *function, struct ir_instruction *instruction)
{
    struct ir_operand mask = instruction->sources[1];
    const struct ir_instruction *shift =
        absorbable(instruction, instruction->sources[0], IR_SHIFT_RIGHT);
    if (!shift || mask.is_value || !is_power_of_two(mask.bits + 1) ||
        shift->sources[0].type != IR_U32 || shift->sources[1].is_value)
        return false;
    ir_rewrite(function, instruction, IR_EXTRACT_BITS,
               IR_SOURCES(ir_u32(log2_of(mask.bits + 1)), shift->sources[1], shift->sources[0]));
    return true;
}

static void fuse_inversions(struct ir_instruction *logic)
{
    IR_FOR_SOURCES (source, logic) {
        const struct ir_instruction *inversion = ir_match(logic, *source, IR_NOT);
        if (inversion) {
            *source = inversion->sources[0];
            source->negate = true;
        }
    }
}

static bool can_invert(const struct ir_instruction *comparison)
{
    return ir_is_integer(comparison->sources[0].type) || comparison->index <= IR_NOT_EQUAL;
}

/* Moves a boolean's inversion into the comparison that only it reads. */
static void invert_comparison(struct ir_instruction *user, struct ir_operand *source)
{
    struct ir_instruction *comparison = ir_match(user, *source, IR_COMPARE);
    if (source->negate && comparison && comparison->use_count == 1 && can_invert(comparison)) {
        comparison->index ^= 1;
        source->negate = false;
    }
}

/* A predicated comparison leaves the flag of the lanes that it skips. */
static void chain_comparisons(struct ir_function *function, struct ir_instruction *logic)
{
    struct ir_operand *sources = logic->sources;
    invert_comparison(logic, &sources[0]);
    invert_comparison(logic, &sources[1]);
    if (logic->uniform || logic->opcode == IR_XOR)
        return;
    if (sources[0].negate && sources[1].negate) {
        struct ir_builder builder = ir_ahead_of(function, logic);
        struct ir_operand dual = ir_binary(&builder, logic->opcode == IR_AND ? IR_OR : IR_AND,
                                           ir_negate(sources[0]), ir_negate(sources[1]));
        dual.value->use_count = logic->use_count;
        ir_become(function, logic, ir_negate(dual));
        chain_comparisons(function, dual.value);
        return;
    }
    for (unsigned i = 2; i--;) {
        const struct ir_instruction *last = absorbable(logic, sources[i], IR_COMPARE);
        if (!last || sources[i].negate)
            continue;
        logic->index = last->index;
        ir_rewrite(function, logic, logic->opcode == IR_AND ? IR_COMPARE_AND : IR_COMPARE_OR,
                   IR_SOURCES(last->sources[0], last->sources[1], sources[!i]));
        return;
    }
}

/* A comparison can write its own mask of all ones, and 1 is that negated. */
static void fuse_mask(struct ir_function *function, struct ir_instruction *select)
{
    struct ir_operand *sources = select->sources;
    bool inverted = ir_is_constant(sources[0], 0);
    struct ir_operand set = sources[inverted];
    const struct ir_instruction *comparison = absorbable(select, sources[2], IR_COMPARE);
    if (!comparison || !ir_is_constant(sources[!inverted], 0) || sources[2].negate ||
        (!ir_is_constant(set, 1) && !ir_is_constant(set, UINT64_MAX)) ||
        (inverted && !can_invert(comparison)) || ir_size(select->type) < 2 ||
        ir_size(comparison->sources[0].type) != ir_size(select->type))
        return;
    struct ir_builder builder = ir_ahead_of(function, select);
    struct ir_instruction *mask =
        ir_create(&builder, IR_COMPARE, select->type, 2, comparison->sources);
    mask->index = comparison->index ^ inverted;
    mask->uniform = select->uniform;
    ir_become(function, select, set.bits == 1 ? ir_negate(ir_result(mask)) : ir_result(mask));
}

static void fuse_sign_test(struct ir_function *function, struct ir_instruction *select)
{
    const struct ir_operand *sources = select->sources;
    const struct ir_instruction *test = absorbable(select, sources[2], IR_COMPARE);
    if (!test || select->uniform || select->type != IR_F32 || test->sources[0].type != IR_F32 ||
        !ir_is_constant(test->sources[1], 0))
        return;
    bool inverted = sources[2].negate;
    select->index = test->index;
    ir_rewrite(function, select, IR_SELECT_BY_SIGN,
               IR_SOURCES(sources[inverted], sources[!inverted], test->sources[0]));
}

/* The constant joins the array's own address. A scalar offset needs no lane's. */
static void fuse_displacement(struct ir_instruction *move)
{
    struct ir_operand *offset = &move->sources[0];
    const struct ir_instruction *sum = ir_match_constant(move, *offset, IR_ADD);
    if (sum && !ir_is_modified(sum->sources[0]) && sum->sources[0].type == IR_U32) {
        move->index = sum->sources[1].bits;
        *offset = sum->sources[0];
    }
    if (ir_is_uniform(*offset))
        move->sources[1] = ir_immediate(IR_U16, 0);
}

static void fuse_operations(struct ir_function *function, struct ir_instruction *instruction)
{
    enum ir_opcode opcode = instruction->opcode;
    if (ir_is_private_move(instruction)) {
        fuse_displacement(instruction);
    } else if (ir_is_float(instruction->type)) {
        if (opcode == IR_ADD)
            fuse_multiply_add(function, instruction);
        else if (opcode == IR_SELECT)
            fuse_sign_test(function, instruction);
        else if (opcode == IR_MOVE && instruction->saturate)
            fuse_saturation(function, instruction);
    } else if (instruction->type == IR_BOOL) {
        if (ir_is_logic(instruction))
            chain_comparisons(function, instruction);
    } else if (opcode == IR_SELECT) {
        fuse_mask(function, instruction);
    } else if (opcode == IR_ADD || ir_is_logic(instruction)) {
        if (instruction->type == IR_U32 && !instruction->uniform && !instruction->saturate &&
            (opcode == IR_AND
                 ? fuse_extraction(function, instruction)
                 : fuse_insertion(function, instruction) || fuse_blend(function, instruction)))
            return;
        if (opcode != IR_ADD)
            fuse_inversions(instruction);
    }
}

void ir_fuse(struct ir_function *function)
{
    IR_FOR_BLOCKS (block, function) {
        IR_FOR_INSTRUCTIONS (instruction, block)
            fuse_operations(function, instruction);
    }
}
