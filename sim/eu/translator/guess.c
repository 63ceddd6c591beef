/*
 * Guesses how the lanes of a vector differ, where affine.c cannot prove it. The vector is worked
 * out for one likely case: every scalar is zero, and every loop is in its first round. Whoever uses
 * a guess has to test it when the code runs.
 */
#include "sim/eu/translator/pieces.h"

#include <string.h>

enum {
    MOST_STEPS = 100,
    LOOK_UP_DEPTH = 10
};

struct sample {
    unsigned lanes, size;
    uint8_t bytes[MAX_BYTES];
};

struct guesser {
    struct emitter *emitter;
    unsigned run, steps;
};

static bool work_out(struct guesser *guesser, LLVMValueRef value, struct sample *result);

static uint64_t get(const struct sample *sample, unsigned index)
{
    uint64_t bits = 0;
    memcpy(&bits, sample->bytes + (size_t)index * sample->size, sample->size);
    return bits;
}

static int64_t get_signed(const struct sample *sample, unsigned index)
{
    unsigned unused = 64 - 8 * sample->size;
    return (int64_t)(get(sample, index) << unused) >> unused;
}

static void put(struct sample *sample, unsigned index, uint64_t bits)
{
    memcpy(sample->bytes + (size_t)index * sample->size, &bits, sample->size);
}

/* Within each run of lanes. */
static bool is_uniform(const struct guesser *guesser, const struct sample *sample)
{
    for (unsigned i = 0; i < sample->lanes; i++)
        if (get(sample, i) != get(sample, i - i % guesser->run))
            return false;
    return true;
}

static bool work_out_binary(struct guesser *guesser, LLVMValueRef value, struct sample *result)
{
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    LLVMValueRef first = LLVMGetOperand(value, 0), second = LLVMGetOperand(value, 1);
    struct sample a, b;
    if (!work_out(guesser, first, &a) || !work_out(guesser, second, &b))
        return false;
    for (unsigned i = 0; i < result->lanes; i++)
        put(result, i,
            opcode == LLVMAShr ? (uint64_t)(get_signed(&a, i) >> get(&b, i) % 64)
                               : affine_combine(opcode, get(&a, i), get(&b, i)));
    /* Zero is a fair stand-in for a term, but not for a factor, a count or a mask. */
    return opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMOr || opcode == LLVMXor ||
           LLVMIsConstant(first) || LLVMIsConstant(second) ||
           is_uniform(guesser, &a) == is_uniform(guesser, &b);
}

static bool work_out_shuffle(struct guesser *guesser, LLVMValueRef value, struct sample *result)
{
    struct sample a, b;
    if (!work_out(guesser, LLVMGetOperand(value, 0), &a) ||
        !work_out(guesser, LLVMGetOperand(value, 1), &b))
        return false;
    for (unsigned i = 0; i < result->lanes; i++) {
        int pick = LLVMGetMaskValue(value, i);
        if (pick >= 0)
            put(result, i, get((unsigned)pick < a.lanes ? &a : &b, pick % a.lanes));
    }
    return true;
}

static bool work_out_cast(struct guesser *guesser, LLVMValueRef value, struct sample *result)
{
    struct sample a;
    if (!work_out(guesser, LLVMGetOperand(value, 0), &a))
        return false;
    if (LLVMIsABitCastInst(value))
        memcpy(result->bytes, a.bytes, sizeof a.bytes);
    else
        for (unsigned i = 0; i < result->lanes; i++)
            put(result, i, LLVMIsASExtInst(value) ? (uint64_t)get_signed(&a, i) : get(&a, i));
    return true;
}

static bool work_out(struct guesser *guesser, LLVMValueRef value, struct sample *result)
{
    if (!value || ++guesser->steps > MOST_STEPS || !holds_integers(value) ||
        element_bits(value) % 8 || element_bits(value) > 64 || bytes_of(value) > MAX_BYTES)
        return false;
    *result = (struct sample){lanes_of(value), element_bits(value) / 8, {0}};

    if (LLVMIsConstant(value)) {
        for (unsigned i = 0; i < result->lanes; i++) {
            LLVMValueRef element = LLVMGetAggregateElement(value, i);
            if (element && LLVMIsAConstantInt(element))
                put(result, i, LLVMConstIntGetZExtValue(element));
        }
        return true;
    }
    if (result->lanes == 1 || splat_source(value))
        return true;
    /* Of a bound and an index, or an old value and a new one, the latter is the likely choice. */
    if (LLVMIsASelectInst(value))
        return work_out(guesser, LLVMGetOperand(value, 1), result) &&
               (!is_uniform(guesser, result) ||
                work_out(guesser, LLVMGetOperand(value, 2), result));
    if (LLVMIsAPHINode(value))
        return work_out(guesser, registers_first_choice(guesser->emitter, value), result);
    if (LLVMIsABinaryOperator(value))
        return work_out_binary(guesser, value, result);
    if (LLVMIsAShuffleVectorInst(value))
        return work_out_shuffle(guesser, value, result);
    return LLVMIsACastInst(value) && work_out_cast(guesser, value, result);
}

bool guess_offsets(struct emitter *emitter, LLVMValueRef vector, unsigned run, uint64_t *offsets)
{
    struct sample sample;
    if (!work_out(&(struct guesser){emitter, run, 0}, vector, &sample))
        return false;
    for (unsigned i = 0; i < sample.lanes; i++)
        offsets[i] = get(&sample, i % run) - get(&sample, 0);
    return true;
}

/* Only the phis of sends have operands so early. */
static bool depends_on_load(LLVMValueRef value, unsigned depth)
{
    if (LLVMIsAPHINode(value))
        return LLVMCountIncoming(value);
    if (!depth || !LLVMIsAInstruction(value) || splat_source(value))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
        if (depends_on_load(LLVMGetOperand(value, i), depth - 1))
            return true;
    return false;
}

bool is_looked_up(LLVMValueRef vector)
{
    return depends_on_load(vector, LOOK_UP_DEPTH);
}
