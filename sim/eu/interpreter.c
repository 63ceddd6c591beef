/* Executes steps. Each is a loop over chunks that the C compiler turns into vector instructions. */
#include "sim/eu/steps.h"

#include <immintrin.h>
#include <stdlib.h>
#include <string.h>

#include "sim/eu/cost.h"

#define CHUNK(name, type) typedef type name __attribute__((vector_size(32), aligned(1), may_alias))
CHUNK(u32x8, uint32_t);
CHUNK(s32x8, int32_t);
CHUNK(u64x4, uint64_t);
CHUNK(s64x4, int64_t);
CHUNK(f32x8, float);
CHUNK(f64x4, double);
typedef float f32x4 __attribute__((vector_size(16), aligned(1), may_alias));

#define LANE(name, type) typedef type name __attribute__((aligned(1), may_alias))
LANE(u16, uint16_t);
LANE(u32, uint32_t);
LANE(s32, int32_t);
LANE(u64, uint64_t);
LANE(s64, int64_t);
LANE(f32, float);
LANE(f64, double);

#define AT(type, offset) ((type *)(base + (offset)))
#define SCALAR(offset) (*AT(u32, offset))

/* `expression` of the chunks a, b and c. */
#define BY_CHUNK(type, expression)                               \
    for (unsigned k = 0; k < step->chunks; k++) {                \
        type a = AT(type, step->a)[k], b = AT(type, step->b)[k]; \
        (void)a, (void)b;                                        \
        AT(type, step->result)[k] = (expression);                \
    }                                                            \
    break

/* `expression` of the lanes a, b and c, where C has no operator for whole chunks. */
#define BY_LANE(to, from, expression)                                                     \
    for (unsigned k = 0; k < step->chunks; k++) {                                         \
        enum {                                                                            \
            LANES = 32 / (sizeof(to) > sizeof(from) ? sizeof(to) : sizeof(from))          \
        };                                                                                \
        to results[LANES];                                                                \
        _Pragma("GCC unroll 1") for (size_t i = 0, j = (size_t)k * LANES; i < LANES; i++) \
        {                                                                                 \
            from a = AT(from, step->a)[j + i], b = AT(from, step->b)[j + i],              \
                 c = AT(from, step->c)[j + i];                                            \
            (void)b, (void)c;                                                             \
            results[i] = (expression);                                                    \
        }                                                                                 \
        memcpy(AT(to, step->result) + k * LANES, results, sizeof results);                \
    }                                                                                     \
    break

#define COMPARISON(type, expression)                                                           \
    {                                                                                          \
        enum {                                                                                 \
            LANES = sizeof(type) / sizeof((type){0}[0])                                        \
        };                                                                                     \
        uint32_t mask = 0;                                                                     \
        for (unsigned k = 0; k < step->chunks; k++) {                                          \
            type a = AT(type, step->a)[k], b = AT(type, step->b)[k];                           \
            u32x8 holds = (u32x8)(expression);                                                 \
            const f32x4 *halves = (const f32x4 *)&holds;                                       \
            uint32_t bits = LANES == 8                                                         \
                                ? _mm_movemask_ps(halves[0]) | _mm_movemask_ps(halves[1]) << 4 \
                                : _mm_movemask_ps(_mm_shuffle_ps(halves[0], halves[1], 0x88)); \
            mask |= bits << k * LANES;                                                         \
        }                                                                                      \
        *AT(u32x8, step->result) = (u32x8){mask & eu_channel_mask(step->lanes)};               \
    }                                                                                          \
    break

/* Converting a float that is out of range would be undefined. */
#define BETWEEN(low, high) (a > (__typeof__(a))(low) && a < (__typeof__(a))(high) ? a : 0)

#define NARROW(code) case STEP_KIND(code, 0, 0)
#define WIDE(code) case STEP_KIND(code, 1, 0)
#define EITHER(code) NARROW(code) : WIDE(code)
#define CONVERSION(code, wide, from_wide) case STEP_KIND(code, wide, from_wide)

INLINE bool is_wide(const struct step *step)
{
    return step->kind & STEP_KIND(0, 1, 0);
}

/* Copies the lanes of `from` that `mask` has a bit for over those of `under`. */
INLINE void blend(const struct step *step, uint8_t *to, const uint8_t *from, const uint8_t *under,
                  uint32_t mask)
{
    bool wide = is_wide(step);
    u32x8 bits = wide ? (u32x8){1, 1, 2, 2, 4, 4, 8, 8} : (u32x8){1, 2, 4, 8, 16, 32, 64, 128};
    for (unsigned k = 0; k < step->chunks; k++, mask >>= wide ? 4 : 8) {
        u32x8 chosen = (u32x8)((mask & bits) == bits);
        ((u32x8 *)to)[k] =
            (((const u32x8 *)from)[k] & chosen) | (((const u32x8 *)under)[k] & ~chosen);
    }
}

INLINE uint64_t load_element(const struct ir_region *region, const uint8_t *element)
{
    switch (region->size) {
    case 1:
        return region->is_signed ? (uint64_t)(int8_t)*element : *element;
    case 2:
        return region->is_signed ? (uint64_t)(int16_t)*(const u16 *)element : *(const u16 *)element;
    case 4:
        return *(const u32 *)element;
    default:
        return *(const u64 *)element;
    }
}

INLINE void read_lanes(const struct step *step, uint8_t *base, bool gathers)
{
    const uint8_t *first = base + step->region.offset + (step->a && !gathers ? SCALAR(step->a) : 0);
    for (unsigned i = 0; i < step->lanes; i++) {
        uint64_t value = load_element(
            &step->region, first + (gathers ? AT(u32, step->a)[i] : step->region.places[i]));
        if (is_wide(step))
            AT(u64, step->result)[i] = value;
        else
            AT(u32, step->result)[i] = value;
    }
}

INLINE void fill(const struct step *step, uint8_t *base, uint64_t value)
{
    if (!is_wide(step))
        value = (value & UINT32_MAX) | value << 32;
    u32x8 chunk = (u32x8)(u64x4){value, value, value, value};
    for (unsigned k = 0; k < step->chunks; k++)
        AT(u32x8, step->result)[k] = chunk;
}

INLINE uint32_t written_lanes(const struct step *step, const struct eu_thread *thread)
{
    const uint8_t *base = (const uint8_t *)thread;
    uint32_t mask = eu_channel_mask(step->lanes);
    if (step->region.per_channel)
        mask &= thread->registers.active >> step->region.first_channel;
    return step->c ? mask & *(const u32 *)(base + step->c) : mask;
}

INLINE void write_lanes(const struct step *step, uint8_t *base, uint32_t mask)
{
    uint8_t *first = base + step->region.offset + (step->a ? SCALAR(step->a) : 0);
    for (; mask; mask &= mask - 1) {
        unsigned i = __builtin_ctz(mask);
        uint64_t value = is_wide(step) ? AT(u64, step->b)[i] : AT(u32, step->b)[i];
        uint8_t *element = first + step->region.places[i];
        if (step->region.size == 4)
            *(u32 *)element = value;
        else if (step->region.size == 2)
            *(u16 *)element = value;
        else if (step->region.size == 8)
            *(u64 *)element = value;
        else
            *element = value;
    }
}

INLINE void write_adjacent(const struct step *step, uint8_t *base, uint32_t mask)
{
    uint8_t *first = base + step->region.offset;
    if (mask != eu_channel_mask(step->lanes))
        blend(step, first, base + step->b, first, mask);
    else
        for (unsigned k = 0; k < step->chunks; k++)
            ((u32x8 *)first)[k] = AT(u32x8, step->b)[k];
}

INLINE uint32_t reverse_bits(uint32_t bits)
{
    bits = (bits & 0x55555555) << 1 | (bits >> 1 & 0x55555555);
    bits = (bits & 0x33333333) << 2 | (bits >> 2 & 0x33333333);
    return __builtin_bswap32((bits & 0x0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f));
}

union half_bits {
    uint16_t bits;
    _Float16 number;
};

/* clang-format off */
INLINE void convert(const struct step *step, uint8_t *base)
{
    switch (step->kind) {
    CONVERSION(IR_EXTEND, 1, 0):            BY_LANE(u64, u32, a);
    CONVERSION(IR_EXTEND_SIGNED, 1, 0):     BY_LANE(s64, s32, a);
    CONVERSION(IR_NARROW, 0, 1):            BY_LANE(u32, u64, a);
    CONVERSION(IR_TO_FLOAT, 0, 0):          BY_LANE(f32, u32, a);
    CONVERSION(IR_TO_FLOAT, 0, 1):          BY_LANE(f32, u64, a);
    CONVERSION(IR_TO_FLOAT, 1, 0):          BY_LANE(f64, u32, a);
    CONVERSION(IR_TO_FLOAT, 1, 1):          BY_LANE(f64, u64, a);
    CONVERSION(IR_SIGNED_TO_FLOAT, 0, 0):   BY_LANE(f32, s32, a);
    CONVERSION(IR_SIGNED_TO_FLOAT, 0, 1):   BY_LANE(f32, s64, a);
    CONVERSION(IR_SIGNED_TO_FLOAT, 1, 0):   BY_LANE(f64, s32, a);
    CONVERSION(IR_SIGNED_TO_FLOAT, 1, 1):   BY_LANE(f64, s64, a);
    CONVERSION(IR_FROM_FLOAT, 0, 0):        BY_LANE(u32, f32, BETWEEN(-1, 0x1p32));
    CONVERSION(IR_FROM_FLOAT, 0, 1):        BY_LANE(u32, f64, BETWEEN(-1, 0x1p32));
    CONVERSION(IR_FROM_FLOAT, 1, 0):        BY_LANE(u64, f32, BETWEEN(-1, 0x1p64));
    CONVERSION(IR_FROM_FLOAT, 1, 1):        BY_LANE(u64, f64, BETWEEN(-1, 0x1p64));
    CONVERSION(IR_SIGNED_FROM_FLOAT, 0, 0): BY_LANE(s32, f32, BETWEEN(-0x1p31, 0x1p31));
    CONVERSION(IR_SIGNED_FROM_FLOAT, 0, 1): BY_LANE(s32, f64, BETWEEN(-0x1p31, 0x1p31));
    CONVERSION(IR_SIGNED_FROM_FLOAT, 1, 0): BY_LANE(s64, f32, BETWEEN(-0x1p63, 0x1p63));
    CONVERSION(IR_SIGNED_FROM_FLOAT, 1, 1): BY_LANE(s64, f64, BETWEEN(-0x1p63, 0x1p63));
    CONVERSION(IR_FLOAT_EXTEND, 1, 0):      BY_LANE(f64, f32, a);
    CONVERSION(IR_FLOAT_NARROW, 0, 1):      BY_LANE(f32, f64, a);
    NARROW(IR_FROM_HALF):
        for (unsigned i = 0; i < step->lanes; i++)
            AT(f32, step->result)[i] = (union half_bits){.bits = AT(u32, step->a)[i]}.number;
        break;
    NARROW(IR_TO_HALF):
        for (unsigned i = 0; i < step->lanes; i++)
            AT(u32, step->result)[i] = (union half_bits){.number = AT(f32, step->a)[i]}.bits;
        break;
    }
}

/* Runs steps up to the first that needs more than the thread's bytes, and returns that. */
INLINE const struct step *compute(const struct step *step, struct eu_thread *thread)
{
    uint8_t *base = (uint8_t *)thread;
    for (;; step++) {
        switch (step->kind) {
        EITHER(IR_CONSTANT):    fill(step, base, step->immediate); break;
        EITHER(STEP_BROADCAST): fill(step, base, load_element(&step->region, base + step->region.offset)); break;
        NARROW(IR_ENABLED):
            *AT(u32x8, step->result) = (u32x8){thread->registers.active >> step->region.first_channel & eu_channel_mask(step->lanes)};
            break;
        NARROW(IR_LANE):        BY_CHUNK(u32x8, ((u32x8){0, 1, 2, 3, 4, 5, 6, 7} + 8 * k));
        EITHER(STEP_COPY):      BY_CHUNK(u32x8, AT(u32x8, step->region.offset)[k]);
        NARROW(STEP_READ_WORDS): BY_LANE(u32, u32, ((void)a, AT(u16, step->region.offset)[j + i]));
        EITHER(IR_READ):        read_lanes(step, base, false); break;
        EITHER(IR_GATHER):      read_lanes(step, base, true); break;
        EITHER(IR_WRITE):       write_lanes(step, base, written_lanes(step, thread)); break;
        EITHER(STEP_WRITE_ADJACENT): write_adjacent(step, base, written_lanes(step, thread)); break;
        NARROW(STEP_WRITE_DWORD): SCALAR(step->region.offset) = SCALAR(step->b); break;

        NARROW(IR_ADD):                BY_CHUNK(u32x8, a + b);
        WIDE(IR_ADD):                  BY_CHUNK(u64x4, a + b);
        NARROW(IR_SUBTRACT):           BY_CHUNK(u32x8, a - b);
        WIDE(IR_SUBTRACT):             BY_CHUNK(u64x4, a - b);
        NARROW(IR_MULTIPLY):           BY_CHUNK(u32x8, a * b);
        WIDE(IR_MULTIPLY):             BY_CHUNK(u64x4, a * b);
        EITHER(IR_AND):                BY_CHUNK(u32x8, a & b);
        EITHER(IR_OR):                 BY_CHUNK(u32x8, a | b);
        EITHER(IR_XOR):                BY_CHUNK(u32x8, a ^ b);
        NARROW(IR_SHIFT_LEFT):         BY_CHUNK(u32x8, a << (b & 31));
        WIDE(IR_SHIFT_LEFT):           BY_CHUNK(u64x4, a << (b & 63));
        NARROW(IR_SHIFT_RIGHT):        BY_CHUNK(u32x8, a >> (b & 31));
        WIDE(IR_SHIFT_RIGHT):          BY_CHUNK(u64x4, a >> (b & 63));
        NARROW(IR_SHIFT_RIGHT_SIGNED): BY_CHUNK(s32x8, a >> (b & 31));
        WIDE(IR_SHIFT_RIGHT_SIGNED):   BY_CHUNK(s64x4, a >> (b & 63));
        NARROW(IR_LEADING_ZEROS):      BY_LANE(u32, u32, a ? __builtin_clz(a) : 32);
        NARROW(IR_COUNT_BITS):         BY_LANE(u32, u32, __builtin_popcount(a));
        NARROW(IR_REVERSE_BITS):       BY_LANE(u32, u32, reverse_bits(a));

        NARROW(IR_FLOAT_ADD):          BY_CHUNK(f32x8, a + b);
        WIDE(IR_FLOAT_ADD):            BY_CHUNK(f64x4, a + b);
        NARROW(IR_FLOAT_MULTIPLY):     BY_CHUNK(f32x8, a * b);
        WIDE(IR_FLOAT_MULTIPLY):       BY_CHUNK(f64x4, a * b);
        NARROW(IR_FLOAT_DIVIDE):       BY_CHUNK(f32x8, a / b);
        WIDE(IR_FLOAT_DIVIDE):         BY_CHUNK(f64x4, a / b);
        NARROW(IR_FUSED):              BY_LANE(f32, f32, __builtin_fmaf(a, b, c));
        WIDE(IR_FUSED):                BY_LANE(f64, f64, __builtin_fma(a, b, c));
        NARROW(IR_SQUARE_ROOT):        BY_LANE(f32, f32, __builtin_sqrtf(a));
        WIDE(IR_SQUARE_ROOT):          BY_LANE(f64, f64, __builtin_sqrt(a));
        NARROW(IR_FLOOR):              BY_LANE(f32, f32, __builtin_floorf(a));
        WIDE(IR_FLOOR):                BY_LANE(f64, f64, __builtin_floor(a));
        NARROW(IR_CEILING):            BY_LANE(f32, f32, __builtin_ceilf(a));
        WIDE(IR_CEILING):              BY_LANE(f64, f64, __builtin_ceil(a));
        NARROW(IR_TRUNCATE):           BY_LANE(f32, f32, __builtin_truncf(a));
        WIDE(IR_TRUNCATE):             BY_LANE(f64, f64, __builtin_trunc(a));
        NARROW(IR_ROUND_EVEN):         BY_LANE(f32, f32, __builtin_roundevenf(a));
        WIDE(IR_ROUND_EVEN):           BY_LANE(f64, f64, __builtin_roundeven(a));

        NARROW(IR_EQUAL):              COMPARISON(u32x8, a == b);
        WIDE(IR_EQUAL):                COMPARISON(u64x4, a == b);
        NARROW(IR_LESS):               COMPARISON(u32x8, a < b);
        WIDE(IR_LESS):                 COMPARISON(u64x4, a < b);
        NARROW(IR_LESS_SIGNED):        COMPARISON(s32x8, a < b);
        WIDE(IR_LESS_SIGNED):          COMPARISON(s64x4, a < b);
        NARROW(IR_FLOAT_EQUAL):        COMPARISON(f32x8, a == b);
        WIDE(IR_FLOAT_EQUAL):          COMPARISON(f64x4, a == b);
        NARROW(IR_FLOAT_LESS):         COMPARISON(f32x8, a < b);
        WIDE(IR_FLOAT_LESS):           COMPARISON(f64x4, a < b);
        NARROW(IR_FLOAT_LESS_EQUAL):   COMPARISON(f32x8, a <= b);
        WIDE(IR_FLOAT_LESS_EQUAL):     COMPARISON(f64x4, a <= b);
        EITHER(IR_SELECT):
            blend(step, base + step->result, base + step->a, base + step->b, SCALAR(step->c));
            break;

        case STEP_KIND(IR_EXTEND, 0, 0) ... STEP_KIND(IR_TO_HALF, 1, 1):
            convert(step, base);
            break;
        default:
            return step;
        }
    }
}
/* clang-format on */

static const struct step *find_steps(struct interpreter *interpreter, int32_t block)
{
    struct step *steps = steps_of_block(interpreter, &interpreter->flow->blocks[block]),
                *first = NULL;
    if (steps && !atomic_compare_exchange_strong(&interpreter->blocks[block], &first, steps)) {
        free(steps);
        return first;
    }
    return steps;
}

/* Runs one block. Unless it returns a pause, the thread goes on at the block left in `index`. */
INLINE enum eu_pause run_block(const struct flow *flow, const struct step *step,
                               struct eu_thread *thread, int32_t *index)
{
    const struct flow_block *block = &flow->blocks[*index];
    uint8_t *base = (uint8_t *)thread;

    for (;; step++) {
        step = compute(step, thread);
        switch (step->kind >> 2) {
        case STEP_COUNT:
            cost_count(thread, &flow->instructions[step->instruction]);
            break;
        case IR_SET_ROUNDING:
            _mm_setcsr(eu_mxcsr(SCALAR(step->a)));
            break;
        case IR_SEND:
            if (!eu_send(thread, step->instruction, SCALAR(step->a)))
                return EU_PAUSE_FAULTED;
            break;
        case IR_REPORT:
            if (SCALAR(step->a))
                eu_report(thread, step->instruction, step->immediate);
            break;
        case IR_POLL:
            if (!SCALAR(step->a))
                return eu_poll(thread, *AT(u64, step->b));
            break;
        case IR_FAIL:
            if (step->a && !SCALAR(step->a))
                break;
            eu_fail(thread, step->instruction, "%s", step->text);
            return EU_PAUSE_FAULTED;
        case IR_BRANCH:
            *index = SCALAR(step->a) ? block->jump : block->next;
            return EU_PAUSE_NONE;
        case IR_RETURN:
            *index = SCALAR(step->b) ? flow_block_at(flow, SCALAR(step->a)) : block->next;
            if (!SCALAR(step->b) || (*index != FLOW_NONE && flow->blocks[*index].return_site))
                return EU_PAUSE_NONE;
            eu_fail(thread, step->instruction, EU_BAD_RETURN);
            return EU_PAUSE_FAULTED;
        case IR_END:
            return EU_PAUSE_ENDED;
        default:
            *index = block->next;
            return step->kind >> 2 == IR_WAIT ? EU_PAUSE_BARRIER : EU_PAUSE_NONE;
        }
    }
}

INLINE enum eu_pause run(struct interpreter *interpreter, struct eu_thread *thread)
{
    int32_t index = thread->resume ? (int32_t)thread->resume - 1 : 0;
    enum eu_pause pause = EU_PAUSE_NONE;
    while (pause == EU_PAUSE_NONE) {
        const struct step *steps =
            atomic_load_explicit(&interpreter->blocks[index], memory_order_acquire);
        if (!steps)
            steps = find_steps(interpreter, index);
        if (!steps) {
            eu_fail(thread, interpreter->flow->blocks[index].first, "the host is out of memory");
            return EU_PAUSE_FAULTED;
        }
        thread->worker->interpreted += interpreter->flow->blocks[index].count;
        pause = run_block(interpreter->flow, steps, thread, &index);
    }
    thread->resume = index + 1;
    return pause;
}

__attribute__((target("avx2,fma,f16c,bmi,bmi2,popcnt"))) static enum eu_pause
run_with_avx2(struct interpreter *interpreter, struct eu_thread *thread)
{
    return run(interpreter, thread);
}

enum eu_pause interpreter_run(struct interpreter *interpreter, struct eu_thread *thread)
{
    return eu_host_has_avx2() ? run_with_avx2(interpreter, thread) : run(interpreter, thread);
}

bool interpreter_init(struct interpreter *interpreter, const struct flow *flow,
                      struct lift_mode mode, bool counts)
{
    *interpreter = (struct interpreter){flow, mode, counts,
                                        calloc(flow->block_count, sizeof *interpreter->blocks)};
    return interpreter->blocks;
}

void interpreter_release(struct interpreter *interpreter)
{
    for (uint32_t i = 0; interpreter->blocks && i < interpreter->flow->block_count; i++)
        free(interpreter->blocks[i]);
    free((void *)interpreter->blocks);
}
